//! A stack of planes on disk.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};

use glam::{IVec2, Vec3};
use walla_base::{Diagnostic, Error, Result};

use super::Plane;

/// The file has no name, so nothing is left of it however the program ends.
pub(super) struct Spool(File);

fn failed(error: io::Error) -> Error {
    Diagnostic::io("keep a scratch file in", std::env::temp_dir(), &error).hint("TMPDIR names another folder").into()
}

impl Spool {
    pub fn new() -> Result<Self> {
        tempfile::tempfile().map(Self).map_err(failed)
    }

    pub fn push(&mut self, plane: &Plane<Vec3>) -> Result<()> {
        self.0.write_all(bytemuck::cast_slice(&plane.values)).map_err(failed)
    }

    pub fn pop(&mut self, size: IVec2) -> Result<Plane<Vec3>> {
        let mut values = vec![Vec3::ZERO; size.x as usize * size.y as usize];
        let bytes: &mut [u8] = bytemuck::cast_slice_mut(&mut values);
        let back = SeekFrom::Current(-(bytes.len() as i64));
        self.0.seek(back).and_then(|_| self.0.read_exact(bytes)).and_then(|()| self.0.seek(back)).map_err(failed)?;
        Ok(Plane { size, values })
    }
}
