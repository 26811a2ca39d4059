//! Repaints a picture in strokes that stick to its surfaces.
//!
//! Each surface at rest is cut into cells, and each cell that is seen has one stroke, where its pixels are and of their colour.
//! Cells double in size with distance, and the finer fade out as they get too small.

use foldhash::HashMap;
use glam::{IVec3, Mat2, Vec2, Vec3};
use walla_base::Random;
use walla_base::math::ease_between;

use super::canvas::Canvas;
use super::splat::Splat;
use super::{Outline, sheets};
use crate::passes::SKY_DEPTH;
use crate::paths::Stage;
use crate::{Layers, Seen};

/// How a picture is repainted.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Brushwork {
    /// A stroke's width on the set, as a share of the picture's.
    pub size: f32,
    /// The same on agents and props.
    pub fine_size: f32,
    /// From 0 to 1: how much strokes differ in colour from what they cover.
    pub variation: f32,
    /// From 0 to 1: how much they hide it.
    pub amount: f32,
}

/// Weighted sums over the pixels of one cell.
#[derive(Clone, Copy, Default)]
struct Dab {
    weight: f32,
    place: Vec2,
    light: Vec3,
    depth: f32,
    /// Of how far each is along the stroke's way on the surface, and of that times its place.
    along: f32,
    lean: Vec2,
    /// Of the pixels across its cell, and of how much it shows.
    size: f32,
    shown: f32,
}

pub(super) fn paint(
    brushwork: &Brushwork,
    (stage, size): (&Stage, [usize; 2]),
    layers: &mut Layers,
    pixels: &mut [Vec3],
) {
    let mut dabs = HashMap::<(Option<Seen>, i32, [i32; 3]), (Random, Dab)>::default();
    for (at, (&depth, &light)) in layers.depth.iter().zip(&*pixels).enumerate() {
        let place = Vec2::new((at % size[0]) as f32, (at / size[0]) as f32) + 0.5;
        let (seen, rest) =
            layers.anchors[at].map_or_else(|| (None, stage.lens.through(place)), |own| (Some(own.0), own.1));
        let share = if matches!(seen, Some(Seen::Figure(_))) { brushwork.fine_size } else { brushwork.size };
        let pixel = stage.lens.pixel_width() * if seen.is_some() { depth } else { 1.0 };
        let wanted = (share * size[0] as f32 * pixel).log2();
        for level in [0, 1].map(|coarser| wanted.floor() as i32 + coarser) {
            let (side, shown) = (
                (level as f32).exp2(),
                ease_between(-1.0, -0.3, level as f32 - wanted) * ease_between(1.0, 0.75, level as f32 - wanted),
            );
            let point = crate::noise::askew(rest) / side;
            let cell: IVec3 = point.floor().as_ivec3();
            let (key, dab) = dabs
                .entry((seen, level, cell.into()))
                .or_insert_with(|| (crate::noise::key_of(Random::new(level as u64), cell), Dab::default()));
            let off = point - point.floor() - 0.5;
            let (weight, way) = (
                (0.76 - off.length_squared()).powi(2),
                Vec3::new(0.8, 0.5, 0.3) + Vec3::splat(key.unit() - 0.5) * Vec3::new(0.0, -0.9, 0.9),
            );
            let along = off.dot(way) * weight;
            *dab = Dab {
                weight: dab.weight + weight,
                place: dab.place + place * weight,
                light: dab.light + light * weight,
                depth: dab.depth + depth * weight,
                along: dab.along + along,
                lean: dab.lean + place * along,
                size: dab.size + side / pixel * weight,
                shown: dab.shown + shown * weight,
            };
        }
    }
    let cells = sheets::drawn(&[Outline::Stroke.into()], stage).remove(0).lit;
    let stroke = |(&(seen, level, _), &(key, dab)): (&(Option<Seen>, i32, _), &(Random, Dab))| {
        let (middle, pixels, depth) = (dab.place / dab.weight, dab.size / dab.weight, dab.depth / dab.weight);
        let way = (dab.lean - middle * dab.along).normalize_or(Vec2::X)
            * 1.25
            * (0.55 * pixels).min(2.2 * dab.weight.sqrt())
            * 2.0;
        let cell = &cells[key.with(1).index(cells.len())];
        let (plain, kept) = Splat::new(cell, (middle, Mat2::from_cols(way, way.perp())), Mat2::ZERO);
        let tint = (1.0 + brushwork.variation * key.with(2).between(-0.8, 0.8))
            * Vec3::from([3, 4, 5].map(|own| 1.0 + brushwork.variation * key.with(own).between(-0.3, 0.3)));
        let opacity = kept * dab.shown / dab.weight * brushwork.amount;
        // It goes behind only what is well in front of it. Bristles darken it by a tenth, which is made up for.
        let (depth, light) =
            (if seen.is_some() { 0.9 * depth } else { 0.9 * SKY_DEPTH }, dab.light / dab.weight * tint * opacity * 1.1);
        let order = (seen.is_none(), !matches!(seen, Some(Seen::Figure(_))), level, key.bits());
        (order, Splat { depth, hardness: 20.0 / depth, light, opacity, ..plain })
    };
    // Their order must not change as things move, so it is not by depth.
    let mut strokes: Vec<_> =
        dabs.iter().map(stroke).filter(|own| own.1.opacity > 1e-3 && own.1.cell_from_pixel.is_finite()).collect();
    strokes.sort_by_key(|own| own.0);
    let mut canvas = Canvas::over(size, 0, |at| [1.0, 0.0, 0.0].map(|cover| (layers.depth[at], cover)));
    canvas.draw(stage.level, &strokes.into_iter().map(|own| own.1).collect::<Vec<_>>(), (&[], &[]));
    for (at, pixel) in pixels.iter_mut().enumerate() {
        let (light, [shown, ..]) = canvas.at(at);
        *pixel = *pixel * shown + light;
    }
    layers.reconcile(pixels);
}
