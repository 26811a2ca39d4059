//! Grass: square patches of blades, each of which is one of a few animated blades, turned, sized and leant.

use std::f32::consts::TAU;
use std::sync::Arc;

use glam::{IVec2, Quat, UVec2, Vec2, Vec3};
use walla_base::limits::Limit;
use walla_base::math::{plan, raised};
use walla_base::{Keyed, Random, Result, Spread};
use walla_geom::{Aabb, Material, Mesh, MeshPiece, Region, along_ramp};

use crate::{Air, Ground, Tread, View, Weather};

/// The steps of a sequence of which every beginning covers a square evenly (Roberts, 2018).
const EVEN_STEPS: Vec2 = Vec2::new(0.754_877_7, 0.569_840_3);
/// A wind of this speed leans a blade of stiffness 0.5 half as far as it can go. Metres a second.
const HALF_LEAN: f32 = 7.0;
/// The furthest that a blade leans. Radians.
const FLATTEST: f32 = 1.4;
/// No blade grows on steeper ground than has this for the upward part of its normal.
const STEEPEST: f32 = 0.5;
const PATCHES: Limit = Limit { most: 2_000_000, of: "patches of grass" };

/// How a painting is laid on the ground.
#[derive(Clone, Debug)]
pub enum Projection {
    /// From above, over the box of the grass, with +X to its right and +Z at its bottom.
    Above,
    /// From a camera, over a picture of some size.
    Camera(View, [u32; 2]),
}

/// An image that colours the roots.
#[derive(Clone)]
pub struct Painting {
    /// Its width and height, neither of which is 0.
    pub size: UVec2,
    /// Linear, in reading order.
    pub pixels: Arc<[Vec3]>,
    /// How it is laid.
    pub projection: Projection,
}

/// Grass as a shot asks for it.
#[derive(Clone, Debug)]
pub struct Sowing {
    /// Its name in exports.
    pub name: String,
    /// Where it grows.
    pub region: Region,
    /// Blades to a square metre.
    pub blades: f32,
    /// The share of those that are made.
    pub density: f32,
    /// Of a blade, in metres.
    pub height: Spread,
    /// The same.
    pub width: f32,
    /// Linear. A painting multiplies it.
    pub color: Vec3,
    /// What multiplies that, at even steps from the root to the tip. At least one.
    pub ramp: Vec<Vec3>,
    /// From 0 to 1.
    pub stiffness: Keyed<f32>,
    /// What every height is multiplied by.
    pub growth: Keyed<f32>,
    /// The frame that each frame shows of the wind in it.
    pub time: Option<Keyed<f32>>,
    /// How long it takes to rise once it has been trodden. Seconds.
    pub recovery: f32,
    /// The root of all that is drawn for it.
    pub random: Random,
}

/// One blade at one moment.
#[derive(Clone, Copy, Debug)]
pub struct Blade {
    /// Its number in its patch.
    pub index: usize,
    /// Which of the animated blades it is.
    pub kind: usize,
    /// In the world.
    pub root: Vec3,
    /// world_from_blade.
    pub rotation: Quat,
    /// What multiplies the animated blade, which is 1 in width and in height.
    pub scale: Vec3,
}

struct Patch {
    cell: IVec2,
    /// The lowest and the highest of its roots.
    heights: [f32; 2],
    treads: Vec<Tread>,
}

/// Grass on its ground.
pub struct Grass {
    /// What was asked for.
    pub sowing: Sowing,
    painting: Option<Painting>,
    ground: Arc<Ground>,
    weather: Weather,
    /// The box around its region, and the side of a patch.
    extent: Aabb,
    side: f32,
    /// In the order of their cells.
    patches: Vec<Patch>,
}

impl Grass {
    /// Blades in a patch at full density.
    pub const BLADES: usize = 512;
    /// How many animated blades there are.
    pub const KINDS: usize = 8;

    /// Finds its patches. It fails if there are too many.
    pub fn new(sowing: Sowing, painting: Option<Painting>, ground: Arc<Ground>, weather: &Weather) -> Result<Self> {
        let (extent, side) = (sowing.region.shape.bounds(), (Self::BLADES as f32 / sowing.blades).sqrt());
        let [low, high] = [extent.min, extent.max].map(|corner| (plan(corner) / side).floor().as_ivec2());
        PATCHES.check((high - low + 1).as_u64vec2().element_product())?;
        let mut grass = Self { sowing, painting, ground, weather: weather.clone(), extent, side, patches: Vec::new() };
        let patch = |cell: IVec2| {
            let roots = Aabb::around((0..Self::BLADES / 8).filter_map(|index| grass.root(cell, index)));
            let heights = [roots.min.y - 0.15 * side, roots.max.y + 0.15 * side];
            (!roots.is_empty()).then_some(Patch { cell, heights, treads: Vec::new() })
        };
        let cells = (low.x..=high.x).flat_map(|x| (low.y..=high.y).map(move |z| IVec2::new(x, z)));
        grass.patches = cells.filter_map(patch).collect();
        Ok(grass)
    }

