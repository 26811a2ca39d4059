//! Solves face markers for the common controls, with the head's own motion taken out.

use std::str::FromStr;

use glam::Vec3;
use walla_anim::{Curve, Joint, MorphCurve, RawClip, Rigid, Skeleton};
use walla_base::linear::System;
use walla_base::series::{quantile, runs};
use walla_base::{Diagnostic, Result};
use walla_rig::{Channel, Character};

use crate::cloud::{Cloud, centre, count_seen, is_seen};
use crate::filter::filter;
use crate::head::Head;
use crate::linear::{plain_fit, rigid_fit};

const UNITS: usize = Channel::UNITS;
/// A marker that a blink moves by this share of the lid's travel is on a lid. With none, one within so many metres is.
const LID: (f32, f32) = (0.3, 0.02);
/// A unit that moves the other markers by less than this, all told, is not seen. Metres.
const LEAST_TRAVEL: f32 = 0.002;
/// A unit comes on only if it explains this much, so that noise does not keep them all astir. Metres.
const DOUBT: f32 = 0.0001;
/// Markers that lie further from the head's skin than this, on average, are not on a face. Metres.
const FURTHEST: f32 = 0.008;
/// Markers that lie nearer than this, on average, are on their own actor's head. Metres.
const OWN_HEAD: f32 = 0.001;
/// A lid's marker goes down by at least so many metres and comes back, each within so many seconds.
const LEAST_DIP: f32 = 0.003;
const BLINKING: f32 = 0.15;
/// What a control does more often in a second is noise, unless it is sudden.
const CUTOFF: f32 = 6.0;
/// A lid that goes down by this share of the head's own blink has blinked.
const LEAST_BLINK: f32 = 0.3;

/// Each region, how its units' names begin, and what a child gets of it.
const REGIONS: [(&str, &[&str], f32); 6] = [
    ("jaw", &["jaw", "mouthClose"], 0.75),
    ("mouth", &["mouth"], 0.7),
    ("cheeks", &["cheek"], 0.6),
    ("nose", &["nose"], 0.6),
    ("eyes", &["eyeSquint", "eyeWide"], 0.7),
    ("brows", &["brow"], 0.8),
];

/// What each region of a face is multiplied by. Blinks always close.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Gains([f32; REGIONS.len()]);

impl Default for Gains {
    fn default() -> Self {
        Self([1.0; REGIONS.len()])
    }
}

impl FromStr for Gains {
    type Err = String;

    /// Reads `child`, `0.8` or `brows=0.5`, or several with commas, of which the later win.
    fn from_str(text: &str) -> std::result::Result<Self, String> {
        let (mut all, regions) = (Self::default(), REGIONS.map(|own| own.0));
        let usage = || {
            format!(
                "write child, a gain from 0 to 4, or gains by region, as in brows=0.5,jaw=0.8. The regions are {}",
                regions.join(", ")
            )
        };
        let gain = |word: &str| word.trim().parse().ok().filter(|own| (0.0..=4.0).contains(own)).ok_or_else(usage);
        for word in text.split(',').map(str::trim) {
            match word.split_once('=') {
                Some((name, own)) => {
                    all.0[regions.iter().position(|region| *region == name.trim()).ok_or_else(usage)?] = gain(own)?
                }
                None if word == "child" => all.0 = REGIONS.map(|own| own.2),
                None => all.0.fill(gain(word)?),
            }
        }
        Ok(all)
    }
}

impl Gains {
    fn of(self, unit: Channel) -> f32 {
        REGIONS
            .iter()
            .position(|own| own.1.iter().any(|start| unit.name().starts_with(start)))
            .map_or(1.0, |at| self.0[at])
    }
}

/// One actor's face, in the space of a head.
pub(crate) struct Face {
    head: Head,
    /// The head's size over the actor's.
    scale: f32,
    neutral: Vec<Vec3>,
    /// For each marker: how each unit moves it, and the side of the lid that it is on.
    moves: Vec<Vec<Vec3>>,
    lids: Vec<Option<usize>>,
    /// For each unit, how it moves the markers that are on no lid, less what a move of the whole head would explain.
    shapes: Vec<Vec<Vec3>>,
    /// The products of those with each other.
    gram: Vec<[f32; UNITS]>,
    weights: [f32; UNITS],
    /// Those of each frame so far. A blink is how far its lid has come down.
    frames: Vec<[f32; UNITS]>,
    /// Where its markers are on the last.
    pub places: Vec<Vec3>,
}

