//! Curves as channels of the animations.

use glam::{Quat, Vec3};
use serde_json::{Value, json};
use walla_anim::{Curve, Interpolation, Key, Spline};

use super::Writer;
use super::document::ANIMATIONS;
use crate::tracks::{Track, straight_times};

/// Values that are nearer than this are the same: metres, radians or a weight.
const SAME: f32 = 2e-5;

/// Whether the same thing has to be keyed in each animation. If one keys it, all do, so that none shows another's pose.
fn is_keyed<T: Key>(curves: &[&Curve<T>]) -> bool {
    curves.iter().any(|curve| curve.times.len() > 1 || curve.values[0].apart(curves[0].values[0]) > SAME)
}

impl Writer<'_> {
    /// Adds a node that stands as at the first track's first keys, and moves as a track does in each animation.
    pub(super) fn moving_node(&mut self, mut node: Value, tracks: &[&Track]) -> usize {
        node["translation"] = json!(tracks[0].translation.values[0].to_array());
        node["rotation"] = json!(tracks[0].rotation.values[0].normalize().to_array());
        let node = self.file.add("nodes", node);
        let (translations, rotations): (Vec<_>, Vec<_>) =
            tracks.iter().map(|own| (&own.translation, &own.rotation)).unzip();
        self.channel((node, "translation"), &translations, |value: Vec3| value.to_array());
        self.channel((node, "rotation"), &rotations, |value: Quat| value.to_array());
        node
    }

    /// Adds a curve with its own keys to each animation, unless all hold one value.
    pub(super) fn channel<T: Key, const N: usize>(
        &mut self,
        target: (usize, &str),
        curves: &[&Curve<T>],
        numbers: impl Fn(T) -> [f32; N],
    ) {
        for (animation, curve) in curves.iter().enumerate().filter(|_| is_keyed(curves)) {
            let values = curve.values.iter().map(|value| value.settled());
            let (interpolation, values): (_, Vec<T>) = match &curve.interpolation {
                Interpolation::Step => ("STEP", values.collect()),
                Interpolation::Linear => ("LINEAR", values.collect()),
                Interpolation::Cubic(slopes) => {
                    ("CUBICSPLINE", values.zip(slopes).flat_map(|(value, own)| [own[0], value, own[1]]).collect())
                }
            };
            let output = self.file.accessor(&values.into_iter().map(&numbers).collect::<Vec<_>>(), None);
            self.play((animation, json!({ "node": target.0, "path": target.1 })), &curve.times, output, interpolation);
        }
    }

    /// Adds the weights of a node's morphs, each with a curve for each animation. In glTF they share their keys.
    pub(super) fn weights(&mut self, node: usize, morphs: &[Vec<&Curve<f32>>]) {
        let Some(count) = morphs.iter().find(|curves| is_keyed(curves)).map(Vec::len) else { return };
        for animation in 0..count {
            let curves: Vec<_> = morphs.iter().map(|own| own[animation]).collect();
            let is_cubic = curves.iter().any(|curve| matches!(curve.interpolation, Interpolation::Cubic(_)));
            let own = |curve: &&Curve<f32>| match curve.interpolation {
                Interpolation::Cubic(_) => curve.times.clone(),
                _ => straight_times(curve, self.timing, true),
            };
            let mut times: Vec<f32> = curves.iter().filter(|curve| curve.times.len() > 1).flat_map(own).collect();
            times.extend(times.is_empty().then_some(0.0));
            times.sort_by(f32::total_cmp);
            times.dedup_by_key(|time| self.timing.frame(*time));
            let (splines, mut values) = (curves.into_iter().map(Spline::from).collect::<Vec<_>>(), Vec::new());
            for &time in &times {
                let keys = || splines.iter().map(|spline| spline.key_at(time.into()));
                let slopes = |side: usize| keys().filter(|_| is_cubic).map(move |key| [key.slopes[side]]);
                values.extend(slopes(0).chain(keys().map(|key| [key.value])).chain(slopes(1)));
            }
            let output = self.file.accessor(&values, None);
            let target = json!({ "node": node, "path": "weights" });
            self.play((animation, target), &times, output, if is_cubic { "CUBICSPLINE" } else { "LINEAR" });
        }
    }

    /// Adds keys to a number that is no part of a node, by its JSON pointer.
    pub(super) fn pointed_channel(&mut self, pointer: &str, times: &[f32], values: &[[f32; 1]]) {
        const EXTENSION: &str = "KHR_animation_pointer";
        self.file.share("extensionsUsed", EXTENSION.into());
        let target = json!({ "path": "pointer", "extensions": { EXTENSION: { "pointer": pointer } } });
        let output = self.file.accessor(values, None);
        self.play((0, target), times, output, "LINEAR");
    }

    fn play(&mut self, (animation, target): (usize, Value), times: &[f32], output: usize, interpolation: &str) {
        // Times have to rise, even where two round to one.
        let rising = |last: &mut f32, &time: &f32| {
            *last = (((self.timing.frame(time) - self.origin) / self.timing.fps).max(0.0) as f32).max(last.next_up());
            Some([*last])
        };
        let seconds: Vec<_> = times.iter().scan(-1.0, rising).collect();
        let [channels, curves] = ANIMATIONS[animation];
        let input = self.file.bounded(&seconds, None);
        let sampler =
            self.file.add(curves, json!({ "input": input, "output": output, "interpolation": interpolation }));
        self.file.add(channels, json!({ "sampler": sampler, "target": target }));
    }
}
