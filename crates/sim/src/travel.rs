//! What the cues that lead somewhere want: goals, directions, paths, strolls and flights.

use glam::{Vec2, Vec3};
use serde::{Deserialize, Serialize};
use walla_base::math::{direction_of, heading_of, plan};
use walla_base::{Random, Spread};
use walla_crowd::Beat;
use walla_geom::{Path, Region, Shape};
use walla_nav::{Berth, Flow, Spot};

use crate::cues::{beats_in, whole_frames};
use crate::journal::Note;
use crate::routes::{Route, STATION_GAP};
use crate::walker::{Aim, Step, Walker};
use crate::{Action, Cue, Order};

/// Someone who stands this near their spot has arrived. Metres, for the standard leg.
const ARRIVED: f32 = 0.4;
/// A waypoint's spot is passed at this distance. Metres, for the standard leg.
const PASSED: f32 = 0.9;
/// Someone near their goal who gets no nearer for this long stays where they are. Seconds.
const PATIENCE: f32 = 3.0;
/// `go_along` looks this far ahead for something to go round, and nearer to its spot an agent cuts corners. Metres.
pub(crate) const LOOK_AHEAD: f32 = 5.0;
/// On a path, an agent heads for the point this many metres on, and this many seconds more.
const PURSUIT: (f32, f32) = (1.5, 1.2);
/// What slowing to a stand adds to a walk, and what setting off does. Seconds.
const STOPPING_SECONDS: f32 = 0.45;
const STARTING_SECONDS: f32 = 0.7;
/// Someone who would be early at this share of their pace waits before they set off.
const DAWDLE: f32 = 0.8;
/// One leg of a stroll is no longer than this many of a body's girths.
const LONGEST_STROLL: f32 = 14.0;

/// How an agent's way is going.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Course {
    /// The nearest that it has been to its spot, and when.
    nearest: Option<(f32, Beat)>,
    /// The way to a spot that is round a corner from the rest of its goal.
    own_flow: Option<Box<Flow>>,
    /// The corner that it was rounding when its spot came into sight.
    berth: Option<Berth>,
    /// How far along its path it is.
    along: Option<f32>,
    /// Where its stroll began, and where it or a flight is heading.
    home: Option<Vec3>,
    goal: Option<Spot>,
    pub heading: Option<Vec2>,
    pub haven: Option<usize>,
    /// When it next goes on, thinks again or is served.
    pub timer: Option<Beat>,
    legs: u64,
    /// Whether it has stopped waiting for its time, and whether it has found that no way leads on.
    has_set_off: bool,
    is_lost: bool,
    /// How many are before it in its queue.
    pub rank: Option<u32>,
}

impl Course {
    /// Notes how far off its spot is now, and gives the beat at which it last got clearly nearer.
    fn last_gain(&mut self, distance: f32, now: Beat) -> Beat {
        let best = self.nearest.filter(|best| best.0 < distance + 0.25).unwrap_or((distance, now));
        self.nearest.insert(best).1
    }
}

impl Walker {
    /// None for a point that it stands on.
    pub fn heading_to(&self, point: Vec3) -> Option<f32> {
        Some(plan(point) - self.position()).filter(|offset| offset.length() > 0.05).map(heading_of)
    }

    /// Whether it stands, and is not about to set off.
    pub fn is_still(&self, step: &Step) -> bool {
        !self.has_played || self.moment(step).stands() && !self.moment(step).goes()
    }

    pub fn travel(&mut self, step: &Step, index: usize, route: &Route) -> Aim {
        let cue = &step.company.group.cues[index];
        let speed = self.pace(step, cue);
        self.impasse.bearing.errand = (plan(route.end.position) - self.position()).normalize_or_zero();
        let aim = match &cue.action {
            Action::GoTo { within, .. } => self.go_to(step, route, *within, speed),
            Action::GoAlong(direction) => self.go_along(step, route, plan(*direction), speed),
            Action::Follow { path, width } => self.follow(step, route, (path, *width), speed),
            Action::Trail { leader, width } => self.trail(step, route, (leader, *width), cue),
            Action::Wander { region, radius, pause } => {
                self.wander(step, route, (region.as_ref(), *radius, *pause), cue)
            }
            Action::Queue { line, serve } => self.queue(step, route, (line, *serve), cue),
            Action::Flee { from, distance } => self.flee(step, route, (from, *distance), speed),
            _ => Aim::Stand(None),
        };
        if let (Aim::Go(wanted) | Aim::Reach(wanted, _), false) =
            (aim, matches!(cue.action, Action::GoTo { .. } | Action::GoAlong(_)))
        {
            self.impasse.bearing.errand = wanted.normalize_or_zero();
        }
        cue.arrive.map_or(aim, |frames| self.on_time(step, aim, whole_frames(frames, self.lot("arrive", index)), speed))
    }

