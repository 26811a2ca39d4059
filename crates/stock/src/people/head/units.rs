//! The 52 face units of ARKit, as offsets of the one head. Sided units are written for the left.

use glam::{Quat, Vec2, Vec3};
use walla_base::math::ease_between;

use super::eyes::EYE;
use super::mouth::{HALF_WIDTH, LEVEL, parting};
use super::{Lid, Role};
use crate::sculpt::field::{blob, left};
use crate::spline::{mix, through};

/// How far an eye turns. Radians.
const LOOK: f32 = 0.524;
const HINGE: Vec3 = Vec3::new(0.0, -22.0, -4.0);

/// A point of the head, and how it lies to the mouth.
#[derive(Clone, Copy)]
pub struct Spot {
    at: Vec3,
    role: Role,
    /// From 1 over the lips' parting, through 0 beside it, to -1 under it. It jumps across the parting alone.
    above: f32,
    /// How far from the parting.
    away: f32,
}

type Unit = fn(Spot) -> Vec3;

const CENTRAL: [(&str, Unit); 12] = [
    ("browInnerUp", |spot| spot.mirrored_if_right(|spot| spot.brow(8.0, 40.0) * Vec3::new(-0.6, 9.0, -0.4))),
    ("cheekPuff", |spot| {
        spot.mirrored_if_right(|spot| spot.near([46., -60., 68.], [44., 42., 52.]) * Vec3::new(9., 0., 6.))
    }),
    ("jawOpen", |spot| opened(spot.at) * spot.jaw()),
    ("jawForward", |spot| Vec3::Z * 7.0 * spot.jaw()),
    ("mouthClose", |spot| opened(spot.at) * (0.3 - spot.jaw()) * spot.lips(30.0)),
    ("mouthFunnel", |spot| {
        spot.pursed(0.28, 7.0) + Vec3::Y * 3.6 * spot.above * spot.lips(22.0) + opened(spot.at) * 0.2 * spot.jaw()
    }),
    ("mouthPucker", |spot| {
        spot.pursed(0.45, 9.0) + Vec3::Y * (spot.at.y - parting(spot.at.x)) * 0.25 * spot.lips(20.0)
    }),
    ("mouthRollUpper", |spot| spot.rolled(1.0)),
    ("mouthRollLower", |spot| spot.rolled(-1.0)),
    ("mouthShrugUpper", |spot| Vec3::new(0.0, 3.0, 2.0) * spot.lip(1.0, 22.0)),
    ("mouthShrugLower", |spot| Vec3::new(0.0, 3.5, 3.0) * (spot.lip(-1.0, 48.0) + 0.7 * spot.lip(1.0, 14.0))),
    ("tongueOut", tongue_out),
];

const SIDED: [(&str, Unit); 20] = [
    ("eyeBlink", |spot| spot.on_left() * blink(spot.at, spot.role)),
    ("eyeSquint", |spot| spot.lids(0.1, -0.26) + Vec3::new(0.0, 1.6, 0.6) * spot.cheek()),
    ("eyeWide", |spot| spot.lids(-0.26, 0.06)),
    ("eyeLookUp", |spot| spot.look(Quat::from_rotation_x(-LOOK)) + spot.lids(-0.34, -0.14)),
    ("eyeLookDown", |spot| spot.look(Quat::from_rotation_x(LOOK)) + spot.lids(0.42, 0.17)),
    ("eyeLookIn", |spot| spot.look(Quat::from_rotation_y(-LOOK)) + spot.lids_aside(-0.05)),
    ("eyeLookOut", |spot| spot.look(Quat::from_rotation_y(LOOK)) + spot.lids_aside(0.05)),
    ("browDown", |spot| spot.brow(20.0, 52.0) * spot.leftward(8.0) * Vec3::new(-3.0, -7.0, 1.2)),
    ("browOuterUp", |spot| spot.brow(48.0, 42.0) * Vec3::new(0.0, 8.5, -0.3)),
    ("cheekSquint", |spot| Vec3::new(0.6, 4.5, 2.2) * spot.cheek() + spot.lids(0.0, -0.12)),
    ("noseSneer", |spot| spot.near([14., -32., 92.], [26., 36., 34.]) * spot.leftward(10.0) * Vec3::new(0.8, 4.6, 0.0)),
    ("jaw", |spot| Vec3::X * 8.0 * spot.jaw()),
    ("mouth", |spot| spot.slid(9.0) * spot.lips(40.0)),
    ("mouthSmile", smile),
    ("mouthFrown", |spot| Vec3::new(1.0, -8.0, -1.6) * spot.corner(34.0)),
    ("mouthDimple", |spot| Vec3::new(4.0, 0.8, -5.0) * spot.corner(26.0)),
    ("mouthStretch", |spot| Vec3::new(7.5, -3.5, -5.0) * spot.corner(40.0) + Vec3::NEG_Y * 1.5 * spot.half_lip(-1.0)),
    ("mouthPress", |spot| {
        let thinner = Vec3::new(0.0, -0.36 * (spot.at.y - parting(spot.at.x)), -1.0);
        thinner * spot.lips(18.0) * spot.leftward(14.0) + Vec3::new(1.6, 0.0, -1.2) * spot.corner(24.0)
    }),
    ("mouthLowerDown", |spot| Vec3::new(0.0, -6.5, 0.8) * spot.half_lip(-1.0)),
    ("mouthUpperUp", |spot| Vec3::new(0.0, 5.5, 0.8) * spot.half_lip(1.0)),
];

