//! A shot's groups.

use walla_base::{Place, did_you_mean, limits};
use walla_scene::PropRole;
use walla_sim::{Direction, Escape, GroupDirection, Layout};

use crate::casts::HEIGHTS;
use crate::cues::{Scope, given, is_on};
use crate::file::{EscapeTable, GroupTable, ShotFile};
use crate::resolver::Resolver;
use crate::shot::FURTHEST_FRAME;
use crate::values::At;
use crate::{CastPlan, Demands, PropPlan};

/// A group has no more cues than this, and a shot no more labels.
const MOST_CUES: usize = 10_000;

/// What a group needs of its cast.
#[derive(Clone, Debug)]
pub struct Casting {
    /// The cast's index in the shot.
    pub cast: usize,
    /// The tags that it chooses clips by, with where each was written.
    pub tags: Vec<(String, Place)>,
    /// What it asks of looks.
    pub demands: Demands,
    /// The same for each entry of its casting.
    pub cases: Vec<Demands>,
    /// Whether it has as many agents as the set turns out to have seats.
    pub fills_seats: bool,
    /// Whether it has no `place`, and stands in a square that was sized for people.
    pub is_unplaced: bool,
}

impl Resolver<'_> {
    /// Adds the groups to a direction, with all but what can name other groups or the camera.
    pub fn groups(
        &mut self,
        file: &ShotFile,
        casts: &[CastPlan],
        props: &[PropPlan],
        direction: &mut Direction,
    ) -> Vec<Casting> {
        let (mut castings, mut agents) = (Vec::new(), 0u64);
        for (index, table) in file.group.iter().enumerate() {
            let unnamed = if index == 0 { "group".to_owned() } else { format!("group{}", index + 1) };
            let (name, span) = table.name.as_ref().map_or((&unnamed, &table.span), |name| (&name.value, &name.span));
            self.require(!name.trim().is_empty(), span, "a group's name cannot be empty");
            let is_new = direction.groups.iter().all(|other| other.name != *name);
            self.require(is_new, span, format!("two groups are called {name:?}"));
            let count_span = table.count.as_ref().map_or(span, |count| &count.span);
            let mut counted = |count: u64| {
                self.keep(limits::AGENTS.check(agents.saturating_add(count)), count_span).map_or(0, |()| count as u32)
            };
            let count = table.count.as_ref().map(|count| counted(count.value));
            let cast = self.cast_of(table, casts);
            let group = self.group((name, count), table, cast.map(|cast| &casts[cast]), (props, direction));
            agents += u64::from(group.count);
            self.keep(limits::AGENTS.check(agents), count_span);
            let tags = table.tags.iter().map(|tag| self.mention(tag)).collect();
            let (demands, cases) = self.demands(table);
            castings.push(Casting {
                demands,
                cases,
                cast: cast.unwrap_or(0),
                tags,
                fills_seats: count.is_none() && matches!(group.layout, Layout::Seats(_)),
                is_unplaced: table.place.is_none(),
            });
            direction.groups.push(group);
        }
        castings
    }

    /// Gives the groups their formulas, their casting and their cues.
    pub fn cue_groups(&mut self, file: &ShotFile, direction: &mut Direction) {
        (direction.signals, direction.labels) = (self.signals(file), vec![Direction::ESCAPING.to_owned()]);
        for label in file.group.iter().flat_map(|group| &group.cue).filter_map(|cue| cue.label.as_ref()) {
            self.require(
                label.value != "any" && direction.labels.len() < MOST_CUES,
                &label.span,
                "this cannot be a label",
            );
            if !direction.labels.contains(label) {
                direction.labels.push(label.value.clone());
            }
        }
        let all_words = self.words.clone();
        for (index, table) in file.group.iter().enumerate() {
            // Another group's attribute would quietly select nobody here.
            let own = &direction.groups[index];
            let has = |name: &str| {
                own.attributes.iter().any(|plan| plan.name == name)
                    || table.attributes.keys().any(|key| key.value == name)
                    || matches!(own.layout, Layout::Formation { .. }) && ["row", "column"].contains(&name)
            };
            self.words = all_words.iter().filter(|word| has(&word.0)).cloned().collect();
            self.require(table.cue.len() <= MOST_CUES, &table.span, format!("a group has at most {MOST_CUES} cues"));
            let labels = table.cue.iter().map(|cue| cue.label.as_ref().map(|label| label.as_str())).collect();
            let scope = Scope { direction, file, labels, facing: direction.groups[index].facing };
            let cues: Vec<_> = table.cue.iter().take(MOST_CUES).map(|cue| self.cue(cue, &scope)).collect();
            if self.is_sound() {
                self.check_order(&cues);
            }
            if let Some(typed) = table.cue.iter().find_map(|cue| given(&cue.formation)) {
                self.require(
                    table.emit.is_none(),
                    &typed.span,
                    "those who `emit` one by one cannot keep a `formation`",
                );
            }
            let rides = |other: &At<GroupTable>| other.ride.as_deref() == Some(&direction.groups[index].name);
            for cue in table.cue.iter().filter(|cue| is_on(&cue.throw)) {
                self.goes_with(
                    &cue.throw,
                    "`throw` goes with a group that another rides",
                    file.group.iter().any(rides),
                );
            }
            let group = &mut direction.groups[index];
            group.attributes.extend(self.formulas(table));
            (group.cues, group.variants) =
                (cues, table.casting.iter().filter_map(|typed| self.variant(typed)).collect());
        }
        self.words = all_words;
    }

    fn cast_of(&mut self, table: &At<GroupTable>, casts: &[CastPlan]) -> Option<usize> {
        let names: Vec<_> = casts.iter().map(|cast| cast.name.as_str()).collect();
        let fault = match &table.cast {
            None if names.len() == 1 => return Some(0),
            None => self.sources.fault(&table.span, "this group does not say which `cast` plays it"),
            Some(name) if names.contains(&name.as_str()) => return names.iter().position(|each| **each == **name),
            Some(name) => self.sources.fault(&name.span, format!("no cast is called {:?}", name.value)),
        };
        let hint = match table.cast.as_ref().and_then(|name| did_you_mean(name, names.iter().copied())) {
            Some(hint) => hint,
            None if names.is_empty() => "add a table such as [cast.folk], with its `bodies` and `clips`".to_owned(),
            None => format!("the shot has {names:?}"),
        };
        self.diagnostics.push(fault.hint(hint));
        None
    }

    fn group(
        &mut self,
        (name, count): (&str, Option<u32>),
        table: &At<GroupTable>,
        cast: Option<&CastPlan>,
        (props, direction): (&[PropPlan], &Direction),
    ) -> GroupDirection {
        let span = table.place.as_ref().map_or(&table.span, |place| &place.span);
        let facing = table.facing.map(|point| self.point(point, &table.span));
        let aloft = self.aloft(table, &direction.groups);
        let count = count.or_else(|| Some(direction.groups[aloft.as_ref()?.carriers()?].count));
        let (layout, mut attributes) =
            if aloft.is_some() { (Layout::Aloft, Vec::new()) } else { self.layout(table, count, facing) };
        self.attributes(table, &layout, &mut attributes);
        let marks = if let Layout::Marks { marks, .. } = &layout { Some(marks.len() as u32) } else { None };
        if let Some((marks, count)) = marks.zip(count).filter(|(marks, count)| marks < count) {
            self.fault(span, format!("the place of {name:?} has room for only {marks} of its {count} agents"));
        }
        let is_scattered = matches!(layout, Layout::Scatter { .. });
        self.goes_with(&table.together, "`together` goes with a place that is a shape", is_scattered);
        let on = table.on.as_ref().and_then(|typed| {
            let prop = self.one_of(typed, "prop", &props.iter().map(|prop| prop.name.clone()).collect::<Vec<_>>())?;
            let cause = format!("to carry agents, {:?} needs role = \"platform\"", typed.value);
            self.require(props[prop].role == PropRole::Platform, &typed.span, cause).map(|()| prop)
        });
        let unaware = table.escape.as_ref().and_then(|own| own.unaware.clone());
        self.goes_with(&unaware, "`unaware` goes with the group's `ragdoll`", table.ragdoll.is_some());
        let height = self.drawn(&table.height, "height", HEIGHTS, self.space.metres_per_unit);
        GroupDirection {
            name: name.to_owned(),
            count: count.or(marks).unwrap_or(1),
            layout,
            aloft,
            spacing: table.place.as_ref().and_then(|place| self.length(&place.spacing, "spacing", 0.0..=100.0)),
            emit: self.drawn(&table.emit, "emit", -FURTHEST_FRAME..=FURTHEST_FRAME, 1.0),
            together: self.drawn(&table.together, "together", 1.0..=8.0, 1.0),
            on,
            facing,
            height: height.or(cast.and_then(|cast| cast.height)),
            roll_call: Default::default(),
            attributes,
            variants: Vec::new(),
            turning_radius: self.length(&table.turning_radius, "turning_radius", 0.0..=1000.0),
            escape: table
                .escape
                .as_ref()
                .map_or_else(Escape::default, |typed| self.escape(typed, direction.rate.fps())),
            ragdoll: self.ragdoll(&table.ragdoll, direction.rate),
            cues: Vec::new(),
            place: self.sources.place(span),
        }
    }

    fn escape(&mut self, table: &EscapeTable, fps: f64) -> Escape {
        let (usual, frames) = (Escape::default(), self.drawn(&table.margin, "margin", 1.0..=4.0 * fps, 1.0));
        Escape {
            margin: frames
                .map_or(usual.margin, |frames| walla_base::Spread { low: frames.low / fps, high: frames.high / fps }),
            dive: self.share(&table.dive, "dive").unwrap_or(usual.dive),
            unaware: self.share(&table.unaware, "unaware").unwrap_or(usual.unaware),
            scatter: self.length(&table.scatter, "scatter", 0.0..=50.0).unwrap_or(usual.scatter),
        }
    }
}
