//! Gets agents out of the way of props. A hazard's future is known, so each holds on until its margin, and then dives
//! or runs. For an obstacle they step aside in good time.

use glam::Vec2;
use serde::{Deserialize, Serialize};
use walla_anim::Playhead;
use walla_base::math::{heading_of, plan, wrap_angle};
use walla_crowd::{Beat, Span};

use crate::exits::{BOLT, CLEARANCE, DIVE, Exit};
use crate::journal::Note;
use crate::movers::{CRAWL, Mover};
use crate::postures::Posture;
use crate::walker::{Aim, Step, Walker};

/// Someone who has dived stays down for this long. Seconds.
const WINDED: (f32, f32) = (0.8, 3.0);
/// A stroll out of an obstacle's way: metres a second, and the seconds that are allowed beside those.
const STEP_ASIDE: (f32, f32) = (1.2, 3.2);
/// Those beside a hazard's path give ground this many seconds before it comes.
const ALARM: (f32, f32) = (0.8, 1.4);
/// Someone who is late is moved clear at up to this speed, whatever their clip. Metres a second.
const LAST_RESORT: f32 = 7.0;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
enum Means {
    /// At this many times the clip's own reach.
    Dive(f32),
    Bolt,
    /// By ordinary steering, at this speed.
    Retreat(f32),
    /// It stands until the prop has passed.
    Watch,
}

/// An escape in progress. The agent's cue waits for it.
#[derive(Serialize, Deserialize)]
pub(crate) struct Escaping {
    pub began: Beat,
    pub is_from_hazard: bool,
    mover: usize,
    means: Means,
    /// Out of the prop's path, and the way that it takes.
    side: Vec2,
    direction: Vec2,
    /// It is clear beyond this along `side`, and has gone far enough beyond that.
    line: f32,
    goal: f32,
    /// When the prop comes.
    comes: Beat,
    is_clear: bool,
}

impl Walker {
    /// Starts, goes on with or ends an escape, whose aim replaces the cue's.
    pub fn mind_props(&mut self, step: &Step) {
        if self.escape.as_ref().is_none_or(|escape| matches!(escape.means, Means::Watch | Means::Retreat(_))) {
            let reach = step.company.group.escape.scatter + self.berth() + 2.5 * self.velocity.length();
            for (index, mover) in step.world.movers.iter().enumerate() {
                if mover.may_reach(self.position(), reach) && self.mind(step, index, mover) {
                    break;
                }
            }
        }
        if self.escape.is_some() {
            self.aim = self.go_on_escaping(step);
        } else {
            self.go_round_props(step);
        }
    }

    /// Whether a prop has made it do something new.
    fn mind(&mut self, step: &Step, index: usize, mover: &Mover) -> bool {
        let (here, berth, escape) = (self.spot.position, self.berth(), step.company.group.escape);
        let wanted = self.aim.velocity();
        let met = |going: (Vec2, f32), room: f32| mover.meets(step.key, here, going, room);
        let start = |walker: &mut Self, means: Means, exit: Exit, seconds: f32, beyond: f32| {
            walker.start_escape(step, (index, means), exit, (step.beat() + step.clock.beats(seconds), beyond));
            true
        };
        let is_calm = self.escape.is_none();
        if let Some((seconds, print)) = met((Vec2::ZERO, 0.0), berth) {
            // Someone who is walking out of its path anyway is left to it. One who goes along it meets it sooner or later.
            let ahead = met((self.velocity, 6.0), berth).map(|meeting| meeting.0);
            let exit = self.exit(step, mover, print);
            if ahead.is_none()
                && (exit.depth < 0.6 * seconds * self.velocity.dot(exit.side) || seconds > exit.seconds + 0.3)
            {
                return false;
            }
            let seconds = ahead.map_or(seconds, |ahead| ahead.min(seconds));
            let spare = if mover.is_hazard { 0.35 * self.margin(step) } else { 0.3 } + 0.5 * step.seconds;
            let flight = self.dive(step, exit).filter(|_| mover.is_hazard).and_then(|(stretch, takes)| {
                let (direction, room) = self.freest(step, exit.side, 3.3 * stretch * self.size);
                let slant = direction.dot(exit.side);
                let can_lie =
                    [1.0, 2.0, 3.0].iter().all(|&far| !self.is_swept(step, mover, direction * far * stretch, f32::MAX));
                (can_lie && room > 0.45 && stretch / slant <= DIVE.1 && seconds > takes)
                    .then_some((Means::Dive(stretch / slant), takes))
            });
            let (means, takes) = flight.unwrap_or((Means::Bolt, exit.seconds));
            if seconds - takes <= spare {
                return start(
                    self,
                    means,
                    exit,
                    seconds,
                    escape.scatter * self.random.named("beyond").between(0.4, 1.2),
                );
            }
            let is_time = !mover.is_hazard && is_calm && seconds < exit.depth / STEP_ASIDE.0 + STEP_ASIDE.1;
            return is_time && start(self, Means::Retreat(STEP_ASIDE.0 * self.size), exit, seconds, 0.5);
        }
        if !is_calm {
            return false;
        }
        let alarm = self.random.named("alarm").between(ALARM.0, ALARM.1);
        if let Some((seconds, print)) =
            met((Vec2::ZERO, 0.0), berth + escape.scatter).filter(|it| mover.is_hazard && it.0 < alarm)
        {
            let exit = self.exit(step, mover, print);
            let is_coming = (self.position() - print.centre).dot(print.velocity) > 0.0;
            // The nearest run, to leave room for those who dive. The furthest only start.
            let (runs, beyond) =
                (-exit.depth < 0.75 * escape.scatter, escape.scatter * self.random.named("beyond").between(1.1, 1.9));
            let means = if runs { Means::Retreat(0.75 * self.bolt_speed(step)) } else { Means::Watch };
            return is_coming && start(self, means, exit, seconds, beyond);
        }
        // Someone who would walk into its path waits for it to pass.
        let stopping = 1.2 + 0.4 * wanted.length();
        let entering = met((wanted, stopping), berth + 0.2)
            .filter(|_| wanted != Vec2::ZERO && met((wanted, 6.0), berth + 0.5).is_some());
        entering
            .filter(|meeting| meeting.0 < stopping + if mover.is_hazard { 0.8 } else { 3.0 })
            .is_some_and(|(seconds, print)| start(self, Means::Watch, self.exit(step, mover, print), seconds, 0.0))
    }

