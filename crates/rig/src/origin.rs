//! Where a character lies in a USD file, so that an export can reference it and add only animation.

use std::path::PathBuf;

use glam::{DAffine3, DMat4};
use serde::{Deserialize, Serialize};
use walla_anim::JointId;

/// A joint of a USD skeleton.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct OriginJoint {
    /// As the skeleton's `joints` lists it.
    pub path: String,
    /// The character's joint that it became.
    pub joint: JointId,
    /// Its entry in `bindTransforms`.
    pub bind: DMat4,
}

/// A character's place on a USD stage. Its meshes' own prims are in their polygons.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Origin {
    /// The file that was opened, as an absolute path.
    pub layer: PathBuf,
    /// The prim to reference: the lowest that holds the SkelRoot and the materials that are bound in it, or the
    /// SkelRoot if only the whole stage holds those.
    pub root: String,
    /// Whether the bound materials are under `root`.
    pub has_materials: bool,
    /// What else is seen under `root`, such as lights and other characters. A reference has to deactivate these.
    pub strays: Vec<String>,
    /// The SkelRoot.
    pub skel_root: String,
    /// The Skeleton.
    pub skeleton: String,
    /// The variants that the shot chose, as a prim, a set and a choice.
    pub variants: Vec<[String; 3]>,
    /// In the Skeleton's order.
    pub joints: Vec<OriginJoint>,
    /// The name of a morph, and one in the meshes' `skel:blendShapes` that it drives. Blender numbers a name anew for
    /// each mesh, so one morph may drive several.
    pub shapes: Vec<[String; 2]>,
    /// Each mesh's prim, and its `geomBindTransform`.
    pub geom_binds: Vec<(String, DMat4)>,
    /// Takes a point that has been through its `geomBindTransform` to where the character has it at rest.
    pub model_from_bind: DAffine3,
}
