//! Wavefront OBJ sets, with their MTL materials.

mod folder;
mod lines;
mod mtl;
mod objects;

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use glam::{Vec2, Vec3};
use walla_base::{Diagnostics, Result, files};
use walla_geom::{Material, Smoothing, linear_from_srgb};
use walla_scene::Set;

use crate::text::{Source, first_word};
use crate::{PLAIN_GREY, RestMesh, has_faces};
pub(crate) use folder::read_folder;
pub use lines::read_lines;
use objects::{Corner, Face, Object, Pools};

fn text_of(path: &Path) -> Result<String> {
    let text = files::read_text(path)?;
    if !text.contains("\\\n") {
        return Ok(text);
    }
    // A backslash joins two lines, but not that of a folder's name in a comment. Empty lines keep the rest in place.
    let (mut joined, mut owed) = (String::with_capacity(text.len()), 1);
    for line in text.lines() {
        match line.strip_suffix('\\').filter(|start| !start.contains('#')) {
            Some(start) => {
                joined.extend([start, " "]);
                owed += 1;
            }
            None => joined.extend([line, &"\n".repeat(std::mem::replace(&mut owed, 1))]),
        }
    }
    Ok(joined)
}

pub(crate) fn read(path: &Path, diagnostics: &mut Diagnostics) -> Result<Set> {
    Reader::of(Source { path, text: &text_of(path)? }, diagnostics)?.finish(diagnostics)
}

pub(crate) fn read_rest(path: &Path, diagnostics: &mut Diagnostics) -> Result<RestMesh> {
    let text = text_of(path)?;
    let reader = Reader::of(Source { path, text: &text }, diagnostics)?;
    let (count, order) = (reader.pools.positions.len(), reader.objects.iter().flat_map(Object::points).collect());
    Ok(RestMesh { sequence: has_faces(reader.finish(diagnostics)?.into())?.into_sequence(), count, order })
}

pub(crate) fn side_files(path: &Path) -> Vec<PathBuf> {
    let text = files::read_text(path).unwrap_or_default();
    let named = text.lines().map(first_word).filter(|(keyword, _)| keyword.eq_ignore_ascii_case("mtllib"));
    let libraries = named.flat_map(|(_, names)| mtl::libraries(path, names));
    libraries.flat_map(|library| [vec![library.clone()], mtl::images(&library)].concat()).collect()
}

/// Whether a line's first word is that of a vertex or a face, with something stuck to it. To pass over that line would
/// change what every index after it means.
fn is_garbled(keyword: &str) -> bool {
    let word = keyword.trim_start_matches(['"', '\'']);
    let name = word.split(|letter: char| !letter.is_alphabetic()).next().unwrap_or(word);
    ["v", "vt", "vn", "f"].iter().any(|known| name.eq_ignore_ascii_case(known))
}

/// A line's keyword, the rest of it, and that without its comment.
fn statement_of(line: &str) -> (&str, &str, &str) {
    let (keyword, rest) = first_word(line);
    (keyword, rest, rest.split('#').next().unwrap_or(rest).trim_end())
}

struct Reader<'a> {
    source: Source<'a>,
    pools: Pools,
    objects: Vec<Object>,
    object_named: HashMap<&'a str, usize>,
    object: usize,
    /// Groups stand in for objects until the file names an object.
    names_objects: bool,
    /// The names that faces use, in order; the empty one is no material.
    material_names: Vec<&'a str>,
    material_name: &'a str,
    material: Option<u32>,
    defined: Vec<Material>,
    lacks_library: bool,
    has_library: bool,
    has_surfaces: bool,
    smoothing: Smoothing,
}

impl<'a> Reader<'a> {
    fn new(source: Source<'a>) -> Self {
        Self {
            source,
            pools: Pools::default(),
            objects: vec![Object::named(files::stem(source.path))],
            object_named: HashMap::new(),
            object: 0,
            names_objects: false,
            material_names: Vec::new(),
            material_name: "",
            material: None,
            defined: Vec::new(),
            lacks_library: false,
            has_library: false,
            has_surfaces: false,
            smoothing: Smoothing::ByAngle,
        }
    }

    fn of(source: Source<'a>, diagnostics: &mut Diagnostics) -> Result<Self> {
        let mut reader = Self::new(source);
        source.text.lines().try_for_each(|line| reader.statement(line, diagnostics)).map(|()| reader)
    }

