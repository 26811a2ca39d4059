//! Sitting down, sitting, getting up from a seat 0.45 m high, and riding. The feet stay where they stood.

use glam::{Vec3, vec3};

use super::posture::{Act, Posture, Reach, STANDING_FEET, arm};

/// The height of the hip joints over the floor, and how far ahead of the standing place they are.
const SEAT: (f32, f32) = (0.54, -0.4);

pub fn acts() -> [Act; 6] {
    [sit(), watching(), leaning_in(), rise(), ola(), Act::looped("ride", 24, riding)]
}

/// A hand on top of the thigh, with its wrist at a height and a distance ahead.
pub fn on_thigh(y: f32, z: f32, slope: f32) -> Reach {
    let (elbow, fingers) = (vec3(0.6, -0.2, -1.0), vec3(-0.2, -slope, 1.0));
    Reach { wrist: vec3(0.15, y, z), elbow, fingers, palm: vec3(-0.25, -1.0, -slope) }
}

fn seated() -> Posture {
    let posture = Posture::standing().body(SEAT, [-10.0, 7.0, 1.0]).both(|side| side.knee = 3.0);
    posture.arms(arm(15.0, 12.0, -20.0, 55.0)).hands(on_thigh(0.645, -0.2, 0.25))
}

/// On the seat, with the weight thrown forward.
fn poised() -> Posture {
    seated().body((0.545, -0.385), [14.0, 36.0, 12.0]).hands(on_thigh(0.635, -0.14, 0.3))
}

/// Just off the seat.
fn crouched() -> Posture {
    seated().body((0.66, -0.26), [30.0, 46.0, 18.0]).hands(on_thigh(0.67, -0.02, 0.7))
}

fn half_up() -> Posture {
    Posture::standing().body((0.86, -0.09), [16.0, 24.0, 12.0]).arms(arm(22.0, 12.0, -14.0, 30.0))
}

fn sit() -> Act {
    let stand = Posture::standing();
    let settled = seated().body((0.538, -0.403), [-12.0, 4.0, 0.0]);
    let keys = vec![
        (0.1, stand),
        (0.6, half_up().looking(-16.0, 14.0)),
        (1.0, crouched().looking(-6.0, 4.0)),
        (1.32, poised()),
        (1.9, settled),
        (2.25, seated()),
    ];
    Act::keyed("sit", keys)
}

fn rise() -> Act {
    let stand = Posture::standing();
    let tall = stand.body((0.932, 0.008), [0.0, -1.5, -2.0]).arms(arm(-4.0, 9.0, -10.0, 14.0));
    let keys =
        vec![(0.05, seated()), (0.5, poised()), (0.82, crouched()), (1.15, half_up()), (1.6, tall), (2.0, stand)];
    Act::keyed("rise", keys)
}

/// Follows something across the field, and shifts in the seat.
fn watching() -> Act {
    let back = seated().body(SEAT, [-13.0, 1.0, 0.0]);
    let shifted = seated().swayed(0.006, 3.0, -3.0).hand(1, on_thigh(0.655, -0.26, 0.2));
    let keys = vec![
        (0.3, seated()),
        (1.3, seated().looking(17.0, 2.0)),
        (2.6, back.looking(22.0, -1.0)),
        (3.5, back.looking(-6.0, 3.0)),
        (4.6, shifted.looking(-10.0, 1.0)),
        (5.3, shifted.looking(-27.0, -2.0)),
        (6.6, shifted.looking(-23.0, 4.0)),
        (7.7, seated()),
        (8.0, seated()),
    ];
    Act::keyed("seated", keys)
}

/// Leans in with the elbows on the knees, jiggles a leg, and sits back.
fn leaning_in() -> Act {
    let (elbow, fingers) = (vec3(0.5, -1.0, -0.4), vec3(-0.55, 0.0, 1.0));
    let clasped = Reach { wrist: vec3(0.06, 0.69, 0.09), elbow, fingers, palm: vec3(-1.0, -0.1, -0.3) };
    let chin = Reach { wrist: vec3(0.05, 0.85, 0.03), fingers: vec3(-0.3, 1.0, 0.25), ..clasped };
    let keen = seated().body(SEAT, [14.0, 46.0, 5.0]).both(|side| side.knee = 8.0).hands(clasped);
    let heel = |posture: Posture, degrees: f32| posture.foot(1, (0.0, STANDING_FEET), degrees);
    let mut keys = vec![(0.3, seated()), (1.6, keen), (2.6, keen.looking(-13.0, 0.0))];
    let jiggle = |beat: u16| heel(keen.looking(-13.0 + 2.0 * f32::from(beat), 0.0), f32::from(1 - beat % 2) * 8.0);
    keys.extend((0..8).map(|beat| (2.8 + 0.17 * f32::from(beat), jiggle(beat))));
    keys.extend([
        (4.8, keen.looking(12.0, 2.0)),
        (5.7, keen.hands(chin).looking(8.0, -2.0)),
        (7.2, keen.hands(chin).looking(-4.0, 0.0)),
        (8.0, keen.looking(-6.0, 3.0)),
        (9.5, seated()),
        (10.0, seated()),
    ]);
    Act::keyed("seated_2", keys)
}

/// Up with both arms high, and down again. The top comes a second in.
fn ola() -> Act {
    let palms_forward = |posture: Posture| posture.both(|side| side.arm.palm = -70.0);
    let top = Posture::standing().body((0.962, 0.0), [-3.0, -8.0, -14.0]).feet((0.0, STANDING_FEET), 15.0);
    let rising = half_up().body((0.83, -0.12), [16.0, 16.0, 0.0]);
    let keys = vec![
        (0.0, seated()),
        (0.3, poised()),
        (0.52, crouched().arms(arm(55.0, 14.0, -10.0, 65.0))),
        (0.72, palms_forward(rising.arms(arm(108.0, 18.0, 0.0, 62.0)))),
        (1.0, palms_forward(top.arms(arm(156.0, 20.0, 0.0, 10.0)))),
        (1.3, palms_forward(top.arms(arm(152.0, 27.0, 0.0, 14.0)))),
        (1.62, palms_forward(rising.arms(arm(100.0, 22.0, 0.0, 66.0)))),
        (1.86, crouched().arms(arm(58.0, 16.0, -10.0, 62.0))),
        (2.15, poised()),
        (2.75, seated()),
    ];
    Act::keyed("ola", keys)
}

/// One stride of the mount, with the feet in stirrups at y = 0 and the hands on the reins.
fn riding(wave: &dyn Fn(u32, f32) -> f32) -> Posture {
    let place = (0.67 + 0.014 * wave(1, 0.0), 0.012 * wave(1, 0.25));
    let bows = [2.0 - 4.0 * wave(1, 0.2), 8.0 + 2.5 * wave(1, 0.3), 1.0 + 1.2 * wave(1, 0.45)];
    let reins = Reach {
        wrist: vec3(0.085, 0.87 + 0.008 * wave(1, 0.15), 0.29 + 0.025 * wave(1, 0.35)),
        elbow: vec3(0.45, -0.5, -1.0),
        fingers: vec3(-0.4, -0.1, 1.0),
        palm: Vec3::NEG_X,
    };
    let astride = Posture::standing().body(place, bows).feet((0.0, 0.04), 0.0);
    astride.both(|side| (side.foot.x, side.knee) = (0.36, 14.0)).hands(reins)
}
