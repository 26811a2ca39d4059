//! UsdSkel's prims and attributes: a skeleton, a mesh's weights, a blend shape and poses.

use std::collections::BTreeMap;

use glam::{DAffine3, DMat4, Vec3};
use walla_anim::{Rigid, Skeleton};
use walla_host::names::identifiers;
use walla_rig::{Morph, Skin};

use crate::meshes::Surface;
use crate::rigs::SKELETON;
use crate::space::{StageSpace, matrix};
use crate::usd::{Attribute, Kind, Prim, Value};

pub const SKEL_BINDING: &str = "SkelBindingAPI";

/// `rest` is each model_from_joint.
pub fn skeleton_prim(skeleton: &Skeleton, rest: Vec<Rigid>, space: StageSpace) -> Prim {
    Prim::def("Skeleton", SKELETON).with(rest_transforms(skeleton, rest, space)).with([
        Attribute::uniform("joints", Value::tokens(joint_paths(skeleton))),
        Attribute::uniform("jointNames", Value::tokens(skeleton.joints().iter().map(|joint| &joint.name))),
        // Hydra draws a skeleton's bones unless it is a guide.
        Attribute::uniform("purpose", Value::token("guide")),
    ])
}

/// Gives a surface's prim its weights.
pub fn bind_skin(mesh: &mut Prim, (surface, skin): (&Surface, &Skin), bind_from_stage: DAffine3) {
    let entries = surface.point_count() * skin.influences;
    let by_point = |name, value: Value| {
        let mut primvar = Attribute::primvar(name, "vertex", value);
        primvar.metadata.push(("elementSize", (skin.influences as i32).into()));
        primvar
    };
    mesh.schemas.push(SKEL_BINDING);
    mesh.attributes.extend([
        by_point("primvars:skel:jointIndices", Value::ints(skin.joints[..entries].iter().map(|it| it.0.into()))),
        by_point("primvars:skel:jointWeights", Value::floats(skin.weights[..entries].iter().copied())),
        Attribute::new("primvars:skel:geomBindTransform", DMat4::from(bind_from_stage)),
    ]);
}

/// The sum of some morphs of a surface, as a blend shape. There is at least one.
pub fn shape_prim(name: &str, morphs: &[&Morph], surface: &Surface, mesh_from_model: DAffine3) -> Prim {
    let for_normals = mesh_from_model.matrix3 / mesh_from_model.matrix3.x_axis.length();
    let mut offsets = BTreeMap::<u32, (Vec3, Vec3)>::new();
    for (morph, at) in morphs.iter().flat_map(|morph| (0..morph.vertices.len()).map(move |at| (morph, at))) {
        let (position, normal) = offsets.entry(morph.vertices[at]).or_default();
        *position += mesh_from_model.transform_vector3(morph.position_offsets[at].as_dvec3()).as_vec3();
        *normal += (for_normals * morph.normal_offsets.get(at).unwrap_or(&Vec3::ZERO).as_dvec3()).as_vec3();
    }
    offsets.split_off(&(surface.point_count() as u32));
    let normals = Value::vectors(Kind::VECTOR, offsets.values().map(|offset| offset.1));
    Prim::def("BlendShape", name)
        .shown_as(&morphs[0].name)
        .with([Attribute::uniform("pointIndices", Value::ints(offsets.keys().copied()))])
        .with([Attribute::uniform("offsets", Value::vectors(Kind::VECTOR, offsets.values().map(|it| it.0)))])
        .with(surface.has_point_normals().then(|| Attribute::uniform("normalOffsets", normals)))
}

/// An animation's translations and rotations.
pub fn pose_values(local: &[Rigid]) -> [Value; 2] {
    let translations = Value::vectors(Kind::FLOAT3, local.iter().map(|joint| joint.translation));
    [translations, Value::quats(local.iter().map(|joint| joint.rotation))]
}

/// Those two on some frames, of which there is at least one.
pub fn pose_samples(poses: impl IntoIterator<Item = (f64, [Value; 2])>) -> [Attribute; 2] {
    let (translations, rotations) = poses.into_iter().map(|(frame, [a, b])| ((frame, a), (frame, b))).unzip();
    [Attribute::sampled("translations", translations), Attribute::sampled("rotations", rotations)]
}

/// A skeleton's rest and bind poses, from each model_from_joint.
pub fn rest_transforms(skeleton: &Skeleton, mut rest: Vec<Rigid>, space: StageSpace) -> [Attribute; 2] {
    let bind = Value::matrices(rest.iter().map(|&joint| matrix(space.joint(joint, true))));
    skeleton.to_local(&mut rest);
    let local =
        rest.into_iter().zip(skeleton.joints()).map(|(own, joint)| matrix(space.joint(own, joint.parent.is_none())));
    [Attribute::uniform("restTransforms", Value::matrices(local)), Attribute::uniform("bindTransforms", bind)]
}

pub fn joint_paths(skeleton: &Skeleton) -> Vec<String> {
    let mut paths = identifiers(skeleton.joints().iter().map(|joint| joint.name.as_str()), &[]);
    for (id, joint) in skeleton.joints().iter().enumerate() {
        if let Some(parent) = joint.parent {
            paths[id] = format!("{}/{}", paths[parent.index()], paths[id]);
        }
    }
    paths
}
