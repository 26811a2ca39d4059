//! The set and the props.

use walla_base::FrameRange;
use walla_scene::{Prop, Set};

use crate::materials::{self, Textures};
use crate::meshes::{self, Bindings, Swatches};
use crate::names::identifiers;
use crate::space::StageSpace;
use crate::usd::Prim;
use crate::view::moved;

pub const SET: &str = "Set";
pub const PROPS: &str = "Props";

/// An Xform of a set's objects, and the scope of their materials, which has to go in the prim at `materials`.
pub fn objects(set: &Set, name: &str, materials: &str, space: StageSpace, textures: &mut Textures) -> (Prim, Prim) {
    let names = identifiers(set.materials.iter().map(|material| material.name.as_str()), &[]);
    let paths = names.iter().map(|own| format!("{materials}/{name}/{own}")).collect();
    let bindings = Bindings { materials: &set.materials, paths };
    let materials = set.materials.iter().zip(&bindings.paths).enumerate().map(|(id, (material, path))| {
        materials::material(material, path, meshes::is_painted(set.meshes.iter(), id), textures)
    });
    let names = identifiers(set.meshes.iter().map(|mesh| mesh.name.as_str()), &[]);
    let objects = set.meshes.iter().zip(names).filter(|(mesh, _)| !mesh.triangles.is_empty());
    let objects = objects.map(|(mesh, name)| meshes::mesh(&name, mesh, &Swatches::new(mesh), &bindings, space));
    (Prim::def("Xform", name).holding(objects), Prim::def("Scope", name).holding(materials))
}

/// The props, each an Xform with a sample for each frame, and the scope of their materials.
pub fn props(props: &[Prop], frames: FrameRange, space: StageSpace, textures: &mut Textures) -> (Prim, Prim) {
    let names = identifiers(props.iter().map(|prop| prop.name.as_str()), &[]);
    let one = |(prop, name): (&Prop, String)| {
        let (objects, materials) = objects(&prop.set, &name, &format!("/World/Materials/{PROPS}"), space, textures);
        let place = |frame: f64| {
            let position = space.far_point(prop.path.position.at(frame).as_dvec3());
            (position, space.turn(prop.path.rotation(frame).as_dquat()))
        };
        (objects.shown_as(&prop.name).with(moved(frames, place)), materials)
    };
    let (objects, materials): (Vec<_>, Vec<_>) = props.iter().zip(names).map(one).unzip();
    (Prim::def("Xform", PROPS).holding(objects), Prim::def("Scope", PROPS).holding(materials))
}
