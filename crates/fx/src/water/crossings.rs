//! Finds where agents and props cross the surface, and starts ripples there.

use foldhash::HashSet;
use glam::Vec3;
use rayon::prelude::*;
use walla_base::math::plan;
use walla_base::{FrameRange, Interval, Random};
use walla_crowd::{AgentId, Crowd, Pose};
use walla_scene::Prop;

use super::{Ring, Water};
use crate::bones::{COARSE, bones};

/// The height of a ring for each metre that a leg, and that a wavelength of a hull, moves through the water.
const LEG: f32 = 0.07;
const HULL: f32 = 0.06;
/// Nothing makes higher rings for going faster than this. Metres a second.
const FASTEST: f32 = 4.0;
/// What moves less than this in a frame makes none. Metres.
const STILL: f32 = 0.002;

/// How far along a line it is at a level.
fn crossing(from: Vec3, to: Vec3, level: f32) -> Option<f32> {
    ((from.y < level) != (to.y < level)).then(|| (level - from.y) / (to.y - from.y))
}

impl Water {
    /// Starts ripples at the legs and the trunks of a crowd over some frames, which have to be loaded.
    pub fn wade(&mut self, crowd: &Crowd, frames: FrameRange) {
        let (level, most) = (self.pool.level, FASTEST / self.rate.fps() as f32);
        let of = |agent: AgentId| {
            let (member, mut pose, mut rings) = (crowd.member(agent), Pose::default(), Vec::new());
            let (fit, reach) = (&member.fit, 1.5 * member.height * crowd.roster().agents[agent.index()].scale);
            let bones: Vec<_> = bones(fit).map(|(ends, _)| ends).collect();
            let mut before: Option<Vec<[Vec3; 2]>> = None;
            for frame in (frames.first - 1..=frames.last).map(f64::from) {
                let time = self.rate.time(frame);
                let root = crowd.root(agent, time).as_vec3();
                let is_near = (root.y - level).abs() < reach && self.squares.inside(plan(root)) > -1.0;
                let now = (is_near && crowd.is_present(agent, Interval::at(time))).then(|| {
                    crowd.pose_for_level(agent, time, COARSE, &mut pose);
                    let world = pose.world_from_agent.as_affine3a();
                    let ends = bones.iter().map(|ends| ends.map(|joint| pose.joints[joint.index()].translation));
                    ends.map(|ends| ends.map(|end| world.transform_point3(end))).collect::<Vec<_>>()
                });
                for ([a, b], [c, d]) in now.iter().flatten().zip(before.iter().flatten()) {
                    let Some(along) = crossing(*a, *b, level) else { continue };
                    let (point, moved) = (a.lerp(*b, along), a.lerp(*b, along).distance(c.lerp(*d, along)));
                    rings.extend((moved > STILL).then(|| Ring {
                        frame,
                        centre: plan(point),
                        height: LEG * moved.min(most),
                    }));
                }
                before = now;
            }
            rings
        };
        let agents = (0..crowd.agents().len() as u32).into_par_iter();
        let rings: Vec<Ring> = agents.flat_map_iter(|agent| of(AgentId(agent))).collect();
        rings.into_iter().for_each(|ring| self.add(ring));
    }

    /// Starts ripples along a prop's waterline over some frames: crests where it pushes, and troughs where it leaves.
    pub fn plough(&mut self, prop: &Prop, frames: FrameRange) {
        let (level, most, apart) = (self.pool.level, FASTEST / self.rate.fps() as f32, 0.4 * self.pool.ripples.length);
        for frame in frames.iter().map(f64::from) {
            let [before, now] = [frame - 1.0, frame].map(|frame| prop.world_from_prop(frame));
            let (bounds, before_from_now) = (prop.bounds.transformed(&now), before * now.inverse());
            if before == now || !(bounds.min.y..bounds.max.y).contains(&level) {
                continue;
            }
            let mut taken = HashSet::default();
            for [a, b, c] in prop.set.triangles().map(|corners| corners.map(|corner| now.transform_point3(corner))) {
                let cut = |(from, to): (Vec3, Vec3)| crossing(from, to, level).map(|along| from.lerp(to, along));
                let mut ends = [(a, b), (b, c), (c, a)].into_iter().filter_map(cut);
                let (Some(from), Some(to)) = (ends.next(), ends.next()) else { continue };
                let (normal, count) = ((b - a).cross(c - a).normalize_or_zero(), (from.distance(to) / apart).ceil());
                for point in (0..count as u32).map(|at| from.lerp(to, (at as f32 + 0.5) / count)) {
                    let pushed = normal.dot(point - before_from_now.transform_point3(point)).clamp(-most, most);
                    if pushed.abs() > STILL && taken.insert((plan(point) / apart).floor().as_ivec2()) {
                        // Born in step with the frames, a quick prop's rings would weave a lattice.
                        let early = Random::new(point.x.to_bits().into()).with(point.z.to_bits().into()).unit();
                        let centre = plan(point.lerp(before_from_now.transform_point3(point), early));
                        self.add(Ring { frame: frame - f64::from(early), centre, height: HULL * pushed });
                    }
                }
            }
        }
    }
}
