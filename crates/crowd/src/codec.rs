//! Packs the recipes of one chunk into bytes, and back.
//!
//! Everything is a zigzag varint, predicted from what came before it, in one of a few columns. Like values stand
//! together, so that the entropy coder finds their statistics.

use std::borrow::Borrow;
use std::f64::consts::TAU;

use glam::{Vec2, Vec3};
use serde::Serialize;
use serde::de::DeserializeOwned;
use walla_anim::ClipId;

use crate::recipe::nearest;
use crate::sealed::{seal, unseal};
use crate::{Carriage, Clock, Footfall, Recipe, RootKey, RootSpace, Span, Stretch};

const MILLIMETRE: f64 = 0.001;
const FOOT_HEADING_UNIT: f64 = TAU / 512.0;
const SLOPE_UNIT: f64 = 1.0 / 256.0;

#[derive(Clone, Copy)]
enum Column {
    /// Counts, first values, spaces and layers.
    Other,
    Plan,
    Height,
    Heading,
    Spans,
    Footfalls,
    Slack,
}

const COLUMNS: usize = 7;
const KEY_COLUMNS: [Column; 4] = [Column::Plan, Column::Height, Column::Plan, Column::Heading];

/// Extrapolates a sequence from its last two values.
#[derive(Clone, Copy, Default)]
struct Trend {
    value: i32,
    slope: i32,
    seen: bool,
}

impl Trend {
    #[inline]
    fn guess(self) -> i32 {
        self.value.wrapping_add(self.slope)
    }

    #[inline]
    fn learn(&mut self, value: i32) {
        *self = Self { value, slope: if self.seen { value.wrapping_sub(self.value) } else { 0 }, seen: true };
    }
}

#[derive(Default)]
struct Writer([Vec<u8>; COLUMNS]);

impl Writer {
    #[inline(always)]
    fn put(&mut self, column: Column, value: i32) {
        let (bytes, mut rest) = (&mut self.0[column as usize], ((value << 1) ^ (value >> 31)) as u32);
        while rest >= 0x4000 {
            bytes.push(rest as u8 | 0x80);
            rest >>= 7;
        }
        // Whether it takes one byte or two is too hard to foresee to be worth a branch.
        let (is_long, length) = (rest >= 0x80, bytes.len());
        bytes.extend_from_slice(&[rest as u8 | u8::from(is_long) << 7, (rest >> 7) as u8]);
        bytes.truncate(length + 1 + usize::from(is_long));
    }

    #[inline]
    fn put_next(&mut self, column: Column, trend: &mut Trend, value: i32) {
        self.put(if trend.seen { column } else { Column::Other }, value.wrapping_sub(trend.guess()));
        trend.learn(value);
    }

    fn put_count(&mut self, count: usize) {
        self.put(Column::Other, count as i32);
    }

    fn put_value(&mut self, value: &impl Serialize) {
        let bytes = &mut self.0[Column::Other as usize];
        *bytes = postcard::to_extend(value, std::mem::take(bytes)).expect("a vector takes any value");
    }

