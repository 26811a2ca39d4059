//! Builds a binary tree by the surface area heuristic, then gathers it into wide nodes.

use std::array::from_fn;
use std::ops::Range;

use glam::Vec3A;
use walla_geom::Aabb;

use super::{Children, LEAF, NO_CHILD, Tree};
use crate::lanes::LANES;

const BINS: usize = 16;
/// Leaves that will share a wide node whatever the split are not worth binning.
const FEW: usize = 8;
/// A figure with no more patches than this is far off, and too few rays meet it to repay a good tree.
const COARSE: usize = 8 * LANES;

/// A box in vector registers, which [`Aabb`] is not.
#[derive(Clone, Copy)]
struct Extent(Vec3A, Vec3A);

impl Extent {
    const EMPTY: Self = Self(Vec3A::INFINITY, Vec3A::NEG_INFINITY);

    fn union(self, other: Self) -> Self {
        Self(self.0.min(other.0), self.1.max(other.1))
    }

    fn centre(self) -> Vec3A {
        (self.0 + self.1) * 0.5
    }

    fn half_area(self) -> f32 {
        let size = (self.1 - self.0).max(Vec3A::ZERO);
        size.x * size.y + size.y * size.z + size.z * size.x
    }
}

struct Binary {
    items: Range<usize>,
    area: f32,
    /// The first of its two children, or `LEAF` and its number.
    link: u32,
    leaves: usize,
}

impl Tree {
    /// A tree over items with these bounds, and each leaf's items. A group is split until it `fits` in a leaf, which
    /// holds about `per_leaf` items and costs the same however full it is.
    pub fn build(bounds: &[Aabb], per_leaf: usize, fits: impl Fn(&[u32]) -> bool) -> (Self, Vec<Vec<u32>>) {
        let mut leaves = Vec::new();
        let tree = Self::grow(bounds, per_leaf, fits, |items| {
            leaves.push(items.to_vec());
            leaves.len() as u32 - 1
        });
        (tree, leaves)
    }

    /// A tree whose leaves are the items themselves.
    pub fn over(bounds: &[Aabb]) -> Self {
        if !(LANES + 1..=COARSE).contains(&bounds.len()) {
            return Self::grow(bounds, 1, |_| false, |items| items[0]);
        }
        // Slices across its longest side.
        let axis = bounds.iter().fold(Aabb::EMPTY, |all, &own| all.union(own)).size().max_position();
        let mut order: Vec<_> = bounds.iter().map(|own| own.centre()[axis]).zip(LEAF..).collect();
        order.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
        let node = |items: &[(f32, u32)]| Children(from_fn(|lane| items.get(lane).map_or(NO_CHILD, |item| item.1)));
        let root = Children(from_fn(|lane| if lane * LANES < order.len() { lane as u32 + 1 } else { NO_CHILD }));
        Self { nodes: std::iter::once(root).chain(order.chunks(LANES).map(node)).collect() }
    }

    /// `number` is told of each leaf's items.
    fn grow(
        bounds: &[Aabb],
        per_leaf: usize,
        fits: impl Fn(&[u32]) -> bool,
        mut number: impl FnMut(&[u32]) -> u32,
    ) -> Self {
        let extents: Vec<Extent> = bounds.iter().map(|one| Extent(one.min.into(), one.max.into())).collect();
        let mut order: Vec<u32> = (0..bounds.len() as u32).collect();
        let mut binary = vec![Binary { items: 0..order.len(), area: 0.0, link: 0, leaves: 1 }];
        // Depth first, so that leaves that are near in space are near in memory.
        let mut open = vec![0];
        while let Some(node) = open.pop() {
            let range = binary[node].items.clone();
            let items = &mut order[range.clone()];
            if items.len() <= 1 || fits(items) {
                binary[node].link = if items.is_empty() { NO_CHILD } else { LEAF + number(items) };
                continue;
            }
            let (left, area) = split(items, &extents, per_leaf);
            let (first, middle) = (binary.len(), range.start + left);
            (binary[node].link, binary[node].area) = (first as u32, area);
            binary.extend([range.start..middle, middle..range.end].map(|items| Binary {
                items,
                area: 0.0,
                link: 0,
                leaves: 1,
            }));
            open.extend([first + 1, first]);
        }
        for node in (0..binary.len()).rev() {
            if let first @ ..LEAF = binary[node].link {
                binary[node].leaves = binary[first as usize].leaves + binary[first as usize + 1].leaves;
            }
        }
        widen(&binary)
    }
}

