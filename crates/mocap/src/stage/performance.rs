//! One person's motion from start to end, in terms that fit any body.

use glam::{Quat, Vec3};
use walla_anim::{Detail, Fit, MotionPose, Rigid, Root};
use walla_base::math::{direction_of, heading_of};
use walla_base::series::quantile;
use walla_base::{Diagnostic, Diagnostics, Result};
use walla_rig::Channel;

use crate::faces::Tracks;
use crate::loops::{placed, undone};
use crate::profile::Profile;
use crate::sources::morph_names;
use crate::take::{Analysed, Cut, SAMPLE_RATE, analyse};
use crate::{STANDARD_LEG, Survey, TakeSource, nominal_rate};

/// A performance is seen from nearer than a crowd, and keeps more of its snap than a crowd's clips do.
const SMOOTHING: f32 = 0.7;
/// No more samples a second are kept.
const FINEST: f32 = 240.0;

/// One moment, at the standard size.
#[derive(Clone, Debug)]
pub(super) struct Sample {
    pub root: Root,
    /// In that root's space, on level ground. Its morphs are a face's channels, or none.
    pub pose: MotionPose,
    /// The height of the ground under the left foot, the right foot and the pelvis.
    pub floors: Vec3,
    /// Over a half while a foot is planted.
    pub planted: [f32; 2],
}

impl Sample {
    /// Takes it part of the way to another.
    pub fn blend(&mut self, other: &Self, share: f32) {
        let (pose, to, mix) = (&mut self.pose, &other.pose, |own: f32, other: f32| own + (other - own) * share);
        self.root = Root {
            position: self.root.position.lerp(other.root.position, share),
            heading: mix(self.root.heading, other.root.heading),
        };
        pose.turns.iter_mut().zip(&to.turns).for_each(|(own, other)| *own = own.lerp(*other, share));
        pose.feet.iter_mut().zip(&to.feet).for_each(|(own, other)| *own = own.toward(*other, share));
        pose.morphs.resize(pose.morphs.len().max(to.morphs.len()), 0.0);
        pose.morphs
            .iter_mut()
            .enumerate()
            .for_each(|(at, own)| *own = mix(*own, to.morphs.get(at).copied().unwrap_or(0.0)));
        (pose.pelvis, self.floors) = (pose.pelvis.lerp(to.pelvis, share), self.floors.lerp(other.floors, share));
        self.planted = [0, 1].map(|leg| mix(self.planted[leg], other.planted[leg]));
    }
}

/// A take, or several joined.
#[derive(Clone)]
pub struct Performance {
    pub(super) profile: Profile,
    pub(super) samples: Vec<Sample>,
    /// The height that its lowest footprints are at.
    pub(super) floor: f32,
    /// Its actor's size over the standard.
    pub size: f32,
    /// Seconds from each sample to the next.
    pub step: f32,
    /// The seconds of its file that come before it, such as a T-pose.
    pub lead: f32,
}

/// A take's face at some of its times. Each is empty if it has none.
fn face(take: &TakeSource, survey: Option<&Survey>, times: impl Iterator<Item = f32>) -> Result<Vec<Vec<f32>>> {
    let one = std::slice::from_ref(take);
    let tracks = Tracks::new(one, morph_names(one)?, &[]);
    let mut all = tracks.sample(take, survey, times)?;
    all.iter_mut().for_each(|own| own.truncate(tracks.face_channels));
    Ok(all)
}

impl Performance {
    /// The caller adds the place to what goes wrong.
    pub fn new(take: &TakeSource, diagnostics: &mut Diagnostics) -> Result<Self> {
        let survey = Survey::new(&take.character, &take.reading)?;
        let (mut cut, raw) = (Cut::new(take, &survey, diagnostics)?, take.raw());
        // A solver often takes a frame or two to settle, which nobody misses.
        if cut.trim.glitch_frames as f32 > 0.1 * nominal_rate(raw) && take.settings.range.is_none() {
            let cause = format!("its first {} frames are left out, since a joint jumps there", cut.trim.first);
            diagnostics.push(Diagnostic::warning(cause));
        }
        let own_rate = take.settings.fps.unwrap_or(nominal_rate(raw));
        let rate = (own_rate * (SAMPLE_RATE / own_rate - 0.01).ceil().max(1.0)).min(FINEST);
        cut.steps = libm::roundf(cut.duration * rate) as usize;
        let morphs = face(take, Some(&survey), cut.times(raw))?;
        let Analysed { profile, poses, roots, planted, floors, laps, .. } =
            analyse(take, (&survey, &cut), morphs, SMOOTHING * rate / SAMPLE_RATE)?;
        let first = laps * cut.steps;
        let is_planted = |leg: usize, at: usize| {
            planted[leg].get(planted[leg].partition_point(|run| run.end < at)).is_some_and(|run| run.start <= at)
        };
        let sample = |at: usize| Sample {
            root: if laps > 0 { roots[first].to(roots[at]) } else { roots[at] },
            pose: placed(&poses[at], undone(roots[at])),
            floors: floors[at],
            planted: [0, 1].map(|leg| is_planted(leg, at).into()),
        };
        let (samples, size) = (
            (first..=first + cut.steps).map(sample).collect(),
            survey.leg * survey.space.metres_per_unit as f32 / STANDARD_LEG,
        );
        let mut own = Self { profile, samples, floor: 0.0, size, step: cut.step(), lead: cut.frames[0] / own_rate };
        own.floor = own.footprint_height(0.1);
        Ok(own)
    }

