//! Takes each agent through its group's cues, and says what the present one wants of it.

use glam::{Vec2, Vec3};
use walla_anim::{ClipId, Playhead};
use walla_base::math::{heading_of, plan};
use walla_base::{Random, Spread};
use walla_crowd::{Beat, Clock, Span};
use walla_nav::{Berth, Flow, Spot};

use crate::choose::SLOWEST_PACE;
use crate::routes::Route;
use crate::walker::{Aim, Step, Walker};
use crate::{Action, Amount, Cue};

/// An easy walk, for the standard leg. Metres a second.
const EASY_PACE: (f32, f32) = (1.1, 1.45);
/// Someone who stands this near their spot has arrived. Metres, for the standard leg.
const ARRIVED: f32 = 0.4;
/// A waypoint's spot is passed at this distance. Metres, for the standard leg.
const PASSED: f32 = 0.9;
/// Someone near their goal who gets no nearer for this long stays where they are. Seconds.
const PATIENCE: f32 = 3.0;
/// `go_along` looks this far ahead for something to go round, and nearer to its spot an agent cuts corners. Metres.
const LOOK_AHEAD: f32 = 5.0;
/// The blends into and out of an action. Seconds.
const ACTION_BLEND: f32 = 0.45;

/// How far an agent has got through its cues.
#[derive(Default)]
pub(crate) struct Progress {
    /// The present cue, if any has begun.
    index: Option<usize>,
    began: Beat,
    is_over: bool,
    /// The next cue that cuts in, and when.
    timed: Option<(usize, Beat)>,
    /// When the present cue ends at the latest.
    ends: Option<Beat>,
    is_acting: bool,
    /// The nearest that it has been to its spot, and when.
    nearest: Option<(f32, Beat)>,
    /// The way to a spot that is round a corner from the rest of its goal.
    own_flow: Option<Box<Flow>>,
    /// The corner that it was rounding when its spot came into sight.
    berth: Option<Berth>,
}

/// An agent's speed on a cue.
pub(crate) fn pace(speed: Option<&Amount>, walker: &Walker, frame: f64) -> f32 {
    let random = walker.random.named("speed");
    let Some(speed) = speed else { return random.between(EASY_PACE.0, EASY_PACE.1) * walker.size.sqrt() };
    match speed {
        Amount::Drawn(_) => speed.at(random, frame).max(SLOWEST_PACE * walker.size),
        Amount::Keyed(_) => speed.at(random, frame),
    }
}

fn whole_frames(spread: Spread, random: Random) -> f64 {
    if spread.low == spread.high { spread.low } else { spread.draw(random).round() }
}

impl Walker {
    /// Moves on to whichever cue is due, and sets the aim.
    pub fn follow_cues(&mut self, step: &Step) {
        let cues = &step.company.group.cues;
        if self.spans.is_empty() {
            (self.cue.is_over, self.cue.began) = (true, step.beat());
            self.cue.timed = self.next_timed(step, 0);
        }
        for _ in 0..=cues.len() {
            let next = self.cue.index.map_or(0, |index| index + 1);
            self.cue.is_over |= self.cue.ends.is_some_and(|end| end <= step.beat());
            // Before the first step, only what is already due counts: the opening pose has to be the right one.
            let horizon = step.beat() + if self.spans.is_empty() { 1 } else { step.clock.key_beats };
            match self.cue.timed {
                Some((index, beat)) if beat < horizon => self.begin(step, index, beat),
                _ if self.cue.is_over && cues.get(next).is_some_and(|cue| cue.when.is_none()) => {
                    self.begin(step, next, step.beat());
                }
                _ => break,
            }
        }
        let present = self.cue.index.filter(|_| !self.cue.is_over);
        self.aim = present
            .map_or(Aim::Stand(None), |index| self.pursue(step, &cues[index], step.company.routes[index].as_ref()));
    }

    fn next_timed(&self, step: &Step, from: usize) -> Option<(usize, Beat)> {
        let mut later = step.company.group.cues.iter().enumerate().skip(from);
        later.find_map(|(index, cue)| {
            let frame = whole_frames(cue.when?, self.random.named("when").with(index as u64));
            Some((index, step.clock.beat_of_frame(frame).round() as Beat))
        })
    }

    fn begin(&mut self, step: &Step, index: usize, beat: Beat) {
        let frames = step.company.group.cues[index]
            .duration
            .map(|all| whole_frames(all, self.random.named("duration").with(index as u64)));
        self.cue = Progress {
            index: Some(index),
            began: beat,
            timed: self.next_timed(step, index + 1),
            ends: frames.map(|frames| beat.saturating_add((frames * f64::from(Clock::FRAME_BEATS)) as Beat)),
            ..Progress::default()
        };
        self.next_choice = step.beat();
    }