/// Puts the items of one side first. Gives their count, and the half area of the box around both sides.
fn split(items: &mut [u32], extents: &[Extent], per_leaf: usize) -> (usize, f32) {
    let (mut all, mut centres) = (Extent::EMPTY, Extent::EMPTY);
    for extent in items.iter().map(|&item| extents[item as usize]) {
        all = all.union(extent);
        centres = centres.union(Extent(extent.centre(), extent.centre()));
    }
    if items.len() <= FEW && per_leaf == 1 {
        let axis = (centres.1 - centres.0).max_position();
        items.sort_unstable_by(|&a, &b| {
            extents[a as usize].centre()[axis].total_cmp(&extents[b as usize].centre()[axis]).then(a.cmp(&b))
        });
        return (items.len() / 2, all.half_area());
    }
    let scale = BINS as f32 / (centres.1 - centres.0).max(Vec3A::splat(1e-20));
    let bins_of = |item: u32| {
        let at = (extents[item as usize].centre() - centres.0) * scale;
        at.to_array().map(|at| (at as u32 as usize).min(BINS - 1))
    };
    let mut bins = [[(Extent::EMPTY, 0usize); BINS]; 3];
    for &item in items.iter() {
        for (row, bin) in bins.iter_mut().zip(bins_of(item)) {
            row[bin] = (row[bin].0.union(extents[item as usize]), row[bin].1 + 1);
        }
    }
    let join = |a: (Extent, usize), b: (Extent, usize)| (a.0.union(b.0), a.1 + b.1);
    let cost = |(extent, count): (Extent, usize)| extent.half_area() * (count as u32).div_ceil(per_leaf as u32) as f32;
    let mut best = (f32::INFINITY, None);
    for (axis, row) in bins.iter().enumerate() {
        let mut above = *row;
        (0..BINS - 1).rev().for_each(|bin| above[bin] = join(above[bin], above[bin + 1]));
        let mut below = (Extent::EMPTY, 0);
        for bin in (0..BINS - 1).filter(|&bin| row[bin].1 > 0 && above[bin + 1].1 > 0) {
            below = join(below, row[bin]);
            let both = cost(below) + cost(above[bin + 1]);
            if both < best.0 {
                best = (both, Some((axis, bin)));
            }
        }
    }
    let Some((axis, last_bin)) = best.1 else { return (items.len() / 2, all.half_area()) };
    let mut left = 0;
    for index in 0..items.len() {
        if bins_of(items[index])[axis] <= last_bin {
            items.swap(left, index);
            left += 1;
        }
    }
    (left, all.half_area())
}

fn widen(binary: &[Binary]) -> Tree {
    let mut sources = vec![0];
    let mut nodes = Vec::new();
    while let Some(&source) = sources.get(nodes.len()) {
        let mut children = Children([NO_CHILD; LANES]);
        for (child, member) in children.0.iter_mut().zip(gather(binary, source)) {
            *child = binary[member].link;
            if *child < LEAF {
                *child = sources.len() as u32;
                sources.push(member);
            }
        }
        nodes.push(children);
    }
    Tree { nodes }
}

/// The children of the wide node that stands for `root`. The largest subtree is opened first. One that would fit in a
/// node of its own is opened only as a whole, since opening it in part leaves nodes that are nearly empty.
fn gather(binary: &[Binary], root: usize) -> Vec<usize> {
    let mut members = vec![root];
    loop {
        let room = LANES - members.len();
        let opens = |&at: &usize| match binary[members[at]].leaves {
            1 => false,
            leaves @ ..=LANES => leaves <= room + 1,
            _ => room > 0,
        };
        let rank = |at: usize| (binary[members[at]].leaves > LANES, binary[members[at]].area.to_bits());
        let Some(at) = (0..members.len()).filter(opens).max_by_key(|&at| rank(at)) else { return members };
        let mut opened = vec![members.swap_remove(at)];
        let whole = binary[opened[0]].leaves <= LANES;
        while let Some(node) = opened.pop() {
            match binary[node].link as usize {
                _ if binary[node].leaves == 1 => members.push(node),
                first if whole => opened.extend([first, first + 1]),
                first => members.extend([first, first + 1]),
            }
        }
    }
}
