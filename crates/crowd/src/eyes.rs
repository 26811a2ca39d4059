//! Living eyes, as pure functions of time and an agent's draws. Time is cut into slots, and each slot draws whether
//! and when the eyes jump or blink in it, so that any moment needs only the slots around it.

use glam::Vec2;
use walla_base::Random;
use walla_base::math::{ease, ease_between};

/// The length of an agent's slots for saccades and for blinks. Seconds.
const GAZE_SLOT: (f32, f32) = (0.55, 0.95);
const BLINK_SLOT: (f32, f32) = (2.8, 5.2);
/// The chance of a saccade in a slot. Every fourth has one, which bounds the search for the last.
const SACCADE_CHANCE: f32 = 0.55;
/// How far from straight ahead the eyes go, sideways and up: as a rule, and in a glance. Radians.
const SCAN: Vec2 = Vec2::new(0.075, 0.04);
const GLANCE: Vec2 = Vec2::new(0.3, 0.13);
const GLANCE_CHANCE: f32 = 0.25;
/// How far a fixating eye drifts, and how far its microsaccades take it. Radians.
const DRIFT: f32 = 0.003;
const FLICK: f32 = 0.005;
/// A lid closes, stays closed and opens in these times. It stays for over a frame of film, so every blink shows. Seconds.
const BLINK: [f32; 3] = [0.075, 0.045, 0.19];
/// The chance that a blink comes twice.
const DOUBLE_CHANCE: f32 = 0.12;
/// A shift of gaze this wide brings a blink with this chance. Radians.
pub(crate) const WIDE_SHIFT: (f32, f32) = (0.25, 0.3);

/// How long a saccade takes: the main sequence, of 21 ms and 2.2 ms for each degree.
pub(crate) fn saccade_seconds(radians: f32) -> f32 {
    0.021 + 0.0022 * radians.to_degrees()
}

/// How far a saccade has got, with the least jerk.
pub(crate) fn saccade_progress(since: f32, radians: f32) -> f32 {
    let t = (since / saccade_seconds(radians)).clamp(0.0, 1.0);
    t * t * t * (10.0 + t * (6.0 * t - 15.0))
}

/// How closed the lids are, some seconds after a blink began.
pub(crate) fn lids(since: f32) -> f32 {
    let [closing, closed, opening] = BLINK;
    let opened = ((since - closing - closed) / opening).clamp(0.0, 1.0);
    // They open quickly at first, and creep the last of the way.
    ease(since / closing) * (1.0 - ease(opened * (1.4 - 0.4 * opened)))
}

/// The slot that a time is in, and how far through it that is.
#[inline]
pub(crate) fn slot(seconds: f64, length: f32, random: Random) -> (i64, f32) {
    let at = seconds / f64::from(length) + f64::from(random.unit() * 4.0);
    let whole = at as i64 - i64::from(at < (at as i64) as f64);
    (whole, (at - whole as f64) as f32)
}

/// Wanders smoothly between -1 and 1, to a new value in each slot.
#[inline]
pub fn wander(seconds: f64, length: f32, random: Random) -> f32 {
    let (whole, part) = slot(seconds, length, random);
    let [from, to] = [whole, whole + 1].map(|slot| random.with(slot as u64).between(-1.0, 1.0));
    from + (to - from) * ease(part)
}

fn scatter(random: Random) -> Vec2 {
    Vec2::new(random.with(10).between(-1.0, 1.0), random.with(11).between(-1.0, 1.0))
}

/// A stretch of time in which the eyes rest on one thing.
#[derive(Clone, Copy)]
pub(crate) struct Fixation {
    /// Seconds from its saccade to now.
    pub since: f32,
    /// From the way that the head faces: to the left, and up. Radians.
    pub offset: Vec2,
    random: Random,
}

