//! What the simulation added to the clips, with keys only where it changes.

use glam::{Quat, Vec3, Vec4};
use rayon::prelude::*;
use walla_anim::{Key, Rigid, Spline};

use crate::figure::Figure;
use crate::promotion::MORPH_REACH;
use crate::reduce::{Dense, STEPS, turn_lane};
use crate::{Moving, Sample};

/// With the layer, the skin is within this of the crowd's on every frame. Metres.
const EXACT: f32 = 0.0006;
/// A channel may stray this many times as far between frames as on them.
const BETWEEN_FRAMES: f32 = 4.0;

/// The crowd's samples, and the frame of the first.
pub(crate) type Truth<'a> = (&'a [Sample], f64);

pub(crate) fn frame_of(first: f64, sample: usize) -> f64 {
    first + sample as f64 / STEPS as f64
}

/// One lane's keys, or `none` alone if that will do. `stray` is how far a value leaves a sample's skin.
fn sparse(lane: Vec<Vec4>, (first, none): (f64, Vec4), slack: f32, stray: impl Fn(usize, Vec4) -> f32) -> Spline<Vec4> {
    let fits = |at: usize, value: Vec4| {
        stray(at, value) <= slack * if at.is_multiple_of(STEPS) { 1.0 } else { BETWEEN_FRAMES }
    };
    match [none, lane[lane.len() / 2]].into_iter().find(|&value| (0..lane.len()).all(|at| fits(at, value))) {
        Some(value) => Spline::held(value),
        None => Dense { first, lanes: vec![lane] }.reduce(|at, own| fits(at, own[0])).swap_remove(0),
    }
}

/// How a layer's rotations go with the keyed ones.
pub(crate) trait Turning: Sync {
    /// What adds nothing.
    const NONE: Vec4;
    /// What takes a joint from its keys to the crowd, at each sample.
    fn lane(&self, joint: usize, truth: Truth) -> Vec<Vec4>;
    /// A joint's rotation at a frame, with a value of such a lane.
    fn rotation(&self, joint: usize, frame: f64, added: Vec4) -> Quat;
}

impl Turning for [Moving] {
    const NONE: Vec4 = Vec4::W;

    fn lane(&self, joint: usize, (truth, first): Truth) -> Vec<Vec4> {
        let keyed = |at: usize| self[joint].rotation.at(frame_of(first, at));
        turn_lane(truth.iter().enumerate().map(|(at, own)| keyed(at).conjugate() * own.locals[joint].rotation))
    }

    fn rotation(&self, joint: usize, frame: f64, added: Vec4) -> Quat {
        self[joint].rotation.at(frame) * Quat::from_vec4(added).settled()
    }
}

/// Each joint's added translation and rotation. Their errors add up along a limb, so each is held closer until the
/// skin is near enough.
pub(crate) fn fit<T: Turning + ?Sized>(
    figure: &Figure,
    keys: &[Moving],
    turning: &T,
    (truth, first): Truth,
) -> Vec<(Spline<Vec3>, Spline<Vec4>)> {
    let joint = |joint: usize, slack: f32| {
        let Some(reach) = figure.reach[joint] else { return (Spline::held(Vec3::ZERO), Spline::held(T::NONE)) };
        let (frame, wanted) = (|at: usize| frame_of(first, at), |at: usize| truth[at].locals[joint]);
        let moves: Vec<_> = (0..truth.len())
            .map(|at| (wanted(at).translation - keys[joint].translation.at(frame(at))).extend(0.0))
            .collect();
        let turned =
            |at: usize, value: Vec4| turning.rotation(joint, frame(at), value).apart(wanted(at).rotation) * reach;
        (
            sparse(moves.clone(), (first, Vec4::ZERO), slack, |at, value| value.distance(moves[at]))
                .map(Vec4::truncate),
            sparse(turning.lane(joint, (truth, first)), (first, T::NONE), slack, turned),
        )
    };
    let mut slack = 0.7 * EXACT / figure.scale;
    loop {
        let all: Vec<_> = (0..keys.len()).into_par_iter().map(|at| joint(at, slack)).collect();
        let is_near = |at: usize| {
            let frame = frame_of(first, at);
            let local = |(joint, (moves, turns)): (usize, &(Spline<Vec3>, Spline<Vec4>))| Rigid {
                rotation: turning.rotation(joint, frame, turns.at(frame)),
                translation: keys[joint].translation.at(frame) + moves.at(frame),
            };
            figure.apart(&all.iter().enumerate().map(local).collect::<Vec<_>>(), &truth[at].locals) <= EXACT
        };
        if slack < 0.01 * EXACT || (0..truth.len()).into_par_iter().step_by(STEPS).all(is_near) {
            return all;
        }
        slack *= 0.7;
    }
}

pub(crate) fn joints(figure: &Figure, keys: &[Moving], truth: Truth) -> Vec<Moving> {
    let moving = |(translation, turns): (_, Spline<Vec4>)| Moving {
        translation,
        rotation: turns.map(Quat::from_vec4),
        euler: None,
    };
    fit(figure, keys, keys, truth).into_iter().map(moving).collect()
}

pub(crate) fn weights(keys: &[Spline<f32>], (truth, first): Truth) -> Vec<Spline<f32>> {
    let added = |(morph, keys): (usize, &Spline<f32>)| {
        let lane: Vec<_> =
            (0..truth.len()).map(|at| Vec4::X * (truth[at].numbers[morph] - keys.at(frame_of(first, at)))).collect();
        let stray = |at: usize, value: Vec4| (value.x - lane[at].x).abs() * MORPH_REACH;
        sparse(lane.clone(), (first, Vec4::ZERO), 0.3 * EXACT, stray).map(|value| value.x)
    };
    keys.par_iter().enumerate().map(added).collect()
}
