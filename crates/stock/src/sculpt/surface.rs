//! A surface that is being dressed: regions are cut out along exact borders, painted and raised.

use std::collections::BTreeMap;

use glam::{Vec2, Vec3};
use walla_geom::{Mesh, MeshPiece};

use super::field::crossing;

/// A border strays no further than this from its region's outline. Metres.
const BORDER_SLACK: f32 = 0.0028;
/// A point this near to a border is on it, which spares a sliver. Metres.
const SNAP: f32 = 0.0007;

/// A person's materials in their order, and from `Fur` on an animal's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stuff {
    Skin,
    Hair,
    Top,
    Shirt,
    Trousers,
    Shoes,
    Soles,
    Accent,
    EyeWhites,
    Irises,
    Dark,
    Mouth,
    Teeth,
    Underwear,
    Coat,
    Hat,
    Frames,
    Bag,
    Brass,
    Fur,
    /// Or antlers.
    Mane,
    Markings,
    Hooves,
    Eyes,
    Leather,
    Metal,
    Cloth,
}

/// A material, and the percentage of its colour that shows: seams and trims stay in tone whatever it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Paint(pub Stuff, pub u8);

impl From<Stuff> for Paint {
    fn from(stuff: Stuff) -> Self {
        Self(stuff, 100)
    }
}

#[derive(Clone, Copy)]
pub struct Point {
    /// Where it was before anything was raised. Regions and weights go by this, so that layers agree.
    pub base: Vec3,
    pub lift: Vec3,
    pub normal: Vec3,
    /// Multiplies its paint.
    pub tint: Vec3,
    /// On hair, v falls the way that it is combed. A surface that leaves all of these at zero has no UVs.
    pub uv: Vec2,
}

impl Point {
    pub fn new(base: Vec3, normal: Vec3) -> Self {
        Self { base, lift: Vec3::ZERO, normal, tint: Vec3::ONE, uv: Vec2::ZERO }
    }

    pub fn place(&self) -> Vec3 {
        self.base + self.lift
    }

    fn toward(self, other: Self, t: f32) -> Self {
        Self {
            base: self.base.lerp(other.base, t),
            lift: self.lift.lerp(other.lift, t),
            normal: self.normal.lerp(other.normal, t).normalize_or(self.normal),
            tint: self.tint.lerp(other.tint, t),
            uv: self.uv.lerp(other.uv, t),
        }
    }
}

#[derive(Clone, Copy)]
pub struct Face {
    pub corners: [u32; 3],
    pub paint: Paint,
    /// Whether it is on the narrow wall round a raised region.
    pub is_rim: bool,
}

#[derive(Clone, Default)]
pub struct Surface {
    pub points: Vec<Point>,
    pub faces: Vec<Face>,
}

impl Surface {
    pub fn add(&mut self, other: Self) {
        let first = self.points.len() as u32;
        self.points.extend(other.points);
        self.faces.extend(other.faces.iter().map(|face| Face { corners: face.corners.map(|at| at + first), ..*face }));
    }

    /// The surface and its mirror image.
    pub fn paired(self) -> Self {
        let mut both = Self::default();
        both.add_pair(self);
        both
    }

    /// Adds a surface and its mirror image.
    pub fn add_pair(&mut self, mut other: Self) {
        self.add(other.clone());
        for point in &mut other.points {
            [&mut point.base, &mut point.lift, &mut point.normal].into_iter().for_each(|each| each.x = -each.x);
        }
        other.faces.iter_mut().for_each(|face| face.corners.swap(1, 2));
        self.add(other);
    }

