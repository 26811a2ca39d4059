use std::collections::HashMap;
use std::sync::LazyLock;

use glam::Vec3;
use walla_rig::{Body, Character, SkinnedMesh};

use crate::joint;

static PEOPLE: LazyLock<Vec<Character>> = LazyLock::new(walla_stock::people);

#[test]
fn the_names_that_shots_use_stay() {
    let names: Vec<_> = PEOPLE.iter().map(|person| person.name.as_str()).collect();
    assert_eq!(names, ["ada", "ben", "cleo", "dev", "edith", "femi", "gus", "hana", "ivo", "june"]);
    for person in PEOPLE.iter() {
        let materials: Vec<_> = person.materials.iter().map(|material| material.name.as_str()).collect();
        assert_eq!(materials[..8], ["skin", "hair", "top", "shirt", "trousers", "shoes", "soles", "accent"]);
    }
}

#[test]
fn every_body_is_closed_and_faces_outward() {
    for person in PEOPLE.iter() {
        let (mesh, mut edges) = (&person.meshes[0].mesh, HashMap::new());
        for corners in mesh.corners().map(|corners| corners.map(|corner| corner.to_array().map(f32::to_bits))) {
            for (a, b) in [0, 1, 2].map(|edge| (corners[edge], corners[(edge + 1) % 3])) {
                *edges.entry((a.min(b), a.max(b))).or_insert(0) += a.cmp(&b) as i32;
            }
        }
        assert_eq!(edges.values().filter(|&&unmatched| unmatched != 0).count(), 0, "{} has open edges", person.name);
        let litres = mesh.corners().map(|[a, b, c]| a.dot(b.cross(c))).sum::<f32>() / 0.006;
        assert!((40.0..140.0).contains(&litres), "{} holds {litres} litres", person.name);
    }
}

#[test]
fn everyone_stands_on_the_ground_within_the_budget() {
    for person in PEOPLE.iter() {
        let (bounds, triangles) = (person.bounds(), person.meshes[0].mesh.triangles.len());
        assert!(
            (0.0..0.001).contains(&bounds.min.y) && (1.55..2.0).contains(&bounds.max.y),
            "{}: {bounds:?}",
            person.name
        );
        assert!((6_000..12_500).contains(&triangles), "{} has {triangles} triangles", person.name);
    }
    assert!(Body::build(PEOPLE[0].clone()).unwrap().level_error(1) < 0.004);
}

#[test]
fn weights_sum_to_one_and_stay_near_their_bones() {
    for person in PEOPLE.iter() {
        let (SkinnedMesh { mesh, skin, .. }, rest) = (&person.meshes[0], person.skeleton.rest_model());
        let arms = ["LeftUpperArm", "RightUpperArm"].map(|name| joint(&person.skeleton, name));
        for (vertex, point) in mesh.positions.iter().enumerate() {
            assert!((skin.of(vertex).map(|(_, weight)| weight).sum::<f32>() - 1.0).abs() < 1e-5);
            for (id, _) in skin.of(vertex) {
                let is_near = point.distance(rest[id.index()].translation) < 0.58;
                let drags_the_chest = arms.contains(&id.index()) && point.x.abs() < 0.04;
                assert!(is_near && !drags_the_chest, "{}'s {} moves {point}", person.name, person.skeleton[id].name);
            }
        }
    }
}

#[test]
fn no_clip_tears_a_body() {
    let clips = walla_stock::clips();
    for (name, seconds) in [("walk", 0.0), ("run", 0.2), ("wave", 1.5)] {
        let clip = clips.clips.iter().find(|clip| clip.name == name).unwrap();
        for person in PEOPLE.iter() {
            let (pose, rest) = (clip.model_pose(&person.skeleton, seconds), person.skeleton.rest_model());
            let SkinnedMesh { mesh, skin, .. } = &person.meshes[0];
            let moved = |vertex: u32| -> Vec3 {
                let by = |at: usize| (pose[at] * rest[at].inverse()).point(mesh.positions[vertex as usize]);
                skin.of(vertex as usize).map(|(id, weight)| by(id.index()) * weight).sum()
            };
            for &[a, b, _] in &mesh.triangles {
                let [from, to] = [a, b].map(|end| mesh.positions[end as usize]);
                let stretch = moved(a).distance(moved(b)) - 2.0 * from.distance(to);
                assert!(stretch < 0.05, "{name} tears {} by {stretch} at {from}", person.name);
            }
        }
    }
}

#[test]
fn the_people_are_the_same_on_any_number_of_threads() {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(3).build().unwrap();
    assert!(pool.install(walla_stock::people) == *PEOPLE);
}
