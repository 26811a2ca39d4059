//! Each body, written once for its agents to reference.

use glam::{DMat4, Vec3};
use walla_anim::{Rigid, Skeleton};
use walla_rig::{Body, Morph, SkinnedMesh};

use crate::materials::{self, Textures};
use crate::meshes::{self, Bindings, Swatches};
use crate::names::identifiers;
use crate::space::{StageSpace, matrix};
use crate::usd::{Attribute, Kind, Prim, Value};

pub const ANIMATION: &str = "Animation";
/// Holds the materials of which each agent needs its own copy.
pub const OWN_MATERIALS: &str = "Materials";
const SKELETON: &str = "Skeleton";

/// A body, and the names of its pieces on the stage.
pub struct Rig<'a> {
    pub body: &'a Body,
    pub name: String,
    pub part_names: Vec<String>,
    /// Beside the parts.
    pub swatches: Vec<Swatches>,
    pub material_names: Vec<String>,
    /// Beside the materials: whether agents draw its colour.
    pub is_drawn: Vec<bool>,
    /// Beside the body's morph names.
    pub shape_names: Vec<String>,
    /// joint_from_rest.
    pub unbind: Vec<Rigid>,
}

impl<'a> Rig<'a> {
    pub fn new(body: &'a Body, name: String, is_drawn: Vec<bool>) -> Self {
        Self {
            body,
            name,
            part_names: identifiers(body.parts().iter().map(|part| part.name()), &[SKELETON, ANIMATION, OWN_MATERIALS]),
            swatches: body.parts().iter().map(|part| Swatches::new(&part.source().mesh)).collect(),
            material_names: identifiers(body.materials.iter().map(|material| material.name.as_str()), &[]),
            is_drawn,
            shape_names: identifiers(body.morph_names().iter().map(String::as_str), &[]),
            unbind: body.skeleton.rest_model().into_iter().map(Rigid::inverse).collect(),
        }
    }

    pub fn path(&self) -> String {
        format!("/World/Rigs/{}", self.name)
    }

    /// Whether each agent has its own copy of a material.
    pub fn owns(&self, material: usize) -> bool {
        self.is_drawn[material] && self.body.materials[material].color_texture.is_some()
    }

    /// The rig, for `/World/Rigs`, and the materials that its agents share, for `/World/Materials`.
    pub fn prims(&self, space: StageSpace, textures: &mut Textures) -> (Prim, Prim) {
        let folders = [format!("/World/Materials/{}", self.name), format!("{}/{OWN_MATERIALS}", self.path())];
        let (mut scopes, mut paths) =
            ([self.name.as_str(), OWN_MATERIALS].map(|name| Prim::def("Scope", name)), Vec::new());
        for (id, material) in self.body.materials.iter().enumerate() {
            let home = usize::from(self.owns(id));
            let varies =
                self.is_drawn[id] || meshes::is_painted(self.body.parts().iter().map(|part| &part.source().mesh), id);
            paths.push(format!("{}/{}", folders[home], self.material_names[id]));
            scopes[home].children.push(materials::material(material, &paths[id], varies, textures));
        }
        let ([shared, own], bindings) = (scopes, Bindings { materials: &self.body.materials, paths });
        let rig = Prim::def("SkelRoot", &self.name)
            .holding(self.skeleton_and_animation(space))
            .holding((0..self.part_names.len()).map(|part| self.part(part, &bindings, space)))
            .holding((!own.children.is_empty()).then_some(own));
        (rig, shared)
    }

