//! Clothes, as regions of the one surface that are painted and raised.

use std::f32::consts::TAU;

use glam::{Vec2, Vec3};
use walla_base::math::ease_between;

use super::figure::{Figure, WRIST};
use super::roll::{Legwear, Outfit, Top};
use crate::sculpt::field::crossing;
use crate::sculpt::surface::{Paint, Stuff, Surface};
use crate::spline::{mix, through};

/// Where a skirt, a coat's tails and shorts end. Metres from the ground.
const SKIRT_HEM: f32 = 0.56;
const COAT_HEM: f32 = 0.66;
const SHORTS_HEM: f32 = 0.6;
const BOOT_TOP: f32 = 0.3;

pub struct Tailor<'a> {
    pub figure: &'a Figure,
    pub outfit: Outfit,
}

/// Negative between two values.
fn between(low: f32, high: f32, value: f32) -> f32 {
    (low - value).max(value - high)
}

impl Tailor<'_> {
    /// Negative on the trunk and the legs, and positive on the arms from a little below the shoulder.
    fn off_arms(&self, point: Vec3) -> f32 {
        let at = self.figure.on_arm(point);
        (at.y - 0.15).min(0.12 - Vec2::new(at.x, at.z).length())
    }

    /// Negative below a round neck that dips by `scoop` in front.
    fn below_neck(&self, point: Vec3, scoop: f32) -> f32 {
        let out = Vec2::new(point.x, point.z + 0.018).length() - self.figure.neck_radius() - 0.03;
        let line = 1.477 - 0.3 * point.z.max(-0.04) - 0.012 - scoop * ease_between(-0.01, 0.06, point.z);
        (point.y - line - out.clamp(0.0, 0.02) * 0.5).max(point.y - 1.49)
    }

    /// Negative on a garment from the neck down to `hem`, with sleeves that are `sleeve` long.
    fn bodice(&self, point: Vec3, hem: f32, sleeve: f32, scoop: f32) -> f32 {
        let off_arms = self.off_arms(point);
        let end = if off_arms > 0.0 { self.figure.on_arm(point).y - sleeve } else { (hem - point.y).max(-0.05) };
        let end = if sleeve < 0.2 && point.y > 1.1 {
            end.max((self.figure.on_arm(point).y - sleeve).min(off_arms + 0.04))
        } else {
            end
        };
        end.max(self.below_neck(point, scoop))
    }

    /// Negative in a band round the trunk or the legs, between two heights.
    fn band(&self, point: Vec3, low: f32, high: f32) -> f32 {
        between(low, high, point.y).max(self.off_arms(point))
    }

    pub fn dress(&self, body: &mut Surface) {
        self.shoes(body);
        self.legwear(body);
        match self.outfit.top {
            Top::Tee => self.tee(body),
            Top::Jumper => self.jumper(body),
            Top::Shirt => self.shirt(body),
            Top::Jacket => self.jacket(body, 0.89, &[(0.8, 0.05), (1.1, 0.03), (1.3, 0.042), (1.47, 0.055)]),
            Top::Suit => self.jacket(
                body,
                0.87,
                &[(0.85, 0.05), (1.0, -0.004), (1.07, -0.03), (1.14, -0.004), (1.3, 0.036), (1.47, 0.058)],
            ),
            Top::Coat => self.jacket(body, COAT_HEM + 0.06, &[(1.1, -0.03), (1.22, 0.0), (1.36, 0.036), (1.47, 0.058)]),
        }
    }

    fn shoes(&self, body: &mut Surface) {
        let top = if self.outfit.boots { BOOT_TOP } else { 0.085 };
        let collar = |point: Vec3| point.y - top + 0.15 * point.z.clamp(0.0, 0.06);
        if self.outfit.legwear != Legwear::Skirt && !self.outfit.boots {
            let socks =
                if self.outfit.legwear == Legwear::Shorts { Stuff::Shirt.into() } else { Paint(Stuff::Trousers, 35) };
            body.paint(|point| point.y - 0.15, socks);
        }
        body.raise(collar, Stuff::Shoes, |point| (0.003 + 0.02 * point.y) * ease_between(0.0, 0.08, point.y));
        body.raise(|point| point.y - 0.022, Stuff::Soles, |point| 0.003 * ease_between(0.002, 0.012, point.y));
    }

    fn legwear(&self, body: &mut Surface) {
        let (hem, flare) = match self.outfit.legwear {
            Legwear::Trousers => (0.095, 0.007),
            Legwear::Jeans => (if self.outfit.boots { BOOT_TOP - 0.01 } else { 0.11 }, 0.0),
            Legwear::Shorts => (SHORTS_HEM, 0.012),
            Legwear::Skirt => return body.paint(|point| self.band(point, SKIRT_HEM + 0.05, 1.1), Stuff::Trousers),
        };
        let height = |point: Vec3| 0.002 + flare * ease_between(hem + 0.2, hem, point.y);
        body.raise(|point| self.band(point, hem, 1.06), Stuff::Trousers, height);
        if self.outfit.legwear == Legwear::Jeans && !self.outfit.boots {
            body.raise(|point| between(hem, hem + 0.035, point.y), Paint(Stuff::Trousers, 70), |_| 0.004);
        }
    }

    /// Where a top that is not tucked in ends.
    fn hem(&self) -> f32 {
        if self.outfit.legwear == Legwear::Skirt { 1.095 } else { 0.965 }
    }

    /// How far loose cloth stands off the body: most at its hem and its cuffs.
    fn drape(&self, point: Vec3, hem: f32, sleeve: f32) -> f32 {
        let cuff = ease_between(sleeve - 0.14, sleeve, self.figure.on_arm(point).y);
        let on_arm = ease_between(-0.05, -0.02, self.off_arms(point));
        0.003 + 0.007 * mix(ease_between(hem + 0.14, hem, point.y), cuff, on_arm)
    }

    fn tee(&self, body: &mut Surface) {
        let (hem, scoop) = (self.hem(), 0.035 * self.figure.head.feminine);
        body.raise(|point| self.bodice(point, hem, 0.17, scoop), Stuff::Top, |point| self.drape(point, hem, 0.17));
        body.trim(|point| -0.016 - self.below_neck(point, scoop), 65, 0.002);
        if self.outfit.striped {
            for low in [1.04, 1.13, 1.22] {
                body.paint(
                    |point| between(low, low + 0.035, point.y).max(self.off_arms(point) + 0.04),
                    Paint(Stuff::Top, 55),
                );
            }
        }
    }

    fn jumper(&self, body: &mut Surface) {
        let (hem, cuff) = (self.hem(), WRIST - 0.02);
        body.raise(|point| self.bodice(point, hem, cuff, 0.0), Paint(Stuff::Top, 72), |_| 0.005);
        let knit =
            |point: Vec3| self.bodice(point, hem + 0.04, cuff - 0.04, 0.0).max(self.below_neck(point, 0.0) + 0.02);
        body.raise(knit, Stuff::Top, |point| 0.5 * self.drape(point, hem, cuff));
    }

    /// Tucked in under a belt, with rolled sleeves.
    fn shirt(&self, body: &mut Surface) {
        let waist = self.hem().max(1.01);
        body.raise(|point| self.bodice(point, waist, 0.34, 0.0), Stuff::Top, |_| 0.004);
        body.trim(|point| (0.295 - self.figure.on_arm(point).y).max(-self.off_arms(point)), 80, 0.006);
        body.raise(|point| self.band(point, waist - 0.03, waist), Paint(Stuff::Trousers, 25), |_| 0.004);
        let placket = |point: Vec3| (point.x.abs() - 0.011).max(between(waist - 0.01, 1.46, point.y)).max(-point.z);
        body.trim(placket, 80, 0.002);
    }

    /// Worn over a shirt, and open by `gap`: half widths by height.
    fn jacket(&self, body: &mut Surface, hem: f32, gap: &[(f32, f32)]) {
        let opening = |point: Vec3| (point.x.abs() - through(gap, point.y)).max(-point.z);
        body.raise(
            |point| between(1.0, 1.5, point.y).max(self.below_neck(point, 0.0)).max(opening(point) - 0.01),
            Stuff::Shirt,
            |_| 0.002,
        );
        if self.outfit.top == Top::Suit {
            let half = |y: f32| through(&[(1.15, 0.022), (1.39, 0.009), (1.42, 0.014)], y);
            let tie = |point: Vec3| (point.x.abs() - half(point.y)).max(between(1.1, 1.5, point.y)).max(-point.z);
            body.raise(|point| tie(point).max(self.below_neck(point, 0.0)), Stuff::Accent, |_| 0.003);
        }
        let cuff = WRIST - 0.025;
        let cloth = |point: Vec3| self.bodice(point, hem, cuff, 0.0).max(-opening(point));
        body.raise(cloth, Stuff::Top, |point| 0.005 + self.drape(point, hem, cuff) * 0.8);
        let width = |y: f32| through(&[(1.12, -0.004), (1.36, 0.042), (1.46, 0.03)], y);
        let lapel = |point: Vec3| (opening(point) - width(point.y)).max(1.13 - point.y);
        body.trim(|point| lapel(point).min(-self.below_neck(point, 0.0) - 0.022), 74, 0.004);
    }

    /// A skirt, or the tails of a coat. It hangs clear of the legs, so it is a surface of its own.
    pub fn skirt(&self) -> Surface {
        let (hem, stuff, clear, pleat) = match (self.outfit.top, self.outfit.legwear) {
            (Top::Coat, _) => (COAT_HEM, Stuff::Top, 0.02, 0.012),
            (_, Legwear::Skirt) => (SKIRT_HEM, Stuff::Trousers, 0.011, 0.05),
            _ => return Surface::default(),
        };
        let ring = |y: f32, inset: f32| {
            let ([wide, front, back], fall) = (self.figure.section(y.max(0.95)), (0.97 - y).max(0.0));
            let clear = clear * ease_between(1.16, 1.04, y) - inset;
            let (wide, front, back) =
                (wide + clear + 0.17 * fall, front + clear + 0.13 * fall, back + clear + 0.07 * fall);
            let point = |step: usize| {
                let turn = TAU * step as f32 / 32.0;
                let (way, fold) = (Vec2::from_angle(turn), 1.0 + pleat * fall / 0.4 * libm::cosf(8.0 * turn));
                let way = way * fold / mix(1.0, (way * way).length().sqrt(), 0.45);
                Vec3::new(way.y * wide, y, way.x * front.midpoint(back) + (front - back) / 2.0)
            };
            (0..32).map(point).collect::<Vec<_>>()
        };
        let outside = [hem, hem + 0.03, mix(hem, 0.95, 0.4), mix(hem, 0.95, 0.72), 0.95, 1.01, 1.05, 1.074];
        let inside = [ring(0.9, 0.06), ring(hem + 0.004, 0.008)];
        let belt = [ring(1.076, -0.004), ring(1.108, -0.01), ring(1.11, 0.03)];
        let rings: Vec<_> = inside.into_iter().chain(outside.map(|y| ring(y, 0.0))).chain(belt).collect();
        Surface::loft(&rings, |band| Paint(stuff, if (4..10).contains(&band) { 100 } else { 62 }))
    }

    /// Buttons down the front of what is done up.
    pub fn buttons(&self) -> Surface {
        let (places, radius, proud): (&[(f32, f32)], f32, f32) = match self.outfit.top {
            Top::Suit => (&[(0.0, 1.03), (0.0, 1.11)], 0.009, 0.009),
            Top::Coat => (&[(0.04, 1.14), (-0.04, 1.14), (0.045, 1.205), (-0.045, 1.205)], 0.011, 0.008),
            Top::Shirt => (&[(0.0, 1.08), (0.0, 1.17), (0.0, 1.26), (0.0, 1.35)], 0.0055, 0.006),
            _ => return Surface::default(),
        };
        let mut all = Surface::default();
        for &(x, y) in places {
            let middle = crossing(|point| self.figure.trunk(point), Vec3::new(x, y, 0.0), Vec3::new(x, y, 0.3));
            let ring = |out: f32| {
                let point = |step: u8| middle + (Vec2::from_angle(TAU * f32::from(step) / 7.0) * radius).extend(out);
                (0..7).map(point).collect()
            };
            all.add(Surface::loft(&[ring(0.0), ring(proud + 0.003)], |_| Paint(Stuff::Top, 25)));
        }
        all
    }

    /// What stands up round the neck: a shirt's collar or a scarf.
    pub fn collar(&self) -> Surface {
        let radius = self.figure.neck_radius();
        let (section, gap, paint): (&[(f32, f32)], f32, Paint) = match self.outfit.top {
            Top::Coat => (
                &[(0.0, -0.03), (0.045, -0.034), (0.055, -0.008), (0.036, 0.008), (0.034, 0.026), (0.0, 0.034)],
                0.0,
                Stuff::Accent.into(),
            ),
            Top::Shirt => (&[(0.0, -0.012), (0.03, -0.02), (0.012, 0.022), (0.003, 0.022)], 0.3, Paint(Stuff::Top, 88)),
            Top::Suit => (&[(0.0, -0.012), (0.022, -0.016), (0.01, 0.022), (0.003, 0.022)], 0.2, Stuff::Shirt.into()),
            _ => return Surface::default(),
        };
        let ring = |step: usize| {
            // A scarf has no gap, so its ends meet at the back.
            let way = Vec2::from_angle(mix(TAU - gap, gap, step as f32 / 16.0)) * if gap > 0.0 { 1.0 } else { -1.0 };
            let point = |&(out, up): &(f32, f32)| {
                let (reach, droop) =
                    (radius + out + 0.004 * way.x.max(0.0), 0.02 * way.x + 0.008 * way.x.max(0.0).powi(3));
                Vec3::new(way.y * reach, 1.476 + up - droop, way.x * reach - 0.016)
            };
            section.iter().map(point).collect::<Vec<_>>()
        };
        Surface::loft(&(0..=16).map(ring).collect::<Vec<_>>(), |_| paint)
    }
}
