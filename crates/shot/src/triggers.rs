//! What sets cues off, and the cues that nothing ever could.

use walla_base::{Diagnostic, Spread};
use walla_sim::{Action, Amount, CUED_NAMES, Cue, Direction, Event, Signal, Trigger};

use crate::cues::{Scope, given};
use crate::file::{ShotFile, WhenTable};
use crate::resolver::Resolver;
use crate::shot::FURTHEST_FRAME;
use crate::values::{At, Drawn, Frames, TrueOrName};

/// How near a target and a neighbour have to be, unless the cue says. Metres.
const WITHIN: (f32, f32) = (3.0, 2.0);
/// How long someone takes to catch on from a neighbour. Seconds.
const REACTION: (f64, f64) = (1.0 / 6.0, 0.5);
/// A cue this long before the simulation starts was counted from some other frame. Seconds.
const LONG_BEFORE: f64 = 5.0;

fn frames_of(cue: &Cue) -> Option<Spread> {
    if let Some(Event::Frame(frames)) = cue.when.as_ref()?.event { Some(frames) } else { None }
}

impl Resolver<'_> {
    /// The signals that the shot or any cue gives.
    pub fn signals(&mut self, file: &ShotFile) -> Vec<Signal> {
        let mut all = Vec::new();
        for (name, typed) in &file.signal {
            let mut frames = match &typed.value {
                Frames::One(frame) => vec![*frame],
                Frames::Many(all) => all.clone(),
            };
            frames.retain(|&frame| {
                self.drawn(&Some(typed.with(Drawn::Exactly(frame))), name, -FURTHEST_FRAME..=FURTHEST_FRAME, 1.0)
                    .is_some()
            });
            frames.sort_by(f64::total_cmp);
            all.push(Signal { name: name.value.clone(), frames });
        }
        for name in file.group.iter().flat_map(|group| &group.cue).filter_map(|cue| cue.signal.as_ref()) {
            if all.iter().all(|signal| signal.name != name.value) {
                all.push(Signal { name: name.value.clone(), frames: Vec::new() });
            }
        }
        all
    }

    pub fn trigger(&mut self, table: &At<WhenTable>, scope: &Scope) -> Trigger {
        let events = [table.frame.is_some(), table.signal.is_some(), given(&table.arrived).is_some()];
        let states = [
            table.near.is_some(),
            table.neighbour.is_some(),
            table.region.is_some(),
            table.r#if.is_some(),
            table.chance.is_some(),
        ];
        let cause = "a `when` has at least one of `frame`, `signal`, `arrived`, `near`, `neighbour`, `region`, `if` and `chance`";
        self.require(events.contains(&true) || states.contains(&true), &table.span, cause);
        let cause =
            "a `when` has only one of `frame`, `signal` and `arrived`; to wait for a frame, add if = \"frame >= N\"";
        self.require(events.iter().filter(|&&given| given).count() <= 1, &table.span, cause);
        self.goes_with(&table.within, "`within` goes with `near` or `neighbour`", states[0] || states[1]);
        let Direction { rate, labels, .. } = scope.direction;
        let reaction = Amount::Drawn(Spread { low: REACTION.0 * rate.fps(), high: REACTION.1 * rate.fps() });
        let delay = table.delay.as_ref().and_then(|typed| self.amount(typed, "delay", 0.0..=FURTHEST_FRAME, 1.0));
        let cues_of = |resolver: &mut Self, label: &At<String>| match label.as_str() {
            "any" => (0..scope.labels.len()).collect(),
            _ => resolver.labelled(label, scope).unwrap_or_default(),
        };
        Trigger {
            event: self.event(table, scope.direction),
            near: table.near.as_ref().and_then(|typed| self.cued_target(typed, scope)),
            neighbour: table
                .neighbour
                .as_ref()
                .and_then(|label| self.one_of(label, "label", labels))
                .map(|at| at as u16),
            within: self.length(&table.within, "within", 0.0..=10_000.0).unwrap_or(if states[0] {
                WITHIN.0
            } else {
                WITHIN.1
            }),
            region: table.region.as_ref().and_then(|name| self.named_region(name)),
            condition: table.r#if.as_ref().and_then(|typed| self.expression(typed, &CUED_NAMES)),
            chance: self.number(&table.chance, "chance", 0.0..=1.0),
            delay: delay.or(table.neighbour.as_ref().map(|_| reaction)),
            from: table.from.as_ref().map(|names| names.each().iter().flat_map(|label| cues_of(self, label)).collect()),
        }
    }

    fn event(&mut self, table: &WhenTable, direction: &Direction) -> Option<Event> {
        if let Some(name) = &table.signal {
            let names: Vec<_> = direction.signals.iter().map(|signal| signal.name.clone()).collect();
            return self.one_of(name, "signal", &names).map(Event::Signal);
        }
        if let Some(typed) = given(&table.arrived) {
            let TrueOrName::Name(name) = &typed.value else { return Some(Event::Arrival) };
            let names: Vec<_> = direction.groups.iter().map(|group| group.name.clone()).collect();
            return self.one_of(&typed.with(name.clone()), "group", &names).map(Event::GroupArrival);
        }
        self.drawn(&table.frame, "frame", -FURTHEST_FRAME..=FURTHEST_FRAME, 1.0).map(Event::Frame)
    }

    /// Warns of the cues of a group that can never start.
    pub fn check_order(&mut self, cues: &[Cue]) {
        let is_jumped_to = |index: usize| cues.iter().any(|cue| cue.then.0.iter().any(|jump| jump.0 == index));
        for (index, cue) in cues.iter().enumerate().filter(|(index, cue)| cue.when.is_none() && !is_jumped_to(*index)) {
            let Some(before) =
                cues[..index].iter().rfind(|before| !before.is_out_of_line()).filter(|it| it.only.is_none())
            else {
                continue;
            };
            let (cause, hint) = if before.action.is_endless() && before.duration.is_none() {
                ("never ends", "give it a `when`, or that one a `duration`")
            } else if before.action == Action::Remove || !before.then.0.is_empty() {
                ("leads elsewhere", "give it a `when`, or a `label` for a `then` to name")
            } else {
                continue;
            };
            let warning = Diagnostic::warning(format!("this cue never starts, as the one before it {cause}"));
            self.diagnostics.push(warning.at(cue.place.clone()).hint(hint));
        }
        let is_plain = |cue: &&Cue| {
            let only_timed = |when: &Trigger| {
                *when == Trigger { event: when.event.clone(), within: when.within, ..Trigger::default() }
            };
            cue.only.is_none() && cue.then.0.is_empty() && !cue.is_aside() && cue.when.as_ref().is_some_and(only_timed)
        };
        let timed: Vec<_> =
            cues.iter().filter(is_plain).filter_map(|cue| Some((frames_of(cue)?, &cue.place))).collect();
        for pair in timed.windows(2).filter(|pair| pair[1].0.high <= pair[0].0.low) {
            let cause = format!("this cue is lost, as a later one in the list is due by frame {}", pair[1].0.high);
            self.diagnostics
                .push(Diagnostic::warning(cause).at(pair[0].1.clone()).hint("list cues in the order of their frames"));
        }
    }

    /// Warns of cues that are timed outside the shot.
    pub fn check_cue_frames(&mut self, direction: &Direction) {
        let (first, last) = (direction.frames.first, direction.frames.last);
        let earliest = f64::from(first) - f64::from(direction.preroll) - LONG_BEFORE * direction.rate.fps();
        for cue in direction.groups.iter().flat_map(|group| &group.cues) {
            let cause = match frames_of(cue) {
                Some(when) if when.high < earliest => "this cue is timed long before the first frame, so starts there",
                Some(when) if when.low > f64::from(last) => {
                    "this cue never starts, as it is timed after the last frame"
                }
                _ => continue,
            };
            let hint = format!("`when` counts as `frames` does, which is from {first} to {last}");
            self.diagnostics.push(Diagnostic::warning(cause).at(cue.place.clone()).hint(hint));
        }
    }
}
