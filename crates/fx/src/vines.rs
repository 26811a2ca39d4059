//! Vines: copies of one sprig, end to end. A stem follows a stroke over the set, and shoots branch from it.

use glam::{Mat3, Quat, Vec3};
use walla_base::{Diagnostic, Random, Result, Spread};
use walla_geom::{Path, Triangles};

/// A stroke is drawn to a surface that is this near, and hangs free where there is none. Metres.
const REACH: f32 = 0.6;
/// How far a stem lies from its surface, as shares of a sprig's length.
const GAP: [f32; 2] = [0.12, 0.4];
/// A shoot that finds no surface within so many sprigs' lengths hangs down.
const GRIP: f32 = 1.5;
/// The odds that a sprig of a shoot has a shoot of its own.
const FORKS: f32 = 0.22;
/// The most sprigs on one stroke.
const MOST: usize = 500_000;

/// One length of a vine.
#[derive(Clone, Copy, Debug)]
pub struct Sprig {
    /// Where it starts.
    pub position: Vec3,
    /// It runs along the Y of this, and faces Z.
    pub turn: Quat,
    /// Multiplies its size.
    pub scale: f32,
}

/// A kind of vine, and what it grows on.
pub struct Vine<'a> {
    /// The set.
    pub surfaces: &'a Triangles,
    /// The height of the endless ground.
    pub floor: f32,
    /// Of a sprig, in metres.
    pub length: f32,
    /// Multiplies that.
    pub scale: Spread,
    /// How wide its shoots spread, in metres.
    pub width: f32,
}

/// The growing end of a stem.
#[derive(Clone, Copy)]
struct Tip {
    position: Vec3,
    way: Vec3,
    face: Vec3,
}

