//! Removes noise from sky light, bounce light and the wide edges of sun shadows.
//!
//! Textures, outlines and sharp shadows never pass through a blur, so a figure a few pixels tall stays as sharp as it
//! was traced.

pub(crate) mod oidn;
mod planes;
mod shadows;
mod soft;

use fearless_simd::Level;
use glam::Vec3;

use crate::film::Exposure;

pub(crate) use soft::{Sums, soft_light};

/// The picture, row by row, from the film's sharp light and each pixel's sums. A pixel is `pixel_width` wide at one
/// metre.
pub(crate) fn denoise(
    level: Level,
    size: [usize; 2],
    exposures: &[Exposure],
    sums: impl Fn([usize; 2]) -> Sums + Sync,
    pixel_width: f32,
) -> Vec<Vec3> {
    let soft = soft_light(level, size, &sums, pixel_width);
    let shades = shadows::shades(level, size, |at @ [x, y]| (exposures[y * size[0] + x], sums(at).position()));
    let pixel = |((exposure, soft), shade): ((&Exposure, Vec3), f32)| {
        exposure.light() + exposure.albedo() * soft + exposure.sun() * (exposure.shade()[0] - shade)
    };
    exposures.iter().zip(soft).zip(shades).map(pixel).collect()
}
