//! Reads the numbers of a binary file, with every step checked against its end.

use std::path::Path;

use walla_base::{Diagnostic, Error, Place, Result};

/// The error for a fault at a byte of a file.
pub(crate) fn damaged(path: &Path, byte: u64, cause: impl Into<String>) -> Error {
    let error = Diagnostic::error(cause).at(Place::within(path, format!("byte {byte}")));
    error.hint("the file is damaged: copy it or export it again").into()
}

/// A place in some bytes. Numbers are little-endian.
#[derive(Clone, Copy)]
pub(crate) struct Cursor<'a> {
    /// What messages call the file.
    file: &'a str,
    bytes: &'a [u8],
    pub at: usize,
}

impl<'a> Cursor<'a> {
    pub fn new(file: &'a str, bytes: &'a [u8]) -> Self {
        Self { file, bytes, at: 0 }
    }

    pub fn fault(self, cause: impl Into<String>) -> Error {
        damaged(self.file.as_ref(), self.at as u64, cause)
    }

    /// The same bytes from another place.
    pub fn to(self, at: u64) -> Result<Self> {
        if at > self.bytes.len() as u64 {
            let size = self.bytes.len();
            return Err(self.fault(format!("this points to byte {at}, but the file is cut short at {size}")));
        }
        Ok(Self { at: at as usize, ..self })
    }

    /// The bytes of `count` things of `each` bytes.
    pub fn take(&mut self, count: u64, each: usize) -> Result<&'a [u8]> {
        let length = count.checked_mul(each as u64).filter(|&length| length <= (self.bytes.len() - self.at) as u64);
        let length = length.ok_or_else(|| self.fault(format!("a count of {count} goes beyond the end of the file")))?;
        self.at += length as usize;
        Ok(&self.bytes[self.at - length as usize..self.at])
    }

    /// An unsigned number of up to eight bytes.
    pub fn number(&mut self, size: usize) -> Result<u64> {
        self.take(1, size).map(unsigned).map_err(|_| self.fault("the file is cut short"))
    }

    pub fn double(&mut self) -> Result<f64> {
        self.number(8).map(f64::from_bits)
    }
}

/// The number in up to eight bytes.
pub(crate) fn unsigned(bytes: &[u8]) -> u64 {
    bytes.iter().rev().fold(0, |sum, &byte| sum << 8 | u64::from(byte))
}

/// The same for one to eight bytes with a sign.
pub(crate) fn signed(bytes: &[u8]) -> i64 {
    let spare = 64 - 8 * bytes.len();
    (unsigned(bytes) << spare).cast_signed() >> spare
}

/// How a number is stored, with its size in bytes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Scalar {
    Unsigned(usize),
    Signed(usize),
    Real(usize),
}

impl Scalar {
    pub fn size(self) -> usize {
        let (Self::Unsigned(size) | Self::Signed(size) | Self::Real(size)) = self;
        size
    }

    /// Every whole number of this kind in some bytes.
    pub fn all(self, bytes: &[u8]) -> Vec<f64> {
        let each = bytes.chunks_exact(self.size());
        match self {
            Self::Unsigned(_) => each.map(|one| unsigned(one) as f64).collect(),
            Self::Signed(_) => each.map(|one| signed(one) as f64).collect(),
            Self::Real(2) => bytes.as_chunks().0.iter().map(|&one| half::f16::from_le_bytes(one).into()).collect(),
            Self::Real(4) => bytes.as_chunks().0.iter().map(|&one| f32::from_le_bytes(one).into()).collect(),
            Self::Real(_) => bytes.as_chunks().0.iter().map(|&one| f64::from_le_bytes(one)).collect(),
        }
    }
}
