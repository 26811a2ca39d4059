//! Reads `.usda`.

use std::rc::Rc;

use walla_base::{Result, limits};

use super::layer::{Edit, Fields, Item, Specs, Value};
use super::words::Words;
use crate::text::Source;

const EDITS: [(&str, Edit); 5] = [
    ("add", Edit::Add),
    ("append", Edit::Append),
    ("delete", Edit::Delete),
    ("prepend", Edit::Prepend),
    ("reorder", Edit::Reorder),
];
/// The metadata that are edited lists, each with the name that a binary layer gives it.
const LISTS: [(&str, &str); 7] = [
    ("apiSchemas", "apiSchemas"),
    ("inactiveIds", "inactiveIds"),
    ("inherits", "inheritPaths"),
    ("payload", "payload"),
    ("references", "references"),
    ("specializes", "specializes"),
    ("variantSets", "variantSetNames"),
];
/// In the order of their numbers.
const SPECIFIERS: [&str; 3] = ["def", "over", "class"];

/// A block whose closing brace is still to come.
#[derive(Default)]
struct Open {
    spec: usize,
    path: String,
    /// The variant set that it is, whose variants are all that it holds.
    set: Option<String>,
    children: Vec<String>,
}

pub(super) fn read(source: Source) -> Result<Specs> {
    let (mut words, mut specs) = (Words::new(source), Specs::new());
    metadata(&mut words, "", &mut specs.0[0].fields)?;
    let (mut open, mut outer) = (Open::default(), Vec::<Open>::new());
    loop {
        let start = words.peek();
        if if outer.is_empty() { start.is_empty() } else { words.eat('}') } {
            if open.set.is_none() {
                specs.0[open.spec].fields.set("primChildren".into(), Value::Words(open.children.into()));
            }
            let Some(parent) = outer.pop() else { return Ok(specs) };
            open = parent;
        } else if start.is_empty() {
            return Err(words.expected(&format!("the `}}` of {}", open.path)));
        } else if let Some(inner) = statement(&mut words, &mut specs, &mut open)? {
            outer.push(std::mem::replace(&mut open, inner));
            limits::DEPTH.check(outer.len() as u64).map_err(|error| error.or_at(&source.place(&start[..0])))?;
        }
    }
}

/// Reads a property, or the start of a block, which it gives.
fn statement(words: &mut Words, specs: &mut Specs, open: &mut Open) -> Result<Option<Open>> {
    if words.eat(';') {
        return Ok(None);
    }
    let (name, path, mut fields) = if let Some(set) = &open.set {
        (format!("{{{set}={}}}", words.quoted()?), open.path.clone(), Fields::default())
    } else {
        let first = words.word()?;
        if first == "variantSet" {
            let set = Some(words.quoted()?);
            words.need('=').and_then(|()| words.need('{'))?;
            return Ok(Some(Open { spec: open.spec, path: open.path.clone(), set, children: Vec::new() }));
        }
        let Some(specifier) = SPECIFIERS.iter().position(|&word| word == first) else {
            return property(words, first, specs, open).map(|()| None);
        };
        let mut fields = Fields::default();
        fields.set("specifier".into(), Value::Whole([specifier as f64].into()));
        if !words.is_quoted() {
            fields.set("typeName".into(), Value::Words([words.word()?.to_owned()].into()));
        }
        let (at, name) = (words.peek(), words.quoted()?);
        if name.is_empty() || name.contains(['/', '.', '{']) || specs.0[open.spec].below.contains_key(&*name) {
            return Err(words.fault(&at[..1], "a prim needs a plain name, which no other beside it has"));
        }
        open.children.push(name.clone());
        let path = format!("{}/{name}", open.path);
        (name, path, fields)
    };
    metadata(words, &path, &mut fields)?;
    words.need('{')?;
    let spec = specs.below(open.spec, &name.into());
    specs.0[spec].fields = fields;
    Ok(Some(Open { spec, path, ..Open::default() }))
}

/// The edit that `word` may name, and the word after that.
fn edit_of<'a>(words: &mut Words<'a>, word: &'a str) -> Result<(Edit, &'a str)> {
    match EDITS.iter().find(|edit| edit.0 == word) {
        Some(&(_, edit)) => Ok((edit, words.word()?)),
        None => Ok((Edit::Replace, word)),
    }
}

