//! How well a baked rig matches poses.

use glam::Vec3;
use rayon::prelude::*;
use walla_rig::Character;

use crate::Surface;

/// An edge shorter than this share of the surface's size has no length to stretch.
const NO_LENGTH: f32 = 1e-4;
/// Poses are summed in runs of this many, whatever the number of threads.
const RUN: usize = 8;

/// A finished bake.
pub struct Baked {
    /// The rig, with the poses as its one clip.
    pub character: Character,
    /// Those of a bake that never saw some poses, on those. None if there were too few to spare any.
    pub held_out: Option<Errors>,
    /// The same without its correctives, if it has any.
    pub uncorrected: Option<Errors>,
    /// Those of the rig itself, on all the poses.
    pub fitted: Errors,
    /// How many of the files' points were welded to others.
    pub welded: usize,
}

/// Distances from the example poses.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Errors {
    /// How many poses.
    pub poses: usize,
    /// Over all of the files' points.
    pub rms: f32,
    /// The greatest.
    pub worst: f32,
    /// Which of the files' points has it, and in which pose.
    pub worst_at: [usize; 2],
    /// By what share the worst edge is longer than it is both at rest and in the example.
    pub stretch: f32,
    /// The root mean square at each of the files' points.
    pub by_point: Vec<f32>,
}

impl Errors {
    /// `both` gives the surface's points in a pose as they should be, and as they are.
    pub(crate) fn of(surface: &Surface, poses: &[usize], both: impl Fn(usize) -> [Vec<Vec3>; 2] + Sync) -> Self {
        let length = |points: &[Vec3], [a, b]: [u32; 2]| points[a as usize].distance_squared(points[b as usize]);
        let least = (NO_LENGTH * surface.size).powi(2);
        let rest: Vec<_> = surface.edges.iter().map(|&edge| length(&surface.rest, edge).max(least)).collect();
        let run = |poses: &[usize]| {
            let (mut squares, mut worst, mut stretch) = (vec![0.0f32; surface.rest.len()], (0.0, [0; 2]), 1.0f32);
            for &pose in poses {
                let [wanted, own] = both(pose);
                for (point, (sum, square)) in
                    squares.iter_mut().zip(wanted.iter().zip(&own).map(|(a, b)| a.distance_squared(*b))).enumerate()
                {
                    *sum += square;
                    worst = if square > worst.0 { (square, [surface.sources[point] as usize, pose]) } else { worst };
                }
                for (&edge, rest) in surface.edges.iter().zip(&rest) {
                    let now = length(&own, edge);
                    if now > stretch * rest {
                        stretch = stretch.max(now / rest.max(length(&wanted, edge)));
                    }
                }
            }
            (squares, worst, stretch)
        };
        let (mut squares, mut own) = (vec![0.0f64; surface.rest.len()], Self { poses: poses.len(), ..Self::default() });
        for batch in poses.chunks(32 * RUN) {
            for (more, worst, stretch) in batch.par_chunks(RUN).map(run).collect::<Vec<_>>() {
                squares.iter_mut().zip(more).for_each(|(sum, more)| *sum += f64::from(more) / poses.len() as f64);
                if worst.0.sqrt() > own.worst {
                    (own.worst, own.worst_at) = (worst.0.sqrt(), worst.1);
                }
                own.stretch = own.stretch.max(stretch.sqrt() - 1.0);
            }
        }
        let squares = surface.of_source.iter().map(|&point| squares[point as usize]);
        own.rms = (squares.clone().sum::<f64>() / squares.len() as f64).sqrt() as f32;
        own.by_point = squares.map(|square| square.sqrt() as f32).collect();
        own
    }
}
