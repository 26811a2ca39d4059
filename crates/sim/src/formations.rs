//! Moves a formation's front along its way, and keeps each agent in its place behind that.

use glam::{Vec2, Vec3};
use serde::{Deserialize, Serialize};
use walla_base::math::{from_facing, heading_of, plan, raised, to_facing};
use walla_geom::Path;

use crate::journal::Note;
use crate::routes::Route;
use crate::walker::{Aim, Presence, Step, Walker};
use crate::{Action, Amount, Cue, Order};

/// A formation gains and loses speed at this rate. Metres a second squared.
const ACCELERATION: f32 = 2.0;
/// It slows for those who have fallen behind by between these, in their own lengths and seconds of its speed.
const LAG: (f32, f32) = (2.0, 8.0);
/// Its way round the set is traced in steps of this, and no more of them than that. Metres.
const TRACE: (f32, usize) = (4.0, 2000);
/// `go_along` goes this far. Metres.
const ENDLESS: f32 = 20_000.0;

/// A formation on one cue.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Drill {
    path: Path,
    /// How far along that its middle is, and how fast it goes.
    along: f32,
    speed: f32,
    /// For each agent of the group, its place from the middle: to the left, and ahead.
    slots: Vec<Vec2>,
    /// A wide formation wheels over a longer way. Metres.
    wheel: f32,
}

impl Drill {
    /// A slot's place, and the way that it faces there, once the middle is `along`.
    fn place(&self, slot: Vec2, along: f32) -> (Vec2, Vec2) {
        let own = along + slot.y;
        let onward = plan(self.path.at(own + self.wheel) - self.path.at(own - self.wheel)).normalize_or(Vec2::Y);
        (plan(self.path.at(own)) + from_facing(onward, Vec2::new(slot.x, 0.0)), onward)
    }

    fn new<'a>(
        step: &Step,
        (cue, route): (&Cue, &Route),
        walkers: impl Iterator<Item = &'a Walker> + Clone,
    ) -> Option<Self> {
        let members: Vec<_> =
            walkers.clone().filter(|one| one.presence == Presence::Here && one.takes(step, cue)).collect();
        let middle = members.iter().map(|one| one.spot.position).sum::<Vec3>() / members.len().max(1) as f32;
        let central = members
            .iter()
            .min_by(|a, b| a.spot.position.distance(middle).total_cmp(&b.spot.position.distance(middle)))?;
        let (path, along) = match &cue.action {
            Action::GoAlong(direction) => (Path::through(&[middle, middle + *direction * ENDLESS])?, 0.0),
            Action::Follow { path, .. } => {
                let before = (plan(middle - path.at(0.0))).dot(plan(path.direction(0.0)));
                (
                    path.clone(),
                    Some(path.nearest(plan(middle), (0.0, path.length())))
                        .filter(|&along| along > 0.0)
                        .unwrap_or(before),
                )
            }
            _ => {
                let (mut points, mut spot) = (vec![middle], central.spot);
                while points.len() < TRACE.1 && !step.terrain.is_in_sight(spot, route.end) {
                    let Some(way) = step.terrain.way(route.flow.as_ref(), spot, 1.0) else { break };
                    spot = step.terrain.slide(spot, way.direction * TRACE.0);
                    points.push(spot.position);
                }
                points.push(route.end.position);
                let level: Vec<_> = points.iter().map(|point| raised(plan(*point), middle.y)).collect();
                (Path::through(&level).or_else(|| Path::through(&[middle - Vec3::Z * 0.01, middle]))?, 0.0)
            }
        };
        let onward = plan(path.direction(along)).normalize_or(Vec2::Y);
        let mut slots: Vec<_> = walkers.clone().map(|one| to_facing(onward, one.position() - plan(middle))).collect();
        if let Order::Formation(Some(ranks)) = &cue.order {
            let gaps = Vec2::new(cue.spacing.unwrap_or(central.build.gaps().x), central.build.gaps().y);
            let wanted = ranks.slots(members.len() as u32, gaps);
            let centre = wanted.iter().map(|slot| slot.offset).sum::<Vec2>() / wanted.len() as f32;
            // The foremost take the front row, and within a row nobody crosses another.
            let mut order: Vec<_> = members.iter().map(|one| one.index_in_group as usize).collect();
            order.sort_by(|&a, &b| slots[b].y.total_cmp(&slots[a].y));
            let mut wanted: Vec<_> = wanted.iter().map(|slot| slot.offset - centre).collect();
            wanted.sort_by(|a, b| b.y.total_cmp(&a.y));
            let mut left = &mut order[..];
            for row in wanted.chunk_by_mut(|a, b| a.y == b.y) {
                let Some(agents) = left.split_off_mut(..row.len()) else { break };
                agents.sort_by(|&a, &b| slots[a].x.total_cmp(&slots[b].x));
                row.sort_by(|a, b| a.x.total_cmp(&b.x));
                agents.iter().zip(row).for_each(|(&agent, slot)| slots[agent] = *slot);
            }
        }
        let wheel = members.iter().map(|one| slots[one.index_in_group as usize].x.abs()).fold(1.0, f32::max);
        let speed =
            if central.has_played { central.velocity.dot(onward).max(0.0) } else { top_speed(step, cue, central) };
        Some(Self { path, along, speed, slots, wheel })
    }

    /// Starts, moves or ends the formation of a cue. `walkers` are those of its group.
    pub fn advance<'a>(
        drill: Option<Self>,
        step: &Step,
        index: usize,
        walkers: impl Iterator<Item = &'a Walker> + Clone,
    ) -> Option<Self> {
        let (cue, route) = (&step.company.group.cues[index], step.company.routes[index].as_ref()?);
        let marching = || {
            walkers
                .clone()
                .filter(|one| one.cue.index == Some(index) && !one.cue.is_over && one.presence == Presence::Here)
        };
        let first = marching().next()?;
        let Some(mut drill) = drill else { return Self::new(step, (cue, route), walkers.clone()) };
        if !first.has_played {
            return Some(drill);
        }
        let lag = |one: &Walker| {
            let (place, onward) = drill.place(drill.slots[one.index_in_group as usize], drill.along);
            (place - one.position()).dot(onward).max(0.0)
        };
        let lag =
            marching().map(lag).sum::<f32>() / marching().count() as f32 / (first.build.length() + 0.1 * drill.speed);
        let left = if drill.path.is_closed() || route.is_waypoint {
            f32::INFINITY
        } else {
            (drill.path.length() - drill.along).max(0.0)
        };
        let on_time =
            cue.arrive.map(|frame| left / ((frame.low - step.frame()) / step.clock.rate.fps() - 0.7).max(0.1) as f32);
        let wanted = on_time.unwrap_or_else(|| top_speed(step, cue, first)).min(step.company.top_speed * first.size);
        let wanted = (wanted * walla_base::math::ease_between(LAG.1, LAG.0, lag)).min((ACCELERATION * left).sqrt());
        drill.speed += (wanted - drill.speed).clamp(-2.0 * ACCELERATION * step.seconds, ACCELERATION * step.seconds);
        drill.along += (drill.speed * step.seconds).min(left);
        Some(drill)
    }
}

