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

/// A mesh that agents leave some triangles out of.
pub struct Surface {
    pub mesh: Mesh,
    pub swatches: Swatches,
}

impl Surface {
    /// What lies over its prim so that the `hidden` triangles are gone. Its points stay as they are.
    pub fn without(&self, name: &str, hidden: &[bool], materials: &[Material]) -> Prim {
        if !hidden.contains(&true) {
            return Prim::over(name);
        }
        let Self { mesh, swatches } = self;
        let shown: Vec<usize> = (0..hidden.len()).filter(|&face| !hidden[face]).collect();
        let mut over = Prim::over(name).with([
            Attribute::new("faceVertexCounts", Value::ints(shown.iter().map(|_| 3))),
            Attribute::new("faceVertexIndices", Value::ints(shown.iter().flat_map(|&face| mesh.triangles[face]))),
        ]);
        if let Some(each) = [("uniform", 1), ("faceVarying", 3)].iter().find(|own| own.0 == swatches.interpolation) {
            let indices = shown.iter().flat_map(|&face| &swatches.indices[face * each.1..][..each.1]);
            over.attributes.push(Attribute::new(&format!("{DISPLAY_COLOR}:indices"), Value::ints(indices.copied())));
        }
        let subset = |(name, _, faces): (String, usize, Vec<u32>)| {
            let places = faces.into_iter().filter_map(|face| shown.binary_search(&(face as usize)).ok());
            Prim::over(&name).with([Attribute::new("indices", Value::ints(places.map(|place| place as u32)))])
        };
        over.holding(subsets(mesh, materials).into_iter().map(subset))
    }
}

/// The name, the material and the faces of each subset. A mesh of one material has none.
fn subsets(mesh: &Mesh, materials: &[Material]) -> Vec<(String, usize, Vec<u32>)> {
    let mut faces: BTreeMap<usize, Vec<u32>> = BTreeMap::new();
    for piece in &mesh.pieces {
        faces.entry(piece.material as usize).or_default().extend(piece.triangles.clone());
    }
    let names = identifiers(faces.keys().map(|&material| materials[material].name.as_str()), &[]);
    let count = faces.len();
    let all = faces.into_iter().zip(names).map(|((material, faces), name)| (format!("Faces_{name}"), material, faces));
    all.filter(|_| count > 1).collect()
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

    let faces = subsets(mesh, bindings.materials);
    let bound = |prim: Prim, material: usize| {
        prim.bound("MaterialBindingAPI", "material:binding", bindings.paths[material].clone())
    };
    if faces.is_empty() {
        return bound(prim, mesh.pieces[0].material as usize);
    }
    let subset = |(name, material, faces): (String, usize, Vec<u32>)| {
        let subset = Prim::def("GeomSubset", &name).with([
            Attribute::uniform("elementType", Value::token("face")),
            Attribute::uniform("familyName", Value::token("materialBind")),
            Attribute::new("indices", Value::ints(faces)),
        ]);
        bound(subset, material)
    };
    prim.with([Attribute::uniform("subsetFamily:materialBind:familyType", Value::token("partition"))])
        .holding(faces.into_iter().map(subset))
}
