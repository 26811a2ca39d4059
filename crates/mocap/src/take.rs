//! Turns one raw take into a clip on the cast's motion skeleton.

use std::ops::Range;

use glam::{Quat, Vec3};
use walla_anim::{Clip, Detail, Fit, JointId, Key, MotionPose, RawClip, Rigid, Root};
use walla_base::series::smooth;
use walla_base::{Diagnostic, Diagnostics, Place, Result};

use crate::authored::{Understood, authored};
use crate::faces::Tracks;
use crate::loops::{self, placed, undone};
use crate::posture::stand_tall;
use crate::profile::Profile;
use crate::sources::TakeSource;
use crate::stand::stand_with;
use crate::sync::sync;
use crate::{BasePose, STANDARD_LEG, Survey, Trim, contacts, leg_name, nominal_rate, root};

/// Samples a second in a prepared clip.
pub(crate) const SAMPLE_RATE: f32 = 60.0;
/// A loop is unrolled this far either way, which is beyond the reach of any smoothing. Seconds.
pub(crate) const UNROLLED_SECONDS: f32 = 1.8;
/// The bells that take the noise out of capture: for the trunk, which jitter shows on most, and for the rest. Samples.
const TRUNK_SIGMA: f32 = 2.0;
const LIMB_SIGMA: f32 = 1.2;
/// A clip with one pose is held for this long. Seconds.
const HELD_SECONDS: f32 = 1.0;
/// A longer clip is a wrong frame rate, or wants cutting into ranges. Seconds.
const LONGEST_SECONDS: f32 = 3600.0;

/// What the user says about a clip, in place of what would be found. Frames are the source's, counted from 0.
#[derive(Clone, Debug, Default)]
pub struct ClipSettings {
    /// The first and last frames that are used.
    pub range: Option<[f32; 2]>,
    /// Where those were written.
    pub range_place: Option<Place>,
    /// Whether it was asked for by its own name, and did not just come with a file or a pattern.
    pub picked: bool,
    /// Whether it loops.
    pub looped: Option<bool>,
    /// Its tags, beside those that are found.
    pub tags: Vec<String>,
    /// Whether its mirror image is used too.
    pub mirror: Option<bool>,
    /// For some legs by name, the frames from and to which the foot is planted, and where that was written.
    pub contacts: Vec<(String, Vec<[f32; 2]>, Place)>,
    /// Its true frames a second.
    pub fps: Option<f32>,
}

/// A clip, and what was learnt in making it.
pub(crate) struct Made {
    pub clip: Clip,
    pub frames: [f32; 2],
    pub on_the_spot: bool,
}

/// The frames of a take that are used, and how they are sampled.
pub(crate) struct Cut {
    pub frames: [f32; 2],
    pub duration: f32,
    /// Steps from the first sample to the last.
    pub steps: usize,
    pub trim: Trim,
}

impl Cut {
    pub fn new(take: &TakeSource, survey: &Survey, diagnostics: &mut Diagnostics) -> Result<Self> {
        let (raw, settings) = (take.raw(), &take.settings);
        let rate = settings.fps.unwrap_or(nominal_rate(raw));
        let trim = Trim::find(raw, &take.character.skeleton, survey, rate);
        if let Some(cadence) = trim.odd_cadence.filter(|_| settings.fps.is_none()) {
            let cause = format!("at {rate:.4} frames a second, this take has {cadence:.1} steps a second");
            diagnostics.push(Diagnostic::warning(cause).hint("if the file's rate is wrong, give the clip its `fps`"));
        }
        Self::within(take, raw, trim)
    }

    /// The frames that the user asks for, or else those that a trim keeps.
    pub fn within(take: &TakeSource, raw: &RawClip, trim: Trim) -> Result<Self> {
        let settings = &take.settings;
        let (rate, end) = (settings.fps.unwrap_or(nominal_rate(raw)), raw.duration * nominal_rate(raw));
        let found = if raw.rate.is_some() { [trim.first as f32, trim.last as f32] } else { [0.0, end] };
        let frames = settings.range.unwrap_or(found);
        if settings.range.is_some() && !(0.0 <= frames[0] && frames[0] < frames[1] && frames[1] <= end + 0.5) {
            let ([from, to], name) = (frames, &take.name);
            let cause = format!("the range [{from}, {to}] of {name:?} is not within its frames, 0 to {end:.0}");
            return Err(Diagnostic::error(cause)
                .at(settings.range_place.as_ref().unwrap_or(&take.place).clone())
                .into());
        }
        let duration = (frames[1] - frames[0]) / rate;
        if duration > LONGEST_SECONDS {
            let cause =
                format!("the clip {:?} lasts {duration:.0} seconds, and the limit is {LONGEST_SECONDS}", take.name);
            return Err(Diagnostic::error(cause).hint("give it a `range`, or its true `fps`").into());
        }
        let duration = if duration < 0.1 { HELD_SECONDS } else { duration };
        Ok(Self { frames, duration, steps: libm::roundf(duration * SAMPLE_RATE) as usize, trim })
    }

