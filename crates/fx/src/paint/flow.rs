//! Dense optical flow, from coarse to fine. At each size, pixels try their neighbours' motion, which keeps the edges of
//! things, and then the method of Lucas and Kanade finds the fraction of a pixel.

use glam::{IVec2, Vec2, Vec3A, Vec4};

use super::{Image, Plane};

/// The smallest image that is matched is no narrower. Pixels.
const COARSEST: i32 = 12;
/// A squared difference of colour above this is more likely another surface than a small shift.
const OUTLIER: f32 = 0.01;
/// The squared slope of colour under which a window says less than its neighbours do. It is about that of grain.
const FAINT: f32 = 1e-4;
/// A neighbour's motion is taken only if it leaves under this share of the mismatch, so that grain moves nothing.
const BETTER: f32 = 0.85;
const GRAIN: f32 = 0.002;
pub(super) const WAYS: [IVec2; 4] = [IVec2::X, IVec2::Y, IVec2::NEG_X, IVec2::NEG_Y];

/// For each pixel of one image, the way to the same point in another.
pub(super) type Flow = Plane<Vec2>;

pub(super) fn estimate(from: &Image, to: &Image) -> Flow {
    let mut flow = if from.size.min_element() < 2 * COARSEST {
        Plane::from_fn(from.size, |_| Vec2::ZERO)
    } else {
        let coarse = estimate(&from.halved(), &to.halved());
        let finer = Plane::from_fn(from.size, |at| coarse.at(at.as_vec2() * 0.5) * 2.0);
        refine(&finer, from, to)
    };
    for reach in [7, 3] {
        flow = borrow(flow, reach, from, to);
        flow = median(&refine(&flow, from, to));
    }
    flow
}

/// How far the colours around each pixel are from those that `way` leads to.
pub(super) fn mismatch(from: &Image, to: &Image, radius: i32, way: impl Fn(IVec2) -> Vec2 + Sync) -> Plane<f32> {
    let apart = |at: IVec2| (from.get(at) - to.at(at.as_vec2() + way(at))).abs().element_sum() / 3.0;
    Plane::from_fn(from.size, apart).blurred(radius)
}

/// Gives each pixel the motion of one that is `reach` away, where that fits better.
fn borrow(flow: Flow, reach: i32, from: &Image, to: &Image) -> Flow {
    let own = mismatch(from, to, 2, |at| flow.get(at));
    let others = WAYS.map(|way| (way * reach, mismatch(from, to, 2, |at| flow.get(at + way * reach))));
    Plane::from_fn(flow.size, |at| {
        let mut best = (IVec2::ZERO, own.get(at) * BETTER - GRAIN);
        for (way, cost) in &others {
            if cost.get(at) < best.1 {
                best = (*way, cost.get(at));
            }
        }
        flow.get(at + best.0)
    })
}

/// The slopes of an image at a pixel, to the right and down, and what is left of its colour after a shift.
#[inline]
pub(super) fn linearised(from: &Image, to: &Image, at: IVec2, way: Vec2) -> (Vec3A, Vec2) {
    let target = at.as_vec2() + way;
    if !to.contains(target) {
        return Default::default();
    }
    let [x, y] = [IVec2::X, IVec2::Y].map(|step| (from.get(at + step) - from.get(at - step)) * 0.5);
    let left: Vec4 = from.get(at) - to.at(target);
    let weight = OUTLIER / (OUTLIER + left.length_squared());
    (Vec3A::new(x.dot(x), x.dot(y), y.dot(y)) * weight, Vec2::new(x.dot(left), y.dot(left)) * weight)
}

/// Solves a symmetric system of two equations, whose diagonal has `damping` added.
#[inline]
pub(super) fn solve(slopes: Vec3A, pull: Vec2, damping: f32) -> Vec2 {
    let (xx, xy, yy) = (slopes.x + damping, slopes.y, slopes.z + damping);
    Vec2::new(yy * pull.x - xy * pull.y, xx * pull.y - xy * pull.x) / (xx * yy - xy * xy).max(damping * damping)
}

/// One step of least squares over the window around each pixel.
fn refine(flow: &Flow, from: &Image, to: &Image) -> Flow {
    let terms = Plane::from_fn(flow.size, |at| {
        let (way, (slopes, pull)) = (flow.get(at), linearised(from, to, at, flow.get(at)));
        let held = Vec2::new(slopes.x * way.x + slopes.y * way.y, slopes.y * way.x + slopes.z * way.y);
        Terms(slopes, pull + held + way * FAINT)
    });
    let terms = terms.blurred(2);
    Plane::from_fn(flow.size, |at| {
        let (Terms(slopes, pull), way) = (terms.get(at), flow.get(at));
        way + (solve(slopes, pull, FAINT) - way).clamp_length_max(1.5)
    })
}

/// Both sides of a pixel's equations, which add up over a window.
#[derive(Clone, Copy, Default)]
pub(super) struct Terms(pub Vec3A, pub Vec2);

impl std::ops::Add for Terms {
    type Output = Self;

    #[inline]
    fn add(self, other: Self) -> Self {
        Self(self.0 + other.0, self.1 + other.1)
    }
}

impl std::ops::Mul<f32> for Terms {
    type Output = Self;

    #[inline]
    fn mul(self, share: f32) -> Self {
        Self(self.0 * share, self.1 * share)
    }
}

/// Of three across, and then of three down.
fn median(flow: &Flow) -> Flow {
    let along = |flow: &Flow, way: IVec2| {
        Plane::from_fn(flow.size, |at| {
            let [a, b, c] = [at - way, at, at + way].map(|at| flow.get(at));
            a.min(b).max(a.max(b).min(c))
        })
    };
    along(&along(flow, IVec2::X), IVec2::Y)
}
