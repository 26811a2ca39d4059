//! Which of the scattered copies a picture has.

use glam::{Quat, Vec3};
use rayon::prelude::*;
use walla_base::Result;
use walla_render::{Forest, Instance};

use super::{Kit, Solid};
use crate::eye::Eye;

/// The most triangles that all copies have between them, on a GPU and on a software driver.
const TRIANGLES: [usize; 2] = [10_000_000, 1_000_000];
/// A copy that is out of the picture by less than so many of its radii may cast a shadow into it.
const SHADOW: f32 = 2.0;

/// The mesh of one forest.
pub struct Kind {
    pub solid: Solid,
    triangles: usize,
    /// Of a ball about its origin.
    radius: f32,
}

impl Kind {
    pub fn new(kit: &Kit, Forest { set, .. }: &Forest) -> Result<Self> {
        let (solid, bounds) = (Solid::new(kit, set, Vec3::ZERO, false)?, set.bounds());
        Ok(Self { solid, triangles: set.triangles().count(), radius: bounds.reach() })
    }
}

/// For each forest, the copies that are drawn, with how the wind has them turned. They are the largest in the picture, and none
/// is under a pixel. It also says whether any more than those were left out.
pub fn chosen<'a>(
    kit: &Kit,
    (forests, kinds): (&'a [Forest], &[Kind]),
    (eye, frame): (&Eye, f64),
) -> (Vec<Vec<(&'a Instance, Quat)>>, bool) {
    let (sides, pixel, mut all) = (eye.sides(), eye.pixel(), Vec::new());
    for (at, (forest, kind)) in forests.iter().zip(kinds).enumerate() {
        all.par_extend(forest.copies.par_iter().filter_map(|own| {
            let (near, radius) = (own.position - eye.position(), kind.radius * own.scale.abs());
            let (size, outside) =
                (radius / near.length(), sides.iter().map(|side| -side.dot(near)).fold(0.0, f32::max));
            (2.0 * size > pixel && outside < SHADOW * radius).then_some((
                if outside < radius { size } else { 0.25 * size },
                at,
                own,
            ))
        }));
    }
    all.par_sort_by(|a, b| b.0.total_cmp(&a.0));
    let swaying: Vec<_> = forests.iter().map(|own| own.sway.as_ref().map(|sway| sway.at(frame))).collect();
    let (mut each, mut left) = (vec![Vec::new(); forests.len()], TRIANGLES[usize::from(kit.gpu.is_software())]);
    let mut is_capped = false;
    for (_, at, own) in all {
        match left.checked_sub(kinds[at].triangles) {
            Some(rest) => {
                left = rest;
                each[at].push((own, swaying[at].as_ref().map_or(own.turn, |swaying| swaying.turn(own))));
            }
            None => is_capped = true,
        }
    }
    (each, is_capped)
}
