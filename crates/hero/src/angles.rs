//! A promotion's rotations as Euler curves. A source's own curves are used wherever they suit the joint's gimbal.

use glam::{Quat, Vec3, Vec4};
use walla_anim::{Clip, Euler, Gimbal, Key, Keyframe, Rigid, Spline, slope_at};
use walla_base::FrameRange;
use walla_crowd::Crowd;

use crate::figure::Figure;
use crate::layer::{self, Truth, Turning, frame_of};
use crate::promotion::settled;
use crate::splice::{lay, splice};
use crate::{Moving, Promotion, Stint};

/// One rotation in degrees.
#[derive(Clone, Debug)]
pub struct Angles {
    /// The clips alone.
    pub keys: Euler,
    /// What the simulation adds to each angle.
    pub added: Spline<Vec3>,
}

fn degrees(euler: &Euler, time: f64) -> Vec3 {
    euler.lanes.each_ref().map(|lane| lane.at(time)).into()
}

/// A rotation's keys as angles on the same frames. `near` gives what each should be near, from its frame and the last.
fn converted(keys: &Spline<Quat>, gimbal: Gimbal, near: impl Fn(f64, Vec3) -> Vec3) -> Vec<Keyframe<Vec3>> {
    let key = |last: &mut Vec3, key: &Keyframe<Quat>| {
        let value = gimbal.angles(key.value.settled(), near(key.time, *last));
        let slope =
            |own: Quat| slope_at(|time| gimbal.angles((key.value + own * time as f32).settled(), value), 0.0, 0.05);
        *last = value;
        Some(Keyframe { time: key.time, value, slopes: key.slopes.map(slope), ease: key.ease })
    };
    keys.0.iter().scan(Vec3::ZERO, key).collect()
}

/// A source's curves on another gimbal, if a change of signs is all that it takes, as on the two sides of most rigs.
fn suited(source: &Euler, gimbal: Gimbal) -> Option<Euler> {
    let signed = |signs: usize| {
        let lane = |at: usize| source.lanes[at].map(|angle| if signs >> at & 1 == 1 { -angle } else { angle });
        Euler { gimbal, lanes: [0, 1, 2].map(lane) }
    };
    let times = || source.lanes.iter().flat_map(Spline::marks).map(|mark| mark.0);
    (0..8).map(signed).find(|own| times().all(|time| own.at(time).apart(source.at(time)) < 2e-3))
}

/// A promoted rotation with the Euler curves of some of its stints, unless none has any.
pub(crate) fn spliced(
    rotation: &Spline<Quat>,
    sources: Vec<(&Stint, &Clip, &Euler)>,
    frames: FrameRange,
) -> Option<Euler> {
    let gimbal = sources.iter().min_by_key(|own| own.0.run.mirrored)?.2.gimbal;
    let laid = |&(stint, clip, source): &(&Stint, &Clip, &Euler)| {
        let lanes = suited(source, gimbal)?.lanes.map(|lane| Spline(lay(&lane, (stint, clip), frames)));
        Some((stint.frames, Euler { gimbal, lanes }))
    };
    let mut own: Vec<_> = sources.iter().filter_map(laid).collect();
    for at in 1..own.len() {
        let turns = ((degrees(&own[at - 1].1, own[at - 1].0[1]) - degrees(&own[at].1, own[at].0[0])) / 360.0).round();
        own[at].1.lanes = [0, 1, 2].map(|axis| own[at].1.lanes[axis].clone().plus(360.0 * turns[axis]));
    }
    let near = |frame: f64, last: Vec3| {
        let within =
            own.iter().find(|own| frame <= own.0[1]).filter(|next| next.0[0] <= frame || frame == rotation.0[0].time);
        within.map_or(last, |own| degrees(&own.1, frame))
    };
    let (first, last) = (f64::from(frames.first), f64::from(frames.last));
    let is_sourced = |frame: f64| {
        own.iter().any(|&([from, to], _)| (from + 0.01 < frame || from == first) && (frame < to - 0.01 || to == last))
    };
    let all = converted(rotation, gimbal, near);
    let between: Vec<_> =
        all.chunk_by(|a, b| !is_sourced(a.time.midpoint(b.time))).filter(|run| run.len() > 1).collect();
    let lane = |axis: usize| {
        let evaluated =
            between.iter().map(|run| run.iter().map(|key| key.map(|angles| angles[axis])).collect()).collect();
        settled(splice(own.iter().map(|own| own.1.lanes[axis].0.clone()).collect(), evaluated))
    };
    Some(Euler { gimbal, lanes: [0, 1, 2].map(lane) })
}

