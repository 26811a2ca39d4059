//! Whether two lists of points are one mesh in one order, and if not, which point is which.

use glam::Vec3;
use rayon::prelude::*;
use walla_geom::{BoxTree, Mesh};

use crate::surface::{sides, spread_of};

/// A point has changed places if each of its edges is this many times as long as at rest,
const WILD: f32 = 5.0;
/// and longer than this share of the mesh's size. Lips and lids part by more than five times their gap, but not so far.
const FAR: f32 = 0.15;
/// A point that is within this share of the size from another is at the same place.
const SAME_PLACE: f32 = 1e-3;

fn points_of(meshes: &[&Mesh]) -> Vec<Vec3> {
    meshes.iter().flat_map(|mesh| mesh.points()).copied().collect()
}

fn length(points: &[Vec3], [a, b]: [u32; 2]) -> f32 {
    points[a as usize].distance(points[b as usize])
}

/// The first pose that has points far from all their neighbours, the first such point, and how many there are. The
/// poses may have another unit than the meshes.
pub fn out_of_order(meshes: &[&Mesh], poses: &[Vec<Vec3>]) -> Option<[usize; 3]> {
    let (rest, mut sides) = (points_of(meshes), sides(meshes.iter().copied()));
    sides.iter_mut().for_each(|side| side.sort_unstable());
    sides.sort_unstable();
    sides.dedup();
    let size = spread_of(&rest).1;
    let limits: Vec<_> = sides.iter().map(|&side| (WILD * length(&rest, side) / size).max(FAR).powi(2)).collect();
    let mut degrees = vec![0u32; rest.len()];
    sides.as_flattened().iter().for_each(|&point| degrees[point as usize] += 1);
    let check = |(at, pose): (usize, &Vec<Vec3>)| {
        let (square, mut wild) = (spread_of(pose).1.powi(2), Vec::new());
        for (&[a, b], limit) in sides.iter().zip(&limits) {
            if pose[a as usize].distance_squared(pose[b as usize]) > limit * square {
                wild.extend([a, b]);
            }
        }
        let is_mostly_wild = 2 * wild.len() > sides.len();
        wild.sort_unstable();
        let lost =
            wild.chunk_by(|a, b| a == b).filter(|own| is_mostly_wild || own.len() as u32 == degrees[own[0] as usize]);
        let lost: Vec<_> = lost.map(|own| own[0] as usize).collect();
        lost.first().map(|&first| [at, first, lost.len()])
    };
    poses.par_iter().enumerate().find_map_first(check)
}

/// For each point of some meshes, the one of other meshes that is in its place; or none, unless each of both has one.
/// Both lists of points are in one pose. Of several in one place, it is the one whose neighbours are in the same places too.
pub fn find_points((own, points): (&[&Mesh], &[Vec3]), (other, places): (&[&Mesh], &[Vec3])) -> Option<Vec<u32>> {
    let reach = (SAME_PLACE * spread_of(places).1).powi(2);
    let around = |meshes: &[&Mesh], count: usize| {
        let mut all = vec![Vec::new(); count];
        for [a, b] in sides(meshes.iter().copied()).into_iter().map(|side| side.map(|end| end as usize)) {
            all[a].push(b);
            all[b].push(a);
        }
        all
    };
    let (ours, theirs) = (around(own, points.len()), around(other, places.len()));
    let [here, there] = [points, places].map(|all| BoxTree::of_points(all.iter().copied()));
    let is_covered = |(place, near): (&Vec3, &Vec<usize>)| {
        near.is_empty() || points[here.nearest(*place, |at| points[at]).0].distance_squared(*place) <= reach
    };
    let find = |(&point, near): (&Vec3, &Vec<usize>)| {
        let mut best = (f32::INFINITY, None);
        there.near(point, reach, |at| {
            let gap = |own: &usize| {
                theirs[at].iter().fold(f32::MAX, |least, &other| places[other].distance(points[*own]).min(least))
            };
            let apart = point.distance(places[at]);
            let score = apart
                + 0.01 * near.iter().map(gap).fold(f32::MAX, f32::min).min(1.0)
                + 1e-3 * near.iter().map(gap).sum::<f32>().min(1.0);
            best = if apart * apart <= reach && score < best.0 { (score, Some(at as u32)) } else { best };
            reach
        });
        best.1
    };
    places.iter().zip(&theirs).all(is_covered).then(|| points.iter().zip(&ours).map(find).collect())?
}
