//! The things that move on keys.

use glam::{Affine3A, Quat, Vec2, Vec3};
use walla_base::Keyed;
use walla_base::math::{heading_of, plan, wrap_angle};
use walla_geom::{Aabb, Mesh, Welded};

use crate::{Glow, Lamp, Set};

/// The way along a path is looked at this many times between two of its keys.
const LOOKS_BETWEEN_KEYS: usize = 24;
/// A prop that moves less than this in plan between two looks keeps its heading. Metres.
const STILL: f32 = 1e-4;

/// What a prop is to the crowd.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum PropRole {
    /// People walk round it.
    #[default]
    Obstacle,
    /// People escape from it.
    Hazard,
    /// It carries those who stand on it.
    Platform,
    /// It is only seen.
    Scenery,
}

/// Where a prop is over a shot.
#[derive(Clone, Debug, PartialEq)]
pub struct PropPath {
    /// Where its origin is.
    pub position: Keyed<Vec3>,
    /// The way that its +Z points. Radians.
    pub heading: Keyed<f32>,
    /// How far its nose is raised. Radians.
    pub pitch: Keyed<f32>,
    /// How far its left side is raised. Radians.
    pub roll: Keyed<f32>,
    /// A turn before those three, for a prop that moves as its file says.
    pub turn: Keyed<Quat>,
}

/// Rotations as keys that take the short way from each to the next.
pub(crate) fn keyed_turns(keys: impl Iterator<Item = (f64, Quat)>) -> Option<Keyed<Quat>> {
    let nearer = |last: &mut Quat, (frame, turn): (f64, Quat)| {
        *last = if last.dot(turn) < 0.0 { -turn } else { turn };
        Some((frame, *last))
    };
    Keyed::new(keys.scan(Quat::IDENTITY, nearer).collect())
}

impl PropPath {
    /// One that does not turn.
    pub fn along(position: Keyed<Vec3>) -> Self {
        let [heading, pitch, roll] = [0.0; 3].map(Keyed::constant);
        Self { position, heading, pitch, roll, turn: Keyed::constant(Quat::IDENTITY) }
    }

    /// One through a place and a turn at each of some frames, unless there are none or they do not rise.
    pub fn through(keys: &[(f64, Vec3, Quat)]) -> Option<Self> {
        let position = Keyed::new(keys.iter().map(|key| (key.0, key.1)).collect())?;
        Some(Self { turn: keyed_turns(keys.iter().map(|key| (key.0, key.2)))?, ..Self::along(position) })
    }

    /// The heading of something that goes nose first. It holds while that stands, and where the path doubles back, the
    /// thing reverses.
    pub fn heading_along(position: &Keyed<Vec3>) -> Keyed<f32> {
        let (mut keys, mut last) = (Vec::new(), None::<(Vec2, f32)>);
        for pair in position.keys().windows(2) {
            let step = (pair[1].0 - pair[0].0) / LOOKS_BETWEEN_KEYS as f64;
            for frame in (0..LOOKS_BETWEEN_KEYS).map(|look| pair[0].0 + (look as f64 + 0.5) * step) {
                let way = plan(position.at(frame + 0.5 * step) - position.at(frame - 0.5 * step));
                if way.length() > STILL {
                    let (before, heading) = last.unwrap_or((way, heading_of(way)));
                    let way = if way.dot(before) < 0.0 { -way } else { way };
                    last = Some((way, heading + wrap_angle(heading_of(way) - heading)));
                }
                keys.extend(last.map(|(_, heading)| (frame, heading)));
            }
        }
        Keyed::new(keys).unwrap_or(Keyed::constant(0.0))
    }

    /// Its turn at a frame, whole or not.
    pub fn rotation(&self, frame: f64) -> Quat {
        Quat::from_rotation_y(self.heading.at(frame))
            * Quat::from_rotation_x(-self.pitch.at(frame))
            * Quat::from_rotation_z(self.roll.at(frame))
            * self.turn.at(frame).normalize()
    }