    pub fn step(&self) -> f32 {
        self.duration / self.steps as f32
    }

    /// The raw clip's times at its start and at its end.
    pub fn range(&self, raw: &RawClip) -> [f32; 2] {
        self.frames.map(|frame| frame / nominal_rate(raw))
    }

    /// The raw clip's time at each sample.
    pub fn times(&self, raw: &RawClip) -> impl Iterator<Item = f32> {
        let ([first, last], rate) = (self.frames, nominal_rate(raw));
        (0..=self.steps).map(move |at| (first + (last - first) * at as f32 / self.steps as f32) / rate)
    }

    /// Runs of samples as seconds of the clip that is `kept` of them.
    pub fn in_seconds(&self, runs: Vec<Range<usize>>, kept: &Range<usize>) -> Vec<Range<f32>> {
        let seconds =
            |at: usize| (at.clamp(kept.start, kept.end) - kept.start) as f32 / self.steps as f32 * self.duration;
        runs.into_iter().map(|run| seconds(run.start)..seconds(run.end)).filter(|run| !run.is_empty()).collect()
    }

    /// Puts the user's contacts in place of those that were found for each leg.
    pub fn overrule(&self, found: &mut [Vec<Range<usize>>], settings: &ClipSettings, laps: usize) -> Result<()> {
        let legs: Vec<_> = (0..found.len()).map(|leg| leg_name(leg, found.len())).collect();
        for (name, stated, place) in &settings.contacts {
            let error =
                || Diagnostic::error(format!("this clip has no {name:?} foot")).hint(format!("it has {legs:?}"));
            let leg = legs.iter().position(|leg| leg == name).ok_or_else(|| error().at(place.clone()))?;
            found[leg] = self.samples(stated, laps);
        }
        Ok(())
    }

    /// The user's contacts as samples of a clip with `laps` more either side of it.
    fn samples(&self, contacts: &[[f32; 2]], laps: usize) -> Vec<Range<usize>> {
        let share =
            |frame: f32| ((frame - self.frames[0]) / (self.frames[1] - self.frames[0]).max(1e-6)).clamp(0.0, 1.0);
        let sample =
            |lap: usize, frame: f32| lap * self.steps + libm::roundf(share(frame) * self.steps as f32) as usize;
        let each =
            (0..=2 * laps).flat_map(|lap| contacts.iter().map(move |run| sample(lap, run[0])..sample(lap, run[1])));
        let mut all: Vec<_> = each.filter(|run| !run.is_empty()).collect();
        all.sort_by_key(|run| run.start);
        all.dedup_by(|next, before| {
            next.start <= before.end && {
                before.end = before.end.max(next.end);
                true
            }
        });
        all
    }
}

/// A take in its own world: upright, at the standard size, and on level ground.
pub(crate) struct Analysed {
    pub profile: Profile,
    pub poses: Vec<MotionPose>,
    pub roots: Vec<Root>,
    pub planted: [Vec<Range<usize>>; 2],
    /// How far each pose's left foot, right foot and pelvis came down to be on that ground.
    pub floors: Vec<Vec3>,
    /// How many more times a loop is there, before it and after it.
    pub laps: usize,
    pub on_the_spot: bool,
}

