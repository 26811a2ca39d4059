//! How a hair scatters light, seen from too far to tell where across it a ray fell.
//!
//! Its lobes are Marschner's (2003): a white highlight off the cuticle, a coloured one from inside, and light that goes
//! through. A fourth, for the core that fur has, scatters all around. Each is a logistic curve in the sine of the angle along
//! the hair, times one in the angle around it, cut to its range. So each has an integral of exactly one, and can be drawn.

use std::f32::consts::{PI, TAU};

use glam::Vec3;

/// The tilt of the cuticle's scales, as a sine.
const TILT: f32 = 0.06;
/// For each lobe: its shift along the hair in tilts, its spread along it in those of the highlight, and its spread around.
const LOBES: [(f32, f32, f32); 3] = [(2.0, 1.0, 0.8), (-3.0, 2.0, 0.6), (-1.0, 1.5, 0.4)];
/// The shares of the light that enters the hair: for the second lobe, the third, and the core.
const SHARES: [f32; 3] = [0.14, 0.2, 0.66];

/// A logistic curve about a middle, within `-reach..reach`.
#[derive(Clone, Copy, Default)]
struct Bell {
    middle: f32,
    spread: f32,
    /// The whole curve's integral up to the low end, and over the range.
    low: f32,
    mass: f32,
}

impl Bell {
    fn new(middle: f32, spread: f32, reach: f32) -> Self {
        let [low, high] = [-reach, reach].map(|end| (1.0 + ((middle - end) / spread).exp()).recip());
        Self { middle, spread, low, mass: high - low }
    }

    fn at(&self, x: f32) -> f32 {
        let fall = (-(x - self.middle).abs() / self.spread).exp();
        fall / (self.spread * self.mass * (1.0 + fall) * (1.0 + fall))
    }

    fn draw(&self, even: f32) -> f32 {
        self.middle - self.spread * ((self.low + even * self.mass).recip() - 1.0).ln()
    }
}

static AROUND: std::sync::LazyLock<[Bell; 3]> =
    std::sync::LazyLock::new(|| LOBES.map(|lobe| Bell::new(0.0, lobe.2, PI)));

/// A hair as seen from one direction.
#[derive(Clone, Copy, Default)]
pub(crate) struct Fibre {
    /// Toward the viewer across the hair, the other way across, and along it.
    axes: [Vec3; 3],
    along: [Bell; 3],
    /// What each lobe scatters, the core last.
    weights: [Vec3; 4],
    chances: [f32; 4],
}

impl Fibre {
    /// `color` is about what a thick coat of it looks like, once light has gone from hair to hair.
    pub fn new(tangent: Vec3, view: Vec3, color: Vec3, roughness: f32) -> Self {
        let sine = view.dot(tangent).clamp(-1.0, 1.0);
        let toward = (view - tangent * sine).try_normalize().unwrap_or_else(|| tangent.any_orthonormal_vector());
        let spread = 0.01 + 0.35 * roughness * roughness;
        let along =
            LOBES.map(|(shift, wider, _)| Bell::new((shift * TILT - sine).clamp(-1.0, 1.0), spread * wider, 1.0));
        let reflected = 0.045 + 0.2 * (1.0 - (1.0 - sine * sine).sqrt()).powi(3);
        // One scattering has to keep more than the coat does, since light meets several hairs before it leaves.
        let color = color.clamp(Vec3::ZERO, Vec3::ONE);
        let body = color * 2.6 / (color * 1.6 + 1.0) * (1.0 - reflected);
        let weights = [Vec3::splat(reflected), body * SHARES[0], body * SHARES[1], body * SHARES[2]];
        let total: f32 = weights.iter().map(|weight| weight.element_sum()).sum();
        let chances = weights.map(|weight| weight.element_sum() / total);
        Self { axes: [toward, tangent.cross(toward), tangent], along, weights, chances }
    }

    /// The share of even light from all around that reaches the viewer.
    pub fn albedo(&self) -> Vec3 {
        self.weights.iter().sum()
    }

    /// The light scattered from a direction, with its cosine, and the density with which `draw` gives it.
    pub fn reflect(&self, to_light: Vec3) -> (Vec3, f32) {
        let [x, y, sine] = self.axes.map(|axis| axis.dot(to_light));
        let (round, around) = (y.atan2(x).abs(), &*AROUND);
        let lobe = |at: usize, round: f32| self.along[at].at(sine) * around[at].at(round);
        // The core sends a little more back than on, as a pale rod does.
        let core = (1.0 + 0.5 * x) / (2.0 * TAU);
        let lobes = [lobe(0, round), lobe(1, round), lobe(2, PI - round), core];
        let each = self.weights.iter().zip(self.chances).zip(lobes);
        each.fold((Vec3::ZERO, 0.0), |sum, ((weight, chance), lobe)| (sum.0 + weight * lobe, sum.1 + chance * lobe))
    }

    /// A direction from three even numbers.
    pub fn draw(&self, [height, turn, mut pick]: [f32; 3]) -> Vec3 {
        let lobe = self.chances[..3].iter().position(|chance| {
            pick -= chance;
            pick < 0.0
        });
        let [toward, across, tangent] = self.axes;
        let Some(lobe) = lobe else {
            let x = 2.0 * ((0.25 + 2.0 * height).sqrt() - 1.0);
            let ((sin, cos), ring) = ((TAU * turn).sin_cos(), (1.0 - x * x).max(0.0).sqrt());
            return toward * x + (across * cos + tangent * sin) * ring;
        };
        let sine = self.along[lobe].draw(height).clamp(-1.0, 1.0);
        let (sin, cos) = (AROUND[lobe].draw(turn) + if lobe == 2 { PI } else { 0.0 }).sin_cos();
        (toward * cos + across * sin) * (1.0 - sine * sine).sqrt() + tangent * sine
    }
}
