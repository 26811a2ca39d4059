//! An agent: a node that carries its joints and its parts.

use std::collections::HashMap;

use glam::{Mat4, Vec3};
use serde_json::{Map, Value, json};
use walla_anim::{Curve, Interpolation, JointId};
use walla_crowd::{AgentId, Crowd};
use walla_rig::SkinnedMesh;

use super::Writer;
use super::meshes::Run;
use crate::costume::Costume;
use crate::performance::{is_alive, life};
use crate::puppet::Puppet;

/// The parts that agents have had so far, by cast, member, level and part.
pub(super) type Wardrobe = HashMap<(usize, u16, usize, usize), Stored>;

/// A part whose vertices are in the file.
pub(super) struct Stored {
    source: SkinnedMesh,
    attributes: Value,
    /// By the parts that cover it.
    runs: HashMap<Vec<usize>, Vec<Run>>,
    /// By a puppet's morph: its name and its accessors, if it moves this part.
    targets: HashMap<usize, Option<(String, Value)>>,
}

impl Writer<'_> {
    /// Gives its node.
    pub(super) fn agent(&mut self, crowd: &Crowd, puppet: &Puppet) -> usize {
        let (id, costume) = (puppet.agent.id, Costume::new(crowd, puppet.agent));
        let (name, skeleton, first) = (crowd.roster().name(id), &costume.body.skeleton, self.file.next("nodes"));
        if crowd.cast(id).wardrobe.is_dual {
            self.warn("glTF has no dual quaternions, so its skinning is linear".into());
        }
        let node = |joint: JointId| first + joint.index();
        let takes: Vec<_> = std::iter::once(puppet).chain(puppet.keys.as_deref()).collect();
        for joint in skeleton.ids() {
            let tracks: Vec<_> = takes.iter().map(|take| &take.joints[joint.index()]).collect();
            let children: Vec<_> = skeleton.children(joint).map(node).collect();
            self.moving_node(json!({ "name": skeleton[joint].name, "children": children }), &tracks);
        }
        let binds: Vec<_> =
            puppet.bind.iter().map(|joint| Mat4::from(joint.inverse().matrix()).to_cols_array()).collect();
        let (binds, joints): (_, Vec<_>) = (self.file.accessor(&binds, None), skeleton.ids().map(node).collect());
        let skin = self.file.next("skins");

        let mut children: Vec<_> = skeleton.ids().filter(|&joint| skeleton[joint].parent.is_none()).map(node).collect();
        for part in costume.parts() {
            let Some((mesh, weights)) = self.part(crowd, puppet, part) else { continue };
            let name = format!("{name}_{}", costume.body.parts()[part].name());
            children.push(self.file.add("nodes", json!({ "name": name, "mesh": mesh, "skin": skin })));
            let curves = |&morph: &usize| takes.iter().map(|take| &take.morphs[morph].1).collect();
            self.weights(children[children.len() - 1], &weights.iter().map(curves).collect::<Vec<_>>());
        }
        for (name, track) in &puppet.goals {
            children.push(self.moving_node(json!({ "name": name }), &vec![track; takes.len()]));
        }
        let scale = Vec3::splat(puppet.scale);
        let root =
            json!({ "name": name, "children": children, "scale": scale.to_array(), "extras": attributes(crowd, id) });
        let root = self.moving_node(root, &takes.iter().map(|take| &take.root).collect::<Vec<_>>());
        // Without `skeleton`, Blender binds the top joint where the first frame has it.
        self.file
            .add("skins", json!({ "name": name, "joints": joints, "inverseBindMatrices": binds, "skeleton": root }));
        self.channel((root, "scale"), &[&self.presence(crowd, id, scale)], |scale: Vec3| scale.to_array());
        root
    }

    /// The mesh of a part as an agent has it, and which of the puppet's morphs its targets are, unless nothing of it shows.
    fn part(&mut self, crowd: &Crowd, puppet: &Puppet, part: usize) -> Option<(usize, Vec<usize>)> {
        let (agent, costume) = (&crowd.roster().agents[puppet.agent.id.index()], Costume::new(crowd, puppet.agent));
        let key = (agent.cast.into(), agent.member, puppet.agent.level, part);
        let mut stored = self.wardrobe.remove(&key).or_else(|| {
            let source = Some(costume.mesh(part)).filter(|source| !source.mesh.triangles.is_empty())?;
            let attributes = self.vertices(&source.mesh, &costume.body.materials, Some(&source.skin));
            Some(Stored { source, attributes, runs: HashMap::new(), targets: HashMap::new() })
        })?;
        let Stored { source, attributes, runs, targets } = &mut stored;
        let (mut names, mut moves, mut weights) = (Vec::new(), Vec::new(), Vec::new());
        for (at, (morph, _)) in puppet.morphs.iter().enumerate() {
            let made = || {
                costume
                    .shape((part, source), *morph)
                    .map(|shape| (shape.name.clone(), self.target(&source.mesh, &shape)))
            };
            if let Some((name, target)) = targets.entry(*morph).or_insert_with(made) {
                names.push(name.clone());
                moves.push(target.clone());
                weights.push(at);
            }
        }
        let coverers = costume.body.parts()[part].coverers(&costume.parts());
        let runs = runs
            .entry(coverers)
            .or_insert_with(|| self.runs(&source.mesh, &costume.body.materials, &costume.hidden(part)));
        let primitive = |run: &Run| {
            let material = self.material(&costume.material(run.material), run.tile);
            json!({ "attributes": attributes, "indices": run.indices, "material": material, "targets": moves })
        };
        let (primitives, held): (Vec<_>, Vec<_>) =
            (runs.iter().map(primitive).collect(), weights.iter().map(|&at| puppet.morphs[at].1.values[0]).collect());
        let extras = (!names.is_empty()).then(|| json!({ "targetNames": names }));
        let mesh = json!({ "name": source.mesh.name, "primitives": primitives, "weights": held, "extras": extras });
        let mesh = (!primitives.is_empty()).then(|| self.file.share("meshes", mesh));
        self.wardrobe.insert(key, stored);
        Some((mesh?, weights))
    }

    /// glTF has no visibility, so an agent who is not there has no size.
    fn presence(&self, crowd: &Crowd, id: AgentId, scale: Vec3) -> Curve<Vec3> {
        let ([birth, death], [first, last]) = (life(crowd, id), [self.frames.first, self.frames.last].map(f64::from));
        let is_there = |frame: f64| is_alive([birth, death], frame);
        // A step comes half a frame early, so that no rounding of a frame's time falls before it.
        let changes =
            [birth, death].into_iter().flatten().map(f64::ceil).filter(|&frame| first < frame && frame <= last);
        let mut frames: Vec<_> = std::iter::once(first).chain(changes.map(|frame| frame - 0.5)).collect();
        frames.extend((!is_there(first) || frames.len() > 1).then_some(last.max(first + 1.0)));
        frames.dedup();
        let values =
            frames.iter().map(|frame| if is_there(frame.ceil().min(last)) { scale } else { Vec3::ZERO }).collect();
        Curve {
            times: frames.iter().map(|&frame| self.timing.time(frame)).collect(),
            values,
            interpolation: Interpolation::Step,
        }
    }
}

fn attributes(crowd: &Crowd, id: AgentId) -> Option<Map<String, Value>> {
    let group = crowd.roster().group(id);
    let own = group.attributes.iter().map(|attribute| match attribute.value((id.0 - group.agents.start) as usize) {
        walla_base::Value::Number(number) => (attribute.name.clone(), number.into()),
        walla_base::Value::Text(text) => (attribute.name.clone(), text.into()),
    });
    Some(own.collect::<Map<_, _>>()).filter(|all| !all.is_empty())
}
