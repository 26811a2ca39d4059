//! Typed values.

use std::sync::Arc;

use glam::{DMat4, DVec3, Quat, Vec2, Vec3};
use walla_geom::Aabb;

/// A type of value, as both formats know it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Kind {
    pub name: &'static str,
    /// Its number in the crate format.
    pub code: u8,
    /// How many numbers make one.
    pub width: usize,
}

impl Kind {
    pub const BOOL: Self = Self::new("bool", 1, 1);
    pub const INT: Self = Self::new("int", 3, 1);
    pub const INT64: Self = Self::new("int64", 5, 1);
    pub const FLOAT: Self = Self::new("float", 8, 1);
    pub const DOUBLE: Self = Self::new("double", 9, 1);
    pub const STRING: Self = Self::new("string", 10, 1);
    pub const TOKEN: Self = Self::new("token", 11, 1);
    pub const ASSET: Self = Self::new("asset", 12, 1);
    pub const MATRIX: Self = Self::new("matrix4d", 15, 16);
    pub const QUAT: Self = Self::new("quatf", 17, 4);
    pub const HALF_QUAT: Self = Self::new("quath", 18, 4);
    pub const FLOAT2: Self = Self::new("float2", 20, 2);
    pub const UV: Self = Self::new("texCoord2f", 20, 2);
    pub const DOUBLE3: Self = Self::new("double3", 23, 3);
    pub const FLOAT3: Self = Self::new("float3", 24, 3);
    pub const POINT: Self = Self::new("point3f", 24, 3);
    pub const NORMAL: Self = Self::new("normal3f", 24, 3);
    pub const VECTOR: Self = Self::new("vector3f", 24, 3);
    pub const COLOR: Self = Self::new("color3f", 24, 3);
    pub const HALF3: Self = Self::new("half3", 25, 3);
    pub const FLOAT4: Self = Self::new("float4", 28, 4);

    const fn new(name: &'static str, code: u8, width: usize) -> Self {
        Self { name, code, width }
    }
}

/// A value's numbers or words, end to end. A quaternion's real part is last.
#[derive(Clone, Debug, PartialEq)]
pub enum Data {
    Ints(Vec<i32>),
    Floats(Vec<f32>),
    Doubles(Vec<f64>),
    Words(Vec<String>),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Value {
    pub kind: Kind,
    pub is_array: bool,
    pub data: Arc<Data>,
    /// Whether many samples are copies of it, so that a binary layer should hold it once.
    pub is_pooled: bool,
}

impl Value {
    fn one(kind: Kind, data: Data) -> Self {
        Self { kind, is_array: false, data: Arc::new(data), is_pooled: false }
    }

    fn many(kind: Kind, data: Data) -> Self {
        Self { is_array: true, ..Self::one(kind, data) }
    }

    pub fn pooled(self) -> Self {
        Self { is_pooled: true, ..self }
    }

    /// The same numbers or words as another kind.
    pub fn of_kind(self, kind: Kind) -> Self {
        Self { kind, ..self }
    }

    /// One value of a kind that is made of floats.
    pub fn tuple(kind: Kind, parts: impl Into<Vec<f32>>) -> Self {
        Self::one(kind, Data::Floats(parts.into()))
    }

    /// A token, a string or an asset's path. NUL ends a word in the crate format, so it becomes a space.
    pub fn word(kind: Kind, text: &str) -> Self {
        Self::one(kind, Data::Words(vec![text.replace('\0', " ")]))
    }

    pub fn token(text: &str) -> Self {
        Self::word(Kind::TOKEN, text)
    }

    pub fn tokens(texts: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        Self::many(Kind::TOKEN, Data::Words(texts.into_iter().map(|text| text.as_ref().replace('\0', " ")).collect()))
    }

    pub fn ints(values: impl IntoIterator<Item = u32>) -> Self {
        Self::many(Kind::INT, Data::Ints(values.into_iter().map(u32::cast_signed).collect()))
    }

    pub fn floats(values: impl IntoIterator<Item = f32>) -> Self {
        Self::many(Kind::FLOAT, Data::Floats(values.into_iter().collect()))
    }

    pub fn uvs(values: &[Vec2]) -> Self {
        Self::many(Kind::UV, Data::Floats(bytemuck::cast_slice(values).to_vec()))
    }

    pub fn vectors(kind: Kind, values: impl IntoIterator<Item = Vec3>) -> Self {
        Self::many(kind, Data::Floats(values.into_iter().flat_map(|value| value.to_array()).collect()))
    }

    pub fn quats(values: impl IntoIterator<Item = Quat>) -> Self {
        Self::many(Kind::QUAT, Data::Floats(values.into_iter().flat_map(|value| value.to_array()).collect()))
    }

    /// USD's rows are glam's columns.
    pub fn matrices(values: impl IntoIterator<Item = DMat4>) -> Self {
        Self::many(Kind::MATRIX, Data::Doubles(values.into_iter().flat_map(|value| value.to_cols_array()).collect()))
    }

    /// Single floats, tuples or words as one array, of the first one's kind. What is missing or unlike is left blank.
    pub fn column(values: &[Option<Self>]) -> Option<Self> {
        let kind = values.iter().flatten().next()?.kind;
        let cells =
            values.iter().map(|value| value.as_ref().filter(|value| value.kind == kind).map(|value| &*value.data));
        let (mut floats, mut words) = (Vec::new(), Vec::new());
        for cell in cells {
            match cell {
                Some(Data::Floats(own)) => floats.extend(own),
                Some(Data::Words(own)) => words.extend(own.iter().cloned()),
                _ => {
                    floats.resize(floats.len() + kind.width, 0.0);
                    words.push(String::new());
                }
            }
        }
        Some(Self::many(kind, if kind == Kind::STRING { Data::Words(words) } else { Data::Floats(floats) }))
    }

    pub fn type_name(&self) -> String {
        format!("{}{}", self.kind.name, if self.is_array { "[]" } else { "" })
    }
}

impl From<bool> for Value {
    fn from(value: bool) -> Self {
        Self::one(Kind::BOOL, Data::Ints(vec![value.into()]))
    }
}

impl From<i32> for Value {
    fn from(value: i32) -> Self {
        Self::one(Kind::INT, Data::Ints(vec![value]))
    }
}

impl From<f32> for Value {
    fn from(value: f32) -> Self {
        Self::tuple(Kind::FLOAT, [value])
    }
}

impl From<f64> for Value {
    fn from(value: f64) -> Self {
        Self::one(Kind::DOUBLE, Data::Doubles(vec![value]))
    }
}

impl From<DVec3> for Value {
    fn from(value: DVec3) -> Self {
        Self::one(Kind::DOUBLE3, Data::Doubles(value.to_array().into()))
    }
}

impl From<Quat> for Value {
    fn from(value: Quat) -> Self {
        Self::tuple(Kind::QUAT, value.to_array())
    }
}

impl From<DMat4> for Value {
    fn from(value: DMat4) -> Self {
        Self { is_array: false, ..Self::matrices([value]) }
    }
}

impl From<Aabb> for Value {
    fn from(value: Aabb) -> Self {
        Self::vectors(Kind::FLOAT3, [value.min, value.max])
    }
}
