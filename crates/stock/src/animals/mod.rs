//! The stock animals. Each kind is sculpted once, then given its coats; its gaits are worked out from their footfalls.

mod bird;
mod deer;
mod flesh;
mod frame;
mod gaits;
mod horse;
mod motion;
mod tack;
mod wolf;

use glam::Vec3;
use walla_anim::Skeleton;
use walla_base::math::ease_between;
use walla_geom::Material;
use walla_rig::{Character, Skin, SkinnedMesh};

pub use bird::bird;
pub use deer::deer;
pub use horse::{horses, saddled_horses};
pub use tack::{flag, lance};
pub use wolf::{wolf_maps, wolves};

use crate::sculpt::surface::{Stuff, Surface};
use crate::sculpt::tube::tube;
use flesh::{Flesh, INFLUENCES, Weights};

/// A surface, and what weighs its points.
type Piece = (Surface, fn(&Flesh, Vec3) -> Weights);

/// Joins an animal's pieces. `materials` follow the order of [`Stuff`] from its coat on.
fn character(
    name: &str,
    (flesh, skeleton): (&Flesh, Skeleton),
    pieces: Vec<Piece>,
    materials: Vec<Material>,
) -> Character {
    let (mut all, mut weights) = (Surface::default(), Vec::new());
    for (surface, weigh) in pieces {
        weights.extend(surface.points.iter().map(|point| weigh(flesh, point.base).strongest()));
        all.add(surface);
    }
    let (mut mesh, sources) = all.into_mesh(name);
    mesh.positions.iter_mut().for_each(|point| point.y = point.y.max(0.0));
    mesh.pieces.iter_mut().for_each(|piece| piece.material -= Stuff::Fur as u32);
    let (joints, weights) = sources.iter().flat_map(|&source| weights[source]).unzip();
    let meshes = vec![SkinnedMesh { mesh, skin: Skin { influences: INFLUENCES, joints, weights }, morphs: Vec::new() }];
    Character { name: name.to_owned(), skeleton, meshes, materials, ..Character::default() }
}

/// Ears in the shape of a leaf.
fn ear(ends: [Vec3; 2], front: Vec3, half_width: f32) -> Surface {
    cupped_ear(ends, front, half_width, [(-0.2, 0.6), (0.12, 0.72), (0.42, 1.0), (0.72, 0.76), (1.0, 0.12)])
}

/// A left ear from its base to its tip, cupped toward `front`, and its mirror image. The outline is shares of its
/// length and of its width.
fn cupped_ear([base, tip]: [Vec3; 2], front: Vec3, half_width: f32, outline: [(f32, f32); 5]) -> Surface {
    let along = (tip - base).normalize();
    let front = front.reject_from_normalized(along).normalize();
    let section = [(1.0, 0.5), (0.0, -0.25), (-1.0, 0.5), (-0.85, -0.35), (0.0, -0.8), (0.85, -0.35)];
    let ring = |(share, width): (f32, f32)| {
        let corner =
            |(x, y): (f32, f32)| base.lerp(tip, share) + (front.cross(along) * x + front * y) * width * half_width;
        section.map(corner).to_vec()
    };
    let rings = outline.map(ring);
    let mut ear = Surface::loft(&rings, |_| Stuff::Fur.into());
    for (at, point) in ear.points.iter_mut().enumerate() {
        point.tint *= if at % section.len() == 1 { 0.25 } else { 1.0 - 0.4 * ease_between(0.6, 1.0, at as f32 / 30.0) };
    }
    ear.paired()
}

/// Both eyes, set in the skin where it is seen from the side at (y, z).
fn eyes(flesh: &Flesh, [y, z]: [f32; 2], radius: f32) -> Surface {
    let centre = flesh.on_skin(Vec3::new(0.0, y, z), Vec3::new(0.3, y, z), -0.35 * radius);
    let slice = |&(along, round): &(f32, f32)| (centre + Vec3::new(0.0, -0.35, 1.2) * along * radius, round * radius);
    let path: Vec<_> = [(-1.0, 0.2), (-0.6, 0.78), (0.0, 1.0), (0.6, 0.78), (1.0, 0.2)].iter().map(slice).collect();
    tube(&path, 8, Stuff::Eyes).paired()
}
