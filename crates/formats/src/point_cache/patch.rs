//! Compresses the paths of a patch of points over a run of frames.
//!
//! Points that move alike have paths that are sums of a few curves: three if they are rigid, and a few more for each
//! joint or fold. Those curves are found one at a time, largest first, each from what the rounded ones before it left.
//! Whatever is then still out of bounds is corrected singly, so the bound holds for any motion at all.

use glam::Vec3;

use super::numbers::{Numbers, Taker};

/// The most points in a patch.
const POINTS: usize = 192;
/// A curve and its shares are rounded to steps of this many bounds, as lengths of whole rows and columns.
const STEP: f32 = 2.0;
/// A correction costs about as much as so many of a curve's numbers.
const CORRECTION_COST: usize = 6;
/// Rounds of power iteration for each curve.
const ROUNDS: usize = 2;
/// Leaves room for readers that add in another order or precision.
const SAFETY: f32 = 0.98;

/// The patch of each point, from its places on a few frames. Halving across the widest gap keeps unlike paths apart.
pub(super) fn divide(frames: &[&[Vec3]]) -> Vec<u32> {
    let mut order: Vec<usize> = (0..frames[0].len()).collect();
    let apart = |a: usize, b: usize| frames.iter().map(|frame| frame[a].distance_squared(frame[b])).sum::<f32>();
    let (mut patches, mut count, mut left) = (vec![0; order.len()], 0, vec![&mut order[..]]);
    while let Some(points) = left.pop() {
        if points.len() <= POINTS {
            points.iter().for_each(|&point| patches[point] = count);
            count += 1;
            continue;
        }
        let furthest =
            |from| points.iter().copied().max_by(|&a, &b| apart(from, a).total_cmp(&apart(from, b))).unwrap_or(from);
        let one_end = furthest(points[0]);
        let (other_end, parts) = (furthest(one_end), points.len().div_ceil(POINTS));
        let (along, middle) =
            (|point: usize| apart(one_end, point) - apart(other_end, point), points.len() * (parts / 2) / parts);
        points.select_nth_unstable_by(middle, |&a, &b| along(a).total_cmp(&along(b)).then(a.cmp(&b)));
        let (near, far) = points.split_at_mut(middle);
        left.extend([far, near]);
    }
    patches
}

/// In eight lanes, which lets it be vectorised and keeps the order of the sum fixed.
fn dot(a: &[f32], b: &[f32]) -> f32 {
    let ((a, a_rest), (b, b_rest), mut sums) = (a.as_chunks::<8>(), b.as_chunks::<8>(), [0.0; 8]);
    a.iter().zip(b).for_each(|(a, b)| (0..8).for_each(|lane| sums[lane] += a[lane] * b[lane]));
    sums.iter().sum::<f32>() + a_rest.iter().zip(b_rest).map(|(a, b)| a * b).sum::<f32>()
}

fn add(to: &mut [f32], times: f32, row: &[f32]) {
    to.iter_mut().zip(row).for_each(|(to, value)| *to += times * value);
}

fn whole(value: f32) -> i32 {
    (value + 0.5f32.copysign(value)) as i32
}

/// A rounded curve as the unit of its shares: the same way, and one step long.
fn unit(curve: &[i32], step: f32) -> Vec<f32> {
    let length = curve.iter().map(|&value| f64::from(value) * f64::from(value)).sum::<f64>().sqrt();
    curve.iter().map(|&value| (f64::from(value) * f64::from(step) / length) as f32).collect()
}

