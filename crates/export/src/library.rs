//! `/World/Rigs` and `/World/Shapes`: each skeleton, part and blend shape, written once for agents to reference.

use std::io;

use glam::{DAffine3, Vec3};
use rayon::prelude::*;
use walla_host::names::identifiers;
use walla_rig::Morph;

use crate::referenced::Asset;
use crate::rigs::{ANIMATION, Rig, RigPart};
use crate::skel::{bind_skin, joint_paths, pose_values, shape_prim, skeleton_prim};
use crate::usd::{Attribute, Kind, LayerWriter, Prim, Value};

/// How many cuts of a part are made before they are written.
const BATCH_CUTS: usize = 32;

impl Rig<'_> {
    /// Writes its scope. One that `is_baked` has only meshes.
    pub fn write(&self, layer: &mut dyn LayerWriter, is_baked: bool) -> io::Result<()> {
        let mut rig = Prim::def("SkelRoot", &self.name);
        if !is_baked {
            rig.children.push(self.asset.as_ref().map_or_else(
                || skeleton_prim(&self.body.skeleton, self.rest.clone(), self.space),
                |asset| asset.prim(self),
            ));
            rig.children.push(self.animation());
        }
        layer.open(&rig)?;
        let parts: Vec<_> = self.parts.iter().collect();
        for same_level in parts.chunk_by(|a, b| a.0.0 == b.0.0) {
            layer.open(&Prim::def("Scope", &format!("Level_{}", same_level[0].0.0)))?;
            same_level.iter().try_for_each(|&(&key, part)| self.write_part(layer, key, part, is_baked))?;
            layer.close()?;
        }
        layer.close()
    }

    /// The referenced file, if a part is one of its meshes.
    fn asset_of(&self, part: &RigPart) -> Option<&Asset<'_>> {
        self.asset.as_ref().filter(|asset| asset.prim_of(&part.surface.mesh).is_some())
    }

    /// Writes its scope of blend shapes, if it has any. Under a mesh, every agent would have a prim for each; and under
    /// the class of rigs, Hydra's scene index would not see them.
    pub fn write_shapes(&self, layer: &mut dyn LayerWriter) -> io::Result<()> {
        let mut opened = false;
        for part in self.parts.values().filter(|part| !part.morphs.is_empty()) {
            let mesh_from_model =
                self.asset_of(part).map_or(Some(self.space.matrix()), |asset| asset.mesh_from_model(part));
            let Some(mesh_from_model) = mesh_from_model else { continue };
            if !std::mem::replace(&mut opened, true) {
                layer.open(&Prim::def("Scope", &self.name))?;
            }
            layer.add(&[self.shapes(part, mesh_from_model)])?;
        }
        if opened { layer.close() } else { Ok(()) }
    }

    fn write_part(
        &self,
        layer: &mut dyn LayerWriter,
        (level, index): (usize, usize),
        part: &RigPart,
        is_baked: bool,
    ) -> io::Result<()> {
        if part.surface.mesh.triangles.is_empty() || self.asset_of(part).is_some() {
            return Ok(());
        }
        let mut whole = part.surface.prim("Whole", &self.bindings, self.space);
        whole.metadata.clear();
        if !is_baked {
            self.skin(&mut whole, part);
        }
        layer.open(&Prim::def("Scope", &part.name).holding([whole]))?;
        let cuts = part.cuts.iter().filter(|cut| !cut.0.is_empty()).filter_map(|(by, name)| Some((by, name.as_ref()?)));
        let cut = |&(by, name): &(&Vec<usize>, &String)| {
            let over = part.surface.without(&self.body.parts()[index].hidden(level, by), &self.bindings);
            Prim::copy_of(format!("{}/Whole", part.path), name).with(over.attributes).holding(over.children)
        };
        for batch in cuts.collect::<Vec<_>>().chunks(BATCH_CUTS) {
            layer.add(&batch.par_iter().map(cut).collect::<Vec<_>>())?;
        }
        layer.close()
    }

    /// It holds the rest pose, and agents lay their samples over it. OpenUSD drops one with no scales.
    fn animation(&self) -> Prim {
        let (joints, scales) = match &self.asset {
            Some(asset) => (asset.origin.joints.iter().map(|it| it.path.clone()).collect(), asset.scales.clone()),
            None => (joint_paths(&self.body.skeleton), vec![Vec3::ONE; self.rest.len()]),
        };
        let [translations, rotations] = pose_values(&self.local_pose(self.rest.clone()));
        Prim::def("SkelAnimation", ANIMATION).with([
            Attribute::uniform("joints", Value::tokens(joints)),
            Attribute::new("translations", translations),
            Attribute::new("rotations", rotations),
            Attribute::new("scales", Value::vectors(Kind::HALF3, scales)),
        ])
    }

    fn skin(&self, mesh: &mut Prim, part: &RigPart) {
        let bind_from_stage = self.asset.as_ref().map_or(DAffine3::IDENTITY, |asset| asset.stage_from_bind.inverse());
        bind_skin(mesh, (&part.surface, &part.skin), bind_from_stage);
        mesh.attributes.extend(self.asset.as_ref().map(|asset| asset.joint_order(self.rest.len())));
        mesh.attributes.extend(self.is_dual.then(|| self.skinning_method()));
        self.bind_shapes(mesh, part);
    }

    pub fn skinning_method(&self) -> Attribute {
        let method = Value::token(if self.is_dual { "dualQuaternion" } else { "classicLinear" });
        Attribute { is_uniform: true, ..Attribute::primvar("primvars:skel:skinningMethod", "constant", method) }
    }

    /// Each shape that moves a part: its index, its prim's name, and its morphs.
    fn shapes_of<'p>(&self, part: &'p RigPart) -> Vec<(usize, String, Vec<&'p Morph>)> {
        let shapes: Vec<_> = part.morphs.chunk_by(|a, b| a.0 == b.0).collect();
        let names = identifiers(shapes.iter().map(|same| self.shape_names[same[0].0][0].as_str()), &[]);
        shapes.iter().zip(names).map(|(same, name)| (same[0].0, name, same.iter().map(|it| &it.1).collect())).collect()
    }

    pub fn bind_shapes(&self, mesh: &mut Prim, part: &RigPart) {
        let shapes = self.shapes_of(part);
        if !shapes.is_empty() {
            let names = Value::tokens(shapes.iter().map(|shape| &self.shape_names[shape.0][0]));
            mesh.attributes.push(Attribute::uniform("skel:blendShapes", names));
            let targets = shapes.iter().map(|shape| format!("/World/Shapes/{}/{}/{}", self.name, part.shapes, shape.1));
            mesh.relationships.push(("skel:blendShapeTargets", targets.collect()));
        }
    }

    fn shapes(&self, part: &RigPart, mesh_from_model: DAffine3) -> Prim {
        let shape = |(_, name, morphs): (_, String, Vec<_>)| shape_prim(&name, &morphs, &part.surface, mesh_from_model);
        Prim::def("Scope", &part.shapes).holding(self.shapes_of(part).into_iter().map(shape))
    }
}
