//! What the body does beside stepping: shifts of weight, looks and gestures.

use std::f32::consts::TAU;

use super::route::{Keys, Script};
use crate::spline::through;

/// An arm's angles from hanging straight down with its palm inward. Degrees.
#[derive(Clone, Copy, Default)]
pub struct ArmPose {
    pub forward: f32,
    pub out: f32,
    /// About the upper arm, turning the elbow's bend outward.
    pub twist: f32,
    pub elbow: f32,
    /// About the forearm, turning the palm forward.
    pub palm: f32,
    /// Toward the thumb.
    pub wrist: f32,
}

/// Keys that are added to an [`ArmPose`].
#[derive(Clone, Default)]
pub struct Gesture {
    forward: Keys,
    out: Keys,
    twist: Keys,
    elbow: Keys,
    palm: Keys,
    wrist: Keys,
}

impl Gesture {
    pub fn over(&self, pose: ArmPose, time: f32) -> ArmPose {
        ArmPose {
            forward: pose.forward + through(&self.forward, time),
            out: pose.out + through(&self.out, time),
            twist: pose.twist + through(&self.twist, time),
            elbow: pose.elbow + through(&self.elbow, time),
            palm: pose.palm + through(&self.palm, time),
            wrist: pose.wrist + through(&self.wrist, time),
        }
    }
}

/// Arms that are held out throughout, by degrees forward, outward, of twist and at the elbow.
pub fn poised(arms: [[f32; 4]; 2]) -> Acting {
    let held = |angles: [f32; 4]| {
        let [forward, out, twist, elbow] = angles.map(|angle| vec![(0.0, angle)]);
        Gesture { forward, out, twist, elbow, ..Gesture::default() }
    };
    Acting { arms: arms.map(held), nod: vec![(0.0, -5.0)], ..Acting::default() }
}

/// Keys that are added to the gait. All begin and end at 0, so that any clip can follow.
#[derive(Clone, Default)]
pub struct Acting {
    /// 1 with the weight on the left leg, and -1 on the right.
    pub weight: Keys,
    /// Degrees to the left.
    pub look: Keys,
    /// Degrees down.
    pub nod: Keys,
    /// Degrees toward the right shoulder.
    pub tilt: Keys,
    /// Left, then right.
    pub arms: [Gesture; 2],
}

impl Script {
    /// From -1 to 1, a whole number of times in the clip.
    pub fn breath(&self, time: f32) -> f32 {
        let duration = self.frames as f32 / 24.0;
        libm::sinf(TAU * time / duration * libm::roundf(duration / 3.6).max(1.0))
    }
}

/// Eight seconds of waiting, on one leg and then the other.
pub fn waiting() -> Acting {
    Acting {
        weight: vec![(0.2, 0.0), (1.4, 0.85), (3.4, 1.0), (4.9, -0.75), (6.6, -0.9), (8.0, 0.0)],
        look: vec![
            (0.6, 0.0),
            (1.3, -11.0),
            (3.0, -14.0),
            (3.7, 5.0),
            (5.2, 8.0),
            (5.8, 17.0),
            (6.9, 15.0),
            (7.8, 0.0),
        ],
        nod: vec![(0.0, 0.0), (2.0, -2.0), (3.3, 4.0), (4.4, 0.0), (6.2, -2.0), (8.0, 0.0)],
        ..Acting::default()
    }
}

/// Nine seconds of looking about, and up at the roofs.
pub fn looking_about() -> Acting {
    Acting {
        weight: vec![(0.3, 0.0), (1.6, 0.6), (3.0, 0.7), (4.6, -0.9), (7.2, -1.0), (9.0, 0.0)],
        look: vec![
            (0.4, 0.0),
            (1.2, 46.0),
            (2.7, 54.0),
            (3.8, -20.0),
            (4.7, -24.0),
            (5.4, -50.0),
            (7.3, -43.0),
            (8.4, 0.0),
        ],
        nod: vec![
            (0.4, 0.0),
            (0.8, 3.0),
            (1.6, -3.0),
            (3.2, 4.0),
            (4.2, -4.0),
            (5.6, -14.0),
            (7.0, -12.0),
            (7.9, 3.0),
            (9.0, 0.0),
        ],
        ..Acting::default()
    }
}

/// Eight seconds of telling a story with the hands.
pub fn talking() -> Acting {
    let right = Gesture {
        forward: vec![(0.4, 0.0), (1.3, 12.0), (2.6, 6.0), (3.6, 16.0), (5.4, 8.0), (6.9, 0.0)],
        twist: vec![(0.5, 0.0), (1.2, -6.0), (1.9, 24.0), (2.7, 0.0), (3.7, 34.0), (4.8, 26.0), (5.5, 2.0), (6.8, 0.0)],
        elbow: vec![
            (0.4, 0.0),
            (1.2, 78.0),
            (1.7, 58.0),
            (2.2, 76.0),
            (2.6, 60.0),
            (3.2, 84.0),
            (3.8, 56.0),
            (5.3, 68.0),
            (6.7, 0.0),
        ],
        palm: vec![(0.6, 0.0), (1.7, 50.0), (2.8, 20.0), (3.8, 66.0), (5.0, 55.0), (6.6, 0.0)],
        ..Gesture::default()
    };
    let left = Gesture {
        twist: vec![(2.7, 0.0), (3.9, 30.0), (4.7, 24.0), (5.9, 0.0)],
        elbow: vec![(2.5, 0.0), (3.3, 66.0), (3.9, 50.0), (4.7, 55.0), (5.9, 0.0)],
        palm: vec![(2.7, 0.0), (3.9, 60.0), (4.7, 52.0), (5.8, 0.0)],
        ..Gesture::default()
    };
    Acting {
        weight: vec![(0.2, 0.0), (1.5, -0.7), (3.2, -0.8), (4.6, 0.5), (6.5, 0.7), (8.0, 0.0)],
        look: vec![(0.3, 0.0), (1.1, -14.0), (2.6, -10.0), (3.3, 16.0), (5.0, 12.0), (5.8, -5.0), (7.8, 0.0)],
        nod: vec![
            (0.5, 0.0),
            (1.3, -3.0),
            (1.7, 5.0),
            (2.2, -2.0),
            (2.6, 4.0),
            (3.3, -5.0),
            (3.9, 3.0),
            (6.2, -2.0),
            (6.6, 7.0),
            (7.2, 0.0),
        ],
        tilt: vec![(2.8, 0.0), (3.9, 7.0), (5.0, 5.0), (6.2, 0.0)],
        arms: [left, right],
    }
}

/// Four seconds in which the right hand waves.
pub fn waving() -> Acting {
    let held = |value: f32| vec![(0.35, 0.0), (1.05, value), (2.7, 0.94 * value), (3.6, 0.0)];
    let swung = |middle: f32, swing: f32, lag: f32| {
        let beats = (0..8).map(|beat| (0.95 + lag + 0.25 * beat as f32, middle + [swing, -swing][beat % 2]));
        [(0.25, 0.0)].into_iter().chain(beats).chain([(3.0, middle), (3.7, 0.0)]).collect()
    };
    let right = Gesture {
        forward: held(82.0),
        out: held(33.0),
        twist: swung(21.0, -13.0, 0.0),
        elbow: swung(64.0, 7.0, 0.0),
        palm: held(-58.0),
        wrist: swung(0.0, 13.0, 0.07),
    };
    Acting {
        weight: held(0.7),
        nod: held(-5.0),
        tilt: held(-5.0),
        arms: [Gesture::default(), right],
        ..Acting::default()
    }
}
