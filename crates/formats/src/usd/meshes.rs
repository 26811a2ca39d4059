//! A prim's faces, with their UV sets, colours and materials.

use glam::{Vec2, Vec3};
use walla_base::{Diagnostics, Result};
use walla_geom::{Material, Mesh, RawMesh, Subdivision, UvSet};

use super::materials::{Materials, Surface};
use super::solids::{self, SOLIDS};
use super::stage::Prim;
use crate::PLAIN_GREY;
use crate::cached::{Scope, Spread, creases, misfit};

/// The attributes that tune a subdivision surface.
const RULES: [&str; 3] = ["interpolateBoundary", "faceVaryingLinearInterpolation", "triangleSubdivisionRule"];
/// What the main UV set is usually called.
const USUAL_UVS: [&str; 5] = ["st", "st0", "uv", "UVMap", "map1"];
/// Kinds of prim that are seen in a render, but that Walla does not read, by a part of their names.
const UNREAD: [(&str, &str); 7] = [
    ("Curves", "curves"),
    ("Light", "lights"),
    ("NurbsPatch", "NURBS patches"),
    ("Points", "particles"),
    ("Procedural", "procedurals"),
    ("TetMesh", "tetrahedral meshes"),
    ("Volume", "volumes"),
];

impl Prim<'_> {
    pub fn has_faces(self) -> bool {
        self.kind() == "Mesh" || SOLIDS.contains(&self.kind())
    }

    /// What things of its kind are called, if they are seen but Walla does not read them.
    pub fn unread_kind(self) -> Option<&'static str> {
        UNREAD.iter().find(|(part, _)| self.kind().contains(part)).map(|(_, what)| *what)
    }

    /// It, or for a constant primvar the ancestor that it has it from.
    pub fn holder_of(self, name: &str) -> Option<Self> {
        self.lineage().find(|prim| prim.has(name))
    }

    /// A primvar of `N` numbers, or of more, of which the first are taken.
    pub fn primvar<const N: usize>(self, name: &str, time: f64) -> Result<Spread<[f32; N]>> {
        let stated = |key: &str| self.property(name).find_map(|(fields, _)| fields.word(key));
        let scope = stated("interpolation").map(|word| match word {
            "constant" => Scope::Whole,
            "uniform" => Scope::Face,
            "faceVarying" => Scope::Corner,
            _ => Scope::Point,
        });
        let digit = stated("typeName").and_then(|name| name.chars().find_map(|letter| letter.to_digit(5)));
        let value = self.value(name, time)?;
        let each = value.numbers().chunks_exact(digit.map_or(N, |digit| N.max(digit as usize)));
        let values = each.map(|one| std::array::from_fn(|at| one[at] as f32)).collect();
        Ok(Spread { values, indices: self.indices(&format!("{name}:indices"), time)?, scope })
    }
}

/// Reads a prim that [has faces](Prim::has_faces), in its own space.
pub(super) fn read(prim: Prim, time: f64, materials: &mut Materials, diagnostics: &mut Diagnostics) -> Result<Mesh> {
    let mut raw = if prim.kind() == "Mesh" { polygons(prim, time, diagnostics)? } else { solids::read(prim, time)? };
    (raw.name, raw.prim) = (prim.label(), Some(prim.path().to_owned()));

    let mut surfaces = vec![materials.bound_to(prim, diagnostics)?];
    let mut faces = vec![0; raw.counts.len()];
    for subset in prim.children().filter(|it| it.kind() == "GeomSubset" && !it.names("material:binding").is_empty()) {
        for face in subset.indices("indices", time)? {
            let error = || subset.error(format!("the face {face} is out of range: there are {}", raw.counts.len()));
            *faces.get_mut(face as usize).ok_or_else(error)? = surfaces.len();
        }
        surfaces.push(materials.bound_to(subset, diagnostics)?);
    }
    let plain = || Surface {
        color_primvar: Some("displayColor".into()),
        ..Surface::of(Material::plain("default", PLAIN_GREY))
    };
    let surfaces: Vec<Surface> = surfaces.into_iter().map(|surface| surface.unwrap_or_else(plain)).collect();
    let by_corner = Spread { values: faces.clone(), indices: Vec::new(), scope: Some(Scope::Face) }.by_corner(&raw);
    let by_corner = by_corner.filter(|all| all.len() == raw.corners.len()).unwrap_or(vec![0; raw.corners.len()]);

    let mut ids = vec![0; surfaces.len()];
    for (index, surface) in surfaces.iter().enumerate().filter(|(index, _)| faces.contains(index)) {
        let mut material = surface.material.clone();
        let name = format!("primvars:{}", surface.color_primvar.as_deref().unwrap_or_default());
        if let Some(colors) = prim.holder_of(&name).map(|holder| holder.primvar::<3>(&name, time)).transpose()? {
            match (&colors.values[..], colors.by_corner(&raw)) {
                ([], _) => {}
                (&[only], _) => material.color = only.into(),
                (_, None) => diagnostics.push(misfit(&name).at(prim.place())),
                (_, Some(own)) => {
                    material.color = Vec3::ONE;
                    raw.colors.resize(raw.corners.len(), Vec3::ONE);
                    let corners = raw.colors.iter_mut().zip(own).zip(&by_corner).filter(|corner| *corner.1 == index);
                    corners.for_each(|((color, own), _)| *color = own.into());
                }
            }
        }
        ids[index] = materials.id(material);
    }
    raw.materials = faces.iter().map(|&surface| ids[surface]).collect();
    let mappings: Vec<_> = surfaces.iter().map(|own| own.uvs.as_ref().map(|(set, moved)| (&set[..], *moved))).collect();
    crate::uvs::put_textured_first(&mut raw.uv_sets, &mappings, &by_corner);
    raw.build().map_err(|error| error.or_at(&prim.place()))
}

