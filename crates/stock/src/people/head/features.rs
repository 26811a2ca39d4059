//! What makes one face another: traits, each a smooth push on the one head, so that its loops and units carry over.

use glam::{Quat, Vec3};
use walla_base::math::ease_between;

use super::ears::ROOT;
use super::eyes::EYE;
use super::mouth::{LEVEL, parting};
use super::{Role, units};
use crate::sculpt::field::{blob, left};

/// At 1, each is about as marked as it is on anyone in a street.
#[derive(Clone, Copy)]
pub enum Trait {
    Broad,
    /// A longer face under the eyes.
    Long,
    HighCrown,
    SquareJaw,
    StrongChin,
    FullCheeks,
    Cheekbones,
    DoubleChin,
    BrowRidge,
    NoseSize,
    NoseWidth,
    NoseHook,
    NoseUp,
    WideMouth,
    FullLips,
    EyeSize,
    EyesApart,
    EyeTilt,
    HeavyLids,
    Lashes,
    ThickBrows,
    ArchedBrows,
    EarSize,
    EarsOut,
    PointedEars,
    Age,
}

/// How marked each trait is.
#[derive(Clone, Copy, Default)]
pub struct Features([f32; Trait::Age as usize + 1]);

impl std::ops::Index<Trait> for Features {
    type Output = f32;

    fn index(&self, which: Trait) -> &f32 {
        &self.0[which as usize]
    }
}

impl Features {
    pub fn with(mut self, traits: &[(Trait, f32)], gain: impl Fn(Trait) -> f32) -> Self {
        traits.iter().for_each(|&(which, amount)| self.0[which as usize] += amount * gain(which));
        self
    }

    /// Where a point of the one head is on this face, after a unit has moved it by `offset`.
    pub fn shape(&self, point: Vec3, role: Role, offset: Vec3) -> Vec3 {
        let flip = Vec3::new(if point.x < 0.0 { -1.0 } else { 1.0 }, 1.0, 1.0);
        let point = self.fitting(point * flip, role) * flip + offset;
        let at = left(point);
        let mut shaped = at + self.skull(at) + self.nose(at) + self.mouth(at, role) + self.flesh(at, role);
        // An eye and its lids move as one, or they would no longer fit each other.
        let near =
            if matches!(role, Role::Eyeball | Role::Glint) { 1.0 } else { ease_between(44.0, 24.0, at.distance(EYE)) };
        if near > 0.0 {
            let size = 1.0 + 0.07 * self[Trait::EyeSize];
            let centre = EYE + self.skull(EYE) + Vec3::new(2.2 * self[Trait::EyesApart], 0.0, 21.0 * (1.0 - size));
            shaped = shaped.lerp(centre + Quat::from_rotation_z(0.09 * self[Trait::EyeTilt]) * (at - EYE) * size, near);
        }
        shaped.with_x(if point.x < 0.0 { -shaped.x } else { shaped.x })
    }

    fn fitting(&self, at: Vec3, role: Role) -> Vec3 {
        let droop = |at: Vec3| at + units::blink(at, role) * 0.13 * self[Trait::HeavyLids];
        match role {
            Role::Lid(_) => droop(at),
            Role::Lash(_, root) => droop(root + (at - root) * (1.0 + 0.7 * self[Trait::Lashes])),
            Role::Brow(middle) => middle + (at - middle) * (1.0 + 0.36 * self[Trait::ThickBrows]),
            Role::Ear => {
                let from = at - ROOT;
                let tip = ease_between(2.0, 30.0, from.dot(Vec3::new(0.25, 0.78, -0.57)));
                let from = from + Vec3::new(17.0, 22.0, -19.0) * tip * tip * tip * self[Trait::PointedEars];
                ROOT + Quat::from_rotation_y(-0.26 * self[Trait::EarsOut]) * from * (1.0 + 0.13 * self[Trait::EarSize])
            }
            _ => at,
        }
    }

    fn skull(&self, at: Vec3) -> Vec3 {
        let ahead = ease_between(-45.0, 45.0, at.z);
        let jaw = blob(at, [48.0, -92.0, 30.0], [75.0, 72.0, 95.0]) * ease_between(0.0, 40.0, at.x);
        Vec3::X * at.x * 0.055 * self[Trait::Broad]
            + Vec3::Y * 0.075 * (at.y + 8.0).min(0.0) * ahead * self[Trait::Long]
            + Vec3::Y * 5.0 * ease_between(20.0, 120.0, at.y) * self[Trait::HighCrown]
            + Vec3::new(7.5, -4.5, 1.0) * jaw * self[Trait::SquareJaw]
            + Vec3::new(0.1 * at.x, -4.0, 5.5)
                * blob(at, [0.0, -106.0, 80.0], [56.0, 40.0, 60.0])
                * self[Trait::StrongChin]
    }

