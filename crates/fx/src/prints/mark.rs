//! One impression, and what it does to the three channels of a map.

use std::f32::consts::{PI, TAU};

use glam::{FloatExt, Vec2, Vec3};
use walla_base::math::{ease, from_facing, to_facing};
use walla_render::Lattice;

/// Of an older trough, the share that a newer ridge fills in again.
const REFILL: f32 = 0.45;
/// A wall that is fewer cells wide than this shows the lattice as steps.
const WALL_CELLS: f32 = 2.5;
/// From one bar of a sole, or of a tyre, to the next. Metres.
const BARS: [f32; 2] = [0.034, 0.09];
/// A wheel that is narrower than this on the ground has no tyre. Metres.
const TYRE: f32 = 0.145;
/// The pads of one side of a paw: their middles and their radii, in half its width and half its length.
const PADS: [([f32; 2], f32); 3] = [([0.0, -0.5], 0.46), ([0.74, 0.08], 0.24), ([0.33, 0.72], 0.24)];

/// What made a mark.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Form {
    /// A person's foot.
    Shoe,
    /// An animal's that is upright.
    Hoof,
    /// One that is flat: a pad and four toes.
    Paw,
    /// A foot that is dragged. It is deepest at its back, and comes to nothing at its front.
    Scuff,
    /// A piece of a wheel's track, whose back is so many metres along that. It grows from there.
    Rut(f32),
    /// The same on ice, which is scratched.
    Scar(f32),
    /// A piece of a crack in ice.
    Crack,
    /// A round pit.
    Divot,
}

/// Something pressed into the ground.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Mark {
    /// What made it.
    pub form: Form,
    /// The frames at which it begins, and at which it is whole.
    pub frames: [f64; 2],
    /// Its middle, in plan.
    pub centre: Vec2,
    /// The unit vector along it.
    pub facing: Vec2,
    /// Its width and its length. Metres.
    pub size: Vec2,
    /// The share of the cover's depth that it takes away.
    pub depth: f32,
    /// The way that it slid, in plan. At a length of 1, the mound is at its highest.
    pub slide: Vec2,
}

/// How far the sides of a mark reach. Metres.
#[derive(Clone, Copy)]
pub(super) struct Slopes {
    pub wall: f32,
    pub ridge: f32,
}

impl Mark {
    /// The pit that a falling lump leaves.
    pub fn divot(frame: f64, centre: Vec2, radius: f32, depth: f32) -> Self {
        let (frames, size) = ([frame, frame + 1.0], Vec2::splat(2.0 * radius));
        Self { form: Form::Divot, frames, centre, facing: Vec2::Y, size, depth, slide: Vec2::ZERO }
    }

    /// One from a point to another, unless they are the same.
    pub(super) fn between(form: Form, frames: [f64; 2], [from, to]: [Vec2; 2], width: f32) -> Option<Self> {
        let (facing, size) = ((to - from).try_normalize()?, Vec2::new(width, from.distance(to)));
        Some(Self { form, frames, centre: from.midpoint(to), facing, size, depth: 1.0, slide: Vec2::ZERO })
    }

    /// The corners of the box around all that it changes.
    pub(super) fn reach(&self, slopes: Slopes) -> [Vec2; 2] {
        let half = 0.5 * self.size + 2.0 * slopes.wall + 2.0 * slopes.ridge;
        let half =
            from_facing(self.facing, half).abs().max(from_facing(self.facing, half * Vec2::new(-1.0, 1.0)).abs());
        [self.centre - half, self.centre + half]
    }

