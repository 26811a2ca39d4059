//! Text for pictures, in a fixed pitch.

use noto_sans_mono_bitmap::{FontWeight, RasterHeight, get_raster, get_raster_width};

/// A letter's width and height in pixels.
pub const LETTER: [usize; 2] = [get_raster_width(FontWeight::Regular, RasterHeight::Size16), 16];

/// Gives `dot` each pixel of a line from its top left, and how much ink that has, from 0 to 1.
pub fn letter(line: impl Iterator<Item = char>, mut dot: impl FnMut([usize; 2], f32)) {
    let glyph = |letter: char| get_raster(letter, FontWeight::Regular, RasterHeight::Size16);
    for (glyph, left) in line.filter_map(|letter| glyph(letter).or(glyph('?'))).zip((0..).step_by(LETTER[0])) {
        for (row, y) in glyph.rows().zip(0..) {
            row.iter().zip(left..).for_each(|(&ink, x)| dot([x, y], f32::from(ink) / 255.0));
        }
    }
}
