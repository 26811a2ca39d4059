//! Moves, turns and new paths.

use glam::{Vec2, Vec3};
use walla_anim::Root;
use walla_base::math::{direction_of, ease_between, from_facing, heading_of, plan, raised, wrap_angle};
use walla_base::series::{rates, smooth};
use walla_crowd::Beat;
use walla_geom::Path;

use crate::performance::Performance;

/// Someone who joins a path goes this far straight on first. Metres.
const LEAD_IN: f32 = 0.8;
/// The bell under which the body comes round to a path's way. Seconds.
const TURNING_SIGMA: f32 = 0.2;

impl Performance<'_> {
    /// For each key, how much of a change has been made: all of it, unless it eases in between two beats.
    fn shares(&self, easing: Option<[Beat; 2]>) -> Vec<f32> {
        let share = |key: i32| match easing {
            Some([from, to]) => ease_between(from as f32, to.max(from + 1) as f32, self.beat_of(key) as f32),
            None => 1.0,
        };
        self.keys().map(share).collect()
    }

    pub fn shift(&mut self, offset: Vec3, easing: Option<[Beat; 2]>) {
        let mut track = self.track();
        for ((root, y), share) in track.iter_mut().zip(self.shares(easing)) {
            (root.position, *y) = (root.position + plan(offset) * share, *y + offset.y * share);
        }
        self.set_track(*self.keys().start(), &track);
    }

    /// Turns the track about where it is at a beat. A turn that eases in bends it.
    pub fn turn(&mut self, angle: f32, about: Beat, easing: Option<[Beat; 2]>) {
        let (old, shares, pivot) = (self.track(), self.shares(easing), self.index_of(about));
        let mut track = old.clone();
        let pairs = (pivot + 1..old.len()).map(|at| (at, at - 1)).chain((0..pivot).rev().map(|at| (at, at + 1)));
        for (at, before) in pairs {
            let facing = direction_of(angle * shares[at].midpoint(shares[before]));
            let step = from_facing(facing, old[at].0.position - old[before].0.position);
            track[at].0.position = track[before].0.position + step;
        }
        track.iter_mut().zip(shares).for_each(|((root, _), share)| root.heading += angle * share);
        self.set_track(*self.keys().start(), &track);
    }

    /// Sends the root through some points, as far along them at each moment as it went before, and straight on beyond
    /// them. It either leaves its old track for them at a beat, or is at the first as the shot begins.
    pub fn reroute(&mut self, points: &[Vec3], leaving: Option<Beat>) {
        let (mut track, start) = (self.track(), self.index_of(leaving.unwrap_or(0)));
        let (Root { position: here, heading }, y) = track[start];
        let lead_in = [here, here + direction_of(heading) * LEAD_IN].map(|point| raised(point, y));
        let is_ahead = |point: &&Vec3| leaving.is_none() || plan(**point).distance(here) > 2.0 * LEAD_IN;
        let through = lead_in.iter().filter(|_| leaving.is_some()).chain(points.iter().skip_while(|it| !is_ahead(it)));
        let through: Vec<_> = through.copied().collect();
        // Distances are taken in plan, as a track's are.
        let Some(level) = Path::through(&through.iter().map(|point| point.with_y(0.0)).collect::<Vec<_>>()) else {
            return;
        };
        let seconds = self.clock.key_seconds();
        let velocities = rates(&track.iter().map(|(root, _)| root.position).collect::<Vec<_>>(), seconds);
        let going = |velocity: &Vec2| ease_between(0.1, 0.4, velocity.length());
        let mut gone = vec![0.0; track.len()];
        for at in 1..track.len() {
            // The sway of someone who stands takes them nowhere.
            let step = track[at].0.position - track[at - 1].0.position;
            let (ahead, share) = (step.dot(direction_of(track[at].0.heading)), going(&velocities[at]));
            gone[at] = gone[at - 1] + ahead + (step.length() - ahead) * share;
        }
        let on_path = |at: usize| {
            let along = gone[at] - gone[start];
            let inside = along.clamp(0.0, level.length());
            let way = plan(level.direction(inside)).normalize_or_zero();
            (plan(level.at(inside)) + way * (along - inside), heading_of(way))
        };
        // The body keeps its own angle to the way that it goes, and its own turns on the spot.
        let first = if leaving.is_some() { start } else { 0 };
        let (mut askew, mut last, mut turns) = (0.0, track[first].0.heading, vec![0.0; track.len()]);
        for at in first..track.len() {
            let (own, share) = (track[at].0.heading, going(&velocities[at]));
            askew += (own - track[at.saturating_sub(1).max(first)].0.heading) * (1.0 - share);
            askew += wrap_angle(own - heading_of(velocities[at]) - askew) * share * 0.3;
            last += wrap_angle(on_path(at).1 + askew - last);
            turns[at] = last - own;
        }
        let turns = smooth(&turns, TURNING_SIGMA / seconds);
        let rise = through[0].y - y;
        for (at, (root, y)) in track.iter_mut().enumerate().skip(first) {
            let turn = turns[at] * if leaving.is_some() { ease_between(0.0, 4.0, (at - first) as f32) } else { 1.0 };
            (*root, *y) = (Root { position: on_path(at).0, heading: root.heading + turn }, *y + rise);
        }
        self.set_track(*self.keys().start(), &track);
    }
}
