//! A composed stage: its prims, and their values at any time.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use glam::{DAffine3, DMat4, Vec3};
use walla_base::limits::{self, Limit};
use walla_base::{Axis, Diagnostic, Diagnostics, Error, Place, Result};

use super::compose::{Composer, Node, Opinion};
use super::layer::{Fields, Layer, Value};
use super::variants::{Choice, VariantSet};
use crate::budget::Budget;

const PRIMS: Limit = Limit { most: 5_000_000, of: "prims on one stage" };
/// Metadata that Walla does not act on, and what it is called.
const UNREAD: [(&str, &str); 4] =
    [("clips", "value clips"), ("relocates", "relocates"), ("layerRelocates", "relocates"), ("spline", "splines")];

struct Entry {
    path: String,
    parent: Option<usize>,
    children: Vec<usize>,
    /// Strongest first.
    opinions: Vec<Opinion>,
}

pub(super) struct Stage {
    pub file: PathBuf,
    root: Rc<Layer>,
    /// The root and then each active prim, depth first.
    entries: Vec<Entry>,
    by_path: HashMap<String, usize>,
    /// Every file that holds a layer of it.
    pub layers: Vec<PathBuf>,
    pub variant_sets: Vec<VariantSet>,
    pub choices: Vec<Choice>,
    pub budget: Budget,
}

/// A prim of a stage.
#[derive(Clone, Copy)]
pub(super) struct Prim<'a> {
    pub stage: &'a Stage,
    pub id: usize,
}

/// Its children's names: the weakest opinion's first.
fn child_names(opinions: &[Opinion]) -> Vec<&str> {
    let (mut all, mut seen) = (Vec::new(), HashSet::new());
    for fields in opinions.iter().rev().map(|opinion| &opinion.spec().fields) {
        let words = |name: &str| fields.get(name).map_or(&[][..], Value::words).iter().map(String::as_str);
        all.extend(words("primChildren").filter(|&name| seen.insert(name)));
        let order: HashMap<&str, usize> = words("primOrder").zip(1..).collect();
        // A child that the order does not name stays behind the one that it follows.
        let rank = |last: &mut usize, name| Some((*order.get(name).inspect(|&&at| *last = at).unwrap_or(last), name));
        let mut ranked: Vec<(usize, &str)> = all.iter().copied().scan(0, rank).collect();
        ranked.sort_by_key(|it| it.0);
        all = ranked.into_iter().map(|it| it.1).collect();
    }
    all
}

impl Stage {
    /// Opens a file with any variants that follow its name. Every payload is loaded.
    pub fn open(named: &Path, diagnostics: &mut Diagnostics) -> Result<Self> {
        let (file, choices) = Choice::split(named)?;
        let mut composer = Composer::new(&choices, diagnostics);
        let stack = composer.stacks.open(&file, composer.diagnostics)?;
        let (root, mut entries) = (stack[0].0.clone(), Vec::<Entry>::new());
        let mut waiting = vec![(Rc::new(Node::root(stack)), None::<(usize, String)>, 0)];
        while let Some((mut node, child, depth)) = waiting.pop() {
            let (id, mut entry) = (
                entries.len(),
                Entry { path: String::new(), parent: None, children: Vec::new(), opinions: Vec::new() },
            );
            if let Some((parent, name)) = child {
                (entry.path, entry.parent) = (format!("{}/{name}", entries[parent].path), Some(parent));
                node = Rc::new(composer.child(&node, &name)?);
            }
            limits::DEPTH.check(depth).and(PRIMS.check(id as u64))?;
            entry.opinions = node.opinions();
            composer.stacks.budget.opinions(entry.opinions.len())?;
            if entry.opinions.iter().find_map(|opinion| opinion.spec().fields.number("active")) == Some(0.0) {
                continue;
            }
            entry.opinions.iter().for_each(|opinion| warn_of_unread(opinion, &entry.path, composer.diagnostics));
            let names = child_names(&entry.opinions).into_iter().rev();
            waiting.extend(names.map(|name| (node.clone(), Some((id, name.to_owned())), depth + 1)));
            entry.parent.into_iter().for_each(|parent| entries[parent].children.push(id));
            entries.push(entry);
        }
        if entries.is_empty() {
            return Err(Diagnostic::error("this stage is not active").into());
        }
        let Composer { stacks, variant_sets, .. } = composer;
        choices.iter().try_for_each(|choice| choice.check(&variant_sets))?;
        let by_path = entries.iter().map(|entry| entry.path.clone()).zip(0..).collect();
        Ok(Self { file, root, entries, by_path, layers: stacks.files, variant_sets, choices, budget: stacks.budget })
    }

