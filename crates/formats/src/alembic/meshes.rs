//! PolyMesh and SubD objects, with their face sets.

use glam::{Vec2, Vec3};
use walla_base::{Diagnostics, Result};
use walla_geom::{Material, RawMesh, Subdivision, UvSet};
use walla_scene::MovingObject;

use super::ogawa::Property;
use super::tree::Tree;
use crate::PLAIN_GREY;
use crate::cached::{Scope, Spread, changing_topology, creases, misfit};
use crate::graph::Frames;

/// What the numbers of two rules of subdivision stand for, in USD's words.
const RULES: [(&str, &str, &[&str]); 2] = [
    (".interpolateBoundary", "interpolateBoundary", &["none", "edgeAndCorner", "edgeOnly"]),
    (
        ".faceVaryingInterpolateBoundary",
        "faceVaryingLinearInterpolation",
        &["all", "cornersPlus1", "none", "boundaries"],
    ),
];

/// The numbers of one of a property's children at the sample before a time, or none.
fn held(holder: &Property, name: &str, seconds: f64) -> Result<Vec<f64>> {
    holder.child(name)?.map_or(Ok(Vec::new()), |own| own.numbers(own.sample_at(seconds).0))
}

/// A negative one is out of every range.
fn indices(holder: &Property, name: &str, seconds: f64) -> Result<Vec<u32>> {
    Ok(held(holder, name, seconds)?.into_iter().map(|index| index as i64 as u32).collect())
}

fn vectors(numbers: &[f64]) -> Vec<Vec3> {
    numbers.as_chunks().0.iter().map(|parts: &[f64; 3]| parts.map(|part| part as f32).into()).collect()
}

/// Values on a mesh, which are an array, or a compound of values and indices.
fn spread<const N: usize>(own: &Property, seconds: f64) -> Result<Spread<[f32; N]>> {
    let values = own.child(".vals")?.unwrap_or(own.clone());
    let numbers = values.numbers(values.sample_at(seconds).0)?;
    let each = numbers.chunks_exact(values.width().max(N));
    let scope = match own.notes.get("geoScope") {
        "con" => Some(Scope::Whole),
        "uni" => Some(Scope::Face),
        "vtx" | "var" => Some(Scope::Point),
        "fvr" => Some(Scope::Corner),
        _ => None,
    };
    let values = each.map(|one| std::array::from_fn(|at| one[at] as f32)).collect();
    Ok(Spread { values, indices: indices(own, ".indices", seconds)?, scope })
}

/// Reads the objects of one tree.
pub(super) struct Meshes<'a> {
    pub tree: &'a Tree<'a>,
    pub frames: Frames,
    /// When each of those is.
    pub seconds: &'a [f64],
    /// One for each name of a face set.
    pub materials: Vec<Material>,
}

