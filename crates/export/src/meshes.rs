//! Meshes, their colours and their materials, for rigs and the set alike.

use std::collections::{BTreeMap, HashMap};

use glam::Vec3;
use walla_geom::{Material, Mesh};

use crate::names::identifiers;
use crate::space::StageSpace;
use crate::usd::{Attribute, Kind, Prim, Value};

const DISPLAY_COLOR: &str = "primvars:displayColor";

/// A mesh's distinct pairs of material and vertex colour. Its `displayColor` indexes them, so an agent that has
/// colours of its own replaces only this short list.
pub struct Swatches {
    pairs: Vec<(usize, Vec3)>,
    interpolation: &'static str,
    indices: Vec<u32>,
}

impl Swatches {
    pub fn new(mesh: &Mesh) -> Self {
        let (mut pairs, mut known) = (Vec::new(), HashMap::new());
        let mut swatch = |material: u32, color: Vec3| {
            *known.entry((material, color.to_array().map(f32::to_bits))).or_insert_with(|| {
                pairs.push((material as usize, color));
                pairs.len() as u32 - 1
            })
        };
        let faces = mesh.pieces.iter().flat_map(|piece| piece.triangles.clone().map(|face| (face, piece.material)));
        if mesh.colors.is_empty() {
            let indices = faces.map(|(_, material)| swatch(material, Vec3::ONE)).collect();
            return if pairs.len() == 1 {
                Self { pairs, interpolation: "constant", indices: Vec::new() }
            } else {
                Self { pairs, interpolation: "uniform", indices }
            };
        }
        let corners = faces.flat_map(|(face, material)| mesh.triangles[face as usize].map(|vertex| (vertex, material)));
        let by_corner: Vec<u32> =
            corners.map(|(vertex, material)| swatch(material, mesh.colors[vertex as usize])).collect();
        let mut by_vertex = vec![0; mesh.positions.len()];
        let corners = || mesh.triangles.as_flattened().iter().zip(&by_corner);
        corners().for_each(|(&vertex, &swatch)| by_vertex[vertex as usize] = swatch);
        if corners().all(|(&vertex, &swatch)| by_vertex[vertex as usize] == swatch) {
            Self { pairs, interpolation: "vertex", indices: by_vertex }
        } else {
            Self { pairs, interpolation: "faceVarying", indices: by_corner }
        }
    }

    /// Each swatch's material.
    pub fn materials(&self) -> impl Iterator<Item = usize> {
        self.pairs.iter().map(|pair| pair.0)
    }

    pub fn display_color(&self, color_of: impl Fn(usize) -> Vec3) -> Attribute {
        let colors = self.pairs.iter().map(|&(material, color)| color_of(material) * color);
        Attribute::primvar(DISPLAY_COLOR, self.interpolation, Value::vectors(Kind::COLOR, colors))
    }
}

/// Some materials, and where each one's prim is.
pub struct Bindings<'a> {
    pub materials: &'a [Material],
    pub paths: Vec<String>,
}

/// Whether any of the meshes paints a material with vertex colours.
pub fn is_painted<'a>(mut meshes: impl Iterator<Item = &'a Mesh>, material: usize) -> bool {
    meshes.any(|mesh| !mesh.colors.is_empty() && mesh.pieces.iter().any(|piece| piece.material as usize == material))
}

/// A mesh in its own vertex order. Its children are named `Faces_...`.
pub fn mesh(name: &str, mesh: &Mesh, swatches: &Swatches, bindings: &Bindings, space: StageSpace) -> Prim {
    let mut prim = Prim::def("Mesh", name).shown_as(&mesh.name).with([
        Attribute::new("points", Value::vectors(Kind::POINT, mesh.positions.iter().map(|&point| space.point(point)))),
        Attribute::new("faceVertexCounts", Value::ints(mesh.triangles.iter().map(|_| 3))),
        Attribute::new("faceVertexIndices", Value::ints(mesh.triangles.as_flattened().iter().copied())),
        Attribute::new("extent", space.bounds(mesh.bounds())),
        Attribute::uniform("subdivisionScheme", Value::token("none")),
        Attribute::uniform("doubleSided", true),
    ]);
    if !mesh.normals.is_empty() {
        let normals = Value::vectors(Kind::NORMAL, mesh.normals.iter().map(|&normal| space.direction(normal)));
        prim.attributes.push(Attribute::primvar("normals", "vertex", normals));
    }
    if !mesh.uvs.is_empty() {
        prim.attributes.push(Attribute::primvar("primvars:st", "vertex", Value::uvs(&mesh.uvs)));
    }
    if mesh.pieces.is_empty() {
        return prim;
    }
    prim.attributes.push(swatches.display_color(|material| bindings.materials[material].color));
    if !swatches.indices.is_empty() {
        let indices = Value::ints(swatches.indices.iter().copied());
        prim.attributes.push(Attribute::new(&format!("{DISPLAY_COLOR}:indices"), indices));
    }

    let mut faces: BTreeMap<usize, Vec<u32>> = BTreeMap::new();
    mesh.pieces
        .iter()
        .for_each(|piece| faces.entry(piece.material as usize).or_default().extend(piece.triangles.clone()));
    let bound = |prim: Prim, material: usize| {
        prim.bound("MaterialBindingAPI", "material:binding", bindings.paths[material].clone())
    };
    if faces.len() == 1 {
        return bound(prim, mesh.pieces[0].material as usize);
    }
    let names = identifiers(faces.keys().map(|&material| bindings.materials[material].name.as_str()), &[]);
    let subset = |((material, faces), name): ((usize, Vec<u32>), String)| {
        let subset = Prim::def("GeomSubset", &format!("Faces_{name}")).with([
            Attribute::uniform("elementType", Value::token("face")),
            Attribute::uniform("familyName", Value::token("materialBind")),
            Attribute::new("indices", Value::ints(faces)),
        ]);
        bound(subset, material)
    };
    prim.with([Attribute::uniform("subsetFamily:materialBind:familyType", Value::token("partition"))])
        .holding(faces.into_iter().zip(names).map(subset))
}
