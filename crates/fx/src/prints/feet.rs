//! The prints of a crowd's feet.

use std::ops::Range;

use glam::{Vec2, Vec3};
use rayon::prelude::*;
use walla_base::math::{direction_of, plan, raised};
use walla_base::{Interval, Random};
use walla_crowd::{AgentId, Crowd};

use super::{Form, Mark, Prints};

/// A shoe's length over that from its heel to its ball, and its width over its length.
const SHOE: (f32, f32) = (1.36, 0.39);
/// No animal's foot is shorter than this share of its leg.
const LEAST_HOOF: f32 = 0.07;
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
}

/// The footfalls that land in some frames, which have to be loaded.
pub fn steps(crowd: &Crowd, frames: Range<f64>) -> Vec<Step> {
    let (clock, rate) = (crowd.roster().clock, crowd.roster().clock.rate);
    let of = |agent: AgentId| {
        let (fit, scale) = (&crowd.member(agent).fit, crowd.roster().agents[agent.index()].scale);
        let (recipe, mut all) = (crowd.whole_recipe(agent), Vec::new());
        for (index, (leg, falls)) in fit.legs.iter().zip(&recipe.footfalls).enumerate() {
            let (heel, span) = (leg.sole.heel.z, leg.sole.ball.z - leg.sole.heel.z);
            let (form, middle, size) = match fit.creature {
                Some(_) => {
                    (Form::Hoof, 0.5 * span, Vec2::new(0.9, 1.0) * span.max(LEAST_HOOF * (leg.upper + leg.lower)))
                }
                None => (Form::Shoe, 0.5 * SHOE.0 * span, Vec2::new(SHOE.1, 1.0) * SHOE.0 * span.max(0.01)),
            };
            for (at, fall) in falls.iter().enumerate() {
                let [landing, lifting] = [fall.landing, fall.lifting].map(|beat| clock.frame_of_beat(beat));
                let stay = Interval { start: rate.time(landing), end: rate.time(lifting) };
                if !frames.contains(&landing) || !crowd.is_present(agent, stay) {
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
                all.push(Step { agent, leg: index, print, kick });
            }
        }
        all
    };
    (0..crowd.agents().len() as u32).into_par_iter().flat_map_iter(|agent| of(AgentId(agent))).collect()
}

impl Prints {
    /// Adds a footfall's print, with the scuffs of the foot's way in and out, if it is on this cover.
    pub fn tread(&mut self, Step { print, kick, .. }: &Step) {
        if self.square_at(print.centre).is_none() || !self.touches(raised(print.centre, kick.place.y)) {
            return;
        }
        self.add(*print);
        let (pace, way) = (print.slide.length(), print.slide.normalize_or_zero());
        let key = Random::new(print.centre.x.to_bits().into()).with(print.centre.y.to_bits().into());
        // The deeper the cover, the further a foot drags through it.
        let drag = |end: u64| (4.0 * self.cover.depth * pace.sqrt()).min(0.5) * key.with(end).between(0.5, 1.3);
        let [heel, toe] = [-0.35, 0.35].map(|end| print.centre + print.facing * end * print.size.y);
        let ways = [
            ([print.frames[0] - 1.0, print.frames[0]], [heel, heel - way * drag(0)], Vec2::ZERO),
            ([kick.frame, kick.frame + 2.0], [toe, toe + way * drag(1)], print.slide),
        ];
        for (frames, ends, slide) in ways {
            let scuff = Mark::between(Form::Scuff, frames, ends, 0.6 * print.size.x);
            scuff.into_iter().for_each(|scuff| self.add(Mark { depth: 0.7, slide, ..scuff }));
        }
        self.kicks.extend((self.squares.inside(print.centre) > 0.0).then_some(*kick));
    }
}
