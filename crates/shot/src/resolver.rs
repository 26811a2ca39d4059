//! Checks the plain kinds of value in a shot, and converts them. Each subject adds its own tables in its own module.

use std::ops::{Range, RangeInclusive};

use glam::Vec3;
use walla_base::{Axis, Diagnostic, Diagnostics, Expression, Keyed, Result, Space, Spread, Word, did_you_mean};
use walla_geom::{Region, linear_from_srgb};
use walla_scene::PropPath;

use crate::sources::Sources;
use crate::values::{At, Drawn, Maybe, Names, Point, Unit};
use crate::wardrobe::{Mention, SlotOrder};

/// Roots are stored in 32 bits of millimetres, and simulated in single precision. Metres.
const FURTHEST_POINT: f32 = 20_000.0;

/// Checks values and converts them. A bad one is reported and stood in for, so that the rest are checked too.
pub(crate) struct Resolver<'a> {
    pub sources: &'a Sources,
    pub slot_order: SlotOrder,
    pub space: Space,
    pub regions: Vec<Region>,
    pub prop_paths: Vec<(String, PropPath)>,
    pub camera_position: Option<Keyed<Vec3>>,
    /// Whether anything has named the camera, which then has to stay where it is.
    pub is_camera_heeded: bool,
    /// The groups' attributes, once the groups have been read.
    pub words: Vec<Word>,
    /// Whether a fault has kept some attributes, or their texts, from being known.
    pub lacks_words: bool,
    /// What the groups take from outside their own tables: files, and the paths of the camera and of props.
    pub inputs: blake3::Hasher,
    /// Those that the look has named so far.
    pub images: Vec<crate::Source>,
    pub diagnostics: &'a mut Diagnostics,
}