impl Vine<'_> {
    /// The sprigs along a stroke. It fails if there would be too many.
    pub fn grow(&self, stroke: &Path, random: Random) -> Result<Vec<Sprig>> {
        let (start, way) = (stroke.at(0.0), stroke.direction(0.0));
        let free = (start, Vec3::Y.reject_from(way).normalize_or(Vec3::Z));
        let (position, face) = self.cling(start, start, REACH, GAP[0] * self.length).unwrap_or(free);
        let (mut tip, mut sprigs, mut along) = (Tip { position, way, face }, Vec::new(), 0.0);
        for key in (0..MOST as u64).map(|step| random.with(step)) {
            let size = self.scale.draw(key) as f32;
            // It makes for a point a little ahead, so that it rounds a step or a sill and loses no ground.
            while along <= stroke.length() && self.aim(stroke, along, key).0.distance(tip.position) < self.length * size
            {
                along += 0.25 * self.length * size;
            }
            if along > stroke.length() {
                return Ok(sprigs);
            }
            let (target, face) = self.aim(stroke, along, key);
            tip = self.extend(tip, (target, face.unwrap_or(tip.face)), size, &mut sprigs);
            // It thins toward its end, where it is youngest.
            let vigour = (0.25 + (stroke.length() - along) / self.width.max(1e-3)).min(1.0);
            for (side, key) in [(-1.0, key.named("left")), (1.0, key.named("right"))] {
                let way = Quat::from_axis_angle(tip.face, side * key.between(0.6, 1.5)) * tip.way;
                let reach = 0.65 * self.width * vigour * key.with(1).between(0.1, 1.0);
                self.shoot(Tip { way, ..tip }, reach, key, &mut sprigs);
            }
            if sprigs.len() > MOST {
                break;
            }
        }
        let error = Diagnostic::error(format!("this vine would have over {MOST} sprigs on one stroke"));
        Err(error.hint("lower `width`, or raise `scale`").into())
    }

    /// Where the stem should be at a length along its stroke, and the way that any surface there faces.
    fn aim(&self, stroke: &Path, along: f32, key: Random) -> (Vec3, Option<Vec3>) {
        let stray = Vec3::from([1, 2, 3].map(|axis| key.with(axis).between(-0.25, 0.25))) * self.length;
        let (drawn, gap) = (stroke.at(along), self.length * key.with(4).between(GAP[0], GAP[1]));
        self.cling(drawn + stray, drawn, REACH, gap).map_or((drawn + stray, None), |own| (own.0, Some(own.1)))
    }

    /// The point that is `gap` off the nearest surface, on the side that `outside` is on, and the way that it faces.
    fn cling(&self, point: Vec3, outside: Vec3, reach: f32, gap: f32) -> Option<(Vec3, Vec3)> {
        let over_floor = point.y - self.floor;
        let Some((triangle, foot)) = self.surfaces.nearest(point, reach.min(over_floor.abs() + 0.02)) else {
            return (over_floor < reach).then(|| (point.with_y(self.floor + gap), Vec3::Y));
        };
        let [a, b, c] = self.surfaces.corners(triangle);
        let normal = (b - a).cross(c - a).normalize_or(Vec3::Y);
        // For a stroke that is drawn on the surface itself, only the winding tells.
        let face = if normal.dot(outside - foot) < -0.01 { -normal } else { normal };
        Some((foot + face * gap, face))
    }

    /// Adds a sprig that points at a target.
    fn extend(&self, tip: Tip, (target, face): (Vec3, Vec3), scale: f32, sprigs: &mut Vec<Sprig>) -> Tip {
        let way = (target - tip.position).normalize_or(tip.way);
        let face = face.reject_from_normalized(way).try_normalize().unwrap_or_else(|| way.any_orthonormal_vector());
        let turn = Quat::from_mat3(&Mat3::from_cols(way.cross(face), way, face)).normalize();
        sprigs.push(Sprig { position: tip.position, turn, scale });
        Tip { position: tip.position + way * self.length * scale, way, face }
    }

    /// Grows for `reach` metres. It wanders, seeks the light while it has a hold, and its last leaves are small.
    fn shoot(&self, mut tip: Tip, mut reach: f32, random: Random, sprigs: &mut Vec<Sprig>) {
        for key in (2..).map(|step| random.with(step)) {
            let full = self.scale.draw(key) as f32;
            if reach < 0.5 * self.length * full || sprigs.len() > MOST {
                return;
            }
            let size = full * (0.5 + 0.17 * reach / (self.length * full)).min(1.0);
            let (step, swerve) = (self.length * size, Quat::from_axis_angle(tip.face, key.with(1).between(-0.5, 0.5)));
            let ahead = tip.position + (swerve * tip.way + 0.12 * Vec3::Y).normalize() * step;
            let hold = self.cling(ahead, tip.position, GRIP * step, self.length * key.with(2).between(GAP[0], GAP[1]));
            tip = self.extend(tip, hold.unwrap_or((ahead - Vec3::Y * step, tip.face)), size, sprigs);
            reach -= step;
            if key.with(3).unit() < FORKS {
                let way = Quat::from_axis_angle(tip.face, if key.with(4).unit() < 0.5 { -0.9 } else { 0.9 }) * tip.way;
                self.shoot(Tip { way, ..tip }, (0.6 * reach).min(6.0 * step), key.named("fork"), sprigs);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_vine_is_joined_up_and_lies_on_the_side_of_the_wall_that_its_stroke_is_on() {
        let [a, b, c] = [Vec3::new(-20.0, 0.0, 2.0), Vec3::new(20.0, 0.0, 2.0), Vec3::new(0.0, 30.0, 2.0)];
        for (wall, side) in [([a, b, c], 1.0), ([a, c, b], 1.0), ([a, b, c], -1.0)] {
            let (surfaces, scale) = (Triangles::new(vec![wall]), Spread { low: 0.8, high: 1.2 });
            let vine = Vine { surfaces: &surfaces, floor: 0.0, length: 0.12, scale, width: 1.0 };
            let z = 2.0 + 0.3 * side;
            let stroke = Path::through(&[Vec3::new(0.0, 1.0, z), Vec3::new(0.0, 5.0, z)]).unwrap();
            let sprigs = vine.grow(&stroke, Random::new(3)).unwrap();
            let ends: Vec<_> = sprigs.iter().map(|own| own.position + own.turn * Vec3::Y * 0.12 * own.scale).collect();
            for own in &sprigs[1..] {
                assert!(ends.iter().any(|end| end.distance(own.position) < 1e-4), "{own:?} is loose");
                assert!((0.0..0.06).contains(&((own.position.z - 2.0) * side)), "{own:?} is off the wall");
                assert!((own.turn * Vec3::Z).z * side > 0.8 && own.position.x.abs() < 0.8, "{own:?}");
            }
            let most = |of: fn(&Vec3) -> f32| ends.iter().map(of).fold(0.0, f32::max);
            assert!(most(|end| end.y) > 4.8 && most(|end| end.x) > 0.3 && most(|end| -end.x) > 0.3);
        }
    }
}