    /// The same aim at the speed that ends it on a frame.
    fn on_time(&mut self, step: &Step, aim: Aim, frame: f64, easy: f32) -> Aim {
        let Aim::Reach(wanted, distance) = aim else { return aim };
        let left = ((frame - step.frame()) / step.clock.rate.fps()) as f32;
        let left = left - STOPPING_SECONDS * distance.min(1.0) * (distance / left.max(0.1) / easy).clamp(1.0, 2.2);
        let course = &mut self.cue.course;
        if !course.has_set_off && distance < DAWDLE * easy * (left - STARTING_SECONDS) {
            course.nearest = None;
            return Aim::Stand(Some(heading_of(wanted)));
        }
        course.has_set_off = true;
        let speed = (distance / left.max(0.1)).clamp(0.45 * self.size, step.company.top_speed * self.size);
        Aim::Reach(wanted.normalize_or_zero() * speed.min((0.65 + 0.9 * distance) * self.size), distance)
    }

    /// How many frames after its time it arrived on a cue, or still had not.
    pub fn lateness(&self, step: &Step, index: usize) -> Option<f64> {
        let due = step.clock.beat_of_frame(step.company.group.cues[index].arrive?.high);
        let began =
            self.notes.iter().position(|entry| matches!(entry.1, Note::Began(cue, _) if usize::from(cue) == index))?;
        let ended = self.notes[began + 1..]
            .iter()
            .find(|entry| matches!(entry.1, Note::Arrived | Note::GaveUp | Note::Began(..)));
        Some((f64::from(ended.map_or(step.beat(), |entry| entry.0)) - due) / f64::from(walla_crowd::Clock::FRAME_BEATS))
    }

    fn go_along(&self, step: &Step, route: &Route, direction: Vec2, speed: f32) -> Aim {
        let look = LOOK_AHEAD.max(1.5 * speed);
        if step.terrain.is_inviting(self.spot, direction * look) {
            return Aim::Go(direction * speed);
        }
        let left = (plan(route.end.position) - self.position()).dot(direction);
        match step.terrain.way(route.flow.as_ref(), self.spot, self.lane()) {
            _ if left < 1.5 => Aim::Stand(None),
            Some(way) if left > look + 0.5 => Aim::Go(way.direction * speed),
            _ => Aim::Go(direction * speed),
        }
    }

    pub fn go_to(&mut self, step: &Step, route: &Route, within: f32, speed: f32) -> Aim {
        let own = route.spots[self.index_in_group as usize];
        let Some((direction, distance)) = self.way_to(step, route, own) else {
            if !std::mem::replace(&mut self.cue.course.is_lost, true) {
                self.note(step.beat(), Note::NoWay);
            }
            return Aim::Stand(None);
        };
        let from_goal = (route.end.position - self.spot.position).length();
        if route.is_waypoint {
            self.cue.is_over = distance < (PASSED * self.size).max(0.4 * speed) || from_goal < within;
            return Aim::Go(direction * speed);
        }
        let when = self.cue.course.last_gain(distance, step.beat());
        let waited = f64::from(step.beat() - when) * step.clock.beat_seconds();
        let is_there =
            from_goal < within.max(route.end.position.distance(own.position)) + 0.5 && route.seats.is_empty();
        let is_near = distance < 2.5 || from_goal < 2.0 * route.end.position.distance(own.position).max(within) + 1.0;
        let gives_up = is_there && waited > PATIENCE.into() || is_near && waited > f64::from(2.0 * PATIENCE);
        let is_close = distance < ARRIVED * self.size + self.build.reach || distance < 1.0 && from_goal < within;
        if gives_up || self.is_still(step) && is_close {
            self.note(step.beat(), if is_close { Note::Arrived } else { Note::GaveUp });
            self.cue.is_over = true;
            return Aim::Stand(None);
        }
        self.approach(direction, distance, speed)
    }

