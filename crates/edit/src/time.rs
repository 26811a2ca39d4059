//! Delays and retimes. Where they need more of a performance than there is, its first or last strides are repeated.

use walla_crowd::{Beat, Effect, RootSpace, Span};

use crate::performance::{Footing, Performance, after, step};

/// The shortest and the longest part of a performance that is repeated. Seconds.
const LAP_SECONDS: (f32, f32) = (0.6, 3.5);
/// A change of rate comes in this many steps, each this many seconds long.
const RAMP: (i32, f32) = (4, 0.15);

/// From `old` on, time runs at `rate` and is counted on from `new`. The first also holds before that.
#[derive(Clone, Copy)]
struct Knot {
    old: f64,
    new: f64,
    rate: f64,
}

/// Relates the beats of a performance to those that it is moved to.
struct Warp(Vec<Knot>);

impl Warp {
    fn knot(&self, is_begun: impl Fn(&Knot) -> bool) -> Knot {
        self.0[self.0.partition_point(is_begun).saturating_sub(1)]
    }

    fn new_beat(&self, old: Beat) -> Beat {
        self.new_moment(old.into()).round() as Beat
    }

    fn new_moment(&self, old: f64) -> f64 {
        let knot = self.knot(|knot| knot.old <= old);
        knot.new + (old - knot.old) / knot.rate
    }

    fn old_beat(&self, new: f64) -> f64 {
        let knot = self.knot(|knot| knot.new <= new);
        knot.old + (new - knot.new) * knot.rate
    }
}

