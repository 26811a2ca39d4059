//! Takes a spill from one frame to the next.

use glam::{Vec3, Vec3A};
use rayon::prelude::*;
use walla_geom::Aabb;
use walla_scene::{PropPath, Weather};

use super::bed::LEVEL;
use super::legs::{Leg, Legs};
use super::neighbours::{Sweep, sort, spline};
use super::pressure::{BATCH, Batch, Row, solve};
use super::solids::{Contact, Contacts, Feeler, Placed, Solids};
use super::{Burst, Parcel, Spill};

/// In sizes: how near a particle comes to a solid, within what it touches one, and within what one adds to its density.
const GAP: f32 = 0.4;
const TOUCH: f32 = 0.8;
const REACH: f32 = 1.5;
/// The share of its excess density that a particle loses in a step, and the most.
const RELIEF: [f32; 2] = [0.3, 0.015];
/// The share of its last pressure that it starts from. With much more, deep water rings.
const WARMTH: f32 = 0.8;
/// It is pushed out of a solid no faster than this, and never goes faster than that. Metres a second.
const EVICTION: f32 = 0.6;
const FASTEST: f32 = 100.0;
/// The foam that it gains for each metre a second by which it is jolted, and for each metre that it rushes through the air, and the seconds in
/// which that fades by e.
const CHURN: [f32; 2] = [0.3, 1.8];
const FOAM_LIFE: f32 = 0.7;

/// A spill among what it meets.
pub struct Flow<'a> {
    /// What flows.
    pub spill: &'a Spill,
    /// What its source rides on.
    pub carrier: &'a PropPath,
    /// All but legs.
    pub solids: &'a Solids,
    /// Gravity and the frame rate.
    pub weather: &'a Weather,
}

/// What all particles share in one step.
struct Step<'a> {
    flow: &'a Flow<'a>,
    frame: f64,
    seconds: f32,
    gravity: Vec3,
    placed: Vec<Placed<'a>>,
    /// With the share of their frame that has passed.
    legs: Option<(&'a Legs<'a>, f32)>,
}

/// What a particle has found about it.
struct Felt {
    /// Without pressure.
    velocity: Vec3,
    density: f32,
    contacts: Contacts,
    leg: Option<Contact>,
}

impl Flow<'_> {
    /// Steps in a frame: enough for gravity to move a particle by a fiftieth of its size in one, and its source by under two.
    fn steps(&self) -> u32 {
        let Spill { size, weight, source, .. } = self.spill;
        let pace = (7.0 * (Weather::GRAVITY * weight.abs().max(1.0) / size).sqrt()).max(0.7 * source.speed() / size);
        (f64::from(pace) / self.weather.rate.fps()).ceil() as u32
    }

    /// Takes the particles of the frame before to a frame.
    pub fn advance(&self, parcels: &mut Vec<Parcel>, frame: i32, legs: &[Leg]) {
        let (fps, steps) = (self.weather.rate.fps(), self.steps());
        let (legs, seconds) = (Legs::new(legs, fps as f32), (fps * f64::from(steps)).recip() as f32);
        for step in 0..steps {
            let [start, end] = [step, step + 1].map(|own| f64::from(frame - 1) + f64::from(own) / f64::from(steps));
            let due = parcels.len() as u32..self.spill.count(end, fps) as u32;
            parcels.extend(due.map(|id| self.spill.born(id, self.carrier, (start, fps))));
            let within = Aabb::around(parcels.iter().map(|own| own.position));
            let step = Step {
                flow: self,
                frame: start,
                seconds,
                gravity: self.weather.gravity.at(start),
                placed: self.solids.placed([start, end], within.grown(REACH * self.spill.size + FASTEST * seconds)),
                legs: legs.as_ref().map(|own| (own, step as f32 / steps as f32)),
            };
            step.take(parcels);
        }
    }
}

