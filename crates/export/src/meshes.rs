//! A mesh with its file's own polygons, for rigs and the set alike.

use std::collections::BTreeMap;
use std::sync::Arc;

use glam::Vec3;
use rayon::prelude::*;
use walla_geom::{Aabb, Mesh, Polygons, Subdivision, Welded};
use walla_host::names::identifiers;

use crate::materials::{Bindings, DISPLAY_COLOR};
use crate::space::StageSpace;
use crate::swatches::Swatches;
use crate::usd::{Attribute, Kind, Prim, Value};

/// Normals that a file gives for each corner. UsdSkel and most readers take these over `normals`.
const CORNER_NORMALS: &str = "primvars:normals";

/// A mesh, laid out as USD has it.
pub struct Surface {
    pub mesh: Mesh,
    pub swatches: Swatches,
    outlines: Arc<Polygons>,
    /// Each face's material.
    materials: Vec<u32>,
    /// The name of each material's subset. A mesh of one material has none.
    subsets: BTreeMap<u32, String>,
    /// Whether a point has several normals.
    has_hard_edges: bool,
}

/// A set of texture coordinates as a primvar.
struct UvPrimvar {
    name: String,
    set: usize,
    is_by_point: bool,
}

impl Surface {
    pub fn new(mesh: Mesh, level: usize, bindings: &Bindings) -> Self {
        let outlines = mesh.outlines();
        let materials = mesh.face_materials(&outlines);
        let name = |&material: &u32| (material, format!("Faces_{}", bindings.names[material as usize]));
        let subsets: BTreeMap<_, _> = mesh.pieces.iter().map(|piece| name(&piece.material)).collect();
        let mut copies = outlines.copies.iter().zip(outlines.points as usize..);
        Self {
            swatches: Swatches::new(&mesh, &outlines, &materials, level),
            has_hard_edges: copies.any(|(&point, copy)| mesh.normals.get(point as usize) != mesh.normals.get(copy)),
            subsets: if subsets.len() > 1 { subsets } else { BTreeMap::new() },
            mesh,
            outlines,
            materials,
        }
    }

    /// How many points its prim has. They are the mesh's first vertices.
    pub fn point_count(&self) -> usize {
        self.outlines.points as usize
    }

    /// Whether its prim has a normal for each point.
    pub fn has_point_normals(&self) -> bool {
        self.has_normals() && !self.has_hard_edges
    }

    fn has_normals(&self) -> bool {
        !self.mesh.normals.is_empty() && self.outlines.subdivision.is_none()
    }

    /// Its points, normals and extent, from the mesh's vertices in some pose.
    pub fn shape(&self, positions: &[Vec3], normals: &[Vec3], space: StageSpace) -> Vec<Attribute> {
        let points = &positions[..self.point_count()];
        let mut all = vec![
            Attribute::new("points", Value::vectors(Kind::POINT, points.iter().map(|&point| space.point(point)))),
            Attribute::new("extent", space.bounds(Aabb::around(points.iter().copied()))),
        ];
        if self.has_normals() {
            let (name, interpolation, normals) = match self.has_hard_edges {
                true => (CORNER_NORMALS, "faceVarying", normals),
                false => ("normals", "vertex", &normals[..points.len()]),
            };
            let normals = Value::vectors(Kind::NORMAL, normals.iter().map(|&normal| space.direction(normal)));
            all.push(Attribute::primvar(name, interpolation, normals));
        }
        all
    }

