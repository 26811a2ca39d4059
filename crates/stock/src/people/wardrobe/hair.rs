//! Hairstyles.

use glam::Vec3;
use walla_base::math::ease_between;

use super::cutting::tube;
use super::locks::{Hairdo, Lock, curve, fallen, hairline, rope, scalp, way};
use super::{Hang, Pattern};
use crate::sculpt::surface::{Stuff, Surface};
use crate::spline::{mix, shares, through};

pub const ALL: &[Pattern] = &[
    ("hair_buzz", Hang::Hair, buzz),
    ("hair_crop", Hang::Hair, || crop(0.0)),
    ("hair_tousled", Hang::Hair, || crop(1.0)),
    ("hair_parted", Hang::Hair, parted),
    ("hair_quiff", Hang::Hair, quiff),
    ("hair_balding", Hang::Hair, balding),
    ("hair_curls", Hang::Hair, || curly(|way| mix(4.0, 13.0, ease_between(-0.3, 0.7, way.y)), 170, 14.5)),
    ("hair_afro", Hang::Hair, || curly(|way| mix(14.0, 34.0, ease_between(-0.6, 0.6, way.y)), 200, 17.5)),
    ("hair_bob", Hang::Hair, || bob(false)),
    ("hair_fringe", Hang::Hair, || bob(true)),
    ("hair_long", Hang::Hair, long),
    ("hair_ponytail", Hang::Hair, ponytail),
    ("hair_bun", Hang::Hair, bun),
    ("hair_plaits", Hang::Hair, plaits),
    ("hair_elven", Hang::Hair, elven),
];

const SHORT: Lock = Lock { half_width: 15.0, height: 4.5, flick: 0.0, taper: 0.5, rings: 7 };
const COMBED: Lock = Lock { half_width: 15.0, height: 3.6, flick: 0.0, taper: 0.6, rings: 9 };
const FALLING: Lock = Lock { half_width: 17.0, height: 4.6, flick: 0.0, taper: 0.82, rings: 15 };

fn on_hairline(round: f32, past: f32) -> Vec3 {
    way(round, hairline(round) - past)
}

fn capped(volume: fn(Vec3) -> f32) -> Hairdo {
    let mut hair = Hairdo::new(volume);
    hair.cap(0.66, |_| 90.0);
    hair
}

fn buzz() -> Surface {
    let mut hair = Hairdo::new(|_| 3.0);
    hair.cap(0.85, |_| 90.0);
    hair.surface
}

/// Short hair from a height down to the hairline, swept toward the nape on both sides.
fn back_and_sides(hair: &mut Hairdo, top: f32) {
    for side in [1.0, -1.0] {
        for (from, to) in [(62.0, 72.0), (68.0, 94.0), (84.0, 113.0), (106.0, 130.0), (130.0, 150.0), (160.0, 171.0)] {
            let (start, end) = (way(side * from, top), on_hairline(side * to, -1.0));
            let middle = way(side * mix(from, to, 0.7), top.midpoint(hairline(to)) + 4.0);
            hair.lock(&[start, middle, end], Lock { height: 2.8, half_width: 17.0, ..SHORT });
        }
    }
}

/// Combed out from a whorl at the crown.
fn crop(tousle: f32) -> Surface {
    let mut hair = capped(|way| mix(4.0, 10.0, ease_between(0.0, 0.7, way.y)));
    back_and_sides(&mut hair, 32.0);
    let whorl = way(170.0, 58.0);
    for share in shares(8) {
        let round = mix(-50.0, 50.0, share) + 2.0 * hair.jitter();
        let end = on_hairline(round - 7.0, 5.0 + (2.0 + 3.0 * tousle) * hair.jitter() + 3.0 * tousle);
        let start = end.lerp(whorl, 0.47).normalize();
        let middle = start.midpoint(end).normalize() + Vec3::X * 0.07;
        hair.lock(&[start, middle, end], Lock { flick: 2.0 + 5.0 * tousle, height: 5.5, ..SHORT });
    }
    for (count, reach) in [(14, 1.0), (7, 0.6)] {
        for step in 0..count {
            let round = 360.0 * (step as f32 + 0.25 * hair.jitter()) / count as f32;
            let far = way(round, mix(47.0, 8.0, ease_between(20.0, 130.0, 180.0 - (round - 180.0).abs())));
            let end = whorl.lerp(far, reach).normalize();
            let middle = whorl.midpoint(end).normalize() + whorl.cross(end) * (0.08 + 0.08 * tousle * hair.jitter());
            let flick = 2.0 / reach + tousle * (7.0 + 4.0 * hair.jitter());
            hair.lock(&[whorl, middle, end], Lock { half_width: 19.0 * reach.sqrt(), flick, height: 5.0, ..SHORT });
        }
    }
    hair.surface
}

