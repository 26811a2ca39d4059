//! Finds who is near whom, in a grid that wraps round so that it serves a world of any size.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, f32x16};
use glam::{Vec2, Vec3};
use walla_base::math::{direction_of, plan};
use walla_crowd::Beat;

use crate::body::{STANDARD_WIDTH, gap_between};
use crate::impasse::Bearing;
use crate::walker::{Presence, Walker};

/// Agents look this far for each other. Metres.
const REACH: f32 = 3.2;
/// Agents that are further apart in height are on different floors. Metres.
const FLOOR_GAP: f32 = 1.6;
/// Someone matters who would pass within this many metres, and this many more for each second until then.
const PASSING: (f32, f32) = (1.0, 0.45);
/// How far others can tell what someone is about to do, from 0 to 1.
const FORESIGHT: f32 = 0.4;
/// No agent minds more than this many.
const MOST: usize = 16;
/// Agents that are looked at together.
const LANES: usize = 16;

/// An agent as another sees it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Neighbour {
    /// From the one who looks. Between long bodies, from the nearest point of one's core to that of the other's.
    pub position: Vec2,
    /// Between how it moves and how it is about to.
    pub velocity: Vec2,
    pub girth: f32,
    /// Where it is among everyone.
    pub place: u32,
}

/// What others can tell of an agent.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Sign {
    pub agent: u32,
    pub group: u32,
    pub bearing: Bearing,
    /// The label of its cue, and when that began.
    pub label: Option<u16>,
    pub since: Beat,
    /// Whether it will get out of nobody's way.
    pub is_heedless: bool,
}

/// An agent, wherever it is.
pub(crate) struct Glimpse<'a> {
    pub position: Vec3,
    pub velocity: Vec2,
    pub sign: &'a Sign,
}

/// A label among those that a cell may hold.
pub(crate) fn label_bit(label: u16) -> u64 {
    1 << (label % 64)
}

/// Everyone, as they were after the last step.
#[derive(Default)]
pub(crate) struct Neighbours {
    /// Cells along a side: a power of two.
    side: u32,
    cell: f32,
    /// Where each cell's agents begin in the columns, and then the end.
    starts: Vec<u32>,
    /// The labels in each cell.
    labels: Vec<u64>,
    /// Each agent's place in the columns, or `ABSENT`.
    places: Vec<u32>,
    /// The position's x, y and z, the velocity's x and z, and the girth of a disc round the whole body. Each ends in a
    /// spare run of lanes.
    columns: [Vec<f32>; 6],
    /// Beside the columns.
    signs: Vec<Sign>,
    /// The same, if any body is long: its core's middle from its root, half of that core, and its girth.
    cores: Vec<(Vec2, Vec2, f32)>,
    has_heedless: bool,
}

const ABSENT: u32 = u32::MAX;

impl Walker {
    fn outer_girth(&self) -> f32 {
        self.build.girth + 2.0 * (self.build.reach + self.build.lead.abs()) / STANDARD_WIDTH
    }
}

impl Neighbours {
    #[inline]
    fn cell_of(&self, point: Vec2) -> [u32; 2] {
        // Truncation after a large shift rounds down without a call into the C library.
        point.to_array().map(|metres| (f64::from(metres / self.cell) + 1e9) as u32)
    }

    #[inline]
    fn slot(&self, x: u32, z: u32) -> usize {
        ((z & (self.side - 1)) * self.side + (x & (self.side - 1))) as usize
    }

    pub fn rebuild(&mut self, walkers: &[Walker]) {
        if self.places.len() != walkers.len() {
            self.side = (walkers.len() as u32).isqrt().next_power_of_two().clamp(4, 4096);
            let reach =
                |walker: &Walker| REACH * walker.build.girth + 2.0 * (walker.build.reach + walker.build.lead.abs());
            self.cell = walkers.iter().map(reach).fold(REACH, f32::max);
            self.columns.iter_mut().for_each(|column| column.resize(walkers.len() + LANES, 0.0));
            self.signs.resize(walkers.len(), Sign::default());
            self.has_heedless = walkers.iter().any(|walker| walker.pin.is_some());
            let is_any_long = walkers.iter().any(|walker| walker.build.reach > 0.0);
            self.cores.resize(if is_any_long { walkers.len() } else { 0 }, Default::default());
        }
        let mut places = std::mem::take(&mut self.places);
        let slot = |walker: &Walker| {
            let [x, z] = self.cell_of(walker.position());
            if walker.presence == Presence::Here { self.slot(x, z) as u32 } else { ABSENT }
        };
        places.clear();
        places.extend(walkers.iter().map(slot));
        self.starts.clear();
        self.starts.resize((self.side * self.side) as usize + 1, 0);
        self.labels.clear();
        self.labels.resize(self.starts.len(), 0);
        places.iter().filter(|&&slot| slot != ABSENT).for_each(|&slot| self.starts[slot as usize] += 1);
        (1..self.starts.len()).for_each(|slot| self.starts[slot] += self.starts[slot - 1]);
        for (walker, place) in walkers.iter().zip(&mut places).filter(|(_, place)| **place != ABSENT) {
            let (slot, sign) = (*place as usize, walker.sign());
            self.labels[slot] |= sign.label.map_or(0, label_bit);
            self.starts[slot] -= 1;
            *place = self.starts[slot];
            let (at, velocity) = (walker.in_grid(), walker.velocity.lerp(walker.intent(), FORESIGHT));
            self.signs[*place as usize] = sign;
            let values = [at.x, at.y, at.z, velocity.x, velocity.y, walker.outer_girth()];
            self.columns.iter_mut().zip(values).for_each(|(column, value)| column[*place as usize] = value);
            if let Some(core) = self.cores.get_mut(*place as usize) {
                let facing = direction_of(walker.heading);
                *core = (facing * walker.build.lead, facing * walker.build.reach, walker.build.girth);
            }
        }
        self.places = places;
    }