    /// Its prim. Its children are named `Faces_...`.
    pub fn prim(&self, name: &str, bindings: &Bindings, space: StageSpace) -> Prim {
        let (mesh, outlines) = (&self.mesh, &self.outlines);
        let mut prim = self.faces(&outlines.shown(&[]), bindings);
        for (subset, &material) in prim.children.iter_mut().zip(self.subsets.keys()) {
            *subset = Prim::def("GeomSubset", &subset.name)
                .with(std::mem::take(&mut subset.attributes))
                .with([Attribute::uniform("elementType", Value::token("face"))])
                .with([Attribute::uniform("familyName", Value::token("materialBind"))])
                .with_material(bindings.path(material as usize));
        }
        let uvs = self.uv_primvars(bindings).into_iter().map(|UvPrimvar { name, set, is_by_point }| {
            let interpolation = if is_by_point { "vertex" } else { "faceVarying" };
            Attribute::primvar(&name, interpolation, Value::uvs(&outlines.uv_sets[set].values))
        });
        let prim = Prim::def("Mesh", name)
            .shown_as(&mesh.name)
            .with(self.shape(&mesh.positions, &mesh.normals, space))
            .with(prim.attributes)
            .with(subdivision(outlines.subdivision.as_ref()))
            .with([Attribute::uniform("doubleSided", true)])
            .with(outlines.is_clockwise.then(|| Attribute::uniform("orientation", Value::token("leftHanded"))))
            .with(uvs)
            .holding(prim.children);
        let Some(first) = mesh.pieces.first() else { return prim };
        let by_point = (self.swatches.interpolation == "vertex").then(|| color_indices(self.swatches.indices.clone()));
        let prim = prim.with([self.swatches.display_color(|at| bindings.materials[at].color)]).with(by_point);
        if self.subsets.is_empty() {
            return prim.with_material(bindings.path(first.material as usize));
        }
        prim.with([Attribute::uniform("subsetFamily:materialBind:familyType", Value::token("partition"))])
    }

    /// Its prim with other points on each of some frames, if any.
    pub fn moving(&self, name: &str, samples: Vec<(f64, &[Vec3])>, bindings: &Bindings, space: StageSpace) -> Prim {
        if samples.is_empty() {
            return self.prim(name, bindings, space);
        }
        let welded = Welded::new(&self.mesh);
        let shape = |(frame, points): (f64, &[Vec3])| {
            let vertices = self.mesh.vertices_at(points);
            (frame, self.shape(&vertices, &welded.normals(&vertices), space))
        };
        let (mut prim, moving) =
            (self.prim(name, bindings, space), animated(samples.into_par_iter().map(shape).collect::<Vec<_>>()));
        prim.attributes.retain(|still| moving.iter().all(|own| own.name != still.name));
        prim.with(moving)
    }

    /// The faces that have only `hidden` triangles, as holes, which leave the others' numbers and shape alone.
    pub fn holes(&self, hidden: &[bool]) -> Attribute {
        let holes = self.outlines.shown(hidden).into_iter().zip(0..).filter(|face| !face.0);
        Attribute::new("holeIndices", Value::ints(holes.map(|face| face.1)))
    }

    /// What lies over its prim so that the `hidden` triangles are gone. Its points stay as they are.
    pub fn without(&self, hidden: &[bool], bindings: &Bindings) -> Prim {
        match (hidden.contains(&true), &self.outlines.subdivision) {
            (false, _) => Prim::default(),
            (true, Some(_)) => Prim::default().with([self.holes(hidden)]),
            (true, None) => self.faces(&self.outlines.shown(hidden), bindings),
        }
    }

    /// Binds other materials, where `path` gives one, in `over`, which lies over its prim.
    pub fn rebind(&self, over: Prim, path: impl Fn(usize) -> Option<String>) -> Prim {
        let subset =
            |(&material, name): (&u32, &String)| Some(Prim::over(name).with_material(path(material as usize)?));
        match self.materials.first().filter(|_| self.subsets.is_empty()).and_then(|&only| path(only as usize)) {
            Some(only) => over.with_material(only),
            None => over.holding(self.subsets.iter().filter_map(subset)),
        }
    }