    /// A closed surface over rings of equally many points. Seen from the last ring, each goes counter-clockwise.
    /// `paint` is asked for the band before each ring, and once more for the far end.
    pub fn loft(rings: &[Vec<Vec3>], paint: impl Fn(usize) -> Paint) -> Self {
        let (count, around) = (rings.len(), rings[0].len());
        let ends = [&rings[0], &rings[count - 1]].map(|ring| ring.iter().sum::<Vec3>() / around as f32);
        let points = rings.iter().flatten().chain(&ends).map(|&point| Point::new(point, Vec3::ZERO)).collect();
        let mut surface = Self { points, faces: Vec::new() };
        let at = |ring: usize, step: usize| match ring {
            0 => count * around,
            _ if ring > count => count * around + 1,
            _ => (ring - 1) * around + step % around,
        };
        for (band, step) in (0..=count).flat_map(|band| (0..around).map(move |step| (band, step))) {
            let [a, b, c, d] = [at(band, step), at(band, step + 1), at(band + 1, step + 1), at(band + 1, step)];
            for corners in [[a, b, c], [a, c, d]].into_iter().filter(|[a, b, c]| a != b && b != c) {
                let [a, b, c] = corners.map(|corner| surface.points[corner].base);
                corners.iter().for_each(|&corner| surface.points[corner].normal += (b - a).cross(c - a));
                surface.faces.push(Face { corners: corners.map(|at| at as u32), paint: paint(band), is_rim: false });
            }
        }
        surface.points.iter_mut().for_each(|point| point.normal = point.normal.normalize_or(Vec3::Z));
        surface
    }

    /// A strand through (point, half its width), which is `flatness` times as thick along `up`.
    pub fn strand(path: &[(Vec3, f32)], up: Vec3, flatness: f32, paint: Paint) -> Self {
        let ring = |at: usize| {
            let along = (path[(at + 1).min(path.len() - 1)].0 - path[at.saturating_sub(1)].0).normalize();
            let across = up.cross(along).normalize();
            let over = along.cross(across) * flatness;
            let section = [(1.0, 0.0), (0.0, 1.0), (-1.0, 0.0), (0.0, -1.0)];
            section.map(|(x, y)| path[at].0 + (across * x + over * y) * path[at].1).to_vec()
        };
        Self::loft(&(0..path.len()).map(ring).collect::<Vec<_>>(), |_| paint)
    }

    /// Splits each edge for which `share` gives a place, in both its faces, and adds its value there to `values`.
    fn split(&mut self, values: &mut Vec<f32>, share: impl Fn([Vec3; 2], [f32; 2]) -> Option<(f32, f32)>) {
        let mut made = BTreeMap::new();
        for face in std::mem::take(&mut self.faces) {
            let middles = [0, 1, 2].map(|edge| {
                let (a, b) = (face.corners[edge] as usize, face.corners[(edge + 1) % 3] as usize);
                let ends = [a.min(b), a.max(b)];
                let (t, value) = share(ends.map(|end| self.points[end].base), ends.map(|end| values[end]))?;
                Some(*made.entry(ends).or_insert_with(|| {
                    self.points.push(self.points[ends[0]].toward(self.points[ends[1]], t));
                    values.push(value);
                    self.points.len() as u32 - 1
                }))
            });
            let first = (0..3).find(|&edge| middles[edge].is_some() && middles[(edge + 2) % 3].is_none()).unwrap_or(0);
            let [a, b, c] = [0, 1, 2].map(|step| face.corners[(first + step) % 3]);
            let parts: &[[u32; 3]] = match [0, 1, 2].map(|step| middles[(first + step) % 3]) {
                [Some(ab), Some(bc), Some(ca)] => &[[a, ab, ca], [ab, b, bc], [bc, c, ca], [ab, bc, ca]],
                [Some(ab), Some(bc), None] => &[[ab, b, bc], [a, ab, bc], [a, bc, c]],
                [Some(ab), ..] => &[[a, ab, c], [ab, b, c]],
                _ => &[[a, b, c]],
            };
            self.faces.extend(parts.iter().map(|&corners| Face { corners, ..face }));
        }
    }

