//! The JSON Schema and the reference page, both made from the types that read a shot.

use std::fmt::Write;

use serde_json::Value;

use crate::file::ShotFile;

/// The JSON Schema of a shot file.
pub fn schema() -> Value {
    schemars::schema_for!(ShotFile).to_value()
}

/// Every key of a shot file, in Markdown.
pub fn reference_page() -> String {
    let schema = schema();
    let mut page = "# Shot file reference\n\nMade from the types in `crates/shot/src/file` by \
        `cargo run --example reference`, as is [shot.schema.json](shot.schema.json). \
        [shots.md](shots.md) shows the keys at work.\n"
        .to_owned();
    table(&mut page, &schema, &schema, "");
    page.push_str("\n## Kinds of value\n\n| kind | written as |\n|---|---|\n");
    for (name, kind) in schema["$defs"].as_object().into_iter().flatten().filter(|(name, _)| !name.ends_with("Table")) {
        let _ = writeln!(page, "| {} | {} |", spaced(name), described(kind));
    }
    page
}

fn described(schema: &Value) -> String {
    schema["description"].as_str().unwrap_or_default().replace('\n', " ")
}

fn spaced(name: &str) -> String {
    name.chars()
        .flat_map(|c| [c.is_uppercase().then_some(' '), Some(c.to_ascii_lowercase())])
        .flatten()
        .skip(1)
        .collect()
}

/// The definition that a key's value refers to, and how its tables are written: plain, `.NAME` or a list.
fn referred(value: &Value) -> Option<(&str, &'static str)> {
    let within = [(&value["anyOf"][0], ""), (&value["additionalProperties"], ".NAME"), (&value["items"], "[]")];
    let own = value["$ref"].as_str().and_then(|path| Some((path.rsplit('/').next()?, "")));
    let mut inner = within.into_iter().filter(|(inner, _)| inner.is_object());
    own.or_else(|| {
        inner.find_map(|(inner, form)| {
            referred(inner).map(|(name, own)| (name, if form.is_empty() { own } else { form }))
        })
    })
}

fn kind(value: &Value) -> String {
    let plain = value["type"].as_str().or(value["type"][0].as_str());
    match (referred(value), plain) {
        (Some((name, form)), _) if name.ends_with("Table") => {
            if form.is_empty() { "table" } else { "tables" }.to_owned()
        }
        (Some((name, "[]")), _) => format!("list of {}s", spaced(name)),
        (Some((name, _)), _) => spaced(name),
        (_, Some("array")) => "list".to_owned(),
        (_, Some("object")) => "table".to_owned(),
        (_, plain) => plain.unwrap_or_default().to_owned(),
    }
}

fn table(page: &mut String, root: &Value, own: &Value, path: &str) {
    let heading = if path.is_empty() { "At the top".to_owned() } else { format!("`{path}`") };
    let _ = write!(page, "\n## {heading}\n\n| key | kind | meaning |\n|---|---|---|\n");
    let keys = || own["properties"].as_object().into_iter().flatten();
    for (key, value) in keys() {
        let _ = writeln!(page, "| `{key}` | {} | {} |", kind(value), described(value));
    }
    for (key, value) in keys() {
        if let Some((name, form)) = referred(value).filter(|(name, _)| name.ends_with("Table")) {
            let inner = format!("{path}.{key}{}", form.trim_matches(['[', ']']));
            table(page, root, &root["$defs"][name], inner.trim_start_matches('.'));
        }
    }
}
