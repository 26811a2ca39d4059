//! Decodes and encodes images. `image`'s codecs are generic, so each other place that named them would compile them again.

use std::io::Cursor;
use std::path::Path;

use image::codecs::png::PngEncoder;
use image::{ColorType, DynamicImage, ImageDecoder, ImageFormat, ImageReader, Limits};
use walla_base::{Diagnostic, Error, Place, Result, files, limits};

fn unreadable(what: &str, why: impl std::fmt::Display) -> Error {
    Diagnostic::error(format!("cannot read {what}: {why}")).into()
}

/// With its header read, and its size within the limit.
fn decoder<'a>(bytes: &'a [u8], what: &str) -> Result<impl ImageDecoder + use<'a>> {
    // A TGA has no signature.
    let format = image::guess_format(bytes).ok().filter(ImageFormat::reading_enabled);
    let mut reader = ImageReader::with_format(Cursor::new(bytes), format.unwrap_or(ImageFormat::Tga));
    // The default would refuse the largest image that is allowed, which has four floats a pixel.
    let mut most = Limits::no_limits();
    most.max_alloc = Some(16 * limits::IMAGE_SIDE.most.pow(2));
    reader.limits(most);
    let decoder = reader.into_decoder().map_err(|error| match format {
        Some(_) => unreadable(what, error),
        None => unreadable(what, "it is no PNG, JPEG, TGA, TIFF, BMP, WebP, HDR or EXR"),
    })?;
    let (width, height) = decoder.dimensions();
    if width.min(height) == 0 {
        return Err(unreadable(what, "it has no pixels"));
    }
    let within = limits::IMAGE_SIDE.check(width.max(height).into());
    within.map(|()| decoder).map_err(|error| unreadable(what, &error.diagnostics()[0].cause))
}

/// An image's width and height, and its channels. `what` is what an error calls it, such as `this plate`.
pub fn header(bytes: &[u8], what: &str) -> Result<([u32; 2], ColorType)> {
    decoder(bytes, what).map(|decoder| (decoder.dimensions().into(), decoder.color_type()))
}

/// Its pixels, unless it is over the limit.
pub fn decode(bytes: &[u8], what: &str) -> Result<DynamicImage> {
    DynamicImage::from_decoder(decoder(bytes, what)?).map_err(|error| unreadable(what, error))
}

/// The same from a file.
pub fn read(path: &Path, what: &str) -> Result<DynamicImage> {
    decode(&files::read(path)?, what).map_err(|error| error.or_at(&Place::file(path)))
}

/// An image of 8 or 16 bits as a PNG.
pub fn png(image: &DynamicImage) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let written = image.write_with_encoder(PngEncoder::new(&mut bytes));
    written.map(|()| bytes).map_err(|error| Diagnostic::error(format!("cannot make a PNG: {error}")).into())
}
