//! What an agent does when dodging gets it nowhere: it goes round people who stand, or gives way to those who come.

use std::f32::consts::TAU;

use glam::Vec2;
use serde::{Deserialize, Serialize};
use walla_base::math::{direction_of, from_facing};

use crate::journal::Note;
use crate::near::Neighbour;

/// Someone who makes less than this share of the speed that they want is held up.
const HELD_UP: f32 = 0.25;
/// They try something else after this long, and are reported after that long. Seconds.
const PATIENCE: f32 = 1.0;
const HOPELESS: f32 = 10.0;
/// In the open, a knot of people mostly undoes itself, so nobody gives way until this late. Seconds.
const OPEN_PATIENCE: f32 = 8.0;
/// Those ahead within this many metres are what holds them up.
const AHEAD: f32 = 1.3;
/// How far a way round may lead from the wanted direction, and how fast it swings: freely, and back while people
/// stand beside it. Radians, and a second.
const WIDEST_DETOUR: f32 = 1.9;
const SWING: (f32, f32) = (1.0, 0.3);
/// Someone who gives way goes back and aside for this many seconds, at this many metres a second.
const RETREAT: (f32, f32) = (3.0, 0.9);
/// At a narrow way they then wait until nobody has come the other way for this long. Seconds.
const WAIT: f32 = 7.0;
/// The direction that has the right of way goes round once in this long, so each side of a door gets its turn. Seconds.
const TURN_AND_TURN_ABOUT: f64 = 120.0;

/// What others can tell of an agent's purpose.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Bearing {
    /// The way that its cue leads: a unit vector, or zero if it means to stand.
    pub onward: Vec2,
    /// The same as the crow flies, which people who press toward one door from both its sides have in common.
    pub errand: Vec2,
    /// Whether it is giving way.
    pub retreats: bool,
    /// Whether it will then wait its turn.
    pub waits: bool,
}

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Impasse {
    pub bearing: Bearing,
    /// Seconds for which it has been held up.
    held: f32,
    /// To the left of the wanted direction. Radians.
    detour: f32,
    /// The velocity with which it gives way, and for how much longer.
    retreat: (Vec2, f32),
    /// How much longer it waits, having done so.
    waits: f32,
    /// Whether it has been noted as held up, and as giving way.
    noted: (bool, bool),
}

/// What an agent sees as it thinks.
pub(crate) struct Outlook<'a> {
    pub wanted: Vec2,
    pub velocity: Vec2,
    pub near: &'a [Neighbour],
    pub is_near_a_wall: bool,
    /// Seconds since it last thought, and since the first frame.
    pub elapsed: f32,
    pub now: f64,
}

impl Impasse {
    pub fn is_hopeless(&self) -> bool {
        self.held > HOPELESS
    }

    /// What has begun since this was last asked. `ahead` gives whoever is in its way.
    #[inline]
    pub fn news(&mut self, ahead: impl FnOnce() -> Option<u32>) -> Option<Note> {
        let now = (self.held > 2.0 * PATIENCE, self.bearing.retreats);
        let before = std::mem::replace(&mut self.noted, now);
        if now.1 && !before.1 { Some(Note::GaveWay) } else { (now.0 && !before.0).then(|| Note::HeldUp(ahead())) }
    }

    /// The velocity to want in place of the cue's.
    #[inline]
    pub fn resolve(&mut self, outlook: &Outlook, bearing_of: impl Fn(&Neighbour) -> Bearing) -> Vec2 {
        let Outlook { wanted, velocity, elapsed, .. } = *outlook;
        self.bearing = Bearing {
            onward: wanted.normalize_or_zero(),
            retreats: self.retreat.1 > 0.0,
            waits: self.waits > 0.0,
            ..self.bearing
        };
        if self.bearing.retreats {
            self.retreat.1 -= elapsed;
            return self.retreat.0;
        }
        if self.waits > 0.0 {
            let mut coming = outlook.near.iter().filter(|other| self.defers_to(bearing_of(other), outlook.now));
            self.waits = if coming.next().is_some() { WAIT } else { self.waits - elapsed };
            self.held = 0.0;
            self.give_way(outlook, &bearing_of);
            return Vec2::ZERO;
        }
        let is_held = velocity.length_squared() < HELD_UP * HELD_UP * wanted.length_squared();
        self.held = if is_held { self.held + elapsed } else { 0.0 };
        if self.held > PATIENCE {
            self.try_something(outlook, bearing_of);
        } else if !is_held {
            let is_flanked =
                self.detour != 0.0 && outlook.near.iter().any(|other| bearing_of(other).onward == Vec2::ZERO);
            let swing = elapsed * if is_flanked { SWING.1 } else { SWING.0 };
            self.detour -= self.detour.clamp(-swing, swing);
        }
        if self.detour == 0.0 { wanted } else { from_facing(wanted, direction_of(self.detour)) }
    }

    /// Whether someone is coming the other way, and has the right of way.
    fn defers_to(&self, other: Bearing, now: f64) -> bool {
        let favoured = || direction_of(0.4 + TAU * (now / TURN_AND_TURN_ABOUT).fract() as f32);
        let errand = self.bearing.errand;
        !other.retreats && other.errand.dot(errand) < -0.2 && (other.errand - errand).dot(favoured()) > 0.0
    }

    /// Starts to go back and aside if it stands before someone who has the right of way, or who is backing out.
    fn give_way(&mut self, outlook: &Outlook, bearing_of: &impl Fn(&Neighbour) -> Bearing) -> bool {
        let onward = self.bearing.onward;
        let is_narrow = outlook.is_near_a_wall || self.waits > 0.0 || self.held > OPEN_PATIENCE;
        let is_hindered = |other: &&Neighbour| {
            let bearing = bearing_of(other);
            let way = if bearing.retreats { -bearing.onward } else { bearing.onward };
            let backs_out = bearing.retreats && bearing.errand.dot(self.bearing.errand) > 0.2;
            let is_in_line = other.position.dot(way) < 0.0 && other.position.perp_dot(way).abs() < 0.6 * other.girth;
            is_in_line
                && other.position.length() < AHEAD * other.girth
                && (backs_out || is_narrow && self.defers_to(bearing, outlook.now))
        };
        let Some(other) = outlook.near.iter().find(is_hindered) else { return false };
        let wait = if outlook.is_near_a_wall || self.waits > 0.0 || bearing_of(other).waits { WAIT } else { 0.0 };
        let aside = onward.perp() * -other.position.dot(onward.perp()).signum();
        (self.retreat, self.waits) = (((aside * 0.7 - onward * 0.7) * RETREAT.1, RETREAT.0), wait);
        true
    }

    fn try_something(&mut self, outlook: &Outlook, bearing_of: impl Fn(&Neighbour) -> Bearing) {
        let onward = self.bearing.onward;
        let is_in_the_way = |other: &Neighbour| {
            other.position.dot(onward) > 0.0
                && other.position.length() < AHEAD * other.girth
                && bearing_of(other).onward == Vec2::ZERO
        };
        if !self.give_way(outlook, &bearing_of) && (self.detour != 0.0 || outlook.near.iter().any(is_in_the_way)) {
            let crowded_side: f32 = outlook.near.iter().map(|other| other.position.perp_dot(onward)).sum();
            let side = if self.detour == 0.0 { -crowded_side.signum() } else { self.detour.signum() };
            self.detour = (self.detour + side * SWING.0 * outlook.elapsed).clamp(-WIDEST_DETOUR, WIDEST_DETOUR);
        }
    }
}
