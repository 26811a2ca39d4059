//! Reads what a shot names, whether it is a file or built in.

use std::sync::Arc;

use walla_base::{Diagnostic, Diagnostics, Error, Place, Result, files, nearest_name, unknown_name};
use walla_formats::MarkerFile;
use walla_geom::{Texture, Wrap};
use walla_rig::Character;
use walla_shot::{Asset, Source};

use super::actors::actors;
use crate::store::Key;

/// What can follow `stock:`.
const STOCK: [&str; 29] = [
    "people",
    "elf",
    "wardrobe",
    "clips",
    "square",
    "street",
    "stadium",
    "hills",
    "truck",
    "pine",
    "oak",
    "daisy",
    "poppy",
    "tulip",
    "lavender",
    "ivy",
    "horse",
    "saddled_horse",
    "deer",
    "wolf",
    "bird",
    "lance",
    "flag",
    "torch",
    "pageant",
    "ballroom",
    "locomotive",
    "railway",
    "carriage",
];

impl Key {
    /// With an asset's name and content, but not its folder: a moved project stays up to date.
    pub fn with_asset(self, source: &Source) -> Result<Self> {
        let key = self.with(source.asset.label()).with_shown(&source.part);
        let Asset::File(path) = &source.asset else { return Ok(key) };
        walla_formats::dependencies(path).iter().try_fold(key, |key, file| Ok(key.with(files::read(file)?)))
    }

    /// With where a body lies, if it is USD: a cast keeps that, so that exports can reference it.
    pub fn with_origin(self, source: &Source) -> Self {
        match &source.asset {
            Asset::File(path) if walla_formats::format_of(path) == "usd" => {
                self.with_shown(&std::path::absolute(path).ok())
            }
            _ => self,
        }
    }
}

/// Where a fault in an asset is: its file, or for a built-in one the line that names it.
pub(crate) fn place_of(source: &Source) -> Place {
    match &source.asset {
        Asset::File(path) => Place::file(path),
        Asset::Stock(_) => source.place.clone(),
    }
}

/// The characters of a file or of the stock.
pub(crate) fn characters(source: &Source, diagnostics: &mut Diagnostics) -> Result<Vec<Character>> {
    match &source.asset {
        Asset::File(path) if MarkerFile::is_one(path) => actors(path, diagnostics),
        Asset::File(path) => walla_formats::read_characters(path, diagnostics),
        Asset::Stock(name) if name == "people" => Ok(walla_stock::people()),
        Asset::Stock(name) if name == "elf" => Ok(vec![walla_stock::elf()]),
        Asset::Stock(name) if name == "wardrobe" => Ok(vec![walla_stock::wardrobe()]),
        Asset::Stock(name) if name == "clips" => Ok(vec![walla_stock::clips()]),
        Asset::Stock(name) if name == "pageant" => Ok(vec![walla_stock::pageant()]),
        Asset::Stock(name) if name == "horse" => Ok(walla_stock::horses()),
        Asset::Stock(name) if name == "saddled_horse" => Ok(walla_stock::saddled_horses()),
        Asset::Stock(name) if name == "deer" => Ok(walla_stock::deer()),
        Asset::Stock(name) if name == "wolf" => Ok(walla_stock::wolves()),
        Asset::Stock(name) if name == "bird" => Ok(vec![walla_stock::bird()]),
        Asset::Stock(name) => Err(no_stock(name, "bodies or clips", source)),
    }
}

pub(crate) fn no_stock(name: &str, wanted: &str, source: &Source) -> Error {
    let near = nearest_name(name, STOCK).filter(|near| *near != name);
    let hint = near.map_or(format!("the stock has stock:{}", STOCK.join(", stock:")), |near| {
        format!("did you mean stock:{near}?")
    });
    Diagnostic::error(format!("stock:{name} is not {wanted}")).at(source.place.clone()).hint(hint).into()
}

/// The image of a file or of the stock.
pub(crate) fn image(source: &Source) -> Result<Texture> {
    match &source.asset {
        Asset::File(path) => Ok(Texture::new(path.to_string_lossy(), Arc::new(files::read(path)?), [Wrap::Repeat; 2])),
        Asset::Stock(name) => {
            let all = walla_stock::wolf_maps();
            let unknown = || {
                unknown_name(format!("stock:{name} is not an image"), name, "the stock", all.iter().map(|own| own.0))
            };
            Ok(all.iter().find(|own| own.0 == name).ok_or_else(|| unknown().at(source.place.clone()))?.1.clone())
        }
    }
}
