//! Finds the pressures that keep particles from crowding, by Jacobi's method with momentum.

use glam::{Vec3, Vec3A};
use rayon::prelude::*;

/// Particles are shared out among threads in batches of this many, so that sums have one order.
pub(super) const BATCH: usize = 256;
/// The share of its own error that a pressure takes up in a round, and of its last change.
const RELAXATION: f32 = 0.5;
const MOMENTUM: f32 = 0.55;
/// Rounds end when those under pressure would be out by less than this share in the step, on average.
const TOLERANCE: f32 = 0.002;
const ROUNDS: std::ops::Range<usize> = 1..60;

/// How one particle's density depends on velocities. Rates are shares of the density at rest in a second.
#[derive(Clone, Copy)]
pub(super) struct Row {
    /// Where its pairs end among its batch's.
    pub end: u32,
    /// On its own velocity.
    pub gradient: Vec3,
    /// What its own pressure takes from its velocity. A solid presses back as the liquid would in its place.
    pub recoil: Vec3,
    /// The most at which it may rise, less what moving solids add.
    pub allowed: f32,
    /// The pressure that lowers that by one.
    pub compliance: f32,
}

/// Some particles' rows, and for each of their neighbours its index and the gradient of its share.
#[derive(Default)]
pub(super) struct Batch {
    pub rows: Vec<Row>,
    pub pairs: Vec<(u32, Vec3)>,
}

impl Batch {
    fn each(&self) -> impl Iterator<Item = (&Row, &[(u32, Vec3)])> {
        let mut start = 0;
        self.rows
            .iter()
            .map(move |row| (row, &self.pairs[std::mem::replace(&mut start, row.end as usize)..row.end as usize]))
    }
}

/// The velocities under pressure, from those without it and a guess at it, which is improved. `held` gives what solids
/// leave of a particle's velocity: without that, deep water would count on sinking into its floor, and collapse.
pub(super) fn solve(
    batches: &[Batch],
    free: &[Vec3A],
    pressures: &mut [f32],
    seconds: f32,
    held: impl Fn(usize, Vec3) -> Vec3 + Sync,
) -> Vec<Vec3A> {
    let (mut velocities, mut changes) = (free.to_vec(), vec![0.0; free.len()]);
    let push = |velocities: &mut [Vec3A], pressures: &[f32]| {
        velocities.par_chunks_mut(BATCH).zip(batches).enumerate().for_each(|(number, (velocities, batch))| {
            for ((velocity, (row, pairs)), at) in velocities.iter_mut().zip(batch.each()).zip(number * BATCH..) {
                let others: Vec3 = pairs.iter().map(|&(other, gradient)| gradient * pressures[other as usize]).sum();
                *velocity = free[at] - Vec3A::from(others + row.recoil * pressures[at]);
                *velocity = held(at, (*velocity).into()).into();
            }
        });
    };
    push(&mut velocities, pressures);
    for round in 0..ROUNDS.end {
        let relax = |(number, (pressures, changes)): (usize, (&mut [f32], &mut [f32]))| {
            let (mut error, mut pressed) = (0.0, 0.0);
            for (at, (row, pairs)) in batches[number].each().enumerate() {
                let rate = |other: usize, gradient: Vec3| gradient.dot(velocities[other].into());
                let others: f32 = pairs.iter().map(|&(other, gradient)| rate(other as usize, gradient)).sum();
                let excess = rate(number * BATCH + at, row.gradient) - others - row.allowed;
                changes[at] = (RELAXATION * excess * row.compliance + MOMENTUM * changes[at]).max(-pressures[at]);
                pressures[at] += changes[at];
                if pressures[at] > 0.0 {
                    (error, pressed) = (error + excess.abs(), pressed + 1.0);
                }
            }
            [error, pressed]
        };
        let all = pressures.par_chunks_mut(BATCH).zip(changes.par_chunks_mut(BATCH));
        let sums: Vec<[f32; 2]> = all.enumerate().map(relax).collect();
        let [error, pressed] = [0, 1].map(|which| sums.iter().map(|own| own[which]).sum::<f32>());
        push(&mut velocities, pressures);
        // A few that are jammed together are not worth rounds of all the rest.
        if round >= ROUNDS.start && error * seconds <= TOLERANCE * pressed.max(0.2 * free.len() as f32) {
            break;
        }
    }
    velocities
}
