//! Reads a point cache, an object at a time.

use std::fs::File;

use std::path::{Path, PathBuf};

use glam::{Vec2, Vec3};
use walla_base::files::SharedFile;
use walla_base::{Diagnostic, Error, FrameRange, Place, Result, limits, unknown_name};
use walla_geom::{Material, RawMesh, Sequence, UvSet};

use super::numbers::{Taker, unseal};
use super::{Block, Entry, FORMAT, Header, Index, MAGIC, chunks, members, patch};

/// An open point cache.
pub struct PointCache {
    path: PathBuf,
    file: SharedFile,
    length: u64,
    index: Index,
}

fn damaged(path: &Path, what: &str) -> Error {
    Diagnostic::error(format!("this point cache is damaged or cut short: {what} cannot be read"))
        .at(Place::file(path))
        .into()
}

fn block(file: &SharedFile, length: u64, at: &Block) -> Option<Vec<u8>> {
    let size = at.end.checked_sub(at.start).filter(|_| at.end <= length)?;
    Some(file.read(at)).filter(|bytes| bytes.len() as u64 == size)
}

impl PointCache {
    /// Reads its index.
    pub fn open(path: &Path) -> Result<Self> {
        let opened = File::open(path).and_then(|file| Ok((file.metadata()?.len(), SharedFile::from(file))));
        let (length, file) = opened.map_err(|error| Diagnostic::io("read", path, &error))?;
        let refused = |cause: String| Diagnostic::error(cause).at(Place::file(path));
        let opening = block(&file, length, &(0..12)).filter(|opening| opening.starts_with(MAGIC));
        let version = opening.and_then(|bytes| Some(u32::from_le_bytes(*bytes.last_chunk()?)));
        let version = version.ok_or_else(|| refused("this is not a point cache".into()))?;
        FORMAT.check(version.into()).map_err(|fault| fault.at(Place::file(path)))?;
        let index = || {
            let index: Index = serde_json::from_slice(&unseal(&file.last_block())?).ok()?;
            let is_sound = |it: &Entry| it.frames.first <= it.frames.last && it.frames.count() <= limits::FRAMES.most;
            (index.header.rate > 0.0 && index.objects.iter().all(is_sound)).then_some(index)
        };
        Ok(Self { path: path.to_owned(), index: index().ok_or_else(|| damaged(path, "its index"))?, file, length })
    }

    /// Its space and its rate.
    pub fn header(&self) -> Header {
        self.index.header
    }

    /// What it holds.
    pub fn objects(&self) -> &[Entry] {
        &self.index.objects
    }

    /// The object with a name, or its only one.
    pub fn find(&self, name: Option<&str>) -> Result<&Entry> {
        let (all, names) = (self.objects(), self.objects().iter().map(|object| object.name.as_str()));
        let (found, cause) = match name {
            Some(name) => (all.iter().find(|object| object.name == name), format!("no object is called {name:?}")),
            None => {
                (all.first().filter(|_| all.len() == 1), format!("this has {} objects, and none was named", all.len()))
            }
        };
        let error = || unknown_name(cause, name.unwrap_or_default(), "it", names).at(Place::file(&self.path));
        Ok(found.ok_or_else(error)?)
    }

