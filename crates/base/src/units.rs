//! The spaces that users' files are in, and the way from each to Walla's own: metres, Y up, facing +Z.

use std::fmt;

use glam::{Mat3, Quat, Vec3};
use serde::{Deserialize, Serialize};

/// One of the six directions along the axes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[expect(missing_docs, reason = "the names say it all")]
pub enum Axis {
    X,
    Y,
    Z,
    NegX,
    NegY,
    NegZ,
}

impl Axis {
    const ALL: [Self; 6] = [Self::Y, Self::Z, Self::X, Self::NegY, Self::NegZ, Self::NegX];

    /// Reads `Y`, `+y` or `-Z`.
    pub fn parse(text: &str) -> Option<Self> {
        let text = text.trim().trim_start_matches('+');
        Self::ALL.into_iter().find(|axis| axis.to_string().trim_start_matches('+').eq_ignore_ascii_case(text))
    }

    /// The axis that is nearest to a direction.
    pub fn nearest(direction: Vec3) -> Self {
        let better = |best: Self, axis: Self| axis.vector().dot(direction) > best.vector().dot(direction);
        Self::ALL.into_iter().fold(Self::Y, |best, axis| if better(best, axis) { axis } else { best })
    }

    /// As a unit vector.
    pub fn vector(self) -> Vec3 {
        [Vec3::X, Vec3::Y, Vec3::Z, Vec3::NEG_X, Vec3::NEG_Y, Vec3::NEG_Z][self as usize]
    }
}

impl fmt::Display for Axis {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(["+X", "+Y", "+Z", "-X", "-Y", "-Z"][*self as usize])
    }
}

/// A file's unit of length and its up axis. All spaces are right-handed.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Space {
    /// The length of one unit.
    pub metres_per_unit: f64,
    /// The way up.
    pub up: Axis,
}

impl Default for Space {
    fn default() -> Self {
        Self { metres_per_unit: 1.0, up: Axis::Y }
    }
}

impl Space {
    /// The units that have names, each with its other spellings and its length in metres.
    pub const UNITS: [(&'static str, &'static [&'static str], f64); 6] = [
        ("m", &["metre", "metres", "meter", "meters"], 1.0),
        ("dm", &["decimetre", "decimetres", "decimeter", "decimeters"], 0.1),
        ("cm", &["centimetre", "centimetres", "centimeter", "centimeters"], 0.01),
        ("mm", &["millimetre", "millimetres", "millimeter", "millimeters"], 0.001),
        ("in", &["inch", "inches"], 0.0254),
        ("ft", &["foot", "feet"], 0.3048),
    ];

    /// The length in metres of a unit with a name.
    pub fn unit_named(name: &str) -> Option<f64> {
        let name = name.trim().to_lowercase();
        Self::UNITS.iter().find(|(short, long, _)| *short == name || long.contains(&name.as_str())).map(|unit| unit.2)
    }

    /// The short name of this space's unit, if it has one.
    pub fn unit_name(self) -> Option<&'static str> {
        Self::UNITS.iter().find(|unit| (unit.2 / self.metres_per_unit - 1.0).abs() < 1e-6).map(|unit| unit.0)
    }

    /// The turn that stands this space upright, with exact entries. For Z up, -Y becomes +Z.
    pub fn upright(self) -> Mat3 {
        let up = self.up.vector();
        let side = if up.x == 0.0 { Vec3::X } else { Vec3::NEG_Y * up.x };
        Mat3::from_cols(side, up, side.cross(up)).transpose()
    }

    /// [`upright`](Self::upright) as a quaternion.
    pub fn rotation(self) -> Quat {
        Quat::from_mat3(&self.upright())
    }

    /// A point of this space in Walla's.
    pub fn to_walla(self, point: Vec3) -> Vec3 {
        ((self.upright() * point).as_dvec3() * self.metres_per_unit).as_vec3()
    }

    /// A point of Walla's space in this one.
    pub fn walla_to(self, point: Vec3) -> Vec3 {
        self.upright().transpose() * (point.as_dvec3() / self.metres_per_unit).as_vec3()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_up_axis_stands_up_without_mirroring() {
        for up in Axis::ALL {
            let space = Space { metres_per_unit: 0.01, up };
            assert_eq!(space.to_walla(up.vector() * 100.0), Vec3::Y);
            assert_eq!(space.upright().determinant(), 1.0);
            assert_eq!(Axis::parse(&up.to_string().to_lowercase()), Some(up));
        }
        assert_eq!(Space { metres_per_unit: 1.0, up: Axis::Z }.to_walla(Vec3::NEG_Y), Vec3::Z);
    }
}
