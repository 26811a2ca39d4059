//! A promoted agent as JSON: every curve with its tangents, and the clips that they came from. docs/promotion.md has
//! the format.

use std::path::Path;

use glam::{Quat, Vec3};
use serde_json::{Value, json};
use walla_anim::{ClipId, Ease, Euler, Gimbal, Keyframe, Rigid, Spline};
use walla_base::{Result, files};
use walla_crowd::{Crowd, Member};
use walla_hero::{Moving, Promotion, Run};

const FORMAT: u32 = 1;

/// With only the digits that single precision has.
fn number(value: f32) -> Value {
    value.to_string().parse::<f64>().map_or(Value::Null, Value::from)
}

fn vector(value: Vec3) -> Value {
    value.to_array().map(number).into()
}

fn turn(value: Quat) -> Value {
    value.to_array().map(number).into()
}

fn curve<T: Copy>(keys: &Spline<T>, shown: fn(T) -> Value) -> Value {
    let key = |key: &Keyframe<T>| {
        let ease = match key.ease {
            Ease::Step => "step",
            Ease::Linear => "linear",
            Ease::Cubic => "cubic",
        };
        json!({ "frame": key.time, "value": shown(key.value), "in": shown(key.slopes[0]), "out": shown(key.slopes[1]), "ease": ease })
    };
    keys.0.iter().map(key).collect()
}

fn moving(keys: &Moving) -> Value {
    let euler = |Euler { gimbal, lanes }: &Euler| {
        let (order, lanes) =
            (Gimbal::ORDERS[usize::from(gimbal.order)], lanes.each_ref().map(|lane| curve(lane, number)));
        json!({ "order": order, "before": turn(gimbal.before), "after": turn(gimbal.after), "degrees": lanes })
    };
    let (translation, rotation) = (curve(&keys.translation, vector), curve(&keys.rotation, turn));
    json!({ "translation": translation, "rotation": rotation, "euler": keys.euler.as_ref().map(euler) })
}

fn run(crowd: &Crowd, hero: &Promotion, run: &Run) -> Value {
    let ClipId(id) = run.clip;
    let clip = &crowd.cast(hero.agent).motion.clips[usize::from(id)];
    let source = hero.sources.get(&(run.clip, run.mirrored)).zip(clip.authored.as_ref()).map(|(source, authored)| {
        let travel = source.travel().map(|(seconds, place, heading)| json!([seconds, vector(place), number(heading)]));
        json!({
            "take": authored.take.name,
            "seconds": authored.range.map(|seconds| authored.take.start + f64::from(seconds)),
            "take_seconds": [authored.take.start, authored.take.start + f64::from(authored.take.duration)],
            "travel": travel.collect::<Value>(),
        })
    });
    let knots = run.knots.iter().map(|knot| json!({ "frame": knot.frame, "seconds": knot.seconds, "pace": knot.pace }));
    json!({
        "name": clip.name,
        "mirrored": run.mirrored,
        "looped": clip.looped,
        "duration": number(clip.duration()),
        "fade": run.fade,
        "time_map": knots.collect::<Value>(),
        "source": source,
    })
}

/// Each arm and leg: the role of its end, and its joints from the top.
fn limbs(member: &Member) -> Value {
    let (fit, arms) = (&member.fit, member.fit.arms.iter().map(|arm| arm.joints.to_vec()));
    let leg = |(at, leg): (usize, &walla_anim::Leg)| {
        fit.creature.as_ref().map_or(vec![leg.thigh, leg.shin, leg.foot], |own| own.limbs[at].joints.clone())
    };
    let limb = |joints: Vec<walla_anim::JointId>| {
        let name = &member.roles.iter().find(|role| Some(&role.1) == joints.last())?.0;
        Some(json!({ "name": name, "joints": joints.iter().map(|joint| joint.0).collect::<Value>() }))
    };
    arms.chain(fit.legs.iter().enumerate().map(leg)).filter_map(limb).collect()
}

pub fn write(crowd: &Crowd, hero: &Promotion, path: &Path) -> Result<()> {
    let (roster, member, mut rest) = (crowd.roster(), crowd.member(hero.agent), crowd.look_of(hero.agent).rest());
    let skeleton = &member.body.skeleton;
    skeleton.to_local(&mut rest);
    let joint = |id: walla_anim::JointId| {
        let Rigid { rotation, translation } = rest[id.index()];
        json!({
            "name": skeleton[id].name,
            "parent": skeleton[id].parent.map(|parent| parent.0),
            "role": member.roles.iter().find(|role| role.1 == id).map(|role| &role.0),
            "rest": { "translation": vector(translation), "rotation": turn(rotation) },
            "keys": moving(&hero.joints[id.index()]),
            "simulation": moving(&hero.added[id.index()]),
        })
    };
    let morph = |((morph, keys), added): (&(usize, Spline<f32>), &Spline<f32>)| json!({ "name": member.body.morph_names()[*morph], "keys": curve(keys, number), "simulation": curve(added, number) });
    let whole = json!({
        "format": FORMAT,
        "agent": roster.name(hero.agent),
        "body": member.body.name,
        "fps": roster.clock.rate.fps(),
        "frames": [hero.frames.first, hero.frames.last],
        "scale": number(roster.agents[hero.agent.index()].scale),
        "root": moving(&hero.root),
        "joints": skeleton.ids().map(joint).collect::<Value>(),
        "limbs": limbs(member),
        "goals": hero.goals.iter().map(|(name, keys)| json!({ "name": name, "keys": moving(keys) })).collect::<Value>(),
        "morphs": hero.morphs.iter().zip(&hero.added_weights).map(morph).collect::<Value>(),
        "controls": hero.controls.iter().map(|(name, keys)| json!({ "name": name, "keys": curve(keys, number) })).collect::<Value>(),
        "clips": hero.runs.iter().map(|own| run(crowd, hero, own)).collect::<Value>(),
        "blends": hero.blends,
        "poses": hero.poses,
    });
    files::write(path, format!("{whole}\n").as_bytes())
}
