//! The animals' clips: gaits from their footfalls, and ways to stand.

use std::f32::consts::TAU;

use rayon::prelude::*;
use walla_anim::RawClip;

use super::frame::Frame;
use super::motion::{Bearing, Footwork, keyed};
use crate::spline::{hump, through};

/// One stride that loops, for an animal of a horse's size.
pub struct Gait {
    name: &'static str,
    /// Metres a second.
    speed: f32,
    /// At 24 a second.
    frames: usize,
    /// The share of the stride at which the left fore, right fore, left hind and right hind feet land.
    landings: [f32; 4],
    /// The share of the stride for which each stays down.
    duty: f32,
    /// How high the fore and the hind fetlocks are lifted. Metres.
    lift: [f32; 2],
    /// How far the body is let down, and how far each end of it rises and falls. Metres.
    bounce: [f32; 2],
    /// How far the neck is let down, how far it nods, and how far the tail is raised. Radians.
    carriage: [f32; 3],
}

/// Each hind foot, and then the fore foot on its side.
const WALK: [f32; 4] = [0.25, 0.75, 0.0, 0.5];
/// Diagonal pairs.
const TROT: [f32; 4] = [0.5, 0.0, 0.0, 0.5];
/// Three beats: a hind foot, the other with its diagonal, and the leading fore foot.
const CANTER: [f32; 4] = [0.26, 0.49, 0.0, 0.23];
/// Four beats that cross from the last hind foot to the fore foot opposite, as a horse's do.
const TRANSVERSE: [f32; 4] = [0.32, 0.48, 0.0, 0.14];
/// Four beats that go round the body, with a leap between the hind and the fore feet, as a deer's do.
const ROTARY: [f32; 4] = [0.55, 0.43, 0.0, 0.1];

#[rustfmt::skip]
const SHARED: [Gait; 5] = [
    Gait { name: "walk_slow", speed: 0.9, frames: 33, landings: WALK, duty: 0.66, lift: [0.09, 0.07], bounce: [0.025, 0.012], carriage: [0.38, 0.04, 0.0] },
    Gait { name: "walk", speed: 1.5, frames: 26, landings: WALK, duty: 0.61, lift: [0.12, 0.09], bounce: [0.04, 0.018], carriage: [0.3, 0.055, 0.05] },
    Gait { name: "trot_slow", speed: 2.6, frames: 18, landings: TROT, duty: 0.44, lift: [0.2, 0.15], bounce: [0.035, 0.022], carriage: [0.12, 0.015, 0.25] },
    Gait { name: "trot", speed: 3.8, frames: 17, landings: TROT, duty: 0.38, lift: [0.29, 0.2], bounce: [0.045, 0.032], carriage: [0.08, 0.02, 0.45] },
    Gait { name: "canter", speed: 6.0, frames: 14, landings: CANTER, duty: 0.3, lift: [0.38, 0.26], bounce: [0.035, 0.075], carriage: [0.2, 0.12, 0.75] },
];

#[rustfmt::skip]
pub const HORSE_GAITS: [Gait; 2] = [
    Gait { name: "gallop", speed: 9.3, frames: 12, landings: TRANSVERSE, duty: 0.245, lift: [0.48, 0.36], bounce: [0.065, 0.06], carriage: [0.4, 0.14, 1.05] },
    Gait { name: "gallop_fast", speed: 13.0, frames: 11, landings: TRANSVERSE, duty: 0.205, lift: [0.54, 0.42], bounce: [0.09, 0.05], carriage: [0.52, 0.14, 1.2] },
];

#[rustfmt::skip]
pub const DEER_GAITS: [Gait; 2] = [
    Gait { name: "gallop", speed: 9.0, frames: 14, landings: ROTARY, duty: 0.21, lift: [0.52, 0.44], bounce: [0.02, 0.11], carriage: [0.25, 0.1, 1.3] },
    Gait { name: "gallop_fast", speed: 12.5, frames: 12, landings: ROTARY, duty: 0.19, lift: [0.56, 0.48], bounce: [0.05, 0.09], carriage: [0.42, 0.1, 1.4] },
];

