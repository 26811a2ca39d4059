//! The makings of a head of hair: a volume over the skull, a cap that fills it, and the locks that lie on it.

use std::f32::consts::TAU;

use glam::{Vec2, Vec3};
use walla_base::Random;
use walla_base::math::{direction_of, ease_between, heading_of, plan, raised};

use crate::people::head::form;
use crate::sculpt::field::crossing;
use crate::sculpt::surface::{Stuff, Surface};
use crate::spline::{along, hermite, mix, shares, through};

const CENTRE: Vec3 = Vec3::new(0.0, 25.0, 0.0);
/// Millimetres of falling hair for each unit under the level.
const FALL: f32 = 90.0;
/// The hairline's degrees above the level, by degrees round from the front. It dips to a sideburn and clears the ear.
const HAIRLINE: [(f32, f32); 14] = [
    (0., 29.),
    (22., 29.),
    (40., 25.),
    (52., 15.),
    (61., 3.),
    (68., -15.),
    (74., -20.),
    (77., -9.),
    (86., -6.),
    (98., -9.),
    (108., -25.),
    (125., -40.),
    (150., -48.),
    (180., -50.),
];

/// A way out from the skull's centre, by degrees to the left and up.
pub fn way(round: f32, up: f32) -> Vec3 {
    raised(direction_of(round.to_radians()) * libm::cosf(up.to_radians()), libm::sinf(up.to_radians()))
}

/// A place on hair that falls, by degrees to the left and millimetres down.
pub fn fallen(round: f32, down: f32) -> Vec3 {
    raised(direction_of(round.to_radians()), -down / FALL)
}

pub fn hairline(round: f32) -> f32 {
    through(&HAIRLINE, 180.0 - (round.rem_euclid(360.0) - 180.0).abs())
}

/// Degrees to the left and up.
fn angles(way: Vec3) -> (f32, f32) {
    (heading_of(plan(way)).to_degrees(), libm::atan2f(way.y, plan(way).length()).to_degrees())
}

/// The point that lies `off` the scalp, along a way.
pub fn scalp(way: Vec3, off: f32) -> Vec3 {
    let way = way.normalize();
    crossing(form::skull, CENTRE, CENTRE + way * 150.0) + way * off
}

/// A smooth line through a few places, from 0 to 1.
pub fn curve(places: &[Vec3], share: f32) -> Vec3 {
    let last = places.len() - 1;
    let at = ((share * last as f32) as usize).min(last - 1);
    let knot = |at: usize| {
        let (before, after) = (at.saturating_sub(1), (at + 1).min(last));
        (places[at], (places[after] - places[before]) / (after - before) as f32)
    };
    hermite(knot(at), knot(at + 1), 1.0, share * last as f32 - at as f32)
}

/// One lock. Lengths are the head's millimetres.
#[derive(Clone, Copy)]
pub struct Lock {
    pub half_width: f32,
    pub height: f32,
    /// How far its tip stands off the rest of the hair.
    pub flick: f32,
    /// The share of its length at which it starts to taper.
    pub taper: f32,
    pub rings: usize,
}

pub struct Hairdo {
    pub surface: Surface,
    /// How thick the hair is along a way.
    volume: fn(Vec3) -> f32,
    /// For hair that falls, how much further out it is, by the way and the millimetres that it has fallen.
    flare: Option<fn(Vec3, f32) -> f32>,
    random: Random,
}

impl Hairdo {
    pub fn new(volume: fn(Vec3) -> f32) -> Self {
        Self { surface: Surface::default(), volume, flare: None, random: Random::new(7) }
    }

    pub fn falling(volume: fn(Vec3) -> f32, flare: fn(Vec3, f32) -> f32) -> Self {
        Self { flare: Some(flare), ..Self::new(volume) }
    }

    /// A number from -1 to 1, and another each time.
    pub fn jitter(&mut self) -> f32 {
        self.random = self.random.with(1);
        self.random.between(-1.0, 1.0)
    }

    /// The point that lies `off` the hair. Short hair thins toward the hairline.
    fn at(&self, place: Vec3, off: f32) -> Vec3 {
        let (round, up) = angles(place);
        let inside = mix(0.12, 1.0, ease_between(-9.0, 15.0, up - hairline(round)));
        let Some(flare) = self.flare else { return scalp(place, (self.volume)(place.normalize()) * inside + off) };
        let (level, down) = (place.with_y(place.y.max(0.0)).normalize(), -place.y.min(0.0) * FALL);
        let volume = (self.volume)(level) * mix(inside, 1.0, ease_between(35.0, 70.0, round.abs()));
        scalp(level, volume + flare(level, down) + off) - Vec3::Y * down
    }