fn parted() -> Surface {
    let mut hair = capped(|way| {
        4.5 + 9.0
            * ease_between(0.1, 0.6, way.y)
            * ease_between(0.75, 0.2, way.x)
            * mix(0.5, 1.3, ease_between(-0.6, 0.7, way.z))
    });
    let parting = [way(33.0, 28.0), way(50.0, 52.0), way(115.0, 60.0), way(160.0, 48.0)];
    hair.comb_from(&parting, 1.0);
    back_and_sides(&mut hair, 26.0);
    let overs = [way(-4.0, 30.0), way(-12.0, 55.0), way(-90.0, 76.0), way(-165.0, 35.0)];
    let ends = [way(-58.0, 17.0), way(-85.0, 20.0), way(-125.0, 12.0), way(-165.0, -5.0)];
    for share in shares(11) {
        let path = [parting, overs, ends].map(|line| curve(&line, share * mix(0.7, 1.0, share)));
        hair.lock(&path, Lock { height: mix(7.0, 4.0, share), flick: 1.5, ..COMBED });
    }
    for share in shares(7) {
        let (start, end) = (curve(&parting, share), way(mix(76.0, 178.0, share), mix(10.0, -4.0, share)));
        hair.lock(&[start, start.midpoint(end).normalize() + Vec3::Z * 0.05, end], Lock { flick: 1.5, ..SHORT });
    }
    hair.surface
}

fn quiff() -> Surface {
    let mut hair = capped(|way| 4.5 + ease_between(0.25, 0.6, way.y) * mix(4.0, 22.0, ease_between(-0.4, 0.75, way.z)));
    hair.comb_from(&[way(180.0, -50.0); 2], -1.0);
    back_and_sides(&mut hair, 26.0);
    for share in shares(11) {
        let (round, aside) = (mix(-55.0, 55.0, share), 2.0 * share - 1.0);
        let crest = way(1.15 * round - 10.0, 47.0 - 16.0 * aside * aside);
        let end = Vec3::new(0.85 * aside - 0.1, 1.0 - 0.6 * aside * aside, -0.3 + 0.1 * hair.jitter()).normalize();
        let path = [on_hairline(round, -0.5), crest, crest.midpoint(end).normalize(), end];
        hair.lock(&path, Lock { height: 6.0, flick: 4.0, half_width: 16.0, rings: 11, ..COMBED });
    }
    for aside in shares(7).map(|share| 2.0 * share - 1.0) {
        let start = Vec3::new(0.8 * aside, 1.0 - 0.5 * aside * aside, 0.0).normalize();
        hair.lock(
            &[start, way(180.0 - 48.0 * aside, 42.0), way(180.0 - 48.0 * aside, -4.0)],
            Lock { half_width: 18.0, flick: 1.5, ..SHORT },
        );
    }
    hair.surface
}

fn balding() -> Surface {
    let mut hair = Hairdo::new(|_| 5.0);
    hair.cap(0.75, |round| through(&[(54.0, 8.0), (67.0, 14.0), (100.0, 20.0), (180.0, 15.0)], round));
    back_and_sides(&mut hair, 11.0);
    hair.surface
}

fn curly(volume: fn(Vec3) -> f32, count: usize, radius: f32) -> Surface {
    let mut hair = capped(volume);
    hair.curls(count, radius);
    hair.surface
}