    pub fn root(&self) -> Prim<'_> {
        Prim { stage: self, id: 0 }
    }

    /// Every prim, depth first, whether it is drawn or not.
    pub fn prims(&self) -> impl Iterator<Item = Prim<'_>> {
        (0..self.entries.len()).map(|id| Prim { stage: self, id })
    }

    pub fn prim(&self, path: &str) -> Option<Prim<'_>> {
        self.by_path.get(path).map(|&id| Prim { stage: self, id })
    }

    pub fn header(&self) -> &Fields {
        self.root.header()
    }

    pub fn metres_per_unit(&self) -> Option<f64> {
        self.header().number("metersPerUnit").filter(|unit| (1e-9..1e9).contains(unit))
    }

    pub fn up(&self) -> Axis {
        self.header().word("upAxis").and_then(Axis::parse).unwrap_or(Axis::Y)
    }

    pub fn codes_per_second(&self) -> f64 {
        self.root.codes_per_second()
    }

    /// Frames a second. Time codes are frames unless the stage says otherwise, or they are too fine to be.
    pub fn rate(&self) -> f64 {
        let mut stated = self.header().number("framesPerSecond").into_iter().chain([self.codes_per_second()]);
        stated.find(|rate| (2.0..=480.0).contains(rate)).unwrap_or(24.0)
    }
}

fn warn_of_unread(opinion: &Opinion, path: &str, diagnostics: &mut Diagnostics) {
    for fields in std::iter::once(&opinion.spec().fields).chain(opinion.spec().properties.values()) {
        for (_, what) in UNREAD.iter().filter(|(key, _)| fields.get(key).is_some()) {
            let warning = Diagnostic::warning(format!("Walla does not read {what}, so what they say is left out"));
            let place = Place::within(opinion.layer.location.to_string(), format!("/{}", path.trim_start_matches('/')));
            diagnostics.push(warning.at(place).hint("flatten the stage first, with its animation as time samples"));
        }
    }
}

