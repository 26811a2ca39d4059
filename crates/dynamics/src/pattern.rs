//! Lays chains on a mesh: where their nodes rest, and which nodes move each vertex.

use std::f32::consts::{PI, TAU};

use glam::{Vec2, Vec3};
use walla_base::math::{ease, wrap_angle};
use walla_geom::{Aabb, BoxTree};

/// Cloth that leaves a wider gap than this round its wearer is open there. Radians.
const OPENING: f32 = 0.5;
/// Two strands are no nearer than this share of the length of the hair, or they would part a ponytail.
const PARTING: f32 = 0.3;
/// Each triangle is looked at in this many rows of points, as its corners alone may be far from any node.
const SAMPLED: usize = 4;

/// The part of a mesh that hangs loose.
pub(crate) struct Piece<'a> {
    pub points: &'a [Vec3],
    pub triangles: Vec<[u32; 3]>,
    /// Whether each point is of it.
    pub is_of: Vec<bool>,
}

/// Chains on a piece.
#[derive(Clone)]
pub(crate) struct Pattern {
    pub chains: usize,
    pub is_closed: bool,
    /// In rows, from the roots.
    pub nodes: Vec<Vec3>,
    /// For each, how far the mesh lies inside the sheet of nodes there.
    pub depths: Vec<f32>,
    /// For each point of the mesh, its nodes and their weights. What those lack of 1 stays with the body.
    pub weights: Vec<Vec<(usize, f32)>>,
}

