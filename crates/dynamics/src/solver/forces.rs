//! What moves nodes: gravity, the air, magnets and their springs.

use glam::{Vec3, Vec3A};
use walla_base::math::ease_between;
use walla_crowd::{Kind, Loose};
use walla_scene::Weather;

use super::{Moment, Solver};

/// No node goes faster than this past its goal. Metres a second.
const FASTEST: f32 = 25.0;
/// At a stiffness of 1, nodes spring to their goals at this rate. Radians a second.
const SPRING: f32 = 45.0;

impl Solver<'_> {
    /// A flag's `style`, from 0 to 1, and 0 for any other kind.
    pub(super) fn broad(&self, frame: f64) -> f32 {
        if self.loose.kind == Kind::Flag { self.dials.style.at(frame).clamp(0.0, 1.0) } else { 0.0 }
    }

    /// Finds what holds for a whole frame.
    pub(super) fn prepare(&mut self, at: Moment) {
        let (loose, dials, frame) = (self.loose, self.dials, at.frame);
        let (chains, scale) = (loose.chains, self.from_wearer.matrix3.x_axis.length());
        let broad = self.broad(frame);
        let weight = dials.weight.at(frame) * (1.0 - 0.85 * broad);
        let (gravity, held) = (Vec3A::from(at.air.gravity) * weight, self.from_wearer.matrix3 * (1.0 / scale));
        // It was modelled as it hangs on Earth, so with less gravity than that it must not be flung up.
        let share = (gravity.length() / Weather::GRAVITY).min(1.0) * (4.0 * dials.stiffness.at(frame)).clamp(0.0, 1.0);
        self.forces.iter_mut().zip(&self.preloads).for_each(|(force, &own)| *force = gravity + held * own * share);
        let (origin, mut wind) = (self.origin.as_vec3(), Vec3A::ZERO);
        for (row, (points, winds)) in self.points.chunks(chains).zip(self.winds.chunks_mut(chains)).enumerate() {
            if row == 0 || loose.kind.flies() && broad < 1.0 && row % 2 == 0 {
                wind = wind.lerp(
                    at.air.wind(origin + Vec3::from(points[chains / 2])).into(),
                    if row == 0 { 1.0 } else { 1.0 - broad },
                );
            }
            winds.fill(wind);
        }
        for (row, chain) in (1..loose.rows()).flat_map(|row| (0..chains).map(move |chain| (row, chain))) {
            let (node, goals) = (row * chains + chain, &self.aims[1].goals);
            if let Some(next) = loose.beside(row, chain) {
                // Skinning stretches a narrow skirt between the legs, and the cloth has to allow as much.
                let rest = at.hanging.rests[node].distance(at.hanging.rests[next]) * scale;
                self.wefts[node] = [rest, rest.max(goals[node].distance(goals[next]))];
            }
            if loose.kind.is_cloth() {
                let [down, across] = loose.tangents(&self.points, row, chain);
                self.normals[node] = across.cross(down).normalize_or_zero();
            }
        }
        match loose.kind {
            Kind::Flag => self.flutter(frame, broad),
            Kind::Flame => self.flicker(frame),
            _ => {}
        }
        self.attract(at);
    }

    /// Drag alone would stream a flag out flat. What makes it flap is a wave that runs down it, so that is given.
    fn flutter(&mut self, frame: f64, broad: f32) {
        let (rows, chains) = (self.loose.rows(), self.loose.chains);
        let length: f32 = self.lengths.iter().step_by(chains).sum();
        let (speed, pace) =
            ((self.winds[0] - self.pace).length(), self.random.between(0.85, 1.15) / length.max(0.1).sqrt());
        // A real flag flaps faster in a stronger wind. Fixed rates are faded between, so that a loop still closes.
        let rates = [(1.3, 1.5), (2.3, 4.0), (3.7, 8.0)].map(|(rate, best): (f32, f32)| {
            (
                rate,
                (1.0 - broad)
                    * speed.min(9.0)
                    * ease_between(2.2 * best + 2.0, best, speed.min(9.0))
                    * ease_between(0.0, best, speed),
                1.5,
            )
        });
        for (at, (rate, gain, waves)) in
            rates.into_iter().chain([(0.85, 1.3 * broad * speed.min(3.0), 1.15)]).enumerate()
        {
            let phase = self.weather.phase(rate * pace, frame) + 6.0 * self.random.with(at as u64).unit();
            for node in (chains..rows * chains).filter(|_| gain > 0.0) {
                let (along, across) =
                    ((node / chains) as f32 / (rows - 1) as f32, (node % chains) as f32 / chains as f32);
                let angle = phase - std::f32::consts::TAU * waves * along + 1.8 * (1.0 - 0.6 * broad) * across;
                self.winds[node] += self.normals[node] * (0.6 * gain * along.sqrt() * libm::sinf(angle));
            }
        }
    }

    /// A flame makes eddies of its own, which rise through it.
    fn flicker(&mut self, frame: f64) {
        let (rows, chains, amount) = (self.loose.rows(), self.loose.chains, self.dials.flicker.at(frame));
        for (at, rate) in [2.3, 3.9, 5.3, 7.1, 3.1, 6.2].into_iter().enumerate() {
            let (random, axis) = (self.random.with(at as u64), [Vec3A::X, Vec3A::Z][at % 2]);
            let phase = self.weather.phase(rate * random.between(0.9, 1.1), frame) + 6.0 * random.named("phase").unit();
            for (node, wind) in self.winds.iter_mut().enumerate() {
                let angle = phase - 5.0 * (node / chains) as f32 / rows as f32 + 0.5 * (node % chains) as f32;
                *wind += axis * (1.3 * amount * libm::sinf(angle));
            }
        }
    }

    fn attract(&mut self, Moment { frame, world_from_wearer, .. }: Moment) {
        for magnet in &self.dials.magnets {
            let position = magnet.position.at(frame).as_dvec3();
            let position = if magnet.is_carried { world_from_wearer.transform_point3(position) } else { position };
            let (position, radius) =
                (Vec3A::from((position - self.origin).as_vec3()), magnet.radius.at(frame).max(1e-3));
            let strength = magnet.strength.at(frame) * Weather::GRAVITY;
            for (force, &point) in self.forces.iter_mut().zip(&self.points) {
                let distance = position.distance(point);
                *force +=
                    (position - point) * (strength * ease_between(radius, 0.5 * radius, distance) / (distance + 0.05));
            }
        }
    }

    /// Moves each node by its own velocity, under its forces, the air and its spring.
    pub(super) fn fly(&mut self, share: f32, seconds: f32, frame: f64) {
        let (dial, chains) = (|own: &walla_base::Keyed<f32>| own.at(frame).clamp(0.0, 1.0), self.loose.chains);
        let (stiffness, damping, air) = (dial(&self.dials.stiffness), dial(&self.dials.damping), dial(&self.dials.air));
        let (damped, rows) = (1.0 - 1.0 / (1.0 + 30.0 * damping * damping * seconds), self.loose.rows());
        let (drag, [old, new]) = (14.0 * air * air * seconds, &self.aims);
        // Air slides along cloth, and presses on its face.
        let skimmed = if self.loose.kind.is_cloth() { 0.12 } else { 1.0 };
        self.before.copy_from_slice(&self.points);
        for row in 0..rows {
            // Nodes near the roots keep closer to their goals, which carries the tight part into the loose.
            let rate = SPRING * stiffness * stiffness * (1.0 + 6.0 / (row * row).max(1) as f32) * seconds;
            let pull = rate * rate / (1.0 + rate * rate);
            for at in row * chains..(row + 1) * chains {
                let (travel, normal) = (new.goals[at] - old.goals[at], self.normals[at]);
                let (goal, carried) = (old.goals[at] + travel * share, travel / self.seconds);
                let own = (self.velocities[at] - carried).clamp_length_max(FASTEST) * (1.0 - damped);
                let velocity = carried + own + self.forces[at] * seconds;
                let wind = self.winds[at] - velocity;
                let grip = drag * (1.0 + wind.length());
                let pressed = normal * wind.dot(normal);
                let blown = pressed * (grip / (1.0 + grip)) + (wind - pressed) * (skimmed * grip / (1.0 + grip));
                let point = self.points[at] + (velocity + blown) * seconds;
                (self.goals[at], self.points[at]) = (goal, if row == 0 { goal } else { point.lerp(goal, pull) });
            }
        }
    }
}

/// What has to be added to gravity on Earth for each node to hang as it was modelled, with its chain in tension.
pub(super) fn preloads(loose: &Loose, rests: &[Vec3A]) -> Vec<Vec3A> {
    let (gravity, mut pulls) = (Vec3A::NEG_Y * Weather::GRAVITY, vec![Vec3A::ZERO; rests.len() + loose.chains]);
    let mut all = vec![Vec3A::ZERO; rests.len()];
    for at in (loose.chains..rests.len()).rev().filter(|_| !loose.kind.flies()) {
        let (way, load) =
            ((rests[at] - rests[at - loose.chains]).normalize_or_zero(), gravity + pulls[at + loose.chains]);
        pulls[at] = way * load.dot(way).max(0.0);
        all[at] = pulls[at] - load;
    }
    all
}
