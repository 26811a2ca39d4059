//! A clip once it is prepared: evenly sampled on a cast's motion skeleton, with its root and its contacts.

use std::ops::Range;

use glam::{Quat, Vec2, Vec3, Vec4};
use serde::{Deserialize, Serialize};
use walla_base::math::{direction_of, from_facing, to_facing, wrap_angle};

use crate::Authored;

/// Turns are stored as 16-bit components, which is within 0.05 mm at arm's length.
const TURN_UNIT: f32 = i16::MAX as f32;

/// The locomotion root: a point on the ground under the hips, free of sway.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Root {
    /// In plan.
    pub position: Vec2,
    /// Not wrapped, so that it can be interpolated.
    pub heading: f32,
}

impl Root {
    /// Where this root is after a move that is given in its own space.
    #[must_use]
    pub fn then(self, step: Self) -> Self {
        let position = self.position + from_facing(direction_of(self.heading), step.position);
        Self { position, heading: self.heading + step.heading }
    }

    /// The move, in this root's space, that leads to another.
    #[must_use]
    pub fn to(self, other: Self) -> Self {
        let position = to_facing(direction_of(self.heading), other.position - self.position);
        Self { position, heading: other.heading - self.heading }
    }

    /// Left for right.
    #[must_use]
    pub fn mirrored(self) -> Self {
        Self { position: self.position * Vec2::new(-1.0, 1.0), heading: -self.heading }
    }
}

/// A foot in the root's space, in terms that fit a foot of any shape.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Foot {
    /// Where the ankle would be, in plan, if the foot rolled flat over its heel or ball. Still while it is planted.
    pub place: Vec2,
    /// The height of that heel or ball over the ground.
    pub clearance: f32,
    /// The way the toes point.
    pub heading: f32,
}

impl Foot {
    /// Part of the way to another.
    #[inline]
    #[must_use]
    pub fn toward(self, other: Self, t: f32) -> Self {
        Self {
            place: self.place.lerp(other.place, t),
            clearance: self.clearance + (other.clearance - self.clearance) * t,
            heading: self.heading + wrap_angle(other.heading - self.heading) * t,
        }
    }

    /// Left for right.
    #[inline]
    #[must_use]
    pub fn mirrored(self) -> Self {
        Self { place: self.place * Vec2::new(-1.0, 1.0), heading: -self.heading, ..self }
    }
}

/// A pose of a motion skeleton, in the root's space.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct MotionPose {
    /// How far each joint has turned from the reference pose. These are not relative to the parent.
    pub turns: Vec<Quat>,
    /// The point between the hip joints.
    pub pelvis: Vec3,
    /// One for each leg: left, then right.
    pub feet: Vec<Foot>,
    /// A weight for each of the motion's morphs.
    pub morphs: Vec<f32>,
}

/// Evenly spaced poses, of which the first is at 0 and the last at `duration`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Clip {
    /// What cues call it.
    pub name: String,
    /// Whether its end joins its start, so that time wraps.
    pub looped: bool,
    /// For each leg, the seconds during which its foot is planted, in order.
    pub contacts: Vec<Vec<Range<f32>>>,
    /// Its source, if an animator keyed that.
    pub authored: Option<Box<Authored>>,
    duration: f32,
    roots: Vec<Root>,
    pelvis: Vec<Vec3>,
    turns: Vec<[i16; 4]>,
    feet: Vec<Foot>,
    morphs: Vec<f32>,
}

impl Clip {
    /// Packs two or more samples of one shape. It does not loop, and has no contacts yet.
    pub fn new(name: String, duration: f32, samples: &[(Root, MotionPose)]) -> Self {
        let poses = || samples.iter().map(|(_, pose)| pose);
        let has_morphs = poses().flat_map(|pose| &pose.morphs).any(|weight| *weight != 0.0);
        let pack = |turn: &Quat| turn.to_array().map(|part| libm::roundf(part * TURN_UNIT) as i16);
        Self {
            name,
            looped: false,
            contacts: vec![Vec::new(); samples[0].1.feet.len()],
            authored: None,
            duration,
            roots: samples.iter().map(|&(root, _)| root).collect(),
            pelvis: poses().map(|pose| pose.pelvis).collect(),
            turns: poses().flat_map(|pose| &pose.turns).map(pack).collect(),
            feet: poses().flat_map(|pose| pose.feet.iter().copied()).collect(),
            morphs: poses().filter(|_| has_morphs).flat_map(|pose| pose.morphs.iter().copied()).collect(),
        }
    }

