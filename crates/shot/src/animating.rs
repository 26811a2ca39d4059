//! The keyed part of an edit.

use glam::Vec3;
use walla_base::{Keyed, did_you_mean};
use walla_edit::{Animating, Hold, JointKeys, Keying, Stroke, Take};

use crate::assets::{Asset, resolve_one};
use crate::file::{EditTable, JointTable, KeyingValue, StrokeTable};
use crate::resolver::Resolver;
use crate::shot::FURTHEST_FRAME;
use crate::values::{At, KeyedNumber, KeyedPoint, Maybe, Point, TrueOrLength};

/// The gap that neighbours leave, unless the shot says. Metres.
const GAP: f32 = 0.15;

impl Resolver<'_> {
    pub fn animating(&mut self, table: &EditTable) -> Animating {
        let all = Animating {
            hero: table.hero.as_ref().and_then(|typed| self.take(typed)),
            pose: self.keying(&table.pose),
            add: self.keying(&table.add),
            sculpt: table.sculpt.iter().flatten().filter_map(|typed| self.stroke(typed)).collect(),
            joints: self.mentions(table.joints.as_ref()),
            blend: table.blend.as_ref().and_then(|typed| {
                let keys = match &typed.value {
                    KeyedNumber::Constant(share) => Keyed::constant(*share),
                    KeyedNumber::Keyed(keys) => self.keyed(keys, &typed.span, |share| share)?,
                };
                let is_share = keys.keys().iter().all(|key| (0.0..=1.0).contains(&key.1));
                self.require(is_share, &typed.span, "`blend` must be from 0 to 1").map(|()| keys)
            }),
            step_around: table.step_around.as_ref().and_then(|typed| match typed.value {
                TrueOrLength::True(does) => does.then_some(GAP),
                TrueOrLength::Length(gap) => self.length(&Some(typed.with(gap)), "step_around", 0.0..=5.0),
            }),
            hold: table.hold.as_ref().and_then(|name| self.hold(name, table)),
            is_asset: table.asset,
        };
        let has_keys = table.hero.is_some() || table.pose.is_some() || table.add.is_some() || table.sculpt.is_some();
        let moves = [&table.delay, &table.retime, &table.turn].iter().any(|it| it.is_some())
            || [table.hero.is_some(), table.path.is_some(), table.r#move.is_some(), table.play.is_some()]
                .contains(&true);
        let strays = [
            ("`blend` goes with `hero`, `pose`, `add` or `sculpt`", table.blend.as_ref().map(|it| &it.span), has_keys),
            ("`grip` goes with `hold`", table.grip.as_ref().map(|it| &it.span), table.hold.is_some()),
            (
                "`step_around` goes with an edit that changes a path",
                table.step_around.as_ref().map(|it| &it.span),
                moves,
            ),
        ];
        for (cause, span, belongs) in strays {
            span.and_then(|span| self.require(belongs, span, cause));
        }
        all
    }

    fn take(&mut self, typed: &At<String>) -> Option<Take> {
        let source = self.keep(resolve_one(self.sources, typed), &typed.span)?;
        let Asset::File(path) = source.asset else {
            self.fault(&typed.span, "this has to be a file: to play a stock clip, use `play`");
            return None;
        };
        Some(Take { path, clip: source.part, place: source.place })
    }

    fn keying(&mut self, typed: &Maybe<KeyingValue>) -> Option<Keying> {
        let typed = typed.as_ref()?;
        let table = match &typed.value {
            KeyingValue::File(name) => return self.take(&typed.with(name.clone())).map(Keying::File),
            KeyingValue::Joints(table) => table,
        };
        self.require(!table.is_empty(), &typed.span, "this names no joint")?;
        let (place, space) = (self.sources.place(&typed.span), self.space);
        let keys = |(name, JointTable { turn, r#move }): (&String, &JointTable)| {
            self.require(
                turn.is_some() || r#move.is_some(),
                &typed.span,
                format!("{name:?} needs a `turn` or a `move`"),
            )?;
            let mut keyed = |own: &KeyedPoint, most: f32, convert: &dyn Fn(Vec3) -> Vec3| {
                let keys = match own {
                    KeyedPoint::Constant(value) => Keyed::constant(Vec3::from(*value)),
                    KeyedPoint::Keyed(keys) => self.keyed(keys, &typed.span, Vec3::from)?,
                };
                let is_sane = keys.keys().iter().all(|key| convert(key.1).abs().cmple(Vec3::splat(most)).all());
                self.require(is_sane, &typed.span, format!("a value of {name:?} is far too large"))
                    .map(|()| keys.map(convert))
            };
            let turn = turn.as_ref().and_then(|own| keyed(own, 36_000.0, &|degrees| degrees));
            let offset = r#move.as_ref().and_then(|own| keyed(own, 1000.0, &|offset| space.to_walla(offset)));
            Some(JointKeys { joint: (name.clone(), place.clone()), turn, offset })
        };
        Some(Keying::Table(table.iter().filter_map(keys).collect()))
    }

    fn stroke(&mut self, typed: &At<StrokeTable>) -> Option<Stroke> {
        let StrokeTable { frame, point, radius, r#move } = &typed.value;
        let is_whole = frame.is_some() && point.is_some() && radius.is_some() && r#move.is_some();
        self.require(is_whole, &typed.span, "a stroke needs its `frame`, `point`, `radius` and `move`")?;
        let [point, offset] = [point, r#move].map(|own| own.as_ref().map(|own| self.point(own.value, &own.span)));
        Some(Stroke {
            frame: self.number(frame, "frame", -FURTHEST_FRAME..=FURTHEST_FRAME)?,
            point: point?,
            radius: self.length(radius, "radius", 0.001..=10.0)?,
            offset: offset?,
            place: self.sources.place(&typed.span),
        })
    }

    fn hold(&mut self, name: &At<String>, table: &EditTable) -> Option<Hold> {
        let names = || self.prop_paths.iter().map(|own| own.0.as_str());
        let Some(prop) = names().position(|own| own == name.value) else {
            let hint = did_you_mean(name, names()).unwrap_or("give the shot a [[prop]] of that name".to_owned());
            self.diagnostics
                .push(self.sources.fault(&name.span, format!("no prop is called {:?}", name.value)).hint(hint));
            return None;
        };
        if let Some(joints) = &table.joints {
            self.require(joints.each().len() == 1, &joints.span, "one joint holds a prop")?;
        }
        Some(Hold { prop, grip: table.grip.as_ref().map(|own: &At<Point>| self.point(own.value, &own.span)) })
    }
}
