//! A disc passes before a drifting wall. Both have a closed form, painted and not, at any time.

use glam::{IVec2, Vec2, Vec3};
use walla_base::Random;

use super::*;

const SIZE: IVec2 = IVec2::new(96, 64);
const SPEEDS: [Vec2; 2] = [Vec2::new(-0.7, 0.3), Vec2::new(2.6, -0.2)];

struct Passing {
    count: usize,
    keys: Vec<usize>,
    has_vectors: bool,
}

/// Which of the two a pixel shows, and which point of it.
fn seen(pixel: IVec2, frame: usize) -> (usize, Vec2) {
    let points = SPEEDS.map(|speed| pixel.as_vec2() - speed * frame as f32);
    let layer = usize::from(points[1].distance(Vec2::new(20.0, 34.0)) < 13.0);
    (layer, points[layer])
}

/// The pattern of the paint has nothing to do with that of the frames, so only motion can place it.
fn picture(frame: usize, pattern: &str) -> Image {
    Plane::from_fn(SIZE, |pixel| {
        let (layer, point) = seen(pixel, frame);
        let wave = |key: Random| {
            let number = Vec2::from_angle(key.between(0.0, 6.3)) * key.with(1).between(0.1, 0.9);
            0.08 * (number.dot(point) + key.with(2).between(0.0, 6.3)).sin()
        };
        let key = Random::new(layer as u64).named(pattern);
        let channel = |channel: u64| 0.5 + (0..6).map(|at| wave(key.with(channel).with(at))).sum::<f32>();
        Vec3::from([0, 1, 2].map(channel)).extend(1.0)
    })
}

impl Footage for Passing {
    fn count(&self) -> usize {
        self.count
    }

    fn keys(&self) -> Vec<usize> {
        self.keys.clone()
    }

    fn frame(&self, at: usize) -> Result<Frame> {
        let vector = |pixel| [SPEEDS[0].extend(9.0), SPEEDS[1].extend(4.0)][seen(pixel, at).0];
        Ok(Frame { image: picture(at, "plain"), vectors: self.has_vectors.then(|| Plane::from_fn(SIZE, vector)) })
    }

    fn painting(&self, at: usize) -> Result<Image> {
        Ok(picture(at, "paint"))
    }
}

fn painted(shot: &Passing) -> Vec<Image> {
    let mut all = vec![None; shot.count];
    carry(shot, &mut |at, image| {
        assert!(all[at].replace(image.clone()).is_none(), "frame {at} is painted twice");
        Ok(())
    })
    .unwrap();
    all.into_iter().map(Option::unwrap).collect()
}

/// The root of the mean square, over the pixels that are wanted.
fn error(image: &Image, frame: usize, is_wanted: impl Fn(IVec2) -> bool) -> f32 {
    let truth = picture(frame, "paint");
    let pixels = (0..SIZE.x * SIZE.y).map(|at| IVec2::new(at % SIZE.x, at / SIZE.x)).filter(|&at| is_wanted(at));
    let squares: Vec<_> = pixels.map(|at| image.get(at).distance_squared(truth.get(at))).collect();
    assert!(squares.len() > 50);
    (squares.iter().sum::<f32>() / squares.len() as f32).sqrt()
}

#[test]
fn paint_has_under_half_the_error_of_a_cross_fade_and_keys_stay_as_they_are() {
    for has_vectors in [true, false] {
        let all = painted(&Passing { count: 15, keys: vec![2, 12], has_vectors });
        let [first, second] = [2, 12].map(|at| picture(at, "paint"));
        assert!(all[2] == first && all[12] == second);
        for frame in (0..15).filter(|frame| ![2, 12].contains(frame)) {
            let share = ((frame as f32 - 2.0) / 10.0).clamp(0.0, 1.0);
            let faded = Plane::from_fn(SIZE, |at| first.get(at).lerp(second.get(at), share));
            let [own, faded] = [&all[frame], &faded].map(|image| error(image, frame, |_| true));
            assert!(own < 0.5 * faded, "frame {frame}, vectors {has_vectors}: {own} against {faded}");
        }
    }
}

#[test]
fn what_one_key_hides_comes_from_the_other() {
    for has_vectors in [true, false] {
        let all = painted(&Passing { count: 13, keys: vec![0, 12], has_vectors });
        let in_key = |at: IVec2| seen((at.as_vec2() - SPEEDS[0] * 4.0).round().as_ivec2(), 0).0;
        let is_clear = |at: IVec2| flow::WAYS.iter().all(|&way| seen(at + way * 2, 4).0 == 0);
        let uncovered = |at| is_clear(at) && in_key(at) == 1;
        let [own, unrelated] = [&all[4], &picture(0, "paint")].map(|image| error(image, 4, uncovered));
        assert!(own < 0.25 * unrelated, "vectors {has_vectors}: {own} against {unrelated}");
    }
}

#[test]
fn paint_is_still_sharp_and_in_place_far_from_its_key() {
    for has_vectors in [true, false] {
        let all = painted(&Passing { count: 41, keys: vec![0], has_vectors });
        // The disc never comes by here, and the key shows all of it. The paint's own contrast is 0.24.
        let own = error(&all[40], 40, |at| (5..30).contains(&at.x) && (14..17).contains(&at.y));
        assert!(own < 0.04, "vectors {has_vectors}: {own}");
    }
}