    /// Its place at a frame, whole or not: a rotation and a translation.
    pub fn world_from_prop(&self, frame: f64) -> Affine3A {
        Affine3A::from_rotation_translation(self.rotation(frame), self.position.at(frame))
    }
}

/// The points of a prop that changes its shape.
#[derive(Clone, Debug, PartialEq)]
pub struct Bending {
    /// The frame of the first sample.
    pub first_frame: f64,
    /// Frames from each to the next.
    pub step: f64,
    /// At least one. Each has the [`Mesh::points`] of every mesh in turn, in the prop's space.
    pub samples: Vec<Vec<Vec3>>,
}

impl Bending {
    /// The points at a frame, whole or not. They hold before the first sample and after the last.
    pub fn at(&self, frame: f64) -> Vec<Vec3> {
        let last = self.samples.len() - 1;
        let at = ((frame - self.first_frame) / self.step).clamp(0.0, last as f64);
        let (before, after) = (&self.samples[at as usize], &self.samples[last.min(at as usize + 1)]);
        before.iter().zip(after).map(|(before, after)| before.lerp(*after, at.fract() as f32)).collect()
    }
}

/// A mesh's positions and normals with its points moved.
pub(crate) fn bent(mesh: &Mesh, points: &[Vec3]) -> (Vec<Vec3>, Vec<Vec3>) {
    let positions = mesh.vertices_at(points);
    let normals = Welded::new(mesh).normals(&positions);
    (positions, normals)
}

/// A thing on a keyed path.
#[derive(Clone, Debug, PartialEq)]
pub struct Prop {
    /// Its name in the shot.
    pub name: String,
    /// What it is to the crowd.
    pub role: PropRole,
    /// Its meshes in its own space: in metres, with Y up and its nose toward +Z.
    pub set: Set,
    /// The box around them, however they bend.
    pub bounds: Aabb,
    /// Where it is.
    pub path: PropPath,
    /// How its shape changes, unless it is rigid.
    pub bending: Option<Bending>,
    /// The light of its flames, in its own space.
    pub glows: Vec<Glow>,
}

impl Prop {
    /// Appends the positions and the normals of each of its meshes at a frame, in its own space.
    pub fn shape(&self, frame: f64, positions: &mut Vec<Vec3>, normals: &mut Vec<Vec3>) {
        let (points, mut start) = (self.bending.as_ref().map(|bending| bending.at(frame)), 0);
        for mesh in &self.set.meshes {
            let moved = points.as_ref().map(|points| bent(mesh, &points[start..start + mesh.points().len()]));
            positions.extend(moved.as_ref().map_or(&mesh.positions, |moved| &moved.0));
            normals.extend(moved.as_ref().map_or(&mesh.normals, |moved| &moved.1));
            normals.resize(positions.len(), Vec3::ZERO);
            start += mesh.points().len();
        }
    }

    /// Its lamps in the world at a frame.
    pub fn lamps(&self, frame: f64) -> impl Iterator<Item = Lamp> {
        let placed =
            move |lamp: Lamp| Lamp { position: self.world_from_prop(frame).transform_point3(lamp.position), ..lamp };
        self.glows.iter().map(move |glow| placed(glow.at(frame)))
    }

    /// Its place at a frame, whole or not: a rotation and a translation.
    pub fn world_from_prop(&self, frame: f64) -> Affine3A {
        self.path.world_from_prop(frame)
    }
}

#[cfg(test)]
mod tests {
    use std::f32::consts::FRAC_PI_2;

    use super::*;

    #[test]
    fn a_prop_that_waits_and_backs_up_keeps_its_heading() {
        let keys =
            [(0.0, 0.0), (10.0, 0.0), (30.0, 9.0), (50.0, 9.0), (70.0, 2.0)].map(|(frame, x)| (frame, Vec3::X * x));
        let position = Keyed::new(keys.into()).unwrap();
        let heading = PropPath::heading_along(&position);
        assert!((-5..80).all(|frame| (heading.at(frame.into()) - FRAC_PI_2).abs() < 1e-5));
        assert_eq!(position.at(37.0), Vec3::X * 9.0);
    }
}
