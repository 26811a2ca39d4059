//! Makes one eye's picture: traces the tiles on every thread, denoises, and adds the mattes of any holdouts.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, PoisonError};

use glam::Vec3;
use rayon::prelude::*;
use walla_base::Result;

use crate::denoise::{Sums, denoise, oidn, soft_light};
use crate::film::{Exposure, Film, SIDE, develop};
use crate::paths::{PathTracer, Stage};
use crate::plate::{Backing, Subject};
use crate::tile::{self, Tile};
use crate::trace::World;
use crate::{Holdouts, Layers, Picture, Plate, RenderSettings, Stats, Watch};

/// For when only the passes that are always gathered are needed.
static PLAINEST: Watch = Watch { passes: Vec::new(), groups: Vec::new(), ao_reach: 0.0, packed: None };

/// `held` is the world of the holdouts alone. `pixels` tells which are wanted, unless all are.
pub(crate) fn expose<'a>(
    stage: Stage<'a>,
    held: Option<(World<'a>, &Holdouts, Option<&Plate>)>,
    margin: [u32; 2],
    (needs_depth, pixels): (bool, Option<&[bool]>),
) -> Result<Picture> {
    let (size, mut camera_rays) = ([0, 1].map(|axis| stage.settings.size[axis] - 2 * margin[axis]), 0);
    let mut light = |stage: Stage<'a>, gain: f32| light_of(stage, (pixels, gain), &mut camera_rays);
    let mut backing = None;
    if let Some((held, holdouts, plate)) = held {
        let (plain, mut lights) = (Stage { watch: None, skins: None, ..stage }, [Vec::new(), Vec::new()]);
        if holdouts.catch_shadows {
            lights[0] = light(Stage { subject: Subject::Shadowed(held), ..plain }, 1.0)?.0;
            lights[1] = light(Stage { world: held, smoke: None, ..plain }, 1.0)?.0;
        }
        let settings = RenderSettings { denoise: false, ..stage.settings };
        let settings = RenderSettings { samples: tile::camera_rays(&stage.settings), ..settings };
        let matte = light(Stage { subject: Subject::Matte(held), settings, ..plain }, 1.0)?.0;
        backing = Some(Backing::new(
            &matte,
            [&lights[0], &lights[1]],
            plate.map(|own| own.fitted(size, margin)).unwrap_or_default(),
        ));
    }
    let watch = stage.watch.or(needs_depth.then_some(&PLAINEST));
    let subject = held.map_or(Subject::Whole, |held| Subject::Crowd(held.0));
    let (pixels, layers) = light(Stage { subject, watch, ..stage }, stage.settings.exposure.exp2())?;
    Ok(Picture { size, margin, pixels, backing, layers, stats: Stats { camera_rays, ..Stats::default() } })
}

