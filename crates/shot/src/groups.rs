//! A shot's groups and their cues.

use glam::Vec3;
use walla_anim::ClipId;
use walla_base::{Diagnostic, Place, Spread, limits, nearest_name};
use walla_sim::{Action, Amount, Cue, Direction, GroupDirection};

use crate::CastPlan;
use crate::casts::HEIGHTS;
use crate::file::{CueTable, GroupTable, ShotFile};
use crate::shot::{FURTHEST_FRAME, Resolver};
use crate::values::{At, Drawn, DrawnOrKeyed, Point, Share};

/// The least distance between agents as they are placed, unless the shot says. Metres.
const SPACING: f32 = 0.55;
/// Each agent's room in a group that has no box. Square metres.
const EASY_AREA: f32 = 2.0;
/// A cue this long before the simulation starts was counted from some other frame. Seconds.
const LONG_BEFORE: f64 = 5.0;
/// What a speed can be. Anything slower is most likely in metres, in a shot that is not. Metres a second.
const SPEEDS: std::ops::RangeInclusive<f64> = 0.05..=50.0;

/// A clip that a cue names.
#[derive(Clone, Debug)]
pub struct PlayedClip {
    /// The cue's index in its group.
    pub cue: usize,
    /// The clip's name.
    pub name: String,
    /// Where it was written.
    pub place: Place,
}

/// What a group needs of its cast.
#[derive(Clone, Debug)]
pub struct Casting {
    /// The cast's index in the shot.
    pub cast: usize,
    /// The tags that it chooses clips by, with where each was written.
    pub tags: Vec<(String, Place)>,
    /// The clips that its cues play.
    pub plays: Vec<PlayedClip>,
}

