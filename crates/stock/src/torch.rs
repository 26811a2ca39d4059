//! The stock torch.

use std::f32::consts::TAU;

use glam::{Vec2, Vec3};
use walla_geom::{Material, Mesh, MeshPiece};
use walla_scene::Set;

use crate::color::material;
use crate::masonry::finishes::Finish;
use crate::masonry::mason::Mason;
use crate::masonry::with_finishes;
use crate::spline::{shares, through};
use crate::textures::cut_out;

/// From the grip to the flame's root. Metres.
const ROOT: f32 = 0.6;
/// Each shell's name, its height and its radius in metres, its radiance, and how many tongues it has.
const SHELLS: [(&str, f32, f32, [f32; 3], f32); 3] = [
    ("flame_core", 0.22, 0.04, [5.0, 2.8, 0.6], 2.0),
    ("flame_body", 0.33, 0.056, [2.8, 0.85, 0.06], 3.0),
    ("flame_veil", 0.45, 0.07, [1.4, 0.22, 0.012], 4.0),
];
const AROUND: u32 = 12;
const RINGS: usize = 10;

/// A torch that stands along +Y with its grip at the origin. Its flame is three nested shells, `flame_*`.
pub fn torch() -> Set {
    let mut mason = Mason::default();
    mason.turned(Finish::Wood, 9, &[(0.0, -0.22), (0.014, -0.22), (0.019, 0.5), (0.0, 0.5)]);
    mason.turned(Finish::Iron, 10, &[(0.018, 0.48), (0.036, 0.53), (0.043, 0.62), (0.03, 0.64), (0.0, 0.64)]);
    let mut set = with_finishes(vec![mason.finish("torch")]);
    for (index, (name, height, radius, light, tongues)) in SHELLS.into_iter().enumerate() {
        shell(&mut set.meshes[0], (height, radius), set.materials.len() as u32);
        // The tongues slant, so that they seem to climb as the shell turns. The middle shell turns the other way.
        let slant = if index == 1 { -1.0 } else { 1.0 };
        let is_solid = |at: Vec2| {
            let wave =
                libm::sinf(TAU * (tongues * at.x + 1.7 * slant * at.y) + 0.9 * libm::sinf(TAU * (at.x - 1.3 * at.y)));
            0.5 + 0.5 * wave > [1.5 * at.y - 0.75, 0.75 * at.y + 0.22, 0.42 * at.y + 0.56][index]
        };
        let (color_texture, emission) = (Some(cut_out(name, is_solid)), light.into());
        set.materials.push(Material {
            color_texture,
            emission,
            alpha_cutoff: Some(0.5),
            ..material(name, 0x100800, 1.0)
        });
    }
    set
}

fn shell(mesh: &mut Mesh, (height, radius): (f32, f32), material: u32) {
    let (first, start) = (mesh.positions.len() as u32, mesh.triangles.len() as u32);
    for (along, step) in
        shares(RINGS).flat_map(|along| (0..=AROUND).map(move |step| (along, step as f32 / AROUND as f32)))
    {
        let (way, width) =
            (Vec2::from_angle(-TAU * step), through(&[(0.0, 0.6), (0.22, 1.0), (0.6, 0.66), (1.0, 0.04)], along));
        let out = Vec3::new(way.x, 0.0, way.y);
        mesh.positions.push(out * radius * width + Vec3::Y * (ROOT + height * along));
        mesh.normals.push(out);
        mesh.uvs.push(Vec2::new(step, along));
    }
    let corners = (first..mesh.positions.len() as u32 - AROUND - 1).filter(|at| (at - first) % (AROUND + 1) < AROUND);
    mesh.triangles
        .extend(corners.flat_map(|at| [[at, at + 1, at + AROUND + 2], [at, at + AROUND + 2, at + AROUND + 1]]));
    mesh.pieces.push(MeshPiece { triangles: start..mesh.triangles.len() as u32, material });
}
