//! Shapes as signed distances, negative inside, and the ways to blend them.

use glam::Vec3;

pub fn ball(point: Vec3, centre: [f32; 3], radius: f32) -> f32 {
    point.distance(centre.into()) - radius
}

/// An ellipsoid. The distance is true only near its surface.
pub fn egg(point: Vec3, centre: [f32; 3], radii: [f32; 3]) -> f32 {
    let scaled = (point - Vec3::from(centre)) / Vec3::from(radii);
    let (reach, steepness) = (scaled.length(), (scaled / Vec3::from(radii)).length());
    if steepness > 0.0 { reach * (reach - 1.0) / steepness } else { -radii[0] }
}

/// A rod with round ends, whose radius changes evenly from one to the other.
pub fn rod(point: Vec3, (from, start): (Vec3, f32), (to, end): (Vec3, f32)) -> f32 {
    let along = ((point - from).dot(to - from) / from.distance_squared(to)).clamp(0.0, 1.0);
    point.distance(from.lerp(to, along)) - (start + (end - start) * along)
}

/// Rods from each (point, radius) to the next.
pub fn chain(point: Vec3, links: &[(Vec3, f32)]) -> f32 {
    links.windows(2).map(|pair| rod(point, pair[0], pair[1])).fold(f32::INFINITY, f32::min)
}

/// 1 at a centre, falling smoothly to 0 at an ellipsoid round it.
pub fn blob(point: Vec3, centre: [f32; 3], radii: [f32; 3]) -> f32 {
    let rest = (1.0 - ((point - Vec3::from(centre)) / Vec3::from(radii)).length_squared()).max(0.0);
    rest * rest * rest
}

/// Negative between two values.
pub fn between(low: f32, high: f32, value: f32) -> f32 {
    (low - value).max(value - high)
}

/// Both shapes, with a fillet where they come within `soft` of each other.
pub fn join(a: f32, b: f32, soft: f32) -> f32 {
    let overlap = (soft - (a - b).abs()).max(0.0) / soft;
    a.min(b) - overlap * overlap * soft * 0.25
}

/// What the shapes have in common, with its edges rounded.
pub fn meet(a: f32, b: f32, soft: f32) -> f32 {
    -join(-a, -b, soft)
}

/// The first shape without the second.
pub fn carve(a: f32, b: f32, soft: f32) -> f32 {
    meet(a, -b, soft)
}

/// The field's gradient, measured over `reach`.
pub fn slope(field: &impl Fn(Vec3) -> f32, point: Vec3, reach: f32) -> Vec3 {
    let corners = [[1.0, -1.0, -1.0], [-1.0, -1.0, 1.0], [-1.0, 1.0, -1.0], [1.0; 3]].map(Vec3::from);
    corners.into_iter().map(|corner| corner * field(point + corner * reach)).sum::<Vec3>() / (4.0 * reach)
}

/// A point moved toward the surface by one step of Newton's method.
pub fn settled(field: &impl Fn(Vec3) -> f32, point: Vec3, reach: f32) -> Vec3 {
    let gradient = slope(field, point, reach);
    point - gradient * field(point) / gradient.length_squared().max(0.2)
}

/// Where the way from a point inside to one outside crosses the surface.
pub fn crossing(field: impl Fn(Vec3) -> f32, mut inside: Vec3, mut outside: Vec3) -> Vec3 {
    for _ in 0..14 {
        let middle = inside.midpoint(outside);
        *(if field(middle) < 0.0 { &mut inside } else { &mut outside }) = middle;
    }
    inside.midpoint(outside)
}

/// The point on the left side that matches this one.
pub fn left(point: Vec3) -> Vec3 {
    point.with_x(point.x.abs())
}