    /// The part of a recipe that any beat from key `first` to key `last` needs.
    fn put_recipe(&mut self, recipe: &Recipe, clock: &Clock, (first, last): (i32, i32)) {
        let (from, to) = (f64::from(first * clock.key_beats), f64::from(last * clock.key_beats));
        let stretches = recipe.stretches_during(first, last);
        self.put_count(stretches.len());
        for (space, first_key, keys) in stretches {
            self.put_value(&space);
            self.put(Column::Other, first_key);
            self.put_count(keys.len());
            let (mut trends, numbers) = ([Trend::default(); 4], |key: &RootKey| {
                [key.position[0], key.position[1], key.position[2], key.heading]
            });
            for (axis, value) in keys.first().into_iter().flat_map(numbers).enumerate() {
                self.put_next(KEY_COLUMNS[axis], &mut trends[axis], value);
            }
            let mut misses = |axis: usize, value: i32| {
                let miss = value.wrapping_sub(trends[axis].guess());
                trends[axis].learn(value);
                miss
            };
            for [x, y, z, heading] in keys.iter().skip(1).map(numbers) {
                self.put(KEY_COLUMNS[0], misses(0, x));
                self.put(KEY_COLUMNS[1], misses(1, y));
                self.put(KEY_COLUMNS[2], misses(2, z));
                self.put(KEY_COLUMNS[3], misses(3, heading));
            }
        }
        let (spans, mut before) = (recipe.spans_during(from, to), Span::default());
        self.put_count(spans.len());
        for &span in spans {
            let image = i32::from(span.clip.0) * 2 + i32::from(span.mirrored);
            for value in [span.start - before.start, span.blend, image, span.source, span.rate - before.rate] {
                self.put(Column::Spans, value);
            }
            before = span;
        }
        self.put_count(recipe.footfalls.len());
        (0..recipe.footfalls.len()).for_each(|leg| self.put_footfalls(recipe.footfalls_during(leg, from, to)));
        self.put_value(&recipe.layers_during(from, to).collect::<Vec<_>>());
        let (first_key, leans) = recipe.carriage.between(first, last);
        self.put_count(leans.len());
        let mut trends = [Trend::default(); 4];
        for (axis, &angle) in leans.iter().flat_map(|lean| lean.iter().enumerate()) {
            self.put_next(Column::Heading, &mut trends[axis], angle.into());
        }
        if !leans.is_empty() {
            self.put_value(&(recipe.carriage.support, first_key));
        }
    }

    fn put_footfalls(&mut self, falls: &[Footfall]) {
        let units = |value: f32, unit: f64| nearest(f64::from(value) / unit);
        let mut trends = [Trend::default(); 6];
        self.put_count(falls.len());
        for fall in falls {
            let [x, y, z] = fall.position.to_array().map(|metres| units(metres, MILLIMETRE));
            let values = [fall.landing, fall.lifting, x, y, z, units(fall.heading, FOOT_HEADING_UNIT)];
            trends.iter_mut().zip(values).for_each(|(trend, value)| self.put_next(Column::Footfalls, trend, value));
            fall.slope.to_array().into_iter().for_each(|part| self.put(Column::Height, units(part, SLOPE_UNIT)));
            for slack in [fall.landing_slack, fall.lifting_slack] {
                slack.to_array().into_iter().for_each(|part| self.put(Column::Slack, units(part, MILLIMETRE)));
            }
        }
    }
}

struct Reader<'a>([&'a [u8]; COLUMNS]);

