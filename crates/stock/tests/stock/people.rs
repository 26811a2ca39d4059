use std::collections::{BTreeSet, HashMap};
use std::sync::LazyLock;

use glam::Vec3;
use walla_geom::Mesh;
use walla_rig::{Character, SkinnedMesh};

use crate::joint;

static PEOPLE: LazyLock<Vec<Character>> = LazyLock::new(|| [walla_stock::people(), vec![walla_stock::elf()]].concat());
static WARDROBE: LazyLock<Character> = LazyLock::new(walla_stock::wardrobe);

const HEADS: [&str; 6] = ["head_round", "head_long", "head_square", "head_heart", "head_full", "head_old"];

/// One of a person's meshes, with some morphs on.
fn morphed(person: &Character, mesh: &str, weights: &[(&str, f32)]) -> Mesh {
    let part = person.meshes.iter().find(|part| part.mesh.name == mesh).unwrap();
    let mut mesh = part.mesh.clone();
    for (name, weight) in weights {
        for morph in part.morphs.iter().filter(|morph| morph.name == *name) {
            for (&vertex, offset) in morph.vertices.iter().zip(&morph.position_offsets) {
                mesh.positions[vertex as usize] += *offset * *weight;
            }
        }
    }
    mesh
}

/// For each point of the left eyeball, whether it is seen from the front.
fn seen(person: &Character, weights: &[(&str, f32)]) -> Vec<bool> {
    let (skin, eyes) = (morphed(person, "body", weights), morphed(person, "eyes", weights));
    let middles = eyes.corners().map(|[a, b, c]| (a + b + c) / 3.0).filter(|point| point.x > 0.0).collect::<Vec<_>>();
    let near: Vec<_> = skin.corners().filter(|[a, ..]| a.distance(middles[middles.len() - 1]) < 0.06).collect();
    let hides = |[a, b, c]: [Vec3; 3], point: Vec3| {
        let shares = [(b, c), (c, a), (a, b)].map(|(from, to)| (from - point).cross(to - point).z);
        shares.iter().all(|&share| share >= 0.0) && Vec3::from(shares).dot(Vec3::new(a.z, b.z, c.z) - point.z) > 0.0
    };
    middles.iter().map(|&point| !near.iter().any(|&corners| hides(corners, point))).collect()
}

#[test]
fn the_names_that_shots_use_stay() {
    let names: Vec<_> = PEOPLE.iter().map(|person| person.name.as_str()).collect();
    assert_eq!(names, ["ben", "gus", "ada", "cleo", "pip", "elf"]);
    let materials: Vec<_> = WARDROBE.materials.iter().map(|material| material.name.as_str()).collect();
    assert_eq!(materials[..8], ["skin", "hair", "top", "shirt", "trousers", "shoes", "soles", "accent"]);
}

#[test]
fn everyone_shares_one_topology_with_the_mannequin() {
    for person in PEOPLE.iter() {
        assert_eq!(person.materials, WARDROBE.materials);
        assert!(person.skeleton.joints().iter().zip(WARDROBE.skeleton.joints()).all(|(a, b)| a.name == b.name));
        for (own, first) in person.meshes.iter().zip(&WARDROBE.meshes) {
            let shared = |part: &SkinnedMesh| {
                (Mesh { positions: Vec::new(), normals: Vec::new(), ..part.mesh.clone() }, part.skin.clone())
            };
            assert!(shared(own) == shared(first), "{}'s {}", person.name, own.mesh.name);
        }
    }
    assert!(PEOPLE[0].meshes.iter().zip(&WARDROBE.meshes).all(|(own, first)| own.mesh == first.mesh));
}

#[test]
fn the_skin_faces_outward_and_is_open_only_at_the_eyes() {
    for person in PEOPLE.iter() {
        let (mesh, eyes, mut edges) = (&person.meshes[0].mesh, person.meshes[1].mesh.bounds(), HashMap::new());
        for corners in mesh.corners().map(|corners| corners.map(|corner| (corner + 0.0).to_array().map(f32::to_bits))) {
            for (a, b) in [0, 1, 2].map(|edge| (corners[edge], corners[(edge + 1) % 3])) {
                *edges.entry((a.min(b), a.max(b))).or_insert(0) += a.cmp(&b) as i32;
            }
        }
        for ((end, _), _) in edges.into_iter().filter(|&(_, unmatched)| unmatched != 0) {
            let end = Vec3::from(end.map(f32::from_bits));
            assert_eq!(end, end.clamp(eyes.min, eyes.max), "{} is open", person.name);
        }
        let litres = mesh.corners().map(|[a, b, c]| a.dot(b.cross(c))).sum::<f32>() / 0.006;
        assert!((20.0..110.0).contains(&litres), "{} holds {litres} litres", person.name);
    }
}

