//! The Virtual Motion Capture protocol: Unity's humanoid bones and named blend shapes, over OSC.

use std::sync::LazyLock;

use glam::{Quat, Vec3};
use rosc::{OscBundle, OscMessage, OscPacket, OscTime, OscType};
use walla_anim::Rigid;
use walla_rig::{Channel, Controls};

use crate::osc;

/// The port that senders use unless they are told another.
pub const PORT: &str = "39539";
/// So many messages keep a packet within what a network carries whole.
const PACKET_MESSAGES: usize = 14;
/// The presets of VRM, in both its versions, and the control that each is nearest to.
const PRESETS: [(&[&str], &str); 10] = [
    (&["blink"], "blink"),
    (&["blink_l", "blinkleft"], "blink_left"),
    (&["blink_r", "blinkright"], "blink_right"),
    (&["a", "aa"], "jaw_open"),
    (&["i", "ih"], "stretch"),
    (&["u", "ou"], "pucker"),
    (&["o", "oh"], "funnel"),
    (&["joy", "happy"], "smile"),
    (&["sorrow", "sad"], "frown"),
    (&["angry"], "brow_down"),
];

/// A bone of the protocol.
pub struct Bone {
    /// What Unity calls it.
    pub name: String,
    /// The part that it plays.
    pub role: String,
    /// An earlier bone.
    pub parent: Option<usize>,
}

/// The bones that move a body, parents first.
pub static BONES: LazyLock<Vec<Bone>> = LazyLock::new(|| {
    let mut all = Vec::new();
    let mut chain = |mut parent: Option<usize>, (prefix, side): (&str, &str), bones: &[(&str, &str)]| {
        for (name, role) in bones {
            all.push(Bone { name: format!("{prefix}{name}"), role: format!("{side}{role}"), parent });
            parent = Some(all.len() - 1);
        }
        parent
    };
    let hips = chain(None, ("", ""), &[("Hips", "hips")]);
    let chest = chain(hips, ("", ""), &[("Spine", "spine_1"), ("Chest", "spine_2"), ("UpperChest", "spine_3")]);
    chain(chest, ("", ""), &[("Neck", "neck_1"), ("Head", "head")]);
    for side in [("Left", "left_"), ("Right", "right_")] {
        chain(hips, side, &[("UpperLeg", "thigh"), ("LowerLeg", "shin"), ("Foot", "foot"), ("Toes", "toe")]);
        let arm = [("Shoulder", "clavicle"), ("UpperArm", "upper_arm"), ("LowerArm", "forearm"), ("Hand", "hand")];
        let hand = chain(chest, side, &arm);
        for finger in ["Thumb", "Index", "Middle", "Ring", "Little"] {
            let (name, role) = (format!("{}{finger}", side.0), format!("{}{}_", side.1, finger.to_lowercase()));
            chain(hand, (&name, &role), &[("Proximal", "1"), ("Intermediate", "2"), ("Distal", "3")]);
        }
    }
    all
});

/// What has been heard of a performer, in Walla's axes.
#[derive(Clone, Debug)]
pub struct Frame {
    /// What the hips hang from.
    pub root: Rigid,
    /// Beside [`BONES`]: parent_from_bone, where the parent is the nearest that is sent. A T-pose has no rotations.
    pub bones: Vec<Option<Rigid>>,
    /// The face, if any of it is sent.
    pub face: Option<Controls>,
    /// The sender's clock.
    pub seconds: Option<f32>,
    /// What was last sent for each unit by its own name, and for each of the [`PRESETS`].
    weights: (Controls, [f32; PRESETS.len()]),
    /// A bit for each bone that has come since the last frame ended.
    fresh: u64,
}

impl Default for Frame {
    fn default() -> Self {
        let (bones, weights) = (vec![None; BONES.len()], Default::default());
        Self { root: Rigid::IDENTITY, bones, face: None, seconds: None, weights, fresh: 0 }
    }
}

