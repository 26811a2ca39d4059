//! The paint that a key gives each colour, for what no key shows, and for what has changed its colour.

use glam::{IVec3, Vec3, Vec4};

use super::Image;

/// Nodes along each of red, green and blue. They are few, so that grain in a frame does not shake the paint.
const SIDE: i32 = 9;

/// At each node of a lattice of colours, the mean paint.
pub(super) struct Palette(Vec<Vec4>);

fn index(node: IVec3) -> usize {
    node.clamp(IVec3::ZERO, IVec3::splat(SIDE - 1)).dot(IVec3::new(1, SIDE, SIDE * SIDE)) as usize
}

/// The nodes around a colour, each with its share.
fn nodes(color: Vec4) -> impl Iterator<Item = (usize, f32)> {
    let place = color.truncate().clamp(Vec3::ZERO, Vec3::ONE) * (SIDE - 1) as f32;
    let (first, part) = (place.as_ivec3(), place - place.as_ivec3().as_vec3());
    (0..8).map(move |corner| {
        let step = IVec3::new(corner & 1, corner >> 1 & 1, corner >> 2);
        (index(first + step), (Vec3::ONE - step.as_vec3() - part).abs().element_product())
    })
}

impl Palette {
    pub fn new(image: &Image, painting: &Image) -> Self {
        let mut sums = vec![(Vec4::ZERO, 0.0); SIDE.pow(3) as usize];
        for (&color, &paint) in image.values.iter().zip(&painting.values) {
            nodes(color).for_each(|(at, share)| sums[at] = (sums[at].0 + paint * share, sums[at].1 + share));
        }
        // Colours that the frame lacks take after the nearest that it has.
        for _ in 0..3 * SIDE {
            let spread = |at: i32| {
                let node = IVec3::new(at % SIDE, at / SIDE % SIDE, at / (SIDE * SIDE));
                let around = IVec3::AXES.iter().flat_map(|&way| [node + way, node - way]).map(|own| sums[index(own)]);
                let mean = || around.fold((Vec4::ZERO, 0.0), |sum, own| (sum.0 + own.0 / 6.0, sum.1 + own.1 / 6.0));
                Some(sums[at as usize]).filter(|own| own.1 > 1e-3).unwrap_or_else(mean)
            };
            sums = (0..SIDE.pow(3)).map(spread).collect();
        }
        Self(sums.iter().map(|(sum, total)| *sum / total.max(1e-30)).collect())
    }

    pub fn paint(&self, color: Vec4) -> Vec4 {
        nodes(color).map(|(at, share)| self.0[at] * share).sum()
    }
}