/// The light at each pixel, denoised if the settings say so, and the passes.
fn light_of(
    mut stage: Stage,
    (only, gain): (Option<&[bool]>, f32),
    rays: &mut u64,
) -> Result<(Vec<Vec3>, Option<Layers>)> {
    let (size, pixel_width) = (stage.settings.size.map(|side| side as usize), stage.lens.pixel_width());
    // It needs the whole of a picture.
    let uses_oidn = stage.settings.denoise && stage.settings.uses_oidn && only.is_none();
    stage.settings.uses_oidn = uses_oidn;
    if uses_oidn {
        stage.watch = stage.watch.or(Some(&PLAINEST));
    }
    let ((tiles, exposures), across) = (trace_tiles(stage, only), size[0].div_ceil(SIDE));
    *rays += tiles.iter().map(|tile| tile.rays).sum::<u64>();

    let sums = |[x, y]: [usize; 2]| tiles[y / SIDE * across + x / SIDE].sums[y % SIDE * SIDE + x % SIDE];
    // Open Image Denoise does its own smoothing, but gains from the extra camera rays too.
    let smoothed = |sums: &(dyn Fn([usize; 2]) -> Sums + Sync)| match uses_oidn {
        true => (0..size[0] * size[1]).map(|at| sums([at % size[0], at / size[0]]).raw()).collect(),
        false => soft_light(stage.level, size, sums, pixel_width),
    };
    let mut pixels = match stage.settings.denoise {
        true if uses_oidn => {
            exposures.iter().zip(smoothed(&sums)).map(|(own, soft)| own.light() + own.albedo() * soft).collect()
        }
        true => denoise(stage.level, size, &exposures, sums, pixel_width),
        false => exposures.iter().map(|exposure| exposure.light()).collect(),
    };
    if let Some(hazes) = tiles.iter().map(|tile| tile.haze.as_ref()).collect::<Option<Vec<_>>>() {
        let sums = |[x, y]: [usize; 2]| hazes[y / SIDE * across + x / SIDE].1[y % SIDE * SIDE + x % SIDE];
        let each = develop(hazes.iter().map(|own| &*own.0), size).into_iter().zip(smoothed(&sums));
        for ((pixel, exposure), (hidden, light)) in pixels.iter_mut().zip(&exposures).zip(each) {
            *pixel += light * (hidden / exposure.weight());
        }
    }
    let soften = |own: &(dyn Fn([usize; 2], Sums) -> Sums + Sync)| {
        stage.settings.denoise.then(|| smoothed(&|at| own(at, sums(at))))
    };
    let watched: Option<Vec<_>> = tiles.iter().map(|tile| tile.watched.as_ref()).collect();
    let mut layers = watched.map(|tiles| Layers::new(&tiles, (size, stage.lens.position), &exposures, soften));
    if let Some(Layers { albedo, normal, groups, .. }) = layers.as_mut().filter(|_| uses_oidn) {
        let lit = groups.iter_mut().filter(|group| group.iter().any(|light| *light != Vec3::ZERO));
        lit.chain([&mut pixels]).try_for_each(|light| oidn::denoise(size, light, [albedo, normal]))?;
    }
    pixels.iter_mut().for_each(|color| *color = (*color * gain).max(Vec3::ZERO));
    layers.iter_mut().for_each(|layers| layers.reconcile(&pixels));
    Ok((pixels, layers))
}

/// Every tile, in reading order, and the pixels. Threads take them along a Z curve, so that they all work in one part of the picture
/// and share the agents in the cache.
fn trace_tiles(stage: Stage, only: Option<&[bool]>) -> (Vec<Tile>, Vec<Exposure>) {
    let [across, down] = stage.settings.size.map(|side| (side as usize).div_ceil(SIDE));
    let (next, mut order) = (AtomicUsize::new(0), Vec::from_iter(0..across * down));
    let spread = |at: usize| (0..16).fold(0u64, |sum, bit| sum | (at as u64 >> bit & 1) << (2 * bit));
    order.sort_by_cached_key(|index| spread(index % across) | spread(index / across) << 1);
    // They are in one block, so that what is made next can have its memory.
    let mut films: Vec<_> = (0..order.len()).into_par_iter().map(|_| Mutex::new(Film::new())).collect();
    let film = |index: usize| films[index].lock().unwrap_or_else(PoisonError::into_inner);
    let work = |_| {
        let mut tracer = PathTracer::new(stage);
        let taken = std::iter::from_fn(|| order.get(next.fetch_add(1, Ordering::Relaxed)).copied());
        let corner = move |index: usize| [index % across * SIDE, index / across * SIDE];
        let render = move |index| (index, tile::render(&mut tracer, corner(index), only, &mut film(index)));
        taken.map(render)
    };
    let mut tiles: Vec<_> = (0..rayon::current_num_threads()).into_par_iter().flat_map_iter(work).collect();
    tiles.sort_unstable_by_key(|&(index, _)| index);
    let films = films.iter_mut().map(|own| &*own.get_mut().unwrap_or_else(PoisonError::into_inner));
    (tiles.into_iter().map(|(_, tile)| tile).collect(), develop(films, stage.settings.size.map(|side| side as usize)))
}