    /// In seconds.
    pub fn duration(&self) -> f32 {
        self.duration
    }

    /// Any time as one inside the clip: wrapped if it loops, held at the ends if not.
    #[inline]
    pub fn inside(&self, seconds: f64) -> f32 {
        let duration = f64::from(self.duration);
        // The laps come off with no branch, and no call into the C library.
        let seconds = seconds - f64::from((seconds / duration) as i32 * i32::from(self.looped)) * duration;
        let wraps = self.looped & !(0.0..duration).contains(&seconds);
        (if wraps { seconds.rem_euclid(duration) } else { seconds.clamp(0.0, duration) }) as f32
    }

    /// The sample before a time inside the clip, and the fraction of the way to the next.
    #[inline]
    fn locate(&self, seconds: f32) -> (usize, f32) {
        let at = seconds / self.duration * (self.roots.len() - 1) as f32;
        let sample = (at as usize).min(self.roots.len() - 2);
        (sample, at - sample as f32)
    }

    /// The root at any time. Beyond the ends a loop goes round again, and another clip keeps its last pace.
    pub fn root(&self, seconds: f32) -> Root {
        let along = |seconds: f32| {
            let (sample, t) = self.locate(seconds);
            let (a, b) = (self.roots[sample], self.roots[sample + 1]);
            Root { position: a.position.lerp(b.position, t), heading: a.heading + (b.heading - a.heading) * t }
        };
        if !self.looped {
            return along(seconds);
        }
        let (first, last) = (self.roots[0], self.roots[self.roots.len() - 1]);
        let laps = libm::floorf(seconds / self.duration);
        let lap = if laps < 0.0 { last.to(first) } else { first.to(last) };
        let start = (0..laps.abs() as usize).fold(first, |root, _| root.then(lap));
        start.then(first.to(along(seconds - laps * self.duration)))
    }

    /// One foot at a time inside the clip.
    #[inline]
    pub fn foot(&self, leg: usize, seconds: f32) -> Foot {
        let ((sample, t), legs) = (self.locate(seconds), self.contacts.len());
        self.feet[sample * legs + leg].toward(self.feet[(sample + 1) * legs + leg], t)
    }

    /// The pelvis at a time inside the clip.
    pub fn pelvis(&self, seconds: f32) -> Vec3 {
        let (sample, t) = self.locate(seconds);
        self.pelvis[sample].lerp(self.pelvis[sample + 1], t)
    }

    /// Each joint's turn at a time inside the clip.
    pub fn turns(&self, seconds: f32) -> impl Fn(usize) -> Quat {
        let ((sample, t), joints) = (self.locate(seconds), self.turns.len() / self.roots.len());
        let rows = &self.turns[sample * joints..(sample + 2) * joints];
        let unpack = move |at: usize| Quat::from_vec4(Vec4::from_array(rows[at].map(f32::from)));
        move |joint| unpack(joint).lerp(unpack(joints + joint), t)
    }

    /// Whether any of its morphs is ever on.
    pub fn has_morphs(&self) -> bool {
        !self.morphs.is_empty()
    }

    /// Each morph's weight at a time inside the clip.
    pub fn morphs(&self, seconds: f32) -> impl Fn(usize) -> f32 {
        let ((sample, t), count) = (self.locate(seconds), self.morphs.len() / self.roots.len());
        let rows = &self.morphs[sample * count..(sample + 2) * count];
        move |morph| if morph < count { rows[morph] + (rows[count + morph] - rows[morph]) * t } else { 0.0 }
    }

    /// Whether it has all of two samples or more, and lasts under a day.
    pub(crate) fn is_sound(&self, joints: usize, legs: usize) -> bool {
        let samples = self.roots.len();
        samples >= 2
            && (f32::MIN_POSITIVE..86_400.0).contains(&self.duration)
            && self.contacts.len() == legs
            && [self.pelvis.len(), self.turns.len(), self.feet.len()] == [1, joints, legs].map(|each| each * samples)
            && self.authored.iter().all(|authored| authored.is_sound())
    }
}
