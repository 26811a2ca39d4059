//! Lays a result out for people: keys and values in two columns, and lists of like things as tables.

use std::fmt::Write;

use serde_json::{Map, Value};

/// Lists are wrapped at this many characters.
const WIDTH: usize = 110;
/// What only scripts want.
const JSON_ONLY: [&str; 8] = ["table", "contacts", "preview", "source", "joint_names", "files", "when", "bones"];
/// What the figures of `walla check` mean.
const MEANINGS: [(&str, &str); 10] = [
    ("speed", "m/s, median"),
    ("travel", "m from the first frame to the last, median"),
    ("foot_slide", "cm/s while planted, median"),
    ("foot_slide_p99", "cm/s, 99th percentile"),
    ("skate", "cm/s of the stillest foot, planted or not, 90th percentile"),
    ("jolt", "m/s² of hips and head, 99.5th percentile; raw capture has about 9.5"),
    ("overlap", "% of agent-frames within 0.35 m of another agent"),
    ("stuck", "% of agents held up on one spot for five seconds"),
    ("twins", "% of agents in step with a neighbour who looks like them"),
    ("forced", "% of steps held back by a wall, for want of a clip that turns or stops in time"),
];

/// Text from a user's file cannot move the cursor or forge a line.
fn plain(value: &Value) -> String {
    match value {
        Value::Null => "-".to_owned(),
        Value::Bool(flag) => if *flag { "yes" } else { "no" }.to_owned(),
        Value::String(text) => {
            text.chars().map(|c| if c.is_control() { c.escape_default().to_string() } else { c.into() }).collect()
        }
        Value::Array(all) if all.iter().all(Value::is_string) => all.iter().map(plain).collect::<Vec<_>>().join(", "),
        Value::Array(all) => format!("[{}]", all.iter().map(plain).collect::<Vec<_>>().join(", ")),
        Value::Object(all) => {
            all.iter().map(|(key, value)| format!("{key} {}", plain(value))).collect::<Vec<_>>().join(", ")
        }
        Value::Number(number) => number.to_string().trim_end_matches(".0").to_owned(),
    }
}

pub fn layout(report: &Value) -> String {
    let mut text = String::new();
    match report {
        Value::Array(all) => text = all.iter().map(layout).collect::<Vec<_>>().join("\n"),
        Value::Object(keys) => object(&mut text, keys),
        other => text = plain(other),
    }
    text
}

fn object(text: &mut String, keys: &Map<String, Value>) {
    let shown = || {
        keys.iter().filter(|(key, value)| {
            !JSON_ONLY.contains(&key.as_str()) && value.as_array().is_none_or(|all| !all.is_empty())
        })
    };
    let width = shown().map(|(key, _)| key.len()).max().unwrap_or_default() + 2;
    for (key, value) in shown() {
        let rows: Vec<_> = value.as_array().into_iter().flatten().filter_map(Value::as_object).collect();
        if rows.iter().any(|row| row.values().any(|inner| inner[0].is_object())) {
            rows.into_iter().for_each(|row| object(text, row));
        } else if !rows.is_empty() {
            let _ = writeln!(text, "{key}");
            table(text, &rows);
        } else {
            let meaning =
                MEANINGS.iter().find(|each| each.0 == key).map_or(String::new(), |each| format!(" {}", each.1));
            let mut line = format!("{:width$}", key.replace('_', " "));
            for piece in (plain(value) + &meaning).split_inclusive(", ") {
                if line.len() > width && line.chars().count() + piece.chars().count() > WIDTH {
                    let _ = writeln!(text, "{}", std::mem::replace(&mut line, " ".repeat(width)).trim_end());
                }
                line.push_str(piece);
            }
            let _ = writeln!(text, "{line}");
        }
    }
}

fn table(text: &mut String, rows: &[&Map<String, Value>]) {
    let mut columns: Vec<&String> = Vec::new();
    for key in rows.iter().flat_map(|row| row.keys()).filter(|key| !JSON_ONLY.contains(&key.as_str())) {
        columns.extend((!columns.contains(&key)).then_some(key));
    }
    let heading = columns.iter().map(|key| key.replace('_', " ")).collect();
    let cells =
        |row: &&Map<String, Value>| columns.iter().map(|key| plain(row.get(*key).unwrap_or(&Value::Null))).collect();
    let lines: Vec<Vec<String>> = std::iter::once(heading).chain(rows.iter().map(cells)).collect();
    let width = |column: usize| lines.iter().map(|line| line[column].chars().count()).max().unwrap_or_default();
    let widths: Vec<_> = (0..columns.len()).map(width).collect();
    for line in &lines {
        let padded: String = line.iter().zip(&widths).map(|(cell, &width)| format!("  {cell:width$}")).collect();
        let _ = writeln!(text, "{}", padded.trim_end());
    }
}

/// What a terminal gets of a list of looks: each cast's tallies, with a line for each slot.
pub fn tallies(listing: &Value) -> Value {
    let mut casts = listing["casts"].clone();
    let slots =
        casts.as_array_mut().into_iter().flatten().flat_map(|cast| cast.get_mut("slots")?.as_array_mut()).flatten();
    for slot in slots {
        let drawn = slot["drawn"].as_object().into_iter().flatten().map(|(part, count)| format!("{part} {count}"));
        slot["drawn"] = drawn.collect::<Vec<_>>().join(", ").into();
    }
    serde_json::json!({ "casts": casts })
}