impl Performance<'_> {
    pub fn delay(&mut self, beats: Beat) {
        self.warp(&Warp(vec![Knot { old: 0.0, new: beats.into(), rate: 1.0 }]));
    }

    /// Plays at `rate` throughout, or from a beat on and until another, as the result counts them.
    pub fn retime(&mut self, rate: f64, from: Option<Beat>, until: Option<Beat>) {
        let Some(from) = from else { return self.warp(&Warp(vec![Knot { old: 0.0, new: 0.0, rate }])) };
        let (steps, each) = (RAMP.0, self.clock.beats(RAMP.1));
        let ramp = |start: Beat, [was, becomes]: [f64; 2]| {
            (0..steps).map(move |at| (start + at * each, was + (becomes - was) * f64::from(at + 1) / f64::from(steps)))
        };
        let back = until.into_iter().flat_map(|until| ramp(until.max(from + steps * each), [rate, 1.0]));
        let mut warp = Warp(vec![Knot { old: f64::from(from - 1), new: f64::from(from - 1), rate: 1.0 }]);
        for (new, rate) in ramp(from, [1.0, rate]).chain(back) {
            // A rate cannot change in the middle of a blend without cutting that short.
            let last = warp.0[warp.0.len() - 1];
            let mut later = (warp.old_beat(new.into()).max(last.old + 1.0) as Beat..).take(64 * each as usize);
            let is_clear = |&old: &Beat| self.recipe.spans_during(old.into(), old.into()).len() == 1;
            let Some(old) = later.find(is_clear).map(f64::from) else { continue };
            warp.0.push(Knot { old, new: last.new + (old - last.old) / last.rate, rate });
        }
        self.warp(&warp);
    }

    fn warp(&mut self, warp: &Warp) {
        let [first, last] = [self.held.0 - 1, self.held.1 + 2];
        self.lengthen([first, last].map(|key| warp.old_beat(self.beat_of(key))));
        let (clock, keys) = (self.clock, self.keys());
        let new_key = |old: i32| warp.new_beat(old * clock.key_beats).div_euclid(clock.key_beats).clamp(first, last);
        let keys = new_key(*keys.start())..=new_key(*keys.end());
        let track: Vec<_> = keys.clone().map(|key| self.at(warp.old_beat(self.beat_of(key)))).collect();
        self.set_track(*keys.start(), &track);

        let warped = |span: &Span, from: Beat, blend: Beat| {
            let (start, rate) = (warp.new_beat(from), warp.knot(|knot| knot.old <= from.into()).rate);
            let source = span.source_seconds(&clock, warp.old_beat(start.into())) * 1024.0;
            let (blend, rate) = (warp.new_beat(from + blend) - start, (f64::from(span.rate) * rate).round().max(1.0));
            Span { start, blend, source: source.round() as i32, rate: rate as i32, ..*span }
        };
        let (old, mut spans) = (&self.recipe.spans, Vec::<Span>::new());
        for (at, span) in old.iter().enumerate() {
            let end = old.get(at + 1).map_or(Beat::MAX, |next| next.start);
            let changes = warp.0[1..].iter().map(|knot| knot.old as Beat).filter(|&at| span.start < at && at < end);
            for mut new in
                [warped(span, span.start, span.blend)].into_iter().chain(changes.map(|at| warped(span, at, 0)))
            {
                // Rates are rounded, so a span that carries on takes its time from the one before it.
                let so_far = spans.last().filter(|before| new.blend == 0 && before.clip == new.clip);
                let so_far = so_far.map(|before| (before.source_seconds(&clock, new.start.into()) * 1024.0) as i32);
                new.source = so_far.filter(|source| (source - new.source).abs() < 100).unwrap_or(new.source);
                spans.push(new);
            }
        }
        self.recipe.spans = spans;
        for layer in &mut self.recipe.layers {
            (layer.start, layer.end) = (warp.new_beat(layer.start), warp.new_beat(layer.end));
            match &mut layer.effect {
                Effect::Play { span, .. } => *span = warped(span, span.start, 0),
                Effect::Keys(overlay) => overlay.retime(|seconds| {
                    (warp.new_moment(f64::from(seconds) / clock.beat_seconds()) * clock.beat_seconds()) as f32
                }),
                _ => {}
            }
        }
        self.agent.birth = self.agent.birth.map(|beat| warp.new_beat(beat));
        self.agent.death = self.agent.death.map(|beat| warp.new_beat(beat));
    }

    /// Sees to it that the performance covers two beats, unless the agent is born or dies between them.
    fn lengthen(&mut self, [from, until]: [f64; 2]) {
        let (key_beats, (first, last)) = (self.clock.key_beats, self.keys().into_inner());
        // A rider's cycles keep time with the mount's, and simply go on.
        if matches!(self.recipe.stretches[0].space, RootSpace::Joint(..)) || last - first < 8 {
            return;
        }
        if self.agent.birth.is_none() && from < self.beat_of(first) {
            let (start, period) = ((first + 1) * key_beats, self.lap((first + 1) * key_beats, 1));
            let laps = ((f64::from(start) - from) / f64::from(period)) as Beat + 1;
            let earlier = (1..=laps).rev().flat_map(|lap| self.cut(start, start + period, -lap * period));
            let spans = earlier.chain(self.cut(start, Beat::MAX, 0)).collect();
            let new_first = (from / f64::from(key_beats)).floor() as i32;
            let mut track = self.laps(start, -period, (new_first..=first).rev());
            track.reverse();
            track.extend(&self.track()[1..]);
            self.set_track(new_first, &track);
            self.recipe.spans = spans;
        }
        if self.agent.death.is_none() && until > self.beat_of(last) {
            let (end, period) = ((last - 3) * key_beats, self.lap((last - 3) * key_beats, -1));
            let laps = ((until - f64::from(end)) / f64::from(period)) as Beat + 1;
            let later: Vec<_> = (1..=laps).flat_map(|lap| self.cut(end - period, end, lap * period)).collect();
            let mut track = self.track();
            track.truncate(track.len().saturating_sub(3));
            track.extend(self.laps(end, period, last - 2..=(until / f64::from(key_beats)).ceil() as i32));
            self.set_track(*self.keys().start(), &track);
            self.recipe.spans.retain(|span| span.start < end);
            self.recipe.spans.extend(later);
        }
    }

    /// How many beats it is from one end, in a direction, to the moment that is most like that end.
    fn lap(&self, end: Beat, direction: Beat) -> Beat {
        let moment = |beat: Beat| (self.leading(beat.into()), f64::from(beat));
        let pace = |beat: Beat| step(self.at(beat.into()), self.at((beat + direction * self.seam()).into())).0.position;
        let unlike = |period: Beat| {
            let other = end + direction * period;
            let turned = self.at(other.into()).0.heading - self.at(end.into()).0.heading;
            let unlike = self.mismatch(moment(end), moment(other)) + 4.0 * pace(end).distance_squared(pace(other));
            // Long laps repeat less often.
            (unlike + 0.5 * turned * turned + 0.002 / (f64::from(period) * self.clock.beat_seconds()) as f32, period)
        };
        let [shortest, longest] = [LAP_SECONDS.0, LAP_SECONDS.1].map(|seconds| self.clock.beats(seconds).max(1));
        let longest = longest.min((self.keys().count() as Beat - 5) * self.clock.key_beats).max(shortest);
        let periods = (shortest..=longest).step_by((shortest / 50).max(1) as usize);
        periods.map(unlike).min_by(|a, b| a.0.total_cmp(&b.0)).map_or(shortest, |(_, period)| period)
    }

    /// The roots at keys that lead away from one end, if the `period` of beats that leads up to that end is repeated.
    fn laps(&self, end: Beat, period: Beat, keys: impl Iterator<Item = i32>) -> Vec<Footing> {
        let (opening, mut origin, mut done) = (self.at((end - period).into()), self.at(end.into()), 0);
        let lap = step(opening, origin);
        let root = |key: i32| {
            let beyond = key * self.clock.key_beats - end;
            while done < beyond / period {
                (origin, done) = (after(origin, lap), done + 1);
            }
            after(origin, step(opening, self.at((end - period + beyond % period).into())))
        };
        keys.map(root).collect()
    }
}
