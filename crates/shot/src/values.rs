//! The kinds of value that a shot file has beside TOML's own.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::ops::{Deref, Range};

use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// A value, and where among the shot's texts it was written. The place plays no part in comparing or hashing.
#[derive(Clone, Debug)]
pub struct At<T> {
    pub value: T,
    pub span: Range<usize>,
}

impl<T> At<T> {
    /// Another value at the same place.
    pub fn with<U>(&self, value: U) -> At<U> {
        At { value, span: self.span.clone() }
    }
}

impl<T> Deref for At<T> {
    type Target = T;
    fn deref(&self) -> &T {
        &self.value
    }
}

impl<T: PartialEq> PartialEq for At<T> {
    fn eq(&self, other: &Self) -> bool {
        self.value == other.value
    }
}

impl<T: Eq> Eq for At<T> {}

impl<T: Ord> PartialOrd for At<T> {
    fn partial_cmp(&self, other: &Self) -> Option<std::cmp::Ordering> {
        Some(self.cmp(other))
    }
}

impl<T: Ord> Ord for At<T> {
    fn cmp(&self, other: &Self) -> std::cmp::Ordering {
        self.value.cmp(&other.value)
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for At<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        toml::Spanned::deserialize(deserializer)
            .map(|spanned| Self { span: spanned.span(), value: spanned.into_inner() })
    }
}

impl<T: Serialize> Serialize for At<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.value.serialize(serializer)
    }
}

impl<T: JsonSchema> JsonSchema for At<T> {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        T::schema_name()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        generator.subschema_for::<T>()
    }
}

/// A key that may be left out.
pub type Maybe<T> = Option<At<T>>;

/// Three numbers in the shot's units and axes.
#[derive(Clone, Copy, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(untagged, expecting = "expected a point: [x, y, z]")]
pub enum Point {
    Plain([f32; 3]),
}

impl Point {
    pub fn numbers(self) -> [f32; 3] {
        let Self::Plain(numbers) = self;
        numbers
    }
}

/// A number, or a range `[low, high]` from which each agent draws its own.
#[derive(Clone, Copy, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(untagged, expecting = "expected a number, or a range: [low, high]")]
pub enum Drawn {
    Exactly(f64),
    Between([f64; 2]),
}

#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(inline)]
pub struct Keys<T> {
    pub keys: Vec<(f64, T)>,
}

/// A number, or `{ keys = [[frame, number], ...] }`.
#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(untagged, expecting = "expected a number, or { keys = [[frame, number], ...] }")]
pub enum KeyedNumber {
    Constant(f32),
    Keyed(Keys<f32>),
}

/// A number, `{ keys = [[frame, number], ...] }`, or a word.
#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(untagged, expecting = "expected a number, { keys = [[frame, number], ...] }, or a word")]
pub enum KeyedOrWord {
    Keyed(KeyedNumber),
    Word(String),
}

/// A point, or `{ keys = [[frame, [x, y, z]], ...] }`.
#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(untagged, expecting = "expected [x, y, z], or { keys = [[frame, [x, y, z]], ...] }")]
pub enum KeyedPoint {
    Constant([f32; 3]),
    Keyed(Keys<[f32; 3]>),
}

/// A number, a range `[low, high]`, `{ keys = [[frame, number], ...] }`, or an expression in quotes.
#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(
    untagged,
    expecting = "expected a number, a range [low, high], { keys = [[frame, number], ...] }, or an expression"
)]
pub enum Formula {
    Drawn(Drawn),
    Keyed(Keys<f32>),
    Expression(String),
}

/// A number, or an expression in quotes on a particle's `age`, `life`, `speed`, `height`, `random`, `other` and `settled`.
#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(untagged, expecting = "expected a number, or an expression in quotes")]
pub enum NumberOrFormula {
    Number(f32),
    Formula(String),
}

/// A name, or a list of names.
#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(untagged, expecting = "expected a name, or a list of names")]
pub enum Names {
    One(String),
    Many(Vec<String>),
}

impl At<Names> {
    /// Each name, at the list's place.
    pub fn each(&self) -> Vec<At<String>> {
        let all = match &self.value {
            Names::One(one) => std::slice::from_ref(one),
            Names::Many(all) => all,
        };
        all.iter().map(|name| self.with(name.clone())).collect()
    }
}

/// A name, a list to draw from, or `{ NAME = weight, ... }`.
#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(untagged, expecting = "expected a name, a list of names, or { NAME = weight, ... }")]
pub enum Choice {
    Even(Names),
    Weighted(BTreeMap<String, f32>),
}

