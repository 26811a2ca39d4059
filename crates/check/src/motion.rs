//! How feet hold and how smoothly bodies move, from the posed joints.

use glam::{DAffine3, Vec3};
use rayon::prelude::*;
use walla_anim::Detail;
use walla_base::math::plan;
use walla_base::{Interval, Progress};
use walla_crowd::{AgentId, Crowd, Pose, RootSpace, Support};

use crate::{Fault, Quality, is_carried, worst_of};

/// At most about this many poses are measured.
const POSES: u64 = 250_000;
/// Faster than this is running, which jolts by nature. Metres a second.
const RUNNING: f32 = 2.0;
/// Even a runner has a foot down once in this long. Seconds.
const STEP_SECONDS: f32 = 1.0 / 3.0;
/// A planted foot that moves faster than this is seen to. Centimetres a second.
const SLIPPING: f32 = 10.0;

/// One agent at one frame, in the world or on its platform, divided by its size.
struct Glimpse {
    /// The platform's track.
    deck: Option<u32>,
    /// In the world, from where it was first seen.
    travelled: Vec3,
    /// Hips and head.
    trunk: [Vec3; 2],
    /// Heel and ball of each foot, and whether it is planted.
    soles: Vec<([Vec3; 2], bool)>,
}

#[derive(Default)]
struct Measured {
    slides: Vec<f32>,
    worst_slip: Option<Fault>,
    skates: Vec<f32>,
    jolts: Vec<(f32, AgentId, i32)>,
    speeds: Vec<f32>,
    travel: Option<f32>,
}

pub(crate) fn measure(crowd: &Crowd, progress: &dyn Progress, quality: &mut Quality) {
    let every = (crowd.agents().len() as u64 * crowd.roster().frames.count()).div_ceil(POSES).max(1);
    let agents: Vec<_> = crowd.agents().step_by(every as usize).collect();
    progress.begin("Measuring motion", agents.len() as u64);
    let all: Vec<_> = agents.par_iter().map(|&agent| follow(crowd, agent)).inspect(|_| progress.advance(1)).collect();
    let jolts = || all.iter().flat_map(|one| &one.jolts);
    [quality.foot_slide, quality.foot_slide_p99] =
        quantiles(all.iter().flat_map(|one| one.slides.clone()), [0.5, 0.99]);
    [quality.skate] = quantiles(all.iter().flat_map(|one| one.skates.clone()), [0.9]);
    [quality.jolt] = quantiles(jolts().map(|jolt| jolt.0), [0.995]);
    [quality.speed] = quantiles(all.iter().flat_map(|one| one.speeds.clone()), [0.5]);
    [quality.travel] = quantiles(all.iter().filter_map(|one| one.travel), [0.5]);
    quality.worst_slips = worst_of(all.iter().filter_map(|one| one.worst_slip), |fault| fault.amount);
    let worst = jolts().max_by(|a, b| a.0.total_cmp(&b.0));
    quality.worst_jolt = worst.map(|&(_, agent, frame)| (crowd.roster().name(agent), frame));
}

fn quantiles<const N: usize>(values: impl Iterator<Item = f32>, shares: [f32; N]) -> [f32; N] {
    let mut values: Vec<_> = values.collect();
    values.sort_unstable_by(f32::total_cmp);
    shares.map(|share| values.get((values.len() as f32 * share) as usize).copied().unwrap_or_default())
}

fn follow(crowd: &Crowd, agent: AgentId) -> Measured {
    let (roster, fit, mut pose) = (crowd.roster(), &crowd.member(agent).fit, Pose::default());
    let (size, fps) = (fit.scale * roster.agents[agent.index()].scale, roster.clock.rate.fps() as f32);
    let mut origin = None;
    let mut glimpse = |frame: i32| {
        let time = roster.clock.rate.time(frame.into());
        crowd.is_present(agent, Interval::at(time)).then(|| crowd.pose(agent, time, Detail::Coarse, &mut pose))?;
        let origin = *origin.get_or_insert(pose.world_from_agent.translation);
        let beat = roster.clock.beat(time);
        let deck = match crowd.recipe(agent, time).stretch(&roster.clock, beat).space {
            RootSpace::Prop(track) => Some(track),
            RootSpace::World | RootSpace::Joint(..) => None,
        };
        let world_from_floor = deck.map_or(DAffine3::from_translation(origin), |track| {
            roster.tracks[track as usize].world_from_track(&roster.clock, beat)
        });
        let floor_from_agent = world_from_floor.inverse() * pose.world_from_agent;
        let on_floor = |point: Vec3| floor_from_agent.transform_point3(point.as_dvec3()).as_vec3() / size;
        let hips = pose.world_from_agent.transform_point3(pose.joints[fit.hips.index()].translation.as_dvec3());
        let is_on_foot =
            crowd.recipe(agent, time).carriage.support == Support::Ground && !is_carried(crowd, agent, time);
        let soles = fit.legs.iter().zip(&pose.footholds).filter(|_| is_on_foot).filter_map(|(leg, hold)| {
            let reference = fit.links.iter().find(|link| link.joint == leg.foot)?.reference.conjugate();
            let pivots = [leg.sole.heel, leg.sole.ball]
                .map(|pivot| on_floor(pose.joints[leg.foot.index()].point(reference * pivot)));
            Some((pivots, hold.hold >= 1.0))
        });
        let trunk = [fit.hips, fit.neck.last().copied().unwrap_or(fit.hips)];
        Some(Glimpse {
            deck,
            travelled: (hips - origin).as_vec3(),
            trunk: trunk.map(|joint| on_floor(pose.joints[joint.index()].translation)),
            soles: soles.collect(),
        })
    };
    let seen: Vec<_> = roster.frames.iter().map(&mut glimpse).collect();
    let (mut measured, mut stillest) = (Measured::default(), Vec::new());
    for (three, frame) in seen.windows(3).zip(roster.frames.first + 1..) {
        let [Some(before), Some(now), Some(after)] = three else { continue };
        if before.deck != now.deck || now.deck != after.deck {
            continue;
        }
        let speed = plan(after.trunk[0] - now.trunk[0]).length() * fps;
        let bend = |at: usize| (after.trunk[at] - 2.0 * now.trunk[at] + before.trunk[at]).length() * fps * fps;
        let slides = now.soles.iter().zip(&after.soles).map(|((now, held), (after, still_held))| {
            (now[0].distance(after[0]).min(now[1].distance(after[1])) * fps * 100.0, *held && *still_held)
        });
        measured.slides.extend(slides.clone().filter(|slide| slide.1).map(|slide| slide.0).reduce(f32::min));
        let planted = slides.clone().filter(|slide| slide.1).map(|slide| slide.0).fold(0.0, f32::max);
        if planted > measured.worst_slip.map_or(SLIPPING, |worst| worst.amount) {
            measured.worst_slip = Some(Fault { agent, other: None, frame, amount: planted });
        }
        stillest.extend(slides.map(|slide| slide.0).reduce(f32::min));
        measured.speeds.push(speed * size);
        measured.jolts.extend((speed < RUNNING && !now.soles.is_empty()).then(|| (bend(0).max(bend(1)), agent, frame)));
    }
    let steps = stillest.chunks_exact((STEP_SECONDS * fps).ceil() as usize);
    measured.skates = steps.filter_map(|step| step.iter().copied().reduce(f32::min)).collect();
    measured.travel = seen.iter().flatten().next_back().map(|last| plan(last.travelled).length());
    measured
}
