//! What a bake is asked for.

/// The most bones that are solved for at once. Time and memory go with its square.
pub const MOST_BONES: usize = 1024;
/// The most correctives.
pub const MOST_CORRECTIVES: usize = 99;

/// Lists of flags may be empty, for none.
#[derive(Clone, Debug, Default)]
pub struct Settings {
    /// How many bones to place, beside any that the skeleton has.
    pub bones: usize,
    /// The most bones on a point, from 1.
    pub influences: usize,
    /// How far weights are smoothed: over a distance of the error thereabouts times the root of this.
    pub smooth: f32,
    /// How many correctives to make.
    pub correctives: usize,
    /// For each mesh, whether it keeps its weights.
    pub locked_meshes: Vec<bool>,
    /// For each joint, whether its weights stay as they are.
    pub locked_weights: Vec<bool>,
    /// For each joint, whether its motion is fitted afresh.
    pub free_bones: Vec<bool>,
}

pub(crate) fn flag(flags: &[bool], at: usize) -> bool {
    flags.get(at) == Some(&true)
}
