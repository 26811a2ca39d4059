//! One agent as binary FBX, in the shot's units and axes: its skeleton, its skinned meshes and a take.
//!
//! ufbx only reads, and Autodesk's SDK is closed, so the records are written here.

mod curves;
mod materials;
mod meshes;
mod promoted;
mod records;
mod scene;

use std::io::Write;
use std::path::Path;

use glam::{DMat4, DVec3};
use walla_base::files::AtomicFile;
use walla_base::{Diagnostic, Diagnostics, FrameRange, Place, Result};
use walla_crowd::Crowd;
use walla_hero::Promotion;
use walla_host::names::distinct;

use crate::ExportOptions;
use crate::costume::Costume;
use crate::performance::life;
use crate::puppet::Puppet;
use crate::space::{StageSpace, matrix};
use crate::textures::Textures;
use crate::tracks::Timing;
use records::{Record, double, record, time, triple, whole};
use scene::{Id, Scene, WORLD};

struct Writer<'a> {
    scene: Scene,
    puppet: &'a Puppet,
    costume: Costume<'a>,
    space: StageSpace,
    timing: Timing,
    /// What stands in for the puppet's curves.
    hero: Option<&'a Promotion>,
    /// The take's layer, and a promoted agent's second.
    layers: Vec<Id>,
    /// Beside the body's joints.
    joints: Vec<Id>,
    /// Beside the body's materials, those that are in the file.
    materials: Vec<Option<Id>>,
    textures: Textures,
}

/// Writes the file, and its textures in a folder beside it, whole or not at all.
pub fn export(crowd: &Crowd, options: &ExportOptions, path: &Path, diagnostics: &mut Diagnostics) -> Result<()> {
    let (puppet, frames) = (Puppet::alone(crowd, options, "FBX")?, options.frames_of(crowd)?);
    let name = crowd.roster().name(puppet.agent.id);
    let [birth, death] = life(crowd, puppet.agent.id);
    if birth.is_some_and(|it| it > frames.first.into()) || death.is_some_and(|it| it <= frames.last.into()) {
        let cause = format!("{name} is not there on every frame, and holds still on those where it is not");
        diagnostics.push(Diagnostic::warning(cause).at(Place::file(path)));
    }
    write(crowd, (&puppet, None), frames, path)
}

/// The same for an agent with any curves, which are in the shot's space, or with a promotion's.
pub fn write(
    crowd: &Crowd,
    (puppet, hero): (&Puppet, Option<&Promotion>),
    frames: FrameRange,
    path: &Path,
) -> Result<()> {
    let (costume, name) = (Costume::new(crowd, puppet.agent), crowd.roster().name(puppet.agent.id));
    let mut writer = Writer {
        scene: Scene::default(),
        puppet,
        costume,
        space: StageSpace::new(crowd.roster().space),
        timing: Timing::new(crowd, frames),
        hero,
        layers: Vec::new(),
        joints: Vec::new(),
        materials: vec![None; costume.body.materials.len()],
        textures: Textures::beside(path),
    };
    let span = [frames.first, frames.last].map(|frame| writer.ticks(frame.into()));
    writer.take(&name, span);
    writer.figure(crowd, &name)?;
    let records = writer.scene.finish(crowd.roster().space, writer.timing.fps, (&name, span));
    let too_large = || Diagnostic::error("this agent is over the 4 GB that an FBX can hold").at(Place::file(path));
    let (bytes, mut file) = (records::encode(&records).ok_or_else(too_large)?, AtomicFile::create(path)?);
    file.write_all(&bytes).map_err(|error| Diagnostic::io("write", path, &error))?;
    writer.textures.commit_with(file)
}

