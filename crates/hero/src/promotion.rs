//! Makes an agent's keys: its clips' own wherever one plays alone, and shared key poses everywhere else.

use std::collections::{BTreeMap, BTreeSet};

use glam::{Quat, Vec3, Vec4};
use rayon::prelude::*;
use walla_anim::{ClipId, Euler, Key, Keyframe, Rigid, Spline};
use walla_base::FrameRange;
use walla_crowd::{AgentId, Crowd};

use crate::figure::Figure;
use crate::mix::Mix;
use crate::reduce::{Dense, sample_frames, turn_lane};
use crate::splice::{lay, splice};
use crate::timeline::gaps;
use crate::{Run, Sample, Source, Stint, angles, layer};

/// A channel that changes by less than this holds one value: metres, radians or a weight.
pub(crate) const STILL: f32 = 2e-5;
/// How far a morph is taken to move the skin at a weight of 1. Metres.
pub(crate) const MORPH_REACH: f32 = 0.05;

/// How an agent is promoted.
#[derive(Clone, Copy, Debug)]
pub struct Settings {
    /// How far evaluated keys may leave the skin from the clips. Metres.
    pub tolerance: f32,
    /// Whether keyed clips are reduced too, as suits those that were baked to every frame.
    pub reduces_all: bool,
}

/// The keys of a node's parent_from_node.
#[derive(Clone, Debug)]
pub struct Moving {
    /// Its place.
    pub translation: Spline<Vec3>,
    /// Its turn.
    pub rotation: Spline<Quat>,
    /// The same turn, if a source keyed it as angles.
    pub euler: Option<Euler>,
}

impl Moving {
    /// Still.
    pub fn held(place: Rigid) -> Self {
        Self { translation: Spline::held(place.translation), rotation: Spline::held(place.rotation), euler: None }
    }

    /// At a time.
    pub fn at(&self, time: f64) -> Rigid {
        Rigid { rotation: self.rotation.at(time), translation: self.translation.at(time) }
    }
}

/// One agent for an animator, in metres with Y up. Times are the shot's frames.
pub struct Promotion {
    /// The agent.
    pub agent: AgentId,
    /// The frames that it covers.
    pub frames: FrameRange,
    /// The locomotion root, in the world. The agent's size scales all that is under it.
    pub root: Moving,
    /// Beside the body's joints: the clips alone.
    pub joints: Vec<Moving>,
    /// What the clips move beside joints, such as IK goals, in the root's space.
    pub goals: Vec<(String, Moving)>,
    /// The body's morphs that the agent uses, with what the clips and its look give them.
    pub morphs: Vec<(usize, Spline<f32>)>,
    /// The clips' other channels.
    pub controls: Vec<(String, Spline<f32>)>,
    /// Beside `joints`, what the simulation added: a rotation goes after the keyed one, and a translation is summed.
    pub added: Vec<Moving>,
    /// Beside `morphs`, the same.
    pub added_weights: Vec<Spline<f32>>,
    /// The crowd itself on `root`, at each frame and half frame.
    pub(crate) truth: Vec<Sample>,
    /// The clips of the whole body, in order.
    pub runs: Vec<Run>,
    /// Where one of them plays alone.
    pub stints: Vec<Stint>,
    /// The rest of the frames.
    pub blends: Vec<[f64; 2]>,
    /// By clip and mirror, those whose own keys are used.
    pub sources: BTreeMap<(ClipId, bool), Source>,
    /// The frames that have evaluated keys.
    pub poses: Vec<f64>,
}

/// A sample's values as lanes: two for each local, then one for each number.
fn lanes(samples: &[Sample]) -> Vec<Vec<Vec4>> {
    let local = |at: usize| {
        let places = samples.iter().map(|own| own.locals[at].translation.extend(0.0)).collect();
        [places, turn_lane(samples.iter().map(|own| own.locals[at].rotation))]
    };
    let number = |at: usize| samples.iter().map(|own| Vec4::X * own.numbers[at]).collect();
    (0..samples[0].locals.len()).flat_map(local).chain((0..samples[0].numbers.len()).map(number)).collect()
}