/// The mean of the frames from one on for which the face keeps still, up to a second of them.
fn neutral(seen: &Cloud, filled: &Cloud, (markers, first): (&[usize], usize), fps: f32) -> Vec<Vec3> {
    let start = filled.some(markers, first);
    let steadied = |frame: usize| {
        let points = seen.some(markers, frame);
        let fit = plain_fit(&points, &start)?;
        let points: Vec<_> = points.iter().map(|&own| fit.point(own)).collect();
        Some((centre(points.iter().zip(&start).map(|(a, b)| (a - b) * (a - b))).element_sum(), points))
    };
    let all: Vec<_> = (first..seen.frames().min(first + fps as usize + 1)).filter_map(steadied).collect();
    let noise = all.iter().take(6).fold(0.0, |most, own| own.0.max(most));
    let still = || all.iter().take_while(|own| own.0 <= 1.25 * noise);
    let mean = |at: usize| Some(centre(still().map(|own| own.1[at]))).filter(|&own| is_seen(own)).unwrap_or(start[at]);
    (0..markers.len()).map(mean).collect()
}

/// How far a marker goes along a way and comes back, as quickly as a lid does.
fn dip(frames: &[Vec<Vec3>], marker: usize, way: Vec3, fps: f32) -> f32 {
    let half = ((BLINKING * fps) as usize).max(1);
    let dips = frames.windows(2 * half + 1).map(|own| {
        let [before, now, after] = [0, half, 2 * half].map(|at| own[at][marker].dot(way));
        (now - before).min(now - after)
    });
    dips.fold(0.0, f32::max)
}

/// Takes out of each shape the small rigid move of some points that is nearest to it.
fn without_rigid_moves(shapes: &mut [Vec<Vec3>], points: &[Option<Vec3>]) {
    let mode = |at: usize, point: Vec3| if at < 3 { Vec3::AXES[at] } else { Vec3::AXES[at - 3].cross(point) };
    let mut system = System::new(6);
    for (point, axis) in points.iter().flatten().flat_map(|&point| (0..3).map(move |axis| (point, axis))) {
        system.add_square(&[0, 1, 2, 3, 4, 5].map(|at| mode(at, point)[axis].into()), 1.0);
    }
    let factor = system.factored();
    for shape in shapes {
        let along = |at: usize| {
            shape.iter().zip(points).filter_map(|(own, point)| Some(f64::from(own.dot(mode(at, (*point)?))))).sum()
        };
        let mut amounts = [0, 1, 2, 3, 4, 5].map(along);
        factor.solve(&mut amounts);
        let rigid = |point: Vec3| (0..6).map(|at| mode(at, point) * amounts[at] as f32).sum::<Vec3>();
        shape
            .iter_mut()
            .zip(points)
            .for_each(|(own, point)| *own = point.map_or(Vec3::ZERO, |point| *own - rigid(point)));
    }
}

fn dot(a: &[Vec3], b: &[Vec3]) -> f32 {
    a.iter().zip(b).map(|(a, b)| a.dot(*b)).sum()
}

