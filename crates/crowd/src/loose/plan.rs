//! What a shot says about something that hangs loose.

use glam::Vec3;
use serde::{Deserialize, Serialize};
use walla_base::{Keyed, Place};

/// How chains are laid on a mesh, and how they behave.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Kind {
    /// Cloth round the legs.
    Skirt,
    /// Cloth from the shoulders.
    Cape,
    /// Strands that hang.
    Hair,
    /// A strand of the body's own joints.
    Tail,
    /// Cloth that is held by one edge.
    Flag,
    /// A shell that rises.
    Flame,
}

impl Kind {
    /// Whether its chains make one sheet.
    #[inline]
    pub fn is_cloth(self) -> bool {
        matches!(self, Self::Skirt | Self::Cape | Self::Flag)
    }

    /// Whether it is moved by the air far more than by its wearer, so that nothing baked would do.
    pub fn flies(self) -> bool {
        matches!(self, Self::Flag | Self::Flame)
    }
}

/// Something that pulls nodes toward it.
#[derive(Clone, Debug, PartialEq)]
pub struct Magnet {
    /// Where it is.
    pub position: Keyed<Vec3>,
    /// Whether that is in the wearer's own space.
    pub is_carried: bool,
    /// Its pull over that of gravity on Earth. A negative one pushes.
    pub strength: Keyed<f32>,
    /// How far off that has died away.
    pub radius: Keyed<f32>,
}

/// What the swinging depends on.
#[derive(Clone, Debug, PartialEq)]
pub struct Dials {
    /// From 0, a chain, to 1, nearly as it is skinned.
    pub stiffness: Keyed<f32>,
    /// From 0 to 1.
    pub damping: Keyed<f32>,
    /// How much the air takes it along, from 0 to 1.
    pub air: Keyed<f32>,
    /// What gravity is multiplied by. A flame's is negative.
    pub weight: Keyed<f32>,
    /// For a flag, from 0, real, to 1, broad and slow.
    pub style: Keyed<f32>,
    /// For a flame, how much eddies of its own shake it, from 0 to 1.
    pub flicker: Keyed<f32>,
    /// What pulls it.
    pub magnets: Vec<Magnet>,
}

/// What goes on top of the swinging.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Styling {
    /// How much of the swinging shows.
    pub amount: Keyed<f32>,
    /// How far the chains are raised outward. Radians.
    pub lift: Keyed<f32>,
    /// How far their ends are turned about its middle. Radians.
    pub twist: Keyed<f32>,
    /// What their lengths are multiplied by.
    pub scale: Keyed<f32>,
    /// For a flame, how many times a second its texture goes round.
    pub spin: f32,
    /// For a flame, the irradiance that it gives a metre away.
    pub light: Keyed<Vec3>,
}

/// A [`Styling`] at one moment.
#[derive(Clone, Copy, Debug)]
#[expect(missing_docs, reason = "they are the styling's")]
pub struct Style {
    pub amount: f32,
    pub lift: f32,
    pub twist: f32,
    pub scale: f32,
    /// In turns.
    pub spun: f32,
    pub light: Vec3,
}

impl Default for Styling {
    fn default() -> Self {
        let [amount, lift, twist, scale] = [1.0, 0.0, 0.0, 1.0].map(Keyed::constant);
        Self { amount, lift, twist, scale, spin: 0.0, light: Keyed::constant(Vec3::ZERO) }
    }
}

impl Styling {
    /// It at a frame, which is so many seconds after the first.
    pub fn at(&self, frame: f64, seconds: f64) -> Style {
        let [amount, lift, twist, scale] = [&self.amount, &self.lift, &self.twist, &self.scale].map(|it| it.at(frame));
        let (spun, light) = ((seconds * f64::from(self.spin)).rem_euclid(1.0) as f32, self.light.at(frame));
        Style { amount, lift, twist, scale: scale.max(0.01), spun, light: light.max(Vec3::ZERO) }
    }
}

impl Style {
    /// Whether it leaves nodes no further from their goals than the swinging does.
    pub fn is_plain(&self) -> bool {
        self.amount <= 1.0 && self.lift == 0.0 && self.twist == 0.0 && self.scale == 1.0
    }
}

/// One entry of a cast's or a prop's `loose`.
#[derive(Clone, Debug)]
pub struct LoosePlan {
    /// What it is.
    pub kind: Kind,
    /// Patterns of the materials or the meshes that it is made of, or a tail's first joints.
    pub names: Vec<String>,
    /// How many chains it has at most, and how many joints each has.
    pub grid: [usize; 2],
    /// The share of the body's height at which it comes loose.
    pub from: Option<f32>,
    /// The side of a flag that is held.
    pub edge: Option<Vec3>,
    /// How far it keeps off the body. Metres.
    pub clearance: f32,
    /// How it swings.
    pub dials: Dials,
    /// What goes on top.
    pub styling: Styling,
    /// The frame of the swinging that each frame shows.
    pub time: Option<Keyed<f32>>,
    /// Where it was written.
    pub place: Place,
}

impl LoosePlan {
    /// One of a kind with nothing else said.
    pub fn new(kind: Kind, names: Vec<String>, place: Place) -> Self {
        let (grid, dials) = match kind {
            Kind::Skirt => ([18, 9], [0.3, 0.3, 0.25, 1.0]),
            Kind::Cape => ([10, 10], [0.1, 0.25, 0.27, 1.0]),
            Kind::Hair => ([8, 5], [0.35, 0.35, 0.2, 1.0]),
            Kind::Tail => ([1, 8], [0.45, 0.35, 0.15, 1.0]),
            Kind::Flag => ([7, 13], [0.0, 0.1, 0.8, 1.0]),
            Kind::Flame => ([4, 6], [0.0, 0.2, 0.33, -2.5]),
        };
        let ([stiffness, damping, air, weight], [style, flicker]) =
            (dials.map(Keyed::constant), [0.0, 0.5].map(Keyed::constant));
        let dials = Dials { stiffness, damping, air, weight, style, flicker, magnets: Vec::new() };
        let (from, edge, time, styling) = Default::default();
        Self { kind, names, grid, from, edge, clearance: 0.015, dials, styling, time, place }
    }

    /// All of it that the rig depends on.
    pub fn rigged(&self) -> impl std::fmt::Debug {
        (self.kind, &self.names, self.grid, self.from, self.edge, self.clearance)
    }
}
