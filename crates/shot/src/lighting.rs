//! A shot's lights, its haze and its bounce light.

use std::collections::BTreeMap;
use std::sync::Arc;

use glam::{Quat, Vec2, Vec3};
use walla_base::math::ease;
use walla_base::{FrameRange, Keyed, Random};
use walla_render::{Bounce, Haze, ImageId, Light, LightForm, Lighting, Link, STANDING_GROUPS};
use walla_scene::Daylight;

use crate::file::{HazeTable, LightTable, ShotFile};
use crate::resolver::Resolver;
use crate::values::{At, KeyedNumber, Maybe};
use crate::{MeshPlan, Name};

/// Haze leaves e to the minus this of a thing's light at its `visibility`.
const DEPTH_SEEN: f32 = 3.0;
/// A flicker has a slow and a quick part. Frames for each change, and its share.
const FLICKERS: [(f64, f32); 2] = [(7.0, 0.6), (2.3, 0.4)];

/// What turns lights: its pivot, and its angle in radians.
type Rig = (Keyed<Vec3>, Keyed<f32>);

/// One entry of `[[light]]`.
#[derive(Clone, Debug)]
pub struct LightPlan {
    positions: Vec<Keyed<Vec3>>,
    look_at: Option<Keyed<Vec3>>,
    form: LightForm,
    color: Vec3,
    strength: Keyed<f32>,
    flicker: f32,
    casts_shadows: bool,
    group: usize,
    rig: Option<Rig>,
    /// All that it shines on, unless there are none, and what it leaves out.
    pub links: [Vec<Name>; 2],
}

/// All of a shot's light but the sun and a plain sky.
#[derive(Clone, Debug)]
pub struct LightingPlan {
    /// Its lights.
    pub lights: Vec<LightPlan>,
    /// The names of its light groups, by their numbers.
    pub groups: Vec<String>,
    /// The sky's image.
    pub sky: Option<ImageId>,
    sky_strength: Keyed<f32>,
    /// In radians, as are the next.
    sky_turn: Keyed<f32>,
    /// Of the rigs that turn the sun and the sky.
    rigs: [Keyed<f32>; 2],
    /// With its visibility, and no density yet.
    haze: Option<(Haze, Keyed<f32>)>,
    bounce: (Bounce, Keyed<f32>),
}

impl LightingPlan {
    /// The radians by which a rig has turned the sun at a frame.
    pub(crate) fn sun_turn(&self, frame: f64) -> f32 {
        self.rigs[0].at(frame)
    }

    /// The light at a frame. `links` are beside the lights.
    pub fn at(&self, frame: f64, daylight: Daylight, links: &[Option<Arc<Link>>]) -> Lighting {
        let of_plan = |((plan, link), index): ((&LightPlan, &Option<Arc<Link>>), u64)| {
            let turned = |point: Vec3| match &plan.rig {
                Some((pivot, angle)) => {
                    pivot.at(frame) + Quat::from_rotation_y(angle.at(frame)) * (point - pivot.at(frame))
                }
                None => point,
            };
            let light = |(position, copy): (&Keyed<Vec3>, u64)| {
                let (position, key) = (turned(position.at(frame)), Random::new(index).with(copy));
                let aim =
                    plan.look_at.as_ref().and_then(|target| (turned(target.at(frame)) - position).try_normalize());
                let light = plan.color * (plan.strength.at(frame) * (1.0 + plan.flicker * waver(key, frame))).max(0.0);
                let LightPlan { form, group, casts_shadows, .. } = *plan;
                Light {
                    position,
                    aim: aim.unwrap_or(Vec3::NEG_Y),
                    form,
                    light,
                    group,
                    casts_shadows,
                    link: link.clone(),
                }
            };
            plan.positions.iter().zip(0..).map(light).collect::<Vec<_>>()
        };
        let thickened =
            |(haze, seen): &(Haze, Keyed<f32>)| Haze { density: DEPTH_SEEN / seen.at(frame).max(0.01), ..*haze };
        Lighting {
            daylight,
            dome: (self.sky_strength.at(frame).max(0.0), self.sky_turn.at(frame) + self.rigs[1].at(frame)),
            lights: self.lights.iter().zip(links).zip(0..).flat_map(of_plan).collect(),
            haze: self.haze.as_ref().map(thickened),
            bounce: Bounce { tint: self.bounce.0.tint * self.bounce.1.at(frame).max(0.0), ..self.bounce.0 },
        }
    }
}

