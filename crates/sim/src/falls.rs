//! Hands agents to physics, and takes them back. Those who are down lie in the others' way, and their cues wait.

use std::collections::BTreeMap;

use glam::{DAffine3, Vec2, Vec3};
use walla_anim::Playhead;
use walla_base::math::{plan, raised, wrap_angle};
use walla_crowd::{
    AgentId, Beat, Physics, Plight, Pose, Ragdoll, Recipe, Report, RootKey, Span, Stretch, Trip, Tumble, Worlds,
};

use crate::body::Build;
use crate::journal::Note;
use crate::postures::Posture;
use crate::walker::{Aim, Presence, Step, Walker};
use crate::{Aloft, Simulation};

/// Someone is given to physics once a prop will be this near in two steps. Metres.
const STRUCK: f32 = 0.3;
/// Someone who falls faster than this bowls over those who are that near. Metres a second, and metres.
const BOWLING: (f32, f32) = (2.5, 0.75);
/// The root of someone who is down follows them no faster than this. Radians a second.
const TURNING: f32 = 4.0;
/// A rider's root is on its mount until physics has long taken over. Seconds.
const DISMOUNT: f32 = 0.4;

/// An agent who is to be a ragdoll, and until when.
type Asked = (u32, Ragdoll, Option<Beat>);

/// What has happened to an agent during a step, for physics to hear of.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub(crate) enum Upset {
    /// A cue with a `ragdoll` has begun, and may end at a beat.
    Cue(usize, Option<Beat>),
    /// The group's own ragdoll is due.
    Blow,
    /// Its cue has ended.
    Calm,
    /// It throws its rider.
    Throw,
}

/// An agent that physics has.
struct Fallen {
    plight: Plight,
    /// What it was before it lay down.
    build: Build,
    /// Its root as the step began.
    root: (Vec3, f32),
    /// For a rider, what it was playing, and its seat's velocity.
    thrown: Option<(Span, Vec3)>,
}

/// All that has to do with ragdolls.
#[derive(Default)]
pub(crate) struct Falls {
    physics: Option<Box<dyn Physics>>,
    fallen: BTreeMap<u32, Fallen>,
}

impl Falls {
    /// Whether anyone has fallen. No checkpoint can hold that.
    pub fn has_begun(&self) -> bool {
        self.physics.is_some()
    }

    pub fn finish(self) -> Vec<Tumble> {
        self.physics.map(|physics| physics.finish()).unwrap_or_default()
    }
}

impl Walker {
    /// Whether it takes no notice of hazards, and is left to be struck.
    pub fn is_unaware(&self, step: &Step) -> bool {
        step.company.group.ragdoll.is_some() && self.random.named("unaware").unit() < step.company.group.escape.unaware
    }

    /// Notes that a prop is about to strike it.
    pub fn await_blows(&mut self, step: &Step) {
        let strikes = |mover: &&crate::movers::Mover| {
            let (print, here) = (mover.at(step.key + 3), self.position() + 2.0 * self.velocity * step.seconds);
            mover.is_hazard && print.is_level_with(self.spot.position.y) && print.gap(here).length() < STRUCK
        };
        let is_exposed = step.company.group.ragdoll.is_some() && (self.is_unaware(step) || self.hit.is_some());
        if let Some(mover) = step.world.movers.iter().find(strikes).filter(|_| is_exposed) {
            self.upsets.push(Upset::Blow);
            self.note(step.beat(), Note::WasStruck(mover.prop));
        }
    }

    /// Its performance from a step's start to its end, as far as physics needs it.
    fn stub(&self, step: &Step, fallen: &Fallen) -> Recipe {
        let (from, mut to) = (fallen.root, (self.spot.position + self.aside, self.heading));
        fallen.thrown.into_iter().for_each(|(_, velocity)| to = (from.0 + velocity * step.seconds, from.1));
        let key = |share: f32| RootKey::new(from.0.lerp(to.0, share), from.1 + (to.1 - from.1) * share);
        let mut spans = vec![self.fading[1], self.fading[0], self.playing];
        spans.retain(|span| span.rate > 0);
        let spans = fallen.thrown.map_or(spans, |thrown| vec![thrown.0]);
        let stretches = vec![Stretch {
            first_key: step.key - 1,
            keys: [-1.0, 0.0, 1.0, 2.0].map(key).into(),
            ..Stretch::default()
        }];
        Recipe { stretches, spans, layers: self.layers.clone(), ..Recipe::default() }
    }

