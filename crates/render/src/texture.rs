//! Decoded textures, with smaller copies for surfaces that are far away.

use std::sync::{Arc, LazyLock};

use glam::{Vec2, Vec4};
use walla_base::Result;
use walla_geom::{Texture, Wrap, images, linear_from_srgb};

/// What each byte of a colour channel stands for: as it is, and in sRGB.
static CURVES: LazyLock<[[f32; 256]; 2]> = LazyLock::new(|| {
    [|x| x, linear_from_srgb].map(|curve: fn(f32) -> f32| std::array::from_fn(|byte| curve(byte as f32 / 255.0)))
});

/// The number of the UDIM tile at the origin. A row has ten.
const FIRST_TILE: u16 = 1001;

struct Mip {
    size: [i32; 2],
    texels: Vec<[u8; 4]>,
}

/// An image and its halvings, down to one texel.
pub(crate) struct Image {
    mips: Vec<Mip>,
    /// If it is a UDIM set, those of each further tile, by its number from 1001. The rest show the first tile.
    tiles: Vec<Vec<Mip>>,
    wrap: [Wrap; 2],
    curve: &'static [f32; 256],
}

/// Decodes each texture once, however many materials use it.
#[derive(Default)]
pub(crate) struct Images(Vec<(Texture, bool, Arc<Image>)>);

impl Images {
    pub fn get(&mut self, texture: &Texture, srgb: bool) -> Result<Arc<Image>> {
        let same = |other: &Texture| other.wrap == texture.wrap && other.images().eq(texture.images());
        if let Some((.., image)) = self.0.iter().find(|known| known.1 == srgb && same(&known.0)) {
            return Ok(image.clone());
        }
        let image = Arc::new(Image::decode(texture, srgb)?);
        self.0.push((texture.clone(), srgb, image.clone()));
        Ok(image)
    }
}

impl Image {
    fn decode(texture: &Texture, srgb: bool) -> Result<Self> {
        let wrap = if texture.tile.is_some() { [Wrap::Clamp; 2] } else { texture.wrap };
        let mut image = Self { mips: Vec::new(), tiles: Vec::new(), wrap, curve: &CURVES[usize::from(srgb)] };
        let byte_for = |step| image.curve.partition_point(|&value| value < (step as f32 - 0.5) / 8191.0).min(255) as u8;
        let nearer = |step: usize| {
            let (above, wanted) = (byte_for(step), step as f32 / 8191.0);
            let miss = |byte: u8| (image.curve[usize::from(byte)] - wanted).abs();
            if miss(above.saturating_sub(1)) < miss(above) { above - 1 } else { above }
        };
        let encoding: Vec<u8> = (0..8192).map(nearer).collect();
        for (tile, encoded) in texture.images() {
            let pixels = images::decode(encoded, &format!("the texture {:?}", texture.name))?.into_rgba8();
            let size = [pixels.width() as i32, pixels.height() as i32];
            let mut mips = vec![Mip { size, texels: pixels.as_chunks().0.to_vec() }];
            while let Some(last) = mips.last().filter(|last| last.texels.len() > 1) {
                mips.push(image.halved(last, &encoding));
            }
            let at = usize::from(tile.unwrap_or(FIRST_TILE).saturating_sub(FIRST_TILE));
            image.tiles.resize_with(image.tiles.len().max(tile.map_or(0, |_| at + 1)), Vec::new);
            *if image.mips.is_empty() { &mut image.mips } else { &mut image.tiles[at] } = mips;
        }
        Ok(image)
    }

    fn halved(&self, mip: &Mip, encoding: &[u8]) -> Mip {
        let size = mip.size.map(|side| (side + 1) / 2);
        let mut texels = Vec::with_capacity((size[0] * size[1]) as usize);
        for y in 0..size[1] {
            texels.extend((0..size[0]).map(|x| {
                let at = |dx: i32, dy: i32| {
                    self.texel(mip, (2 * x + dx).min(mip.size[0] - 1), (2 * y + dy).min(mip.size[1] - 1))
                };
                let mean = (at(0, 0) + at(1, 0) + at(0, 1) + at(1, 1)) * 0.25;
                let encode = |value: f32| encoding[(value * 8191.0 + 0.5) as usize];
                [encode(mean.x), encode(mean.y), encode(mean.z), (mean.w * 255.0 + 0.5) as u8]
            }));
        }
        Mip { size, texels }
    }

    #[inline(always)]
    fn texel(&self, mip: &Mip, x: i32, y: i32) -> Vec4 {
        let [red, green, blue, alpha] = mip.texels[(y * mip.size[0] + x) as usize];
        let decode = |byte: u8| self.curve[usize::from(byte)];
        Vec4::new(decode(red), decode(green), decode(blue), f32::from(alpha) * (1.0 / 255.0))
    }

    /// Linear colour and alpha, blurred over about `area` of the unit square.
    #[inline(always)]
    pub fn at(&self, uv: Vec2, area: f32) -> Vec4 {
        let (mut uv, mut mips) = (uv, &self.mips);
        if !self.tiles.is_empty() {
            let cell = uv.floor().clamp(Vec2::ZERO, Vec2::new(9.0, 999.0));
            uv -= cell;
            mips = self.tiles.get((cell.x + 10.0 * cell.y) as usize).filter(|own| !own.is_empty()).unwrap_or(mips);
        }
        // Half of the exponent is the base-four logarithm.
        let texels = (area * mips[0].texels.len() as f32).max(1.0);
        let mip = &mips[(((texels.to_bits() >> 23) as usize - 127) / 2).min(mips.len() - 1)];
        let (left, right, across) = neighbours(uv.x, mip.size[0], self.wrap[0]);
        let (top, bottom, down) = neighbours(1.0 - uv.y, mip.size[1], self.wrap[1]);
        let upper = self.texel(mip, left, top).lerp(self.texel(mip, right, top), across);
        upper.lerp(self.texel(mip, left, bottom).lerp(self.texel(mip, right, bottom), across), down)
    }

    /// Of its finest texels, as a share of the unit square's.
    pub fn texel_width(&self) -> f32 {
        (self.mips[0].size[0] as f32).recip()
    }

    /// The mean colour.
    pub fn mean(&self) -> Vec4 {
        self.at(Vec2::splat(0.5), 4.0)
    }
}

/// The texels on either side of a coordinate, and the second one's share.
#[inline(always)]
pub(crate) fn neighbours(coordinate: f32, size: i32, wrap: Wrap) -> (i32, i32, f32) {
    let at = coordinate * size as f32 - 0.5;
    let first = at.floor() as i32;
    let share = (at - first as f32).clamp(0.0, 1.0);
    if (0..size - 1).contains(&first) {
        return (first, first + 1, share);
    }
    let wrapped = |texel: i32| match wrap {
        Wrap::Repeat => texel.rem_euclid(size),
        Wrap::Mirror => texel.rem_euclid(2 * size).min(2 * size - 1 - texel.rem_euclid(2 * size)),
        Wrap::Clamp => texel.clamp(0, size - 1),
    };
    (wrapped(first), wrapped(first.saturating_add(1)), share)
}
