//! One skeleton's motion, with any meshes that hang from its root and their morphs.

use std::path::Path;

use glam::Mat4;
use serde_json::json;
use walla_anim::{Curve, JointId};
use walla_base::{FrameRange, Result, files};
use walla_rig::{Character, SkinnedMesh};

use super::Writer;
use super::meshes::Run;
use crate::puppet::{Timing, Track};

/// `tracks` are beside the take's joints.
pub fn write_take((take, tracks): (&Character, &[Track]), (frames, fps): (FrameRange, f64), path: &Path) -> Result<()> {
    let (mut writer, skeleton) = (Writer::new(path, frames, Timing { first: 0.0, fps })?, &take.skeleton);
    let meshes: Vec<_> = take.meshes.iter().map(|part| writer.morphed(take, part)).collect();
    let node = |joint: JointId| meshes.len() + joint.index();
    for (joint, track) in skeleton.ids().zip(tracks) {
        let carried = meshes.iter().copied().filter(|_| joint.index() == 0);
        let children: Vec<_> = skeleton.children(joint).map(node).chain(carried).collect();
        // A node stands at rest, where a program that finds no mesh to bind looks for the T-pose.
        let own = json!({ "name": skeleton[joint].name, "children": children, "translation": skeleton[joint].rest.translation.to_array() });
        let own = writer.file.add("nodes", own);
        writer.channel((own, "translation"), &[&track.translation], |value| value.to_array());
        writer.channel((own, "rotation"), &[&track.rotation], |value| value.to_array());
    }
    let binds = skeleton.rest_model().into_iter().map(|joint| Mat4::from(joint.inverse().matrix()).to_cols_array());
    let binds = writer.file.accessor(&binds.collect::<Vec<_>>(), None);
    let joints: Vec<_> = skeleton.ids().map(node).collect();
    writer.file.add("skins", json!({ "name": take.name, "joints": joints, "inverseBindMatrices": binds }));
    writer.file.finish(&files::stem(path), vec![meshes.len()])
}

impl Writer<'_> {
    /// Gives its node.
    fn morphed(&mut self, take: &Character, SkinnedMesh { mesh, morphs, .. }: &SkinnedMesh) -> usize {
        let (attributes, runs) = (self.vertices(mesh, &take.materials, None), self.runs(mesh, &take.materials, &[]));
        let targets: Vec<_> = morphs.iter().map(|morph| self.target(mesh, morph)).collect();
        let primitive = |run: Run| {
            let material = self.material(&take.materials[run.material], run.tile);
            json!({ "attributes": attributes, "indices": run.indices, "material": material, "targets": targets })
        };
        let primitives: Vec<_> = runs.into_iter().map(primitive).collect();
        let names: Vec<_> = morphs.iter().map(|morph| &morph.name).collect();
        let own = json!({ "name": mesh.name, "primitives": primitives, "extras": { "targetNames": names } });
        let own = self.file.add("meshes", own);
        let (node, still) = (self.file.add("nodes", json!({ "name": mesh.name, "mesh": own })), Curve::held(0.0));
        let curve = |name: &&String| {
            take.clips[0].morphs.iter().find(|own| own.morph == **name).map_or(&still, |own| &own.weight)
        };
        self.weights(node, &names.iter().map(|name| vec![curve(name)]).collect::<Vec<_>>());
        node
    }
}
