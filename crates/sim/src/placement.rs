//! Puts agents on the floor: on their marks, or scattered without overlap.

use std::f32::consts::PI;
use std::ops::RangeInclusive;

use foldhash::HashMap;
use glam::{IVec2, Vec2, Vec3};
use walla_base::math::{direction_of, from_facing, plan, raised};
use walla_base::{Diagnostic, Diagnostics, Random, Result};
use walla_crowd::Roster;
use walla_geom::Shape;
use walla_nav::{IslandId, PolyId, Spot};

use crate::body::Build;
use crate::companions::Party;
use crate::layout::taken_marks;
use crate::terrain::Terrain;
use crate::{Action, GroupDirection, Layout, Map, Mark};

/// The least distance between people as they are placed, unless the shot says. Metres.
pub(crate) const SPACING: f32 = 0.55;
/// Where there is room, they keep this much further apart. Metres.
const EASE: f32 = 0.6;
/// The same least distance between the spines of long bodies, for a girth of 1. Metres.
const FLANK_ROOM: f32 = 0.75;
/// Throws over which the spacing closes from that to the least allowed.
const CLOSING_THROWS: u64 = 48;
/// An area that this many throws in a row miss is full.
const MOST_THROWS: u64 = 2000;
/// Darts that a throw may spend on finding the inside of a polygon, or a bright part of a map.
const MOST_DARTS: u64 = 4000;
/// A floor is at a box's height if it lies this near it. Metres.
const BOX_REACH: f32 = 0.3;
/// The side of the cells that spots are kept in. Metres.
const CELL: f32 = 4.0;

/// The spots that are taken, each with the distance that it keeps from its like.
#[derive(Default)]
pub(crate) struct Occupancy {
    cells: HashMap<IVec2, Vec<(Vec3, f32)>>,
}

impl Occupancy {
    /// The cells within a distance of a point.
    fn cells_about(point: Vec3, radius: f32) -> impl Iterator<Item = IVec2> {
        let [low, high] = [-radius, radius].map(|side| ((plan(point) + side) / CELL).floor().as_ivec2());
        (low.y..=high.y).flat_map(move |z| (low.x..=high.x).map(move |x| IVec2::new(x, z)))
    }

    fn is_free(&self, point: Vec3, spacing: f32, ease: f32) -> bool {
        let mut near =
            Self::cells_about(point, 0.5 * spacing + ease).filter_map(|cell| self.cells.get(&cell)).flatten();
        near.all(|&(other, own)| {
            plan(other - point).length() >= spacing.midpoint(own) + ease || (other.y - point.y).abs() > 1.8
        })
    }

    pub fn hold(&mut self, point: Vec3, spacing: f32) {
        Self::cells_about(point, 0.5 * spacing)
            .for_each(|cell| self.cells.entry(cell).or_default().push((point, spacing)));
    }

    /// Takes the first free spot that `throw` gives, asking for less room with each miss.
    pub fn take(
        &mut self,
        (spacing, ease): (f32, f32),
        throws: u64,
        throw: impl Fn(u64) -> Option<Spot>,
    ) -> Option<Spot> {
        let ease = |at: u64| ease * ease_left(at);
        let spot =
            (0..throws).find_map(|at| throw(at).filter(|spot| self.is_free(spot.position, spacing, ease(at))))?;
        self.hold(spot.position, spacing);
        Some(spot)
    }

    /// The same for a long body, which takes a row of discs along the way that it will face at a spot.
    fn take_lengthwise(
        &mut self,
        build: Build,
        facing: impl Fn(Vec3) -> Vec2,
        throw: impl Fn(u64) -> Option<Spot>,
    ) -> Option<Spot> {
        let (spacing, ease) = (FLANK_ROOM * build.girth, (SPACING + EASE) * build.girth);
        let discs = |spot: Spot| build.discs(facing(spot.position)).map(move |offset| spot.position + offset);
        let is_free = |spot: Spot, at: u64| {
            let ease = ease * ease_left(at);
            discs(spot).all(|disc| self.is_free(disc, spacing, ease))
        };
        let spot = (0..MOST_THROWS).find_map(|at| throw(at).filter(|&spot| is_free(spot, at)))?;
        discs(spot).for_each(|disc| self.hold(disc, spacing));
        Some(spot)
    }
}

/// The share of the spacing beyond the least that a throw is still held to.
fn ease_left(throw: u64) -> f32 {
    (1.0 - throw as f32 / CLOSING_THROWS as f32).max(0.0)
}

