//! Images that stand for numbers, such as heights.

use std::path::Path;

use glam::{UVec2, Vec2};
use walla_base::Result;

/// Rounds of smoothing that take the terraces out of an image with few levels.
const SMOOTHINGS: usize = 12;

/// An image's brightness from 0 to 1, as it is stored: no colour curve is applied.
#[derive(Clone, Debug)]
pub struct GreyImage {
    /// Its width and height, each at least 1.
    pub size: UVec2,
    /// By rows, from the top.
    pub values: Vec<f32>,
    /// How many steps there are from black to white in its file.
    pub levels: u32,
}

/// Reads a PNG of 8 or 16 bits, or a JPEG.
pub fn read_grey(path: &Path) -> Result<GreyImage> {
    let image = walla_geom::images::read(path, "this image")?;
    let (width, height) = (image.width(), image.height());
    let is_deep = image.color().bytes_per_pixel() > image.color().channel_count();
    let values = image.into_luma16().iter().map(|&value| f32::from(value) / 65_535.0).collect();
    Ok(GreyImage { size: UVec2::new(width, height), values, levels: if is_deep { 65_535 } else { 255 } })
}

impl GreyImage {
    fn pixel(&self, at: UVec2) -> f32 {
        let at = at.min(self.size - 1);
        self.values[at.y as usize * self.size.x as usize + at.x as usize]
    }

    /// The value at a point of the unit square, whose corners are the corner pixels' centres. (0, 0) is the top left.
    pub fn at(&self, share: Vec2) -> f32 {
        let place = share.clamp(Vec2::ZERO, Vec2::ONE) * (self.size - 1).as_vec2();
        let (first, part) = (place.as_uvec2(), place.fract());
        let row = |at: UVec2| self.pixel(at) + (self.pixel(at + UVec2::X) - self.pixel(at)) * part.x;
        row(first) + (row(first + UVec2::Y) - row(first)) * part.y
    }

    /// Smooths it, moving no pixel by more than the half level that rounding may have.
    pub fn remove_terraces(&mut self) {
        let (stored, slack, size) = (self.values.clone(), 0.5 / self.levels as f32, self.size);
        for _ in 0..SMOOTHINGS {
            let smoothed = |(at, stored): (UVec2, &f32)| {
                let around = [UVec2::X, UVec2::Y].map(|way| self.pixel(at + way) + self.pixel(at.saturating_sub(way)));
                ((around[0] + around[1] + self.pixel(at)) / 5.0).clamp(stored - slack, stored + slack)
            };
            let places = (0..size.y).flat_map(|y| (0..size.x).map(move |x| UVec2::new(x, y)));
            self.values = places.zip(&stored).map(smoothed).collect();
        }
    }
}
