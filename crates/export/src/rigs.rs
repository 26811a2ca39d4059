//! Each body, written once for its agents to reference.

use std::collections::{BTreeMap, BTreeSet};

use glam::{DMat4, Vec3};
use walla_anim::{Rigid, Skeleton};
use walla_crowd::{AgentId, Crowd};
use walla_rig::{Body, Morph, SkinnedMesh};

use crate::materials::{self, Textures};
use crate::meshes::{self, Bindings, Surface, Swatches};
use crate::names::identifiers;
use crate::space::{StageSpace, matrix};
use crate::usd::{Attribute, Kind, Prim, Value};

pub const ANIMATION: &str = "Animation";
/// Holds the materials of which each agent needs its own copy.
pub const OWN_MATERIALS: &str = "Materials";
pub const SKELETON: &str = "Skeleton";

/// A part that some agent has.
pub struct RigPart {
    pub name: String,
    pub surface: Surface,
    /// Whether some agent lacks it, so that it is inactive in the rig.
    pub is_optional: bool,
    /// The bodies that those who have it are blended toward.
    blends: BTreeSet<u16>,
}

/// A body, and the names of its pieces on the stage.
pub struct Rig<'a> {
    pub body: &'a Body,
    pub name: String,
    /// By their indices in the body.
    pub parts: BTreeMap<usize, RigPart>,
    pub material_names: Vec<String>,
    /// Beside the materials: whether agents draw its colour.
    pub is_drawn: Vec<bool>,
    /// Beside the body's morph names, and then beside the bodies of its cast.
    pub shape_names: Vec<String>,
    kin: Vec<&'a Body>,
    is_dual: bool,
}

impl<'a> Rig<'a> {
    /// The rig of some agents, who have one body. There is at least one.
    pub fn new(crowd: &'a Crowd, agents: &[AgentId], name: String) -> Self {
        let (cast, body, roster) = (crowd.cast(agents[0]), &crowd.member(agents[0]).body, crowd.roster());
        let mut wearers: BTreeMap<usize, (usize, BTreeSet<u16>)> = BTreeMap::new();
        for &agent in agents {
            for part in crowd.look_of(agent).parts() {
                let (count, blends) = wearers.entry(part).or_default();
                *count += 1;
                blends.extend(roster.agents[agent.index()].blend.map(|blend| blend.0));
            }
        }
        let names =
            identifiers(wearers.keys().map(|&part| body.parts()[part].name()), &[SKELETON, ANIMATION, OWN_MATERIALS]);
        let part = |((part, (count, blends)), name): ((usize, (usize, _)), _)| {
            let mesh = body.parts()[part].source();
            (
                part,
                RigPart {
                    name,
                    surface: Surface { swatches: Swatches::new(&mesh), mesh },
                    is_optional: count < agents.len(),
                    blends,
                },
            )
        };
        let plays = |group: &&walla_crowd::Group| agents.iter().any(|agent| group.agents.contains(&agent.0));
        let drawn: Vec<_> = roster.groups.iter().filter(plays).flat_map(|group| &group.palettes).collect();
        let kin: Vec<_> = cast.members.iter().map(|member| &member.body).collect();
        let toward: Vec<_> = kin.iter().map(|other| format!("toward_{}", other.name)).collect();
        Self {
            body,
            name,
            parts: wearers.into_iter().zip(names).map(part).collect(),
            material_names: identifiers(body.materials.iter().map(|material| material.name.as_str()), &[]),
            is_drawn: body
                .materials
                .iter()
                .map(|own| drawn.iter().any(|palette| palette.material == own.name))
                .collect(),
            shape_names: identifiers(body.morph_names().iter().chain(&toward).map(String::as_str), &[]),
            kin,
            is_dual: cast.wardrobe.is_dual,
        }
    }

