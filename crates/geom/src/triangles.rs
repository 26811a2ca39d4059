//! Points on triangles, and rays cast at many of them.

use glam::Vec3;

use crate::{Aabb, BoxTree};

/// The point of a triangle that is nearest to another.
pub fn nearest_on([a, b, c]: [Vec3; 3], point: Vec3) -> Vec3 {
    let (normal, edges) = ((b - a).cross(c - a), [(a, b - a), (b, c - b), (c, a - c)]);
    if edges.iter().all(|&(from, along)| along.cross(point - from).dot(normal) > 0.0) {
        return point - (point - a).project_onto(normal);
    }
    let on = |(from, along): (Vec3, Vec3)| {
        from + along * ((point - from).dot(along) / along.length_squared().max(f32::MIN_POSITIVE)).clamp(0.0, 1.0)
    };
    let nearer = |a: Vec3, b: Vec3| if b.distance_squared(point) < a.distance_squared(point) { b } else { a };
    edges.into_iter().map(on).fold(a, nearer)
}

/// The weights of a triangle's corners at a point of it.
pub fn weights_at([a, b, c]: [Vec3; 3], point: Vec3) -> Vec3 {
    let doubled = (b - a).cross(c - a);
    let areas = Vec3::from([[b, c], [c, a], [a, b]].map(|[p, q]| (p - point).cross(q - point).dot(doubled).max(0.0)));
    if areas.element_sum() > 0.0 { areas / areas.element_sum() } else { Vec3::X }
}

/// The running sums of twice some triangles' areas.
pub fn running_areas(triangles: &[[Vec3; 3]]) -> Vec<f32> {
    let add = |sum: &mut f32, &[a, b, c]: &[Vec3; 3]| {
        *sum += (b - a).cross(c - a).length();
        Some(*sum)
    };
    triangles.iter().scan(0.0, add).collect()
}

/// Triangles that rays can be cast at.
#[derive(Clone, Debug)]
pub struct Triangles {
    corners: Vec<[Vec3; 3]>,
    tree: BoxTree,
}

impl Triangles {
    /// They are numbered in this order.
    pub fn new(corners: Vec<[Vec3; 3]>) -> Self {
        Self { tree: BoxTree::new(&corners.iter().map(|&all| Aabb::around(all)).collect::<Vec<_>>()), corners }
    }

    /// Moves them, which is far quicker than starting again while they keep their neighbours.
    pub fn move_to(&mut self, corners: impl Iterator<Item = [Vec3; 3]>) {
        self.corners.iter_mut().zip(corners).for_each(|(own, new)| *own = new);
        self.tree.refit(|triangle| Aabb::around(self.corners[triangle]), (0, 0, self.corners.len()));
    }

    /// The box around them.
    pub fn bounds(&self) -> Aabb {
        self.tree.bounds()
    }

    /// A triangle's corners.
    pub fn corners(&self, triangle: usize) -> [Vec3; 3] {
        self.corners[triangle]
    }

    /// The triangle that comes nearest to a point, if any is within `reach`, and its nearest point.
    pub fn nearest(&self, point: Vec3, reach: f32) -> Option<(usize, Vec3)> {
        let (mut least, mut found) = (reach * reach, None);
        self.tree.near(point, least, |triangle| {
            let own = nearest_on(self.corners[triangle], point);
            if own.distance_squared(point) < least {
                (least, found) = (own.distance_squared(point), Some((triangle, own)));
            }
            least
        });
        found
    }

    /// The first triangle that a ray meets from either side within `far`, and its distance. `way` is of unit length.
    pub fn cast(&self, origin: Vec3, way: Vec3, far: f32) -> Option<(usize, f32)> {
        // A ray through an edge or a corner must meet one of the triangles there.
        const SLACK: f32 = 1e-4;
        let (pace, mut found) = (way.abs().max(Vec3::splat(1e-12)).copysign(way).recip(), None);
        let enters = |node: &Aabb| {
            let (low, high) = ((node.min - 1e-6 - origin) * pace, (node.max + 1e-6 - origin) * pace);
            let (enters, leaves) = (low.min(high).max_element().max(0.0), low.max(high).min_element());
            if enters <= leaves { enters } else { f32::INFINITY }
        };
        self.tree.search(far, enters, |triangle| {
            let (reach, [a, b, c]) = (found.map_or(far, |(_, distance)| distance), self.corners[triangle]);
            let (across, from) = (way.cross(c - a), origin - a);
            let (scale, up) = (across.dot(b - a).recip(), from.cross(b - a));
            let (v, w, distance) = (from.dot(across) * scale, way.dot(up) * scale, (c - a).dot(up) * scale);
            if v >= -SLACK && w >= -SLACK && v + w <= 1.0 + SLACK && (0.0..reach).contains(&distance) {
                found = Some((triangle, distance));
                return distance;
            }
            reach
        });
        found
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_ray_meets_the_first_of_a_stack_of_plates_from_either_side() {
        let plate = |y: f32| [Vec3::new(-1.0, y, -1.0), Vec3::new(1.0, y, -1.0), Vec3::new(0.0, y, 1.0)];
        let mut plates = Triangles::new((0..20).map(|y| plate(-0.5 * y as f32)).collect());
        plates.move_to((0..20).map(|y| plate(y as f32)));
        assert_eq!(plates.cast(Vec3::Y * 7.25, Vec3::Y, 9.0), Some((8, 0.75)));
        assert_eq!(plates.cast(Vec3::Y * 7.25, Vec3::NEG_Y, 9.0), Some((7, 0.25)));
        assert_eq!(plates.cast(Vec3::Y * 7.25, Vec3::Y, 0.5), None);
        assert_eq!(plates.nearest(Vec3::Y * 7.25, 1.0), Some((7, Vec3::Y * 7.0)));
        assert_eq!(plates.nearest(Vec3::new(0.0, 7.25, 1.5), 1.0), Some((7, Vec3::new(0.0, 7.0, 1.0))));
        assert_eq!(plates.cast(Vec3::new(2.0, 7.25, 0.0), Vec3::Y, 9.0), None);
    }
}