    pub fn sign(&self, of: &Neighbour) -> &Sign {
        &self.signs[of.place as usize]
    }

    /// From a long body's core to a neighbour's, if it turned to the left by an angle, and both went on for some seconds.
    pub fn gap_to(&self, walker: &Walker, other: &Neighbour, turn: f32, seconds: f32) -> Vec2 {
        let (seen, core) = (self.at(other.place as usize), self.cores[other.place as usize]);
        let facing = direction_of(walker.heading + turn);
        let offset = plan(seen.position) - walker.position() + (seen.velocity - walker.velocity) * seconds;
        gap_between(facing * walker.build.reach, offset + core.0 - facing * walker.build.lead, core.1)
    }

    fn at(&self, place: usize) -> Glimpse<'_> {
        let [x, y, z, along_x, along_z] = [0, 1, 2, 3, 4].map(|column| self.columns[column][place]);
        Glimpse { position: Vec3::new(x, y, z), velocity: Vec2::new(along_x, along_z), sign: &self.signs[place] }
    }

    /// None for an agent that is not there.
    pub fn glimpse(&self, agent: u32) -> Option<Glimpse<'_>> {
        self.places.get(agent as usize).filter(|&&place| place != ABSENT).map(|&place| self.at(place as usize))
    }

    /// Visits those within some metres of a point until `visit` is true. Unless `labels` has every bit, it passes by
    /// the cells that hold none of those.
    pub fn each_within(&self, point: Vec3, radius: f32, labels: u64, mut visit: impl FnMut(&Glimpse) -> bool) {
        let [low, high] = [-radius, radius].map(|side| self.cell_of(plan(point) + side.clamp(-1e6, 1e6)));
        let along = |axis: usize| {
            (0..=high[axis].wrapping_sub(low[axis]).min(self.side - 1)).map(move |at| low[axis].wrapping_add(at))
        };
        let slots = along(1).flat_map(|z| along(0).map(move |x| self.slot(x, z)));
        let wanted = slots.filter(|&slot| labels == u64::MAX || self.labels[slot] & labels != 0);
        let all = wanted.flat_map(|slot| self.starts[slot]..self.starts[slot + 1]).map(|place| self.at(place as usize));
        all.filter(|other| other.position.distance_squared(point) <= radius * radius).any(|other| visit(&other));
    }

    /// Sets `near` to those whom an agent has to mind, and gives how many are in the nine cells around it.
    pub fn around(&self, level: Level, walker: &Walker, near: &mut Vec<Neighbour>) -> usize {
        let mut count = 0;
        let ([x, z], own) = (self.cell_of(walker.position()), self.places[walker.agent as usize] as usize);
        near.clear();
        dispatch!(level, simd => {
            for row in [z.wrapping_sub(1), z, z.wrapping_add(1)] {
                let [left, middle, right] = [x.wrapping_sub(1), x, x.wrapping_add(1)].map(|x| self.slot(x, row));
                // The three cells are one run, but where the grid wraps.
                let runs = match (left < middle, middle < right) {
                    (true, true) => [left..right + 1, 0..0],
                    (true, false) => [left..middle + 1, right..right + 1],
                    (false, _) => [left..left + 1, middle..right + 1],
                };
                for run in runs {
                    let (start, end) = (self.starts[run.start] as usize, self.starts[run.end] as usize);
                    count += end - start;
                    for first in (start..end).step_by(LANES) {
                        let mut found = self.relevant(simd, first, walker) & ((1 << (end - first).min(LANES)) - 1);
                        while found != 0 {
                            let at = first + found.trailing_zeros() as usize;
                            near.extend((at != own).then(|| self.seen(at, own, walker)));
                            found &= found - 1;
                        }
                    }
                }
            }
        });
        if near.len() > MOST {
            near.sort_by_key(|other| other.position.length_squared().to_bits());
            near.truncate(MOST);
        }
        count
    }

    /// A bit for each of the agents from `first` on who may come near a walker.
    #[inline(always)]
    fn relevant<S: Simd>(&self, simd: S, first: usize, walker: &Walker) -> u64 {
        let (here, own) = (walker.in_grid(), walker.velocity.lerp(walker.wish, 0.5));
        let (x, y, z) = (
            self.lanes(simd, 0, first) - here.x,
            self.lanes(simd, 1, first) - here.y,
            self.lanes(simd, 2, first) - here.z,
        );
        let (closing_x, closing_z) = (own.x - self.lanes(simd, 3, first), own.y - self.lanes(simd, 4, first));
        let time = ((x * closing_x + z * closing_z) / (closing_x * closing_x + closing_z * closing_z + 0.3)).max(0.0);
        let (gap_x, gap_z) = (x - closing_x * time, z - closing_z * time);
        let room = (self.lanes(simd, 5, first) + walker.outer_girth()) * (0.5 * PASSING.0) + time * PASSING.1;
        let is_near = (x * x + z * z).simd_lt(self.cell * self.cell) & y.abs().simd_lt(FLOOR_GAP);
        (is_near & (gap_x * gap_x + gap_z * gap_z).simd_lt(room * room)).to_bitmask()
    }

    #[inline(always)]
    fn lanes<S: Simd>(&self, simd: S, column: usize, first: usize) -> f32x16<S> {
        f32x16::from_slice(simd, &self.columns[column][first..first + LANES])
    }

    #[inline(always)]
    fn seen(&self, at: usize, own: usize, walker: &Walker) -> Neighbour {
        let [x, _, z, along_x, along_z, girth] = &self.columns;
        let (mut position, mut girth) = (Vec2::new(x[at], z[at]) - walker.position(), girth[at]);
        if let (Some(own), Some(other)) = (self.cores.get(own), self.cores.get(at)) {
            (position, girth) = (gap_between(own.1, position + other.0 - own.0, other.1), other.2);
        }
        // Whoever will not do their half of a dodge is given a wider berth.
        let girth = if self.has_heedless && self.signs[at].is_heedless { 1.4 * girth } else { girth };
        Neighbour { position, velocity: Vec2::new(along_x[at], along_z[at]), girth, place: at as u32 }
    }
}

