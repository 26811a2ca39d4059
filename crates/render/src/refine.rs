//! Finer meshes for what is near the camera: each step cuts every triangle in four. New points lie on the curve that the
//! normals of an edge's ends imply (Vlachos and others, 2001), so the old ones stay, and with them whatever is fitted to them.

use foldhash::HashMap;
use glam::{Vec2, Vec3};
use walla_geom::Mesh;

use crate::finish::Finish;
use crate::texturing::{Mapping, Spot, mixed};

/// Vertices at one place whose normals agree less than this are on a crease, which stays straight and where it is.
const SMOOTH: f32 = 0.95;

/// How one mesh's points become those of a finer one.
pub(crate) struct Refinement {
    /// How many it starts with.
    pub coarse_count: usize,
    /// The ends of the edge that each new point is on, and whether it follows the curve.
    middles: Vec<([u32; 2], bool)>,
    /// How far each point is displaced, or none.
    heights: Vec<f32>,
}

fn place(point: Vec3) -> [u32; 3] {
    (point + 0.0).to_array().map(f32::to_bits)
}

/// About where a point of a triangle is on the curved surface that its corners' normals imply, if that lies outside it.
pub(crate) fn curved(corners: [Vec3; 3], normals: [Vec3; 3], weights: Vec3) -> Vec3 {
    let (point, normals) = (mixed(corners, weights), normals.map(Vec3::normalize_or_zero));
    point + 0.5 * mixed([0, 1, 2].map(|at| normals[at] * (corners[at] - point).dot(normals[at]).max(0.0)), weights)
}

impl Refinement {
    /// The finer mesh at rest, and how to get there from any pose. Triangle `t` becomes `4t` to `4t + 3` at each step.
    pub fn new(coarse: &Mesh, (steps, is_curved): (u8, bool), finishes: &[Finish]) -> (Mesh, Self) {
        let (mut mesh, mut middles) = (Mesh { polygons: None, ..coarse.clone() }, Vec::new());
        if mesh.normals.len() != mesh.positions.len() {
            mesh.compute_normals();
        }
        let mut firsts = HashMap::default();
        for (&point, &normal) in mesh.positions.iter().zip(&mesh.normals) {
            let (first, is_crease) = firsts.entry(place(point)).or_insert((normal, false));
            *is_crease |= first.dot(normal) < SMOOTH;
        }
        let mut creases: Vec<bool> = mesh.positions.iter().map(|&point| firsts[&place(point)].1).collect();
        for _ in 0..steps {
            let mut made = HashMap::default();
            let mut middle = |a: u32, b: u32| {
                *made.entry([a.min(b), a.max(b)]).or_insert_with(|| {
                    let ends = [a, b].map(|end| creases[end as usize]);
                    middles.push(([a, b], is_curved && ends == [false; 2]));
                    creases.push(ends == [true; 2]);
                    creases.len() as u32 - 1
                })
            };
            let cut = |&[a, b, c]: &[u32; 3]| {
                let (ab, bc, ca) = (middle(a, b), middle(b, c), middle(c, a));
                [[a, ab, ca], [ab, b, bc], [bc, c, ca], [ab, bc, ca]]
            };
            mesh.triangles = mesh.triangles.iter().flat_map(cut).collect();
            mesh.pieces.iter_mut().for_each(|own| own.triangles = 4 * own.triangles.start..4 * own.triangles.end);
        }
        for ends in middles.iter().map(|middle| middle.0.map(|end| end as usize)) {
            mesh.uvs.extend(mesh.uvs.get(ends[1]).map(|&uv| uv.midpoint(mesh.uvs[ends[0]])));
            mesh.colors.extend(mesh.colors.get(ends[1]).map(|&color| color.midpoint(mesh.colors[ends[0]])));
        }
        let mut refinement = Self { coarse_count: mesh.positions.len(), middles, heights: Vec::new() };
        refinement.apply(0, &mut mesh.positions, &mut mesh.normals);
        refinement.heights = heights(&mesh, &creases, finishes);
        refinement.displace(&mut mesh.positions, &mesh.normals);
        (mesh, refinement)
    }

    /// The coarse points and normals are those from `first` on, and the rest are added after them.
    pub fn apply(&self, first: usize, points: &mut Vec<Vec3>, normals: &mut Vec<Vec3>) {
        normals[first..].iter_mut().for_each(|normal| *normal = normal.normalize_or_zero());
        for &(ends, is_curved) in &self.middles {
            let [(a, m), (b, n)] = ends.map(|end| (points[first + end as usize], normals[first + end as usize]));
            let bulge = if is_curved { (m * (a - b).dot(m) + n * (b - a).dot(n)) * 0.125 } else { Vec3::ZERO };
            points.push(a.midpoint(b) + bulge);
            normals.push((m + n).normalize_or_zero());
        }
        self.displace(&mut points[first..], &normals[first..]);
    }

    fn displace(&self, points: &mut [Vec3], normals: &[Vec3]) {
        points
            .iter_mut()
            .zip(normals)
            .zip(&self.heights)
            .for_each(|((point, normal), height)| *point += normal * height);
    }
}

/// The mean of what the triangles at each vertex's place ask for, so that no seam opens.
fn heights(mesh: &Mesh, creases: &[bool], finishes: &[Finish]) -> Vec<f32> {
    let finish_of = |material: u32| &finishes[(material as usize).min(finishes.len() - 1)];
    if mesh.pieces.iter().all(|piece| finish_of(piece.material).displacement().is_none()) {
        return Vec::new();
    }
    let mut sums = HashMap::<_, Vec2>::default();
    for (finish, at) in mesh.pieces.iter().flat_map(|own| own.triangles.clone().map(|at| (finish_of(own.material), at)))
    {
        let ids = mesh.triangles[at as usize].map(|id| id as usize);
        let (corners, uvs) =
            (ids.map(|id| mesh.positions[id]), ids.map(|id| mesh.uvs.get(id).copied().unwrap_or_default()));
        for (corner, weights) in corners.into_iter().zip(Vec3::AXES) {
            let spot = Spot {
                corners,
                uvs,
                weights,
                rest: corners,
                normal: Vec3::Y,
                width: 0.7 * corners[0].distance(corners[1]),
            };
            let both = finish.detailing.as_deref().zip(finish.displacement());
            let height =
                both.map_or(0.0, |(own, (image, height))| (Mapping::new(own, &spot).read(image).x - 0.5) * height);
            *sums.entry(place(corner)).or_default() += Vec2::new(height, 1.0);
        }
    }
    let mean = |point: Vec3| sums.get(&place(point)).map_or(0.0, |sum| sum.x / sum.y);
    mesh.positions.iter().zip(creases).map(|(&point, &is_crease)| if is_crease { 0.0 } else { mean(point) }).collect()
}
