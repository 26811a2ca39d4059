//! Text for pictures, in a fixed pitch.

use image::RgbImage;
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

/// Darkens a strip along the bottom, and writes at both ends of it. The left gives way if there is no room.
pub fn burn_in(picture: &mut RgbImage, left: &str, right: &str) {
    let (width, height) = (picture.width() as usize, picture.height() as usize);
    let scale = (height / 500).max(1);
    let (columns, top) =
        ((width / scale / LETTER[0]).saturating_sub(2), height.saturating_sub(scale * (LETTER[1] + 4)));
    picture.as_mut()[3 * width * top..].iter_mut().for_each(|channel| *channel /= 5);
    let room = columns.saturating_sub(right.chars().count() + 1);
    letter(format!(" {left:<room$.room$} {right}").chars(), |[x, y], ink| {
        for at in 0..scale * scale {
            let pixel = picture
                .get_pixel_mut_checked((scale * x + at % scale) as u32, (top + scale * (y + 2) + at / scale) as u32);
            pixel
                .into_iter()
                .flat_map(|pixel| &mut pixel.0)
                .for_each(|channel| *channel = (*channel).max((255.0 * ink) as u8));
        }
    });
}
