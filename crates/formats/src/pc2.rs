//! 3ds Max's PC2 point cache, which has points and no faces.

use std::path::Path;

use glam::Vec3;
use rayon::prelude::*;
use walla_base::{Diagnostic, Place, Result, files, limits};

use crate::bytes::Cursor;
use crate::sound::LARGEST_NUMBER;

const MAGIC: &[u8] = b"POINTCACHE2\0";

/// Samples of some points.
pub struct PointFrames {
    /// The first one's frame.
    pub first: f64,
    /// Frames from one to the next, above zero.
    pub step: f64,
    /// At least one, and all equally long.
    pub samples: Vec<Vec<Vec3>>,
}

/// Reads a `.pc2` file.
pub fn read_pc2(path: &Path) -> Result<PointFrames> {
    let (bytes, name) = (files::read(path)?, path.to_string_lossy());
    let fault = |cause: &str| Diagnostic::error(cause).at(Place::file(path));
    if !bytes.starts_with(MAGIC) {
        return Err(fault("this is not a PC2 file: it does not begin with POINTCACHE2").into());
    }
    let mut cursor = Cursor::new(&name, &bytes).to(MAGIC.len() as u64)?;
    let [_version, points, first, step, count] = [(); 5].map(|()| cursor.number(4));
    let [first, step] = [first?, step?].map(|bits| f64::from(f32::from_bits(bits as u32)));
    let (points, count) = (points?, count?);
    if points == 0 || count == 0 {
        return Err(fault("this point cache has no points").into());
    }
    limits::VERTICES.check(points).and(limits::FRAMES.check(count)).map_err(|error| error.or_at(&Place::file(path)))?;
    let sample = |(at, bytes): (usize, &[u8])| {
        let numbers =
            |point: &[u8; 12]| Vec3::from_array([0, 1, 2].map(|axis| f32::from_le_bytes(point.as_chunks().0[axis])));
        let own: Vec<_> = bytes.as_chunks().0.iter().map(numbers).collect();
        match own.iter().position(|point| !point.abs().cmple(Vec3::splat(LARGEST_NUMBER)).all()) {
            Some(point) => {
                let place = Place::within(path, format!("sample {at}"));
                Err(Diagnostic::error(format!("point {point} is not a finite number")).at(place).into())
            }
            None => Ok(own),
        }
    };
    let each = 12 * points as usize;
    let samples: Vec<Result<_>> = cursor.take(count, each)?.par_chunks(each).enumerate().map(sample).collect();
    let first = if first.abs() < 1e9 { first } else { 0.0 };
    let step = if (1e-3..1e3).contains(&step) { step } else { 1.0 };
    Ok(PointFrames { first, step, samples: samples.into_iter().collect::<Result<_>>()? })
}