/// `smoothing` multiplies the bells that take the noise out of capture.
pub(crate) fn analyse(
    take: &TakeSource,
    (survey, cut): (&Survey, &Cut),
    morphs: Vec<Vec<f32>>,
    smoothing: f32,
) -> Result<Analysed> {
    let (step, anatomy) = (cut.step(), &survey.anatomy);
    let (profile, mut poses) = sample(take, survey, cut, morphs);
    let watched: Vec<_> = [anatomy.hips, anatomy.chest()].into_iter().chain(anatomy.limbs().flatten()).collect();
    let looped =
        take.settings.looped.unwrap_or_else(|| !take.is_action && loops::closes((&take.name, false), &poses, &watched));
    let laps = if looped { (UNROLLED_SECONDS / cut.duration) as usize + 1 } else { 0 };
    if looped {
        poses = loops::unrolled(poses, anatomy.hips, laps);
    }
    if take.raw().rate.is_some() {
        denoise(&mut poses, &profile, smoothing);
    }
    let heights = |pose: &MotionPose| Vec3::new(pose.feet[0].clearance, pose.feet[1].clearance, pose.pelvis.y);
    let before: Vec<_> = poses.iter().map(heights).collect();
    if take.raw().rate.is_some() {
        contacts::level(&mut poses, step);
    }
    let on_the_spot = root::add_travel(&mut poses, step, looped);
    let roots = root::derive(&poses, [anatomy.hips, anatomy.chest()], step);
    let mut planted = [0, 1].map(|leg| contacts::find(&poses, &roots, leg, step));
    cut.overrule(&mut planted, &take.settings, laps)?;
    contacts::ground(&mut poses, &planted, step);
    let floors = before.into_iter().zip(&poses).map(|(before, pose)| before - heights(pose)).collect();
    if take.character.meshes.is_empty() {
        stand_tall(&mut poses, &planted, &profile, step);
    }
    Ok(Analysed { profile, poses, roots, planted, floors, laps, on_the_spot })
}

/// Prepares a take. The caller adds the place to what goes wrong.
pub(crate) fn make_clip(
    take: &TakeSource,
    (motion, tracks): (&Profile, &Tracks),
    diagnostics: &mut Diagnostics,
) -> Result<Made> {
    let survey = match Survey::new(&take.character, &take.reading) {
        Err(_) if take.reading.map.is_empty() && tracks.has_face_morphs(take) => {
            return face_alone(take, motion, tracks);
        }
        survey => survey?,
    };
    let cut = Cut::new(take, &survey, diagnostics)?;
    let (anatomy, morphs) = (&survey.anatomy, tracks.sample(take, Some(&survey), cut.times(take.raw()))?);
    let Analysed { profile, poses, roots, planted, laps, on_the_spot, .. } =
        analyse(take, (&survey, &cut), morphs, 1.0)?;
    let kept = laps * cut.steps..(laps + 1) * cut.steps;
    let fit = sync(&profile, motion);
    let retargeted =
        |at: usize| (roots[kept.start].to(roots[at]), retarget(&placed(&poses[at], undone(roots[at])), &fit));
    let samples: Vec<(Root, MotionPose)> = (kept.start..=kept.end).map(retargeted).collect();
    let mut clip = Clip::new(take.name.clone(), cut.duration, &samples);
    (clip.looped, clip.contacts) = (laps > 0, planted.map(|runs| cut.in_seconds(runs, &kept)).into());
    let understood = Understood {
        upright: survey.space.rotation(),
        scale: STANDARD_LEG / survey.leg,
        reference: profile.reference.iter().map(|joint| joint.rotation).collect(),
        roles: anatomy.roles(),
        twins: profile.twins(),
    };
    clip.authored = authored(take, cut.range(take.raw()), understood);
    Ok(Made { clip, frames: cut.frames, on_the_spot })
}

/// A take of a head with no body, as a face capture is, plays on someone who stands.
fn face_alone(take: &TakeSource, motion: &Profile, tracks: &Tracks) -> Result<Made> {
    let cut = Cut::within(take, take.raw(), Trim::whole(take.raw()))?;
    let mut clip =
        stand_with(take.name.clone(), motion, cut.duration, &tracks.sample(take, None, cut.times(take.raw()))?);
    clip.looped = take.settings.looped.unwrap_or(!take.is_action);
    Ok(Made { clip, frames: cut.frames, on_the_spot: false })
}

