//! Clapping and cheering. Each is a loop whose beats differ a little from one another.

use glam::vec3;
use walla_base::math::soft_positive;

use super::acting::ArmPose;
use super::posture::{Act, Posture, Reach, STANDING_FEET, arm};

type Wave<'a> = &'a dyn Fn(u32, f32) -> f32;

pub fn acts() -> [Act; 5] {
    [
        Act::looped("clap", 64, clapping),
        Act::looped("cheer_1", 72, arms_high),
        Act::looped("cheer_2", 60, punching_the_air),
        Act::looped("cheer_3", 48, jumping),
        Act::looped("cheer_4", 88, swaying),
    ]
}

fn palm_forward(arm: ArmPose) -> ArmPose {
    ArmPose { palm: -70.0, ..arm }
}

/// Three claps a second. The trunk hardly moves, so the arms read as well over another clip.
fn clapping(wave: Wave) -> Posture {
    // The hands meet at speed, and slow as they part.
    let apart = (0.5 - 0.5 * wave(8, 0.0) + 0.02).sqrt() - 0.02f32.sqrt();
    let (gap, height) = (apart * (0.125 + 0.02 * wave(1, 0.3)), 1.2 + 0.02 * wave(1, 0.1));
    let hand = |lift: f32| Reach {
        wrist: vec3(0.038 + gap, height + lift * (0.012 + 0.2 * gap), 0.27 - 0.15 * gap),
        elbow: vec3(0.55, -1.0, -0.3),
        fingers: vec3(-0.16 + 2.5 * gap, 0.6 - 0.2 * lift, 1.0),
        palm: vec3(-1.0, -0.2 * lift, 0.0),
    };
    let body = Posture::standing().body((0.929, 0.0), [0.0, 1.0 + 0.5 * wave(8, 0.1), -3.0 + 0.8 * wave(8, 0.2)]);
    let body = body.swayed(0.012 * wave(1, 0.0), 0.0, -0.8 * wave(1, 0.05)).looking(5.0 * wave(1, 0.35), 0.0);
    body.arms(arm(20.0, 14.0, -30.0, 95.0)).held(0, hand(-1.0)).held(1, hand(1.0))
}

/// Both arms up in a V, shaken on bouncing knees.
fn arms_high(wave: Wave) -> Posture {
    let thrust = |lag: f32| wave(6, lag) * (0.8 + 0.2 * wave(1, 0.0));
    let bows = [-1.0 - 2.0 * thrust(0.0), -7.0 - 3.0 * thrust(0.08), -15.0 - 4.0 * thrust(0.2)];
    let body = Posture::standing().body((0.906 + 0.02 * thrust(0.0), 0.01), bows);
    let up = |lag: f32| arm(138.0 + 12.0 * thrust(lag), 36.0 - 3.0 * thrust(lag), -10.0, 36.0 - 24.0 * thrust(lag));
    let body = body.swayed(0.015 * wave(1, 0.2), 10.0 * wave(1, 0.25), 0.0);
    body.arm(0, palm_forward(up(0.1))).arm(1, palm_forward(up(0.15)))
}

/// The right arm punches the air, and the left is clenched at the ribs.
fn punching_the_air(wave: Wave) -> Posture {
    let punch = |lag: f32| (wave(4, lag) + 0.22 * wave(8, 2.0 * lag - 0.25)) * (0.9 + 0.1 * wave(1, 0.0));
    let bows = [3.0 - 2.0 * punch(-0.05), 5.0 - 6.0 * punch(0.0), -6.0 - 6.0 * punch(0.1)];
    let body = Posture::standing().body((0.905 + 0.016 * punch(-0.08), 0.0), bows);
    let body = body.swayed(-0.02, 5.0 + 8.0 * punch(0.0), -2.0 - 4.0 * punch(0.0));
    let right = arm(106.0 + 46.0 * punch(0.04), 30.0 - 10.0 * punch(0.04), 14.0, 68.0 - 52.0 * punch(0.06));
    body.arm(0, arm(2.0 - 12.0 * punch(0.1), 18.0, -14.0, 104.0 + 8.0 * punch(0.16))).arm(1, right)
}

/// Jumps on the spot twice a second, throwing the arms up from the shoulders.
fn jumping(wave: Wave) -> Posture {
    let height = 0.96 + 0.125 * wave(4, 0.5) * (0.92 + 0.08 * wave(2, 0.25));
    // The heels rise before the legs are straight, and then the feet leave the ground.
    let (stretch, flight) = (soft_positive(height - 0.895, 0.025), soft_positive(height - 0.985, 0.008));
    let bows = [6.0 - 7.0 * wave(4, 0.5), 4.0 - 9.0 * wave(4, 0.55), -6.0 - 5.0 * wave(4, 0.68)];
    let body = Posture::standing().body((height, -0.01 + 0.025 * wave(4, 0.5)), bows);
    let body = body.feet((1.05 * flight, STANDING_FEET), 36.0 * libm::tanhf(stretch / 0.075));
    let up = |lag: f32| arm(100.0 + 44.0 * wave(4, lag), 26.0, 4.0, 72.0 - 44.0 * wave(4, lag + 0.03));
    body.swayed(0.0, 8.0 * wave(1, 0.0), 0.0).arm(0, up(0.5)).arm(1, up(0.54))
}

/// Both arms sweep from side to side overhead.
fn swaying(wave: Wave) -> Posture {
    let sweep = |lag: f32| wave(2, lag) * (0.92 + 0.08 * wave(1, 0.1));
    let body = Posture::standing().body((0.914 + 0.008 * wave(4, 0.05), 0.0), [-1.0, -4.0, -9.0]);
    let body = body.swayed(0.05 * sweep(-0.06), 5.0 * sweep(0.0), -11.0 * sweep(0.02));
    let up = |sign: f32| ArmPose {
        wrist: -14.0 * sign * sweep(0.2),
        ..palm_forward(arm(156.0, 20.0 + 20.0 * sign * sweep(0.08), -45.0, 26.0 - 16.0 * sign * sweep(0.13)))
    };
    body.arm(0, up(1.0)).arm(1, up(-1.0))
}
