//! Finds who is near whom, in a grid that wraps round so that it serves a world of any size.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, f32x16};
use glam::{Vec2, Vec3};
use rayon::prelude::*;
use walla_base::math::{direction_of, plan};
use walla_crowd::Beat;

use crate::body::{STANDARD_WIDTH, gap_between};
use crate::impasse::Bearing;
use crate::near::{Near, Neighbour};
use crate::walker::{Presence, Walker};
use crate::walkers::Walkers;

/// Agents look this far for each other. Metres.
const REACH: f32 = 3.2;
/// Agents that are further apart in height are on different floors. Metres.
const FLOOR_GAP: f32 = 1.6;
/// Someone matters who would pass within this many metres, and this many more for each second until then.
const PASSING: (f32, f32) = (1.0, 0.45);
/// How far others can tell what someone is about to do, from 0 to 1.
const FORESIGHT: f32 = 0.4;
/// Agents that are looked at together.
const LANES: usize = 16;
/// Fewer agents are not worth a parallel task.
const BATCH: usize = 2048;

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

/// All that the grid needs of an agent, noted while that is in the processor's cache.
#[derive(Clone, Copy, Default)]
pub(crate) struct Noted {
    /// The grid's slot, or `ABSENT`.
    cell: u32,
    values: [f32; 6],
    label: Option<u16>,
}

/// What is asked only of a few, and so is not sorted into cells.
#[derive(Clone, Copy, Default)]
pub(crate) struct Told {
    sign: Sign,
    core: Core,
}

/// A body's core: its middle from its root, half of it, and its girth.
type Core = (Vec2, Vec2, f32);

/// Everyone, as they were after the last step.
#[derive(Default)]
pub(crate) struct Neighbours {
    /// Beside the walkers as they are stored. Only [`index`](Self::index) reads it.
    pub noted: Vec<Noted>,
    /// The same, as they are seen and as they have last been noted.
    told: Vec<Told>,
    pub fresh: Vec<Told>,
    /// Whether the second of those is the newer.
    pub is_stale: bool,
    /// Where each agent is stored.
    slots: Vec<u32>,
    /// Beside the columns: where each is stored.
    order: Vec<u32>,
    /// Cells along a side: a power of two.
    side: u32,
    cell: f32,
    /// Where each cell's agents begin in the columns, and then the end.
    starts: Vec<u32>,
    /// The labels in each cell, unless nobody has one.
    labels: Vec<u64>,
    /// Each stored walker's place in the columns, or `ABSENT`.
    places: Vec<u32>,
    /// The position's x, y and z, the velocity's x and z, and the girth of a disc round the whole body. Each ends in two
    /// spare runs of lanes.
    columns: [Vec<f32>; 6],
    pub has_long_bodies: bool,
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

    /// Makes room for a crowd, whose builds change only if it `has_falls`.
    pub fn new(walkers: &[Walker], has_falls: bool) -> Self {
        let reach = |walker: &Walker| REACH * walker.build.girth + 2.0 * (walker.build.reach + walker.build.lead.abs());
        let (count, is_any_long) = (walkers.len(), walkers.iter().any(|walker| walker.build.reach > 0.0));
        Self {
            side: (count as u32 / 2).isqrt().next_power_of_two().clamp(4, 4096),
            cell: walkers.iter().map(reach).fold(REACH, f32::max),
            columns: std::array::from_fn(|_| vec![0.0; count + 2 * LANES]),
            noted: vec![Noted::default(); count],
            told: vec![Told::default(); count],
            fresh: vec![Told::default(); count],
            has_long_bodies: is_any_long || has_falls,
            has_heedless: has_falls || walkers.iter().any(|walker| walker.pin.is_some()),
            ..Self::default()
        }
    }

    #[inline(always)]
    pub fn note(&self, walker: &Walker) -> (Noted, Told) {
        self.note_with(walker, walker.sign())
    }

    /// The same for someone who has only moved since the last step.
    #[inline(always)]
    pub fn note_move(&self, walker: &Walker) -> (Noted, Told) {
        self.note_with(walker, self.told[walker.slot as usize].sign)
    }

