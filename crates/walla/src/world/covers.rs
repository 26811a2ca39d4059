//! Lays a shot's snow, sand, mud, ice and water on its ground, and lets its crowd and its props cross them.

use std::path::Path;
use std::sync::Arc;

use glam::Vec3;
use rayon::prelude::*;
use walla_base::math::plan;
use walla_base::{Diagnostic, FrameRange, Result, files};
use walla_crowd::Crowd;
use walla_export::{Sheet, SheetSquare};
use walla_fx::prints::{Prints, steps};
use walla_fx::spill::Flowing;
use walla_fx::water::Water;
use walla_geom::Aabb;
use walla_render::{Lattice, Patchwork, Relief};
use walla_scene::{Grass, Ground, Prop, Set};
use walla_shot::CoverPlan;

use super::traffic::Traffic;
use crate::Shot;
use crate::staging::caches::Simulated;

/// So many frames of the crowd are loaded at once.
const LOADED: usize = 240;
/// More exported points than this, over all frames, would take over 4 GB of memory.
const MOST_POINTS: usize = 100_000_000;

/// All that is rendered as patches.
pub(crate) struct Covers {
    pub meadows: Vec<Grass>,
    pub spills: Vec<Flowing>,
    pub prints: Vec<Prints>,
    waters: Vec<Water>,
}

impl Covers {
    pub fn all(&self) -> Vec<&dyn Patchwork> {
        let meadows = self.meadows.iter().map(|own| own as &dyn Patchwork);
        let prints = self.prints.iter().map(|own| own as &dyn Patchwork);
        let spills = self.spills.iter().map(|own| own as &dyn Patchwork);
        meadows.chain(prints).chain(self.waters.iter().map(|own| own as &dyn Patchwork)).chain(spills).collect()
    }
}

impl Shot<'_> {
    /// Its covers as they are over some frames, crossed by some props, and by the crowd of a cache if there is one.
    pub(crate) fn covers(
        &self,
        (set, props): (Option<&Set>, &[Prop]),
        cache: Option<&Simulated>,
        frames: FrameRange,
    ) -> Result<Covers> {
        let spills = self.spills((set, props), cache, frames)?;
        Ok(Covers { spills, ..self.ground_covers((set, props), cache.map(|own| &*own.path), frames)? })
    }

    /// The same without spills, so that nothing is simulated.
    pub(crate) fn ground_covers(
        &self,
        (set, props): (Option<&Set>, &[Prop]),
        cache: Option<&Path>,
        frames: FrameRange,
    ) -> Result<Covers> {
        let meadows = self.meadows(set, Traffic { props, cache, frames })?;
        let mut all = Covers { meadows, spills: Vec::new(), prints: Vec::new(), waters: Vec::new() };
        if self.plan.footprints.is_empty() && self.plan.water.is_empty() {
            return Ok(all);
        }
        let (ground, rate) = (Arc::new(Ground::new(set)), self.plan.direction.rate);
        for CoverPlan { cover, place, .. } in &self.plan.footprints {
            all.prints.push(Prints::new(cover.clone(), ground.clone()).map_err(|error| error.or_at(place))?);
        }
        for CoverPlan { cover, place, .. } in &self.plan.water {
            all.waters.push(Water::new(cover.clone(), ground.clone(), rate).map_err(|error| error.or_at(place))?);
        }
        let whole = self.plan.direction.frames.with_handles(rate);
        for prop in props {
            all.prints.iter_mut().for_each(|prints| prints.roll(prop, whole));
            all.waters.iter_mut().for_each(|water| water.plough(prop, whole));
        }
        let Some(cache) = cache else { return Ok(all) };
        let mut crowd = Crowd::open(cache, Some(FrameRange { first: frames.first, last: frames.first }))?;
        // The same windows are loaded whichever frames are asked for. A foot scuffs the ground before it lands.
        for first in whole.iter().step_by(LOADED).take_while(|&first| first <= frames.last.saturating_add(3)) {
            let window = FrameRange { first, last: whole.last.min(first + LOADED as i32 - 1) };
            crowd.load(Some(window.grown(2)))?;
            if !all.prints.is_empty() {
                let from = if first == whole.first { f64::MIN } else { first.into() };
                for step in steps(&crowd, from..f64::from(window.last + 1)) {
                    all.prints.iter_mut().for_each(|prints| prints.tread(&step));
                }
                let begun = FrameRange { first, last: window.last.min(frames.last.saturating_add(3)) };
                all.prints.iter_mut().for_each(|prints| prints.bear(&crowd, begun));
            }
            for (water, own) in all.waters.iter_mut().zip(&self.plan.water) {
                let oldest = frames.first - (f64::from(own.cover.ripples.life) * rate.fps()) as i32 - 3;
                water.wade(&crowd, FrameRange { first: first.max(oldest), last: window.last.min(frames.last + 3) });
            }
        }
        self.drop_clods(set, &mut all.prints, [whole.first, frames.last + 1].map(f64::from))?;
        Ok(all)
    }

    /// The surfaces of their water at rest, on which weather lands.
    pub(crate) fn pools(&self, covers: &Covers) -> Vec<[Vec3; 3]> {
        let each = covers.waters.iter().zip(&self.plan.water);
        let squares = each.flat_map(|(water, own)| water.squares().iter().map(|square| (square, own.cover.level)));
        let halves = |(square, level): (&Aabb, f32)| {
            let [low, high] = [square.min, square.max].map(|corner| corner.with_y(level));
            [[low, low.with_z(high.z), high], [low, high, high.with_z(low.z)]]
        };
        squares.flat_map(halves).collect()
    }

    /// Their displaced surfaces over some frames.
    pub(crate) fn sheets(&self, covers: &Covers, frames: FrameRange) -> Result<Vec<Sheet>> {
        let prints = covers.prints.iter().zip(&self.plan.footprints);
        let prints = prints.map(|(own, plan)| sheet(own, plan, frames, &|square, during| own.changes(square, during)));
        let waters = covers.waters.iter().zip(&self.plan.water);
        let waters = waters.map(|(own, plan)| sheet(own, plan, frames, &|square, during| own.changes(square, during)));
        let mut all = prints.chain(waters).collect::<Result<Vec<_>>>()?;
        all.extend(self.spill_sheets(&covers.spills, frames)?);
        Ok(all)
    }

    /// Writes the maps that are asked for among some frames, in a folder beside a layer.
    pub(crate) fn write_maps(&self, covers: &Covers, frames: FrameRange, layer: &Path) -> Result<()> {
        let folder = layer.with_file_name(format!("{}.maps", files::stem(layer)));
        let wanted = |maps: Option<FrameRange>| {
            frames.iter().filter(move |frame| maps.is_some_and(|own| own.iter().contains(frame)))
        };
        for (prints, plan) in covers.prints.iter().zip(&self.plan.footprints) {
            wanted(plan.maps).par_bridge().try_for_each(|frame| prints.write_maps(&folder, frame))?;
        }
        for (water, plan) in covers.waters.iter().zip(&self.plan.water) {
            wanted(plan.maps).par_bridge().try_for_each(|frame| water.write_maps(&folder, frame))?;
        }
        Ok(())
    }
}