impl Piece<'_> {
    fn own(&self) -> impl Iterator<Item = Vec3> + Clone {
        self.points.iter().zip(&self.is_of).filter(|own| *own.1).map(|own| *own.0)
    }

    fn samples(&self) -> Vec<Vec3> {
        let shares = (0..SAMPLED).flat_map(|row| (0..SAMPLED - row).map(move |at| Vec2::new(row as f32, at as f32)));
        let inside = self.triangles.iter().flat_map(|corners| {
            let [a, b, c] = corners.map(|at| self.points[at as usize]);
            let at = move |share: Vec2| a + ((b - a) * (share.x + 0.33) + (c - a) * (share.y + 0.33)) / SAMPLED as f32;
            shares.clone().map(at)
        });
        inside.chain(self.own()).collect()
    }

    /// A sheet, from a chart that gives a point's chain, its row and its height over the chart, and from its inverse.
    fn sheet(
        &self,
        ([chains, rows], is_closed): ([usize; 2], bool),
        chart: impl Fn(Vec3) -> Vec3,
        unchart: impl Fn(Vec3) -> Vec3,
    ) -> Pattern {
        let charted: Vec<Vec3> = self.samples().into_iter().map(&chart).collect();
        let aside =
            |steps: f32| if is_closed { steps - (steps / chains as f32).round() * chains as f32 } else { steps };
        let node = |at: usize| {
            let cell = Vec2::new((at % chains) as f32, (at / chains) as f32);
            let apart = |own: &Vec3| Vec2::new(aside(own.x - cell.x), 2.0 * (own.y - cell.y)).length_squared();
            let nearest = charted.iter().map(apart).fold(f32::MAX, f32::min);
            let near = charted.iter().filter(|own| apart(own) < nearest + 0.5).map(|own| own.z);
            let height = near.clone().sum::<f32>() / near.clone().count().max(1) as f32;
            (unchart(cell.extend(height)), height - near.fold(height, f32::min))
        };
        let weights = self.points.iter().zip(&self.is_of).map(|(&point, &is_of)| {
            let Vec3 { x, y, .. } = chart(point);
            let x = if is_closed { x.rem_euclid(chains as f32) } else { x.clamp(0.0, (chains - 1) as f32) };
            let pair = [(x as usize % chains, 1.0 - x.fract()), ((x as usize + 1) % chains, x.fract())];
            pair.into_iter()
                .filter(|_| is_of)
                .flat_map(|(chain, share)| along([chains, rows], chain, y, share))
                .collect()
        });
        let (nodes, depths) = (0..chains * rows).map(node).unzip();
        Pattern { chains, is_closed, nodes, depths, weights: weights.collect() }
    }

    /// Chains round an axis, from the level of `top` on along it. None if too little lies that way.
    pub fn round(&self, [chains, rows]: [usize; 2], top: Vec3, axis: Vec3, least_radius: f32) -> Option<Pattern> {
        let front = Vec3::Z.reject_from(axis).try_normalize().unwrap_or(Vec3::X);
        let polar = |point: Vec3| {
            let (from, side) = (point - top, front.cross(axis));
            Vec3::new(libm::atan2f(from.dot(side), from.dot(front)), from.dot(axis), from.reject_from(axis).length())
        };
        let below: Vec<Vec3> = self.samples().into_iter().map(polar).filter(|own| own.y > 0.0).collect();
        let length = below.iter().map(|own| own.y).fold(0.0, f32::max);
        let mut angles: Vec<f32> = below.iter().filter(|own| own.y > 0.3 * length).map(|own| own.x).collect();
        angles.sort_by(f32::total_cmp);
        let after = angles.iter().skip(1).copied().chain([angles.first()? + TAU]);
        let (gap, end) = after.zip(&angles).map(|(to, from)| (to - from, to)).max_by(|a, b| a.0.total_cmp(&b.0))?;
        let is_closed = gap < OPENING || least_radius > 0.0;
        let (first, step) =
            if is_closed { (0.0, TAU / chains as f32) } else { (end, (TAU - gap) / (chains - 1) as f32) };
        let (middle, drop) = (0.5 * (chains - 1) as f32, length / (rows - 1) as f32);
        let chart = |point: Vec3| {
            let own = polar(point);
            Vec3::new(wrap_angle(own.x - first - middle * step) / step + middle, own.y / drop, own.z)
        };
        let unchart = |cell: Vec3| {
            let (sin, cos) = libm::sincosf(first + cell.x * step);
            top + axis * cell.y * drop + (front * cos + front.cross(axis) * sin) * cell.z.max(least_radius)
        };
        (drop > 1e-3 && gap < 1.9 * PI).then(|| self.sheet(([chains, rows], is_closed), chart, unchart))
    }

    /// Chains that run out from the side that is nearest to its holder, or furthest toward `edge`.
    pub fn flat(&self, [chains, rows]: [usize; 2], edge: Option<Vec3>, holder: &[[Vec3; 3]]) -> Option<Pattern> {
        let (room, holder) = (Aabb::around(self.own()), walla_geom::Triangles::new(holder.to_vec()));
        let from_holder = |point: Vec3| holder.nearest(point, f32::MAX).map_or(-point.y, |hit| hit.1.distance(point));
        let freedom = |point: Vec3| edge.map_or_else(|| from_holder(point), |edge| -point.dot(edge));
        let least = self.own().map(freedom).fold(f32::MAX, f32::min) + 0.03 * room.size().length();
        let held: Vec<Vec3> = self.own().filter(|&point| freedom(point) < least).collect();
        let furthest = |from: Vec3| held.iter().copied().max_by(|a, b| a.distance(from).total_cmp(&b.distance(from)));
        let corner = furthest(*held.first()?)?;
        let across = (furthest(corner)? - corner).try_normalize()?;
        let out =
            (self.own().sum::<Vec3>() / self.own().count() as f32 - corner).reject_from(across).try_normalize()?;
        let axes = glam::Mat3::from_cols(across, out, across.cross(out));
        let span = Aabb::around(self.own().map(|point| axes.transpose() * (point - corner)));
        let start = Vec3::new(span.min.x, 0.0, 0.0);
        let steps = Vec3::new(span.size().x / (chains - 1) as f32, span.max.y / (rows - 1) as f32, 1.0);
        let chart = |point: Vec3| (axes.transpose() * (point - corner) - start) / steps;
        Some(self.sheet(([chains, rows], false), chart, |cell| corner + axes * (cell * steps + start)))
    }

    /// Strands that hang from no higher than `top`. None if less than `shortest` does.
    pub fn strands(&self, [most, rows]: [usize; 2], top: f32, shortest: f32) -> Option<Pattern> {
        let below: Vec<Vec3> = self.samples().into_iter().filter(|point| point.y < top).collect();
        let room = Aabb::around(below.iter().copied());
        let flat = |point: Vec3| Vec2::new(point.x, point.z);
        let mut seeds = vec![flat(*below.iter().find(|point| point.y == room.min.y && room.size().y > shortest)?)];
        let nearest = |seeds: &[Vec2], point: Vec3| {
            let all = seeds.iter().map(|seed| seed.distance(flat(point))).enumerate();
            all.min_by(|a, b| a.1.total_cmp(&b.1)).unwrap_or_default()
        };
        // Where hair starts at one level, only what reaches well down from there has a strand.
        let long: Vec<Vec3> =
            below.iter().copied().filter(|own| top > room.max.y + shortest || own.y < room.centre().y).collect();
        while seeds.len() < most {
            let far = long.iter().map(|&own| (own, nearest(&seeds, own).1)).max_by(|a, b| a.1.total_cmp(&b.1))?;
            if far.1 < (PARTING * room.size().y).clamp(shortest, 1.4 * shortest) {
                break;
            }
            seeds.push(flat(far.0));
        }
        let strand = |index: usize| {
            let own: Vec<Vec3> = below.iter().copied().filter(|&point| nearest(&seeds, point).0 == index).collect();
            let span = Aabb::around(own.iter().copied());
            let (high, drop) = (span.max.y, span.size().y.max(shortest) / (rows - 1) as f32);
            let node = |row: usize| {
                let y = high - drop * row as f32;
                let near = own.iter().map(|point| (point.y - y).abs()).fold(f32::MAX, f32::min) + 0.5 * drop;
                Aabb::around(own.iter().copied().filter(|point| (point.y - y).abs() < near)).centre().with_y(y)
            };
            (0..rows).map(node).collect::<Vec<_>>()
        };
        let (strands, chains): (Vec<_>, _) = ((0..seeds.len()).map(strand).collect(), seeds.len());
        let weights = self.points.iter().zip(&self.is_of).map(|(&point, &is_of)| {
            let pull = |(chain, own): (usize, &Vec<Vec3>)| {
                let row = (own[0].y - point.y) / (own[0].y - own[1].y);
                let near = own[(row.max(0.0).round() as usize).min(rows - 1)];
                (chain, row, (flat(near).distance_squared(flat(point)) + 0.1 * shortest * shortest).powi(-2))
            };
            let mut pulls: Vec<_> = strands.iter().enumerate().filter(|_| is_of).map(pull).collect();
            pulls.sort_by(|a, b| b.2.total_cmp(&a.2));
            // Less the next one's pull, a strand's weight is 0 as it gives way to that one.
            let next = 0.999 * pulls.get(2).map_or(0.0, |own| own.2);
            let sum: f32 = pulls.iter().take(2).map(|own| own.2 - next).sum();
            pulls.iter().take(2).flat_map(|own| along([chains, rows], own.0, own.1, (own.2 - next) / sum)).collect()
        });
        let nodes: Vec<_> = (0..chains * rows).map(|at| strands[at % chains][at / chains]).collect();
        Some(Pattern { chains, is_closed: false, depths: vec![0.0; nodes.len()], nodes, weights: weights.collect() })
    }

    /// The middle of its points.
    pub fn middle(&self) -> Vec3 {
        Aabb::around(self.own()).centre()
    }

    /// How far along an axis from its middle it starts and ends.
    pub fn extent(&self, axis: Vec3) -> [f32; 2] {
        let middle = self.middle();
        let along = self.own().map(|point| (point - middle).dot(axis));
        [along.clone().fold(0.0, f32::min), along.fold(0.0, f32::max)]
    }

    /// Its points, and a tree over them.
    pub fn tree(&self) -> (Vec<usize>, BoxTree) {
        ((0..self.points.len()).filter(|&at| self.is_of[at]).collect(), BoxTree::of_points(self.own()))
    }
}