    /// Covers the scalp from the hairline up to a height, in degrees, by degrees round from the front.
    pub fn cap(&mut self, shade: f32, top: impl Fn(f32) -> f32) {
        let half =
            [0., 11., 22., 32., 40., 47., 54., 61., 67., 71., 74., 77., 86., 98., 103., 110., 125., 143., 162., 180.];
        let rounds: Vec<f32> =
            half.iter().copied().chain(half[1..19].iter().rev().map(|round| 360.0 - round)).collect();
        let short = Self { flare: None, ..Self::new(if self.flare.is_some() { |_| 6.0 } else { self.volume }) };
        let row = |share: f32| {
            let point = |&round: &f32| {
                let (low, high) = (hairline(round), top(180.0 - (round - 180.0).abs()));
                let place = way(round, mix(low, high.max(low), share));
                let is_edge = share == 0.0 || high <= low || (share == 1.0 && high < 90.0);
                if is_edge { scalp(place, -0.6) } else { short.at(place, 1.0) }
            };
            rounds.iter().map(point).collect()
        };
        let rows = [0.0, 0.02, 0.1, 0.22, 0.37, 0.53, 0.69, 0.85, 1.0].map(row);
        let mut cap = Surface::sheet(&rows, true, |_, _| Stuff::Hair.into()).combed(rounds.len(), [0.0, 1.0]);
        for (at, point) in cap.points.iter_mut().enumerate() {
            point.tint = Vec3::splat(shade * self.random.with((at % rounds.len()) as u64).between(0.82, 1.0));
            point.normal = (point.normal + (point.base - CENTRE).normalize()).normalize();
        }
        self.surface.add(cap);
    }

    /// Combs what there is so far away from a parting, or with a `sign` of -1 toward it, so that the cap lies as its locks will.
    pub fn comb_from(&mut self, parting: &[Vec3], sign: f32) {
        for point in &mut self.surface.points {
            let away = |share: f32| curve(parting, share).normalize().distance((point.base - CENTRE).normalize());
            point.uv.y = 0.5 - 0.25 * sign * shares(24).map(away).fold(2.0, f32::min);
        }
    }

    /// Fills the space under locks that lie side by side, so that no daylight shows between them.
    pub fn underlay(&mut self, paths: &[Vec<Vec3>]) {
        let row = |share: f32| paths.iter().map(|path| self.at(curve(path, 0.93 * (1.0 - share)), -1.0)).collect();
        let mut sheet = Surface::sheet(&shares(9).map(row).collect::<Vec<_>>(), false, |_, _| Stuff::Hair.into());
        sheet.shade(|_| Vec3::splat(0.55));
        self.surface.add(sheet.combed(paths.len(), [0.0, 1.0]));
    }

    /// Lays a lock along a line of ways and fallen places.
    pub fn lock(&mut self, path: &[Vec3], lock: Lock) {
        const SECTION: [(f32, f32); 4] = [(-1.0, -0.25), (-0.42, 1.0), (0.42, 1.0), (1.0, -0.25)];
        let (shade, height) = (0.86 + 0.14 * self.jitter(), lock.height * (1.0 + 0.3 * self.jitter()));
        // Rings gather where a lock bends: at its ends, and over the skull if it falls.
        let is_falling = self.flare.is_some() && path[path.len() - 1].y < 0.0;
        let spaced = |share: f32| match is_falling {
            true => through(&[(-0.1, -0.07), (0.0, 0.0), (0.6, 0.5), (0.8, 0.82), (1.0, 1.0), (1.1, 1.06)], share),
            false => mix(share, ease_between(0.0, 1.0, share), 0.4),
        };
        let (mut rows, mut looks) = (Vec::new(), Vec::new());
        for share in shares(lock.rings).map(spaced) {
            let place = curve(path, share);
            let out = if self.flare.is_some() { place.with_y(place.y.max(0.0)) } else { place }.normalize();
            let across = (curve(path, (share + 0.02).min(1.0)) - curve(path, (share - 0.02).max(0.0))).cross(out);
            let tip = ((share - lock.taper) / (1.0 - lock.taper)).max(0.0);
            let width = mix(0.6, 1.0, ease_between(0.0, 0.3, share)) * (1.0 - 0.9 * tip * tip * tip.sqrt());
            let (rise, flick) = (height * ease_between(-0.02, 0.12, share) * width.sqrt(), lock.flick * share * share);
            let sunk = mix(-2.5, 1.0, ease_between(0.0, 0.12, share));
            let across = across.normalize() * lock.half_width * width * place.length().min(1.0) / 95.0;
            rows.push(SECTION.map(|(x, y)| self.at(place + across * x, sunk + flick + y * rise)).to_vec());
            let lit = shade * mix(0.75, 1.0, ease_between(0.0, 0.4, share));
            looks.extend([0.5, 1.0, 0.86, 0.5].map(|edge| (out, lit * edge)));
        }
        let mut strip = Surface::sheet(&rows, false, |_, _| Stuff::Hair.into());
        for (point, (out, shade)) in strip.points.iter_mut().zip(looks) {
            (point.normal, point.tint) = ((point.normal + 0.35 * out).normalize(), Vec3::splat(shade));
        }
        self.surface.add(strip.combed(SECTION.len(), [1.0, 0.0]));
    }