    /// One of its objects, on those of some frames that it has. Only their chunks are read.
    pub fn read(&self, object: &Entry, frames: Option<FrameRange>) -> Result<Sequence> {
        let (own, failed) = (object.frames, || damaged(&self.path, &format!("the object {:?}", object.name)));
        let within = |frame: i32| frame.clamp(own.first, own.last);
        let frames = frames
            .map_or(own, |some| FrameRange { first: within(some.first), last: within(some.last.max(some.first)) });
        let mut layout = self.numbers(&object.layout).ok_or_else(failed)?;
        let meshes = object.meshes.iter().map(|(name, shape)| self.mesh(name, *shape, &layout.list()?));
        let meshes: Vec<_> = meshes.collect::<Option<_>>().ok_or_else(failed)?;
        let count: usize = meshes.iter().map(|mesh| mesh.1).sum();
        if 12 * count as u64 * frames.count() > limits::FILE_BYTES.most {
            let error = Diagnostic::error(format!("the object {:?} has too many points to read at once", object.name));
            return Err(error.at(Place::file(&self.path)).hint("read fewer frames").into());
        }
        let patches = members(&layout.list().filter(|patches| patches.len() == count).ok_or_else(failed)?);
        let mut samples = Vec::new();
        for (at, (first, length)) in chunks(own).enumerate() {
            let wanted: Vec<_> =
                (0..length).filter(|&at| (frames.first..=frames.last).contains(&(first + at as i32))).collect();
            if wanted.is_empty() {
                continue;
            }
            let mut numbers = object.chunks.get(at).and_then(|chunk| self.numbers(chunk)).ok_or_else(failed)?;
            let mut new = vec![vec![Vec3::ZERO; count]; wanted.len()];
            for points in &patches {
                let paths = patch::decode(&mut numbers, points.len(), length, object.bound).ok_or_else(failed)?;
                for (sample, &frame) in new.iter_mut().zip(&wanted) {
                    for (row, &point) in paths.chunks(3 * length).zip(points) {
                        sample[point] = Vec3::new(row[frame], row[length + frame], row[2 * length + frame]);
                    }
                }
            }
            samples.append(&mut new);
        }
        let mut points = samples[0].iter().copied();
        let meshes = meshes
            .into_iter()
            .map(|(raw, count)| RawMesh { points: points.by_ref().take(count).collect(), ..raw }.build());
        let meshes = meshes.collect::<Result<_>>().map_err(|error| error.or_at(&Place::file(&self.path)))?;
        let (Header { space, rate }, materials) = (self.header(), vec![Material::plain("default", crate::PLAIN_GREY)]);
        Ok(Sequence { meshes, materials, space, rate, first_frame: frames.first, samples })
    }

    fn numbers(&self, at: &Block) -> Option<Taker> {
        Taker::new(&block(&self.file, self.length, at)?)
    }

    /// A mesh with no points yet, and how many it has. `runs` are of faces that are shown and hidden in turn.
    fn mesh(&self, name: &str, shape: usize, runs: &[u32]) -> Option<(RawMesh, usize)> {
        let shape = self.index.shapes.get(shape)?;
        let mut numbers = self.numbers(&shape.block)?;
        let (points, counts, corners) = (numbers.one()?, numbers.list()?, numbers.list()?);
        let total = |all: &[u32]| all.iter().map(|&one| u64::from(one)).sum::<u64>();
        (total(runs) == counts.len() as u64 && total(&counts) == corners.len() as u64).then_some(())?;
        let faces =
            || runs.iter().zip([true, false].into_iter().cycle()).flat_map(|(&run, is)| (0..run).map(move |_| is));
        let shown = |all: &[u32]| -> Vec<u32> {
            let by_corner = faces().zip(&counts).flat_map(|(is_shown, &count)| (0..count).map(move |_| is_shown));
            all.iter().zip(by_corner).filter(|corner| corner.1).map(|corner| *corner.0).collect()
        };
        let uv_set = |name: &String| {
            let (u, v, steps) = (numbers.list()?, numbers.list()?, numbers.list()?);
            let values = u.into_iter().zip(v).map(|(u, v)| Vec2::new(f32::from_bits(u), f32::from_bits(v))).collect();
            let indices: Vec<_> = steps.iter().zip(&corners).map(|(step, &point)| step.wrapping_add(point)).collect();
            Some(UvSet { name: name.clone(), values, indices: shown(&indices) })
        };
        let mesh = RawMesh {
            name: name.to_owned(),
            uv_sets: shape.uv_sets.iter().map(uv_set).collect::<Option<_>>()?,
            corners: shown(&corners),
            counts: counts.iter().zip(faces()).filter(|face| face.1).map(|face| *face.0).collect(),
            is_clockwise: shape.is_clockwise,
            ..RawMesh::default()
        };
        Some((mesh, points))
    }
}