impl Face {
    /// Lays the markers, which are neutral on a frame, on a character's head.
    pub fn new(
        character: &Character,
        [seen, filled]: [&Cloud; 2],
        (markers, frame): (&[usize], usize),
        fps: f32,
    ) -> Result<Self> {
        let (head, own) = (Head::new(character)?, neutral(seen, filled, (markers, frame), fps));
        let middle = centre(own.iter().copied());
        let own: Vec<_> = own.iter().map(|point| point - middle).collect();
        if count_seen(&own) < 12 {
            return Err(Diagnostic::error(format!("the face is not seen on frame {frame}"))
                .hint("give a frame on which it is at rest, with --neutral")
                .into());
        }
        let (laying, distance) = head.lay(&own);
        if distance > FURTHEST {
            let error = Diagnostic::error(format!(
                "these markers lie {:.0} mm from the skin of {}, at best",
                1e3 * distance,
                character.name
            ));
            return Err(error
                .hint("give a head that is more like the actor's with --head, or a frame at rest with --neutral")
                .into());
        }
        let neutral: Vec<_> = own.iter().map(|&point| laying.point(point)).collect();
        let mut moves: Vec<_> = neutral
            .iter()
            .map(|&point| if is_seen(point) { head.moves_at(point) } else { vec![Vec3::ZERO; UNITS] })
            .collect();
        let mut lids = vec![None; neutral.len()];
        let steady = |frame: usize| {
            let points: Vec<_> = seen.some(markers, frame).iter().map(|own| own * laying.scale).collect();
            let fit = plain_fit(&points, &neutral);
            points.iter().map(|&own| fit.map_or(Vec3::NAN, |fit| fit.point(own))).collect()
        };
        let steadied: Vec<_> = (0..seen.frames()).filter(|_| distance > OWN_HEAD).map(steady).collect();
        for (side, blink) in [Channel::BLINK, Channel::BLINK.on(1)].into_iter().enumerate() {
            let (edge, travel) = head.peak(blink);
            let near = (0..neutral.len()).filter(|&at| distance > OWN_HEAD && neutral[at].distance(edge) < 1.5 * LID.1);
            let dips: Vec<_> = near.map(|at| (at, dip(&steadied, at, travel.normalize_or_zero(), fps))).collect();
            let deepest = dips.iter().fold(0.0, |most, own| own.1.max(most));
            if deepest > LEAST_DIP {
                // The head is not the actor's, so the markers themselves have to show which are on a lid.
                for (at, dip) in dips.into_iter().filter(|own| own.1 > 0.5 * deepest) {
                    (lids[at], moves[at][blink.index()]) = (Some(side), travel.normalize_or_zero() * dip);
                }
                continue;
            }
            lids.iter_mut()
                .zip(&moves)
                .filter(|own| own.1[blink.index()].length() > LID.0 * travel.length())
                .for_each(|own| *own.0 = Some(side));
            // On a head that is not the actor's, a lid's marker may fall beside the lid.
            let near = (0..neutral.len())
                .map(|at| (neutral[at].distance(edge), at))
                .filter(|own| own.0 < LID.1 && !lids.contains(&Some(side)));
            if let Some((_, at)) = near.min_by(|a, b| a.0.total_cmp(&b.0)) {
                (lids[at], moves[at][blink.index()]) = (Some(side), travel);
            }
        }
        let mut shapes: Vec<Vec<_>> = (0..UNITS).map(|unit| moves.iter().map(|own| own[unit]).collect()).collect();
        let counted: Vec<_> =
            neutral.iter().zip(&lids).map(|(&point, lid)| (lid.is_none() && is_seen(point)).then_some(point)).collect();
        without_rigid_moves(&mut shapes, &counted);
        let gram = shapes.iter().map(|own| std::array::from_fn(|other| dot(own, &shapes[other]))).collect();
        Ok(Self {
            head,
            scale: laying.scale,
            places: neutral.clone(),
            neutral,
            moves,
            lids,
            shapes,
            gram,
            weights: [0.0; UNITS],
            frames: Vec::new(),
        })
    }

    /// Whether the markers that are on no lid show a unit. They cannot show where eyes look.
    fn shows(&self, unit: Channel) -> bool {
        let is_of_eyes =
            [Channel::BLINK, Channel::EYE_WIDE].contains(&unit.left()) || unit.name().starts_with("eyeLook");
        !is_of_eyes && self.gram[unit.index()][unit.index()].sqrt() > LEAST_TRAVEL
    }

    /// The units that are left out.
    pub fn unseen(&self) -> Vec<String> {
        let is_timed = |unit: &Channel| unit.left() == Channel::BLINK && self.lids.contains(&unit.side());
        Channel::units().filter(|unit| !self.shows(*unit) && !is_timed(unit)).map(Channel::name).collect()
    }

    fn shaped(&self) -> Vec<Vec3> {
        let moved = |own: &Vec<Vec3>| own.iter().zip(self.weights).map(|(own, weight)| own * weight).sum::<Vec3>();
        self.neutral.iter().zip(&self.moves).map(|(point, own)| point + moved(own)).collect()
    }

