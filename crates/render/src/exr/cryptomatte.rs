//! ID mattes, as version 1.2 of the Cryptomatte specification has them.

use std::collections::BTreeMap;

use foldhash::HashMap;

use super::Delivery;
use crate::fragments::Fragment;

const LAYERS: [&str; 3] = ["CryptoAgent", "CryptoGroup", "CryptoMaterial"];
/// The most IDs in a pixel. Each set of four channels holds two.
const RANKS: usize = 6;

/// The bits of a name's ID: its hash, kept clear of the exponents that are not plain numbers.
fn id(name: &str) -> u32 {
    let hash = murmur3::murmur3_32(&mut name.as_bytes(), 0).unwrap_or_default();
    if matches!(hash >> 23 & 255, 0 | 255) { hash ^ 1 << 23 } else { hash }
}

/// The names that each layer has given IDs, and whether the layers have been made.
#[derive(Default)]
pub(super) struct Mattes([BTreeMap<String, String>; 3], bool);

impl Mattes {
    pub fn channels(
        &mut self,
        delivery: &Delivery,
        fragments: &[Fragment],
        pixels: usize,
    ) -> Vec<(String, &'static str, Vec<f32>)> {
        let mut ids = HashMap::default();
        self.1 = true;
        for surface @ (seen, material) in fragments.iter().filter_map(|own| own.surface) {
            ids.entry(surface).or_insert_with(|| {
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
        let mut all = Vec::new();
        for (kind, layer) in LAYERS.into_iter().enumerate() {
            let (mut planes, mut covers) = (vec![vec![0.0; pixels]; 2 * RANKS], Vec::<(u32, f32)>::new());
            for pixel in fragments.chunk_by(|a, b| a.pixel == b.pixel) {
                covers.clear();
                for (id, cover) in pixel.iter().filter_map(|own| Some((ids[&own.surface?][kind], own.cover))) {
                    match covers.iter_mut().find(|known| known.0 == id) {
                        Some(known) => known.1 += cover,
                        None => covers.push((id, cover)),
                    }
                }
                covers.sort_by(|a, b| b.1.total_cmp(&a.1));
                let values = covers.iter().flat_map(|&(id, cover)| [f32::from_bits(id), cover]);
                planes.iter_mut().zip(values).for_each(|(plane, value)| plane[pixel[0].pixel as usize] = value);
            }
            let named = |(at, plane)| (format!("{layer}{:02}", at / 4), ["R", "G", "B", "A"][at % 4], plane);
            all.extend(planes.into_iter().enumerate().map(named));
        }
        all
    }

    /// The attributes that tell a compositor of the layers, and of the names in them.
    pub fn header(&self) -> impl Iterator<Item = (String, String)> {
        LAYERS.into_iter().zip(&self.0).filter(|_| self.1).flat_map(|(layer, names)| {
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
