//! Eyes. A mesh has its iris painted on the ball, so a ray that hits it is bent through an ideal cornea to an iris
//! behind, and takes the colour that the mesh has over that point. Light is bent likewise, and gathers in a caustic.

use std::sync::LazyLock;

use foldhash::HashMap;
use glam::{Vec2, Vec3, Vec3Swizzles};
use walla_geom::{Aabb, Triangles, weights_at};

/// The cornea's radius of curvature, and the depth of the dish that the iris is, in radii of the iris. A real iris is nearly
/// flat, and so shows too little of the caustic to read on screen.
const CORNEA: f32 = 1.33;
const DISH: f32 = 0.3;
const INDEX: f32 = 1.376;
/// An iris's radius, in those of its ball.
const IRIS: f32 = 0.49;
/// Triangles whose normals have a mean longer than this are an iris alone, and not a ball.
const CAP: f32 = 0.8;
pub(crate) const CORNEA_ROUGHNESS: f32 = 0.07;
const ANGLES: usize = 17;
const CELLS: usize = 24;

/// One eye of a mesh at rest.
pub(crate) struct Eye {
    /// The middle of the cornea's rim.
    centre: Vec3,
    /// Two axes across it, and the line of sight.
    pub axes: [Vec3; 3],
    /// The iris's.
    pub radius: f32,
    surface: Triangles,
    /// Each of those triangles' index in the mesh.
    faces: Vec<usize>,
}

/// What a ray sees through a cornea.
pub(crate) struct Sight {
    /// The cornea's normal.
    pub normal: Vec3,
    /// How far that holds, from 1 down to 0 at its rim.
    pub share: f32,
    /// The point of the iris, in its radii along the eye's axes.
    pub spot: Vec2,
    /// The triangle whose colour that has, and the weights of its corners.
    pub colored_as: Option<(usize, Vec3)>,
}

/// The eyes among some triangles, each of which has its index and its corners.
pub(crate) fn find(triangles: &[(usize, [Vec3; 3])]) -> Vec<Eye> {
    let (mut first_at, mut leaders) = (HashMap::default(), Vec::from_iter(0..triangles.len()));
    fn leader(leaders: &mut [usize], mut at: usize) -> usize {
        while leaders[at] != at {
            (leaders[at], at) = (leaders[leaders[at]], leaders[at]);
        }
        at
    }
    for (at, corner) in triangles.iter().enumerate().flat_map(|(at, own)| own.1.map(|corner| (at, corner))) {
        let other = *first_at.entry(corner.to_array().map(f32::to_bits)).or_insert(at);
        let (own, other) = (leader(&mut leaders, at), leader(&mut leaders, other));
        leaders[own] = other;
    }
    let mut islands: Vec<_> = (0..triangles.len()).map(|at| (leader(&mut leaders, at), triangles[at])).collect();
    islands.sort_by_key(|own| own.0);
    islands
        .chunk_by(|a, b| a.0 == b.0)
        .filter_map(|island| Eye::new(island.iter().map(|own| own.1).collect()))
        .collect()
}

impl Eye {
    /// A whole ball looks along +Z. What is neither a ball nor a shallow cap is no eye.
    fn new(triangles: Vec<(usize, [Vec3; 3])>) -> Option<Self> {
        let doubled = || triangles.iter().map(|&(_, [a, b, c])| (b - a).cross(c - a));
        let facing = doubled().sum::<Vec3>() / doubled().map(Vec3::length).sum::<f32>();
        let is_cap = facing.length() > CAP;
        let sight = if is_cap { facing.normalize() } else { Vec3::Z };
        let across = Vec3::Y.cross(sight).try_normalize()?;
        let axes = [across, sight.cross(across), sight];
        let bounds =
            Aabb::around(triangles.iter().flat_map(|own| own.1).map(|at| axes.map(|axis| axis.dot(at)).into()));
        let (size, half) = (bounds.size(), 0.25 * (bounds.size().x + bounds.size().y));
        let is_round = (size.x - size.y).abs() < 0.2 * half && size.z < 2.4 * half && triangles.len() >= 24;
        let depth = if is_cap { bounds.min.z } else { bounds.max.z - half * (1.0 - (1.0 - IRIS * IRIS).sqrt()) };
        let centre = axes[0] * bounds.centre().x + axes[1] * bounds.centre().y + axes[2] * depth;
        let (faces, corners) = triangles.into_iter().unzip();
        let radius = if is_cap { half } else { IRIS * half };
        (is_round && (!is_cap || size.z > 0.05 * half)).then(|| Self {
            centre,
            axes,
            radius,
            surface: Triangles::new(corners),
            faces,
        })
    }

    /// What a ray sees that hits the mesh at a point, unless that is not on the cornea.
    pub fn look(&self, point: Vec3, direction: Vec3) -> Option<Sight> {
        let local = |way: Vec3| Vec3::from(self.axes.map(|axis| axis.dot(way)));
        let (at, [across, up, sight]) = (local(point - self.centre) / self.radius, self.axes);
        let (entry, normal) = on_cornea(Some(at.xy()).filter(|own| own.length() < 1.0 && at.z.abs() < 0.7)?);
        let share = walla_base::math::ease_between(1.0, 0.8, at.xy().length());
        let spot = landing(entry, normal, local(direction)).map_or(at.xy(), |seen| at.xy().lerp(seen, share));
        let spot = spot.clamp_length_max(0.97);
        let above = self.centre + (across * spot.x + up * spot.y + sight * 2.0) * self.radius;
        let colored_as = self.surface.cast(above, -sight, 3.0 * self.radius).map(|(triangle, distance)| {
            (self.faces[triangle], weights_at(self.surface.corners(triangle), above - sight * distance))
        });
        Some(Sight { normal: across * normal.x + up * normal.y + sight * normal.z, share, spot, colored_as })
    }
}

