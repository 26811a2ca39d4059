//! Holds the types in a cache to docs/cache-layout.txt.
//!
//! Postcard stores neither names nor types, so a field that is added, moved or retyped would make every older cache
//! unreadable. The layout is traced by a deserializer that answers each request with a blank, and notes what was asked.
//! It is in this package because that is not optimised, which would take far longer than the test does.

use std::any::type_name;
use std::collections::BTreeMap;
use std::fmt::Write;

use serde::de::value::{Error, U32Deserializer};
use serde::de::{DeserializeOwned, DeserializeSeed, Deserializer, EnumAccess, SeqAccess, VariantAccess, Visitor};
use walla_crowd::{Cast, Index, Layer, RootSpace, Roster, Support};

/// Each round takes the next variant of each enum that it meets, and this many reach them all.
const ROUNDS: usize = 32;

#[derive(Default)]
struct Trace {
    /// By its whole name, each type's lines: one for a struct, and one for each variant of an enum.
    types: BTreeMap<&'static str, Vec<String>>,
    visits: BTreeMap<&'static str, usize>,
}

/// Traces one value, and leaves its type in `shape`.
struct Probe<'a> {
    trace: &'a mut Trace,
    shape: &'a mut String,
}

struct Members<'a> {
    trace: &'a mut Trace,
    count: usize,
    shapes: Vec<String>,
}

struct Variant<'a>(Probe<'a>, u32);

/// Walla's types are named with their crate, and others alone.
fn short(whole: &str) -> String {
    let path = |path: &str| {
        let (home, name) = (path.split("::").next().unwrap(), path.rsplit("::").next().unwrap());
        home.strip_prefix("walla_").map_or(name.to_owned(), |home| format!("{home}.{name}"))
    };
    whole.split_inclusive(['<', ' ']).map(path).collect()
}

fn fields(names: &[&str], shapes: &[String]) -> String {
    let each: Vec<_> = names.iter().zip(shapes).map(|(name, shape)| format!("{name}: {shape}")).collect();
    format!("{{ {} }}", each.join(", "))
}

impl Probe<'_> {
    fn members<'de, V: Visitor<'de>>(&mut self, count: usize, visitor: V) -> Result<(V::Value, Vec<String>), Error> {
        let mut members = Members { trace: self.trace, count, shapes: Vec::new() };
        Ok((visitor.visit_seq(&mut members)?, members.shapes))
    }

    fn define<T>(self, (line, lines): (usize, usize), text: String) {
        self.trace.types.entry(type_name::<T>()).or_insert_with(|| vec![String::new(); lines])[line] = text;
        *self.shape = short(type_name::<T>());
    }
}

macro_rules! plain {
    ($($ask:ident $visit:ident $name:literal $blank:expr;)*) => {$(
        fn $ask<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
            *self.shape = $name.into();
            visitor.$visit($blank)
        }
    )*};
}

impl<'de> Deserializer<'de> for Probe<'_> {
    type Error = Error;

    plain! {
        deserialize_bool visit_bool "bool" false;
        deserialize_u8 visit_u8 "u8" 0;
        deserialize_u16 visit_u16 "u16" 0;
        deserialize_u32 visit_u32 "u32" 0;
        deserialize_u64 visit_u64 "u64" 0;
        deserialize_i16 visit_i16 "i16" 0;
        deserialize_i32 visit_i32 "i32" 0;
        deserialize_i64 visit_i64 "i64" 0;
        deserialize_f32 visit_f32 "f32" 0.0;
        deserialize_f64 visit_f64 "f64" 0.0;
        deserialize_str visit_str "text" "";
        deserialize_string visit_str "text" "";
    }

    serde::forward_to_deserialize_any! { i8 char bytes byte_buf unit unit_struct map identifier ignored_any }

    fn deserialize_any<V: Visitor<'de>>(self, _: V) -> Result<V::Value, Error> {
        panic!("{} is of a kind that the layout has no word for", type_name::<V::Value>())
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        let value = visitor.visit_some(Probe { trace: self.trace, shape: self.shape })?;
        *self.shape = format!("?{}", self.shape);
        Ok(value)
    }

    fn deserialize_seq<V: Visitor<'de>>(mut self, visitor: V) -> Result<V::Value, Error> {
        let (value, shapes) = self.members(1, visitor)?;
        *self.shape = format!("[{}]", shapes[0]);
        Ok(value)
    }

    fn deserialize_tuple<V: Visitor<'de>>(mut self, count: usize, visitor: V) -> Result<V::Value, Error> {
        let (value, shapes) = self.members(count, visitor)?;
        let are_alike = shapes.iter().all(|shape| *shape == shapes[0]);
        *self.shape = if are_alike { format!("{count}*{}", shapes[0]) } else { format!("({})", shapes.join(", ")) };
        Ok(value)
    }

    fn deserialize_tuple_struct<V: Visitor<'de>>(self, _: &str, count: usize, visitor: V) -> Result<V::Value, Error> {
        let mut shape = String::new();
        let value = Probe { trace: self.trace, shape: &mut shape }.deserialize_tuple(count, visitor)?;
        self.define::<V::Value>((0, 1), shape);
        Ok(value)
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(self, _: &str, visitor: V) -> Result<V::Value, Error> {
        let mut shape = String::new();
        let value = visitor.visit_newtype_struct(Probe { trace: self.trace, shape: &mut shape })?;
        self.define::<V::Value>((0, 1), shape);
        Ok(value)
    }

    fn deserialize_struct<V: Visitor<'de>>(mut self, _: &str, names: &[&str], visitor: V) -> Result<V::Value, Error> {
        let (value, shapes) = self.members(names.len(), visitor)?;
        // Serde reads a range as a pair with a struct's fields, and that has no name to go by.
        if type_name::<V::Value>().starts_with('(') {
            *self.shape = fields(names, &shapes);
        } else {
            self.define::<V::Value>((0, 1), fields(names, &shapes));
        }
        Ok(value)
    }

    fn deserialize_enum<V: Visitor<'de>>(self, _: &str, names: &[&str], visitor: V) -> Result<V::Value, Error> {
        let visits = self.trace.visits.entry(type_name::<V::Value>()).or_default();
        let (at, mut shape) = (std::mem::replace(visits, *visits + 1) % names.len(), String::new());
        let value = visitor.visit_enum(Variant(Probe { trace: self.trace, shape: &mut shape }, at as u32))?;
        self.define::<V::Value>((at, names.len()), format!("{} {shape}", names[at]).trim().to_owned());
        Ok(value)
    }

    fn is_human_readable(&self) -> bool {
        false
    }
}

