//! Finds and checks the files that other files name.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use image::{ColorType, DynamicImage};
use walla_base::{Diagnostic, Place, Result, files};
use walla_geom::{Texture, Wrap, images, srgb_from_linear};

/// Stands for a tile's number in an image's name.
pub(crate) const UDIM: &str = "<UDIM>";

/// The file that `named` means in the file at `from`. Exporters write Windows separators, other letter case and
/// folders of another machine, so a file of that name beside `from` is the last resort.
pub(crate) fn side_file(from: &Path, named: &str) -> PathBuf {
    let folder = from.parent().unwrap_or(Path::new(""));
    let written = folder.join(named.replace('\\', "/"));
    if written.is_file() {
        return written;
    }
    let name = written.file_name().unwrap_or_default();
    let search = |folder: &Path| {
        let entries = std::fs::read_dir(Path::new(".").join(folder)).ok()?;
        let found = entries.flatten().map(|entry| entry.file_name()).filter(|found| found.eq_ignore_ascii_case(name));
        found.min().map(|found| folder.join(found))
    };
    written.parent().and_then(search).or_else(|| search(folder)).unwrap_or(written)
}

/// What an image's values mean.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Holds {
    /// Walla keeps these in sRGB.
    Color,
    /// Normals, roughness and the like, which stay as they are.
    Numbers,
}

/// An image as a PNG or a JPEG, which every renderer reads. Those two keep their bytes.
pub(crate) fn checked_image(bytes: Vec<u8>, holds: Holds) -> Result<Arc<Vec<u8>>> {
    if bytes.starts_with(b"\x89PNG") || bytes.starts_with(b"\xFF\xD8\xFF") {
        return Ok(Arc::new(bytes));
    }
    let mut image = images::decode(&bytes, "this image")?;
    if matches!(image.color(), ColorType::Rgb32F | ColorType::Rgba32F) {
        let mut linear = image.into_rgba32f();
        let colors = linear.pixels_mut().filter(|_| holds == Holds::Color).flat_map(|pixel| &mut pixel.0[..3]);
        colors.for_each(|value| *value = srgb_from_linear(value.clamp(0.0, 1.0)));
        image = DynamicImage::from(linear).into_rgba16().into();
    }
    images::png(&image).map(Arc::new)
}

/// Reads an image that is laid once over a surface.
pub fn read_texture(path: &Path) -> Result<Texture> {
    let encoded = checked_image(files::read(path)?, Holds::Color).map_err(|error| error.or_at(&Place::file(path)))?;
    Ok(Texture::new(files::stem(path), encoded, [Wrap::Clamp; 2]))
}

/// The images that `named` means in the file at `from`, each with its tile's number if the name holds `<UDIM>`.
pub(crate) fn named_images(from: &Path, named: &str) -> Vec<(Option<u16>, PathBuf)> {
    let Some(at) = named.to_ascii_uppercase().find(UDIM) else { return vec![(None, side_file(from, named))] };
    let tile =
        |tile: u16| (Some(tile), side_file(from, &format!("{}{tile}{}", &named[..at], &named[at + UDIM.len()..])));
    let found: Vec<_> = (1001..=1100).map(tile).filter(|(_, file)| file.is_file()).collect();
    if found.is_empty() { vec![tile(1001)] } else { found }
}

/// Reads the image or the UDIM set that `named` means in the file at `from`.
pub(crate) fn read_named(from: &Path, named: &str, wrap: [Wrap; 2], holds: Holds) -> Result<Texture> {
    let images = named_images(from, named);
    let read = |path: &Path| checked_image(files::read(path)?, holds);
    let ((tile, first), rest) = (&images[0], &images[1..]);
    let more = rest.iter().map(|(tile, path)| Ok((tile.unwrap_or_default(), read(path)?)));
    let stem = files::stem(first);
    let name = tile.and_then(|tile| stem.rsplit_once(&tile.to_string())).map_or(&stem[..], |(name, _)| name);
    let texture = Texture::new(name.trim_end_matches(['.', '_']), read(first)?, wrap);
    Ok(Texture { tile: *tile, more_tiles: more.collect::<Result<_>>()?, ..texture })
}

/// The warning for a texture that is left out.
pub(crate) fn left_out(name: &str, error: &walla_base::Error) -> Diagnostic {
    let why = error.diagnostics().first().map_or("", |first| &first.cause);
    Diagnostic::warning(format!("the texture {name:?} is left out: {why}"))
}
