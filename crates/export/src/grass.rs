//! Grass as PointInstancers of its animated blades.

use glam::Vec3;
use rayon::prelude::*;
use walla_base::FrameRange;
use walla_geom::Mesh;
use walla_host::names::identifiers;
use walla_scene::{Blade, Grass};

use crate::materials::{Bindings, DISPLAY_COLOR};
use crate::meshes::Surface;
use crate::space::StageSpace;
use crate::textures::Textures;
use crate::transforms::samples;
use crate::usd::{Attribute, Kind, Prim, Value};

pub const GRASS: &str = "Grass";
const SEGMENTS: usize = 4;

/// A scope with an instancer for each meadow. A blade's colour is the primvar `displayColor`, without its ramp.
pub fn meadows(all: &[Grass], frames: FrameRange, space: StageSpace, textures: &mut Textures) -> Prim {
    let names = identifiers(all.iter().map(|grass| grass.sowing.name.as_str()), &[]);
    let one =
        |(grass, name): (&Grass, String)| instancer(grass, &name, frames, space, textures).shown_as(&grass.sowing.name);
    Prim::def("Scope", GRASS).holding(all.iter().zip(names).map(one).collect::<Vec<_>>())
}

fn instancer(grass: &Grass, name: &str, frames: FrameRange, space: StageSpace, textures: &mut Textures) -> Prim {
    let (path, materials) = (format!("/World/{GRASS}/{name}"), [Grass::material()]);
    let blade = Mesh { colors: Vec::new(), ..grass.mesh(1, SEGMENTS) };
    let bindings = Bindings::new(&materials, format!("{path}/Materials"), [&blade]);
    let prototype = |kind: usize| {
        let at = |frame: f64| {
            grass.blade(kind, (SEGMENTS, 1.0), (frame, &grass.air(frame))).into_iter().map(|own| own[0]).collect()
        };
        let points: Vec<(f64, Vec<Vec3>)> = samples(frames).map(|frame| (frame, at(frame))).collect();
        let mut mesh = Mesh { positions: points[0].1.clone(), ..blade.clone() };
        mesh.compute_normals();
        let points = points.iter().map(|own| (own.0, &own.1[..])).collect();
        Surface::new(mesh, 0, &bindings).moving(&format!("blade_{kind}"), points, &bindings, space)
    };
    let blades = |frame: f64| -> Vec<(usize, Blade)> {
        let air = grass.air(frame);
        let of = |patch: usize| {
            grass.blades(patch, grass.blades_in_patch(), (frame, &air)).map(move |own| (patch, own)).collect::<Vec<_>>()
        };
        (0..grass.patch_count()).into_par_iter().flat_map_iter(of).collect()
    };
    let (first, mut turns, mut scales) = (blades(frames.first.into()), Vec::new(), Vec::new());
    let is_growing = grass.sowing.growth.keys().len() > 1;
    for (at, frame) in frames.iter().map(f64::from).enumerate() {
        let all = blades(frame);
        turns.push((
            frame,
            Value::quats(all.iter().map(|own| space.turn(own.1.rotation.as_dquat()))).of_kind(Kind::HALF_QUAT),
        ));
        let sizes = all.iter().map(|own| space.direction(own.1.scale).abs());
        scales.extend((at == 0 || is_growing).then(|| (frame, Value::vectors(Kind::FLOAT3, sizes))));
    }
    let room = (0..grass.patch_count())
        .fold(walla_geom::Aabb::EMPTY, |all, own| all.union(grass.bounds(own, frames.first.into())));
    let colors = Value::vectors(Kind::COLOR, first.iter().map(|(patch, blade)| grass.color(*patch, blade.index)));
    let mut prim = Prim::def("PointInstancer", name).with([
        Attribute::new("positions", Value::vectors(Kind::POINT, first.iter().map(|own| space.point(own.1.root)))),
        Attribute::new("protoIndices", Value::ints(first.iter().map(|own| own.1.kind as u32))),
        Attribute::changing("orientations", turns),
        Attribute::changing("scales", scales),
        Attribute::new("extent", space.bounds(room)),
        Attribute::primvar(DISPLAY_COLOR, "varying", colors),
    ]);
    prim.relationships
        .push(("prototypes", (0..Grass::KINDS).map(|kind| format!("{path}/Prototypes/blade_{kind}")).collect()));
    let prototypes = Prim::def("Scope", "Prototypes").holding((0..Grass::KINDS).map(prototype).collect::<Vec<_>>());
    prim.holding([bindings.scope(|_| Some(DISPLAY_COLOR.to_owned()), textures), prototypes])
}
