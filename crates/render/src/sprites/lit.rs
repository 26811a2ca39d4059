//! The light that each sprite scatters toward the camera.

use std::f32::consts::FRAC_1_PI;

use arrayvec::ArrayVec;
use fearless_simd::dispatch;
use glam::{FloatExt, Vec3};
use rayon::prelude::*;

use super::{Sprite, through};
use crate::haze::Air;
use crate::lamps::Emitter;
use crate::lanes::{LANES, LaneSet, Lanes};
use crate::lighting::{SKY, SUN};
use crate::paths::Stage;
use crate::trace::{HORIZON, Hits, Object, Rays, Tracer};

/// Each sprite is lit by all the lamps if there are no more than this, and otherwise by so many that stand for all.
const LAMPS: usize = 4;

/// For each sprite, its light if it were opaque, and then the part of that from each of so many groups.
pub(super) fn lights(stage: &Stage, sprites: &[Sprite], groups: usize) -> Vec<Vec3> {
    let (each, mut lights) = (1 + groups, vec![Vec3::ZERO; sprites.len() * (1 + groups)]);
    let runs = sprites.par_chunks(256 * LANES).zip(lights.par_chunks_mut(256 * LANES * each));
    runs.for_each_init(
        || stage.tracer(),
        |tracer, (sprites, lights)| {
            sprites
                .chunks(LANES)
                .zip(lights.chunks_mut(LANES * each))
                .for_each(|(own, out)| light(stage, tracer, own, out));
        },
    );
    lights
}

/// The radiance of a white sprite for each unit of irradiance from a direction. One that faces the camera is a small cloud, which
/// is brightest against the light. A flat one shows some of the light on its far side.
fn scattering(sprite: &Sprite, view: Vec3, to_light: Vec3) -> f32 {
    let cosine = sprite.facing.dot(to_light) * -sprite.facing.dot(view).signum();
    FRAC_1_PI
        * if sprite.facing == Vec3::ZERO {
            0.62 + 0.9 * view.dot(to_light).max(0.0).powi(4)
        } else {
            cosine.max(-0.45 * cosine)
        }
}

/// The share of light that reaches a sprite from behind an optical depth. White smoke passes on much of what it scatters.
fn within(sprite: &Sprite, depth: f32) -> f32 {
    let passed = if sprite.shadow > 0.0 { 0.45 * sprite.color.max_element().min(1.0).powi(2) } else { 0.0 };
    through(depth).lerp(1.0 / (1.0 + 0.04 * depth), passed)
}

fn light(stage: &Stage, tracer: &mut Tracer, sprites: &[Sprite], out: &mut [Vec3]) {
    let (each, daylight, smoke) = (out.len() / sprites.len(), stage.light.daylight, stage.smoke);
    let live = LaneSet::first(sprites.len());
    let (mut rays, mut hits) = (
        Rays { time: Lanes([0.5; LANES]), from: [Object::NOTHING.0; LANES], scattered: live, live, ..Rays::default() },
        Hits::default(),
    );
    let places: ArrayVec<_, LANES> =
        sprites.iter().map(|own| (own.position.as_dvec3() - stage.lens.position).as_vec3()).collect();
    let views: ArrayVec<_, LANES> =
        places.iter().map(|place| (place - stage.lens.origin()).normalize_and_length()).collect();
    let air = |lane: usize| {
        stage.lighting.haze.map(|own| {
            Air::new(&own, stage.lens.position.y as f32, [stage.lens.origin(), views[lane].0], views[lane].1)
        })
    };
    let clear: ArrayVec<_, LANES> =
        (0..sprites.len()).map(|lane| air(lane).map_or(1.0, |air| air.through_all())).collect();
    let mut add = |lane: usize, group: usize, light: Vec3| {
        out[lane * each] += light;
        out[lane * each..][1..each].get_mut(group).into_iter().for_each(|sum| *sum += light);
    };
    let sky = if stage.light.has_dome() { stage.light.ambient() } else { daylight.zenith.lerp(daylight.horizon, 0.6) };
    for (lane, (own, &place)) in sprites.iter().zip(&places).enumerate() {
        // From its side, since it may lie on a surface that rays see a little coarser.
        rays.origin.set(
            lane,
            place + (daylight.to_sun - views[lane].0) * if own.shadow > 0.0 { 0.0 } else { own.radius + 0.01 },
        );
        rays.direction.set(lane, daylight.to_sun);
        let open = smoke
            .filter(|_| own.shadow > 0.0)
            .map_or(1.0, |smoke| 0.3 + 0.7 * within(own, smoke.along([place, Vec3::Y], HORIZON)));
        let veil =
            stage.lighting.haze.map_or(Vec3::ZERO, |haze| haze.color * stage.light.ambient() * (1.0 - clear[lane]));
        add(lane, SKY, own.color * sky * open * clear[lane] + veil);
    }
    if daylight.sun != Vec3::ZERO {
        tracer.any(&rays, false, &mut hits);
        for lane in live.without(hits.found).iter() {
            let share = smoke.map_or(1.0, |own| within(&sprites[lane], own.to_sun(places[lane])))
                * scattering(&sprites[lane], views[lane].0, daylight.to_sun);
            add(lane, SUN, sprites[lane].color * daylight.sun * share * clear[lane]);
        }
    }
    for round in 0..stage.lamps.all.len().min(LAMPS) {
        let (mut far, mut lights, mut shadowed) = (Lanes::default(), [None; LANES], LaneSet(0));
        for (lane, (own, &place)) in sprites.iter().zip(&places).enumerate() {
            let numbers = [(round as f32 + (f32::from(own.cell) * 0.618_034).fract()) / LAMPS as f32, 0.4, 0.5];
            let drawn: Option<(&Emitter, _)> = match &stage.lamps.all[..] {
                few if few.len() <= LAMPS => few[round].toward(place, [0.4, 0.5]).map(|way| (&few[round], way)),
                _ => dispatch!(stage.level, simd => stage.lamps.draw(simd, [place, Vec3::ZERO], numbers)),
            };
            let Some((lamp, way)) = drawn.filter(|own| own.0.link.as_ref().is_none_or(|link| link.only.is_none()))
            else {
                continue;
            };
            let left = smoke
                .filter(|_| lamp.casts_shadows)
                .map_or(1.0, |smoke| within(own, smoke.along([place, way.direction], way.distance)));
            let count = if stage.lamps.all.len() > LAMPS { LAMPS as f32 } else { 1.0 };
            // A puff that is about a lamp is not all as near to it as its middle is.
            let wide = (1.0 + (own.radius / lamp.centre.distance(place)).powi(2)).recip();
            lights[lane] = Some((
                lamp.group,
                own.color * way.light * (left * wide * scattering(own, views[lane].0, way.direction) / count),
            ));
            rays.direction.set(lane, way.direction);
            (far[lane], shadowed.0) = (way.distance, shadowed.0 | u32::from(lamp.casts_shadows) << lane);
        }
        tracer.any_within(&Rays { live: shadowed, ..rays }, &far, &mut hits);
        for (lane, (group, light)) in live.without(hits.found).iter().filter_map(|lane| Some((lane, lights[lane]?))) {
            add(lane, group, light * clear[lane]);
        }
    }
}
