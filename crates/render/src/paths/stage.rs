//! What every thread shares while a frame is rendered.

use fearless_simd::Level;

use crate::cache::Cache;
use crate::irradiance::Irradiance;
use crate::lamps::Lamps;
use crate::lens::Lens;
use crate::painting::Paintings;
use crate::plate::Subject;
use crate::sampler::Sampler;
use crate::scenery::Ground;
use crate::shape::Placed;
use crate::skin::Skins;
use crate::sky::SunAndSky;
use crate::sprites::DeepShadows;
use crate::trace::{Tracer, World};
use crate::{Lighting, Pass, RenderSettings, Watch};

/// All that has a place is about the lens's position.
#[derive(Clone, Copy)]
pub(crate) struct Stage<'a> {
    pub level: Level,
    /// Its size takes in any overscan.
    pub settings: RenderSettings,
    pub sampler: &'a Sampler,
    pub lens: Lens,
    pub light: SunAndSky<'a>,
    pub lighting: &'a Lighting,
    pub lamps: &'a Lamps,
    pub paintings: &'a Paintings,
    pub ground: Ground,
    pub world: World<'a>,
    /// What scattered paths meet in place of the set, and how far it may stand proud of that.
    pub stand_in: Option<(Placed<'a>, f32)>,
    pub cache: &'a Cache<'a>,
    pub skins: Option<&'a Skins>,
    /// The shadows of sprites.
    pub smoke: Option<&'a DeepShadows>,
    pub irradiance: Option<&'a Irradiance>,
    pub subject: Subject<'a>,
    pub watch: Option<&'a Watch>,
}

impl<'a> Stage<'a> {
    pub fn tracer(&self) -> Tracer<'a> {
        Tracer::new(self.level, self.world, self.cache)
    }

    /// How many light groups are kept apart.
    pub fn groups(&self) -> usize {
        self.watch.filter(|watch| watch.has(Pass::Lights)).map_or(0, |watch| watch.groups.len())
    }

    pub fn denoises_haze(&self) -> bool {
        self.settings.denoise && self.lighting.haze.is_some()
    }

    /// Whether there is any light to draw beside the sun's.
    #[inline(always)]
    pub fn has_lamplight(&self) -> bool {
        !self.lamps.is_empty() || self.light.has_dome()
    }
}
