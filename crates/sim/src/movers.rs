//! Props as the crowd meets them: a rectangle on the ground at each key, whose whole future is known.

use glam::{Vec2, Vec3};
use walla_base::math::{from_facing, plan, to_facing};
use walla_crowd::Clock;
use walla_scene::{Prop, PropRole};

/// Agents look this far into a prop's future. Seconds.
const FORESIGHT: f32 = 6.0;
/// Someone whose feet are this far under a prop passes under it, and this far under its top, over it. Metres.
const HEADROOM: (f32, f32) = (2.0, 0.2);
/// A prop that is slower than this is walked round, and not waited for. Metres a second.
pub(crate) const CRAWL: f32 = 0.4;

/// Where a prop is at one key.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Footprint {
    pub centre: Vec2,
    /// The way that its nose points, and half its width and length.
    pub facing: Vec2,
    pub half: Vec2,
    pub velocity: Vec2,
    heights: (f32, f32),
}

impl Footprint {
    pub fn is_level_with(&self, feet: f32) -> bool {
        feet > self.heights.0 - HEADROOM.0 && feet < self.heights.1 - HEADROOM.1
    }

    /// From its nearest point to a point; zero inside it.
    pub fn gap(&self, point: Vec2) -> Vec2 {
        let local = to_facing(self.facing, point - self.centre);
        from_facing(self.facing, local - local.clamp(-self.half, self.half))
    }

    /// The shortest move that takes a point `room` clear of it, if it is nearer.
    pub fn push(&self, point: Vec2, room: f32) -> Option<Vec2> {
        let (local, gap) = (to_facing(self.facing, point - self.centre), self.gap(point));
        let depth = self.half + room - local.abs();
        let out = if depth.x < depth.y { Vec2::X } else { Vec2::Y } * depth * local.signum();
        let push =
            if gap == Vec2::ZERO { from_facing(self.facing, out) } else { gap.normalize() * (room - gap.length()) };
        (gap.length() < room).then_some(push)
    }

    /// How far it reaches from its centre along a unit vector.
    pub fn extent(&self, along: Vec2) -> f32 {
        to_facing(self.facing, along).abs().dot(self.half)
    }

    /// The direction past its nearer end, if it is in the way of an offset from a point.
    pub fn way_round(&self, from: Vec2, offset: Vec2, room: f32) -> Option<[Vec2; 2]> {
        let (start, way, half) =
            (to_facing(self.facing, from - self.centre), to_facing(self.facing, offset), self.half + 0.6 * room);
        let (a, b) = ((-half - start) / way, (half - start) / way);
        let (enters, leaves) = (a.min(b).max_element(), a.max(b).min_element());
        let corners = [(1.0, 1.0), (1.0, -1.0), (-1.0, -1.0), (-1.0, 1.0)]
            .map(|signs| (self.half + room) * Vec2::from(signs) - start);
        let angle = |corner: &Vec2| (-start).angle_to(*corner);
        let widest = |side: f32| {
            corners.into_iter().max_by(|a, b| (angle(a) * side).total_cmp(&(angle(b) * side))).unwrap_or(way)
        };
        let mut ends = [widest(1.0), widest(-1.0)];
        ends.sort_by(|a, b| (a.length() + a.distance(way * 2.0)).total_cmp(&(b.length() + b.distance(way * 2.0))));
        (enters < leaves && enters < 1.0 && leaves > 0.0 && start.dot(way) < 0.0)
            .then(|| ends.map(|end| from_facing(self.facing, end)))
    }
}

/// An obstacle or a hazard.
pub(crate) struct Mover {
    /// Its index among the shot's props.
    pub prop: u16,
    pub is_hazard: bool,
    first_key: i32,
    prints: Vec<Footprint>,
    key_seconds: f32,
    /// The corners of all that it covers from the present key to as far as can be foreseen.
    swept: (Vec2, Vec2),
}