    /// Goes a distance along a direction, and slows in time to stand there.
    pub fn approach(&self, direction: Vec2, distance: f32, speed: f32) -> Aim {
        let braking = ((0.65 + 0.3 * distance) * self.size).max((2.5 * (distance - 2.0).max(0.0)).sqrt());
        Aim::Reach(direction * speed.min(braking), distance)
    }

    /// The direction and the length of the way to its own spot.
    fn way_to(&mut self, step: &Step, route: &Route, own: Spot) -> Option<(Vec2, f32)> {
        let (offset, here, lane) = (plan(own.position) - self.position(), self.position(), self.lane());
        let course = &mut self.cue.course;
        if step.terrain.is_in_sight(self.spot, own) {
            let straight = offset.normalize_or_zero();
            let round =
                course.berth.and_then(|berth| berth.round(here, straight)).filter(|_| offset.length() > LOOK_AHEAD);
            course.berth = course.berth.filter(|_| round.is_some());
            return Some((round.unwrap_or(straight), offset.length()));
        }
        let shared = step.terrain.way(route.flow.as_ref(), self.spot, lane);
        if course.own_flow.is_none() && (route.flow.is_none() || shared?.distance < 1.0) {
            course.own_flow = step.terrain.shortest_flow_to(own).map(Box::new);
        }
        let way = step.terrain.way(course.own_flow.as_deref(), self.spot, lane).or(shared)?;
        course.berth = way.berth;
        Some((way.direction, way.distance.max(offset.length()).max(2.0 * PASSED * self.size)))
    }

    fn follow(&mut self, step: &Step, route: &Route, (path, width): (&Path, f32), speed: f32) -> Aim {
        let (here, look) = (self.position(), PURSUIT.0 * self.size + PURSUIT.1 * speed + 2.0 * self.build.reach);
        let lap = self.cue.course.along.filter(|&along| path.is_closed() && along > path.length() - 0.05);
        let mut along = match self.cue.course.along.filter(|_| lap.is_none()) {
            Some(before) => path.nearest(here, (before, before + 2.0 * look)).max(before),
            None => path.nearest(here, (0.0, if lap.is_some() { look } else { path.length() })),
        };
        self.cue.course.along = Some(along);
        if along <= 0.0 && !path.is_closed() {
            along = (here - plan(path.at(0.0))).dot(plan(path.direction(0.0))).min(0.0);
        }
        let left = path.length() - along;
        if !path.is_closed() && left < if route.is_waypoint { 0.5 * look } else { 0.5 * width + look } {
            self.cue.is_over = route.is_waypoint;
            if !route.is_waypoint {
                return self.go_to(step, route, 0.5 * width, speed);
            }
        }
        let (middle, across) = (path.at(along + look), plan(path.direction(along + look)).normalize_or_zero().perp());
        let lane = across * (route.lanes[self.index_in_group as usize] * width);
        let mut offsets = [1.0, 0.5, 0.0].into_iter().map(|share| plan(middle) + lane * share - here);
        let round = || {
            let station = ((along + look) / STATION_GAP).ceil().max(0.0) as usize;
            Some(step.terrain.way(route.station_flow(step.terrain, path, station), self.spot, self.lane())?.direction)
        };
        let straight = offsets.find(|&offset| step.terrain.is_clear(self.spot, offset));
        let direction = straight.or_else(round).unwrap_or(plan(middle) - here).normalize_or_zero();
        if path.is_closed() || route.is_waypoint {
            Aim::Go(direction * speed)
        } else {
            Aim::Reach(direction * speed, left)
        }
    }

