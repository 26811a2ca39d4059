//! How copies move in the wind, and as they are passed: each turns about its origin, by a function of the frame alone.

use std::f32::consts::TAU;
use std::sync::Arc;

use glam::{Quat, Vec3};
use walla_base::{Keyed, Random};
use walla_scene::{Air, Weather, Wind};

use crate::{Instance, Trampling};

/// The wind in which a copy leans by as much as it is said to. Metres a second.
const BREEZE: f32 = 5.0;
/// No gale leans it more than so many times that, nor more than so many radians.
const MOST: [f32; 2] = [3.0, 1.2];
/// How many times a second a plant of one metre swings. It goes with one over the root of the height.
const PACE: f32 = 1.0;
/// Its own swinging along the wind and across it, as shares of its lean, to which eddies add.
const NODS: [f32; 2] = [0.3, 0.22];

/// How the copies of one mesh give to the wind.
#[derive(Clone, Debug)]
pub struct Sway {
    /// The shot's.
    pub weather: Weather,
    /// Radians, in a wind of 5 m/s.
    pub lean: f32,
    /// Of the mesh, in metres.
    pub height: f32,
    /// Whether they are lengths of a vine, which stay joined, and so only twist about their stems.
    pub clings: bool,
    /// Who passes among them.
    pub trampling: Arc<Trampling>,
}

/// That at one moment.
pub struct Swaying<'a> {
    sway: &'a Sway,
    frame: f64,
    pace: f32,
    /// Without eddies, over the last half of a swing. Leaning with each eddy made a plant tremble from frame to frame.
    airs: [Air; 3],
    /// A steady wind that is everywhere as strong as the eddies are. They only set a plant nodding at its own pace.
    stir: Air,
}

impl Sway {
    /// It at a frame, whole or not.
    pub fn at(&self, frame: f64) -> Swaying<'_> {
        let pace = PACE / self.height.max(0.3).sqrt();
        let changed = |change: &dyn Fn(Wind) -> Wind| {
            let still = |wind: &Wind| Wind { turbulence: Keyed::constant(0.0), ..change(wind.clone()) };
            Weather { winds: self.weather.winds.iter().map(still).collect(), ..self.weather.clone() }
        };
        let (smooth, swing) = (changed(&|wind| wind), self.weather.rate.fps() / f64::from(pace));
        let stir = changed(&|wind| {
            let velocity = Keyed::constant(Vec3::X * wind.turbulence.at(frame));
            Wind { velocity, gusts: Keyed::constant(0.0), ..wind }
        });
        let airs = [0.0, 0.2, 0.4].map(|ago| smooth.at(frame - ago * swing));
        Swaying { sway: self, frame, pace, airs, stir: stir.at(frame) }
    }
}

impl Swaying<'_> {
    /// world_from_own of a copy, without its scale.
    pub fn turn(&self, copy: &Instance) -> Quat {
        let (Sway { weather, lean, height, clings, trampling }, stem) = (self.sway, copy.turn * Vec3::Y);
        let crown = copy.position + stem * (0.7 * height * copy.scale);
        let wind = self.airs.iter().map(|air| air.wind(crown)).sum::<Vec3>() / (3.0 * BREEZE);
        // Drag goes with less than the square of the speed, since leaves fold away.
        let drag = wind * wind.length().sqrt() * *lean;
        let key = copy.position.to_array().iter().fold(Random::default(), |key, at| key.with(at.to_bits().into()));
        let [along, across] = [0, 1].map(|way| {
            let pace = self.pace * key.with(way).between(0.75, 1.25);
            (weather.phase(pace, self.frame) + TAU * key.with(way + 2).unit()).sin()
        });
        let stir = self.stir.wind(crown).x / BREEZE * lean;
        let nod = drag * (NODS[0] * along) + stem.cross(drag) * (NODS[1] * across);
        let axis = match clings {
            true => stem * (drag.length() + stir) * (0.6 * along + 0.4 * across),
            false => stem.cross(drag + nod + Vec3::new(along, 0.0, across) * (NODS[0] * stir)),
        };
        let most = (MOST[0] * lean).min(MOST[1]);
        let blown = axis / (1.0 + (axis.length() / most).powi(4)).powf(0.25);
        let (pushed, held) = trampling.lean((copy.position, height * copy.scale), self.frame, weather.rate.fps());
        Quat::from_scaled_axis(blown * (1.0 - held) + stem.cross(pushed)) * copy.turn
    }
}