/// From -1 to 1, smoothly.
fn waver(key: Random, frame: f64) -> f32 {
    let part = |(pace, share): (f64, f32)| {
        let at = frame / pace + f64::from(key.unit());
        let [from, to] =
            [0, 1].map(|step| key.with(pace.to_bits()).with((at.floor() as i64 + step) as u64).between(-1.0, 1.0));
        (from + (to - from) * ease(at.rem_euclid(1.0) as f32)) * share
    };
    FLICKERS.into_iter().map(part).sum()
}

impl Resolver<'_> {
    /// With the stand-in for bounce light, and its clearance.
    pub fn lighting(&mut self, file: &ShotFile, frames: FrameRange) -> (LightingPlan, Option<(MeshPlan, f32)>) {
        let rig = |(name, table): (&At<String>, &crate::file::LightRigTable)| {
            (name.value.clone(), (self.moving(&table.pivot, Vec3::ZERO), self.turning(&table.angle, "angle")))
        };
        let (rigs, mut groups): (BTreeMap<_, _>, Vec<_>) =
            (file.light_rig.iter().map(rig).collect(), STANDING_GROUPS.map(String::from).into());
        let rigs: Vec<_> = rigs.iter().map(|(name, rig)| (name.as_str(), rig.clone())).collect();
        let (sun, sky, bounce) = (
            file.sun.clone().unwrap_or_default(),
            file.sky.clone().unwrap_or_default(),
            file.bounce.clone().unwrap_or_default(),
        );
        self.goes_with(&sky.rotation, "`rotation` goes with `image`", sky.image.is_some());
        self.goes_with(&bounce.stand_in, "a stand-in needs a [set] to stand in for", file.set.is_some());
        let dials = Bounce {
            tint: self.tint(&bounce.color).unwrap_or(Vec3::ONE),
            saturation: self.number(&bounce.saturation, "saturation", 0.0..=2.0).unwrap_or(1.0),
            cached: (bounce.cache == Some(true)).then(|| [frames.first, frames.last].map(f64::from)),
        };
        let plan = LightingPlan {
            lights: file.light.iter().filter_map(|table| self.light(table, &rigs, &mut groups)).collect(),
            groups,
            sky: self.picture(&sky.image),
            sky_strength: self.changing(&sky.strength, "strength", f32::MIN..=f32::MAX, 1.0),
            sky_turn: self.turning(&sky.rotation, "rotation"),
            rigs: [&sun.rig, &sky.rig]
                .map(|typed| self.word(typed, "light_rig", &rigs).map_or(Keyed::constant(0.0), |rig| rig.1)),
            haze: file.haze.as_ref().map(|table| self.haze(table)),
            bounce: (dials, self.changing(&bounce.strength, "strength", 0.0..=100.0, 1.0)),
        };
        let clearance = self.length(&bounce.clearance, "clearance", 0.0..=100.0).unwrap_or(0.05);
        (plan, self.mesh(&bounce.stand_in, &bounce.units, &bounce.up).zip(Some(clearance)))
    }

    fn turning(&mut self, typed: &Maybe<KeyedNumber>, key: &str) -> Keyed<f32> {
        self.changing(typed, key, -36_000.0..=36_000.0, 0.0).map(f32::to_radians)
    }

    fn haze(&mut self, table: &HazeTable) -> (Haze, Keyed<f32>) {
        let haze = Haze {
            density: 0.0,
            floor: self.length(&table.floor, "floor", -20_000.0..=20_000.0).unwrap_or(0.0),
            height: self.length(&table.height, "height", 0.05..=1e6).unwrap_or(50.0),
            color: self.tint(&table.color).unwrap_or(Vec3::ONE),
            forward: self.number(&table.forward, "forward", 0.0..=0.95).unwrap_or(0.4),
            has_shafts: table.shafts.unwrap_or(true),
        };
        (haze, self.reaching(&table.visibility, "visibility", [0.1, 1e7], 500.0))
    }

    fn light(&mut self, table: &At<LightTable>, rigs: &[(&str, Rig)], groups: &mut Vec<String>) -> Option<LightPlan> {
        let usual = if table.size.is_some() { 2 } else { usize::from(table.cone.is_some()) };
        let kind = self.word(&table.kind, "kind of light", &[("point", 0), ("spot", 1), ("area", 2)]).unwrap_or(usual);
        self.goes_with(&table.size, "`size` is for an area light; the others have a `radius`", kind == 2);
        self.goes_with(&table.radius, "an area light has a `size`, and no `radius`", kind != 2);
        self.goes_with(&table.cone, "`cone` is for a spot light", kind == 1);
        self.goes_with(&table.softness, "`softness` is for a spot light", kind == 1);
        self.goes_with(&table.look_at, "a point light shines every way: give it a `cone` or a `size`", kind != 0);
        let radius = self.length(&table.radius, "radius", 0.0..=1000.0).unwrap_or(0.05);
        let half = 0.5 * self.number(&table.cone, "cone", 0.1..=180.0).unwrap_or(45.0).to_radians();
        let softness = self.number(&table.softness, "softness", 0.0..=1.0).unwrap_or(0.25);
        let side = |axis: usize| {
            self.length(&table.size.as_ref().map(|size| size.with(size[axis])), "size", 0.0..=1e4).unwrap_or(1.0)
        };
        let size = Vec2::from([0, 1].map(side));
        let forms = [
            LightForm::Point(radius),
            LightForm::Spot(radius, [(half * (1.0 - softness)).cos(), half.cos()]),
            LightForm::Area(size),
        ];
        let group = table.group.as_ref().map_or("lamps", |name| name.as_str());
        if let Some(typed) = &table.group {
            let is_plain =
                (1..=64).contains(&group.len()) && group.chars().all(|own| own.is_ascii_alphanumeric() || own == '_');
            self.require(
                is_plain,
                &typed.span,
                "a light group names a layer, so it has up to 64 plain letters, digits and `_`",
            );
        }
        let number = groups.iter().position(|known| known == group).unwrap_or(groups.len());
        groups.extend((number == groups.len()).then(|| group.to_owned()));
        self.require(
            table.position.is_some() == table.positions.is_empty(),
            &table.span,
            "a light has a `position` or `positions`",
        )?;
        let mut positions: Vec<_> =
            table.positions.iter().map(|at| Keyed::constant(self.point(at.value, &at.span))).collect();
        positions.extend(table.position.is_some().then(|| self.moving(&table.position, Vec3::ZERO)));
        let look_at = table.look_at.is_some().then(|| self.moving(&table.look_at, Vec3::ZERO));
        self.goes_with(
            &table.look_at,
            "this is where the light itself is",
            look_at.as_ref().is_none_or(|own| !positions.contains(own)),
        );
        Some(LightPlan {
            positions,
            look_at,
            form: forms[kind],
            color: self.tint(&table.color).unwrap_or(Vec3::ONE),
            strength: self.changing(&table.strength, "strength", 0.0..=1e9, 10.0),
            flicker: self.number(&table.flicker, "flicker", 0.0..=1.0).unwrap_or(0.0),
            casts_shadows: table.shadows.unwrap_or(true),
            group: number,
            rig: self.word(&table.rig, "light_rig", rigs),
            links: [self.names(&table.only), self.names(&table.except)],
        })
    }
}
