//! A binary hierarchy of boxes, for finding what is near a point or along a short ray. The renderer has its own.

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
    pub(crate) fn refit(
        &mut self,
        bounds: impl Fn(usize) -> Aabb + Copy,
        (node, first, end): (usize, usize, usize),
    ) -> Aabb {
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
}
