//! Hair, fur and feathers. Guides are bound to a mesh once. When a ray first comes near an agent, they are posed with it,
//! each becomes a tube of smaller tubes, and those are filled with as many hairs as the agent's size on screen needs.

mod barber;
mod coat;
mod fibre;
mod guides;
mod planter;
mod press;
mod strands;
mod tufts;

use glam::Vec3;
use walla_base::Keyed;

use crate::{Chosen, ImageId};

pub(crate) use barber::{Barber, Sitting};
pub(crate) use coat::{Coat, HairPoint};
pub(crate) use fibre::Fibre;

/// How guides are laid.
#[derive(Clone, Debug, PartialEq)]
pub enum Growth {
    /// Out of the surface, as fur grows.
    Out,
    /// Along the surface, as over sculpted hair or cards.
    Along,
    /// Out of the surface, each with barbs for hairs.
    Feathers,
    /// As some curves are, root first, on the mesh at rest.
    Curves(Vec<Vec<Vec3>>),
}

/// The level of a groom that is rendered.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "they are in order, from the coarsest")]
pub enum GroomLevel {
    Guides,
    Tubes,
    Clumps,
    Hairs,
}

/// Hair on the triangles of some materials. Lengths are metres on the mesh at rest.
#[derive(Clone, Debug)]
pub struct Groom {
    /// A pattern of materials' names.
    pub material: String,
    /// Patterns of meshes' names, or none for all.
    pub parts: Vec<String>,
    /// How its guides are laid.
    pub growth: Growth,
    /// How many hairs an agent has, before any are thinned.
    pub hairs: u32,
    /// Between guides.
    pub spacing: f32,
    /// The smaller tubes in each guide's.
    pub clumps: u32,
    /// Of a hair.
    pub length: f32,
    /// Of a hair's root.
    pub width: f32,
    /// The way that it is combed, unless a map or the UVs of a sculpt say.
    pub direction: Option<Vec3>,
    /// Radians at which it leaves the surface.
    pub lift: f32,
    /// How far, at their tips, small tubes gather to their guide, and hairs to their small tube.
    pub clumping: [f32; 2],
    /// The radius of its curls, and their turns along a hair.
    pub curl: [f32; 2],
    /// How far a hair's tip strays, as a share of its length.
    pub frizz: f32,
    /// In place of the surface's.
    pub color: Option<Vec3>,
    /// Multiplies the colour, from root to tip. There is at least one.
    pub ramp: Vec<Vec3>,
    /// How much tubes and hairs differ in shade.
    pub variation: f32,
    /// Of its highlights.
    pub roughness: f32,
    /// The share of its width with which a hair casts a shadow.
    pub self_shadow: f32,
    /// Red and green give the way that it is combed, along u and v.
    pub direction_map: Option<ImageId>,
    /// Multiplies `length`.
    pub length_map: Option<ImageId>,
    /// The share of its hairs that grow.
    pub density_map: Option<ImageId>,
    /// In place of the surface's colour.
    pub color_map: Option<ImageId>,
    /// From 0 to 1.
    pub wet: Keyed<f32>,
    /// What presses it flat: patterns of the agent's own materials, and other figures.
    pub pressed_by: (Vec<String>, Chosen),
    /// What is rendered.
    pub show: GroomLevel,
}

impl Groom {
    /// The usual one of a kind.
    pub fn usual(material: &str, growth: Growth) -> Self {
        let (hairs, spacing, length, width, lift, clumping, frizz) = match growth {
            Growth::Out => (400_000, 0.012, 0.04, 6e-5, 35.0f32, [0.35, 0.55], 0.08),
            Growth::Along | Growth::Curves(_) => (100_000, 0.005, 0.09, 8e-5, 3.0, [0.3, 0.5], 0.018),
            Growth::Feathers => (400_000, 0.012, 0.045, 3e-4, 14.0, [0.0, 0.25], 0.01),
        };
        Self {
            material: material.to_owned(),
            parts: Vec::new(),
            growth,
            hairs,
            spacing,
            clumps: 7,
            length,
            width,
            direction: None,
            lift: lift.to_radians(),
            clumping,
            curl: [0.0, 2.0],
            frizz,
            color: None,
            ramp: vec![Vec3::ONE],
            variation: 0.25,
            roughness: 0.35,
            self_shadow: 0.6,
            direction_map: None,
            length_map: None,
            density_map: None,
            color_map: None,
            wet: Keyed::constant(0.0),
            pressed_by: Default::default(),
            show: GroomLevel::Hairs,
        }
    }
}
