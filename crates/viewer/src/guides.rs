//! The overlays that are the same on every frame. Those that are slow to find are found when they are first asked for.

use std::sync::{Arc, OnceLock};

use glam::{Affine3A, Vec3};
use rayon::prelude::*;
use walla::Watcher;
use walla::live::Scene;
use walla_base::math::raised;
use walla_base::{Interval, Result};
use walla_check::Fault;
use walla_crowd::{AgentId, Crowd};
use walla_geom::Shape;
use walla_sim::{Action, GroupDirection, Layout};

use crate::draw::{Ink, Marks, Pen, ring};
use crate::stage::{Backdrop, Stage};
use crate::{Gpu, Overlay, Request};

/// So many agents' paths are drawn at most, each through so many points at most.
const MOST_PATHS: usize = 400;
const MOST_POINTS: u64 = 80;
/// One for each group, and round again.
const COLORS: [[u8; 3]; 8] = [
    [0, 200, 255],
    [255, 210, 0],
    [255, 90, 200],
    [110, 240, 90],
    [170, 140, 255],
    [255, 120, 80],
    [0, 230, 190],
    [240, 240, 240],
];
const REGION: [u8; 4] = [255, 255, 255, 235];
/// Faces and edges.
const FLOOR: [[u8; 4]; 2] = [[0, 190, 255, 70], [0, 70, 130, 160]];
const UNUSED_FLOOR: [[u8; 4]; 2] = [[128, 128, 128, 70], [60, 60, 60, 110]];

/// A fault that `walla check` would list.
pub struct Found {
    pub fault: Fault,
    /// In words.
    pub text: String,
}

pub struct Guides {
    pub paths: Ink,
    pub goals: Ink,
    pub regions: Ink,
    /// The names that go with those.
    pub labels: Vec<(Overlay, Vec3, String)>,
    /// The highest that anyone stands as the shot begins or ends.
    pub top: f32,
    pub floors: OnceLock<Ink>,
    pub faults: Arc<OnceLock<Vec<Found>>>,
}

fn pen_of(group: usize, width: f32) -> Pen {
    let [red, green, blue] = COLORS[group % COLORS.len()];
    Pen { color: [red, green, blue, 220], width, is_on_top: false }
}

/// The tracks of some agents, or of an even sample of them.
pub fn paths(crowd: &Crowd, agents: &[AgentId], width: f32, moved: impl Fn(AgentId) -> Option<Affine3A>) -> Marks {
    let (roster, mut marks) = (crowd.roster(), Marks::default());
    let frames =
        roster.frames.iter().step_by(roster.frames.count().div_ceil(MOST_POINTS) as usize).chain([roster.frames.last]);
    let times = frames.map(|frame| roster.clock.rate.time(frame.into()));
    let track = |&agent: &AgentId| {
        let there = times.clone().filter(|&time| crowd.is_present(agent, Interval::at(time)));
        (agent, there.map(|time| crowd.root(agent, time).as_vec3() + 0.03 * Vec3::Y).collect::<Vec<_>>())
    };
    for (agent, points) in
        agents.par_iter().step_by(agents.len().div_ceil(MOST_PATHS).max(1)).map(track).collect::<Vec<_>>()
    {
        let pen = pen_of(roster.groups.partition_point(|group| group.agents.end <= agent.0), width);
        marks.moved(moved(agent), |marks| marks.line(pen, points));
    }
    marks
}

/// A line that follows the floor.
fn draped(backdrop: &Backdrop, points: impl IntoIterator<Item = Vec3>) -> Vec<Vec3> {
    let points: Vec<_> = points.into_iter().collect();
    let between = |pair: &[Vec3]| {
        let (from, to, steps) = (pair[0], pair[1], pair[0].distance(pair[1]).clamp(1.0, 200.0) as u8);
        (0..steps).map(move |step| from.lerp(to, f32::from(step) / f32::from(steps)))
    };
    let all = points.windows(2).flat_map(between).chain(points.last().copied());
    all.map(|point| backdrop.landed(point) + 0.04 * Vec3::Y).collect()
}

fn outline(backdrop: &Backdrop, shape: &Shape) -> Vec<Vec3> {
    let (corners, height) = (shape.corners(), shape.bounds().centre().y);
    draped(backdrop, corners.iter().chain(corners.first()).map(|&corner| raised(corner, height)))
}

