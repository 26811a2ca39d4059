//! How animals and flyers lean: derived from the root's track and the ground, and kept beside the root's keys.

use glam::{Vec2, Vec3, Vec4};
use serde::{Deserialize, Serialize};
use walla_anim::{Creature, Lean};
use walla_base::math::{direction_of, ease_between, from_facing, plan, raised};
use walla_base::series::{rates, smooth};
use walla_scene::Ground;

use crate::recipe::nearest;
use crate::{Clock, Recipe, RootSpace, Stretch};

/// Angles are stored in these. Radians.
const ANGLE_UNIT: f32 = 1.0 / 2048.0;
/// Metres a second squared.
const GRAVITY: f32 = 9.81;
/// The bells that smooth the ground under the body, and the turn that it banks and bends into. Seconds.
const GROUND_SIGMA: f32 = 0.12;
const TURN_SIGMA: f32 = 0.28;
/// The furthest that an animal banks, that a flyer does, and that a spine bends sideways and upward. Radians.
const MOST_BANK: (f32, f32) = (0.38, 1.1);
const MOST_BEND: (f32, f32) = (0.45, 0.25);
/// A spine bends as if its animal went at least this fast. Metres a second, for the standard leg.
const CRAWL: f32 = 0.9;
/// On a slope the body sinks by this much for each unit of gradient, to reach downhill. Metres, for the standard leg.
const CROUCH: f32 = 0.11;
/// The furthest that a rider crouches, in radians, and the metres a second at which they do.
const RIDER_CROUCH: (f32, f32) = (0.4, 10.0);

/// What bears an agent.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Support {
    /// Its feet. An animal's lean bends its trunk.
    #[default]
    Ground,
    /// Nothing is planted, and the lean turns its whole space.
    Air,
    /// The saddle of the agent whose joint is its space. The lean's pitch is how far it crouches.
    Saddle,
}

/// An agent's lean at each root key. It is empty for someone who walks on two legs.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Carriage {
    /// What the lean means.
    pub support: Support,
    /// The number of the first key.
    pub(crate) first_key: i32,
    /// Pitch, bank, curve and arch.
    pub(crate) leans: Vec<[i16; 4]>,
}

impl Carriage {
    /// That of a flyer, for `plant` to fill in.
    pub fn flying() -> Self {
        Self { support: Support::Air, ..Self::default() }
    }

    /// That of a rider, who crouches as the mount's track goes faster.
    pub fn riding(mount: &Recipe, clock: &Clock) -> Self {
        let mut carriage = Self { support: Support::Saddle, ..Self::default() };
        carriage.set(&mut mount.stretches.clone(), |stretch| {
            let crouch = |velocity: &Vec3| RIDER_CROUCH.0 * ease_between(2.0, RIDER_CROUCH.1, velocity.length());
            let crouches: Vec<_> = motion(stretch, clock).1.iter().map(crouch).collect();
            let crouches = smooth(&crouches, TURN_SIGMA / clock.key_seconds());
            crouches.into_iter().map(|pitch| Lean { pitch, ..Lean::default() }).collect()
        });
        carriage
    }

    /// The lean at a beat, on a B-spline: it need not pass through its keys, and so it hides their rounding.
    #[inline]
    pub fn lean(&self, clock: &Clock, beat: f64) -> Lean {
        if self.leans.is_empty() {
            return Lean::default();
        }
        let (keys, last) = (beat / f64::from(clock.key_beats), self.leans.len() as i64 - 1);
        let (t, index) = ((keys - keys.floor()) as f32, (keys.floor() as i64).saturating_sub(self.first_key.into()));
        let key = |offset: i64| {
            Vec4::from_array(self.leans[index.saturating_add(offset).clamp(0, last) as usize].map(f32::from))
        };
        let (near, far) = (|t: f32| 4.0 + t * t * (3.0 * t - 6.0), |t: f32| t * t * t);
        let sum = key(-1) * far(1.0 - t) + key(0) * near(t) + key(1) * near(1.0 - t) + key(2) * far(t);
        let [pitch, bank, curve, arch] = (sum * (ANGLE_UNIT / 6.0)).to_array();
        Lean { pitch, bank, curve, arch }
    }

    /// The leans that any beat between two keys needs, after the number of the first of them.
    pub(crate) fn between(&self, first: i32, last: i32) -> (i32, &[[i16; 4]]) {
        if self.leans.is_empty() {
            return (0, &[]);
        }
        let index = |key: i32| (key - self.first_key).clamp(0, self.leans.len() as i32 - 1);
        (self.first_key + index(first - 1), &self.leans[index(first - 1) as usize..=index(last + 2) as usize])
    }

    /// Takes each stretch's leans for the keys during which it is in force.
    fn set(&mut self, stretches: &mut [Stretch], mut leans_of: impl FnMut(&mut Stretch) -> Vec<Lean>) {
        (self.first_key, self.leans) = (stretches[0].first_key, Vec::new());
        for stretch in stretches {
            let held = self.leans.last().copied().unwrap_or_default();
            self.leans.resize((stretch.first_key - self.first_key).max(0) as usize, held);
            let leans = if stretch.keys.len() < 2 { vec![Lean::default()] } else { leans_of(stretch) };
            let packed = |lean: Lean| [lean.pitch, lean.bank, lean.curve, lean.arch].map(|a| (a / ANGLE_UNIT) as i16);
            self.leans.extend(leans.into_iter().map(packed));
        }
    }
}

