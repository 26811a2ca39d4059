//! Works out what an export needs to reference a character where it lies.

use glam::{DAffine3, DMat4};
use walla_base::Result;
use walla_rig::{Character, Origin, OriginJoint};

use super::figure::{Bones, Figure};
use super::layer::under;
use super::stage::Prim;
use crate::graph::Joints;

/// Calls morphs by their prims where Blender has numbered one shape's name for each mesh, as `jawOpen2`, and they are
/// still driven alike. Gives each morph's name with the one in `skel:blendShapes`.
pub(super) fn merge_shapes(character: &mut Character, shapes: &[(String, Prim)]) -> Vec<[String; 2]> {
    let mut all = Vec::new();
    for (listed, prim) in shapes {
        let is_numbered = listed.strip_prefix(prim.name()).is_some_and(|rest| rest.parse::<u32>().is_ok());
        let is_alike = character.clips.iter().all(|clip| {
            let curve = |name: &str| clip.morphs.iter().find(|curve| curve.morph == name).map(|curve| &curve.weight);
            curve(listed) == curve(prim.name())
        });
        all.push([if is_numbered && is_alike { prim.name() } else { listed }.to_owned(), listed.clone()]);
    }
    all.sort();
    all.dedup();
    for [name, listed] in all.iter().filter(|[name, listed]| name != listed) {
        let rest =
            |own: &str| Some(own.strip_prefix(listed)?.to_owned()).filter(|it| it.is_empty() || it.starts_with('@'));
        for morph in character.meshes.iter_mut().flat_map(|part| &mut part.morphs) {
            rest(&morph.name).into_iter().for_each(|rest| morph.name = format!("{name}{rest}"));
        }
        character.clips.iter_mut().for_each(|clip| clip.morphs.retain(|curve| rest(&curve.morph).is_none()));
    }
    all
}

/// None unless every mesh is skinned in one bind pose, in one SkelRoot, and can be overridden.
pub(super) fn find(
    figure: &Figure,
    (bones, joints): (&Bones, &Joints),
    character: &Character,
    shapes: Vec<[String; 2]>,
    materials: &[String],
) -> Result<Option<Origin>> {
    let (stage, own) = (figure.stage, || figure.meshes.iter().copied().chain(figure.skeleton));
    let Some((skeleton, skel_root)) = figure.skeleton.and_then(|it| Some((it, it.skel_root()?))) else {
        return Ok(None);
    };
    let is_instance = |prim: Prim| prim.metadata().find_map(|fields| fields.number("instanceable")) == Some(1.0);
    let is_reachable = |prim: Prim| under(prim.path(), skel_root.path()).is_some() && !prim.lineage().any(is_instance);
    let is_rebound = character.playback.deformers.iter().any(|deformer| deformer.bound.is_some());
    let used =
        character.meshes.iter().filter(|part| !part.skin.weights.is_empty()).find_map(|part| part.skin.of(0).next());
    let used = used.and_then(|(joint, _)| joints.id.iter().position(|&id| id == Some(joint)));
    let Some(used) = used.filter(|_| !is_rebound && own().all(is_reachable)) else { return Ok(None) };

    let holds_all = |prim: &Prim| prim.id != 0 && materials.iter().all(|path| under(path, prim.path()).is_some());
    let holder = skel_root.lineage().find(holds_all);
    let root = holder.unwrap_or(skel_root);
    let chosen = stage.variant_sets.iter().filter(|set| stage.choices.iter().any(|it| it.is_for(&set.prim, &set.name)));
    let variants: Vec<_> =
        chosen.map(|set| [set.prim.clone(), set.name.clone(), set.chosen.clone().unwrap_or_default()]).collect();
    // A reference cannot choose a variant of a prim above its target, so it has to start there.
    let root = root.lineage().filter(|prim| variants.iter().any(|it| it[0] == prim.path())).last().unwrap_or(root);
    let (mut strays, mut waiting) = (Vec::new(), vec![root]);
    while let Some(prim) = waiting.pop() {
        let is_seen = prim.has_faces()
            || prim.unread_kind().is_some()
            || matches!(prim.kind(), "Camera" | "PointInstancer" | "Skeleton");
        let is_own = prim.skeleton().is_some_and(|it| it.id == skeleton.id)
            || own().any(|it| under(it.path(), prim.path()).is_some());
        if is_seen && !is_own {
            strays.push(prim.path().to_owned());
        } else {
            waiting.extend(prim.children().rev());
        }
    }
    let joint = |(node, (path, &bind)): (usize, (&String, &DAffine3))| OriginJoint {
        path: path.clone(),
        joint: joints.at_rest(node).0,
        bind: DMat4::from(bind),
    };
    let geom_bind = |mesh: &Prim| Ok((mesh.path().to_owned(), DMat4::from(mesh.geom_bind(f64::MIN)?)));
    Ok(Some(Origin {
        layer: std::path::absolute(&stage.file).unwrap_or(stage.file.clone()),
        root: root.path().to_owned(),
        has_materials: holder.is_some(),
        strays,
        skel_root: skel_root.path().to_owned(),
        skeleton: skeleton.path().to_owned(),
        variants: variants.into_iter().filter(|it| under(&it[0], root.path()).is_some()).collect(),
        joints: bones.paths.iter().zip(&bones.bind).enumerate().map(joint).collect(),
        shapes,
        geom_binds: figure.meshes.iter().map(geom_bind).collect::<Result<_>>()?,
        model_from_bind: joints.at_rest(used).1 * bones.bind[used].inverse(),
    }))
}
