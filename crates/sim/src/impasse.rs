//! What an agent does when dodging gets it nowhere: it goes round people who stand, or gives way to those who come.

use std::f32::consts::TAU;

use glam::Vec2;
use walla_base::math::{direction_of, from_facing};

use crate::neighbours::Neighbour;

/// Someone who makes less than this share of the speed that they want is held up.
const HELD_UP: f32 = 0.25;
/// They try something else after this long, and are reported after that long. Seconds.
const PATIENCE: f32 = 1.0;
const HOPELESS: f32 = 10.0;
/// Those ahead within this many metres are what holds them up.
const AHEAD: f32 = 1.3;
/// How far a way round may lead from the wanted direction, and how fast it swings out and back. Radians, and a second.
const WIDEST_DETOUR: f32 = 1.9;
const SWING: (f32, f32) = (1.0, 0.3);
/// Someone who gives way goes back and aside for this many seconds, at this many metres a second.
const RETREAT: (f32, f32) = (3.0, 0.9);
/// The direction that has the right of way goes round once in this long, so each side of a door gets its turn. Seconds.
const TURN_AND_TURN_ABOUT: f64 = 50.0;

/// What others can tell of an agent's purpose.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Bearing {
    /// The way that its cue leads: a unit vector, or zero if it means to stand.
    pub onward: Vec2,
    /// Whether it is giving way.
    pub retreats: bool,
}

#[derive(Default)]
pub(crate) struct Impasse {
    pub bearing: Bearing,
    /// Seconds for which it has been held up.
    held: f32,
    /// To the left of the wanted direction. Radians.
    detour: f32,
    /// The velocity with which it gives way, and for how much longer.
    retreat: (Vec2, f32),
}

/// What an agent sees as it thinks.
pub(crate) struct Outlook<'a> {
    pub wanted: Vec2,
    pub velocity: Vec2,
    pub near: &'a [Neighbour],
    /// Seconds since it last thought, and since the first frame.
    pub elapsed: f32,
    pub now: f64,
}

impl Impasse {
    pub fn is_hopeless(&self) -> bool {
        self.held > HOPELESS
    }

    /// The velocity to want in place of the cue's.
    #[inline]
    pub fn resolve(&mut self, outlook: &Outlook, bearing_of: impl Fn(&Neighbour) -> Bearing) -> Vec2 {
        let Outlook { wanted, velocity, elapsed, .. } = *outlook;
        self.bearing = Bearing { onward: wanted.normalize_or_zero(), retreats: self.retreat.1 > 0.0 };
        if self.bearing.retreats {
            self.retreat.1 -= elapsed;
            return self.retreat.0;
        }
        let is_held = velocity.length_squared() < HELD_UP * HELD_UP * wanted.length_squared();
        self.held = if is_held { self.held + elapsed } else { 0.0 };
        if self.held > PATIENCE {
            self.try_something(outlook, bearing_of);
        } else if !is_held {
            self.detour -= self.detour.clamp(-SWING.1 * elapsed, SWING.1 * elapsed);
        }
        if self.detour == 0.0 { wanted } else { from_facing(wanted, direction_of(self.detour)) }
    }

    fn try_something(&mut self, outlook: &Outlook, bearing_of: impl Fn(&Neighbour) -> Bearing) {
        let onward = self.bearing.onward;
        let is_ahead = |other: &&Neighbour| other.position.dot(onward) > 0.0 && other.position.length() < AHEAD * other.girth;
        let ahead = || outlook.near.iter().filter(is_ahead).map(|other| (other, bearing_of(other)));
        let favoured = direction_of(0.4 + TAU * (outlook.now / TURN_AND_TURN_ABOUT).fract() as f32);
        // Whoever is behind someone who gives way has to make room for that.
        let has_the_way = |bearing: Bearing| {
            let opposes = bearing.onward.dot(onward) < -0.2;
            if bearing.retreats { !opposes } else { opposes && (bearing.onward - onward).dot(favoured) > 0.0 }
        };
        if let Some((other, _)) = ahead().find(|&(_, bearing)| has_the_way(bearing)) {
            let aside = onward.perp() * -other.position.dot(onward.perp()).signum();
            self.retreat = ((aside * 0.6 - onward * 0.8) * RETREAT.1, RETREAT.0);
        } else if self.detour != 0.0 || ahead().any(|(_, bearing)| bearing.onward == Vec2::ZERO) {
            let crowded_side: f32 = outlook.near.iter().map(|other| other.position.perp_dot(onward)).sum();
            let side = if self.detour == 0.0 { -crowded_side.signum() } else { self.detour.signum() };
            self.detour = (self.detour + side * SWING.0 * outlook.elapsed).clamp(-WIDEST_DETOUR, WIDEST_DETOUR);
        }
    }
}
