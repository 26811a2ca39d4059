//! Chooses the clip that best does what steering wishes, among those that can follow the present one.

use std::array::from_fn;

use glam::Vec2;
use walla_base::math::{direction_of, wrap_angle};
use walla_crowd::Span;
use walla_mocap::{AHEAD_SECONDS, Moment, RUNNING_SPEED, Reel, Transition};

use crate::stride::Pace;
use crate::walker::{Aim, LIKED, Shown, Step, Walker};

/// A wish for less than this is a wish to stand. Metres a second, for the standard leg.
pub(crate) const SLOWEST_WALK: f32 = 0.28;
/// A cue that asks for a crawl gets this.
pub(crate) const SLOWEST_PACE: f32 = 0.34;
/// An agent thinks about its clip this often unless something is pressing, and half as often at its ease. Seconds.
const THINKING_SECONDS: f32 = 0.33;
/// A clip is left when it has no longer than this to play. Seconds.
const RUN_OUT: f32 = 0.42;
/// Stops are looked for within this distance of the spot, and any is taken within the second. Metres.
const STOPPING_RANGE: (f32, f32) = (1.5, 0.5);
/// The rates that a clip is played at.
pub(crate) const RATES: (f32, f32) = (0.8, 1.14);
/// A smaller change of rate is not worth a span.
const RATE_STEP: f32 = 0.06;
/// Turns up to this are left to the correction of the heading, which nobody sees. Radians.
const FREE_TURN: f32 = 0.35;

// What things cost, where 1 is a transition that can just be seen.
pub(crate) const PER_METRE_OF_PATH: f32 = 3.0;
pub(crate) const PER_RADIAN: f32 = 1.6;
pub(crate) const PER_STRETCH: f32 = 3.0;
/// What an animal adds to that: it changes gait sooner than it strains one.
const OFF_GAIT: f32 = 4.0;
const PER_METRE_OF_STOP: f32 = 5.0;
const DISTASTE: f32 = 0.7;
pub(crate) const DEBT: f32 = 0.6;
pub(crate) const ANY_TRANSITION: f32 = 0.3;
/// Standing in a clip that is no idle: the end of a stop, or the wait before a start.
const LOITERING: f32 = 4.0;
/// Someone who is about to walk into another stops however it looks.
const URGENCY: f32 = 3.0;
/// The share of a transition's cost that counts between two ways to stand.
const SETTLING: f32 = 0.25;
/// Using the slow end of a run for a walk.
pub(crate) const WRONG_GAIT: f32 = 6.0;
/// Someone who is only held up does not take out a drink, for each radian of its fuss.
const FUSS: f32 = 10.0;
/// Not doing what is wanted at all.
const WRONG_KIND: f32 = 100.0;
/// The least and the most that a clip may be asked to go, over its own distance.
pub(crate) const STRETCHES: (f32, f32) = (0.55, 1.3);
/// What slowing and hurrying it cost: a clip that is slowed looks better.
pub(crate) const STRAINS: (f32, f32) = (0.7, 1.3);

/// What is looked for in a moment. Lengths are for the standard leg.
enum Want {
    /// To follow this path, turning by these angles.
    Path([Vec2; 3], [f32; 3]),
    /// To stand this far on, having turned this much, and how much the distance matters.
    Rest(f32, f32, f32),
}

impl Want {
    /// The path of someone at `speed` who takes up a speed and a turn.
    fn path(speed: f32, wished: f32, turn: f32) -> Self {
        let turn = (turn.abs() - FREE_TURN).clamp(0.0, 1.7).copysign(turn);
        let (mut path, mut reached) = ([Vec2::ZERO; 3], Vec2::ZERO);
        for (point, (taken_up, turned)) in path.iter_mut().zip([(0.3, 0.15), (0.7, 0.55), (0.92, 0.9)]) {
            let direction = if turn == 0.0 { Vec2::Y } else { direction_of(turn * turned) };
            reached += direction * (speed + (wished - speed) * taken_up) * AHEAD_SECONDS[0];
            *point = reached;
        }
        Self::Path(path, [0.35, 0.75, 1.0].map(|share| turn * share))
    }

