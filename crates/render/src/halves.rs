//! Puts things that are near each other side by side.

use glam::Vec3;
use walla_geom::Aabb;

/// Orders items so that each run of `each` is close together, by halving them across their longest side.
pub(crate) fn part_in_runs<T>(items: &mut [T], each: usize, place: &impl Fn(&T) -> Vec3) {
    if items.len() > each {
        let (first, second) = halve(items, items.len().div_ceil(each) / 2 * each, place);
        part_in_runs(first, each, place);
        part_in_runs(second, each, place);
    }
}

/// The `count` items that come first along their longest side, and the rest.
pub(crate) fn halve<'a, T>(
    items: &'a mut [T],
    count: usize,
    place: &impl Fn(&T) -> Vec3,
) -> (&'a mut [T], &'a mut [T]) {
    let axis = Aabb::around(items.iter().map(place)).size().max_position();
    items.select_nth_unstable_by(count, |a, b| place(a)[axis].total_cmp(&place(b)[axis]));
    items.split_at_mut(count)
}
