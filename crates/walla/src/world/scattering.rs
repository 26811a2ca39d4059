//! Places the copies of `[[scatter]]`: over a region, by painted maps, along strokes, or as vines.

use std::cell::LazyCell;
use std::sync::Arc;

use foldhash::HashMap;
use glam::{IVec2, Quat, UVec2, Vec2, Vec3};
use walla_base::math::{plan, raised};
use walla_base::{Diagnostic, Diagnostics, Random, Result};
use walla_formats::GreyImage;
use walla_fx::vines::{Sprig, Vine};
use walla_geom::{Aabb, Path, Triangles};
use walla_render::{EndlessGround, Forest, Instance, Sway, Trampling};
use walla_scene::{Ground, Set};
use walla_shot::{ScatterPlan, Source, Sprinkling};

use super::traffic::Traffic;
use crate::Shot;
use crate::preparing::assets;

/// Scattering gives up after this many throws for each copy, and more where a map turns most away.
const THROWS: f32 = 40.0;
/// No map makes a copy smaller than this share of its size.
const SMALLEST: f32 = 0.02;
/// A stroke may be drawn this far under the floor that it means. Metres.
const SUNK: f32 = 1.0;

/// An image's brightness as it is stored. What is clear counts as black.
fn grey(source: &Source) -> Result<GreyImage> {
    let image = walla_geom::images::decode(&assets::image(source)?.encoded, "this image");
    let image = image.map_err(|error| error.or_at(&source.place))?.into_luma_alpha16();
    let values = image.pixels().map(|own| own.0.iter().map(|&level| f32::from(level) / 65_535.0).product()).collect();
    Ok(GreyImage { size: UVec2::from(image.dimensions()), values, levels: 65_535 })
}

/// A point that is as likely anywhere along some strokes, and less so toward their edges.
fn dart_along(strokes: &[Path], width: f32, key: Random) -> Option<Vec3> {
    let mut along = key.unit() * strokes.iter().map(Path::length).sum::<f32>();
    let stroke = strokes.iter().find(|own| {
        along -= own.length();
        along <= 0.0
    })?;
    let along = along + stroke.length();
    let aside = plan(stroke.direction(along)).perp().normalize_or(Vec2::X);
    Some(stroke.at(along) + raised(aside, 0.0) * (0.5 * width * (key.with(1).unit() - key.with(2).unit())))
}

/// Where the counted copies stand, each with its share of its size. `floor` gives the height of the highest ground at a
/// point that is under a ceiling.
fn sprinkle(
    own: &Sprinkling,
    [density, sizes]: [Option<GreyImage>; 2],
    floor: impl Fn(Vec3, f32) -> f32,
) -> Result<Vec<(Vec3, f32)>> {
    let around = own.strokes.iter().fold(Aabb::EMPTY, |all, stroke| all.union(stroke.bounds().grown(0.5 * own.width)));
    let around = own.region.as_ref().map_or(around, |region| region.shape.bounds());
    let read = |map: &Option<GreyImage>, at: Vec3| {
        map.as_ref().map_or(1.0, |map| map.at(plan(at - around.min) / plan(around.size()).max(Vec2::splat(1e-6))))
    };
    let (densest, mean) = density.as_ref().map_or((1.0, 1.0), |GreyImage { values, .. }| {
        let sum: f64 = values.iter().map(|&value| f64::from(value)).sum();
        (values.iter().copied().fold(0.0, f32::max), (sum / values.len() as f64) as f32)
    });
    if densest == 0.0 {
        let error = Diagnostic::error("this `density_map` is black all over").at(own.name.1.clone());
        return Err(error.hint("paint it white where copies stand").into());
    }
    let mut taken = HashMap::<IVec2, Vec<Vec2>>::default();
    let mut is_free = |at: Vec2| {
        let cell = (at / own.spacing).floor().as_ivec2();
        let mut near =
            (0..9).filter_map(|step| taken.get(&cell.saturating_add(IVec2::new(step % 3 - 1, step / 3 - 1)))).flatten();
        near.all(|other| other.distance(at) >= own.spacing).then(|| taken.entry(cell).or_default().push(at)).is_some()
    };
    let dart = |key: Random| {
        let at = match &own.region {
            Some(region) => region.shape.dart(key),
            None => dart_along(&own.strokes, own.width, key),
        };
        at.filter(|&at| key.named("density").unit() * densest < read(&density, at))
    };
    let throws = (THROWS * (densest / mean).min(1e3)) as u64 * u64::from(own.count);
    let land = |at: Vec3| at.with_y(floor(at, own.region.as_ref().map_or(at.y + SUNK, |region| region.heights[1])));
    let landed = (0..throws).filter_map(|throw| dart(own.random.with(throw))).map(land);
    let spots: Vec<_> = landed
        .filter(|&at| own.region.iter().all(|it| it.contains(at)) && !own.avoid.iter().any(|it| it.contains(at)))
        .filter(|&at| own.spacing == 0.0 || is_free(plan(at)))
        .take(own.count as usize)
        .map(|at| (at, read(&sizes, at).max(SMALLEST)))
        .collect();
    if spots.len() < own.count as usize {
        let error = Diagnostic::error(format!("there is room for only {} of these {} copies", spots.len(), own.count));
        return Err(error.at(own.name.1.clone()).hint("lower `count` or `spacing`, or widen the area").into());
    }
    Ok(spots)
}

