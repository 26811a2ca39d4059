//! Bodies, skinning and levels of detail.
//!
//! Internal to Walla: nothing here is stable. Use the crate `walla`.

mod baked;
mod body;
mod carry;
pub mod casting;
mod character;
mod chart;
mod checks;
mod deviation;
mod driven;
mod dual;
mod face;
mod hands;
mod in_between;
mod muscle;
mod origin;
mod part;
mod playback;
mod rigging;
mod shading;
mod shift;
mod simplify;
mod skinning;
mod soundness;
#[cfg(test)]
mod tests;
mod topology;
mod twist;
pub mod wardrobe;

pub use baked::{Correctives, Drivers, FaceMove, FaceRow, FaceTable, JointGains};
pub use body::{Body, Guise, LEVELS, sample_name};
pub use carry::carry_morphs;
pub use character::{Character, Morph, Skin, SkinnedMesh, bare};
pub use driven::{Factor, Hinge, Reading};
pub use dual::Dual;
pub use face::{
    Channel, Controls, EYE_REACH, Face, FaceJoint, FacePart, Mapping, is_of_face, morphs_of_units, turn_of, turned,
};
pub use hands::{Hand, HandShape};
pub use muscle::Muscle;
pub use origin::{Origin, OriginJoint};
pub use part::Part;
pub use playback::{Bound, Deformer, Playback};
pub use rigging::{FacePose, Rigging};
pub use skinning::Joints;
pub use twist::{Bone, share_twist_weights};
