//! Material libraries.

use std::path::{Path, PathBuf};

use glam::Vec3;
use walla_base::{Diagnostics, Result, files};
use walla_geom::{Map, MapInput, Material, Wrap};

use crate::decimal::plain;
use crate::text::{Source, first_word};
use crate::texture::{Holds, left_out, named_images, read_named, side_file};

/// The files of one `mtllib` line, which is either one name with spaces or several names.
pub(super) fn libraries(from: &Path, names: &str) -> Vec<PathBuf> {
    let whole = side_file(from, names.trim_matches('"'));
    if whole.is_file() { vec![whole] } else { names.split_whitespace().map(|name| side_file(from, name)).collect() }
}

/// The images that reading a library would open.
pub(super) fn images(path: &Path) -> Vec<PathBuf> {
    let text = files::read_text(path).unwrap_or_default();
    let is_read = |keyword: &str| ["map_kd", "map_ke"].iter().any(|own| keyword.eq_ignore_ascii_case(own));
    let maps = text.lines().map(first_word).filter(|(keyword, _)| is_read(keyword));
    maps.flat_map(|(_, rest)| named_images(path, split_map(rest).0)).map(|image| image.1).collect()
}

pub(super) fn read(path: &Path, diagnostics: &mut Diagnostics) -> Result<Vec<Material>> {
    let text = files::read_text(path)?;
    let source = Source { path, text: &text };
    let mut materials: Vec<Material> = Vec::new();
    let mut states_roughness = false;
    for (keyword, rest) in text.lines().map(first_word) {
        let keyword = keyword.to_ascii_lowercase();
        if keyword == "newmtl" {
            materials.push(Material::plain(rest, Vec3::splat(0.8)));
            states_roughness = false;
        }
        let Some(material) = materials.last_mut() else { continue };
        let number = || source.number(first_word(rest).0);
        match keyword.as_str() {
            // A texture replaces the colour, which exporters leave at any value.
            "kd" if material.color_texture.is_none() => material.color = color(source, rest)?.min(Vec3::ONE),
            "ke" if !material.has_map(MapInput::Emission) => material.emission = color(source, rest)?,
            // The inverse of what Blender writes for a roughness.
            "ns" if !states_roughness => material.roughness = 1.0 - (number()?.clamp(0.0, 1000.0) / 1000.0).sqrt(),
            "pr" => (material.roughness, states_roughness) = (number()?.clamp(0.0, 1.0), true),
            "pm" => material.metallic = number()?.clamp(0.0, 1.0),
            "map_d" => material.alpha_cutoff = Some(0.5),
            "map_kd" | "map_ke" => {
                let (name, wrap, is_moved) = split_map(rest);
                if is_moved {
                    let warning = source.warning(rest, "a texture's scale and offset are ignored");
                    diagnostics.push(warning.hint("apply them to the UVs, or export glTF"));
                }
                match read_named(path, name, [wrap; 2], Holds::Color) {
                    Ok(texture) if keyword == "map_ke" => {
                        (material.emission, material.maps) =
                            (Vec3::ONE, vec![Map { input: MapInput::Emission, channel: 0, texture }]);
                    }
                    Ok(texture) => (material.color, material.color_texture) = (Vec3::ONE, Some(texture)),
                    Err(error) => diagnostics.push(left_out(name, &error).at(source.place(name))),
                }
            }
            _ => {}
        }
    }
    Ok(materials)
}

/// Three channels, or one for all.
fn color(source: Source, values: &str) -> Result<Vec3> {
    let mut words = values.split_whitespace().take_while(|word| !word.starts_with('#'));
    let red = source.number(words.next().unwrap_or(values))?;
    let mut next = || words.next().map_or(Ok(red), |word| source.number(word));
    Ok(Vec3::new(red, next()?, next()?).max(Vec3::ZERO))
}

/// A map's file name, which follows its options, how it wraps, and whether it is scaled or offset.
fn split_map(mut rest: &str) -> (&str, Wrap, bool) {
    let (mut wrap, mut is_moved) = (Wrap::Repeat, false);
    while rest.starts_with('-') {
        let (option, after) = first_word(rest);
        let (value, after) = first_word(after);
        if option.eq_ignore_ascii_case("-clamp") && value.eq_ignore_ascii_case("on") {
            wrap = Wrap::Clamp;
        }
        let (number, mut numbers) = (|word: &str| plain(word).parse::<f32>().ok(), Vec::new());
        numbers.extend(number(value));
        rest = after;
        while let Some(next) = number(first_word(rest).0) {
            numbers.push(next);
            rest = first_word(rest).1;
        }
        let differs = |usual: f32| numbers.iter().take(2).any(|&own| own != usual);
        is_moved |= option == "-s" && differs(1.0) || option == "-o" && differs(0.0);
    }
    (rest.trim_matches('"'), wrap, is_moved)
}
