//! What a shot's frames are delivered as: their passes, their holdouts and their colours.

use walla_base::Place;
use walla_render::{Pass, Watch};

use crate::Name;
use crate::file::RenderTable;
use crate::resolver::Resolver;

const PASSES: [(&str, Pass); 10] = [
    ("Z", Pass::Z),
    ("N", Pass::N),
    ("P", Pass::P),
    ("albedo", Pass::Albedo),
    ("motion", Pass::Motion),
    ("ao", Pass::Ao),
    ("lights", Pass::Lights),
    ("cryptomatte", Pass::Cryptomatte),
    ("deep", Pass::Deep),
    ("effects", Pass::Effects),
];

/// What is written beside the picture, and what is left out of it.
#[derive(Clone, Debug)]
pub struct DeliveryPlan {
    /// The passes.
    pub watch: Watch,
    /// Whether an EXR is in ACEScg.
    pub is_aces: bool,
    /// What is held out.
    pub holdouts: Vec<Name>,
    /// Whether that catches shadows.
    pub catches_shadows: bool,
}

/// What smooths the noise.
#[derive(Clone, Debug)]
pub enum Denoiser {
    /// Open Image Denoise if the machine has it, and otherwise Walla's own.
    Auto,
    /// Walla's own.
    Walla,
    /// Open Image Denoise, as some line asks.
    Oidn(Place),
}

impl Resolver<'_> {
    /// `groups` are the light groups.
    pub fn delivery(&mut self, table: &RenderTable, groups: Vec<String>) -> (DeliveryPlan, Denoiser) {
        let asked: Vec<_> =
            table.passes.iter().filter_map(|name| self.word(&Some(name.clone()), "pass", &PASSES)).collect();
        let passes = PASSES.map(|own| own.1).into_iter().filter(|pass| asked.contains(pass)).collect();
        let ao_reach = self.length(&table.ao_distance, "ao_distance", 1e-3..=1e5).unwrap_or(1.0);
        let place = table.denoiser.as_ref().map_or(Place::default(), |typed| self.sources.place(&typed.span));
        let denoisers = [("auto", Denoiser::Auto), ("walla", Denoiser::Walla), ("oidn", Denoiser::Oidn(place.clone()))];
        let (mut holdouts, catches_shadows) = (self.names(&table.holdouts), table.shadow_catcher == Some(true));
        holdouts.extend((catches_shadows && holdouts.is_empty()).then(|| Name("set".into(), place)));
        let is_aces =
            self.word(&table.color_space, "color_space", &[("linear_srgb", false), ("acescg", true)]).unwrap_or(false);
        self.goes_with(
            &table.pack_lights,
            "`pack_lights` goes with the pass \"effects\"",
            asked.contains(&Pass::Effects),
        );
        let packed = table.pack_lights.as_ref().map(|own| {
            own.each_ref().map(|name| self.one_of(&own.with(name.clone()), "light group", &groups).unwrap_or(0))
        });
        let plan =
            DeliveryPlan { watch: Watch { passes, groups, ao_reach, packed }, is_aces, holdouts, catches_shadows };
        (plan, self.word(&table.denoiser, "denoiser", &denoisers).unwrap_or(Denoiser::Auto))
    }
}
