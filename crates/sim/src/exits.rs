//! The ways out of a prop's path, and how long each takes.

use glam::Vec2;
use walla_base::math::{direction_of, from_facing, plan, raised};

use crate::body::STANDARD_WIDTH;
use crate::movers::{Footprint, Mover};
use crate::postures::Posture;
use crate::walker::{Step, Walker};

/// Someone is clear with this much between their body and a prop. Metres.
pub(crate) const CLEARANCE: f32 = 0.15;
/// A bolt's speed for the standard leg, how long it takes to get up, and its fastest turn. Metres, seconds, radians.
pub(crate) const BOLT: (f32, f32, f32) = (3.8, 0.4, 8.0);
/// The directions that are tried, from straight out of the way. Radians.
const ANGLES: [f32; 5] = [0.0, 0.3, -0.3, 0.6, -0.6];
/// A diver's feet lie this far behind the root, a dive is stretched by no more than this, and it turns no further.
pub(crate) const DIVE: (f32, f32, f32) = (0.95, 1.35, 2.0);

/// A way out of a prop's path.
#[derive(Clone, Copy)]
pub(crate) struct Exit {
    pub side: Vec2,
    pub depth: f32,
    pub seconds: f32,
}

impl Walker {
    /// How near a prop may come to its root.
    pub fn berth(&self) -> f32 {
        0.5 * STANDARD_WIDTH * self.build.girth + self.build.reach + self.build.lead.abs() + CLEARANCE
    }

    pub fn bolt_speed(&self, step: &Step) -> f32 {
        (BOLT.0 * self.size.sqrt()).min(step.company.top_speed * self.size).max(0.5)
    }

    /// How much further than its berth its feet trail behind it in a dive.
    pub fn trailing(&self) -> f32 {
        (DIVE.0 * self.size - 0.5 * STANDARD_WIDTH).max(0.0)
    }

    pub fn margin(&self, step: &Step) -> f32 {
        step.company.group.escape.margin.draw(self.random.named("margin")) as f32
    }

    /// Whether a prop other than one comes by a spot near it within some seconds.
    pub fn is_swept(&self, step: &Step, but: &Mover, offset: Vec2, seconds: f32) -> bool {
        let spot = self.spot.position + raised(offset, 0.0);
        let mut others = step.world.movers.iter().filter(|other| other.prop != but.prop);
        others
            .any(|other| other.meets(step.key, spot, (Vec2::ZERO, 0.0), self.berth()).is_some_and(|it| it.0 < seconds))
    }

    /// The quicker side to run to, from where it will be after some seconds.
    pub fn exit(&self, step: &Step, mover: &Mover, print: &Footprint) -> Exit {
        let across = print.velocity.normalize_or(print.facing).perp();
        let floor = if self.is_perched { self.floor_before(step) } else { self.spot };
        let exit = |side: Vec2| {
            let own = print.extent(side) - (self.position() - print.centre).dot(side);
            let depth = mover.sweep(step.key, self.position(), side).unwrap_or(own).max(own) + self.berth();
            let (speed, turn) = (self.bolt_speed(step), self.turn_to(side).abs());
            let under_way = (self.velocity.dot(side) / speed).clamp(-1.0, 1.0);
            let is_open = step
                .terrain
                .is_clear(floor, side * (depth - plan(floor.position - self.spot.position).dot(side)).max(0.0));
            let start = 0.5 * BOLT.1 * (1.0 - under_way) + 0.45 * turn / BOLT.2;
            (
                Exit { side, depth, seconds: start + depth / speed },
                if is_open { 0.0 } else { 60.0 }
                    + f32::from(self.is_swept(step, mover, side * (depth.max(0.0) + 1.0), 3.0)) * 2.0,
            )
        };
        let [a, b] = [exit(across), exit(-across)];
        if a.0.seconds + a.1 <= b.0.seconds + b.1 { a.0 } else { b.0 }
    }

    /// How much a dive is stretched and how long it takes to get clear, if this agent would and could dive.
    pub fn dive(&self, step: &Step, exit: Exit) -> Option<(f32, f32)> {
        let would =
            self.random.named("dive").unit() < step.company.group.escape.dive && self.posture == Posture::Standing;
        let clip = &step.company.troupe.cast.motion[step.company.repertoire.dive.filter(|_| would)?];
        let gone = |seconds: f32| clip.root(0.0).position.distance(clip.root(seconds).position) * self.size;
        let (reach, needed) = (gone(clip.duration()), exit.depth + self.trailing());
        let stretch = ((needed + 0.15) / reach).max(1.0);
        let has_room = step.terrain.is_clear(self.spot, exit.side * (reach * stretch + 0.7));
        let seconds =
            (1..60).map(|at| at as f32 * clip.duration() / 60.0).find(|&seconds| gone(seconds) * stretch >= needed)?;
        (stretch <= DIVE.1 && self.turn_to(exit.side).abs() < DIVE.2 && has_room).then_some((stretch, seconds + 0.04))
    }

    /// The direction near `side` that passes furthest from others over some metres, and how near it passes.
    pub fn freest(&self, step: &Step, side: Vec2, length: f32) -> (Vec2, f32) {
        let mut rooms = ANGLES.map(|angle| (from_facing(side, direction_of(angle)), 0.9 - 0.15 * angle.abs()));
        step.world.everyone.each_within(self.spot.position, length + 1.0, u64::MAX, |other| {
            let offset = plan(other.position) - self.position() + other.velocity * 0.5;
            for (direction, room) in rooms.iter_mut().filter(|_| other.sign.agent != self.agent) {
                let along = offset.dot(*direction);
                *room = if along > 0.1 { room.min(offset.distance(*direction * along.min(length))) } else { *room };
            }
            false
        });
        let is_open = |each: &(Vec2, f32)| each.0 == side || step.terrain.is_clear(self.spot, each.0 * length);
        rooms.into_iter().filter(is_open).max_by(|a, b| a.1.total_cmp(&b.1)).unwrap_or((side, 0.0))
    }
}
