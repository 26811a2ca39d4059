//! Distant agents who are posed alike have one geometry between them.

use std::cmp::Reverse;
use std::collections::HashMap;

use glam::Vec3;
use walla_geom::Aabb;

use crate::Likeness;

/// A smaller class is not worth a pose that is kept for the whole frame, and no more classes than this get one.
const FEWEST: usize = 8;
const MOST_CLASSES: usize = 2048;

/// An agent who could have another's geometry.
#[derive(Clone, Copy)]
pub(crate) struct Candidate {
    /// Its model, and its class.
    class: (u32, u32),
    roots: [Vec3; 2],
}

impl Candidate {
    /// In the widest of its classes that keeps within some metres.
    pub fn new(model: usize, Likeness { classes, tolerances, roots }: Likeness, allowed: f32) -> Option<Self> {
        let (class, _) = classes.into_iter().zip(tolerances).rfind(|own| own.0 != 0 && own.1 <= allowed)?;
        (roots[0] + roots[1]).is_finite().then_some(Self { class: (model as u32, class), roots })
    }
}

/// An agent who has.
#[derive(Clone, Copy)]
pub(crate) struct Twin {
    /// The number of its class in this frame.
    pub class: u32,
    /// From the first of that class, at both ends of the shutter.
    pub shifts: [Vec3; 2],
}

impl Twin {
    /// Its box, given that of the first of its class.
    pub fn bounds(&self, first: Aabb) -> Aabb {
        Aabb {
            min: first.min + self.shifts[0].min(self.shifts[1]),
            max: first.max + self.shifts[0].max(self.shifts[1]),
        }
    }
}

/// The index of the first of each class that is kept, and what becomes of each candidate.
pub(crate) fn pair(candidates: &[Option<Candidate>]) -> (Vec<usize>, Vec<Option<Twin>>) {
    let mut found = HashMap::new();
    for (at, own) in candidates.iter().enumerate().filter_map(|(at, own)| Some((at, (*own)?))) {
        found.entry(own.class).or_insert((0, at, own)).0 += 1;
    }
    let mut kept: Vec<_> = found.into_values().filter(|class| class.0 >= FEWEST).collect();
    kept.sort_unstable_by_key(|&(count, first, _)| (Reverse(count), first));
    kept.truncate(MOST_CLASSES);
    let numbers: HashMap<_, _> = kept.iter().zip(0..).map(|(class, number)| (class.2.class, number)).collect();
    let twin = |own: &Option<Candidate>| {
        let (own, class) = ((*own)?, *numbers.get(&(*own)?.class)?);
        Some(Twin { class, shifts: [0, 1].map(|end| own.roots[end] - kept[class as usize].2.roots[end]) })
    };
    (kept.iter().map(|class| class.1).collect(), candidates.iter().map(twin).collect())
}
