//! In-between shapes, as plain morphs that correct the straight way to their full shape.
//!
//! The one that `smile` passes through at a weight of 0.4 is called `smile@0.4`. Its weight is 1 there and falls to 0 at
//! the shapes on either side, so the sum is exact, and whatever drives `smile` alone still gets its straight way.

use std::collections::BTreeMap;

use glam::Vec3;
use walla_anim::{Curve, Interpolation, MorphCurve, RawClip};

use crate::{Character, Morph};

/// A cubic span of a weight is followed in this many straight steps.
const CUBIC_STEPS: usize = 16;

impl Morph {
    /// The morphs of a blend shape that passes through each of `shapes` at its weight, and through nothing at 0.
    pub fn through(name: &str, mut shapes: Vec<(f32, Self)>) -> Vec<Self> {
        shapes.retain(|shape| shape.0.is_normal());
        shapes.sort_by(|a, b| a.0.total_cmp(&b.0));
        shapes.dedup_by_key(|shape| shape.0);
        let Some((reach, last)) = shapes.pop() else { return Vec::new() };
        let full = Self::sum(name.to_owned(), &[(&last, 1.0 / reach)]);
        // A last shape that is not at 1 corrects nothing, but its name tells where the others' weights end.
        shapes.extend((reach != 1.0 && !shapes.is_empty()).then_some((reach, last)));
        let corrective = |(at, shape): &(f32, Self)| Self::sum(format!("{name}@{at}"), &[(shape, 1.0), (&full, -at)]);
        let correctives: Vec<_> = shapes.iter().map(corrective).collect();
        std::iter::once(full).chain(correctives).collect()
    }

    /// The weights of the morphs that [`through`](Self::through) gave, for a weight of their blend shape.
    pub fn weights_at(morphs: &[Self], weight: f32) -> Vec<f32> {
        let own: Vec<f32> = morphs.iter().skip(1).filter_map(|morph| Some(stop_of(&morph.name)?.1)).collect();
        let stops = stops(own.iter().copied());
        std::iter::once(weight).chain(own.into_iter().map(|at| share(&stops, at, weight))).collect()
    }

    /// Some morphs, each at a weight, as one.
    pub fn sum(name: String, terms: &[(&Self, f32)]) -> Self {
        let mut moves: BTreeMap<u32, [Vec3; 2]> = BTreeMap::new();
        for (morph, weight) in terms {
            for (at, &vertex) in morph.vertices.iter().enumerate() {
                let [position, normal] = moves.entry(vertex).or_default();
                *position += morph.position_offsets[at] * weight;
                *normal += morph.normal_offsets.get(at).copied().unwrap_or_default() * weight;
            }
        }
        let has_normals = terms.iter().all(|term| !term.0.normal_offsets.is_empty());
        Self {
            name,
            vertices: moves.keys().copied().collect(),
            position_offsets: moves.values().map(|own| own[0]).collect(),
            normal_offsets: moves.values().filter(|_| has_normals).map(|own| own[1]).collect(),
        }
    }
}

impl Character {
    /// Gives a clip the curves of the in-betweens of each morph that it moves, unless it has them.
    pub fn drive_in_betweens(&self, clip: &mut RawClip) {
        let mut families: BTreeMap<&str, Vec<(f32, &str)>> = BTreeMap::new();
        for Morph { name, .. } in self.meshes.iter().flat_map(|part| &part.morphs) {
            stop_of(name).into_iter().for_each(|(full, at)| families.entry(full).or_default().push((at, name)));
        }
        for (full, members) in families {
            let Some(curve) = clip.morphs.iter().find(|curve| curve.morph == full) else { continue };
            let stops = stops(members.iter().map(|member| member.0));
            let keys = keyed_at(&curve.weight, &stops);
            let apart = clip.morphs_apart.iter().filter(|own| own.1.morph == full);
            let apart: Vec<_> = apart.map(|(mesh, own)| (*mesh, keyed_at(&own.weight, &stops))).collect();
            for (at, name) in members {
                let driven = |keys: &Curve<f32>| {
                    let values = keys.values.iter().map(|&weight| share(&stops, at, weight)).collect();
                    MorphCurve { morph: name.to_owned(), weight: Curve { values, ..keys.clone() } }
                };
                if clip.morphs.iter().all(|curve| curve.morph != name) {
                    clip.morphs.push(driven(&keys));
                    clip.morphs_apart.extend(apart.iter().map(|(mesh, keys)| (*mesh, driven(keys))));
                }
            }
        }
    }
}

/// The full shape's name and the weight in an in-between's name.
fn stop_of(name: &str) -> Option<(&str, f32)> {
    let (full, at) = name.rsplit_once('@')?;
    Some((full, at.parse().ok().filter(|at: &f32| at.is_normal())?))
}

/// The weights at which a blend shape's way bends or ends, rising.
fn stops(in_betweens: impl Iterator<Item = f32>) -> Vec<f32> {
    let mut stops: Vec<f32> = in_betweens.chain([0.0, 1.0]).collect();
    stops.sort_by(f32::total_cmp);
    stops.dedup();
    stops
}

/// How much of the shape at the stop `at` shows at a weight. The outer spans go on beyond their ends.
fn share(stops: &[f32], at: f32, weight: f32) -> f32 {
    let next = stops.partition_point(|&stop| stop <= weight).clamp(1, stops.len() - 1);
    let (low, high) = (stops[next - 1], stops[next]);
    let t = (weight - low) / (high - low);
    f32::from(at == low) * (1.0 - t) + f32::from(at == high) * t
}

/// The same curve in straight lines or steps, with a key wherever it crosses a stop.
fn keyed_at(curve: &Curve<f32>, stops: &[f32]) -> Curve<f32> {
    let steps = match curve.interpolation {
        Interpolation::Step => return curve.clone(),
        Interpolation::Linear => 1,
        Interpolation::Cubic(_) => CUBIC_STEPS,
    };
    let mut keys = vec![(curve.times[0], curve.values[0])];
    for (span, &end) in curve.times.windows(2).zip(&curve.values[1..]) {
        let inner = (1..steps).map(|step| span[0] + (span[1] - span[0]) * step as f32 / steps as f32);
        for (time, value) in inner.map(|time| (time, curve.at(time))).chain([(span[1], end)]) {
            let (since, from) = keys[keys.len() - 1];
            let mut crossed: Vec<_> = stops.iter().filter(|&&stop| (stop - from) * (stop - value) < 0.0).collect();
            if value < from {
                crossed.reverse();
            }
            let when = |stop: f32| (since + (time - since) * (stop - from) / (value - from)).min(time);
            keys.extend(crossed.into_iter().map(|&stop| (when(stop), stop)).chain([(time, value)]));
        }
    }
    let (times, values) = keys.into_iter().unzip();
    Curve { times, values, interpolation: Interpolation::Linear }
}