/// A wolf trots level, with its head low and its paws close to the ground.
#[rustfmt::skip]
pub const WOLF_GAITS: [Gait; 5] = [
    Gait { name: "trot_slow", speed: 2.6, frames: 18, landings: TROT, duty: 0.46, lift: [0.14, 0.11], bounce: [0.05, 0.015], carriage: [0.34, 0.015, 0.25] },
    Gait { name: "trot", speed: 3.9, frames: 16, landings: TROT, duty: 0.4, lift: [0.19, 0.15], bounce: [0.07, 0.02], carriage: [0.36, 0.02, 0.5] },
    Gait { name: "canter", speed: 6.0, frames: 14, landings: CANTER, duty: 0.3, lift: [0.28, 0.22], bounce: [0.07, 0.06], carriage: [0.34, 0.08, 0.75] },
    Gait { name: "gallop", speed: 9.5, frames: 13, landings: ROTARY, duty: 0.22, lift: [0.42, 0.38], bounce: [0.09, 0.07], carriage: [0.38, 0.08, 1.0] },
    Gait { name: "gallop_fast", speed: 14.0, frames: 11, landings: ROTARY, duty: 0.185, lift: [0.5, 0.46], bounce: [0.12, 0.06], carriage: [0.45, 0.08, 1.1] },
];

/// The clips of an animal that will be scaled by `size`. A smaller one strides more quickly, as a pendulum swings.
/// Its own gaits take the place of the shared ones of their names.
pub fn clips(frame: &Frame, own: &[Gait], size: f32) -> Vec<RawClip> {
    let shared = SHARED.par_iter().filter(|gait| own.iter().all(|other| other.name != gait.name));
    let going = shared.chain(own).map(|gait| {
        let frames = libm::roundf(gait.frames as f32 * size.sqrt()) as usize;
        keyed(gait.name, frame, frames, |phase| gait.bearing(phase))
    });
    let graze = |phase: f32| grazing(frame.grazing, phase);
    let stands: [(_, _, &(dyn Fn(f32) -> Bearing + Sync)); 3] =
        [("idle", 168, &waiting), ("idle_look", 216, &looking_about), ("graze", 192, &graze)];
    let standing = stands.par_iter().map(|&(name, frames, act)| keyed(name, frame, frames, act));
    standing.chain(going).collect()
}

/// 1 at `peak`, and so many times in a cycle.
fn wave(phase: f32, peak: f32, times: f32) -> f32 {
    libm::cosf(TAU * times * (phase - peak))
}

impl Gait {
    fn bearing(&self, phase: f32) -> Bearing {
        let ([sink, bounce], [neck, nod, tail]) = (self.bounce, self.carriage);
        let stride = self.speed * self.frames as f32 / 24.0;
        let is_even = (self.landings[0] - self.landings[1]).abs() == 0.5;
        // Each end is lowest as its legs bear most, but in a walk it vaults over them.
        let middle = |pair: usize| {
            let [left, right] = [self.landings[pair], self.landings[pair + 1]];
            0.5 * self.duty + if is_even { left } else { left.midpoint(right) }
        };
        let (times, vaults) = (if is_even { 2.0 } else { 1.0 }, if self.duty > 0.5 { 1.0 } else { -1.0 });
        // A runner's two ends keep nearer in time than its feet do, or it would rock like a toy.
        let together = if is_even { 0.0 } else { 0.12 * (middle(0) - middle(2)) };
        let peaks = [middle(0) - together, middle(2) + together];
        let nodding = wave(phase, if self.duty > 0.5 { self.landings[0] + 0.2 } else { middle(0) + 0.04 }, times);
        let foot = |leg: usize| Footwork {
            phase: (phase - self.landings[leg]).rem_euclid(1.0),
            duty: self.duty,
            sweep: stride * self.duty,
            // A runner's hind feet land far under it, and its fore feet leave far behind the shoulder.
            ahead: if leg < 2 { -0.015 * self.speed.min(6.0) } else { 0.03 + 0.012 * self.speed.min(6.0) },
            lift: self.lift[leg / 2],
        };
        Bearing {
            gone: stride * phase,
            rise: peaks.map(|peak| vaults * bounce * wave(phase, peak, times) - sink),
            gather: if is_even { 0.0 } else { 0.17 * wave(phase, -0.03, 1.0) },
            neck: neck + nod * nodding,
            head: -0.65 * neck - 0.5 * nod * nodding,
            look: if is_even { 0.6 * nod * wave(phase, 0.4, 1.0) } else { 0.0 },
            tail: [0.0, 1.0, 2.0, 3.0].map(|at| {
                let streaming = tail * [0.25, 0.85, 1.05, 1.05][at as usize];
                streaming + (0.02 + 0.03 * at) * tail.min(1.0) * 1.6 * wave(phase, middle(2) + 0.15 * at / times, times)
            }),
            swish: [0.0, 1.0, 2.0, 3.0].map(|at| (0.04 + 0.025 * at) * wave(phase, 0.1 * at, 1.0)),
            ears: [0.25 * tail; 2],
            feet: [0, 1, 2, 3].map(foot),
        }
    }
}