/// A square has points only on the frames between which it `changes`.
fn sheet<T>(
    relief: &dyn Relief,
    own: &CoverPlan<T>,
    frames: FrameRange,
    changes: &(dyn Fn(usize, [f64; 2]) -> bool + Sync),
) -> Result<Sheet> {
    let cells = (relief.side() / own.export_cell).round().max(1.0);
    let [first, last] = [frames.first, frames.last].map(f64::from);
    let keys = |square: usize| -> Vec<f64> {
        let is_key = |frame: &f64| first < last && changes(square, [first.max(frame - 1.0), last.min(frame + 1.0)]);
        frames.iter().map(f64::from).filter(is_key).collect()
    };
    let keys: Vec<_> = (0..relief.squares().len()).into_par_iter().map(keys).collect();
    let count = keys.iter().map(|own| own.len() + 1).sum::<usize>() * (cells as usize + 1).pow(2);
    if count > MOST_POINTS {
        let error = Diagnostic::error(format!("this would export {} million points", count / 1_000_000));
        return Err(error.at(own.place.clone()).hint("raise its `export_cell`, or export fewer frames").into());
    }
    let square = |(square, keys): (usize, Vec<f64>)| {
        let corner = plan(relief.squares()[square].min);
        let lattice = Lattice { corner, cell: relief.side() / cells, side: cells as usize + 1 };
        let at = |frame: f64| lattice.mesh(&relief.heights(square, &lattice, frame));
        let mut mesh = at(first);
        mesh.compute_normals();
        SheetSquare { mesh, samples: keys.into_iter().map(|frame| (frame, at(frame).positions)).collect() }
    };
    Ok(Sheet {
        material: relief.material().clone(),
        squares: keys.into_par_iter().enumerate().map(square).collect(),
        moments: Vec::new(),
    })
}
