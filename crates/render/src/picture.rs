//! A finished frame, and its files.

use std::path::Path;
use std::sync::LazyLock;

use glam::Vec3;
use image::codecs::png::{CompressionType, FilterType, PngEncoder};
use image::{ExtendedColorType, ImageEncoder};
use walla_base::files::AtomicFile;
use walla_base::{Diagnostic, Place, Random, Result};
use walla_geom::{linear_from_srgb, srgb_from_linear};

use crate::{Backing, Layers, Pairing};

/// The view transform's slope through the shadows, in stops for each stop.
const CONTRAST: f32 = 1.45;
/// Where the view transform puts middle grey, 0.18.
const DISPLAY_GREY: f32 = 0.18;
/// The share of grey mixed into a colour before the curve, so that bright colours pale toward white as on film.
const CROSSTALK: f32 = 0.08;
const CURVE_STEPS: usize = 4096;

/// The view transform, for a shader that has to match it: its crosstalk, its contrast, and what a channel that is raised
/// to that is at half of white.
pub fn view_curve() -> [f32; 3] {
    [CROSSTALK, CONTRAST, 0.18f32.powf(CONTRAST) * (1.0 / DISPLAY_GREY - 1.0)]
}

/// The curve in sRGB, by the root of `x / (x + 1)`.
static CURVE: LazyLock<Vec<f32>> = LazyLock::new(|| {
    let [.., knee] = view_curve();
    let at = |step: usize| {
        let share = (step as f32 / CURVE_STEPS as f32).powi(2).min(0.999_999);
        let raised = (share / (1.0 - share)).powf(CONTRAST);
        srgb_from_linear(raised / (raised + knee))
    };
    (0..CURVE_STEPS + 2).map(at).collect()
});

/// What a frame took. With several threads or a small budget, the last two vary from run to run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Stats {
    /// Agents present.
    pub agents: usize,
    /// Those whose bounds a ray entered.
    pub agents_deformed: usize,
    /// Those who have the geometry of another, and how many such others there are.
    pub twins: [usize; 2],
    /// Poses made: one for each agent and level, and more when the budget is short.
    pub deformations: usize,
    /// The most that the geometry cache held.
    pub peak_geometry_bytes: usize,
    /// Rays from the camera.
    pub camera_rays: u64,
    /// Sprites that were in view.
    pub sprites: usize,
    /// Hairs that were made, and those that they stand for.
    pub hairs: [u64; 2],
}

/// A finished frame.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Picture {
    /// Width and height.
    pub size: [u32; 2],
    /// The pixels of overscan beyond each side, and above and below.
    pub margin: [u32; 2],
    /// Linear Rec. 709 radiance with the exposure applied, row by row from the top left of the overscan.
    pub pixels: Vec<Vec3>,
    /// What lies behind, if anything is held out. The pixels are then the crowd alone, on black.
    pub backing: Option<Backing>,
    /// Its passes, if any were gathered.
    pub layers: Option<Layers>,
    /// What it took.
    pub stats: Stats,
}

impl Picture {
    /// Three sRGB bytes for each pixel inside the overscan, through the filmic view transform, dithered so that skies
    /// show no bands. A plate gets neither.
    pub fn to_display(&self) -> Vec<u8> {
        let bytes = |(at, index): (u32, u64)| {
            let color = self.pixels[at as usize];
            let (shown, dither) = match &self.backing {
                None => (display(color), Random::new(index).unit()),
                Some(backing) => {
                    let alpha = backing.shown(at as usize);
                    let crowd = display(color / alpha.max(1e-6)).map(linear_from_srgb) * alpha;
                    ((crowd + backing.behind(at as usize)).clamp(Vec3::ZERO, Vec3::ONE).map(srgb_from_linear), 0.5)
                }
            };
            shown.to_array().map(|channel| (channel * 255.0 + dither) as u8)
        };
        self.inside().zip(0..).flat_map(bytes).collect()
    }

    /// Writes it as it should be seen; see [`to_display`](Self::to_display).
    pub fn write_png(&self, path: &Path) -> Result<()> {
        self.write_pair(None, path)
    }

    /// The same, with the right eye if there is one. Over holdouts and no plate, one eye alone has its alpha.
    pub fn write_pair(&self, right: Option<(&Self, Pairing)>, path: &Path) -> Result<()> {
        let (mut width, mut bytes, mut kind) = (self.size[0], self.to_display(), ExtendedColorType::Rgb8);
        if let Some((right, pairing)) = right {
            (width, bytes) = pairing.join(width, [bytes, right.to_display()]);
        } else if let Some(backing) = self.backing.as_ref().filter(|own| own.plate.is_empty()) {
            let pixel = |at: u32| {
                let (at, own) = (at as usize, backing.shown(at as usize));
                // A shadow is black that covers as much as it darkens.
                let alpha = 1.0 - (1.0 - own) * backing.shade.get(at).map_or(1.0, |shade| shade.element_sum() / 3.0);
                let color = display(self.pixels[at] / own.max(1e-6)).map(linear_from_srgb) * (own / alpha.max(1e-6));
                color.map(srgb_from_linear).extend(alpha).to_array().map(|channel| (channel * 255.0 + 0.5) as u8)
            };
            (bytes, kind) = (self.inside().flat_map(pixel).collect(), ExtendedColorType::Rgba8);
        }
        let mut file = AtomicFile::create(path)?;
        PngEncoder::new_with_quality(&mut file, CompressionType::Fast, FilterType::Adaptive)
            .write_image(&bytes, width, self.size[1], kind)
            .map_err(|error| unwritten(path, error))?;
        file.commit()
    }

    /// The index of each pixel that is not overscan.
    fn inside(&self) -> impl Iterator<Item = u32> {
        let ([width, height], [left, top]) = (self.size, self.margin);
        (top..top + height).flat_map(move |y| (left..left + width).map(move |x| y * (width + 2 * left) + x))
    }
}

pub(crate) fn unwritten(path: &Path, error: impl std::fmt::Display) -> Diagnostic {
    Diagnostic::error(format!("cannot write this picture: {error}")).at(Place::file(path))
}

/// The filmic view transform: from linear light to sRGB, from 0 to 1.
fn display(color: Vec3) -> Vec3 {
    let color = color.clamp(Vec3::ZERO, Vec3::splat(1e6));
    let mixed = color.lerp(Vec3::splat(color.element_sum() / 3.0), CROSSTALK);
    mixed.map(|channel| {
        let at = (channel / (channel + 1.0)).sqrt() * CURVE_STEPS as f32;
        let step = at as usize;
        CURVE[step] + (CURVE[step + 1] - CURVE[step]) * (at - step as f32)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_view_transform_keeps_black_and_grey_and_rolls_off_to_white() {
        assert_eq!(display(Vec3::ZERO), Vec3::ZERO);
        assert!((display(Vec3::splat(0.18)).x - srgb_from_linear(DISPLAY_GREY)).abs() < 1e-3);
        let ramp: Vec<f32> = (-40..24).map(|step| display(Vec3::splat((step as f32 / 4.0).exp2())).x).collect();
        assert!(ramp.is_sorted_by(|a, b| a < b) && ramp[63] < 1.0);
        assert!(display(Vec3::X * 1000.0).min_element() > 0.99);
    }
}