    /// How far a point of its own plan is outside it, and the share of its depth that its floor has there.
    #[inline]
    fn outline(&self, at: Vec2, (grown, cell): (f32, f32)) -> (f32, f32) {
        let half = 0.5 * self.size;
        let bars = |along: f32, pitch: f32| {
            (0.5 * pitch / cell - 1.0).clamp(0.0, 1.0) * ease(0.5 + libm::cosf(TAU * along / pitch))
        };
        let track = || {
            let beyond = (-half.y - at.y).max(at.y + half.y - grown * self.size.y).max(0.0);
            Vec2::new((at.x.abs() - half.x).max(0.0), beyond).length()
                + (at.x.abs() - half.x).min(0.0) * f32::from(beyond == 0.0)
        };
        match self.form {
            Form::Shoe => {
                let (heel, toe) = (0.78 * half.x - half.y, half.y - 0.9 * half.x);
                let along = ((at.y - heel) / (toe - heel)).clamp(0.0, 1.0);
                let waist = libm::sinf(PI * (along / 0.7).min(1.0)).powi(2);
                let radius = half.x * (0.78.lerp(1.0, ease(along / 0.7)) - 0.1 * waist - 0.1 * ease(4.0 * along - 3.0));
                let arch = 1.0 - ease((along - 0.3).abs() / 0.14);
                let floor = 1.0 - (0.16 * arch).max(0.06 * bars(at.y, BARS[0]));
                (at.distance(Vec2::Y * heel.lerp(toe, along)) - radius, floor)
            }
            Form::Hoof => {
                let frog = ease(1.0 - at.x.abs() / (0.3 * half.x) - 0.6 * at.y / half.y);
                (((at / half).length() - 1.0) * half.min_element(), 1.0 - 0.2 * frog)
            }
            Form::Paw => {
                let own = Vec2::new(at.x.abs(), at.y) / half;
                let from = PADS.map(|(middle, radius)| own.distance(middle.into()) - radius);
                let outside = from.into_iter().fold(f32::MAX, f32::min);
                (outside * half.min_element(), 1.0 - 0.65 * ease(outside / 0.22 + 0.4))
            }
            Form::Scuff => {
                let along = (at.y / self.size.y + 0.5).clamp(0.0, 1.0);
                let radius = half.x * (1.0 - 0.6 * along);
                (at.distance(Vec2::Y * (along - 0.5) * self.size.y) - radius, (1.0 - along).powi(2))
            }
            Form::Rut(_) if self.size.x < TYRE => (track(), 1.0),
            Form::Rut(start) => (track(), 1.0 - 0.14 * bars(start + half.y + at.y + 0.7 * at.x.abs(), BARS[1])),
            Form::Scar(start) => {
                let wander = 0.012 * libm::sinf(3.0 * (start + half.y + at.y) + 40.0 * at.x);
                (track(), 1.0 - bars(at.x + wander, BARS[0]))
            }
            Form::Crack => (track(), 1.0),
            Form::Divot => (at.length() - half.x, 1.0 - 0.5 * (at.length_squared() / (half.x * half.x)).min(1.0)),
        }
    }

    /// Presses it into a map of (trough, mound, ridge) as it is at a frame. `rag` frays its edge at each point, in walls.
    pub(super) fn press(&self, (map, rag): (&mut [Vec3], &[f32]), lattice: &Lattice, slopes: Slopes, frame: f64) {
        if frame <= self.frames[0] {
            return;
        }
        let grown = ((frame - self.frames[0]) / (self.frames[1] - self.frames[0]).max(1e-3)).min(1.0) as f32;
        let is_track = matches!(self.form, Form::Rut(_) | Form::Scar(_) | Form::Crack);
        let (weight, wall) = (if is_track { 1.0 } else { grown }, slopes.wall.max(WALL_CELLS * lattice.cell));
        // A crack is far thinner than a coarse wall, which would make a ditch of it.
        let weight = if self.form == Form::Crack { (3.2 * slopes.wall / wall).min(1.0) } else { weight };
        let heaped = weight * self.depth * if self.form == Form::Scuff { 0.6 } else { 1.0 };
        let (slide, [columns, rows]) = (to_facing(self.facing, self.slide), lattice.within(self.reach(slopes)));
        for (x, z) in rows.flat_map(|z| columns.clone().map(move |x| (x, z))) {
            let (at, index) = (to_facing(self.facing, lattice.point([x, z]) - self.centre), z * lattice.side + x);
            let (outside, floor) = self.outline(at, (grown, lattice.cell));
            // A wide wall straddles the edge, so that a print is no larger from afar.
            let frayed = rag[index] * slopes.wall + 0.5 * (wall - slopes.wall);
            let (trough, Vec3 { x: old, y: mound, z: ridge }) = (1.0 - ease((outside + frayed) / wall), map[index]);
            // The pieces of a track heap nothing on each other's ends.
            let aside = frayed + if is_track { at.x.abs() - 0.5 * self.size.x } else { outside };
            let heap = |width: f32| ease(aside / wall) * (1.0 - ease((aside - wall) / width));
            let is_beside = !is_track || (-wall..grown * self.size.y + wall).contains(&(at.y + 0.5 * self.size.y));
            let heaped = if is_beside { heaped } else { 0.0 };
            let ahead = if is_track { slide.x * at.x.signum() } else { slide.dot(at.normalize_or_zero()) }.max(0.0);
            let (own_ridge, own_mound) = (heaped * heap(slopes.ridge), heaped * ahead * heap(2.0 * slopes.ridge));
            let (refilled, sunk) = (old * (1.0 - REFILL * own_ridge), weight * self.depth * floor);
            // A foot stamps its own floor on what it finds, but all else only digs.
            let trough = match self.form {
                Form::Shoe | Form::Hoof | Form::Paw => refilled.lerp(refilled.lerp(sunk, weight).max(sunk), trough),
                _ => old.max(sunk * trough),
            };
            map[index] = Vec3::new(trough, mound.max(own_mound), ridge.max(own_ridge));
        }
    }
}