/// Unity is left-handed. This goes either way.
fn mirrored(Rigid { rotation, translation }: Rigid) -> Rigid {
    let rotation = Quat::from_xyzw(rotation.x, -rotation.y, -rotation.z, rotation.w);
    Rigid { rotation, translation: translation * Vec3::new(-1.0, 1.0, 1.0) }
}

fn place(arguments: &[OscType]) -> Option<Rigid> {
    let at = |index: usize| osc::number(arguments.get(index)?);
    // One that is nearly nothing has too few digits to be made of unit length.
    let rotation = Some(Quat::from_xyzw(at(3)?, at(4)?, at(5)?, at(6)?)).filter(|own| own.length() > 1e-6)?.normalize();
    Some(mirrored(Rigid { rotation, translation: Vec3::new(at(0)?, at(1)?, at(2)?) }))
}

impl Frame {
    /// Senders give every name on every frame, and several names share a unit, so the largest weight has it.
    fn weigh(&mut self, name: &str, weight: f32) {
        static UNITS: LazyLock<Vec<(Channel, String)>> =
            LazyLock::new(|| Channel::units().map(|it| (it, it.name())).collect());
        static MOVED: LazyLock<[Vec<Channel>; PRESETS.len()]> =
            LazyLock::new(|| PRESETS.map(|own| Channel::of_control(own.1).unwrap_or_default()));
        let (is_named, (own, presets)) = (|word: &str| word.eq_ignore_ascii_case(name), &mut self.weights);
        let changed = if let Some((unit, _)) = UNITS.iter().find(|unit| is_named(&unit.1)) {
            own[*unit] = weight;
            std::slice::from_ref(unit)
        } else if let Some(at) = PRESETS.iter().position(|preset| preset.0.iter().any(|word| is_named(word))) {
            presets[at] = weight;
            &MOVED[at][..]
        } else {
            return;
        };
        for &unit in changed {
            let sharing = MOVED.iter().zip(*presets).filter(|preset| preset.0.contains(&unit));
            self.face.get_or_insert_default()[unit] = sharing.fold(own[unit], |most, preset| most.max(preset.1));
        }
    }

    /// Takes in a packet, and passes over what it does not understand. The protocol marks no end to a frame, so one
    /// has `ended` when a bone or the root comes again.
    pub fn hear(&mut self, packet: &[u8], mut ended: impl FnMut(&Self)) {
        for OscMessage { addr, args } in osc::messages(packet) {
            match (addr.strip_prefix("/VMC/Ext/"), &args[..]) {
                (Some("T"), [seconds]) => self.seconds = osc::number(seconds),
                (Some(kind @ ("Root/Pos" | "Bone/Pos")), [OscType::String(name), rest @ ..]) => {
                    let bone = BONES.iter().position(|bone| bone.name == *name);
                    let slot = if kind == "Root/Pos" { Some(BONES.len()) } else { bone };
                    let Some((slot, place)) = slot.zip(place(rest)) else { continue };
                    if self.fresh >> slot & 1 == 1 {
                        self.pause(&mut ended);
                    }
                    self.fresh |= 1 << slot;
                    *self.bones.get_mut(slot).map_or(&mut self.root, Option::get_or_insert_default) = place;
                }
                (Some("Blend/Val"), [OscType::String(name), weight]) => {
                    osc::number(weight).into_iter().for_each(|weight| self.weigh(name, weight.clamp(0.0, 1.0)));
                }
                _ => {}
            }
        }
    }

    /// Says that nothing more is coming for now, so that the frame in hand has `ended`.
    pub fn pause(&mut self, ended: impl FnOnce(&Self)) {
        if std::mem::take(&mut self.fresh) != 0 {
            ended(self);
        }
    }

