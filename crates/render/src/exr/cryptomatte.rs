//! ID mattes, as version 1.2 of the Cryptomatte specification has them.

use std::collections::BTreeMap;
use std::ops::Range;

use foldhash::HashMap;

use super::Delivery;
use crate::Seen;
use crate::fragments::{Fragment, Fragments};

const LAYERS: [&str; 3] = ["CryptoAgent", "CryptoGroup", "CryptoMaterial"];
/// The most IDs in a pixel. Each set of four channels holds two.
const RANKS: usize = 6;

/// The bits of a name's ID: its hash, kept clear of the exponents that are not plain numbers.
fn id(name: &str) -> u32 {
    let hash = murmur3::murmur3_32(&mut name.as_bytes(), 0).unwrap_or_default();
    if matches!(hash >> 23 & 255, 0 | 255) { hash ^ 1 << 23 } else { hash }
}

/// The names that each layer has given IDs, and each surface's ID in each layer.
#[derive(Default)]
pub(super) struct Mattes([BTreeMap<String, String>; 3], HashMap<(Seen, u32), [u32; 3]>);

impl Mattes {
    /// The layer and the name of each channel.
    pub fn channels() -> impl Iterator<Item = (String, &'static str)> {
        LAYERS.into_iter().flat_map(|layer| {
            (0..2 * RANKS).map(move |at| (format!("{layer}{:02}", at / 4), ["R", "G", "B", "A"][at % 4]))
        })
    }

    /// Gives IDs to what some fragments show.
    pub fn learn(&mut self, delivery: &Delivery, fragments: &[Fragment]) {
        for surface @ (seen, material) in fragments.iter().filter_map(|own| own.surface) {
            self.1.entry(surface).or_insert_with(|| {
                let [own, group] = (delivery.names)(seen);
                let names =
                    [own, group, delivery.materials.get(material as usize).map_or("ground", String::as_str).to_owned()];
                let ids = names.each_ref().map(|name| id(name));
                self.0
                    .iter_mut()
                    .zip(names)
                    .zip(ids)
                    .for_each(|((all, name), id)| _ = all.insert(name, format!("{id:08x}")));
                ids
            });
        }
    }

    /// Each channel's values for some pixels, whose fragments it has learnt.
    pub fn planes(&self, fragments: &Fragments, pixels: Range<usize>) -> Vec<Vec<f32>> {
        let (mut planes, mut covers) =
            (vec![vec![0.0; pixels.len()]; LAYERS.len() * 2 * RANKS], Vec::<(u32, f32)>::new());
        for (kind, planes) in planes.chunks_mut(2 * RANKS).enumerate() {
            for (at, pixel) in pixels.clone().enumerate() {
                covers.clear();
                for (id, cover) in
                    fragments.at(pixel).iter().filter_map(|own| Some((self.1[&own.surface?][kind], own.cover)))
                {
                    match covers.iter_mut().find(|known| known.0 == id) {
                        Some(known) => known.1 += cover,
                        None => covers.push((id, cover)),
                    }
                }
                covers.sort_by(|a, b| b.1.total_cmp(&a.1));
                let values = covers.iter().flat_map(|&(id, cover)| [f32::from_bits(id), cover]);
                planes.iter_mut().zip(values).for_each(|(plane, value)| plane[at] = value);
            }
        }
        planes
    }

    /// The attributes that tell a compositor of the layers, and of the names in them.
    pub fn header(&self) -> impl Iterator<Item = (String, String)> {
        LAYERS.into_iter().zip(&self.0).flat_map(|(layer, names)| {
            let (key, manifest) = (format!("{:08x}", id(layer)), serde_json::to_string(names).unwrap_or_default());
            let values = [
                ("name", layer),
                ("hash", "MurmurHash3_32"),
                ("conversion", "uint32_to_float32"),
                ("manifest", &manifest),
            ];
            values.map(|(name, value)| (format!("cryptomatte/{}/{name}", &key[..7]), value.to_owned()))
        })
    }
}