impl Mover {
    /// Those among some props that are in the way, from one key to another.
    pub fn all(props: &[Prop], clock: &Clock, (first_key, last_key): (i32, i32)) -> Vec<Self> {
        let key_seconds = clock.key_seconds();
        let frame =
            |key: f64| f64::from(clock.first_frame) + key * f64::from(clock.key_beats) / f64::from(Clock::FRAME_BEATS);
        let print = |prop: &Prop, key: i32| {
            let centre = |later: f64| {
                plan(prop.world_from_prop(frame(f64::from(key) + later)).transform_point3(prop.bounds.centre()))
            };
            let world_from_prop = prop.world_from_prop(frame(key.into()));
            let bounds = prop.bounds.transformed(&world_from_prop);
            Footprint {
                centre: centre(0.0),
                facing: plan(world_from_prop.transform_vector3(Vec3::Z)).normalize_or(Vec2::Y),
                half: plan(prop.bounds.size()) * 0.5,
                velocity: (centre(0.5) - centre(-0.5)) / key_seconds,
                heights: (bounds.min.y, bounds.max.y),
            }
        };
        let in_the_way =
            props.iter().zip(0..).filter(|(prop, _)| matches!(prop.role, PropRole::Obstacle | PropRole::Hazard));
        let one = |(prop, index): (&Prop, u16)| Self {
            prop: index,
            is_hazard: prop.role == PropRole::Hazard,
            first_key,
            prints: (first_key..=last_key + (FORESIGHT / key_seconds) as i32).map(|key| print(prop, key)).collect(),
            key_seconds,
            swept: (Vec2::ZERO, Vec2::ZERO),
        };
        in_the_way.map(one).collect()
    }

    pub fn at(&self, key: i32) -> &Footprint {
        &self.prints[((key - self.first_key).max(0) as usize).min(self.prints.len() - 1)]
    }

    fn future(&self, key: i32) -> impl Iterator<Item = (f32, &Footprint)> {
        (0..(FORESIGHT / self.key_seconds) as i32)
            .map(move |ahead| (ahead as f32 * self.key_seconds, self.at(key + ahead)))
    }

    pub fn look_ahead(&mut self, key: i32) {
        let grow = |(low, high): (Vec2, Vec2), (_, print): (f32, &Footprint)| {
            (low.min(print.centre - print.half.length()), high.max(print.centre + print.half.length()))
        };
        self.swept = self.future(key).fold((Vec2::INFINITY, Vec2::NEG_INFINITY), grow);
    }

    /// Whether it may come within some metres of a point before long.
    #[inline]
    pub fn may_reach(&self, point: Vec2, room: f32) -> bool {
        point.clamp(self.swept.0, self.swept.1).distance_squared(point) < room * room
    }

    /// How far it will reach beyond a point toward one side, as it passes that point. On a bend its tail swings wide.
    pub fn sweep(&self, key: i32, point: Vec2, side: Vec2) -> Option<f32> {
        let passing = self.future(key).filter(|(_, print)| {
            let offset = point - print.centre;
            offset.perp_dot(side).abs() < print.extent(side.perp()) + 1.0
                && offset.length() < 2.0 * print.half.length() + 4.0
        });
        let reach = |(_, print): (f32, &Footprint)| {
            // The part of it that is level with the point.
            let level = (point - print.centre).dot(print.facing).clamp(-print.half.y, print.half.y);
            let near = Footprint {
                centre: print.centre + print.facing * level,
                half: print.half.with_y(print.half.y.min(1.5)),
                ..*print
            };
            (near.extent(side) - (point - near.centre).dot(side))
                .min(print.extent(side) - (point - print.centre).dot(side))
        };
        passing.map(reach).reduce(f32::max)
    }

    /// When it first comes within `room` of someone who goes on at a velocity for some seconds, and where it is then.
    pub fn meets(
        &self,
        key: i32,
        from: Vec3,
        (velocity, seconds): (Vec2, f32),
        room: f32,
    ) -> Option<(f32, &Footprint)> {
        self.future(key).filter(|(_, print)| print.is_level_with(from.y) && print.velocity.length() > CRAWL).find_map(
            |(time, print)| {
                let point = plan(from) + velocity * time.min(seconds);
                // What is fast and small would pass between two keys.
                let parts = (print.velocity.length() * self.key_seconds / 0.25).clamp(1.0, 32.0) as u32;
                let is_near = point.distance(print.centre)
                    < print.half.length() + room + print.velocity.length() * self.key_seconds;
                let mut later =
                    (0..parts * u32::from(is_near)).map(|part| part as f32 / parts as f32 * self.key_seconds);
                later
                    .find(|&later| print.gap(point - print.velocity * later).length() < room)
                    .map(|later| (time + later, print))
            },
        )
    }
}
