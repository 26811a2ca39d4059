//! Materials' images on the GPU. Each is kept for as long as any crowd or set has it, so a rerun decodes none again.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, Weak};

use eframe::wgpu::{self, BindingResource};
use image::{RgbaImage, imageops};
use walla_base::Result;
use walla_geom::{Material, Texture, Wrap};

use crate::{Gpu, locked};

/// A larger image, or set of tiles, is shrunk to this many pixels a side.
const LONGEST: u32 = 4096;

/// A material's image, and how it is laid on.
pub struct Film {
    pub group: wgpu::BindGroup,
    pub has_holes: bool,
}

pub struct Textures {
    gpu: Gpu,
    layout: wgpu::BindGroupLayout,
    /// For materials that have no image.
    pub white: Arc<Film>,
    known: Mutex<HashMap<blake3::Hash, Weak<Film>>>,
}

/// An image in sRGB, with its halvings if it `has_mips`.
pub fn upload(gpu: &Gpu, mut image: RgbaImage, has_mips: bool) -> wgpu::TextureView {
    let levels = if has_mips { image.width().max(image.height()).ilog2() + 1 } else { 1 };
    let kind =
        (wgpu::TextureFormat::Rgba8UnormSrgb, wgpu::TextureUsages::TEXTURE_BINDING | wgpu::TextureUsages::COPY_DST);
    let texture = gpu.texture([image.width(), image.height(), 1], kind, (1, levels));
    for mip_level in 0..levels {
        let size = texture.size().mip_level_size(mip_level, wgpu::TextureDimension::D2);
        if mip_level > 0 {
            image = imageops::thumbnail(&image, size.width, size.height);
        }
        let layout = wgpu::TexelCopyBufferLayout { bytes_per_row: Some(4 * size.width), ..Default::default() };
        gpu.queue.write_texture(
            wgpu::TexelCopyTextureInfo { mip_level, ..texture.as_image_copy() },
            &image,
            layout,
            size,
        );
    }
    texture.create_view(&Default::default())
}

pub fn sampler(gpu: &Gpu, wrap: [Wrap; 2], compare: Option<wgpu::CompareFunction>) -> wgpu::Sampler {
    let [address_mode_u, address_mode_v] = wrap.map(|wrap| match wrap {
        Wrap::Repeat => wgpu::AddressMode::Repeat,
        Wrap::Mirror => wgpu::AddressMode::MirrorRepeat,
        Wrap::Clamp => wgpu::AddressMode::ClampToEdge,
    });
    let (mag_filter, min_filter, mipmap_filter) =
        (wgpu::FilterMode::Linear, wgpu::FilterMode::Linear, wgpu::MipmapFilterMode::Linear);
    gpu.device.create_sampler(&wgpu::SamplerDescriptor {
        address_mode_u,
        address_mode_v,
        mag_filter,
        min_filter,
        mipmap_filter,
        compare,
        anisotropy_clamp: if compare.is_none() && !gpu.is_software() { 8 } else { 1 },
        ..Default::default()
    })
}

/// A texture's tiles side by side in one image, and how many there are each way.
fn stitched(texture: &Texture) -> Result<(RgbaImage, [u32; 2])> {
    let cell = |tile: Option<u16>| tile.map_or(0, |tile| u32::from(tile.saturating_sub(1001)));
    let cells = || texture.images().map(|(tile, _)| [cell(tile) % 10, cell(tile) / 10]);
    let counts = [0, 1].map(|axis| cells().map(|own| own[axis] + 1).max().unwrap_or(1));
    let mut whole = None;
    for ((_, encoded), [column, row]) in texture.images().zip(cells()) {
        let image = walla_geom::images::decode(encoded, &format!("the texture {:?}", texture.name))?;
        let sides = [image.width().min(LONGEST / counts[0]).max(1), image.height().min(LONGEST / counts[1]).max(1)];
        let whole = whole.get_or_insert_with(|| RgbaImage::new(sides[0] * counts[0], sides[1] * counts[1]));
        let (width, height) = (whole.width() / counts[0], whole.height() / counts[1]);
        let is_right = [image.width(), image.height()] == [width, height];
        let image = if is_right { image } else { image.thumbnail_exact(width, height) }.into_rgba8();
        imageops::replace(whole, &image, (column * width).into(), ((counts[1] - 1 - row) * height).into());
    }
    Ok((whole.unwrap_or_default(), counts))
}

fn film(
    (gpu, layout): (&Gpu, &wgpu::BindGroupLayout),
    (image, counts): (RgbaImage, [u32; 2]),
    wrap: [Wrap; 2],
    cutoff: Option<f32>,
) -> Arc<Film> {
    let numbers = [1.0 / counts[0] as f32, 1.0 / counts[1] as f32, cutoff.unwrap_or(0.0), 0.0];
    let (view, sampler, numbers) =
        (upload(gpu, image, true), sampler(gpu, wrap, None), gpu.buffer_of(&numbers, wgpu::BufferUsages::UNIFORM));
    let group = gpu.bind(
        layout,
        [BindingResource::TextureView(&view), BindingResource::Sampler(&sampler), numbers.as_entire_binding()],
    );
    Arc::new(Film { group, has_holes: cutoff.is_some() })
}

impl Textures {
    pub fn new(gpu: &Gpu, layout: &wgpu::BindGroupLayout) -> Self {
        let white = film((gpu, layout), (RgbaImage::from_pixel(1, 1, [255; 4].into()), [1; 2]), [Wrap::Clamp; 2], None);
        Self { gpu: gpu.clone(), layout: layout.clone(), white, known: Mutex::default() }
    }

    pub fn of(&self, material: &Material) -> Result<Arc<Film>> {
        let Some(texture) = &material.color_texture else { return Ok(self.white.clone()) };
        let mut hasher = blake3::Hasher::new();
        hasher.update(format!("{:?}", (texture.wrap, material.alpha_cutoff)).as_bytes());
        texture.images().for_each(|(tile, bytes)| _ = hasher.update(&tile.unwrap_or(0).to_le_bytes()).update(bytes));
        let mut known = locked(&self.known);
        if let Some(film) = known.get(&hasher.finalize()).and_then(Weak::upgrade) {
            return Ok(film);
        }
        let film = film((&self.gpu, &self.layout), stitched(texture)?, texture.wrap, material.alpha_cutoff);
        known.insert(hasher.finalize(), Arc::downgrade(&film));
        Ok(film)
    }
}
