//! Walking in a press of people who go one way. Nobody there dodges: each follows at the speed that the gap ahead
//! allows, as in the collision-free speed model of Tordeux, Chraibi and Seyfried.
//!
//! Scoring velocities as in the open gave 1.1 people a metre and second at a door, since those at its mouth waited for
//! each other, and no slowing with density at all. `benches/pedestrians.py` measures both.

use glam::Vec2;
use walla_base::math::ease_between;

use crate::Order;
use crate::choose::SLOWEST_PACE;
use crate::near::Neighbour;
use crate::surroundings::Surroundings;
use crate::walker::{Step, Walker};

/// Someone presses from the first of these distances, and fully at the second. Metres.
pub(crate) const REACH: (f32, f32) = (1.05, 0.75);
/// The sense of a press comes and goes over about a second.
const GAIN: f32 = 0.2;
/// Each who walks close ahead takes this share off the speed, down to that share.
const SLOWING: (f32, f32) = (0.24, 0.6);
/// Between these speeds someone ahead comes to count as walking. Metres a second.
const WALKING: (f32, f32) = (0.55, 0.85);
/// The share of their usual room that people give up in a press.
const SQUEEZE: f32 = 0.1;
/// A jam begins at this press, and ends at that.
const JAMMED: (f32, f32) = (0.3, 0.21);
/// Runners, and those this near their spot, steer as in the open. Metres a second; metres.
const UNJAMMED: (f32, f32) = (2.2, 4.0);
/// From middle to middle, the room that is kept from someone who goes first, and from someone who does not. Metres.
const ROOM: (f32, f32) = (0.51, 0.37);
/// A gap is closed over this long, and counts as it will be after that long. Seconds.
const HEADWAY: (f32, f32) = (0.55, 0.7);
/// People veer from those within this many metres, by no more than this slope.
const VEER: (f32, f32) = (0.7, 0.45);
/// Someone in a jam breaks from a shuffle into a walk at this speed, and back at that. Metres a second.
const SETTING_OFF: (f32, f32) = (0.42, 0.25);

impl Surroundings<'_> {
    /// In a dense stream people shorten their steps, and put up with less room. Gives the velocity that is then
    /// wanted, and the share of their usual room that they keep. `close` has a bit for each who is within reach, and
    /// `lapse` is how many times as long as usual it has not thought.
    #[inline]
    pub fn in_the_press(
        &self,
        walker: &mut Walker,
        step: &Step,
        wanted: Vec2,
        (close, lapse): (u32, f32),
    ) -> (Vec2, f32) {
        if walker.press == Vec2::ZERO && close == 0 {
            return (wanted, 1.0);
        }
        let is_in_order = |cue: usize| step.company.group.cues[cue].order != Order::Loose;
        if walker.build.reach > 0.0 || walker.cue.index.is_some_and(is_in_order) {
            walker.press = Vec2::ZERO;
            return (wanted, 1.0);
        }
        let (onward, mut going, mut all) = (wanted.normalize_or_zero(), 0.0, 0.0);
        let is_friend = |other: &Neighbour| {
            let first = walker.agent - u32::from(walker.party.rank);
            walker.party.size > 1
                && (first..first + u32::from(walker.party.size)).contains(&self.everyone.sign(other).agent)
        };
        for other in self.near.some(close).filter(|other| other.velocity.dot(onward) > -0.2 && !is_friend(other)) {
            let distance = other.position.length() / walker.build.girth.midpoint(other.girth);
            let is_ahead = ease_between(-0.3, 0.3, other.position.dot(onward) / distance.max(0.1));
            let presses = ease_between(REACH.0, REACH.1, distance);
            all += 0.5 * presses;
            going += presses * is_ahead * ease_between(WALKING.0, WALKING.1, other.velocity.dot(onward));
        }
        walker.press = walker.press.lerp(Vec2::new(going, all), if walker.has_played { lapse * GAIN } else { 1.0 });
        walker.press *= f32::from(walker.press.max_element() > 0.01);
        let share = (1.0 - SLOWING.0 * walker.press.x).max(SLOWING.1);
        let share = share.max((SLOWEST_PACE * walker.size / wanted.length()).min(1.0));
        (wanted * share, 1.0 - SQUEEZE * ease_between(0.3, 1.05, walker.press.y))
    }

    /// Whether it is in a jam, which then gives it its wish.
    #[inline]
    pub fn jams(&self, walker: &mut Walker, wanted: Vec2, distance: f32) -> bool {
        let errand = walker.impasse.bearing.errand;
        let goes_along = |other: &Neighbour| {
            let sign = self.everyone.sign(other);
            sign.bearing.errand.dot(errand) > 0.3 && !sign.is_heedless
        };
        let is_pressed = walker.press.y > if walker.jam.is_some() { JAMMED.1 } else { JAMMED.0 };
        let is_jammed =
            is_pressed && wanted.length() < UNJAMMED.0 && distance > UNJAMMED.1 && self.near.iter().all(goes_along);
        walker.jam = is_jammed.then(|| self.following(walker, wanted));
        let Some(velocity) = walker.jam else { return false };
        let walks = velocity.length() > if walker.wishes_to_go() { SETTING_OFF.1 } else { SETTING_OFF.0 } * walker.size;
        (walker.wish, walker.is_blocked) =
            if walks { (velocity.clamp_length_min(0.4 * walker.size), false) } else { (wanted, true) };
        true
    }

    fn following(&self, walker: &Walker, wanted: Vec2) -> Vec2 {
        let (onward, girth) =
            (wanted.normalize_or_zero(), |other: &Neighbour| walker.build.girth.midpoint(other.girth));
        let repels = |other: &Neighbour| {
            let distance = other.position.length().max(0.01);
            let strength = ((VEER.0 - distance / girth(other)) / (VEER.0 - ROOM.0)).clamp(0.0, 1.5);
            -other.position.dot(onward.perp()) / distance
                * strength
                * strength
                * ease_between(-0.6, 0.2, other.position.dot(onward) / distance)
        };
        let mut direction = onward + onward.perp() * self.near.iter().map(repels).sum::<f32>().clamp(-VEER.1, VEER.1);
        for wall in &self.walls {
            let (along, from) = ((wall.b - wall.a).normalize_or_zero(), walker.position() - wall.a);
            if (0.0..wall.a.distance(wall.b)).contains(&from.dot(along))
                && (-0.01..0.08).contains(&from.dot(along.perp()))
            {
                direction -= along.perp() * direction.dot(along.perp()).min(0.0);
            }
        }
        let direction = direction.normalize_or(onward);
        let gap = |other: &Neighbour| {
            // Of two who make for one gap, both agree on who is ahead, and that one goes first.
            let goes_first =
                other.position.dot(self.everyone.sign(other).bearing.onward + walker.impasse.bearing.onward) >= 0.0;
            let room = if goes_first { ROOM.0 } else { ROOM.1 } * girth(other);
            let (ahead, aside) = (other.position.dot(direction), other.position.perp_dot(direction));
            let opening = other.velocity.dot(direction).max(0.0) * HEADWAY.1;
            (ahead > 0.08 && aside.abs() < room).then(|| ahead - (room * room - aside * aside).sqrt() + opening)
        };
        let gap = self.near.iter().filter_map(gap).fold(f32::INFINITY, f32::min);
        direction * (gap / HEADWAY.0).clamp(0.0, wanted.length())
    }
}
