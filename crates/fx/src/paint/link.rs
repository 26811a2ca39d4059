//! Where each pixel of a frame is in the frame beside it, and whether it is seen there.

use glam::{IVec2, Vec2, Vec3};

use super::flow::{Flow, estimate};
use super::plane::taps;
use super::{Frame, Plane};

/// The sky's depth is above this. It has no vectors, though it moves as the camera turns.
const SKY: f32 = 1e9;
/// One surface is not this many times as far in the next frame.
const DEEPER: f32 = 1.15;

/// For each pixel, the way to the other frame, and 1 if it is seen there or else 0.
pub(super) type Link = Plane<Vec3>;

/// Between two frames in a row.
pub(super) struct Links {
    /// Of the earlier one's pixels.
    pub ahead: Link,
    /// Of the later one's.
    pub back: Link,
}

impl Links {
    pub fn new(earlier: &Frame, later: &Frame) -> Self {
        let (ahead, back) = (flow(earlier, later, 1.0), flow(later, earlier, -1.0));
        Self { ahead: checked([&ahead, &back], [earlier, later]), back: checked([&back, &ahead], [later, earlier]) }
    }
}

/// How far two motions may differ, and be of one surface. Pixels.
fn slack(way: Vec2) -> f32 {
    0.75 + 0.2 * way.length()
}

/// `sign` is 1 if `to` is the later frame.
fn flow(from: &Frame, to: &Frame, sign: f32) -> Flow {
    let (Some(own), Some(other)) = (&from.vectors, &to.vectors) else { return estimate(&from.image, &to.image) };
    let of_sky = own.values.iter().any(|pixel| pixel.z > SKY).then(|| estimate(&from.image, &to.image));
    Plane::from_fn(own.size, |at| match &of_sky {
        Some(flow) if own.get(at).z > SKY => flow.get(at),
        _ => {
            // A vector is a speed at one moment. The mean of those at both ends follows what speeds up, or turns.
            let start = own.get(at).truncate() * sign;
            let end = other.at(at.as_vec2() + start).truncate() * sign;
            if start.distance(end) < slack(start) { start.midpoint(end) } else { start }
        }
    })
}

/// A point is seen in the other frame if the flow there leads back to it, from about its own depth.
fn checked([flow, reverse]: [&Flow; 2], [from, to]: [&Frame; 2]) -> Link {
    let depths = from.vectors.as_ref().zip(to.vectors.as_ref());
    Plane::from_fn(flow.size, |at: IVec2| {
        let way = flow.get(at);
        let (target, mut returns, mut range) = (at.as_vec2() + way, false, [f32::MAX, 0.0_f32]);
        for (tap, _) in taps(target) {
            returns |= (way + reverse.get(tap)).length() < slack(way);
            let depth = depths.map_or(0.0, |both| both.1.get(tap).z);
            range = [range[0].min(depth), range[1].max(depth)];
        }
        let depth = depths.map_or(0.0, |both| both.0.get(at).z);
        let is_level = (range[0] / DEEPER..=range[1] * DEEPER).contains(&depth);
        way.extend(f32::from(returns && is_level && flow.contains(target)))
    })
}
