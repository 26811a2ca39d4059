//! How a picture is made.

use walla_base::{Diagnostic, Result, limits};

use crate::detail::MOST_STEPS;

/// Samples are numbered within a tile in 32 bits.
const MOST_SAMPLES: u32 = 1 << 20;
const MOST_BOUNCES: u32 = 256;
/// The longest side of a draft, in pixels.
const DRAFT_SIDE: u32 = 640;

/// How a picture is made.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct RenderSettings {
    /// Width and height in pixels.
    pub size: [u32; 2],
    /// Light paths for each pixel.
    pub samples: u32,
    /// How often light may bounce on its way to a surface that the camera sees. At 0 only the sun and sky light it.
    pub bounces: u32,
    /// Whether to smooth the noise of sky light and bounce light.
    pub denoise: bool,
    /// Whether Open Image Denoise does that.
    pub uses_oidn: bool,
    /// The most steps of subdivision that an agent near the camera gets.
    pub subdivide: u8,
    /// How long the shutter is open, in frames, centred on the frame. At 0 nothing blurs.
    pub shutter: f32,
    /// Stops by which the picture is brightened.
    pub exposure: f32,
    /// Bytes of deformed geometry to keep. Less costs time, and never changes a pixel.
    pub geometry_budget: usize,
    /// How far a level of detail may stray, in pixels. At 0 every agent has full detail.
    pub detail: f32,
    /// After 16 samples, a pixel gets no more once its error is under this share of white. At 0 all get every sample.
    pub noise: f32,
    /// Whether agents have the colours of their levels of detail.
    pub shows_levels: bool,
    /// Chooses the noise, which is the same on every frame.
    pub seed: u64,
}

impl Default for RenderSettings {
    fn default() -> Self {
        Self {
            size: [1280, 720],
            samples: 16,
            bounces: 4,
            denoise: true,
            uses_oidn: false,
            subdivide: 0,
            shutter: 0.5,
            exposure: 0.0,
            geometry_budget: 256 << 20,
            detail: 0.25,
            noise: 0.004,
            shows_levels: false,
            seed: 0,
        }
    }
}

impl RenderSettings {
    /// The same picture sooner: small, with few samples, and denoised.
    #[must_use]
    pub fn draft(self) -> Self {
        let longest = u64::from(self.size[0].max(self.size[1]).max(DRAFT_SIDE));
        Self {
            size: self
                .size
                .map(|side| ((u64::from(side) * u64::from(DRAFT_SIDE) + longest / 2) / longest).max(1) as u32),
            samples: self.samples.min(2),
            bounces: self.bounces.min(2),
            denoise: true,
            uses_oidn: false,
            ..self
        }
    }

    /// Fails if a setting is out of its range. The caller adds the place.
    pub fn check(&self) -> Result<()> {
        self.size.iter().try_for_each(|&side| limits::IMAGE_SIDE.check(side.into()))?;
        let rules = [
            (!self.size.contains(&0), "`size` must be at least one pixel each way".into()),
            ((1..=MOST_SAMPLES).contains(&self.samples), format!("`samples` must be from 1 to {MOST_SAMPLES}")),
            (self.bounces <= MOST_BOUNCES, format!("`bounces` must be from 0 to {MOST_BOUNCES}")),
            ((0.0..=2.0).contains(&self.shutter), "`shutter` must be from 0 to 2 frames".into()),
            ((-32.0..=32.0).contains(&self.exposure), "`exposure` must be from -32 to 32 stops".into()),
            ((0.0..f32::INFINITY).contains(&self.detail), "`detail` must be 0 pixels or more".into()),
            (self.subdivide <= MOST_STEPS, format!("`subdivide` must be from 0 to {MOST_STEPS}")),
            ((0.0..=1.0).contains(&self.noise), "`noise` must be from 0 to 1".into()),
        ];
        rules.into_iter().find(|rule| !rule.0).map_or(Ok(()), |(_, cause)| Err(Diagnostic::error(cause).into()))
    }
}