fn add_edit(fields: &mut Fields, name: &str, edit: Edit, items: Vec<Item>) {
    let mut edits = if let Some(Value::Edits(known)) = fields.get(name) { known.to_vec() } else { Vec::new() };
    edits.retain(|known| known.0 != edit);
    edits.push((edit, items));
    edits.sort_by_key(|edit| edit.0);
    fields.set(name.into(), Value::Edits(edits.into()));
}

fn property<'a>(words: &mut Words<'a>, first: &'a str, specs: &mut Specs, open: &Open) -> Result<()> {
    let (edit, mut type_name) = edit_of(words, first)?;
    if edit == Edit::Reorder && words.eat('=') {
        let order = words.value("")?;
        specs.0[open.spec]
            .fields
            .set(if type_name == "properties" { "propertyOrder" } else { "primOrder" }.into(), order);
        return Ok(());
    }
    if open.path.is_empty() {
        return Err(words.fault(first, "expected `def`, `over` or `class`"));
    }
    while matches!(type_name, "custom" | "uniform" | "varying" | "config") {
        type_name = words.word()?;
    }
    if words.eat('[') {
        words.need(']')?;
    }
    let whole = words.word()?;
    let (name, part) = whole.split_once('.').unwrap_or((whole, ""));
    let fields = specs.0[open.spec].properties.entry(name.into()).or_default();
    fields.set("typeName".into(), Value::Words([type_name.to_owned()].into()));
    if words.eat('=') {
        match part {
            "" if type_name == "rel" => add_edit(fields, "targetPaths", edit, words.items(&open.path)?),
            "connect" => add_edit(fields, "connectionPaths", edit, words.items(&open.path)?),
            "" => fields.set("default".into(), words.value(type_name)?),
            "timeSamples" => fields.set(part.into(), samples(words, type_name)?),
            _ => fields.set(part.into(), words.value("")?),
        }
    }
    metadata(words, &open.path, fields)
}

fn samples(words: &mut Words, type_name: &str) -> Result<Value> {
    let mut all = Vec::new();
    words.need('{')?;
    words.list('}', |words| {
        let (at, time) = (words.peek(), words.number()?);
        if !time.is_finite() {
            return Err(words.fault(&at[..1], "a sample's time must be a finite number"));
        }
        words.need(':').and_then(|()| words.value(type_name)).map(|value| all.push((time, value)))
    })?;
    Ok(Value::samples(all))
}

/// Reads what is in round brackets, if they are next.
fn metadata(words: &mut Words, path: &str, fields: &mut Fields) -> Result<()> {
    if !words.eat('(') {
        return Ok(());
    }
    while !words.eat(')') {
        if words.is_quoted() {
            words.quoted()?;
        } else if !words.eat(';') {
            let first = words.word()?;
            let (edit, key) = edit_of(words, first)?;
            words.need('=')?;
            match (key, LISTS.iter().find(|list| list.0 == key)) {
                (_, Some((_, name))) => add_edit(fields, name, edit, words.items(path)?),
                ("subLayers", _) => {
                    let items = words.items(path)?;
                    let timings = items.iter().flat_map(|item| [item.retiming.offset, item.retiming.scale]);
                    fields.set("subLayerOffsets".into(), Value::Real(timings.collect()));
                    fields.set(key.into(), Value::Words(items.into_iter().map(|item| item.asset).collect()));
                }
                ("variants", _) => fields.set("variantSelection".into(), Value::Words(choices(words)?)),
                _ => fields.set(key.into(), words.metadata_value()?),
            }
        }
    }
    Ok(())
}

/// Each variant set, and then its choice.
fn choices(words: &mut Words) -> Result<Rc<[String]>> {
    let mut all = Vec::new();
    words.need('{')?;
    while !words.eat('}') {
        words.word()?;
        all.push(if words.is_quoted() { words.quoted()? } else { words.word()?.to_owned() });
        all.push(words.need('=').and_then(|()| words.quoted())?);
        words.eat(';');
    }
    Ok(all.into())
}
