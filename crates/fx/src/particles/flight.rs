//! One particle, from its birth to some age.

use std::f32::consts::TAU;

use glam::{Vec2, Vec3};
use walla_base::Random;
use walla_base::math::ease_between;
use walla_scene::Air;

use super::{Carrier, Emitter, Particle, Surroundings};

/// Seconds between a particle's steps, which are counted from its birth. Each is exact for air and forces that hold over it.
const STEP: f32 = 1.0 / 12.0;
/// One that leaves a surface slower than this settles on it. Metres a second.
const SETTLING: f32 = 0.25;
/// The share of its speed along a surface that it keeps in a bounce.
const SLIDING: f32 = 0.6;
/// Eddies are of these sizes, as shares of the emitter's.
const EDDIES: [f32; 6] = [1.0, 0.83, 0.67, 0.41, 0.29, 0.19];

/// What all the flights of one frame share.
pub(super) struct Flight<'a> {
    emitter: &'a Emitter,
    around: Surroundings<'a>,
    /// The weather at each step from one on.
    airs: (i64, Vec<Air>),
    /// Each one's wave number, its crest, and the radians that it turns in a second.
    eddies: [(Vec3, Vec3, f32); EDDIES.len()],
}

/// An even point of the unit sphere, no lower along +Z than some cosine.
fn on_cap(key: Random, lowest: f32) -> Vec3 {
    let z = key.between(lowest, 1.0);
    (Vec2::from_angle(TAU * key.with(1).unit()) * (1.0 - z * z).max(0.0).sqrt()).extend(z)
}

/// The running sums of twice some triangles' areas.
pub(crate) fn running_areas(triangles: &[[Vec3; 3]]) -> Vec<f32> {
    let add = |sum: &mut f32, &[a, b, c]: &[Vec3; 3]| {
        *sum += (b - a).cross(c - a).length();
        Some(*sum)
    };
    triangles.iter().scan(0.0, add).collect()
}

impl super::Force {
    pub(crate) fn at(&self, point: Vec3, frame: f64) -> Vec3 {
        let (inward, away) = (self.position.at(frame) - point).normalize_and_length();
        (inward * self.pull + inward.cross(Vec3::Y).normalize_or_zero() * self.swirl + self.push)
            * ease_between(self.radius, 0.5 * self.radius, away)
    }
}

impl<'a> Flight<'a> {
    /// For flights between two frames.
    pub fn new(emitter: &'a Emitter, around: Surroundings<'a>, frames: [f64; 2]) -> Self {
        let each = f64::from(STEP) * around.weather.rate.fps();
        let [from, to] = frames.map(|frame| (frame / each).floor() as i64);
        let airs = (from..=to.max(from) + 1).map(|step| around.weather.at(step as f64 * each)).collect();
        let [speed, size] = emitter.turbulence;
        let eddy = |at: usize| {
            // A wave that moves air across its own travel neither piles it up nor thins it.
            let (key, length) = (emitter.random.named("eddies").with(at as u64), size * EDDIES[at]);
            let (travel, crest) = (on_cap(key, -1.0), on_cap(key.with(7), -1.0));
            (
                travel * (TAU / length),
                travel.cross(crest).normalize_or_zero() * speed * 0.8 * EDDIES[at].sqrt(),
                1.5 * speed / length + 0.3,
            )
        };
        Self { emitter, around, airs: (from, airs), eddies: std::array::from_fn(eddy) }
    }

    /// `areas` are the running sums of those of the carrier's triangles.
    pub fn born(&self, (carrier, areas): (&Carrier, &[f32]), frame: f64, key: Random, life: f32) -> Particle {
        let Emitter { position, extent, direction, cone, speed, inherit, .. } = self.emitter;
        let (mut offset, mut way) = (on_cap(key.with(3), -1.0) * extent * key.with(4).unit().cbrt(), *direction);
        if let Some(total) = areas.last() {
            let [a, b, c] =
                carrier.surface[areas.partition_point(|&sum| sum < total * key.with(5).unit()).min(areas.len() - 1)];
            let (root, turn) = (key.with(6).unit().sqrt(), key.with(7).unit());
            (offset, way) = (a.lerp(b.lerp(c, turn), root), (b - a).cross(c - a).normalize_or(way));
        }
        let (stray, (across, up)) = (on_cap(key.with(8), cone.cos()), way.any_orthonormal_pair());
        let place =
            |frame: f64| carrier.path.position.at(frame) + carrier.path.rotation(frame) * (position.at(frame) + offset);
        let own = carrier.path.rotation(frame)
            * (across * stray.x + up * stray.y + way * stray.z)
            * speed.draw(key.with(9)) as f32;
        let carried = (place(frame + 0.5) - place(frame - 0.5)) * self.around.weather.rate.fps() as f32;
        Particle {
            position: place(frame),
            velocity: own + carried * *inherit,
            age: 0.0,
            life,
            id: key.bits() as u32,
            rest: None,
        }
    }

