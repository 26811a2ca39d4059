//! One skeleton's motion, with any meshes that it moves and their morphs.

use std::path::Path;

use glam::{Mat4, Quat};
use serde_json::json;
use walla_anim::{Curve, JointId};
use walla_base::{Diagnostics, Result, files};
use walla_formats::drivers;
use walla_host::names::distinct;
use walla_rig::SkinnedMesh;

use super::Writer;
use super::meshes::Run;
use crate::character::KeyedCharacter;

/// Gives what the format could not hold.
pub fn write_take(keyed: &KeyedCharacter, path: &Path) -> Result<Diagnostics> {
    let (mut writer, take) = (Writer::new(path, [keyed.frames; 2], keyed.timing)?, keyed.character);
    let (skeleton, names) = (&take.skeleton, distinct(take.skeleton.joints().iter().map(|joint| joint.name.clone())));
    let mut roots: Vec<_> = take.meshes.iter().map(|part| writer.skinned(keyed, part)).collect();
    let node = |joint: JointId| take.meshes.len() + joint.index();
    let mut text = drivers::text(&take.playback.drivers, &names);
    for (joint, track) in skeleton.ids().zip(&keyed.tracks) {
        let (children, rest): (Vec<_>, _) = (skeleton.children(joint).map(node).collect(), skeleton[joint].rest);
        // A node stands at rest, where a program that finds no mesh to bind looks for the T-pose.
        let own = json!({
            "name": names[joint.index()],
            "children": children,
            "translation": rest.translation.to_array(),
            "rotation": (rest.rotation != Quat::IDENTITY).then(|| rest.rotation.to_array()),
            "extras": text.take().map(|text| json!({ drivers::GLTF_KEY: text })),
        });
        let own = writer.file.add("nodes", own);
        writer.channel_from((own, "translation"), (&track.translation, rest.translation), |value| value.to_array());
        writer.channel_from((own, "rotation"), (&track.rotation, rest.rotation), |value| value.to_array());
    }
    let tops: Vec<_> = skeleton.ids().filter(|&joint| skeleton[joint].parent.is_none()).map(node).collect();
    // The joints of a skin need one root.
    roots.push(if let [top] = tops[..] {
        top
    } else {
        writer.file.add("nodes", json!({ "name": take.name, "children": tops }))
    });
    let binds = skeleton.rest_model().into_iter().map(|joint| Mat4::from(joint.inverse().matrix()).to_cols_array());
    let binds = writer.file.accessor(&binds.collect::<Vec<_>>(), None);
    let joints: Vec<_> = skeleton.ids().map(node).collect();
    writer.file.add("skins", json!({ "name": take.name, "joints": joints, "inverseBindMatrices": binds }));
    writer.file.finish(&files::stem(path), roots).map(|()| writer.warnings)
}

impl Writer<'_> {
    /// Gives its node.
    fn skinned(&mut self, keyed: &KeyedCharacter, SkinnedMesh { mesh, morphs, skin }: &SkinnedMesh) -> usize {
        let materials = &keyed.character.materials;
        let (attributes, runs) = (self.vertices(mesh, materials, Some(skin)), self.runs(mesh, materials, &[]));
        let morphs: Vec<_> = morphs.iter().filter(|morph| !morph.vertices.is_empty()).collect();
        let targets: Vec<_> = morphs.iter().map(|morph| self.target(mesh, morph)).collect();
        let primitive = |run: Run| {
            let material = self.material(&materials[run.material], run.tile);
            json!({ "attributes": attributes, "indices": run.indices, "material": material, "targets": targets })
        };
        let primitives: Vec<_> = runs.into_iter().map(primitive).collect();
        let names: Vec<_> = morphs.iter().map(|morph| &morph.name).collect();
        let extras = (!names.is_empty()).then(|| json!({ "targetNames": names }));
        let own = self.file.add("meshes", json!({ "name": mesh.name, "primitives": primitives, "extras": extras }));
        let node = self.file.add("nodes", json!({ "name": mesh.name, "mesh": own, "skin": 0 }));
        self.weights(node, &names.iter().map(|name| vec![keyed.curve(name)]).collect::<Vec<_>>());
        node
    }

    /// A curve on a node that stands at `rest`. One that holds another value needs a key to say so.
    fn channel_from<T: walla_anim::Key, const N: usize>(
        &mut self,
        target: (usize, &str),
        (curve, rest): (&Curve<T>, T),
        numbers: impl Fn(T) -> [f32; N],
    ) {
        let ends = [0.0, self.timing.time(self.frames.last.into())];
        let is_held_off = curve.times.len() == 1 && curve.values[0].apart(rest) > 2e-6;
        let held = is_held_off.then(|| Curve::through(&ends, vec![curve.values[0]; 2], |_, _| false));
        self.channel(target, &[held.as_ref().unwrap_or(curve)], numbers);
    }
}
