//! What a cast's tables say about its faces, muscles and correctives.

use std::ops::Range;

use glam::Vec3;
use walla_mocap::{Belly, Corrective, Drive, FaceRule, RigSettings};
use walla_rig::Channel;

use crate::file::{CastTable, ControlValue, CorrectiveTable, Named};
use crate::resolver::Resolver;
use crate::values::{At, Maybe, Names};

const WAYS: [(&str, Vec3); 6] = [
    ("front", Vec3::Z),
    ("back", Vec3::NEG_Z),
    ("left", Vec3::X),
    ("right", Vec3::NEG_X),
    ("up", Vec3::Y),
    ("down", Vec3::NEG_Y),
];

impl Resolver<'_> {
    pub fn rigging(&mut self, table: &CastTable) -> RigSettings {
        RigSettings {
            twist: table.twist.unwrap_or(false),
            muscles: table.muscles.unwrap_or(false),
            face: self.face_rules(&table.face),
            correctives: table.corrective.iter().filter_map(|typed| self.corrective(typed)).collect(),
        }
    }

    /// The channels of a control. `others` are other names that would have done.
    pub fn control(&mut self, name: &At<String>, kind: &str, others: &[String]) -> Option<Vec<Channel>> {
        Channel::of_control(name)
            .or_else(|| self.one_of(name, kind, &[others, &Channel::control_names()].concat()).and(None))
    }

    fn units(&mut self, name: &At<String>) -> Option<Vec<Channel>> {
        let units = self.control(name, "control", &[])?;
        let cause = format!("`{}` works through the other controls, and has no shape of its own", name.value);
        self.require(units[0].index() < Channel::UNITS, &name.span, cause).map(|()| units)
    }

    pub fn face_rules(&mut self, table: &Named<At<ControlValue>>) -> Vec<FaceRule> {
        let mut rules: Vec<_> = table.iter().filter_map(|(control, typed)| self.face_rule(control, typed)).collect();
        // One side's own rule wins over that of both.
        rules.sort_by_key(|rule| std::cmp::Reverse(rule.units.len()));
        rules
    }

    fn face_rule(&mut self, control: &At<String>, typed: &At<ControlValue>) -> Option<FaceRule> {
        let names = |all: &Names| typed.with(all.clone()).each().into_iter().map(|name| name.value).collect();
        let (units, place) = (self.units(control)?, self.sources.place(&typed.span));
        let (morphs, joint, gain) = match &typed.value {
            ControlValue::Gain(gain) => (Vec::new(), None, *gain),
            ControlValue::Morphs(all) => (names(all), None, 1.0),
            ControlValue::Whole { morph, joint, turn, r#move, gain } => {
                let is_moved = turn.is_some() || r#move.is_some();
                self.require(joint.is_some() == is_moved, &typed.span, "a `joint` goes with its `turn` or its `move`")?;
                let degrees = Vec3::from(turn.unwrap_or_default());
                self.require(
                    degrees.is_finite() && degrees.length() <= 180.0,
                    &typed.span,
                    "`turn` must be within 180 degrees",
                )?;
                let shift = r#move.map_or(Vec3::ZERO, |point| self.point(point, &typed.span));
                let moves = [self.space.rotation() * degrees.map(f32::to_radians), shift];
                (
                    morph.as_ref().map(names).unwrap_or_default(),
                    joint.clone().map(|name| (name, moves)),
                    gain.unwrap_or(1.0),
                )
            }
        };
        Some(FaceRule { units, morphs, joint, gain: self.number(&Some(typed.with(gain)), "gain", 0.0..=4.0)?, place })
    }

    fn way(&mut self, typed: &At<Names>) -> Option<Vec3> {
        let mut sum = Vec3::ZERO;
        for word in typed.each() {
            sum += WAYS[self.one_of(&word, "direction", &WAYS.map(|way| way.0.to_owned()))?].1;
        }
        self.require(sum != Vec3::ZERO, &typed.span, "these directions add up to none").map(|()| sum.normalize())
    }

    fn angles(&mut self, typed: &Maybe<[f32; 2]>) -> Option<[f32; 2]> {
        let At { value: [from, to], span } = typed.as_ref()?;
        let cause = "these are two different angles from -180 to 180 degrees: where the morph is 0, and where it is 1";
        self.require(from != to && from.abs() <= 180.0 && to.abs() <= 180.0, span, cause)?;
        Some([from.to_radians(), to.to_radians()])
    }

    fn corrective(&mut self, table: &At<CorrectiveTable>) -> Option<Corrective> {
        let (is_made, turns) = (table.on.is_some(), table.bend.is_some() || table.twist.is_some());
        self.require(
            table.morph.as_ref().is_some_and(|name| !name.is_empty()),
            &table.span,
            "a corrective needs its `morph`",
        )?;
        self.require(
            table.joint.is_some() == turns,
            &table.span,
            "a corrective's `joint` goes with its `bend` or its `twist`",
        )?;
        self.goes_with(&table.toward, "`toward` goes with `bend`", table.bend.is_some());
        self.goes_with(&table.side, "`side` goes with `on`", is_made);
        self.goes_with(&table.along, "`along` goes with `on`", is_made);
        self.goes_with(&table.spread, "`spread` goes with `on`", is_made);
        self.goes_with(&table.bulge, "`bulge` goes with `on`", is_made);
        let controls: Vec<_> = table.controls.iter().flat_map(At::<Names>::each).collect();
        self.require(
            turns || !controls.is_empty(),
            &table.span,
            "a corrective needs a `joint` or `controls` to drive it",
        )?;
        let drive = Drive {
            joint: table.joint.as_ref().map(|name| name.value.clone()),
            bend: self.angles(&table.bend),
            toward: table.toward.as_ref().and_then(|typed| self.way(typed)),
            twist: self.angles(&table.twist),
            controls: controls
                .iter()
                .filter_map(|name| self.units(name))
                .map(|all| [all[0], all[all.len() - 1]])
                .collect(),
        };
        let belly = table.on.as_ref().map(|on| Belly {
            on: on.value.clone(),
            side: table.side.as_ref().and_then(|typed| self.way(typed)).unwrap_or(Vec3::Z),
            span: table.along.as_ref().and_then(|typed| self.span(typed.value, &typed.span)).unwrap_or([0.1, 0.9]),
            spread: self.number(&table.spread, "spread", 5.0..=360.0).unwrap_or(90.0).to_radians(),
            bulge: self.number(&table.bulge, "bulge", -0.9..=3.0).unwrap_or(0.25),
        });
        Some(Corrective {
            morph: table.morph.as_ref()?.value.clone(),
            belly,
            drive,
            place: self.sources.place(&table.span),
        })
    }

    fn span(&mut self, [from, to]: [f32; 2], at: &Range<usize>) -> Option<[f32; 2]> {
        self.require(-2.0 <= from && from < to && to <= 3.0, at, "`along` is written [from, to], within -2 to 3")
            .map(|()| [from, to])
    }
}
