//! Two eyes: parallel cameras whose pictures are shifted to meet at one distance, and the second made from the first.

use glam::Vec3;
use rayon::prelude::*;
use walla_base::series::quantile;

use crate::Picture;
use crate::fragments::Fragments;
use crate::passes::SKY_DEPTH;

/// Neighbours whose disparities differ by more pixels than this are not of one surface.
const TEAR: f32 = 0.9;

/// The two eyes at one frame. Lengths are metres.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Stereo {
    /// Between them.
    pub interocular: f32,
    /// The depth that lies on the screen.
    pub convergence: f32,
    /// Whether the camera is between them. Otherwise it is the left one.
    pub is_centred: bool,
    /// How the right one is made.
    pub second_eye: SecondEye,
    /// Multiplies the width of the lens.
    pub depth_of_field: f32,
    /// From 0 to 1: how far both see highlights as the camera itself would.
    pub shared_highlights: f32,
}

/// How the right eye is made.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SecondEye {
    /// As the left is.
    Traced,
    /// From the left's pixels, each moved by its depth. Only what the left does not see is traced.
    Warped,
    /// The same with one depth for all, the median.
    Flat,
}

impl Stereo {
    /// How far each eye is to the camera's right.
    pub(crate) fn offsets(&self) -> [f32; 2] {
        if self.is_centred { [-0.5, 0.5] } else { [0.0, 1.0] }.map(|share| share * self.interocular)
    }

    /// How far to the right of the left eye's the right eye sees a depth, on a plane one metre ahead. Behind the screen it is
    /// positive.
    pub fn parallax(&self, depth: f32) -> f32 {
        self.interocular * (self.convergence.recip() - depth.recip())
    }
}

/// For each pixel of the right eye, where along its row the left eye has it, unless it is a hole.
pub(crate) struct Warp {
    sources: Vec<Option<f32>>,
    width: usize,
}

impl Warp {
    /// `depths` are the left eye's, and a pixel is `pixel_width` wide at one metre.
    pub fn new(stereo: &Stereo, depths: &[f32], width: usize, pixel_width: f32) -> Self {
        let is_flat = stereo.second_eye == SecondEye::Flat;
        let median =
            is_flat.then(|| quantile(depths.iter().copied().filter(|&own| own < SKY_DEPTH), 0.5).unwrap_or(SKY_DEPTH));
        let row = |depths: &[f32]| {
            let shift = |x: usize| stereo.parallax(median.unwrap_or(depths[x])) / pixel_width;
            let mut nearest = vec![(f32::INFINITY, None); width];
            for x in 1..width {
                let [before, after] = [shift(x - 1), shift(x)];
                let [from, to] = [x as f32 - 1.0 + before, x as f32 + after];
                // At a tear the nearer side keeps its own pixel, and whatever it uncovers is a hole.
                let (from, to, first) = match after - before {
                    ..=TEAR if after - before >= -TEAR => (from, to, x as f32 - 1.0),
                    ..0.0 => (to - 0.5, to, x as f32 - 0.5),
                    _ => continue,
                };
                let covered = nearest.iter_mut().enumerate().take(to.ceil() as usize).skip(from.ceil() as usize);
                for (target, own) in covered.filter(|(_, own)| after < own.0) {
                    *own = (after, Some(first + (x as f32 - first) * (target as f32 - from) / (to - from)));
                }
            }
            // The pixels beside a hole are blends of the two sides of an outline, which no longer meet there.
            let is_whole = move |x: usize, all: &[(f32, Option<f32>)]| {
                all[x.saturating_sub(1)..width.min(x + 2)].iter().all(|own| own.1.is_some())
            };
            (0..width).map(move |x| nearest[x].1.filter(|_| is_whole(x, &nearest)))
        };
        Self { sources: depths.par_chunks(width).flat_map_iter(row).collect(), width }
    }

    pub fn holes(&self) -> Vec<bool> {
        self.sources.iter().map(Option::is_none).collect()
    }