/// `paths` has a row for each point: its x on each frame, then its y, then its z.
pub(super) fn encode(mut paths: Vec<f32>, frames: usize, bound: f32, out: &mut Numbers) {
    let (width, step) = (3 * frames, STEP * bound);
    let points = paths.len() / width;
    let mean =
        |column: usize| paths[column..].iter().step_by(width).map(|&it| f64::from(it)).sum::<f64>() / points as f64;
    let centre: Vec<i32> = (0..width).map(|column| whole(mean(column) as f32 / (0.25 * bound))).collect();
    centre.chunks(frames).for_each(|axis| out.put_series(axis.iter().copied()));
    let centre: Vec<f32> = centre.iter().map(|&steps| steps as f32 * (0.25 * bound)).collect();
    paths.chunks_mut(width).for_each(|row| add(row, -1.0, &centre));

    let is_out = |[x, y, z]: [f32; 3]| x * x + y * y + z * z > (SAFETY * bound) * (SAFETY * bound);
    let count_out = |row: &[f32]| {
        let (x, y, z) = (&row[..frames], &row[frames..2 * frames], &row[2 * frames..]);
        x.iter().zip(y).zip(z).map(|((&x, &y), &z)| u32::from(is_out([x, y, z]))).sum::<u32>() as usize
    };
    let mut terms = Vec::new();
    while terms.len() < points.min(width)
        && CORRECTION_COST * paths.chunks(width).map(count_out).sum::<usize>() > points + width
    {
        let curve: Vec<i32> = largest_curve(&paths, width).into_iter().map(|value| whole(value / step)).collect();
        if curve.iter().all(|&value| value == 0) {
            break;
        }
        let unit = unit(&curve, step);
        let take = |row: &mut [f32]| {
            let share = whole(dot(row, &unit) / (step * step));
            add(row, -share as f32, &unit);
            share
        };
        terms.push((paths.chunks_mut(width).map(take).collect::<Vec<_>>(), curve));
    }
    out.put(terms.len());
    for (shares, curve) in terms {
        curve.chunks(frames).for_each(|axis| out.put_series(axis.iter().copied()));
        out.put_series(shares);
    }
    let left = |at: usize| [0, 1, 2].map(|axis| paths[at / frames * width + axis * frames + at % frames]);
    let wrong: Vec<usize> = (0..points * frames).filter(|&at| is_out(left(at))).collect();
    out.put_list(wrong.iter().map(|&at| at as u32));
    out.put_series(wrong.iter().flat_map(|&at| left(at)).map(|value| whole(value / bound)));
}

/// The curve that explains most of the rows, at the length that it has over all of them.
fn largest_curve(rows: &[f32], width: usize) -> Vec<f32> {
    let longest = rows.chunks(width).map(|row| (dot(row, row), row)).max_by(|a, b| a.0.total_cmp(&b.0));
    let mut curve = longest.map_or(Vec::new(), |row| row.1.to_vec());
    for _ in 0..ROUNDS {
        let (mut next, mut sum) = (vec![0.0; width], 0.0);
        let length = dot(&curve, &curve).sqrt();
        for row in rows.chunks(width) {
            let share = dot(row, &curve) / length;
            add(&mut next, share, row);
            sum += share * share;
        }
        curve = next.into_iter().map(|value| value / sum.sqrt()).collect();
    }
    curve
}

/// The rows that were encoded, within the bound.
pub(super) fn decode(from: &mut Taker, points: usize, frames: usize, bound: f32) -> Option<Vec<f32>> {
    let width = 3 * frames;
    let axes = |from: &mut Taker| Some([from.series(frames)?, from.series(frames)?, from.series(frames)?].concat());
    let centre: Vec<f32> = axes(from)?.into_iter().map(|steps| steps as f32 * (0.25 * bound)).collect();
    let mut paths = vec![0.0; points * width];
    for _ in 0..from.one()? {
        let unit = unit(&axes(from)?, STEP * bound);
        paths.chunks_mut(width).zip(from.series(points)?).for_each(|(row, share)| add(row, share as f32, &unit));
    }
    let wrong = from.list()?;
    for (at, steps) in wrong.iter().map(|&at| at as usize).zip(from.series(3 * wrong.len())?.chunks(3)) {
        for (axis, &steps) in steps.iter().enumerate() {
            *paths.get_mut(at / frames * width + axis * frames + at % frames)? += steps as f32 * bound;
        }
    }
    paths.chunks_mut(width).for_each(|row| add(row, 1.0, &centre));
    paths.iter().all(|value| value.is_finite()).then_some(paths)
}
