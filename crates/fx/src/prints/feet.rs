//! The prints of a crowd's feet.

use std::ops::Range;

use glam::{Vec2, Vec3};
use rayon::prelude::*;
use walla_anim::Detail;
use walla_base::math::{direction_of, plan, raised};
use walla_base::{Interval, Random, Time};
use walla_crowd::{AgentId, Crowd, Effect, Pose};

use super::{Form, Mark, Prints};

/// A shoe's length over that from its heel to its ball, and its width over its length.
const SHOE: (f32, f32) = (1.36, 0.39);
/// No animal's foot is shorter than this share of its leg.
const LEAST_HOOF: f32 = 0.07;
/// One that is longer than so many times its last joint's height is a paw. The stock wolf's is 2.8, and the horse's 1.8.
const LEAST_PAW: f32 = 2.3;
/// Keys that take a foot this far from where it is planted, or that far from its swing, take it astray. Metres.
const ASTRAY: [f32; 2] = [0.04, 0.12];
/// A foot takes this long to sink. Seconds.
const SINKING: f64 = 0.05;
/// At this speed a foot pushes up a whole mound. Metres a second.
const SLIDING: f32 = 2.5;

/// A foot as it leaves the ground.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Kick {
    /// When.
    pub frame: f64,
    /// The front of its print, on the ground.
    pub place: Vec3,
    /// Its mean on the way to its next print. Metres a second.
    pub velocity: Vec3,
}

/// A footfall in the world.
#[derive(Clone, Copy, Debug)]
pub struct Step {
    /// Whose.
    pub agent: AgentId,
    /// An index into its legs.
    pub leg: usize,
    /// What its sole leaves.
    pub print: Mark,
    /// How it ends.
    pub kick: Kick,
    /// Whether it does end so. It does not if its agent falls first.
    pub lifts: bool,
}

/// Whether keys, or a fall, have taken the foot of one leg from where its footfalls have it. `pose` is of that time.
pub(super) fn is_astray(crowd: &Crowd, (agent, leg): (AgentId, usize), time: Time, pose: &Pose) -> bool {
    if !crowd.sketch(agent, time, &mut Pose::default()).is_some_and(|own| own.is_keyed) {
        return false;
    }
    let fit = crowd.look_of(agent).fit();
    let (own, asked) = (&fit.legs[leg], pose.footholds[leg]);
    let foot = own.sole.foot(pose.joints[own.foot.index()].translation, pose.turns()[own.foot.index()]);
    let gap = raised(foot.place, foot.clearance).distance(asked.place + Vec3::Y * asked.clearance);
    gap > ASTRAY[usize::from(asked.hold < 1.0)]
}

