//! How near agents come to each other, from their roots.

use glam::Vec3;
use rayon::prelude::*;
use walla_base::{Interval, Progress};
use walla_crowd::{AgentId, Crowd};

use crate::{Fault, Quality, is_carried, worst_of};

/// Roots nearer than this have bodies that pass through each other. Metres, for an adult.
const OVERLAP: f32 = 0.35;
/// Pairs are looked for within this distance. Metres.
const REACH: f32 = 1.0;

/// Who is present at a frame, how many of them overlap another, the closest pair, and the worst overlaps.
struct Spacing {
    present: usize,
    overlapping: usize,
    closest: Option<(f32, AgentId, AgentId, i32)>,
    worst: Vec<Fault>,
}

pub(crate) fn measure(crowd: &Crowd, progress: &dyn Progress, quality: &mut Quality) {
    let roster = crowd.roster();
    progress.begin("Measuring spacing", roster.frames.count());
    let all: Vec<_> =
        roster.frames.iter().into_par_iter().map(|frame| at(crowd, frame)).inspect(|_| progress.advance(1)).collect();
    let present: usize = all.iter().map(|one| one.present).sum();
    quality.overlap = 100.0 * all.iter().map(|one| one.overlapping).sum::<usize>() as f32 / present.max(1) as f32;
    quality.worst_overlaps = worst_of(all.iter().flat_map(|one| one.worst.clone()), |fault| -fault.amount);
    let closest = all.iter().filter_map(|one| one.closest).min_by(|a, b| a.0.total_cmp(&b.0));
    quality.closest = closest.map(|(gap, a, b, frame)| (gap, roster.name(a), roster.name(b), frame));
}

fn at(crowd: &Crowd, frame: i32) -> Spacing {
    let (roster, time) = (crowd.roster(), crowd.roster().clock.rate.time(frame.into()));
    let located = |agent: AgentId| {
        // Squashing height keeps only floors apart.
        let point = crowd.root(agent, time).as_vec3() * Vec3::new(1.0, 0.25, 1.0);
        let size = crowd.member(agent).fit.scale * roster.agents[agent.index()].scale;
        ([point.x, point.z].map(|metres| (metres / REACH).floor() as i32), point, size, agent)
    };
    let is_on_foot = |&agent: &AgentId| !is_carried(crowd, agent, time);
    let mut all: Vec<_> = crowd
        .agents()
        .filter(|&agent| crowd.is_present(agent, Interval::at(time)))
        .filter(is_on_foot)
        .map(located)
        .collect();
    all.sort_unstable_by_key(|&(cell, .., agent)| (cell, agent));
    let mut spacing = Spacing { present: all.len(), overlapping: 0, closest: None, worst: Vec::new() };
    for &([x, z], point, size, agent) in &all {
        let row = |x: i32| {
            all[all.partition_point(|other| other.0 < [x, z - 1])..]
                .iter()
                .take_while(move |other| other.0 <= [x, z + 1])
        };
        let others = (x - 1..=x + 1).flat_map(row).filter(|other| other.3 != agent);
        let gaps = others.map(|other| (point.distance(other.1) / size.midpoint(other.2), agent, other.3, frame));
        let Some(nearest) = gaps.min_by(|a, b| a.0.total_cmp(&b.0)).filter(|gap| gap.0 < REACH) else { continue };
        spacing.overlapping += usize::from(nearest.0 < OVERLAP);
        let (agent, other) = (agent.min(nearest.2), Some(agent.max(nearest.2)));
        spacing.worst.extend((nearest.0 < OVERLAP).then_some(Fault { agent, other, frame, amount: nearest.0 }));
        spacing.closest = spacing.closest.filter(|closest| closest.0 <= nearest.0).or(Some(nearest));
    }
    Spacing { worst: worst_of(spacing.worst, |fault| -fault.amount), ..spacing }
}
