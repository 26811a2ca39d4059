//! Follows the crowd and the moving props through whatever they push aside.

use std::path::Path;

use glam::{Vec2, Vec3};
use rayon::prelude::*;
use walla_base::math::{plan, raised};
use walla_base::{FrameRange, Interval, Result};
use walla_crowd::{AgentId, Crowd, Pose};
use walla_geom::Aabb;
use walla_scene::{Prop, Tread};

use crate::Shot;

/// Where everyone is gets noted this often. Seconds.
const TREADING: f64 = 0.125;
/// So many of those moments are loaded at once.
const LOADED: usize = 96;
/// Someone pushes things aside over this share of their height around them, and over that if they are keyed, or fallen.
const ROOM: [f32; 2] = [0.26, 0.5];
/// Nobody who is further off than this pushes anything. Metres.
const NEAR: f32 = 2.0;
/// A prop's underside is treads about so many metres apart, and no more than so many along a side.
const UNDERSIDE: (f32, f32) = (0.5, 32.0);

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
        let moments = shot.grown(fps as i32).iter().step_by((TREADING * fps).round().max(1.0) as usize);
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
                    let all: Vec<_> = agents.filter_map(|own| tread(crowd, AgentId(own), frame, is_near)).collect();
                    all.into_iter().for_each(&mut *tell);
                }
                let moving = props.iter().filter(|prop| prop.path.position.keys().len() > 1);
                let under = moving.flat_map(|prop| underside(prop, frame, fps as f32));
                under.filter(|own| is_near(own.position)).for_each(&mut *tell);
            }
        }
        Ok(())
    }
}

fn tread(crowd: &Crowd, agent: AgentId, frame: f64, is_near: &dyn Fn(Vec3) -> bool) -> Option<Tread> {
    let (rate, member) = (crowd.roster().clock.rate, crowd.member(agent));
    let (time, scale) = (rate.time(frame), crowd.roster().agents[agent.index()].scale);
    let position = crowd.root(agent, time).as_vec3();
    (crowd.is_present(agent, Interval::at(time)) && is_near(position)).then_some(())?;
    let is_keyed = crowd.sketch(agent, time, &mut Pose::default())?.is_keyed;
    let radius = (ROOM[usize::from(is_keyed)] * member.height).max(0.4 * member.footprint.size().z) * scale;
    let velocity = plan(crowd.root(agent, rate.time(frame + 1.0)).as_vec3() - position) * rate.fps() as f32;
    Some(Tread { frame, position, velocity, radius })
}

/// Treads all over the bottom of a prop's box.
fn underside(prop: &Prop, frame: f64, fps: f32) -> impl Iterator<Item = Tread> {
    let (size, [now, next]) = (plan(prop.bounds.size()), [frame, frame + 1.0].map(|own| prop.world_from_prop(own)));
    let counts = (size / UNDERSIDE.0).ceil().clamp(Vec2::ONE, Vec2::splat(UNDERSIDE.1));
    let (step, [across, along]) = (size / counts, counts.as_uvec2().to_array());
    (0..across * along).map(move |at| {
        let own = prop.bounds.min + raised((Vec2::new((at % across) as f32, (at / across) as f32) + 0.5) * step, 0.0);
        let position = now.transform_point3(own);
        let velocity = plan(next.transform_point3(own) - position) * fps;
        Tread { frame, position, velocity, radius: UNDERSIDE.0.max(step.length()) }
    })
}