/// Square on its feet but for a little stagger, breathing, and with a swish of the tail about `swish`.
fn standing(phase: f32, swish: f32, stagger: [f32; 4]) -> Bearing {
    let flick = |at: f32| {
        let late = (phase - swish - 0.012 * at) / 0.24;
        (0.2 + 0.2 * at) * hump(late) * libm::sinf(2.0 * TAU * late) + 0.02 * wave(phase, 0.05 * at, 2.0)
    };
    Bearing {
        gone: 0.012 * wave(phase, 0.3, 1.0),
        rise: [0.003 * wave(phase, 0.0, 2.0) - 0.004, -0.006],
        swish: [0.0, 1.0, 2.0, 3.0].map(flick),
        feet: stagger.map(|ahead| Footwork { ahead: ahead - 0.012 * wave(phase, 0.3, 1.0), ..Footwork::STILL }),
        ..Bearing::default()
    }
}

fn waiting(phase: f32) -> Bearing {
    let neck = through(&[(0.0, 0.2), (0.2, 0.24), (0.42, 0.36), (0.6, 0.34), (0.75, 0.15), (1.0, 0.2)], phase);
    Bearing {
        neck,
        head: -0.5 * neck + 0.09 * hump((phase - 0.62) / 0.1),
        look: through(&[(0.0, 0.0), (0.3, -0.12), (0.6, -0.1), (0.8, 0.08), (1.0, 0.0)], phase),
        ears: [0.9 * hump((phase - 0.15) / 0.25), 0.8 * hump((phase - 0.7) / 0.12)],
        ..standing(phase, 0.35, [0.04, -0.03, -0.06, 0.07])
    }
}

fn looking_about(phase: f32) -> Bearing {
    let look =
        [(0.0, 0.0), (0.08, 0.0), (0.18, 0.8), (0.4, 0.72), (0.55, -0.2), (0.64, -0.6), (0.82, -0.55), (0.95, 0.0)];
    let neck = through(&[(0.0, 0.1), (0.16, -0.1), (0.42, -0.06), (0.55, 0.12), (0.7, -0.02), (1.0, 0.1)], phase);
    Bearing {
        neck,
        head: -0.08,
        look: through(&look, phase),
        ears: [0.7 * hump((phase - 0.52) / 0.3), 0.9 * hump((phase - 0.05) / 0.35)],
        ..standing(phase, 0.7, [-0.03, 0.03, 0.05, -0.08])
    }
}

/// It tears at the grass in short tugs, and works from side to side.
fn grazing([neck, head]: [f32; 2], phase: f32) -> Bearing {
    let tug = wave(phase, 0.0, 9.0) * (0.5 + 0.5 * wave(phase, 0.1, 2.0));
    Bearing {
        rise: [-0.075, -0.004],
        neck: neck + 0.012 * tug + 0.03 * wave(phase, 0.6, 1.0),
        head: head - neck + 0.045 * tug,
        look: 0.16 * wave(phase, 0.25, 1.0),
        ears: [0.8 * hump((phase - 0.3) / 0.1), 0.8 * hump((phase - 0.8) / 0.14)],
        ..standing(phase, 0.5, [0.2, -0.18, -0.1, 0.1])
    }
}
