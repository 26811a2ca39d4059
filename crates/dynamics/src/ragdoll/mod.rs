//! A world of ragdolls, on rapier.

mod anatomy;
mod doll;
mod life;

use std::collections::BTreeMap;
use std::sync::Arc;

use rapier3d::prelude::{
    ColliderBuilder, PairFilterContext, PhysicsHooks, PhysicsWorld, RigidBodyBuilder, RigidBodyHandle, SharedShape,
    SolverFlags,
};
use rayon::prelude::*;
use walla_anim::Rigid;
use walla_crowd::{AgentId, Beat, Clock, Physics, Plight, Pose, Poser, Report, Trip, Tumble};
use walla_geom::Mesh;
use walla_scene::{Prop, PropPath, PropRole, Set, Weather};

use anatomy::Anatomy;
use doll::{Doll, Stance, place};
use life::{Frame, Life};

/// There are at least this many steps a second, each with so many passes of the solver.
const STEPS: (f32, usize) = (72.0, 4);

/// What ragdolls fall on.
#[derive(Clone, Copy)]
pub struct Scenery<'a> {
    /// With none, the ground is the plane y = 0.
    pub set: Option<&'a Set>,
    /// All of the shot's props.
    pub props: &'a [Prop],
    /// For its gravity.
    pub weather: &'a Weather,
}

/// Ragdolls and what they collide with.
pub struct World {
    world: PhysicsWorld,
    clock: Clock,
    weather: Weather,
    ground: RigidBodyHandle,
    /// Beside the shot's props.
    props: Vec<(RigidBodyHandle, PropPath)>,
    /// By cast and body.
    anatomies: BTreeMap<[u16; 2], Arc<Anatomy>>,
    /// Each keeps its place, by which its colliders are marked.
    lives: Vec<Option<Life>>,
    /// Where each agent is among those.
    places: BTreeMap<AgentId, usize>,
    tumbles: Vec<Tumble>,
    /// The beat that it has reached, unless it has had nobody to move since.
    beat: Option<Beat>,
}

/// Tells which bones of one doll collide.
struct Touches<'a>(&'a [Option<Life>]);

impl PhysicsHooks for Touches<'_> {
    fn filter_contact_pair(&self, context: &PairFilterContext) -> Option<SolverFlags> {
        let [a, b] = [context.collider1, context.collider2].map(|own| context.colliders[own].user_data as usize);
        let own = self.0.get((a >> 8).wrapping_sub(1)).and_then(Option::as_ref).filter(|_| a >> 8 == b >> 8);
        let touch = |life: &Life| life.plight == Plight::Down && life.doll.touches[a & 255] >> (b & 31) & 1 == 1;
        let is_hand_on_doll = (a | b) & doll::HAND != 0 && a != 0 && b != 0;
        (!is_hand_on_doll && own.is_none_or(touch)).then_some(SolverFlags::default())
    }
}

fn triangles<'a>(meshes: impl Iterator<Item = &'a Mesh>) -> Option<SharedShape> {
    let (mut points, mut corners) = (Vec::new(), Vec::new());
    for mesh in meshes {
        corners.extend(mesh.triangles.iter().map(|own| own.map(|at| at + points.len() as u32)));
        points.extend(&mesh.positions);
    }
    SharedShape::trimesh(points, corners).ok()
}

fn space_of(path: &PropPath, frame: f64) -> Rigid {
    Rigid { rotation: path.rotation(frame), translation: path.position.at(frame) }
}

impl World {
    /// One with no ragdolls yet.
    pub fn new(Scenery { set, props, weather }: Scenery) -> Self {
        let mut world = PhysicsWorld::default();
        world.integration_parameters.num_solver_iterations = STEPS.1;
        let solid = |shape: SharedShape| ColliderBuilder::new(shape).friction(0.75);
        let ground = world.insert_body(RigidBodyBuilder::fixed());
        let floor =
            set.map_or(Some(SharedShape::halfspace(glam::Vec3::Y)), |set| triangles(set.solids().map(|own| own.0)));
        floor.into_iter().for_each(|shape| _ = world.insert_collider(solid(shape), Some(ground)));
        let mut prop = |prop: &Prop| {
            let (body, meshes) = (world.insert_body(RigidBodyBuilder::kinematic_position_based()), &prop.set.meshes);
            // What strikes people is solid throughout, so that nobody ends up inside it.
            let shapes: Vec<_> = match prop.role {
                PropRole::Platform => triangles(meshes.iter()).into_iter().collect(),
                PropRole::Scenery => Vec::new(),
                _ => meshes.iter().filter_map(|own| SharedShape::convex_hull(&own.positions)).collect(),
            };
            shapes.into_iter().for_each(|shape| _ = world.insert_collider(solid(shape), Some(body)));
            (body, prop.path.clone())
        };
        let (props, clock) = (props.iter().map(&mut prop).collect(), Clock::new(weather.rate, weather.frames.first));
        let (anatomies, lives, places, tumbles, beat) = Default::default();
        Self { world, clock, weather: weather.clone(), ground, props, anatomies, lives, places, tumbles, beat }
    }

    fn space(&self, deck: Option<usize>, beat: Beat) -> Rigid {
        deck.map_or(Rigid::IDENTITY, |prop| space_of(&self.props[prop].1, self.clock.frame_of_beat(beat)))
    }

