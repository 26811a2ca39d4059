//! Neighbours who look alike, face the same way and are at the same moment of the same clip.

use std::collections::{BTreeMap, BTreeSet};

use rayon::prelude::*;
use walla_base::math::wrap_angle;
use walla_base::{Interval, Progress};
use walla_crowd::{AgentId, Crowd};

use crate::dress::Wardrobe;
use crate::{Fault, Quality, percent_of, worst_of};

/// Twins are this near, and this nearly in step. Metres; seconds.
const BESIDE: f32 = 3.0;
const IN_STEP: f32 = 0.12;
/// From further round than this, one pose has another outline.
const SAME_WAY: f32 = 45f32.to_radians();
/// The crowd is looked at this often, and a pair counts once it has been seen for this long. Seconds.
const LOOK_EVERY: f64 = 0.5;
const NOTICED: f32 = 1.5;

pub(crate) fn measure(crowd: &Crowd, progress: &dyn Progress, quality: &mut Quality) {
    let roster = crowd.roster();
    let every = (LOOK_EVERY * roster.clock.rate.fps()).ceil() as usize;
    let frames: Vec<_> = roster.frames.iter().step_by(every).collect();
    progress.begin("Looking for twins", frames.len() as u64);
    let wardrobe = Wardrobe::new(crowd);
    let seen: Vec<_> =
        frames.par_iter().map(|&frame| at(crowd, &wardrobe, frame)).inspect(|_| progress.advance(1)).collect();
    let mut pairs: BTreeMap<[AgentId; 2], (i32, f32)> = BTreeMap::new();
    for (&frame, pair) in
        frames.iter().zip(seen).flat_map(|(frame, all)| all.into_iter().map(move |pair| (frame, pair)))
    {
        pairs.entry(pair).or_insert((frame, 0.0)).1 += (every as f64 / roster.clock.rate.fps()) as f32;
    }
    pairs.retain(|_, (_, seconds)| *seconds >= NOTICED);
    let twins: BTreeSet<_> = pairs.keys().flatten().collect();
    quality.twins = percent_of(crowd, twins.len());
    let fault =
        |([agent, other], (frame, amount)): ([AgentId; 2], _)| Fault { agent, other: Some(other), frame, amount };
    quality.worst_twins = worst_of(pairs.into_iter().map(fault), |fault| fault.amount);
}

/// Each agent and its first twin, if it has one.
fn at(crowd: &Crowd, wardrobe: &Wardrobe, frame: i32) -> Vec<[AgentId; 2]> {
    let (roster, time) = (crowd.roster(), crowd.roster().clock.rate.time(frame.into()));
    let beat = roster.clock.beat(time);
    let seen = |agent: AgentId| {
        let (own, motion) = (&roster.agents[agent.index()], &crowd.cast(agent).motion);
        let spans = crowd.recipe(agent, time).spans_during(beat, beat);
        let playing = spans.iter().rfind(|span| span.weight(beat) >= 0.5).unwrap_or(&spans[0]);
        let (at, point) = (playing.playhead(motion, &roster.clock, beat), crowd.root(agent, time).as_vec3());
        let lap = if motion[at.clip].looped { motion[at.clip].duration() } else { f32::INFINITY };
        let cell = [point.x, point.z].map(|metres| (metres / BESIDE).floor() as i32);
        (((own.cast, own.member, at.clip, at.mirrored), cell), point, (at.seconds, lap), agent)
    };
    let mut all: Vec<_> =
        crowd.agents().filter(|&agent| crowd.is_present(agent, Interval::at(time))).map(seen).collect();
    all.sort_unstable_by_key(|&(key, .., agent)| (key, agent));
    let heading = |agent| crowd.recipe(agent, time).stretch(&roster.clock, beat).root(&roster.clock, beat).1;
    let twin = |&((look, [x, z]), point, (seconds, lap), agent): &((_, [i32; 2]), glam::Vec3, (f32, f32), AgentId)| {
        let row = |x: i32| {
            let first = all.partition_point(|other| other.0 < (look, [x, z - 1]));
            all[first..].iter().take_while(move |other| other.0 <= (look, [x, z + 1]))
        };
        let twins = (x - 1..=x + 1).flat_map(row).filter(|other| {
            let apart = (other.2.0 - seconds).abs();
            other.3 > agent && other.1.distance(point) < BESIDE && apart.min(lap - apart) < IN_STEP
        });
        let is_alike = |&other: &AgentId| {
            wardrobe.are_alike(agent, other) && wrap_angle(heading(agent) - heading(other)).abs() < SAME_WAY
        };
        let mut others: Vec<_> = twins.map(|other| other.3).collect();
        others.sort_unstable();
        others.into_iter().find(is_alike).map(|other| [agent, other])
    };
    all.iter().filter_map(twin).collect()
}