impl Step<'_> {
    fn take(&self, parcels: &mut Vec<Parcel>) {
        let keys = sort(parcels, self.flow.spill.size);
        let firsts = (0..parcels.len().div_ceil(BATCH)).into_par_iter().map(|number| number * BATCH);
        let (batches, felt): (Vec<_>, Vec<_>) = firsts.map(|first| self.feel(parcels, &keys, first)).unzip();
        let free: Vec<Vec3A> = felt.iter().flatten().map(|own| own.velocity.into()).collect();
        let mut pressures: Vec<f32> = parcels.iter().map(|own| WARMTH * own.pressure).collect();
        let held = |at: usize, velocity| self.held(felt[at / BATCH][at % BATCH].contacts.all().iter(), velocity);
        let velocities = solve(&batches, &free, &mut pressures, self.seconds, held);
        parcels.par_chunks_mut(BATCH).zip(&felt).enumerate().for_each(|(number, (parcels, felt))| {
            for ((own, felt), at) in parcels.iter_mut().zip(felt).zip(number * BATCH..) {
                *own = Parcel { pressure: pressures[at], ..self.moved(own, felt, velocities[at].into()) };
            }
        });
    }

    /// The neighbours and the solids of a batch, and all that they do to it but press it.
    fn feel(&self, parcels: &[Parcel], keys: &[i64], first: usize) -> (Batch, Vec<Felt>) {
        let (spill, size, seconds) = (self.flow.spill, self.flow.spill.size, self.seconds);
        let (mut sweep, mut feeler) =
            (Sweep::new(keys, first), Feeler::new(self.flow.solids, &self.placed, size, seconds));
        let mut batch = Batch { rows: Vec::with_capacity(BATCH), pairs: Vec::with_capacity(16 * BATCH) };
        let (blending, per_size) = (spill.blending(seconds), size.recip());
        let one = |(own, at): (&Parcel, usize)| {
            let (mut density, mut squares) = (spline(0.0).0, 0.0);
            let [mut gradient, mut slip, mut bonds] = [Vec3::ZERO; 3];
            sweep.about(at, |index| {
                let other = &parcels[index];
                let offset = (other.position - own.position) * per_size;
                if (1e-10..4.0).contains(&offset.length_squared()) {
                    let apart = offset.length();
                    let ((share, slope), toward) = (spline(apart), offset * apart.recip());
                    let slope = -slope * per_size;
                    (density, squares, gradient) =
                        (density + share, squares + slope * slope, gradient + toward * slope);
                    slip += (other.velocity - own.velocity) * share;
                    bonds += toward * spill.bond(apart, own.lies && other.lies);
                    batch.pairs.push((index as u32, toward * slope));
                }
            });
            let velocity =
                own.velocity + spill.blended(own, slip / density.max(1.0), (blending, seconds)) + bonds * seconds;
            let mut velocity = spill.driven(own.position, velocity, self.gravity, (self.frame, seconds));
            let leg = self.legs.and_then(|(legs, share)| legs.contact(own.position, REACH * size, share));
            if let Some(leg) = leg.filter(|leg| leg.distance < (TOUCH + GAP) * size) {
                velocity = spill.kicked(own, velocity, &leg);
            }
            velocity = velocity.clamp_length_max(FASTEST);
            let contacts = feeler.contacts(own.position, REACH * size + velocity.length() * seconds);
            let (mut whole, mut closing, mut recoil) = (density, 0.0, gradient);
            for solid in contacts.all().iter().chain(&leg) {
                // About what the particles of a half space would add.
                let near = (1.0 - 0.5 * solid.distance * per_size).clamp(0.0, 1.0);
                let inward = solid.normal * (-near * near * near * per_size);
                (whole, gradient) = (whole + 0.5 * (near * near) * (near * near), gradient + inward);
                (closing, recoil) = (closing + inward.dot(solid.velocity), recoil + 2.0 * inward);
            }
            for solid in contacts.all().iter().filter(|solid| solid.distance < TOUCH * size) {
                velocity = spill.rubbed(velocity, (solid, density), seconds);
            }
            let room = if whole < 1.0 { 1.0 - whole } else { -(RELIEF[0] * (whole - 1.0)).min(RELIEF[1]) };
            batch.rows.push(Row {
                end: batch.pairs.len() as u32,
                gradient,
                recoil,
                allowed: room / seconds + closing,
                compliance: (gradient.dot(recoil).max(0.0) + squares + 0.01 * per_size * per_size).recip(),
            });
            Felt { velocity, density, contacts, leg }
        };
        let felt = parcels[first..].iter().zip(first..first + BATCH).map(one).collect();
        (batch, felt)
    }

    /// What each of some solids in turn leaves of a velocity.
    #[inline]
    fn held<'c>(&self, solids: impl Iterator<Item = &'c Contact>, velocity: Vec3) -> Vec3 {
        solids.fold(velocity, |velocity, solid| {
            let least = ((GAP * self.flow.spill.size - solid.distance) / self.seconds).min(EVICTION);
            velocity + solid.normal * (least - (velocity - solid.velocity).dot(solid.normal)).max(0.0)
        })
    }

    /// A particle at the step's end, from the velocity that it would have but for solids.
    fn moved(&self, own: &Parcel, felt: &Felt, mut velocity: Vec3) -> Parcel {
        let (size, seconds, solids) = (self.flow.spill.size, self.seconds, felt.contacts.all());
        let parting = |velocity: Vec3, solid: &Contact| (velocity - solid.velocity).dot(solid.normal);
        velocity = velocity.clamp_length_max(felt.contacts.range.max(0.0) / seconds);
        velocity = self.held(felt.leg.iter().chain(solids).chain(solids).chain(solids), velocity);
        // In a narrow wedge, each side pushes it through the other.
        let is_crossed =
            |solid: &&Contact| parting(velocity, solid) * seconds < (0.05 * size - solid.distance).min(0.0);
        let velocity = solids.iter().find(is_crossed).map_or(velocity, |solid| solid.velocity);
        let jolt = (velocity.distance(own.velocity) - 3.0 * Weather::GRAVITY * seconds).max(0.0);
        let lies = solids.iter().any(|solid| solid.distance < TOUCH * size && solid.normal.y > LEVEL);
        let rushed =
            (velocity.length() - 1.0).max(0.0) * seconds * (1.0 - felt.density).max(0.0) * if lies { 0.3 } else { 1.0 };
        let foam = (own.foam * (1.0 - seconds / FOAM_LIFE) + CHURN[0] * jolt + CHURN[1] * rushed).clamp(0.0, 1.0);
        let moved =
            Parcel { position: own.position + velocity * seconds, velocity, foam, density: felt.density, lies, ..*own };
        Parcel { burst: Burst::after(&moved, jolt, seconds), ..moved }
    }
}