    fn statement(&mut self, line: &'a str, diagnostics: &mut Diagnostics) -> Result<()> {
        let (keyword, rest, values) = statement_of(line);
        let is = |wanted: &str| keyword.eq_ignore_ascii_case(wanted);
        if is("v") {
            let ([x, y, z, r, g, b], count) = self.numbers(values, 3)?;
            self.pools.positions.push(Vec3::new(x, y, z));
            if count >= 6 {
                // A point with none is white on either scale.
                self.pools.colors.resize(self.pools.positions.len() - 1, Vec3::INFINITY);
                self.pools.colors.push(Vec3::new(r, g, b));
            }
        } else if is("vt") {
            self.pools.uvs.push(Vec2::from(self.numbers(values, 1)?.0));
        } else if is("vn") {
            // Exporters write NaN for the normals of faces that have no area. Those are made anew.
            let normal = self.numbers(values, 3).map_or(Vec3::ZERO, |(normal, _)| Vec3::from(normal));
            self.pools.normals.push(normal.normalize_or_zero());
        } else if is("f") {
            self.face(line, values)?;
        } else if is("o") || is("g") && !self.names_objects {
            self.names_objects |= is("o");
            self.object = *self.object_named.entry(rest).or_insert(self.objects.len());
            if self.object == self.objects.len() {
                self.objects.push(Object::named(if rest.is_empty() { "object" } else { rest }.into()));
            }
        } else if is("s") {
            self.smoothing = match values.parse() {
                Ok(0) => Smoothing::Flat,
                Ok(group) => Smoothing::Group(group),
                Err(_) if values.eq_ignore_ascii_case("on") => Smoothing::Group(1),
                Err(_) => Smoothing::Flat,
            };
        } else if is("usemtl") {
            (self.material_name, self.material) = (rest, None);
        } else if is("mtllib") {
            for library in mtl::libraries(self.source.path, rest) {
                if library.is_file() {
                    self.has_library = true;
                    self.defined.extend(mtl::read(&library, diagnostics)?);
                } else {
                    self.lacks_library = true;
                    diagnostics.push(self.source.warning(rest, "this material library is missing; its faces are grey"));
                }
            }
        } else if is("surf") && !std::mem::replace(&mut self.has_surfaces, true) {
            diagnostics.push(self.source.warning(keyword, "free-form surfaces are left out").hint("export polygons"));
        } else if is_garbled(keyword) {
            let error =
                self.source.error(keyword, "expected a keyword and its values, with spaces between and no quotes");
            return Err(error.into());
        }
        Ok(())
    }

    /// The first `N` numbers, with zeros for those that are left out, and how many there were.
    fn numbers<const N: usize>(&self, values: &str, least: usize) -> Result<([f32; N], usize)> {
        let (mut numbers, mut count) = ([0.0; N], 0);
        for (number, word) in numbers.iter_mut().zip(values.split_whitespace()) {
            *number = self.source.number(word)?;
            count += 1;
        }
        if count < least {
            return Err(self.source.error(values, format!("expected {least} numbers, but there are {count}")).into());
        }
        Ok((numbers, count))
    }

    fn face(&mut self, line: &str, values: &str) -> Result<()> {
        let first = self.objects[self.object].corners.len();
        for word in values.split_whitespace() {
            let mut parts = word.split('/');
            let position = self.index(parts.next().unwrap_or(word), self.pools.positions.len(), "vertices")?;
            let mut optional = |count: usize, what: &str| {
                parts.next().filter(|part| !part.is_empty()).map(|part| self.index(part, count, what)).transpose()
            };
            let uv = optional(self.pools.uvs.len(), "texture coordinates")?;
            let normal = optional(self.pools.normals.len(), "normals")?;
            self.objects[self.object].corners.push(Corner { position, uv, normal });
        }
        let material = *self.material.get_or_insert_with(|| {
            let known = self.material_names.iter().position(|name| *name == self.material_name);
            known.unwrap_or_else(|| {
                self.material_names.push(self.material_name);
                self.material_names.len() - 1
            }) as u32
        });
        let object = &mut self.objects[self.object];
        if object.corners.len() < first + 3 {
            return Err(self.source.error(line, "a face needs three corners or more").into());
        }
        object.faces.push(Face { count: (object.corners.len() - first) as u32, material, smoothing: self.smoothing });
        Ok(())
    }

    /// An index from 1, or back from the end, as one from 0.
    fn index(&self, word: &str, count: usize, what: &str) -> Result<u32> {
        let written: i64 = word.parse().map_err(|_| self.source.error(word, "expected an index"))?;
        let index = if written < 0 { count as i64 + written } else { written - 1 };
        if !(0..count as i64).contains(&index) {
            let cause = format!("the index {written} is out of range: {count} {what} come before this line");
            return Err(self.source.error(word, cause).into());
        }
        Ok(index as u32)
    }

    fn finish(mut self, diagnostics: &mut Diagnostics) -> Result<Set> {
        let is_bytes = self.pools.colors.iter().any(|color| color.is_finite() && color.max_element() >= 2.0);
        let white = if is_bytes { 255.0 } else { 1.0 };
        for color in &mut self.pools.colors {
            *color = (*color / white).clamp(Vec3::ZERO, Vec3::ONE).map(linear_from_srgb);
        }
        let mut set = Set::default();
        for &name in &self.material_names {
            let defined = self.defined.iter().rfind(|material| material.name == name);
            let defined =
                defined.or(self.defined.iter().rfind(|material| material.name.eq_ignore_ascii_case(name))).cloned();
            if defined.is_none() && !name.is_empty() && self.has_library && !self.lacks_library {
                diagnostics.push(self.source.warning(name, "no library defines this material; its faces are grey"));
            }
            let color = if self.pools.colors.is_empty() { PLAIN_GREY } else { Vec3::ONE };
            set.materials
                .push(defined.unwrap_or(Material::plain(if name.is_empty() { "default" } else { name }, color)));
        }
        for object in self.objects.into_iter().filter(|object| !object.faces.is_empty()) {
            set.meshes.push(object.into_raw(&self.pools).build()?);
        }
        Ok(set)
    }
}
