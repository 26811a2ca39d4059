//! Flinching, diving, falling and getting up.

use glam::{Vec3, vec3};

use super::posture::{Act, Posture, Reach, STANDING_FEET, arm};
use super::seats::on_thigh;

/// How far ahead of the pelvis the footprints of someone who lies prone are. Metres.
const PRONE_FEET: f32 = -0.985;
/// How far their heels are raised. Degrees.
const ON_TOES: f32 = 72.0;

pub fn acts() -> [Act; 4] {
    [flinch(), dive(), fall(), get_up()]
}

/// A palm on the ground, or at a height over it.
fn on_ground((y, z): (f32, f32), elbow: Vec3) -> Reach {
    Reach { wrist: vec3(0.25, 0.035 + y, z), elbow, fingers: vec3(-0.2, -0.05, 1.0), palm: Vec3::NEG_Y }
}

/// Face down, with the pelvis `z` ahead.
fn prone(z: f32) -> Posture {
    let lying = Posture::standing().body((0.125, z), [88.0, 78.0, 64.0]).feet((0.0, z + PRONE_FEET), ON_TOES);
    let lying = lying.both(|side| side.knee = 25.0).arms(arm(90.0, 35.0, -20.0, 90.0));
    lying.hands(on_ground((0.0, z + 0.7), vec3(1.0, -0.1, -0.6)))
}

/// With a key at each (seconds, side, distance ahead) that has that foot just clear of the ground, so that it is lifted
/// before it travels, and arrives before it lands.
fn lifted(mut keys: Vec<(f32, Posture)>, lifts: &[(f32, usize, f32)]) -> Vec<(f32, Posture)> {
    let key = |&(time, side, z): &(f32, usize, f32)| {
        (time, Posture::between(&keys, time).side(side, |own| (own.foot.y, own.foot.z) = (0.035, z)))
    };
    keys.extend(lifts.iter().map(key).collect::<Vec<_>>());
    keys.sort_by(|a, b| a.0.total_cmp(&b.0));
    keys
}

/// Ducks away behind the forearms, and comes out warily.
fn flinch() -> Act {
    let stand = Posture::standing();
    let ducked = stand.body((0.835, -0.09), [10.0, 26.0, 34.0]).swayed(-0.025, -24.0, 6.0).looking(-22.0, 0.0);
    let ducked = ducked.arm(0, arm(96.0, 16.0, -42.0, 116.0)).arm(1, arm(66.0, 8.0, -22.0, 128.0));
    let held = ducked.body((0.845, -0.085), [9.0, 22.0, 24.0]).swayed(-0.025, -20.0, 5.0).looking(-12.0, 0.0);
    let peering = stand.body((0.895, -0.05), [5.0, 10.0, 2.0]).swayed(-0.012, -9.0, 2.0).looking(8.0, 0.0);
    let peering = peering.arm(0, arm(36.0, 14.0, -28.0, 104.0)).arm(1, arm(22.0, 10.0, -20.0, 96.0));
    Act::keyed("flinch", vec![(0.0, stand), (0.26, ducked), (0.62, held), (1.05, peering), (1.7, stand), (1.75, stand)])
}

/// One lunging step, a flat leap, and a slide on the chest.
fn dive() -> Act {
    const END: f32 = 2.5;
    const STEP: f32 = 0.56;
    let (stand, lying) = (Posture::standing(), prone(END));
    let (back, bracing) = ((0.0, STANDING_FEET), vec3(1.0, 0.1, -0.5));
    let tipping = stand.body((0.84, 0.1), [18.0, 28.0, 8.0]).foot(0, (0.07, 0.16), 12.0).foot(1, back, 10.0);
    let lunging = stand.body((0.73, 0.5), [40.0, 52.0, 20.0]).foot(0, (0.0, STEP), 0.0).foot(1, back, 58.0);
    let leaving = stand.body((0.7, 1.2), [60.0, 64.0, 30.0]).foot(0, (0.0, STEP), 58.0).foot(1, (0.26, 0.42), 78.0);
    let flying = stand.body((0.6, 1.76), [84.0, 82.0, 48.0]).foot(0, (0.3, 0.84), 96.0).foot(1, (0.46, 0.86), 108.0);
    let landing = lying.body((0.27, 2.22), [92.0, 82.0, 50.0]).foot(0, (0.24, 1.27), 100.0).foot(1, (0.4, 1.34), 112.0);
    let sliding = lying.body((0.122, 2.44), [91.0, 82.0, 72.0]).foot(0, (0.1, 1.47), 88.0).foot(1, (0.27, 1.55), 112.0);
    let keys = vec![
        (0.0, stand),
        (0.14, tipping.arms(arm(-12.0, 14.0, -10.0, 50.0))),
        (0.28, lunging.arms(arm(48.0, 16.0, -10.0, 84.0))),
        (0.44, leaving.arms(arm(122.0, 16.0, -10.0, 48.0))),
        (0.56, flying.arms(arm(138.0, 20.0, -15.0, 28.0)).both(|side| side.arm.palm = -70.0)),
        (0.69, landing.hands(on_ground((0.0, END + 0.54), bracing))),
        (0.81, sliding.hands(on_ground((0.0, END + 0.68), bracing))),
        (0.98, lying.body((0.13, END), [88.0, 80.0, 76.0]).foot(1, (0.1, END - 0.97), 88.0)),
        (1.15, lying.looking(0.0, 6.0)),
        (1.5, lying),
        (1.75, lying),
    ];
    Act::keyed("dive", lifted(keys, &[(0.06, 0, 0.0), (0.23, 0, STEP - 0.04)]))
}

