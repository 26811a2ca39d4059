//! A take's keys as they were made. They are kept beside its samples wherever the two agree, which they do not under
//! a pivot or with several layers.

use glam::{Quat, Vec3};
use walla_anim::{Curve, Ease, Euler, Gimbal, Key, Keyframe, NodeKeys, RawClip, RigKeys, Spline};

use super::file::{File, fixed_turns, rotation, vector};
use super::nodes::{index, pose};
use super::shapes::Shapes;
use super::takes::Take;
use crate::graph::{Joints, Kind, rigid_part};

/// Keys stand for their samples if they are this near, in radians or as a share of their travel. It leaves room for
/// weighted tangents, which keep their slopes and lose their weights.
const AGREEMENT: f32 = 0.1;

/// `sampled` is the take's clip so far.
pub(super) fn read(file: &File, take: &Take, (joints, shapes): (&Joints, &Shapes), sampled: &RawClip) -> RigKeys {
    let (mut all, start) = (RigKeys::default(), sampled.start);
    let saved: Vec<_> = pose(file, |node| node.local_transform).into_iter().map(rigid_part).collect();
    let props = || take.stack.layers.iter().flat_map(|layer| layer.anim_props.iter());
    let of = |id: u32| props().filter(move |prop| prop.element.element_id == id);
    for node in file.scene.nodes.iter().filter(|node| of(node.element.element_id).next().is_some()) {
        let (at, id) = (index(node), node.element.element_id);
        let keyed = |name: &str| of(id).find(|prop| prop.prop_name == name).map(|prop| lanes(prop, start));
        let (name, saved_turn) = (&joints.graph.nodes[at].name, joints.local(&saved, at).rotation);
        let mut keys = node_keys(joints, (node, saved_turn), keyed);
        let is_nested = joints.id[at].is_none() && !joints.is_goal(at);
        if let Some(joint) = joints.id[at] {
            let curves = sampled.joints.iter().find(|curves| curves.joint == joint);
            let translation = curves.and_then(|it| it.translation.as_ref());
            let reach =
                translation.map_or(0.0, |it| it.values.iter().fold(0.0, |most, own| own.apart(it.values[0]).max(most)));
            keys.translation = keys.translation.filter(|keys| agrees(|at| keys.at(at), translation, AGREEMENT * reach));
            let rotation = curves.and_then(|it| it.rotation.as_ref());
            keys.euler = keys.euler.filter(|euler| agrees(|at| euler.at(at), rotation, AGREEMENT));
            keys.rotation = keys.rotation.filter(|keys| agrees(|at| keys.at(at), rotation, 3.0 * AGREEMENT));
            all.joints.push((joint, keys));
        } else if !is_nested {
            let model = joints.graph.model_from_node[at].to_scale_rotation_translation();
            keys.translation.get_or_insert(Spline::held(model.2.as_vec3()));
            keys.rotation.get_or_insert(Spline::held(model.1.as_quat()));
            all.goals.push((name.clone(), keys));
        }
        for prop in of(id) {
            let flags = node.element.props.find_prop(&prop.prop_name).map(|own| own.flags);
            let is_own = flags.is_some_and(|flags| flags.has_any(ufbx::PropFlags::USER_DEFINED));
            if is_own || is_nested && joints.graph.nodes[at].kind == Kind::Empty {
                let is_one = prop.anim_value.curves[1..].iter().all(Option::is_none);
                let axes = if is_one { &[""][..] } else { &[".x", ".y", ".z"] };
                let named =
                    |(axis, lane)| (format!("{name}.{}{axis}", prop.prop_name.trim_start_matches("Lcl ")), lane);
                all.controls.extend(axes.iter().zip(lanes(prop, start)).map(named));
            }
        }
    }
    for (_, name, channel) in shapes.moved() {
        if all.controls.iter().any(|known| known.0 == *name) {
            continue;
        }
        let keys =
            of(channel.element.element_id).next().map(|prop| lanes(prop, start)[0].map(|percent| percent / 100.0));
        let curve = sampled.morphs.iter().find(|curve| curve.morph == *name).map(|curve| &curve.weight);
        all.controls
            .extend(keys.filter(|keys| agrees(|at| keys.at(at), curve, AGREEMENT)).map(|it| (name.clone(), it)));
    }
    all
}

fn agrees<T: Key>(keys: impl Fn(f64) -> T, sampled: Option<&Curve<T>>, within: f32) -> bool {
    let is_near = |(&time, value): (&f32, &T)| keys(time.into()).apart(*value) <= within;
    sampled.is_some_and(|curve| curve.times.iter().zip(&curve.values).all(is_near))
}

/// A node's keys in the space of its joint's parent, or of the model.
fn node_keys(
    joints: &Joints,
    (node, saved_turn): (&ufbx::Node, Quat),
    keyed: impl Fn(&str) -> Option<[Spline<f32>; 3]>,
) -> NodeKeys {
    let (at, own) = (index(node), node.local_transform);
    let marks =
        |lanes: &[Spline<f32>; 3]| lanes.iter().filter(|it| it.0.len() > 1).flat_map(Spline::marks).collect::<Vec<_>>();
    let parent_from_keys = joints.parent_from_keys(at);
    let saved = node.element.props.find_prop("Lcl Translation").map_or(own.translation, |prop| {
        let ufbx::Vec4 { x, y, z, .. } = prop.value_vec4;
        ufbx::Vec3 { x, y, z }
    });
    let translation = keyed("Lcl Translation").and_then(|lanes| {
        let offset = |time| Vec3::from(lanes.each_ref().map(|lane| lane.at(time))).as_dvec3() - vector(saved);
        let moved = Spline::over(marks(&lanes), |time| (parent_from_keys.matrix3 * offset(time)).as_vec3())?;
        Some(moved.plus(parent_from_keys.transform_point3(vector(own.translation)).as_vec3()))
    });
    let euler = keyed("Lcl Rotation").map(|lanes| {
        let [pre, post] = fixed_turns(node);
        let [before, after] = joints.turns_around(at, rotation(own.rotation), saved_turn);
        let (before, after) = (before * pre.as_quat(), post.conjugate().as_quat() * after);
        Euler { gimbal: Gimbal { order: node.rotation_order as u8 % 6, before, after }, lanes }
    });
    let rotation = euler.as_ref().and_then(|euler| Spline::<Quat>::over(marks(&euler.lanes), |time| euler.at(time)));
    NodeKeys { translation, rotation, euler }
}

/// A property's three curves, in seconds from `start`. One that has none holds its value.
fn lanes(prop: &ufbx::AnimProp, start: f64) -> [Spline<f32>; 3] {
    let key = |own: &ufbx::Keyframe| Keyframe {
        time: own.time - start,
        value: own.value as f32,
        slopes: [own.left, own.right].map(|it| Some(it.dy / it.dx).filter(|slope| slope.is_finite()).unwrap_or(0.0)),
        ease: match own.interpolation {
            ufbx::Interpolation::Cubic => Ease::Cubic,
            ufbx::Interpolation::Linear => Ease::Linear,
            _ => Ease::Step,
        },
    };
    [0, 1, 2].map(|axis| {
        let curve = prop.anim_value.curves[axis].as_ref().filter(|curve| !curve.keyframes.is_empty());
        let curve = curve.filter(|curve| curve.keyframes.is_sorted_by(|a, b| a.time <= b.time));
        let held = || Spline::held(vector(prop.anim_value.default_value)[axis] as f32);
        curve.map_or_else(held, |curve| Spline::new(curve.keyframes.iter().map(key).collect()))
    })
}
