//! A frame's particles as a mesh: a surface net of their field, made a brick at a time.

use std::collections::BTreeMap;

use foldhash::HashMap;
use glam::{IVec3, Vec3, Vec4};
use rayon::prelude::*;
use walla_base::math::ease_between;
use walla_geom::{Aabb, Mesh, MeshPiece};

use super::bed::{Bed, Walls};
use super::field::{Blot, CELL, NODES, Node, index};
use super::{Liquid, Parcel};

/// Cells along a side of a brick.
const BRICK: i32 = NODES - 2;
/// What is this many sizes under a floor is left out.
const BURIED: f32 = 0.1;
/// A point that is within the first of these of a wall is put the second short of it. Sizes.
const FIT: [f32; 2] = [0.3, 0.06];
/// Times that each normal is averaged with those about it, and the same for a film that is slower than so many metres a second.
const SMOOTHING: [usize; 2] = [1, 16];
const STILL: f32 = 0.6;

/// A spill on one frame. It is open where it goes into a floor.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Surface {
    /// Its triangles are in pairs, `[a, b, c]` and `[a, c, d]`.
    pub mesh: Mesh,
    /// Of each point. Metres a second.
    pub velocities: Vec<Vec3>,
    /// At each point, from 0 to 1.
    pub foam: Vec<f32>,
}

/// The point of one cell.
#[derive(Clone, Copy)]
struct Point {
    cell: IVec3,
    /// In sizes.
    position: Vec3,
    /// The middle of the particles that made it, in sizes.
    anchor: Vec3,
    carried: Vec4,
    gap: f32,
    /// Whether it is a film's.
    lies: bool,
    is_buried: bool,
}

/// The mean of where the surface crosses a cell's edges. The cell is counted from the brick's `first` node.
fn point(brick: &[Node], levels: &[f32], first: IVec3, cell: IVec3) -> Point {
    let (mut gap, mut inward) = (0.0, Vec3::ZERO);
    let corner = |at: i32| IVec3::new(at & 1, at >> 1 & 1, at >> 2);
    let (mut sum, mut count, mut carried, mut weight) = (Vec3::ZERO, 0.0, Vec4::ZERO, 1e-12);
    for (from, to) in (0..8).flat_map(|at| [1, 2, 4].map(|axis| (at, at | axis))).filter(|(from, to)| from != to) {
        let ends = [from, to].map(|at| index(cell + corner(at)));
        let [a, b] = ends.map(|at| levels[at]);
        if (a > 0.0) != (b > 0.0) {
            let along = a / (a - b);
            (sum, count) = (sum + corner(from).as_vec3().lerp(corner(to).as_vec3(), along), count + 1.0);
            for (node, share) in ends.map(|at| &brick[at]).into_iter().zip([1.0 - along, along]) {
                (carried, weight) = (carried + node.carried * share, weight + node.weight * share);
                inward += node.inward * share;
                gap += node.gap.max(1.0 - node.depth()) * share;
            }
        }
    }
    let within = sum / count;
    let height = |at: i32| Some(brick[index(cell + corner(at))].height()? + (within.y - corner(at).y as f32) * CELL);
    let height = (0..8).filter_map(height).reduce(f32::max);
    let (lies, is_buried) = (height.is_some_and(|own| own < 1.0), height.is_some_and(|own| own < -BURIED));
    Point {
        cell: first + cell,
        position: ((first + cell).as_vec3() + within) * CELL,
        anchor: ((first + cell).as_vec3() + within) * CELL + inward / weight,
        carried: carried / weight,
        gap: gap / count,
        lies,
        is_buried,
    }
}

impl Point {
    /// Brings it to the liquid's side of a wall that it is through or near.
    fn fit(&mut self, walls: &Walls, size: f32) {
        // A film's edge is under its floor, and so under the foot of a wall.
        let aim = if self.lies { self.position.with_y(self.position.y.max(self.anchor.y)) } else { self.position };
        let (way, far) = (aim - self.anchor).normalize_and_length();
        if let Some(met) = (far > 1e-3).then(|| walls.cast(self.anchor * size, way, (far + FIT[0]) * size)).flatten() {
            self.position += way * (met / size - FIT[1] - far);
        }
    }
}

