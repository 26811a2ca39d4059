//! Moves the camera of a shot that states none to where the set does not hide the crowd.

use std::f32::consts::TAU;

use glam::{Quat, Vec3};
use walla_geom::{Aabb, Triangles};
use walla_scene::Set;

/// Eighths of a turn round the crowd, the least first.
const TURNS: [f32; 8] = [0.0, 1.0, -1.0, 2.0, -2.0, 3.0, -3.0, 4.0];
/// Shares of the usual distance. The least are for rooms.
const REACHES: [f32; 4] = [1.0, 0.7, 0.45, 0.25];
/// A view is good enough if it has this share of what the best one sees. A lamp post is no reason to move.
const ENOUGH: f32 = 0.8;
/// Metres over the ground, where a face is.
const FACE: f32 = 1.5;

/// `usual`, or the nearest place like it from which about as much as from any is seen of where the groups start.
pub(crate) fn clear_position(set: &Set, starts: &[Aabb], usual: Vec3, aim: Vec3) -> Vec3 {
    let walls = Triangles::new(set.triangles().collect());
    let shares = [0.1, 0.3, 0.5, 0.7, 0.9];
    let spread = |start: &Aabb| {
        let (low, size) = (start.min.with_y(start.centre().y + FACE), start.size());
        shares.into_iter().flat_map(move |x| shares.map(|z| low + size * Vec3::new(x, 0.0, z)))
    };
    let faces: Vec<_> = starts.iter().flat_map(spread).collect();
    let seen_from = |from: Vec3| {
        let is_seen =
            |face: &&Vec3| walls.cast(from, (**face - from).normalize_or(Vec3::Y), face.distance(from)).is_none();
        (from, faces.iter().filter(is_seen).count() as f32)
    };
    let round = |reach: f32| TURNS.map(|turn| aim + Quat::from_rotation_y(turn * TAU / 8.0) * (usual - aim) * reach);
    let views: Vec<_> = REACHES.into_iter().flat_map(round).map(seen_from).collect();
    let best = views.iter().map(|view| view.1).fold(0.0, f32::max);
    views.iter().find(|view| view.1 >= ENOUGH * best).map_or(usual, |view| view.0)
}
