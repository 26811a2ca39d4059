//! Sixteen example poses, with the bones' moves in each.

use fearless_simd::prelude::*;
use fearless_simd::{Simd, f32x16};
use glam::Vec3;
use walla_anim::Rigid;

use super::lanes::{LANES, Lanes, Move, Vector, plus, times};
use crate::surface::spread_of;
use crate::{Blend, Surface};

/// Each pose is kept about its own centre and in units of the surface's size, as the rest pose is. A long walk then
/// costs no precision, and no tolerance has a unit.
pub(super) struct Block {
    /// Which they are. Spare lanes repeat the last.
    pub poses: Vec<usize>,
    /// 1 in the lanes that are not spare.
    pub counts: Lanes,
    pub points: Vec<[Lanes; 3]>,
    pub moves: Vec<Move>,
    centres: Vec<Vec3>,
}

impl Block {
    pub fn new(surface: &Surface, all: &[Vec<Vec3>], poses: &[usize]) -> Self {
        let centres: Vec<_> = poses.iter().map(|&pose| spread_of(&all[pose]).0).collect();
        let lanes: [_; LANES] = std::array::from_fn(|lane| lane.min(poses.len() - 1));
        let (lanes, scale) = (lanes.map(|lane| (&all[poses[lane]], centres[lane])), surface.size.recip());
        let gathered = |&source: &u32| {
            let places = lanes.map(|(pose, centre)| (pose[source as usize] - centre) * scale);
            [0, 1, 2].map(|axis| Lanes(places.map(|place| place[axis])))
        };
        Self {
            poses: poses.to_vec(),
            counts: Lanes(std::array::from_fn(|lane| f32::from(lane < poses.len()))),
            points: surface.sources.iter().map(gathered).collect(),
            moves: Vec::new(),
            centres,
        }
    }

    /// Adds a bone, from its move in each of all the poses. With none it follows the poses' centres.
    pub fn add_bone(&mut self, surface: &Surface, moves: &[Rigid]) {
        self.moves.push(Move::new(|lane| {
            let lane = lane.min(self.poses.len() - 1);
            moves.get(self.poses[lane]).map_or(Rigid::IDENTITY, |&own| Rigid {
                translation: (own.point(surface.centre) - self.centres[lane]) / surface.size,
                ..own
            })
        }));
    }

    /// The bones' moves in a lane, in the files' space.
    pub fn moves_in(&self, surface: &Surface, lane: usize) -> Vec<Rigid> {
        let outside = |Rigid { rotation, translation }| Rigid {
            rotation,
            translation: translation * surface.size + self.centres[lane] - rotation * surface.centre,
        };
        self.moves.iter().map(|own| outside(own.in_lane(lane))).collect()
    }

    /// Where the skin puts a point.
    #[inline(always)]
    pub fn skinned<S: Simd>(&self, simd: S, blend: &Blend, rest: Vector<S>) -> Vector<S> {
        let mut sum = [f32x16::splat(simd, 0.0); 3];
        for (bone, weight) in blend.iter() {
            sum = plus(sum, times(self.moves[bone].point(simd, rest), f32x16::splat(simd, weight)));
        }
        sum
    }
}
