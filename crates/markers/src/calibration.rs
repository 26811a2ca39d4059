//! Measures an actor: the lengths of their bones, and where on those the markers are.
//!
//! All of that and the poses of some frames are fitted together. Each pose is eliminated from the equations first, so
//! the shape takes the step that is best once the poses have followed it. The standard body decides what motion cannot show.

use glam::Vec3;
use rayon::prelude::*;
use walla_base::linear::{System, add_scaled};
use walla_base::series::quantile;
use walla_base::{Diagnostic, Result};

use crate::body::{FREEDOMS, PARTS, standard_offsets};
use crate::cloud::{centre, is_seen};
use crate::marker_set::Worn;
use crate::tracking::{Model, OUTLIER, Pose, Tracker};

/// So many frames are looked at. Skin slides alike in many, so together they count for only so many.
pub(crate) const FRAMES: usize = 90;
const WORTH: f64 = 12.0;
/// How far a marker is from where the standard body has it: on a landmark, and on none. Metres.
const PLACING: (f32, f32) = (0.012, 0.08);
/// A marker that no set knows is put on the bone where it stays within this. Metres.
const STILL: f32 = 0.03;
/// Nobody is smaller or larger, beside the standard body.
const SIZES: std::ops::Range<f32> = 0.3..2.0;

struct Frame {
    points: Vec<Vec3>,
    pose: Pose,
}

/// From the distances between landmarks on one bone, or on two that meet.
fn size_of(worn: &[Option<Worn>], frames: &[Vec<Vec3>]) -> f32 {
    let all: Vec<_> = worn.iter().enumerate().filter_map(|(at, own)| Some((at, (*own)?))).collect();
    let place = |own: Worn| PARTS[own.joint].at + own.offset;
    let ratio = |(&(a, one), &(b, other)): (&(usize, Worn), &(usize, Worn))| {
        let (usual, meet) = (
            place(one).distance(place(other)),
            one.joint == other.joint || PARTS[one.joint].parent == Some(other.joint),
        );
        let lengths = frames.iter().map(|points| points[a].distance(points[b])).filter(|own| !own.is_nan());
        (meet && usual > 0.2).then(|| Some(quantile(lengths, 0.7)? / usual))?
    };
    let ratios = |keeps: fn(&Worn) -> bool| {
        let some = || all.iter().filter(move |own| keeps(&own.1));
        quantile(some().flat_map(|a| some().map(move |b| (a, b))).filter_map(ratio), 0.5)
    };
    ratios(|own| !own.is_loose).or_else(|| ratios(|_| true)).unwrap_or(1.0)
}

/// Calibrates an actor from some frames of their markers.
pub(crate) fn calibrate(worn: Vec<Option<Worn>>, frames: Vec<Vec<Vec3>>) -> Result<Tracker> {
    let size = size_of(&worn, &frames);
    if !SIZES.contains(&size) {
        let error = Diagnostic::error(format!("these markers would be on someone {:.3} m tall", 1.77 * size));
        return Err(error.hint("if the file is wrong about its unit, give it with --units").into());
    }
    let worn = worn.into_iter().map(|own| own.map(|own| Worn { offset: own.offset * size, ..own })).collect();
    let mut standard = Model { offsets: standard_offsets(size), worn, size };
    let mut model = standard.clone();
    let found = |model: &Model| {
        frames
            .par_iter()
            .filter_map(|points| Some(Frame { pose: model.find(points)?, points: points.clone() }))
            .collect::<Vec<_>>()
    };
    let mut some = found(&model);
    if some.is_empty() {
        return Err(Diagnostic::error("no frame shows three markers of the hips or the chest").into());
    }
    [4.0, 2.0, 1.0].into_iter().for_each(|wider| adjust(&mut model, &standard, &mut some, wider * OUTLIER));
    // A limb that was found wrong for the standard body is found right for this one.
    some = found(&model);
    for marker in 0..model.worn.len() {
        if model.worn[marker].is_none() {
            model.worn[marker] = attach(&model, &some, marker);
            standard.worn[marker] = model.worn[marker];
        }
    }
    (0..4).for_each(|_| adjust(&mut model, &standard, &mut some, OUTLIER));
    let usual = quantile(some.iter().map(|frame| model.cost(&frame.pose, &frame.points)), 0.6).unwrap_or_default();
    Ok(Tracker::new(model, some.swap_remove(0).pose, usual))
}

