//! A mesh's faces as its file has them, which exports hand back.

use std::ops::Range;

use glam::Vec2;
use serde::{Deserialize, Serialize};

/// One set of texture coordinates.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct UvSet {
    /// As its file spells it.
    pub name: String,
    /// (0, 0) is the bottom left of an image, or of UDIM tile 1001.
    pub values: Vec<Vec2>,
    /// Into the values, for each corner of each face. Corners that share one are sewn together.
    pub indices: Vec<u32>,
}

/// How a renderer should smooth a mesh, in OpenSubdiv's terms. Indices are of the file's points and faces.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Subdivision {
    /// `catmullClark`, `loop` or `bilinear`.
    pub scheme: String,
    /// USD's attributes that tune it, such as `interpolateBoundary`, with their values.
    pub rules: Vec<(String, String)>,
    /// Sharp edges: their two points, and how sharp.
    pub creases: Vec<([u32; 2], f32)>,
    /// Sharp points, and how sharp.
    pub corners: Vec<(u32, f32)>,
    /// Faces that shape the surface but are not drawn.
    pub holes: Vec<u32>,
}

/// The polygons that a mesh's triangles were cut from. The mesh's first vertices are the file's points, in order. The
/// rest are copies of them, for corners that differ in normal, texture coordinate or colour.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Polygons {
    /// How many corners each face has.
    pub counts: Vec<u32>,
    /// The mesh's vertex at each corner of each face.
    pub corners: Vec<u32>,
    /// How many points the file has.
    pub points: u32,
    /// The point that each further vertex is a copy of.
    pub copies: Vec<u32>,
    /// The face that each triangle is a part of.
    pub faces: Vec<u32>,
    /// The first is the mesh's own.
    pub uv_sets: Vec<UvSet>,
    /// None for a mesh that is drawn as it is.
    pub subdivision: Option<Subdivision>,
    /// Whether the corners run clockwise, seen from outside.
    pub is_clockwise: bool,
    /// Its prim's path, if it is from a USD stage.
    pub prim: Option<String>,
}

pub(crate) fn runs(counts: &[u32]) -> impl Iterator<Item = Range<usize>> + Clone {
    counts.iter().scan(0, |end, &count| Some(std::mem::replace(end, *end + count as usize)..*end))
}

impl Polygons {
    /// The file's point that a vertex of the mesh stands on.
    pub fn point_of(&self, vertex: u32) -> u32 {
        vertex.checked_sub(self.points).map_or(vertex, |copy| self.copies[copy as usize])
    }

    /// Each face's run of corners.
    pub fn runs(&self) -> impl Iterator<Item = Range<usize>> + Clone {
        runs(&self.counts)
    }

    /// For each face, whether any of it is left when the `hidden` triangles are gone. That list may be empty.
    pub fn shown(&self, hidden: &[bool]) -> Vec<bool> {
        let mut shown = vec![hidden.is_empty(); self.counts.len()];
        self.faces.iter().zip(hidden).for_each(|(&face, hidden)| shown[face as usize] |= !hidden);
        shown
    }

    /// Extends a list that has `each` values for each of the file's points to all the mesh's vertices.
    pub fn spread<T: Clone>(&self, values: &mut Vec<T>, each: usize) {
        for &point in &self.copies {
            values.extend_from_within(point as usize * each..(point as usize + 1) * each);
        }
    }

    /// Whether these can be the faces of a mesh with so many vertices and triangles.
    pub fn is_sound(&self, vertices: usize, triangles: usize) -> bool {
        let are_under = |list: &[u32], count: usize| list.iter().all(|&at| (at as usize) < count);
        let (points, faces) = (self.points as usize, self.counts.len());
        let is_laid =
            |set: &UvSet| set.indices.len() == self.corners.len() && are_under(&set.indices, set.values.len());
        [points + self.copies.len(), self.faces.len()] == [vertices, triangles]
            && self.counts.iter().map(|&count| count as usize).sum::<usize>() == self.corners.len()
            && are_under(&self.corners, vertices)
            && are_under(&self.copies, points)
            && are_under(&self.faces, faces)
            && self.uv_sets.iter().all(is_laid)
            && self.subdivision.iter().all(|own| are_under(&own.holes, faces))
    }
}