    /// The cost of a moment, and how much further than its own it would have to go.
    #[inline]
    fn score(&self, moment: &Moment, reel: &Reel) -> (f32, f32) {
        match *self {
            Self::Path(path, turned) => {
                let sum = |[a, b, c]: [f32; 3]| a + b + c;
                let stretch = sum(from_fn(|at| path[at].dot(moment.path[at])))
                    / (sum(moment.path.map(Vec2::length_squared)) + 1e-3);
                let stretch = stretch.clamp(STRETCHES.0, STRETCHES.1);
                let astray = sum(from_fn(|at| (moment.path[at] * stretch).distance_squared(path[at]))).sqrt();
                let askew = sum(from_fn(|at| (moment.turned[at] - turned[at]).abs())) / 2.0;
                let strain = (STRAINS.0 * (1.0 - stretch)).max(STRAINS.1 * (stretch - 1.0));
                let cost = PER_METRE_OF_PATH * astray + PER_RADIAN * askew + PER_STRETCH * strain;
                (if moment.goes() { cost } else { cost + WRONG_KIND }, stretch)
            }
            Self::Rest(distance, turn, urgency) => {
                let Some(own) = moment.to_rest else { return (WRONG_KIND + moment.later_speed, 1.0) };
                let is_turning = moment.turned[2].abs() > 0.15 || moment.turn_rate.abs() > 0.3;
                let loiters = moment.stands() && !reel.is_idle && !is_turning;
                let askew = (moment.turned[2] - turn).abs() * if turn == 0.0 { 1.0 } else { 2.5 };
                let cost = urgency * PER_METRE_OF_STOP * (own - distance).abs() + PER_RADIAN * askew;
                (if loiters { cost + LOITERING } else { cost }, 1.0)
            }
        }
    }
}

/// A moment to play from.
#[derive(Clone, Copy)]
struct Choice<'a> {
    reel: &'a Reel,
    seconds: f32,
    moment: &'a Moment,
    stretch: f32,
    cost: f32,
    /// The transition's cost, or none for playing on.
    roughness: Option<f32>,
    /// The seconds of its blend, if the user has said.
    blend: Option<f32>,
}

/// The rate for a clip that has to go `stretch` times as far. People change their cadence and their stride alike.
pub(crate) fn rate_for(stretch: f32) -> f32 {
    stretch.sqrt().clamp(RATES.0, RATES.1)
}

impl Walker {
    /// Whether steering wishes it to move.
    #[inline]
    pub fn wishes_to_go(&self) -> bool {
        self.intent().length_squared() > (SLOWEST_WALK * self.size).powi(2)
    }

    /// Whether someone who goes on cruising will have no call to [choose](Self::choose_clip) at the next step.
    #[inline]
    pub fn plays_on(&self, step: &Step, pace: &Pace) -> bool {
        let beat = step.beat() + step.clock.key_beats;
        let can_go_on = pace.reel.chosen & (pace.left >= (RUN_OUT + 0.5 * step.seconds) * self.playing.pace());
        let is_blending = beat < self.playing.start + self.playing.blend;
        pace.moment.goes() & (is_blending | can_go_on & (beat < self.next_choice))
    }

