//! The stock hills.

use std::f32::consts::TAU;

use glam::{Affine3A, Quat, UVec2, Vec2, Vec3};
use walla_base::Random;
use walla_base::math::{ease_between, plan, raised, soft_positive};
use walla_geom::{Material, Mesh};
use walla_scene::{Set, SetRole, height_mesh};

use crate::color::{material, rgb};
use crate::masonry::finishes::Finish;
use crate::masonry::mason::Mason;
use crate::masonry::with_finishes;
use crate::spline::mix;
use crate::square::furniture::foliage;
use crate::textures::{mottle, texture};

/// Metres across.
const SIDE: f32 = 600.0;
const VERTICES_A_SIDE: u32 = 241;
/// Half the length and half the width of the even slope. Metres.
const EVEN: Vec2 = Vec2::new(120.0, 50.0);
/// How far the even slope falls in each metre along +X.
const FALL: f32 = 0.07;
/// The metres that the grass's texture covers.
const TILE: f32 = 5.0;

/// Grass, 600 m across. From x = -120 to 120 and z = -50 to 50 it is an even, open slope, y = -0.07 x. Around that it
/// rolls, with rocks and copses, and rises to hills.
pub fn hills() -> Set {
    let (mut trunks, mut crowns, mut rocks) = (Mason::default(), Mason::default(), Vec::new());
    for copse in 0..14 {
        let key = Random::new(copse);
        let way = Vec2::from_angle(TAU * (copse as f32 + 0.7 * key.unit()) / 14.0);
        let middle = way / (way / EVEN).abs().max_element() + way * key.with(1).between(30.0, 75.0);
        for member in (0..2 + key.with(2).index(4) as u64).map(|member| (member, key.with(10 + member))) {
            let near =
                |key: Random| Vec2::from_angle(2.4 * member.0 as f32 + key.unit()) * (4.0 + 2.2 * member.0 as f32);
            tree([&mut trunks, &mut crowns], on_ground(middle + near(member.1)), member.1);
            let rock_at = middle - way * 16.0 + near(member.1.with(5)) * 0.6;
            rocks.push(rock(on_ground(rock_at), member.1.with(6)));
        }
    }
    let mut set = Set { roles: vec![SetRole::Ground], ..Set::new(vec![grass()], vec![grass_material()]) };
    let trees = with_finishes(vec![trunks.finish("trunks"), crowns.finish("crowns")]);
    set.add(Set { roles: vec![SetRole::Obstacle, SetRole::Scenery], ..trees });
    let named = |(rock, number): (Mesh, usize)| Mesh { name: format!("rock_{number}"), ..rock };
    let roles = vec![SetRole::Obstacle; rocks.len()];
    let stone = vec![material("rock", 0x8e8a80, 0.9)];
    set.add(Set { roles, ..Set::new(rocks.into_iter().zip(1..).map(named).collect(), stone) });
    set
}

/// Smooth noise from -1 to 1, with `cells` blots across the whole set.
fn blots(at: Vec2, cells: u64) -> f32 {
    // Turned, so that the blots do not line up.
    2.0 * mottle(Vec2::from_angle(cells as f32).rotate(at) / SIDE + 2.0, cells) - 1.0
}

fn on_ground(at: Vec2) -> Vec3 {
    let beyond = (at.abs() - EVEN).max(Vec2::ZERO).length();
    let along = at.x - soft_positive(at.x - 160.0, 40.0) + soft_positive(-at.x - 160.0, 40.0);
    let rolling = 3.2 * blots(at, 9) + 0.9 * blots(at, 22) + 0.2 * blots(at, 51);
    let far = ease_between(30.0, 190.0, beyond) * (20.0 + 13.0 * blots(at, 5));
    let rim = ease_between(0.5 * SIDE, 0.4 * SIDE, at.abs().max_element());
    raised(at, mix(-14.0, -FALL * along + ease_between(0.0, 40.0, beyond) * rolling + far, rim))
}

fn grass() -> Mesh {
    let mut mesh = height_mesh("grass", UVec2::splat(VERTICES_A_SIDE), |share| on_ground((share - 0.5) * SIDE));
    let color = |point: &Vec3| {
        let at = plan(*point);
        let dry = ease_between(-0.7, 1.1, 0.6 * blots(at, 13) + 0.45 * blots(at, 41) + 0.3 * blots(at, 113));
        rgb(0x62823a).lerp(rgb(0xa09c58), dry) * (1.0 + 0.12 * blots(at, 157))
    };
    mesh.colors = mesh.positions.iter().map(color).collect();
    mesh.uvs = mesh.positions.iter().map(|&point| plan(point) / TILE).collect();
    mesh
}

fn grass_material() -> Material {
    let blades = texture("grass", |at| {
        let tufts = 0.14 * mottle(at, 11) + 0.22 * mottle(at, 37) + 0.3 * mottle(at, 97) + 0.34 * mottle(at, 229);
        Vec3::new(0.62, 0.68, 0.6).lerp(Vec3::new(1.0, 1.0, 0.94), ease_between(0.15, 0.8, tufts))
    });
    Material { color_texture: Some(blades), ..material("grass", 0xffffff, 1.0) }
}

pub(crate) fn tree([trunks, crowns]: [&mut Mason; 2], foot: Vec3, key: Random) {
    let size = key.with(1).between(1.2, 1.9);
    let outline = [(0.4, -0.5), (0.22, 0.4), (0.17, 1.6), (0.19, 2.1), (0.05, 4.2)];
    trunks.at(foot, 0.0, |mason| mason.turned(Finish::Wood, 10, &outline.map(|(out, up)| (out * size, up * size))));
    for clump in 0..8 {
        let key = key.with(10 + clump);
        let (out, up) = [(1.6, 3.2), (0.9, 4.6)][usize::from(clump > 4)];
        let around = Quat::from_rotation_y(2.4 * clump as f32 + key.unit() * 0.7);
        let centre = foot + around * Vec3::new(0.0, up + key.with(1).between(-0.4, 0.4), out) * size;
        crowns.bar(Finish::Wood, (foot + Vec3::Y * 1.9 * size, 0.1 * size), (centre, 0.04));
        foliage(crowns, (centre, key.with(2).between(1.1, 1.5) * size), 2.0, key.with(3));
    }
}

/// A ball with flat faces knocked off it.
fn rock(foot: Vec3, key: Random) -> Mesh {
    let face = |number: u64| {
        let key = key.with(number);
        (Vec3::from([0, 1, 2].map(|axis| key.with(axis).between(-1.0, 1.0))).normalize(), key.between(0.6, 0.9))
    };
    let mut mesh = height_mesh("", UVec2::new(17, 10), |share| {
        let out = Quat::from_rotation_y(-TAU * share.x) * Quat::from_rotation_x(0.5 * TAU * share.y) * Vec3::NEG_Y;
        out * (0..16).map(face).fold(1.0f32, |reach, (normal, depth)| reach.min(depth / normal.dot(out).max(0.01)))
    });
    let size = Vec3::new(1.3, 0.8, 1.0) * key.with(99).between(0.5, 1.6);
    mesh.transform(&Affine3A::from_scale_rotation_translation(size, Quat::from_rotation_y(TAU * key.unit()), foot));
    mesh
}
