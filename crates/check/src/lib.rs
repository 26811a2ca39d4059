//! Quality figures of a crowd: what a viewer would notice, measured from the cache.
//!
//! Internal to Walla: nothing here is stable. Use the crate `walla`.

mod motion;
mod spacing;

use serde::Serialize;
use walla_base::Progress;
use walla_crowd::Crowd;

/// How well a crowd moves. Lengths are an adult's: each agent's are divided by its size.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Quality {
    /// The speed of the stiller foot's pivot while a foot is planted, in cm/s: the median.
    pub foot_slide: f32,
    /// The same at the 99th percentile.
    pub foot_slide_p99: f32,
    /// The least speed of any foot, planted or not, in each third of a second, in cm/s, at the 90th percentile.
    pub skate: f32,
    /// The acceleration of hips and head below running speed, in m/s², at the 99.5th percentile.
    pub jolt: f32,
    /// The agent that has the largest, and its frame.
    pub worst_jolt: Option<(String, i32)>,
    /// The median speed, in metres a second.
    pub speed: f32,
    /// The median distance from the first frame to the last, in metres.
    pub travel: f32,
    /// The percentage of agent-frames with a neighbour's root nearer than 0.35 m.
    pub overlap: f32,
    /// The nearest that two roots come, if any come within a metre: the distance, who they are, and the frame.
    pub closest: Option<(f32, String, String, i32)>,
}

/// Measures all the frames of a crowd. Spacing covers every agent, and motion an even sample of them.
pub fn measure(crowd: &Crowd, progress: &dyn Progress) -> Quality {
    let mut quality = Quality::default();
    motion::measure(crowd, progress, &mut quality);
    spacing::measure(crowd, progress, &mut quality);
    quality
}
