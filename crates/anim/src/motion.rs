//! All the clips of a cast, on its one motion skeleton: sampling, mirroring and blending.

use std::ops::{Index, Range};

use glam::{Quat, Vec3};
use serde::{Deserialize, Serialize};

use crate::{Clip, Foot, JointId, MotionPose};

/// A clip's index in its cast.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct ClipId(pub u16);

/// A moment of a clip or of its mirror image.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Playhead {
    /// The clip.
    pub clip: ClipId,
    /// Whether left and right are swapped.
    pub mirrored: bool,
    /// Inside the clip.
    pub seconds: f32,
}

/// Clips, and what they have in common.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Motion {
    /// For each joint, its twin on the other side, or itself.
    pub twins: Vec<JointId>,
    /// For each joint, the earlier one that it is blended relative to, if any. A hand that goes from hanging to raised
    /// makes half a turn in the body's space, where a blend could go round either way, and much less on its wrist.
    pub carriers: Vec<Option<JointId>>,
    /// The morphs that any clip moves.
    pub morph_names: Vec<String>,
    /// How many of those, from the first, are the channels of a face and no morphs of a body.
    pub face_channels: usize,
    /// For each morph, what it is in a mirror. With none, each is itself.
    pub morph_twins: Vec<usize>,
    /// The clips.
    pub clips: Vec<Clip>,
}

impl Motion {
    /// Stands for the face's channels and the other morphs in a list of joints.
    pub const FACE: JointId = JointId(u16::MAX);

    /// A joint's twin on the other side, or itself.
    pub fn twin(&self, joint: JointId) -> JointId {
        self.twins.get(joint.index()).copied().unwrap_or(joint)
    }

    /// The clip with a name.
    pub fn find(&self, name: &str) -> Option<ClipId> {
        self.clips.iter().position(|clip| clip.name == name).map(|index| ClipId(index as u16))
    }

    /// One foot.
    #[inline]
    pub fn foot(&self, at: Playhead, leg: usize) -> Foot {
        let foot = self[at.clip].foot(leg ^ usize::from(at.mirrored), at.seconds);
        if at.mirrored { foot.mirrored() } else { foot }
    }

    /// When a foot is planted.
    pub fn contacts(&self, clip: ClipId, mirrored: bool, leg: usize) -> &[Range<f32>] {
        &self[clip].contacts[leg ^ usize::from(mirrored)]
    }

    /// Each joint's turn.
    pub fn turns(&self, at: Playhead) -> impl Fn(usize) -> Quat {
        let turns = self[at.clip].turns(at.seconds);
        move |joint| {
            if !at.mirrored {
                return turns(joint);
            }
            let twin = turns(self.twins[joint].index());
            Quat::from_xyzw(twin.x, -twin.y, -twin.z, twin.w)
        }
    }

    /// Each morph's weight.
    fn morphs(&self, at: Playhead) -> impl Fn(usize) -> f32 {
        let weights = self[at.clip].morphs(at.seconds);
        move |morph| weights(self.morph_twins.get(morph).copied().filter(|_| at.mirrored).unwrap_or(morph))
    }

    /// Takes the morphs of `pose` part of the way to those of another moment.
    pub fn blend_morphs(&self, at: Playhead, weight: f32, pose: &mut MotionPose) {
        let new = self.morphs(at);
        pose.morphs.iter_mut().enumerate().for_each(|(at, morph)| *morph += (new(at) - *morph) * weight);
    }

    fn pelvis(&self, at: Playhead) -> Vec3 {
        self[at.clip].pelvis(at.seconds) * Vec3::new(if at.mirrored { -1.0 } else { 1.0 }, 1.0, 1.0)
    }

    /// Sets `pose` to one moment.
    pub fn sample(&self, at: Playhead, pose: &mut MotionPose) {
        let clip = &self[at.clip];
        pose.pelvis = self.pelvis(at);
        pose.turns.clear();
        pose.turns.extend((0..self.twins.len()).map(self.turns(at)));
        pose.feet.clear();
        pose.feet.extend((0..clip.contacts.len()).map(|leg| self.foot(at, leg)));
        pose.morphs.clear();
        pose.morphs.extend((0..self.morph_names.len()).map(self.morphs(at)));
    }

    /// Takes `pose` part of the way to another moment.
    pub fn blend(&self, at: Playhead, weight: f32, pose: &mut MotionPose) {
        let turns = self.turns(at);
        pose.pelvis = pose.pelvis.lerp(self.pelvis(at), weight);
        let carrier = |joint: usize| self.carriers.get(joint).copied().flatten().map(JointId::index);
        for joint in (0..pose.turns.len()).rev() {
            let own = pose.turns[joint];
            pose.turns[joint] = carrier(joint).map_or_else(
                || own.lerp(turns(joint), weight),
                |on| (pose.turns[on].conjugate() * own).lerp(turns(on).conjugate() * turns(joint), weight),
            );
        }
        for (joint, on) in (0..pose.turns.len()).filter_map(|joint| Some((joint, carrier(joint)?))) {
            pose.turns[joint] = pose.turns[on] * pose.turns[joint];
        }
        for (leg, foot) in pose.feet.iter_mut().enumerate() {
            *foot = foot.toward(self.foot(at, leg), weight);
        }
        self.blend_morphs(at, weight, pose);
    }
}

impl Index<ClipId> for Motion {
    type Output = Clip;
    #[inline]
    fn index(&self, id: ClipId) -> &Clip {
        &self.clips[usize::from(id.0)]
    }
}
