//! The stock clips. A gait is a script, which becomes footwork and then a dense performance; an act goes from posture
//! to posture. Both end as a few keys.

mod acting;
mod cheers;
mod feet;
pub mod keys;
mod limbs;
mod performance;
mod posture;
mod route;
mod seats;
mod tumbles;

use rayon::prelude::*;
use walla_anim::RawClip;
use walla_rig::Character;

use crate::skeleton::Frame;
use acting::Acting;
use limbs::Pose;
use performance::Performance;
use posture::Act;
use route::{HANDLE, Script, seconds};

/// Metres a second.
const AMBLE: f32 = 0.55;
const SLOW: f32 = 0.9;
const WALK: f32 = 1.3;
const BRISK: f32 = 1.6;
const RUN: f32 = 2.9;

/// A skeleton with sparsely keyed clips that travel. Turns go left, since a library mirrors its clips.
pub fn clips() -> Character {
    let frame = Frame::performer();
    let acted = |act: Act| keyed(act.name, act.frames, |sample| (act.posture)(seconds(sample)).pose(&frame));
    let acts: Vec<_> = seats::acts().into_iter().chain(cheers::acts()).chain(tumbles::acts()).collect();
    let clips =
        scripts().into_par_iter().map(|script| walked(script, &frame)).chain(acts.into_par_iter().map(acted)).collect();
    Character { name: "clips".to_owned(), skeleton: frame.skeleton(), clips, ..Character::default() }
}

/// Loops on the same skeleton: a `waltz` in small circles, a `twirl` nearly on the spot, and `bear`, whose right arm
/// holds a pole or a torch upright.
pub fn pageant() -> Character {
    let frame = Frame::performer();
    let waltz = Script {
        acting: acting::poised([[22.0, 48.0, 0.0, 35.0], [30.0, 22.0, 0.0, 50.0]]),
        ..cycle("waltz", 0.8, 95.0)
    };
    let twirl = Script {
        acting: acting::poised([[8.0, 62.0, 0.0, 8.0], [15.0, 105.0, 0.0, 30.0]]),
        ..cycle("twirl", 0.45, 210.0)
    };
    let bear = standing("bear", 96, acting::poised([[0.0; 4], [44.0, 4.0, 26.0, 56.0]]));
    Character {
        name: "pageant".to_owned(),
        skeleton: frame.skeleton(),
        clips: [waltz, twirl, bear].map(|own| walked(own, &frame)).into(),
        ..Character::default()
    }
}

fn walked(script: Script, frame: &Frame) -> RawClip {
    let performance = Performance::new(&script, frame);
    keyed(script.name, script.frames, |sample| performance.pose(sample))
}

fn keyed(name: &str, frames: usize, pose: impl Fn(usize) -> Pose) -> RawClip {
    let poses: Vec<_> = (HANDLE - 1..=HANDLE + 4 * frames + 1).map(pose).collect();
    RawClip {
        name: name.to_owned(),
        duration: frames as f32 / 24.0,
        joints: keys::curves(&poses),
        ..RawClip::default()
    }
}

fn scripts() -> Vec<Script> {
    vec![
        standing("idle", 192, acting::waiting()),
        standing("idle_look", 216, acting::looking_about()),
        standing("idle_talk", 192, acting::talking()),
        standing("wave", 96, acting::waving()),
        cycle("walk", WALK, 0.0),
        cycle("walk_amble", AMBLE, 0.0),
        cycle("walk_slow", SLOW, 0.0),
        cycle("walk_brisk", BRISK, 0.0),
        cycle("walk_arc", WALK, 20.0),
        cycle("walk_arc_sharp", WALK, 50.0),
        cycle("walk_amble_arc", AMBLE, 35.0),
        cycle("walk_slow_arc", SLOW, 30.0),
        cycle("walk_brisk_arc", BRISK, 22.0),
        walking_turn("walk_turn_45", 45.0, 0.9, 1.2),
        walking_turn("walk_turn_90", 90.0, 1.25, 0.9),
        walking_turn("walk_turn_180", 180.0, 2.1, 0.5),
        cycle("run", RUN, 0.0),
        cycle("run_arc", RUN, 30.0),
        change_of_pace("walk_to_run", WALK, RUN),
        change_of_pace("run_to_walk", RUN, WALK),
        start("start", WALK, 0.0, 0.0),
        start("start_slow", SLOW, 0.0, 0.0),
        start("start_45", WALK, 45.0, 0.1),
        start("start_90", WALK, 90.0, 0.25),
        start("start_180", WALK, 180.0, 1.0),
        stop("stop", WALK),
        stop("stop_slow", SLOW),
        turn_on_the_spot("turn_45", 45.0, 2),
        turn_on_the_spot("turn_90", 90.0, 3),
        turn_on_the_spot("turn_180", 180.0, 4),
    ]
}

fn frames(seconds: f32) -> usize {
    libm::roundf(seconds * 24.0) as usize
}

fn standing(name: &'static str, frames: usize, acting: Acting) -> Script {
    Script { name, frames, first_step: Some(0.0), steps: Some(0), acting, ..Script::default() }
}

/// One stride that loops, turning by `curve` degrees a second.
fn cycle(name: &'static str, speed: f32, curve: f32) -> Script {
    Script { name, frames: feet::stride_frames(speed) as usize, speed: vec![(0.0, speed)], curve, ..Script::default() }
}

/// A stride, a turn that takes `seconds` and slows to `slowest`, and another stride.
fn walking_turn(name: &'static str, degrees: f32, seconds: f32, slowest: f32) -> Script {
    let (from, to) = (1.3, 1.3 + seconds);
    Script {
        name,
        frames: frames(to + 1.5),
        speed: vec![(from - 0.4, WALK), (from.midpoint(to), slowest), (to + 0.4, WALK)],
        heading: vec![(from, 0.0), (to, degrees)],
        ..Script::default()
    }
}

fn change_of_pace(name: &'static str, from: f32, to: f32) -> Script {
    Script { name, frames: frames(3.6), speed: vec![(0.9, from), (2.5, to)], ..Script::default() }
}

/// Half a second of standing, then away. Turning holds the walk back by `delay` seconds.
fn start(name: &'static str, speed: f32, degrees: f32, delay: f32) -> Script {
    Script {
        name,
        frames: frames(3.1 + delay),
        speed: vec![(0.45 + delay, 0.0), (1.05 + delay, 0.62 * speed), (1.8 + delay, speed)],
        heading: vec![(0.5, 0.0), (1.5 + delay, degrees)],
        first_step: Some(1.08),
        ..Script::default()
    }
}

/// A stride, a shorter step, a closing step, and half a second of standing.
fn stop(name: &'static str, speed: f32) -> Script {
    let step = feet::stride_frames(speed) / 48.0;
    Script {
        name,
        frames: frames(4.0 * step + 1.1),
        speed: vec![(2.0 * step, speed), (3.0 * step, 0.62 * speed), (4.0 * step + 0.2, 0.0)],
        steps: Some(5),
        ..Script::default()
    }
}

fn turn_on_the_spot(name: &'static str, degrees: f32, steps: usize) -> Script {
    let last = 1.0 + (steps - 1) as f32 * feet::stride_frames(0.0) / 48.0;
    Script {
        name,
        frames: frames(last + 0.85),
        heading: vec![(0.5, 0.0), (last - 0.05, degrees)],
        first_step: Some(1.0),
        steps: Some(steps),
        ..Script::default()
    }
}