/// A formation has one speed: the middle of its range.
fn top_speed(step: &Step, cue: &Cue, first: &Walker) -> f32 {
    match &cue.speed {
        None => 1.3 * first.size.sqrt(),
        Some(Amount::Drawn(spread)) => spread.low.midpoint(spread.high) as f32,
        Some(_) => first.pace(step, cue),
    }
}

impl Walker {
    pub fn march(&mut self, step: &Step, cue: &Cue, route: &Route) -> Aim {
        let Some(drill) = self.cue.index.and_then(|index| step.company.drills[index].as_ref()) else {
            // Its formation sets off with the next step.
            return if self.velocity.length() > 0.5 { Aim::Go(self.velocity) } else { Aim::Stand(None) };
        };
        let slot = drill.slots[self.index_in_group as usize];
        let ((place, onward), left) = (drill.place(slot, drill.along), drill.path.length() - drill.along);
        let carried = (drill.place(slot, drill.along + 1.0).0 - place) * drill.speed;
        let (offset, speed) = (place - self.position(), self.pace(step, cue));
        self.impasse.bearing.errand = onward;
        let facing = cue.facing.and_then(|point| self.heading_to(point)).unwrap_or(heading_of(onward));
        let is_ending = !drill.path.is_closed() && !route.is_waypoint && left < 2.0;
        let (offset, carried) = if is_ending {
            (drill.place(slot, drill.path.length()).0 - self.position(), Vec2::ZERO)
        } else {
            (offset, carried)
        };
        let aim = self.keep_station(step, offset, carried, (speed, Some(facing)));
        let has_halted = is_ending && matches!(aim, Aim::Stand(_)) && self.is_still(step);
        if has_halted || route.is_waypoint && left <= 0.0 && !drill.path.is_closed() {
            self.note(step.beat(), Note::Arrived);
            self.cue.is_over = true;
        }
        match aim {
            // It breaks ranks to go round what stands in its way.
            Aim::Go(wanted)
                if !step.terrain.is_clear(self.spot, wanted.normalize_or_zero() * (2.0 + wanted.length())) =>
            {
                let way = step.terrain.way(route.flow.as_ref(), self.spot, self.lane());
                Aim::Go(way.map_or(wanted, |way| way.direction * wanted.length()))
            }
            aim => aim,
        }
    }
}
