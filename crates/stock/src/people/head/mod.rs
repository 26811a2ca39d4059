//! The one head that every face is a variation of. Its own space is in millimetres, and starts between the ears,
//! level with the eyes.

mod ears;
mod eyes;
pub mod features;
pub mod form;
mod mask;
mod mouth;
pub mod units;

use glam::Vec3;

use crate::sculpt::surface::{Point, Surface};

pub const ORIGIN: Vec3 = Vec3::new(0.0, 1.648, 0.008);
/// Metres for each of the head's millimetres. It is larger than life, as a drawn character's is.
pub const SCALE: f32 = 0.00109;

pub fn local(point: Vec3) -> Vec3 {
    (point - ORIGIN) / SCALE
}

pub fn placed(at: Vec3) -> Vec3 {
    ORIGIN + at * SCALE
}

/// How far a point of the figure is above the seam between the head's mesh and the body's. Metres.
pub fn over_seam(point: Vec3) -> f32 {
    point.y + 0.35 * point.z - 1.497
}

/// What a point is part of, where its place alone does not say how it moves.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Role {
    #[default]
    Skin,
    Lid(Lid),
    /// With the point of the lid's edge that it grows from.
    Lash(Lid, Vec3),
    /// With the nearest point of the brow's middle line.
    Brow(Vec3),
    Eyeball,
    /// A highlight on the eye, which stays put as the eye turns under it.
    Glint,
    Ear,
    /// 1 above the lips' parting, and -1 below it.
    Lip(f32),
    UpperTeeth,
    LowerTeeth,
    Tongue,
}

/// A place on an eyelid.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Lid {
    pub is_upper: bool,
    /// From 1 at its edge to 0 where it meets the face.
    pub hold: f32,
    /// The angle between the two lids here, seen from the side.
    pub gap: f32,
}

/// A surface in the head's space, with a role for each point.
#[derive(Clone, Default)]
pub struct Piece {
    pub surface: Surface,
    pub roles: Vec<Role>,
}

impl Piece {
    fn of(surface: Surface, role: Role) -> Self {
        Self { roles: vec![role; surface.points.len()], surface }
    }

    fn push(&mut self, place: Vec3, role: Role, tint: Vec3) -> u32 {
        self.surface.points.push(Point { tint, ..Point::new(place, Vec3::ZERO) });
        self.roles.push(role);
        self.roles.len() as u32 - 1
    }

    pub fn add(&mut self, other: Self) {
        self.surface.add(other.surface);
        self.roles.extend(other.roles);
    }

    /// With its mirror image. Roles describe the left side on both.
    fn pair(self) -> Self {
        Self { surface: self.surface.paired(), roles: self.roles.repeat(2) }
    }
}

/// The skin of the head, open at the neck.
pub fn skin() -> Piece {
    let mut skin = mask::mask();
    skin.add(ears::ear().pair());
    skin
}

/// The other meshes, by name.
pub fn fittings() -> [(&'static str, Piece); 5] {
    let mut lashes = eyes::lashes().pair();
    lashes.add(eyes::glints());
    [
        ("eyes", eyes::eyeball().pair()),
        ("lashes", lashes),
        ("brows", eyes::brow().pair()),
        ("teeth", mouth::teeth()),
        ("tongue", mouth::tongue()),
    ]
}
