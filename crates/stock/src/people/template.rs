//! The meshes that every body shares, and how a person is made from them.

use glam::Vec3;
use walla_rig::{Character, Morph, SkinnedMesh};

use super::figure::{FIGURE, NECK_RADIUS};
use super::head::features::Features;
use super::head::units::{self, Spot};
use super::head::{self, Piece, Role};
use super::roll::{HEADS, Person, materials};
use super::weights::Weights;
use crate::sculpt::field::between;
use crate::sculpt::surface::{Stuff, Surface};
use crate::skeleton::HEAD;

/// A morph leaves out a vertex that it moves less than this, in the head's millimetres.
const SLIGHT: f32 = 0.04;

/// One mesh on the figure.
struct Shared {
    surface: Surface,
    /// Of the surface's first points, which are the head's.
    roles: Vec<Role>,
    /// How far each point belongs to an arm, a leg and the head.
    limbs: Vec<[f32; 3]>,
    /// What the faces alone make of each point's normal.
    plain_normals: Vec<Vec3>,
    skinned: SkinnedMesh,
    /// The point that each vertex came from.
    sources: Vec<usize>,
    /// The face units, with the vertices that each moves and how far, in the head's space.
    units: Vec<(String, Vec<(u32, Vec3)>)>,
}

pub struct Template(Vec<Shared>);

/// A vest and shorts.
fn underwear(point: Vec3) -> f32 {
    let armhole = 0.085 - (point - Vec3::new(0.19, 1.36, point.z)).with_y(0.7 * (point.y - 1.36)).length();
    let neck = 0.075 - point.with_z(0.0).with_y(0.52 * (point.y - 1.47)).length();
    between(0.72, 1.48, point.y).max(armhole).max(neck).max(point.x - 0.2 + 0.06 * f32::from(point.y > 1.33))
}

impl Template {
    pub fn new() -> Self {
        let (Piece { surface: skin, roles }, mut body) = (head::skin(), FIGURE.surface(Stuff::Skin.into()));
        body.paint(underwear, Stuff::Underwear);
        body.mirror();
        let mut skin = worn(skin);
        skin.add(body);
        skin.sew(Vec3::new(0.0, 1.498, -0.016), Vec3::Y, 3.0 * NECK_RADIUS - 0.04, Stuff::Skin.into());
        let fittings = head::fittings().map(|(name, piece)| Shared::new(name, worn(piece.surface), piece.roles));
        Self([Shared::new("body", skin, roles)].into_iter().chain(fittings).collect())
    }

    pub fn person(&self, person: &Person, has_morphs: bool) -> Character {
        Character {
            origin: None,
            playback: Default::default(),
            name: person.name.to_owned(),
            skeleton: person.build.skeleton(),
            meshes: self.0.iter().map(|shared| shared.on(person, has_morphs)).collect(),
            materials: materials(),
            clips: Vec::new(),
        }
    }
}

/// Takes something that was made in the head's space to the figure's.
pub fn worn(mut surface: Surface) -> Surface {
    for point in &mut surface.points {
        (point.base, point.lift) = (head::placed(point.base), point.lift * head::SCALE);
    }
    surface
}

impl Shared {
    fn new(name: &str, surface: Surface, roles: Vec<Role>) -> Self {
        let places: Vec<_> = surface.points.iter().map(|point| point.base).collect();
        let weigh = |(at, &place): (usize, &Vec3)| match roles.get(at) {
            Some(Role::Skin) => Weights::trunk(place),
            Some(_) => Weights::only(HEAD),
            None => Weights::body(place),
        };
        let weights: Vec<_> = places.iter().enumerate().map(weigh).collect();
        let (mesh, sources) = surface.clone().into_mesh(name);
        let spots: Vec<_> =
            places.iter().zip(&roles).map(|(&place, &role)| Spot::new(head::local(place), role)).collect();
        let sparse = |(name, offsets): (String, Vec<Vec3>)| {
            let moved = (0..).zip(&sources).filter_map(|(vertex, &source)| Some((vertex, *offsets.get(source)?)));
            (name, moved.filter(|(_, offset)| offset.length() > SLIGHT).collect::<Vec<_>>())
        };
        let units = units::all(&spots).into_iter().map(sparse).filter(|unit| !unit.1.is_empty()).collect();
        let skin = Weights::skin(sources.iter().map(|&source| &weights[source]));
        Self {
            plain_normals: surface.normals_at(&places),
            limbs: weights.iter().map(Weights::limbs).collect(),
            skinned: SkinnedMesh { mesh, skin, morphs: Vec::new() },
            surface,
            roles,
            sources,
            units,
        }
    }

    /// Where a point is on a person with these features, after an offset in the head's space.
    fn place(&self, at: usize, person: &Person, features: &Features, offset: Vec3) -> Vec3 {
        let mut point = self.surface.points[at].base;
        if let Some(&role) = self.roles.get(at) {
            point = featured(point, role, features, offset);
        }
        person.build.shape(point, self.limbs[at])
    }

    fn on(&self, person: &Person, has_morphs: bool) -> SkinnedMesh {
        let (features, mut own) = (person.features(&[]), self.skinned.clone());
        let places: Vec<_> = (0..self.limbs.len()).map(|at| self.place(at, person, &features, Vec3::ZERO)).collect();
        let normals = self.surface.normals_at(&places);
        for (vertex, &at) in self.sources.iter().enumerate() {
            own.mesh.positions[vertex] = places[at].with_y(places[at].y.max(0.0));
            own.mesh.normals[vertex] = (own.mesh.normals[vertex] + normals[at] - self.plain_normals[at]).normalize();
        }
        if !has_morphs {
            return own;
        }
        let morph = |name: &str, moves: &mut dyn Iterator<Item = (u32, Vec3)>, features: &Features| {
            let moved = moves.map(|(vertex, offset)| {
                let at = self.sources[vertex as usize];
                (vertex, self.place(at, person, features, offset) - places[at])
            });
            let slight = 0.5 * SLIGHT * person.build.head_scale();
            let (vertices, position_offsets) = moved.filter(|(_, offset)| offset.length() > slight).unzip();
            Morph { name: name.to_owned(), vertices, position_offsets, normal_offsets: Vec::new() }
        };
        own.morphs.extend(self.units.iter().map(|(name, moves)| morph(name, &mut moves.iter().copied(), &features)));
        for (name, traits) in HEADS {
            let of_head = (0..).zip(&self.sources).filter(|(_, at)| **at < self.roles.len());
            own.morphs.push(morph(
                name,
                &mut of_head.map(|(vertex, _)| (vertex, Vec3::ZERO)),
                &person.features(traits),
            ));
        }
        own
    }
}

/// Where a point of the figure's head is on a face. Features fade out toward the seam at the neck.
pub fn featured(point: Vec3, role: Role, features: &Features, offset: Vec3) -> Vec3 {
    let share = walla_base::math::ease_between(0.0, 0.04, head::over_seam(point));
    point.lerp(head::placed(features.shape(head::local(point), role, offset)), share)
}