/// Where one agent starts.
#[derive(Clone, Copy, Default)]
pub(crate) struct Start {
    pub spot: Spot,
    pub heading: Option<f32>,
    /// Whether it is off the floors that can be walked, as on a seat or a ledge.
    pub is_perched: bool,
    /// The index of its mark.
    pub mark: usize,
    /// Its row and column in a formation.
    pub slot: Option<[u32; 2]>,
    pub party: Party,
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
        let (a, b) = (group.layout.bounds().min.y, group.layout.bounds().max.y);
        let heights = a.min(b) - BOX_REACH..=a.max(b) + BOX_REACH;
        let is_level = 4 * samples.iter().filter(|spot| heights.contains(&spot.position.y)).count() >= samples.len();
        let avoids_shut_in = samples.iter().any(|&spot| !terrain.is_shut_in(spot));
        let keeps_together = group.travels();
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

/// What a group is placed with.
pub(crate) struct Placer<'a> {
    pub group: &'a GroupDirection,
    pub build: Build,
    pub seed: u64,
    pub terrain: Terrain<'a>,
    /// Whether a prop leaves a point free.
    pub is_open: &'a dyn Fn(Vec3) -> bool,
    /// Where an agent is already, if it is frozen.
    pub pinned: &'a dyn Fn(u32) -> Option<Vec3>,
}

