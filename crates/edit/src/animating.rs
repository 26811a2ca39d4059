//! What an animator asks of an edit, in metres with Y up.

use std::path::PathBuf;

use glam::Vec3;
use walla_base::{Keyed, Place};

/// An animation in a file.
#[derive(Clone, Debug)]
pub struct Take {
    /// The file.
    pub path: PathBuf,
    /// Its name there, if that was given.
    pub clip: Option<String>,
    /// Where it was named.
    pub place: Place,
}

/// Keys on one joint, in the axes that the body has at rest.
#[derive(Clone, Debug)]
pub struct JointKeys {
    /// The joint's name or its role, and where that was written.
    pub joint: (String, Place),
    /// Degrees about the shot's X, then its Y, then its Z.
    pub turn: Option<Keyed<Vec3>>,
    /// How far it is moved.
    pub offset: Option<Keyed<Vec3>>,
}

/// Keyed animation.
#[derive(Clone, Debug)]
pub enum Keying {
    /// From a file.
    File(Take),
    /// From the shot.
    Table(Vec<JointKeys>),
}

/// One stroke of a sculpt.
#[derive(Clone, Debug)]
pub struct Stroke {
    /// The frame whose pose it is made on.
    pub frame: f64,
    /// Its middle, in the world.
    pub point: Vec3,
    /// How far from there it has died away.
    pub radius: f32,
    /// How far the skin at its middle goes, in the world.
    pub offset: Vec3,
    /// Where it was written.
    pub place: Place,
}

/// A prop in a hand.
#[derive(Clone, Debug)]
pub struct Hold {
    /// The prop's index in the shot.
    pub prop: usize,
    /// The point of it that is in the hand, in its own space, or else its middle.
    pub grip: Option<Vec3>,
}

/// The keyed part of an edit. What it gives is done in the order of these fields.
#[derive(Clone, Debug, Default)]
pub struct Animating {
    /// An animator's version of the agent, in its place in the world.
    pub hero: Option<Take>,
    /// What replaces the pose of some joints.
    pub pose: Option<Keying>,
    /// What is added to it.
    pub add: Option<Keying>,
    /// Fixes to the skin.
    pub sculpt: Vec<Stroke>,
    /// The parts or joints that those are kept to, or that hold the prop, and where each was written.
    pub joints: Vec<(String, Place)>,
    /// How much of them shows, unless all does.
    pub blend: Option<Keyed<f32>>,
    /// If neighbours keep clear of the new path: the gap that they leave. Metres.
    pub step_around: Option<f32>,
    /// A prop that is held.
    pub hold: Option<Hold>,
    /// Whether exports deliver the agents as files of their own.
    pub is_asset: Option<bool>,
}

impl Animating {
    /// The files that it reads.
    pub fn takes(&self) -> impl Iterator<Item = &Take> {
        let keyed = [&self.pose, &self.add].into_iter().flatten();
        self.hero.iter().chain(keyed.filter_map(|own| if let Keying::File(take) = own { Some(take) } else { None }))
    }

    /// How much of it shows at a frame, from 0 to 1.
    pub(crate) fn share_at(&self, frame: i32) -> f32 {
        self.blend.as_ref().map_or(1.0, |keys| keys.at(frame.into()).clamp(0.0, 1.0))
    }

    /// Whether it puts any keys on its agents.
    pub fn has_keys(&self) -> bool {
        self.hero.is_some() || self.pose.is_some() || self.add.is_some() || !self.sculpt.is_empty()
    }
}