    fn start_escape(&mut self, step: &Step, (mover, means): (usize, Means), exit: Exit, (comes, beyond): (Beat, f32)) {
        let (known, Mover { prop, is_hazard, .. }) = (&step.company.repertoire, &step.world.movers[mover]);
        let length = if let Means::Dive(_) = means { 3.3 * self.size } else { exit.depth.max(0.0) + 1.5 };
        if means != Means::Watch {
            self.leave_perch(step);
        }
        let exit = Exit { depth: exit.depth + plan(self.aside).dot(exit.side), ..exit };
        let (direction, line) = (self.freest(step, exit.side, length).0, self.position().dot(exit.side) + exit.depth);
        let line = line + if let Means::Dive(_) = means { self.trailing() } else { 0.0 };
        let is_clear = !matches!(means, Means::Dive(_) | Means::Bolt);
        let began = self.escape.as_ref().map_or(step.beat(), |before| before.began);
        let (side, goal, is_from_hazard) = (exit.side, line + beyond, *is_hazard);
        self.escape = Some(Box::new(Escaping {
            began,
            is_from_hazard,
            mover,
            means,
            side,
            direction,
            line,
            goal,
            comes,
            is_clear,
        }));
        let mirrored = self.mood("mirror", step) < 0.5;
        let from_start = |clip| Playhead { clip, mirrored, seconds: 0.0 };
        let note = match (means, known.dive, known.flinch) {
            (Means::Dive(_), Some(dive), _) if self.has_played => {
                let end = self.perform(step, from_start(dive), 1.0, (step.beat(), 0.15));
                let down = self.random.named("winded").between(WINDED.0, WINDED.1);
                (self.busy_until, self.is_winded) = (Some(end + step.clock.beats(down)), true);
                Note::Dived(*prop)
            }
            (Means::Dive(_) | Means::Bolt, ..) => {
                self.break_into_a_run(step);
                Note::Bolted(*prop)
            }
            (Means::Watch, _, Some(flinch))
                if *is_hazard && self.posture == Posture::Standing && self.velocity.length() < 0.3 =>
            {
                self.busy_until = Some(self.perform(
                    step,
                    from_start(flinch),
                    0.9 + 0.3 * self.mood("rate", step),
                    (step.beat(), 0.2),
                ));
                Note::Waited(*prop)
            }
            (Means::Watch, ..) => Note::Waited(*prop),
            (Means::Retreat(_), ..) => Note::Yielded(*prop),
        };
        self.note(step.beat(), note);
    }

    /// Cuts to the loop that is nearest to a bolt's speed, at the moment whose feet are nearest to its own.
    fn break_into_a_run(&mut self, step: &Step) {
        let (motion, speed) = (&step.company.troupe.cast.motion, self.bolt_speed(step) / self.size);
        let now = self.playing.playhead(motion, step.clock, step.beat().into());
        let cost = |&at: &u32| {
            let moment = &step.moves.moments[at as usize];
            let reel = &step.moves.reels[moment.reel as usize];
            let apart = |leg: usize| {
                motion.foot(now, leg).place.distance(motion.foot(reel.playhead(reel.seconds(at)), leg).place)
            };
            let feet: f32 = (0..motion[reel.clip].contacts.len()).map(apart).sum();
            (moment.velocity.y - speed).abs()
                + (moment.later_speed - speed).abs()
                + moment.turned[2].abs()
                + feet
                + moment.debt
        };
        let going = self.openings(step).going.iter().copied();
        if let Some(at) = going.min_by(|a, b| cost(a).total_cmp(&cost(b))).filter(|_| self.has_played) {
            let moment = &step.moves.moments[at as usize];
            let reel = &step.moves.reels[moment.reel as usize];
            let (start, rate) =
                (step.beat().max(self.playing.start + 1), crate::choose::rate_for(speed / moment.velocity.y.max(0.1)));
            self.play(Span::new(start, step.clock.beats(BOLT.1), reel.playhead(reel.seconds(at)), rate));
        }
        (self.posture, self.busy_until, self.is_winded) = (Posture::Standing, None, false);
    }

