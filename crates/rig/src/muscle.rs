//! Simple muscles: a morph that swells one side of a bone.

use glam::Vec3;
use walla_anim::JointId;
use walla_base::math::ease_between;

use crate::{Character, Morph};

/// A vertex that would move less than this is left out. Metres.
const NEGLIGIBLE: f32 = 1e-4;

/// Where a muscle lies on a character at rest, and how it swells.
#[derive(Clone, Debug)]
pub struct Muscle {
    /// The joints whose skin it is under.
    pub joints: Vec<JointId>,
    /// The ends of its bone.
    pub bone: [Vec3; 2],
    /// The unit direction from the bone to its belly.
    pub side: Vec3,
    /// Where it begins and ends, as shares of the way along the bone.
    pub span: [f32; 2],
    /// How far round the bone it reaches to either side. Radians.
    pub spread: f32,
    /// How far its belly swells, as a share of the skin's distance from the bone.
    pub bulge: f32,
}

impl Muscle {
    /// Adds it to each mesh that covers it, as a morph. False if none does.
    pub fn add_to(&self, character: &mut Character, name: &str) -> bool {
        let ([from, to], [start, end]) = (self.bone, self.span);
        let mut is_covered = false;
        for part in &mut character.meshes {
            let swollen = part.mesh.positions.iter().enumerate().filter_map(|(vertex, &point)| {
                let weight: f32 =
                    part.skin.of(vertex).filter(|each| self.joints.contains(&each.0)).map(|each| each.1).sum();
                let along = (weight > 0.0).then(|| (point - from).dot(to - from) / from.distance_squared(to))?;
                let outward = point - from.lerp(to, along);
                let round = libm::atan2f(outward.cross(self.side).length(), outward.dot(self.side)) / self.spread;
                let off = (2.0 * along - start - end) / (end - start);
                let offset =
                    outward * self.bulge * weight * ease_between(1.0, 0.0, off.abs()) * ease_between(1.0, 0.0, round);
                (offset.length() > NEGLIGIBLE).then_some((vertex as u32, offset))
            });
            let (vertices, position_offsets): (Vec<_>, _) = swollen.unzip();
            if !vertices.is_empty() {
                part.morphs.push(Morph {
                    name: name.to_owned(),
                    vertices,
                    position_offsets,
                    normal_offsets: Vec::new(),
                });
                is_covered = true;
            }
        }
        is_covered
    }
}
