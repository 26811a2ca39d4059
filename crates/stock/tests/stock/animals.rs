use glam::Vec3;
use walla_anim::RawClip;
use walla_rig::Character;

use crate::joint;

const HOOVES: [&str; 4] = ["LeftFrontHoof", "RightFrontHoof", "LeftHindHoof", "RightHindHoof"];
const STEPS: usize = 120;

/// For each step through a clip, whether a hoof is still.
fn still(animal: &Character, clip: &RawClip, hoof: &str) -> Vec<bool> {
    let (hoof, step) = (joint(&animal.skeleton, hoof), clip.duration / STEPS as f32);
    let at = |seconds: f32| clip.model_pose(&animal.skeleton, seconds);
    let speed = (at(clip.duration)[0].translation - at(0.0)[0].translation).length() / clip.duration;
    let place = |sample: usize| at(sample as f32 * step)[hoof].translation;
    (0..STEPS).map(|sample| place(sample).distance(place(sample + 1)) < 0.15 * speed * step).collect()
}

/// The hooves in the order in which they land, from the left hind's, each with its share of the stride.
fn footfalls(animal: &Character, name: &str) -> Vec<(usize, f32)> {
    let clip = animal.clips.iter().find(|clip| clip.name == name).unwrap();
    let landing = |hoof: &str| {
        let still = still(animal, clip, hoof);
        let run = |from: usize| (0..STEPS).take_while(|later| still[(from + later) % STEPS]).count();
        (0..STEPS).max_by_key(|&from| run(from)).unwrap()
    };
    let landings = HOOVES.map(landing);
    let mut all: Vec<_> =
        (0..4).map(|hoof| (hoof, ((landings[hoof] + STEPS + 4 - landings[2]) % STEPS) as f32 / STEPS as f32)).collect();
    all.sort_by(|a, b| a.1.total_cmp(&b.1));
    all
}

#[test]
fn each_gait_has_its_true_footfalls() {
    let (horse, deer) = (walla_stock::horses().remove(0), walla_stock::deer().remove(0));
    let order = |animal, name| footfalls(animal, name).iter().map(|fall| fall.0).collect::<Vec<_>>();
    assert_eq!(order(&horse, "walk"), [2, 0, 3, 1], "each hind foot, then the fore foot on its side");
    assert_eq!(order(&horse, "gallop"), [2, 3, 0, 1], "a transverse gallop");
    assert_eq!(order(&deer, "gallop"), [2, 3, 1, 0], "a rotary gallop");
    let wolf = walla_stock::wolves().remove(0);
    assert_eq!((order(&wolf, "walk"), order(&wolf, "gallop")), (order(&horse, "walk"), order(&deer, "gallop")));
    let together = |name, a: usize, b: usize| {
        let all = footfalls(&horse, name);
        let [a, b] = [a, b].map(|hoof| all.iter().find(|fall| fall.0 == hoof).unwrap().1);
        (a - b).abs() < 0.06
    };
    assert!(together("trot", 0, 3) && together("trot", 1, 2) && !together("trot", 0, 1));
    assert!(together("canter", 0, 3) && !together("canter", 1, 2));
}

#[test]
fn the_names_that_shots_use_stay_and_everyone_stands_on_the_ground() {
    let names = |all: &[Character]| all.iter().map(|one| one.name.clone()).collect::<Vec<_>>();
    let (horses, deer) = (walla_stock::saddled_horses(), walla_stock::deer());
    assert_eq!(names(&horses), ["bay", "chestnut", "brown", "black", "grey", "dun"]);
    assert_eq!(names(&deer), ["stag", "young_stag", "hind", "dark_hind", "pale_hind", "young_hind"]);
    for animal in horses.iter().chain(&deer) {
        let part = &animal.meshes[0];
        assert!(animal.materials[0].name == "coat" && (0.0..0.002).contains(&animal.bounds().min.y));
        assert!(part.mesh.triangles.len() < 17_000, "{} has {}", animal.name, part.mesh.triangles.len());
        let sums = (0..part.mesh.positions.len()).map(|vertex| part.skin.of(vertex).map(|each| each.1).sum::<f32>());
        assert!(sums.into_iter().all(|sum| (sum - 1.0).abs() < 1e-5));
    }
}

#[test]
fn a_grazing_animal_s_lips_are_at_the_grass() {
    for animal in [walla_stock::horses().remove(0), walla_stock::deer().remove(0), walla_stock::wolves().remove(0)] {
        let (head, part) = (joint(&animal.skeleton, "Head"), &animal.meshes[0]);
        let graze = animal.clips.iter().find(|clip| clip.name == "graze").unwrap();
        let moved = graze.model_pose(&animal.skeleton, 1.0)[head] * animal.skeleton.rest_model()[head].inverse();
        let lips = part.mesh.positions.iter().copied().fold(Vec3::ZERO, |a, b| if b.z > a.z { b } else { a });
        assert!((0.0..0.16).contains(&moved.point(lips).y), "{}: {}", animal.name, moved.point(lips));
    }
}
