//! The files of sets and props, in Walla's space and on the shot's frames.

use std::path::Path;

use glam::{DAffine3, DVec3};
use walla_base::{Axis, Diagnostic, Diagnostics, FrameRange, FrameRate, Result, Space, matches};
use walla_geom::Mesh;
use walla_scene::{MovingSet, Prop};

use crate::{PropPlan, Source};

/// A file of meshes, or a camera's.
#[derive(Clone, Debug)]
pub struct MeshPlan {
    /// The file.
    pub source: Source,
    /// Its unit, if the shot states it.
    pub metres_per_unit: Option<f64>,
    /// The same for its up axis.
    pub up: Option<Axis>,
}

/// How a file's time falls on a shot's frames. It plays at its own speed.
#[derive(Clone, Copy, Debug)]
pub struct Timing {
    /// The shot's.
    pub rate: FrameRate,
    /// Frames that are added.
    pub offset: f64,
}

/// Whether a pattern fits a path, or its last names, or any one name along it.
pub(crate) fn fits_path(pattern: &str, path: &str) -> bool {
    let tails = path.match_indices('/').map(|(at, _)| &path[at + 1..]);
    tails.chain([path]).chain(path.split('/')).any(|name| matches(pattern, name))
}

/// Whether a pattern fits a mesh's name, or in USD and Alembic a group that it is in.
pub fn fits_mesh(pattern: &str, mesh: &Mesh) -> bool {
    let path = mesh.polygons.as_ref().and_then(|polygons| polygons.prim.as_ref());
    matches(pattern, &mesh.name) || path.is_some_and(|path| fits_path(pattern, path))
}

impl Timing {
    /// The shot's frame at a time on the file's clock.
    pub fn frame(self, seconds: f64) -> f64 {
        seconds * self.rate.fps() + self.offset
    }

    /// A warning for each sign that a file which moves from one frame to another is not in step with the shot.
    pub fn doubts(
        self,
        rate: Option<f64>,
        [first, last]: [f64; 2],
        shot: FrameRange,
    ) -> impl Iterator<Item = Diagnostic> {
        let fps = self.rate.fps();
        // Caches often have several samples in each frame.
        let other_rate = rate.filter(|rate| (rate / fps - (rate / fps).round()).abs() > 1e-5).map(|rate| {
            let cause = format!("this file has {rate:.3} frames a second, and the shot {fps:.3}").replace(".000", "");
            let hint =
                "it plays at its own speed, so its frame numbers are not the shot's: set the shot's `fps` to match";
            Diagnostic::warning(cause).hint(hint)
        });
        let elsewhere = (last < f64::from(shot.first) || first > f64::from(shot.last)).then(|| {
            let cause = format!("this file moves over frames {first:.0}-{last:.0}, none of which the shot has");
            let offset = self.offset + f64::from(shot.first) - first;
            Diagnostic::warning(cause).hint(format!("`frame_offset = {offset:.0}` starts them together"))
        });
        other_rate.into_iter().chain(elsewhere)
    }
}

impl MeshPlan {
    /// Its file's space. What the shot does not state of it is what the file shows, or else the shot's own.
    pub fn space(&self, (unit, up): (Option<f64>, Option<Axis>), shot: Space) -> Space {
        let metres_per_unit = self.metres_per_unit.or(unit).unwrap_or(shot.metres_per_unit);
        Space { metres_per_unit, up: self.up.or(up).unwrap_or(shot.up) }
    }

    /// Keeps the objects that it names of those of its file, and brings them into Walla's space. Gives the space that
    /// they were in. Only a set `has_floors` to show which way is up.
    pub fn adopt(&self, path: &Path, all: &mut MovingSet, shot: Space, has_floors: bool) -> Result<Space> {
        let found = walla_formats::detect_set_space(path, all, has_floors);
        if let Some(part) = &self.source.part {
            let objects = all.objects.extract_if(.., |object| fits_mesh(part, &object.mesh)).collect::<Vec<_>>();
            if objects.is_empty() {
                let error = Diagnostic::error(format!("no object is called {part:?}")).at(self.source.place.clone());
                return Err(error.hint(format!("`walla inspect {}` lists them", self.source.asset.label())).into());
            }
            *all = all.of(objects);
        }
        let space = self.space((found.metres_per_unit, found.up), shot);
        all.transform(walla_from(space));
        Ok(space)
    }
}

pub(crate) fn walla_from(space: Space) -> DAffine3 {
    DAffine3::from_mat3(space.upright().as_dmat3() * space.metres_per_unit)
}

impl PropPlan {
    /// It, from the objects of its file in Walla's space.
    pub fn build(&self, mut all: MovingSet) -> Result<Prop> {
        all.transform(DAffine3::from_scale(DVec3::splat(self.scale.into())));
        let path = (self.is_keyed || all.objects.iter().all(|object| object.is_still())).then(|| self.path.clone());
        let prop = all.into_prop((self.name.clone(), self.role), path, |seconds| self.timing.frame(seconds));
        prop.map_err(|error| error.or_at(&self.place))
    }

    /// It, from the file at `path`.
    pub fn read(&self, path: &Path, shot: Space, diagnostics: &mut Diagnostics) -> Result<Prop> {
        let mut all = walla_formats::read_moving_set(path, diagnostics)?;
        self.mesh.adopt(path, &mut all, shot, false)?;
        self.build(all)
    }
}
