//! A body that came from USD: it is referenced where it lies, and its own skeleton is animated.

use std::path::{Component, Path, PathBuf};

use glam::{DAffine3, DMat4, Vec3};
use walla_anim::Rigid;
use walla_geom::Mesh;
use walla_rig::{Body, Origin};

use crate::performance::follow;
use crate::rigs::{ANIMATION, Rig, RigPart};
use crate::skel::SKEL_BINDING;
use crate::space::{StageSpace, matrix};
use crate::usd::{Attribute, Prim, Reference, Specifier, Value};

/// Its prim in the rig.
pub const ASSET: &str = "Asset";
/// Its animation's name under an agent, clear of any that the file has.
pub const ADDED_ANIMATION: &str = "WallaAnimation";

pub struct Asset<'a> {
    pub origin: &'a Origin,
    /// From the export to its file.
    layer: String,
    /// From its skeleton's space to that of an agent's root on the stage.
    pub stage_from_bind: DAffine3,
    /// Beside the origin's joints.
    parents: Vec<Option<usize>>,
    /// Beside those too.
    pub scales: Vec<Vec3>,
    /// Their rotations at rest.
    at_rest: Vec<Rigid>,
}

impl<'a> Asset<'a> {
    /// For an export to `path`, or else why the body cannot be referenced.
    pub fn new(body: &Body, origin: &'a Origin, path: &Path, space: StageSpace) -> Result<Self, String> {
        let layer = relative(&origin.layer, path).filter(|layer| !layer.contains(char::is_control));
        let layer = layer.ok_or("USD cannot spell its file's name")?;
        if !origin.layer.is_file() {
            return Err(format!("{} is no longer there", origin.layer.display()));
        }
        let is_own = |joint: &walla_anim::JointId| origin.joints.iter().any(|own| own.joint == *joint);
        let mut added = body.skeleton.ids().filter(|joint| !is_own(joint));
        if let Some(joint) = added.find(|joint| !body.joint_bounds()[joint.index()].is_empty()) {
            return Err(format!("its skeleton there has no joint {:?}", body.skeleton[joint].name));
        }
        let parent = |path: &str| {
            let mut above = path.rmatch_indices('/').map(|(at, _)| &path[..at]);
            above.find_map(|above| origin.joints.iter().position(|joint| joint.path == above))
        };
        let mut asset = Self {
            origin,
            layer,
            stage_from_bind: space.matrix() * origin.model_from_bind,
            parents: origin.joints.iter().map(|joint| parent(&joint.path)).collect(),
            scales: Vec::new(),
            at_rest: Vec::new(),
        };
        let binds: Vec<_> = origin.joints.iter().map(|joint| DAffine3::from_mat4(joint.bind)).collect();
        (asset.at_rest, asset.scales) = asset.to_local(&binds).unzip();
        let is_even = |scale: &Vec3| scale.max_element() - scale.min_element() < 1e-3 * scale.max_element();
        if !asset.scales.iter().all(is_even) {
            return Err("its joints are bound with uneven scales".into());
        }
        Ok(asset)
    }

    fn to_local(&self, joints: &[DAffine3]) -> impl Iterator<Item = (Rigid, Vec3)> {
        joints.iter().zip(&self.parents).map(|(&joint, parent)| {
            let local = parent.map_or(joint, |parent| joints[parent].inverse() * joint);
            let (scale, rotation, translation) = local.to_scale_rotation_translation();
            (Rigid { rotation: rotation.normalize().as_quat(), translation: translation.as_vec3() }, scale.as_vec3())
        })
    }

    /// Its own joints' places in their parents, from the body's agent_from_joint in a pose and at `rest`.
    pub fn local_pose(&self, joints: &[Rigid], rest: &[Rigid]) -> Vec<Rigid> {
        let (model_from_bind, bind_from_model) = (self.origin.model_from_bind, self.origin.model_from_bind.inverse());
        let posed = self.origin.joints.iter().map(|own| {
            let moved = DAffine3::from_mat4(matrix(joints[own.joint.index()] * rest[own.joint.index()].inverse()));
            bind_from_model * moved * model_from_bind * DAffine3::from_mat4(own.bind)
        });
        let near_rest = |((own, _), rest): ((Rigid, _), &Rigid)| Rigid {
            rotation: follow(&mut { rest.rotation }, own.rotation),
            ..own
        };
        self.to_local(&posed.collect::<Vec<_>>()).zip(&self.at_rest).map(near_rest).collect()
    }

