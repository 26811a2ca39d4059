//! Finds what a raw take has that is no performance: a T-pose at its head, glitches, a wrong rate.

use glam::Vec3;
use walla_anim::{RawClip, Rigid, Skeleton};

use crate::Survey;

/// No trunk or upper limb turns faster than this. Radians a second.
const GLITCH_RATE: f32 = 28.0;
/// Glitches are looked for this far into a take. Seconds.
const HEAD_SECONDS: f32 = 0.6;
/// The same from its end.
const TAIL_SECONDS: f32 = 0.1;
/// A longer glitch is not mended. Seconds.
const LONGEST_GAP: f32 = 0.25;
/// Arms that come down from a held T-pose take about this long. Seconds.
const LOWERING_SECONDS: f32 = 0.6;
/// Arms that sag by this sine still make a T-pose, if it is held for this many seconds.
const TIRED_SAG: f32 = 0.6;
const TIRED_SECONDS: f32 = 1.0;
/// Nobody strides slower or faster than this. Steps a second.
const PLAUSIBLE_CADENCE: std::ops::Range<f32> = 0.75..5.5;

/// The frames a second by which a clip's frames are counted: its own or its file's, or else 30.
pub fn nominal_rate(clip: &RawClip) -> f32 {
    clip.rate.or(clip.timeline_rate).unwrap_or(30.0)
}

/// The part of a take that is performance. Frames count from 0.
#[derive(Clone, Debug, PartialEq)]
pub struct Trim {
    /// How many frames of T-pose open it.
    pub t_pose_frames: usize,
    /// How many frames after those are dropped for a glitch.
    pub glitch_frames: usize,
    /// The first frame that is kept.
    pub first: usize,
    /// The last.
    pub last: usize,
    /// The first and last frames of each glitch between those, which the good frames either side stand in for.
    pub mended: Vec<[usize; 2]>,
    /// Its steps a second, if no person could take them: the file's frame rate is probably wrong.
    pub odd_cadence: Option<f32>,
}

impl Trim {
    /// All of a clip.
    pub(crate) fn whole(clip: &RawClip) -> Self {
        let last = libm::roundf(clip.duration * nominal_rate(clip)) as usize;
        Self { t_pose_frames: 0, glitch_frames: 0, first: 0, last, mended: Vec::new(), odd_cadence: None }
    }

    /// Looks over a clip whose frames come at `rate` a second. Keyed clips are kept whole.
    pub fn find(clip: &RawClip, skeleton: &Skeleton, survey: &Survey, rate: f32) -> Self {
        let (anatomy, own_rate) = (&survey.anatomy, nominal_rate(clip));
        let whole = Self::whole(clip);
        let last = whole.last;
        if clip.rate.is_none() || last < 4 {
            return whole;
        }
        let pose = |frame: usize| clip.model_pose(skeleton, frame as f32 / own_rate);
        let watched: Vec<_> = anatomy.limbs().map(|limb| limb[0]).chain([anatomy.hips, anatomy.chest()]).collect();
        let change = |a: &[Rigid], b: &[Rigid]| {
            let turned = watched.iter().map(|joint| a[joint.index()].rotation.angle_between(b[joint.index()].rotation));
            turned.fold(1.5 * anatomy.pelvis(a).distance(anatomy.pelvis(b)) / survey.leg, f32::max)
        };
        let jump = (GLITCH_RATE / rate).clamp(0.3, 0.9);
        let jumps_into = |frame: &usize| change(&pose(frame - 1), &pose(*frame)) > jump;
        let frames = |seconds: f32| ((seconds * rate) as usize).min(last / 3);
        let held = (0..last).take_while(|&frame| anatomy.is_t_pose(&pose(frame), survey.space.up.vector())).count();
        let tired = (held..last)
            .take_while(|&frame| anatomy.holds_arms_out(&pose(frame), survey.space.up.vector(), TIRED_SAG))
            .count();
        let held = if tired as f32 > TIRED_SECONDS * rate { held + tired } else { held };
        let t_pose_frames = if held + 3 > last { 0 } else { held };
        let lowering = if t_pose_frames > 1 && !jumps_into(&held) { frames(LOWERING_SECONDS) } else { 0 };
        let clean = (t_pose_frames + 1..=(t_pose_frames + frames(HEAD_SECONDS)).min(last - 2)).rfind(jumps_into);
        let glitch_frames = clean.map_or(0, |clean| clean - t_pose_frames);
        let first = (t_pose_frames + glitch_frames.max(lowering)).min(last - 2);
        let last = ((last - frames(TAIL_SECONDS)).max(first + 2)..=last).find(jumps_into).map_or(last, |bad| bad - 1);
        let (mut mended, mut good, mut frame) = (Vec::new(), pose(first), first + 1);
        while frame < last {
            let now = pose(frame);
            // A glitch jumps away, and soon jumps back to about where the take had got to.
            let comes_back =
                |back: &usize| jumps_into(back) && change(&good, &pose(*back)) < 0.7 * change(&good, &pose(back - 1));
            let mut soon = frame + 1..=last.min(frame + (LONGEST_GAP * rate) as usize);
            let back = if change(&good, &now) > jump { soon.find(comes_back) } else { None };
            mended.extend(back.map(|back| [frame, back - 1]));
            (good, frame) = (back.map_or(now, pose), back.unwrap_or(frame) + 1);
        }
        let poses: Vec<_> = (first..=last).step_by((last - first) / 2000 + 1).map(pose).collect();
        let odd_cadence = odd_cadence(&poses, survey, (last - first) as f32 / rate);
        Self { t_pose_frames, glitch_frames, first, last, mended, odd_cadence }
    }

