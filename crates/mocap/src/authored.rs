//! Keeps a keyed take beside its clip.

use glam::Quat;
use walla_anim::{Authored, JointId, RawClip};

use crate::names::Name;
use crate::sources::TakeSource;

/// How a take's skeleton was understood. Its fields are those of [`Authored`].
pub(crate) struct Understood {
    pub upright: Quat,
    pub scale: f32,
    pub reference: Vec<Quat>,
    pub roles: Vec<(String, JointId)>,
    pub twins: Vec<JointId>,
}

/// None for capture, whose keys are nobody's.
pub(crate) fn authored(take: &TakeSource, range: [f32; 2], understood: Understood) -> Option<Box<Authored>> {
    let raw = Some(take.raw()).filter(|raw| !raw.is_capture())?;
    let (goals, controls) = (raw.rig.goals.iter().map(|own| &own.0), raw.rig.controls.iter().map(|own| &own.0));
    let spelled = goals.chain(controls).chain(raw.morphs.iter().map(|curve| &curve.morph));
    let names: Vec<_> = spelled.map(|name| (name, Name::new(name))).filter(|name| name.1.side.is_some()).collect();
    let paired = |(own, name): &(&String, Name)| {
        names.iter().find(|other| other.1 == name.twin()).map(|other| (own.to_string(), other.0.clone()))
    };
    let Understood { upright, scale, reference, roles, twins } = understood;
    Some(Box::new(Authored {
        take: RawClip { stretches: Vec::new(), ..raw.clone() },
        skeleton: take.character.skeleton.clone(),
        range,
        upright,
        scale,
        reference,
        roles,
        twins,
        named_twins: names.iter().filter_map(paired).collect(),
    }))
}

/// For each joint, its twin on the other side, or itself: by its role, or else by its name.
pub(crate) fn twins(roles: &[(String, JointId)], names: &[Name]) -> Vec<JointId> {
    let twin = |at: usize| match roles.iter().find(|(_, joint)| joint.index() == at) {
        Some((role, _)) => {
            let other = role.strip_prefix("left").map_or(role.replacen("right", "left", 1), |r| format!("right{r}"));
            roles.iter().find(|(each, _)| *each == other).map(|(_, joint)| joint.index())
        }
        None => names[at].side.and(names.iter().position(|name| *name == names[at].twin())),
    };
    (0..names.len()).map(|at| JointId(twin(at).unwrap_or(at) as u16)).collect()
}