    /// Puts the props where they are at a beat, after a time with nobody to move.
    fn wake(&mut self, beat: Beat) {
        if self.beat.replace(beat) != Some(beat) {
            for (body, path) in &self.props {
                self.world.bodies[*body].set_position(place(space_of(path, self.clock.frame_of_beat(beat))), true);
            }
            // Rays and searches see only what a step has sorted.
            self.world.integration_parameters.dt = 1e-6;
            self.world.step();
        }
    }

    fn frame(&mut self, [from, to]: [Beat; 2], poser: Poser, reports: &mut Vec<Report>) {
        let (clock, seconds) = (self.clock, (f64::from(to - from) * self.clock.beat_seconds()) as f32);
        let spaces: Vec<_> = self
            .lives
            .iter()
            .map(|life| [from, to].map(|at| self.space(life.as_ref().and_then(|it| it.deck), at)))
            .collect();
        let frame = |at: usize| Frame { clock: &clock, beat: to, seconds, spaces: spaces[at] };
        self.lives.par_iter_mut().flatten().filter(|life| life.needs_clips()).for_each_init(
            Pose::default,
            |pose, life| {
                poser(life.doll.tumble.agent, to.into(), pose);
                life.stances.swap(0, 1);
                life.stances[1] = Stance::of(&life.doll.anatomy, pose);
            },
        );
        let Self { world, lives, props, .. } = self;
        world.gravity = self.weather.gravity.at(clock.frame_of_beat(to));
        let present = lives
            .iter_mut()
            .enumerate()
            .filter_map(|(at, life)| Some((at, life.as_mut().filter(|it| !it.is_removed)?)));
        let mut efforts: Vec<_> = present.map(|(at, life)| (at, life.drive(world, frame(at)))).collect();
        efforts.retain(|own| own.1.balance > 0.0);
        let steps = (seconds * STEPS.0 - 0.01).ceil().max(1.0);
        world.integration_parameters.dt = seconds / steps;
        for step in 0..steps as u32 {
            let now = clock.frame_of_beat(from) + f64::from((step + 1) as f32 / steps * seconds) * clock.rate.fps();
            props
                .iter()
                .for_each(|(body, path)| world.bodies[*body].set_next_kinematic_position(place(space_of(path, now))));
            for (life, effort) in efforts.iter().filter_map(|&(at, effort)| Some((lives[at].as_ref()?, effort))) {
                life.doll.steady(
                    world,
                    (life.stances.each_ref(), seconds),
                    (step as f32 / steps, seconds / steps),
                    effort,
                );
            }
            world.step_with_events(&Touches(lives), &());
        }
        reports.clear();
        for (at, own) in lives.iter_mut().enumerate() {
            let Some(life) = own else { continue };
            reports.push(life.review(world, frame(at)));
            if let Some(mut life) = own.take_if(|life| life.is_over(&clock, to)) {
                life.remove(world, to);
                self.places.retain(|_, place| *place != at);
                self.tumbles.push(life.doll.tumble);
            }
        }
    }
}

impl Physics for World {
    fn trip(&mut self, trip: Trip, beat: Beat, poser: Poser) {
        self.wake(beat);
        let anchor = trip.deck.map_or(self.ground, |prop| self.props[prop].0);
        let known = self.places.get(&trip.agent).and_then(|&at| self.lives[at].as_mut());
        if let Some(life) = known.filter(|life| life.plight != Plight::Free) {
            return life.heed(&mut self.world, &trip, (&self.clock, beat), anchor);
        }
        let build = || Arc::new(Anatomy::new(trip.cast.look(trip.drawn, &[]).member));
        let anatomy = self.anatomies.entry([trip.drawn.cast, trip.drawn.member]).or_insert_with(build).clone();
        let [now, next] = [0.0, 2.0].map(|later| {
            let mut pose = Pose::default();
            poser(trip.agent, f64::from(beat) + later, &mut pose);
            Stance::of(&anatomy, &pose)
        });
        let (number, seconds) = (self.lives.len(), 2.0 * self.clock.beat_seconds() as f32);
        let mut doll = Doll::new(&mut self.world, (&trip, anatomy, number), [&now, &next], seconds);
        doll.record(&self.world, beat, self.space(trip.deck, beat).inverse());
        let mut life = Life::new(doll, &trip, [now.clone(), now], beat);
        life.heed(&mut self.world, &trip, (&self.clock, beat), anchor);
        self.lives.push(Some(life));
        self.places.insert(trip.agent, number);
    }

    fn release(&mut self, agent: AgentId, beat: Option<Beat>) {
        let Some(&at) = self.places.get(&agent) else { return };
        self.lives[at].iter_mut().for_each(|life| life.until = beat);
        if let Some(mut life) = self.lives[at].take_if(|_| beat.is_none()) {
            life.remove(&mut self.world, self.beat.unwrap_or_default());
            self.places.remove(&agent);
            self.tumbles.push(life.doll.tumble);
        }
    }

    fn advance(&mut self, [from, to]: [Beat; 2], poser: Poser) -> Vec<Report> {
        let mut reports = Vec::new();
        if !self.places.is_empty() {
            for start in (from..to).step_by(Clock::FRAME_BEATS as usize) {
                self.frame([start, to.min(start + Clock::FRAME_BEATS)], poser, &mut reports);
            }
            self.beat = Some(to);
        }
        reports
    }

    fn finish(mut self: Box<Self>) -> Vec<Tumble> {
        self.tumbles.extend(self.lives.into_iter().flatten().map(|life| life.doll.tumble));
        self.tumbles.sort_by_key(|tumble| (tumble.agent, tumble.hips[0].0));
        self.tumbles
    }
}
