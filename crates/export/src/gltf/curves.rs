//! Curves as channels of the animation.

use glam::{Quat, Vec3};
use serde_json::{Value, json};
use walla_anim::{Curve, Interpolation, Key};

use super::Writer;
use super::document::{CHANNELS, CURVES};
use crate::puppet::{Track, straight_times};

impl Writer<'_> {
    /// Adds a node that stands as at a track's first keys, and moves as the track does.
    pub(super) fn moving_node(&mut self, mut node: Value, Track { translation, rotation }: &Track) -> usize {
        node["translation"] = json!(translation.values[0].to_array());
        node["rotation"] = json!(rotation.values[0].normalize().to_array());
        let node = self.file.add("nodes", node);
        self.channel((node, "translation"), translation, |value: Vec3| value.to_array());
        self.channel((node, "rotation"), rotation, |value: Quat| value.to_array());
        node
    }

    /// Adds a curve with its own keys, unless it has only one.
    pub(super) fn channel<T: Key, const N: usize>(
        &mut self,
        target: (usize, &str),
        curve: &Curve<T>,
        numbers: impl Fn(T) -> [f32; N],
    ) {
        if curve.times.len() < 2 {
            return;
        }
        let values = curve.values.iter().map(|value| value.settled());
        let (interpolation, values): (_, Vec<T>) = match &curve.interpolation {
            Interpolation::Step => ("STEP", values.collect()),
            Interpolation::Linear => ("LINEAR", values.collect()),
            Interpolation::Cubic(slopes) => {
                ("CUBICSPLINE", values.zip(slopes).flat_map(|(value, own)| [own[0], value, own[1]]).collect())
            }
        };
        let output = self.file.accessor(&values.into_iter().map(numbers).collect::<Vec<_>>(), None);
        self.play(target, &curve.times, output, interpolation);
    }

    /// Adds the weights of a node's morphs, unless all are still. In glTF they share their keys.
    pub(super) fn weights(&mut self, node: usize, curves: &[&Curve<f32>]) {
        let moving = curves.iter().filter(|curve| curve.times.len() > 1);
        let mut times: Vec<f32> = moving.flat_map(|curve| straight_times(curve, self.timing, true)).collect();
        times.sort_by(f32::total_cmp);
        times.dedup_by_key(|time| self.timing.frame(*time));
        if !times.is_empty() {
            let values: Vec<_> =
                times.iter().flat_map(|&time| curves.iter().map(move |curve| [curve.at(time)])).collect();
            let output = self.file.accessor(&values, None);
            self.play((node, "weights"), &times, output, "LINEAR");
        }
    }

    fn play(&mut self, (node, path): (usize, &str), times: &[f32], output: usize, interpolation: &str) {
        // Times have to rise, even where two round to one.
        let rising = |last: &mut f32, &time: &f32| {
            *last = (((self.timing.frame(time) - self.origin) / self.timing.fps).max(0.0) as f32).max(last.next_up());
            Some([*last])
        };
        let seconds: Vec<_> = times.iter().scan(-1.0, rising).collect();
        let input = self.file.bounded(&seconds, None);
        let sampler =
            self.file.add(CURVES, json!({ "input": input, "output": output, "interpolation": interpolation }));
        self.file.add(CHANNELS, json!({ "sampler": sampler, "target": { "node": node, "path": path } }));
    }
}
