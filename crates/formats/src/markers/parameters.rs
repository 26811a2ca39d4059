//! The parameters of a C3D file, and the three ways that it may store a number.

use std::collections::BTreeMap;
use std::path::Path;

use walla_base::{Result, files};

use crate::bytes::damaged;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Processor {
    Intel,
    Dec,
    Mips,
}

impl Processor {
    #[inline]
    pub fn word(self, bytes: &[u8]) -> u16 {
        let own = [bytes[0], bytes[1]];
        if self == Self::Mips { u16::from_be_bytes(own) } else { u16::from_le_bytes(own) }
    }

    #[inline]
    pub fn real(self, bytes: &[u8]) -> f32 {
        let [a, b, c, d] = [bytes[0], bytes[1], bytes[2], bytes[3]];
        match self {
            Self::Intel => f32::from_le_bytes([a, b, c, d]),
            Self::Mips => f32::from_be_bytes([a, b, c, d]),
            // A VAX keeps its words the other way round, and its exponent two higher.
            Self::Dec => f32::from_le_bytes([c, d, a, b]) / 4.0,
        }
    }
}

enum Value {
    Texts(Vec<String>),
    Numbers(Vec<f64>),
}

/// By `GROUP:NAME`, in capitals.
pub(super) struct Parameters(BTreeMap<String, Value>);

/// A parameter's value, from its type on.
fn value(bytes: &[u8], processor: Processor) -> Option<Value> {
    let (kind, rank) = (bytes.first()?.cast_signed(), usize::from(*bytes.get(1)?));
    let (sides, size) = (bytes.get(2..2 + rank)?, usize::from(kind.unsigned_abs()));
    let length = sides.iter().try_fold(size, |all, &side| all.checked_mul(side.into()))?;
    let data = bytes[2 + rank..].get(..length)?;
    let text =
        |own: &[u8]| files::decode_text(own.split(|&byte| byte == 0).next().unwrap_or(own).into()).trim().to_owned();
    Some(match kind {
        -1 => Value::Texts(data.chunks(sides.first().map_or(1, |&width| width.max(1)).into()).map(text).collect()),
        1 => Value::Numbers(data.iter().map(|&byte| byte.into()).collect()),
        2 => Value::Numbers(data.chunks(2).map(|own| processor.word(own).into()).collect()),
        4 => Value::Numbers(data.chunks(4).map(|own| processor.real(own).into()).collect()),
        _ => return None,
    })
}

impl Parameters {
    /// `bytes` are the section's, and lie `from` the file's start.
    pub fn parse(path: &Path, (bytes, from): (&[u8], u64), processor: Processor) -> Result<Self> {
        let (mut groups, mut values, mut at) = (BTreeMap::new(), Vec::new(), 4);
        while let Some(&[letters @ 1..=255, group @ 1..=255]) = bytes.get(at..at + 2) {
            let fault = || damaged(path, from + at as u64, "this parameter is cut short or has no known type");
            let link = at + 2 + usize::from(letters.cast_signed().unsigned_abs());
            let next = processor.word(bytes.get(link..link + 2).ok_or_else(fault)?);
            let name = String::from_utf8_lossy(&bytes[at + 2..link]).to_uppercase();
            match group.cast_signed() {
                own @ ..0 => drop(groups.insert(own.unsigned_abs(), name)),
                _ => values.push((group, name, value(&bytes[link + 2..], processor).ok_or_else(fault)?)),
            }
            at = if next == 0 { bytes.len() } else { link + usize::from(next) };
        }
        let named = |(group, name, value)| Some((format!("{}:{name}", groups.get(&group)?), value));
        Ok(Self(values.into_iter().filter_map(named).collect()))
    }

    /// Whole numbers are read without a sign, as counts have come to be.
    pub fn numbers(&self, name: &str) -> &[f64] {
        if let Some(Value::Numbers(all)) = self.0.get(name) { all } else { &[] }
    }

    pub fn number(&self, name: &str) -> Option<f64> {
        self.numbers(name).first().copied().filter(|number| number.is_finite())
    }

    /// A list has room for 255, and goes on in `NAME2`, `NAME3` and so on.
    pub fn texts(&self, name: &str) -> Vec<String> {
        let names = std::iter::once(name.to_owned()).chain((2..).map(|number| format!("{name}{number}")));
        let texts = |name: String| if let Value::Texts(all) = self.0.get(&name)? { Some(all.clone()) } else { None };
        names.map_while(texts).flatten().collect()
    }
}