/// The take's profile, and its poses in its own world: upright, at the standard size.
fn sample(take: &TakeSource, survey: &Survey, cut: &Cut, morphs: Vec<Vec<f32>>) -> (Profile, Vec<MotionPose>) {
    let (raw, skeleton, anatomy) = (take.raw(), &take.character.skeleton, &survey.anatomy);
    let (scale, upright) = (STANDARD_LEG / survey.leg, survey.space.rotation());
    let stood =
        |joint: Rigid| Rigid { rotation: upright * joint.rotation, translation: upright * joint.translation * scale };
    let posed = |seconds: f32| cut.trim.model_pose(raw, skeleton, seconds).into_iter().map(stood).collect::<Vec<_>>();
    let poses: Vec<_> = cut.times(raw).map(posed).collect();
    let mut profile = Profile::new(&take.character, survey, scale);
    if survey.base_pose == BasePose::Upright {
        profile.square_trunk(&poses);
    }
    if take.character.meshes.is_empty() {
        profile.calibrate(&poses, cut.step());
    }
    let described = |(pose, morphs): (&Vec<Rigid>, Vec<f32>)| {
        let mut turns: Vec<_> = skeleton.ids().map(|joint| profile.turn(pose, joint)).collect();
        let foot = |side: usize| {
            let ankle = anatomy.legs[side][2].index();
            profile.soles[side].foot(pose[ankle].translation, turns[ankle])
        };
        let feet = vec![foot(0), foot(1)];
        if raw.rate.is_some() {
            tidy_extremities(&mut turns, &profile);
        }
        MotionPose { turns, pelvis: anatomy.pelvis(pose), feet, morphs }
    };
    let poses = poses.iter().zip(morphs).map(described).collect();
    (profile, poses)
}

/// Captured toes are mostly noise, and the ground bends them anyway. Capture also puts all of a forearm's twist in
/// the wrist, which wrings the skin there, so the forearm takes half.
fn tidy_extremities(turns: &mut [Quat], profile: &Profile) {
    for (leg, toe) in profile.anatomy.legs.iter().zip(profile.anatomy.toes) {
        toe.into_iter().for_each(|toe| turns[toe.index()] = turns[leg[2].index()]);
    }
    for [_, forearm, hand] in profile.anatomy.limbs().skip(2).map(|limb| limb.map(JointId::index)) {
        let wrist = turns[forearm].conjugate() * turns[hand];
        let twist = Quat::from_xyzw(wrist.x, 0.0, 0.0, wrist.w + 1e-6).normalize();
        turns[forearm] *= Quat::IDENTITY.lerp(twist, 0.5);
    }
}

fn denoise(poses: &mut [MotionPose], profile: &Profile, smoothing: f32) {
    let (anatomy, trunk_sigma, limb_sigma) = (&profile.anatomy, smoothing * TRUNK_SIGMA, smoothing * LIMB_SIGMA);
    let trunk: Vec<_> = anatomy.spine.iter().chain(&anatomy.neck).chain([&anatomy.hips]).map(|id| id.index()).collect();
    for joint in 0..profile.names.len() {
        let mut before = poses[0].turns[joint];
        let turns = poses.iter().map(|pose| {
            before = pose.turns[joint].beside(before);
            before
        });
        let turns = smooth(&turns.collect::<Vec<_>>(), if trunk.contains(&joint) { trunk_sigma } else { limb_sigma });
        poses.iter_mut().zip(turns).for_each(|(pose, turn)| pose.turns[joint] = turn.normalize());
    }
    let pelvis = smooth(&poses.iter().map(|pose| pose.pelvis).collect::<Vec<_>>(), trunk_sigma);
    poses.iter_mut().zip(pelvis).for_each(|(pose, pelvis)| pose.pelvis = pelvis);
    for leg in 0..2 {
        let feet = poses.iter().map(|pose| pose.feet[leg].place.extend(pose.feet[leg].clearance));
        let feet: Vec<Vec3> = smooth(&feet.collect::<Vec<_>>(), limb_sigma);
        for (pose, foot) in poses.iter_mut().zip(feet) {
            (pose.feet[leg].place, pose.feet[leg].clearance) = (foot.truncate(), foot.z);
        }
    }
}

pub(crate) fn retarget(pose: &MotionPose, fit: &Fit) -> MotionPose {
    let mut turns = Vec::new();
    fit.turns(&pose.turns, Detail::Full, &mut turns);
    let feet = pose.feet.iter().enumerate().map(|(leg, &foot)| fit.foot(leg, foot)).collect();
    MotionPose { turns, pelvis: fit.pelvis(pose.pelvis), feet, morphs: pose.morphs.clone() }
}
