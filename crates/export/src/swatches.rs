//! A mesh's `displayColor`, in a form that an agent can recolour in a few bytes.

use std::collections::HashMap;

use glam::Vec3;
use walla_geom::{Mesh, Polygons};
use walla_rig::LEVELS;

use crate::materials::DISPLAY_COLOR;
use crate::usd::{Attribute, Kind, Value};

/// At each level of detail, colours are one swatch if their square roots agree to one part in so many. 0 keeps them all.
const SHADES: [f32; LEVELS] = [0.0, 48.0, 24.0, 12.0, 8.0];

/// A mesh's distinct pairs of material and vertex colour. Its `displayColor` indexes them, so an agent that has
/// colours of its own replaces only this short list.
pub struct Swatches {
    pairs: Vec<(usize, Vec3)>,
    pub interpolation: &'static str,
    /// Empty if there is one pair.
    pub indices: Vec<u32>,
}

impl Swatches {
    /// `materials` has each face's.
    pub fn new(mesh: &Mesh, outlines: &Polygons, materials: &[u32], level: usize) -> Self {
        let (mut pairs, mut known) = (Vec::new(), HashMap::new());
        let mut swatch = |material: u32, color: Vec3| {
            let shade = if level == 0 { color } else { (color.map(f32::sqrt) * SHADES[level]).round() };
            *known.entry((material, shade.to_array().map(f32::to_bits))).or_insert_with(|| {
                pairs.push((material as usize, color));
                pairs.len() as u32 - 1
            })
        };
        let (interpolation, indices) = if mesh.colors.is_empty() {
            ("uniform", materials.iter().map(|&material| swatch(material, Vec3::ONE)).collect())
        } else {
            let corners = outlines.runs().zip(materials).flat_map(|(run, &material)| run.map(move |at| (at, material)));
            let by_corner: Vec<u32> =
                corners.map(|(at, material)| swatch(material, mesh.colors[outlines.corners[at] as usize])).collect();
            let mut by_point = vec![0; outlines.points as usize];
            let corners = || outlines.corners.iter().map(|&vertex| outlines.point_of(vertex) as usize).zip(&by_corner);
            corners().for_each(|(point, &swatch)| by_point[point] = swatch);
            let agree = corners().all(|(point, &swatch)| by_point[point] == swatch);
            if agree { ("vertex", by_point) } else { ("faceVarying", by_corner) }
        };
        if pairs.len() == 1 {
            return Self { pairs, interpolation: "constant", indices: Vec::new() };
        }
        Self { pairs, interpolation, indices }
    }

    /// Each swatch's material.
    pub fn materials(&self) -> impl Iterator<Item = usize> {
        self.pairs.iter().map(|pair| pair.0)
    }

    pub fn display_color(&self, color_of: impl Fn(usize) -> Vec3) -> Attribute {
        let colors = self.pairs.iter().map(|&(material, color)| color_of(material) * color);
        Attribute::primvar(
            &format!("primvars:{DISPLAY_COLOR}"),
            self.interpolation,
            Value::vectors(Kind::COLOR, colors),
        )
    }
}
