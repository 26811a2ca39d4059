//! Who and what is in a take, by the prefixes of its labels and by how its markers lie.

use std::path::Path;

use glam::Vec3;
use walla_base::series::quantile;
use walla_base::{Axis, files};

use crate::body::PARTS;
use crate::cloud::{Cloud, centre, count_seen, is_seen};
use crate::marker_set::MarkerSet;

/// A face has at least so many markers, within so many metres of their middle.
const FACE: (usize, f32) = (30, 0.17);
/// A prop's markers keep their distances to within so many metres, and this share.
const RIGID: (f32, f32) = (0.004, 0.02);

/// What a subject is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// A person, with markers whose places are known.
    Actor,
    /// Many markers close together.
    Face,
    /// Three or more that keep their distances.
    Prop,
    /// None of those.
    Other,
}

/// Markers that belong together.
#[derive(Clone, Debug)]
pub struct Subject {
    /// Its prefix, or else its take's name.
    pub name: String,
    /// What it is.
    pub kind: Kind,
    /// Its markers among the take's.
    pub markers: Vec<usize>,
    /// Beside those: their labels, less the prefix.
    pub(crate) names: Vec<String>,
    prefix: String,
}

pub(crate) fn group(labels: &[String], prefixes: &[String], set: &MarkerSet, path: &Path) -> Vec<Subject> {
    let mut all: Vec<Subject> = Vec::new();
    for (marker, label) in labels.iter().enumerate() {
        let stated = prefixes.iter().filter(|own| label.starts_with(*own)).map(String::len).max();
        // Motive joins a skeleton's name to a marker's with an underscore.
        let joined = || label.rfind('_').map(|at| at + 1).filter(|&at| !set.knows(label) && set.knows(&label[at..]));
        let (prefix, own) = label.split_at(label.rfind(':').map(|at| at + 1).or(stated).or_else(joined).unwrap_or(0));
        let name = Some(prefix.trim_end_matches([':', '_'])).filter(|name| !name.is_empty());
        let name = set.prop_of(own).or(name).map_or_else(|| files::stem(path), str::to_owned);
        let at = all.iter().position(|subject| subject.name == name).unwrap_or_else(|| {
            all.push(Subject {
                name,
                kind: Kind::Other,
                markers: Vec::new(),
                names: Vec::new(),
                prefix: prefix.to_owned(),
            });
            all.len() - 1
        });
        all[at].markers.push(marker);
        all[at].names.push(own.to_owned());
    }
    all
}

pub(crate) fn prefixes(subjects: &[Subject]) -> Vec<String> {
    let mut all: Vec<_> = subjects.iter().map(|subject| subject.prefix.clone()).filter(|own| !own.is_empty()).collect();
    all.dedup();
    all
}

impl Subject {
    /// Its markers that are worn on a joint whose name has one of some words.
    fn worn_on(&self, words: &[&str], set: &MarkerSet) -> Vec<usize> {
        let is_on = |name: &str| {
            set.place(name).is_some_and(|place| words.iter().any(|word| PARTS[place.joint].name.contains(word)))
        };
        self.markers.iter().zip(&self.names).filter(|own| is_on(own.1)).map(|own| *own.0).collect()
    }

    fn is_actor(&self, set: &MarkerSet) -> bool {
        let count = |words: &[&str]| self.worn_on(words, set).len();
        count(&["Hips", "Spine"]) >= 3 && count(&["Leg", "Foot", "Arm", "Hand"]) >= 6
    }
}

/// A take with no unit is in the one that makes it about a metre across.
pub(crate) fn likely_unit(points: &[Vec3]) -> f64 {
    let reach = quantile(points.iter().filter(|&&own| is_seen(own)).map(|own| own.length()), 0.8).unwrap_or_default();
    [(500.0, 0.001), (20.0, 0.01)].into_iter().find(|own| reach > own.0).map_or(1.0, |own| own.1)
}

/// From the actors' legs to their trunks, unless there are none. The `usual` way has the benefit of any doubt.
pub(crate) fn way_up(subjects: &[Subject], (cloud, set): (&Cloud, &MarkerSet), usual: Axis) -> Option<Axis> {
    let rise = |subject: &Subject| {
        let [low, high] = [["Leg", "Foot"], ["Spine", "Head"]].map(|words| subject.worn_on(&words, set));
        centre((0..cloud.frames()).map(|frame| centre(cloud.some(&high, frame)) - centre(cloud.some(&low, frame))))
    };
    let rise = centre(subjects.iter().map(rise)).try_normalize()?;
    Some(if rise.dot(usual.vector()) > 0.3 { usual } else { Axis::nearest(rise) })
}

/// Says what each subject is, from whichever of some clouds shows it. An actor's face becomes a subject of its own.
pub(crate) fn tell_apart(subjects: &mut Vec<Subject>, clouds: [Option<&Cloud>; 2], set: &MarkerSet) {
    let mut faces = Vec::new();
    for subject in subjects.iter_mut() {
        let count = |cloud: &&Cloud| count_seen(&cloud.some(&subject.markers, cloud.fullest(&subject.markers)));
        let Some(cloud) = clouds.into_iter().flatten().rev().max_by_key(count) else { continue };
        let (frame, unplaced) =
            (cloud.fullest(&subject.markers), |&at: &usize| set.place(&subject.names[at]).is_none());
        let point = |at: usize| cloud.0[subject.markers[at]][frame];
        let unplaced: Vec<_> = (0..subject.markers.len()).filter(unplaced).collect();
        let middle = Vec3::from([0, 1, 2].map(|axis| {
            quantile(unplaced.iter().map(|&at| point(at)[axis]).filter(|own| !own.is_nan()), 0.5).unwrap_or_default()
        }));
        let near: Vec<_> = unplaced.into_iter().filter(|&at| point(at).distance(middle) < FACE.1).collect();
        let has_face = near.len() >= FACE.0;
        subject.kind = match (subject.is_actor(set), has_face) {
            (true, _) => Kind::Actor,
            (_, true) if 2 * near.len() > subject.markers.len() => Kind::Face,
            _ if is_rigid(&subject.markers, cloud) => Kind::Prop,
            _ => Kind::Other,
        };
        if has_face && subject.kind == Kind::Actor {
            let (markers, names) =
                near.iter().rev().map(|&at| (subject.markers.remove(at), subject.names.remove(at))).unzip();
            faces.push(Subject {
                name: format!("{}.face", subject.name),
                kind: Kind::Face,
                markers,
                names,
                prefix: String::new(),
            });
        }
    }
    subjects.extend(faces);
}

fn is_rigid(markers: &[usize], cloud: &Cloud) -> bool {
    let holds = |(&a, &b): (&usize, &usize)| {
        let lengths = || cloud.0[a].iter().zip(&cloud.0[b]).map(|(a, b)| a.distance(*b)).filter(|own| !own.is_nan());
        quantile(lengths(), 0.25)
            .zip(quantile(lengths(), 0.75))
            .is_some_and(|(low, high)| high - low < RIGID.0 + RIGID.1 * high)
    };
    let pairs = [1, 2].into_iter().flat_map(|step| markers.iter().zip(markers.iter().cycle().skip(step)));
    markers.len() >= 3 && 2 * pairs.filter(|&pair| holds(pair)).count() >= 3 * markers.len()
}