impl Meshes<'_> {
    pub fn read(&mut self, node: usize, diagnostics: &mut Diagnostics) -> Result<MovingObject> {
        let (tree, seconds) = (self.tree, self.seconds);
        let schema = &tree.nodes[node].schema;
        let positions = schema.child("P")?.ok_or_else(|| tree.error(node, "this mesh has no points"))?;
        for own in schema.children()?.iter().filter(|own| ["P", ".faceCounts", ".faceIndices"].contains(&&own.name[..]))
        {
            for sample in own.changing() {
                let (first, now) = (own.bytes(0)?, own.bytes(sample)?);
                if if own.name == "P" { first.len() != now.len() } else { first != now } {
                    return Err(changing_topology(own.time(sample) * self.frames.rate).at(tree.place(node)).into());
                }
            }
        }
        let raw = RawMesh { points: vectors(&positions.numbers_at(seconds[0])?), ..RawMesh::default() };
        let mesh = self
            .polygons(node, raw, seconds[0], diagnostics)?
            .build()
            .map_err(|error| error.or_at(&tree.place(node)))?;
        let (places, times) = (tree.places(node, seconds)?, positions.changing().next().map_or(&[][..], |_| seconds));
        tree.archive
            .budget
            .meshes(1, mesh.positions.len(), [places.len(), times.len()])
            .map_err(|error| error.or_at(&tree.place(node)))?;
        let sample = |&time: &f64| {
            let points =
                Some(vectors(&positions.numbers_at(time)?)).filter(|all| all.iter().all(|point| point.is_finite()));
            points.ok_or_else(|| {
                tree.error(node, format!("a point is not a number at frame {:.0}", time * self.frames.rate))
            })
        };
        Ok(MovingObject { points: times.iter().map(sample).collect::<Result<_>>()?, mesh, places })
    }

    fn polygons(&mut self, node: usize, mut raw: RawMesh, time: f64, diagnostics: &mut Diagnostics) -> Result<RawMesh> {
        let (tree, own) = (self.tree, &self.tree.nodes[node]);
        let schema = &own.schema;
        // People know a shape by the transform that holds it.
        let is_only_shape = |parent: &&super::tree::Node| {
            parent.kind == "Xform"
                && parent.children.iter().all(|&other| other == node || tree.nodes[other].kind == "Xform")
        };
        raw.name = own.parent.map(|parent| &tree.nodes[parent]).filter(is_only_shape).unwrap_or(own).name().to_owned();
        (raw.counts, raw.corners) = (indices(schema, ".faceCounts", time)?, indices(schema, ".faceIndices", time)?);
        (raw.is_clockwise, raw.prim) = (true, Some(own.path.clone()));
        if own.kind == "SubD" {
            let error = || tree.error(node, "its creases' points, lengths and sharpnesses do not agree");
            raw.subdivision = Some(subdivision(schema, time)?.ok_or_else(error)?);
        }
        let others = schema.child(".arbGeomParams")?.map(|all| all.children()).transpose()?.unwrap_or_default();
        for values in schema.child("uv")?.into_iter().chain(schema.child("N")?).chain(others) {
            let (kind, name) = (values.notes.get("interpretation"), values.notes.get("sourceName"));
            let width = values.child(".vals")?.unwrap_or(values.clone()).width();
            let fits = if values.name == "uv" || kind == "vector" && width == 2 {
                let (uvs, usual) = (spread(&values, time)?, if values.name == "uv" { "st" } else { &values.name });
                let name = if name.is_empty() { usual } else { name }.to_owned();
                let set = uvs.indices_by_corner(&raw).map(|indices| UvSet {
                    name,
                    values: uvs.values.into_iter().map(Vec2::from).collect(),
                    indices,
                });
                set.map(|set| raw.uv_sets.push(set))
            } else if values.name == "N" || kind.starts_with("rgb") && raw.colors.is_empty() {
                let all = spread(&values, time)?.by_corner(&raw).map(|all| all.into_iter().map(Vec3::from).collect());
                all.map(|all| *if values.name == "N" { &mut raw.normals } else { &mut raw.colors } = all)
            } else {
                Some(())
            };
            diagnostics.extend(fits.is_none().then(|| misfit(&values.name).at(tree.place(node))));
        }
        let mut names = vec!["default"; raw.counts.len()];
        for &set in own.children.iter().filter(|&&child| tree.nodes[child].kind == "FaceSet") {
            for face in indices(&tree.nodes[set].schema, ".faces", time)? {
                let error =
                    || tree.error(set, format!("the face {face} is out of range: there are {}", raw.counts.len()));
                *names.get_mut(face as usize).ok_or_else(error)? = tree.nodes[set].name();
            }
        }
        let color = if raw.colors.is_empty() { PLAIN_GREY } else { Vec3::ONE };
        for run in names.chunk_by(|a, b| a == b) {
            let material = Material::plain(run[0], color);
            let at = self.materials.iter().position(|known| *known == material).unwrap_or(self.materials.len());
            self.materials.extend((at == self.materials.len()).then_some(material));
            raw.materials.extend(run.iter().map(|_| at as u32));
        }
        Ok(raw)
    }
}

/// None if its creases are damaged.
fn subdivision(schema: &Property, time: f64) -> Result<Option<Subdivision>> {
    let scheme = schema.child(".scheme")?.map(|own| own.words()).transpose()?.unwrap_or_default().concat();
    let scheme = if matches!(&scheme[..], "loop" | "bilinear") { scheme } else { "catmullClark".into() };
    let mut rules = Vec::new();
    for (own, name, values) in RULES {
        let value = indices(schema, own, time)?.first().and_then(|&at| values.get(at as usize));
        rules.extend(value.map(|&value| (name.to_owned(), value.to_owned())));
    }
    let (points, lengths) = (indices(schema, ".creaseIndices", time)?, indices(schema, ".creaseLengths", time)?);
    let sharpness = held(schema, ".cornerSharpnesses", time)?.into_iter().map(|sharp| sharp as f32);
    let (corners, holes) = (
        indices(schema, ".cornerIndices", time)?.into_iter().zip(sharpness).collect(),
        indices(schema, ".holes", time)?,
    );
    let creases = creases(&points, &lengths, &held(schema, ".creaseSharpnesses", time)?);
    Ok(creases.map(|creases| Subdivision { scheme, rules, creases, corners, holes }))
}