    /// How many patches it has.
    pub fn patch_count(&self) -> usize {
        self.patches.len()
    }

    /// How many blades of each are made. Those are the first ones, so a thinner meadow has the same blades.
    pub fn blades_in_patch(&self) -> usize {
        ((Self::BLADES as f32 * self.sowing.density).round() as usize).clamp(1, Self::BLADES)
    }

    /// The box around its region.
    pub fn extent(&self) -> Aabb {
        self.extent
    }

    /// Lets someone push it aside.
    pub fn tread(&mut self, tread: Tread) {
        let corner = |by: f32| ((plan(tread.position) + by) / self.side).floor().as_ivec2();
        let (low, high) = (corner(-tread.radius), corner(tread.radius));
        for cell in (low.x..=high.x).flat_map(|x| (low.y..=high.y).map(move |z| [x, z])) {
            if let Ok(at) = self.patches.binary_search_by_key(&cell, |patch| patch.cell.to_array()) {
                self.patches[at].treads.push(tread);
            }
        }
    }

    /// About where a blade is from the middle of any patch.
    pub fn spot(&self, index: usize) -> Vec3 {
        raised(((EVEN_STEPS * index as f32).fract() - 0.5) * self.side, 0.0)
    }

    /// That of every blade, before its colour.
    pub fn material() -> Material {
        Material { roughness: 0.55, ..Material::plain("grass", Vec3::ONE) }
    }

    fn random(&self, cell: IVec2) -> Random {
        self.sowing.random.with(cell.x as u64).with(cell.y as u64)
    }

    fn root(&self, cell: IVec2, index: usize) -> Option<Vec3> {
        let (random, Region { shape, heights, .. }) = (self.random(cell), &self.sowing.region);
        let any = |random: Random| Vec2::new(random.named("x").unit(), random.named("z").unit());
        // The sequence alone would show as rows.
        let within = (EVEN_STEPS * index as f32).fract() + 0.08 * (any(random.with(index as u64)) - 0.5);
        let point = (cell.as_vec2() + within) * self.side;
        let hit = shape.contains(point).then(|| self.ground.under(raised(point, heights[1].min(1e5)), 0.0))??;
        (hit.height >= heights[0] && hit.normal.y > STEEPEST).then(|| raised(point, hit.height))
    }

    /// The box around a patch at a frame, however its blades lean.
    pub fn bounds(&self, patch: usize, frame: f64) -> Aabb {
        let (Patch { cell, heights, .. }, Sowing { height, growth, width, .. }) = (&self.patches[patch], &self.sowing);
        let (near, length) = (cell.as_vec2() * self.side, 1.2 * height.high as f32 * growth.at(frame).max(0.0));
        let corners = [raised(near, heights[0]), raised(near + self.side, heights[1])];
        Aabb::around(corners).grown(length + 8.0 * width + 0.04 * self.side)
    }

    /// The colour of a blade's root.
    pub fn color(&self, patch: usize, index: usize) -> Vec3 {
        let cell = self.patches[patch].cell;
        let (random, root) = (self.random(cell).with(index as u64), self.root(cell, index));
        let painted = self.painting.as_ref().zip(root).map(|(painting, root)| painting.at(root, self.extent));
        let dry = Vec3::new(1.5, 1.1, 0.9).lerp(Vec3::ONE, random.named("dry").unit().sqrt());
        let own = painted.unwrap_or(dry) * random.named("shade").between(0.8, 1.2);
        (self.sowing.color * own).min(Vec3::ONE)
    }

    fn shown(&self, frame: f64) -> f64 {
        self.sowing.time.as_ref().map_or(frame, |time| time.at(frame).into())
    }

    /// The air that moves it at a frame.
    pub fn air(&self, frame: f64) -> Air {
        self.weather.at(self.shown(frame))
    }

