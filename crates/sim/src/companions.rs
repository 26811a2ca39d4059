//! Keeps agents with each other on their way: friends abreast, and a herd together.

use glam::Vec2;
use serde::{Deserialize, Serialize};
use walla_base::math::{ease_between, from_facing, plan};
use walla_base::{Random, Spread};

use crate::body::Build;
use crate::walker::{Step, Walker};

/// Friends walk this far apart, and the one in the middle of three is this far behind. Metres.
const ABREAST: f32 = 0.76;
const BEHIND: f32 = 0.2;
/// They close on their places at this rate, and no faster than this share of their speed. Per second.
const CLOSING: (f32, f32) = (0.9, 0.35);
/// Someone who is further than this from a friend goes on alone. Metres.
const LOST: f32 = 9.0;
/// An animal minds those of its herd within this many of its lengths, and keeps this many from them.
const HERD_REACH: f32 = 3.5;
const HERD_ROOM: f32 = 1.25;
/// How much it takes up their velocity, closes on their middle, and draws off from each.
const ALIGNMENT: f32 = 0.4;
const COHESION: f32 = 0.22;
const SEPARATION: f32 = 0.7;

/// Those whom an agent walks with, who are next to it in its group.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Party {
    pub size: u8,
    pub rank: u8,
}

impl Default for Party {
    fn default() -> Self {
        Self { size: 1, rank: 0 }
    }
}

impl Party {
    /// How many walk with the agent who draws with `random`, itself included.
    pub fn size(together: Option<Spread>, random: Random, left: u32) -> u8 {
        let drawn = |all: Spread| all.low + (all.high + 1.0 - all.low) * f64::from(random.named("party").unit());
        (together.map_or(1.0, drawn) as u32).clamp(1, left) as u8
    }

    /// From the first of a party to its last.
    pub fn width(size: u8, build: Build) -> f32 {
        f32::from(size - 1) * ABREAST * build.girth
    }

    /// This one's place, from the middle of a party that faces a way.
    pub fn offset(self, facing: Vec2, build: Build) -> Vec2 {
        let across = f32::from(self.rank) - 0.5 * f32::from(self.size - 1);
        let behind = if self.size > 2 { BEHIND * (across.abs() - 0.5) } else { 0.0 };
        from_facing(facing, Vec2::new(across * ABREAST, behind) * build.girth)
    }
}

impl Walker {
    /// The velocity that also keeps it beside its friends. Where the way is narrow they fall in behind each other.
    pub fn beside_friends(&self, step: &Step, wanted: Vec2) -> Vec2 {
        let (first, facing) = (self.agent - u32::from(self.party.rank), wanted.normalize_or_zero());
        let (mut pull, mut count) = (Vec2::ZERO, 0.0);
        for rank in (0..self.party.size).filter(|&rank| rank != self.party.rank) {
            let Some(friend) = step.world.everyone.glimpse(first + u32::from(rank)) else { continue };
            let offset = plan(friend.position) - self.position();
            if offset.length() < LOST && friend.sign.bearing.onward.dot(facing) > 0.0 {
                // Whoever is on the left stays there, so that two who have swapped do not cross again.
                let own =
                    self.party.offset(facing, self.build) - Party { rank, ..self.party }.offset(facing, self.build);
                let across = own.dot(facing.perp());
                let is_swapped = self.party.size == 2 && across * offset.dot(facing.perp()) > 0.1;
                pull += offset + if is_swapped { own - facing.perp() * (2.0 * across) } else { own };
                count += 1.0;
            }
        }
        let pull = (pull * CLOSING.0 / (count + 1.0)).clamp_length_max(CLOSING.1 * wanted.length());
        let aside = facing.perp() * pull.dot(facing.perp());
        wanted + if step.terrain.is_clear(self.spot, (wanted + pull) * 1.5) { pull } else { pull - aside }
    }

    /// The velocity that also keeps it with its herd.
    pub fn with_herd(&self, step: &Step, wanted: Vec2) -> Vec2 {
        let (length, speed) = (self.build.length().max(self.build.girth), wanted.length());
        let (mut middle, mut velocity, mut apart, mut weights) = (Vec2::ZERO, Vec2::ZERO, Vec2::ZERO, 0.0);
        step.world.everyone.each_within(self.in_grid(), HERD_REACH * length, u64::MAX, |other| {
            let offset = plan(other.position) - self.position();
            if other.sign.group == self.group && other.sign.agent != self.agent {
                let weight = ease_between(HERD_REACH, 0.5 * HERD_REACH, offset.length() / length);
                (middle, velocity, weights) =
                    (middle + offset * weight, velocity + other.velocity * weight, weights + weight);
                apart -=
                    offset.normalize_or_zero() * ease_between(HERD_ROOM, 0.4 * HERD_ROOM, offset.length() / length);
            }
            false
        });
        if weights < 0.1 {
            return wanted;
        }
        let closing = (middle / (weights * HERD_ROOM * length)).clamp_length_max(1.0);
        let change =
            (velocity / weights - wanted) * ALIGNMENT + (closing * COHESION + apart * SEPARATION * 0.5) * speed;
        let changed = wanted + change.clamp_length_max(0.45 * speed) * weights.min(1.0);
        // A herd that only copied itself would slow to a stand.
        changed.clamp_length(0.85 * speed, 1.15 * speed)
    }
}
