//! An animal's body as one signed distance, and which joints move each point of it.

use glam::Vec3;
use walla_anim::JointId;
use walla_base::math::ease_between;

use super::frame::{CHEST, EARS, FORE, Frame, HEAD, HIND, HIPS, JOINTS, NECK, SPINE, TAIL};
use crate::sculpt::field::{carve, crossing, join, left, meet, rod};
use crate::sculpt::net::Net;
use crate::sculpt::surface::{Stuff, Surface};

/// Joints that move a vertex.
pub const INFLUENCES: usize = 4;

/// A muscle or a bone: rods through (x, y, z, radius) on the left side, whose width is squeezed.
pub struct Lump {
    /// Its width over its depth.
    pub width: f32,
    /// The fillet with which it joins those before it. If this is negative, it is carved out of them.
    pub soft: f32,
    pub links: &'static [[f32; 4]],
}

pub const fn lump(width: f32, soft: f32, links: &'static [[f32; 4]]) -> Lump {
    Lump { width, soft, links }
}

fn sculpt(lumps: &[Lump], point: Vec3) -> f32 {
    lumps.iter().fold(10.0, |all, lump| {
        let squeeze = Vec3::new(1.0 / lump.width, 1.0, 1.0);
        let link = |&[x, y, z, radius]: &[f32; 4]| (Vec3::new(x, y, z) * squeeze, radius);
        let rods = lump.links.windows(2).map(|pair| rod(point * squeeze, link(&pair[0]), link(&pair[1])));
        let own = rods.fold(f32::INFINITY, f32::min) * lump.width.sqrt();
        if lump.soft < 0.0 { carve(all, own, -lump.soft) } else { join(all, own, lump.soft) }
    })
}

/// One kind of animal, as tall as a horse whatever it is.
pub struct Flesh {
    pub frame: Frame,
    /// With the neck.
    pub trunk: &'static [Lump],
    pub head: &'static [Lump],
    pub fore: &'static [Lump],
    pub hind: &'static [Lump],
    /// The height of a hoof, and its radius at the ground and at the top.
    pub hoof: [f32; 3],
}

impl Flesh {
    pub fn head(&self, point: Vec3) -> f32 {
        sculpt(self.head, left(point))
    }

    /// The fore legs, or the hind.
    fn leg(&self, is_fore: bool, point: Vec3) -> f32 {
        let (lumps, joint) = if is_fore { (self.fore, FORE[0][5]) } else { (self.hind, HIND[0][4]) };
        let ([height, wide, narrow], at) = (self.hoof, self.frame.at(joint));
        let tread = (at.with_y(0.0) + Vec3::Z * (self.frame.toe - wide), wide);
        let cone = rod(left(point), tread, (at.with_y(height) - Vec3::Z * 0.008, narrow));
        meet(join(sculpt(lumps, left(point)), cone, 0.008), -point.y, 0.006)
    }

    pub fn distance(&self, point: Vec3) -> f32 {
        let trunk = join(sculpt(self.trunk, left(point)), self.head(point), 0.045);
        join(trunk, self.leg(point.z > 0.0, point), 0.06)
    }

    /// The skin. It is finer at the head, which is looked at most.
    pub fn surface(&self, triangles: usize) -> Surface {
        let face = self.frame.at(HEAD) + Vec3::new(0.0, -0.15, 0.2);
        let lens = |at: Vec3| face + (at - face) * (1.0 - 0.5 * ease_between(1.5, 0.5, at.distance(face)));
        let net = Net {
            cell: 0.016,
            inside: Vec3::new(0.0, 1.2, 0.0),
            lens: &lens,
            within: &|_| true,
            is_even: false,
            triangles,
            paint: Stuff::Fur.into(),
        };
        net.mesh(|point| self.distance(point))
    }

    /// The point of the skin that is seen from `outside` toward a point within, raised by `proud`.
    pub fn on_skin(&self, inside: Vec3, outside: Vec3, proud: f32) -> Vec3 {
        crossing(|point| self.distance(point) - proud, inside, outside)
    }
}

/// A weight for every joint, and for a few more that carry tack.
pub struct Weights(pub [f32; JOINTS + 4]);

impl Weights {
    pub fn only(joint: usize) -> Self {
        Self(std::array::from_fn(|other| f32::from(other == joint)))
    }

    /// Hands a share of one joint's weight to another.
    pub fn pass(&mut self, from: usize, to: usize, share: f32) {
        let moved = self.0[from] * share;
        self.0[from] -= moved;
        self.0[to] += moved;
    }