    /// model_from_joint at a time of the clip, with its glitches mended.
    pub(crate) fn model_pose(&self, clip: &RawClip, skeleton: &Skeleton, seconds: f32) -> Vec<Rigid> {
        let rate = nominal_rate(clip);
        let mut gaps = self.mended.iter().map(|&[first, last]| [first - 1, last + 1].map(|good| good as f32 / rate));
        let Some(gap) = gaps.find(|gap| gap[0] < seconds && seconds < gap[1]) else {
            return clip.model_pose(skeleton, seconds);
        };
        let [mut pose, mut after] = gap.map(|seconds| clip.model_pose(skeleton, seconds));
        skeleton.to_local(&mut pose);
        skeleton.to_local(&mut after);
        let share = (seconds - gap[0]) / (gap[1] - gap[0]);
        for (joint, after) in pose.iter_mut().zip(after) {
            joint.rotation = joint.rotation.lerp(after.rotation, share);
            joint.translation = joint.translation.lerp(after.translation, share);
        }
        skeleton.to_model(&mut pose);
        pose
    }
}

/// The most plausible stride's steps a second, if there are several strides and none is plausible.
fn odd_cadence(poses: &[Vec<Rigid>], survey: &Survey, seconds: f32) -> Option<f32> {
    let legs = survey.anatomy.legs;
    let lead = |pose: &Vec<Rigid>| {
        let across = |at: usize| pose[legs[0][at].index()].translation - pose[legs[1][at].index()].translation;
        across(2).dot(across(0).cross(survey.space.up.vector()).normalize_or(Vec3::ZERO)) / survey.leg
    };
    let mut strides: Vec<(usize, bool)> = Vec::new();
    for (at, lead) in poses.iter().map(lead).enumerate().filter(|(_, lead)| lead.abs() > 0.4) {
        if strides.last().is_none_or(|&(_, left)| left != (lead > 0.0)) {
            strides.push((at, lead > 0.0));
        }
    }
    let cadence = |three: &[(usize, bool)]| 2.0 * poses.len() as f32 / ((three[2].0 - three[0].0) as f32 * seconds);
    let oddness = |cadence: &f32| (PLAUSIBLE_CADENCE.start / cadence).max(cadence / PLAUSIBLE_CADENCE.end);
    let best = strides.windows(3).skip(1).map(cadence).min_by(|a, b| oddness(a).total_cmp(&oddness(b)));
    let strayed =
        |pose: &Vec<Rigid>| survey.anatomy.pelvis(pose).distance(survey.anatomy.pelvis(&poses[0])) / survey.leg;
    let walks = strides.len() > 4 && poses.iter().any(|pose| strayed(pose) > 3.0);
    best.filter(|best| walks && !PLAUSIBLE_CADENCE.contains(best))
}
