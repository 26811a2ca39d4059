//! Open surfaces: sheets, and the ways to trim, hem, mirror and sew them.

use std::collections::BTreeSet;
use std::f32::consts::TAU;

use glam::{Vec2, Vec3};

use super::surface::{Face, Paint, Point, Surface};
use crate::spline::mix;

/// A point this near to the middle plane is on it. Metres.
const ON_MIDDLE: f32 = 0.0012;

impl Surface {
    pub fn push(&mut self, place: Vec3) -> u32 {
        self.points.push(Point::new(place, Vec3::ZERO));
        self.points.len() as u32 - 1
    }

    /// Adds a quad whose corners go counter-clockwise, split along its shorter diagonal. Corners may repeat.
    pub fn quad(&mut self, mut corners: [u32; 4], paint: impl Into<Paint>) {
        let ([a, b, c, d], paint) = (corners.map(|at| self.points[at as usize].place()), paint.into());
        if b.distance_squared(d) < a.distance_squared(c) {
            corners.rotate_left(1);
        }
        let [a, b, c, d] = corners;
        let halves = [[a, b, c], [a, c, d]].into_iter().filter(|[a, b, c]| a != b && b != c && a != c);
        self.faces.extend(halves.map(|corners| Face { corners, paint, is_rim: false }));
    }

    /// Joins a ring to the next, which lies inside it when both are seen to go counter-clockwise.
    pub fn band(&mut self, outer: &[u32], inner: &[u32], paint: impl Into<Paint>) {
        let paint = paint.into();
        for (at, next) in (0..outer.len()).map(|at| (at, (at + 1) % outer.len())) {
            self.quad([outer[at], outer[next], inner[next], inner[at]], paint);
        }
    }

    /// A sheet over rows of equally many points. Seen from outside, rows run to the right and follow upward.
    pub fn sheet(rows: &[Vec<Vec3>], is_tube: bool, paint: impl Fn(usize, usize) -> Paint) -> Self {
        let (mut surface, across) = (Self::default(), rows[0].len());
        surface.points.extend(rows.iter().flatten().map(|&place| Point::new(place, Vec3::ZERO)));
        for (row, step) in (1..rows.len()).flat_map(|row| (0..across - usize::from(!is_tube)).map(move |at| (row, at)))
        {
            let corners = [(row - 1, step), (row - 1, step + 1), (row, step + 1), (row, step)];
            surface.quad(corners.map(|(row, step)| (row * across + step % across) as u32), paint(row - 1, step));
        }
        surface.smooth();
        surface
    }

    /// The normals that the faces give their points at these places.
    pub fn normals_at(&self, places: &[Vec3]) -> Vec<Vec3> {
        let mut sums = vec![Vec3::ZERO; places.len()];
        for face in &self.faces {
            let [a, b, c] = face.corners.map(|corner| places[corner as usize]);
            // Dividing by the longest side keeps a large face from outweighing its small neighbours.
            let longest = a.distance_squared(b).max(b.distance_squared(c)).max(c.distance_squared(a));
            let normal = (b - a).cross(c - a) / longest.max(1e-12);
            face.corners.iter().for_each(|&corner| sums[corner as usize] += normal);
        }
        sums.into_iter().map(|sum| sum.normalize_or(Vec3::Z)).collect()
    }

    /// Takes the normals from the faces.
    pub fn smooth(&mut self) {
        let normals = self.normals_at(&self.points.iter().map(Point::place).collect::<Vec<_>>());
        self.points.iter_mut().zip(normals).for_each(|(point, normal)| point.normal = normal);
    }

    /// The edges that only one face has, in that face's direction.
    pub fn border(&self) -> Vec<[u32; 2]> {
        let edges = |face: &Face| [0, 1, 2].map(|edge| [face.corners[edge], face.corners[(edge + 1) % 3]]);
        let mut all: Vec<_> = self.faces.iter().flat_map(edges).collect();
        let key = |[a, b]: &[u32; 2]| (*a.min(b), *a.max(b));
        all.sort_unstable_by_key(key);
        all.chunk_by(|a, b| key(a) == key(b)).filter(|same| same.len() == 1).map(|same| same[0]).collect()
    }

    /// Drops what lies outside a region, which is negative inside.
    pub fn keep(&mut self, region: impl Fn(Vec3) -> f32) {
        let mut inside = self.cut(region).into_iter();
        self.faces.retain(|_| inside.next() == Some(true));
        let (mut kept, points) = (vec![None; self.points.len()], std::mem::take(&mut self.points));
        for corner in self.faces.iter_mut().flat_map(|face| &mut face.corners) {
            *corner = *kept[*corner as usize].get_or_insert_with(|| {
                self.points.push(points[*corner as usize]);
                self.points.len() as u32 - 1
            });
        }
    }