/// The heading at each key, then the smoothed velocity and rate of turn.
fn motion(stretch: &Stretch, clock: &Clock) -> (Vec<f32>, Vec<Vec3>, Vec<f32>) {
    let (step, origin) = (clock.key_seconds(), stretch.keys[0].point());
    let heading = |at: usize| stretch.root(clock, f64::from((stretch.first_key + at as i32) * clock.key_beats)).1;
    let headings: Vec<_> = (0..stretch.keys.len()).map(heading).collect();
    let points: Vec<_> = stretch.keys.iter().map(|key| key.point() - origin).collect();
    let turn_rates = smooth(&rates(&headings, step), TURN_SIGMA / step);
    (headings, smooth(&rates(&points, step), GROUND_SIGMA / step), turn_rates)
}

/// An angle that comes ever nearer to a limit.
fn limited(angle: f32, most: f32) -> f32 {
    angle / (1.0 + (angle / most).powi(2)).sqrt()
}

/// The bank at which a turn is in balance.
fn balance(velocity: Vec3, turn_rate: f32) -> f32 {
    libm::atanf(plan(velocity).length() * turn_rate / GRAVITY)
}

/// Pitches a flyer along its path, and banks it into its turns.
pub(crate) fn fly(recipe: &mut Recipe, clock: &Clock) {
    recipe.carriage.set(&mut recipe.stretches, |stretch| {
        let (_, velocities, turn_rates) = motion(stretch, clock);
        let lean = |(velocity, turn_rate): (Vec3, f32)| Lean {
            // One that hovers, or goes straight up, stays level.
            pitch: libm::atan2f(velocity.y, plan(velocity).length() + 0.5 + 0.2 * velocity.y.abs()),
            bank: limited(balance(velocity, turn_rate), MOST_BANK.1),
            ..Lean::default()
        };
        velocities.into_iter().zip(turn_rates).map(lean).collect()
    });
}

/// Leans an animal to the ground under its fore and hind feet and into its turns, and sets its root's height between
/// those feet. `size` is its leg over the standard one.
pub(crate) fn walk(recipe: &mut Recipe, body: &Creature, (scale, size): (f32, f32), clock: &Clock, ground: &Ground) {
    if body.limbs.is_empty() {
        return recipe.carriage = Carriage::default();
    }
    let span = body.span * scale;
    let width = body.limbs.iter().map(|limb| limb.home.x.abs()).fold(0.0, f32::max) * scale;
    recipe.carriage.set(&mut recipe.stretches, |stretch| {
        let (headings, velocities, turn_rates) = motion(stretch, clock);
        let lie = |(key, &heading): (&crate::RootKey, &f32)| {
            let (root, facing, reach) = (key.point(), direction_of(heading), 0.45 + 0.5 * span);
            let height = |offset: Vec2| {
                let hit = ground.under(root + raised(from_facing(facing, offset), 0.0), reach);
                hit.map(|hit| hit.height - root.y).filter(|rise| *rise > -reach).unwrap_or(0.0)
            };
            // The lower of two feet has more say, as a leg folds further than it stretches.
            let end = |along: f32| {
                let [left, right] = [width, -width].map(|side| height(Vec2::new(side, along * span)));
                (left.midpoint(right), 0.3 * (left - right).abs())
            };
            let [(fore, fore_sink), (hind, hind_sink)] = [0.5, -0.5].map(end);
            let (gradient, middle) = ((fore - hind) / span, fore.midpoint(hind));
            let sink = fore_sink.midpoint(hind_sink) + CROUCH * size * gradient.abs();
            Vec3::new(gradient, root.y + middle - sink, 8.0 * (middle - height(Vec2::ZERO)) / span)
        };
        let mut lies = vec![Vec3::ZERO; headings.len()];
        if stretch.space == RootSpace::World {
            let rough: Vec<_> = stretch.keys.iter().zip(&headings).map(lie).collect();
            lies = smooth(&rough, GROUND_SIGMA / clock.key_seconds());
            stretch.keys.iter_mut().zip(&lies).for_each(|(key, lie)| key.position[1] = nearest(f64::from(lie.y) * 1e3));
        }
        let lean = |((lie, velocity), turn_rate): ((Vec3, Vec3), f32)| Lean {
            pitch: limited(libm::atanf(lie.x), 2.0),
            bank: limited(balance(velocity, turn_rate), MOST_BANK.0),
            curve: limited(turn_rate * span / plan(velocity).length().max(CRAWL * size), MOST_BEND.0),
            arch: limited(0.7 * lie.z, MOST_BEND.1),
        };
        lies.into_iter().zip(velocities).zip(turn_rates).map(lean).collect()
    });
}