    /// Where a prim of its file is, under an agent.
    pub fn within<'p>(&self, prim: &'p str) -> Option<&'p str> {
        prim.strip_prefix(&self.origin.root).filter(|rest| rest.is_empty() || rest.starts_with('/'))
    }

    /// The same for a mesh, if it is one of its own.
    pub fn prim_of<'p>(&self, mesh: &'p Mesh) -> Option<&'p str> {
        let prim = mesh.polygons.as_ref()?.prim.as_ref()?;
        self.within(prim).filter(|_| self.origin.geom_binds.iter().any(|own| own.0 == *prim))
    }

    /// Each of its meshes, under an agent.
    pub fn meshes(&self) -> impl Iterator<Item = &'a str> {
        self.origin.geom_binds.iter().filter_map(|mesh| self.within(&mesh.0))
    }

    /// The names that it is known to take under an agent.
    pub fn children(&self) -> impl Iterator<Item = &'a str> {
        let prims = self.meshes().chain(self.within(&self.origin.skeleton));
        prims.filter_map(|prim| prim.split('/').nth(1)).chain([ADDED_ANIMATION])
    }

    /// For one of its meshes that has morphs which the file lacks, the way into that mesh's own space.
    pub fn mesh_from_model(&self, part: &RigPart) -> Option<DAffine3> {
        part.morphs.iter().find(|morph| self.origin.shapes.iter().all(|shape| shape[0] != morph.1.name))?;
        let bind = self.origin.geom_binds.iter().find(|own| self.within(&own.0) == self.prim_of(&part.surface.mesh))?;
        Some((self.origin.model_from_bind * DAffine3::from_mat4(bind.1)).inverse())
    }

    /// What lets a mesh that is weighted to the body's joints follow the file's skeleton.
    pub fn joint_order(&self, joints: usize) -> Attribute {
        let mut paths: Vec<_> = (0..joints).map(|joint| format!("unused_{joint}")).collect();
        self.origin.joints.iter().for_each(|own| paths[own.joint.index()].clone_from(&own.path));
        Attribute::uniform("skel:joints", Value::tokens(paths))
    }

    /// The reference, and all that its agents have in common over it.
    pub fn prim(&self, rig: &Rig) -> Prim {
        let Origin { root, skel_root, skeleton, variants, strays, .. } = self.origin;
        let reference = Reference { layer: self.layer.clone(), ..Reference::to(root.clone()) };
        let mut asset = Prim { reference: Some(reference), ..Prim::def("SkelRoot", ASSET) };
        // An agent is the SkelRoot, and it could not animate what is under an instance.
        asset.metadata.push(("instanceable", false.into()));
        for [prim, set, choice] in variants {
            self.within(prim)
                .into_iter()
                .for_each(|prim| asset.under(prim).variants.push([set.clone(), choice.clone()]));
        }
        for stray in strays.iter().filter_map(|stray| self.within(stray)) {
            asset.under(stray).metadata.push(("active", false.into()));
        }
        if let Some(inner) = self.within(skel_root).filter(|inner| !inner.is_empty()).map(|inner| asset.under(inner)) {
            (inner.specifier, inner.type_name) = (Specifier::Def, "Xform");
        }
        let skeleton = self.within(skeleton).unwrap_or_default();
        for end in skeleton.match_indices('/').map(|slash| slash.0).skip(1).chain([skeleton.len()]) {
            let above = asset.under(&skeleton[..end]);
            above.attributes.push(Attribute::uniform("xformOpOrder", Value::tokens([""; 0])));
            above.metadata.push(("instanceable", false.into()));
        }
        asset.under(skeleton).bind(
            SKEL_BINDING,
            "skel:animationSource",
            format!("{}/{ASSET}/{ADDED_ANIMATION}", rig.path()),
        );
        for (part, mesh) in rig.parts.values().filter_map(|part| Some((part, self.prim_of(&part.surface.mesh)?))) {
            asset.under(mesh).attributes.push(rig.skinning_method());
            if self.mesh_from_model(part).is_some() {
                rig.bind_shapes(asset.under(mesh), part);
            }
        }
        asset.holding([Prim::copy_of(format!("{}/{ANIMATION}", rig.path()), ADDED_ANIMATION)])
    }

    /// The last of an agent's transforms.
    pub fn placement(&self) -> Value {
        DMat4::from(self.stage_from_bind).into()
    }
}

/// The way from the folder of the file `from` to a file, or the file's whole path if only the root holds both.
pub fn relative(file: &Path, from: &Path) -> Option<String> {
    let from = std::path::absolute(from).ok()?;
    let (known, folder) = from.ancestors().skip(1).find_map(|above| Some((above.canonicalize().ok()?, above)))?;
    let folder = known.join(from.parent()?.strip_prefix(folder).ok()?);
    let file =
        file.parent()?.canonicalize().map_or(file.to_owned(), |it| it.join(file.file_name().unwrap_or_default()));
    let shared = folder.ancestors().find(|above| file.starts_with(above)).filter(|above| above.parent().is_some());
    let way = shared.map_or(Some(file.clone()), |shared| {
        let up: PathBuf = folder.strip_prefix(shared).ok()?.components().map(|_| Component::ParentDir).collect();
        Some(if up.as_os_str().is_empty() { PathBuf::from(".") } else { up }.join(file.strip_prefix(shared).ok()?))
    })?;
    Some(way.to_str()?.replace(std::path::MAIN_SEPARATOR, "/"))
}
