//! Poses that show all that a rig can do.

use glam::Vec3;
use walla_anim::{JointId, RawClip, Skeleton};
use walla_base::Random;
use walla_rig::turned;

/// The chance that a control is away from rest in a combination. With all at once, no joint would be seen to bend
/// beside a straight one.
const IN_USE: f32 = 0.6;

/// One number of a rig.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Control {
    /// Its least and its most.
    pub range: [f32; 2],
    /// Its value at rest, within that.
    pub rest: f32,
}

/// Each control's value in each pose: all at rest; each control alone at its least and its most; and among those, some
/// combinations. Unless their number is given, there are as many as the others, and at least 60.
pub fn calisthenic(controls: &[Control], combinations: Option<usize>) -> Vec<Vec<f32>> {
    let rest: Vec<_> = controls.iter().map(|control| control.rest).collect();
    let ends = controls.iter().enumerate().flat_map(|(at, control)| control.range.map(|end| (at, end)));
    let ends: Vec<_> = ends.filter(|&(at, end)| end != rest[at]).collect();
    let count = if ends.is_empty() { 0 } else { combinations.unwrap_or(ends.len().max(60)) };
    let combination = |index: usize| {
        let value = |(control, at): (&Control, u64)| {
            let random = Random::new(index as u64).with(at);
            if random.with(0).unit() < IN_USE {
                random.with(1).between(control.range[0], control.range[1])
            } else {
                control.rest
            }
        };
        controls.iter().zip(0..).map(value).collect::<Vec<_>>()
    };
    let mut all = vec![rest.clone()];
    for (index, &(at, end)) in ends.iter().enumerate() {
        all.push(rest.iter().enumerate().map(|(other, &value)| if other == at { end } else { value }).collect());
        all.extend((index * count / ends.len()..(index + 1) * count / ends.len()).map(combination));
    }
    all
}

/// The calisthenic of a skeleton, as a clip with a pose on each frame. Each range has a joint, an axis of its own, and
/// its least and most from rest.
pub fn exercise(
    skeleton: &Skeleton,
    ranges: &[(JointId, Vec3, [f32; 2])],
    combinations: Option<usize>,
    fps: f64,
) -> RawClip {
    let controls: Vec<_> = ranges.iter().map(|own| Control { range: own.2, rest: 0.0 }).collect();
    let pose = |values: &Vec<f32>| {
        let (mut turns, mut squares) = (vec![Vec3::ZERO; skeleton.len()], vec![0.0; skeleton.len()]);
        for (&(joint, axis, range), &value) in ranges.iter().zip(values).filter(|each| *each.1 != 0.0) {
            turns[joint.index()] += axis * value;
            squares[joint.index()] += (value / range[usize::from(value > 0.0)]).powi(2);
        }
        // No joint can be at the end of all its ranges at once.
        turns.iter_mut().zip(squares).for_each(|(turn, square): (_, f32)| *turn /= square.sqrt().max(1.0));
        let bent = |(joint, turn): (&walla_anim::Joint, Vec3)| walla_anim::Rigid {
            rotation: joint.rest.rotation * turned(turn),
            ..joint.rest
        };
        skeleton.joints().iter().zip(turns).map(bent).collect()
    };
    RawClip::posed(
        "calisthenic".into(),
        fps,
        &calisthenic(&controls, combinations).iter().map(pose).collect::<Vec<_>>(),
    )
}
