//! How a mesh follows its skeleton: its weights and its blend shapes.

use std::collections::BTreeMap;

use glam::{DAffine3, Vec3};
use walla_anim::JointId;
use walla_base::{Diagnostics, Result};
use walla_rig::{Morph, Skin};

use super::stage::Prim;

pub(super) const JOINT_INDICES: &str = "primvars:skel:jointIndices";
const JOINT_WEIGHTS: &str = "primvars:skel:jointWeights";
/// Weights whose sum is further from 1 than this were not meant to be whole.
const LOOSE_SUM: f32 = 0.02;

impl Prim<'_> {
    /// The skeleton that deforms it. That takes a SkelRoot above it, and weights or blend shapes.
    pub fn skeleton(self) -> Option<Self> {
        let is_deformed = self.holder_of(JOINT_INDICES).is_some() || self.has("skel:blendShapes");
        let is_skeleton = |prim: &Self| prim.kind() == "Skeleton" && self.skel_root().is_some() && is_deformed;
        self.inherited_target("skel:skeleton").filter(is_skeleton)
    }

    pub fn skel_root(self) -> Option<Self> {
        self.lineage().find(|prim| prim.kind() == "SkelRoot")
    }

    pub fn geom_bind(self, time: f64) -> Result<DAffine3> {
        let name = "primvars:skel:geomBindTransform";
        Ok(self.holder_of(name).unwrap_or(self).matrices(name, time)?.first().copied().unwrap_or_default())
    }

    pub fn is_dual(self) -> Result<bool> {
        let name = "primvars:skel:skinningMethod";
        Ok(self.holder_of(name).unwrap_or(self).word(name)?.is_some_and(|method| method == "dualQuaternion"))
    }

    /// An influence primvar's numbers, with its indices followed, and how many each point has.
    fn influences(self, name: &str, time: f64) -> Result<(Vec<f32>, usize)> {
        let holder = self.holder_of(name).unwrap_or(self);
        let each =
            holder.property(name).find_map(|(fields, _)| fields.number("elementSize")).unwrap_or(1.0).max(1.0) as usize;
        let primvar = holder.primvar::<1>(name, time)?;
        let values = primvar.values.as_flattened();
        let entry = |&index: &u32| values.chunks_exact(each).nth(index as usize);
        let followed: Option<Vec<_>> = primvar.indices.iter().map(entry).collect();
        let followed = followed.ok_or_else(|| self.error(format!("`{name}:indices` is out of range")))?;
        Ok((if followed.is_empty() { values.to_vec() } else { followed.concat() }, each))
    }
}

/// The weights of a mesh's points, on the joints of a skeleton that has these paths.
pub(super) fn weights(
    mesh: Prim,
    points: usize,
    paths: &[String],
    time: f64,
    diagnostics: &mut Diagnostics,
) -> Result<Skin> {
    let ((mut indices, influences), (mut weights, _)) =
        (mesh.influences(JOINT_INDICES, time)?, mesh.influences(JOINT_WEIGHTS, time)?);
    if indices.len() == influences && weights.len() == influences && influences <= paths.len().max(8) {
        (indices, weights) = (indices.repeat(points), weights.repeat(points));
    }
    if indices.len() != weights.len() || Some(indices.len()) != points.checked_mul(influences) {
        let (indices, weights) = (indices.len(), weights.len());
        return Err(mesh.error(format!(
            "it has {indices} joint indices and {weights} weights for {points} points of {influences} each"
        )));
    }
    let own = mesh.holder_of("skel:joints").map(|holder| holder.words("skel:joints")).transpose()?;
    let own = own.as_deref().filter(|own| !own.is_empty()).unwrap_or(paths);
    let in_skeleton: Vec<_> = own.iter().map(|path| paths.iter().position(|other| other == path)).collect();
    let mut joints = vec![JointId(0); indices.len()];
    for ((joint, &index), weight) in joints.iter_mut().zip(&indices).zip(&mut weights) {
        match in_skeleton.get(index as usize).filter(|_| index >= 0.0) {
            _ if !weight.is_finite() => return Err(mesh.error("a joint's weight is not a number")),
            _ if *weight <= 0.0 => *weight = 0.0,
            Some(&Some(at)) => *joint = JointId(at as u16),
            Some(None) => return Err(mesh.error(format!("its skeleton has no joint {:?}", own[index as usize]))),
            None => return Err(mesh.error(format!("the joint {index} is out of range: there are {}", own.len()))),
        }
    }
    let mut is_loose = false;
    for point in weights.chunks_mut(influences) {
        let sum: f32 = point.iter().sum();
        is_loose |= (sum - 1.0).abs() > LOOSE_SUM;
        point
            .iter_mut()
            .enumerate()
            .for_each(|(at, weight)| *weight = if sum.is_normal() { *weight / sum } else { f32::from(at == 0) });
    }
    diagnostics.extend(
        is_loose.then(|| {
            mesh.warning("weights that do not sum to 1 are scaled, and points with none follow the first joint")
        }),
    );
    Ok(Skin { influences, joints, weights })
}

