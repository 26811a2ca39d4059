//! Running from something: straight away where that is open, and otherwise to the far side of the floors.

use glam::{Vec2, Vec3};
use walla_base::Keyed;
use walla_base::math::{direction_of, from_facing, plan};

use crate::Target;
use crate::journal::Note;
use crate::routes::{HAVENS, Route};
use crate::travel::LOOK_AHEAD;
use crate::walker::{Aim, Step, Walker};

/// Someone who flees tries these directions from straight away, and thinks again this often. Radians; seconds.
const BOLT_HOLES: [f32; 9] = [0.0, 0.4, -0.4, 0.8, -0.8, 1.25, -1.25, 1.7, -1.7];
const FLEEING_THOUGHT: f32 = 0.34;

impl Walker {
    pub fn flee(&mut self, step: &Step, route: &Route, (from, distance): (&Target, f32), speed: f32) -> Aim {
        if self.cue.course.timer.is_none_or(|next| next <= step.beat()) {
            // Not everyone stops on one circle.
            let far_enough = distance * self.random.named("flee").between(1.0, 1.25);
            let Some(threat) = self.find(step, from, far_enough) else {
                self.note(step.beat(), Note::IsSafe);
                self.cue.is_over = true;
                return self.cue.course.heading.map_or(Aim::Stand(None), |heading| Aim::Go(heading * speed));
            };
            // What moves is fled from to the side of where it will be, and not down its path.
            let later = |keys: &Keyed<Vec3>| {
                let ahead = (0..=20).map(|at| keys.at(step.frame() + f64::from(at) * 0.25 * step.clock.rate.fps()));
                ahead.min_by(|a, b| a.distance(self.spot.position).total_cmp(&b.distance(self.spot.position)))
            };
            let nearest = if let (Target::Point(keys), None) = (from, step.company.deck) { later(keys) } else { None };
            let threat = nearest.unwrap_or(threat);
            let away = (self.position() - plan(threat)).normalize_or(direction_of(self.heading));
            let away = from_facing(away, direction_of(self.random.named("veer").between(-0.3, 0.3)));
            let to_haven = self.way_to_a_haven(step, route, (threat, far_enough), away);
            self.cue.course.heading =
                Some(to_haven.unwrap_or_else(|| self.way_out(step, away, self.cue.course.heading)));
            self.cue.course.timer = Some(step.beat() + step.clock.beats(FLEEING_THOUGHT));
        }
        self.cue.course.heading.map_or(Aim::Stand(None), |heading| Aim::Go(heading * speed))
    }

    /// The direction that gets furthest along `away`, past whatever stands there. Zero in a corner.
    pub fn way_out(&self, step: &Step, away: Vec2, before: Option<Vec2>) -> Vec2 {
        if step.terrain.is_clear(self.spot, away * LOOK_AHEAD) {
            return away;
        }
        let worth = |direction: Vec2| {
            let first = step.terrain.slide(self.spot, direction * LOOK_AHEAD);
            let reached = plan(step.terrain.slide(first, away * LOOK_AHEAD).position) - self.position();
            let is_open = step.terrain.is_clear(self.spot, direction * 1.5);
            (reached.dot(away) + 0.2 * reached.length()) * f32::from(is_open)
                + 0.5 * direction.dot(before.unwrap_or(away))
        };
        let all = BOLT_HOLES
            .map(|angle| from_facing(away, direction_of(angle)))
            .map(|direction| (direction, worth(direction)));
        all.into_iter()
            .rev()
            .max_by(|a, b| a.1.total_cmp(&b.1))
            .filter(|best| best.1 > 1.2)
            .map_or(Vec2::ZERO, |best| best.0)
    }

    /// The way to the nearest of a route's havens that is far from a threat, once running straight would end at a wall.
    fn way_to_a_haven(
        &mut self,
        step: &Step,
        route: &Route,
        (threat, far_enough): (Vec3, f32),
        away: Vec2,
    ) -> Option<Vec2> {
        // In the open again, each goes its own way.
        if step.terrain.is_clear(self.spot, away * 2.0 * LOOK_AHEAD) {
            self.cue.course.haven = None;
        }
        let left = (far_enough - plan(threat).distance(self.position())).clamp(1.0, 2.0 * LOOK_AHEAD);
        if self.cue.course.haven.is_none() && step.terrain.is_clear(self.spot, away * left) {
            return None;
        }
        let way = |haven: usize| {
            let (spot, flow) = route.haven(step.terrain, haven)?;
            Some((plan(spot.position - threat).length(), step.terrain.way(Some(flow), self.spot, self.lane())?))
        };
        let cost = |haven: usize| {
            let (safety, way) = way(haven)?;
            let keeps_to_it = if self.cue.course.haven == Some(haven) { 6.0 } else { 0.0 };
            Some((
                haven,
                3.0 * (far_enough - safety).max(0.0) + way.distance - 6.0 * way.direction.dot(away) - keeps_to_it,
            ))
        };
        let haven = (0..HAVENS).filter_map(cost).min_by(|a, b| a.1.total_cmp(&b.1))?.0;
        let way = way(haven)?.1;
        self.cue.course.haven = Some(haven);
        // Those who get there spread out, and do not all press into the very corner.
        let room =
            1.5 + 0.6 * (step.company.group.count.min(100) as f32).sqrt() * self.random.named("haven").unit().sqrt();
        Some(if way.distance < room * self.build.girth { Vec2::ZERO } else { way.direction })
    }
}
