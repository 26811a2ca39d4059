//! The stage that simulates particles, and a frame's sprites from those and from the weather.

use glam::Vec3;
use rayon::prelude::*;
use walla_base::{Diagnostic, Diagnostics, Interval, Progress, Result};
use walla_crowd::{AgentId, Crowd};
use walla_fx::{Carrier, Falling, Mover, Particle, Roofs, Surroundings};
use walla_geom::Triangles;
use walla_render::{EndlessGround, Field, Outline, Sheet, Sprites};
use walla_scene::{Prop, Set};
use walla_shot::ParticlesPlan;

use crate::Shot;
use crate::billing::Billing;
use crate::shooting::Floor;
use crate::store::Key;

/// The sheets that weather has, which follow those of the particles.
const WEATHER: [Outline; 3] = [Outline::Glow, Outline::Ring, Outline::Drop];
/// What is slower than this leaves no wake. Metres a second.
const STILL: f32 = 0.3;

/// What emitters ride on and particles meet.
#[derive(Clone, Copy)]
pub(crate) struct Grounds<'a> {
    pub set: Option<&'a Set>,
    pub props: &'a [Prop],
    pub billing: &'a Billing,
    /// The cache, unless the crowd comes from a server, and what stands for all of these.
    pub crowd: (Option<&'a std::path::Path>, Key),
}

/// What the sprites of all frames share.
pub(crate) struct Effects {
    sheets: Vec<Sheet>,
    /// Beside the plans: what stands for all that is simulated.
    keys: Vec<Key>,
    floor: f32,
}

