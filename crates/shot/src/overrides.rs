//! `--with key=value`: replaces one value of the merged shot.

use toml::Spanned;
use toml::de::{DeTable, DeValue};
use walla_base::{Diagnostic, Result, nearest_name};

use crate::merge::{Value, parse};
use crate::sources::Sources;

/// An override as a line of TOML. `group[0]` is taken as `group.0`, and a bare word or path as a string.
pub(crate) fn as_toml(typed: &str) -> String {
    let Some((key, value)) = typed.split_once('=') else { return typed.to_owned() };
    let key = if key.contains(['"', '\'']) { key.to_owned() } else { key.replace('[', ".").replace(']', "") };
    let is_bare = DeValue::parse(value.trim()).is_err() && !value.contains(['[', '{', '"', '\'', '\n']);
    if is_bare && !value.trim().is_empty() { format!("{key}='{}'", value.trim()) } else { format!("{key}={value}") }
}

/// An override for each value of `key=[a, b]` or `key=a,b`.
pub fn wedge(typed: &str) -> Result<Vec<String>> {
    let (key, values) = typed.split_once('=').unwrap_or_default();
    let listed = |list: &str| {
        let all = DeValue::parse(list).ok()?;
        Some(all.get_ref().as_array()?.iter().map(|value| format!("{key}={}", &list[value.span()])).collect())
    };
    let bare = || values.split(',').filter(|own| !own.trim().is_empty()).map(|own| format!("{key}={own}")).collect();
    let all: Vec<_> = listed(values.trim()).or_else(|| listed(&format!("[{values}]"))).unwrap_or_else(bare);
    let error = Diagnostic::error(format!("the wedge {typed:?} needs a key and its values"));
    if all.is_empty() { Err(error.hint("for example, --wedge seed=1,2,3").into()) } else { Ok(all) }
}

/// Applies the override that starts at `start` among the sources.
pub(crate) fn apply<'a>(shot: &mut DeValue<'a>, sources: &'a Sources, start: usize) -> Result<()> {
    let text = sources.text(start);
    let Some(equals) = text.find('=').map(|at| start + at) else {
        let fault = sources.fault(&(start..start + text.len()), "an override is written `key=value`");
        return Err(fault.hint("for example, --with render.samples=4 or --with group.east.count=50").into());
    };
    set(shot, parse(sources, text, start)?, equals, sources)
}

/// Tables whose keys come before `equals` are the way to the value; the rest are the value.
fn set<'a>(within: &mut DeValue<'a>, path: DeTable<'a>, equals: usize, sources: &Sources) -> Result<()> {
    for (key, value) in path {
        let span = key.span();
        let slot: &mut Value = match within {
            DeValue::Table(table) => table.entry(key).or_insert(Spanned::new(span, DeValue::Table(DeTable::new()))),
            DeValue::Array(entries) => {
                let names: Vec<_> =
                    entries.iter().map(|entry| entry.get_ref().get("name")?.get_ref().as_str()).collect();
                let named = names.iter().position(|name| *name == Some(key.get_ref()));
                let Some(at) = named.or(key.get_ref().parse().ok()).filter(|&at| at < entries.len()) else {
                    let near = nearest_name(key.get_ref(), names.iter().copied().flatten());
                    let hint = near.map(|near| format!("did you mean `{near}`?"));
                    let hint = hint.unwrap_or_else(|| {
                        let known = (0..).zip(names).map(|(at, name)| name.map_or(format!("{at}"), str::to_owned));
                        format!("an entry's name or number comes here: {}", Vec::from_iter(known).join(", "))
                    });
                    return Err(sources
                        .fault(&span, format!("this list has no entry `{}`", key.get_ref()))
                        .hint(hint)
                        .into());
                };
                &mut entries.as_mut()[at]
            }
            _ => return Err(sources.fault(&span, "what comes before this is a plain value, with no keys").into()),
        };
        let span = value.span();
        match value.into_inner() {
            DeValue::Table(rest) if rest.keys().any(|key| key.span().start < equals) => {
                set(slot.get_mut(), rest, equals, sources)?
            }
            value => *slot = Spanned::new(span, value),
        }
    }
    Ok(())
}
