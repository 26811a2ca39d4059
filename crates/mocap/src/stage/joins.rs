//! Cuts performances together. Each goes on from where the one before has got to, facing its way, and the two are
//! blended about the cut.

use std::ops::Range;

use glam::Vec3;
use walla_anim::Root;
use walla_base::math::{ease, raised, soft_positive};

use super::Performance;
use super::performance::Sample;
use crate::sync::sync;
use crate::take::retarget;

/// A slip is made up within this long of its join, at no more than this share of the pace. Seconds.
const CATCHING_UP: (f32, f32) = (2.0, 0.16);
/// Slips are tried this far apart. Seconds.
const SLIP_STEP: f32 = 1.0 / 60.0;
/// What a second of slip costs, and a second of handle that a take lacks, in metres that feet are apart.
const COSTS: (f32, f32) = (0.3, 3.0);
/// A take that runs out comes to a stop over about this long. Seconds.
const STOPPING: f32 = 0.15;
/// Floors that differ by more than this at a join are brought level. Metres.
const STAIR: f32 = 0.08;

/// A stretch of a performance in a cut. Times are seconds.
#[derive(Clone)]
pub struct Segment<'a> {
    /// What plays.
    pub take: &'a Performance,
    /// When it does.
    pub record: Range<f32>,
    /// The take's time at the start of that.
    pub source: f32,
    /// The take's seconds in one of the cut.
    pub speed: f32,
    /// How long before its start a dissolve into it begins, and how long after that it ends.
    pub dissolve: [f32; 2],
}

/// How joins are made.
#[derive(Clone, Copy)]
pub struct Joining {
    /// The least that a blend lasts. Seconds.
    pub blend: f32,
    /// How far each side of a join may slip from its timecode, so that the feet agree. Seconds.
    pub slip: f32,
    /// Where the first segment begins, in metres, unless that is where it was captured.
    pub place: Option<Root>,
}

/// A slip, what it costs, and where the feet then are through a blend.
type Choice = (f32, f32, Vec<Vec3>);

/// A segment once its joins are settled.
struct Run<'a> {
    own: Segment<'a>,
    /// When it blends in, and when it has blended out.
    blend: Range<f32>,
    end: f32,
    /// How far it has slipped at its start and at its end.
    slips: [f32; 2],
}

impl Run<'_> {
    fn reach(&self) -> f32 {
        (self.own.record.end - self.own.record.start).min(CATCHING_UP.0)
    }

    fn unslipped(&self, seconds: f32) -> f32 {
        self.own.source + (seconds - self.own.record.start) * self.own.speed
    }

    fn slipped(&self, seconds: f32) -> f32 {
        let left = |away: f32| {
            1.0 - soft_positive(away / self.reach() - 0.15, 0.15) + soft_positive(away / self.reach() - 1.15, 0.15)
        };
        let [from, to] = [seconds - self.own.record.start, self.own.record.end - seconds].map(left);
        self.unslipped(seconds) + self.slips[0] * from + self.slips[1] * to
    }

    fn at(&self, seconds: f32) -> Sample {
        let (time, duration) = (self.slipped(seconds), self.own.take.duration());
        let [first, last] = [self.blend.start, self.end].map(|seconds| self.slipped(seconds));
        let stop = |beyond: f32, furthest: f32| if furthest > 0.02 { soft_positive(beyond, STOPPING) } else { 0.0 };
        self.own.take.at(time + stop(-time, -first.min(last)) - stop(time - duration, first.max(last) - duration))
    }

    /// Each slip that it may take.
    fn choices(&self, blend: &Range<f32>, most: f32) -> Vec<Choice> {
        let (steps, take) =
            ((most.min(CATCHING_UP.1 * self.reach() * self.own.speed.abs()) / SLIP_STEP) as i32, self.own.take);
        let choice = |slip: f32| {
            let times = [0.0, 0.25, 0.5, 0.75, 1.0]
                .map(|share| self.unslipped(blend.start + share * (blend.end - blend.start)) + slip);
            let lacking = times.iter().map(|own| (own - own.clamp(0.0, take.duration())).abs()).fold(0.0, f32::max);
            let limbs = |&time: &f32| {
                let Sample { pose, planted, .. } = take.at(time);
                [0, 1].map(|leg| raised(pose.feet[leg].place, pose.feet[leg].clearance - 0.05 * planted[leg]))
            };
            (
                slip,
                (COSTS.0 * slip).powi(2) + (COSTS.1 * lacking.min(0.3)).powi(2),
                times[1..4].iter().flat_map(limbs).collect(),
            )
        };
        (-steps..=steps).map(|step| choice(step as f32 * SLIP_STEP)).collect()
    }
}