/// The point of the cornea over a point of the unit disc, and its normal.
fn on_cornea(at: Vec2) -> (Vec3, Vec3) {
    let height = (CORNEA * CORNEA - at.length_squared()).sqrt();
    (at.extend(height - (CORNEA * CORNEA - 1.0).sqrt()), at.extend(height) / CORNEA)
}

/// Where a ray that enters the cornea meets the iris.
fn landing(entry: Vec3, normal: Vec3, direction: Vec3) -> Option<Vec2> {
    let inside =
        Some(direction.refract(normal, 1.0 / INDEX)).filter(|way| way.z < -1e-3 && direction.dot(normal) < 0.0)?;
    let (a, b) = (DISH * inside.xy().length_squared(), 2.0 * DISH * entry.xy().dot(inside.xy()) - inside.z);
    let height = (entry.z + DISH * (1.0 - entry.xy().length_squared())).max(0.0);
    Some(entry.xy() + inside.xy() * (2.0 * height / (b + (b * b + 4.0 * a * height).sqrt()).max(1e-6)))
}

/// For light from each angle off the line of sight, toward +X, the irradiance over the iris.
static CAUSTICS: LazyLock<Vec<[[f32; CELLS]; CELLS]>> = LazyLock::new(|| {
    const PHOTONS: usize = 8 * CELLS;
    let from = |angle: usize| {
        let (sin, cos) = (std::f32::consts::FRAC_PI_2 * angle as f32 / (ANGLES - 1) as f32).sin_cos();
        let (mut cells, to_light) = ([[0.0; CELLS]; CELLS], Vec3::new(sin, 0.0, cos));
        let on_disc =
            |at: usize| (Vec2::new((at % PHOTONS) as f32, (at / PHOTONS) as f32) + 0.5) * (2.0 / PHOTONS as f32);
        for at in (0..PHOTONS * PHOTONS).map(|at| on_disc(at) - 1.0).filter(|at| at.length() < 1.0) {
            let (entry, normal) = on_cornea(at);
            let Some(spot) = landing(entry, normal, -to_light) else { continue };
            let power = normal.dot(to_light) / normal.z * (1.0 - (1.0 - normal.dot(to_light)).powi(5));
            for (x, y, share) in around(spot.clamp_length_max(0.97)) {
                cells[y][x] += share * power * ((CELLS - 1) as f32 / PHOTONS as f32).powi(2);
            }
        }
        cells
    };
    let mut all: Vec<_> = (0..ANGLES).map(from).collect();
    // The cornea gathers light going in by as much as it spreads it coming out, so under an even sky each ring of the iris has
    // to come to what a bare surface does.
    let spot = |at: usize| Vec2::new((at % CELLS) as f32, (at / CELLS) as f32) * (2.0 / (CELLS - 1) as f32) - 1.0;
    let (ring, mut sums) = (|at: usize| (spot(at).length() * 0.5 * CELLS as f32) as usize, [Vec2::ZERO; CELLS]);
    for (angle, cells) in all.iter().enumerate() {
        let (sin, cos) = (std::f32::consts::FRAC_PI_2 * angle as f32 / (ANGLES - 1) as f32).sin_cos();
        for (at, &light) in cells.as_flattened().iter().enumerate() {
            // Light from under the horizon of the cornea that a point is seen through is never asked for.
            let is_asked = on_cornea((1.15 * spot(at)).clamp_length_max(1.0)).1.dot(Vec3::new(sin, 0.0, cos)) > 0.0;
            sums[ring(at)] +=
                Vec2::new(light * f32::from(is_asked), cos) * sin * if angle + 1 < ANGLES { 1.0 } else { 0.5 };
        }
    }
    for (at, light) in all.iter_mut().flat_map(|cells| cells.as_flattened_mut().iter_mut().enumerate()) {
        *light *= sums[ring(at)].y / sums[ring(at)].x.max(1e-6);
    }
    all
});

/// The four cells around a point of the iris, and their shares.
fn around(spot: Vec2) -> [(usize, usize, f32); 4] {
    let at = ((spot + 1.0) * (0.5 * (CELLS - 1) as f32)).clamp(Vec2::ZERO, Vec2::splat(CELLS as f32 - 1.001));
    let (x, y, part) = (at.x as usize, at.y as usize, at.fract());
    let ([left, right], [low, high]) = ([1.0 - part.x, part.x], [1.0 - part.y, part.y]);
    [(x, y, left * low), (x + 1, y, right * low), (x, y + 1, left * high), (x + 1, y + 1, right * high)]
}

/// A point of an iris, in a pose.
#[derive(Clone, Copy, Default)]
pub(crate) struct Iris {
    pub axes: [Vec3; 3],
    pub spot: Vec2,
    /// How far its light is that of the caustic.
    pub share: f32,
}

impl Iris {
    /// What stands for the cosine of light from a direction.
    pub fn irradiance(&self, to_light: Vec3) -> f32 {
        let light = Vec3::from(self.axes.map(|axis| axis.dot(to_light)));
        if light.z <= 0.0 {
            return 0.0;
        }
        let (toward, angle) = (light.xy().normalize_or(Vec2::X), light.z.clamp(0.0, 1.0).acos());
        let angle = (angle / std::f32::consts::FRAC_PI_2 * (ANGLES - 1) as f32).min(ANGLES as f32 - 1.001);
        let cells = around(Vec2::new(toward.dot(self.spot), toward.perp_dot(self.spot)));
        let read = |table: usize| cells.iter().map(|&(x, y, share)| CAUSTICS[table][y][x] * share).sum::<f32>();
        read(angle as usize) * (1.0 - angle.fract()) + read(angle as usize + 1) * angle.fract()
    }
}
