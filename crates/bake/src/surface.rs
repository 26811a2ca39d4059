//! Meshes as one surface, with their seams welded.

use glam::{DVec3, Vec3};
use walla_geom::{BoxTree, Mesh};

/// Points this close in every pose are one. A share of the surface's size, and far above the rounding of a file.
const SEAM: f32 = 2e-5;

/// The points that are solved for, and which of them are joined.
pub struct Surface {
    /// Where each is at rest.
    pub rest: Vec<Vec3>,
    /// For each, the first of the files' points that it stands for.
    pub sources: Vec<u32>,
    /// For each of the files' points, mesh after mesh, its own.
    pub of_source: Vec<u32>,
    /// The sides of its polygons, each once, lower point first.
    pub edges: Vec<[u32; 2]>,
    /// The mean of its points.
    pub centre: Vec3,
    /// Their root mean square distance from it, above zero.
    pub size: f32,
    starts: Vec<u32>,
    neighbours: Vec<u32>,
}

/// The mean of some points, and their root mean square distance from it.
pub fn spread_of(points: &[Vec3]) -> (Vec3, f32) {
    let count = points.len().max(1) as f64;
    let centre = points.iter().map(|point| point.as_dvec3()).sum::<DVec3>() / count;
    let squares: f64 = points.iter().map(|point| point.as_dvec3().distance_squared(centre)).sum();
    (centre.as_vec3(), ((squares / count).sqrt() as f32).max(1e-12))
}

/// The sides of meshes' polygons, as their files number the points, mesh after mesh. Shared sides come twice.
pub(crate) fn sides<'a>(meshes: impl IntoIterator<Item = &'a Mesh>) -> Vec<[u32; 2]> {
    let (mut all, mut first) = (Vec::new(), 0);
    for outlines in meshes.into_iter().map(Mesh::outlines) {
        for corners in outlines.runs().map(|run| &outlines.corners[run]) {
            let ends = corners.iter().zip(corners.iter().cycle().skip(1));
            all.extend(ends.map(|(&from, &to)| [from, to].map(|vertex| first + outlines.point_of(vertex))));
        }
        first += outlines.points;
    }
    all
}

impl Surface {
    /// Welds the points that lie together at rest and in all the poses, so closed lips stay apart. Points that `differ`
    /// in some other way do too.
    pub fn new(meshes: &[&Mesh], poses: &[Vec<Vec3>], differ: impl Fn(usize, usize) -> bool) -> Self {
        let points: Vec<Vec3> = meshes.iter().flat_map(|mesh| mesh.points()).copied().collect();
        let ((centre, size), tree) = (spread_of(&points), BoxTree::of_points(points.iter().copied()));
        let reach = (SEAM * size).powi(2);
        let (mut sources, mut of_source) = (Vec::new(), Vec::<u32>::new());
        for (at, &point) in points.iter().enumerate() {
            let mut first = at;
            tree.near(point, reach, |other| {
                let meet = |pose: &Vec<Vec3>| pose[at].distance_squared(pose[other]) <= reach;
                if other < first && meet(&points) && poses.iter().all(meet) && !differ(at, other) {
                    first = other;
                }
                reach
            });
            of_source.push(if first < at { of_source[first] } else { sources.len() as u32 });
            sources.extend((first == at).then_some(at as u32));
        }
        let welded = sides(meshes.iter().copied()).into_iter().map(|ends| ends.map(|end| of_source[end as usize]));
        let mut links: Vec<_> = welded.filter(|[a, b]| a != b).flat_map(|[a, b]| [[a, b], [b, a]]).collect();
        links.sort_unstable();
        links.dedup();
        let start = |point: u32| links.partition_point(|link| link[0] < point) as u32;
        Self {
            rest: sources.iter().map(|&at| points[at as usize]).collect(),
            starts: (0..=sources.len() as u32).map(start).collect(),
            neighbours: links.iter().map(|link| link[1]).collect(),
            edges: links.iter().copied().filter(|[a, b]| a < b).collect(),
            sources,
            of_source,
            centre,
            size,
        }
    }

    /// The points that share an edge with one.
    #[inline]
    pub fn neighbours(&self, point: usize) -> impl ExactSizeIterator<Item = usize> + Clone {
        self.neighbours[self.starts[point] as usize..self.starts[point + 1] as usize].iter().map(|&at| at as usize)
    }
}