    /// The height that a share of its footprints lie under.
    pub(super) fn footprint_height(&self, share: f32) -> f32 {
        let each =
            self.samples.iter().flat_map(|own| (0..2).filter(|&leg| own.planted[leg] > 0.5).map(|leg| own.floors[leg]));
        quantile(each, share).unwrap_or(self.samples[0].floors.z)
    }

    /// In seconds.
    pub fn duration(&self) -> f32 {
        (self.samples.len() - 1) as f32 * self.step
    }

    /// The way that it faces on the whole.
    pub fn heading(&self) -> f32 {
        heading_of(self.samples.iter().map(|sample| direction_of(sample.root.heading)).sum())
    }

    /// It holds beyond its ends.
    pub(super) fn at(&self, seconds: f32) -> Sample {
        let place = (seconds / self.step).clamp(0.0, (self.samples.len() - 1) as f32);
        let mut own = self.samples[place as usize].clone();
        self.samples.get(place as usize + 1).into_iter().for_each(|next| own.blend(next, place.fract()));
        own
    }

    /// So many samples of it, some seconds apart, `from` a time of its own on.
    #[must_use]
    pub fn resampled(&self, from: f32, step: f32, count: usize) -> Self {
        let samples = (0..count).map(|at| self.at(from + at as f32 * step)).collect();
        Self { profile: self.profile.clone(), samples, step, lead: self.lead + from, ..*self }
    }

    /// Gives it the face of another take, which begins some seconds after its own file does. Says whether that has one.
    pub fn lay_face(&mut self, take: &TakeSource, delay: f32) -> Result<bool> {
        let times = (0..self.samples.len()).map(|at| self.lead + at as f32 * self.step - delay);
        let all = face(take, Survey::new(&take.character, &take.reading).ok().as_ref(), times)?;
        let has_one = all[0].len() == Channel::COUNT;
        self.samples.iter_mut().zip(all).filter(|_| has_one).for_each(|(sample, own)| sample.pose.morphs = own);
        Ok(has_one)
    }

    /// Its actor on each sample, in metres, where they were. `floor` is taken for the height of 0.
    pub(super) fn stances(&self, floor: f32) -> Vec<Stance> {
        let mut fit = crate::sync::sync(&self.profile, &self.profile);
        fit.links.iter_mut().for_each(|link| link.offset *= self.size);
        let stance = |sample: &Sample| {
            let MotionPose { turns, pelvis, .. } = placed(&sample.pose, sample.root);
            let mut own = Stance {
                pelvis: (pelvis + Vec3::Y * (sample.floors.z - floor)) * self.size,
                turns,
                joints: Vec::new(),
            };
            own.place(&fit);
            own
        };
        self.samples.iter().map(stance).collect()
    }
}

/// A body in the world.
#[derive(Clone, Default)]
pub(super) struct Stance {
    pub pelvis: Vec3,
    pub turns: Vec<Quat>,
    pub joints: Vec<Rigid>,
}

impl Stance {
    /// Puts its joints where its pelvis and its turns have them.
    pub fn place(&mut self, fit: &Fit) {
        fit.place_joints(self.pelvis, Detail::Full, &mut self.turns, &mut self.joints);
    }

    pub fn at(&self, joint: walla_anim::JointId) -> Vec3 {
        self.joints[joint.index()].translation
    }

    /// A point that is given from a joint, in the reference pose.
    pub fn carried(&self, joint: walla_anim::JointId, offset: Vec3) -> Vec3 {
        self.at(joint) + self.turns[joint.index()] * offset
    }
}