    fn pursue(&mut self, step: &Step, cue: &Cue, route: Option<&Route>) -> Aim {
        self.impasse.bearing.errand =
            route.map_or(Vec2::ZERO, |route| (plan(route.end.position) - self.position()).normalize_or_zero());
        match (&cue.action, route) {
            (Action::GoTo { within, speed, .. }, Some(route)) => {
                self.go_to(step, route, *within, pace(speed.as_ref(), self, step.frame()))
            }
            (Action::GoAlong { direction, speed }, Some(route)) => {
                self.go_along(step, route, plan(*direction), pace(speed.as_ref(), self, step.frame()))
            }
            (&Action::Play { clip, mirrored, rate }, _) => {
                let random = self.random.named("play").with(self.cue.index.unwrap_or_default() as u64);
                self.act(step, clip, random.with(0).unit() < mirrored, rate.draw(random.with(1)) as f32)
            }
            (Action::Idle { facing }, _) => Aim::Stand(facing.and_then(|point| self.heading_to(point))),
            _ => Aim::Stand(None),
        }
    }

    /// None for a point that it stands on.
    pub fn heading_to(&self, point: Vec3) -> Option<f32> {
        Some(plan(point) - self.position()).filter(|offset| offset.length() > 0.05).map(heading_of)
    }

    fn go_along(&self, step: &Step, route: &Route, direction: Vec2, speed: f32) -> Aim {
        if step.terrain.is_clear(self.spot, direction * LOOK_AHEAD) {
            return Aim::Go(direction * speed);
        }
        let (left, way) = (
            (plan(route.end.position) - self.position()).dot(direction),
            step.terrain.way(route.flow.as_ref(), self.spot, self.lane()),
        );
        match way {
            _ if left < 1.5 => Aim::Stand(None),
            Some(way) if left > LOOK_AHEAD + 0.5 => Aim::Go(way.direction * speed),
            _ => Aim::Go(direction * speed),
        }
    }

    fn go_to(&mut self, step: &Step, route: &Route, within: f32, speed: f32) -> Aim {
        let own = route.spots[self.index_in_group as usize];
        let Some((direction, distance)) = self.way_to(step, route, own) else { return Aim::Stand(None) };
        let from_goal = (route.end.position - self.spot.position).length();
        if route.is_waypoint {
            self.cue.is_over = distance < PASSED * self.size || from_goal < within;
            return Aim::Go(direction * speed);
        }
        let (nearest, when) =
            self.cue.nearest.filter(|best| best.0 < distance + 0.25).unwrap_or((distance, step.beat()));
        self.cue.nearest = Some((nearest, when));
        let waited = f64::from(step.beat() - when) * step.clock.beat_seconds();
        let is_there = from_goal < within.max(route.end.position.distance(own.position)) + 0.5;
        let gives_up = is_there && waited > PATIENCE.into() || distance < 2.5 && waited > f64::from(2.0 * PATIENCE);
        let is_still = self.spans.is_empty() || self.moment(step).stands() && !self.moment(step).goes();
        let is_close = distance < ARRIVED * self.size || distance < 1.0 && from_goal < within;
        if gives_up || is_still && is_close {
            self.cue.is_over = true;
            return Aim::Stand(None);
        }
        Aim::Reach(direction * speed.min((0.65 + 0.3 * distance) * self.size), distance)
    }

    /// The direction and the length of the way to its own spot.
    fn way_to(&mut self, step: &Step, route: &Route, own: Spot) -> Option<(Vec2, f32)> {
        let offset = plan(own.position) - self.position();
        if step.terrain.is_in_sight(self.spot, own) {
            let straight = offset.normalize_or_zero();
            let round = self
                .cue
                .berth
                .and_then(|berth| berth.round(self.position(), straight))
                .filter(|_| offset.length() > LOOK_AHEAD);
            self.cue.berth = self.cue.berth.filter(|_| round.is_some());
            return Some((round.unwrap_or(straight), offset.length()));
        }
        let shared = step.terrain.way(route.flow.as_ref(), self.spot, self.lane())?;
        if self.cue.own_flow.is_none() && shared.distance < 1.0 {
            self.cue.own_flow = step.terrain.flow_to(own, 0.0).map(Box::new);
        }
        let way = step.terrain.way(self.cue.own_flow.as_deref(), self.spot, self.lane()).unwrap_or(shared);
        self.cue.berth = way.berth;
        Some((way.direction, way.distance.max(offset.length()).max(2.0 * PASSED * self.size)))
    }

    /// Starts an action as soon as the agent stands.
    fn act(&mut self, step: &Step, clip: ClipId, mirrored: bool, rate: f32) -> Aim {
        if !self.cue.is_acting {
            if !self.spans.is_empty() && !self.moment(step).stands() && self.aim != Aim::Act {
                return Aim::Stand(None);
            }
            let seconds = step.company.troupe.cast.motion[clip].duration() / rate;
            let blend = step.clock.beats(ACTION_BLEND.min(0.3 * seconds)).max(1);
            let (start, blend) = match self.spans.last() {
                Some(last) => (self.cue.began.max(step.beat()).max(last.start + 1), blend),
                None => (self.cue.began, 0),
            };
            self.play(Span::new(start, blend, Playhead { clip, mirrored, seconds: 0.0 }, rate));
            let end = start.saturating_add(step.clock.beats(seconds - (0.6 * ACTION_BLEND).min(0.2 * seconds)));
            (self.cue.is_acting, self.cue.ends) = (true, Some(self.cue.ends.map_or(end, |sooner| sooner.min(end))));
        }
        Aim::Act
    }
}
