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

/// The speeds at which a billow drifts and swells, in those of the eddies.
const BILLOWING: (f32, f32) = (0.3, 0.2);
/// How far each of its particles leaves in its own way.
const APART: f32 = 0.35;

/// A particle on its way.
#[derive(Clone, Copy)]
pub(super) struct Flying {
    /// As it was after its last whole step.
    pub last: Particle,
    born: f64,
    /// Added to the air's velocity.
    drift: Vec3,
}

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
        let airs = (from..=to.max(from) + 2).map(|step| around.weather.at(step as f64 * each)).collect();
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

    /// `areas` are the running sums of those of the carrier's triangles. The keys are its own, and that of its carrier's billows.
    pub fn born(
        &self,
        (carrier, areas): (&Carrier, &[f32]),
        frame: f64,
        [key, billow]: [Random; 2],
        (life, serial): (f32, u32),
    ) -> Flying {
        let Emitter { position, extent, direction, cone, speed, inherit, billows, turbulence, .. } = self.emitter;
        let beat = frame / self.around.weather.rate.fps() * f64::from(*billows);
        let shared = if *billows > 0.0 { billow.with(beat.floor() as i64 as u64) } else { key };
        let swell = on_cap(key.with(10), -1.0) * key.with(11).unit().cbrt() * shared.with(12).between(0.6, 1.3);
        let drift =
            (on_cap(shared.with(13), -1.0) * BILLOWING.0 + swell * BILLOWING.1) * turbulence[0] * billows.min(1.0);
        let (mut offset, mut way) = (on_cap(key.with(3), -1.0) * extent * key.with(4).unit().cbrt(), *direction);
        if let Some(total) = areas.last() {
            let [a, b, c] =
                carrier.surface[areas.partition_point(|&sum| sum < total * key.with(5).unit()).min(areas.len() - 1)];
            let (root, turn) = (key.with(6).unit().sqrt(), key.with(7).unit());
            (offset, way) = (a.lerp(b.lerp(c, turn), root), (b - a).cross(c - a).normalize_or(way));
        }
        let leaving = |key: Random| on_cap(key.with(8), cone.cos()) * speed.draw(key.with(9)) as f32;
        let (stray, (across, up)) = (leaving(shared).lerp(leaving(key), APART), way.any_orthonormal_pair());
        let place =
            |frame: f64| carrier.path.position.at(frame) + carrier.path.rotation(frame) * (position.at(frame) + offset);
        let own = carrier.path.rotation(frame) * (across * stray.x + up * stray.y + way * stray.z);
        let carried = (place(frame + 0.5) - place(frame - 0.5)) * self.around.weather.rate.fps() as f32;
        let (position, velocity, id) = (place(frame), own + carried * *inherit, key.bits() as u32);
        Flying { last: Particle { position, velocity, age: 0.0, life, id, serial, rest: None }, born: frame, drift }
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

    /// One as it is at an age, which is no less than that of its last step.
    pub fn follow(&self, Flying { last: own, born, drift }: &mut Flying, age: f32) -> Particle {
        let drag = self.emitter.drag;
        while own.age < age && own.rest.is_none() {
            let frame = *born + f64::from(own.age) * self.around.weather.rate.fps();
            let (air, pull) = self.felt(own.position + own.velocity * (0.5 * STEP).min((drag + 1e-6).recip()), frame);
            let air = air + *drift;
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
            // A bounce takes some time, or one that is wedged would never get older.
            let lasting = |share: f32| share.max(0.05) * STEP;
            *own = match hit {
                Some(((share, normal), kept)) if lasting(share) <= time => {
                    let (velocity, position) = (after(share * STEP).1, own.position.lerp(whole, share) + normal * 1e-3);
                    let (off, age) = (velocity.dot(normal).abs() * kept, own.age + lasting(share));
                    let rest = (off < SETTLING && normal.y > 0.6).then_some((age, normal));
                    let bounced = velocity.reject_from_normalized(normal) * SLIDING + normal * off.max(SETTLING);
                    Particle {
                        position,
                        velocity: if rest.is_some() { Vec3::ZERO } else { bounced },
                        age,
                        rest,
                        ..*own
                    }
                }
                _ => {
                    let (position, velocity) = after(hit.map_or(time, |((share, _), _)| time.min(share * STEP)));
                    if time < STEP {
                        return Particle { position, velocity, age, ..*own };
                    }
                    Particle { position, velocity, age: own.age + STEP, ..*own }
                }
            };
        }
        Particle { age, ..*own }
    }
}
