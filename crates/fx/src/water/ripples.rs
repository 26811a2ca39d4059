//! Wave particles. Those that are born together stay on a circle, so each brood is kept, and summed, as one ring.

use glam::Vec2;
use walla_base::math::ease;
use walla_render::Lattice;

/// A ring reaches so many wavelengths to either side of its crest.
const TRAIN: f32 = 1.25;

/// How all the ripples of some water behave.
#[derive(Clone, Copy, Debug)]
pub struct Ripples {
    /// Multiplies their height.
    pub strength: f32,
    /// From crest to crest. Metres.
    pub length: f32,
    /// Metres a second.
    pub speed: f32,
    /// How long they last. Seconds.
    pub life: f32,
}

/// The wave particles that leave one point at one moment.
#[derive(Clone, Copy, Debug)]
pub struct Ring {
    /// When.
    pub frame: f64,
    /// Where, in plan.
    pub centre: Vec2,
    /// Of its crest at first. It is negative where water is drawn down. Metres.
    pub height: f32,
}

impl Ripples {
    /// How far from its centre a ring of some age reaches.
    pub(super) fn reach(&self, age: f32) -> f32 {
        self.speed * age + TRAIN * self.length
    }

    /// Adds a ring of some age to the heights of a lattice, as far as that can show it.
    pub(super) fn add_to(&self, heights: &mut [f32], lattice: &Lattice, ring: &Ring, age: f32) {
        let shown = (0.6 * self.length / lattice.cell - 1.0).min(1.0);
        if shown <= 0.0 || age <= 0.0 || age >= self.life {
            return;
        }
        let (crest, half) = (self.speed * age, TRAIN * self.length);
        // Its energy is shared along an ever longer circle.
        let faded =
            ease(crest / (0.25 * self.length)) * (1.0 - age / self.life).powi(2) / (1.0 + crest / self.length).sqrt();
        let (height, outer) = (self.strength * ring.height * faded * shown, crest + half);
        let (inner, [columns, rows]) =
            ((crest - half).max(0.0), lattice.within([ring.centre - outer, ring.centre + outer]));
        let centre = (ring.centre - lattice.corner) / lattice.cell;
        for z in rows.filter(|_| !columns.is_empty()) {
            let down = ((z as f32 - centre.y) * lattice.cell).powi(2);
            let [near, far] = [inner, outer].map(|radius| (radius * radius - down).max(0.0).sqrt() / lattice.cell);
            let ends = [-far, -near, near, far].map(|aside| ((centre.x + aside + 1.0) as usize).min(lattice.side));
            for run in [ends[0]..ends[1], ends[2]..ends[3]] {
                for (x, own) in (run.start as i32..).zip(&mut heights[z * lattice.side..][run]) {
                    let away = (((x as f32 - centre.x) * lattice.cell).powi(2) + down).sqrt();
                    *own += height * train(((away - crest) / half).powi(2));
                }
            }
        }
    }
}

/// A crest, with a trough and a low crest to either side, by the square of the share of [`TRAIN`] from its middle. It is
/// zero where a cosine would be, and has none so that its loop goes in SIMD lanes.
#[inline]
fn train(squared: f32) -> f32 {
    let zeros = [0.25, 0.75].map(|waves: f32| 1.0 - squared * (TRAIN / waves).powi(2));
    zeros[0] * zeros[1] * (1.0 - squared).max(0.0).powi(5)
}