/// The points of a brick, and a quad across each of its edges that the surface crosses.
fn net(first: IVec3, blots: &[&Blot]) -> (Vec<Point>, Vec<[u32; 4]>) {
    let mut brick = vec![Node::default(); NODES.pow(3) as usize];
    blots.iter().for_each(|blot| blot.add_to(&mut brick, first));
    let levels: Vec<f32> = brick.iter().map(Node::level).collect();
    let (mut points, mut quads, mut known) = (Vec::new(), Vec::new(), vec![None; brick.len()]);
    for node in (0..BRICK.pow(3)).map(|at| IVec3::new(at / BRICK % BRICK, at % BRICK, at / BRICK / BRICK) + 1) {
        let is_inside = levels[index(node)] > 0.0;
        for axis in (0..3).filter(|&axis| (levels[index(node + IVec3::AXES[axis])] > 0.0) != is_inside) {
            let (u, v) = (IVec3::AXES[(axis + 1) % 3], IVec3::AXES[(axis + 2) % 3]);
            let (u, v) = if is_inside { (u, v) } else { (v, u) };
            let quad = [node - u - v, node - v, node, node - u].map(|cell| {
                *known[index(cell)].get_or_insert_with(|| {
                    points.push(point(&brick, &levels, first, cell));
                    points.len() as u32 - 1
                })
            });
            quads.extend(quad.iter().any(|&at| !points[at as usize].is_buried).then_some(quad));
        }
    }
    (points, quads)
}

impl Surface {
    /// Of particles of a size, at a frame.
    pub fn new((parcels, size): (&[Parcel], f32), liquid: &Liquid, (bed, frame): (&Bed, i32)) -> Self {
        let blots: Vec<Blot> = parcels.par_iter().map(|own| Blot::new(own, size, bed)).collect();
        let mut bricks = BTreeMap::<[i32; 3], Vec<&Blot>>::new();
        for blot in &blots {
            let [low, high] = blot.reach();
            let [low, high] = [low - 1, high + 1].map(|node| node.div_euclid(IVec3::splat(BRICK)));
            for (x, y) in (low.x..=high.x).flat_map(|x| (low.y..=high.y).map(move |y| (x, y))) {
                (low.z..=high.z).for_each(|z| bricks.entry([x, y, z]).or_default().push(blot));
            }
        }
        let walls = bed.walls(frame.into(), Aabb::around(parcels.iter().map(|own| own.position)).grown(5.0 * size));
        let fitted = |(brick, blots): ([i32; 3], Vec<&Blot>)| {
            let (mut points, quads) = net(IVec3::from(brick) * BRICK - 1, &blots);
            points.iter_mut().for_each(|own| own.fit(&walls, size));
            (points, quads)
        };
        let nets: Vec<_> = Vec::from_iter(bricks).into_par_iter().map(fitted).collect();
        let (mut all, mut known, mut stillness) = (Self::default(), HashMap::default(), Vec::new());
        for (points, quad) in nets.iter().flat_map(|(points, quads)| quads.iter().map(move |quad| (points, quad))) {
            let [a, b, c, d] = quad.map(|at| &points[at as usize]).map(|own| {
                *known.entry(own.cell).or_insert_with(|| {
                    all.mesh.positions.push(own.position * size);
                    all.velocities.push(own.carried.truncate());
                    all.foam.push(ease_between(0.08, 1.15, (own.carried.w * liquid.foam).min(1.3) - 1.1 * own.gap));
                    stillness.push(if own.lies {
                        ease_between(STILL, 0.0, own.carried.truncate().length())
                    } else {
                        0.0
                    });
                    all.foam.len() as u32 - 1
                })
            });
            all.mesh.triangles.extend([[a, b, c], [a, c, d]]);
        }
        all.mesh.pieces = vec![MeshPiece { triangles: 0..all.mesh.triangles.len() as u32, material: 0 }];
        all.mesh.compute_normals();
        (0..SMOOTHING[1]).for_each(|round| {
            smooth_normals(&mut all.mesh, |at| if round < SMOOTHING[0] { 1.0 } else { stillness[at] })
        });
        all
    }
}

/// The quads that a surface's triangles were cut from.
pub(super) fn quads_of(mesh: &Mesh) -> impl Iterator<Item = [u32; 4]> {
    mesh.triangles.chunks_exact(2).map(|pair| [pair[0][0], pair[0][1], pair[0][2], pair[1][2]])
}

fn smooth_normals(mesh: &mut Mesh, share: impl Fn(usize) -> f32) {
    let mut sums = vec![Vec3::ZERO; mesh.normals.len()];
    for quad in quads_of(mesh) {
        let quad = quad.map(|at| at as usize);
        let sum: Vec3 = quad.iter().map(|&at| mesh.normals[at]).sum();
        quad.iter().for_each(|&at| sums[at] += sum);
    }
    for (at, (normal, sum)) in mesh.normals.iter_mut().zip(sums).enumerate() {
        *normal = normal.lerp(sum.normalize_or(*normal), share(at)).normalize_or(*normal);
    }
}