    /// Those of a patch's first `count` blades that grow, at a frame and in its [`air`](Self::air).
    pub fn blades(&self, patch: usize, count: usize, (frame, air): (f64, &Air)) -> impl Iterator<Item = Blade> {
        let (Patch { cell, heights, treads }, Sowing { height, width, .. }) = (&self.patches[patch], &self.sowing);
        let (half_lean, growth) = (self.half_lean(frame), self.sowing.growth.at(frame).max(0.0));
        // Gusts are longer than a patch, so the wind is found at nine points of it.
        let (origin, step) = (cell.as_vec2() * self.side, 0.5 * self.side);
        let lean_at = |at: usize| {
            let wind = plan(air.wind(raised(origin + Vec2::new((at % 3) as f32, (at / 3) as f32) * step, heights[1])));
            wind / (wind.length() + half_lean)
        };
        let leans: [Vec2; 9] = std::array::from_fn(lean_at);
        let since = |tread: &Tread| ((frame - tread.frame) / self.weather.rate.fps()) as f32;
        let pressure = |tread: &Tread| Tread::pressure(since(tread), self.sowing.recovery);
        let treads: Vec<_> = treads.iter().map(|tread| (tread, pressure(tread))).filter(|own| own.1 > 0.0).collect();
        (0..count).filter_map(move |index| {
            let (root, random) = (self.root(*cell, index)?, self.random(*cell).with(index as u64));
            let within = ((plan(root) - origin) / step).clamp(Vec2::ZERO, Vec2::splat(1.999));
            let (first, share) = (within.y as usize * 3 + within.x as usize, within.fract());
            let [near, far] = [first, first + 3].map(|at| leans[at].lerp(leans[at + 1], share.x));
            let (length, askew) = (height.draw(random.named("height")) as f32 * growth, random.named("askew"));
            let own = Vec2::new(askew.with(0).between(-0.13, 0.13), askew.with(1).between(-0.13, 0.13));
            let (way, most) = Tread::push(treads.iter().copied(), root, length);
            let (push, pressed) = (way / (way.length() + 0.02), 0.9 * most);
            let lean = (near.lerp(far, share.y) * askew.between(0.75, 1.1) + own).lerp(push, pressed);
            let tipped = Quat::from_scaled_axis(Vec3::new(lean.y, 0.0, -lean.x).clamp_length_max(1.0) * FLATTEST);
            let rotation = tipped * Quat::from_rotation_y(TAU * random.named("heading").unit());
            let scale = Vec3::new(width * random.named("width").between(0.7, 1.3), length, length);
            Some(Blade { index, kind: random.named("kind").index(Self::KINDS), root, rotation, scale })
        })
    }

    fn half_lean(&self, frame: f64) -> f32 {
        HALF_LEAN * libm::exp2f(5.0 * (self.sowing.stiffness.at(frame) - 0.5))
    }

    /// The vertices of an animated blade of some segments and a breadth, and their normals: in pairs from the root, then the tip.
    pub fn blade(&self, kind: usize, (segments, breadth): (usize, f32), (frame, air): (f64, &Air)) -> Vec<[Vec3; 2]> {
        let (random, speed) = (Random::new(kind as u64), air.wind(self.extent.centre()).length());
        let beat = |at: u64| {
            libm::sinf(self.weather.phase(random.with(at).between(0.9, 2.6), self.shown(frame)) + kind as f32)
        };
        let stir = speed / (speed + 0.5 * self.half_lean(frame));
        let (curl, sway) = (0.15 + 0.9 * random.unit() + 0.3 * stir * beat(0), 0.1 * stir * beat(1));
        let vertex = |at: usize| {
            let (along, side) = ((at / 2) as f32 / segments as f32, if at.is_multiple_of(2) { -0.5 } else { 0.5 });
            let ((sin, cos), steep) = (libm::sincosf(0.5 * curl * along), libm::sincosf(curl * along));
            let aside = sway * along * along * self.sowing.height.high as f32 / self.sowing.width;
            let point = Vec3::new(breadth * side * (1.0 - along * along) + aside, along * cos, along * sin);
            [point, Vec3::new(0.6 * side, -steep.0, steep.1).normalize()]
        };
        (0..=2 * segments).map(vertex).collect()
    }

    /// The triangles of some blades, with the ramp as their colours and a material for each. Their points are not set.
    pub fn mesh(&self, blades: usize, segments: usize) -> Mesh {
        let (each, ramp) = (2 * segments as u32 + 1, &self.sowing.ramp);
        let color = |at: u32| along_ramp(ramp, (at % each / 2) as f32 / segments as f32);
        let strip =
            |first: u32| (0..each - 2).map(move |at| [at + at % 2, at + 1 - at % 2, at + 2].map(|it| first + it));
        let piece = |at: u32| MeshPiece { triangles: at * (each - 2)..(at + 1) * (each - 2), material: at };
        let (blades, vertices) = (0..blades as u32, blades * each as usize);
        Mesh {
            name: self.sowing.name.clone(),
            positions: vec![Vec3::ZERO; vertices],
            normals: vec![Vec3::Z; vertices],
            colors: (0..vertices as u32).map(color).collect(),
            triangles: blades.clone().flat_map(|blade| strip(blade * each)).collect(),
            pieces: blades.map(piece).collect(),
            ..Mesh::default()
        }
    }
}

