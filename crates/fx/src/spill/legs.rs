//! The feet, legs and trunks of a crowd, as capsules.

use glam::Vec3;
use rayon::prelude::*;
use walla_base::Interval;
use walla_crowd::{AgentId, Crowd, Pose};
use walla_geom::{Aabb, BoxTree};

use super::solids::Contact;
use crate::bones::{COARSE, bones};

/// A capsule over one frame.
#[derive(Clone, Copy, Debug)]
pub struct Leg {
    /// Its two ends as the frame begins, and as it ends.
    pub ends: [[Vec3; 2]; 2],
    /// In metres.
    pub radius: f32,
}

/// Those that may come into a box on the way to a frame, which has to be loaded.
pub fn legs(crowd: &Crowd, frame: i32, within: Aabb) -> Vec<Leg> {
    let times = [frame - 1, frame].map(|frame| crowd.roster().clock.rate.time(frame.into()));
    let of = |agent: AgentId| {
        let member = crowd.member(agent);
        let (fit, height) = (&member.fit, member.height * crowd.roster().agents[agent.index()].scale);
        let is_there = |&time: &_| {
            crowd.is_present(agent, Interval::at(time))
                && within.grown(1.5 * height).contains(crowd.root(agent, time).as_vec3())
        };
        if !times.iter().all(is_there) {
            return Vec::new();
        }
        let poses = times.map(|time| {
            let mut pose = Pose::default();
            crowd.pose_for_level(agent, time, COARSE, &mut pose);
            pose
        });
        let capsule = bones(fit).map(|(joints, share)| {
            let ends = poses.each_ref().map(|pose| {
                let world = pose.world_from_agent.as_affine3a();
                joints.map(|joint| world.transform_point3(pose.joints[joint.index()].translation))
            });
            Leg { ends, radius: share * height }
        });
        capsule.collect()
    };
    (0..crowd.agents().len() as u32).into_par_iter().flat_map_iter(|agent| of(AgentId(agent))).collect()
}

/// The legs of one frame.
pub(super) struct Legs<'a> {
    all: &'a [Leg],
    tree: BoxTree,
    fps: f32,
}

impl<'a> Legs<'a> {
    pub fn new(all: &'a [Leg], fps: f32) -> Option<Self> {
        let bounds = |own: &Leg| Aabb::around(own.ends.as_flattened().iter().copied()).grown(own.radius);
        (!all.is_empty()).then(|| Self { all, tree: BoxTree::new(&all.iter().map(bounds).collect::<Vec<_>>()), fps })
    }

    /// The nearest within a range, a share of the way through the frame. Inside it, the distance is below zero.
    pub fn contact(&self, point: Vec3, range: f32, share: f32) -> Option<Contact> {
        let mut nearest: Option<Contact> = None;
        self.tree.near(point, range * range, |at| {
            let Leg { ends: [[a, b], [c, d]], radius } = self.all[at];
            let (from, to) = (a.lerp(c, share), b.lerp(d, share));
            let along = ((point - from).dot(to - from) / from.distance_squared(to).max(1e-12)).clamp(0.0, 1.0);
            let (normal, away) = (point - from.lerp(to, along)).normalize_and_length();
            if away - radius < nearest.map_or(range, |own| own.distance) {
                let velocity = (c - a).lerp(d - b, along) * self.fps;
                nearest = Some(Contact { normal, distance: away - radius, velocity });
            }
            range * range
        });
        nearest
    }
}
