//! Curves, with their own keys and slopes. A rotation that has no Euler curves gains a key on each frame, since angles
//! take another way between keys.

use glam::{EulerRot, Quat, Vec3};
use walla_anim::{Curve, Ease, Euler, Gimbal, Key, Keyframe, Spline};

use super::Writer;
use super::records::{Record, number, record, triple, whole};
use super::scene::{Id, TICKS_PER_SECOND};
use crate::tracks::{Track, eulers, straight_times};

const CONSTANT: i32 = 0x2;
const LINEAR: i32 = 0x104;
/// With slopes that the user has set, which may differ either side of a key.
const CUBIC: i32 = 0xC08;
/// Two weights of a third each, as whole numbers of 1/9999, in the bits of a float.
const USUAL_WEIGHTS: f32 = f32::from_bits(0x0D05_0D05);

/// A node's motion in the file's space, by frames.
pub(super) struct Node {
    pub translation: Spline<Vec3>,
    pub angles: Euler,
    /// What the second layer adds to each.
    pub added: Option<[Spline<Vec3>; 2]>,
}

fn lanes(keys: &Spline<Vec3>) -> [Spline<f32>; 3] {
    [0, 1, 2].map(|axis| keys.map(|value| value[axis]))
}

impl Writer<'_> {
    pub(super) fn ticks(&self, frame: f64) -> i64 {
        (frame / self.timing.fps * TICKS_PER_SECOND).round() as i64
    }

    fn in_frames<T: Key>(&self, curve: &Curve<T>) -> Spline<T> {
        let moved = |key: Keyframe<T>| Keyframe {
            time: self.timing.frame(key.time as f32),
            slopes: key.slopes.map(|slope| slope * self.timing.fps.recip() as f32),
            ..key
        };
        Spline(Spline::from(curve).0.into_iter().map(moved).collect())
    }

    pub(super) fn plotted(&self, track: &Track) -> Node {
        let times = straight_times(&track.rotation, self.timing, false);
        let angles = eulers(times.iter().map(|&time| track.rotation.at(time).as_dquat()), EulerRot::ZYX);
        let key = |(&time, own): (&f32, glam::DVec3)| {
            Keyframe::flat(self.timing.frame(time), Vec3::new(own.z as f32, own.y as f32, own.x as f32))
        };
        let angles =
            Euler { gimbal: Gimbal::default(), lanes: lanes(&Spline(times.iter().zip(angles).map(key).collect())) };
        Node { translation: self.in_frames(&track.translation), angles, added: None }
    }

    /// Adds a node that stands as at the first frame, and moves.
    pub(super) fn moving_model(&mut self, name: (&str, &str), node: &Node, mut more: Vec<Record>, parent: Id) -> Id {
        let (Gimbal { order, before, after }, first) = (node.angles.gimbal, self.timing.first);
        if node.angles.gimbal != Gimbal::default() {
            let fixed = |name: &str, turn: Quat| {
                let [x, y, z] = Gimbal::default().angles(turn, Vec3::ZERO).as_dvec3().to_array();
                record!("P", name, "Vector3D", "Vector", "", x, y, z)
            };
            more.extend([whole("RotationActive", "bool", 1), whole("RotationOrder", "enum", order.into())]);
            more.extend([fixed("PreRotation", before), fixed("PostRotation", after.conjugate())]);
        }
        let curves =
            [("Lcl Translation", "T", lanes(&node.translation)), ("Lcl Rotation", "R", node.angles.lanes.clone())];
        let held = curves.iter().map(|(property, _, lanes)| {
            triple(property, property, Vec3::from(lanes.each_ref().map(|lane| lane.at(first))).as_dvec3())
        });
        let model = self.model(name, held.chain(more).collect(), parent);
        for (at, (property, name, keys)) in curves.into_iter().enumerate() {
            let added = node.added.as_ref().map(|added| lanes(&added[at]).into());
            self.animate((model, property, name), &["X", "Y", "Z"], keys.into(), added);
        }
        model
    }

    /// Drives a blend shape's channel.
    pub(super) fn weigh(&mut self, channel: Id, morph: usize, weight: &Curve<f32>) {
        let promoted =
            self.hero.and_then(|hero| hero.morphs.iter().zip(&hero.added_weights).find(|own| own.0.0 == morph));
        let percent = |keys: &Spline<f32>| vec![keys.map(|weight| 100.0 * weight)];
        let keys = promoted.map_or_else(|| percent(&self.in_frames(weight)), |own| percent(&own.0.1));
        self.animate(
            (channel, "DeformPercent", "DeformPercent"),
            &["DeformPercent"],
            keys,
            promoted.map(|own| percent(own.1)),
        );
    }

    /// Drives a property from the first layer, and adds to it in the second. What holds still has no curve.
    pub(super) fn animate(
        &mut self,
        target: (Id, &str, &str),
        names: &[&str],
        keys: Vec<Spline<f32>>,
        added: Option<Vec<Spline<f32>>>,
    ) {
        let adds = |lane: &Spline<f32>| lane.0.iter().any(|key| key.value != 0.0);
        let added = added.filter(|lanes| lanes.iter().any(adds));
        if added.is_some() || keys.iter().any(|lane| lane.0.len() > 1) {
            self.curve_node(self.layers[0], target, names, keys);
        }
        added.into_iter().for_each(|lanes| self.curve_node(self.layers[1], target, names, lanes));
    }

    fn curve_node(
        &mut self,
        layer: Id,
        (object, property, name): (Id, &str, &str),
        names: &[&str],
        lanes: Vec<Spline<f32>>,
    ) {
        let names: Vec<_> = names.iter().map(|name| format!("d|{name}")).collect();
        let defaults = names.iter().zip(&lanes).map(|(name, lane)| number(name, lane.at(self.timing.first).into()));
        let node = self.scene.add(record!("AnimationCurveNode").having(defaults), name, ["AnimCurveNode", ""]);
        self.scene.connect(node, layer);
        self.scene.drive(node, object, property);
        for (name, Spline(mut keys)) in names.iter().zip(lanes) {
            if let [only] = &mut keys[..] {
                only.time = self.timing.first;
            }
            // A key holds the slope that leaves it, and the one that reaches the next. Neighbours may share them.
            let attribute = |at: usize| match keys[at].ease {
                Ease::Step => (CONSTANT, [0.0; 2]),
                Ease::Linear => (LINEAR, [0.0; 2]),
                Ease::Cubic => {
                    let slopes = [keys[at].slopes[1], keys.get(at + 1).map_or(0.0, |next| next.slopes[0])];
                    (CUBIC, slopes.map(|slope| slope * self.timing.fps as f32))
                }
            };
            let attributes: Vec<_> = (0..keys.len()).map(attribute).collect();
            let runs = || attributes.chunk_by(|a, b| a == b);
            let data = runs().flat_map(|run| [run[0].1[0], run[0].1[1], USUAL_WEIGHTS, 0.0]);
            let curve = record!("AnimationCurve").with([
                record!("Default", f64::from(keys[0].value)),
                record!("KeyVer", 4009),
                record!("KeyTime", keys.iter().map(|key| self.ticks(key.time)).collect::<Vec<_>>()),
                record!("KeyValueFloat", keys.iter().map(|key| key.value).collect::<Vec<_>>()),
                record!("KeyAttrFlags", runs().map(|run| run[0].0).collect::<Vec<_>>()),
                record!("KeyAttrDataFloat", data.collect::<Vec<_>>()),
                record!("KeyAttrRefCount", runs().map(|run| run.len() as i32).collect::<Vec<_>>()),
            ]);
            let curve = self.scene.add(curve, "", ["AnimCurve", ""]);
            self.scene.drive(curve, node, name);
        }
    }
}