    #[inline(always)]
    fn note_with(&self, walker: &Walker, sign: Sign) -> (Noted, Told) {
        let ([x, z], at) = (self.cell_of(walker.position()), walker.in_grid());
        let velocity = walker.velocity.lerp(walker.intent(), FORESIGHT);
        let (mut core, mut girth) = (Core::default(), walker.build.girth);
        if self.has_long_bodies {
            let facing = direction_of(walker.heading);
            (core, girth) = ((facing * walker.build.lead, facing * walker.build.reach, girth), walker.outer_girth());
        }
        let cell = if walker.presence == Presence::Here { self.slot(x, z) as u32 } else { ABSENT };
        (
            Noted { cell, values: [at.x, at.y, at.z, velocity.x, velocity.y, girth], label: sign.label },
            Told { sign, core },
        )
    }

    pub fn note_all(&mut self, walkers: &Walkers) {
        let (mut noted, mut fresh) = (std::mem::take(&mut self.noted), std::mem::take(&mut self.fresh));
        walkers
            .all
            .par_iter()
            .with_min_len(BATCH)
            .map(|walker| self.note(walker))
            .unzip_into_vecs(&mut noted, &mut fresh);
        (self.noted, self.fresh, self.is_stale) = (noted, fresh, true);
        self.slots.clone_from(&walkers.slots);
    }

    /// Notes someone who appears after everyone has been put in their cells.
    pub fn note_newcomer(&mut self, walker: &Walker) {
        (self.noted[walker.slot as usize], self.told[walker.slot as usize]) = self.note(walker);
    }

    /// Puts those who have been noted in their cells.
    pub fn index(&mut self) {
        if std::mem::take(&mut self.is_stale) {
            std::mem::swap(&mut self.told, &mut self.fresh);
        }
        let Self { noted, starts, labels, places, order, columns, .. } = self;
        starts.clear();
        starts.resize((self.side * self.side) as usize + 1, 0);
        labels.clear();
        for Noted { cell, label, .. } in noted.iter().filter(|one| one.cell != ABSENT) {
            starts[*cell as usize] += 1;
            if let Some(label) = *label {
                labels.resize(starts.len(), 0);
                labels[*cell as usize] |= label_bit(label);
            }
        }
        let count = starts.iter_mut().fold(0, |sum, start| {
            *start += sum;
            *start
        });
        order.resize(count as usize, 0);
        places.resize(noted.len(), ABSENT);
        for ((Noted { cell, .. }, place), slot) in noted.iter().zip(places).zip(0..) {
            *place = starts.get_mut(*cell as usize).map_or(ABSENT, |start| {
                *start -= 1;
                order[*start as usize] = slot;
                *start
            });
        }

        let of = |&slot: &u32| &noted[slot as usize];
        let [x, y, z, along_x, along_z, girth] = columns.each_mut().map(|column| column.par_iter_mut());
        let all = (order.par_iter().map(of), x, y, z, along_x, along_z, girth).into_par_iter().with_min_len(BATCH);
        all.for_each(|(one, x, y, z, along_x, along_z, girth)| [*x, *y, *z, *along_x, *along_z, *girth] = one.values);
    }

    #[inline(always)]
    fn told(&self, place: usize) -> &Told {
        &self.told[self.order[place] as usize]
    }

    #[inline]
    pub fn sign(&self, of: &Neighbour) -> &Sign {
        &self.told(of.place as usize).sign
    }

    /// From a long body's core to a neighbour's, if it turned to the left by an angle, and both went on for some seconds.
    pub fn gap_to(&self, walker: &Walker, other: &Neighbour, turn: f32, seconds: f32) -> Vec2 {
        let (seen, core) = (self.at(other.place as usize), self.told(other.place as usize).core);
        let facing = direction_of(walker.heading + turn);
        let offset = plan(seen.position) - walker.position() + (seen.velocity - walker.velocity) * seconds;
        gap_between(facing * walker.build.reach, offset + core.0 - facing * walker.build.lead, core.1)
    }

