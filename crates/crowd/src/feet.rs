//! Where each foot is at a moment: on its footprint, or on the clips' path from one footprint to the next.

use std::f32::consts::PI;

use glam::{DVec3, FloatExt, Quat, Vec2, Vec3};
use walla_anim::{Fit, Foot, Foothold, Lean};
use walla_base::math::{direction_of, ease, plan, raised, to_facing};

use crate::{Clock, Footfall, Recipe, Support};

/// A foot is eased onto its footprint over this long before it lands, and off it after it lifts. Seconds.
const EASE_SECONDS: f32 = 0.11;
/// Beyond the first and last footfalls, their slack fades over this long. Seconds.
const FADE_SECONDS: f32 = 0.4;
/// The highest arc of a step that the clips do not have: a person's, and an animal's with the standard leg. Metres.
const STEP_ARC: f32 = 0.05;
const ANIMAL_ARC: f32 = 0.045;
/// The highest arc over the edge of a step.
const EDGE_ARC: f32 = 0.11;
/// How far the pelvis dips for each metre that a heel lands beyond where its clip has it, and at most.
const LUNGE: (f32, f32) = (0.4, 0.035);
/// That dip reaches this far to either side of the landing. Seconds.
const LUNGE_SECONDS: f32 = 0.24;

/// An agent's root at one moment, in the space of its stretch.
pub(crate) struct Stand {
    pub position: DVec3,
    pub heading: f32,
    pub scale: f32,
    /// The pitch and bank of a flyer, whose whole space takes them.
    pub tilt: Option<Quat>,
    /// The highest arc of a step that the clips do not have, in the body's metres.
    pub step_arc: f32,
    /// The most of a swing that easing onto its footprint takes. A galloper would otherwise skim the ground.
    pub ease_share: f32,
}

impl Stand {
    /// Where an agent with this recipe, body and scale stands. Gives the lean that is left to its trunk too.
    #[inline]
    pub fn new(recipe: &Recipe, (fit, scale): (&Fit, f32), clock: &Clock, beat: f64) -> (Self, Lean) {
        let (position, heading) = recipe.stretch(clock, beat).root(clock, beat);
        let (lean, flies) = (recipe.carriage.lean(clock, beat), recipe.carriage.support == Support::Air);
        let tilt = flies.then(|| Quat::from_rotation_x(-lean.pitch) * Quat::from_rotation_z(-lean.bank));
        let (step_arc, ease_share) =
            if fit.creature.is_some() { (ANIMAL_ARC * fit.scale, 0.18) } else { (STEP_ARC, 0.5) };
        (Self { position, heading, scale, tilt, step_arc, ease_share }, if flies { Lean::default() } else { lean })
    }

    /// How far the pelvis comes down for a lengthened step, in the agent's space. Leg IK would do it in one frame.
    pub fn lunge(&self, fall: &Footfall, clock: &Clock, beat: f64) -> f32 {
        let away = ((beat - f64::from(fall.landing)) * clock.beat_seconds()).abs() as f32 / LUNGE_SECONDS;
        if away >= 1.0 {
            return 0.0;
        }
        let beyond = fall.landing_slack.dot(direction_of(fall.heading)) / self.scale;
        (LUNGE.0 * beyond).clamp(0.0, LUNGE.1) * ease(1.0 - away)
    }

    /// What is asked of a foot, in the agent's space. `near` is the footfall at `beat`, or those to either side.
    pub fn foothold(&self, foot: Foot, near: &[Footfall], clock: &Clock, beat: f64) -> Foothold {
        let facing = direction_of(self.heading);
        let local = |vector: Vec2| to_facing(facing, vector) / self.scale;
        let planted = |fall: &Footfall| {
            let offset = (fall.position.as_dvec3() - self.position).as_vec3();
            let slope = to_facing(facing, fall.slope);
            Foothold {
                place: raised(local(plan(offset)), offset.y / self.scale),
                clearance: 0.0,
                normal: raised(slope, (1.0 - slope.length_squared()).max(0.01).sqrt()).normalize(),
                heading: fall.heading - self.heading,
                hold: 1.0,
            }
        };
        let since = |then: i32| ((beat - f64::from(then)) * clock.beat_seconds()) as f32;
        let airborne = |fall: &Footfall, slack: Vec2, seconds: f32| {
            let (print, fade) = (planted(fall), 1.0 - ease(seconds / FADE_SECONDS));
            let hold = 1.0 - ease(seconds / EASE_SECONDS);
            Foothold {
                place: raised(foot.place + local(slack) * fade, print.place.y * fade),
                clearance: foot.clearance * (1.0 - hold * hold),
                normal: Vec3::Y.lerp(print.normal, fade).normalize(),
                hold,
                ..print
            }
        };
        match near {
            [] => Foothold::free(foot),
            [fall, ..] if since(fall.landing) < 0.0 => airborne(fall, fall.landing_slack, -since(fall.landing)),
            [fall, ..] if since(fall.lifting) <= 0.0 => planted(fall),
            [fall] => airborne(fall, fall.lifting_slack, since(fall.lifting)),
            [left, next, ..] => {
                let (gone, to_go) = (since(left.lifting), -since(next.landing));
                let (from, to, along) = (planted(left), planted(next), gone / (gone + to_go));
                let slack = local(left.lifting_slack).lerp(local(next.landing_slack), ease(along));
                let detour = local(next.landing_slack - left.lifting_slack).length();
                let hold = 1.0 - ease(gone.min(to_go) / EASE_SECONDS.min(self.ease_share * (gone + to_go)));
                let (stride, rise) = (plan(to.place - from.place), to.place.y - from.place.y);
                let reached = (foot.place + slack - plan(from.place)).dot(stride) / (stride.length_squared() + 1e-6);
                let climb = ease(along).lerp(reached.clamp(0.0, 1.0), ease(stride.length() / 0.5) * (1.0 - hold));
                // A rise that the footprints' slopes do not explain is a step, whose edge has to be cleared.
                let edge = (rise + plan(from.normal + to.normal).dot(stride) / (from.normal + to.normal).y).abs();
                let over = (0.6 * edge).min(EDGE_ARC) * libm::sinf(PI * along) * (1.0 - hold * hold);
                let arc = (0.3 * detour).min(self.step_arc) * libm::sinf(PI * along);
                Foothold {
                    place: raised(foot.place + slack, from.place.y + rise * climb + over),
                    clearance: Vec2::new(foot.clearance, arc).length() * (1.0 - hold * hold),
                    normal: from.normal.lerp(to.normal, ease(along)).normalize(),
                    heading: if along < 0.5 { from.heading } else { to.heading },
                    hold,
                }
            }
        }
    }
}
