//! Writes the stock walk as an animator would have it: a few key poses, an IK goal and a foot roll.

use std::fmt::Write;

use glam::{EulerRot, Quat, Vec3};
use serde_json::json;
use walla_anim::{Key, RawClip, Rigid};

use crate::stage::{folder, write};
use crate::takes::STOCK;

/// Segments in the cycle, each of which is over four frames long.
const SEGMENTS: usize = 6;

fn walk() -> &'static RawClip {
    STOCK.clips.iter().find(|clip| clip.name == "walk").unwrap()
}

pub fn times() -> Vec<f32> {
    assert!(walk().duration * 24.0 >= 4.0 * SEGMENTS as f32);
    (0..=SEGMENTS).map(|key| walk().duration * key as f32 / SEGMENTS as f32).collect()
}

/// A joint, or after the last one a goal on the left foot.
fn local(node: usize, seconds: f32) -> Rigid {
    let mut pose = walk().model_pose(&STOCK.skeleton, seconds);
    let foot = pose[STOCK.skeleton.joints().iter().position(|joint| joint.name == "LeftFoot").unwrap()];
    STOCK.skeleton.to_local(&mut pose);
    pose.get(node).copied().unwrap_or(foot)
}

/// Each key's value and its slope.
fn keys<T: Key>(value: impl Fn(f32) -> T) -> Vec<[T; 2]> {
    let key = |time: f32| {
        let [before, after] = [time - 0.03, time + 0.03].map(|near| near.clamp(0.0, walk().duration));
        [value(time), (value(after) + value(before) * -1.0) * (after - before).recip()]
    };
    times().into_iter().map(key).collect()
}

fn names() -> Vec<&'static str> {
    STOCK.skeleton.joints().iter().map(|joint| joint.name.as_str()).chain(["ik_foot_l"]).collect()
}

fn travels(node: usize) -> bool {
    node == 0 || node == STOCK.skeleton.len()
}

/// A foot roll's keys, in degrees.
pub fn roll(seconds: f32) -> f32 {
    20.0 * (std::f32::consts::TAU * seconds / walk().duration).sin()
}

pub fn gltf(name: &str) {
    let (mut floats, mut accessors, mut samplers, mut channels) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    let mut add = |values: Vec<f32>, kind: &str, width: usize| {
        accessors.push(json!({ "bufferView": 0, "byteOffset": 4 * floats.len(), "componentType": 5126, "type": kind, "count": values.len() / width }));
        floats.extend(values);
        accessors.len() - 1
    };
    add(times(), "SCALAR", 1);
    for node in 0..names().len() {
        let turns =
            keys(|time| local(node, time).rotation).into_iter().flat_map(|[value, slope]| [slope, value, slope]);
        let places =
            keys(|time| local(node, time).translation).into_iter().flat_map(|[value, slope]| [slope, value, slope]);
        let mut paths = vec![("rotation", add(turns.flat_map(|it| it.to_array()).collect(), "VEC4", 4))];
        paths.extend(
            travels(node).then(|| ("translation", add(places.flat_map(|it| it.to_array()).collect(), "VEC3", 3))),
        );
        for (path, output) in paths {
            channels.push(json!({ "sampler": samplers.len(), "target": { "node": node, "path": path } }));
            samplers.push(json!({ "input": 0, "output": output, "interpolation": "CUBICSPLINE" }));
        }
    }
    let node = |(at, name): (usize, &str)| match STOCK.skeleton.joints().get(at) {
        Some(joint) => {
            let children: Vec<_> =
                STOCK.skeleton.children(walla_anim::JointId(at as u16)).map(|child| child.0).collect();
            json!({ "name": name, "translation": joint.rest.translation, "children": children })
        }
        None => json!({ "name": name }),
    };
    let bytes: Vec<u8> = floats.iter().flat_map(|own| own.to_le_bytes()).collect();
    let file = json!({
        "asset": { "version": "2.0" },
        "nodes": names().into_iter().enumerate().map(node).collect::<Vec<_>>(),
        "skins": [{ "joints": (0..STOCK.skeleton.len()).collect::<Vec<_>>() }],
        "buffers": [{ "uri": format!("{name}.bin"), "byteLength": bytes.len() }],
        "bufferViews": [{ "buffer": 0, "byteLength": bytes.len() }],
        "accessors": accessors,
        "animations": [{ "name": "walk", "samplers": samplers, "channels": channels }],
    });
    walla_base::files::write(&folder().join(format!("{name}.bin")), &bytes).unwrap();
    write(&format!("{name}.gltf"), &file.to_string());
}