    /// Adds a frame. With too few markers, it is as the last.
    pub fn follow(&mut self, points: &[Vec3]) {
        let (points, free): (Vec<_>, Vec<_>) = (
            points.iter().map(|own| own * self.scale).collect(),
            Channel::units().filter(|&unit| self.shows(unit)).map(Channel::index).collect(),
        );
        let mut lids = [0, 1].map(|side| self.weights[Channel::BLINK.on(side).index()]);
        for _ in 0..3 {
            let shaped = self.shaped();
            let pairs = points
                .iter()
                .zip(&shaped)
                .zip(&self.lids)
                .map(|((&point, &own), lid)| (point, own, f32::from(lid.is_none())));
            let Some(head_from_world) = rigid_fit(pairs) else { break };
            let errors: Vec<_> = points
                .iter()
                .zip(&shaped)
                .map(|(&point, own)| {
                    Some(head_from_world.point(point) - own).filter(|&own| is_seen(own)).unwrap_or_default()
                })
                .collect();
            self.descend(std::array::from_fn(|unit| dot(&self.shapes[unit], &errors)), &free);
            for (side, blink) in [Channel::BLINK, Channel::BLINK.on(1)].map(Channel::index).into_iter().enumerate() {
                let own = (0..errors.len())
                    .filter(|&at| self.lids[at] == Some(side))
                    .map(|at| (self.moves[at][blink], errors[at]));
                let (along, all) =
                    own.fold((0.0, 1e-12), |sum, (way, error)| (sum.0 + way.dot(error), sum.1 + way.dot(way)));
                lids[side] = self.weights[blink] + along / all;
                self.weights[blink] = lids[side].clamp(0.0, 1.0);
            }
            let world_from_head = head_from_world.inverse();
            self.places = self.shaped().into_iter().map(|own| world_from_head.point(own) / self.scale).collect();
        }
        let mut frame = self.weights;
        frame[Channel::BLINK.index()..][..2].copy_from_slice(&lids);
        self.frames.push(frame);
    }

    /// Least squares within 0 and 1, a unit at a time. `pulls` is how much each would explain of what is left.
    fn descend(&mut self, mut pulls: [f32; UNITS], free: &[usize]) {
        for _ in 0..200 {
            let mut longest = 0f32;
            for &unit in free {
                let (row, old) = (&self.gram[unit], self.weights[unit]);
                let doubt = DOUBT * row[unit].sqrt() * (1.0 - 10.0 * old).max(0.0);
                self.weights[unit] = (old + (pulls[unit] - doubt) / row[unit]).clamp(0.0, 1.0);
                let step = self.weights[unit] - old;
                pulls.iter_mut().zip(row).for_each(|(pull, own)| *pull -= own * step);
                longest = longest.max(step.abs());
            }
            if longest < 1e-4 {
                return;
            }
        }
    }

    /// The head, with a curve for each unit that was seen.
    pub fn finish(self, name: &str, gains: Gains, fps: f64) -> Result<Character> {
        let (unseen, count) = (self.unseen(), self.frames.len());
        let mut clip =
            RawClip::captured(name.to_owned(), fps, vec![Vec3::ZERO; count], &vec![glam::Quat::IDENTITY; count]);
        let times: Vec<_> = (0..count).map(|frame| (frame as f64 / fps) as f32).collect();
        for unit in Channel::units().filter(|unit| !unseen.contains(&unit.name())) {
            let mut values: Vec<_> = self.frames.iter().map(|frame| frame[unit.index()]).collect();
            if unit.left() == Channel::BLINK {
                values = blinks(&values)
            } else {
                filter(&mut values, CUTOFF / fps as f32)
            }
            let values = values.into_iter().map(|own| (own.clamp(0.0, 1.0) * gains.of(unit)).min(1.0)).collect();
            clip.morphs.push(MorphCurve { morph: unit.name(), weight: Curve::through(&times, values, |_, _| false) });
        }
        clip.joints.clear();
        let mut skin = self.head.skin;
        skin.morphs.retain(|morph| !unseen.contains(&morph.name));
        let skeleton =
            Skeleton::new(vec![Joint { name: "Head".into(), parent: None, rest: Rigid::IDENTITY, tip: None }])?;
        Ok(Character {
            name: name.to_owned(),
            skeleton,
            meshes: vec![skin],
            materials: vec![Head::material()],
            clips: vec![clip],
            ..Character::default()
        })
    }
}

/// From how far a lid is down on each frame: each blink at its own time and pace, closing fully, and open lids between.
fn blinks(lids: &[f32]) -> Vec<f32> {
    let (open, mut all) =
        (quantile(lids.iter().copied(), 0.35).unwrap_or_default().min(LEAST_BLINK), vec![0.0; lids.len()]);
    for run in runs(lids.len(), |at| lids[at] - open > 0.1 * LEAST_BLINK) {
        let deepest = lids[run.clone()].iter().fold(0.0, |most, own| (own - open).max(most));
        run.filter(|_| deepest > LEAST_BLINK).for_each(|at| all[at] = (lids[at] - open) / deepest);
    }
    all
}
