//! The stage that simulates particles, and a frame's sprites from those and from the weather.

use glam::{DVec3, Vec3};
use rayon::prelude::*;
use walla_base::{Diagnostic, Interval, Result};
use walla_crowd::Crowd;
use walla_fx::{Falling, Mover, Particle, Roofs, Simulation};
use walla_render::{EndlessGround, Field, Outline, Sheet, Sprites};
use walla_scene::{Camera, Prop, Set};
use walla_shot::{EffectsPlan, Feet, ParticlesPlan};

use super::covers::Covers;
use crate::Shot;
use crate::filming::billing::Billing;
use crate::filming::shooting::Floor;
use crate::store::Key;

/// The sheets that weather has, which follow those of the particles.
const WEATHER: [Outline; 3] = [Outline::Glow, Outline::Ring, Outline::Drop];
/// What is slower than this leaves no wake. Metres a second.
const STILL: f32 = 0.3;
/// Nor does what is further than this from the camera. Metres.
const WAKES: f32 = 50.0;

/// What emitters ride on and particles meet.
#[derive(Clone, Copy)]
pub(crate) struct Grounds<'a> {
    pub set: Option<&'a Set>,
    pub props: &'a [Prop],
    pub covers: &'a Covers,
    pub billing: &'a Billing,
    /// The cache, unless the crowd comes from a server, and what stands for all of these.
    pub crowd: (Option<&'a std::path::Path>, Key),
    /// That cache's crowd, if it is in memory. The file may then have been replaced by another's.
    pub open: Option<&'a Crowd>,
}

/// What the sprites of all frames share.
pub(crate) struct Effects {
    sheets: Vec<Sheet>,
    /// Beside the plans: what stands for all that is simulated.
    keys: Vec<Key>,
    floor: f32,
    pools: Vec<[Vec3; 3]>,
}

/// The triangles that keep weather off at a frame.
pub(crate) fn overhead<'a>(set: Option<&'a Set>, props: &'a [Prop], frame: f64) -> impl Iterator<Item = [Vec3; 3]> {
    let of_props = props.iter().flat_map(move |prop| {
        let placed = prop.world_from_prop(frame);
        prop.set.triangles().map(move |corners| corners.map(|corner| placed.transform_point3(corner)))
    });
    set.into_iter().flat_map(Set::triangles).chain(of_props)
}

