//! Scatters agents over the floor without overlap.

use std::collections::HashMap;
use std::ops::RangeInclusive;

use glam::{IVec2, Vec3};
use walla_base::math::plan;
use walla_base::{Diagnostic, Diagnostics, Random, Result};
use walla_crowd::Roster;
use walla_nav::{IslandId, Spot};

use crate::terrain::Terrain;
use crate::{Action, GroupDirection};

/// Where there is room, people keep this far apart. Metres.
const EASY_SPACING: f32 = 1.15;
/// Throws over which the spacing closes from that to the least allowed.
const CLOSING_THROWS: u64 = 48;
/// An area that this many throws in a row miss is full.
const MOST_THROWS: u64 = 2000;
/// A floor is at a box's height if it lies this near it. Metres.
const BOX_REACH: f32 = 0.3;

/// The spots that are taken.
pub(crate) struct Occupancy {
    cell: f32,
    cells: HashMap<IVec2, Vec<Vec3>>,
}

impl Occupancy {
    /// For spacings up to `widest`.
    pub fn new(widest: f32) -> Self {
        Self { cell: widest.max(EASY_SPACING), cells: HashMap::new() }
    }

    fn cell_of(&self, point: Vec3) -> IVec2 {
        (plan(point) / self.cell).floor().as_ivec2()
    }

    fn is_free(&self, point: Vec3, spacing: f32) -> bool {
        let around = (0..9).map(|at| self.cell_of(point).saturating_add(IVec2::new(at % 3 - 1, at / 3 - 1)));
        let mut near = around.filter_map(|cell| self.cells.get(&cell)).flatten();
        near.all(|&other| plan(other - point).length_squared() >= spacing * spacing || (other.y - point.y).abs() > 1.8)
    }

    /// Takes the first free spot that `throw` gives, asking for less room with each miss.
    pub fn take(&mut self, spacing: f32, throws: u64, throw: impl Fn(u64) -> Option<Spot>) -> Option<Spot> {
        let wanted =
            |at: u64| spacing + (EASY_SPACING - spacing).max(0.0) * (1.0 - at as f32 / CLOSING_THROWS as f32).max(0.0);
        let spot = (0..throws).find_map(|at| throw(at).filter(|spot| self.is_free(spot.position, wanted(at))))?;
        self.cells.entry(self.cell_of(spot.position)).or_default().push(spot.position);
        Some(spot)
    }
}

/// Which of the floors over and under a group's box are meant.
struct Floors<'a> {
    terrain: Terrain<'a>,
    heights: RangeInclusive<f32>,
    /// Whether much of the box has a floor at its own height.
    is_level: bool,
    avoids_shut_in: bool,
    main: Option<IslandId>,
    /// Those who travel share one island, and so one route.
    keeps_together: bool,
}

impl<'a> Floors<'a> {
    /// `samples` are where darts thrown at the box landed.
    fn new(group: &GroupDirection, terrain: Terrain<'a>, mut samples: Vec<Spot>) -> Self {
        let [a, b] = group.area.map(|corner| corner.y);
        let heights = a.min(b) - BOX_REACH..=a.max(b) + BOX_REACH;
        let is_level = 4 * samples.iter().filter(|spot| heights.contains(&spot.position.y)).count() >= samples.len();
        let avoids_shut_in = samples.iter().any(|&spot| !terrain.is_shut_in(spot));
        let keeps_together = group.cues.iter().any(|cue| cue.action.travels());
        let mut floors = Self { terrain, heights, is_level, avoids_shut_in, main: None, keeps_together };
        samples.retain(|&spot| floors.is_likely(spot));
        let mut islands: Vec<_> = samples.iter().map(|&spot| terrain.island(spot)).collect();
        islands.sort();
        let goal = group.cues.iter().find_map(|cue| match cue.action {
            Action::GoTo { goal, .. } => Some(terrain.island(terrain.nearest(None, goal)?)),
            _ => None,
        });
        let runs = islands.chunk_by(PartialEq::eq).rev();
        floors.main = runs
            .max_by_key(|run| (Some(run[0]) == goal && 10 * run.len() > islands.len(), run.len()))
            .map(|run| run[0]);
        floors
    }

    /// A dart that misses the meant floor, at a deck's edge or a plinth's foot, lands on the one under it or over it.
    fn is_likely(&self, spot: Spot) -> bool {
        let meant = || self.terrain.1.under(spot.position.with_y(*self.heights.end()), 0.0);
        let has_missed = self.is_level
            && !self.heights.contains(&spot.position.y)
            && meant()
                .is_some_and(|hit| self.heights.contains(&hit.height) && (hit.height - spot.position.y).abs() > 0.5);
        !(has_missed || self.avoids_shut_in && self.terrain.is_shut_in(spot))
    }

    fn is_meant(&self, spot: Spot) -> bool {
        let is_beside = !self.keeps_together && self.heights.contains(&spot.position.y);
        (Some(self.terrain.island(spot)) == self.main || is_beside) && self.is_likely(spot)
    }
}

/// A spot for each agent of a group.
pub(crate) fn place(
    group: &GroupDirection,
    seed: u64,
    terrain: Terrain,
    taken: &mut Occupancy,
    diagnostics: &mut Diagnostics,
) -> Result<Vec<Spot>> {
    let (low, high) = (group.area[0].min(group.area[1]), group.area[0].max(group.area[1]));
    let fault = |cause: String, hint: &str| Diagnostic::error(cause).at(group.place.clone()).hint(hint);
    let dart = |random: Random| {
        terrain.locate(Vec3::from_array([0, 1, 2].map(|axis| random.with(axis as u64).between(low[axis], high[axis]))))
    };
    let floors = Floors::new(group, terrain, (0..256).filter_map(|at| dart(Random::new(at))).collect());
    let no_floor = || {
        fault(
            format!("the box of {:?} has no floor to stand on", group.name),
            "check it against the set, and the shot's `units` and `up`",
        )
    };
    let mut instead = None;
    if floors.main.is_none() {
        let nearest = terrain.nearest(None, low.midpoint(high)).filter(|_| group.count == 1);
        instead = Some(nearest.filter(|spot| plan(spot.position - low).length() < 2.0).ok_or_else(no_floor)?);
        let cause =
            format!("there is no room to stand where {:?} is placed, so it stands on the nearest floor", group.name);
        diagnostics.push(Diagnostic::warning(cause).at(group.place.clone()));
    }
    let full = |index: u32| {
        let cause = format!("the box of {:?} has room for only {index} of its {} agents", group.name, group.count);
        fault(cause, "make the box larger, or lower `count` or `spacing`").into()
    };
    let one = |index: u32| {
        let random = Roster::random(seed, &group.name, index).named("place");
        let throw = |at: u64| instead.or_else(|| dart(random.with(at)).filter(|&spot| floors.is_meant(spot)));
        taken.take(group.spacing, MOST_THROWS, throw).ok_or_else(|| full(index))
    };
    (0..group.count).map(one).collect()
}
