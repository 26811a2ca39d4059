//! Follows the crowd and the moving props through whatever they push aside.

use std::path::Path;

use glam::Vec3;
use rayon::prelude::*;
use walla_base::{FrameRange, Result};
use walla_crowd::{AgentId, Crowd};
use walla_geom::Aabb;
use walla_scene::{Prop, Tread};

use crate::Shot;

/// Where everyone is gets noted this often. Seconds.
const TREADING: f64 = 0.125;
/// So many of those moments are loaded at once.
const LOADED: usize = 96;
/// Nobody who is further off than this pushes anything. Metres.
const NEAR: f32 = 2.0;

/// All that passes during some frames.
#[derive(Clone, Copy)]
pub(crate) struct Traffic<'a> {
    pub props: &'a [Prop],
    /// The crowd's, if there is one.
    pub cache: Option<&'a Path>,
    pub frames: FrameRange,
}

impl Shot<'_> {
    /// Tells of each tread that is near some boxes in plan, and that bears on what takes `recovery` seconds to rise, from the earliest.
    pub(crate) fn treads(
        &self,
        Traffic { props, cache, frames }: Traffic,
        (recovery, extents): (f32, &[Aabb]),
        tell: &mut dyn FnMut(Tread),
    ) -> Result<()> {
        let (shot, fps) = (self.plan.direction.frames, self.plan.direction.rate.fps());
        let is_near = &|point: Vec3| extents.iter().any(|own| own.grown(NEAR).contains(point.with_y(own.centre().y)));
        // The same moments are looked at whichever frames are asked for.
        let moments =
            shot.with_handles(self.plan.direction.rate).iter().step_by((TREADING * fps).round().max(1.0) as usize);
        let matters = |&frame: &i32| {
            (-fps * f64::from(recovery + 1.0)..fps + f64::from(frames.last - frames.first))
                .contains(&f64::from(frame - frames.first))
        };
        let (moments, first): (Vec<i32>, _) = (moments.filter(matters).collect(), frames.first);
        let mut crowd = cache.map(|cache| Crowd::open(cache, Some(FrameRange { first, last: first }))).transpose()?;
        for some in moments.chunks(LOADED) {
            let loaded = FrameRange { first: some[0], last: some[some.len() - 1] };
            crowd.iter_mut().try_for_each(|crowd| crowd.load(Some(loaded)))?;
            for frame in some.iter().copied().map(f64::from) {
                if let Some(crowd) = &crowd {
                    let agents = (0..crowd.agents().len() as u32).into_par_iter();
                    let all: Vec<_> = agents.filter_map(|own| crowd.tread(AgentId(own), frame, is_near)).collect();
                    all.into_iter().for_each(&mut *tell);
                }
                let moving = props.iter().filter(|prop| prop.path.position.keys().len() > 1);
                let under = moving.flat_map(|prop| prop.underside(frame, fps as f32));
                under.filter(|own| is_near(own.position)).for_each(&mut *tell);
            }
        }
        Ok(())
    }
}