/// Draws where a group's cues send it, and gives a point of each.
fn goals(backdrop: &Backdrop, group: &GroupDirection, pen: Pen, marks: &mut Marks) -> Vec<Vec3> {
    let (mut from, mut all) = (group.layout.bounds().centre(), Vec::new());
    for cue in &group.cues {
        let line = match &cue.action {
            Action::GoTo { goal, within } => {
                from = backdrop.landed(*goal);
                marks.line(pen, draped(backdrop, ring(*goal, within.max(0.4))));
                marks.line(pen, [from, from + 2.5 * Vec3::Y]);
                all.push(from + 2.5 * Vec3::Y);
                continue;
            }
            Action::GoAlong(way) if from.is_finite() => draped(backdrop, [from, from + 8.0 * way.normalize_or_zero()]),
            Action::Follow { path, .. } => draped(backdrop, path.points().iter().copied()),
            Action::Queue { line, .. } => draped(backdrop, line.points().iter().rev().copied()),
            _ => continue,
        };
        if let [.., before, last] = line[..] {
            marks.arrowhead(pen, last, last - before);
            all.push(last);
        }
        marks.line(pen, line);
    }
    all
}

impl Guides {
    /// `last` are those of the same crowd.
    pub fn new(gpu: &Gpu, scene: &Scene, backdrop: &Backdrop, last: Option<&Self>) -> Self {
        let ([mut of_goals, mut of_regions], mut labels): ([Marks; 2], _) = (Default::default(), Vec::new());
        // The points of a group on a platform are in that one's space.
        for (index, group) in scene.plan.direction.groups.iter().enumerate().filter(|own| own.1.on.is_none()) {
            let points = goals(backdrop, group, pen_of(index, 3.0), &mut of_goals);
            labels.extend(points.into_iter().map(|point| (Overlay::Goals, point, group.name.clone())));
            if let Layout::Scatter { shape, .. } = &group.layout {
                of_regions.line(pen_of(index, 2.0), outline(backdrop, shape));
            }
        }
        for region in &scene.plan.regions {
            let line = outline(backdrop, &region.shape);
            labels.extend(line.first().map(|&point| (Overlay::Regions, point, region.name.clone())));
            of_regions.line(Pen { color: REGION, width: 2.5, is_on_top: false }, line);
        }
        let of_crowd = || paths(&scene.crowd, &scene.crowd.agents().collect::<Vec<_>>(), 1.5, |_| None).ink(gpu);
        Self {
            paths: last.map_or_else(of_crowd, |last| last.paths.clone()),
            goals: of_goals.ink(gpu),
            regions: of_regions.ink(gpu),
            labels,
            top: last.map_or_else(|| scene.ends().map(|root| root.y).fold(f32::MIN, f32::max), |last| last.top),
            floors: OnceLock::new(),
            faults: last.map(|last| last.faults.clone()).unwrap_or_default(),
        }
    }

    /// Whether an overlay has yet to be found.
    pub fn lacks(&self, overlay: Overlay) -> bool {
        match overlay {
            Overlay::Navmesh => self.floors.get().is_none(),
            Overlay::Faults => self.faults.get().is_none(),
            _ => false,
        }
    }
}

impl Stage {
    /// Finds an overlay, if it is one that has yet to be found.
    pub fn find(&self, overlay: Overlay, request: &Request, watcher: &dyn Watcher) -> Result<()> {
        match overlay {
            _ if !self.guides.lacks(overlay) => {}
            Overlay::Navmesh => {
                let (polygons, mut marks) = (self.scene.floors(&request.open(watcher)?)?, Marks::default());
                if polygons.is_empty() {
                    watcher.note("There is no navigation mesh: with no set, the ground is an endless plane");
                }
                for (polygon, is_used) in polygons {
                    let corners: Vec<_> = polygon.into_iter().map(|corner| corner + 0.05 * Vec3::Y).collect();
                    let [face, edge] = if is_used { FLOOR } else { UNUSED_FLOOR };
                    marks.face(Pen { color: face, width: 0.0, is_on_top: false }, &corners);
                    marks.outline(Pen { color: edge, width: 1.2, is_on_top: false }, &corners);
                }
                let _ = self.guides.floors.set(marks.ink(&self.kit.gpu));
            }
            _ => {
                let (quality, roster) = (self.scene.quality(watcher), self.scene.crowd.roster());
                let found = |kind: &str, unit: &str, &fault: &Fault| {
                    let who: Vec<_> = fault.agents().map(|agent| roster.name(agent)).collect();
                    Found {
                        fault,
                        text: format!(
                            "{} {:.*} {unit}: {}",
                            kind.replace('_', " "),
                            if fault.amount < 10.0 { 2 } else { 0 },
                            fault.amount,
                            who.join(", ")
                        ),
                    }
                };
                let all = quality
                    .faults()
                    .into_iter()
                    .flat_map(|(kind, unit, all)| all.iter().map(move |own| found(kind, unit, own)));
                let _ = self.guides.faults.set(all.collect());
            }
        }
        Ok(())
    }
}