impl Walker {
    #[inline]
    fn sign(&self) -> Sign {
        let (label, since) = match &self.escape {
            Some(escape) if escape.is_from_hazard => (Some(0), escape.began),
            _ => (self.cue.label, self.cue.began),
        };
        Sign {
            agent: self.agent,
            group: self.group,
            bearing: self.impasse.bearing,
            label,
            since,
            is_heedless: self.pin.is_some(),
        }
    }
}

#[cfg(test)]
mod tests {
    use walla_base::{Random, simd};

    use super::*;

    #[test]
    fn the_grid_finds_whom_a_look_at_everyone_does() {
        // Few agents make a small grid, which these spread over several times.
        let walker = |agent: u32| {
            let random = Random::new(agent.into());
            let mut walker = Walker { agent, ..Walker::default() };
            let draw = |at: u64, most: f32| random.with(at).between(-most, most);
            walker.spot.position = Vec3::new(draw(0, 30.0), draw(1, 1.0), draw(2, 4.0));
            walker.velocity = Vec2::new(draw(3, 1.5), draw(4, 1.5));
            walker.wish = walker.velocity;
            walker
        };
        let (walkers, mut grid): (Vec<_>, _) = ((0..200).map(walker).collect(), Neighbours::default());
        grid.rebuild(&walkers);
        let mut total = 0;
        for (own, (_, level)) in walkers.iter().zip(simd::levels().into_iter().cycle()) {
            let matters = |other: &&Walker| {
                let (offset, closing) = (other.position() - own.position(), own.velocity - other.velocity);
                let time = (offset.dot(closing) / (closing.length_squared() + 0.3)).max(0.0);
                (1e-6..REACH).contains(&offset.length())
                    && (other.spot.position.y - own.spot.position.y).abs() < FLOOR_GAP
                    && (offset - closing * time).length() < PASSING.0 + PASSING.1 * time
            };
            let mut wanted: Vec<_> =
                walkers.iter().filter(matters).map(|other| (other.position() - own.position()).x.to_bits()).collect();
            let mut near = Vec::new();
            grid.around(level, own, &mut near);
            let mut found: Vec<_> = near.iter().map(|other| other.position.x.to_bits()).collect();
            wanted.sort_unstable();
            found.sort_unstable();
            assert_eq!(found, wanted);
            total += found.len();
        }
        assert!(total > 300);
    }
}
