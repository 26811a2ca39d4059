//! What steering leaves undone for a long body: it takes time to change its pace, it must not swing its ends into a
//! neighbour as it turns, and it gives way to whoever presses on it.

use glam::Vec2;
use serde::{Deserialize, Serialize};

use crate::body::STANDARD_WIDTH;
use crate::near::Neighbour;
use crate::neighbours::Neighbours;
use crate::walker::{Aim, Step, Walker};

/// How fast it gains speed and loses it. Metres a second squared.
const GATHERING: f32 = 2.7;
const BRAKING: f32 = 3.8;
/// Up to this pace it starts and stops at once. Metres a second, for the standard leg.
const WALKING: f32 = 1.0;
/// Bodies press on each other when their cores are nearer than this many of their widths.
const PRESSING: f32 = 1.2;
/// It looks this far ahead for that, and for what a turn would do. Seconds.
const FORESIGHT: (f32, f32) = (0.45, 0.6);
/// It gives way at up to this many metres a second for the standard leg, and this share of its speed.
const GIVING: (f32, f32) = (0.3, 0.3);
/// How fast it starts and stops giving way. Metres a second squared.
const GIVING_SLEW: f32 = 4.0;
/// The turn that is tried to either side, to see whom that would near. Radians.
const TRIAL_TURN: f32 = 0.15;

/// A long body's state.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Flanks {
    /// The speed that it has worked up to.
    pace: Option<f32>,
    /// The velocity with which it gives way, beside that of its clips.
    pub giving: Vec2,
    /// The fastest that it may turn to the right and to the left, if someone is there. Radians a second.
    room_to_turn: [Option<f32>; 2],
}

impl Flanks {
    /// The nearest rate of turn to one that it wants.
    #[inline]
    pub fn allow(&self, turn_rate: f32) -> f32 {
        let room = self.room_to_turn[usize::from(turn_rate > 0.0)];
        room.map_or(turn_rate, |room| turn_rate.clamp(-room, room))
    }
}

impl Walker {
    /// An animal has only cycles, and no clip that starts or stops, so its aim is eased from one pace to another.
    pub fn ease_pace(&mut self, step: &Step) {
        let (speed, walking) = (self.velocity.length(), WALKING * self.size);
        let before = self.flanks.pace.filter(|_| !self.is_blocked).unwrap_or(speed);
        let wanted = match self.aim {
            Aim::Go(wanted) | Aim::Reach(wanted, _) => wanted,
            Aim::Stand(_) => Vec2::ZERO,
            Aim::Act => return self.flanks.pace = None,
        };
        let least = Some(before.min(speed + walking) - BRAKING * step.seconds).filter(|&least| least > walking);
        let pace = wanted.length().min(before.max(walking) + GATHERING * step.seconds).max(least.unwrap_or(0.0));
        self.flanks.pace = Some(pace);
        let eased = wanted.normalize_or(self.velocity.normalize_or_zero()) * pace;
        self.aim = match self.aim {
            Aim::Reach(_, distance) => Aim::Reach(eased, distance),
            Aim::Stand(_) if least.is_none() => self.aim,
            _ => Aim::Go(eased),
        };
    }

    /// Finds how it has to give way to those who are near, and how far they leave it free to turn.
    pub fn mind_flanks(&mut self, step: &Step, everyone: &Neighbours, near: &[Neighbour]) {
        let (mut giving, mut room_to_turn) = (Vec2::ZERO, [None::<f32>; 2]);
        for other in near {
            let (room, gap) =
                (PRESSING * STANDARD_WIDTH * self.build.girth.midpoint(other.girth), other.position.length());
            let soon = everyone.gap_to(self, other, 0.0, FORESIGHT.0);
            let nearest = if soon.length() < gap { soon } else { other.position };
            // By then the two may have passed through each other, so the way out is the way that it is now.
            giving -= other.position.normalize_or_zero() * (room - nearest.length()).max(0.0) / FORESIGHT.0;
            for (side, room_to_turn) in [-TRIAL_TURN, TRIAL_TURN].into_iter().zip(&mut room_to_turn) {
                let nearing = (gap - everyone.gap_to(self, other, side, 0.0).length()) / TRIAL_TURN;
                if nearing > 0.2 * self.build.reach {
                    let rate = (gap - 0.9 * room).max(0.0) / (nearing * FORESIGHT.1) + 0.04;
                    *room_to_turn = Some(room_to_turn.map_or(rate, |least| least.min(rate)));
                }
            }
        }
        let most = if self.aim == Aim::Act { 0.0 } else { GIVING.0 * self.size + GIVING.1 * self.velocity.length() };
        self.flanks.giving +=
            (giving.clamp_length_max(most) - self.flanks.giving).clamp_length_max(GIVING_SLEW * step.seconds);
        self.flanks.room_to_turn = room_to_turn;
    }
}
