//! A shot's particles: each effect is a rig, with the shot's own keys over that.

use glam::Vec3;
use walla_base::{Keyed, Place, Random};
use walla_fx::prints::Cover;
use walla_fx::{Appearance, Emitter, Force, Formula, Rig, Timing, Tumble, stock_rigs};
use walla_render::Outline;

use crate::file::{FieldTable, ParticlesTable, ShotFile};
use crate::resolver::Resolver;
use crate::shot::FURTHEST_FRAME;
use crate::values::{At, Maybe, Names, NumberOrFormula, Point};
use crate::{CoverPlan, MeshPlan, Name};

const OUTLINES: [(&str, Outline); 8] = [
    ("puff", Outline::Puff),
    ("glow", Outline::Glow),
    ("shapes", Outline::Shapes),
    ("ring", Outline::Ring),
    ("fireball", Outline::Fireball),
    ("drop", Outline::Drop),
    ("stroke", Outline::Stroke),
    ("ray", Outline::Ray),
];

/// Some footfalls.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Feet {
    /// Those of the agents that an effect is on.
    Riders,
    /// Those in one of the shot's `footprints`, by its index. What they throw up leaves divots there.
    In(usize),
}

/// One entry of `[[particles]]`, or what feet kick up from a cover.
#[derive(Clone, Debug)]
pub struct ParticlesPlan {
    /// What exports call it.
    pub name: String,
    /// How they move and look.
    pub rig: Rig,
    /// What they ride on, unless they stand in the world.
    pub on: Vec<Name>,
    /// The joint of each agent among those.
    pub joint: Option<Name>,
    /// The footfalls that throw them up, if any do.
    pub feet: Option<Feet>,
    /// The mesh that they leave from.
    pub surface: Option<MeshPlan>,
    /// Where it was written.
    pub place: Place,
}

