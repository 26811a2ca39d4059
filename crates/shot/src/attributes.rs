//! A group's attributes, and the casting that selects on them.

use std::ops::Range;

use walla_base::{Expression, Spread};
use walla_geom::Aabb;
use walla_sim::{AttributePlan, CUED_NAMES, Layout, Odds, Origin, PLACED_NAMES, Variant};

use crate::casts::HEIGHTS;
use crate::file::{CastingTable, GroupTable};
use crate::resolver::Resolver;
use crate::values::{At, AttributeValue, Scalar};

/// A value as a number. A text becomes its index in `texts`.
fn number(value: &Scalar, texts: &mut Vec<String>) -> f32 {
    match value {
        Scalar::Truth(truth) => f32::from(*truth),
        Scalar::Number(number) => *number,
        Scalar::Text(text) => {
            texts.extend((!texts.contains(text)).then(|| text.clone()));
            texts.iter().position(|each| each == text).unwrap_or(0) as f32
        }
    }
}

impl Resolver<'_> {
    /// Adds to the attributes that came with a layout all of a group's own but its formulas, and learns their names.
    pub fn attributes(&mut self, table: &At<GroupTable>, layout: &Layout, plans: &mut Vec<AttributePlan>) {
        let span = table.place.as_ref().map_or(&table.span, |place| &place.span);
        plans.iter().for_each(|plan| self.learn(&plan.name, &plan.texts, span));
        if matches!(layout, Layout::Formation { .. }) {
            ["row", "column"].into_iter().for_each(|name| self.learn(name, &[], span));
        }
        for (name, typed) in &table.attributes {
            let is_a_word = name.starts_with(|c: char| c.is_alphabetic() || c == '_')
                && name.chars().all(|c| c.is_alphanumeric() || c == '_');
            self.require(is_a_word, &name.span, "an attribute's name has letters, digits and `_`, and no digit first");
            let is_taken =
                CUED_NAMES.contains(&name.as_str()) || ["and", "or", "not", "true", "false"].contains(&name.as_str());
            self.require(!is_taken, &name.span, format!("`{}` already has a meaning in expressions", name.value));
            let mut texts = Vec::new();
            let origin = self.origin(typed, layout, &mut texts);
            if origin.is_some() || matches!(typed.value, AttributeValue::Formula { .. }) {
                self.learn(name, &texts, &name.span);
            } else {
                self.lacks_words |= !self.is_sound();
            }
            plans.extend(origin.map(|origin| AttributePlan { name: name.value.clone(), texts, origin }));
        }
    }

    fn learn(&mut self, name: &str, texts: &[String], span: &Range<usize>) {
        let Some(word) = self.words.iter_mut().find(|word| word.0 == name) else {
            return self.words.push((name.to_owned(), texts.to_vec()));
        };
        let is_alike = word.1.is_empty() == texts.is_empty();
        word.1.extend_from_slice(texts);
        word.1.sort();
        word.1.dedup();
        self.require(is_alike, span, format!("`{name}` is a number in one place and a text in another"));
    }

    fn origin(&mut self, typed: &At<AttributeValue>, layout: &Layout, texts: &mut Vec<String>) -> Option<Origin> {
        let range = |resolver: &mut Self, [low, high]: [f64; 2]| {
            resolver
                .require((high - low).is_finite(), &typed.span, "a range needs two finite numbers")
                .map(|()| Spread { low, high })
        };
        Some(match &typed.value {
            AttributeValue::Same(value) => Origin::Odds(Odds(vec![(number(value, texts), 1.0)])),
            AttributeValue::Between(both) => Origin::Drawn(range(self, *both)?),
            AttributeValue::Odds { odds } => {
                let are_numbers = odds.keys().all(|key| key.parse::<f32>().is_ok_and(f32::is_finite));
                let value = |key: &String| {
                    key.parse().ok().filter(|_| are_numbers).map_or(Scalar::Text(key.clone()), Scalar::Number)
                };
                Origin::Odds(self.odds(
                    odds.iter().map(|(key, &weight)| (number(&value(key), texts), weight)).collect(),
                    &typed.span,
                )?)
            }
            AttributeValue::Regions { regions, r#else: other } => {
                let is_text = |value: &&Scalar| matches!(value, Scalar::Text(_));
                let values = || regions.values().chain(other);
                let is_alike = values().all(|value| is_text(&value)) || !values().any(|value| is_text(&value));
                self.require(is_alike, &typed.span, "these values mix numbers and texts")?;
                let each = |(name, value): (&String, _)| {
                    Some((self.named_region(&typed.with(name.clone()))?, number(value, texts)))
                };
                let all = regions.iter().map(each).collect::<Option<_>>()?;
                Origin::Regions(all, other.as_ref().map_or(f32::NAN, |value| number(value, texts)))
            }
            AttributeValue::Map { map, over, range: ends } => {
                let over = over.map_or(layout.bounds(), |corners| {
                    Aabb::around(corners.map(|corner| self.point(corner, &typed.span)))
                });
                self.require(!over.is_empty(), &typed.span, "say what this map lies `over`: two corners")?;
                Origin::Map(self.map(&typed.with(map.clone()), over)?, range(self, ends.unwrap_or([0.0, 1.0]))?)
            }
            AttributeValue::Formula { .. } => return None,
        })
    }

    pub fn odds<T>(&mut self, all: Vec<(T, f32)>, span: &Range<usize>) -> Option<Odds<T>> {
        let are_weights = all.iter().all(|each| (0.0..1e30).contains(&each.1)) && all.iter().any(|each| each.1 > 0.0);
        self.require(are_weights, span, "there has to be something to draw, and no weight under 0")?;
        Some(Odds(all.into_iter().filter(|each| each.1 > 0.0).collect()))
    }

    /// A group's formulas, each after those that it uses.
    pub fn formulas(&mut self, table: &GroupTable) -> Vec<AttributePlan> {
        let mut left = Vec::new();
        for (name, typed) in &table.attributes {
            if let AttributeValue::Formula { formula } = &typed.value {
                left.extend(
                    self.expression(&typed.with(formula.clone()), &PLACED_NAMES).map(|formula| (name, formula)),
                );
            }
        }
        let uses = |formula: &Expression, name: &str| {
            formula.text().split(|c: char| !c.is_alphanumeric() && c != '_').any(|word| word == name)
        };
        let mut plans = Vec::new();
        while let Some(at) = left.iter().position(|(_, formula)| left.iter().all(|(other, _)| !uses(formula, other))) {
            let (name, formula) = left.remove(at);
            plans.push(AttributePlan { name: name.value.clone(), texts: Vec::new(), origin: Origin::Formula(formula) });
        }
        if let Some((name, _)) = left.first() {
            self.fault(&name.span, format!("`{}` is worked out from itself", name.value));
        }
        plans
    }

    pub fn variant(&mut self, table: &At<CastingTable>) -> Option<Variant> {
        Some(Variant {
            height: self.drawn(&table.height, "height", HEIGHTS, self.space.metres_per_unit),
            condition: self
                .expression(table.r#where.as_ref().unwrap_or(&table.with("true".to_owned())), &PLACED_NAMES)?,
        })
    }
}