    /// The air's velocity at a point, and the acceleration there.
    fn felt(&self, point: Vec3, frame: f64) -> (Vec3, Vec3) {
        let (emitter, seconds) = (self.emitter, frame / self.around.weather.rate.fps());
        let air = &self.airs.1
            [(((seconds / f64::from(STEP)).round() as i64 - self.airs.0).max(0) as usize).min(self.airs.1.len() - 1)];
        let eddy =
            |&(number, crest, pace): &(Vec3, Vec3, f32)| crest * (number.dot(point) + pace * seconds as f32).sin();
        let eddies = if emitter.turbulence[0] > 0.0 { self.eddies.iter().map(eddy).sum() } else { Vec3::ZERO };
        let force = |own: &super::Force| own.at(point, frame);
        (
            if emitter.drag > 0.0 { air.wind(point) + eddies } else { Vec3::ZERO },
            air.gravity * emitter.weight + emitter.forces.iter().map(force).sum::<Vec3>(),
        )
    }

    /// The share of the way from one point to another at which it meets something, and that one's normal.
    fn met(&self, from: Vec3, to: Vec3) -> Option<(f32, Vec3)> {
        let (Surroundings { solids, floor, .. }, (way, far)) = (self.around, (to - from).normalize_and_length());
        let on_set = solids.and_then(|all| all.cast(from, way, far).map(|(at, distance)| (all.corners(at), distance)));
        let on_set = on_set.map(|([a, b, c], distance)| (distance / far, (b - a).cross(c - a).normalize_or(Vec3::Y)));
        let on_floor = (from.y >= floor && to.y < floor).then(|| ((from.y - floor) / (from.y - to.y), Vec3::Y));
        on_set.or(on_floor).map(|(share, normal)| (share, normal * -normal.dot(way).signum()))
    }

    /// One that was born at a frame, once it has reached an age.
    pub fn follow(&self, mut own: Particle, born: f64, age: f32) -> Particle {
        let (drag, mut steps) = (self.emitter.drag, 0..4 * (age / STEP) as usize + 8);
        while own.age < age && own.rest.is_none() && steps.next().is_some() {
            let frame = born + f64::from(own.age) * self.around.weather.rate.fps();
            let (air, pull) = self.felt(own.position + own.velocity * (0.5 * STEP).min((drag + 1e-6).recip()), frame);
            let after = |time: f32| match drag * time {
                ..1e-3 => (own.position + (own.velocity + pull * (0.5 * time)) * time, own.velocity + pull * time),
                slowed => {
                    let (steady, left) = (air + pull / drag, (-slowed).exp());
                    (
                        own.position + steady * time + (own.velocity - steady) * ((1.0 - left) / drag),
                        steady + (own.velocity - steady) * left,
                    )
                }
            };
            // A hit is looked for over the whole step, so that it is the same at whatever age the particle is asked for.
            let (whole, time) = (after(STEP).0, STEP.min(age - own.age));
            let hit = self.emitter.bounce.and_then(|kept| Some((self.met(own.position, whole)?, kept)));
            match hit.filter(|((share, _), _)| share * STEP <= time) {
                Some(((share, normal), kept)) => {
                    let (velocity, position) = (after(share * STEP).1, own.position.lerp(whole, share) + normal * 1e-3);
                    let (off, age) = (velocity.dot(normal).abs() * kept, own.age + share * STEP);
                    let rest = (off < SETTLING && normal.y > 0.6).then_some((age, normal));
                    let bounced = velocity.reject_from_normalized(normal) * SLIDING + normal * off.max(SETTLING);
                    own = Particle {
                        position,
                        velocity: if rest.is_some() { Vec3::ZERO } else { bounced },
                        age,
                        rest,
                        ..own
                    };
                }
                None => {
                    let (position, velocity) = after(time);
                    own = Particle { position, velocity, age: if time < STEP { age } else { own.age + STEP }, ..own };
                }
            }
        }
        Particle { age, ..own }
    }
}
