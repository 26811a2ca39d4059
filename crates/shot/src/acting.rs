//! What cues and edits ask of faces, hands and stance, and the expressions that they can name.

use walla_base::Spread;
use walla_crowd::{Acting, FacePlan, Level, Mix};
use walla_rig::{Channel, HandShape};

use crate::file::{self, CycleValue, FaceValue, Named, ShotFile};
use crate::resolver::Resolver;
use crate::values::{At, Drawn, Maybe, Names};

/// The built-in expressions, after the action units that Ekman and Friesen found in each.
const EXPRESSIONS: &[(&str, &[(&str, f64)])] = &[
    ("neutral", &[]),
    ("smile", &[("smile", 0.86), ("cheek_raise", 0.45), ("squint", 0.25), ("dimple", 0.1), ("brow_outer_up", 0.1)]),
    (
        "grin",
        &[
            ("smile", 1.0),
            ("cheek_raise", 0.55),
            ("squint", 0.4),
            ("upper_lip_up", 0.4),
            ("lower_lip_down", 0.45),
            ("jaw_open", 0.07),
            ("brow_outer_up", 0.2),
        ],
    ),
    (
        "laugh",
        &[
            ("smile", 0.95),
            ("cheek_raise", 0.75),
            ("squint", 0.75),
            ("blink", 0.2),
            ("upper_lip_up", 0.55),
            ("lower_lip_down", 0.3),
            ("jaw_open", 0.38),
            ("brow_inner_up", 0.35),
        ],
    ),
    (
        "smirk",
        &[
            ("smile_left", 0.6),
            ("dimple_left", 0.4),
            ("cheek_raise_left", 0.3),
            ("squint", 0.25),
            ("brow_outer_up_right", 0.45),
        ],
    ),
    (
        "sad",
        &[
            ("brow_inner_up", 0.95),
            ("brow_down", 0.35),
            ("frown", 0.85),
            ("chin_raise", 0.45),
            ("blink", 0.12),
            ("look_down", 0.25),
        ],
    ),
    (
        "worried",
        &[
            ("brow_inner_up", 0.85),
            ("brow_down", 0.4),
            ("eye_wide", 0.2),
            ("frown", 0.35),
            ("press", 0.3),
            ("stretch", 0.2),
        ],
    ),
    (
        "angry",
        &[
            ("brow_down", 1.0),
            ("squint", 0.55),
            ("eye_wide", 0.3),
            ("sneer", 0.5),
            ("frown", 0.5),
            ("press", 0.35),
            ("chin_raise", 0.35),
            ("jaw_forward", 0.25),
        ],
    ),
    (
        "shout",
        &[
            ("brow_down", 0.9),
            ("squint", 0.45),
            ("sneer", 0.65),
            ("jaw_open", 0.62),
            ("upper_lip_up", 0.7),
            ("lower_lip_down", 0.5),
            ("stretch", 0.3),
            ("frown", 0.45),
        ],
    ),
    (
        "afraid",
        &[
            ("brow_inner_up", 1.0),
            ("brow_outer_up", 0.35),
            ("brow_down", 0.3),
            ("eye_wide", 0.9),
            ("stretch", 0.75),
            ("lower_lip_down", 0.4),
            ("frown", 0.65),
            ("jaw_open", 0.25),
        ],
    ),
    (
        "scream",
        &[
            ("brow_inner_up", 1.0),
            ("brow_outer_up", 0.5),
            ("eye_wide", 1.0),
            ("stretch", 0.7),
            ("frown", 0.5),
            ("upper_lip_up", 0.5),
            ("lower_lip_down", 0.5),
            ("jaw_open", 0.85),
        ],
    ),
    (
        "surprised",
        &[
            ("brow_inner_up", 0.9),
            ("brow_outer_up", 0.95),
            ("eye_wide", 0.8),
            ("jaw_open", 0.42),
            ("frown", 0.25),
            ("funnel", 0.35),
            ("pucker", 0.2),
        ],
    ),
    (
        "disgusted",
        &[
            ("sneer", 0.95),
            ("upper_lip_up", 0.7),
            ("brow_down", 0.65),
            ("squint", 0.55),
            ("cheek_raise", 0.4),
            ("frown", 0.55),
            ("chin_raise", 0.3),
        ],
    ),
    (
        "pain",
        &[
            ("brow_down", 0.9),
            ("brow_inner_up", 0.5),
            ("blink", 0.6),
            ("squint", 0.9),
            ("cheek_raise", 0.8),
            ("sneer", 0.6),
            ("stretch", 0.7),
            ("frown", 0.6),
            ("upper_lip_up", 0.6),
            ("lower_lip_down", 0.6),
        ],
    ),
    (
        "puzzled",
        &[
            ("brow_down_left", 0.8),
            ("brow_outer_up_right", 0.8),
            ("squint_left", 0.45),
            ("mouth_left", 0.3),
            ("frown", 0.3),
            ("pucker", 0.15),
        ],
    ),
    ("bored", &[("blink", 0.3), ("frown", 0.25), ("dimple_right", 0.35), ("brow_inner_up", 0.1)]),
    ("asleep", &[("blink", 1.0), ("jaw_open", 0.05), ("hold_gaze", 1.0)]),
];

/// The keys that a cue and an edit share.
pub(crate) struct ActingKeys<'a> {
    pub face: &'a Maybe<FaceValue>,
    pub hands: &'a Maybe<Names>,
    pub stance: &'a Maybe<String>,
    pub cycles: &'a Named<At<CycleValue>>,
}

