//! Wind and gravity, which all that swings or falls shares.

use std::f64::consts::TAU;

use glam::Vec3;
use walla_base::math::ease_between;
use walla_base::{FrameRange, FrameRate, Keyed, Random};

/// The lengths of the waves that make gusts, over a wind's `size`, and of those that make eddies.
const GUSTS: [f32; 3] = [1.0, 0.57, 2.3];
const EDDIES: [f32; 6] = [0.41, 0.26, 0.17, 0.11, 0.07, 0.045];
/// Gusts and eddies drift at least this fast, so that they change in still air too. Metres a second.
const LEAST_DRIFT: f32 = 0.8;

/// One wind.
#[derive(Clone, Debug, PartialEq)]
pub struct Wind {
    /// Metres a second.
    pub velocity: Keyed<Vec3>,
    /// How much stronger and weaker its gusts make it, from 0 to 1.
    pub gusts: Keyed<f32>,
    /// The speed of its eddies. Metres a second.
    pub turbulence: Keyed<f32>,
    /// From one gust to the next. Metres.
    pub size: f32,
    /// Its middle, and how far from there it has died away, unless it is everywhere.
    pub within: Option<(Keyed<Vec3>, Keyed<f32>)>,
}

/// What acts on everything in a shot.
#[derive(Clone, Debug, PartialEq)]
pub struct Weather {
    /// They add up.
    pub winds: Vec<Wind>,
    /// Metres a second squared.
    pub gravity: Keyed<Vec3>,
    /// The shot's.
    pub rate: FrameRate,
    /// The same.
    pub frames: FrameRange,
    /// How many frames things swing for before they are seen.
    pub preroll: u32,
    /// Whether the frame after the last is the first again.
    pub is_looped: bool,
}

/// A plane wave at one moment.
#[derive(Clone, Copy)]
struct Wave {
    /// Radians a metre.
    number: Vec3,
    phase: f32,
    /// What it adds at its crest.
    crest: Vec3,
}

/// One wind at one moment.
#[derive(Clone)]
struct Blow {
    steady: Vec3,
    waves: Vec<Wave>,
    within: Option<(Vec3, f32)>,
}

/// The weather at one moment.
#[derive(Clone)]
pub struct Air {
    /// Metres a second squared.
    pub gravity: Vec3,
    blows: Vec<Blow>,
}

impl Weather {
    /// The Earth's. Metres a second squared.
    pub const GRAVITY: f32 = 9.81;

    /// No wind, on Earth.
    pub fn calm(rate: FrameRate, frames: FrameRange) -> Self {
        let (gravity, preroll) = (Keyed::constant(Vec3::NEG_Y * Self::GRAVITY), rate.fps().round() as u32);
        Self { winds: Vec::new(), gravity, rate, frames, preroll, is_looped: false }
    }

    /// The angle at a frame of something that goes round about so many times a second: whole times, in a loop.
    pub fn phase(&self, frequency: f32, frame: f64) -> f32 {
        let (each_frame, length) = (f64::from(frequency) / self.rate.fps(), self.frames.count() as f64);
        let each_frame = if self.is_looped { (each_frame * length).round().max(1.0) / length } else { each_frame };
        (TAU * (each_frame * (frame - f64::from(self.frames.first))).rem_euclid(1.0)) as f32
    }

    /// It at a frame, whole or not.
    pub fn at(&self, frame: f64) -> Air {
        let blows = self.winds.iter().zip(0..).map(|(wind, index)| self.blow(wind, Random::new(index), frame));
        Air { gravity: self.gravity.at(frame), blows: blows.collect() }
    }

