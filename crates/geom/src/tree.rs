//! A binary hierarchy of boxes, for finding what is near a point or along a short ray while a rig is prepared.

use glam::Vec3;

use crate::Aabb;

const LEAF_ITEMS: usize = 4;

/// Items in an order that halves them by position again and again. The tree itself is implicit.
#[derive(Clone, Debug)]
pub struct BoxTree {
    items: Vec<u32>,
    /// Node `n` has the children `2n + 1` and `2n + 2`, which have the two halves of its items.
    nodes: Vec<Aabb>,
}

impl BoxTree {
    /// A tree over items with these bounds.
    pub fn new(bounds: &[Aabb]) -> Self {
        let mut items: Vec<u32> = (0..bounds.len() as u32).collect();
        let mut nodes = vec![Aabb::EMPTY; 2 * bounds.len().div_ceil(LEAF_ITEMS).next_power_of_two()];
        let mut open = vec![(0, &mut items[..])];
        while let Some((node, own)) = open.pop() {
            nodes[node] = own.iter().fold(Aabb::EMPTY, |all, &item| all.union(bounds[item as usize]));
            if own.len() > LEAF_ITEMS {
                let axis = nodes[node].size().max_position();
                let along = |item: &u32| bounds[*item as usize].centre()[axis];
                own.select_nth_unstable_by(own.len() / 2, |a, b| along(a).total_cmp(&along(b)).then(a.cmp(b)));
                let (low, high) = own.split_at_mut(own.len() / 2);
                open.extend([(2 * node + 1, low), (2 * node + 2, high)]);
            }
        }
        Self { items, nodes }
    }

    /// Keeps its shape, for items that have moved to these bounds.
    fn refit(&mut self, bounds: impl Fn(usize) -> Aabb + Copy, (node, first, end): (usize, usize, usize)) -> Aabb {
        let middle = first + (end - first) / 2;
        self.nodes[node] = if end - first <= LEAF_ITEMS {
            self.items[first..end].iter().fold(Aabb::EMPTY, |all, &item| all.union(bounds(item as usize)))
        } else {
            self.refit(bounds, (2 * node + 1, first, middle)).union(self.refit(bounds, (2 * node + 2, middle, end)))
        };
        self.nodes[node]
    }

    /// A tree over points.
    pub fn of_points(points: impl IntoIterator<Item = Vec3>) -> Self {
        Self::new(&points.into_iter().map(|point| Aabb { min: point, max: point }).collect::<Vec<_>>())
    }

    /// The box around all its items.
    pub fn bounds(&self) -> Aabb {
        self.nodes[0]
    }

    /// Visits the items that may be within `reach` by some measure, nearest boxes first. `visit` gives the new reach.
    pub fn search(&self, mut reach: f32, measure: impl Fn(&Aabb) -> f32, mut visit: impl FnMut(usize) -> f32) {
        let mut open = [(0.0, 0, 0, 0); 34];
        open[0] = (measure(&self.nodes[0]), 0, 0, self.items.len());
        let mut count = 1;
        while count > 0 {
            count -= 1;
            let (distance, node, first, end) = open[count];
            if distance > reach {
                continue;
            }
            if end - first <= LEAF_ITEMS {
                self.items[first..end].iter().for_each(|&item| reach = visit(item as usize));
                continue;
            }
            let middle = first + (end - first) / 2;
            let [low, high] = [(2 * node + 1, first, middle), (2 * node + 2, middle, end)]
                .map(|(child, first, end)| (measure(&self.nodes[child]), child, first, end));
            (open[count], open[count + 1]) = if low.0 <= high.0 { (high, low) } else { (low, high) };
            count += 2;
        }
    }

    /// Visits the items whose boxes may be within a squared distance of a point. `visit` gives the new one.
    pub fn near(&self, point: Vec3, squared: f32, visit: impl FnMut(usize) -> f32) {
        self.search(squared, |node| (node.min - point).max(point - node.max).max(Vec3::ZERO).length_squared(), visit);
    }

    /// The nearest item of a tree of points, and its distance. `place` gives an item's.
    pub fn nearest(&self, point: Vec3, place: impl Fn(usize) -> Vec3) -> (usize, f32) {
        let mut best = (0, f32::MAX);
        self.near(point, best.1, |item| {
            let squared = place(item).distance_squared(point);
            best = if squared < best.1 { (item, squared) } else { best };
            // Among many on one spot, the first will do.
            if best.1 > 0.0 { best.1 } else { -1.0 }
        });
        (best.0, best.1.sqrt())
    }
}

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
    use walla_base::Random;

    use super::*;

    fn point(random: Random) -> Vec3 {
        Vec3::from([0, 1, 2].map(|axis| random.with(axis).between(-1.0, 1.0)))
    }

    #[test]
    fn the_nearest_point_is_the_one_that_a_plain_search_finds() {
        for count in [1, 4, 5, 17, 33, 500] {
            let points: Vec<_> = (0..count).map(Random::new).map(point).collect();
            let tree = BoxTree::of_points(points.iter().copied());
            for from in (1000..1050).map(Random::new).map(point) {
                let least = points.iter().map(|point| point.distance(from)).fold(f32::MAX, f32::min);
                assert_eq!(tree.nearest(from, |at| points[at]).1, least);
            }
        }
    }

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