impl Resolver<'_> {
    pub fn groups(&mut self, file: &ShotFile, casts: &[CastPlan]) -> (Vec<GroupDirection>, Vec<Casting>) {
        let (mut groups, mut castings, mut agents) = (Vec::<GroupDirection>::new(), Vec::new(), 0u64);
        for (index, table) in file.group.iter().enumerate() {
            let unnamed = if index == 0 { "group".to_owned() } else { format!("group{}", index + 1) };
            let (name, span) = table.name.as_ref().map_or((&unnamed, &table.span), |name| (&name.value, &name.span));
            self.require(!name.trim().is_empty(), span, "a group's name cannot be empty");
            self.require(
                groups.iter().all(|other| other.name != *name),
                span,
                format!("two groups are called {name:?}"),
            );
            let count = table.count.as_ref().map_or(1, |count| count.value);
            agents = agents.saturating_add(count);
            let counted =
                self.keep(limits::AGENTS.check(agents), table.count.as_ref().map_or(span, |count| &count.span));
            let Some(cast) = self.cast_of(table, casts) else { continue };
            groups.push(self.group(name, counted.map_or(0, |()| count as u32), table, &casts[cast]));
            let played = |(cue, typed): (usize, &At<CueTable>)| {
                typed.play.as_ref().map(|name| PlayedClip {
                    cue,
                    name: name.value.clone(),
                    place: self.sources.place(&name.span),
                })
            };
            let tags = table.tags.iter().map(|tag| (tag.value.clone(), self.sources.place(&tag.span))).collect();
            castings.push(Casting { cast, tags, plays: table.cue.iter().enumerate().filter_map(played).collect() });
        }
        (groups, castings)
    }

    /// Warns of cues that are timed outside the shot.
    pub fn check_cue_frames(&mut self, direction: &Direction) {
        let (first, last) = (direction.frames.first, direction.frames.last);
        let earliest = f64::from(first) - f64::from(direction.preroll) - LONG_BEFORE * direction.rate.fps();
        for cue in direction.groups.iter().flat_map(|group| &group.cues) {
            let cause = match cue.when {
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

    fn cast_of(&mut self, table: &At<GroupTable>, casts: &[CastPlan]) -> Option<usize> {
        let names: Vec<_> = casts.iter().map(|cast| cast.name.as_str()).collect();
        let fault = match &table.cast {
            None if names.len() == 1 => return Some(0),
            None => self.sources.fault(&table.span, "this group does not say which `cast` plays it"),
            Some(name) if names.contains(&name.as_str()) => return names.iter().position(|each| **each == **name),
            Some(name) => self.sources.fault(&name.span, format!("no cast is called {:?}", name.value)),
        };
        let hint = match table.cast.as_ref().and_then(|name| nearest_name(name, names.iter().copied())) {
            Some(near) => format!("did you mean {near:?}?"),
            None if names.is_empty() => "add a table such as [cast.folk], with its `bodies` and `clips`".to_owned(),
            None => format!("the shot has {names:?}"),
        };
        self.diagnostics.push(fault.hint(hint));
        None
    }

    fn group(&mut self, name: &str, count: u32, table: &At<GroupTable>, cast: &CastPlan) -> GroupDirection {
        let span = table.place.as_ref().map_or(&table.span, |place| &place.span);
        let half = Vec3::new(0.5, 0.0, 0.5) * (count.saturating_sub(1) as f32 * EASY_AREA).sqrt();
        let corners = table.place.as_ref().and_then(|place| place.r#box);
        let facing = table.facing.map(|point| self.point(point, &table.span));
        let cues: Vec<_> = table.cue.iter().map(|cue| self.cue(cue, facing)).collect();
        for pair in cues.windows(2) {
            let is_endless =
                matches!(pair[0].action, Action::Idle { .. } | Action::GoAlong { .. }) && pair[0].duration.is_none();
            if is_endless && pair[1].when.is_none() {
                let warning = Diagnostic::warning("this cue never starts, as the one before it never ends");
                self.diagnostics
                    .push(warning.at(pair[1].place.clone()).hint("give it a `when`, or that one a `duration`"));
            }
        }
        let timed: Vec<_> = cues.iter().filter_map(|cue| Some((cue.when?, &cue.place))).collect();
        for pair in timed.windows(2).filter(|pair| pair[1].0.high <= pair[0].0.low) {
            let cause = format!("this cue is lost, as a later one in the list is due by frame {}", pair[1].0.high);
            let warning = Diagnostic::warning(cause).at(pair[0].1.clone());
            self.diagnostics.push(warning.hint("list cues in the order of their frames"));
        }
        GroupDirection {
            name: name.to_owned(),
            count,
            area: corners.map_or([-half, half], |corners| corners.map(|corner| self.point(corner, span))),
            spacing: table
                .place
                .as_ref()
                .and_then(|place| self.length(&place.spacing, "spacing", 0.0..=100.0))
                .unwrap_or(SPACING),
            facing,
            height: self.drawn(&table.height, "height", HEIGHTS, self.space.metres_per_unit).or(cast.height),
            palettes: cast.palettes.iter().map(|(palette, _)| palette.clone()).collect(),
            cues,
            place: self.sources.place(span),
        }
    }

    fn cue(&mut self, table: &At<CueTable>, group_facing: Option<Vec3>) -> Cue {
        let (goes, is_idle) =
            (table.go_to.is_some() || table.go_along.is_some(), table.idle.as_ref().is_some_and(|idle| idle.value));
        let verbs = [table.go_to.is_some(), table.go_along.is_some(), is_idle, table.play.is_some()];
        let cause = "a cue has one of `go_to`, `go_along`, `idle = true` and `play`";
        self.require(verbs.iter().filter(|&&given| given).count() == 1, &table.span, cause);
        let strays = [
            ("`within` goes with `go_to`", table.within.as_ref().map(|it| &it.span), table.go_to.is_some()),
            ("`speed` goes with `go_to` or `go_along`", table.speed.as_ref().map(|it| &it.span), goes),
            ("`facing` goes with `idle`", table.facing.as_ref().map(|it| &it.span), is_idle),
            ("`mirror` goes with `play`", table.mirror.as_ref().map(|it| &it.span), table.play.is_some()),
            ("`rate` goes with `play`", table.rate.as_ref().map(|it| &it.span), table.play.is_some()),
        ];
        for (cause, span, belongs) in strays {
            span.and_then(|span| self.require(belongs, span, cause));
        }
        let frame = table.when.as_ref().and_then(|when| {
            self.require(
                when.frame.is_some(),
                &table.span,
                "a `when` is written { frame = N } or { frame = [low, high] }",
            )?;
            self.drawn(&when.frame, "frame", -FURTHEST_FRAME..=FURTHEST_FRAME, 1.0)
        });
        Cue {
            when: frame,
            duration: self.drawn(&table.duration, "duration", 0.0..=FURTHEST_FRAME, 1.0),
            action: self.action(table, group_facing),
            place: self.sources.place(&table.span),
        }
    }

    fn action(&mut self, table: &At<CueTable>, group_facing: Option<Vec3>) -> Action {
        let speed = table.speed.as_ref().and_then(|typed| self.speed(typed));
        if let Some(goal) = table.go_to {
            let within = self.length(&table.within, "within", 0.0..=10_000.0).unwrap_or(0.0);
            Action::GoTo { goal: self.point(goal, &table.span), within, speed }
        } else if let Some(At { value: Point::Plain(typed), span }) = &table.go_along {
            let direction = (self.space.upright() * Vec3::from(*typed)).with_y(0.0).try_normalize();
            self.require(direction.is_some(), span, "`go_along` needs a direction along the ground");
            Action::GoAlong { direction: direction.unwrap_or(Vec3::Z), speed }
        } else if table.play.is_some() {
            let share = table.mirror.as_ref().map(|typed| At {
                value: match typed.value {
                    Share::All(all) => f32::from(all),
                    Share::Some(share) => share,
                },
                span: typed.span.clone(),
            });
            Action::Play {
                clip: ClipId::default(),
                mirrored: self.number(&share, "mirror", 0.0..=1.0).unwrap_or(0.0),
                rate: self.drawn(&table.rate, "rate", 0.05..=20.0, 1.0).unwrap_or(Spread::exactly(1.0)),
            }
        } else {
            Action::Idle {
                facing: table.facing.as_ref().map(|point| self.point(point.value, &point.span)).or(group_facing),
            }
        }
    }

    fn speed(&mut self, typed: &At<DrawnOrKeyed>) -> Option<Amount> {
        let (unit, at) = (self.space.metres_per_unit, |value: Drawn| Some(At { value, span: typed.span.clone() }));
        match &typed.value {
            DrawnOrKeyed::Drawn(drawn) => self.drawn(&at(*drawn), "speed", SPEEDS, unit).map(Amount::Drawn),
            DrawnOrKeyed::Keyed(keys) => {
                for &(_, speed) in &keys.keys {
                    self.drawn(&at(Drawn::Exactly(speed.into())), "speed", 0.0..=*SPEEDS.end(), unit)?;
                }
                self.keyed(keys, &typed.span, |speed| speed * unit as f32).map(Amount::Keyed)
            }
        }
    }
}