/// Where a marker is stillest, and of bones that are alike in that, the nearest.
fn attach(model: &Model, frames: &[Frame], marker: usize) -> Option<Worn> {
    let seen: Vec<_> = frames
        .iter()
        .filter(|frame| is_seen(frame.points[marker]))
        .map(|frame| (model.posed(&frame.pose), frame.points[marker]))
        .collect();
    let on = |joint: usize| {
        let local = || seen.iter().map(|(posed, point)| posed.joints[joint].inverse().point(*point));
        let offset = centre(local());
        let stray = quantile(local().map(|own| own.distance(offset)), 0.7).filter(|&own| own < STILL)?;
        let away = offset.distance(0.5 * model.size * PARTS[joint].bone);
        (away < 0.35 * model.size).then_some((stray + 0.03 * away, Worn { joint, offset, is_loose: true }))
    };
    (0..PARTS.len()).filter_map(on).min_by(|a, b| a.0.total_cmp(&b.0)).map(|best| best.1)
}

/// One step of the shape. Its numbers are three for each marker, then three for each joint, which a pair shares.
fn adjust(model: &mut Model, standard: &Model, frames: &mut [Frame], outlier: f32) {
    let first_joint = 3 * model.worn.len();
    let count = first_joint + 3 * PARTS.len();
    let (mut system, mut pulls) = (System::new(count), vec![0.0; count]);
    let mirror = |joint: usize| Vec3::new(if PARTS[joint].left == joint { 1.0 } else { -1.0 }, 1.0, 1.0);
    let weight = (WORTH / frames.len() as f64).min(1.0);
    for Frame { points, pose } in frames.iter() {
        let posed = model.posed(pose);
        let (own, own_pulls) = model.equations((pose, &posed), points, outlier);
        // For each freedom, how it pulls on each number of the shape, and last its own pull.
        let mut ties: Vec<_> =
            own_pulls.iter().flat_map(|&pull| std::iter::repeat_n(0.0, count).chain([pull])).collect();
        for (marker, worn, point) in model.seen(points) {
            let (place, error) = (posed.place(worn), point - posed.place(worn));
            let mut motions: Vec<_> =
                (0..3).map(|axis| (3 * marker + axis, posed.joints[worn.joint].rotation * Vec3::AXES[axis])).collect();
            for (joint, parent) in std::iter::successors(Some(worn.joint), |&own| PARTS[own].parent)
                .filter_map(|own| Some((own, PARTS[own].parent?)))
            {
                let motion = |axis: usize| {
                    (
                        first_joint + 3 * PARTS[joint].left + axis,
                        posed.joints[parent].rotation * (Vec3::AXES[axis] * mirror(joint)),
                    )
                };
                motions.extend((0..3).filter(|&axis| PARTS[joint].give[axis] > 0.0).map(motion));
            }
            for (at, motion) in motions.iter().map(|&(at, motion)| (at, motion * worn.weight(error, outlier))) {
                motions
                    .iter()
                    .filter(|other| other.0 <= at)
                    .for_each(|other| system.row(at)[other.0] += weight * f64::from(motion.dot(other.1)));
                posed
                    .motions(worn.joint, place)
                    .for_each(|(freedom, own)| ties[freedom * (count + 1) + at] += f64::from(motion.dot(own)));
                pulls[at] += weight * f64::from(motion.dot(error));
            }
        }
        own.factored().halve(&mut ties, count + 1);
        for row in ties.chunks(count + 1).take(FREEDOMS.all.len()) {
            system.add_square(row, -weight);
            add_scaled(&mut pulls, row, -weight * row[count]);
        }
    }
    let markers = model.worn.iter().zip(&standard.worn).map(|(own, usual)| {
        own.zip(*usual).map_or((Vec3::ZERO, Vec3::ONE), |(own, usual)| {
            (own.offset - usual.offset, Vec3::splat(if own.is_loose { PLACING.1 } else { PLACING.0 }))
        })
    });
    let joints = (0..PARTS.len())
        .map(|at| (f32::from(PARTS[at].left == at) * (model.offsets[at] - standard.offsets[at]), PARTS[at].give));
    for (at, (out, give)) in
        markers.chain(joints).flat_map(|(out, give)| [0, 1, 2].map(|axis| (out[axis], give[axis]))).enumerate()
    {
        let weight = f64::from(give.max(1e-3) * model.size).powi(-2);
        system.row(at)[at] += weight;
        pulls[at] -= weight * f64::from(out);
    }
    system.factored().solve(&mut pulls);
    let step = |at: usize| Vec3::from([0, 1, 2].map(|axis| pulls[at + axis] as f32));
    model
        .worn
        .iter_mut()
        .enumerate()
        .for_each(|(marker, own)| own.iter_mut().for_each(|own| own.offset += step(3 * marker)));
    model
        .offsets
        .iter_mut()
        .enumerate()
        .for_each(|(joint, own)| *own += step(first_joint + 3 * PARTS[joint].left) * mirror(joint));
    frames.par_iter_mut().for_each(|frame| model.refine(&mut frame.pose, &frame.points, (4, outlier)));
}
