//! Pictures and their passes as OpenEXR files.

mod cryptomatte;
mod deep;

use std::ops::Range;
use std::path::Path;

use exr::block::chunk::{Chunk, CompressedBlock, CompressedScanLineBlock};
use exr::block::writer::ChunksWriter;
use exr::meta::BlockDescription;
use exr::meta::attribute::{AttributeValue, ChannelDescription, Chromaticities, LineOrder, SampleType, Text};
use exr::meta::header::Header;
use exr::prelude::{Compression, IntegerBounds};
use glam::{Mat3, Vec3};
use rayon::prelude::*;
use walla_base::files::AtomicFile;
use walla_base::{Result, Space};

use crate::passes::SKY_DEPTH;
use crate::picture::unwritten;
use crate::{Pass, Picture, Seen, Watch};
use cryptomatte::Mattes;

/// ACEScg from linear Rec. 709, with a Bradford adaptation from D65 to the white of ACES.
const ACES_FROM_709: Mat3 = Mat3::from_cols_array(&[
    0.613_097_4,
    0.070_193_72,
    0.020_615_59,
    0.339_523_15,
    0.916_353_9,
    0.109_569_77,
    0.047_379_45,
    0.013_452_4,
    0.869_814_6,
]);
/// The red, green, blue and white of each.
const PRIMARIES: [[f32; 8]; 2] =
    [[0.64, 0.33, 0.3, 0.6, 0.15, 0.06, 0.3127, 0.329], [0.713, 0.293, 0.165, 0.83, 0.128, 0.044, 0.32168, 0.33767]];
const VIEWS: [&str; 2] = ["left", "right"];
/// The lines of a block, as the format has them for ZIP. Only a block's channels are in memory at once.
const LINES: usize = 16;
/// Of zlib. Noisy floats gain next to nothing from a higher one.
const EFFORT: i32 = 2;

/// Even bytes, then odd ones, each less the one before, through zlib. What that does not shorten is kept as it is.
fn packed(plain: Vec<u8>) -> Vec<u8> {
    let (pairs, mut parted) = (plain.as_chunks::<2>().0, Vec::with_capacity(plain.len() + 1));
    parted.push(128u8);
    parted.extend(pairs.iter().map(|own| own[0]));
    parted.extend(pairs.iter().map(|own| own[1]));
    let changes: Vec<u8> = parted[1..].iter().zip(&parted).map(|(byte, &last)| byte.wrapping_sub(last) ^ 128).collect();
    match zlib_rs::compress_slice(&mut parted, &changes, zlib_rs::DeflateConfig::new(EFFORT)) {
        (short, zlib_rs::ReturnCode::Ok) if short.len() < plain.len() => short.to_vec(),
        _ => plain,
    }
}

/// What an EXR holds, and in which terms.
#[derive(Clone, Copy)]
pub struct Delivery<'a> {
    /// The passes.
    pub watch: &'a Watch,
    /// The units and axes of depths, positions and normals.
    pub space: Space,
    /// Whether colours are ACEScg, and not linear sRGB.
    pub is_aces: bool,
    /// What something is called, and what its group is.
    pub names: &'a (dyn Fn(Seen) -> [String; 2] + Sync),
    /// What each material is.
    pub materials: &'a [String],
}