impl Resolver<'_> {
    pub fn fault(&mut self, span: &Range<usize>, cause: impl Into<String>) {
        self.diagnostics.push(self.sources.fault(span, cause));
    }

    pub fn require(&mut self, holds: bool, span: &Range<usize>, cause: impl Into<String>) -> Option<()> {
        holds.then_some(()).or_else(|| self.keep(Err(Diagnostic::error(cause).into()), span))
    }

    pub fn keep<T>(&mut self, result: Result<T>, span: &Range<usize>) -> Option<T> {
        self.diagnostics.keep(result.map_err(|error| error.or_at(&self.sources.place(span))))
    }

    pub fn number<T: Copy + PartialOrd + ToString>(
        &mut self,
        typed: &Maybe<T>,
        key: &str,
        range: RangeInclusive<T>,
    ) -> Option<T> {
        let (typed, (low, high)) = (typed.as_ref()?, (range.start().to_string(), range.end().to_string()));
        self.require(range.contains(typed), &typed.span, format!("`{key}` must be from {low} to {high}"))
            .map(|()| typed.value)
    }

    /// A length in metres, which `range` is in too.
    pub fn length(&mut self, typed: &Maybe<f32>, key: &str, range: RangeInclusive<f32>) -> Option<f32> {
        let drawn =
            typed.as_ref().map(|typed| At { value: Drawn::Exactly(typed.value.into()), span: typed.span.clone() });
        let range = f64::from(*range.start())..=f64::from(*range.end());
        self.drawn(&drawn, key, range, self.space.metres_per_unit).map(|spread| spread.low as f32)
    }

    /// A number or a range, multiplied by `unit`. `range` is what it may be after that.
    pub fn drawn(&mut self, typed: &Maybe<Drawn>, key: &str, range: RangeInclusive<f64>, unit: f64) -> Option<Spread> {
        let typed = typed.as_ref()?;
        let [low, high] = match typed.value {
            Drawn::Exactly(value) => [value * unit; 2],
            Drawn::Between(both) => both.map(|value| value * unit),
        };
        self.require(low <= high, &typed.span, "a range is written [low, high]")?;
        let [least, most] = [range.start(), range.end()].map(|end| (end / unit) as f32);
        let units = if unit == 1.0 { "" } else { " in this shot's units" };
        let cause = format!("`{key}` must be from {least} to {most}{units}");
        self.require(range.contains(&low) && range.contains(&high), &typed.span, cause).map(|()| Spread { low, high })
    }

    pub fn point(&mut self, Point::Plain(typed): Point, span: &Range<usize>) -> Vec3 {
        let point = self.space.to_walla(typed.into());
        let cause = format!("the point {typed:?} is over {} km from the origin", FURTHEST_POINT / 1000.0);
        self.require(point.abs().max_element() <= FURTHEST_POINT, span, cause).map_or(Vec3::ZERO, |()| point)
    }

    /// An expression over the groups' attributes, and the numbers that `own` names.
    pub fn expression(&mut self, typed: &At<String>, own: &[&str]) -> Option<Expression> {
        let own = own.iter().map(|&name| (name.to_owned(), Vec::new()));
        let words: Vec<_> = self.words.iter().cloned().chain(own).collect();
        let parsed = Expression::parse(typed, &words);
        if self.lacks_words {
            return parsed.ok();
        }
        self.keep(parsed.map_err(Into::into), &typed.span)
    }

    /// Reports a key that is given where it has no meaning.
    pub fn goes_with<T>(&mut self, key: &Maybe<T>, cause: &str, belongs: bool) {
        if let Some(key) = key {
            self.require(belongs, &key.span, cause);
        }
    }

    /// The index of a name among those of the shot's regions, groups or the like.
    pub fn one_of(&mut self, name: &At<String>, kind: &str, names: &[String]) -> Option<usize> {
        let found = names.iter().position(|each| *each == name.value);
        if found.is_none() {
            let hint = match did_you_mean(name, names.iter().map(String::as_str)) {
                Some(hint) => hint,
                None if names.is_empty() => format!("there is no {kind} to name"),
                None => format!("there are {names:?}"),
            };
            let fault = self.sources.fault(&name.span, format!("no {kind} is called {:?}", name.value));
            self.diagnostics.push(fault.hint(hint));
        }
        found
    }

    /// The value that goes with one of some words.
    pub fn word<T: Clone>(&mut self, typed: &Maybe<String>, kind: &str, words: &[(&str, T)]) -> Option<T> {
        let names: Vec<_> = words.iter().map(|word| word.0.to_owned()).collect();
        self.one_of(typed.as_ref()?, kind, &names).map(|at| words[at].1.clone())
    }

    pub fn mention(&self, typed: &At<String>) -> Mention {
        (typed.value.clone(), self.sources.place(&typed.span))
    }

    pub fn mentions(&self, typed: Option<&At<Names>>) -> Vec<Mention> {
        typed.iter().flat_map(|all| all.each()).map(|name| self.mention(&name)).collect()
    }

    /// Whether no error has been found so far.
    pub fn is_sound(&self) -> bool {
        self.diagnostics.iter().all(|fault| fault.severity != walla_base::Severity::Error)
    }

    pub fn unit(&mut self, typed: &Maybe<Unit>) -> Option<f64> {
        let typed = typed.as_ref()?;
        let metres = match &typed.value {
            Unit::Named(name) => Space::unit_named(name),
            Unit::Metres(metres) => Some(*metres).filter(|metres| (1e-6..=1e3).contains(metres)),
        };
        let cause = "a unit is \"m\", \"dm\", \"cm\", \"mm\", \"in\", \"ft\", or its length in metres";
        self.require(metres.is_some(), &typed.span, cause).and(metres)
    }

    pub fn axis(&mut self, typed: &Maybe<String>) -> Option<Axis> {
        let (axis, span) = typed.as_ref().map(|typed| (Axis::parse(typed), &typed.span))?;
        self.require(axis.is_some(), span, "an axis is \"X\", \"Y\" or \"Z\", or one of those with a minus").and(axis)
    }

    /// A linear colour from `#rrggbb` or `#rgb`.
    pub fn color(&mut self, typed: &str, span: &Range<usize>) -> Option<Vec3> {
        let digits: Option<Vec<u32>> =
            typed.strip_prefix('#').and_then(|hex| hex.chars().map(|c| c.to_digit(16)).collect());
        let channels = match digits.as_deref() {
            Some(&[r, g, b]) => Some([r * 17, g * 17, b * 17]),
            Some(&[r, rr, g, gg, b, bb]) => Some([r * 16 + rr, g * 16 + gg, b * 16 + bb]),
            _ => None,
        };
        let channels = self
            .require(channels.is_some(), span, format!("{typed:?} is not a colour such as \"#8c2f24\""))
            .and(channels)?;
        Some(channels.map(|channel| linear_from_srgb(channel as f32 / 255.0)).into())
    }

    /// The same for a key that may be left out.
    pub fn tint(&mut self, typed: &Maybe<String>) -> Option<Vec3> {
        typed.as_ref().and_then(|typed| self.color(typed, &typed.span))
    }
}
