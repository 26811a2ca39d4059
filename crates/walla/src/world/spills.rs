//! The stage that simulates spills.

use std::path::Path;
use std::sync::Arc;

use walla_base::{Diagnostic, FrameRange, Progress, Result, unknown_name};
use walla_crowd::Crowd;
use walla_export::{Sheet, SheetMoment};
use walla_fx::Carrier;
use walla_fx::spill::{Bed, Flow, Flowing, Parcel, Solids, Surface, legs};
use walla_geom::Aabb;
use walla_render::EndlessGround;
use walla_scene::{Prop, PropPath, Set};
use walla_shot::{Name, SpillPlan};

use crate::Shot;
use crate::staging::caches::Simulated;
use crate::store::{Key, Store};

/// So many frames of the crowd are loaded at once.
const LOADED: i32 = 240;
/// More exported points than this, over all frames, would take over 4 GB of memory.
const MOST_POINTS: usize = 25_000_000;

/// What spills meet.
#[derive(Clone, Copy)]
struct Met<'a> {
    set: Option<&'a Set>,
    props: &'a [Prop],
    floor: f32,
    crowd: Option<&'a Path>,
}

/// What a spill's source rides on.
fn carrier(plan: &SpillPlan, props: &[Prop]) -> Result<PropPath> {
    let Some(Name(name, place)) = &plan.on else { return Ok(Carrier::default().path) };
    let known = props.iter().map(|own| own.name.as_str());
    let unknown = || unknown_name(format!("no prop is called {name:?}"), name, "the shot", known).at(place.clone());
    Ok(props.iter().find(|own| own.name == *name).ok_or_else(unknown)?.path.clone())
}

impl Shot<'_> {
    /// `key`, with all that spills add to a picture.
    pub(crate) fn with_spills(&self, key: Key) -> Key {
        self.plan.effects.spills.iter().fold(key, |key, own| {
            key.with_shown(&(&own.spill, &own.liquid, own.on.as_ref().map(|name| &name.0), &self.plan.weather.gravity))
        })
    }

    /// Its spills over some frames, which are simulated unless they have been. They meet the crowd of a cache, if there is one.
    pub(crate) fn spills(
        &self,
        (set, props): (Option<&Set>, &[Prop]),
        cache: Option<&Simulated>,
        frames: FrameRange,
    ) -> Result<Vec<Flowing>> {
        let (plans, weather) = (&self.plan.effects.spills, &self.plan.weather);
        if plans.is_empty() {
            return Ok(Vec::new());
        }
        let floor = EndlessGround::beyond(set)?.height;
        let (met, bed) =
            (Met { set, props, floor, crowd: cache.map(|own| &*own.path) }, Arc::new(Bed::new(set, props, floor)));
        let key = self.solids_key()?.with(env!("WALLA_PICTURE_CODE"));
        let key = key.with_shown(&(cache.map(|own| own.content), &weather.gravity, weather.rate, weather.frames));
        // A delayed shutter may be nearer to the frame before or after.
        let frames = frames.grown(1);
        let one = |plan: &SpillPlan| {
            let key = key.with_shown(&(&plan.spill, plan.on.as_ref().map(|name| &name.0)));
            let (spill, carrier, fps) = (plan.spill.clone(), carrier(plan, props)?, weather.rate.fps());
            self.simulate_spill((plan, &carrier, key), met, frames)?;
            let (store, place, start) = (Store(self.store.0.clone()), plan.place.clone(), plan.spill.source.start());
            let supply = move |frame: i32| {
                let frame = frame.clamp(frames.first, frames.last);
                let lost = || Diagnostic::error("this spill was deleted from the work folder while it was in use");
                match f64::from(frame) > start {
                    true => Ok((frame, store.load(key.with_shown(&frame)).ok_or_else(|| lost().at(place.clone()))?.0)),
                    false => Ok((frame, spill.waiting(&carrier, frame.into(), fps))),
                }
            };
            Ok(Flowing::new((plan.liquid.clone(), plan.spill.size), bed.clone(), weather.rate, Box::new(supply)))
        };
        plans.iter().map(one).collect()
    }

    /// Stores each of some frames that is missing, going on from the last before it that is not.
    fn simulate_spill(
        &self,
        (plan, carrier, key): (&SpillPlan, &PropPath, Key),
        met: Met,
        frames: FrameRange,
    ) -> Result<()> {
        let start = plan.spill.source.start().floor() as i32 + 1;
        let is_missing = |frame: &i32| self.store.block(key.with_shown(frame)).is_none();
        // Runs that share a work folder wait for the one that simulates.
        let _alone = self.store.lock(key, false, || ());
        let Some(missing) = (start.max(frames.first)..=frames.last).find(is_missing) else { return Ok(()) };
        let stored = |frame: i32| Some((frame + 1, self.store.load::<Vec<Parcel>>(key.with_shown(&frame))?.0));
        let (first, mut parcels) = (start..missing).rev().find_map(stored).unwrap_or((start, Vec::new()));
        self.watching.begin("Simulating a spill", (frames.last - first + 1) as u64);
        let (weather, solids) = (&self.plan.weather, Solids::new(met.set, met.props, met.floor));
        let flow = Flow { spill: &plan.spill, carrier, solids: &solids, weather };
        let whole = weather.frames.with_handles(weather.rate);
        let (mut crowd, mut loaded) = (None, i32::MIN);
        for frame in first..=frames.last {
            let has_crowd = (whole.first + 1..=whole.last).contains(&frame);
            if has_crowd && frame > loaded {
                loaded = whole.last.min(frames.last).min(frame + LOADED);
                let window = Some(FrameRange { first: frame - 1, last: loaded });
                crowd = met.crowd.map(|cache| Crowd::open(cache, window)).transpose()?;
            }
            let within = Aabb::around(parcels.iter().map(|own| own.position));
            let legs = crowd.as_ref().filter(|_| has_crowd).map_or(Vec::new(), |crowd| legs(crowd, frame, within));
            flow.advance(&mut parcels, frame, &legs);
            if frame >= whole.first - 1 {
                self.store.save(key.with_shown(&frame), &parcels)?;
            }
            self.watching.advance(1);
        }
        Ok(())
    }

    /// Their surfaces over some frames.
    pub(crate) fn spill_sheets(&self, spills: &[Flowing], frames: FrameRange) -> Result<Vec<Sheet>> {
        let sheet = |(own, plan): (&Flowing, &SpillPlan)| {
            let mut points = 0;
            let moment = |frame: i32| {
                let Surface { mesh, velocities, foam } = own.surface(frame)?;
                points += foam.len();
                if points > MOST_POINTS {
                    let error =
                        Diagnostic::error(format!("this would export over {} million points", MOST_POINTS / 1_000_000));
                    return Err(error.at(plan.place.clone()).hint("raise its `size`, or export fewer frames").into());
                }
                Ok(SheetMoment { frame: frame.into(), mesh, velocities, foam })
            };
            let moments = frames.iter().map(moment).collect::<Result<_>>()?;
            Ok(Sheet { material: own.liquid.material.clone(), squares: Vec::new(), moments })
        };
        spills.iter().zip(&self.plan.effects.spills).map(sheet).collect()
    }
}