impl<'a> Prim<'a> {
    fn entry(self) -> &'a Entry {
        &self.stage.entries[self.id]
    }

    pub fn path(self) -> &'a str {
        &self.entry().path
    }

    pub fn name(self) -> &'a str {
        self.path().rsplit('/').next().unwrap_or_default()
    }

    /// Its name as its author spelt it.
    pub fn label(self) -> String {
        self.metadata().find_map(|fields| fields.word("displayName")).unwrap_or(self.name()).to_owned()
    }

    pub fn children(self) -> impl DoubleEndedIterator<Item = Self> {
        self.entry().children.iter().map(move |&id| Self { id, ..self })
    }

    /// It, its parent, and so on to the root.
    pub fn lineage(self) -> impl Iterator<Item = Self> {
        std::iter::successors(Some(self), move |prim| prim.entry().parent.map(|id| Self { id, ..self }))
    }

    /// What each opinion says of the prim itself, strongest first.
    pub fn metadata(self) -> impl DoubleEndedIterator<Item = &'a Fields> {
        self.entry().opinions.iter().map(|opinion| &opinion.spec().fields)
    }

    /// Its type.
    pub fn kind(self) -> &'a str {
        self.metadata().find_map(|fields| fields.word("typeName").filter(|name| !name.is_empty())).unwrap_or_default()
    }

    /// Whether it is more than a class or an override. A prim is no class for inheriting one.
    pub fn is_concrete(self) -> bool {
        let own = self.entry().opinions.iter().filter_map(|it| Some((it.spec().fields.number("specifier")?, it)));
        let specifiers: Vec<_> = own.filter(|(specifier, _)| *specifier != 1.0).collect();
        let is_own_class =
            |(specifier, opinion): &(f64, &Opinion)| *specifier == 2.0 && !opinion.is_from_own_arc(self.path());
        self.id == 0 || specifiers.iter().any(|it| it.0 == 0.0) && !specifiers.first().is_some_and(is_own_class)
    }

    pub fn place(self) -> Place {
        Place::within(&self.stage.file, self.path())
    }

    pub fn error(self, cause: impl Into<String>) -> Error {
        Diagnostic::error(cause).at(self.place()).into()
    }

    pub fn warning(self, cause: impl Into<String>) -> Diagnostic {
        Diagnostic::warning(cause).at(self.place())
    }

    /// Its properties' names that start with something, in order.
    pub fn names(self, start: &str) -> BTreeSet<&'a str> {
        let all = self.entry().opinions.iter().flat_map(|opinion| opinion.spec().properties.keys());
        all.filter(|name| name.starts_with(start)).map(|name| &**name).collect()
    }

    /// What each opinion says of a property, strongest first.
    pub fn property(self, name: &str) -> impl DoubleEndedIterator<Item = (&'a Fields, &'a Opinion)> {
        self.entry().opinions.iter().filter_map(move |opinion| Some((opinion.spec().properties.get(name)?, opinion)))
    }

    /// The strongest samples or default of an attribute, unless that is a block.
    pub fn source(self, name: &str) -> Option<(&'a Value, &'a Opinion)> {
        let has_some = |value: &&Value| matches!(value, Value::Samples(all) if !all.is_empty());
        let value = |fields: &'a Fields| fields.get("timeSamples").filter(has_some).or_else(|| fields.get("default"));
        let found = self.property(name).find_map(|(fields, opinion)| Some((value(fields)?, opinion)));
        found.filter(|(value, _)| !matches!(value, Value::Blocked))
    }

    pub fn has(self, name: &str) -> bool {
        self.source(name).is_some()
    }

    /// The times of an attribute's samples, if it has several.
    pub fn times(self, name: &str) -> Vec<f64> {
        match self.source(name) {
            Some((Value::Samples(all), opinion)) if all.len() > 1 => {
                all.iter().map(|it| opinion.retiming.of(it.0)).collect()
            }
            _ => Vec::new(),
        }
    }

    /// An attribute at a time. One with no value has no numbers and no words.
    pub fn value(self, name: &str, time: f64) -> Result<Value> {
        let Some((value, Opinion { layer, retiming, .. })) = self.source(name) else { return Ok(Value::Blocked) };
        let Value::Samples(all) = value else { return layer.unpacked(value) };
        // A time that was retimed and back must not fall just short of its sample.
        let time = (time - retiming.offset) / retiming.scale;
        let next = all.partition_point(|sample| sample.0 <= time + 1e-7);
        let (since, before) = &all[next.saturating_sub(1)];
        match all.get(next).filter(|_| time > *since + 1e-7) {
            Some((until, after)) => {
                Ok(layer.unpacked(before)?.toward(&layer.unpacked(after)?, (time - since) / (until - since)))
            }
            None => layer.unpacked(before),
        }
    }

    pub fn number(self, name: &str, time: f64) -> Result<Option<f64>> {
        Ok(self.value(name, time)?.numbers().first().copied())
    }

    /// The words of an attribute that does not change.
    pub fn words(self, name: &str) -> Result<Vec<String>> {
        Ok(self.value(name, f64::MIN)?.words().to_vec())
    }

    pub fn word(self, name: &str) -> Result<Option<String>> {
        Ok(self.words(name)?.into_iter().next())
    }

    /// An attribute's numbers, `N` at a time.
    pub fn tuples<const N: usize>(self, name: &str, time: f64) -> Result<Vec<[f64; N]>> {
        match self.value(name, time)?.numbers().as_chunks() {
            (all, []) => Ok(all.to_vec()),
            _ => Err(self.error(format!("`{name}` must have {N} numbers in each entry"))),
        }
    }

    pub fn vectors(self, name: &str, time: f64) -> Result<Vec<Vec3>> {
        Ok(self.tuples(name, time)?.into_iter().map(|parts: [f64; 3]| parts.map(|part| part as f32).into()).collect())
    }

    pub fn matrices(self, name: &str, time: f64) -> Result<Vec<DAffine3>> {
        Ok(self.tuples(name, time)?.iter().map(|parts| DAffine3::from_mat4(DMat4::from_cols_array(parts))).collect())
    }

    pub fn indices(self, name: &str, time: f64) -> Result<Vec<u32>> {
        let index = |&number: &f64| {
            if number >= 0.0 {
                Ok(number as u32)
            } else {
                Err(self.error(format!("`{name}` has {number}, which is out of range")))
            }
        };
        self.value(name, time)?.numbers().iter().map(index).collect()
    }

    /// The paths that a relationship or a connection leads to, unless no layer says.
    pub fn targets(self, name: &str) -> Option<Vec<String>> {
        let (mut all, mut is_stated) = (Vec::new(), false);
        for (fields, opinion) in self.property(name).rev() {
            for list in ["targetPaths", "connectionPaths"] {
                is_stated |= fields.get(list).is_some();
                fields.edit(list, &mut all, |item| opinion.on_stage(&item.text));
            }
        }
        is_stated.then_some(all)
    }

    /// The prim that a relationship leads to, on it or else on its nearest ancestor that has one.
    pub fn inherited_target(self, name: &str) -> Option<Self> {
        self.stage.prim(self.lineage().find_map(|prim| prim.targets(name))?.first()?)
    }
}
