//! Puts an animator's version of an agent in its place.

use glam::{Vec2, Vec3};
use rayon::prelude::*;
use walla_anim::Rigid;
use walla_base::math::{plan, twist_about_y, wrap_angle};
use walla_base::series::smooth;
use walla_base::{FrameRange, Result};
use walla_crowd::{Clock, Layer, Overlay, RootSpace};
use walla_hero::{Figure, Returned};

use crate::keying::{Subject, locals};
use crate::{Editor, Take};

/// A frame on which the file has the skin within this of the crowd's is left to the crowd. Metres.
const UNCHANGED: f32 = 0.0009;
/// The root goes with hips that stray further than this, so that whatever goes by the root finds the hero. Metres.
const STRAY: f32 = 0.15;
/// The bell that takes the sway out of that. Seconds.
const ROOT_SIGMA: f64 = 0.25;

impl Editor<'_> {
    pub(crate) fn hero(&mut self, subject: Subject, take: &Take) -> Result<Vec<Layer>> {
        let (Some(frames), member, mask) = (subject.frames(), subject.member(), subject.mask()?) else {
            return Ok(Vec::new());
        };
        let file = self.matched(subject, take, &mask, frames)?;
        let moved =
            (mask.contains(&member.fit.hips) && self.follow_hips(subject, &file, frames)).then(|| self.so_far());
        let (subject, figure) = (
            Subject { crowd: moved.as_ref().unwrap_or(subject.crowd), ..subject },
            Figure::new(subject.crowd, subject.agent),
        );
        let morphs = self.file_morphs(subject, (&file, take), frames, false)?;
        let compared = |frame: i32| {
            let mut pose = subject.posed(frame.into());
            let theirs = locals(member, &file.joints(frame.into(), pose.world_from_agent), &pose.joints);
            member.body.skeleton.to_local(&mut pose.joints);
            (moved.is_some() || figure.apart(&theirs, &pose.joints) > UNCHANGED, theirs)
        };
        let (changed, poses): (Vec<bool>, Vec<Vec<Rigid>>) =
            (frames.first..=frames.last).into_par_iter().map(compared).unzip();
        let share = |frame: i32| {
            let near =
                (frame - 1..=frame + 1).map(|near| (near.clamp(frames.first, frames.last) - frames.first) as usize);
            f32::from({ near }.any(|at| changed[at]))
        };
        let overlay =
            Overlay { joints: subject.joint_curves(&mask, frames.first, &poses), morphs, ..Overlay::default() };
        Ok(subject.layers(overlay, [frames.first, frames.last].map(f64::from), share))
    }

    /// Moves the root's track by as much as the file moves the hips, if that is far, and says whether it did. Before
    /// and after the frames, it stays as far off as it is at their ends.
    fn follow_hips(&mut self, subject: Subject, file: &Returned, frames: FrameRange) -> bool {
        let (agent, hips, mut recipe) = (subject.agent, subject.member().fit.hips.index(), self.recipe(subject.agent));
        let stray = |heading: &mut f32, frame: i32| {
            let pose = subject.posed(frame.into());
            let (own, theirs) = (pose.joints[hips], file.joints(frame.into(), pose.world_from_agent)[hips]?);
            let share = subject.edit.animating.share_at(frame);
            *heading += wrap_angle(twist_about_y(theirs.rotation * own.rotation.conjugate()) - *heading);
            let offset = pose.world_from_agent.transform_vector3((theirs.translation - own.translation).as_dvec3());
            Some(plan(offset.as_vec3()).extend(*heading) * share)
        };
        let strays: Vec<Vec3> = frames.iter().scan(0.0, stray).collect();
        let is_free = matches!(&recipe.stretches[..], [only] if only.space == RootSpace::World);
        if !is_free || strays.iter().all(|own| own.truncate().length() < STRAY) {
            return false;
        }
        let (strays, mut own) =
            (smooth(&strays, (ROOT_SIGMA * self.roster.clock.rate.fps()) as f32), self.roster.agents[agent.index()]);
        let mut performance = self.performance(agent, &mut recipe, &mut own);
        let (clearance, mut track) = (performance.clearance(self.stage.ground), performance.track());
        for (key, (root, _)) in performance.keys().zip(&mut track) {
            let frame = self.roster.clock.first_frame + key * self.roster.clock.key_beats / Clock::FRAME_BEATS;
            let Vec3 { x, y, z } = strays[((frame - frames.first).max(0) as usize).min(strays.len() - 1)];
            (root.position, root.heading) = (root.position + Vec2::new(x, y), root.heading + z);
        }
        performance.set_track(*performance.keys().start(), &track);
        let start = self.roster.clock.beat_of_frame(frames.first.into()) as walla_crowd::Beat;
        clearance.and_then(|clearance| performance.lay_on(self.stage.ground, clearance, start));
        self.changed.insert(agent, recipe);
        self.unplanted.insert(agent);
        true
    }
}