    pub fn choose_clip(&mut self, step: &Step) {
        let (beat, shown @ (reel, seconds, moment)) = (step.beat(), self.shown(step));
        // A blend is cut into only to stop for someone or to set off, and no more than three spans show at once.
        let has_blended = |span: &Span| beat >= span.start + span.blend.max(1);
        let must_stop = self.is_blocked && !moment.stands() && moment.to_rest.is_none_or(|left| left > 0.2);
        let must_start = self.wishes_to_go()
            && moment.stands()
            && moment.to_rest.is_some()
            && self.playing.weight(beat.into()) > 0.5;
        if self.aim == Aim::Act
            || self.lunge(step).is_some()
            || !has_blended(if must_stop || must_start { &self.fading[0] } else { &self.playing })
        {
            return;
        }
        let must_leave = reel.left(seconds) < if reel.is_idle { 2.0 * RUN_OUT } else { RUN_OUT } * self.playing.pace()
            || !reel.chosen;
        let to_spot = match self.aim {
            Aim::Reach(_, distance) if self.wishes_to_go() => Some(distance / self.size),
            _ => None,
        };
        let to_spot = to_spot.filter(|&distance| distance < STOPPING_RANGE.0 && !moment.stands());
        if !must_leave
            && !must_stop
            && to_spot.is_none()
            && beat < self.next_choice
            && self.wishes_to_go() == moment.goes()
        {
            return;
        }
        let is_content = self.cruise.skipped > 0 && moment.debt == 0.0;
        self.next_choice = beat + step.clock.beats(THINKING_SECONDS * if is_content { 2.0 } else { 1.0 });

        let speed = self.velocity.length() / self.size;
        let best = |want: Want| self.best(step, shown, &want, must_leave);
        let choice = if self.wishes_to_go() {
            let turn = if self.jam.is_some() { 0.0 } else { self.turn_to(self.wish) };
            let stop = to_spot.and_then(|distance| {
                let stop = best(Want::Rest(distance, 0.0, 1.0))?;
                let reaches = stop.moment.to_rest.is_some_and(|own| own * 1.15 + 0.08 >= distance) && turn.abs() < 0.9;
                let is_stopping =
                    stop.roughness.is_none() && stop.moment.to_rest.is_some_and(|own| own + 0.35 >= distance);
                (reaches || is_stopping || distance < STOPPING_RANGE.1).then_some(stop)
            });
            stop.or_else(|| best(Want::path(speed, self.wish.length() / self.size, turn)))
        } else {
            let turn = self.standing_aim().map_or(0.0, |heading| wrap_angle(heading - self.heading));
            let turn = if turn.abs() > FREE_TURN && moment.stands() && self.jam.is_none() {
                turn.clamp(-1.6, 1.6)
            } else {
                0.0
            };
            let hurry = if matches!(self.aim, Aim::Stand(_)) { 0.5 } else { 0.2 };
            best(Want::Rest(hurry * speed * speed, turn, if self.is_blocked { URGENCY } else { 1.0 }))
        };
        if let Some(choice) = choice {
            self.take(step, moment, choice);
        }
    }