impl<'de> SeqAccess<'de> for Members<'_> {
    type Error = Error;

    fn next_element_seed<T: DeserializeSeed<'de>>(&mut self, seed: T) -> Result<Option<T::Value>, Error> {
        if self.shapes.len() == self.count {
            return Ok(None);
        }
        seed.deserialize(Probe { trace: self.trace, shape: self.shapes.push_mut(String::new()) }).map(Some)
    }
}

impl<'de> EnumAccess<'de> for Variant<'_> {
    type Error = Error;
    type Variant = Self;

    fn variant_seed<T: DeserializeSeed<'de>>(self, seed: T) -> Result<(T::Value, Self), Error> {
        Ok((seed.deserialize(U32Deserializer::new(self.1))?, self))
    }
}

impl<'de> VariantAccess<'de> for Variant<'_> {
    type Error = Error;

    fn unit_variant(self) -> Result<(), Error> {
        Ok(())
    }

    fn newtype_variant_seed<T: DeserializeSeed<'de>>(self, seed: T) -> Result<T::Value, Error> {
        seed.deserialize(self.0)
    }

    fn tuple_variant<V: Visitor<'de>>(self, count: usize, visitor: V) -> Result<V::Value, Error> {
        self.0.deserialize_tuple(count, visitor)
    }

    fn struct_variant<V: Visitor<'de>>(mut self, names: &[&str], visitor: V) -> Result<V::Value, Error> {
        let (value, shapes) = self.0.members(names.len(), visitor)?;
        *self.0.shape = fields(names, &shapes);
        Ok(value)
    }
}

impl Trace {
    fn take_in<T: DeserializeOwned>(&mut self) {
        for _ in 0..ROUNDS {
            T::deserialize(Probe { trace: self, shape: &mut String::new() }).unwrap();
        }
    }

    /// A line for each type, in the order of their short names, so that moving one to another file changes nothing.
    fn text(&self) -> String {
        let mut all: Vec<_> = self.types.iter().map(|(name, lines)| (short(name), lines)).collect();
        all.sort();
        assert!(all.is_sorted_by(|a, b| a.0 < b.0), "two types have one name");
        all.iter().fold(String::new(), |mut text, (name, lines)| {
            assert!(lines.iter().all(|line| !line.is_empty()), "a variant of {name} was not reached");
            writeln!(text, "{name} = {}", lines.join(" | ")).unwrap();
            text
        })
    }
}

#[test]
fn the_types_in_a_cache_are_those_of_its_format() {
    let mut trace = Trace::default();
    trace.take_in::<(Index, Roster, Cast)>();
    trace.take_in::<(RootSpace, Layer, Support)>();
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/cache-layout.txt");
    if std::env::var_os("WALLA_WRITE_LAYOUT").is_some() {
        std::fs::write(path, trace.text()).unwrap();
    }
    let (found, stated) = (trace.text(), walla_base::files::read_text(path.as_ref()).unwrap());
    let changed: Vec<_> = found.lines().filter(|line| !stated.lines().any(|own| own == *line)).collect();
    assert!(found == stated, "the layout has changed: see docs/stability.md before you write it again\n{changed:#?}");
}
