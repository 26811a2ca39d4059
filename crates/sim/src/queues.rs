//! Lines in which agents wait their turn. Groups that name the same line share it.

use glam::Vec2;
use serde::{Deserialize, Serialize};
use walla_base::Spread;
use walla_base::math::{heading_of, plan};
use walla_geom::Path;

use crate::cues::{beats_in, whole_frames};
use crate::journal::Note;
use crate::routes::Route;
use crate::walker::{Aim, Company, Presence, Step, Walker};
use crate::walkers::Walkers;
use crate::{Action, Cue};

/// From one person to the next, unless the cue says. Metres.
const SPACING: f32 = 0.8;
/// Someone this near the line, or its end, has a place in it. Metres.
const JOINING: f32 = 2.0;

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Queue {
    line: Path,
    spacing: f32,
    /// From its head back.
    waiting: Vec<u32>,
}

fn line_of<'a>(walker: &Walker, companies: &[Company<'a>]) -> Option<(&'a Path, f32)> {
    let index = walker.cue.index.filter(|_| !walker.cue.is_over && walker.presence == Presence::Here)?;
    let cue = &companies[walker.group as usize].group.cues[index];
    let Action::Queue { line, .. } = &cue.action else { return None };
    Some((line, cue.spacing.unwrap_or(walker.build.room(SPACING))))
}

/// Lets go of those who are done, takes in those who have come, and tells each its place.
pub(crate) fn marshal(queues: &mut Vec<Queue>, walkers: &mut Walkers, companies: &[Company]) {
    for queue in queues.iter_mut() {
        queue.waiting.retain(|&agent| {
            let walker = &walkers[agent as usize];
            walker.cue.course.rank.is_some() && line_of(walker, companies).is_some()
        });
    }
    let mut comers = Vec::new();
    for walker in walkers.of(0..walkers.all.len() as u32).filter(|walker| walker.cue.course.rank.is_none()) {
        let Some((line, spacing)) = line_of(walker, companies) else { continue };
        let known = queues.iter().position(|queue| queue.line == *line);
        comers.push((known.unwrap_or(queues.len()), walker.position().distance(plan(line.at(0.0))), walker.agent));
        queues.extend(known.is_none().then(|| Queue { line: line.clone(), spacing, waiting: Vec::new() }));
    }
    comers.sort_by(|a, b| a.1.total_cmp(&b.1));
    for (queue, _, agent) in comers {
        let (queue, walker) = (&mut queues[queue], &mut walkers[agent as usize]);
        let (tail, here) = (queue.waiting.len() as f32 * queue.spacing, walker.position());
        let beside = queue.line.at(queue.line.nearest(here, (0.0, tail)).min(tail));
        if plan(beside).distance(here).min(plan(queue.line.at(tail)).distance(here)) < JOINING * walker.build.girth {
            queue.waiting.push(agent);
        }
        walker.queue_spacing = (queue.spacing, tail);
    }
    for queue in queues {
        queue.waiting.iter().zip(0..).for_each(|(&agent, rank)| walkers[agent as usize].cue.course.rank = Some(rank));
    }
}

impl Walker {
    pub fn queue(&mut self, step: &Step, route: &Route, (line, serve): (&Path, Spread), cue: &Cue) -> Aim {
        let (speed, (spacing, tail), random) = (self.pace(step, cue), self.queue_spacing, self.random.named("queue"));
        let along = self.cue.course.rank.map_or(tail, |rank| rank as f32 * spacing);
        let onward = -plan(line.direction(along)).normalize_or_zero();
        // Nobody stands quite in line.
        let own = onward.perp() * (random.between(-0.14, 0.14) * along.min(1.0));
        let offset = plan(line.at(along)) + own - self.position();
        if offset.length() > JOINING && !step.terrain.is_inviting(self.spot, offset) {
            let station = (along / crate::routes::STATION_GAP).round() as usize;
            let way = step.terrain.way(route.station_flow(step.terrain, line, station), self.spot, self.lane());
            return Aim::Go(way.map_or(offset.normalize_or_zero(), |way| way.direction) * speed);
        }
        let facing = heading_of(onward) + random.with(0).between(-0.3, 0.3) * along.min(1.0);
        let aim = self.keep_station(step, offset, Vec2::ZERO, (speed, Some(facing)));
        if self.cue.course.rank == Some(0) && offset.length() < 0.8 * self.size + self.build.reach {
            let frames = whole_frames(serve, self.lot("serve", self.cue.index.unwrap_or(0)));
            if *self.cue.course.timer.get_or_insert(step.beat().saturating_add(beats_in(frames))) <= step.beat() {
                self.note(step.beat(), Note::Served);
                self.cue.is_over = true;
            }
        }
        aim
    }
}
