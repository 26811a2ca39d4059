//! Scattered copies as PointInstancers.

use glam::{Affine3A, Quat, Vec3};
use walla_base::FrameRange;
use walla_geom::Aabb;
use walla_host::names::identifiers;
use walla_scene::Set;

use crate::scenery::objects;
use crate::space::StageSpace;
use crate::textures::Textures;
use crate::transforms::samples;
use crate::usd::{Attribute, Kind, Prim, Value};

const SCATTER: &str = "Scatter";

/// The copies of one mesh.
pub trait Copies: Sync {
    /// Their name, and what is copied.
    fn mesh(&self) -> (&str, &Set);
    /// Each one's position, scale and tint.
    fn places(&self) -> Vec<(Vec3, f32, Vec3)>;
    /// Each one's turn at a frame.
    fn turns(&self, frame: f64) -> Vec<Quat>;
    /// Whether those change.
    fn sways(&self) -> bool;
}

/// A scope with an instancer for each mesh.
pub fn scattered(all: &[&dyn Copies], frames: FrameRange, space: StageSpace, textures: &mut Textures) -> Prim {
    let names = identifiers(all.iter().map(|own| own.mesh().0), &[]);
    let one = |(own, name): (&&dyn Copies, String)| instancer(*own, &name, frames, space, textures);
    Prim::def("Scope", SCATTER).holding(all.iter().zip(names).map(one).collect::<Vec<_>>())
}

fn instancer(copies: &dyn Copies, name: &str, frames: FrameRange, space: StageSpace, textures: &mut Textures) -> Prim {
    let (path, (shown, set), places) = (format!("/World/{SCATTER}/{name}"), copies.mesh(), copies.places());
    let (prototype, materials) = objects((set, &[]), ("mesh", &format!("{path}/Materials")), space, textures);
    let (own, mut room, mut turns) = (set.bounds(), Aabb::EMPTY, Vec::new());
    for frame in samples(frames).take(if copies.sways() { usize::MAX } else { 1 }) {
        let all = copies.turns(frame);
        for (&(position, scale, _), &turn) in places.iter().zip(&all) {
            let world_from_own = Affine3A::from_scale_rotation_translation(Vec3::splat(scale), turn, position);
            room = room.union(own.transformed(&world_from_own));
        }
        // Halves would make the top of a tree tremble by a centimetre.
        turns.push((frame, Value::quats(all.iter().map(|turn| space.turn(turn.as_dquat())))));
    }
    let halves = turns[0].1.clone().of_kind(Kind::HALF_QUAT);
    let mut prim = Prim::def("PointInstancer", name).shown_as(shown).with([
        Attribute::new("positions", Value::vectors(Kind::POINT, places.iter().map(|own| space.point(own.0)))),
        Attribute::new("protoIndices", Value::ints(places.iter().map(|_| 0))),
        Attribute::new("orientations", halves),
        Attribute::changing("orientationsf", turns),
        Attribute::new("scales", Value::vectors(Kind::FLOAT3, places.iter().map(|own| Vec3::splat(own.1)))),
        Attribute::primvar("primvars:tint", "varying", Value::vectors(Kind::COLOR, places.iter().map(|own| own.2))),
    ]);
    prim.attributes.extend((!room.is_empty()).then(|| Attribute::new("extent", space.bounds(room))));
    prim.relationships.push(("prototypes", vec![format!("{path}/Prototypes/mesh")]));
    prim.holding([
        Prim::def("Scope", "Materials").holding([materials]),
        Prim::def("Scope", "Prototypes").holding([prototype]),
    ])
}
