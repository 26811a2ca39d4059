//! An emitter's births, and the flights of those over frames.

use rayon::prelude::*;
use walla_base::limits::Limit;
use walla_base::{Random, Result};
use walla_geom::running_areas;

use super::flight::{Flight, Flying};
use super::{Carrier, Emitter, Particle, Surroundings};

/// At about 200 bytes each once they are sprites.
const PARTICLES: Limit = Limit { most: 20_000_000, of: "particles of one effect at once" };
/// The first frame follows each from its birth, and takes about a CPU second for every million of these.
const LIVES: Limit = Limit { most: 300_000_000, of: "seconds in the lives of one effect's particles" };

/// An emitter in its surroundings. It keeps the flights of the last frame, which makes the next quicker and no different.
pub struct Simulation<'a> {
    emitter: &'a Emitter,
    carriers: &'a [Carrier],
    around: Surroundings<'a>,
    /// For each carrier, the running sums of the areas of its surface.
    areas: Vec<Vec<f32>>,
    /// The highest rate, and the frames from one chance of a birth to the next.
    most: f64,
    each: f64,
    /// The chances in a loop. They are a whole number, so that each birth has its twin a period on.
    in_loop: Option<i64>,
    /// In the order of their carriers and numbers.
    flown: Vec<(Chance, Flying)>,
}

/// A carrier's index, and a number in time.
type Chance = (usize, i64);

/// A chance that was taken.
struct Birth {
    key: Random,
    /// Its frame in the first round of a loop, and in its own.
    frames: [f64; 2],
    life: f32,
}

impl<'a> Simulation<'a> {
    /// With an emitter on each carrier.
    pub fn new(emitter: &'a Emitter, carriers: &'a [Carrier], around: Surroundings<'a>) -> Self {
        let most = emitter.rate.keys().iter().map(|key| f64::from(key.1)).fold(0.0, f64::max);
        let each = around.weather.rate.fps() * emitter.pulse.map_or(1.0, |[_, share]| f64::from(share)) / most;
        let in_loop = emitter.timing.period.map(|period| (period / each).round().max(1.0));
        let each = emitter.timing.period.zip(in_loop).map_or(each, |(period, births)| period / births);
        let areas = carriers.iter().map(|own| running_areas(&own.surface)).collect();
        Self { emitter, carriers, around, areas, most, each, in_loop: in_loop.map(|own| own as i64), flown: Vec::new() }
    }

    fn first(&self) -> f64 {
        self.around.weather.frames.first.into()
    }

    /// The frames between which a carrier gives birth.
    fn active(&self, carrier: usize) -> [f64; 2] {
        let (during, present) = (self.emitter.during, self.carriers[carrier].present);
        [during[0].max(present[0]), during[1].min(present[1])]
    }

    /// Those between two frames.
    fn chances(&self, [from, to]: [f64; 2]) -> Result<Vec<Chance>> {
        let numbers = |carrier: usize| {
            let [low, high] = if self.in_loop.is_some() { [from, to] } else { self.active(carrier) };
            let [low, high] = [low.max(from), high.min(to)];
            let [first, last] = [low, high].map(|end| ((end - self.first()) / self.each).floor() as i64);
            if self.most > 0.0 && low <= high { first..last + 1 } else { 0..0 }
        };
        let count: f64 = (0..self.carriers.len()).map(numbers).map(|own| (own.end - own.start) as f64).sum();
        PARTICLES.check(count as u64)?;
        LIVES.check((count * self.emitter.life.high) as u64)?;
        Ok((0..self.carriers.len()).flat_map(|carrier| numbers(carrier).map(move |own| (carrier, own))).collect())
    }

    fn birth(&self, (carrier, number): Chance) -> Option<Birth> {
        let (emitter, own) = (self.emitter, self.in_loop.map_or(number, |births| number.rem_euclid(births)));
        let (of_carrier, [low, high]) = (emitter.random.with(carrier as u64), self.active(carrier));
        let key = of_carrier.with(own as u64);
        let frames = [own, number].map(|number| self.first() + (number as f64 + f64::from(key.unit())) * self.each);
        let is_puffing = |[apart, share]: [f32; 2]| {
            let beat = frames[0] / self.around.weather.rate.fps() / f64::from(apart) + f64::from(of_carrier.unit());
            beat.rem_euclid(1.0) < f64::from(share)
        };
        let is_due = (low..=high).contains(&frames[0])
            && emitter.pulse.is_none_or(is_puffing)
            && f64::from(key.with(2).unit()) * self.most < f64::from(emitter.rate.at(frames[0]));
        is_due.then(|| Birth { key, frames, life: emitter.life.draw(key.with(1)) as f32 })
    }

    /// For those that are born and live between two frames.
    fn flight(&self, frames: [f64; 2]) -> Flight<'a> {
        let fps = self.around.weather.rate.fps();
        let looped = |period: f64| [self.first(), self.first() + period + self.emitter.life.high * fps];
        Flight::new(self.emitter, self.around, self.emitter.timing.period.map_or(frames, looped))
    }

    fn launch(&self, flight: &Flight, (carrier, number): Chance, birth: &Birth) -> Flying {
        let serial =
            number.wrapping_mul(self.carriers.len() as i64).wrapping_add(carrier as i64) as u32 & u32::MAX >> 1;
        let keys = [birth.key, self.emitter.random.named("billow").with(carrier as u64)];
        flight.born((&self.carriers[carrier], &self.areas[carrier]), birth.frames[0], keys, (birth.life, serial))
    }

    /// Those that are alive at a frame of the effect's own.
    pub fn at(&mut self, frame: f64) -> Result<Vec<Particle>> {
        let fps = self.around.weather.rate.fps();
        let span = [frame - self.emitter.life.high * fps, frame];
        let flight = self.flight(span);
        let one = |chance: Chance| {
            let birth = self.birth(chance)?;
            let age = Some(((frame - birth.frames[1]) / fps) as f32).filter(|age| (0.0..birth.life).contains(age))?;
            let kept = self.flown.binary_search_by_key(&chance, |own| own.0).ok().map(|at| self.flown[at].1);
            let mut own =
                kept.filter(|own| own.last.age <= age).unwrap_or_else(|| self.launch(&flight, chance, &birth));
            let now = flight.follow(&mut own, age);
            now.position.is_finite().then_some(((chance, own), now))
        };
        let (flown, all) = self.chances(span)?.into_par_iter().filter_map(one).unzip();
        self.flown = flown;
        Ok(all)
    }

    /// Those that are born between two frames and come to rest, as they do so, with the frames at which they do.
    pub fn landings(&self, [from, to]: [f64; 2]) -> Result<Vec<(f64, Particle)>> {
        let fps = self.around.weather.rate.fps();
        let flight = self.flight([from, to + self.emitter.life.high * fps]);
        let one = |chance: Chance| {
            let birth = self.birth(chance)?;
            let own = flight.follow(&mut self.launch(&flight, chance, &birth), birth.life);
            own.rest.map(|(age, _)| (birth.frames[1] + f64::from(age) * fps, Particle { age, ..own }))
        };
        Ok(self.chances([from, to])?.into_par_iter().filter_map(one).collect())
    }
}