    /// The animation holds the rest pose, and agents lay their samples over it. OpenUSD drops one with no scales.
    fn skeleton_and_animation(&self, space: StageSpace) -> [Prim; 2] {
        let skeleton = &self.body.skeleton;
        let joints = Attribute::uniform("joints", Value::tokens(joint_paths(skeleton)));
        let rest = || skeleton.joints().iter().map(|joint| space.joint(joint.rest, joint.parent.is_none()));
        let bind = skeleton.rest_model().into_iter().map(|joint| matrix(space.joint(joint, true)));
        let animation = Prim::def("SkelAnimation", ANIMATION).with([
            joints.clone(),
            Attribute::new("translations", Value::vectors(Kind::FLOAT3, rest().map(|joint| joint.translation))),
            Attribute::new("rotations", Value::quats(rest().map(|joint| joint.rotation))),
            Attribute::new("scales", Value::vectors(Kind::HALF3, rest().map(|_| Vec3::ONE))),
        ]);
        let skeleton = Prim::def("Skeleton", SKELETON).with([
            joints,
            Attribute::uniform("jointNames", Value::tokens(skeleton.joints().iter().map(|joint| &joint.name))),
            Attribute::uniform("restTransforms", Value::matrices(rest().map(matrix))),
            Attribute::uniform("bindTransforms", Value::matrices(bind)),
            // Hydra draws a skeleton's bones unless it is a guide.
            Attribute::uniform("purpose", Value::token("guide")),
        ]);
        [skeleton.bound("SkelBindingAPI", "skel:animationSource", format!("{}/{ANIMATION}", self.path())), animation]
    }

    fn part(&self, part: usize, bindings: &Bindings, space: StageSpace) -> Prim {
        let (name, SkinnedMesh { mesh, skin, morphs }) = (&self.part_names[part], self.body.parts()[part].source());
        let per_vertex = |name, value: Value| {
            let mut primvar = Attribute::primvar(name, "vertex", value);
            primvar.metadata.push(("elementSize", (skin.influences as i32).into()));
            primvar
        };
        let mut prim = meshes::mesh(name, mesh, &self.swatches[part], bindings, space)
            .bound("SkelBindingAPI", "skel:skeleton", format!("{}/{SKELETON}", self.path()))
            .with([
                per_vertex("primvars:skel:jointIndices", Value::ints(skin.joints.iter().map(|joint| joint.0.into()))),
                per_vertex("primvars:skel:jointWeights", Value::floats(skin.weights.iter().copied())),
                Attribute::new("primvars:skel:geomBindTransform", DMat4::IDENTITY),
            ]);

        let (mut shapes, mut targets) = (Vec::new(), Vec::new());
        let subsets: Vec<&str> = prim.children.iter().map(|child| child.name.as_str()).collect();
        let prim_names = identifiers(self.shape_names.iter().map(String::as_str), &subsets);
        for ((text, shape), prim_name) in self.body.morph_names().iter().zip(&self.shape_names).zip(prim_names) {
            let same_name: Vec<&Morph> = morphs.iter().filter(|morph| morph.name == *text).collect();
            if same_name.iter().any(|morph| !morph.vertices.is_empty()) {
                shapes.push(shape);
                targets.push(format!("{}/{name}/{prim_name}", self.path()));
                prim.children.push(blend_shape(&prim_name, &same_name, space).shown_as(text));
            }
        }
        if !shapes.is_empty() {
            prim.attributes.push(Attribute::uniform("skel:blendShapes", Value::tokens(shapes)));
            prim.relationships.push(("skel:blendShapeTargets", targets));
        }
        prim
    }
}

fn joint_paths(skeleton: &Skeleton) -> Vec<String> {
    let mut paths = identifiers(skeleton.joints().iter().map(|joint| joint.name.as_str()), &[]);
    for (id, joint) in skeleton.joints().iter().enumerate() {
        if let Some(parent) = joint.parent {
            paths[id] = format!("{}/{}", paths[parent.index()], paths[id]);
        }
    }
    paths
}

/// Morphs of one name move as one, so they are summed.
fn blend_shape(name: &str, morphs: &[&Morph], space: StageSpace) -> Prim {
    let mut offsets = std::collections::BTreeMap::<u32, (Vec3, Vec3)>::new();
    for morph in morphs {
        for (at, &vertex) in morph.vertices.iter().enumerate() {
            let (position, normal) = offsets.entry(vertex).or_default();
            *position += space.point(morph.position_offsets[at]);
            *normal += space.direction(morph.normal_offsets.get(at).copied().unwrap_or_default());
        }
    }
    Prim::def("BlendShape", name).with([
        Attribute::uniform("pointIndices", Value::ints(offsets.keys().copied())),
        Attribute::uniform("offsets", Value::vectors(Kind::VECTOR, offsets.values().map(|offset| offset.0))),
        Attribute::uniform("normalOffsets", Value::vectors(Kind::VECTOR, offsets.values().map(|offset| offset.1))),
    ])
}
