//! FBX's tree of records, and its binary form, version 7400.

use glam::{DMat4, DVec3};

pub const VERSION: i32 = 7400;
/// Autodesk's reader checks these three against each other.
pub const FILE_ID: [u8; 16] = 0x28b3_2aeb_b624_ccc2_bfc8_b02a_a92b_fcf1_u128.to_be_bytes();
pub const CREATION_TIME: &str = "1970-01-01 10:00:00:000";
const FOOTER_ID: [u8; 16] = 0xfabc_ab09_d0c8_d466_b176_fb83_1cf7_267e_u128.to_be_bytes();
const LAST_BYTES: [u8; 16] = 0xf85a_8c6a_def5_d97e_ece9_0ce3_758f_290b_u128.to_be_bytes();
/// Ends a list of records.
const END: [u8; 13] = [0; 13];

/// One of a record's values, encoded.
pub struct Field(Vec<u8>);

macro_rules! numbers {
    ($($kind:ty: $code:literal),*) => {$(
        impl From<$kind> for Field {
            fn from(value: $kind) -> Self {
                Self([&[$code][..], &value.to_le_bytes()].concat())
            }
        }

        impl From<Vec<$kind>> for Field {
            fn from(values: Vec<$kind>) -> Self {
                let head = [values.len(), 0, size_of_val(&values[..])].into_iter().flat_map(|word| (word as u32).to_le_bytes());
                Self([$code.to_ascii_lowercase()].into_iter().chain(head).chain(values.iter().flat_map(|it| it.to_le_bytes())).collect())
            }
        }
    )*};
}

numbers!(i32: b'I', i64: b'L', f32: b'F', f64: b'D');

impl From<bool> for Field {
    fn from(value: bool) -> Self {
        Self(vec![b'C', value.into()])
    }
}

impl From<&[u8]> for Field {
    fn from(bytes: &[u8]) -> Self {
        Self([b"R", &(bytes.len() as u32).to_le_bytes()[..], bytes].concat())
    }
}

impl From<&str> for Field {
    fn from(text: &str) -> Self {
        Self([b"S", &(text.len() as u32).to_le_bytes()[..], text.as_bytes()].concat())
    }
}

impl From<DMat4> for Field {
    fn from(matrix: DMat4) -> Self {
        matrix.to_cols_array().to_vec().into()
    }
}

/// A record with a name and any number of values.
macro_rules! record {
    ($name:expr $(, $field:expr)* $(,)?) => {
        $crate::fbx::records::Record { name: $name, fields: vec![$($field.into()),*], children: Vec::new() }
    };
}
pub(super) use record;

pub struct Record {
    pub name: &'static str,
    pub fields: Vec<Field>,
    pub children: Vec<Self>,
}

impl Record {
    pub fn with(mut self, children: impl IntoIterator<Item = Self>) -> Self {
        self.children.extend(children);
        self
    }

    /// With a list of properties.
    pub fn having(self, properties: impl IntoIterator<Item = Self>) -> Self {
        self.with([record!("Properties70").with(properties)])
    }

    fn write(&self, out: &mut Vec<u8>) {
        let (start, length) = (out.len(), self.fields.iter().map(|field| field.0.len()).sum());
        out.extend([0, self.fields.len(), length].into_iter().flat_map(|word| (word as u32).to_le_bytes()));
        out.extend([self.name.len() as u8].iter().chain(self.name.as_bytes()));
        self.fields.iter().for_each(|field| out.extend(&field.0));
        self.children.iter().for_each(|child| child.write(out));
        // Autodesk's reader passes over a take or a layer that has no list, even an empty one.
        if !self.children.is_empty() || self.fields.is_empty() || self.name.starts_with("Animation") {
            out.extend(END);
        }
        let end = out.len() as u32;
        out[start..start + 4].copy_from_slice(&end.to_le_bytes());
    }
}

/// A whole number of some kind.
pub fn whole(name: &str, kind: &str, value: i32) -> Record {
    record!("P", name, kind, if kind == "int" { "Integer" } else { "" }, "", value)
}

pub fn double(name: &str, value: f64) -> Record {
    record!("P", name, "double", "Number", "", value)
}

/// A number that curves may drive.
pub fn number(name: &str, value: f64) -> Record {
    record!("P", name, "Number", "", "A", value)
}

/// Three such numbers.
pub fn triple(name: &str, kind: &str, DVec3 { x, y, z }: DVec3) -> Record {
    record!("P", name, kind, "", "A", x, y, z)
}

pub fn text(name: &str, value: &str) -> Record {
    record!("P", name, "KString", "", "", value)
}

pub fn time(name: &str, ticks: i64) -> Record {
    record!("P", name, "KTime", "Time", "", ticks)
}

/// A whole file, unless it is beyond the reach of this version's offsets.
pub fn encode(records: &[Record]) -> Option<Vec<u8>> {
    let mut out = [&b"Kaydara FBX Binary  \0\x1a\0"[..], &VERSION.to_le_bytes()].concat();
    records.iter().for_each(|record| record.write(&mut out));
    out.extend(END.iter().chain(&FOOTER_ID).chain(&[0; 4]));
    out.resize((out.len() + 1).next_multiple_of(16), 0);
    out.extend(VERSION.to_le_bytes().iter().chain(&[0; 120]).chain(&LAST_BYTES));
    u32::try_from(out.len()).is_ok().then_some(out)
}
