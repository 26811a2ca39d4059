//! Solves a prop as one rigid body.

use glam::Vec3;
use walla_anim::{Joint, JointId, Rigid, Skeleton};
use walla_base::Result;

use crate::cloud::{centre, count_seen, is_seen};
use crate::linear::{plain_fit, rigid_fit, trust};

/// A marker that is further than this from its place counts for ever less. Metres.
const OUTLIER: f32 = 0.005;

pub(crate) struct Prop {
    /// Its markers about their middle, turned as they lay when all were first seen.
    pub shape: Vec<Vec3>,
    pub place: Rigid,
}

impl Prop {
    /// From some frames of its markers.
    pub fn new(frames: &[Vec<Vec3>]) -> Self {
        let count = |points: &&Vec<Vec3>| count_seen(points);
        let first = frames.iter().rev().max_by_key(count).cloned().unwrap_or_default();
        let fitted: Vec<_> = frames.iter().filter_map(|points| Some((plain_fit(points, &first)?, points))).collect();
        let mean = |marker: usize| centre(fitted.iter().map(|(fit, points)| fit.point(points[marker])));
        let shape: Vec<_> = (0..first.len()).map(mean).collect();
        let middle = Some(centre(shape.iter().copied())).filter(|&own| is_seen(own)).unwrap_or_default();
        Self { shape: shape.iter().map(|own| own - middle).collect(), place: Rigid::from_translation(middle) }
    }

    /// With fewer than three markers, it stays where it was.
    pub fn follow(&mut self, points: &[Vec3]) {
        let again = |fit: Rigid, _| {
            rigid_fit(
                self.shape
                    .iter()
                    .zip(points)
                    .map(|(&own, &point)| (own, point, trust(fit.point(own).distance(point), OUTLIER))),
            )
        };
        self.place = plain_fit(&self.shape, points).and_then(|fit| (0..4).try_fold(fit, again)).unwrap_or(self.place);
    }

    /// One joint, which has one under it at each marker.
    pub fn skeleton(&self, name: &str, markers: &[String]) -> Result<Skeleton> {
        let joint = |name: &str, parent, at| Joint {
            name: name.to_owned(),
            parent,
            rest: Rigid::from_translation(at),
            tip: Some(0.01 * Vec3::Y),
        };
        let markers = markers
            .iter()
            .zip(&self.shape)
            .filter(|own| is_seen(*own.1))
            .map(|(name, &at)| joint(name, Some(JointId(0)), at));
        Skeleton::new(std::iter::once(joint(name, None, Vec3::ZERO)).chain(markers).collect())
    }
}