/// Each of a mesh's `skel:blendShapes`, with its prim.
pub(super) fn shapes<'a>(mesh: Prim<'a>, diagnostics: &mut Diagnostics) -> Result<Vec<(String, Prim<'a>)>> {
    let (names, targets) =
        (mesh.words("skel:blendShapes")?, mesh.targets("skel:blendShapeTargets").unwrap_or_default());
    if names.len() != targets.len() {
        return Err(mesh.error(format!("it names {} blend shapes, but has {} targets", names.len(), targets.len())));
    }
    let found = |(name, path): (String, String)| {
        let prim = mesh.stage.prim(&path);
        diagnostics.extend(prim.is_none().then(|| mesh.warning("a blend shape that is not on the stage is left out")));
        Some((name, prim?))
    };
    Ok(names.into_iter().zip(targets).filter_map(found).collect())
}

/// The morphs of a blend shape and of its in-betweens, on a mesh of some points.
pub(super) fn morphs(name: &str, shape: Prim, points: usize) -> Result<Vec<Morph>> {
    let mut indices = shape.indices("pointIndices", 0.0)?;
    if indices.is_empty() {
        indices = (0..points as u32).collect();
    }
    let read = |offsets: &str, normals: &str| {
        let (moves, turns) = (shape.vectors(offsets, 0.0)?, shape.vectors(normals, 0.0)?);
        if !moves.is_empty() && (moves.len() != indices.len() || indices.iter().any(|&index| index as usize >= points))
        {
            return Err(shape.error(format!("`{offsets}` and `pointIndices` do not fit a mesh of {points} points")));
        }
        let has_normals = turns.len() == indices.len();
        let offsets = |at: usize| {
            [moves.get(at), turns.get(at).filter(|_| has_normals)].map(|it| it.copied().unwrap_or_default())
        };
        let moved = indices.iter().enumerate().map(|(at, &point)| (point, offsets(at)));
        let moved: BTreeMap<u32, [Vec3; 2]> =
            moved.filter(|it| (it.0 as usize) < points && it.1 != [Vec3::ZERO; 2]).collect();
        Ok(Morph {
            name: name.to_owned(),
            vertices: moved.keys().copied().collect(),
            position_offsets: moved.values().map(|own| own[0]).collect(),
            normal_offsets: moved.values().filter(|_| has_normals).map(|own| own[1]).collect(),
        })
    };
    let mut all = vec![(1.0, read("offsets", "normalOffsets")?)];
    for between in shape.names("inbetweens:") {
        if let Some(weight) = shape.property(between).find_map(|(fields, _)| fields.number("weight")) {
            all.push((weight as f32, read(between, &format!("{between}:normalOffsets"))?));
        }
    }
    Ok(Morph::through(name, all))
}