    fn go_on_escaping(&mut self, step: &Step) -> Aim {
        let (here, margin, busy, speed) =
            (self.position(), self.margin(step), self.finish_move(step), self.bolt_speed(step));
        let Some(escape) = self.escape.as_deref_mut() else { return self.aim };
        let (out, print) = (here.dot(escape.side), step.world.movers[escape.mover].at(step.key));
        let has_cleared = !escape.is_clear && out >= escape.line;
        let overdue = step.beat() - escape.comes;
        escape.is_clear |= has_cleared || overdue > step.clock.beats(1.0);
        if escape.means == Means::Bolt && escape.is_clear {
            escape.means = Means::Retreat(speed);
        }
        if matches!(escape.means, Means::Retreat(_)) && (out >= escape.goal || overdue > step.clock.beats(2.0)) {
            escape.means = Means::Watch;
        }
        let is_leaving = (here - print.centre).dot(print.velocity) < -0.5 * print.half.y * print.velocity.length();
        let has_passed =
            overdue > 0 && (is_leaving || print.velocity.length() <= CRAWL || overdue > step.clock.beats(8.0));
        let (means, direction, comes, is_hazard) =
            (escape.means, escape.direction, escape.comes, escape.is_from_hazard);
        let (mover, is_clear) = (&step.world.movers[escape.mover], out >= escape.line);
        if has_cleared {
            self.note(step.beat(), Note::Cleared(comes, step.clock.beats(margin)));
        }
        // Running on could take it out of one prop's path into another's.
        let means = match means {
            Means::Retreat(_)
                if is_clear && self.is_swept(step, mover, direction * (0.6 + 0.4 * self.velocity.length()), 3.0) =>
            {
                Means::Watch
            }
            means => means,
        };
        let aim = match means {
            Means::Dive(_) => Aim::Act,
            Means::Bolt => Aim::Go(direction * speed),
            Means::Retreat(speed) => {
                let away = self.way_out(step, direction, None);
                self.take_posture(step, Posture::Standing).unwrap_or(Aim::Go(away * speed))
            }
            Means::Watch if self.posture == Posture::Seated => self.stay_seated(step),
            Means::Watch if self.posture == Posture::Prone => Aim::Act,
            Means::Watch => busy.unwrap_or(Aim::Stand(is_hazard.then(|| heading_of(-direction)))),
        };
        if busy.is_none() && (matches!(means, Means::Dive(_)) || means == Means::Watch && has_passed) {
            // A clip that was cut short is played again.
            (self.escape, self.cue.plays, self.next_choice) = (None, 0, step.beat());
        }
        aim
    }

    /// While it dives or bolts: how far it turns in this step, and what its clip's travel is multiplied by.
    pub fn lunge(&self, step: &Step) -> Option<(f32, f32)> {
        let escape = self.escape.as_ref()?;
        let turn = wrap_angle(heading_of(escape.direction) - self.heading);
        let turn = (0.6 * turn).clamp(-BOLT.2 * step.seconds, BOLT.2 * step.seconds);
        match escape.means {
            Means::Dive(stretch) => Some((turn, stretch)),
            Means::Bolt => Some((turn, 1.0)),
            Means::Retreat(_) | Means::Watch => None,
        }
    }

    /// A velocity, less what would take it back into the path that it is escaping from.
    #[inline]
    pub fn allowed(&self, velocity: Vec2) -> Vec2 {
        self.escape.as_ref().map_or(velocity, |escape| velocity - escape.side * velocity.dot(escape.side).min(0.0))
    }

    /// What has to be added to a step for it to be clear in time, and never inside a prop.
    pub fn last_resort(&self, step: &Step, offset: Vec2) -> Vec2 {
        let late = self.escape.as_ref().filter(|escape| !escape.is_clear).map_or(Vec2::ZERO, |escape| {
            let left = (f64::from(escape.comes - step.beat()) * step.clock.beat_seconds()) as f32 - 1.5 * step.seconds;
            escape.side
                * (escape.line - (self.position() + offset).dot(escape.side) - 0.6 * LAST_RESORT * left.max(0.0))
                    .max(0.0)
        });
        let prints = step.world.movers.iter().map(|mover| mover.at(step.key + 1));
        let level = prints.filter(|print| print.is_level_with(self.spot.position.y));
        let pushes = level.filter_map(|print| print.push(self.position() + offset + late, self.berth() - CLEARANCE));
        (late + pushes.sum::<Vec2>()).clamp_length_max(LAST_RESORT * step.seconds)
    }
}