    fn wander(
        &mut self,
        step: &Step,
        route: &Route,
        (region, radius, pause): (Option<&Region>, f32, Spread),
        cue: &Cue,
    ) -> Aim {
        let (index, is_herd, speed) = (self.cue.index.unwrap_or(0), cue.order == Order::Flock, self.pace(step, cue));
        let random = if is_herd {
            Random::new(step.direction.seed).named(&step.company.group.name)
        } else {
            self.lot("wander", index)
        };
        let random = random.with(self.cue.course.legs);
        let home = *self.cue.course.home.get_or_insert(if is_herd { route.end.position } else { self.spot.position });
        if self.cue.course.timer.is_some_and(|until| step.beat() < until) {
            return Aim::Stand(None);
        }
        let around = Shape::Disc(home, radius);
        let shape = region.map_or(&around, |region| &region.shape);
        let is_level = region.is_none_or(|own| own.has_height(self.spot.position.y));
        if self.cue.course.goal.is_none() && is_level {
            let leg = |at: u64| {
                let offset = plan(shape.dart(random.with(at))?) - self.position();
                let offset = if is_herd { offset } else { offset.clamp_length_max(LONGEST_STROLL * self.build.girth) };
                // Whoever is on the move would rather go on than turn back.
                let turns_back = !is_herd && at < 8 && offset.dot(direction_of(self.heading)) < 0.0 && self.has_played;
                let is_worth_it = offset.length() > 2.0 * self.build.length() + 0.5 && !turns_back;
                (is_worth_it && (is_herd || step.terrain.is_inviting(self.spot, offset)))
                    .then(|| step.terrain.slide(self.spot, offset))
            };
            (self.cue.course.goal, self.cue.course.nearest) = ((0..20).find_map(leg), None);
        }
        let Some(goal) = self.cue.course.goal else {
            self.cue.course.legs += 1;
            let way = step
                .terrain
                .way(route.flow.as_ref(), self.spot, self.lane())
                .filter(|_| !(is_level && shape.contains(self.position())));
            return way.map_or(Aim::Stand(None), |way| Aim::Go(way.direction * speed));
        };
        let offset = plan(goal.position) - self.position();
        let distance = offset.length();
        let when = self.cue.course.last_gain(distance, step.beat());
        let frames = whole_frames(pause, random.named("pause"));
        let herd = if is_herd { 0.6 * self.build.room(1.0) * (step.company.group.count as f32).sqrt() } else { 0.0 };
        let is_there = distance < if frames > 0.0 { 0.8 } else { 1.5 } * self.size + herd + self.build.reach;
        if is_there || step.beat() - when > step.clock.beats(PATIENCE) {
            let course = &mut self.cue.course;
            (course.goal, course.legs, course.timer) =
                (None, course.legs + 1, Some(step.beat().saturating_add(beats_in(frames))));
        }
        if frames > 0.0 {
            self.approach(offset.normalize_or_zero(), distance, speed)
        } else {
            Aim::Go(offset.normalize_or_zero() * speed)
        }
    }

    /// Keeps to a place that may be moving: in a formation, a queue, or behind a leader.
    pub fn keep_station(&self, step: &Step, offset: Vec2, carried: Vec2, (speed, facing): (f32, Option<f32>)) -> Aim {
        /// The rate at which it closes on its place. Per second.
        const CLOSING: f32 = 0.7;
        let pace = carried.length();
        if pace < 0.25 * self.size {
            let slack =
                if matches!(self.aim, Aim::Stand(_)) { ARRIVED } else { 0.4 * ARRIVED } * self.size + self.build.reach;
            let is_behind =
                facing.is_some_and(|facing| offset.dot(direction_of(facing)) < 0.0) && offset.length() < 2.0 * slack;
            let is_there =
                (offset.length() < slack || is_behind) && (self.is_still(step) || offset.dot(self.velocity) < 0.0);
            return if is_there {
                Aim::Stand(facing)
            } else {
                self.approach(offset.normalize_or_zero(), offset.length(), speed)
            };
        }
        // Someone who is ahead of their place lets it come to them, and does not turn back.
        let (onward, most) = (carried / pace, speed.max(pace + (0.3 * pace).min(1.5)));
        let ahead = (pace + CLOSING * offset.dot(onward)).clamp(0.0, most);
        let aside = CLOSING * offset.dot(onward.perp());
        let aside = if offset.length() > 6.0 * self.size { aside } else { aside.clamp(-0.5 * ahead, 0.5 * ahead) };
        Aim::Go((onward * ahead + onward.perp() * aside).clamp_length_max(most))
    }
}
