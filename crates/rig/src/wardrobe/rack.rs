//! A file of garments, brought from its own space and skeleton to those of a cast's bodies.

use glam::{Mat3, Quat, Vec3};
use walla_anim::{JointId, Rigid, Skeleton};
use walla_base::{Place, Result};

use super::Wearer;
use crate::{Body, Character, Part, SkinnedMesh, bare, checks};

/// The turn that brings some points onto others is found in this many steps.
const STEPS: usize = 64;

/// Two skeletons are one if their joints are this near on the whole, as a share of their distance from their middle.
const SAME_SKELETON: f32 = 0.01;

/// Garments that were modelled together.
#[derive(Clone, Debug, Default)]
pub struct Rack {
    /// Their file. Any mesh of it that has the topology of a body's skin is what they were modelled on.
    pub character: Character,
    /// Which of its meshes they are.
    pub garments: Vec<usize>,
    /// Its joints that have a part to play, with names such as `left_thigh`.
    pub roles: Vec<(String, JointId)>,
    /// Whether they are only for bodies of their mannequin's topology.
    pub is_bespoke: bool,
    /// The file.
    pub place: Place,
    /// The body that has its skeleton, once it has been hung, if any has.
    modelled_on: Option<usize>,
}

/// For each joint of `from`, that of the same name in `to`.
fn namesakes(from: &Skeleton, to: &Skeleton) -> Vec<Option<JointId>> {
    let find = |name: &String| {
        let exact = to.ids().find(|&joint| to[joint].name == *name);
        exact.or_else(|| to.ids().find(|&joint| bare(&to[joint].name).eq_ignore_ascii_case(bare(name))))
    };
    from.joints().iter().map(|joint| find(&joint.name)).collect()
}

/// The scale and the move that bring a skeleton onto another, and the share of their size by which they still differ.
fn align(from: &Skeleton, to: &Skeleton) -> Option<(f32, Rigid, f32)> {
    let (own, other) = (from.rest_model(), to.rest_model());
    let is_placed = |joint: &JointId| to[*joint].parent.is_some();
    let pair = |(own, twin): (&Rigid, Option<JointId>)| {
        Some((own.translation, other[twin.filter(is_placed)?.index()].translation))
    };
    let pairs: Vec<_> = own.iter().zip(namesakes(from, to)).filter_map(pair).collect();
    let count = Some(pairs.len() as f32).filter(|&count| count >= 3.0)?;
    let centres =
        pairs.iter().fold((Vec3::ZERO, Vec3::ZERO), |sum, pair| (sum.0 + pair.0 / count, sum.1 + pair.1 / count));
    let pairs: Vec<_> = pairs.iter().map(|pair| (pair.0 - centres.0, pair.1 - centres.1)).collect();
    let spread =
        pairs.iter().fold((0.0, 0.0), |sum, pair| (sum.0 + pair.0.length_squared(), sum.1 + pair.1.length_squared()));
    let scale = Some((spread.1 / spread.0).sqrt()).filter(|scale| scale.is_normal())?;
    let mixed =
        pairs.iter().fold(Mat3::ZERO, |sum, &(from, to)| sum + Mat3::from_cols(to * from.x, to * from.y, to * from.z));
    // Müller, Bender, Chentanez and Macklin, "A Robust Method to Extract the Rotational Part of Deformations", 2016.
    let refine = |turn: Quat, _| {
        let axes = [0, 1, 2].map(|axis| (Mat3::from_quat(turn).col(axis), mixed.col(axis)));
        let along: f32 = axes.iter().map(|(own, wanted)| own.dot(*wanted)).sum();
        let spin = axes.iter().map(|(own, wanted)| own.cross(*wanted)).sum::<Vec3>() / (along.abs() + 1e-12);
        (Quat::from_scaled_axis(spin.clamp_length_max(0.5)) * turn).normalize()
    };
    let left =
        |turn: &Quat| pairs.iter().map(|(from, to)| (*turn * *from * scale).distance_squared(*to)).sum::<f32>() / count;
    // Files mostly differ by quarter turns, and a slight turn that fits a little better only follows the posture.
    let quarter = |at: u32, axis: Vec3| Quat::from_scaled_axis(axis * at as f32 * std::f32::consts::FRAC_PI_2);
    let quarters =
        (0..64).map(|at| quarter(at % 4, Vec3::X) * quarter(at / 4 % 4, Vec3::Y) * quarter(at / 16, Vec3::Z));
    let square = quarters.min_by(|a, b| left(a).total_cmp(&left(b)))?;
    let free = (0..STEPS).fold(square, refine);
    let rotation = if left(&free) + 1e-6 * spread.1 < 0.25 * left(&square) { free } else { square };
    Some((
        scale,
        Rigid { rotation, translation: centres.1 - rotation * centres.0 * scale },
        (left(&rotation) * count / spread.1).sqrt(),
    ))
}