impl Writer<'_> {
    fn take(&mut self, name: &str, [start, stop]: [i64; 2]) {
        let span = [("LocalStart", start), ("LocalStop", stop), ("ReferenceStart", start), ("ReferenceStop", stop)];
        let stack = self.scene.add(
            record!("AnimationStack").having(span.map(|(name, at)| time(name, at))),
            name,
            ["AnimStack", ""],
        );
        // Its angles are summed one by one, as those of Maya's layers are.
        let additive = [whole("BlendMode", "enum", 0), whole("RotationAccumulationMode", "enum", 1)];
        let added = self.hero.map(|_| (record!("AnimationLayer").having(additive), "simulation"));
        for (layer, name) in [(record!("AnimationLayer"), "BaseLayer")].into_iter().chain(added) {
            self.layers.push(self.scene.add(layer, name, ["AnimLayer", ""]));
            self.scene.connect(self.layers[self.layers.len() - 1], stack);
        }
    }

    /// A null that carries the joints, and the meshes beside it. They are bound at the origin, at the body's own size.
    fn figure(&mut self, crowd: &Crowd, name: &str) -> Result<()> {
        let (puppet, body, parts) = (self.puppet, self.costume.body, self.costume.parts());
        let joints = body.skeleton.joints().iter().map(|joint| joint.name.clone());
        let names = distinct(
            joints.chain(parts.iter().map(|&part| body.parts()[part].name().to_owned())).chain([name.to_owned()]),
        );
        let scale = triple("Lcl Scaling", "Lcl Scaling", DVec3::splat(puppet.scale.into()));
        let plotted = || std::iter::once(&puppet.root).chain(&puppet.joints).map(|track| self.plotted(track)).collect();
        let nodes = self.hero.map_or_else(plotted, |hero| self.promoted_nodes(crowd, hero));
        let root = self.moving_model((&names[names.len() - 1], "Null"), &nodes[0], vec![scale], WORLD);
        self.hero.into_iter().for_each(|hero| self.goals_and_controls(hero, root));
        let (mut bound, is_dual) = (vec![(root, DMat4::IDENTITY)], crowd.cast(puppet.agent.id).wardrobe.is_dual);
        for (((joint, node), name), &bind) in
            body.skeleton.joints().iter().zip(&nodes[1..]).zip(&names).zip(&puppet.bind)
        {
            let parent = joint.parent.map_or(root, |it| self.joints[it.index()]);
            let id = self.moving_model((name, "LimbNode"), node, Vec::new(), parent);
            self.joints.push(id);
            bound.push((id, matrix(bind)));
        }
        for (&part, name) in parts.iter().zip(&names[body.skeleton.len()..]) {
            bound.extend(self.part(part, name, is_dual)?.map(|model| (model, DMat4::IDENTITY)));
        }
        let head = [record!("Type", "BindPose"), record!("Version", 100), record!("NbPoseNodes", bound.len() as i32)];
        let nodes =
            bound.into_iter().map(|(id, at)| record!("PoseNode").with([record!("Node", id), record!("Matrix", at)]));
        self.scene.add(record!("Pose").with(head).with(nodes), name, ["Pose", "BindPose"]);
        Ok(())
    }

    /// Adds a node of some kind, with its attribute unless it is a mesh.
    fn model(&mut self, (name, kind): (&str, &str), properties: Vec<Record>, parent: Id) -> Id {
        let usual = [whole("InheritType", "enum", 1), whole("DefaultAttributeIndex", "int", 0)];
        let model = record!("Model").with([record!("Version", 232)]).having(usual.into_iter().chain(properties));
        let model = self.scene.add(
            model.with([record!("Shading", true), record!("Culling", "CullingOff")]),
            name,
            ["Model", kind],
        );
        self.scene.connect(model, parent);
        if kind != "Mesh" {
            // Joints are drawn about 2 cm wide.
            let (size, flags) =
                (double("Size", 2.0 * self.space.units_per_metre), if kind == "Null" { kind } else { "Skeleton" });
            let attribute = record!("NodeAttribute").having([size]).with([record!("TypeFlags", flags)]);
            let attribute = self.scene.add(attribute, name, ["NodeAttribute", kind]);
            self.scene.connect(attribute, model);
        }
        model
    }
}
