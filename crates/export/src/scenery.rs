//! The set and the props.

use glam::Vec3;
use walla_base::FrameRange;
use walla_geom::Mesh;
use walla_host::names::identifiers;
use walla_scene::{Prop, Set};

use crate::materials::Bindings;
use crate::meshes::Surface;
use crate::space::StageSpace;
use crate::textures::Textures;
use crate::transforms::{moved, samples};
use crate::usd::Prim;

pub const SET: &str = "Set";
pub const PROPS: &str = "Props";

/// An Xform of a set's objects, and the scope of their materials, which has to go in the prim at `materials`. If they
/// bend, `samples` has the points of all of them on each of some frames.
pub fn objects(
    (set, samples): (&Set, &[(f64, Vec<Vec3>)]),
    (name, materials): (&str, &str),
    space: StageSpace,
    textures: &mut Textures,
) -> (Prim, Prim) {
    let bindings = Bindings::new(&set.materials, format!("{materials}/{name}"), &set.meshes);
    let objects = meshes(&set.meshes, samples, &bindings, space);
    (Prim::def("Xform", name).holding(objects), bindings.scope(|_| None, textures))
}

/// A prim for each mesh that has faces, none of them called `Materials`.
pub fn meshes<'a>(
    all: &'a [Mesh],
    samples: &'a [(f64, Vec<Vec3>)],
    bindings: &'a Bindings,
    space: StageSpace,
) -> impl Iterator<Item = Prim> + 'a {
    let (names, mut end) = (identifiers(all.iter().map(|mesh| mesh.name.as_str()), &["Materials"]), 0);
    all.iter().zip(names).filter_map(move |(mesh, name)| {
        let points = end..end + mesh.points().len();
        end = points.end;
        let samples = samples.iter().map(|(frame, all)| (*frame, &all[points.clone()])).collect();
        (!mesh.triangles.is_empty())
            .then(|| Surface::new(mesh.clone(), 0, bindings).moving(&name, samples, bindings, space))
    })
}

/// The props, each an Xform with a sample for each frame, and the scope of their materials.
pub fn props(props: &[Prop], frames: FrameRange, space: StageSpace, textures: &mut Textures) -> (Prim, Prim) {
    let names = identifiers(props.iter().map(|prop| prop.name.as_str()), &[]);
    let one = |(prop, name): (&Prop, String)| {
        let bent = |frame: f64| Some((frame, prop.bending.as_ref()?.at(frame)));
        let (samples, folder): (Vec<_>, _) =
            (samples(frames).map_while(bent).collect(), format!("/World/Materials/{PROPS}"));
        let (objects, materials) = objects((&prop.set, &samples), (&name, &folder), space, textures);
        let place = |frame: f64| {
            let position = space.far_point(prop.path.position.at(frame).as_dvec3());
            (position, space.turn(prop.path.rotation(frame).as_dquat()))
        };
        (objects.shown_as(&prop.name).with(moved(frames, place)), materials)
    };
    let (objects, materials): (Vec<_>, Vec<_>) = props.iter().zip(names).map(one).unzip();
    (Prim::def("Xform", PROPS).holding(objects), Prim::def("Scope", PROPS).holding(materials))
}