/// Each unit's name, with its offset at each spot.
pub fn all(spots: &[Spot]) -> Vec<(String, Vec<Vec3>)> {
    let mut units: Vec<_> =
        CENTRAL.map(|(name, unit)| (name.to_owned(), spots.iter().copied().map(unit).collect())).into();
    for (name, unit) in SIDED {
        units.push((format!("{name}Left"), spots.iter().copied().map(unit).collect()));
        units.push((format!("{name}Right"), spots.iter().map(|spot| spot.mirrored(unit)).collect()));
    }
    units
}

/// The offset of a point by the left eye, when a share of the gap between its lids is turned through.
fn slide(at: Vec3, role: Role, upper: f32, lower: f32) -> Vec3 {
    let (Role::Lid(Lid { is_upper, hold, gap }) | Role::Lash(Lid { is_upper, hold, gap }, _)) = role else {
        return Vec3::ZERO;
    };
    let angle = gap * hold * if is_upper { upper } else { lower };
    // Lashes come forward as they fall, to lie on the lower lid.
    let forward = if matches!(role, Role::Lash(..)) { 1.3 * angle.max(0.0) } else { 0.0 };
    Quat::from_rotation_x(angle) * (at - EYE) - (at - EYE) + Vec3::Z * forward
}

/// The upper lid goes a little past the lower, and in front of it, so that a larger eye shuts too.
pub fn blink(at: Vec3, role: Role) -> Vec3 {
    let turned = slide(at, role, 0.87, -0.2);
    turned + Vec3::Z * 0.06 * (-turned.y).max(0.0)
}

fn opened(at: Vec3) -> Vec3 {
    Quat::from_rotation_x(0.25) * (at - HINGE) - (at - HINGE) + Vec3::Z * 5.0
}

fn smile(spot: Spot) -> Vec3 {
    let wider = 7.0 * through(&[(0.0, 0.0), (0.1, 0.09), (0.9, 0.9), (1.3, 1.05)], spot.at.x / HALF_WIDTH);
    Vec3::new(0.0, 7.5, -6.0) * spot.corner(52.0)
        + Vec3::X * wider * spot.lips(52.0)
        + Vec3::new(2.0, 2.2, 3.4) * spot.near([44.0, -41.0, 76.0], [48.0, 50.0, 52.0])
        + Vec3::new(0.0, 4.2, -0.6) * spot.half_lip(1.0)
        + Vec3::new(0.0, -2.6, -0.8) * spot.half_lip(-1.0)
        + spot.lids(0.0, -0.1)
}

fn tongue_out(spot: Spot) -> Vec3 {
    let out = ease_between(30.0, 78.0, spot.at.z);
    match spot.role {
        Role::Tongue => Vec3::new(0.0, through(&[(0.0, 0.0), (0.6, 3.0), (1.0, 1.0)], out), 32.0 * out),
        // The jaw and the lips give way to it.
        _ => opened(spot.at) * 0.32 * spot.jaw(),
    }
}

impl Spot {
    pub fn new(at: Vec3, role: Role) -> Self {
        let off = at.y - parting(at.x);
        let [right, left] = [-HALF_WIDTH, HALF_WIDTH].map(|corner| Vec2::new(at.x - corner, off).length());
        let across = ((right - left) / (2.0 * HALF_WIDTH)).clamp(-1.0, 1.0);
        let side = if let Role::Lip(side) = role { side } else { off.signum() };
        let away = Vec3::new((at.x.abs() - HALF_WIDTH).max(0.0), off, 0.7 * (74.0 - at.z).max(0.0)).length();
        Self { at, role, above: side * (1.0 - across * across).sqrt(), away }
    }

    fn mirrored(self, unit: Unit) -> Vec3 {
        let offset = unit(Self { at: self.at.with_x(-self.at.x), ..self });
        offset.with_x(-offset.x)
    }

    fn mirrored_if_right(self, unit: Unit) -> Vec3 {
        let offset = if self.at.x < 0.0 { self.mirrored(unit) } else { unit(self) };
        offset.with_x(offset.x * ease_between(0.0, 10.0, self.at.x.abs()))
    }

