//! Skeletons, curves, clips and IK.
//!
//! Internal to Walla: nothing here is stable. Use the crate `walla`.

mod curve;
mod skeleton;
mod take;

pub use curve::{Curve, Interpolation, Key};
pub use skeleton::{Joint, JointId, Rigid, Skeleton};
pub use take::{JointCurves, MorphCurve, RawClip};
