//! Frames, their motion vectors and their keys, as numbered files.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::path::{Path, PathBuf};

use exr::prelude::{ReadChannels, ReadLayers, ReadSpecificChannel};
use glam::{IVec2, Vec3, Vec4};
use image::{ColorType, DynamicImage, Rgba32FImage};
use walla_base::{Diagnostic, Error, Place, Result, files};
use walla_geom::images;

use super::{Footage, Frame, Image, Plane};

const KINDS: [&str; 8] = ["png", "jpg", "jpeg", "tif", "tiff", "tga", "bmp", "webp"];

/// A folder of frames and one of keys, whose sizes and numbers have been checked.
pub struct Folders {
    /// Each with the EXR that has its vectors, if there is one.
    frames: Vec<(PathBuf, Option<PathBuf>)>,
    keys: BTreeMap<usize, PathBuf>,
    size: IVec2,
    /// Whether any key has alpha, and whether any has more than 8 bits.
    has_alpha: bool,
    is_deep: bool,
}

fn fault(path: &Path, cause: impl Into<String>) -> Diagnostic {
    Diagnostic::error(cause).at(Place::file(path))
}

fn unreadable(path: &Path, why: impl Display) -> Error {
    fault(path, format!("cannot read this image: {why}")).into()
}

/// The number that a name ends in. A dash is a minus only after a dot.
fn number(path: &Path) -> Option<i64> {
    let stem = files::stem(path);
    let name = stem.trim_end_matches(|letter: char| letter.is_ascii_digit());
    stem[name.len()..].parse().ok().map(|number: i64| if name.ends_with(".-") { -number } else { number })
}

fn numbered(folder: &Path) -> Result<BTreeMap<i64, PathBuf>> {
    let entries = folder.read_dir().map_err(|error| Diagnostic::io("read the folder", folder, &error))?;
    let mut paths: Vec<_> = entries.flatten().map(|entry| entry.path()).collect();
    paths.retain(|path| KINDS.contains(&&*files::extension(path)) && !files::stem(path).starts_with('.'));
    paths.sort();
    let mut all = BTreeMap::new();
    for (number, path) in paths.iter().filter_map(|path| Some((number(path)?, path))) {
        if let Some(other) = all.insert(number, path.clone()) {
            let error = fault(path, format!("this and {} are both frame {number}", other.display()));
            return Err(error.hint("keep one sequence in each folder").into());
        }
    }
    let hint = "they are named as shot.1001.png is, and are PNG, JPEG, TIFF, TGA, BMP or WebP";
    if all.is_empty() { Err(fault(folder, "this folder has no numbered images").hint(hint).into()) } else { Ok(all) }
}

fn header(path: &Path) -> Result<(IVec2, ColorType)> {
    let found = images::header(&files::read(path)?, "this image");
    let (size, channels) = found.map_err(|error| error.or_at(&Place::file(path)))?;
    Ok((size.map(|side| side as i32).into(), channels))
}

fn check_size(path: &Path, own: IVec2, size: IVec2) -> Result<()> {
    let cause = format!("this is {}×{}, but the first frame is {}×{}", own.x, own.y, size.x, size.y);
    if own == size { Ok(()) } else { Err(fault(path, cause).into()) }
}

/// The EXR beside a frame, if there is one and it has vectors.
fn vectors_beside(frame: &Path, size: IVec2) -> Result<Option<PathBuf>> {
    let Some(path) = Some(frame.with_extension("exr")).filter(|path| path.is_file()) else { return Ok(None) };
    let meta = exr::meta::MetaData::read_from_file(&path, false).map_err(|error| unreadable(&path, error))?;
    let has = |header: &exr::meta::header::Header, name: &str| header.channels.list.iter().any(|own| own.name == *name);
    let Some(header) = meta.headers.iter().find(|own| has(own, "motion.u") && has(own, "motion.v")) else {
        return Ok(None);
    };
    let shown = header.shared_attributes.display_window.size;
    check_size(&path, IVec2::new(shown.0 as i32, shown.1 as i32), size).map(|()| Some(path))
}

