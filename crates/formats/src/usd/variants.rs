//! The variants that a stage has, and those that its name chooses.

use std::path::{Path, PathBuf};

use walla_base::{Diagnostic, Result, nearest_name};

/// A variant that the user asks for: `{SET=VARIANT}`, or `{PRIM:SET=VARIANT}` for the prims of one name alone.
pub(super) struct Choice {
    prim: Option<String>,
    set: String,
    pub variant: String,
}

/// A prim's choice among several forms.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct VariantSet {
    /// The prim's path.
    pub prim: String,
    /// The set's name.
    pub name: String,
    /// In the order of their names.
    pub variants: Vec<String>,
    /// The one in use.
    pub chosen: Option<String>,
}

impl Choice {
    /// The file that a name stands for, and the choices that follow it.
    pub fn split(named: &Path) -> Result<(PathBuf, Vec<Self>)> {
        let text = named.to_string_lossy();
        let choices = crate::split_variants(&text).1;
        let choice = |typed: &str| {
            let error =
                || Diagnostic::error(format!("{typed:?} is not a choice of variant")).hint("write FILE{SET=VARIANT}");
            let (set, variant) = typed.split_once('=').ok_or_else(error)?;
            let (prim, set) = set.split_once(':').map_or((None, set), |(prim, set)| (Some(prim.trim().into()), set));
            Ok(Self { prim, set: set.trim().into(), variant: variant.trim().into() })
        };
        let all = choices.split(['{', '}', ',']).filter(|typed| !typed.trim().is_empty()).map(choice);
        Ok((crate::file_of(named), all.collect::<Result<_>>()?))
    }

    pub fn is_for(&self, prim: &str, set: &str) -> bool {
        self.set == set && self.prim.as_deref().is_none_or(|name| prim.rsplit('/').next() == Some(name))
    }

    /// Fails unless each set that it is for has its variant, and there is one.
    pub fn check(&self, all: &[VariantSet]) -> Result<()> {
        let mut own = all.iter().filter(|set| self.is_for(&set.prim, &set.name)).peekable();
        let (cause, typed, mut known): (_, _, Vec<&str>) =
            match (own.peek().is_some(), own.find(|set| !set.variants.contains(&self.variant))) {
                (true, None) => return Ok(()),
                (true, Some(set)) => {
                    let cause = format!("the variant set {:?} of {} has no {:?}", set.name, set.prim, self.variant);
                    (cause, &self.variant, set.variants.iter().map(String::as_str).collect())
                }
                (false, _) => {
                    let holder =
                        self.prim.as_ref().map_or("no prim".to_owned(), |name| format!("no prim called {name:?}"));
                    (
                        format!("{holder} has a variant set {:?}", self.set),
                        &self.set,
                        all.iter().map(|it| &it.name[..]).collect(),
                    )
                }
            };
        known.sort_unstable();
        known.dedup();
        let hint = match nearest_name(typed, known.iter().copied()).filter(|near| near != typed) {
            Some(near) => format!("did you mean {near:?}?"),
            None if known.is_empty() => "the file has no variants".to_owned(),
            None => format!("it has {}", known.join(", ")),
        };
        Err(Diagnostic::error(cause).hint(hint).into())
    }
}

impl VariantSet {
    /// Adds some variants of a prim's set to a list. A prim's sets all come before the next prim's.
    pub(super) fn note<'a>(
        all: &mut Vec<Self>,
        [prim, name]: [&str; 2],
        chosen: Option<String>,
        variants: impl Iterator<Item = &'a str>,
    ) {
        let known = all.iter().rev().take_while(|set| set.prim == prim).position(|set| set.name == name);
        all.extend(known.is_none().then(|| Self {
            prim: prim.into(),
            name: name.into(),
            variants: Vec::new(),
            chosen,
        }));
        let at = all.len() - 1 - known.unwrap_or(0);
        all[at].variants.extend(variants.filter(|name| !name.is_empty()).map(str::to_owned));
        all[at].variants.sort_unstable();
        all[at].variants.dedup();
    }
}