impl Moving {
    /// Its rotation as angles: a source's, or else ones with keys on the same frames, which are 0 at a `rest` rotation.
    pub fn angles(&self, rest: Quat) -> Euler {
        self.euler.clone().unwrap_or_else(|| {
            let on = |order: u8| {
                let gimbal = Gimbal { order, before: rest, after: Quat::IDENTITY };
                let keys = Spline::new(converted(&self.rotation, gimbal, |_, last| last));
                Euler { gimbal, lanes: [0, 1, 2].map(|axis| settled(keys.map(|angles| angles[axis]))) }
            };
            // The middle angle locks at 90 degrees, so the usual order is kept only if it stays clear of that.
            let lock = |euler: &Euler| {
                let middle = usize::from(Gimbal::ORDERS[usize::from(euler.gimbal.order)].as_bytes()[1] - b'x');
                euler.lanes[middle].0.iter().fold(60.0, |most, key| key.value.abs().max(most))
            };
            (1..6).map(on).fold(on(0), |best, other| if lock(&other) < lock(&best) { other } else { best })
        })
    }
}

impl Turning for [Euler] {
    const NONE: Vec4 = Vec4::ZERO;

    fn lane(&self, joint: usize, (truth, first): Truth) -> Vec<Vec4> {
        let added = |last: &mut Vec3, at: usize| {
            let keyed = degrees(&self[joint], frame_of(first, at));
            *last = self[joint].gimbal.angles(truth[at].locals[joint].rotation, keyed + *last) - keyed;
            Some(last.extend(0.0))
        };
        (0..truth.len()).scan(Vec3::ZERO, added).collect()
    }

    fn rotation(&self, joint: usize, frame: f64, added: Vec4) -> Quat {
        self[joint].gimbal.rotation(degrees(&self[joint], frame) + added.truncate())
    }
}

impl Promotion {
    /// The root's rotation as angles; and each joint's, with the translation that the simulation adds beside those.
    pub fn in_angles(&self, crowd: &Crowd) -> (Euler, Vec<(Angles, Spline<Vec3>)>) {
        let (figure, root, first) =
            (Figure::new(crowd, self.agent), self.root.angles(Quat::IDENTITY), self.frames.first.into());
        let keys: Vec<_> = self
            .joints
            .iter()
            .zip(figure.skeleton.joints())
            .map(|(own, joint)| own.angles(joint.rest.rotation))
            .collect();
        // Angles take another way between keys, and the layer makes up for the root's too.
        let mut truth = self.truth.clone();
        for (at, sample) in truth.iter_mut().enumerate() {
            let rotation = root.at(frame_of(first, at)).conjugate() * sample.root.rotation;
            let tops = sample.locals.iter_mut().zip(figure.skeleton.joints()).filter(|own| own.1.parent.is_none());
            tops.for_each(|(local, _)| *local = Rigid { rotation, translation: Vec3::ZERO } * *local);
        }
        let added = layer::fit(&figure, &self.joints, &keys[..], (&truth, first));
        let joints = keys.into_iter().zip(added);
        (
            root,
            joints.map(|(keys, (moves, turns))| (Angles { keys, added: turns.map(Vec4::truncate) }, moves)).collect(),
        )
    }
}
