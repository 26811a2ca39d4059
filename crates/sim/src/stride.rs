//! Moves an agent's root as its clips do, with small corrections toward what steering wishes.

use glam::{Vec2, Vec3};
use walla_base::math::{direction_of, ease_between, from_facing, raised, to_facing, wrap_angle};
use walla_crowd::{RootKey, Span};
use walla_mocap::{Moment, Reel, STANDING_SPEED};

use crate::postures::Settling;
use crate::surroundings::SHUFFLE;
use crate::tally::Lack;
use crate::walker::{Aim, Step, Walker, showing};

/// The shares of the clips' speed that a correction may take away, add, and move sideways.
pub(crate) const SHORTER: f32 = 0.45;
pub(crate) const LONGER: f32 = 0.16;
pub(crate) const SIDEWAYS: f32 = 0.28;
/// All together, it stays under this share, so someone who stands is never dragged.
pub(crate) const MOST_DRIFT: f32 = 0.49;
/// How fast a correction changes. Metres a second squared, and radians a second squared.
pub(crate) const DRIFT_SLEW: f32 = 1.7;
pub(crate) const TURN_SLEW: f32 = 5.0;
/// An error of heading is taken up over about this long. Seconds.
pub(crate) const TURN_SECONDS: f32 = 0.42;
/// The fastest corrections of the heading: on the move, and on the spot, where settling steps follow. Radians a second.
pub(crate) const FASTEST_TURN: (f32, f32) = (1.7, 0.8);
/// The most sideways acceleration that a correction of the heading may cause. Metres a second squared.
pub(crate) const MOST_SWERVE: f32 = 1.7;
/// The same for a long body, which banks, and its fastest turn on the spot. Radians a second.
const LONG_BODY: (f32, f32) = (4.0, 0.55);
/// In a jam the root follows its wish and the feet are replanted to suit: how fast its velocity changes, and how far
/// that may be from the clips'. Metres a second squared, and a second.
const JAM: (f32, f32) = (2.2, 0.45);
/// How fast a sidestep starts and stops at a stand. Metres a second squared.
const SIDESTEP_SLEW: f32 = 2.5;
/// How fast a shuffle starts and stops. Metres a second squared.
const SHUFFLE_SLEW: f32 = 0.7;

/// What an agent's clips do at one time.
pub(crate) struct Pace<'a> {
    /// In the agent's space.
    pub velocity: Vec2,
    pub turn_rate: f32,
    /// Those of the newest span, and the seconds that it has left.
    pub reel: &'a Reel,
    pub moment: &'a Moment,
    pub left: f32,
}