    /// The index among its shapes of the one that blends it toward another body of its cast.
    pub fn blend_shape(&self, member: u16) -> usize {
        self.body.morph_names().len() + usize::from(member)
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
                self.is_drawn[id] || meshes::is_painted(self.parts.values().map(|part| &part.surface.mesh), id);
            paths.push(format!("{}/{}", folders[home], self.material_names[id]));
            scopes[home].children.push(materials::material(material, &paths[id], varies, textures));
        }
        let ([shared, own], bindings) = (scopes, Bindings { materials: &self.body.materials, paths });
        let rig = Prim::def("SkelRoot", &self.name)
            .holding(self.skeleton_and_animation(space))
            .holding(self.parts.keys().map(|&part| self.part(part, &bindings, space)))
            .holding((!own.children.is_empty()).then_some(own));
        (rig, shared)
    }

    /// The animation holds the rest pose, and agents lay their samples over it. OpenUSD drops one with no scales.
    fn skeleton_and_animation(&self, space: StageSpace) -> [Prim; 2] {
        let skeleton = &self.body.skeleton;
        let joints = Attribute::uniform("joints", Value::tokens(joint_paths(skeleton)));
        let rest = || skeleton.joints().iter().map(|joint| space.joint(joint.rest, joint.parent.is_none()));
        let animation = Prim::def("SkelAnimation", ANIMATION).with([
            joints.clone(),
            Attribute::new("translations", Value::vectors(Kind::FLOAT3, rest().map(|joint| joint.translation))),
            Attribute::new("rotations", Value::quats(rest().map(|joint| joint.rotation))),
            Attribute::new("scales", Value::vectors(Kind::HALF3, rest().map(|_| Vec3::ONE))),
        ]);
        let skeleton = Prim::def("Skeleton", SKELETON).with([
            joints,
            Attribute::uniform("jointNames", Value::tokens(skeleton.joints().iter().map(|joint| &joint.name))),
            // Hydra draws a skeleton's bones unless it is a guide.
            Attribute::uniform("purpose", Value::token("guide")),
        ]);
        let skeleton = skeleton.with(rest_transforms(&self.body.skeleton, self.body.skeleton.rest_model(), space));
        [skeleton.bound("SkelBindingAPI", "skel:animationSource", format!("{}/{ANIMATION}", self.path())), animation]
    }

    fn part(&self, part: usize, bindings: &Bindings, space: StageSpace) -> Prim {
        let RigPart { name, surface, is_optional, blends } = &self.parts[&part];
        let SkinnedMesh { mesh, skin, morphs } = &self.body.parts()[part].skinned(0, self.body.morph_names());
        let per_vertex = |name, value: Value| {
            let mut primvar = Attribute::primvar(name, "vertex", value);
            primvar.metadata.push(("elementSize", (skin.influences as i32).into()));
            primvar
        };
        let mut prim = meshes::mesh(name, mesh, &surface.swatches, bindings, space)
            .bound("SkelBindingAPI", "skel:skeleton", format!("{}/{SKELETON}", self.path()))
            .with([
                per_vertex("primvars:skel:jointIndices", Value::ints(skin.joints.iter().map(|joint| joint.0.into()))),
                per_vertex("primvars:skel:jointWeights", Value::floats(skin.weights.iter().copied())),
                Attribute::new("primvars:skel:geomBindTransform", DMat4::IDENTITY),
            ]);
        prim.metadata.extend(is_optional.then(|| ("active", false.into())));
        if self.is_dual {
            let method = Attribute::primvar("primvars:skel:skinningMethod", "constant", Value::token("dualQuaternion"));
            prim.attributes.push(Attribute { is_uniform: true, ..method });
        }

        let blend = |&other: &u16| {
            let toward = self.kin[usize::from(other)].counterpart(self.body, part)?;
            let change = |new: &[Vec3], old: &[Vec3]| new.iter().zip(old).map(|(new, old)| new - old).collect();
            Some((
                self.blend_shape(other),
                Morph {
                    name: self.shape_names[self.blend_shape(other)].clone(),
                    vertices: (0..mesh.positions.len() as u32).collect(),
                    position_offsets: change(toward.positions(), &mesh.positions),
                    normal_offsets: change(toward.normals(), &mesh.normals),
                },
            ))
        };
        let blends: Vec<_> = blends.iter().filter_map(blend).collect();
        let (mut shapes, mut targets) = (Vec::new(), Vec::new());
        let subsets: Vec<&str> = prim.children.iter().map(|child| child.name.as_str()).collect();
        let prim_names = identifiers(self.shape_names.iter().map(String::as_str), &subsets);
        for (id, (shape, prim_name)) in self.shape_names.iter().zip(prim_names).enumerate() {
            let own = morphs.iter().filter(|morph| self.body.morph_names().get(id) == Some(&morph.name));
            let same_name: Vec<&Morph> = own.chain(blends.iter().filter(|own| own.0 == id).map(|own| &own.1)).collect();
            if same_name.iter().any(|morph| !morph.vertices.is_empty()) {
                shapes.push(shape);
                targets.push(format!("{}/{name}/{prim_name}", self.path()));
                prim.children.push(blend_shape(&prim_name, &same_name, space).shown_as(&same_name[0].name));
            }
        }
        if !shapes.is_empty() {
            prim.attributes.push(Attribute::uniform("skel:blendShapes", Value::tokens(shapes)));
            prim.relationships.push(("skel:blendShapeTargets", targets));
        }
        prim
    }
}

/// A skeleton's rest and bind poses, from each model_from_joint.
pub fn rest_transforms(skeleton: &Skeleton, mut rest: Vec<Rigid>, space: StageSpace) -> [Attribute; 2] {
    let bind = Value::matrices(rest.iter().map(|&joint| matrix(space.joint(joint, true))));
    skeleton.to_local(&mut rest);
    let local =
        rest.into_iter().zip(skeleton.joints()).map(|(own, joint)| matrix(space.joint(own, joint.parent.is_none())));
    [Attribute::uniform("restTransforms", Value::matrices(local)), Attribute::uniform("bindTransforms", bind)]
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
