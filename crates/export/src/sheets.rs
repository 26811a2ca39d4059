//! Displaced surfaces, such as trodden snow and water, as a mesh for each square.

use glam::Vec3;
use walla_geom::{Material, Mesh};
use walla_host::names::identifiers;

use crate::materials::{Bindings, Textures};
use crate::meshes::Surface;
use crate::space::StageSpace;
use crate::usd::Prim;

const SURFACES: &str = "Surfaces";

/// A surface in squares.
pub struct Sheet {
    /// Its look, under its name.
    pub material: Material,
    /// They meet edge to edge.
    pub squares: Vec<SheetSquare>,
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
        let bindings = Bindings::new(&materials, format!("/World/{SURFACES}/{name}/Materials"), meshes);
        let square = |(at, SheetSquare { mesh, samples }): (usize, &SheetSquare)| {
            let samples = samples.iter().map(|own| (own.0, &own.1[..])).collect();
            Surface::new(mesh.clone(), 0, &bindings).moving(&format!("square_{at}"), samples, &bindings, space)
        };
        let prim = Prim::def("Xform", &name).shown_as(&sheet.material.name);
        prim.holding([bindings.scope(|_| None, textures)]).holding(sheet.squares.iter().enumerate().map(square))
    };
    Prim::def("Scope", SURFACES).holding(all.iter().zip(names).map(one).collect::<Vec<_>>())
}
