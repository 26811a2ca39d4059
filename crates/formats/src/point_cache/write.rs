//! Writes a point cache, an object at a time.

use std::collections::HashMap;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use glam::Vec3;
use rayon::prelude::*;
use walla_base::files::AtomicFile;
use walla_base::{Diagnostic, FrameRange, Result};
use walla_geom::{Mesh, Polygons};

use super::numbers::{Numbers, seal};
use super::{Block, Entry, FORMAT, Header, Index, MAGIC, Shape, chunks, members, patch};

/// A bound has to be this many times the rounding of the furthest point, or single precision could not keep it.
const LEAST_BOUND: f32 = 16.0 * f32::EPSILON;

/// A mesh of an object.
pub struct Shown<'a> {
    /// Its faces are stored, and its points are not.
    pub mesh: &'a Mesh,
    /// For each triangle, whether it is covered; or empty.
    pub hidden: Vec<bool>,
}

/// An object, compressed and ready to be added.
pub struct Object {
    name: String,
    frames: FrameRange,
    bound: f32,
    meshes: Vec<(String, std::sync::Arc<Polygons>)>,
    layout: Numbers,
    chunks: Vec<Numbers>,
}

impl Object {
    /// `points` gives those of all the meshes on a frame, and each is kept within `bound`, in its own units.
    pub fn encode<'a>(
        name: String,
        meshes: impl Iterator<Item = Shown<'a>>,
        (frames, bound): (FrameRange, f32),
        mut points: impl FnMut(i32) -> Vec<Vec3>,
    ) -> Result<Self> {
        let mut object =
            Self { name, frames, bound, meshes: Vec::new(), layout: Numbers::default(), chunks: Vec::new() };
        for Shown { mesh, hidden } in meshes {
            let outlines = mesh.outlines();
            let shown = outlines.shown(&hidden);
            let runs = shown.chunk_by(|a, b| a == b).map(|run| run.len() as u32);
            object.layout.put_list((shown.first() == Some(&false)).then_some(0).into_iter().chain(runs));
            object.meshes.push((mesh.name.clone(), outlines));
        }
        let mut patches = Vec::new();
        for (first, length) in chunks(frames) {
            let samples: Vec<_> = (0..length as i32).map(|at| points(first + at)).collect();
            object.check(&samples)?;
            if object.chunks.is_empty() {
                let of_points = patch::divide(&[0, 1, 2, 3].map(|at| &samples[at * (length - 1) / 3][..]));
                patches = members(&of_points);
                object.layout.put_list(of_points);
            }
            let one = |points: &Vec<usize>| {
                let (mut paths, mut numbers) = (vec![0.0; points.len() * 3 * length], Numbers::default());
                for (frame, sample) in samples.iter().enumerate() {
                    for (row, &point) in paths.chunks_mut(3 * length).zip(points) {
                        (0..3).for_each(|axis| row[axis * length + frame] = sample[point][axis]);
                    }
                }
                patch::encode(paths, length, bound, &mut numbers);
                numbers
            };
            object.chunks.push(patches.par_iter().map(one).collect::<Vec<_>>().into_iter().collect());
        }
        Ok(object)
    }

    fn check(&self, samples: &[Vec<Vec3>]) -> Result<()> {
        let points = || samples.iter().flatten();
        if !points().all(|point| point.is_finite()) {
            return Err(Diagnostic::error(format!("a point of {:?} is not a number", self.name)).into());
        }
        let least = LEAST_BOUND * points().fold(1e-3, |most, point| point.abs().max_element().max(most));
        if self.bound < least {
            let cause = format!(
                "the points of {:?} cannot be kept within {} units so far from the origin",
                self.name, self.bound
            );
            return Err(Diagnostic::error(cause).hint(format!("give a tolerance of {least:.1e} units or more")).into());
        }
        Ok(())
    }
}

/// A point cache that appears when it is committed.
pub struct Writer {
    path: PathBuf,
    file: AtomicFile,
    written: u64,
    index: Index,
    /// The shapes' indices, by their names for texture coordinates, their winding and their blocks.
    known: HashMap<(Vec<String>, bool, Vec<u8>), usize>,
}

impl Writer {
    /// Begins one.
    pub fn create(path: &Path, header: Header) -> Result<Self> {
        let index = Index { header, shapes: Vec::new(), objects: Vec::new() };
        let mut writer =
            Self { path: path.to_owned(), file: AtomicFile::create(path)?, written: 0, index, known: HashMap::new() };
        writer.append(&[&MAGIC[..], &FORMAT.version.to_le_bytes()].concat()).map_err(|error| writer.failed(&error))?;
        Ok(writer)
    }

    fn failed(&self, error: &io::Error) -> Diagnostic {
        Diagnostic::io("write", &self.path, error)
    }

    fn append(&mut self, bytes: &[u8]) -> io::Result<Block> {
        self.file.write_all(bytes)?;
        self.written += bytes.len() as u64;
        Ok(self.written - bytes.len() as u64..self.written)
    }

    fn shape(&mut self, outlines: &Polygons) -> io::Result<usize> {
        let mut numbers = Numbers::default();
        numbers.put(outlines.points as usize);
        numbers.put_list(outlines.counts.iter().copied());
        numbers.put_list(outlines.corners.iter().map(|&vertex| outlines.point_of(vertex)));
        for set in &outlines.uv_sets {
            (0..2).for_each(|axis| numbers.put_list(set.values.iter().map(|uv| uv[axis].to_bits())));
            let beside_points = set.indices.iter().zip(&outlines.corners);
            numbers.put_list(beside_points.map(|(index, &vertex)| index.wrapping_sub(outlines.point_of(vertex))));
        }
        let key =
            (outlines.uv_sets.iter().map(|set| set.name.clone()).collect(), outlines.is_clockwise, numbers.sealed()?);
        if let Some(&known) = self.known.get(&key) {
            return Ok(known);
        }
        let block = self.append(&key.2)?;
        self.index.shapes.push(Shape { uv_sets: key.0.clone(), is_clockwise: key.1, block });
        Ok(*self.known.entry(key).or_insert(self.index.shapes.len() - 1))
    }

    /// Writes an object.
    pub fn add(&mut self, Object { name, frames, bound, meshes, layout, chunks }: Object) -> Result<()> {
        let write = || {
            let meshes = meshes.into_iter().map(|(name, outlines)| Ok((name, self.shape(&outlines)?)));
            let (meshes, layout) = (meshes.collect::<io::Result<_>>()?, self.append(&layout.sealed()?)?);
            let chunks = chunks.iter().map(|chunk| self.append(&chunk.sealed()?)).collect::<io::Result<_>>()?;
            self.index.objects.push(Entry { name, frames, bound, meshes, layout, chunks });
            Ok(())
        };
        Ok(write().map_err(|error| self.failed(&error))?)
    }

    /// Writes the index, and puts the file in its place.
    pub fn commit(mut self) -> Result<()> {
        let index = serde_json::to_vec(&self.index).map_err(io::Error::other).and_then(|index| seal(&index));
        let ended =
            index.and_then(|index| self.append(&index)).and_then(|index| self.append(&index.start.to_le_bytes()));
        ended.map_err(|error| self.failed(&error))?;
        self.file.commit()
    }
}
