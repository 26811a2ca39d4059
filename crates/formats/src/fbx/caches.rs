//! Point caches that lie beside the file: 3ds Max's PC2, and Maya's XML with its MC or MCX files.

use std::path::PathBuf;

use ufbx::CacheInterpretation;
use walla_base::{Diagnostic, Place, Result};
use walla_scene::MovingSet;

use super::file::{File, matrix, vector};
use crate::graph::{Frames, Part};
use crate::texture::side_file;

/// One mesh's cache.
struct Cache<'a> {
    /// The mesh's place among the parts.
    part: usize,
    node: &'a ufbx::Node,
    path: PathBuf,
    loaded: ufbx::GeometryCacheRoot,
    channel: usize,
}

pub(super) struct Caches<'a>(Vec<Cache<'a>>);

impl<'a> Caches<'a> {
    /// The parts that have a cache lose their skins and shapes, which it replaces.
    pub fn open(file: &'a File, parts: &mut [Part]) -> Result<Self> {
        let mut all = Vec::new();
        for (index, part) in parts.iter_mut().enumerate() {
            let node = &file.scene.nodes[part.node];
            let Some(deformer) = node.mesh.as_ref().and_then(|mesh| mesh.cache_deformers.first()) else { continue };
            let Some(path) = deformer.file.as_ref().map(|cache| path_of(file, cache)) else { continue };
            let fault = |cause: &str| Diagnostic::error(format!("this point cache {cause}")).at(Place::file(&path));
            let loaded = load(file, &path)
                .ok_or_else(|| fault(if path.is_file() { "is damaged, or lacks its frames" } else { "is missing" }))?;
            let has_points = |at: &usize| {
                loaded.channels[*at].interpretation != CacheInterpretation::VertexNormal
                    && !loaded.channels[*at].frames.is_empty()
            };
            let usable = || (0..loaded.channels.len()).filter(has_points);
            let channel = usable().find(|&at| *loaded.channels[at].name == *deformer.channel).or(usable().next());
            let channel = channel.ok_or_else(|| fault("has no points"))?;
            (part.joints, part.mesh.morphs) = Default::default();
            all.push(Cache { part: index, node, path, loaded, channel });
        }
        Ok(Self(all))
    }

    /// Each one's first and last times.
    pub fn spans(&self) -> impl Iterator<Item = [f64; 2]> {
        self.0
            .iter()
            .map(|cache| &cache.loaded.channels[cache.channel].frames)
            .map(|all| [all[0].time, all[all.len() - 1].time])
    }

    /// Gives the objects that the parts became their points on each frame.
    pub fn fill(&self, set: &mut MovingSet, frames: Frames) -> Result<()> {
        for Cache { part, node, path, loaded, channel } in &self.0 {
            let (object, node_from_mesh) = (&mut set.objects[*part], matrix(&node.geometry_to_node));
            let mut read = vec![ufbx::Vec3::default(); object.mesh.points().len()];
            for at in 0..frames.count {
                let count = ufbx::sample_geometry_cache_vec3(
                    &loaded.channels[*channel],
                    frames.seconds(at),
                    &mut read,
                    Default::default(),
                );
                let points: Vec<_> =
                    read.iter().map(|&point| node_from_mesh.transform_point3(vector(point)).as_vec3()).collect();
                if count < read.len() || !points.iter().all(|point| point.is_finite()) {
                    let cause = format!(
                        "this point cache does not have {} sound points for {:?}",
                        read.len(),
                        object.mesh.name
                    );
                    let frame = format!("frame {}", i64::from(frames.first) + at as i64);
                    return Err(Diagnostic::error(cause).at(Place::within(path, frame)).into());
                }
                object.points.push(points);
            }
        }
        Ok(())
    }
}

fn load(file: &File, path: &std::path::Path) -> Option<ufbx::GeometryCacheRoot> {
    // A frame takes a few bytes in a file, and at most a few hundred in the list of frames.
    let size = std::fs::metadata(path).ok().filter(|it| it.is_file())?.len() as usize;
    let allocator =
        || ufbx::AllocatorOpts { memory_limit: size.saturating_mul(64).max(256 << 20), ..Default::default() };
    let options = ufbx::GeometryCacheOpts {
        frames_per_second: file.rate,
        temp_allocator: allocator(),
        result_allocator: allocator(),
        ..Default::default()
    };
    ufbx::load_geometry_cache(path.to_str()?, options).ok()
}

fn path_of(file: &File, cache: &ufbx::CacheFile) -> PathBuf {
    let [relative, absolute] =
        [&cache.relative_filename, &cache.absolute_filename].map(|name| side_file(file.path, name));
    if absolute.is_file() && !relative.is_file() { absolute } else { relative }
}

pub(super) fn side_files(file: &File) -> impl Iterator<Item = PathBuf> {
    file.scene.cache_files.iter().map(|cache| path_of(file, cache)).flat_map(|path| {
        let names =
            |cache: ufbx::GeometryCacheRoot| cache.frames.iter().map(|frame| PathBuf::from(&*frame.filename)).collect();
        let mut all: Vec<PathBuf> = load(file, &path).map(names).unwrap_or_default();
        all.dedup();
        all.into_iter().chain([path])
    })
}

/// The warning for a reader that plays no caches.
pub(super) fn left_out(file: &File) -> Option<Diagnostic> {
    let cached = file.scene.meshes.iter().filter(|mesh| !mesh.cache_deformers.is_empty());
    file.left_out(
        "point caches play only in sets and sequences, so these keep their shape",
        cached.map(|mesh| &mesh.element),
    )
}
