//! How an agent is found when the simulation begins: mid-stride or standing, with a past for the head's handle.

use std::f32::consts::PI;

use glam::Vec2;
use walla_base::math::{direction_of, from_facing, heading_of, plan, raised};
use walla_crowd::{RootKey, Span};
use walla_mocap::Moves;
use walla_nav::Spot;

use crate::GroupDirection;
use crate::choose::rate_for;
use crate::spool::HELD_KEYS;
use crate::walker::{Aim, Step, Walker, showing};

/// An opening clip should have played for this long, so that the head's handle has something to play. Seconds.
const HISTORY: f32 = 1.15;
/// The least share of its wanted speed that a walker opens at.
const SLOWEST_OPENING: f32 = 0.55;
/// Each agent takes the best of this many openings, drawn at random.
const DRAWS: u64 = 20;

/// The moments that agents may open on.
pub(crate) struct Openings {
    pub going: Vec<u32>,
    /// For each idle reel.
    standing: Vec<Vec<u32>>,
}

impl Openings {
    pub fn new(moves: &Moves) -> Self {
        // Each choice falls back on a laxer one, for libraries of short or odd clips.
        let among = |reel: &walla_mocap::Reel, strictness: usize| -> Vec<u32> {
            let suits = |&at: &u32| {
                let (moment, seconds) = (&moves.moments[at as usize], reel.seconds(at));
                let is_steady = moment.turned[2].abs() < 0.3
                    && moment.velocity.y > 0.9 * moment.velocity.length()
                    && (moment.later_speed / moment.velocity.y - 1.0).abs() < 0.2;
                let has_past = reel.looped || seconds >= HISTORY.min(0.4 * reel.duration);
                let tests =
                    [reel.is_idle || moment.goes(), reel.is_idle || is_steady, has_past && reel.left(seconds) > 0.6];
                tests[..strictness].iter().all(|&passed| passed)
            };
            (reel.first..reel.first + reel.steps).filter(suits).collect()
        };
        let reels = |idle: bool| moves.reels.iter().filter(move |reel| reel.chosen && reel.is_idle == idle);
        let some = |all: &Vec<u32>| !all.is_empty();
        let going = (1..=3).rev().map(|level| reels(false).flat_map(|reel| among(reel, level)).collect()).find(some);
        let standing = reels(true).filter_map(|reel| (1..=3).rev().map(|level| among(reel, level)).find(some));
        Self { going: going.unwrap_or_default(), standing: standing.collect() }
    }
}

