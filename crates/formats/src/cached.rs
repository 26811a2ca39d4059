//! What USD and Alembic share: samples at any times, and values at any part of a mesh.

use walla_base::{Diagnostic, Result};
use walla_geom::RawMesh;

use crate::graph::Frames;

/// A time within this share of a frame is on it.
const ON_FRAME: f64 = 1e-3;

impl Frames {
    /// The one frame at `otherwise`, if there are no times. All are in seconds.
    pub fn over(times: impl IntoIterator<Item = f64>, otherwise: f64, rate: f64) -> Result<Self> {
        let spans = times.into_iter().map(|time| (time, time));
        let (start, end) = spans.reduce(|a, b| (a.0.min(b.0), a.1.max(b.1))).unwrap_or((otherwise, otherwise));
        Self::spanning([start, end], rate)
    }

    /// When each of them is.
    pub fn all_seconds(self) -> Vec<f64> {
        (0..self.count).map(|at| self.seconds(at)).collect()
    }

    /// Its frames, and those of some times that fall between them.
    pub fn with_subframes(self, times: impl IntoIterator<Item = f64>) -> Vec<f64> {
        let span = 0.0..(self.count - 1) as f64;
        let is_between = |time: &f64| {
            let frame = time * self.rate - f64::from(self.first);
            span.contains(&frame) && (frame - frame.round()).abs() > ON_FRAME
        };
        let mut all: Vec<f64> = self.all_seconds().into_iter().chain(times.into_iter().filter(is_between)).collect();
        all.sort_by(f64::total_cmp);
        all.dedup_by(|later, earlier| (*later - *earlier) * self.rate < ON_FRAME);
        all
    }
}

/// What each of a mesh's values is for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Scope {
    Whole,
    Face,
    Point,
    Corner,
}

/// Values on a mesh.
pub(crate) struct Spread<T> {
    pub values: Vec<T>,
    /// Into the values, or none if those are in order.
    pub indices: Vec<u32>,
    /// None if it goes by their number.
    pub scope: Option<Scope>,
}

impl<T: Copy> Spread<T> {
    /// The index of each corner's value, unless there are too few or too many.
    pub fn indices_by_corner(&self, mesh: &RawMesh) -> Option<Vec<u32>> {
        let count = if self.indices.is_empty() { self.values.len() } else { self.indices.len() };
        let (faces, corners) = (mesh.counts.len(), mesh.corners.len());
        let sizes =
            [(Scope::Corner, corners), (Scope::Point, mesh.points.len()), (Scope::Face, faces), (Scope::Whole, 1)];
        let fitting = || sizes.into_iter().filter(|size| size.1 == count).map(|size| size.0);
        let slots: Vec<u32> = match fitting().find(|&scope| Some(scope) == self.scope).or(fitting().next())? {
            Scope::Whole => vec![0; corners],
            Scope::Face => mesh
                .counts
                .iter()
                .zip(0..)
                .flat_map(|(&count, face)| (0..count).map(move |_| face))
                .take(corners)
                .collect(),
            Scope::Point => mesh.corners.clone(),
            Scope::Corner => (0..corners as u32).collect(),
        };
        let index = |slot: u32| {
            let index = if self.indices.is_empty() { slot } else { *self.indices.get(slot as usize)? };
            ((index as usize) < self.values.len()).then_some(index)
        };
        slots.into_iter().map(index).collect()
    }

    pub fn by_corner(&self, mesh: &RawMesh) -> Option<Vec<T>> {
        Some(self.indices_by_corner(mesh)?.into_iter().map(|index| self.values[index as usize]).collect())
    }
}

/// The warning for values that do not fit their mesh.
pub(crate) fn misfit(name: &str) -> Diagnostic {
    Diagnostic::warning(format!("`{name}` is left out: its values or indices do not fit the mesh"))
}

/// The error for a mesh that is not the same one throughout.
pub(crate) fn changing_topology(frame: f64) -> Diagnostic {
    Diagnostic::error(format!("this mesh has other points or faces at frame {frame:.0} than at its start"))
        .hint("Walla needs one topology throughout: export it without remeshing, or as one frame")
}

/// Chains of sharp edges, with a sharpness for each chain or for each edge. None if the lists do not agree.
pub(crate) fn creases(points: &[u32], lengths: &[u32], sharpness: &[f64]) -> Option<Vec<([u32; 2], f32)>> {
    let (mut rest, mut all) = (points, Vec::new());
    for (chain, &length) in lengths.iter().enumerate() {
        for edge in rest.split_off(..length as usize)?.windows(2) {
            let sharp = sharpness.get(if sharpness.len() == lengths.len() { chain } else { all.len() })?;
            all.push(([edge[0], edge[1]], *sharp as f32));
        }
    }
    Some(all)
}