/// The copy with an index, at a spot.
fn copy(own: &Sprinkling, (position, share): (Vec3, f32), index: u64) -> Instance {
    let key = own.random.named("copy").with(index);
    let [bright, warm] = [0, 1].map(|purpose| own.variation * key.with(purpose).between(-1.0, 1.0));
    Instance {
        position,
        turn: Quat::from_rotation_y(own.heading.draw(key.with(2)) as f32),
        scale: own.scale.draw(key.with(3)) as f32 * share,
        tint: (1.0 + bright) * Vec3::new(1.0 + warm, 1.0, 1.0 - 0.5 * warm),
    }
}

fn climb(own: &Sprinkling, vine: &Vine) -> Result<Vec<Instance>> {
    if vine.length < 1e-3 {
        return Err(Diagnostic::error("a vine's mesh has to rise from its origin, and this does not").into());
    }
    let grown = own.strokes.iter().zip(0..).map(|(stroke, at)| vine.grow(stroke, own.random.named("vine").with(at)));
    let sprigs = grown.collect::<Result<Vec<_>>>()?.into_iter().flatten().zip(0..);
    let kept = sprigs.filter(|(sprig, _)| !own.avoid.iter().any(|region| region.contains(sprig.position)));
    let copies: Vec<_> = kept
        .map(|(Sprig { position, turn, scale }, at)| Instance { turn, scale, ..copy(own, (position, 1.0), at) })
        .collect();
    if copies.is_empty() {
        let hint = "lower its `scale`, or draw its strokes longer and clear of what it has to `avoid`";
        return Err(Diagnostic::error("there is no room for this vine").hint(hint).into());
    }
    Ok(copies)
}

impl Shot<'_> {
    /// One for each entry of `[[scatter]]`.
    pub(crate) fn forests(&self, set: Option<&Set>, traffic: Traffic) -> Result<Vec<Forest>> {
        let (look, weather) = (&self.plan.look, &self.plan.weather);
        if look.scatter.is_empty() {
            return Ok(Vec::new());
        }
        let (ground, beyond) = (Ground::new(set), EndlessGround::beyond(set)?.height);
        let floor = |at: Vec3, ceiling: f32| {
            let hit = ground.under(at.with_y(ceiling), 0.0).or_else(|| ground.under(at, f32::MAX));
            hit.map_or(beyond, |hit| hit.height)
        };
        let surfaces = LazyCell::new(|| Triangles::new(set.iter().flat_map(|set| set.triangles()).collect()));
        let forest = |ScatterPlan { mesh, sprinkling: own }: &ScatterPlan| {
            let set = crate::preparing::sets::load(mesh, self.plan.direction.space, &mut Diagnostics::default())?;
            let (height, mut copies, mut spots) = (set.bounds().max.y, Vec::new(), Vec::new());
            if own.is_vine {
                let vine =
                    Vine { surfaces: &surfaces, floor: beyond, length: height, scale: own.scale, width: own.width };
                copies = climb(own, &vine).map_err(|error| error.or_at(&own.name.1))?;
            } else {
                let [density, sizes] = own.maps.map(|map| map.map(|id| grey(&look.images[id.0])).transpose());
                spots = sprinkle(own, [density?, sizes?], floor)?;
            }
            spots.extend(own.positions.iter().map(|&at| (at, 1.0)));
            copies.extend(spots.into_iter().zip(0..).map(|(spot, index)| copy(own, spot, index)));
            let trampling = (own.sway > 0.0 && !own.is_vine).then(|| Trampling::among(&copies, height)).flatten();
            Ok((Forest { set, copies, cards: own.cards, sway: None }, trampling))
        };
        let mut all = look.scatter.iter().map(forest).collect::<Result<Vec<_>>>()?;
        let low = all.iter().filter(|own| own.1.is_some());
        let extents: Vec<_> = low.map(|own| Aabb::around(own.0.copies.iter().map(|copy| copy.position))).collect();
        if !extents.is_empty() {
            let tell = &mut |tread| all.iter_mut().flat_map(|own| &mut own.1).for_each(|own| own.tread(tread));
            self.treads(traffic, (Trampling::RECOVERY, &extents), tell)?;
        }
        let moving = |((forest, trampling), plan): ((Forest, Option<Trampling>), &ScatterPlan)| {
            let (own, trampling) = (&plan.sprinkling, Arc::new(trampling.unwrap_or_default()));
            let moves = own.sway > 0.0 && !(weather.winds.is_empty() && trampling.is_empty());
            let (height, clings) = (forest.set.bounds().max.y, own.is_vine);
            let sway = moves.then(|| Sway { weather: weather.clone(), lean: own.sway, height, clings, trampling });
            Forest { sway, ..forest }
        };
        Ok(all.into_iter().zip(&look.scatter).map(moving).collect())
    }
}
