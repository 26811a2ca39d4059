//! Followers walk where their leader has.

use glam::Vec2;
use serde::{Deserialize, Serialize};
use walla_base::math::{direction_of, heading_of};

use crate::routes::Route;
use crate::walker::{Aim, Presence, Step, Walker};
use crate::{Cue, Target};

/// A leader's trail has a point every this many metres.
const CRUMB: f32 = 0.25;
/// A follower who cannot see its place looks for the trail in steps of this many points, and this often.
const SEARCH: (usize, usize) = (4, 30);

/// Where a leader has been.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Trail {
    points: Vec<Vec2>,
    /// Where it is, how fast it goes, and the way that it first faced.
    head: Vec2,
    speed: f32,
    opening: Vec2,
}

impl Trail {
    pub fn follow(&mut self, leader: &Walker) {
        self.speed = if leader.presence == Presence::Here { leader.velocity.length() } else { 0.0 };
        self.head = leader.position();
        if self.points.len() <= 1 && leader.presence != Presence::Gone {
            self.opening = leader.velocity.normalize_or(direction_of(leader.heading));
            self.points.resize(1, self.head);
        }
        while let Some(&last) = self.points.last().filter(|last| last.distance(self.head) >= CRUMB) {
            self.points.push(last + (self.head - last).normalize() * CRUMB);
        }
    }

    /// The point that lies some metres back along it. Before its start, it goes straight on.
    fn behind(&self, metres: f32) -> Vec2 {
        let Some(&last) = self.points.last() else { return self.head };
        let place = (self.points.len() - 1) as f32 - (metres - last.distance(self.head)) / CRUMB;
        let (at, next) = (place as usize, self.points.get(place as usize + 1).copied().unwrap_or(self.head));
        if place < 0.0 {
            self.points[0] + self.opening * (place * CRUMB)
        } else {
            self.points[at.min(self.points.len() - 1)].lerp(next, place.fract())
        }
    }
}

impl Walker {
    pub fn trail(&self, step: &Step, route: &Route, (leader, width): (&Target, f32), cue: &Cue) -> Aim {
        let (leaders, rank) = (step.world.agents_of(leader), route.ranks[self.index_in_group as usize]);
        let count = (leaders.len() as u32).max(1);
        let leader = Some(leaders.start + rank % count).filter(|&leader| leader != self.agent);
        let Some(trail) = leader.and_then(|leader| step.world.trails.get(&leader)) else { return Aim::Stand(None) };
        let (gaps, rank, random) = (self.build.gaps(), rank / count, self.random.named("station"));
        let columns = (width / gaps.x) as u32 + 1;
        // A file keeps its gaps, and a wider following is loose.
        let loose = if columns > 1 { 0.2 } else { 0.0 };
        let back = ((rank / columns + 1) as f32 + random.between(-loose, loose)) * cue.spacing.unwrap_or(gaps.y);
        let across =
            ((rank % columns) as f32 - 0.5 * (columns - 1) as f32 + random.with(0).between(-0.5, 0.5) * loose) * gaps.x;
        let onward = (trail.behind((back - 1.0).max(0.0)) - trail.behind(back + 0.5)).normalize_or(trail.opening);
        let offsets = [across, 0.0].map(|across| trail.behind(back) + onward.perp() * across - self.position());
        let (speed, is_clear) = (self.pace(step, cue), |offset: &Vec2| step.terrain.is_clear(self.spot, *offset));
        if let Some(offset) = offsets.into_iter().find(is_clear) {
            return self.keep_station(step, offset, onward * trail.speed, (speed, Some(heading_of(onward))));
        }
        let earlier = (1..=SEARCH.1).map(|at| trail.behind(back + (at * SEARCH.0) as f32 * CRUMB) - self.position());
        let later = (0..SEARCH.1).map(|at| trail.behind(back * at as f32 / SEARCH.1 as f32) - self.position());
        let way = earlier
            .chain(later)
            .find(is_clear)
            .unwrap_or_else(|| self.way_out(step, offsets[1].normalize_or_zero(), None));
        Aim::Go(way.normalize_or_zero() * speed.max(1.15 * trail.speed))
    }
}