impl Rack {
    /// A file of which no mesh is a garment yet.
    pub fn new(character: Character, place: Place) -> Self {
        Self { character, place, ..Self::default() }
    }

    /// Which of some bodies of the cast it was modelled on.
    pub(super) fn modelled_on(&self, members: &[usize]) -> Option<usize> {
        members.iter().position(|&member| Some(member) == self.modelled_on)
    }

    /// How many of its joints have names that a skeleton has.
    pub(super) fn namesakes_in(&self, skeleton: &Skeleton) -> usize {
        namesakes(&self.character.skeleton, skeleton).iter().flatten().count()
    }

    /// Gives its joints the names that a body has for the same parts, unless most have those already.
    pub(super) fn rename(&mut self, wearer: &Wearer) -> Result<()> {
        let (own, skeleton) = (&self.character.skeleton, &wearer.body.skeleton);
        let twin = |role: &(String, JointId)| Some((role.1, wearer.roles.iter().find(|other| other.0 == role.0)?.1));
        let (twins, named): (Vec<_>, _) = (self.roles.iter().filter_map(twin).collect(), namesakes(own, skeleton));
        if self.is_bespoke
            || 2 * twins.iter().filter(|twin| named[twin.0.index()] == Some(twin.1)).count() >= twins.len()
        {
            return Ok(());
        }
        let mut joints = own.joints().to_vec();
        joints.iter_mut().for_each(|joint| joint.name += " of a part");
        twins.into_iter().for_each(|(own, other)| joints[own.index()].name.clone_from(&skeleton[other].name));
        Skeleton::new(joints).map(|renamed| self.character.skeleton = renamed)
    }

    /// Checks it, and moves it onto the body whose skeleton is most like its own.
    pub(super) fn hang(&mut self, bodies: &[&Body]) -> Result<()> {
        let Character { skeleton, meshes, materials, clips, .. } = &mut self.character;
        clips.clear();
        for mesh in meshes.iter_mut() {
            checks::check(mesh, skeleton.len(), materials.len())?;
            checks::settle(mesh);
        }
        let fits = bodies.iter().enumerate().filter_map(|(at, body)| Some((at, align(skeleton, &body.skeleton)?)));
        let Some((body, (scale, moved, apart))) = fits.min_by(|a, b| a.1.2.total_cmp(&b.1.2)) else { return Ok(()) };
        self.character.transform(scale, moved);
        self.modelled_on = (apart < SAME_SKELETON).then_some(body);
        Ok(())
    }