impl Reader<'_> {
    #[inline]
    fn get(&mut self, column: Column) -> Option<i32> {
        let mut zigzag = 0u32;
        for shift in (0..35).step_by(7) {
            let byte = *self.0[column as usize].split_off_first()?;
            zigzag |= u32::from(byte & 0x7F) << shift;
            if byte < 0x80 {
                return Some((zigzag >> 1) as i32 ^ -((zigzag & 1) as i32));
            }
        }
        None
    }

    #[inline]
    fn get_next(&mut self, column: Column, trend: &mut Trend) -> Option<i32> {
        let value = self.get(if trend.seen { column } else { Column::Other })?.wrapping_add(trend.guess());
        trend.learn(value);
        Some(value)
    }

    fn get_value<T: DeserializeOwned>(&mut self) -> Option<T> {
        let (value, rest) = postcard::take_from_bytes(self.0[Column::Other as usize]).ok()?;
        self.0[Column::Other as usize] = rest;
        Some(value)
    }

    /// A false count takes no memory: the list grows only as its entries are read.
    fn get_list<T>(&mut self, mut entry: impl FnMut(&mut Self) -> Option<T>) -> Option<Vec<T>> {
        let mut list: Vec<T> = (0..self.get(Column::Other)?).map(|_| entry(self)).collect::<Option<_>>()?;
        list.shrink_to_fit();
        Some(list)
    }

    fn get_recipe(&mut self) -> Option<Recipe> {
        let stretches = self.get_list(|reader| {
            let (space, first_key): (RootSpace, _) = (reader.get_value()?, reader.get(Column::Other)?);
            let mut trends = [Trend::default(); 4];
            let keys = reader.get_list(|reader| {
                let mut next = |axis: usize| reader.get_next(KEY_COLUMNS[axis], &mut trends[axis]);
                Some(RootKey { position: [next(0)?, next(1)?, next(2)?], heading: next(3)? })
            })?;
            Some(Stretch { space, first_key, keys })
        })?;
        let mut before = Span::default();
        let spans = self.get_list(|reader| {
            let mut next = || reader.get(Column::Spans);
            let (start, blend, image) = (before.start.checked_add(next()?)?, next()?, next()?);
            let (clip, mirrored) = (ClipId((image / 2).try_into().ok()?), image % 2 == 1);
            before = Span { start, blend, clip, mirrored, source: next()?, rate: before.rate.checked_add(next()?)? };
            Some(before)
        })?;
        let (footfalls, layers) = (self.get_list(Self::get_footfalls)?, self.get_value()?);
        Some(Recipe { stretches, spans, footfalls, layers, carriage: self.get_carriage()? })
    }

    fn get_carriage(&mut self) -> Option<Carriage> {
        let mut trends = [Trend::default(); 4];
        let leans = self.get_list(|reader| {
            let mut next = |axis: usize| reader.get_next(Column::Heading, &mut trends[axis])?.try_into().ok();
            Some([next(0)?, next(1)?, next(2)?, next(3)?])
        })?;
        let (support, first_key) = if leans.is_empty() { Default::default() } else { self.get_value()? };
        Some(Carriage { support, first_key, leans })
    }

    fn get_footfalls(&mut self) -> Option<Vec<Footfall>> {
        let of = |value: i32, unit: f64| (f64::from(value) * unit) as f32;
        let mut trends = [Trend::default(); 6];
        self.get_list(|reader| {
            let mut next = |index: usize| reader.get_next(Column::Footfalls, &mut trends[index]);
            let (landing, lifting) = (next(0)?, next(1)?);
            let position = Vec3::from_array([next(2)?, next(3)?, next(4)?].map(|value| of(value, MILLIMETRE)));
            let heading = of(next(5)?, FOOT_HEADING_UNIT);
            let mut pair = |column, unit| Some(Vec2::new(of(reader.get(column)?, unit), of(reader.get(column)?, unit)));
            let (slope, landing_slack) = (pair(Column::Height, SLOPE_UNIT)?, pair(Column::Slack, MILLIMETRE)?);
            let lifting_slack = pair(Column::Slack, MILLIMETRE)?;
            Some(Footfall { landing, lifting, position, heading, slope, landing_slack, lifting_slack })
        })
    }
}

/// For each range of keys, a sealed chunk of what these recipes need there. Only one recipe is held at a time.
pub(crate) fn encode(
    recipes: impl ExactSizeIterator<Item = impl Borrow<Recipe>>,
    clock: &Clock,
    keys: &[(i32, i32)],
) -> Vec<Vec<u8>> {
    let mut writers: Vec<_> = keys.iter().map(|_| Writer::default()).collect();
    writers.iter_mut().for_each(|writer| writer.put_count(recipes.len()));
    for recipe in recipes {
        writers.iter_mut().zip(keys).for_each(|(writer, &keys)| writer.put_recipe(recipe.borrow(), clock, keys));
    }
    let sealed = |Writer(columns)| {
        let lengths: Vec<u8> = columns.iter().flat_map(|column| (column.len() as u32).to_le_bytes()).collect();
        seal(std::iter::once(&lengths).chain(&columns).map(Vec::as_slice))
    };
    writers.into_iter().map(sealed).collect()
}

/// The recipes of a sealed chunk, unless it is damaged.
pub(crate) fn decode(chunk: &[u8]) -> Option<Vec<Recipe>> {
    let bytes = unseal(chunk)?;
    let (lengths, mut rest) = bytes.split_at_checked(4 * COLUMNS)?;
    let mut reader = Reader([&[]; COLUMNS]);
    for (column, &length) in reader.0.iter_mut().zip(lengths.as_chunks().0) {
        *column = rest.split_off(..u32::from_le_bytes(length) as usize)?;
    }
    reader.get_list(Reader::get_recipe)
}
