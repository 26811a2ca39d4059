//! Deep scan-line files, which the `exr` crate does not write.

use std::path::Path;

use rayon::prelude::*;
use walla_base::{Result, files};

use super::{Delivery, PRIMARIES, packed};
use crate::Picture;
use crate::fragments::Fragment;

const MAGIC: u32 = 20_000_630;
/// Version 2, with the flag for data that is not flat.
const VERSION: u32 = 2 | 0x800;
/// In the order of their names, as the format wants.
const CHANNELS: [&str; 5] = ["A", "B", "G", "R", "Z"];
const FLOAT: u32 = 2;
/// Zlib, one line at a time.
const ZIPS: u8 = 2;

fn bytes(words: impl IntoIterator<Item = u32>) -> Vec<u8> {
    words.into_iter().flat_map(u32::to_le_bytes).collect()
}

impl Delivery<'_> {
    /// One pixel's samples from the front, such that laying each over the next gives the pixel. The sky is last, with no alpha.
    fn samples(&self, fragments: &[Fragment]) -> Vec<[f32; 5]> {
        let (mut sorted, mut left) = (fragments.to_vec(), 1.0f32);
        sorted.sort_by(|a, b| a.depth.total_cmp(&b.depth));
        sorted.retain(|own| own.surface.is_some() || own.light.max_element() > 1e-9);
        let sample = |own: &Fragment| {
            let (shown, cover) = (left.max(1e-6), if own.surface.is_some() { own.cover } else { 0.0 });
            let (color, alpha) = (self.color(own.light / shown), (cover / shown).min(1.0));
            left = shown * (1.0 - alpha);
            [alpha, color.z, color.y, color.x, self.depth(own.depth)]
        };
        sorted.iter().map(sample).collect()
    }

    /// Writes a picture that was rendered with the pass `Deep`.
    pub fn write_deep(&self, picture: &Picture, path: &Path) -> Result<()> {
        let ([width, height], [left, top]) = (picture.size, picture.margin);
        let (across, down) = (width + 2 * left, height + 2 * top);
        let fragments = picture.layers.as_ref().map_or(&[][..], |layers| layers.fragments.all());
        let line = |y: u32| {
            let [first, end] = [y, y + 1].map(|y| fragments.partition_point(|own| own.pixel < y * across));
            let (mut counts, mut samples) = (vec![0; across as usize], Vec::new());
            for pixel in fragments[first..end].chunk_by(|a, b| a.pixel == b.pixel) {
                samples.extend(self.samples(pixel));
                counts[(pixel[0].pixel % across) as usize..].fill(samples.len() as u32);
            }
            let data =
                bytes((0..CHANNELS.len()).flat_map(|channel| samples.iter().map(move |own| own[channel].to_bits())));
            (y.wrapping_sub(top), counts, data)
        };
        let chunk = |(y, counts, data): (u32, Vec<u32>, Vec<u8>)| {
            let (plain, counts, data) = (data.len(), packed(bytes(counts)), packed(data));
            let sizes = [counts.len(), data.len(), plain].map(|size| (size as u64).to_le_bytes());
            [&y.to_le_bytes()[..], sizes.as_flattened(), &counts, &data].concat()
        };
        let chunks: Vec<_> = (0..down).map(line).collect::<Vec<_>>().into_par_iter().map(chunk).collect();
        let channel = |name: &str| [name.as_bytes(), &[0], &bytes([FLOAT, 0, 1, 1])].concat();
        let attributes = [
            ("channels", "chlist", [CHANNELS.map(channel).concat(), vec![0]].concat()),
            ("chromaticities", "chromaticities", bytes(PRIMARIES[usize::from(self.is_aces)].map(f32::to_bits))),
            ("chunkCount", "int", bytes([down])),
            ("compression", "compression", vec![ZIPS]),
            (
                "dataWindow",
                "box2i",
                bytes([left.wrapping_neg(), top.wrapping_neg(), width + left - 1, height + top - 1]),
            ),
            ("displayWindow", "box2i", bytes([0, 0, width - 1, height - 1])),
            ("lineOrder", "lineOrder", vec![0]),
            ("name", "string", b"deep".into()),
            ("pixelAspectRatio", "float", bytes([1.0f32.to_bits()])),
            ("screenWindowCenter", "v2f", bytes([0, 0])),
            ("screenWindowWidth", "float", bytes([1.0f32.to_bits()])),
            ("type", "string", b"deepscanline".into()),
            ("version", "int", bytes([1])),
        ];
        let mut file = bytes([MAGIC, VERSION]);
        for (name, kind, value) in attributes {
            file.extend([name.as_bytes(), &[0], kind.as_bytes(), &[0], &bytes([value.len() as u32]), &value].concat());
        }
        file.push(0);
        let mut start = file.len() + 8 * chunks.len();
        for chunk in &chunks {
            file.extend((start as u64).to_le_bytes());
            start += chunk.len();
        }
        file.extend(chunks.into_iter().flatten());
        files::write(path, &file)
    }
}