/// One agent's eyes at a moment.
pub(crate) struct Eyes {
    /// The last fixation, and the present one.
    pub fixations: [Fixation; 2],
    /// Drift and microsaccades.
    pub noise: Vec2,
    /// From 0, open, to 1: of their own accord, and with a wide saccade.
    pub blinks: [f32; 2],
}

impl Eyes {
    pub fn at(seconds: f64, agent: Random) -> Self {
        let (gaze, blinks, noise) = (agent.named("gaze"), agent.named("blink"), agent.named("drift"));
        let length = gaze.named("pace").between(GAZE_SLOT.0, GAZE_SLOT.1);
        let (now, part) = slot(seconds, length, gaze);
        let mut begun = (0..10).filter_map(|back: i64| {
            let random = gaze.with((now - back) as u64);
            let since = (part + back as f32 - random.with(0).between(0.0, 0.45)) * length;
            let offset = || scatter(random) * if random.with(2).unit() < GLANCE_CHANCE { GLANCE } else { SCAN };
            let jumps = (now - back) % 4 == 0 || random.with(1).unit() < SACCADE_CHANCE;
            (jumps && since >= 0.0).then(|| Fixation { since, offset: offset(), random })
        });
        let none = Fixation { since: 0.0, offset: Vec2::ZERO, random: gaze };
        let (present, last) = (begun.next().unwrap_or(none), begun.next().unwrap_or(none));
        let is_wide =
            present.offset.distance(last.offset) > WIDE_SHIFT.0 && present.random.with(3).unit() < WIDE_SHIFT.1;

        let length = blinks.named("pace").between(BLINK_SLOT.0, BLINK_SLOT.1);
        let (now, part) = slot(seconds, length, blinks);
        let random = blinks.with(now as u64);
        let since = part * length - random.with(0).between(0.0, length - 0.7);
        let again = if random.with(1).unit() < DOUBLE_CHANCE { lids(since - 0.33) } else { 0.0 };

        let (now, part) = slot(seconds, 0.6, noise);
        let [was, is] = [now - 1, now].map(|slot| scatter(noise.with(slot as u64)));
        let drift = Vec2::new(wander(seconds, 0.35, noise.named("x")), wander(seconds, 0.35, noise.named("y")));
        Self {
            fixations: [last, present],
            noise: drift * DRIFT + was.lerp(is, ease_between(0.0, 0.04, part)) * FLICK,
            blinks: [lids(since).max(again), if is_wide { lids(present.since) } else { 0.0 }],
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn blinks_come_at_a_human_rate_close_fully_on_film_and_open_more_slowly() {
        for agent in (0..20).map(Random::new) {
            let closed = |frame: i32| Eyes::at(f64::from(frame) / 24.0, agent).blinks.into_iter().fold(0.0, f32::max);
            let minutes: Vec<_> = (-1440..1440 * 4).map(closed).collect();
            let blinks: Vec<_> = minutes.split(|&lids| lids == 0.0).filter(|run| run.len() > 3).collect();
            assert!((10..32).contains(&(blinks.len() / 5)), "{} in five minutes", blinks.len());
            assert!(blinks[1..blinks.len() - 1].iter().all(|run| run.contains(&1.0)));
        }
        let half = |step: &i32| lids(*step as f32 / 1000.0) > 0.5;
        let (shut, open) = ((0..400).find(half).unwrap(), (0..400).rfind(half).unwrap());
        assert!(shut < 45 && open - 120 > 1 + shut * 3 / 2, "{shut} {open}");
    }

    #[test]
    fn a_saccade_of_twenty_degrees_peaks_as_measured_in_people() {
        let (angle, step) = (20f32.to_radians(), 1e-4);
        let speed = |at: i32| {
            20.0 * (saccade_progress((at + 1) as f32 * step, angle) - saccade_progress(at as f32 * step, angle)) / step
        };
        let peak = (0..1000).map(speed).fold(0.0, f32::max);
        assert!((400.0..650.0).contains(&peak), "{peak} degrees a second");
    }
}
