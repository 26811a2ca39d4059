//! Which prims are drawn, and where.

use std::collections::HashMap;

use glam::{DAffine3, DMat3, DQuat, DVec3};
use walla_base::{Diagnostics, Result};

use super::layer::turn;
use super::stage::{Prim, Stage};
use crate::graph::Frames;

/// In a prim's order of operations, this takes it out of its parent's space.
const RESET: &str = "!resetXformStack!";
const INVERT: &str = "!invert!";

impl<'a> Prim<'a> {
    /// It and what is under it, less classes, overrides, what is invisible and what an instancer holds.
    pub fn shown(self, diagnostics: &mut Diagnostics) -> Result<Vec<Self>> {
        let (mut all, mut waiting) = (Vec::new(), vec![self]);
        while let Some(prim) = waiting.pop() {
            let (mut is_ever_shown, mut is_ever_hidden) = (false, false);
            for time in prim.times("visibility").into_iter().chain([f64::MIN]) {
                let is_hidden = prim.value("visibility", time)?.words().first().is_some_and(|it| it == "invisible");
                *if is_hidden { &mut is_ever_hidden } else { &mut is_ever_shown } = true;
            }
            if is_ever_shown && is_ever_hidden {
                diagnostics.push(prim.warning("Walla does not read changes of visibility, so this is always shown"));
            }
            if is_ever_shown {
                all.push(prim);
                waiting.extend(
                    prim.children().rev().filter(|child| child.is_concrete() && prim.kind() != "PointInstancer"),
                );
            }
        }
        Ok(all)
    }

    /// Whether a final render draws it: it is no guide and no proxy.
    pub fn is_rendered(self) -> Result<bool> {
        let purpose = self.lineage().find(|prim| prim.has("purpose")).map(|prim| prim.word("purpose")).transpose()?;
        Ok(!matches!(purpose.flatten().as_deref(), Some("guide" | "proxy")))
    }

    /// The times of the samples of its own transform.
    pub fn move_times(self) -> Vec<f64> {
        self.names("xformOp:").into_iter().flat_map(|name| self.times(name)).collect()
    }

    /// One of its operations.
    fn operation(self, name: &str, time: f64) -> Result<DAffine3> {
        let (value, kind) = (self.value(name, time)?, name.split(':').nth(1).unwrap_or_default());
        let (action, axes) = kind.split_at(kind.find(['X', 'Y', 'Z']).unwrap_or(kind.len()));
        let axis = |letter: u8| DVec3::AXES[usize::from(letter.wrapping_sub(b'X')).min(2)];
        let about = |letter: u8, degrees: f64| DQuat::from_axis_angle(axis(letter), degrees.to_radians());
        Ok(match (action, axes.as_bytes(), value.numbers()) {
            (_, _, []) => DAffine3::IDENTITY,
            ("translate", [], &[x, y, z]) => DAffine3::from_translation(DVec3::new(x, y, z)),
            ("translate", &[letter], &[by]) => DAffine3::from_translation(axis(letter) * by),
            ("scale", [], &[x, y, z]) => DAffine3::from_scale(DVec3::new(x, y, z)),
            ("scale", &[letter], &[by]) => DAffine3::from_scale(DVec3::ONE + axis(letter) * (by - 1.0)),
            ("rotate", &[letter], &[degrees]) => DAffine3::from_quat(about(letter, degrees)),
            ("rotate", &[first, second, third], &[x, y, z]) => {
                let turns = [third, second, first].map(|letter| about(letter, axis(letter).dot(DVec3::new(x, y, z))));
                DAffine3::from_mat3(DMat3::from_quat(turns[0] * turns[1] * turns[2]))
            }
            ("orient", [], &[x, y, z, w]) => DAffine3::from_quat(turn([x, y, z, w])),
            ("transform", [], numbers) if numbers.len() == 16 => self.matrices(name, time)?[0],
            _ => return Err(self.error(format!("`{name}` is no operation of USD's, or has the wrong kind of value"))),
        })
    }
}

impl Stage {
    /// The frames that some time codes span, within the stage's own range if `is_trimmed`.
    pub fn frames(&self, codes: &[f64], is_trimmed: bool) -> Result<Frames> {
        let [start, end] =
            ["startTimeCode", "endTimeCode"].map(|key| self.header().number(key).filter(|it| it.is_finite()));
        let range = start.zip(end).filter(|(start, end)| is_trimmed && start < end);
        let seconds = codes
            .iter()
            .map(|&code| range.map_or(code, |(start, end)| code.clamp(start, end)) / self.codes_per_second());
        Frames::over(seconds, start.unwrap_or(0.0) / self.codes_per_second(), self.rate())
    }
}

/// The transforms of prims at some times.
pub(super) struct Places<'a> {
    /// Time codes. There is at least one.
    pub times: &'a [f64],
    /// By prim. One that stands still has one.
    known: HashMap<usize, Vec<DAffine3>>,
}

/// One of a list of samples, which holds its last.
pub(super) fn held<T: Copy>(samples: &[T], at: usize) -> T {
    samples[at.min(samples.len() - 1)]
}

impl<'a> Places<'a> {
    /// In the space of a prim.
    pub fn within(space: Prim, times: &'a [f64]) -> Self {
        Self { times, known: HashMap::from([(space.id, vec![DAffine3::IDENTITY])]) }
    }

    pub fn of(&mut self, prim: Prim) -> Result<Vec<DAffine3>> {
        let mut lineage: Vec<Prim> = prim.lineage().take_while(|above| !self.known.contains_key(&above.id)).collect();
        let known = prim.lineage().nth(lineage.len()).map(|above| self.known[&above.id].clone());
        let mut places = known.unwrap_or(vec![DAffine3::IDENTITY]);
        while let Some(prim) = lineage.pop() {
            let mut order = prim.words("xformOpOrder")?;
            if let Some(at) = order.iter().rposition(|name| name == RESET) {
                (order, places) = (order.split_off(at + 1), vec![DAffine3::IDENTITY]);
            }
            let moves = order.iter().any(|name| !prim.times(name.trim_start_matches(INVERT)).is_empty());
            let frames = if moves { self.times.len() } else { places.len() };
            prim.stage
                .budget
                .poses(order.len().div_ceil(4).max(1), frames)
                .map_err(|error| error.or_at(&prim.place()))?;
            for written in &order {
                let name = written.strip_prefix(INVERT).unwrap_or(written);
                let times = if prim.times(name).is_empty() { &self.times[..1] } else { self.times };
                let own: Vec<_> = times.iter().map(|&time| prim.operation(name, time)).collect::<Result<_>>()?;
                let own = |at: usize| if name == written { held(&own, at) } else { held(&own, at).inverse() };
                places = (0..places.len().max(times.len())).map(|at| held(&places, at) * own(at)).collect();
            }
            crate::sound::places(&places).map_err(|cause| prim.error(cause))?;
            if prim.children().next().is_some() {
                self.known.insert(prim.id, places.clone());
            }
        }
        Ok(places)
    }
}