    /// Splits the edges that are chosen by their ends, and gives the new points.
    pub fn halve(&mut self, is_chosen: impl Fn(Vec3, Vec3) -> bool) -> &mut [Point] {
        let count = self.points.len();
        self.split(&mut vec![0.0; count], |[a, b], _| is_chosen(a, b).then_some((0.5, 0.0)));
        &mut self.points[count..]
    }

    /// Cuts along the outline of a region, which is negative inside. Says for each face whether it is inside.
    pub fn cut(&mut self, region: impl Fn(Vec3) -> f32) -> Vec<bool> {
        let mut values: Vec<_> = self.points.iter().map(|point| region(point.base)).collect();
        for _ in 0..2 {
            self.split(&mut values, |[a, b], [near, far]| {
                let length = a.distance(b);
                if near.abs() + far.abs() > 1.1 * length || length < 4.0 * BORDER_SLACK {
                    return None;
                }
                let probe = |step: u8| (f32::from(step) / 8.0, region(a.lerp(b, f32::from(step) / 8.0)));
                if near * far < 0.0 {
                    return Some(probe(4)).filter(|(_, middle)| (middle - near.midpoint(far)).abs() > BORDER_SLACK);
                }
                // A narrow band may pass between the two ends.
                let sign = (near + far).signum();
                let deepest = (1..8).map(probe).min_by(|a, b| (a.1 * sign).total_cmp(&(b.1 * sign)));
                deepest.filter(|(_, value)| value * sign < -BORDER_SLACK)
            });
        }
        self.part(values, region)
    }

    /// The same for an outline that is nearly straight over any face, which needs fewer points.
    pub fn slice(&mut self, region: impl Fn(Vec3) -> f32) -> Vec<bool> {
        self.part(self.points.iter().map(|point| region(point.base)).collect(), region)
    }

    fn part(&mut self, mut values: Vec<f32>, region: impl Fn(Vec3) -> f32) -> Vec<bool> {
        values.iter_mut().filter(|value| value.abs() < SNAP).for_each(|value| *value = 0.0);
        self.split(&mut values, |[a, b], [near, far]| {
            let border = || if near < 0.0 { crossing(&region, a, b) } else { crossing(&region, b, a) };
            (near * far < 0.0).then(|| (border().distance(a) / a.distance(b), 0.0))
        });
        self.faces.iter().map(|face| face.corners.iter().any(|&corner| values[corner as usize] < 0.0)).collect()
    }

    /// Paints where a measure lies between two values.
    pub fn stripe(&mut self, measure: impl Fn(Vec3) -> f32, [low, high]: [f32; 2], paint: impl Into<Paint>) {
        self.slice(|point| measure(point) - low);
        let (under, paint) = (self.slice(|point| measure(point) - high), paint.into());
        for (face, _) in self.faces.iter_mut().zip(under).filter(|(_, under)| *under) {
            if face.corners.iter().any(|&corner| measure(self.points[corner as usize].base) > low + 1.5 * SNAP) {
                face.paint = paint;
            }
        }
    }

    pub fn paint(&mut self, region: impl Fn(Vec3) -> f32, paint: impl Into<Paint>) {
        let (inside, paint) = (self.cut(region), paint.into());
        self.faces.iter_mut().zip(inside).filter(|(_, inside)| *inside).for_each(|(face, _)| face.paint = paint);
    }

    /// Takes the tint off some materials. The points along their borders are parted, so that the rest keeps its own.
    pub fn clear_tint(&mut self, is_plain: impl Fn(Stuff) -> bool) {
        let mut plain = BTreeMap::new();
        for corner in self.faces.iter_mut().filter(|face| is_plain(face.paint.0)).flat_map(|face| &mut face.corners) {
            *corner = *plain.entry(*corner).or_insert_with(|| {
                self.points.push(Point { tint: Vec3::ONE, ..self.points[*corner as usize] });
                self.points.len() as u32 - 1
            });
        }
    }