impl Placer<'_> {
    /// A start for each agent of the group.
    pub fn place(&self, taken: &mut Occupancy, diagnostics: &mut Diagnostics) -> Result<Vec<Start>> {
        let (group, count) = (self.group, self.group.count as usize);
        let some = |marks: &[Mark], jitter: f32, is_seat: bool| {
            let chosen = taken_marks(marks.len(), count, Random::new(self.seed).named(&group.name).named("marks"));
            let one = |(mark, index)| Start { mark, ..self.on_mark(marks[mark], index, jitter, is_seat) };
            chosen.into_iter().zip(0..).map(one).collect()
        };
        let mut starts: Vec<Start> = match &group.layout {
            Layout::Scatter { shape, density, heights } => {
                return self.scatter((shape, *heights), density.as_ref(), taken, diagnostics);
            }
            Layout::Aloft => return Ok(vec![Start::default(); count]),
            Layout::Marks { marks, jitter } => some(marks, *jitter, false),
            Layout::Seats(seats) => some(&seats.found, 0.0, true),
            Layout::Formation { at, ranks, jitter } => {
                let facing = self.facing(*at);
                let gaps = Vec2::new(group.spacing.unwrap_or(self.build.gaps().x), self.build.gaps().y);
                let one = |(slot, index): (crate::layout::Slot, u32)| {
                    let position = *at + raised(from_facing(facing, slot.offset), 0.0);
                    let mark =
                        Mark { position, seat: 0.0, heading: Some(walla_base::math::heading_of(facing) + slot.turned) };
                    Start { slot: Some([slot.row, slot.column]), ..self.on_mark(mark, index, *jitter, false) }
                };
                ranks.slots(group.count, gaps).into_iter().zip(0..).map(one).collect()
            }
        };
        starts.resize(count, Start::default());
        let astray = starts.iter().filter(|start| self.terrain.1.under(start.spot.position, 0.3).is_none()).count();
        if astray > 0 && (self.pinned)(0).is_none() {
            let warning = Diagnostic::warning(format!("{astray} of {:?} have no floor under them", group.name));
            diagnostics.push(warning.at(group.place.clone()).hint("check the shot's `units` and `up` against the set"));
        }
        if let Layout::Marks { marks, .. } = &group.layout
            && let sunk @ 1.. = starts
                .iter()
                .filter(|start| {
                    marks.get(start.mark).is_some_and(|mark| mark.position.y > start.spot.position.y.max(0.0) + 0.35)
                })
                .count()
        {
            let warning = Diagnostic::warning(format!(
                "{sunk} of {:?} have no floor at their height, and stand lower",
                group.name
            ));
            diagnostics
                .push(warning.at(group.place.clone()).hint("agents stand on the set, so give it what they stand on"));
        }
        starts.iter().for_each(|start| taken.hold(start.spot.position, self.build.room(SPACING)));
        Ok(starts)
    }

    /// The way that a formation or a party at a point faces.
    fn facing(&self, from: Vec3) -> Vec2 {
        let way = self.group.facing.map(|point| point - from).or_else(|| self.group.first_errand(from));
        way.map_or(Vec2::Y, |way| plan(way).normalize_or(Vec2::Y))
    }

    fn on_mark(&self, mark: Mark, index: u32, jitter: f32, is_seat: bool) -> Start {
        let random = Roster::random(self.seed, &self.group.name, index).named("place");
        let point = Shape::Disc(mark.position, jitter).dart(random).unwrap_or(mark.position);
        let (ground, off) = (self.terrain.1, |height: f32| (height - point.y).abs());
        // A mark that is typed at the height of a ledge means that ledge, though a floor may be walked under it.
        let under = ground.under(point, BOX_REACH).or_else(|| ground.under(point, f32::MAX));
        let height = under.filter(|_| !is_seat).map_or(point.y, |hit| hit.height);
        let is_meant = |spot: &Spot| !is_seat && (off(spot.position.y) < off(height) + 0.5 || off(height) > BOX_REACH);
        let located = self.terrain.0.and_then(|_| self.terrain.locate(point)).filter(is_meant);
        let is_on_plane = self.terrain.0.is_none() && height.abs() < 0.01 && self.group.travels();
        let spot = located.unwrap_or(Spot { poly: PolyId(0), position: point.with_y(height) });
        Start { spot, heading: mark.heading, is_perched: located.is_none() && !is_on_plane, ..Start::default() }
    }

    fn scatter(
        &self,
        (shape, [low, high]): (&Shape, [f32; 2]),
        density: Option<&Map>,
        taken: &mut Occupancy,
        diagnostics: &mut Diagnostics,
    ) -> Result<Vec<Start>> {
        let Self { group, terrain, .. } = *self;
        let fault = |cause: String, hint: &str| Diagnostic::error(cause).at(group.place.clone()).hint(hint);
        let what = if matches!(shape, Shape::Box(_)) { "box" } else { "place" };
        let dart = |random: Random| {
            let lands = |at: u64| {
                let random = if at == 0 { random } else { random.with(at + 8) };
                shape
                    .dart(random)
                    .filter(|&point| density.is_none_or(|map| random.with(7).unit() < map.at(plan(point))))
            };
            let point = (0..MOST_DARTS).find_map(lands)?;
            terrain.locate_between(point, [low, high])
        };
        let floors = Floors::new(group, terrain, (0..256).filter_map(|at| dart(Random::new(at))).collect());
        let mut instead = None;
        if floors.main.is_none() && (self.pinned)(group.count.saturating_sub(1)).is_none() {
            let (bounds, cause) = (shape.bounds(), format!("the {what} of {:?} has no floor to stand on", group.name));
            let nearest = terrain.nearest(None, bounds.centre()).filter(|_| group.count == 1);
            let nearest = nearest.filter(|spot| plan(spot.position - bounds.min).length() < 2.0);
            instead =
                Some(nearest.ok_or_else(|| fault(cause, "check it against the set, and the shot's `units` and `up`"))?);
            let cause = format!(
                "there is no room to stand where {:?} is placed, so it stands on the nearest floor",
                group.name
            );
            diagnostics.push(Diagnostic::warning(cause).at(group.place.clone()));
        }
        let spacing = group.spacing.unwrap_or(self.build.room(SPACING));
        // A map says how close people stand, which an easy spacing would even out.
        let ease = if density.is_some() { 0.0 } else { ((SPACING + EASE) * self.build.girth - spacing).max(0.0) };
        let mut starts = Vec::with_capacity(group.count as usize);
        while (starts.len() as u32) < group.count {
            let index = starts.len() as u32;
            let random = Roster::random(self.seed, &group.name, index);
            let size = Party::size(group.together, random, group.count - index);
            let width = Party::width(size, self.build);
            let fits = |spot: &Spot| {
                let across = self.facing(spot.position).perp() * (0.5 * width);
                (self.is_open)(spot.position)
                    && (size == 1 || terrain.is_clear(*spot, across) && terrain.is_clear(*spot, -across))
            };
            let throw = |at: u64| {
                instead
                    .or_else(|| dart(random.named("place").with(at)).filter(|&spot| floors.is_meant(spot)).filter(fits))
            };
            let is_lengthwise = self.build.reach > 0.0 && size == 1 && group.spacing.is_none();
            let has_aim = group.facing.is_some() || group.first_errand(Vec3::ZERO).is_some() || group.count == 1;
            let any = (is_lengthwise && !has_aim).then(|| random.named("heading").between(-PI, PI));
            let facing = |at: Vec3| any.map_or_else(|| self.facing(at), direction_of);
            // Those who appear later and walk off can share a spot.
            let spot = match (self.pinned)(index) {
                Some(position) => {
                    Some(terrain.locate(position).or_else(|| terrain.nearest(None, position)).unwrap_or_default())
                }
                None if group.emit.is_some() && group.travels() => (0..MOST_THROWS).find_map(throw),
                None if is_lengthwise => taken.take_lengthwise(self.build, facing, throw),
                None => taken.take((spacing + width, ease), MOST_THROWS, throw),
            };
            let spot = spot.ok_or_else(|| {
                let cause =
                    format!("the {what} of {:?} has room for only {index} of its {} agents", group.name, group.count);
                fault(cause, &format!("make the {what} larger, or lower `count` or `spacing`"))
            })?;
            starts.extend((0..size).map(|rank| {
                let party = Party { size, rank };
                let (offset, heading) = if group.first_errand(spot.position).is_some() || size == 1 {
                    (party.offset(self.facing(spot.position), self.build), None)
                } else {
                    let turn = std::f32::consts::TAU * (random.unit() + f32::from(rank) / f32::from(size));
                    (direction_of(turn) * (-0.3 * (width + self.build.room(0.9))), Some(turn))
                };
                Start {
                    spot: if size == 1 { spot } else { terrain.slide(spot, offset) },
                    heading,
                    party,
                    ..Start::default()
                }
            }));
        }
        Ok(starts)
    }
}