    fn nose(&self, at: Vec3) -> Vec3 {
        let whole = blob(at, [0.0, -30.0, 106.0], [40.0, 40.0, 44.0]) * 1.3;
        let wings = blob(at, [0.0, -35.0, 98.0], [46.0, 32.0, 40.0]) * 1.4;
        (at - Vec3::new(0.0, -27.0, 84.0)) * Vec3::new(0.15, 0.15, 0.18) * whole * self[Trait::NoseSize]
            + Vec3::X * 0.22 * at.x * wings * self[Trait::NoseWidth]
            + Vec3::Z * 5.0 * blob(at, [0.0, -11.0, 98.0], [18.0, 30.0, 26.0]) * self[Trait::NoseHook]
            + Vec3::new(0.0, 3.6, 0.8) * blob(at, [0.0, -31.0, 110.0], [32.0, 36.0, 32.0]) * self[Trait::NoseUp]
    }

    fn mouth(&self, at: Vec3, role: Role) -> Vec3 {
        let around = ease_between(0.0, 0.6, blob(at, [0.0, LEVEL, 88.0], [70.0, 32.0, 60.0]));
        let wider = Vec3::new(0.13 * at.x, 0.0, -0.0026 * at.x * at.x) * around * self[Trait::WideMouth];
        if !matches!(role, Role::Skin | Role::Lip(_)) {
            return wider;
        }
        let (off, lips) = (at.y - parting(at.x), blob(at, [0.0, LEVEL - 1.0, 96.0], [38.0, 24.0, 17.0]));
        wider + Vec3::new(0.0, 0.42 * off, 1.0 + 1.2 * ease_between(0.0, 4.0, off.abs())) * lips * self[Trait::FullLips]
    }

    fn flesh(&self, at: Vec3, role: Role) -> Vec3 {
        if matches!(role, Role::UpperTeeth | Role::LowerTeeth | Role::Tongue) {
            return Vec3::ZERO;
        }
        let arch = blob(at, [44.0, 27.0, 80.0], [34.0, 24.0, 40.0]);
        let push = Vec3::new(6.0, -1.0, 4.0)
            * blob(at, [56.0, -52.0, 58.0], [52.0, 52.0, 62.0])
            * self[Trait::FullCheeks]
            + Vec3::new(4.0, 1.0, 3.0) * blob(at, [60.0, -22.0, 60.0], [36.0, 28.0, 46.0]) * self[Trait::Cheekbones]
            + Vec3::new(0.12 * at.x, -10.0, 6.0)
                * blob(at, [0.0, -114.0, 42.0], [70.0, 34.0, 46.0])
                * self[Trait::DoubleChin]
            + Vec3::new(0.0, -1.6, 4.0) * blob(at, [0.0, 24.0, 88.0], [85.0, 26.0, 50.0]) * self[Trait::BrowRidge]
            + Vec3::new(0.0, 3.6, -0.3) * arch * self[Trait::ArchedBrows];
        if self[Trait::Age] == 0.0 {
            return push;
        }
        // The cheek sags over a fold that runs from the nose to beside the mouth.
        let past_fold = at.x - 20.0 - 15.0 * ease_between(-30.0, -72.0, at.y);
        let fold = (ease_between(-2.0, 7.0, past_fold) - 0.55) * blob(at, [30.0, -54.0, 84.0], [26.0, 36.0, 30.0]);
        let sag = Vec3::Z * 4.2 * fold
            + Vec3::new(3.0, -5.0, 1.5) * blob(at, [46.0, -88.0, 54.0], [32.0, 34.0, 40.0])
            + Vec3::new(-2.0, -1.0, -2.0) * blob(at, [58.0, -46.0, 58.0], [28.0, 26.0, 36.0])
            + Vec3::Z * -3.4 * blob(at, [34.0, -20.0, 82.0], [26.0, 9.0, 20.0])
            + Vec3::Y * -3.0 * blob(at, [56.0, 20.0, 72.0], [24.0, 20.0, 30.0]);
        push + sag * self[Trait::Age]
    }
}
