//! Particles as Points.

use glam::Vec3;
use walla_geom::{Aabb, Material};
use walla_host::names::identifiers;

use crate::materials::painted;
use crate::space::StageSpace;
use crate::textures::Textures;
use crate::usd::{Attribute, Kind, Prim, Value};

const PARTICLES: &str = "Particles";

/// The particles of one effect.
pub struct Cloud {
    /// What the shot calls it.
    pub name: String,
    /// Those of each frame. There is at least one frame.
    pub frames: Vec<(f64, Vec<Speck>)>,
}

/// One of them at one frame.
#[derive(Clone, Copy, Debug)]
pub struct Speck {
    /// In the world.
    pub position: Vec3,
    /// Metres a second.
    pub velocity: Vec3,
    /// Metres.
    pub width: f32,
    /// Linear.
    pub color: Vec3,
    /// From 0 to 1.
    pub opacity: f32,
    /// Its radiance.
    pub glow: Vec3,
    /// Zero, unless it is flat.
    pub normal: Vec3,
    /// The number that it keeps from frame to frame, and its age in seconds, if it has those.
    pub life: Option<(u32, f32)>,
}

/// A scope with Points for each.
pub fn clouds(all: &[Cloud], space: StageSpace, textures: &mut Textures) -> Prim {
    let names = identifiers(all.iter().map(|cloud| cloud.name.as_str()), &["Material"]);
    let path = format!("/World/{PARTICLES}/Material");
    let material = painted(&Material { roughness: 1.0, ..Material::plain("particles", Vec3::ONE) }, &path, textures);
    let one = |(cloud, name): (&Cloud, String)| points(cloud, &name, space).with_material(path.clone());
    Prim::def("Scope", PARTICLES).holding([material]).holding(all.iter().zip(names).map(one).collect::<Vec<_>>())
}

fn points(cloud: &Cloud, name: &str, space: StageSpace) -> Prim {
    let column = |name: &str, value: &dyn Fn(&[Speck]) -> Value| {
        Attribute::sampled(name, cloud.frames.iter().map(|(frame, all)| (*frame, value(all))).collect())
    };
    let vectors =
        |name, kind, of: &dyn Fn(&Speck) -> Vec3| column(name, &|all| Value::vectors(kind, all.iter().map(of)));
    let floats = |name, of: &dyn Fn(&Speck) -> f32| column(name, &|all| Value::floats(all.iter().map(of)));
    let each = |own: Attribute| Attribute { metadata: vec![("interpolation", Value::token("vertex"))], ..own };
    let any = |has: fn(&Speck) -> bool| cloud.frames.iter().flat_map(|frame| &frame.1).any(has);
    let extent = |all: &[Speck]| {
        let widest = all.iter().map(|own| own.width).fold(0.0, f32::max);
        let places = all.iter().map(|own| own.position).chain(all.is_empty().then_some(Vec3::ZERO));
        space.bounds(Aabb::around(places).grown(0.5 * widest)).into()
    };
    let unit = space.point(Vec3::X).length();
    let mut all = vec![
        vectors("points", Kind::POINT, &|own| space.point(own.position)),
        vectors("velocities", Kind::VECTOR, &|own| space.point(own.velocity)),
        column("extent", &extent),
        each(floats("widths", &|own| own.width * unit)),
        each(vectors("primvars:displayColor", Kind::COLOR, &|own| own.color)),
        each(floats("primvars:displayOpacity", &|own| own.opacity)),
    ];
    if any(|own| own.life.is_some()) {
        let ids =
            |all: &[Speck]| Value::ints(all.iter().map(|own| own.life.unwrap_or_default().0)).of_kind(Kind::INT64);
        all.extend([column("ids", &ids), each(floats("primvars:age", &|own| own.life.unwrap_or_default().1))]);
    }
    all.extend(any(|own| own.glow != Vec3::ZERO).then(|| each(vectors("primvars:glow", Kind::COLOR, &|own| own.glow))));
    let normals = || each(vectors("normals", Kind::NORMAL, &|own| space.direction(own.normal)));
    all.extend(any(|own| own.normal != Vec3::ZERO).then(normals));
    Prim::def("Points", name).shown_as(&cloud.name).with(all)
}
