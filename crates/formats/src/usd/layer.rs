//! One layer's opinions, whether it was text or binary.

use std::collections::{BTreeMap, HashMap};
use std::rc::Rc;

use glam::DQuat;
use walla_base::Result;

use super::binary::Packed;
use super::location::Location;

/// Takes a time in one layer to another's.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Retiming {
    pub offset: f64,
    pub scale: f64,
}

impl Default for Retiming {
    fn default() -> Self {
        Self { offset: 0.0, scale: 1.0 }
    }
}

impl Retiming {
    pub fn of(self, time: f64) -> f64 {
        time * self.scale + self.offset
    }

    /// `inner` first, and then this.
    pub fn after(self, inner: Self) -> Self {
        Self { offset: self.of(inner.offset), scale: self.scale * inner.scale }
    }
}

/// An entry of a list that layers edit: a name, a path, or an asset and a prim in it.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Item {
    pub asset: String,
    pub text: String,
    pub retiming: Retiming,
}

/// What a layer does to a list.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Edit {
    Replace,
    Delete,
    Add,
    Prepend,
    Append,
    Reorder,
}

/// A field's value. Tuples and arrays are flat, and one value is a list of one.
#[derive(Clone, Debug)]
pub(super) enum Value {
    /// It hides weaker opinions.
    Blocked,
    /// Of a kind that Walla has no use for.
    Other,
    Whole(Rc<[f64]>),
    Real(Rc<[f64]>),
    /// Each as x, y, z, w.
    Quats(Rc<[f64]>),
    /// Tokens, strings or assets. Variant selections are each set and then its choice.
    Words(Rc<[String]>),
    /// In the order in which they are made.
    Edits(Rc<[(Edit, Vec<Item>)]>),
    /// By rising time.
    Samples(Rc<[(f64, Self)]>),
    /// Still in a binary file.
    Packed(u64),
}

impl Value {
    pub fn numbers(&self) -> &[f64] {
        match self {
            Self::Whole(all) | Self::Real(all) | Self::Quats(all) => all,
            _ => &[],
        }
    }

    pub fn words(&self) -> &[String] {
        if let Self::Words(all) = self { all } else { &[] }
    }

    /// Samples in any order. Of two at one time, the later stays.
    pub fn samples(mut all: Vec<(f64, Self)>) -> Self {
        all.reverse();
        all.sort_by(|a, b| a.0.total_cmp(&b.0));
        all.dedup_by_key(|sample| sample.0);
        Self::Samples(all.into())
    }

    /// A share of the way to another. What cannot be mixed holds.
    pub fn toward(self, other: &Self, share: f64) -> Self {
        match (&self, other) {
            (Self::Real(a), Self::Real(b)) if a.len() == b.len() => {
                Self::Real(a.iter().zip(&**b).map(|(a, b)| a + (b - a) * share).collect())
            }
            (Self::Quats(a), Self::Quats(b)) if a.len() == b.len() => {
                let mixed = |(a, b): (&[f64; 4], &[f64; 4])| turn(*a).slerp(turn(*b), share).to_array();
                Self::Quats(a.as_chunks().0.iter().zip(b.as_chunks().0).flat_map(mixed).collect())
            }
            _ => self,
        }
    }
}

/// A quaternion of unit length.
pub(super) fn turn(parts: [f64; 4]) -> DQuat {
    glam::DVec4::from(parts).try_normalize().map_or(DQuat::IDENTITY, DQuat::from_vec4)
}

/// The named values of a prim or of a property.
#[derive(Clone, Debug, Default)]
pub(super) struct Fields(Vec<(Rc<str>, Value)>);

impl Fields {
    pub fn get(&self, name: &str) -> Option<&Value> {
        self.0.iter().find(|field| &*field.0 == name).map(|field| &field.1)
    }

    pub fn word(&self, name: &str) -> Option<&str> {
        self.get(name)?.words().first().map(String::as_str)
    }

    pub fn number(&self, name: &str) -> Option<f64> {
        self.get(name)?.numbers().first().copied()
    }

    pub fn set(&mut self, name: Rc<str>, value: Value) {
        self.0.retain(|field| field.0 != name);
        self.0.push((name, value));
    }

    /// Does to a list what one of its fields says. `adopt` makes each item the list's own.
    pub fn edit<T: PartialEq>(&self, name: &str, list: &mut Vec<T>, mut adopt: impl FnMut(&Item) -> T) {
        let Some(Value::Edits(edits)) = self.get(name) else { return };
        for (edit, items) in edits.iter() {
            let mut items: Vec<T> = items.iter().map(&mut adopt).collect();
            match edit {
                Edit::Replace => list.clear(),
                Edit::Add => items.retain(|item| !list.contains(item)),
                Edit::Reorder => items.retain(|item| list.contains(item)),
                Edit::Delete | Edit::Prepend | Edit::Append => {}
            }
            list.retain(|old| !items.contains(old));
            match edit {
                Edit::Delete => {}
                Edit::Prepend => _ = list.splice(..0, items),
                _ => list.extend(items),
            }
        }
    }
}

/// What one layer says of one prim, or of one variant of it.
#[derive(Default)]
pub(super) struct Spec {
    pub fields: Fields,
    pub properties: BTreeMap<Rc<str>, Fields>,
    /// Its children, and its variants as `{set=choice}`.
    pub below: HashMap<Rc<str>, usize>,
}

/// The layer's own spec, and then the rest.
pub(super) struct Specs(pub Vec<Spec>);

impl Specs {
    pub fn new() -> Self {
        Self(vec![Spec::default()])
    }

    /// A spec's child or variant, which is made if it is new.
    pub fn below(&mut self, parent: usize, name: &Rc<str>) -> usize {
        let next = self.0.len();
        let found = *self.0[parent].below.entry(name.clone()).or_insert(next);
        self.0.extend((found == next).then(Spec::default));
        found
    }
}

pub(super) struct Layer {
    pub location: Location,
    pub specs: Vec<Spec>,
    pub packed: Option<Packed>,
}

impl Layer {
    pub fn header(&self) -> &Fields {
        &self.specs[0].fields
    }

    /// Time codes a second.
    pub fn codes_per_second(&self) -> f64 {
        let stated = ["timeCodesPerSecond", "framesPerSecond"].into_iter().find_map(|key| self.header().number(key));
        stated.filter(|rate| (1e-3..1e12).contains(rate)).unwrap_or(24.0)
    }

    /// One of its values, out of its file.
    pub fn unpacked(&self, value: &Value) -> Result<Value> {
        match (value, &self.packed) {
            (&Value::Packed(handle), Some(file)) => file.value(handle),
            _ => Ok(value.clone()),
        }
    }
}

/// What follows `prefix` in a path, if that is the path or one of its ancestors.
pub(super) fn under<'a>(path: &'a str, prefix: &str) -> Option<&'a str> {
    path.strip_prefix(prefix).filter(|rest| rest.is_empty() || rest.starts_with(['/', '.']))
}