impl Resolver<'_> {
    pub fn acting(&mut self, file: &ShotFile, ActingKeys { face, hands, stance, cycles }: ActingKeys) -> Acting {
        let spans = [
            face.as_ref().map(|it| &it.span),
            hands.as_ref().map(|it| &it.span),
            stance.as_ref().map(|it| &it.span),
            cycles.keys().next().map(|it| &it.span),
        ];
        let stances = ["biped", "quadruped"].map(str::to_owned);
        Acting {
            faces: face.as_ref().and_then(|typed| self.faces(file, typed)).unwrap_or_default(),
            hands: hands.as_ref().and_then(|typed| self.hands(typed)).unwrap_or_default(),
            all_fours: stance.as_ref().and_then(|name| self.one_of(name, "stance", &stances)).map(|at| at == 1),
            cycles: self.cyclings(file, cycles),
            place: spans.into_iter().flatten().next().map(|span| self.sources.place(span)).unwrap_or_default(),
        }
    }

    /// Reports the faults of the user's expressions, whether or not anything names them.
    pub fn check_expressions(&mut self, file: &ShotFile) {
        for table in file.expression.values() {
            self.mix(table);
        }
    }

    fn mix(&mut self, table: &file::Named<At<Drawn>>) -> Mix {
        let part = |(name, typed): (&At<String>, &At<Drawn>)| {
            Some((self.control(name, "control", &[])?, self.drawn(&Some(typed.clone()), name, 0.0..=1.0, 1.0)?))
        };
        table.iter().filter_map(part).collect()
    }

    /// A user's expression wins over a built-in one.
    fn expression_called(&mut self, file: &ShotFile, name: &At<String>) -> Option<Mix> {
        if let Some(table) = file.expression.get(name) {
            // Its faults are told once, by `check_expressions`.
            let known = |(name, typed): (&At<String>, &At<Drawn>)| {
                let [low, high] = match typed.value {
                    Drawn::Exactly(value) => [value; 2],
                    Drawn::Between(both) => both,
                };
                Some((Channel::of_control(name)?, Spread { low, high }))
            };
            return Some(table.iter().filter_map(known).collect());
        }
        let (_, parts) = EXPRESSIONS.iter().find(|each| each.0 == name.value)?;
        Some(
            parts
                .iter()
                .filter_map(|&(name, value)| Some((Channel::of_control(name)?, Spread::exactly(value))))
                .collect(),
        )
    }

    fn faces(&mut self, file: &ShotFile, typed: &At<FaceValue>) -> Option<Vec<FacePlan>> {
        let own = file.expression.keys().map(|name| name.value.clone());
        let known: Vec<_> = own.chain(EXPRESSIONS.iter().map(|each| each.0.to_owned())).collect();
        let (whole, kind) = (Level::Drawn(Spread::exactly(1.0)), "expression or control");
        match &typed.value {
            FaceValue::Named(names) => {
                let names = typed.with(names.clone()).each();
                self.require(!names.is_empty(), &typed.span, "this list has no expressions")?;
                let look = |name: &At<String>| {
                    let mut look = FacePlan::default();
                    match self.expression_called(file, name) {
                        Some(mix) => look.expressions.push((whole.clone(), mix)),
                        // Some talk louder than others.
                        None if ["talk", "cheer"].contains(&name.as_str()) => {
                            look.controls.push((
                                self.control(name, kind, &known)?,
                                Level::Drawn(Spread { low: 0.7, high: 1.0 }),
                            ));
                        }
                        None => look.controls.push((self.control(name, kind, &known)?, whole.clone())),
                    }
                    Some(look)
                };
                names.iter().map(look).collect()
            }
            FaceValue::Mixed(table) => {
                let mut look = FacePlan::default();
                for (name, level) in table.iter().map(|(name, level)| (typed.with(name.clone()), level)) {
                    let is_control = Channel::of_control(&name).is_some() && !file.expression.contains_key(&name);
                    let level = self.level(&name, level)?;
                    match self.expression_called(file, &name).filter(|_| !is_control) {
                        Some(mix) => look.expressions.push((level, mix)),
                        None => look.controls.push((self.control(&name, kind, &known)?, level)),
                    }
                }
                // One side's own value wins over that of both.
                look.controls.sort_by_key(|each| std::cmp::Reverse(each.0.len()));
                Some(vec![look])
            }
        }
    }

    fn level(&mut self, name: &At<String>, typed: &file::Level) -> Option<Level> {
        match typed {
            file::Level::Drawn(drawn) => self.drawn(&Some(name.with(*drawn)), name, 0.0..=1.0, 1.0).map(Level::Drawn),
            file::Level::Keyed(keys) => {
                keys.keys.iter().try_for_each(|key| self.number(&Some(name.with(key.1)), name, 0.0..=1.0).map(drop))?;
                self.keyed(keys, &name.span, |value| value).map(Level::Keyed)
            }
        }
    }

    fn hands(&mut self, typed: &At<Names>) -> Option<[Option<HandShape>; 2]> {
        let names = typed.each();
        self.require((1..=2).contains(&names.len()), &typed.span, "`hands` is one shape, or [left, right]")?;
        let shape = |name: &At<String>| {
            self.one_of(name, "shape of a hand", &HandShape::ALL.map(|each| each.0.to_owned()))
                .map(|at| HandShape::ALL[at].1)
        };
        let shapes = names.iter().map(shape).collect::<Option<Vec<_>>>()?;
        Some([shapes.first().copied(), shapes.last().copied()])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_built_in_expression_is_made_of_controls() {
        let mut parts = EXPRESSIONS.iter().flat_map(|each| each.1);
        assert_eq!(parts.find(|part| Channel::of_control(part.0).is_none()), None);
    }
}