    /// Follows its ragdoll through a step.
    fn lie(&mut self, step: &Step, fallen: &mut Fallen, report: Report) {
        let get_up =
            step.company.troupe.cast.motion.find(Ragdoll::GET_UP).map(|clip| Playhead { clip, ..Playhead::default() });
        let (was, next) = (std::mem::replace(&mut fallen.plight, report.plight), step.beat() + step.clock.key_beats);
        if !self.is_down && matches!(report.plight, Plight::Down | Plight::Rolling) {
            self.leave_perch(step);
            self.note(step.beat(), Note::Fell);
            let reach = if self.build.reach > 0.0 { self.build.reach } else { 0.55 * self.build.girth };
            (self.is_down, self.is_perched, self.escape, self.aim) = (true, true, None, Aim::Act);
            (self.build, self.cruise, self.posture) =
                (Build { reach, ..self.build }, Default::default(), Posture::Prone);
            // Its own step has given it a root for this key.
            self.keys.pop();
        }
        if !self.is_down {
            return;
        }
        let turn = wrap_angle(report.heading - self.heading).clamp(-TURNING * step.seconds, TURNING * step.seconds);
        self.spot.position = step
            .terrain
            .locate(report.place)
            .filter(|own| (own.position.y - report.place.y).abs() < 0.3)
            .map_or(report.place, |own| own.position);
        (self.heading, self.aside, self.velocity, self.wish) =
            (self.heading + turn, Vec3::ZERO, plan(report.velocity), Vec2::ZERO);
        self.keys.push(RootKey::new(self.spot.position, self.heading));
        match (was, report.plight, get_up) {
            (Plight::Down, Plight::Rolling, Some(at)) => self.play(Span::new(next, step.clock.beats(0.3), at, 0.0)),
            (Plight::Rolling, Plight::Free, Some(at)) => {
                (self.is_down, self.build, self.velocity, self.cue.plays, self.next_choice) =
                    (false, fallen.build, Vec2::ZERO, 0, next);
                (self.drift, self.turn_drift, self.shuffle, self.sidestep, self.jam) = Default::default();
                self.busy_until = Some(self.perform(step, at, 0.95 + 0.2 * self.mood("rate", step), (next, 0.15)));
                self.note(next, Note::GotUp);
            }
            _ => {}
        }
    }
}

