//! Opens layers, each once, and gathers each with its sublayers.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use walla_base::{Diagnostic, Diagnostics, Place, Result, files};

use super::layer::{Layer, Retiming};
use super::location::Location;
use super::{binary, text};
use crate::budget::Budget;
use crate::text::Source;

/// No studio stacks more layers than this, and a few files that each name the next twice would.
const MOST_SUBLAYERS: usize = 4096;
/// Sublayers and arcs nest no deeper than this.
pub(super) const DEEPEST_NESTING: usize = 100;

/// A layer and its sublayers, strongest first, each with the way from its time to the first one's.
pub(super) type Stack = Rc<[(Rc<Layer>, Retiming)]>;

#[derive(Default)]
pub(super) struct Stacks {
    layers: HashMap<(PathBuf, Option<String>), Rc<Layer>>,
    /// By the address of a layer, and an asset path in it.
    named: HashMap<(usize, String), Option<Stack>>,
    /// Every file that was opened, in order.
    pub files: Vec<PathBuf>,
    pub budget: Budget,
}

impl Retiming {
    /// With the change from one layer's rate to another's. What has no inverse is ignored, as OpenUSD does.
    pub fn between(self, outer: &Layer, inner: &Layer) -> Self {
        let own = if self.offset.is_finite() && self.scale.is_normal() { self } else { Self::default() };
        Self { scale: own.scale * outer.codes_per_second() / inner.codes_per_second(), ..own }
    }
}

fn read_layer(mut location: Location, budget: &Budget) -> Result<Layer> {
    let mut bytes = location.read()?;
    if bytes.starts_with(b"PK") {
        location = location.open_package(bytes).map_err(|error| error.or_at(&Place::file(&location.file)))?;
        bytes = location.read()?;
    }
    budget.earn(bytes.len());
    let name = location.to_string();
    if bytes.starts_with(binary::MAGIC) {
        let (specs, packed) = binary::read(name, bytes)?;
        return Ok(Layer { location, specs: specs.0, packed: Some(packed) });
    }
    let text = files::decode_text(bytes);
    if !text.trim_start().get(..5).is_some_and(|start| start.eq_ignore_ascii_case("#usda")) {
        let cause = if text.is_empty() { "this file is empty" } else { "this is neither text USD nor binary USD" };
        return Err(Diagnostic::error(cause).at(Place::file(name)).into());
    }
    Ok(Layer { specs: text::read(Source { path: Path::new(&name), text: &text })?.0, location, packed: None })
}

impl Stacks {
    fn layer(&mut self, location: Location) -> Result<Rc<Layer>> {
        let identity = location.identity();
        if let Some(known) = self.layers.get(&identity) {
            return Ok(known.clone());
        }
        self.files.push(location.file.clone());
        let layer = Rc::new(read_layer(location, &self.budget)?);
        self.layers.insert(identity, layer.clone());
        Ok(layer)
    }

    /// The layer that another names. One that is missing is left out, as OpenUSD leaves it.
    fn layer_in(&mut self, from: &Layer, asset: &str, diagnostics: &mut Diagnostics) -> Result<Option<Rc<Layer>>> {
        let asset = asset.split(":SDF_FORMAT_ARGS:").next().unwrap_or(asset);
        let (outer, entry) = asset.strip_suffix(']').and_then(|it| it.split_once('[')).unzip();
        let kind = files::extension(Path::new(outer.unwrap_or(asset)));
        let mut found = from.location.find(outer.unwrap_or(asset)).filter(|_| kind.starts_with("usd"));
        if let Some(entry) = entry {
            found = found.map(|package| self.layer(package)).transpose()?.and_then(|root| root.location.entry(entry));
        }
        if found.is_none() {
            let why = match kind.as_str() {
                _ if asset.contains("://") || asset.starts_with('`') => "Walla has no resolver for such a path",
                "mtlx" => "Walla does not read MaterialX",
                kind if kind.starts_with("usd") => "there is no such file",
                _ => "only USD can be part of a stage",
            };
            let warning = Diagnostic::warning(format!("the layer {asset:?} is left out: {why}"));
            diagnostics.push(warning.at(Place::file(from.location.to_string())));
        }
        found.map(|location| self.layer(location)).transpose()
    }

    pub fn open(&mut self, file: &Path, diagnostics: &mut Diagnostics) -> Result<Stack> {
        let root = self.layer(Location::of_file(file))?;
        self.stack(root, diagnostics)
    }

    /// The stack of the layer that another names.
    pub fn named(&mut self, from: &Rc<Layer>, asset: &str, diagnostics: &mut Diagnostics) -> Result<Option<Stack>> {
        let key = (Rc::as_ptr(from).addr(), asset.to_owned());
        if !self.named.contains_key(&key) {
            let root = self.layer_in(from, asset, diagnostics)?;
            let stack = root.map(|root| self.stack(root, diagnostics)).transpose()?;
            self.named.insert(key.clone(), stack);
        }
        Ok(self.named[&key].clone())
    }

    fn stack(&mut self, root: Rc<Layer>, diagnostics: &mut Diagnostics) -> Result<Stack> {
        let (mut all, mut waiting) = (Vec::new(), vec![(root, Retiming::default(), Vec::new())]);
        while let Some((layer, retiming, mut trail)) = waiting.pop() {
            let fault =
                |cause: String| Err(Diagnostic::error(cause).at(Place::file(layer.location.to_string())).into());
            if all.len() == MOST_SUBLAYERS || trail.len() == DEEPEST_NESTING {
                return fault(format!("there are over {MOST_SUBLAYERS} sublayers, or they are {DEEPEST_NESTING} deep"));
            }
            trail.push(layer.clone());
            let (names, timings) = (layer.header().get("subLayers"), layer.header().get("subLayerOffsets"));
            for (at, asset) in names.map_or(&[][..], |names| names.words()).iter().enumerate().rev() {
                let Some(inner) = self.layer_in(&layer, asset, diagnostics)? else { continue };
                if trail.iter().any(|outer| Rc::ptr_eq(outer, &inner)) {
                    return fault(format!("the sublayers have a cycle: {asset:?} leads back to this layer"));
                }
                let timing = timings.and_then(|all| all.numbers().as_chunks().0.get(at));
                let own = timing.map_or(Retiming::default(), |&[offset, scale]| Retiming { offset, scale });
                waiting.push((inner.clone(), retiming.after(own.between(&layer, &inner)), trail.clone()));
            }
            all.push((layer, retiming));
        }
        Ok(all.into())
    }
}