impl Walker {
    /// Those of the clips that its look allows.
    pub fn openings<'a>(&self, step: &Step<'a>) -> &'a Openings {
        &step.company.openings[self.library(step)].1
    }

    /// Which of its group's sets of clips its look allows.
    #[inline]
    pub fn library(&self, step: &Step) -> usize {
        step.company.openings.iter().position(|own| own.0 == self.barred).unwrap_or(0)
    }

    /// Starts it on its cues, as if it were already doing what they want.
    pub fn wake(&mut self, step: &Step) {
        self.follow_cues(step);
        if let Aim::Go(wanted) | Aim::Reach(wanted, _) = self.aim {
            (self.wish, self.velocity) = (wanted, wanted);
        }
    }

    /// Takes up what steering wishes at once. Whoever is told to walk opens mid-stride, however crowded it is.
    pub fn take_up_wish(&mut self) {
        if let Aim::Go(wanted) | Aim::Reach(wanted, _) = self.aim {
            let speed = self.wish.length().max(SLOWEST_OPENING * wanted.length());
            self.wish = self.wish.normalize_or(wanted.normalize_or_zero()) * speed;
            (self.velocity, self.is_blocked) = (self.wish, false);
        }
    }

    /// Gives it its first span, and its keys from `first_key` up to the step's.
    pub fn open(&mut self, step: &Step, first_key: i32) {
        let (random, openings) = (self.random.named("opening"), self.openings(step));
        let at = |index: u32| {
            let moment = &step.moves.moments[index as usize];
            (moment, &step.moves.reels[moment.reel as usize], index)
        };
        if self.wishes_to_go() && !openings.going.is_empty() {
            let stretch = |index: u32| self.wish.length() / (self.size * at(index).0.velocity.length().max(0.1));
            let cost = |&index: &u32| 4.0 * (stretch(index) - 0.97).abs() + self.distaste(at(index).1);
            let drawn = (0..DRAWS).map(|draw| openings.going[random.with(draw).index(openings.going.len())]);
            let (moment, reel, index) = at(drawn.min_by(|a, b| cost(a).total_cmp(&cost(b))).unwrap_or_default());
            // A long body was given its room for the way that it faced as it was placed.
            let most = if self.build.reach > 0.0 && step.company.group.emit.is_none() { 0.15 } else { PI };
            let turn = self.turn_to(self.wish);
            let heading = if turn.abs() <= most { heading_of(self.wish) } else { self.heading + most.copysign(turn) };
            self.heading = heading - heading_of(moment.velocity);
            self.play(Span::new(step.beat(), 0, reel.playhead(reel.seconds(index)), rate_for(stretch(index))));
            self.velocity = self.wish.normalize() * moment.velocity.length() * self.size * self.playing.pace();
        } else {
            if let Aim::Stand(Some(heading)) = self.aim {
                self.heading = if self.cue.travels { heading } else { self.heading };
            }
            self.velocity = Vec2::ZERO;
            if !self.has_played && !openings.standing.is_empty() {
                let moments = &openings.standing[random.index(openings.standing.len())];
                let (_, reel, index) = at(moments[random.with(0).index(moments.len())]);
                self.play(Span::new(step.beat(), 0, reel.playhead(reel.seconds(index)), self.idle_rate()));
            }
        }
        self.fading = [self.playing; 2];
        self.next_choice = step.beat() + step.clock.beats(random.with(1).between(0.0, 0.4));
        self.recall(step, first_key);
    }

    /// The way that it faces if it starts standing, and its mark does not say.
    pub fn standing_heading(&self, group: &GroupDirection) -> f32 {
        let errand = group.first_errand(self.spot.position).map(plan).filter(|way| way.length() > 0.05).map(heading_of);
        let first = group.cues.first().and_then(|cue| cue.facing.filter(|_| !cue.action.travels()));
        let any = if group.count == 1 { 0.0 } else { self.random.named("heading").between(-PI, PI) };
        let toward = |point| self.heading_to(point);
        first
            .or(group.facing)
            .and_then(toward)
            .or(errand)
            .or_else(|| group.cues.iter().find_map(|cue| toward(cue.facing?)))
            .unwrap_or(any)
    }

    /// Follows the opening clip backward.
    fn recall(&mut self, step: &Step, first_key: i32) {
        let (mut spot, mut heading) = (self.spot, self.heading);
        self.first_key = first_key;
        self.keys.reserve_exact(HELD_KEYS);
        self.keys.push(RootKey::new(spot.position + self.aside, heading));
        for key in (first_key..step.key).rev() {
            let (reel, seconds) =
                showing(&self.playing, step, (f64::from(key) + 0.5) * f64::from(step.clock.key_beats));
            let (velocity, turn_rate, _) = step.moves.pace(reel, seconds);
            let played = if seconds > 0.0 { step.seconds * self.playing.pace() } else { 0.0 };
            let facing = direction_of(heading - 0.5 * turn_rate * played);
            let back = from_facing(facing, velocity * (-played * self.size));
            spot = if self.is_perched {
                Spot { position: spot.position + raised(back, 0.0), ..spot }
            } else {
                step.terrain.slide(spot, back)
            };
            heading -= turn_rate * played;
            self.keys.push(RootKey::new(spot.position + self.aside, heading));
        }
        self.keys.reverse();
    }
}