impl Simulation<'_> {
    /// Where each agent that may fall is as a step begins.
    pub(crate) fn roots(&self) -> Vec<(Vec3, f32)> {
        let roots = self.walkers.all.iter().map(|walker| (walker.spot.position + walker.aside, walker.heading));
        roots.take(if self.world.has_falls { usize::MAX } else { 0 }).collect()
    }

    /// Takes the ragdolls through the step that everyone else has just taken from `roots`.
    pub(crate) fn tumble(&mut self, falls: &mut Falls, roots: &[(Vec3, f32)], worlds: Worlds) {
        let mut upsets = Vec::new();
        for walker in self.walkers.all.iter_mut().filter(|walker| !walker.upsets.is_empty()) {
            let is_free = walker.pin.is_none() && walker.presence == Presence::Here;
            upsets.extend(walker.upsets.drain(..).filter(|_| is_free).map(|upset| (walker.agent, upset)));
        }
        upsets.sort_by_key(|own| own.0);
        let (beat, mut trips) = (self.key * self.roster.clock.key_beats, Vec::new());
        for (agent, upset) in upsets {
            let Walker { group, slot, build, .. } = self.walkers[agent as usize];
            let (direction, is_new) = (&self.direction.groups[group as usize], !falls.fallen.contains_key(&agent));
            let asked = match upset {
                Upset::Cue(cue, until) => direction.cues[cue].ragdoll.as_ref().map(|own| (own, until)),
                Upset::Blow => direction.ragdoll.as_ref().map(|own| (own, None)).filter(|_| is_new),
                Upset::Calm => {
                    falls.physics.iter_mut().for_each(|physics| physics.release(AgentId(agent), Some(beat)));
                    None
                }
                Upset::Throw => None,
            };
            if let Some((ragdoll, until)) = asked {
                let new = Fallen { plight: Plight::Standing, build, root: roots[slot as usize], thrown: None };
                falls.fallen.entry(agent).or_insert(new);
                trips.push((agent, ragdoll.clone(), until));
            }
            let is_felled = asked.is_some_and(|own| own.0.balance.at(self.step_of(0).frame()) == 0.0);
            if upset == Upset::Throw || is_felled {
                self.throw_riders(agent, roots[slot as usize], falls, &mut trips);
            }
        }
        if falls.fallen.is_empty() {
            return;
        }
        let reports = self.consult_physics(falls, (roots, &trips), worlds);
        let (shared, clock, key) = ((self.direction, &self.world), &self.roster.clock, self.key);
        let mut bowled = Vec::new();
        for report in &reports {
            let (walker, Some(fallen)) =
                (&mut self.walkers[report.agent.index()], falls.fallen.get_mut(&report.agent.0))
            else {
                continue;
            };
            walker.lie(&Step::new(shared, &self.companies[walker.group as usize], clock, key), fallen, *report);
            if walker.is_down && report.velocity.length() > BOWLING.0 {
                let ahead = walker.in_grid() + raised(plan(report.velocity) * 0.2, 0.0);
                self.world.everyone.each_within(ahead, BOWLING.1, u64::MAX, |other| {
                    bowled.push(other.sign.agent);
                    false
                });
            }
        }
        bowled.into_iter().for_each(|agent| self.walkers[agent as usize].upsets.push(Upset::Blow));
        falls.fallen.retain(|agent, _| reports.iter().any(|report| report.agent.0 == *agent));
        self.world.everyone.note_all(&self.walkers);
    }

    fn consult_physics(
        &self,
        Falls { physics, fallen }: &mut Falls,
        (roots, trips): (&[(Vec3, f32)], &[Asked]),
        worlds: Worlds,
    ) -> Vec<Report> {
        let (physics, clock) = (physics.get_or_insert_with(worlds), &self.roster.clock);
        let stub = |(&agent, own): (&u32, &mut Fallen)| {
            let walker = &self.walkers[agent as usize];
            own.root = if own.thrown.is_some() { own.root } else { roots[walker.slot as usize] };
            if walker.presence == Presence::Gone {
                physics.release(AgentId(agent), None);
            }
            (agent, walker.stub(&self.step_of(walker.group as usize), own))
        };
        let stubs: BTreeMap<u32, Recipe> = fallen.iter_mut().map(stub).collect();
        let company = |agent: AgentId| &self.companies[self.walkers[agent.index()].group as usize];
        let poser = |agent: AgentId, beat: f64, pose: &mut Pose| {
            let (company, frame) =
                (company(agent), f64::from(clock.first_frame) + beat / f64::from(walla_crowd::Clock::FRAME_BEATS));
            company.troupe.cast.rough_pose(&self.roster.agents[agent.index()], &stubs[&agent.0], (clock, beat), pose);
            let deck = company
                .group
                .on
                .map_or(DAffine3::IDENTITY, |prop| self.props[prop].world_from_prop(frame).as_daffine3());
            pose.world_from_agent = deck * pose.world_from_agent;
        };
        let beat = self.key * clock.key_beats;
        for (agent, ragdoll, until) in trips.iter().map(|own| (AgentId(own.0), &own.1, own.2)) {
            let (cast, deck, drawn) =
                (company(agent).troupe.cast, company(agent).group.on, &self.roster.agents[agent.index()]);
            let random = self.walkers[agent.index()].random.with(beat as u64);
            physics.trip(Trip { agent, drawn, cast, ragdoll, deck, until, random }, beat, &poser);
        }
        physics.advance([beat, beat + clock.key_beats], &poser)
    }

    /// Those who ride an agent come off it, and are steered from then on.
    fn throw_riders(&mut self, mount: u32, root: (Vec3, f32), falls: &mut Falls, trips: &mut Vec<Asked>) {
        let (beat, ridden) = (self.key * self.roster.clock.key_beats, &self.walkers[mount as usize]);
        let (group, index, velocity, playing) =
            (ridden.group as usize, ridden.index_in_group, ridden.velocity, ridden.playing);
        let rides = |own: &usize| matches!(self.direction.groups[*own].aloft, Some(Aloft::Ride(on, _)) if on == group);
        let riders = (0..self.companies.len())
            .filter(rides)
            .filter_map(|own| self.roster.groups[own].agents.clone().nth(index as usize));
        for agent in riders.collect::<Vec<_>>() {
            if self.walkers[agent as usize].presence != Presence::Aloft || self.walkers[agent as usize].pin.is_some() {
                continue;
            }
            let (span, seat) = self.in_the_saddle(agent as usize, (mount as usize, playing));
            let (walker, key) = (&mut self.walkers[agent as usize], self.key);
            let (direction, place) =
                (&self.direction.groups[walker.group as usize], root.0 + glam::Quat::from_rotation_y(root.1) * seat);
            (walker.presence, walker.first_key, walker.heading, walker.spot.position) =
                (Presence::Here, key, root.1, root.0);
            (walker.keys, walker.thrown) = (vec![RootKey::new(place, root.1); 2], Some(key));
            walker.play(Span {
                start: beat,
                blend: 0,
                source: (span.source_seconds(&self.roster.clock, beat.into()) * 1024.0) as i32,
                ..span
            });
            let (build, thrown) = (walker.build, Some((span, raised(velocity, 0.0))));
            falls.fallen.insert(agent, Fallen { plight: Plight::Standing, build, root: (place, root.1), thrown });
            let mut ragdoll = direction.ragdoll.clone().unwrap_or_else(|| Ragdoll::limp(self.direction.rate));
            let side = if walker.random.named("thrown").unit() < 0.5 { 1.0 } else { -1.0 };
            ragdoll.push += glam::Quat::from_rotation_y(root.1) * Vec3::new(1.9 * side, 0.9, 0.3);
            ragdoll.balance = walla_base::Keyed::constant(0.0);
            trips.push((agent, ragdoll, None));
        }
    }

    /// A rider's recipe, from what it would have been in the saddle and what it was once it had come off at a key.
    pub(crate) fn dismounted(&self, mut ridden: Recipe, mut after: Recipe, thrown: i32) -> Recipe {
        let clock = &self.roster.clock;
        let (off, stretch) = (thrown + (DISMOUNT / clock.key_seconds()).ceil() as i32, &mut after.stretches[0]);
        stretch.keys.drain(..((off - stretch.first_key) as usize).min(stretch.keys.len() - 1));
        stretch.first_key = off;
        ridden.spans.retain(|span| span.start < thrown * clock.key_beats);
        after.stretches.splice(..0, ridden.stretches);
        after.spans.splice(..0, ridden.spans);
        Recipe { carriage: ridden.carriage, ..after }
    }
}
