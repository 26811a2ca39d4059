//! The colours of the wolves, and the pattern that they share.

use glam::{Vec2, Vec3};
use walla_base::math::ease_between;

use super::body::{EAR, EYE, LIPS};
use super::maps::{side_view, tail};
use crate::color::rgb;
use crate::sculpt::field::{blob, left};
use crate::sculpt::surface::{Stuff, Surface};
use crate::spline::{mix, through};
use crate::textures::mottle;

pub struct Coat {
    pub name: &'static str,
    /// Over the model's.
    pub size: f32,
    /// Of the cheeks, the throat and the belly. No other tone is brighter in any channel.
    pub pale: u32,
    flank: u32,
    /// Of the ears, the bridge of the nose and the outsides of the legs.
    warm: u32,
    /// Of the saddle and the tip of the tail.
    dark: u32,
}

pub const COATS: [Coat; 5] = [
    Coat { name: "grey", size: 0.52, pale: 0xdcd7cc, flank: 0x77756f, warm: 0x857a6b, dark: 0x2b2a2a },
    Coat { name: "timber", size: 0.54, pale: 0xd8cdb8, flank: 0x6c6254, warm: 0x806648, dark: 0x211e1c },
    Coat { name: "black", size: 0.53, pale: 0x5c5854, flank: 0x2a2827, warm: 0x302b28, dark: 0x161515 },
    Coat { name: "white", size: 0.51, pale: 0xeeebe2, flank: 0xdfd9cb, warm: 0xdccfb6, dark: 0xb6afa2 },
    Coat { name: "tawny", size: 0.49, pale: 0xe2d4ba, flank: 0x917c5e, warm: 0x94734c, dark: 0x41362a },
];

impl Coat {
    /// Tints the fur of a piece of the model.
    pub fn paint(&self, surface: &mut Surface) {
        let [pale, flank, warm, dark] = [self.pale, self.flank, self.warm, self.dark].map(rgb);
        for point in &mut surface.points {
            let (at, normal) = (left(point.base), point.normal * Vec3::new(point.base.x.signum(), 1.0, 1.0));
            let blots = 0.6 * mottle(side_view(at), 29) + 0.4 * mottle(side_view(at) + Vec2::Y * at.x, 67) - 0.5;
            // Mixed by their square roots, since a little of a pale tone would swamp a dark one.
            let layers =
                [(warm, warmth(at, normal)), (dark, darkness(at, normal, blots)), (pale, pallor(at, normal, blots))];
            let tone =
                layers.iter().fold(flank.map(f32::sqrt), |all, (own, share)| all.lerp(own.map(f32::sqrt), *share));
            let round_eye = ease_between(0.05, 0.02, at.distance(EYE + Vec3::new(0.0, -0.003, 0.018)));
            let shade = (1.0 + 0.35 * blots) * mix(1.0, 0.3, round_eye);
            point.tint *= (tone * tone * shade / pale).min(Vec3::ONE);
        }
        surface.clear_tint(|stuff| stuff != Stuff::Fur);
    }
}

/// From 0 on the neck to 1 on the face.
fn face(at: Vec3) -> f32 {
    ease_between(1.0, 1.16, at.z)
}

fn warmth(at: Vec3, normal: Vec3) -> f32 {
    let legs = ease_between(1.15, 0.8, at.y) * (1.0 - tail(at));
    let ears = ease_between(EAR[0].y - 0.02, EAR[0].y + 0.07, at.y) * ease_between(0.95, 1.05, at.z);
    legs.max(ears).max(ease_between(1.33, 1.43, at.z) * ease_between(-0.2, 0.4, normal.y))
}

fn darkness(at: Vec3, normal: Vec3, blots: f32) -> f32 {
    // The saddle comes lowest behind the shoulder, where a paler band parts it from the cape.
    let edge = through(&[(-0.75, 1.3), (-0.3, 1.3), (0.2, 1.17), (0.48, 1.36), (0.68, 1.3), (1.0, 1.56)], at.z);
    let saddle = 0.9 * ease_between(-0.12, 0.14, at.y - edge + 0.3 * blots) * (1.0 - face(at));
    let brush = (0.7 * ease_between(0.0, 0.9, normal.y - normal.z)).max(ease_between(0.85, 0.66, at.y));
    let blaze = 0.6 * blob(at, [0.0, 1.66, 1.28], [0.07, 0.16, 0.24]);
    let streak = 0.7 * blob(at, [0.15, 1.58, 1.24], [0.09, 0.045, 0.15]);
    let ear_tips = 0.6 * ease_between(EAR[1].y - 0.09, EAR[1].y, at.y);
    mix(saddle, brush, tail(at)).max(blaze).max(streak).max(ear_tips)
}

fn pallor(at: Vec3, normal: Vec3, blots: f32) -> f32 {
    let mask = through(&[(1.05, 1.46), (1.25, 1.52), (1.35, 1.535), (1.45, 1.485), (1.6, LIPS[3].1 + 0.05)], at.z);
    let cheeks = face(at) * ease_between(0.025, -0.025, at.y - mask);
    let brows = 0.5 * blob(at, [0.058, 1.63, 1.345], [0.04, 0.035, 0.055]);
    let under = ease_between(-0.05, -0.65, normal.y + 0.5 * blots)
        * ease_between(0.7, 0.85, at.y)
        * ease_between(-0.5, -0.3, at.z);
    let bib = ease_between(0.55, 0.75, at.z) * ease_between(0.3, 0.85, normal.z) * ease_between(1.45, 1.3, at.y);
    let legs = (0.6 * ease_between(0.75, 0.15, at.y))
        .max(0.7 * ease_between(0.1, -0.7, normal.x) * ease_between(1.15, 0.95, at.y));
    let in_ears = ease_between(EAR[0].y + 0.04, EAR[0].y + 0.08, at.y) * ease_between(0.0, 0.6, normal.z);
    [brows, under, 0.8 * bib, legs, 0.7 * in_ears].into_iter().fold(cheeks, f32::max) * (1.0 - tail(at))
}