    /// Paints a region and lifts it by `height`, with a rim that keeps the surface closed.
    pub fn raise(&mut self, region: impl Fn(Vec3) -> f32, paint: impl Into<Paint>, height: impl Fn(Vec3) -> f32) {
        let (inside, paint) = (self.cut(region), paint.into());
        // For each point, whether a face outside has it, and whether one inside does.
        let mut held = vec![[false; 2]; self.points.len()];
        for (face, &inside) in self.faces.iter().zip(&inside) {
            face.corners.iter().for_each(|&corner| held[corner as usize][usize::from(inside)] = true);
        }
        let mut raised: Vec<_> = (0..held.len() as u32).collect();
        for (at, [is_shared, _]) in held.iter().enumerate().filter(|(_, held)| held[1]) {
            let point = self.points[at];
            if *is_shared {
                raised[at] = self.points.len() as u32;
                self.points.push(point);
            }
            self.points[raised[at] as usize].lift += point.normal * height(point.base);
        }
        let mut shared_edges = std::collections::BTreeSet::new();
        for (face, _) in self.faces.iter_mut().zip(inside).filter(|(_, inside)| *inside) {
            for (a, b) in [0, 1, 2].map(|edge| (face.corners[edge], face.corners[(edge + 1) % 3])) {
                if (held[a as usize][0] && held[b as usize][0]) && !shared_edges.remove(&(b, a)) {
                    shared_edges.insert((a, b));
                }
            }
            *face = Face { corners: face.corners.map(|corner| raised[corner as usize]), paint, ..*face };
        }
        for (a, b) in shared_edges {
            let (c, d) = (raised[b as usize], raised[a as usize]);
            self.faces.extend([[a, b, c], [a, c, d]].map(|corners| Face { corners, paint, is_rim: true }));
        }
    }

    /// The mesh, with vertices parted between paints, and the point that each vertex came from.
    pub fn into_mesh(mut self, name: &str) -> (Mesh, Vec<usize>) {
        self.faces.sort_by_key(|face| face.paint);
        let (mut mesh, mut sources) = (Mesh { name: name.to_owned(), ..Mesh::default() }, Vec::new());
        let place = |corner: u32| self.points[corner as usize].base + self.points[corner as usize].lift;
        let mut rims = vec![Vec3::ZERO; self.points.len()];
        for face in self.faces.iter().filter(|face| face.is_rim) {
            let [a, b, c] = face.corners.map(place);
            face.corners.iter().for_each(|&corner| rims[corner as usize] += (b - a).cross(c - a));
        }
        let mut made = vec![[None; 2]; self.points.len()];
        for run in self.faces.chunk_by(|a, b| a.paint.0 == b.paint.0) {
            let start = mesh.triangles.len() as u32;
            for face in run {
                let vertex = |corner: u32| {
                    let (at, point) = (corner as usize, self.points[corner as usize]);
                    let slot = &mut made[at][usize::from(face.is_rim)];
                    if let Some((_, vertex)) = slot.filter(|(paint, _)| *paint == face.paint) {
                        return vertex;
                    }
                    let rim = if face.is_rim { rims[at].normalize_or_zero() * 1.5 } else { Vec3::ZERO };
                    mesh.positions.push(place(corner));
                    mesh.normals.push((point.normal + rim).normalize());
                    mesh.colors.push(point.tint * f32::from(face.paint.1) / 100.0);
                    sources.push(at);
                    slot.insert((face.paint, sources.len() as u32 - 1)).1
                };
                let corners = face.corners.map(vertex);
                mesh.triangles.push(corners);
            }
            mesh.pieces
                .push(MeshPiece { triangles: start..mesh.triangles.len() as u32, material: run[0].paint.0 as u32 });
        }
        if self.points.iter().any(|point| point.uv != Vec2::ZERO) {
            mesh.uvs = sources.iter().map(|&source| self.points[source].uv).collect();
        }
        (mesh, sources)
    }
}