    /// The version of a body's skin that it was modelled on: its own, or that of another rack with its skeleton.
    pub(super) fn mannequin<'a>(
        &'a self,
        skin: &Part,
        racks: impl Iterator<Item = &'a Self>,
    ) -> Option<&'a SkinnedMesh> {
        let is_alike = |other: &&Self| {
            align(&self.character.skeleton, &other.character.skeleton).is_some_and(|fit| fit.2 < SAME_SKELETON)
        };
        std::iter::once(self).chain(racks.filter(is_alike)).find_map(|rack| {
            let others = rack.character.meshes.iter().enumerate().filter(|(at, _)| !rack.garments.contains(at));
            others.map(|(_, mesh)| mesh).find(|own| skin.has_topology(own.mesh.positions.len(), &own.mesh.triangles))
        })
    }

    /// A garment with its weights on another skeleton, unless that lacks the joints that it hangs from. A joint
    /// that only the garment has, such as one of a ponytail's, gives its weight to the nearest above it that both have.
    pub(super) fn rehang(&self, garment: usize, skeleton: &Skeleton) -> Option<SkinnedMesh> {
        let (own, twins) = (&self.character.skeleton, namesakes(&self.character.skeleton, skeleton));
        let mut mesh = self.character.meshes[garment].clone();
        for (joint, _) in mesh.skin.joints.iter_mut().zip(&mesh.skin.weights).filter(|pair| *pair.1 > 0.0) {
            *joint = own.lineage(*joint).find_map(|above| twins[above.index()])?;
        }
        Some(mesh)
    }

    /// Moves a garment that has been rehung on a skeleton with that skeleton's bones, which turn and stretch it.
    pub(super) fn stretch(&self, garment: &mut SkinnedMesh, skeleton: &Skeleton) {
        let (own, new) = (self.character.skeleton.rest_model(), skeleton.rest_model());
        let twins = namesakes(skeleton, &self.character.skeleton);
        let ends =
            |joint: JointId| Some([own[twins[joint.index()]?.index()].translation, new[joint.index()].translation]);
        let size = |all: &[Rigid]| walla_geom::Aabb::around(all.iter().map(|joint| joint.translation)).size().y;
        let growth = Some(size(&new) / size(&own)).filter(|growth| growth.is_normal()).unwrap_or(1.0);
        let mut maps: Vec<(Mat3, Vec3)> = Vec::new();
        for joint in skeleton.ids() {
            let above =
                skeleton[joint].parent.map_or((Mat3::IDENTITY * growth, Vec3::ZERO), |parent| maps[parent.index()]);
            let Some([from, to]) = ends(joint) else {
                maps.push(above);
                continue;
            };
            let tips: Vec<_> = skeleton.children(joint).filter_map(ends).collect();
            let [old, bone] =
                [(0, from), (1, to)].map(|(side, start)| tips.iter().map(|tip| tip[side] - start).sum::<Vec3>());
            let map = match old.try_normalize().zip(bone.try_normalize()).filter(|_| old.length() > 0.01 * size(&own)) {
                Some((along, way)) => {
                    let longer = (bone.length() / old.length()).clamp(0.5 * growth, 2.0 * growth) - growth;
                    let stretch = Mat3::from_cols(along * along.x, along * along.y, along * along.z) * longer;
                    Mat3::from_quat(Quat::from_rotation_arc(along, way)) * (Mat3::IDENTITY * growth + stretch)
                }
                None => {
                    Mat3::from_quat(Quat::from_rotation_arc(Vec3::Y, (above.0 * Vec3::Y).normalize_or(Vec3::Y)))
                        * growth
                }
            };
            maps.push((map, to - map * from));
        }
        let SkinnedMesh { mesh, skin, morphs } = garment;
        let blend = |vertex: usize| {
            let weighted =
                skin.of(vertex).map(|(joint, weight)| (maps[joint.index()].0 * weight, maps[joint.index()].1 * weight));
            weighted.fold((Mat3::ZERO, Vec3::ZERO), |sum, (map, shift)| (sum.0 + map, sum.1 + shift))
        };
        for (vertex, (point, normal)) in mesh.positions.iter_mut().zip(&mut mesh.normals).enumerate() {
            let (map, shift) = blend(vertex);
            (*point, *normal) = (map * *point + shift, (map * *normal).normalize_or(*normal));
        }
        for morph in morphs {
            morph
                .vertices
                .iter()
                .zip(&mut morph.position_offsets)
                .for_each(|(&at, offset)| *offset = blend(at as usize).0 * *offset);
        }
    }
}
