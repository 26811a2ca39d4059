//! Writes a shot's texts again for a copy of its files, in which every path leads from the text that has it.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::path::{Component, Path, PathBuf};

use toml::de::{DeTable, DeValue};

/// A path or a pattern in one of the texts.
#[derive(Clone, Debug)]
pub(crate) struct Naming {
    /// Among the sources.
    pub span: Range<usize>,
    /// The start of the string that is there.
    pub typed: String,
    /// The folder that it was found from, and what it stands for.
    pub folder: PathBuf,
    pub files: Vec<PathBuf>,
}

/// One of a shot's files, or an override.
#[derive(Clone, Debug)]
pub(crate) struct Written {
    pub start: usize,
    pub file: Option<PathBuf>,
    pub text: String,
}

/// What a shot was read from.
#[derive(Clone, Debug, Default)]
pub struct Origins {
    /// The shot's own file is the first.
    pub(crate) texts: Vec<Written>,
    pub(crate) namings: Vec<Naming>,
}

/// A whole path with no `..` in it. Links are not followed, so that files keep their names and their neighbours.
pub fn tidy(path: &Path) -> PathBuf {
    let mut tidied = PathBuf::new();
    for step in std::path::absolute(Path::new(".").join(path)).unwrap_or(path.to_owned()).components() {
        match step {
            Component::ParentDir => drop(tidied.pop()),
            Component::CurDir => {}
            _ => tidied.push(step),
        }
    }
    tidied
}

/// The way from one tidy folder to another, with `/` after each step.
fn way(from: &Path, to: &Path) -> String {
    let shared = from.components().zip(to.components()).take_while(|(a, b)| a == b).count();
    let down = to.components().skip(shared).map(|step| format!("{}/", step.as_os_str().to_string_lossy()));
    from.components().skip(shared).map(|_| "../".to_owned()).chain(down).collect()
}

fn string_at<'a>(value: &'a toml::Spanned<DeValue>, span: &Range<usize>) -> Option<&'a str> {
    match value.get_ref() {
        DeValue::String(text) if value.span() == *span => Some(text),
        DeValue::Array(all) => all.iter().find_map(|one| string_at(one, span)),
        DeValue::Table(all) => all.values().find_map(|one| string_at(one, span)),
        _ => None,
    }
}

impl Origins {
    /// The shot's file, and all that it and its overrides name, but for a plate's numbered images.
    pub fn files(&self) -> BTreeSet<PathBuf> {
        let named = self.namings.iter().flat_map(|naming| &naming.files);
        self.texts.iter().flat_map(|text| &text.file).chain(named).map(|file| tidy(file)).collect()
    }

    /// The text with its paths leading from a folder.
    fn moved(&self, Written { start, text, .. }: &Written, home: &Path) -> String {
        let (mut changes, table) =
            (BTreeMap::new(), DeTable::parse(text).map(toml::Spanned::into_inner).unwrap_or_default());
        for Naming { span, typed, folder, .. } in &self.namings {
            let (span, forward) =
                (span.start.wrapping_sub(*start)..span.end.wrapping_sub(*start), typed.replace('\\', "/"));
            let rest = table.values().find_map(|value| string_at(value, &span)).and_then(|all| all.strip_prefix(typed));
            let Some(rest) = rest.filter(|_| Path::new(&forward).has_root() || tidy(folder) != home) else { continue };
            let (steps, name) =
                forward.rsplit_once('/').map_or((String::new(), &*forward), |own| (format!("{}/", own.0), own.1));
            let path = format!("{}{name}{rest}", way(home, &tidy(&folder.join(steps))));
            changes.insert(span.start, (span, toml::Value::String(path).to_string()));
        }
        let mut text = text.clone();
        changes.into_values().rev().for_each(|(span, path)| text.replace_range(span, &path));
        text
    }

    /// Each of the shot's files that has to be changed, with its new text; and the overrides.
    pub fn relative(&self) -> (BTreeMap<PathBuf, String>, Vec<String>) {
        let folder = |text: &Written| text.file.as_ref().and_then(|file| tidy(file).parent().map(Path::to_owned));
        let (mut files, mut overrides) = (BTreeMap::new(), Vec::new());
        for text in &self.texts {
            let moved = self.moved(text, &folder(text).or_else(|| folder(&self.texts[0])).unwrap_or_default());
            match &text.file {
                Some(file) => files.extend((moved != text.text).then(|| (tidy(file), moved))),
                None => overrides.push(moved),
            }
        }
        (files, overrides)
    }
}