impl Joining {
    /// Holds the last moment through each gap, and makes one of segments that only go on.
    fn runs<'a>(&self, segments: &[Segment<'a>], length: f32) -> Vec<Run<'a>> {
        let mut all: Vec<Segment> = Vec::new();
        for next in segments.iter().cloned() {
            if let Some(last) = all.last_mut() {
                let source = last.source + (last.record.end - last.record.start) * last.speed;
                if next.record.start - last.record.end > 1e-3 {
                    let hold = Segment {
                        record: last.record.end..next.record.start,
                        source,
                        speed: 0.0,
                        dissolve: [0.0; 2],
                        take: last.take,
                    };
                    all.push(hold);
                } else if std::ptr::eq(last.take, next.take)
                    && last.speed == next.speed
                    && (source - next.source).abs() < 2e-3
                {
                    last.record.end = next.record.end;
                    continue;
                }
            }
            all.push(next);
        }
        let run = |(at, own): (usize, Segment<'a>)| {
            let (start, more) = (own.record.start, 0.5 * (self.blend - own.dissolve[0] - own.dissolve[1]).max(0.0));
            let blend =
                if at == 0 { start..start } else { start - own.dissolve[0] - more..start + own.dissolve[1] + more };
            Run { blend, end: own.record.end.min(length), slips: [0.0; 2], own }
        };
        all.into_iter().enumerate().map(run).collect()
    }

    /// So many samples of at least one segment, which are in order. Gives how far each join slipped too: its time,
    /// and the seconds of what goes out and of what comes in.
    pub fn join(&self, segments: &[Segment], step: f32, count: usize) -> (Performance, Vec<[f32; 3]>) {
        let (mut runs, mut joins) = (self.runs(segments, (count - 1) as f32 * step), Vec::new());
        for at in 1..runs.len() {
            // Each join makes up what those before it have gained or lost, so that a walk goes as far as its pieces do.
            let (blend, gained): (_, f32) =
                (runs[at].blend.clone(), joins.iter().map(|own: &[f32; 3]| own[1] - own[2]).sum());
            let [out, into] = [&runs[at - 1], &runs[at]].map(|run| run.choices(&blend, self.slip));
            let cost = |(a, b): (&Choice, &Choice)| {
                (
                    a.1 + b.1
                        + (COSTS.0 * (gained + a.0 - b.0)).powi(2)
                        + a.2.iter().zip(&b.2).map(|(a, b)| a.distance_squared(*b)).sum::<f32>() / a.2.len() as f32,
                    [a.0, b.0],
                )
            };
            let best =
                out.iter().flat_map(|a| into.iter().map(move |b| (a, b))).map(cost).min_by(|a, b| a.0.total_cmp(&b.0));
            let [out, into] = best.map_or([0.0; 2], |own| own.1);
            (runs[at - 1].slips[1], runs[at - 1].end, runs[at].slips[0]) = (out, blend.end, into);
            joins.push([runs[at].own.record.start, out, into]);
        }
        // A take that lacks a moment at either end of the cut, as one with a T-pose does, slips and does not stall.
        for (at, end) in [(0, 0), (runs.len() - 1, 1)] {
            let (run, time) = (&runs[at], runs[at].unslipped([runs[at].own.record.start, runs[at].end][end]));
            let lacking = time.clamp(0.0, run.own.take.duration()) - time;
            runs[at].slips[end] =
                if lacking.abs() <= self.slip.min(CATCHING_UP.1 * run.reach()) { lacking } else { 0.0 };
        }
        (self.blended(&runs, step, count), joins)
    }

    fn blended(&self, runs: &[Run], step: f32, count: usize) -> Performance {
        let first = runs[0].own.take;
        let richest = runs
            .iter()
            .rev()
            .map(|run| &run.own.take.profile)
            .max_by_key(|own| own.anatomy.roles().len())
            .unwrap_or(&first.profile);
        let fits: Vec<_> = runs.iter().map(|run| sync(&run.own.take.profile, richest)).collect();
        let mut rises = vec![0.0];
        for pair in runs.windows(2) {
            let [out, into] = [&pair[0], &pair[1]].map(|run| run.at(pair[1].own.record.start).floors.z);
            let [out_floor, floor] = [&pair[0], &pair[1]].map(|run| run.own.take.floor);
            let level = (out - out_floor - (into - floor)).abs() < STAIR;
            rises.push(rises[rises.len() - 1] + if level { out_floor - floor } else { out - into });
        }
        let (from, to) = (runs[0].own.record.start, runs[runs.len() - 1].end);
        let placed = self.place.map(|own| Root { position: own.position / first.size, ..own });
        let (mut root, mut samples, mut oldest) =
            (placed.unwrap_or(runs[0].at(from).root), Vec::with_capacity(count), 0);
        for at in 0..count {
            let [now, next] = [at, at + 1].map(|at| (at as f32 * step).clamp(from, to));
            // Each sample's root is, for now, its step to the next.
            let sample = |run: usize| {
                let own = runs[run].at(now);
                Sample {
                    root: own.root.to(runs[run].at(next).root),
                    pose: retarget(&own.pose, &fits[run]),
                    floors: own.floors + rises[run],
                    ..own
                }
            };
            while runs.get(oldest + 1).is_some_and(|run| run.blend.end <= now) {
                oldest += 1;
            }
            let mut own = sample(oldest);
            for (run, Range { start, end }) in
                (oldest + 1..runs.len()).map(|run| (run, runs[run].blend.clone())).take_while(|own| own.1.start < now)
            {
                own.blend(&sample(run), ease((now - start) / (end - start).max(1e-6)));
            }
            let moved = std::mem::replace(&mut own.root, root);
            root = root.then(moved);
            samples.push(own);
        }
        Performance { profile: richest.clone(), samples, step, lead: 0.0, ..*first }
    }
}
