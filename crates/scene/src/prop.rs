//! The things that move on keys.

use glam::{Affine3A, Quat, Vec2, Vec3};
use walla_base::Keyed;
use walla_base::math::{heading_of, plan, wrap_angle};
use walla_geom::Aabb;

use crate::Set;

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
}

impl PropPath {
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
        Quat::from_rotation_y(self.heading.at(frame)) * Quat::from_rotation_x(-self.pitch.at(frame))
    }
}

/// A rigid thing on a keyed path.
#[derive(Clone, Debug, PartialEq)]
pub struct Prop {
    /// Its name in the shot.
    pub name: String,
    /// What it is to the crowd.
    pub role: PropRole,
    /// Its meshes in its own space: in metres, with Y up and its nose toward +Z.
    pub set: Set,
    /// The box around them.
    pub bounds: Aabb,
    /// Where it is.
    pub path: PropPath,
}

impl Prop {
    /// Its place at a frame, whole or not: a rotation and a translation.
    pub fn world_from_prop(&self, frame: f64) -> Affine3A {
        Affine3A::from_rotation_translation(self.path.rotation(frame), self.path.position.at(frame))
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
