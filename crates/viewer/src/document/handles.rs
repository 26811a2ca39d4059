//! The points of a shot's own file that lie on the set, and can be dragged about it.

use glam::Vec3;
use toml::Value;
use walla_base::Space;

use super::writing::{Parsed, Step, point_of};

/// The keys whose values are points on the ground, or lists of them.
const KEYS: [&str; 9] = ["box", "disc", "polygon", "curve", "at", "go_to", "follow", "queue", "path"];

#[derive(Clone, Debug, PartialEq)]
pub struct Handle {
    pub(super) path: Vec<Step>,
    pub point: Vec3,
    /// Whose it is, and its key.
    pub label: String,
}

/// `owner` is the name of the nearest table that has one, and `key` that of the points that this is among.
fn gather(
    value: &Value,
    (owner, key): (&str, Option<&str>),
    path: &mut Vec<Step>,
    found: &mut impl FnMut(&Value, &[Step], String),
) {
    let mut descend = |step: Step, value: &Value, names: (&str, Option<&str>)| {
        path.push(step);
        gather(value, names, path, found);
        path.pop();
    };
    match (value, key) {
        (Value::Array(all), Some(key)) if all.first().is_some_and(|first| !first.is_array()) => {
            found(value, path, format!("{owner}: {key}"));
        }
        (Value::Array(all), _) => {
            all.iter().enumerate().for_each(|(at, own)| descend(Step::Index(at), own, (owner, key)))
        }
        // The points of a group on a platform are in that one's space, and those of flyers are in the air.
        (Value::Table(all), _) if !all.contains_key("on") && !all.contains_key("fly") => {
            let owner = all.get("name").and_then(Value::as_str).unwrap_or(owner);
            for (name, own) in all {
                let owner = if owner == "region" { name } else { owner };
                descend(name.as_str().into(), own, (owner, KEYS.contains(&name.as_str()).then_some(name)));
            }
        }
        _ => {}
    }
}

pub fn all(text: &str, space: Space) -> Vec<Handle> {
    let (Ok(parsed), mut all) = (Parsed::new(text), Vec::new()) else { return Vec::new() };
    for (kind, value) in
        ["region", "group", "edit"].into_iter().filter_map(|kind| Some((kind, parsed.values.get(kind)?)))
    {
        gather(value, (kind, None), &mut vec![kind.into()], &mut |value, path, label| {
            all.extend(point_of(value, space).map(|point| Handle { path: path.to_vec(), point, label }));
        });
    }
    all
}
