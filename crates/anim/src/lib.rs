//! Skeletons, curves, clips and IK.
//!
//! Internal to Walla: nothing here is stable. Use the crate `walla`.

mod authored;
mod clip;
mod crawl;
mod creature;
mod curve;
mod fit;
mod horn;
mod leg;
mod limb;
mod motion;
mod riding;
mod skeleton;
mod soundness;
mod spline;
mod tailor;
mod take;

pub use authored::{Authored, BAKED_RATE, Euler, Gimbal, NodeKeys, RigKeys, is_capture};
pub use clip::{Clip, Foot, MotionPose, Root};
pub use crawl::{Crawl, Handhold};
pub use creature::{Creature, Lean};
pub use curve::{Curve, Interpolation, Key};
pub use fit::{Detail, Driver, Fit, Link};
pub use horn::rigid_fit;
pub use leg::{Foothold, Leg, Sole};
pub use limb::Limb;
pub use motion::{ClipId, Motion, Playhead};
pub use riding::{Arm, Astride, Pin, Tack};
pub use skeleton::{Joint, JointId, Rigid, Skeleton};
pub use spline::{Ease, Keyframe, Spline, hermite, slope_at};
pub use take::{JointCurves, MorphCurve, RawClip, Stretch};