impl Shot<'_> {
    /// `key`, with all that effects add to a picture.
    pub(crate) fn with_effects(&self, key: Key) -> Result<Key> {
        let effects = &self.plan.effects;
        let key = key.with_shown(&(&effects.falls, &effects.exported_falls, &effects.soaking, effects.brushwork));
        let key = self.with_spills(key);
        effects
            .particles
            .iter()
            .try_fold(key, |key, own| self.particles_key(key.with_shown(&(&own.name, &own.rig.appearance)), own))
    }

    fn particles_key(&self, key: Key, plan: &ParticlesPlan) -> Result<Key> {
        let cover =
            if let Some(Feet::In(at)) = plan.feet { Some(&self.plan.footprints[at].cover.region) } else { None };
        let key = key.with_shown(&(&plan.rig.emitter, &plan.on, &plan.joint, plan.feet, cover, &self.plan.weather));
        plan.surface.iter().try_fold(key, Key::with_mesh)
    }

    pub(crate) fn own_frame(&self, plan: &ParticlesPlan, frame: i32) -> (f64, f32) {
        plan.rig.emitter.timing.at(frame, self.plan.direction.frames.first)
    }

    /// Simulates the particles of some frames, unless that has been done.
    pub(crate) fn effects(&self, grounds: Grounds, images: &[walla_geom::Texture], frames: &[i32]) -> Result<Effects> {
        let (plans, mut keys) = (&self.plan.effects.particles, Vec::new());
        let floor = if self.plan.effects.is_empty() { 0.0 } else { EndlessGround::beyond(grounds.set)?.height };
        for plan in plans {
            let key = self.particles_key(grounds.crowd.1.with(env!("WALLA_PICTURE_CODE")), plan)?;
            let key_at = |frame: i32| key.with_shown(&self.own_frame(plan, frame).0);
            let mut own = frames.to_vec();
            own.dedup_by_key(|frame| self.own_frame(plan, *frame).0);
            own.retain(|&frame| self.store.block(key_at(frame)).is_none());
            self.emit((plan, grounds), &own, &mut |frame, all| self.store.save(key_at(frame), &all).map(drop))?;
            keys.push(key);
        }
        let sheet = |plan: &ParticlesPlan| match plan.rig.appearance.image {
            Some((image, cells)) => Sheet::of_image(&images[image.0], cells),
            None => Ok(plan.rig.appearance.outline.into()),
        };
        let sheets = plans.iter().map(sheet).chain(WEATHER.map(|outline| Ok(outline.into())));
        Ok(Effects { sheets: sheets.collect::<Result<_>>()?, keys, floor, pools: self.pools(grounds.covers) })
    }

    /// The same for one more frame, by a simulation of each entry.
    pub(crate) fn add_frame(&self, effects: &Effects, simulations: &mut [Simulation], frame: i32) -> Result<()> {
        for ((plan, key), simulation) in self.plan.effects.particles.iter().zip(&effects.keys).zip(simulations) {
            let own = self.own_frame(plan, frame).0;
            if self.store.block(key.with_shown(&own)).is_none() {
                self.store
                    .save(key.with_shown(&own), &simulation.at(own).map_err(|error| error.or_at(&plan.place))?)?;
            }
        }
        Ok(())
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
        let (effects, mut held, movers) = (floor.effects, Vec::new(), self.movers(floor, now));
        for (entry, own) in plan.particles.iter().enumerate() {
            let seconds = self.own_frame(own, frame).1 / rate.fps() as f32;
            let (particles, look) = (self.particles(effects, entry, frame)?, &own.rig.appearance);
            let mut sprites = look.sprites(&particles, entry as u16, seconds);
            walla_fx::stir(&mut sprites, &particles, (&movers, look.wakes), (now / rate.fps()) as f32);
            held.extend(sprites);
        }
        let [flake, ring, bead] = [0, 1, 2].map(|at| (plan.particles.len() + at) as u16);
        let (camera, range) = (
            floor.camera.view(now).position.as_vec3(),
            plan.falls.iter().map(|fall| fall.range + 4.0).fold(0.0, f32::max),
        );
        let over =
            overhead(floor.set, floor.props, now).chain(effects.pools.iter().copied()).take_while(|_| range > 0.0);
        let roofs = Roofs::new(over, (camera, range), effects.floor);
        let travel = self.journey(floor.camera, now);
        let falls: Vec<Falling> =
            plan.falls.iter().map(|fall| fall.at((now, rate), travel, (&roofs, &movers), flake)).collect();
        held.extend(falls.iter().flat_map(|own| own.splashes(camera, ring)));
        if let Some((drops, _)) = plan.soaking.as_ref().filter(|own| own.0.density > 0.0) {
            held.extend(drops.sprites(
                (floor.figures, floor.billing.counts()[0]),
                (camera, &roofs),
                (now, rate),
                [bead, flake],
            ));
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

    /// How far a camera is from where it started, and its velocity.
    pub(crate) fn journey(&self, camera: &Camera, frame: f64) -> (DVec3, Vec3) {
        let (at, direction) = (|frame| camera.view(frame).position, &self.plan.direction);
        (
            at(frame) - at(direction.frames.first.into()),
            ((at(frame + 0.5) - at(frame - 0.5)) * direction.rate.fps()).as_vec3(),
        )
    }

    /// The agents and props that move near the camera.
    fn movers(&self, floor: &Floor, frame: f64) -> Vec<Mover> {
        let (rate, camera) = (self.plan.direction.rate, floor.camera.view(frame).position.as_vec3());
        let mover = |figure: usize| {
            let [before, after] = [-2.0, 2.0]
                .map(|step| floor.figures.figure(figure, Interval::at(rate.time(frame + step))).map(|own| own.bounds));
            let (before, after) =
                before.zip(after).filter(|own| camera.distance(camera.clamp(own.0.min, own.0.max)) < WAKES)?;
            let (velocity, size): (Vec3, _) =
                ((after.centre() - before.centre()) * (rate.fps() / 4.0) as f32, after.size());
            // Its wake starts from its tail.
            let (way, half) = (velocity.normalize_or_zero(), 0.5 * size);
            let radius = (0.5 * size.y).min(half.reject_from_normalized(way.abs()).length()).max(0.05);
            let position = before.centre().midpoint(after.centre()) - way * (half.dot(way.abs()) - radius).max(0.0);
            (velocity.length() > STILL).then_some(Mover { position, velocity, radius, foot: after.min.y })
        };
        let EffectsPlan { falls, particles, .. } = &self.plan.effects;
        let has_wakes =
            falls.iter().any(|own| own.wakes > 0.0) || particles.iter().any(|own| own.rig.appearance.wakes > 0.0);
        (0..if has_wakes { floor.billing.counts().iter().sum() } else { 0 }).into_par_iter().filter_map(mover).collect()
    }
}