impl Delivery<'_> {
    fn color(&self, linear: Vec3) -> Vec3 {
        if self.is_aces { ACES_FROM_709 * linear } else { linear }
    }

    fn depth(&self, metres: f32) -> f32 {
        if metres < SKY_DEPTH { metres / self.space.metres_per_unit as f32 } else { SKY_DEPTH }
    }

    /// Each channel of one view but its mattes: its layer, its own name and its values for some pixels.
    fn channels(&self, picture: &Picture, some: Range<usize>) -> Vec<(String, &'static str, Vec<f32>)> {
        const COLOR: [&str; 3] = ["R", "G", "B"];
        const AXES: [&str; 3] = ["X", "Y", "Z"];
        let (mut all, Picture { pixels, backing, layers, .. }) = (Vec::new(), picture);
        let mut add = |layer: &str, names: &[&'static str], value: &dyn Fn(usize) -> Vec3| {
            let plane = |axis: usize| some.clone().map(|at| value(at)[axis]).collect();
            all.extend(names.iter().zip(0..).map(|(&name, axis)| (layer.to_owned(), name, plane(axis))));
        };
        add("", &COLOR, &|at| self.color(pixels[at] + backing.as_ref().map_or(Vec3::ZERO, |own| own.behind(at))));
        if let Some(backing) = backing {
            match backing.plate.is_empty() {
                true => add("", &["A"], &|at| Vec3::X * backing.alpha[at]),
                false => {
                    add("crowd", &COLOR, &|at| self.color(pixels[at]));
                    add("crowd", &["A"], &|at| Vec3::X * backing.alpha[at]);
                }
            }
            add("shadow", if backing.shade.is_empty() { &[] } else { &COLOR }, &|at| backing.shade[at]);
        }
        let Some(layers) = layers.as_ref().filter(|_| !self.watch.passes.is_empty()) else { return all };
        add("", if backing.is_none() { &["A"] } else { &[] }, &|at| Vec3::X * layers.alpha[at]);
        let turned = |way: Vec3| self.space.walla_to(way) * self.space.metres_per_unit as f32;
        for pass in &self.watch.passes {
            match pass {
                Pass::Z => add("", &["Z"], &|at| Vec3::X * self.depth(layers.depth[at])),
                Pass::N => add("N", &AXES, &|at| turned(layers.normal[at])),
                Pass::P => add("P", &AXES, &|at| self.space.walla_to(layers.position[at])),
                Pass::Albedo => add("albedo", &COLOR, &|at| self.color(layers.albedo[at])),
                Pass::Motion => add("motion", &["u", "v"], &|at| layers.motion[at].extend(0.0)),
                Pass::Ao => add("ao", &COLOR, &|at| Vec3::splat(layers.ao[at])),
                Pass::Lights => (self.watch.groups.iter().zip(&layers.groups))
                    .for_each(|(name, light)| add(&format!("light_{name}"), &COLOR, &|at| self.color(light[at]))),
                Pass::Effects => {
                    let group =
                        |group: usize, at: usize| layers.effect_groups.get(group).map_or(Vec3::ZERO, |all| all[at]);
                    let effects = |at: usize| layers.effects.get(at).copied().unwrap_or_default();
                    add("effects", &COLOR, &|at| self.color(effects(at).truncate()));
                    add("effects", &["A"], &|at| Vec3::X * effects(at).w);
                    match self.watch.packed {
                        Some(three) => add("effects_lights", &COLOR, &|at| {
                            three.map(|own| group(own, at).element_sum() / 3.0).into()
                        }),
                        None => (self.watch.groups.iter().enumerate()).for_each(|(own, name)| {
                            add(&format!("effects_{name}"), &COLOR, &|at| self.color(group(own, at)))
                        }),
                    }
                }
                Pass::Cryptomatte | Pass::Deep => {}
            }
        }
        all
    }

    /// Writes one picture, or a left and a right one as views, in 32-bit floats with ZIP compression. Overscan is in the data
    /// window, outside the display window.
    pub fn write(&self, views: &[Picture], path: &Path) -> Result<()> {
        let ([width, height], [left, top]) =
            (views[0].size.map(|side| side as usize), views[0].margin.map(|side| side as usize));
        let (across, down, mut mattes) = (width + 2 * left, height + 2 * top, Mattes::default());
        let matted = |view: usize| {
            views[view].layers.as_ref().filter(|_| self.watch.has(Pass::Cryptomatte)).map(|own| &own.fragments)
        };
        let mut names = Vec::new();
        for ((at, picture), view) in views.iter().enumerate().zip(VIEWS) {
            matted(at).inspect(|fragments| mattes.learn(self, fragments.all()));
            let plain = self.channels(picture, 0..0).into_iter().map(|own| (own.0, own.1));
            for (layer, name) in plain.chain(Mattes::channels().filter(|_| matted(at).is_some())) {
                // The first view's channels that are in no layer go unmarked.
                let is_marked = views.len() > 1 && (view != VIEWS[0] || !layer.is_empty());
                let parts = [layer.as_str(), if is_marked { view } else { "" }, name];
                names.push((
                    parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("."),
                    names.len(),
                ));
            }
        }
        names.sort();
        let block = |y: usize| {
            let (some, mut planes) = (y * across..down.min(y + LINES) * across, Vec::new());
            for (at, picture) in views.iter().enumerate() {
                planes.extend(self.channels(picture, some.clone()).into_iter().map(|own| own.2));
                planes.extend(matted(at).into_iter().flat_map(|fragments| mattes.planes(fragments, some.clone())));
            }
            let mut plain = Vec::with_capacity(planes.len() * some.len());
            for start in (0..some.len()).step_by(across) {
                names.iter().for_each(|own| {
                    plain.extend(planes[own.1][start..][..across].iter().map(|value| value.to_le_bytes()))
                });
            }
            let own = CompressedScanLineBlock {
                y_coordinate: y as i32 - top as i32,
                compressed_pixels_le: packed(plain.into_flattened()),
            };
            Chunk { layer_index: 0, compressed_block: CompressedBlock::ScanLine(own) }
        };
        let chunks: Vec<_> = (0..down).into_par_iter().step_by(LINES).map(block).collect();

        let channels = names.iter().map(|own| ChannelDescription::named(text(&own.0), SampleType::F32)).collect();
        let mut header = Header::new(text(""), (across, down), channels).with_encoding(
            Compression::ZIP16,
            BlockDescription::ScanLines,
            LineOrder::Increasing,
        );
        let [red, green, blue, white] = [0, 2, 4, 6].map(|at| {
            Some(PRIMARIES[usize::from(self.is_aces)]).map_or((0.0, 0.0), |all| (all[at], all[at + 1])).into()
        });
        header.shared_attributes.chromaticities = Some(Chromaticities { red, green, blue, white });
        header.shared_attributes.display_window = IntegerBounds::from_dimensions((width, height));
        let attributes = &mut header.own_attributes;
        (attributes.layer_name, attributes.layer_position) = (None, (-(left as i32), -(top as i32)).into());
        attributes.multi_view_names = (views.len() > 1).then(|| VIEWS.map(text).into());
        let manifests = mattes.header().filter(|_| matted(0).is_some());
        attributes.other.extend(manifests.map(|(key, value)| (text(&key), AttributeValue::Text(text(&value)))));
        let mut file = AtomicFile::create(path)?;
        exr::block::write(&mut file, [header].into_iter().collect(), true, |_, writer| {
            chunks.into_iter().enumerate().try_for_each(|(at, chunk)| writer.write_chunk(at, chunk))
        })
        .map_err(|error| unwritten(path, error))?;
        file.commit()
    }
}

/// In UTF-8, as OpenEXR's own library takes it.
fn text(text: &str) -> Text {
    Text::from_slice_unchecked(text.as_bytes())
}