    /// Everything that goes by face or by corner, for the faces that are shown.
    fn faces(&self, shown: &[bool], bindings: &Bindings) -> Prim {
        let outlines = &self.outlines;
        let kept = || (0..shown.len()).filter(|&face| shown[face]);
        let corners = || outlines.runs().zip(shown).filter(|face| *face.1).flat_map(|face| face.0);
        let by_corner = |name: &str, all: &[u32]| {
            Attribute::new(&format!("{name}:indices"), Value::ints(corners().map(|at| all[at])))
        };
        let points = corners().map(|at| outlines.point_of(outlines.corners[at]));
        let uvs = self.uv_primvars(bindings).into_iter().filter(|uvs| !uvs.is_by_point);
        let colors = match (self.swatches.interpolation, &self.swatches.indices) {
            ("uniform", all) => Some(color_indices(kept().map(|face| all[face]))),
            ("faceVarying", all) => Some(color_indices(corners().map(|at| all[at]))),
            _ => None,
        };
        let subset = |(&material, name): (&u32, &String)| {
            let own = kept().zip(0..).filter(|&(face, _)| self.materials[face] == material);
            Prim::over(name).with([Attribute::new("indices", Value::ints(own.map(|face| face.1)))])
        };
        Prim::default()
            .with([Attribute::new("faceVertexCounts", Value::ints(kept().map(|face| outlines.counts[face])))])
            .with([Attribute::new("faceVertexIndices", Value::ints(points))])
            .with((self.has_normals() && self.has_hard_edges).then(|| by_corner(CORNER_NORMALS, &outlines.corners)))
            .with(uvs.map(|uvs| by_corner(&uvs.name, &outlines.uv_sets[uvs.set].indices)))
            .with(colors.filter(|_| !self.mesh.pieces.is_empty()))
            .holding(self.subsets.iter().map(subset))
    }

    /// Each set under its own name, and the first again under any other that its materials look for.
    fn uv_primvars(&self, bindings: &Bindings) -> Vec<UvPrimvar> {
        let Polygons { uv_sets, corners, points, .. } = &*self.outlines;
        let own = identifiers(uv_sets.iter().map(|set| set.name.as_str()), &[DISPLAY_COLOR, "normals"]);
        let mut names: Vec<(String, usize)> = own.into_iter().zip(0..).collect();
        for wanted in self.mesh.pieces.iter().filter_map(|piece| bindings.uvs(piece.material as usize)) {
            let is_lacking = !names.is_empty() && names.iter().all(|name| name.0 != wanted);
            names.extend(is_lacking.then(|| (wanted.to_owned(), 0)));
        }
        let primvar = |(name, set): (String, usize)| {
            let is_by_point = uv_sets[set].values.len() == *points as usize
                && uv_sets[set].indices.iter().zip(corners).all(|(&uv, &at)| uv == self.outlines.point_of(at));
            UvPrimvar { name: format!("primvars:{name}"), set, is_by_point }
        };
        names.into_iter().map(primvar).collect()
    }
}

fn color_indices(indices: impl IntoIterator<Item = u32>) -> Attribute {
    Attribute::new(&format!("primvars:{DISPLAY_COLOR}:indices"), Value::ints(indices))
}

fn subdivision(subdivision: Option<&Subdivision>) -> Vec<Attribute> {
    let scheme = subdivision.map_or("none", |own| &own.scheme);
    let mut all = vec![Attribute::uniform("subdivisionScheme", Value::token(scheme))];
    let Some(Subdivision { rules, creases, corners, holes, .. }) = subdivision else { return all };
    all.extend(rules.iter().map(|(rule, value)| Attribute::new(rule, Value::token(value))));
    if !creases.is_empty() {
        all.push(Attribute::new("creaseIndices", Value::ints(creases.iter().flat_map(|crease| crease.0))));
        all.push(Attribute::new("creaseLengths", Value::ints(creases.iter().map(|_| 2))));
        all.push(Attribute::new("creaseSharpnesses", Value::floats(creases.iter().map(|crease| crease.1))));
    }
    if !corners.is_empty() {
        all.push(Attribute::new("cornerIndices", Value::ints(corners.iter().map(|corner| corner.0))));
        all.push(Attribute::new("cornerSharpnesses", Value::floats(corners.iter().map(|corner| corner.1))));
    }
    all.extend((!holes.is_empty()).then(|| Attribute::new("holeIndices", Value::ints(holes.iter().copied()))));
    all
}

/// Attributes with a sample for each frame, from all of them at each frame.
pub fn animated(frames: impl IntoIterator<Item = (f64, Vec<Attribute>)>) -> Vec<Attribute> {
    let mut all: Vec<Attribute> = Vec::new();
    for (frame, attributes) in frames {
        for (at, mut attribute) in attributes.into_iter().enumerate() {
            let sample = attribute.default.take().map(|value| (frame, value));
            all.extend((at == all.len()).then_some(attribute));
            all[at].samples.extend(sample);
        }
    }
    all
}