    /// Fills all but the holes of the right eye from the left.
    pub fn fill(&self, left: &Picture, right: &mut Picture) {
        self.each(&mut right.pixels, |at| left.pixels[at], |light| light);
        if let Some((left, right)) = left.backing.as_ref().zip(right.backing.as_mut()) {
            self.each(&mut right.alpha, |at| Vec3::splat(left.alpha[at]), |alpha| alpha.x);
            self.each(&mut right.shade, |at| left.shade[at], |shade| shade);
        }
        let Some((from, to)) = left.layers.as_ref().zip(right.layers.as_mut()) else { return };
        let lights = to
            .groups
            .iter_mut()
            .zip(&from.groups)
            .chain([(&mut to.albedo, &from.albedo), (&mut to.normal, &from.normal)]);
        lights.for_each(|(to, from)| self.each(to, |at| from[at], |own| own));
        for (to, from) in [(&mut to.alpha, &from.alpha), (&mut to.ao, &from.ao)] {
            self.each(to, |at| Vec3::splat(from[at]), |own| own.x);
        }
        // What cannot be blended comes from the nearest pixel.
        let mut fragments = Fragments::with_room(self.sources.len(), from.fragments.all().len() * 9 / 8);
        for (at, source) in self.sources.iter().enumerate() {
            let source = source.map(|x| at - at % self.width + x.round() as usize);
            if let Some(source) = source {
                (to.depth[at], to.position[at], to.motion[at]) =
                    (from.depth[source], from.position[source], from.motion[source]);
            }
            let own = source.map_or_else(|| to.fragments.at(at), |source| from.fragments.at(source));
            own.iter().for_each(|&own| fragments.add(own));
            fragments.finish_pixel();
            to.alpha[at] = if own.is_empty() { to.alpha[at] } else { fragments.alpha(at) };
        }
        to.fragments = fragments;
        to.reconcile(&right.pixels);
    }

    /// A Catmull-Rom curve keeps the picture sharp, and is held between its two nearest pixels so that it does not ring.
    fn each<T: Send>(&self, to: &mut [T], from: impl Fn(usize) -> Vec3 + Sync, kept: impl Fn(Vec3) -> T + Sync) {
        to.par_iter_mut().zip(&self.sources).enumerate().for_each(|(at, (to, source))| {
            let Some(source) = source else { return };
            let (row, t) = (at - at % self.width, source.fract());
            let [a, b, c, d] =
                [0, 1, 2, 3].map(|step| from(row + (*source as usize + step).saturating_sub(1).min(self.width - 1)));
            let bend = ((b + b - a - c) * (1.0 - t) + (c + c - b - d) * t) * (0.5 * t * (1.0 - t));
            *to = kept((b.lerp(c, t) + bend).clamp(b.min(c), b.max(c)));
        });
    }
}

/// How two eyes are shown in one image.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pairing {
    /// The left alone.
    Left,
    /// The left, and then the right.
    SideBySide,
    /// For red and cyan glasses.
    Anaglyph,
}

impl Pairing {
    /// The width and the sRGB bytes of two pictures of some width.
    pub(crate) fn join(self, width: u32, [left, right]: [Vec<u8>; 2]) -> (u32, Vec<u8>) {
        match self {
            Self::Left => (width, left),
            Self::SideBySide => {
                let rows = left.chunks(3 * width as usize).zip(right.chunks(3 * width as usize));
                (2 * width, rows.flat_map(|(left, right)| [left, right]).flatten().copied().collect())
            }
            // The red eye sees brightness, or red things would be bright in it and black in the other.
            Self::Anaglyph => {
                let grey = |own: &[u8]| {
                    ((77 * u32::from(own[0]) + 150 * u32::from(own[1]) + 29 * u32::from(own[2])) >> 8) as u8
                };
                (
                    width,
                    left.chunks(3)
                        .zip(right.chunks(3))
                        .flat_map(|(left, right)| [grey(left), right[1], right[2]])
                        .collect(),
                )
            }
        }
    }
}