/// Degrees about X, Y and Z, which turn in the order Z, X, Y.
pub fn angles(node: usize, seconds: f32) -> Vec3 {
    let (y, x, z) = Quat::to_euler(local(node, seconds).rotation, EulerRot::YXZ);
    Vec3::new(x, y, z).map(f32::to_degrees)
}

/// As text, in centimetres.
pub fn fbx(name: &str) {
    let (mut objects, mut links, mut next) = (String::new(), String::new(), 1000);
    let mut animate = |objects: &mut String,
                       links: &mut String,
                       (model, property): (usize, &str),
                       lanes: Vec<(&str, Vec<[f32; 2]>)>| {
        let node = next;
        next += 4;
        writeln!(objects, "AnimationCurveNode: {node}, \"AnimCurveNode::T\", \"\" {{\n}}").unwrap();
        writeln!(links, "C: \"OO\",{node},2\nC: \"OP\",{node},{model}, \"{property}\"").unwrap();
        for (id, (lane, keys)) in (node + 1..).zip(lanes) {
            let list = |name: &str, all: Vec<String>| format!("{name}: *{} {{\na: {}\n}}\n", all.len(), all.join(","));
            let slopes = (0..keys.len())
                .flat_map(|at| [keys[at][1].to_bits(), keys[(at + 1) % keys.len()][1].to_bits(), 0x0D05_0D05, 0]);
            *objects += &format!("AnimationCurve: {id}, \"AnimCurve::\", \"\" {{\n");
            *objects += &list(
                "KeyTime",
                times().iter().map(|&time| format!("{:.0}", f64::from(time) * 46_186_158_000.0)).collect(),
            );
            *objects += &list("KeyValueFloat", keys.iter().map(|key| key[0].to_string()).collect());
            *objects += &list("KeyAttrFlags", vec!["3080".to_owned(); keys.len()]);
            *objects += &list("KeyAttrDataFloat", slopes.map(|bits| (bits as i32).to_string()).collect());
            *objects += &(list("KeyAttrRefCount", vec!["1".to_owned(); keys.len()]) + "}\n");
            writeln!(links, "C: \"OP\",{id},{node}, \"d|{lane}\"").unwrap();
        }
    };
    for (node, name) in names().into_iter().enumerate() {
        let (id, joint) = (10 + 2 * node, STOCK.skeleton.joints().get(node));
        let (kind, [x, y, z]) =
            joint.map_or(("Null", [0.0; 3]), |joint| ("LimbNode", (100.0 * joint.rest.translation).to_array()));
        writeln!(objects, "NodeAttribute: {}, \"NodeAttribute::\", \"{kind}\" {{\n}}", id + 1).unwrap();
        writeln!(objects, "Model: {id}, \"Model::{name}\", \"{kind}\" {{\nProperties70: {{").unwrap();
        objects += "P: \"RotationActive\", \"bool\", \"\", \"\",1\nP: \"RotationOrder\", \"enum\", \"\", \"\",4\n";
        objects += "P: \"roll\", \"Number\", \"\", \"A+U\",0\n";
        writeln!(objects, "P: \"Lcl Translation\", \"Lcl Translation\", \"\", \"A\",{x},{y},{z}\n}}\n}}").unwrap();
        let parent = joint.and_then(|joint| joint.parent).map_or(0, |parent| 10 + 2 * parent.index());
        writeln!(links, "C: \"OO\",{id},{parent}\nC: \"OO\",{},{id}", id + 1).unwrap();
        let lanes = |value: &dyn Fn(f32) -> Vec3| {
            [0, 1, 2].map(|at| (["X", "Y", "Z"][at], keys(|time| value(time)[at]))).into()
        };
        animate(&mut objects, &mut links, (id, "Lcl Rotation"), lanes(&|time| angles(node, time)));
        if travels(node) {
            animate(
                &mut objects,
                &mut links,
                (id, "Lcl Translation"),
                lanes(&|time| 100.0 * local(node, time).translation),
            );
        }
        if joint.is_none() {
            animate(&mut objects, &mut links, (id, "roll"), vec![("roll", keys(roll))]);
        }
    }
    let head = "; FBX 7.5.0 project file\nFBXHeaderExtension: {\nFBXVersion: 7500\n}\n\
        GlobalSettings: {\nProperties70: {\nP: \"TimeMode\", \"enum\", \"\", \"\",11\n}\n}\n";
    let take = "AnimationStack: 1, \"AnimStack::walk\", \"\" {\n}\nAnimationLayer: 2, \"AnimLayer::Base\", \"\" {\n}\n";
    write(
        &format!("{name}.fbx"),
        &format!("{head}Objects: {{\n{take}{objects}}}\nConnections: {{\nC: \"OO\",2,1\n{links}}}\n"),
    );
}