    fn best<'a>(
        &self,
        step: &Step<'a>,
        (own, seconds, now): Shown<'a>,
        want: &Want,
        must_leave: bool,
    ) -> Option<Choice<'a>> {
        let walks =
            self.wish.length_squared().max(self.velocity.length_squared()) < (0.85 * RUNNING_SPEED * self.size).powi(2);
        let (stands, is_held_up) =
            (now.stands(), matches!(self.aim, Aim::Go(_)) || matches!(self.aim, Aim::Reach(_, left) if left > 2.0));
        let weigh = |reel: &'a Reel, moment: &'a Moment, seconds: f32, roughness: Option<f32>| {
            let (cost, stretch) = want.score(moment, reel);
            // A slow blend hides most of a change between two ways to stand, and variety shows more.
            let (mood, roughness) = match roughness {
                Some(own) if reel.is_idle && stands => {
                    (self.random.with(step.key as u64).with(moment.reel.into()).unit(), Some(own * SETTLING))
                }
                _ => (0.0, roughness),
            };
            let cost = cost
                + mood
                + if reel.is_idle && is_held_up {
                    FUSS * step.company.repertoire.fuss[usize::from(reel.clip.0)]
                } else {
                    0.0
                }
                + DISTASTE * self.distaste(reel)
                + DEBT * moment.debt
                + if self.build.reach > 0.0 { OFF_GAIT * (stretch - 1.0).abs() } else { 0.0 }
                + if walks && reel.runs { WRONG_GAIT } else { 0.0 }
                + roughness.map_or(0.0, |own| own + ANY_TRANSITION);
            Choice { reel, seconds, moment, stretch, cost, roughness, blend: None }
        };
        let mut best = (!must_leave).then(|| weigh(own, now, seconds, None));
        let moves = step.company.troupe.moves_of(self.barred);
        let (ways, lead) = moves.exits(own, seconds);
        let try_way = |best: Option<Choice<'a>>, way: &Transition| {
            if !stands && best.is_some_and(|best| way.cost + ANY_TRANSITION >= best.cost) {
                return best;
            }
            let moment = &step.moves.moments[way.to as usize];
            let reel = &step.moves.reels[moment.reel as usize];
            let choice = weigh(reel, moment, reel.inside(reel.seconds(way.to) + lead), Some(way.cost));
            best.filter(|best| best.cost <= choice.cost).or(Some(Choice { blend: way.blend, ..choice }))
        };
        if let (Want::Path(path, turned), false) = (want, stands) {
            let sieve = &step.company.sieves[self.library(step)];
            let mut least = best.map_or(WRONG_KIND, |best| best.cost);
            sieve.sift(
                (moves, own.exit(seconds)),
                (path, turned, walks),
                least - DISTASTE * LIKED,
                |way, reel, cost| {
                    if cost + DISTASTE * self.distaste(&step.moves.reels[reel]) < least {
                        best = try_way(best, &ways[way]);
                        least = best.map_or(least, |best| best.cost);
                    }
                },
            );
            if least < 0.5 * WRONG_KIND {
                debug_assert!(ways.iter().fold(best, try_way).is_some_and(|plain| plain.cost > least - 1e-3));
                return best;
            }
        }
        ways.iter().fold(best, try_way)
    }

    fn take(&mut self, step: &Step, before: &Moment, mut choice: Choice) {
        let beat = step.beat();
        let rate = match choice.moment.to_rest {
            Some(_) if choice.reel.is_idle => self.idle_rate(),
            Some(_) if choice.roughness.is_none() => self.playing.pace(),
            Some(_) => self.playing.pace().clamp(0.95, RATES.1),
            // A start that is slowed looks unwilling.
            None if choice.moment.stands() => rate_for(choice.stretch).max(1.0),
            None => rate_for(choice.stretch),
        };
        let Some(roughness) = choice.roughness else {
            let rate = self.playing.pace() + (rate - self.playing.pace()).clamp(-2.0 * RATE_STEP, 2.0 * RATE_STEP);
            if (rate - self.playing.pace()).abs() >= RATE_STEP && self.playing.weight(beat.into()) >= 1.0 {
                let span = Span::new(beat, 0, choice.reel.playhead(choice.seconds), rate);
                self.drift -= before.velocity * self.size * (span.pace() - self.playing.pace());
                self.play(span);
            }
            return;
        };
        if choice.reel.is_idle && choice.reel.looped {
            choice.seconds = self.random.named("phase").with(beat as u64).between(0.0, choice.reel.duration);
        }
        let seconds = match before.stands() {
            true if choice.reel.is_idle => (0.45 + 0.2 * roughness / SETTLING).min(1.1),
            true => (0.37 + 0.11 * roughness).min(0.55),
            false => (0.22 + 0.11 * roughness).min(0.5),
        };
        let seconds = choice.blend.unwrap_or(seconds);
        self.play(Span::new(beat, step.clock.beats(seconds).max(1), choice.reel.playhead(choice.seconds), rate));
    }

    /// No two breathe quite alike.
    pub fn idle_rate(&self) -> f32 {
        self.random.named("idle").between(0.8, 1.1)
    }
}