/// The footfalls that land in some frames, which have to be loaded, but for those of feet that are astray.
pub fn steps(crowd: &Crowd, frames: Range<f64>) -> Vec<Step> {
    let (clock, rate) = (crowd.roster().clock, crowd.roster().clock.rate);
    let of = |agent: AgentId| {
        let (fit, scale) = (&crowd.member(agent).fit, crowd.roster().agents[agent.index()].scale);
        let (recipe, mut all) = (crowd.whole_recipe(agent), Vec::new());
        let has_keys = recipe.layers.iter().any(|layer| matches!(layer.effect, Effect::Keys(_)));
        let strays = |leg: usize, frame: f64| {
            has_keys && {
                let (time, mut pose) = (rate.time(frame), Pose::default());
                crowd.pose(agent, time, Detail::Coarse, &mut pose);
                is_astray(crowd, (agent, leg), time, &pose)
            }
        };
        for (index, (leg, falls)) in fit.legs.iter().zip(&recipe.footfalls).enumerate() {
            let (heel, span) = (leg.sole.heel.z, leg.sole.ball.z - leg.sole.heel.z);
            let (form, middle, size) = match fit.creature {
                Some(_) if span > LEAST_PAW * leg.sole.ankle_height => {
                    (Form::Paw, 0.5 * span, Vec2::new(1.2, 1.35) * span)
                }
                Some(_) => {
                    (Form::Hoof, 0.5 * span, Vec2::new(0.9, 1.0) * span.max(LEAST_HOOF * (leg.upper + leg.lower)))
                }
                None => (Form::Shoe, 0.5 * SHOE.0 * span, Vec2::new(SHOE.1, 1.0) * SHOE.0 * span.max(0.01)),
            };
            for (at, fall) in falls.iter().enumerate() {
                let [landing, lifting] = [fall.landing, fall.lifting].map(|beat| clock.frame_of_beat(beat));
                let stay = Interval { start: rate.time(landing), end: rate.time(lifting) };
                if !frames.contains(&landing)
                    || !crowd.is_present(agent, stay)
                    || strays(index, lifting.min(landing + 1.0))
                {
                    continue;
                }
                let world = crowd.space_of(agent, stay.start).as_affine3a();
                let (ankle, ahead) = (world.transform_point3(fall.position), raised(direction_of(fall.heading), 0.0));
                let facing = plan(world.transform_vector3(ahead)).normalize_or(Vec2::Y);
                let swing = falls.get(at + 1).map_or(Vec3::ZERO, |next| {
                    (next.position - fall.position)
                        / ((next.landing - fall.lifting).max(1) as f64 * clock.beat_seconds()) as f32
                });
                let [before, now] = [landing - 1.0, landing].map(|frame| crowd.root(agent, rate.time(frame)).as_vec3());
                let key = Random::new(agent.0.into()).with(index as u64).with(fall.landing as u64);
                let print = Mark {
                    form,
                    frames: [landing, landing + SINKING * rate.fps()],
                    centre: plan(ankle) + facing * (heel + middle) * scale,
                    facing,
                    size: size * scale,
                    depth: key.between(0.88, 1.0),
                    slide: (plan(now - before) * rate.fps() as f32 / SLIDING).clamp_length_max(1.0),
                };
                let place = raised(print.centre + facing * 0.5 * print.size.y, ankle.y);
                let kick = Kick { frame: lifting, place, velocity: world.transform_vector3(swing) };
                all.push(Step { agent, leg: index, print, kick, lifts: !strays(index, lifting + 1.0) });
            }
        }
        all
    };
    (0..crowd.agents().len() as u32).into_par_iter().flat_map_iter(|agent| of(AgentId(agent))).collect()
}

impl Prints {
    /// Adds a footfall's print, with the scuffs of the foot's way in and out, if it is on this cover.
    pub fn tread(&mut self, Step { print, kick, lifts, .. }: &Step) {
        if self.square_at(print.centre).is_none() || !self.touches(raised(print.centre, kick.place.y)) {
            return;
        }
        self.add(*print);
        let (pace, way) = (print.slide.length(), print.slide.normalize_or_zero());
        let key = Random::new(print.centre.x.to_bits().into()).with(print.centre.y.to_bits().into());
        // The deeper the cover, the further a foot drags through it.
        let drag =
            |end: u64| (4.0 * self.cover.depth * pace.sqrt()).min(1.5 * print.size.y) * key.with(end).between(0.5, 1.3);
        let [heel, toe] = [-0.35, 0.35].map(|end| print.centre + print.facing * end * print.size.y);
        let ways = [
            ([print.frames[0] - 1.0, print.frames[0]], [heel, heel - way * drag(0)], Vec2::ZERO),
            ([kick.frame, kick.frame + 2.0], [toe, toe + way * drag(1)], print.slide),
        ];
        // A scuff would wipe out a paw's toes.
        let scuffs = if print.form == Form::Paw { 0 } else { 1 + usize::from(*lifts) };
        for (frames, ends, slide) in ways.into_iter().take(scuffs) {
            let scuff = Mark::between(Form::Scuff, frames, ends, 0.6 * print.size.x);
            scuff.into_iter().for_each(|scuff| self.add(Mark { depth: 0.7, slide, ..scuff }));
        }
        self.kicks.extend((*lifts && self.squares.inside(print.centre) > 0.0).then_some(*kick));
    }
}
