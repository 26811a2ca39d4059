//! Where all the solids of a picture stand: the set, the props, the covers and the scattered copies.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use glam::{Quat, Vec3};

use super::{Framing, Solid, copies};
use crate::stage::Stage;

/// Where one instance is about the camera.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Stance {
    rotation: Quat,
    origin: Vec3,
    is_in_plate: u32,
    tint: Vec3,
    scale: f32,
}

/// One call.
pub struct Standing<'a> {
    pub solid: &'a Solid,
    /// Among the stances.
    pub instances: Range<u32>,
    /// Whether it is in the set's shadow maps, as all that a plate shows is.
    pub is_of_set: bool,
}

#[derive(Default)]
pub struct Stances<'a> {
    /// The set's comes first.
    pub calls: Vec<Standing<'a>>,
    pub all: Vec<Stance>,
    /// Whether copies were too many to draw.
    pub is_capped: bool,
}

impl<'a> Stances<'a> {
    pub fn new(stage: &'a Stage, framing: &'a Framing) -> Self {
        let (kit, holdouts, has_plate) = (&*stage.kit, &stage.scene.holdouts, framing.plate.is_some());
        let stance = |rotation, origin: Vec3, is_held: bool| Stance {
            rotation,
            origin: (origin.as_dvec3() - framing.eye.view.position).as_vec3(),
            is_in_plate: (has_plate && is_held).into(),
            tint: Vec3::ONE,
            scale: 1.0,
        };
        let (mut stances, set, frame) = (Self::default(), &stage.backdrop.solid, framing.frame);
        stances.add(set, holdouts.set || !has_plate, [stance(Quat::IDENTITY, set.origin, holdouts.set)]);
        for (at, (prop, solid)) in stage.scene.props.iter().zip(&*stage.props).enumerate() {
            if prop.bending.is_some() {
                let (mut positions, mut normals) = (Vec::new(), Vec::new());
                prop.shape(frame, &mut positions, &mut normals);
                solid.bend(kit, &positions, &normals);
            }
            let is_held = holdouts.figures.binary_search(&at).is_ok();
            stances.add(solid, is_held, [stance(prop.path.rotation(frame), prop.path.position.at(frame), is_held)]);
        }
        if let Some(covers) = framing.effects.as_ref().map(|own| &*own.covers) {
            stances.add(covers, false, [stance(Quat::IDENTITY, covers.origin, false)]);
        }
        if framing.has_copies {
            let (each, is_capped) = kit
                .threads
                .install(|| copies::chosen(kit, (&stage.scene.forests, &stage.kinds), (&framing.eye, frame)));
            for (kind, copies) in stage.kinds.iter().zip(each) {
                let placed = copies.into_iter().map(|(own, turn)| Stance {
                    tint: own.tint,
                    scale: own.scale,
                    ..stance(turn, own.position, holdouts.set)
                });
                stances.add(&kind.solid, holdouts.set && has_plate, placed);
            }
            stances.is_capped = is_capped;
        }
        stances
    }

    fn add(&mut self, solid: &'a Solid, is_of_set: bool, stances: impl IntoIterator<Item = Stance>) {
        let first = self.all.len() as u32;
        self.all.extend(stances);
        self.calls.push(Standing { solid, instances: first..self.all.len() as u32, is_of_set });
    }
}