/// Hair that falls from a parting `aside` degrees off the middle, to a length by degrees round from the front.
fn fall(hair: &mut Hairdo, aside: f32, length: impl Fn(f32) -> f32) {
    hair.cap(0.55, |_| 90.0);
    let parting = [way(aside, 28.0), way(1.5 * aside, 56.0), way(90.0, 90.0 - 0.6 * aside), way(180.0, 62.0)];
    hair.comb_from(&parting, 1.0);
    let path = |side: f32, share: f32| {
        let (round, start) = (mix(60.0, 176.0, share), curve(&parting, (1.25 * share).min(1.0)));
        let level = way(side * round, 0.0);
        // The locks in front swing out over the brow.
        let over = (start.midpoint(level).normalize() + Vec3::new(0.0, 0.1, 0.1) * (1.0 - share)).normalize();
        let down = length(round);
        vec![start, over, level, fallen(side * (round + 3.0 * (1.0 - share)), 0.5 * down), fallen(side * round, down)]
    };
    let paths: Vec<_> =
        shares(10).map(|share| path(1.0, share)).chain(shares(10).map(|share| path(-1.0, 1.0 - share))).collect();
    hair.underlay(&paths);
    for mut path in paths {
        path[4].y *= 1.0 + 0.05 * hair.jitter();
        hair.lock(&path, FALLING);
    }
}

/// Full enough at the sides to clear the ears.
fn full(way: Vec3) -> f32 {
    7.0 + 4.0 * ease_between(0.4, -0.1, way.y)
}

fn bob(has_fringe: bool) -> Surface {
    let flare = |way: Vec3, down: f32| {
        through(&[(-15.0, -2.0), (36.0, 3.0 + 9.0 * way.x.abs()), (80.0, 7.0), (135.0, -24.0)], down)
    };
    let mut hair = Hairdo::falling(full, flare);
    let length = if has_fringe { 112.0 } else { 126.0 };
    fall(&mut hair, if has_fringe { 0.0 } else { 20.0 }, |round| length - 0.1 * (round - 60.0));
    if has_fringe {
        for round in shares(8).map(|share| mix(-46.0, 46.0, share)) {
            let path = [way(0.6 * round, 64.0), way(0.92 * round, 36.0), way(round, 6.5 + 1.2 * hair.jitter())];
            hair.lock(&path, Lock { half_width: 13.0, flick: 4.0, taper: 0.78, rings: 8, ..FALLING });
        }
    }
    hair.surface
}

/// It stands off the back far enough to lie over a coat.
fn over_back(way: Vec3, down: f32) -> f32 {
    let sides = through(&[(-15.0, -2.0), (36.0, 12.0), (110.0, 2.0), (170.0, 6.0)], down);
    mix(
        sides,
        through(&[(0.0, 0.0), (90.0, -2.0), (180.0, 16.0), (260.0, 30.0)], down),
        ease_between(-0.2, -0.8, way.z),
    )
}

fn long() -> Surface {
    let mut hair = Hairdo::falling(full, over_back);
    let length = |round: f32| through(&[(60.0, 178.0), (100.0, 172.0), (145.0, 235.0), (180.0, 250.0)], round);
    fall(&mut hair, -9.0, length);
    hair.surface
}

/// Hair that is drawn from the hairline to a tie.
fn gathered(tie: Vec3) -> Hairdo {
    let mut hair = capped(|way| mix(5.0, 13.0, ease_between(-0.2, 0.5, way.y)));
    hair.comb_from(&[tie; 2], -1.0);
    for side in [1.0, -1.0] {
        for round in [5.0, 17.0, 30.0, 43.0, 55.0, 66.0, 88.0, 110.0, 130.0, 150.0, 170.0] {
            let start = on_hairline(side * round, -1.0);
            let swing = Vec3::new(side * 0.15, 0.3, 0.0) * ease_between(100.0, 40.0, round) * start.distance(tie) * 0.4;
            let rings = if round < 70.0 { 10 } else { 6 };
            hair.lock(&[start, (start.midpoint(tie) + swing).normalize(), tie], Lock { rings, ..COMBED });
        }
    }
    // A fringe, swept to both sides of a parting, frames the face.
    for (over, end) in [((-14.0, 25.0), (-66.0, -6.0)), ((-22.0, 36.0), (-80.0, 2.0)), ((44.0, 24.0), (68.0, -9.0))] {
        let path =
            [way(20.0, 40.0), way(over.0, over.1), way(mix(over.0, end.0, 0.7), over.1 - 12.0), way(end.0, end.1)];
        hair.lock(&path, Lock { half_width: 17.0, height: 9.0, flick: 3.0, rings: 10, ..COMBED });
    }
    hair
}

