//! Where each pixel of a frame lies in a key.

use glam::{IVec2, Vec2, Vec3};

use super::flow::{Terms, WAYS, linearised, mismatch, solve};
use super::link::Link;
use super::plane::taps;
use super::{Frame, Image, Plane};

/// Neighbours whose ways to the key differ by more are on two surfaces, and are never blended. Pixels.
const TORN: f32 = 1.5;
/// The difference of colour at which two patches are as likely to be two things as one.
const ALIKE: f32 = 0.045;
/// The squared slope of colour that a patch needs to correct half of its drift in one frame.
const FIRM: f32 = 1e-3;

/// For each pixel, the way to its place in the key, and from 0 to 1 how sure it is that the key shows it.
pub(super) struct Trail(pub Plane<Vec3>);

fn alike(mismatch: f32) -> f32 {
    1.0 / (1.0 + (mismatch / ALIKE).powi(4))
}

impl Trail {
    /// That of the key itself.
    pub fn new(key: &Image) -> Self {
        Self(Plane::from_fn(key.size, |_| Vec3::Z))
    }

    /// That of the next frame away from the key. `link` leads from that `frame` to this one, and `key` is unpainted.
    pub fn step(&self, link: &Link, frame: &Frame, key: &Image) -> Self {
        let mut next = self.followed(link);
        for reach in [9, 3] {
            next = next.recovered(reach, &frame.image, key);
        }
        if frame.vectors.is_some() { next } else { next.steadied(&frame.image, key) }
    }

    /// From 0 to 1: how much each pixel looks like its place in the key.
    pub fn likeness(&self, image: &Image, key: &Image) -> Plane<f32> {
        let apart = mismatch(image, key, 1, |at| self.way(at));
        Plane::from_fn(image.size, |at| alike(apart.get(at)))
    }

    #[inline]
    fn way(&self, at: IVec2) -> Vec2 {
        self.0.get(at).truncate()
    }

    fn followed(&self, link: &Link) -> Self {
        Self(Plane::from_fn(link.size, |at| {
            let (way, is_seen) = (link.get(at).truncate(), link.get(at).z);
            let around = taps(at.as_vec2() + way);
            let nearest = around.iter().fold(around[0], |best, &own| if own.1 > best.1 { own } else { best });
            let (mut sum, mut total) = (Vec3::ZERO, 0.0);
            for (tap, share) in around {
                if self.way(tap).distance_squared(self.way(nearest.0)) < TORN * TORN {
                    (sum, total) = (sum + self.0.get(tap) * share, total + share);
                }
            }
            let mean = sum / total;
            (way + mean.truncate()).extend(mean.z * is_seen)
        }))
    }

    /// What comes out from behind something may well be in the key, beside what is beside it now. So each pixel that
    /// is lost, or looks wrong, tries the ways of those `reach` from it, and is as sure as the best looks right.
    fn recovered(&self, reach: i32, image: &Image, key: &Image) -> Self {
        let apart = mismatch(image, key, 1, |at| self.way(at));
        Self(Plane::from_fn(image.size, |at| {
            let own = self.0.get(at);
            if own.z > 0.9 && apart.get(at) < ALIKE {
                return own;
            }
            let cost = |way: Vec2| {
                let patch = (0..9).map(|tap| at + IVec2::new(tap % 3, tap / 3) - 1);
                let sum: f32 = patch.map(|at| (image.get(at) - key.at(at.as_vec2() + way)).abs().element_sum()).sum();
                if key.contains(at.as_vec2() + way) { sum / 27.0 } else { 1.0 }
            };
            // What was followed here is given up only for something far better, since the light may have changed.
            let now = cost(own.truncate());
            let bar = if own.z > 0.9 { (0.4 * now).min(0.5 * ALIKE) } else { now };
            let mut best = (own.truncate().extend(own.z.max(alike(1.5 * now))), bar);
            for other in WAYS.map(|way| self.0.get(at + way * reach)).into_iter().filter(|other| other.z > 0.5) {
                let cost = cost(other.truncate());
                if cost < best.1 {
                    best = (other.truncate().extend(alike(1.5 * cost)), cost);
                }
            }
            best.0
        }))
    }

    /// Errors of flow add up from frame to frame. Matching against the key itself takes them out.
    fn steadied(&self, image: &Image, key: &Image) -> Self {
        let terms = Plane::from_fn(image.size, |at| {
            let (slopes, pull) = linearised(image, key, at, self.way(at));
            Terms(slopes, pull) * self.0.get(at).z
        });
        let terms = terms.blurred(2);
        Self(Plane::from_fn(image.size, |at| {
            let Terms(slopes, pull) = terms.get(at);
            self.0.get(at) + solve(slopes, pull, FIRM).clamp_length_max(0.5).extend(0.0)
        }))
    }
}
