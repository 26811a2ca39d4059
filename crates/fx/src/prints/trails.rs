//! Tracks that are laid along a curve, with no animation.

use glam::Vec2;
use walla_base::Random;
use walla_base::math::plan;
use walla_geom::Path;

use super::{Form, Mark};

/// The length of a piece of a wheel's track. Metres.
const PIECE: f32 = 0.2;
/// The frame of what has always been there.
const LONG_AGO: f64 = -1e9;

/// What left a trail.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Gait {
    /// A walker.
    Feet,
    /// An animal, whose hind feet land just behind its fore feet's prints.
    Hooves,
    /// One wheel.
    Wheel,
}

/// A track along a curve.
#[derive(Clone, Debug)]
pub struct Trail {
    /// Where it goes.
    pub path: Path,
    /// What left it.
    pub gait: Gait,
    /// A print's length, or a wheel's width. Metres.
    pub size: f32,
    /// From a left print to the next right one. Metres.
    pub step: f32,
    /// When it begins and ends, unless it has always been there.
    pub frames: Option<[f64; 2]>,
    /// What makes each step a little different.
    pub random: Random,
}

impl Trail {
    pub(super) fn marks(&self) -> Vec<Mark> {
        let (length, [first, last]) = (self.path.length(), self.frames.unwrap_or([LONG_AGO; 2]));
        let frame = |along: f32| first + (last - first) * f64::from(along / length);
        let piece = |at: u32| {
            let ends = [at, at + 1].map(|end| (end as f32 * PIECE).min(length));
            Mark::between(Form::Rut(ends[0]), ends.map(frame), ends.map(|end| plan(self.path.at(end))), self.size)
        };
        let print = |at: u32, (form, width, behind): (Form, f32, f32)| {
            let (key, side) = (self.random.with(at.into()).with(behind.to_bits().into()), 1.0 - 2.0 * (at % 2) as f32);
            let along = (at as f32 + key.between(-0.06, 0.06)) * self.step - behind * self.size;
            let way = plan(self.path.direction(along)).normalize_or(Vec2::Y);
            let apart = if form == Form::Shoe { 0.33 } else { 0.9 } * self.size * key.with(1).between(0.75, 1.25);
            Mark {
                form,
                frames: [frame(along), frame(along) + 1.0],
                centre: plan(self.path.at(along)) + way.perp() * side * apart,
                facing: Vec2::from_angle(side * key.with(2).between(0.03, 0.2)).rotate(way),
                size: Vec2::new(width, 1.0) * self.size,
                depth: key.with(3).between(0.88, 1.0),
                slide: 0.5 * way,
            }
        };
        let feet: &[_] = match self.gait {
            Gait::Wheel => return (0..(length / PIECE).ceil() as u32).filter_map(piece).collect(),
            Gait::Feet => &[(Form::Shoe, 0.39, 0.0)],
            Gait::Hooves => &[(Form::Hoof, 0.9, 0.0), (Form::Hoof, 0.9, 1.5)],
        };
        (0..=(length / self.step) as u32).flat_map(|at| feet.iter().map(move |&foot| print(at, foot))).collect()
    }
}