    /// The packets that send it.
    pub fn packets(&self) -> Vec<Vec<u8>> {
        let message = |kind: &str, args| OscPacket::Message(OscMessage { addr: format!("/VMC/Ext/{kind}"), args });
        let placed = |kind: &str, name: &str, place: Rigid| {
            let Rigid { rotation, translation } = mirrored(place);
            let numbers = translation.to_array().into_iter().chain(rotation.to_array()).map(OscType::Float);
            message(kind, std::iter::once(name.into()).chain(numbers).collect())
        };
        let mut all = vec![placed("Root/Pos", "root", self.root)];
        all.extend(BONES.iter().zip(&self.bones).filter_map(|(bone, at)| Some(placed("Bone/Pos", &bone.name, (*at)?))));
        if let Some(face) = &self.face {
            all.extend(Channel::units().map(|unit| message("Blend/Val", vec![unit.name().into(), face[unit].into()])));
            all.push(message("Blend/Apply", Vec::new()));
        }
        all.push(message("OK", vec![1.into()]));
        all.extend(self.seconds.map(|seconds| message("T", vec![seconds.into()])));
        let at_once = OscTime { seconds: 0, fractional: 1 };
        let bundle = |some: &[OscPacket]| OscPacket::Bundle(OscBundle { timetag: at_once, content: some.to_vec() });
        all.chunks(PACKET_MESSAGES).filter_map(|some| rosc::encoder::encode(&bundle(some)).ok()).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A message as OSC 1.0 lays it out.
    fn message(address: &str, name: &str, numbers: &[f32]) -> Vec<u8> {
        let padded = |text: &str| text.bytes().chain([0; 4]).take((text.len() + 4) / 4 * 4).collect::<Vec<_>>();
        let tags = format!(",s{}", "f".repeat(numbers.len()));
        [padded(address), padded(&tags), padded(name), numbers.iter().flat_map(|own| own.to_be_bytes()).collect()]
            .concat()
    }

    #[test]
    fn a_preset_at_rest_does_not_undo_another_that_shares_its_units() {
        let mut frame = Frame::default();
        let mut lids = |sent: &[(&str, f32)]| {
            sent.iter().for_each(|&(name, weight)| frame.hear(&message("/VMC/Ext/Blend/Val", name, &[weight]), |_| ()));
            [0, 1].map(|side| frame.face.as_ref().unwrap()[Channel::BLINK.on(side)])
        };
        assert_eq!(lids(&[("Blink", 1.0), ("Blink_L", 0.0), ("Blink_R", 0.0), ("eyeBlinkLeft", 0.0)]), [1.0; 2]);
        assert_eq!(lids(&[("Blink", 0.0), ("Blink_R", 0.25)]), [0.0, 0.25]);
    }

    #[test]
    fn unitys_left_arm_is_ours_and_a_bone_that_comes_again_ends_the_frame() {
        let (mut frame, mut ended, half) = (Frame::default(), Vec::new(), 0.5f32.sqrt());
        // In Unity a left arm lies along -X, and a quarter turn about +Z lowers it.
        let arm = |x: f32| message("/VMC/Ext/Bone/Pos", "LeftUpperArm", &[x, 0.0, 0.0, 0.0, 0.0, half, half]);
        let nonsense = [
            vec![1, 2, 3],
            arm(f32::NAN),
            message("/VMC/Ext/Bone/Pos", "Tail", &[1.0; 7]),
            message("/VMC/Ext/Bone/Pos", "Hips", &[5e-23; 7]),
        ];
        for packet in
            [arm(-0.1), message("/VMC/Ext/Blend/Val", "Blink_R", &[0.5])].iter().chain(&nonsense).chain([&arm(-0.2)])
        {
            frame.hear(packet, |own| ended.push(own.clone()));
        }
        let [Frame { bones, face: Some(face), .. }] = &ended[..] else { panic!("{ended:?}") };
        let arm = bones[BONES.iter().position(|bone| bone.role == "left_upper_arm").unwrap()].unwrap();
        assert!(arm.point(Vec3::X).abs_diff_eq(Vec3::new(0.1, -1.0, 0.0), 1e-6) && bones.iter().flatten().count() == 1);
        assert_eq!([face[Channel::BLINK], face[Channel::BLINK.on(1)]], [0.0, 0.5]);
    }
}