    fn blow(&self, wind: &Wind, random: Random, frame: f64) -> Blow {
        // Waves keep the pace of the strongest key. One that followed the keys would race whenever they changed.
        let keys = wind.velocity.keys().iter().map(|key| key.1);
        let strongest = keys.max_by(|a, b| a.length().total_cmp(&b.length())).unwrap_or_default();
        let (way, drift) = (strongest.normalize_or(Vec3::X), strongest.length().max(LEAST_DRIFT));
        let (steady, gusts, eddies) = (wind.velocity.at(frame), wind.gusts.at(frame), wind.turbulence.at(frame));
        let any = |random: Random| Vec3::from([0, 1, 2].map(|axis| random.with(axis).between(-1.0, 1.0)));
        let wave = |random: Random, length: f32, askew: f32, crest: &dyn Fn(Vec3) -> Vec3| {
            let (travel, length) = ((way + any(random) * askew).normalize_or(way), length * wind.size);
            let phase = 6.0 * random.unit() - self.phase(drift * travel.dot(way).max(0.4) / length, frame);
            Wave { number: travel * (TAU as f32 / length), phase, crest: crest(travel) }
        };
        let gust = |(&length, at): (&f32, u64)| wave(random.with(at), length, 0.45, &|_| steady * (0.45 * gusts));
        // A wave that moves air across its own travel neither piles it up nor thins it.
        let eddy = |(&length, at): (&f32, u64)| {
            let crest = |travel: Vec3| travel.cross(any(random.with(at + 100))).normalize_or_zero() * (0.58 * eddies);
            wave(random.with(at), length, 1.5, &crest)
        };
        let waves = GUSTS.iter().zip(0..).map(gust).chain(EDDIES.iter().zip(10..).map(eddy));
        let within = wind.within.as_ref().map(|(middle, radius)| (middle.at(frame), radius.at(frame)));
        Blow { steady, waves: waves.filter(|wave| wave.crest != Vec3::ZERO).collect(), within }
    }
}

impl Air {
    /// The wind at a point. Metres a second.
    pub fn wind(&self, point: Vec3) -> Vec3 {
        let of = |Blow { steady, waves, within }: &Blow| {
            let share = within.map_or(1.0, |(middle, reach)| ease_between(reach, 0.4 * reach, middle.distance(point)));
            let add = |all: Vec3, wave: &Wave| all + wave.crest * libm::sinf(wave.number.dot(point) + wave.phase);
            if share > 0.0 { waves.iter().fold(*steady, add) * share } else { Vec3::ZERO }
        };
        self.blows.iter().map(of).sum()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn weather(gusts: f32, turbulence: f32) -> Weather {
        let (gusts, turbulence) = (Keyed::constant(gusts), Keyed::constant(turbulence));
        let wind = Wind { velocity: Keyed::constant(Vec3::X * 5.0), gusts, turbulence, size: 10.0, within: None };
        Weather { winds: vec![wind], ..Weather::calm(FrameRate::FILM, FrameRange { first: 1, last: 96 }) }
    }

    #[test]
    fn gusts_travel_at_the_speed_of_the_wind() {
        let (weather, point) = (weather(0.8, 0.0), Vec3::new(3.0, 1.0, 2.0));
        let [now, later] = [10.0, 22.0].map(|frame| weather.at(frame));
        assert!(now.wind(point).distance(later.wind(point + Vec3::X * 2.5)) < 1e-3);
        assert!(now.wind(point).distance(later.wind(point)) > 0.1);
    }

    #[test]
    fn eddies_have_no_divergence() {
        let (air, point) = (weather(0.0, 2.0).at(7.0), Vec3::new(0.3, 1.0, 0.2));
        let slope = |axis: Vec3| (air.wind(point + axis * 1e-3) - air.wind(point - axis * 1e-3)).dot(axis) / 2e-3;
        let slopes = Vec3::AXES.map(slope);
        assert!(slopes.iter().sum::<f32>().abs() < 0.01 && slopes.iter().any(|slope| slope.abs() > 0.5));
    }

    #[test]
    fn a_looped_wind_comes_round() {
        let weather = Weather { is_looped: true, ..weather(0.8, 2.0) };
        assert!(weather.at(1.0).wind(Vec3::ONE).distance(weather.at(97.0).wind(Vec3::ONE)) < 1e-3);
    }
}