fn band(from: Vec3, to: Vec3, radius: f32) -> Surface {
    tube(&[(from, radius), (from.midpoint(to), radius + 1.5), (to, radius)], 10, Stuff::Accent.into())
}

fn ponytail() -> Surface {
    let (tie, mut all) = (scalp(way(180.0, 2.0), 4.0), gathered(way(180.0, 2.0)).surface);
    let path = [(0.0, 6.0), (-2.0, -30.0), (-50.0, -48.0), (-110.0, -40.0), (-165.0, -46.0)];
    let radii = [(0.0, 13.0), (0.1, 12.0), (0.4, 26.0), (0.7, 20.0), (1.0, 2.0)];
    all.add(rope(&path.map(|(y, z)| tie + Vec3::new(0.0, y, z)), &radii, 0.15, 14));
    all.add(band(tie - Vec3::Z * 5.0, tie - Vec3::Z * 14.0, 14.0));
    all
}

fn bun() -> Surface {
    let out = way(180.0, 42.0);
    let (tie, mut all) = (scalp(out, 5.0), gathered(out).surface);
    let radii = [(0.0, 22.0), (0.2, 33.0), (0.5, 38.0), (0.8, 30.0), (1.0, 10.0)];
    all.add(rope(&[tie, tie + out * 32.0, tie + out * 54.0], &radii, 0.4, 10));
    all.add(band(tie, tie + out * 8.0, 27.0));
    all
}

/// Hair that is drawn from a parting down the middle to a place on each side.
fn divided(out: Vec3) -> Surface {
    let mut hair = capped(|way| mix(4.0, 10.0, ease_between(-0.2, 0.6, way.y)));
    hair.comb_from(&[20.0, 70.0, 120.0, 170.0, 220.0].map(|up| way(0.0, up)), 1.0);
    for (side, share) in [1.0, -1.0].into_iter().flat_map(|side| shares(10).map(move |share| (side, share))) {
        let (start, end) = (way(0.0, mix(31.0, 218.0, share * mix(0.7, 1.0, share))), out * Vec3::new(side, 1.0, 1.0));
        let middle = (start.midpoint(end) + Vec3::new(0.0, 0.13, 0.06) * (1.0 - share)).normalize();
        hair.lock(&[start, middle, end], Lock { half_width: 18.0, height: 5.0, rings: 10, ..COMBED });
    }
    hair.surface
}

fn plaits() -> Surface {
    let (tie, mut all) = (scalp(way(116.0, -28.0), 2.0), divided(way(116.0, -28.0)));
    let path = [
        tie,
        tie + Vec3::new(16.0, -34.0, 0.0),
        tie + Vec3::new(24.0, -72.0, 8.0),
        tie + Vec3::new(34.0, -116.0, 16.0),
    ];
    let radii = [(0.0, 16.0), (0.2, 18.0), (0.62, 13.0), (0.72, 7.0), (0.86, 12.0), (1.0, 2.0)];
    let mut plait = rope(&path, &radii, 0.9, 15);
    plait.add(band(curve(&path, 0.68), curve(&path, 0.75), 9.0));
    all.add_pair(plait);
    all
}

/// Drawn back behind the ears, and loose down the back.
fn elven() -> Surface {
    let mut all = divided(way(122.0, -18.0));
    let mut hair = Hairdo::falling(
        |way| 7.0 - 4.0 * way.z,
        |way, down| over_back(way, down) - 8.0 * ease_between(0.0, 60.0, down) * way.x.abs(),
    );
    let path = |round: f32| {
        let down = 290.0 - 1.3 * (round - 180.0).abs();
        vec![
            way(mix(round, 180.0, 0.1), 48.0),
            way(round, 0.0),
            fallen(round, 0.35 * down),
            fallen(round, 0.7 * down),
            fallen(mix(round, 180.0, 0.25), down),
        ]
    };
    let paths: Vec<_> = shares(9).map(|share| path(mix(122.0, 238.0, share))).collect();
    hair.underlay(&paths);
    paths.iter().for_each(|path| hair.lock(path, FALLING));
    all.add(hair.surface);
    all
}