    /// Studs the hair with curls.
    pub fn curls(&mut self, count: usize, radius: f32) {
        /// The heights of a curl's two ends, in radii.
        const FOOT: f32 = -0.35;
        const TOP: f32 = 0.62;
        let spiral = |index: usize| {
            (index as f32 * 137.508, libm::asinf(1.0 - 2.0 * (index as f32 + 0.5) / count as f32).to_degrees(), 1.0)
        };
        let is_inside =
            |&(round, up, _): &(f32, f32, f32)| [-6.0, 6.0].iter().all(|aside| up - hairline(round + aside) > 6.0);
        let line: Vec<_> = shares(91).map(|share| way(360.0 * share, hairline(360.0 * share) + 3.0)).collect();
        let edge = shares(42).skip(1).map(|share| angles(along(&line, share))).map(|(round, up)| (round, up, 0.66));
        for (round, up, size) in (0..count).map(spiral).filter(is_inside).chain(edge) {
            let (place, size) = (way(round + 2.0 * self.jitter(), up), radius * size * (1.0 + 0.16 * self.jitter()));
            let (u, v) = place.any_orthonormal_pair();
            let [across, upward] =
                [u, v].map(|step| self.at(place + step * 0.1, 0.0) - self.at(place - step * 0.1, 0.0));
            let out = across.cross(upward).normalize();
            let ((u, v), middle) = (out.any_orthonormal_pair(), self.at(place, 0.0));
            let shade = 0.88 + 0.12 * self.jitter();
            let mut point = |flat: Vec2, high: f32, dark: f32| {
                let offset = u * flat.x + v * flat.y + out * high;
                let at = self.surface.push(middle + offset * size);
                let point = &mut self.surface.points[at as usize];
                (point.normal, point.tint) = ((offset + 1.1 * out).normalize(), Vec3::splat(shade * dark));
                point.uv = Vec2::new(0.5 + 0.45 * flat.x, (high - FOOT) / (TOP - FOOT));
                at
            };
            let [foot, shoulder] = [(1.0, FOOT, 0.5, 0.0), (0.7, 0.36, 0.88, 0.5)].map(|(wide, high, dark, turn)| {
                [0.0, 1.0, 2.0, 3.0, 4.0, 5.0]
                    .map(|step| point(Vec2::from_angle(TAU * (step + turn) / 6.0) * wide * 1.1, high, dark))
            });
            let top = point(Vec2::ZERO, TOP, 1.0);
            self.surface.band(&foot, &shoulder, Stuff::Hair);
            self.surface.band(&shoulder, &[top; 6], Stuff::Hair);
        }
    }
}

/// A gathered rope of hair through some places, with (share of its length, radius) knots. Its strands turn `twist`
/// times round it.
pub fn rope(path: &[Vec3], radii: &[(f32, f32)], twist: f32, rings: usize) -> Surface {
    const AROUND: usize = 14;
    let ring = |share: f32| {
        let ahead = (curve(path, (share + 0.02).min(1.0)) - curve(path, (share - 0.02).max(0.0))).normalize();
        let across = Vec3::X.reject_from(ahead).normalize();
        let point = |step: usize| {
            let turn = Vec2::from_angle(TAU * (step as f32 / AROUND as f32 + twist * share));
            let radius = through(radii, share) * [1.0, 0.84][step % 2];
            curve(path, share) + (across * turn.x + ahead.cross(across) * turn.y) * radius
        };
        (0..AROUND).map(point).collect()
    };
    let mut rope = Surface::loft(&shares(rings).map(ring).collect::<Vec<_>>(), |_| Stuff::Hair.into());
    rope.points
        .iter_mut()
        .enumerate()
        .for_each(|(at, point)| point.tint = Vec3::splat([1.0, 0.6, 0.88, 0.66][at % AROUND % 4]));
    rope.combed(AROUND, [1.0, 0.0])
}
