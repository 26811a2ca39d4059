//! Builds objects from blocks, turned shapes and flat panels.

use std::collections::BTreeMap;
use std::f32::consts::TAU;

use glam::{Affine3A, Quat, Vec2, Vec3};
use walla_geom::{Mesh, MeshPiece};

use super::finishes::Finish;

/// A turned shape is smooth where its outline bends by less than this, as a cosine.
const CREASE: f32 = 0.75;

/// A corner of a face, in the mason's present space.
#[derive(Clone, Copy)]
pub struct Corner {
    pub position: Vec3,
    pub normal: Vec3,
    /// In metres along the surface.
    pub uv: Vec2,
}

/// One object that is being built.
#[derive(Default)]
pub struct Mason {
    mesh: Mesh,
    triangles: BTreeMap<u32, Vec<[u32; 3]>>,
    world_from_local: Affine3A,
}

impl Mason {
    /// Builds in a space that is moved to `origin` and turned by `heading` radians.
    pub fn at(&mut self, origin: Vec3, heading: f32, build: impl FnOnce(&mut Self)) {
        self.placed(origin, Quat::from_rotation_y(heading), build);
    }

    pub fn placed(&mut self, origin: Vec3, turn: Quat, build: impl FnOnce(&mut Self)) {
        let outer = self.world_from_local;
        self.world_from_local = outer * Affine3A::from_rotation_translation(turn, origin);
        build(self);
        self.world_from_local = outer;
    }

    fn vertex(&mut self, finish: Finish, corner: Corner) -> u32 {
        self.mesh.positions.push(self.world_from_local.transform_point3(corner.position));
        self.mesh.normals.push(self.world_from_local.transform_vector3(corner.normal).normalize());
        self.mesh.uvs.push(corner.uv / finish.tile());
        self.mesh.positions.len() as u32 - 1
    }

    /// A convex face whose corners go counter-clockwise.
    pub fn face(&mut self, finish: Finish, corners: impl IntoIterator<Item = Corner>) {
        let ids: Vec<_> = corners.into_iter().map(|corner| self.vertex(finish, corner)).collect();
        let fan = ids[1..].windows(2).map(|pair| [ids[0], pair[0], pair[1]]);
        self.triangles.entry(finish.index()).or_default().extend(fan);
    }

    /// A flat convex face. Its texture runs level.
    pub fn panel(&mut self, finish: Finish, points: &[Vec3]) {
        let normal = (points[1] - points[0]).cross(points[2] - points[0]).normalize();
        let level = Vec3::Y.cross(normal).normalize_or(Vec3::X);
        let uv = |point: Vec3| Vec2::new(point.dot(level), point.dot(normal.cross(level)));
        self.face(finish, points.iter().map(|&position| Corner { position, normal, uv: uv(position) }));
    }

    /// A convex outline in x and y, counter-clockwise from the front, drawn out from `back` to `front` in z.
    pub fn prism(&mut self, finish: Finish, outline: &[Vec2], [back, front]: [f32; 2]) {
        self.panel(finish, &outline.iter().map(|point| point.extend(front)).collect::<Vec<_>>());
        self.panel(finish, &outline.iter().rev().map(|point| point.extend(back)).collect::<Vec<_>>());
        for (a, b) in outline.iter().zip(outline.iter().cycle().skip(1)) {
            self.panel(finish, &[a.extend(back), b.extend(back), b.extend(front), a.extend(front)]);
        }
    }

    /// A block between two values on each axis.
    pub fn block(&mut self, finish: Finish, [left, right]: [f32; 2], [low, high]: [f32; 2], z: [f32; 2]) {
        self.prism(finish, &[(left, low), (right, low), (right, high), (left, high)].map(Vec2::from), z);
    }

    /// A rectangle that faces +Z.
    pub fn sheet(&mut self, finish: Finish, [left, right]: [f32; 2], [low, high]: [f32; 2], z: f32) {
        self.panel(finish, &[(left, low, z), (right, low, z), (right, high, z), (left, high, z)].map(Vec3::from));
    }

    /// Turns an outline of (radius, height) about Y, from the bottom up. With eight sides or fewer it has facets.
    pub fn turned(&mut self, finish: Finish, sides: usize, outline: &[(f32, f32)]) {
        let outward = |span: usize| {
            let (a, b) = (outline.get(span)?, outline.get(span + 1)?);
            Some(Vec2::new(b.1 - a.1, a.0 - b.0).normalize())
        };
        for (span, side) in (0..outline.len() - 1).flat_map(|span| (0..sides).map(move |side| (span, side))) {
            let own = outward(span).unwrap_or(Vec2::X);
            let way = |step: f32| Vec2::from_angle(TAU * (side as f32 + step - 0.5) / sides as f32);
            let corner = |(step, end): (f32, usize)| {
                let beside = outward((span + 2 * end).wrapping_sub(1)).filter(|other| other.dot(own) > CREASE);
                let (slope, (radius, height)) = (own + beside.unwrap_or(own), outline[span + end]);
                let (at, facing) = (way(step), way(if sides > 8 { step } else { 0.5 }));
                Corner {
                    position: Vec3::new(at.y * radius, height, at.x * radius),
                    normal: Vec3::new(facing.y * slope.x, slope.y, facing.x * slope.x),
                    uv: Vec2::new(at.perp_dot(way(0.5)) * -radius, height * own.x - radius * own.y),
                }
            };
            let has_width = |&(step, end): &(f32, usize)| step == 0.0 || outline[span + end].0 > 0.0;
            self.face(finish, [(0.0, 0), (1.0, 0), (1.0, 1), (0.0, 1)].into_iter().filter(has_width).map(corner));
        }
    }

    /// A round bar from one (point, radius) to another.
    pub fn bar(&mut self, finish: Finish, (from, start): (Vec3, f32), (to, end): (Vec3, f32)) {
        let (turn, sides) =
            (Quat::from_rotation_arc(Vec3::Y, (to - from).normalize()), if start > 0.05 { 9 } else { 4 });
        self.placed(from, turn, |mason| mason.turned(finish, sides, &[(start, 0.0), (end, from.distance(to))]));
    }

    pub fn ball(&mut self, finish: Finish, centre: Vec3, radius: f32) {
        let outline = [(0.0, -1.0), (0.59, -0.81), (0.95, -0.31), (0.95, 0.31), (0.59, 0.81), (0.0, 1.0)];
        self.at(centre, 0.0, |mason| mason.turned(finish, 9, &outline.map(|(out, up)| (out * radius, up * radius))));
    }

    pub fn finish(mut self, name: &str) -> Mesh {
        for (material, triangles) in self.triangles {
            let start = self.mesh.triangles.len() as u32;
            self.mesh.triangles.extend(triangles);
            self.mesh.pieces.push(MeshPiece { triangles: start..self.mesh.triangles.len() as u32, material });
        }
        Mesh { name: name.to_owned(), ..self.mesh }
    }
}
