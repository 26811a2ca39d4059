//! The surfaces that share each pixel, for deep images, ID mattes and the matting of sprites.

use glam::Vec3;

use crate::Seen;

/// Samples of one surface that are within this share of their depth are one fragment.
const SAME_DEPTH: f32 = 0.02;

/// The part of a pixel that one surface covers.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Fragment {
    pub pixel: u32,
    /// With its material, unless it is the sky.
    pub surface: Option<(Seen, u32)>,
    pub depth: f32,
    pub cover: f32,
    /// Its part of the pixel's light, before any denoising.
    pub light: Vec3,
}

impl Fragment {
    /// Whether the two are of one surface, at about one depth.
    #[inline]
    pub fn is_like(&self, other: &Self) -> bool {
        self.surface == other.surface && (self.depth - other.depth).abs() <= SAME_DEPTH * other.depth
    }

    #[inline]
    pub fn absorb(&mut self, other: &Self) {
        (self.cover, self.light) = (self.cover + other.cover, self.light + other.light);
        self.depth += (other.depth - self.depth) * other.cover / self.cover;
    }

    #[inline]
    pub fn scaled(self, share: f32) -> Self {
        Self { cover: self.cover * share, light: self.light * share, ..self }
    }
}

/// Those of some pixels, in order.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Fragments {
    all: Vec<Fragment>,
    /// Where each finished pixel's end.
    ends: Vec<u32>,
}

impl Fragments {
    pub fn with_room(pixels: usize, fragments: usize) -> Self {
        Self { all: Vec::with_capacity(fragments), ends: Vec::with_capacity(pixels) }
    }

    /// Those that have been added since the last pixel was finished.
    #[inline]
    fn open(&mut self) -> &mut [Fragment] {
        &mut self.all[self.ends.last().map_or(0, |&end| end as usize)..]
    }

    /// Adds to the pixel that is being made, unless it covers nothing.
    #[inline]
    pub fn add(&mut self, part: Fragment) {
        if part.cover > 0.0 {
            match self.open().iter_mut().find(|own| own.is_like(&part)) {
                Some(own) => own.absorb(&part),
                None => self.all.push(Fragment { pixel: self.ends.len() as u32, ..part }),
            }
        }
    }

    #[inline]
    pub fn finish_pixel(&mut self) {
        if let several @ [_, _, ..] = self.open() {
            several.sort_unstable_by(|a, b| a.surface.cmp(&b.surface).then(a.depth.total_cmp(&b.depth)));
        }
        self.ends.push(self.all.len() as u32);
    }

    /// None, if that pixel has not been made.
    #[inline]
    pub fn at(&self, pixel: usize) -> &[Fragment] {
        let Some(&end) = self.ends.get(pixel) else { return &[] };
        &self.all[pixel.checked_sub(1).map_or(0, |before| self.ends[before] as usize)..end as usize]
    }

    pub fn all(&self) -> &[Fragment] {
        &self.all
    }

    pub fn by_pixel(&mut self) -> impl Iterator<Item = &mut [Fragment]> {
        self.all.chunk_by_mut(|a, b| a.pixel == b.pixel)
    }

    /// The share of a pixel that is neither sky nor holdout.
    pub fn alpha(&self, pixel: usize) -> f32 {
        self.at(pixel).iter().filter(|own| own.surface.is_some()).map(|own| own.cover).sum()
    }
}