    /// Completes a left half with its mirror image. They share the points on the middle plane.
    pub fn mirror(&mut self) {
        let count = self.points.len();
        let image = |at: usize| {
            let point = &mut self.points[at];
            let is_shared = point.base.x < ON_MIDDLE;
            let mut image = if is_shared { None } else { Some(*point) };
            let changed = image.as_mut().unwrap_or(point);
            for each in [&mut changed.base, &mut changed.lift, &mut changed.normal] {
                each.x = if is_shared { 0.0 } else { -each.x };
            }
            changed.normal = changed.normal.normalize_or(Vec3::Z);
            self.points.extend(image);
            (if is_shared { at } else { self.points.len() - 1 }) as u32
        };
        let images: Vec<_> = (0..count).map(image).collect();
        self.faces.retain(|face| face.corners.iter().any(|&corner| images[corner as usize] != corner));
        let flipped = |face: &Face| Face { corners: [0, 2, 1].map(|at| images[face.corners[at] as usize]), ..*face };
        self.faces.extend(self.faces.iter().map(flipped).collect::<Vec<_>>());
    }

    /// Gives every open edge a thickness: a wall that turns in by `depth`.
    pub fn hem(&mut self, depth: impl Fn(Vec3) -> f32) {
        let border: BTreeSet<_> = self.border().into_iter().collect();
        let mut turned = vec![None; self.points.len()];
        for face in self.faces.clone() {
            let edges = [0, 1, 2].map(|edge| [face.corners[edge], face.corners[(edge + 1) % 3]]);
            for [a, b] in edges.into_iter().filter(|edge| border.contains(edge)) {
                let [c, d] = [a, b].map(|end| {
                    *turned[end as usize].get_or_insert_with(|| {
                        let point = self.points[end as usize];
                        let lift = -point.normal * depth(point.base);
                        self.points.push(Point { lift, tint: point.tint * 0.7, normal: point.normal * 1e-6, ..point });
                        self.points.len() as u32 - 1
                    })
                });
                let [from, to] = [a, b].map(|end| self.points[end as usize]);
                let outward = (to.base - from.base).cross(from.normal);
                [c, d].into_iter().for_each(|end| self.points[end as usize].normal += outward);
                self.faces.extend([[b, a, c], [b, c, d]].map(|corners| Face { corners, is_rim: false, ..face }));
            }
        }
    }

    /// Closes the gap between the two open loops that lie within `reach` of a centre, round an axis.
    pub fn sew(&mut self, centre: Vec3, axis: Vec3, reach: f32, paint: Paint) {
        let (u, v) = axis.any_orthonormal_pair();
        let from_centre = |at: u32| self.points[at as usize].base - centre;
        let turn = |at: u32| libm::atan2f(from_centre(at).dot(v), from_centre(at).dot(u));
        let border: Vec<_> = self.border().into_iter().filter(|edge| from_centre(edge[0]).length() < reach).collect();
        let is_forward = |[a, b]: [u32; 2]| from_centre(a).cross(from_centre(b)).dot(axis) > 0.0;
        // The two loops run opposite ways. Each edge gets a triangle to the latest point of the other loop.
        let mut steps: Vec<_> = border.iter().map(|&edge| (is_forward(edge), edge)).collect();
        let end = |&(is_forward, edge): &(bool, [u32; 2])| edge[usize::from(is_forward)];
        let middle = |[a, b]: [u32; 2]| turn(a) + walla_base::math::wrap_angle(turn(b) - turn(a)) / 2.0;
        steps.sort_by(|a, b| middle(a.1).rem_euclid(TAU).total_cmp(&middle(b.1).rem_euclid(TAU)));
        let mut latest = [0; 2];
        steps.iter().for_each(|step| latest[usize::from(step.0)] = end(step));
        for step @ (is_forward, [a, b]) in steps {
            self.faces.push(Face { corners: [b, a, latest[usize::from(!is_forward)]], paint, is_rim: false });
            latest[usize::from(is_forward)] = end(&step);
        }
    }

    /// Gives every point the UV of its place.
    pub fn project(&mut self, uv: impl Fn(Vec3) -> Vec2) {
        self.points.iter_mut().for_each(|point| point.uv = uv(point.place()));
    }

    /// Gives UVs to a sheet or a loft with rows of `across` points. v goes evenly from `first` to `last` over the rows.
    pub fn combed(mut self, across: usize, [first, last]: [f32; 2]) -> Self {
        let rows = self.points.len() / across;
        let (grid, ends) = self.points.split_at_mut(rows * across);
        // A loft's ends lie half a row beyond its rings, so that v changes over its caps too.
        let beyond = if ends.is_empty() { 0.0 } else { 0.5 };
        for (at, point) in grid.iter_mut().enumerate() {
            let share = ((at / across) as f32 + beyond) / ((rows - 1) as f32 + 2.0 * beyond);
            point.uv = Vec2::new((at % across) as f32 / (across - 1) as f32, mix(first, last, share));
        }
        ends.iter_mut().zip([first, last]).for_each(|(end, v)| end.uv = Vec2::new(0.5, v));
        self
    }

    /// Multiplies the tint of every point by what its place gives.
    pub fn shade(&mut self, tint: impl Fn(Vec3) -> Vec3) {
        self.points.iter_mut().for_each(|point| point.tint *= tint(point.base));
    }
}