/// `true`, or a name.
#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(untagged, expecting = "expected true, or a name")]
pub enum TrueOrName {
    True(bool),
    Name(String),
}

/// `true`, or a length.
#[derive(Clone, Copy, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(untagged, expecting = "expected true, or a length")]
pub enum TrueOrLength {
    True(bool),
    Length(f32),
}

/// A list of points, or a name.
#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(untagged, expecting = "expected [[x, y, z], ...], or the name of a leader")]
pub enum PathOrName {
    Path(Vec<Point>),
    Name(String),
}

/// `true`, a radius, or the name of a region.
#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(untagged, expecting = "expected true, a radius, or the name of a region")]
pub enum Roam {
    True(bool),
    Radius(f32),
    Region(String),
}

#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(untagged)]
#[schemars(inline)]
pub enum Scalar {
    Truth(bool),
    Number(f32),
    Text(String),
}

/// A number, a text, a range `[low, high]`, `{ odds = { VALUE = weight, ... } }`,
/// `{ regions = { REGION = value, ... }, else = value }`, `{ map = "FILE", over = [corner, corner], range = [black, white] }`
/// or `{ formula = "EXPRESSION" }`.
#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(
    untagged,
    deny_unknown_fields,
    expecting = "expected a number, a text, a range [low, high], or a table with `odds`, `regions`, `map` or `formula`"
)]
pub enum AttributeValue {
    Same(Scalar),
    Between([f64; 2]),
    Odds { odds: BTreeMap<String, f32> },
    Regions { regions: BTreeMap<String, Scalar>, r#else: Option<Scalar> },
    Map { map: String, over: Option<[Point; 2]>, range: Option<[f64; 2]> },
    Formula { formula: String },
}

/// A frame, or a list of frames.
#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(untagged, expecting = "expected a frame, or a list of frames")]
pub enum Frames {
    One(f64),
    Many(Vec<f64>),
}

/// `true`, `false`, or the share of agents, from 0 to 1, for whom it is true.
#[derive(Clone, Copy, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(untagged, expecting = "expected true, false, or a share from 0 to 1")]
pub enum Share {
    All(bool),
    Some(f32),
}

/// `"m"`, `"dm"`, `"cm"`, `"mm"`, `"in"`, `"ft"`, or the length of one unit in metres.
#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(untagged, expecting = "expected a unit such as \"cm\", or its length in metres")]
pub enum Unit {
    Named(String),
    Metres(f64),
}

#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(inline)]
pub struct Between {
    pub between: Vec<String>,
}

/// One sRGB colour `"#rrggbb"`, a list to draw from, or `{ between = [...] }` for any shade along a list.
#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(untagged, expecting = "expected \"#rrggbb\", a list of those, or { between = [...] }")]
pub enum Colors {
    One(String),
    Any(Vec<String>),
    Shades(Between),
}

/// A list of paths, relative to the file that holds them. They may have `*`, `?` and `**`.
#[derive(Clone, Debug, Default, Deserialize, Serialize, JsonSchema)]
pub struct Paths(pub Vec<At<String>>);

/// A point, `{ keys = [[frame, [x, y, z]], ...] }`, or a name: `"camera"`, a prop's, a group's or an agent's ID.
#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(untagged, expecting = "expected [x, y, z], { keys = [[frame, [x, y, z]], ...] }, or a name")]
pub enum Target {
    Point(KeyedPoint),
    Named(String),
}

/// A table, or `true` for one with no keys, or `false` for none.
#[derive(Clone, Debug, Serialize)]
pub struct OrTrue<T>(pub Option<T>);

impl<'de, T: Deserialize<'de> + Default> Deserialize<'de> for OrTrue<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        // An untagged enum would lose the places of the table's values, and the names of its keys from messages.
        struct Either<T>(std::marker::PhantomData<T>);
        impl<'de, T: Deserialize<'de> + Default> serde::de::Visitor<'de> for Either<T> {
            type Value = Option<T>;

            fn expecting(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
                out.write_str("true, or a table")
            }

            fn visit_bool<E>(self, is_on: bool) -> Result<Self::Value, E> {
                Ok(is_on.then(T::default))
            }

            fn visit_map<A: serde::de::MapAccess<'de>>(self, map: A) -> Result<Self::Value, A::Error> {
                T::deserialize(serde::de::value::MapAccessDeserializer::new(map)).map(Some)
            }
        }
        deserializer.deserialize_any(Either(std::marker::PhantomData)).map(Self)
    }
}

impl<T: JsonSchema> JsonSchema for OrTrue<T> {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        T::schema_name()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        schemars::json_schema!({ "anyOf": [generator.subschema_for::<T>(), { "type": "boolean" }] })
    }
}