/// Shoved from behind: the knees go, and then the hands take the rest.
fn fall() -> Act {
    let end = STANDING_FEET - PRONE_FEET;
    let (stand, lying, feet) = (Posture::standing(), prone(end), (0.0, STANDING_FEET));
    let shoved = stand.body((0.915, 0.15), [4.0, 0.0, -14.0]).feet(feet, 14.0).swayed(0.0, 8.0, 0.0);
    let buckling = stand.body((0.74, 0.42), [20.0, 28.0, 8.0]).feet(feet, 44.0).swayed(0.01, 10.0, -4.0);
    let kneeling = stand.body((0.47, 0.68), [44.0, 56.0, 26.0]).feet(feet, ON_TOES).swayed(0.0, 4.0, -2.0);
    let caught = lying.body((0.27, 0.9), [74.0, 74.0, 44.0]).both(|side| side.knee = 10.0);
    let keys = vec![
        (0.0, stand),
        (0.22, shoved.arm(0, arm(-16.0, 30.0, 0.0, 44.0)).arm(1, arm(8.0, 36.0, 0.0, 56.0))),
        (0.46, buckling.arm(0, arm(52.0, 28.0, -10.0, 58.0)).arm(1, arm(78.0, 24.0, -10.0, 44.0))),
        (0.65, kneeling.arms(arm(98.0, 16.0, -15.0, 30.0)).both(|side| side.arm.palm = -70.0)),
        (0.82, caught.hands(on_ground((0.0, end + 0.7), vec3(1.0, -0.1, -0.6)))),
        (0.98, lying.body((0.12, end), [90.0, 84.0, 78.0]).foot(1, (0.1, 0.0), 90.0)),
        (1.12, lying.body((0.135, end), [88.0, 78.0, 74.0]).foot(1, (0.17, 0.03), 100.0)),
        (1.42, lying.looking(0.0, 4.0)),
        (1.75, lying),
        (2.0, lying),
    ];
    Act::keyed("fall", keys)
}

/// Onto all fours, the left foot through, and up with a hand on that knee.
fn get_up() -> Act {
    const STEP: f32 = -0.22;
    let (lying, elbows_back) = (prone(0.0), vec3(0.6, 0.5, -1.0));
    let pressing = lying.both(|side| side.knee = 4.0).hands(on_ground((0.0, 0.24), elbows_back));
    let half_kneeling = pressing.body((0.5, -0.42), [30.0, 50.0, 30.0]).foot(0, (0.0, STEP), 0.0);
    let knee = |y: f32, z: f32| on_thigh(y, z, 0.5);
    let heaving = half_kneeling.body((0.68, -0.36), [34.0, 50.0, 24.0]).foot(1, (0.0, PRONE_FEET), 56.0);
    let stand = Posture::standing().body((0.934, STEP - STANDING_FEET), [0.0; 3]).feet((0.0, STEP), 0.0);
    let closing = stand.body((0.87, -0.25), [14.0, 22.0, 12.0]).swayed(0.04, 0.0, 0.0).foot(1, (0.08, -0.58), 36.0);
    let keys = vec![
        (0.05, lying),
        (0.3, lying.body((0.125, 0.0), [88.0, 74.0, 52.0]).hands(on_ground((0.05, 0.48), vec3(1.0, 0.3, -0.6)))),
        (0.52, pressing.body((0.13, 0.0), [87.0, 73.0, 50.0]).both(|side| side.knee = 20.0)),
        (0.86, pressing.body((0.31, -0.085), [68.0, 64.0, 52.0])),
        (1.15, pressing.body((0.475, -0.28), [80.0, 86.0, 66.0])),
        (
            1.42,
            pressing.body((0.53, -0.3), [78.0, 90.0, 62.0]).foot(0, (0.07, -0.62), 50.0).side(0, |it| it.knee = 24.0),
        ),
        (1.68, pressing.body((0.5, -0.33), [66.0, 86.0, 52.0]).foot(0, (0.0, STEP), 0.0).side(0, |it| it.knee = 14.0)),
        (2.05, half_kneeling.hand(0, knee(0.61, -0.12)).arm(1, arm(48.0, 14.0, -15.0, 28.0))),
        (2.42, heaving.swayed(0.03, 0.0, 0.0).hand(0, knee(0.66, -0.11)).arm(1, arm(36.0, 14.0, -12.0, 28.0))),
        (2.74, closing.arms(arm(16.0, 13.0, -12.0, 28.0))),
        (3.02, stand.body((0.922, -0.205), [3.0, 6.0, 5.0]).swayed(0.02, 0.0, 0.0)),
        (3.45, stand),
        (3.75, stand),
    ];
    let (leaving, landing) = (PRONE_FEET + 0.02, STEP - 0.025);
    Act::keyed(
        "get_up",
        lifted(keys, &[(1.25, 0, leaving), (1.59, 0, landing), (2.52, 1, leaving), (2.93, 1, landing)]),
    )
}
