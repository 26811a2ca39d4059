//! Curves. Translations and weights keep their own keys and slopes. A rotation becomes Euler angles, which take another
//! way between keys, so it gains a key on each frame that has none.

use glam::{DVec3, EulerRot, Vec3};
use walla_anim::{Curve, Interpolation, Key};

use super::Writer;
use super::records::{Record, number, record, triple};
use super::scene::{Id, TICKS_PER_SECOND};
use crate::puppet::{Track, eulers, straight_times};

const CONSTANT: i32 = 0x2;
const LINEAR: i32 = 0x104;
/// With slopes that the user has set, which may differ either side of a key.
const CUBIC: i32 = 0xC08;
/// Two weights of a third each, as whole numbers of 1/9999, in the bits of a float.
const USUAL_WEIGHTS: f32 = f32::from_bits(0x0D05_0D05);

impl Writer<'_> {
    pub(super) fn ticks(&self, frame: f64) -> i64 {
        (frame / self.timing.fps * TICKS_PER_SECOND).round() as i64
    }

    /// Adds a node that stands as at a track's first keys, and moves as the track does.
    pub(super) fn moving_model(&mut self, name: (&str, &str), track: &Track, scale: Option<Record>, parent: Id) -> Id {
        let times = straight_times(&track.rotation, self.timing, false);
        let angles = eulers(times.iter().map(|&time| track.rotation.at(time).as_dquat()), EulerRot::ZYX);
        let values = angles.map(|DVec3 { x, y, z }| DVec3::new(z, y, x).as_vec3()).collect();
        let rotation = Curve { times, values, interpolation: Interpolation::Linear };
        let curves = [("Lcl Translation", "T", &track.translation), ("Lcl Rotation", "R", &rotation)];
        let held = curves.iter().map(|(property, _, curve)| triple(property, property, curve.values[0].as_dvec3()));
        let model = self.model(name, held.chain(scale).collect(), parent);
        for (property, name, curve) in curves {
            let lanes = ["d|X", "d|Y", "d|Z"].into_iter().enumerate();
            self.animate(
                (model, property),
                name,
                lanes.map(|(at, lane)| (lane, mapped(curve, |it: Vec3| it[at]))).collect(),
            );
        }
        model
    }

    /// Drives a blend shape's channel.
    pub(super) fn weigh(&mut self, channel: Id, weight: &Curve<f32>) {
        self.animate(
            (channel, "DeformPercent"),
            "DeformPercent",
            vec![("d|DeformPercent", mapped(weight, |it| 100.0 * it))],
        );
    }

    /// Adds a curve for each lane of a property, unless they have one key.
    fn animate(&mut self, (object, property): (Id, &str), name: &str, lanes: Vec<(&str, Curve<f32>)>) {
        if lanes[0].1.times.len() < 2 {
            return;
        }
        let defaults = lanes.iter().map(|(lane, curve)| number(lane, curve.values[0].into()));
        let node = self.scene.add(record!("AnimationCurveNode").having(defaults), name, ["AnimCurveNode", ""]);
        self.scene.connect(node, self.layer);
        self.scene.drive(node, object, property);
        for (lane, Curve { times, values, interpolation }) in lanes {
            // A key holds the slope that leaves it, and the one that reaches the next.
            let (flags, slopes) = match interpolation {
                Interpolation::Step => (CONSTANT, vec![[0.0; 2]]),
                Interpolation::Linear => (LINEAR, vec![[0.0; 2]]),
                Interpolation::Cubic(all) => {
                    (CUBIC, (0..all.len()).map(|at| [all[at][1], all.get(at + 1).map_or(0.0, |it| it[0])]).collect())
                }
            };
            let curve = record!("AnimationCurve").with([
                record!("Default", f64::from(values[0])),
                record!("KeyVer", 4009),
                record!("KeyTime", times.iter().map(|&time| self.ticks(self.timing.frame(time))).collect::<Vec<_>>()),
                record!("KeyValueFloat", values),
                record!("KeyAttrFlags", vec![flags; slopes.len()]),
                record!(
                    "KeyAttrDataFloat",
                    slopes.iter().flat_map(|own| [own[0], own[1], USUAL_WEIGHTS, 0.0]).collect::<Vec<_>>()
                ),
                record!("KeyAttrRefCount", vec![(times.len() / slopes.len()) as i32; slopes.len()]),
            ]);
            let curve = self.scene.add(curve, "", ["AnimCurve", ""]);
            self.scene.drive(curve, node, lane);
        }
    }
}

/// A curve through a linear map.
fn mapped<T: Key>(curve: &Curve<T>, map: impl Fn(T) -> f32) -> Curve<f32> {
    let interpolation = match &curve.interpolation {
        Interpolation::Step => Interpolation::Step,
        Interpolation::Linear => Interpolation::Linear,
        Interpolation::Cubic(slopes) => Interpolation::Cubic(slopes.iter().map(|own| own.map(&map)).collect()),
    };
    Curve { times: curve.times.clone(), values: curve.values.iter().copied().map(map).collect(), interpolation }
}