/// Key poses between two frames, for the `wanted` ones of a sample's [`lanes`].
fn key_poses(mix: &Mix, frames: [f64; 2], wanted: &[usize], tolerance: f32) -> Vec<Spline<Vec4>> {
    let samples: Vec<_> = sample_frames(frames).collect::<Vec<_>>().par_iter().map(|&frame| mix.clips(frame)).collect();
    let (all, nodes) = (lanes(&samples), samples[0].locals.len());
    let dense = Dense { first: frames[0], lanes: wanted.iter().map(|&lane| all[lane].clone()).collect() };
    dense.reduce(|at, values| {
        let (mut locals, mut stray) = (samples[at].locals.clone(), 0.0f32);
        for (&lane, value) in wanted.iter().zip(values) {
            match locals.get_mut(lane / 2) {
                Some(local) if lane % 2 == 0 => local.translation = value.truncate(),
                Some(local) => local.rotation = Quat::from_vec4(*value).settled(),
                None if lane < 2 * nodes + mix.morphs.len() => stray = stray.max((value.x - all[lane][at].x).abs()),
                None => {}
            }
        }
        stray * MORPH_REACH <= tolerance && mix.figure.apart(&locals, &samples[at].locals) <= tolerance
    })
}

fn root_keys(mix: &Mix, frames: [f64; 2], tolerance: f32) -> Moving {
    let roots: Vec<_> =
        sample_frames(frames).collect::<Vec<_>>().par_iter().map(|&frame| mix.clips(frame).root).collect();
    let places = roots.iter().map(|root| root.translation.extend(0.0)).collect();
    let dense = Dense { first: frames[0], lanes: vec![places, turn_lane(roots.iter().map(|root| root.rotation))] };
    let keys = dense.reduce(|at, own| {
        let turned = Quat::from_vec4(own[1]).settled().apart(roots[at].rotation);
        own[0].truncate().distance(roots[at].translation) + 0.5 * turned * mix.figure.look.member.height <= tolerance
    });
    let (translation, rotation) = (keys[0].map(Vec4::truncate), keys[1].map(Quat::from_vec4));
    Moving { translation: settled(translation), rotation: settled(rotation), euler: None }
}

/// One key, if it never changes.
pub(crate) fn settled<T: Key>(keys: Spline<T>) -> Spline<T> {
    if keys.moves(STILL) { keys } else { Spline::held(keys.0[0].value) }
}

/// Makes each channel from its stints and the key poses between them.
struct Splicer<'a> {
    mix: &'a Mix<'a>,
    frames: FrameRange,
    /// For each of a sample's lanes, where it has a source's keys.
    stints: Vec<Vec<Stint>>,
    /// For each lane, runs of evaluated keys.
    evaluated: Vec<Vec<Spline<Vec4>>>,
}

impl<'a> Splicer<'a> {
    fn new(mix: &'a Mix<'a>, whole: &[Stint], frames: FrameRange, tolerance: f32) -> Self {
        let (joints, nodes) = (mix.figure.rest.len(), mix.figure.rest.len() + mix.goals.len());
        let of_lane = |lane: usize| {
            mix.stints(whole, frames, |gesture| match lane.checked_sub(2 * nodes) {
                Some(number) => gesture.has_face && number < mix.morphs.len(),
                None => lane / 2 < joints && gesture.joints[lane / 2],
            })
        };
        let stints: Vec<_> = (0..2 * nodes + mix.morphs.len() + mix.controls.len()).map(of_lane).collect();
        let gaps: Vec<_> = stints.iter().map(|own| gaps(own, frames)).collect();
        let cuts: BTreeSet<i32> = gaps.iter().flatten().flatten().map(|&frame| frame as i32).collect();
        let cuts: Vec<f64> = cuts.into_iter().map(f64::from).collect();
        let pieces = cuts.windows(2).map(|pair| [pair[0], pair[1]]).chain((cuts.len() == 1).then(|| [cuts[0]; 2]));
        let keyed = |[from, to]: [f64; 2]| {
            let has = |&lane: &usize| gaps[lane].iter().any(|gap| gap[0] <= from && to <= gap[1]);
            let wanted: Vec<_> = (0..stints.len()).filter(has).collect();
            let keys = if wanted.is_empty() { Vec::new() } else { key_poses(mix, [from, to], &wanted, tolerance) };
            wanted.into_iter().zip(keys).collect::<Vec<_>>()
        };
        let mut evaluated = vec![Vec::new(); stints.len()];
        for (lane, keys) in pieces.collect::<Vec<_>>().into_par_iter().flat_map(keyed).collect::<Vec<_>>() {
            evaluated[lane].push(keys);
        }
        Self { mix, frames, stints, evaluated }
    }

