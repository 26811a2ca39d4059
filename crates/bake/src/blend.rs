//! The weights of one point.

use glam::{Affine3A, Vec3, Vec3A};

/// No point has more bones than this.
pub const MOST_INFLUENCES: usize = 16;

/// Bones, each once, with weights above zero.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Blend {
    len: u16,
    bones: [u16; MOST_INFLUENCES],
    weights: [f32; MOST_INFLUENCES],
}

impl Blend {
    /// All on one bone.
    pub fn rigid(bone: usize) -> Self {
        [(bone, 1.0)].into_iter().collect()
    }

    /// How many bones it has.
    pub fn len(&self) -> usize {
        self.len.into()
    }

    /// Each bone with its weight.
    #[inline(always)]
    pub fn iter(&self) -> impl Iterator<Item = (usize, f32)> + Clone {
        self.bones[..self.len()].iter().zip(&self.weights).map(|(&bone, &weight)| (bone.into(), weight))
    }

    /// Adds to a bone's weight. A bone too many is added to the lightest, so that the sum is kept.
    pub fn add(&mut self, bone: usize, weight: f32) {
        let known = self.iter().position(|each| each.0 == bone);
        match known {
            _ if weight <= 0.0 => {}
            Some(at) => self.weights[at] += weight,
            None if self.len() < MOST_INFLUENCES => {
                let at = self.len();
                (self.bones[at], self.weights[at], self.len) = (bone as u16, weight, self.len + 1);
            }
            None => self.weights.iter_mut().min_by(|a, b| a.total_cmp(b)).into_iter().for_each(|own| *own += weight),
        }
    }

    /// The sum of its weights.
    pub fn total(&self) -> f32 {
        self.iter().map(|each| each.1).sum()
    }

    /// The bone of the greatest weight.
    pub fn heaviest(&self) -> usize {
        self.iter().max_by(|a, b| a.1.total_cmp(&b.1)).map_or(0, |each| each.0)
    }

    /// The mean of its bones' moves.
    #[inline]
    pub fn matrix(&self, moves: &[Affine3A]) -> Affine3A {
        self.iter().fold(Affine3A::ZERO, |sum, (bone, weight)| Affine3A {
            matrix3: sum.matrix3 + moves[bone].matrix3 * weight,
            translation: sum.translation + moves[bone].translation * weight,
        })
    }

    /// Where a point goes.
    #[inline]
    pub fn point(&self, moves: &[Affine3A], point: Vec3) -> Vec3 {
        self.iter().map(|(bone, weight)| moves[bone].transform_point3a(point.into()) * weight).sum::<Vec3A>().into()
    }
}

impl FromIterator<(usize, f32)> for Blend {
    fn from_iter<T: IntoIterator<Item = (usize, f32)>>(all: T) -> Self {
        let mut blend = Self::default();
        all.into_iter().for_each(|(bone, weight)| blend.add(bone, weight));
        blend
    }
}