    fn on_left(self) -> f32 {
        f32::from(self.at.x > 0.0)
    }

    /// A share that makes 1 with its mirror image.
    fn leftward(self, soft: f32) -> f32 {
        ease_between(-soft, soft, self.at.x)
    }

    /// How freely the point goes with the flesh round it. The edges of the lids stay on the eye.
    fn flesh(self) -> f32 {
        match self.role {
            Role::Skin | Role::Lip(_) | Role::Brow(_) => 1.0,
            Role::Lid(lid) => ease_between(0.6, 0.0, lid.hold) * ease_between(23.0, 28.0, left(self.at).distance(EYE)),
            _ => 0.0,
        }
    }

    fn near(self, centre: [f32; 3], radii: [f32; 3]) -> f32 {
        blob(self.at, centre, radii) * self.flesh()
    }

    fn cheek(self) -> f32 {
        self.near([42.0, -22.0, 76.0], [38.0, 34.0, 40.0])
    }

    fn brow(self, x: f32, reach: f32) -> f32 {
        let band = ease_between(5.0, 23.0, self.at.y) * ease_between(85.0, 30.0, self.at.y);
        band * ease_between(reach, 0.1 * reach, (self.at.x - x).abs())
            * ease_between(20.0, 55.0, self.at.z)
            * self.flesh()
    }

    /// Turns each lid down by a share of the gap between them.
    fn lids(self, upper: f32, lower: f32) -> Vec3 {
        self.on_left() * slide(self.at, self.role, upper, lower)
    }

    fn lids_aside(self, angle: f32) -> Vec3 {
        let (Role::Lid(lid) | Role::Lash(lid, _)) = self.role else { return Vec3::ZERO };
        self.on_left() * (Quat::from_rotation_y(angle * lid.hold) * (self.at - EYE) - (self.at - EYE))
    }

    fn look(self, turn: Quat) -> Vec3 {
        self.on_left() * f32::from(self.role == Role::Eyeball) * (turn * (self.at - EYE) - (self.at - EYE))
    }

    /// How far the point goes with the jaw.
    fn jaw(self) -> f32 {
        match self.role {
            Role::LowerTeeth | Role::Tongue => 1.0,
            Role::Skin | Role::Lip(_) => {
                let under = through(&[(-1.15, 1.04), (0.0, 0.36), (0.95, 0.0)], self.above).min(1.0);
                let under = mix(under, 1.0, ease_between(LEVEL - 8.0, LEVEL - 36.0, self.at.y));
                let throat = ease_between(-132.0, -84.0, self.at.y + 0.4 * self.at.z);
                under * throat * ease_between(-25.0, 45.0, self.at.z) * ease_between(-20.0, -50.0, self.at.y)
            }
            _ => 0.0,
        }
    }

    /// Both lips, and the flesh within `reach` of them, but for the nose.
    fn lips(self, reach: f32) -> f32 {
        let nose = ease_between(-60.0, -32.0, self.at.y) * ease_between(60.0, 6.0, self.at.x.abs());
        blob(Vec3::X * self.away, [0.0; 3], [1.1 * reach; 3]) * (1.0 - 0.85 * nose) * self.flesh()
    }

    /// The upper lip for 1, and the lower for -1.
    fn lip(self, side: f32, reach: f32) -> f32 {
        (self.above * side).max(0.0) * self.lips(reach)
    }

    fn half_lip(self, side: f32) -> f32 {
        self.lip(side, 30.0) * self.leftward(16.0)
    }

    /// The left corner of the mouth, and the flesh within `reach` of it.
    fn corner(self, reach: f32) -> f32 {
        let along = (self.at.x / HALF_WIDTH).max(0.0);
        (along * along).min(mix(1.0, 1.12, ease_between(0.7, 1.4, along))) * self.lips(reach)
    }

    /// Toward +X, round the teeth.
    fn slid(self, by: f32) -> Vec3 {
        Vec3::new(by, 0.0, -0.011 * by * (2.0 * self.at.x + by).clamp(-70.0, 70.0))
    }

    fn pursed(self, narrower: f32, forward: f32) -> Vec3 {
        let level = (LEVEL - parting(self.at.x)) * 0.7;
        let inward = -narrower * self.at.x.clamp(-1.1 * HALF_WIDTH, 1.1 * HALF_WIDTH);
        Vec3::new(inward, level, 0.02 * inward * inward) * self.lips(40.0) + Vec3::Z * forward * self.lips(26.0)
    }

    fn rolled(self, side: f32) -> Vec3 {
        Vec3::new(0.0, -0.6 * (self.at.y - parting(self.at.x)), -3.4) * self.lip(side, 18.0)
    }
}