/// Those within the display window. One that is not finite counts as none.
fn read_vectors(path: &Path, size: IVec2) -> Result<Plane<Vec3>> {
    let channels = exr::prelude::read().no_deep_data().largest_resolution_level().specific_channels();
    let reader = channels.required("motion.u").required("motion.v").optional("Z", 0.0_f32).collect_pixels(
        |own, _| Plane { size: IVec2::new(own.0 as i32, own.1 as i32), values: vec![Vec3::ZERO; own.area()] },
        |plane: &mut Plane<Vec3>, at, (right, up, depth): (f32, f32, f32)| {
            let way = Some(Vec3::new(right, -up, depth.min(1e10))).filter(|way| way.is_finite());
            plane.values[at.1 * plane.size.x as usize + at.0] = way.unwrap_or_default();
        },
    );
    let image = reader.first_valid_layer().all_attributes().non_parallel().from_file(path);
    let image = image.map_err(|error| unreadable(path, error))?;
    let margin = image.attributes.display_window.position - image.layer_data.attributes.layer_position;
    Ok(Plane::from_fn(size, |at| image.layer_data.channel_data.pixels.get(at + IVec2::new(margin.0, margin.1))))
}

impl Folders {
    /// Reads every file's header. Without `uses_vectors`, any EXRs are passed over.
    pub fn open(frames: &Path, keys: &Path, uses_vectors: bool) -> Result<Self> {
        let all = Vec::from_iter(numbered(frames)?);
        let (first, last) = (all[0].0, all[all.len() - 1].0);
        if let Some(pair) = all.windows(2).find(|pair| pair[0].0 + 1 != pair[1].0) {
            let error = fault(frames, format!("frame {} is missing", pair[0].0 + 1));
            return Err(error.hint(format!("paint follows every frame from {first} to {last}")).into());
        }
        let size = header(&all[0].1)?.0;
        let mut own = Self { frames: Vec::new(), keys: BTreeMap::new(), size, has_alpha: false, is_deep: false };
        for (_, path) in all {
            check_size(&path, header(&path)?.0, size)?;
            let vectors = if uses_vectors { vectors_beside(&path, size)? } else { None };
            own.frames.push((path, vectors));
        }
        for (number, path) in numbered(keys)? {
            if !(first..=last).contains(&number) {
                let error = fault(&path, format!("this key is of frame {number}, which the shot does not have"));
                return Err(error.hint(format!("its frames are {first} to {last}")).into());
            }
            let (size, color) = header(&path)?;
            check_size(&path, size, own.size)?;
            own.has_alpha |= color.has_alpha();
            own.is_deep |= color.bytes_per_pixel() > color.channel_count();
            own.keys.insert((number - first) as usize, path);
        }
        Ok(own)
    }

    /// How many frames have motion vectors.
    pub fn with_vectors(&self) -> usize {
        self.frames.iter().filter(|own| own.1.is_some()).count()
    }

    /// What a frame's painting is called.
    pub fn name(&self, at: usize) -> String {
        format!("{}.png", files::stem(&self.frames[at].0))
    }

    /// A painting as a PNG, with the bits and the alpha that the keys have.
    pub fn encode(&self, painting: &Image) -> Result<Vec<u8>> {
        let straight = |x: u32, y: u32| {
            let own = painting.get(IVec2::new(x as i32, y as i32));
            (own.truncate() / own.w.max(1e-6)).extend(own.w).to_array().into()
        };
        let image = DynamicImage::from(Rgba32FImage::from_fn(self.size.x as u32, self.size.y as u32, straight));
        let image: DynamicImage = match (self.has_alpha, self.is_deep) {
            (false, false) => image.into_rgb8().into(),
            (false, true) => image.into_rgb16().into(),
            (true, false) => image.into_rgba8().into(),
            (true, true) => image.into_rgba16().into(),
        };
        images::png(&image)
    }

    fn read(&self, path: &Path) -> Result<Image> {
        let image = images::read(path, "this image")?.into_rgba32f();
        check_size(path, IVec2::new(image.width() as i32, image.height() as i32), self.size)?;
        let covered = |pixel: Vec4| (pixel.truncate() * pixel.w).extend(pixel.w).max(Vec4::ZERO).min(Vec4::ONE);
        Ok(Plane { size: self.size, values: image.pixels().map(|pixel| covered(pixel.0.into())).collect() })
    }
}

impl Footage for Folders {
    fn count(&self) -> usize {
        self.frames.len()
    }

    fn keys(&self) -> Vec<usize> {
        self.keys.keys().copied().collect()
    }

    fn frame(&self, at: usize) -> Result<Frame> {
        let (image, vectors) = &self.frames[at];
        let vectors = vectors.as_ref().map(|path| read_vectors(path, self.size)).transpose()?;
        Ok(Frame { image: self.read(image)?, vectors })
    }

    fn painting(&self, at: usize) -> Result<Image> {
        self.read(&self.keys[&at])
    }
}