impl Painting {
    fn at(&self, point: Vec3, extent: Aabb) -> Vec3 {
        let place = match &self.projection {
            Projection::Above => plan(point - extent.min) / plan(extent.size()),
            Projection::Camera(view, size) => {
                let (seen, [low, high]) =
                    (view.rotation.conjugate() * (point - view.position.as_vec3()), view.window(*size));
                let across = (seen.truncate() / (-seen.z).max(1e-3) - low) / (high - low);
                Vec2::new(across.x, 1.0 - across.y)
            }
        };
        let pixel = (place * self.size.as_vec2()).as_uvec2().min(self.size - 1);
        self.pixels[(pixel.y * self.size.x + pixel.x) as usize]
    }
}

#[cfg(test)]
mod tests {
    use walla_base::{FrameRange, FrameRate};
    use walla_geom::Shape;

    use super::*;

    fn sown(density: f32, painting: Option<Painting>) -> Grass {
        let (name, shape, heights) = (String::new(), Shape::Box([Vec3::ZERO, Vec3::new(4.0, 0.0, 4.0)]), [-9.0, 9.0]);
        let sowing = Sowing {
            name: name.clone(),
            region: Region { name, shape, heights },
            blades: 400.0,
            density,
            height: Spread::exactly(0.4),
            width: 0.01,
            color: Vec3::ONE,
            ramp: vec![Vec3::ONE],
            stiffness: Keyed::constant(0.5),
            growth: Keyed::constant(1.0),
            time: None,
            recovery: 1.0,
            random: Random::new(1),
        };
        let weather = Weather::calm(FrameRate::FILM, FrameRange { first: 0, last: 99 });
        Grass::new(sowing, painting, Arc::new(Ground::new(None)), &weather).unwrap()
    }

    fn all(grass: &Grass, frame: f64) -> Vec<(Blade, Vec3)> {
        let (air, count) = (grass.air(frame), grass.blades_in_patch());
        let of = |patch| grass.blades(patch, count, (frame, &air)).map(move |own| (own, grass.color(patch, own.index)));
        (0..grass.patch_count()).flat_map(of).collect()
    }

    #[test]
    fn thinner_grass_has_the_same_blades() {
        let [full, thin] = [1.0, 0.1].map(|density| all(&sown(density, None), 0.0));
        assert!((full.len() as f32 / 6400.0 - 1.0).abs() < 0.03 && (thin.len() as f32 / 640.0 - 1.0).abs() < 0.1);
        let is_same =
            |a: &(Blade, Vec3), b: &(Blade, Vec3)| (a.0.root, a.0.rotation, a.1) == (b.0.root, b.0.rotation, b.1);
        assert!(thin.iter().all(|own| full.iter().any(|other| is_same(own, other))));
    }

    #[test]
    fn grass_leans_away_from_a_tread_and_rises_again() {
        let (mut grass, position) = (sown(1.0, None), Vec3::new(2.0, 0.0, 2.0));
        grass.tread(Tread { frame: 20.0, position, velocity: Vec2::ZERO, radius: 0.5 });
        let outward = |frame: f64| {
            let near =
                all(&grass, frame).into_iter().filter(|own| (0.1..0.25).contains(&own.0.root.distance(position)));
            near.map(|(own, _)| (own.rotation * Vec3::Y).dot((own.root - position).normalize())).fold(1.0, f32::min)
        };
        assert!(outward(20.0) > 0.7 && outward(0.0) < 0.0 && outward(60.0) == outward(0.0));
    }

    #[test]
    fn a_painting_from_above_and_one_from_a_camera_overhead_agree() {
        let camera = crate::Camera::level(
            Keyed::constant(Vec3::new(2.0, 4.0, 2.001)),
            Keyed::constant(Vec3::new(2.0, 0.0, 2.0)),
            Keyed::constant(36.0),
        );
        for projection in [Projection::Above, Projection::Camera(camera.view(0.0), [100, 100])] {
            let painting =
                Painting { size: UVec2::splat(2), pixels: [Vec3::X, Vec3::Y, Vec3::Z, Vec3::ZERO].into(), projection };
            for (blade, color) in all(&sown(0.1, Some(painting)), 0.0)
                .into_iter()
                .filter(|own| (plan(own.0.root) - 2.0).abs().min_element() > 0.01)
            {
                let (right, front) = (blade.root.x > 2.0, blade.root.z > 2.0);
                assert_eq!(
                    color.cmpgt(Vec3::ZERO),
                    glam::BVec3::new(!right && !front, right && !front, front && !right)
                );
            }
        }
    }
}
