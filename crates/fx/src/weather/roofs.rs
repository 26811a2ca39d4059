//! The overhead occlusion map: the height of the highest thing over each cell of the plan about a camera.

use glam::{IVec2, Vec2, Vec3};
use walla_base::math::plan;

/// Cells along a side, at most.
const MOST: f32 = 1024.0;
/// Their least width, in metres.
const FINEST: f32 = 0.0625;

/// What keeps weather off.
pub struct Roofs {
    /// The first cell, on a grid that is fixed in the world.
    first: IVec2,
    side: i32,
    cell: f32,
    heights: Vec<f32>,
    floor: f32,
}

impl Roofs {
    /// Over a square that reaches so far from a point, with an endless ground at some height. A cell that a triangle so much as
    /// touches is under it.
    pub fn new(triangles: impl Iterator<Item = [Vec3; 3]>, (middle, reach): (Vec3, f32), floor: f32) -> Self {
        let cell = (2.0 * reach / MOST).max(FINEST).log2().ceil().exp2();
        let (first, side) = (((plan(middle) - reach) / cell).floor().as_ivec2(), (2.0 * reach / cell) as i32 + 2);
        let mut heights = vec![floor; (side * side) as usize];
        for corners @ [a, b, c] in triangles {
            let (flat, normal) = (corners.map(|own| plan(own) / cell - first.as_vec2()), (b - a).cross(c - a));
            let [low, high] = [flat[0].min(flat[1]).min(flat[2]), flat[0].max(flat[1]).max(flat[2]) + 1.0]
                .map(|end| end.as_ivec2().clamp(IVec2::ZERO, IVec2::splat(side)));
            // A wall has no top of its own.
            if normal.y.abs() < 1e-3 * normal.length() {
                continue;
            }
            let (turn, slope) =
                ((flat[1] - flat[0]).perp_dot(flat[2] - flat[0]).signum(), -plan(normal) / normal.y * cell);
            for (x, z) in (low.y..high.y).flat_map(|z| (low.x..high.x).map(move |x| (x, z))) {
                let at = Vec2::new(x as f32, z as f32) + 0.5;
                let touches = |edge: usize| {
                    Some(flat[(edge + 1) % 3] - flat[edge])
                        .is_some_and(|way| turn * way.perp_dot(at - flat[edge]) >= -0.5 * way.abs().element_sum())
                };
                if (0..3).all(touches) {
                    let own = &mut heights[(z * side + x) as usize];
                    *own = own.max(
                        (a.y + slope.dot(at - flat[0]) + 0.5 * slope.abs().element_sum()).min(a.y.max(b.y).max(c.y)),
                    );
                }
            }
        }
        Self { first, side, cell, heights, floor }
    }

    /// That of the endless ground, under all the rest.
    pub fn floor(&self) -> f32 {
        self.floor
    }

    /// The height at which weather lands over a point of the plan.
    #[inline]
    pub fn top(&self, point: Vec2) -> f32 {
        let at = (point / self.cell).floor().as_ivec2().wrapping_sub(self.first);
        if at.min_element() >= 0 && at.max_element() < self.side {
            self.heights[(at.y * self.side + at.x) as usize]
        } else {
            self.floor
        }
    }

    /// Whether the sky is over a point.
    #[inline]
    pub fn is_open(&self, point: Vec3) -> bool {
        point.y > self.top(plan(point))
    }
}
