//! Checks and converts the values that can change over a shot's frames.

use std::ops::{Range, RangeInclusive};

use glam::Vec3;
use walla_base::Keyed;

use crate::resolver::Resolver;
use crate::values::{At, KeyedNumber, KeyedPoint, Keys, Maybe, Point};

impl Resolver<'_> {
    pub fn keyed<T: Copy, U>(
        &mut self,
        keys: &Keys<T>,
        span: &Range<usize>,
        convert: impl Fn(T) -> U,
    ) -> Option<Keyed<U>>
    where
        U: Copy + PartialEq + std::ops::Add<Output = U> + std::ops::Sub<Output = U> + std::ops::Mul<f32, Output = U>,
    {
        let keyed = Keyed::new(keys.keys.iter().map(|&(frame, value)| (frame, convert(value))).collect());
        self.require(keyed.is_some(), span, "there has to be a key, and their frames have to rise").and(keyed)
    }

    /// A number or its keys, or `usual` if it is left out or at fault.
    pub fn changing(
        &mut self,
        typed: &Maybe<KeyedNumber>,
        key: &str,
        range: RangeInclusive<f32>,
        usual: f32,
    ) -> Keyed<f32> {
        let keyed = typed.as_ref().and_then(|typed| {
            let keyed = match &typed.value {
                KeyedNumber::Constant(value) => Keyed::constant(*value),
                KeyedNumber::Keyed(keys) => self.keyed(keys, &typed.span, |value| value)?,
            };
            let check = |&(_, value): &(f64, f32)| {
                self.number(&Some(At { value, span: typed.span.clone() }), key, range.clone()).is_some()
            };
            keyed.keys().iter().all(check).then_some(keyed)
        });
        keyed.unwrap_or(Keyed::constant(usual))
    }

    /// A keyed length in metres, as its range and its default are.
    pub fn reaching(
        &mut self,
        typed: &Maybe<KeyedNumber>,
        key: &str,
        [least, most]: [f32; 2],
        usual: f32,
    ) -> Keyed<f32> {
        let unit = self.space.metres_per_unit as f32;
        self.changing(typed, key, least / unit..=most / unit, usual / unit).map(|length| length * unit)
    }

    /// A point or its keys in Walla's space, or `usual` if it is left out or at fault.
    pub fn moving(&mut self, typed: &Maybe<KeyedPoint>, usual: Vec3) -> Keyed<Vec3> {
        let space = self.space;
        let keyed = typed.as_ref().and_then(|typed| match &typed.value {
            KeyedPoint::Constant(point) => Some(Keyed::constant(self.point(Point::Plain(*point), &typed.span))),
            KeyedPoint::Keyed(keys) => self.keyed(keys, &typed.span, |point| space.to_walla(point.into())),
        });
        keyed.unwrap_or(Keyed::constant(usual))
    }
}