fn polygons(prim: Prim, time: f64, diagnostics: &mut Diagnostics) -> Result<RawMesh> {
    let mut raw = RawMesh {
        points: prim.vectors("points", time)?,
        counts: prim.indices("faceVertexCounts", time)?,
        corners: prim.indices("faceVertexIndices", time)?,
        subdivision: subdivision(prim, time)?,
        is_clockwise: prim.word("orientation")?.is_some_and(|word| word == "leftHanded"),
        ..RawMesh::default()
    };
    // USD has a subdivision surface make its own normals.
    let normals = ["primvars:normals", "normals"].into_iter().find(|name| raw.subdivision.is_none() && prim.has(name));
    if let Some(name) = normals {
        let normals = prim.primvar::<3>(name, time)?;
        let own = normals.by_corner(&raw);
        diagnostics.extend((own.is_none() && !normals.values.is_empty()).then(|| misfit(name).at(prim.place())));
        raw.normals = own.into_iter().flatten().map(Vec3::from).collect();
    }
    for name in prim.names("primvars:").into_iter().filter(|name| prim.has(name)) {
        let kind = prim.property(name).find_map(|(fields, _)| fields.word("typeName")).unwrap_or_default();
        let short = &name["primvars:".len()..];
        if kind.starts_with("texCoord") || kind.starts_with("float2") {
            let uvs = prim.primvar::<2>(name, time)?;
            match uvs.indices_by_corner(&raw) {
                Some(indices) => {
                    raw.uv_sets.push(UvSet {
                        name: short.into(),
                        values: uvs.values.into_iter().map(Vec2::from).collect(),
                        indices,
                    });
                }
                None => diagnostics.push(misfit(name).at(prim.place())),
            }
        }
    }
    raw.uv_sets.sort_by_key(|set| USUAL_UVS.iter().position(|&name| name == set.name).unwrap_or(usize::MAX));
    Ok(raw)
}

fn subdivision(prim: Prim, time: f64) -> Result<Option<Subdivision>> {
    let (scheme, holes) =
        (prim.word("subdivisionScheme")?.unwrap_or("catmullClark".into()), prim.indices("holeIndices", time)?);
    if scheme == "none" && holes.is_empty() {
        return Ok(None);
    }
    let mut rules = Vec::new();
    for rule in RULES {
        rules.extend(prim.word(rule)?.map(|value| (rule.to_owned(), value)));
    }
    let (points, lengths) = (prim.indices("creaseIndices", time)?, prim.indices("creaseLengths", time)?);
    let creases = creases(&points, &lengths, prim.value("creaseSharpnesses", time)?.numbers());
    let creases = creases.ok_or_else(|| prim.error("its creases' points, lengths and sharpnesses do not agree"))?;
    let sharpness = prim.value("cornerSharpnesses", time)?;
    let corners = prim.indices("cornerIndices", time)?.into_iter().zip(sharpness.numbers().iter().map(|&it| it as f32));
    Ok(Some(Subdivision { scheme, rules, creases, corners: corners.collect(), holes }))
}
