//! A plate's images on the GPU, read ahead of the playhead.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{Receiver, channel};

use eframe::wgpu;
use image::ColorType;
use walla_base::Result;
use walla_geom::srgb_from_linear;

use crate::Gpu;
use crate::draw::upload;

/// A wider image is shrunk to this many pixels.
const WIDEST: u32 = 2048;
/// So many images are kept, and so many of those that follow are read at once.
const KEPT: usize = 120;
pub const AHEAD: usize = 4;

/// One image.
#[derive(Clone, PartialEq)]
pub struct Plate(pub wgpu::TextureView);

impl Plate {
    /// Whole numbers are sRGB, and floats are linear.
    pub fn read(gpu: &Gpu, path: &Path) -> Result<Self> {
        let mut image = walla_geom::images::read(path, "this plate")?;
        if matches!(image.color(), ColorType::Rgb32F | ColorType::Rgba32F) {
            let mut floats = image.into_rgb32f();
            floats
                .iter_mut()
                .for_each(|value| *value = srgb_from_linear(if *value > 0.0 { value.min(1.0) } else { 0.0 }));
            image = floats.into();
        }
        let image = image::DynamicImage::from(image.into_rgba8());
        let image = if image.width().max(image.height()) > WIDEST { image.thumbnail(WIDEST, WIDEST) } else { image };
        Ok(Self(upload(gpu, image.into_rgba8(), false)))
    }

    /// Its width over its height.
    pub fn aspect(&self) -> f32 {
        self.0.texture().width() as f32 / self.0.texture().height() as f32
    }
}

#[derive(Default)]
pub struct Plates {
    /// The newest last.
    kept: VecDeque<(PathBuf, Result<Plate>)>,
    coming: Vec<(PathBuf, Receiver<Result<Plate>>)>,
    /// It stays until the next has been read.
    shown: Option<Plate>,
}

impl Plates {
    /// The first of some images if that has been read, or else the one before. It begins on the others too.
    pub fn get(&mut self, gpu: &Gpu, wanted: &[PathBuf]) -> Result<Option<Plate>> {
        self.coming.retain(|(path, coming)| {
            coming.try_recv().map(|plate| self.kept.push_back((path.clone(), plate))).is_err()
        });
        self.kept.drain(..self.kept.len().saturating_sub(KEPT));
        for path in wanted {
            let mut known = self.kept.iter().map(|own| &own.0).chain(self.coming.iter().map(|own| &own.0));
            if self.coming.len() < AHEAD && !known.any(|own| own == path) {
                let ((sender, receiver), gpu, own) = (channel(), gpu.clone(), path.clone());
                std::thread::spawn(move || sender.send(Plate::read(&gpu, &own)));
                self.coming.push((path.clone(), receiver));
            }
        }
        if let Some((_, plate)) = self.kept.iter().find(|own| Some(&own.0) == wanted.first()) {
            self.shown = plate.as_ref().ok().cloned();
            plate.clone()?;
        }
        Ok(self.shown.clone())
    }

    pub fn is_reading(&self) -> bool {
        !self.coming.is_empty()
    }

    /// For when the files may have changed.
    pub fn forget(&mut self) {
        (self.kept, self.coming) = Default::default();
    }
}
