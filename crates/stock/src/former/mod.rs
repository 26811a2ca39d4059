//! The stock people. Each is sculpted as one signed distance, meshed, dressed, given a face and hair, and weighted.

mod face;
mod figure;
mod hair;
mod head;
mod roll;
mod wardrobe;
mod weights;

use glam::Vec3;
use rayon::prelude::*;
use walla_anim::{JointId, Rigid};
use walla_base::math::ease_between;
use walla_rig::{Character, Skin, SkinnedMesh};

use crate::skeleton::{Frame, JOINTS, STATURE};
use figure::Figure;
use roll::{Person, ROLL};
use wardrobe::Tailor;
use weights::Weights;

const INFLUENCES: usize = 4;

/// Ten people of about 11,000 triangles each, in metres and facing +Z. All have the materials `skin`, `hair`, `top`,
/// `shirt`, `trousers`, `shoes`, `soles`, `accent`, `eyes`, `irises` and `lashes`.
pub fn people() -> Vec<Character> {
    ROLL.par_iter().map(character).collect()
}

fn character(person: &Person) -> Character {
    let figure = Figure::new(person);
    let (tailor, head) = (Tailor { figure: &figure, outfit: person.outfit }, &figure.head);
    let mut all = figure.surface();
    all.points.iter_mut().for_each(|point| point.tint = head.flush(point.base));
    tailor.dress(&mut all);
    all.add(tailor.collar());
    all.add(tailor.buttons());
    let mut weights: Vec<_> = all.points.iter().map(|point| Weights::body(&figure, point.base)).collect();
    let extras = [
        (tailor.skirt(), Weights::skirt as fn(Vec3) -> Weights),
        (head.worn(face::face(head)), Weights::headgear),
        (head.worn(hair::hair(person, head)), Weights::headgear),
    ];
    for (surface, weigh) in extras {
        weights.extend(surface.points.iter().map(|point| weigh(point.base)));
        all.add(surface);
    }

    let (mut mesh, sources) = all.into_mesh(person.name);
    let stooped = |point: Vec3| point + Vec3::Z * person.build.stoop * ease_between(1.15, 1.56, point.y);
    mesh.positions.iter_mut().for_each(|point| *point = stooped(point.with_y(point.y.max(0.0))));
    let (joints, weights) = sources.iter().flat_map(|&source| strongest(&weights[source])).unzip();
    let mut character = Character {
        name: person.name.to_owned(),
        skeleton: Frame(figure.frame.0.map(stooped)).skeleton(),
        meshes: vec![SkinnedMesh { mesh, skin: Skin { influences: INFLUENCES, joints, weights }, morphs: Vec::new() }],
        materials: person.materials().into(),
        clips: Vec::new(),
    };
    character.transform(person.build.height / STATURE, Rigid::IDENTITY);
    character
}

/// The joints that count most, with weights that sum to 1. Slight weights are dropped, as they only cost time.
fn strongest(weights: &Weights) -> [(JointId, f32); INFLUENCES] {
    let mut all: [_; JOINTS] =
        std::array::from_fn(|joint| (JointId(joint as u16), (weights.0[joint] - 0.004).max(0.0)));
    all.sort_by(|a, b| b.1.total_cmp(&a.1));
    let whole: f32 = all[..INFLUENCES].iter().map(|each| each.1).sum();
    std::array::from_fn(|at| (all[at].0, all[at].1 / whole))
}
