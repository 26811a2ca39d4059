//! Displaced surfaces, such as trodden snow and water, as a mesh for each square; and spills, as a mesh that is new on each frame.

use glam::Vec3;
use walla_geom::{Aabb, Material, Mesh};
use walla_host::names::identifiers;

use crate::materials::Bindings;
use crate::meshes::{Surface, animated};
use crate::space::StageSpace;
use crate::textures::Textures;
use crate::usd::{Attribute, Kind, Prim, Value};

const SURFACES: &str = "Surfaces";

/// A surface in squares.
pub struct Sheet {
    /// Its look, under its name.
    pub material: Material,
    /// They meet edge to edge.
    pub squares: Vec<SheetSquare>,
    /// In place of those, if it flows.
    pub moments: Vec<SheetMoment>,
}

/// A [`Sheet`] that flows, on one frame.
pub struct SheetMoment {
    /// In the shot.
    pub frame: f64,
    /// It has normals and one piece, and may have no triangles.
    pub mesh: Mesh,
    /// Of each point. Metres a second.
    pub velocities: Vec<Vec3>,
    /// At each point, from 0 to 1.
    pub foam: Vec<f32>,
}

fn flowing(moments: &[SheetMoment], bindings: &Bindings, space: StageSpace) -> Prim {
    let one = |SheetMoment { frame, mesh, velocities, foam }: &SheetMoment| {
        let bounds = if mesh.positions.is_empty() { Aabb::around([Vec3::ZERO]) } else { mesh.bounds() };
        let normals = Value::vectors(Kind::NORMAL, mesh.normals.iter().map(|&own| space.direction(own)));
        let attributes = vec![
            Attribute::new("points", Value::vectors(Kind::POINT, mesh.positions.iter().map(|&own| space.point(own)))),
            Attribute::new("velocities", Value::vectors(Kind::VECTOR, velocities.iter().map(|&own| space.point(own)))),
            Attribute::new("extent", space.bounds(bounds)),
            Attribute::new("faceVertexCounts", Value::ints(mesh.triangles.iter().map(|_| 3))),
            Attribute::new("faceVertexIndices", Value::ints(mesh.triangles.as_flattened().iter().copied())),
            Attribute::primvar("normals", "vertex", normals),
            Attribute::primvar("primvars:foam", "vertex", Value::floats(foam.iter().copied())),
        ];
        (*frame, attributes)
    };
    Prim::def("Mesh", "surface")
        .with(animated(moments.iter().map(one)))
        .with([Attribute::uniform("subdivisionScheme", Value::token("none"))])
        .with_material(bindings.path(0))
}

/// A part of a [`Sheet`].
pub struct SheetSquare {
    /// As it is on the first frame.
    pub mesh: Mesh,
    /// Its points on the frames between which they change.
    pub samples: Vec<(f64, Vec<Vec3>)>,
}

/// A scope with an Xform for each.
pub fn sheets(all: &[Sheet], space: StageSpace, textures: &mut Textures) -> Prim {
    let names = identifiers(all.iter().map(|sheet| sheet.material.name.as_str()), &[]);
    let one = |(sheet, name): (&Sheet, String)| {
        let (materials, meshes) = ([sheet.material.clone()], sheet.squares.iter().map(|square| &square.mesh));
        let meshes = meshes.chain(sheet.moments.iter().map(|moment| &moment.mesh));
        let bindings = Bindings::new(&materials, format!("/World/{SURFACES}/{name}/Materials"), meshes);
        let square = |(at, SheetSquare { mesh, samples }): (usize, &SheetSquare)| {
            let samples = samples.iter().map(|own| (own.0, &own.1[..])).collect();
            Surface::new(mesh.clone(), 0, &bindings).moving(&format!("square_{at}"), samples, &bindings, space)
        };
        let prim = Prim::def("Xform", &name).shown_as(&sheet.material.name);
        prim.holding([bindings.scope(|_| None, textures)])
            .holding(sheet.squares.iter().enumerate().map(square))
            .holding((!sheet.moments.is_empty()).then(|| flowing(&sheet.moments, &bindings, space)))
    };
    Prim::def("Scope", SURFACES).holding(all.iter().zip(names).map(one).collect::<Vec<_>>())
}
