//! Gives each agent its named numbers and texts.

use glam::Vec3;
use walla_base::math::plan;
use walla_base::{Expression, Random, Space, Spread, Value};
use walla_crowd::{Attribute, Group};
use walla_geom::Region;

use crate::{Map, Odds};

/// The names that an attribute's formula and a variant's condition may use, beside attributes.
pub const PLACED_NAMES: [&str; 5] = ["index", "x", "y", "z", "random"];
/// The names that a cue's expressions may use, beside attributes.
pub const CUED_NAMES: [&str; 8] = ["index", "x", "y", "z", "random", "frame", "elapsed", "speed"];

/// Where an attribute's values come from. For a text, they are indices.
#[derive(Clone, Debug, PartialEq)]
pub enum Origin {
    /// Drawn from a range.
    Drawn(Spread),
    /// Drawn from a few.
    Odds(Odds<f32>),
    /// Read off an image, whose black and white are the ends of a range.
    Map(Map, Spread),
    /// That of the first region that the agent starts in, or else the last.
    Regions(Vec<(Region, f32)>, f32),
    /// One for each mark of the layout.
    Listed(Vec<f32>),
    /// Worked out from the others.
    Formula(Expression),
}

/// An attribute, before it is drawn.
#[derive(Clone, Debug, PartialEq)]
pub struct AttributePlan {
    /// Its name.
    pub name: String,
    /// What it can be, if it is a text.
    pub texts: Vec<String>,
    /// Where its values come from.
    pub origin: Origin,
}

/// An agent as its attributes see it.
#[derive(Clone, Copy)]
pub(crate) struct Subject {
    pub index: u32,
    pub position: Vec3,
    pub random: Random,
}

impl Subject {
    /// What a name in an expression stands for.
    pub fn value<'a>(&self, name: &str, expression: &Expression, roll: &'a Group, space: Space) -> Value<'a> {
        Value::Number(match name {
            "x" => space.walla_to(self.position).x,
            "y" => space.walla_to(self.position).y,
            "z" => space.walla_to(self.position).z,
            "random" => self.random.named(expression.text()).unit(),
            _ => return roll.value(name, self.index as usize),
        })
    }
}

/// Adds attributes to a group's roll. Beside each subject is the index of its mark.
pub(crate) fn draw(plans: &[AttributePlan], subjects: &[(Subject, usize)], space: Space, roll: &mut Group) {
    for AttributePlan { name, texts, origin } in plans {
        let one = |(subject, mark): &(Subject, usize)| {
            let random = subject.random.named("attribute").named(name);
            match origin {
                Origin::Drawn(spread) => spread.draw(random) as f32,
                Origin::Odds(odds) => odds.draw(random).copied().unwrap_or(f32::NAN),
                Origin::Map(map, range) => {
                    (range.low + (range.high - range.low) * f64::from(map.at(plan(subject.position)))) as f32
                }
                Origin::Regions(all, other) => {
                    all.iter().find(|each| each.0.contains(subject.position)).map_or(*other, |each| each.1)
                }
                Origin::Listed(all) => all.get(*mark).copied().unwrap_or(f32::NAN),
                Origin::Formula(formula) => formula.number(&|name| subject.value(name, formula, roll, space)),
            }
        };
        let attribute =
            Attribute { name: name.clone(), values: subjects.iter().map(one).collect(), texts: texts.clone() };
        roll.attributes.retain(|other| other.name != *name);
        roll.attributes.push(attribute);
    }
}
