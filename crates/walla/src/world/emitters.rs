//! Puts a shot's emitters on what carries them, and runs them.

use rayon::prelude::*;
use walla_base::math::plan;
use walla_base::{Diagnostic, Diagnostics, Interval, Progress, Result};
use walla_crowd::{AgentId, Crowd};
use walla_fx::prints::{Mark, Prints, steps};
use walla_fx::{Carrier, Particle, Simulation, Surroundings};
use walla_geom::Triangles;
use walla_render::EndlessGround;
use walla_scene::Set;
use walla_shot::{Feet, ParticlesPlan};

use super::effects::Grounds;
use crate::Shot;

/// A lump with a smaller radius than this leaves no divot. Metres.
const DUST: f32 = 0.007;
/// The share of a cover's depth to which a larger one sinks.
const DIVOT: f32 = 0.35;

impl Shot<'_> {
    fn kicking(&self, prints: &Prints) -> Vec<Carrier> {
        prints.kicks().iter().map(|&kick| Carrier::kicking(kick, self.plan.direction.rate)).collect()
    }

    fn carriers(&self, plan: &ParticlesPlan, grounds: Grounds) -> Result<Vec<Carrier>> {
        if let Some(Feet::In(cover)) = plan.feet {
            return Ok(self.kicking(&grounds.covers.prints[cover]));
        }
        let load = |mesh| crate::preparing::sets::load(mesh, self.plan.direction.space, &mut Diagnostics::default());
        let surface = plan.surface.as_ref().map(load).transpose()?;
        let plain = Carrier { surface: surface.iter().flat_map(Set::triangles).collect(), ..Carrier::default() };
        let ([agents, _], chosen) = (grounds.billing.counts(), grounds.billing.choose(&plan.on)?);
        let (mut riders, others): (Vec<_>, Vec<_>) =
            chosen.figures.into_iter().flatten().partition(|&figure| (figure as usize) < agents);
        let props = others.iter().filter_map(|&figure| grounds.props.get(figure as usize - agents));
        let mut all: Vec<_> = props.map(|prop| Carrier { path: prop.path.clone(), ..plain.clone() }).collect();
        all.extend((plan.on.is_empty() || chosen.set).then(|| plain.clone()));
        if riders.is_empty() {
            return Ok(all);
        }
        let served =
            || Diagnostic::error("particles cannot ride on agents that come from a server").at(plan.place.clone());
        let crowd = match grounds.open {
            Some(crowd) => crowd,
            None => &Crowd::open(grounds.crowd.0.ok_or_else(served)?, None)?,
        };
        let rate = self.plan.direction.rate;
        if plan.feet.is_some() {
            riders.sort_unstable();
            let own = steps(crowd, f64::MIN..f64::MAX)
                .into_iter()
                .filter(|own| own.lifts && riders.binary_search(&own.agent.0).is_ok());
            all.extend(own.map(|step| Carrier::kicking(step.kick, rate)));
            return Ok(all);
        }
        let carrier = |&agent: &u32| {
            let (agent, joint) = (AgentId(agent), plan.joint.as_ref().map(|name| (name.0.as_str(), &name.1)));
            let is_there = |&frame: &i32| crowd.is_present(agent, Interval::at(rate.time(frame.into())));
            let there = || crowd.loaded_frames().iter().filter(is_there).map(f64::from);
            let present = [there().next().unwrap_or(f64::MAX), there().next_back().unwrap_or(f64::MIN)];
            Ok(Carrier { path: crowd.ride(agent, joint)?, present, ..plain.clone() })
        };
        all.extend(riders.par_iter().map(carrier).collect::<Result<Vec<Carrier>>>()?);
        Ok(all)
    }

    fn running<T>(
        &self,
        (plan, carriers): (&ParticlesPlan, &[Carrier]),
        set: Option<&Set>,
        work: impl FnOnce(Simulation) -> Result<T>,
    ) -> Result<T> {
        let met = set.filter(|_| plan.rig.emitter.bounce.is_some() && !carriers.is_empty());
        let (solids, floor) =
            (met.map(|set| Triangles::new(set.triangles().collect())), EndlessGround::beyond(set)?.height);
        let around = Surroundings { weather: &self.plan.weather, solids: solids.as_ref(), floor };
        work(Simulation::new(&plan.rig.emitter, carriers, around)).map_err(|error| error.or_at(&plan.place))
    }

    /// Does some work with a simulation of each effect, for frames that are not known beforehand.
    pub(crate) fn all_running<T>(&self, grounds: Grounds, work: impl FnOnce(&mut [Simulation]) -> T) -> Result<T> {
        let (plans, floor) = (&self.plan.effects.particles, EndlessGround::beyond(grounds.set)?.height);
        let carriers = plans.iter().map(|plan| self.carriers(plan, grounds)).collect::<Result<Vec<_>>>()?;
        let bounces = |plan: &ParticlesPlan| plan.rig.emitter.bounce.is_some();
        let solids =
            grounds.set.filter(|_| plans.iter().any(bounces)).map(|set| Triangles::new(set.triangles().collect()));
        let each = plans.iter().zip(&carriers).map(|(plan, carriers)| {
            let solids = solids.as_ref().filter(|_| bounces(plan));
            Simulation::new(&plan.rig.emitter, carriers, Surroundings { weather: &self.plan.weather, solids, floor })
        });
        Ok(work(&mut each.collect::<Vec<_>>()))
    }

    /// Hands over an effect's particles at each of some of the shot's frames.
    pub(crate) fn emit(
        &self,
        (plan, grounds): (&ParticlesPlan, Grounds),
        frames: &[i32],
        take: &mut dyn FnMut(i32, Vec<Particle>) -> Result<()>,
    ) -> Result<()> {
        if frames.is_empty() {
            return Ok(());
        }
        self.watching.begin("Simulating particles", frames.len() as u64);
        self.running((plan, &self.carriers(plan, grounds)?), grounds.set, |mut simulation| {
            frames.iter().try_for_each(|&frame| {
                take(frame, simulation.at(self.own_frame(plan, frame).0)?).map(|()| self.watching.advance(1))
            })
        })
    }

    /// Leaves a divot where each lump lands that feet kick up between two frames.
    pub(crate) fn drop_clods(&self, set: Option<&Set>, all: &mut [Prints], frames: [f64; 2]) -> Result<()> {
        for effect in &self.plan.effects.particles {
            let Some(Feet::In(cover)) = effect.feet else { continue };
            let landed = self.running((effect, &self.kicking(&all[cover])), set, |own| own.landings(frames))?;
            let (frames, lumps): (Vec<_>, Vec<_>) = landed.into_iter().unzip();
            for (frame, own) in frames.into_iter().zip(effect.rig.appearance.sprites(&lumps, 0, 0.0)) {
                if own.radius > DUST {
                    all[cover].add(Mark::divot(frame - 1.0, plan(own.position), own.radius, DIVOT));
                }
            }
        }
        Ok(())
    }
}
