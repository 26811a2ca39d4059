//! A shot's snow, its rain and its brushwork.

use glam::Vec3;
use walla_base::limits::Limit;
use walla_base::{Keyed, Random};
use walla_fx::prints::Cover;
use walla_fx::{Drops, Fall, Void};
use walla_render::Brushwork;
use walla_scene::Weather;

use crate::file::{FallTable, ShotFile, StrokesTable};
use crate::resolver::Resolver;
use crate::{CoverPlan, ParticlesPlan};

/// A view holds about a twentieth of them, and takes a CPU second or two for each million.
const FLAKES: Limit = Limit { most: 1_000_000_000, of: "flakes or drops within `range` of the camera" };

/// All that a shot has as sprites.
#[derive(Clone, Debug, Default)]
pub struct EffectsPlan {
    /// Its particles.
    pub particles: Vec<ParticlesPlan>,
    /// Its spills, which have spray.
    pub spills: Vec<crate::SpillPlan>,
    /// Its snow and its rain.
    pub falls: Vec<Fall>,
    /// Those of them that USD gets: each one's name, its index, and how near the camera.
    pub exported_falls: Vec<(&'static str, usize, f32)>,
    /// If it rains: the drops on agents, and how wet things are.
    pub soaking: Option<(Drops, Keyed<f32>)>,
    /// How it is repainted.
    pub brushwork: Option<Brushwork>,
}

impl EffectsPlan {
    /// Whether it has none.
    pub fn is_empty(&self) -> bool {
        self.particles.is_empty() && self.spills.is_empty() && self.falls.is_empty() && self.brushwork.is_none()
    }
}

impl Resolver<'_> {
    pub fn effects(
        &mut self,
        file: &ShotFile,
        (weather, covers): (&Weather, &[CoverPlan<Cover>]),
        seed: u64,
    ) -> EffectsPlan {
        let mean = |keys: &[(f64, Vec3)]| keys.iter().map(|key| key.1).sum::<Vec3>() / keys.len() as f32;
        let wind = weather.winds.iter().filter(|own| own.within.is_none()).map(|own| mean(own.velocity.keys())).sum();
        let falls = [(&file.snow, false), (&file.rain, true)]
            .into_iter()
            .filter_map(|(table, is_rain)| Some((table.as_ref()?, is_rain)));
        let exported = |(at, (table, is_rain)): (usize, (&FallTable, bool))| {
            Some((
                if is_rain { "rain" } else { "snow" },
                at,
                self.length(&table.export_range, "export_range", 1.0..=50.0)?,
            ))
        };
        let exported_falls = falls.clone().enumerate().filter_map(exported).collect();
        let falls = falls.map(|(table, is_rain)| {
            self.fall(table, (is_rain, wind), Random::new(seed).named("fall").with(is_rain.into()))
        });
        let falls = falls.collect();
        let soaking = file.rain.as_ref().map(|table| {
            let density = self.number(&table.drops, "drops", 0.0..=20_000.0).unwrap_or(500.0);
            (Drops { density, size: 0.0045, reach: 7.0 }, self.changing(&table.wet, "wet", 0.0..=1.0, 0.8))
        });
        EffectsPlan {
            particles: self.particles(file, covers, seed),
            exported_falls,
            spills: self.spills(file, weather, seed),
            falls,
            soaking,
            brushwork: file.strokes.as_ref().map(|table| self.brushwork(table)),
        }
    }

    fn fall(&mut self, table: &FallTable, (is_rain, wind): (bool, Vec3), random: Random) -> Fall {
        let usual = |snow: f32, rain: f32| if is_rain { rain } else { snow };
        self.goes_with(&table.splashes, "only rain has `splashes`", is_rain);
        self.goes_with(&table.drops, "only rain has `drops`", is_rain);
        self.goes_with(&table.wet, "only rain makes things `wet`", is_rain);
        let void = |own: &crate::values::At<crate::file::VoidTable>| Void {
            position: self.moving(&own.position, Vec3::ZERO),
            radii: self.lengths(&own.radii).map_or(Vec3::ONE, |radii| radii.abs().max(Vec3::splat(1e-3))),
        };
        let fall = Fall {
            voids: table.void.iter().map(void).collect(),
            density: self.changing(&table.density, "density", 0.0..=20_000.0, usual(30.0, 40.0)),
            size: self.length(&table.size, "size", 1e-4..=0.5).unwrap_or(usual(0.009, 0.003)),
            speed: self.length(&table.speed, "speed", 0.0..=100.0).unwrap_or(usual(1.0, 8.0)),
            wind: self.lengths(&table.wind).unwrap_or(wind),
            turbulence: self.length(&table.turbulence, "turbulence", 0.0..=3.0).unwrap_or(usual(0.3, 0.05)),
            range: self.length(&table.range, "range", 1.0..=200.0).unwrap_or(25.0),
            follow: self.number(&table.follow, "follow", 0.0..=1.0).unwrap_or(0.0),
            color: self.tint(&table.color).unwrap_or(Vec3::splat(0.95)),
            opacity: self.number(&table.opacity, "opacity", 0.0..=1.0).unwrap_or(usual(1.0, 0.6)),
            wakes: self.number(&table.wakes, "wakes", 0.0..=4.0).unwrap_or(usual(1.0, 0.0)),
            splashes: self.number(&table.splashes, "splashes", 0.0..=10.0).unwrap_or(usual(0.0, 1.0)),
            random,
        };
        let blamed = table.range.as_ref().map(|own| &own.span).or(table.density.as_ref().map(|own| &own.span));
        if let Some(span) = blamed {
            self.keep(FLAKES.check(fall.count()), span);
        }
        fall
    }

    fn brushwork(&mut self, table: &StrokesTable) -> Brushwork {
        let size = self.number(&table.size, "size", 0.05..=20.0).unwrap_or(1.0);
        Brushwork {
            size: size / 100.0,
            fine_size: self.number(&table.fine_size, "fine_size", 0.02..=20.0).unwrap_or(0.4 * size) / 100.0,
            variation: self.number(&table.variation, "variation", 0.0..=1.0).unwrap_or(0.25),
            amount: self.number(&table.amount, "amount", 0.0..=1.0).unwrap_or(1.0),
        }
    }
}
