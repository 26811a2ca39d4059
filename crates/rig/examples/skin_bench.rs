//! Walla's half of `benches/skinning.py`: `skin_bench CASE.json ROUNDS RESULT.json`.
//!
//! The driver takes this process's CPU time at two numbers of rounds, so that loading cancels out.

use std::error::Error;
use std::hint::black_box;

use glam::{Affine3A, Vec3};
use serde::Deserialize;
use walla_anim::{Joint, Rigid, Skeleton};
use walla_geom::Material;
use walla_rig::{Body, Character, Guise, Joints, SkinnedMesh};

#[derive(Deserialize)]
struct Case {
    meshes: Vec<SkinnedMesh>,
    matrices: Vec<Affine3A>,
}

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = std::env::args().collect();
    let [_, case, rounds, result] = &arguments[..] else { return Err("usage: skin_bench CASE ROUNDS RESULT".into()) };
    let Case { meshes, matrices } = serde_json::from_slice(&std::fs::read(case)?)?;
    let joint = Joint { name: String::new(), parent: None, rest: Rigid::IDENTITY, tip: None };
    let last_material = meshes.iter().flat_map(|part| &part.mesh.pieces).map(|piece| piece.material).max();
    let materials = vec![Material::plain("", Vec3::ONE); last_material.unwrap_or(0) as usize + 1];
    let skeleton = Skeleton::new(vec![joint; matrices.len()])?;
    let body = Body::build(Character { skeleton, meshes, materials, ..Character::default() })?;

    let (mut points, mut normals) = (Vec::new(), Vec::new());
    for _ in 0..rounds.parse::<u64>()? {
        body.skin(
            0,
            Joints::Linear(black_box(&matrices)),
            Guise::default(),
            black_box(&mut points),
            Some(black_box(&mut normals)),
        );
    }
    let order: Vec<_> = body.parts().iter().map(|part| part.source_vertices(0)).collect();
    let found = serde_json::json!({ "order": order, "points": points, "normals": normals });
    Ok(std::fs::write(result, found.to_string())?)
}