    fn source(&self, stint: &Stint) -> &'a Source {
        &self.mix.sources[&(stint.run.clip, stint.run.mirrored)]
    }

    /// `keys` gives a source's curve for the lane, and `value` reads the lane's evaluated keys.
    fn channel<T: Key>(&self, lane: usize, keys: impl Fn(&Source) -> Spline<T>, value: fn(Vec4) -> T) -> Spline<T> {
        let laid =
            |stint: &Stint| lay(&keys(self.source(stint)), (stint, &self.mix.motion()[stint.run.clip]), self.frames);
        let evaluated = |keys: &Spline<Vec4>| {
            let keys = keys.map(value);
            let ends = [keys.0[0], keys.0[keys.0.len() - 1]].map(|end| Keyframe::flat(end.time, end.value));
            if keys.moves(STILL) { keys.0 } else { ends.into() }
        };
        settled(splice(
            self.stints[lane].iter().map(laid).collect(),
            self.evaluated[lane].iter().map(evaluated).collect(),
        ))
    }

    fn node(&self, at: usize) -> Moving {
        let still = Moving::held(Rigid::IDENTITY);
        let translation = |source: &Source| self.mix.node(source, at).unwrap_or(&still).translation.clone();
        let rotation = |source: &Source| self.mix.node(source, at).unwrap_or(&still).rotation.clone();
        let rotation = self.channel(2 * at + 1, rotation, Quat::from_vec4);
        let eulers = self.stints[2 * at + 1].iter().filter_map(|stint| {
            Some((stint, &self.mix.motion()[stint.run.clip], self.mix.node(self.source(stint), at)?.euler.as_ref()?))
        });
        let euler = angles::spliced(&rotation, eulers.collect(), self.frames);
        Moving { translation: self.channel(2 * at, translation, Vec4::truncate), rotation, euler }
    }

    fn number(&self, at: usize) -> Spline<f32> {
        let keys = |source: &Source| {
            self.mix.keys(source, at).cloned().unwrap_or(Spline::held(0.0)).plus(self.mix.number(at).1)
        };
        self.channel(2 * (self.mix.figure.rest.len() + self.mix.goals.len()) + at, keys, |lane| lane.x)
    }
}

impl Promotion {
    /// The crowd must have those frames loaded.
    pub fn new(crowd: &Crowd, agent: AgentId, frames: FrameRange, settings: Settings) -> Self {
        let (mut mix, ends) = (Mix::new(Figure::new(crowd, agent), frames), [frames.first, frames.last].map(f64::from));
        let runs = Run::all(&mix.recipe.spans, mix.motion(), &crowd.roster().clock);
        let stints = Stint::all(&runs, frames);
        let splicer = Splicer::new(&mix, if settings.reduces_all { &[] } else { &stints }, frames, settings.tolerance);
        let poses = splicer.evaluated.iter().flatten().flat_map(|keys| keys.0.iter().map(|key| key.time as i32));
        let poses = poses.collect::<BTreeSet<_>>().into_iter().map(f64::from).collect();
        let count = mix.figure.rest.len();
        let mut joints: Vec<_> = (0..count + mix.goals.len()).map(|at| splicer.node(at)).collect();
        let mut weights: Vec<_> = (0..mix.morphs.len() + mix.controls.len()).map(|at| splicer.number(at)).collect();
        let (goals, controls) = (joints.split_off(count), weights.split_off(mix.morphs.len()));

        let root = root_keys(&mix, ends, settings.tolerance);
        let truth: Vec<_> =
            sample_frames(ends).collect::<Vec<_>>().par_iter().map(|&at| mix.crowd(at, root.at(at))).collect();
        let (added, added_weights) =
            (layer::joints(&mix.figure, &joints, (&truth, ends[0])), layer::weights(&weights, (&truth, ends[0])));
        mix.sources.retain(|_, _| !settings.reduces_all);
        let shows = |(at, run): &(usize, &Run)| {
            (*at == 0 || run.fade[0] <= ends[1]) && runs.get(at + 1).is_none_or(|next| next.fade[1] > ends[0])
        };
        Self {
            agent,
            frames,
            root,
            joints,
            goals: mix.goals.into_iter().zip(goals).collect(),
            morphs: mix.morphs.iter().map(|morph| morph.0).zip(weights).collect(),
            controls: mix.controls.into_iter().zip(controls).collect(),
            added,
            added_weights,
            truth,
            runs: runs.iter().enumerate().filter(shows).map(|own| own.1.clone()).collect(),
            blends: gaps(&stints, frames),
            stints,
            sources: mix.sources,
            poses,
        }
    }

    /// The crowd itself at each frame, on the locomotion root.
    pub fn finals(&self) -> impl Iterator<Item = &Sample> + Clone {
        self.truth.iter().step_by(crate::reduce::STEPS)
    }
}
