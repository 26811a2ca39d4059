//! Meshes and materials in the form that rays meet.

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};

use glam::{Vec2, Vec3};
use walla_geom::Mesh;

use crate::bvh::{Crossing, Patches, PosedPatch, PosedPatches, Tree};
use crate::eyes::{self, Eye};
use crate::finish::Finish;
use crate::lanes::{LANES, LaneSet};
use crate::outfit::Outfit;
use crate::refine::Refinement;

#[derive(Clone, Copy)]
pub(crate) struct Face {
    pub vertices: [u32; 3],
    pub finish: u32,
}

/// Meshes joined into one, with everything that does not change with the pose.
pub(crate) struct Shape {
    pub patches: Patches,
    pub faces: Vec<Face>,
    pub finishes: Arc<[Finish]>,
    pub vertex_count: usize,
    /// One for each vertex.
    pub uvs: Vec<Vec2>,
    /// One for each vertex, or none.
    pub colors: Vec<Vec3>,
    /// Its points at rest, unless it is rigid and none of its triangles is detailed.
    pub rest: Vec<Vec3>,
    /// If it is finer than the meshes that are deformed, how it is made from each of those.
    pub refinements: Vec<Refinement>,
    eyes: OnceLock<Vec<Eye>>,
    has_cutouts: bool,
}

impl Shape {
    /// In a shape that is `rigid`, vertices at the same place stay together, so patches hold them only once.
    pub fn new(parts: &[&Mesh], finishes: Arc<[Finish]>, rigid: bool) -> Self {
        let (mut points, mut faces, mut uvs, mut colors) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        let (spare, colored) = (finishes.len() as u32 - 1, parts.iter().any(|part| !part.colors.is_empty()));
        for part in parts {
            let (first_vertex, first_face) = (points.len() as u32, faces.len());
            let face = |ids: &[u32; 3]| Face { vertices: ids.map(|id| id + first_vertex), finish: spare };
            faces.extend(part.triangles.iter().map(face));
            for piece in &part.pieces {
                let run = &mut faces[first_face..][piece.triangles.start as usize..piece.triangles.end as usize];
                run.iter_mut().for_each(|face| face.finish = piece.material.min(spare));
            }
            points.extend(&part.positions);
            uvs.extend(&part.uvs);
            uvs.resize(points.len(), Vec2::ZERO);
            colors.extend(&part.colors);
            colors.resize(if colored { points.len() } else { 0 }, Vec3::ONE);
        }
        let mut triangles: Vec<[u32; 3]> = faces.iter().map(|face| face.vertices).collect();
        if rigid {
            let mut first_at = HashMap::new();
            let place = |(point, id): (&Vec3, u32)| *first_at.entry(point.to_array().map(f32::to_bits)).or_insert(id);
            let welded: Vec<u32> = points.iter().zip(0..).map(place).collect();
            triangles.as_flattened_mut().iter_mut().for_each(|id| *id = welded[*id as usize]);
        }
        let has_cutouts = finishes.iter().any(|finish| finish.alpha_cutoff.is_some());
        let patches = Patches::new(&points, &triangles);
        let is_detailed = !rigid || faces.iter().any(|face| finishes[face.finish as usize].detailing.is_some());
        let (vertex_count, rest, (refinements, eyes)) =
            (points.len(), if is_detailed { points } else { Vec::new() }, Default::default());
        Self { patches, faces, finishes, vertex_count, uvs, colors, rest, refinements, eyes, has_cutouts }
    }

    /// The same, with so many steps of subdivision, which may be curved.
    pub fn refined(parts: &[&Mesh], finishes: Arc<[Finish]>, steps: (u8, bool)) -> Self {
        let (meshes, refinements): (Vec<_>, _) =
            parts.iter().map(|part| Refinement::new(part, steps, &finishes)).unzip();
        Self { refinements, ..Self::new(&meshes.iter().collect::<Vec<_>>(), finishes, false) }
    }

    pub fn eyes(&self) -> &[Eye] {
        self.eyes.get_or_init(|| {
            let is_eye =
                |face: &Face| self.finishes[face.finish as usize].detailing.as_ref().is_some_and(|own| own.is_eye);
            let faces = self.faces.iter().enumerate().filter(|own| is_eye(own.1));
            eyes::find(
                &faces.map(|(at, face)| (at, face.vertices.map(|id| self.rest[id as usize]))).collect::<Vec<_>>(),
            )
        })
    }

    /// Tells whether the surface is there at a crossing, if any of it is cut away.
    #[inline(always)]
    pub fn solidity<'a>(&'a self, patch: PosedPatch<'a>) -> Option<impl Fn(Crossing) -> bool + Copy> {
        self.has_cutouts.then_some(move |at: Crossing| !self.is_cut(patch.triangle(at.slot), at.weights))
    }

    #[inline(never)]
    fn is_cut(&self, triangle: usize, [v, w]: [f32; 2]) -> bool {
        let face = self.faces[triangle];
        let Finish { alpha_cutoff: Some(cutoff), color_image: Some(image), .. } = &self.finishes[face.finish as usize]
        else {
            return false;
        };
        let [a, b, c] = face.vertices.map(|id| self.uvs[id as usize]);
        image.at(a + (b - a) * v + (c - a) * w, 0.0).w < *cutoff
    }
}

/// A shape in one pose, along the world's axes, about a point of its own.
#[derive(Default)]
pub(crate) struct Pose {
    pub patches: PosedPatches,
    /// One for each vertex, in the middle of the shutter. They need not be of unit length.
    pub normals: Vec<Vec3>,
    /// The same, from 0 to 1, or none.
    pub foam: Vec<f32>,
}

/// What one agent or a set is painted with.
pub(crate) enum Colors {
    /// The base colour of each finish.
    Each(Box<[Vec3]>),
    /// In place of all colours and textures.
    Flat(Vec3),
}

/// What is posed.
#[derive(Clone, Copy)]
pub(crate) enum Form<'a> {
    Whole(&'a Shape),
    Dressed(&'a Outfit<'a>),
}

/// A pose, placed about the camera.
#[derive(Clone, Copy)]
pub(crate) struct Placed<'a> {
    pub form: Form<'a>,
    pub pose: &'a Pose,
    pub colors: &'a Colors,
    /// Where the pose's origin is as the shutter opens.
    pub anchor: Vec3,
    /// How far that moves until it closes.
    pub drift: Vec3,
}

impl<'a> Placed<'a> {
    /// The tree whose leaves are its patches.
    #[inline(always)]
    pub fn tree(self) -> &'a Tree {
        match self.form {
            Form::Whole(shape) => &shape.patches.tree,
            Form::Dressed(outfit) => &outfit.tree,
        }
    }

    pub fn patch_count(self) -> usize {
        self.pose.patches.len()
    }

    /// A patch, the shape that it is of, and where that shape's vertices begin among the pose's.
    #[inline(always)]
    pub fn patch(self, index: usize) -> (PosedPatch<'a>, &'a Shape, usize) {
        let (shape, first_vertex, own, shown) = match self.form {
            Form::Whole(shape) => (shape, 0, index, LaneSet::first(LANES)),
            Form::Dressed(outfit) => outfit.patch(index),
        };
        (self.pose.patches.get(index, &shape.patches.all[own], shown), shape, first_vertex)
    }
}