impl Resolver<'_> {
    pub fn particles(&mut self, file: &ShotFile, covers: &[CoverPlan<Cover>], seed: u64) -> Vec<ParticlesPlan> {
        let plan = |name: &str, rig| ParticlesPlan {
            name: name.to_owned(),
            rig,
            on: Vec::new(),
            joint: None,
            feet: None,
            surface: None,
            place: Place::default(),
        };
        let mut rigs: Vec<_> =
            stock_rigs().into_iter().map(|(name, rig)| (format!("stock:{name}"), plan(name, rig))).collect();
        let clods = rigs.iter().find(|own| own.1.name == "clods").map(|own| own.1.clone());
        let kicked = |(at, CoverPlan { cover, place, .. }): (usize, &CoverPlan<Cover>)| {
            let mut own = clods.clone().filter(|_| cover.kicks > 0.0)?;
            let Rig { emitter, appearance } = &mut own.rig;
            emitter.rate = Keyed::constant(emitter.rate.at(0.0) * cover.kicks);
            emitter.position = Keyed::constant(Vec3::Y * (0.7 * cover.depth).max(emitter.extent.y));
            emitter.random = Random::new(seed).named("kicks").with(at as u64);
            appearance.ramp = vec![cover.material.color];
            let name = format!("{}_kicks", cover.material.name);
            Some(ParticlesPlan { name, feet: Some(Feet::In(at)), place: place.clone(), ..own })
        };
        let stock = rigs.len();
        for (name, table) in &file.particle_rig {
            let mut own = self.effect(table, &rigs[..stock]);
            own.name = table.name.as_ref().unwrap_or(name).value.clone();
            rigs.push((name.value.clone(), own));
        }
        let entry = |(table, index): (&At<ParticlesTable>, u64)| {
            let mut own = self.effect(table, &rigs);
            self.require(own.joint.is_none() || !own.on.is_empty(), &table.span, "a `joint` goes with agents as `on`");
            let is_sound = own.feet.is_none() || own.joint.is_none() && !own.on.is_empty();
            self.require(is_sound, &table.span, "`footfalls` goes with agents as `on`, and with no `joint`");
            own.rig.emitter.random = Random::new(seed).named("particles").with(index);
            ParticlesPlan { place: self.sources.place(&table.span), ..own }
        };
        file.particles.iter().zip(0..).map(entry).chain(covers.iter().enumerate().filter_map(kicked)).collect()
    }

    fn effect(&mut self, table: &ParticlesTable, rigs: &[(String, ParticlesPlan)]) -> ParticlesPlan {
        let named: Vec<_> = rigs.iter().map(|(name, rig)| (name.as_str(), rig)).collect();
        let under = self.word(&table.rig, "particle rig", &named).unwrap_or(&rigs[0].1).clone();
        let Rig { emitter, appearance } = under.rig;
        ParticlesPlan {
            name: table.name.as_ref().map_or(under.name, |own| own.value.clone()),
            feet: table.footfalls.as_ref().map_or(under.feet, |own| own.then_some(Feet::Riders)),
            rig: Rig { emitter: self.emitter(table, emitter), appearance: self.appearance(table, appearance) },
            on: table.on.as_ref().map_or(under.on, |typed| self.names(&typed.each())),
            joint: self.names(&table.joint).pop().or(under.joint),
            surface: self.mesh(&table.surface, &table.units, &table.up).or(under.surface),
            place: under.place,
        }
    }

    /// Three lengths in metres, along Walla's axes.
    pub fn lengths(&mut self, typed: &Maybe<Point>) -> Option<Vec3> {
        typed.as_ref().map(|own| self.point(own.value, &own.span))
    }

    fn emitter(&mut self, table: &ParticlesTable, under: Emitter) -> Emitter {
        let (unit, frames) = (self.space.metres_per_unit, -FURTHEST_FRAME..=FURTHEST_FRAME);
        let is_span = |own: &[f64; 2]| own[0] <= own[1] && own.iter().all(|end| frames.contains(end));
        let during = table.during.as_ref().and_then(|own| {
            self.require(is_span(own), &own.span, "`during` is a first and a last frame").map(|()| own.value)
        });
        let is_pulse = |own: &[f32; 2]| (0.01..=1e4).contains(&own[0]) && (0.01..=1.0).contains(&own[1]);
        let cause = "`pulse` is seconds from 0.01, and a share from 0.01 to 1";
        let pulse =
            table.pulse.as_ref().and_then(|own| self.require(is_pulse(own), &own.span, cause).map(|()| own.value));
        let direction = self.lengths(&table.direction).map(Vec3::try_normalize);
        self.goes_with(&table.direction, "`direction` has no length", direction != Some(None));
        let radius = self.length(&table.radius, "radius", 0.0..=1e4).map(Vec3::splat);
        let timing = Timing {
            time: table
                .time
                .is_some()
                .then(|| self.changing(&table.time, "time", -1e7..=1e7, 0.0))
                .or(under.timing.time),
            period: self.number(&table.r#loop, "loop", 1.0..=1e5).or(under.timing.period),
            hold: self.number(&table.hold, "hold", 1..=1000).or(under.timing.hold),
        };
        Emitter {
            position: if table.position.is_some() { self.moving(&table.position, Vec3::ZERO) } else { under.position },
            extent: self.lengths(&table.radii).map(Vec3::abs).or(radius).unwrap_or(under.extent),
            rate: if table.rate.is_some() { self.changing(&table.rate, "rate", 0.0..=1e8, 0.0) } else { under.rate },
            during: during.unwrap_or(under.during),
            pulse: pulse.or(under.pulse),
            life: self.drawn(&table.life, "life", 0.01..=600.0, 1.0).unwrap_or(under.life),
            direction: direction.flatten().unwrap_or(under.direction),
            cone: self.number(&table.cone, "cone", 0.0..=180.0).map_or(under.cone, f32::to_radians),
            speed: self.drawn(&table.speed, "speed", 0.0..=1000.0, unit).unwrap_or(under.speed),
            inherit: self.number(&table.inherit, "inherit", -2.0..=2.0).unwrap_or(under.inherit),
            drag: self.number(&table.drag, "drag", 0.0..=100.0).unwrap_or(under.drag),
            weight: self.number(&table.weight, "weight", -10.0..=10.0).unwrap_or(under.weight),
            billows: self.number(&table.billows, "billows", 0.0..=1e4).unwrap_or(under.billows),
            turbulence: [
                self.length(&table.turbulence, "turbulence", 0.0..=1000.0).unwrap_or(under.turbulence[0]),
                self.length(&table.eddies, "eddies", 0.01..=1e4).unwrap_or(under.turbulence[1]),
            ],
            forces: under
                .forces
                .into_iter()
                .chain(table.field.iter().map(|own| self.field(own)).collect::<Vec<_>>())
                .collect(),
            bounce: self.number(&table.bounce, "bounce", 0.0..=1.0).or(under.bounce),
            timing,
            random: under.random,
        }
    }

    pub fn field(&mut self, table: &FieldTable) -> Force {
        Force {
            position: self.moving(&table.position, Vec3::ZERO),
            radius: self.length(&table.radius, "radius", 0.01..=1e5).unwrap_or(5.0),
            pull: self.length(&table.pull, "pull", -1000.0..=1000.0).unwrap_or(0.0),
            swirl: self.length(&table.swirl, "swirl", -1000.0..=1000.0).unwrap_or(0.0),
            push: self.lengths(&table.push).unwrap_or_default(),
        }
    }

    fn particle_formula(&mut self, typed: &Maybe<NumberOrFormula>) -> Option<Formula> {
        let typed = typed.as_ref()?;
        let text = match &typed.value {
            NumberOrFormula::Number(number) => number.to_string(),
            NumberOrFormula::Formula(text) => text.clone(),
        };
        self.keep(Formula::parse(&text, self.space.metres_per_unit as f32).map_err(Into::into), &typed.span)
    }

    /// Some colours, unless there are none.
    pub fn ramp(&mut self, typed: &Maybe<Names>) -> Option<Vec<Vec3>> {
        Some(typed.as_ref()?.each().iter().filter_map(|own| self.color(own, &own.span)).collect::<Vec<_>>())
            .filter(|all| !all.is_empty())
    }

    fn appearance(&mut self, table: &ParticlesTable, under: Appearance) -> Appearance {
        self.goes_with(&table.cells, "`cells` goes with `texture`", table.texture.is_some());
        let count = |axis: usize| {
            self.number(&table.cells.as_ref().map(|own| own.with(own[axis])), "cells", 1..=16).unwrap_or(1)
        };
        let (cells, outline) = ([0, 1].map(count), self.word(&table.sprite, "sprite", &OUTLINES));
        let (pace, sway) =
            (self.number(&table.tumble, "tumble", 0.0..=100.0), self.length(&table.sway, "sway", 0.0..=100.0));
        let tumble = pace.map(|pace| Tumble { pace, sway: under.tumble.map_or(0.0, |own| own.sway) }).or(under.tumble);
        self.goes_with(&table.sway, "`sway` goes with `tumble`", tumble.is_some());
        Appearance {
            outline: outline.unwrap_or(under.outline),
            image: self.picture(&table.texture).zip(Some(cells)).or(under.image.filter(|_| outline.is_none())),
            size: self.particle_formula(&table.size).unwrap_or(under.size),
            opacity: self.particle_formula(&table.opacity).unwrap_or(under.opacity),
            ramp: self.ramp(&table.color).unwrap_or(under.ramp),
            shade: self.particle_formula(&table.shade).unwrap_or(under.shade),
            glow: self.particle_formula(&table.glow).unwrap_or(under.glow),
            glow_ramp: self.ramp(&table.glow_color).unwrap_or(under.glow_ramp),
            angle: self.particle_formula(&table.angle).unwrap_or(under.angle),
            cell: self.particle_formula(&table.cell).or(under.cell),
            shadow: self.number(&table.shadow, "shadow", 0.0..=4.0).unwrap_or(under.shadow),
            wakes: self.number(&table.wakes, "wakes", 0.0..=4.0).unwrap_or(under.wakes),
            tumble: tumble.map(|own| Tumble { sway: sway.unwrap_or(own.sway), ..own }),
        }
    }
}