    fn at(&self, place: usize) -> Glimpse<'_> {
        let [x, y, z, along_x, along_z] = [0, 1, 2, 3, 4].map(|column| self.columns[column][place]);
        Glimpse { position: Vec3::new(x, y, z), velocity: Vec2::new(along_x, along_z), sign: &self.told(place).sign }
    }

    /// None for an agent that is not there.
    pub fn glimpse(&self, agent: u32) -> Option<Glimpse<'_>> {
        let place = self.places[*self.slots.get(agent as usize)? as usize];
        (place != ABSENT).then(|| self.at(place as usize))
    }

    /// Visits those within some metres of a point until `visit` is true. Unless `labels` has every bit, it passes by
    /// the cells that hold none of those.
    pub fn each_within(&self, point: Vec3, radius: f32, labels: u64, mut visit: impl FnMut(&Glimpse) -> bool) {
        let [low, high] = [-radius, radius].map(|side| self.cell_of(plan(point) + side.clamp(-1e6, 1e6)));
        let along = |axis: usize| {
            (0..=high[axis].wrapping_sub(low[axis]).min(self.side - 1)).map(move |at| low[axis].wrapping_add(at))
        };
        let slots = along(1).flat_map(|z| along(0).map(move |x| self.slot(x, z)));
        let wanted =
            slots.filter(|&slot| labels == u64::MAX || self.labels.get(slot).is_some_and(|own| own & labels != 0));
        let all = wanted.flat_map(|slot| self.starts[slot]..self.starts[slot + 1]).map(|place| self.at(place as usize));
        all.filter(|other| other.position.distance_squared(point) <= radius * radius).any(|other| visit(&other));
    }

    /// Sets `near` to those whom an agent has to mind, and gives how many are in the nine cells around it.
    pub fn around(&self, level: Level, walker: &Walker, near: &mut Near) -> usize {
        let ([x, z], own) = (self.cell_of(walker.position()), self.places[walker.slot as usize] as usize);
        let [left, middle, right] = [x.wrapping_sub(1), x, x.wrapping_add(1)].map(|x| self.slot(x, 0));
        // The three cells of a row are one run, but where the grid wraps.
        let spans: &[_] = match (left < middle, middle < right) {
            (true, true) => &[(left, right + 1)],
            (true, false) => &[(left, middle + 1), (right, right + 1)],
            (false, _) => &[(left, left + 1), (middle, right + 1)],
        };
        let (rows, mut count) = ([z.wrapping_sub(1), z, z.wrapping_add(1)].map(|z| self.slot(0, z)), 0);
        near.clear();
        dispatch!(level, simd => for &(from, to) in spans {
            let (mut firsts, ends) =
                (rows.map(|row| self.starts[row + from] as usize), rows.map(|row| self.starts[row + to] as usize));
            count += ends.iter().sum::<usize>() - firsts.iter().sum::<usize>();
            while firsts != ends {
                // All three rows are looked at before any branch depends on one.
                let (mut found, counts) = (0u128, [0, 1, 2].map(|row| (ends[row] - firsts[row]).min(2 * LANES)));
                for row in 0..3 {
                    let both = self.relevant(simd, firsts[row], walker) | self.relevant(simd, firsts[row] + LANES, walker) << LANES;
                    let others = !(1 << own.wrapping_sub(firsts[row]).min(63));
                    found |= u128::from(both & others & ((1 << counts[row]) - 1)) << (2 * LANES * row);
                }
                while found != 0 {
                    let bit = found.trailing_zeros() as usize;
                    near.push(self.seen(firsts[bit / (2 * LANES)] + bit % (2 * LANES), own, walker));
                    found &= found - 1;
                }
                firsts = [0, 1, 2].map(|row| firsts[row] + counts[row]);
            }
        });
        near.finish();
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
        let girth = if self.has_long_bodies { walker.outer_girth() } else { walker.build.girth };
        let room = (self.lanes(simd, 5, first) + girth) * (0.5 * PASSING.0) + time * PASSING.1;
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
        if self.has_long_bodies && own != ABSENT as usize {
            let (own, other) = (self.told(own).core, self.told(at).core);
            (position, girth) = (gap_between(own.1, position + other.0 - own.0, other.1), other.2);
        }
        // Whoever will not do their half of a dodge is given a wider berth.
        let girth = if self.has_heedless && self.told(at).sign.is_heedless { 1.4 * girth } else { girth };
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
            is_heedless: self.pin.is_some() || self.is_down,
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
        let mut walkers = Walkers::default();
        walkers.extend((0..200).into_par_iter().map(walker));
        walkers.sort();
        let mut grid = Neighbours::new(&walkers.all, false);
        grid.note_all(&walkers);
        grid.index();
        let (walkers, mut total) = (walkers.all, 0);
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
            let mut near = Near::default();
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