impl Walker {
    #[inline(always)]
    fn span_pace<'a>(&self, span: &Span, step: &Step<'a>, beat: f64) -> Pace<'a> {
        let (reel, seconds) = showing(span, step, beat);
        let ((velocity, turn_rate, moment), left) = (step.moves.pace(reel, seconds), reel.left(seconds));
        let rate = if left <= 0.0 && velocity.length_squared() < 0.1 { 0.0 } else { span.pace() };
        Pace { velocity: velocity * (rate * self.size), turn_rate: turn_rate * rate, reel, moment, left }
    }

    /// What its clips do in the middle of the step.
    #[inline(always)]
    pub fn clips_pace<'a>(&self, step: &Step<'a>) -> Pace<'a> {
        let beat = f64::from(step.beat()) + 0.5 * f64::from(step.clock.key_beats);
        let (mut all, mut over, mut share) = (self.span_pace(&self.playing, step, beat), &self.playing, 1.0);
        let mut newer = (all.velocity, all.turn_rate);
        for under in &self.fading {
            if beat >= f64::from(over.start + over.blend) {
                break;
            }
            let older = self.span_pace(under, step, beat);
            share *= 1.0 - over.weight(beat);
            all.velocity += (older.velocity - newer.0) * share;
            all.turn_rate += (older.turn_rate - newer.1) * share;
            (over, newer) = (under, (older.velocity, older.turn_rate));
        }
        all
    }

    pub fn move_root(&mut self, step: &Step) {
        let Pace { velocity: own, turn_rate: own_turn, moment, .. } = self.clips_pace(step);
        let (speed, lunge) = (own.length(), self.lunge(step));
        let change = self.flanks.allow(self.wanted_turn_drift(step, moment, speed)) - self.turn_drift;
        self.turn_drift += change.clamp(-TURN_SLEW * step.seconds, TURN_SLEW * step.seconds);
        let (settled, settled_turn) = self.settle(step);
        let turn = lunge.map_or((own_turn + self.turn_drift) * step.seconds + settled_turn, |lunge| lunge.0);
        let facing = direction_of(self.heading + 0.5 * turn);
        let change = self.wanted_drift(moment, own, facing) - self.drift;
        let slew = if self.build.reach > 0.0 { 2.0 * DRIFT_SLEW } else { DRIFT_SLEW };
        self.drift = (self.drift + change.clamp_length_max(slew * step.seconds)).clamp_length_max(MOST_DRIFT * speed);
        let inching = self.inching * ease_between(1.5 * STANDING_SPEED, 0.5 * STANDING_SPEED, speed / self.size);
        let inching = if self.wishes_to_go() || self.aim == Aim::Act { Vec2::ZERO } else { inching };
        if let Some(jam) = self.jam.filter(|_| lunge.is_none()) {
            let before = self.velocity - self.sidestep;
            let velocity = before + (jam + 0.5 * self.recoil - before).clamp_length_max(JAM.0 * step.seconds);
            // Standing feet are replanted only so fast, and would be left behind.
            let most = SHUFFLE + (JAM.1 - SHUFFLE) * ease_between(0.1, 0.4, speed / self.size);
            self.shuffle = (velocity - from_facing(facing, own + self.drift)).clamp_length_max(most * self.size);
        } else {
            self.shuffle += (inching - self.shuffle).clamp_length_max(SHUFFLE_SLEW * step.seconds);
        }

        let sidestep = if self.is_perched || self.build.reach > 0.0 {
            self.making_way
        } else {
            self.making_way + self.allowed(self.shove)
        };
        self.sidestep += (sidestep - self.sidestep).clamp_length_max((SIDESTEP_SLEW + 1.5 * speed) * step.seconds);

        let clips = from_facing(facing, own * lunge.map_or(1.0, |lunge| lunge.1) + self.drift);
        let mut offset = (clips + self.shuffle + self.sidestep + self.flanks.giving) * step.seconds + settled;
        let minds_props = !step.world.movers.is_empty() && step.company.deck.is_none() && !self.is_unaware(step);
        if minds_props {
            offset += self.last_resort(step, offset);
        }
        self.go(step, offset, turn, speed);
        if minds_props {
            self.check_for_a_hit(step);
        }
    }

    /// Ends a step with a move and a turn, in which its clips had some speed.
    #[inline(always)]
    pub fn go(&mut self, step: &Step, offset: Vec2, turn: f32, speed: f32) {
        let from = self.position();
        if self.is_perched || step.terrain.0.is_none() {
            self.spot.position += raised(offset, 0.0);
        } else {
            self.spot = step.terrain.advance(self.spot, offset, step.frame());
        }
        if self.aside != Vec3::ZERO && !self.is_perched {
            self.aside -= self.aside.clamp_length_max(0.4 * offset.length());
        }
        self.velocity = (self.position() - from) / step.seconds;
        self.forced_steps +=
            u32::from((self.position() - from).distance_squared(offset) > (0.1 * step.seconds).powi(2));
        self.heading += turn;
        self.keys.push(RootKey::new(self.spot.position + self.aside, self.heading));
        self.count_lacks(speed);
    }

    /// This step's share of the move and the turn that put it on a mark.
    #[inline]
    fn settle(&mut self, step: &Step) -> (Vec2, f32) {
        let Settling { offset, turn, seconds } = self.settling;
        if seconds <= 0.0 {
            return (Vec2::ZERO, 0.0);
        }
        let share = (1.5 * step.seconds / seconds).min(1.0);
        self.settling =
            Settling { offset: offset * (1.0 - share), turn: turn * (1.0 - share), seconds: seconds - step.seconds };
        (offset * share, turn * share)
    }

    /// Counts what the corrections did that a clip should have.
    #[inline]
    fn count_lacks(&mut self, speed: f32) {
        let (stands, turn) = (speed < STANDING_SPEED * self.size, self.turn_drift.abs());
        let lack = match self.drift.y / speed.max(0.01) {
            _ if self.shuffle.length_squared() > 0.005 => Lack::Shuffle,
            _ if stands && turn > 0.3 => Lack::TurnOnTheSpot,
            _ if stands => return,
            _ if turn > 0.8 => Lack::SharpTurn,
            share if share < -0.9 * SHORTER => Lack::Slower,
            share if share > 0.95 * LONGER => Lack::Faster,
            _ => return,
        };
        self.lacks[lack as usize] += 1;
    }

    fn wanted_drift(&self, moment: &Moment, own: Vec2, facing: Vec2) -> Vec2 {
        let (speed, along) = (own.length(), own.normalize_or(Vec2::Y));
        let wish = match (self.aim, moment.to_rest) {
            (Aim::Act | Aim::Stand(_), _) => own,
            // A stop is stretched or shortened to land on the spot.
            (Aim::Reach(_, distance), Some(to_rest)) if self.wishes_to_go() => {
                to_facing(facing, self.wish.normalize()) * speed * distance / (to_rest * self.size).max(0.05)
            }
            _ => to_facing(facing, self.intent()),
        };
        let recoil = to_facing(facing, self.recoil);
        // A long body comes round only by going on.
        let wish =
            wish + along * if self.build.reach > 0.0 { (0.6 * wish.length() - wish.dot(along)).max(0.0) } else { 0.0 };
        let ahead = ((wish + recoil).dot(along) - speed).clamp(-SHORTER * speed, LONGER * speed);
        // A wish that is far to one side is met by turning, which a sidestep would only blur.
        let aside = wish.dot(along.perp()) * ease_between(0.5, 0.85, wish.normalize_or_zero().dot(along));
        along * ahead + along.perp() * (aside.clamp(-SIDEWAYS * speed, SIDEWAYS * speed) + recoil.dot(along.perp()))
    }

    fn wanted_turn_drift(&self, step: &Step, moment: &Moment, speed: f32) -> f32 {
        let is_long = self.build.reach > 0.0;
        let (swerve, on_the_spot) = if is_long { LONG_BODY } else { (MOST_SWERVE, FASTEST_TURN.1) };
        // An animal that is only just moving still turns as fast as it does on the spot.
        let usual = is_long.then(|| (0.8 * self.build.length()).min(speed / on_the_spot));
        let radius = step.company.group.turning_radius.or(usual);
        let tightest = radius.map_or(f32::INFINITY, |radius| speed / radius.max(0.01));
        // Whoever has a turning radius of their own turns on the spot only to get going.
        let tightest = if speed < STANDING_SPEED * self.size { tightest.max(on_the_spot) } else { tightest };
        let (error, fastest) = match (self.aim, self.standing_aim()) {
            (_, Some(heading)) if moment.stands() || self.is_blocked => {
                let error = wrap_angle(heading - self.heading - moment.turned[2]);
                (if error.abs() > 0.2 || self.turn_drift.abs() > 0.1 { error } else { 0.0 }, on_the_spot)
            }
            (Aim::Reach(_, distance), _) if distance < 0.35 * self.size => return 0.0,
            (Aim::Go(_) | Aim::Reach(..), _) if self.wishes_to_go() => {
                let under_way = ease_between(0.0, 0.35, speed / self.size);
                let fastest = if moment.goes() { FASTEST_TURN.0 * (0.45 + 0.55 * under_way) } else { under_way };
                (
                    self.turn_to(self.wish) - moment.turned[0].midpoint(moment.turned[1]),
                    fastest.min(swerve / speed.max(0.1)).min(tightest),
                )
            }
            _ => return 0.0,
        };
        (error / TURN_SECONDS).clamp(-fastest, fastest)
    }
}