#[test]
fn everyone_stands_on_the_ground_within_the_budget() {
    for person in PEOPLE.iter() {
        let (bounds, triangles) = (person.bounds(), person.meshes.iter().map(|part| part.mesh.triangles.len()));
        assert!((0.0..0.004).contains(&bounds.min.y) && (1.2..1.9).contains(&bounds.max.y), "{}", person.name);
        assert!(triangles.sum::<usize>() <= 20_000);
    }
    for Mesh { name, positions, normals, triangles, .. } in WARDROBE.meshes[6..].iter().map(|part| &part.mesh) {
        assert!(triangles.len() < 5_000 && positions.iter().chain(normals).all(|each| each.is_finite()), "{name}");
        assert_eq!(name.starts_with("shoes_"), positions.iter().any(|point| point.y == 0.0), "{name}");
    }
}

#[test]
fn every_face_has_six_heads_and_52_units() {
    for person in PEOPLE.iter() {
        let morphs = person.meshes.iter().flat_map(|part| &part.morphs).filter(|morph| !morph.vertices.is_empty());
        let names: BTreeSet<_> = morphs.map(|morph| morph.name.as_str()).collect();
        assert!(names.len() == 58 && HEADS.iter().all(|head| names.contains(head)), "{}: {names:?}", person.name);
    }
}

#[test]
fn lids_slide_over_the_eye_and_shut_it_on_every_head() {
    for (person, head) in PEOPLE.iter().flat_map(|person| HEADS.map(|head| (person, head))) {
        let steps = [0.0, 0.3, 0.6, 1.0].map(|weight| seen(person, &[(head, 1.0), ("eyeBlinkLeft", weight)]));
        let counts = steps.each_ref().map(|step| step.iter().filter(|&&is_seen| is_seen).count());
        assert!(counts[0] > 150 && counts[3] == 0, "{} with {head}: {counts:?}", person.name);
        let uncovered =
            steps.windows(2).flat_map(|pair| pair[0].iter().zip(&pair[1])).filter(|(was, is)| !**was && **is);
        assert_eq!(uncovered.count(), 0, "{} with {head}", person.name);
    }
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
fn no_clip_tears_a_body_or_a_garment() {
    let clips = walla_stock::clips();
    for (name, seconds) in [("walk", 0.0), ("run", 0.2), ("wave", 1.5)] {
        let clip = clips.clips.iter().find(|clip| clip.name == name).unwrap();
        let bodies = PEOPLE.iter().map(|person| (person, &person.meshes[0]));
        for (person, SkinnedMesh { mesh, skin, .. }) in
            bodies.chain(WARDROBE.meshes.iter().map(|part| (&*WARDROBE, part)))
        {
            let (pose, rest) = (clip.model_pose(&person.skeleton, seconds), person.skeleton.rest_model());
            let moved = |vertex: u32| -> Vec3 {
                let by = |at: usize| (pose[at] * rest[at].inverse()).point(mesh.positions[vertex as usize]);
                skin.of(vertex as usize).map(|(id, weight)| by(id.index()) * weight).sum()
            };
            for &[a, b, _] in &mesh.triangles {
                let [from, to] = [a, b].map(|end| mesh.positions[end as usize]);
                let stretch = moved(a).distance(moved(b)) - 2.0 * from.distance(to);
                // A skirt has no spare cloth to unfold, so it stretches across a stride.
                let is_skirt = ["legs_skirt", "legs_maxi", "top_dress"].contains(&mesh.name.as_str());
                assert!(
                    stretch < if is_skirt { 0.2 } else { 0.06 },
                    "{name} tears {}'s {} by {stretch} at {from}",
                    person.name,
                    mesh.name
                );
            }
        }
    }
}

#[test]
fn the_people_are_the_same_on_any_number_of_threads() {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(3).build().unwrap();
    assert!(pool.install(walla_stock::people) == PEOPLE[..5] && pool.install(walla_stock::wardrobe) == *WARDROBE);
}