impl Shot<'_> {
    /// `key`, with all that effects add to a picture.
    pub(crate) fn with_effects(&self, key: Key) -> Result<Key> {
        let effects = &self.plan.effects;
        let key = key.with_shown(&(&effects.falls, &effects.soaking, effects.brushwork));
        let key = self.with_spills(key);
        effects.particles.iter().try_fold(key, |key, own| self.particles_key(key.with_shown(&own.rig.appearance), own))
    }

    fn particles_key(&self, key: Key, plan: &ParticlesPlan) -> Result<Key> {
        plan.surface
            .iter()
            .try_fold(key.with_shown(&(&plan.rig.emitter, &plan.on, &plan.joint, &self.plan.weather)), Key::with_mesh)
    }

    fn carriers(&self, plan: &ParticlesPlan, grounds: Grounds) -> Result<Vec<Carrier>> {
        let surface = plan
            .surface
            .as_ref()
            .map(|mesh| crate::sets::load(mesh, self.plan.direction.space, &mut Diagnostics::default()));
        let plain =
            Carrier { surface: surface.transpose()?.iter().flat_map(Set::triangles).collect(), ..Carrier::default() };
        let ([agents, _], chosen) = (grounds.billing.counts(), grounds.billing.choose(&plan.on)?);
        let (riders, others): (Vec<_>, Vec<_>) =
            chosen.figures.into_iter().flatten().partition(|&figure| (figure as usize) < agents);
        let props = others.iter().filter_map(|&figure| grounds.props.get(figure as usize - agents));
        let mut all: Vec<_> = props.map(|prop| Carrier { path: prop.path.clone(), ..plain.clone() }).collect();
        all.extend((plan.on.is_empty() || chosen.set).then(|| plain.clone()));
        if !riders.is_empty() {
            let served =
                || Diagnostic::error("particles cannot ride on agents that come from a server").at(plan.place.clone());
            let crowd = &Crowd::open(grounds.crowd.0.ok_or_else(served)?, None)?;
            let carrier = |&agent: &u32| {
                let (agent, rate) = (AgentId(agent), crowd.roster().clock.rate);
                let path =
                    crate::mounting::ride(crowd, agent, plan.joint.as_ref().map(|name| (name.0.as_str(), &name.1)))?;
                let there = || {
                    crowd
                        .loaded_frames()
                        .iter()
                        .filter(|&frame| crowd.is_present(agent, Interval::at(rate.time(frame.into()))))
                };
                let present =
                    [there().next().map_or(f64::MAX, f64::from), there().next_back().map_or(f64::MIN, f64::from)];
                Ok(Carrier { path, present, ..plain.clone() })
            };
            all.extend(riders.par_iter().map(carrier).collect::<Result<Vec<Carrier>>>()?);
        }
        Ok(all)
    }

    fn own_frame(&self, plan: &ParticlesPlan, frame: i32) -> (f64, f32) {
        plan.rig.emitter.timing.at(frame, self.plan.direction.frames.first)
    }

    /// Simulates the particles of some frames, unless that has been done.
    pub(crate) fn effects(&self, grounds: Grounds, images: &[walla_geom::Texture], frames: &[i32]) -> Result<Effects> {
        let (plans, mut keys) = (&self.plan.effects.particles, Vec::new());
        let floor = if self.plan.effects.is_empty() { 0.0 } else { EndlessGround::beyond(grounds.set)?.height };
        for plan in plans {
            let key = self.particles_key(grounds.crowd.1.with(env!("WALLA_PICTURE_CODE")), plan)?;
            let mut own: Vec<_> = frames.iter().map(|&frame| self.own_frame(plan, frame).0).collect();
            own.dedup();
            own.retain(|frame| self.store.block(key.with_shown(frame)).is_none());
            keys.push(key);
            if !own.is_empty() {
                self.watching.begin("Simulating particles", own.len() as u64);
                let solids = grounds
                    .set
                    .filter(|_| plan.rig.emitter.bounce.is_some())
                    .map(|set| Triangles::new(set.triangles().collect()));
                let (carriers, around) = (
                    self.carriers(plan, grounds)?,
                    Surroundings { weather: &self.plan.weather, solids: solids.as_ref(), floor },
                );
                for frame in own {
                    let particles = plan
                        .rig
                        .emitter
                        .particles(&carriers, around, frame)
                        .map_err(|error| error.or_at(&plan.place))?;
                    self.store.save(key.with_shown(&frame), &particles)?;
                    self.watching.advance(1);
                }
            }
        }
        let sheet = |plan: &ParticlesPlan| match plan.rig.appearance.image {
            Some((image, cells)) => Sheet::of_image(&images[image.0], cells),
            None => Ok(plan.rig.appearance.outline.into()),
        };
        let sheets = plans.iter().map(sheet).chain(WEATHER.map(|outline| Ok(outline.into())));
        Ok(Effects { sheets: sheets.collect::<Result<_>>()?, keys, floor })
    }

    /// The particles of one of the shot's entries at a frame that has been simulated.
    pub(crate) fn particles(&self, effects: &Effects, entry: usize, frame: i32) -> Result<Vec<Particle>> {
        let plan = &self.plan.effects.particles[entry];
        let lost = || {
            Diagnostic::error("these particles were deleted from the work folder while they were in use")
                .at(plan.place.clone())
        };
        Ok(self.store.load(effects.keys[entry].with_shown(&self.own_frame(plan, frame).0)).ok_or_else(lost)?.0)
    }

    /// Does some work with the sprites of a frame, if the shot has any.
    pub(crate) fn with_sprites<T>(
        &self,
        floor: &Floor,
        frame: i32,
        work: impl FnOnce(Option<Sprites>) -> Result<T>,
    ) -> Result<T> {
        let (plan, rate, now) = (&self.plan.effects, self.plan.direction.rate, f64::from(frame));
        if plan.is_empty() {
            return work(None);
        }
        let (effects, mut held) = (floor.effects, Vec::new());
        for (entry, own) in plan.particles.iter().enumerate() {
            let seconds = self.own_frame(own, frame).1 / rate.fps() as f32;
            held.extend(own.rig.appearance.sprites(&self.particles(effects, entry, frame)?, entry as u16, seconds));
        }
        let ([flake, ring, bead], at) =
            ([0, 1, 2].map(|at| (plan.particles.len() + at) as u16), |frame| floor.camera.view(frame).position);
        let (camera, range) = (at(now).as_vec3(), plan.falls.iter().map(|fall| fall.range + 4.0).fold(0.0, f32::max));
        let of_props = floor.props.iter().flat_map(|prop| {
            let placed = prop.world_from_prop(now);
            prop.set.triangles().map(move |corners| corners.map(|corner| placed.transform_point3(corner)))
        });
        let over = floor.set.iter().flat_map(|set| set.triangles()).chain(of_props).take_while(|_| range > 0.0);
        let (roofs, movers) = (Roofs::new(over, (camera, range), effects.floor), self.movers(floor, now, range));
        let travel = (
            at(now) - at(self.plan.direction.frames.first.into()),
            ((at(now + 0.5) - at(now - 0.5)) * rate.fps()).as_vec3(),
        );
        let falls: Vec<Falling> =
            plan.falls.iter().map(|fall| fall.at((now, rate), travel, (&roofs, &movers), flake)).collect();
        held.extend(falls.iter().flat_map(|own| own.splashes(camera, ring)));
        if let Some((drops, _)) = plan.soaking.as_ref().filter(|own| own.0.density > 0.0) {
            held.extend(drops.sprites((floor.figures, floor.billing.counts()[0]), (camera, &roofs), (now, rate), bead));
        }
        floor.spills.iter().try_for_each(|own| own.spray(frame, flake).map(|spray| held.extend(spray)))?;
        let fields: Vec<_> = falls.iter().map(|own| own as &dyn Field).collect();
        work(Some(Sprites {
            sheets: &effects.sheets,
            held: &held,
            fields: &fields,
            brushwork: plan.brushwork.as_ref(),
        }))
    }

    /// The agents and props that move within some range of the camera.
    fn movers(&self, floor: &Floor, frame: f64, range: f32) -> Vec<Mover> {
        let (rate, camera) = (self.plan.direction.rate, floor.camera.view(frame).position.as_vec3());
        let mover = |figure: usize| {
            let [before, after] = [-2.0, 2.0]
                .map(|step| floor.figures.figure(figure, Interval::at(rate.time(frame + step))).map(|own| own.bounds));
            let (before, after) =
                before.zip(after).filter(|own| camera.distance(camera.clamp(own.0.min, own.0.max)) < range)?;
            let (velocity, size): (Vec3, _) =
                ((after.centre() - before.centre()) * (rate.fps() / 4.0) as f32, after.size());
            // Its wake starts from its tail.
            let (way, half) = (velocity.normalize_or_zero(), 0.5 * size);
            let radius = (0.5 * size.y).min(half.reject_from_normalized(way.abs()).length()).max(0.05);
            let position = before.centre().midpoint(after.centre()) - way * (half.dot(way.abs()) - radius).max(0.0);
            (velocity.length() > STILL).then_some(Mover { position, velocity, radius })
        };
        let has_wakes = self.plan.effects.falls.iter().any(|fall| fall.wakes > 0.0);
        (0..if has_wakes { floor.billing.counts().iter().sum() } else { 0 }).into_par_iter().filter_map(mover).collect()
    }
}
