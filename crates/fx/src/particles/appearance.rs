//! How particles look. None of it is simulated.

use std::f32::consts::{PI, TAU};

use glam::{Quat, Vec3};
use rayon::prelude::*;
use walla_base::math::ease_between;
use walla_base::{Diagnostic, Expression, Random, Value};
use walla_geom::along_ramp;
use walla_render::{ImageId, Outline, Sprite};

use super::Particle;

/// What an expression may name.
const WORDS: [&str; 7] = ["age", "life", "speed", "height", "random", "other", "settled"];

/// A number that each particle works out for itself.
#[derive(Clone, Debug)]
pub struct Formula {
    expression: Expression,
    /// The metres in the unit of length that it is written in.
    unit: f32,
}

impl Formula {
    /// The fault has no place yet.
    pub fn parse(text: &str, unit: f32) -> Result<Self, Diagnostic> {
        Expression::parse(text, &WORDS.map(|word| (word.to_owned(), Vec::new())))
            .map(|expression| Self { expression, unit })
    }

    fn of(&self, own: &Particle) -> f32 {
        let named = |word: &str| {
            Value::Number(match word {
                "age" => own.age,
                "life" => own.age / own.life,
                "speed" => own.velocity.length() / self.unit,
                "height" => own.position.y / self.unit,
                "random" => (own.id >> 16) as f32 / 65536.0,
                "other" => (own.id & 0xFFFF) as f32 / 65536.0,
                _ => f32::from(own.rest.is_some()),
            })
        };
        Some(self.expression.number(&named)).filter(|number| number.is_finite()).unwrap_or(0.0)
    }
}

/// The way that flat things fall, which is designed and owes nothing to physics.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Tumble {
    /// Turns a second.
    pub pace: f32,
    /// The metres by which each swings from side to side.
    pub sway: f32,
}

/// How particles look.
#[derive(Clone, Debug)]
pub struct Appearance {
    /// Their look, unless they have an image.
    pub outline: Outline,
    /// That, and its cells across and down.
    pub image: Option<(ImageId, [u32; 2])>,
    /// Width.
    pub size: Formula,
    /// From 0 to 1.
    pub opacity: Formula,
    /// Linear colours. There is at least one.
    pub ramp: Vec<Vec3>,
    /// From 0 to 1: where along that its colour is.
    pub shade: Formula,
    /// The radiance of its glow.
    pub glow: Formula,
    /// The colours of that, from its birth to its end.
    pub glow_ramp: Vec<Vec3>,
    /// Degrees by which it is turned.
    pub angle: Formula,
    /// Its cell, unless each draws one.
    pub cell: Option<Formula>,
    /// The share of its opacity with which it casts a shadow.
    pub shadow: f32,
    /// Multiplies how far agents and props drag and part them.
    pub wakes: f32,
    /// If they are flat things, and not cards that face the camera. Each then has one of the colours, and no blend.
    pub tumble: Option<Tumble>,
}

impl Tumble {
    /// A flat thing's normal, how far it has swung, and how fast that changes. Some roll over and over, some rock like a leaf, and
    /// some spin on a slant. All lie down as they land.
    fn at(self, own: &Particle) -> (Vec3, Vec3, Vec3) {
        let (key, age) = (Random::new(own.id.into()), own.rest.map_or(own.age, |rest| rest.0));
        let (pace, side) = (TAU * self.pace * key.between(0.6, 1.4), Quat::from_rotation_y(TAU * key.with(1).unit()));
        let phase = pace * age + TAU * key.with(2).unit();
        let normal = match key.with(3).index(3) {
            0 => Quat::from_rotation_z(phase) * Vec3::Y,
            1 => Quat::from_rotation_z(0.35 * PI * (0.5 * phase).sin()) * Vec3::Y,
            _ => Quat::from_rotation_y(phase) * Vec3::new(0.8, 0.6, 0.0),
        };
        let sway = side * Vec3::X * self.sway * ease_between(0.0, 0.6, age);
        match own.rest {
            Some((since, under)) => (
                (side * normal).lerp(under, ease_between(0.0, 0.12, own.age - since)).normalize_or(under),
                (sway * (0.5 * phase).sin()).reject_from(under),
                Vec3::ZERO,
            ),
            None => (side * normal, sway * (0.5 * phase).sin(), sway * (0.5 * pace * (0.5 * phase).cos())),
        }
    }
}

impl Appearance {
    /// `sheet` is the index of its own, and a frame of the shot lasts so many of the effect's `seconds`.
    pub fn sprites(&self, particles: &[Particle], sheet: u16, seconds: f32) -> Vec<Sprite> {
        let sprite = |own: &Particle| {
            let (facing, swung, swinging) = self.tumble.map_or(Default::default(), |tumble| tumble.at(own));
            let (shade, steps) = (self.shade.of(own), self.ramp.len() as f32);
            let shade = if self.tumble.is_some() { (shade * steps).floor() / (steps - 1.0).max(1.0) } else { shade };
            Sprite {
                position: own.position + swung,
                travel: (own.velocity + swinging) * seconds,
                radius: 0.5 * (self.size.of(own) * self.size.unit).max(0.0),
                color: along_ramp(&self.ramp, shade),
                glow: along_ramp(&self.glow_ramp, own.age / own.life) * self.glow.of(own).max(0.0),
                opacity: self.opacity.of(own).clamp(0.0, 1.0),
                angle: self.angle.of(own).to_radians(),
                facing,
                sheet,
                cell: self.cell.as_ref().map_or((own.id >> 8) as u16, |cell| cell.of(own) as u16),
                shadow: self.shadow,
            }
        };
        particles.par_iter().map(sprite).collect()
    }
}