    /// Hands weight down a chain, across the plane that halves the angle at each joint, and within its blend of that.
    fn along(&mut self, frame: &Frame, point: Vec3, chain: &[usize], blends: &[f32]) {
        for (at, blend) in (1..chain.len()).zip(blends) {
            let (here, before) = (frame.at(chain[at]), frame.at(chain[at - 1]));
            let after = chain.get(at + 1).map_or(here, |&next| frame.at(next));
            let way = ((here - before).normalize() + (after - here).normalize_or_zero()).with_x(0.0).normalize();
            self.pass(chain[at - 1], chain[at], ease_between(-blend, *blend, (point - here).dot(way)));
        }
    }

    pub fn trunk(flesh: &Flesh, point: Vec3) -> Self {
        let (frame, mut weights) = (&flesh.frame, Self::only(HIPS));
        for (before, joint) in [HIPS, SPINE[0], SPINE[1]].into_iter().zip(SPINE) {
            weights.pass(before, joint, ease_between(-0.2, 0.2, point.z - frame.at(joint).z));
        }
        let beyond = (point - frame.at(NECK[0])).dot(Vec3::new(0.0, 0.62, 0.78));
        weights.pass(CHEST, NECK[0], ease_between(-0.14, 0.24, beyond));
        weights.along(frame, point, &NECK, &[0.17, 0.14]);
        // The jaw hangs back under the neck, so no plane parts the two.
        let head = ease_between(-0.05, 0.05, sculpt(flesh.trunk, left(point)) - flesh.head(point));
        let head = head * ease_between(0.25, 0.1, flesh.head(point));
        NECK.into_iter().for_each(|joint| weights.pass(joint, HEAD, head));
        weights
    }

    pub fn body(flesh: &Flesh, point: Vec3) -> Self {
        let (frame, is_fore, side) = (&flesh.frame, point.z > 0.0, usize::from(point.x < 0.0));
        let nearer = ease_between(-0.11, 0.11, sculpt(flesh.trunk, left(point)) - flesh.leg(is_fore, point));
        let top = frame.at(if is_fore { FORE[0][0] } else { HIND[0][0] }).y;
        let leg = nearer * ease_between(top + 0.14, top - 0.3, point.y) * ease_between(-0.02, 0.09, point.x.abs());
        let leg = leg.max(ease_between(0.82, 0.7, point.y));
        let mut weights = Self::trunk(flesh, point);
        weights.0.iter_mut().for_each(|weight| *weight *= 1.0 - leg);
        let (chain, blends): (&[usize], &[f32]) = if is_fore {
            (&FORE[side], &[0.14, 0.11, 0.035, 0.025, 0.015])
        } else {
            (&HIND[side], &[0.2, 0.06, 0.025, 0.015])
        };
        weights.0[chain[0]] = leg;
        // Only height orders the bones of a zigzag: the buttock is far behind the stifle.
        for (pair, &blend) in chain.windows(2).zip(blends) {
            weights.pass(pair[0], pair[1], ease_between(blend, -blend, point.y - frame.at(pair[1]).y));
        }
        weights
    }

    pub fn head(_: &Flesh, _: Vec3) -> Self {
        Self::only(HEAD)
    }

    pub fn ear(flesh: &Flesh, point: Vec3) -> Self {
        let (mut weights, ear) = (Self::only(HEAD), EARS[usize::from(point.x < 0.0)]);
        weights.pass(HEAD, ear, ease_between(0.0, 0.05, point.distance(flesh.frame.at(ear))));
        weights
    }

    pub fn tail(flesh: &Flesh, point: Vec3) -> Self {
        let mut weights = Self::only(HIPS);
        weights.along(&flesh.frame, point, &[HIPS, TAIL[0], TAIL[1], TAIL[2], TAIL[3]], &[0.05, 0.1, 0.14, 0.14]);
        weights
    }

    /// The joints that count most, with weights that sum to 1.
    pub fn strongest(&self) -> [(JointId, f32); INFLUENCES] {
        let mut all: Vec<_> = (0..).map(JointId).zip(self.0.map(|weight| (weight - 0.004).max(0.0))).collect();
        all.sort_by(|a, b| b.1.total_cmp(&a.1));
        let whole: f32 = all[..INFLUENCES].iter().map(|each| each.1).sum();
        std::array::from_fn(|at| (all[at].0, all[at].1 / whole))
    }
}