/// A share of a vertex, between the two nodes of a chain that are either side of its row. The root's part is left to
/// the body, and eased so that no line shows where the loose part begins.
fn along([chains, rows]: [usize; 2], chain: usize, row: f32, share: f32) -> impl Iterator<Item = (usize, f32)> {
    let row = row.clamp(0.0, (rows - 1) as f32);
    let above = (row as usize).min(rows - 2);
    let lower = if above == 0 { row.min(ease(row)) } else { row - above as f32 };
    let pair = [(above, 1.0 - lower), (above + 1, lower)].map(|(row, own)| (row * chains + chain, own * share));
    pair.into_iter().filter(move |own| own.0 >= chains && own.1 > 1e-4)
}

impl Pattern {
    /// The same chains on another shape of its mesh: each node goes as the points nearest to it have.
    pub fn carried(&self, from: &Piece, to: &[Vec3]) -> Vec<Vec3> {
        let moved = |&node: &Vec3| {
            let pulls = (0..to.len())
                .filter(|&at| from.is_of[at])
                .map(|at| (to[at] - from.points[at], (from.points[at].distance_squared(node) + 1e-4).powi(-3)));
            let (sum, total) = pulls.fold((Vec3::ZERO, 0.0), |all, own| (all.0 + own.0 * own.1, all.1 + own.1));
            node + sum / total
        };
        self.nodes.iter().map(moved).collect()
    }
}
