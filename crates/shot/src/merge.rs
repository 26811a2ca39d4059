//! Reads a shot's files into one tree.

use std::path::{Path, PathBuf};

use serde::Deserialize;
use toml::Spanned;
use toml::de::{DeTable, DeValue, ValueDeserializer};
use walla_base::{Result, files};

use crate::assets::expand;
use crate::sources::Sources;
use crate::values::Paths;

pub(crate) type Value<'a> = Spanned<DeValue<'a>>;

/// No number in a shot is larger: positions are kept in 32 bits of millimetres, and the finest unit is a millimetre.
const LARGEST: f64 = 2e9;

/// Includes go no deeper.
const DEEPEST: usize = 64;

/// Parses a text that has been added to the sources at `start`.
pub(crate) fn parse<'a>(sources: &Sources, text: &'a str, start: usize) -> Result<DeTable<'a>> {
    let table = DeTable::parse(text).map_err(|error| sources.mistyped(&error, start))?;
    shifted_table(sources, table.into_inner(), start)
}

fn shifted_table<'a>(sources: &Sources, table: DeTable<'a>, by: usize) -> Result<DeTable<'a>> {
    let entry = |(key, value): (Spanned<std::borrow::Cow<'a, str>>, _)| {
        let span = key.span().start + by..key.span().end + by;
        Ok((Spanned::new(span, key.into_inner()), shifted(sources, value, by)?))
    };
    table.into_iter().map(entry).collect()
}

fn shifted<'a>(sources: &Sources, value: Value<'a>, by: usize) -> Result<Value<'a>> {
    let span = value.span().start + by..value.span().end + by;
    let inner = match value.into_inner() {
        DeValue::Table(table) => DeValue::Table(shifted_table(sources, table, by)?),
        DeValue::Array(all) => {
            DeValue::Array(all.into_iter().map(|one| shifted(sources, one, by)).collect::<Result<_>>()?)
        }
        DeValue::Float(float) if !float.as_str().parse::<f64>().is_ok_and(|value| value.abs() <= LARGEST) => {
            return Err(sources
                .fault(&span, format!("a number in a shot must be finite, and within ±{LARGEST}"))
                .into());
        }
        plain => plain,
    };
    Ok(Spanned::new(span, inner))
}

/// Reads a shot and all that it includes. A file that two others include counts once.
#[derive(Default)]
pub(crate) struct Includer {
    pub sources: Sources,
    /// Each file's start among the sources, with those that are included before those that include them.
    pub order: Vec<usize>,
    open: Vec<PathBuf>,
    seen: Vec<PathBuf>,
}

impl Includer {
    pub fn read(&mut self, path: &Path) -> Result<()> {
        let text = files::read_text(path)?;
        let start = self.sources.add(path, vec![path.parent().unwrap_or(path).to_owned()], &text);
        let identity = |path: &Path| path.canonicalize().unwrap_or(path.to_owned());
        self.open.push(identity(path));
        self.seen.push(identity(path));
        let listed = parse(&self.sources, &text, start)?.remove("include");
        let listed = listed.map(|list| Paths::deserialize(ValueDeserializer::from(list))).transpose();
        for pattern in listed.map_err(|error| self.sources.misread(&error, 0))?.unwrap_or_default().0 {
            let found = expand(&self.sources, &pattern, &pattern.span)?;
            for included in &found {
                if self.open.contains(&identity(included)) && found.len() == 1 || self.open.len() > DEEPEST {
                    return Err(self.sources.fault(&pattern.span, "these includes go round in a circle").into());
                } else if !self.seen.contains(&identity(included)) {
                    self.read(included)?;
                }
            }
        }
        self.open.pop();
        self.order.push(start);
        Ok(())
    }
}

pub(crate) fn merge<'a>(under: &mut DeTable<'a>, over: DeTable<'a>) {
    for (key, value) in over {
        let span = value.span();
        let merged = match (under.remove(&key).map(Spanned::into_inner), value.into_inner()) {
            (Some(DeValue::Table(mut old)), DeValue::Table(new)) => {
                merge(&mut old, new);
                DeValue::Table(old)
            }
            (Some(DeValue::Array(old)), DeValue::Array(new)) if new.iter().any(|entry| entry.get_ref().is_table()) => {
                DeValue::Array(old.into_iter().chain(new).collect())
            }
            (_, new) => new,
        };
        under.insert(key, Spanned::new(span, merged));
    }
}
