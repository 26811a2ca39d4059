//! On all fours, each hand lands with the opposite foot. Its prints follow the feet's among a recipe's footfalls.

use std::f32::consts::PI;

use glam::{Quat, Vec2, Vec3};
use walla_anim::{Crawl, Fit, Handhold};
use walla_base::math::{direction_of, ease, from_facing, plan, raised, to_facing, wrap_angle};
use walla_scene::Ground;

use crate::feet::Stand;
use crate::{Beat, Clock, Effect, Footfall, Recipe};

/// How high a hand swings for each metre that it goes, and at most as a share of the arm.
const ARC: (f32, f32) = (0.3, 0.17);
/// How far it droops from the wrist at the top of that. Radians.
const DROOP: f32 = 0.7;
/// A hand finds ground up to this far above or below the root. Metres.
const HIGHEST_STEP: f32 = 0.6;
/// How far the fingers turn out. Radians.
const SPLAY: f32 = 0.15;

/// Adds the prints of both hands to a recipe whose feet have just been planted, if it ever goes on all fours.
pub(crate) fn plant_hands(recipe: &mut Recipe, (fit, scale): (&Fit, f32), clock: &Clock, ground: &Ground) {
    let downs = || recipe.layers.iter().filter(|layer| layer.effect == Effect::AllFours);
    let Some(crawl) = downs().next().and_then(|_| Crawl::new(fit)) else { return };
    let root = |beat: Beat| {
        let (position, heading) = recipe.stretch(clock, beat.into()).root(clock, beat.into());
        (position.as_vec3(), heading)
    };
    let print = |fall: &Footfall, side: f32| {
        let rest = |beat: Beat| {
            let (position, heading) = root(beat);
            position + raised(from_facing(direction_of(heading), plan(crawl.hand) * Vec2::new(side, 1.0)) * scale, 0.0)
        };
        // An arm is shorter than a leg, so the hand is down for only the middle of a long step.
        let middle = fall.landing.midpoint(fall.lifting);
        let place = rest(middle);
        let in_reach = |beat: &Beat| plan(rest(*beat) - place).length() <= crawl.sweep * scale;
        let hit = ground.under(place, HIGHEST_STEP).filter(|hit| place.y - hit.height < HIGHEST_STEP);
        Footfall {
            landing: (fall.landing..middle).rev().take_while(in_reach).last().unwrap_or(middle),
            lifting: (middle..=fall.lifting).take_while(in_reach).last().unwrap_or(middle),
            position: place.with_y(hit.as_ref().map_or(fall.position.y, |hit| hit.height)),
            heading: root(middle).1 + SPLAY * side,
            slope: hit.map_or(fall.slope, |hit| plan(hit.normal)),
            ..Footfall::default()
        }
    };
    let prints = [(1, 1.0), (0, -1.0)].map(|(leg, side)| {
        let (all, margin) = (&recipe.footfalls[leg], f64::from(clock.beats(2.0)));
        let is_near = |fall: &&Footfall| {
            downs().any(|it| it.touches(f64::from(fall.landing) - margin, f64::from(fall.lifting) + margin))
        };
        all.iter().filter(is_near).map(|fall| print(fall, side)).collect()
    });
    recipe.footfalls.extend(prints);
}

impl Stand {
    /// What is asked of a hand. `near` is its print at `beat`, or those to either side.
    pub(crate) fn handhold(&self, crawl: &Crawl, side: usize, near: &[Footfall], beat: f64) -> Handhold {
        let facing = direction_of(self.heading);
        let planted = |fall: &Footfall| {
            let (offset, slope) = ((fall.position.as_dvec3() - self.position).as_vec3(), to_facing(facing, fall.slope));
            let normal = raised(slope, (1.0 - slope.length_squared()).max(0.01).sqrt()).normalize();
            Handhold {
                place: raised(to_facing(facing, plan(offset)), offset.y) / self.scale,
                turn: Quat::from_rotation_arc(Vec3::Y, normal)
                    * Quat::from_rotation_y(wrap_angle(fall.heading - self.heading)),
            }
        };
        match near {
            [] => Handhold { place: crawl.hand * Vec3::new([1.0, -1.0][side], 1.0, 1.0), turn: Quat::IDENTITY },
            [left, next, ..] if beat > f64::from(left.lifting) => {
                let along = ((beat - f64::from(left.lifting)) / f64::from((next.landing - left.lifting).max(1))) as f32;
                let (from, to, along) = (planted(left), planted(next), along.min(1.0));
                let most = ARC.1 * crawl.arm;
                let rise = libm::sinf(PI * along) * (ARC.0 * from.place.distance(to.place)).min(most);
                Handhold {
                    place: from.place.lerp(to.place, along.midpoint(ease(along))) + Vec3::Y * rise,
                    turn: from.turn.slerp(to.turn, ease(along)) * Quat::from_rotation_x(DROOP * (rise / most).powi(2)),
                }
            }
            [fall, ..] => planted(fall),
        }
    }
}
