//! The transforms of prims, and the frames on which those that move are sampled.

use glam::{DVec3, Quat};
use walla_base::FrameRange;

use crate::performance::follow;
use crate::usd::{Attribute, Value};

/// A prim's transform, from its operations in order.
pub fn placed<const N: usize>(operations: [(&str, Vec<(f64, Value)>); N]) -> Vec<Attribute> {
    let mut all = Vec::from(operations.map(|(name, samples)| Attribute::changing(&format!("xformOp:{name}"), samples)));
    all.push(Attribute::uniform("xformOpOrder", Value::tokens(all.iter().map(|operation| &operation.name))));
    all
}

/// Each frame, and one either side for the shutter.
pub fn samples(frames: FrameRange) -> impl Iterator<Item = f64> + Clone {
    (i64::from(frames.first) - 1..=i64::from(frames.last) + 1).map(|frame| frame as f64)
}

/// The transform of something rigid, from its place in the stage at each frame.
pub fn moved(frames: FrameRange, place: impl Fn(f64) -> (DVec3, Quat)) -> Vec<Attribute> {
    let (mut translate, mut orient, mut last) = (Vec::new(), Vec::new(), Quat::IDENTITY);
    for frame in samples(frames) {
        let (position, rotation) = place(frame);
        translate.push((frame, position.into()));
        orient.push((frame, follow(&mut last, rotation).into()));
    }
    placed([("translate", translate), ("orient", orient)])
}
