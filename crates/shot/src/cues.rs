//! A group's cues.

use glam::Vec3;
use walla_base::Spread;
use walla_geom::Shape;
use walla_sim::{Action, Amount, CUED_NAMES, Cue, Direction, Gesture, Odds, Order, Pool, Seats, Target};

use crate::acting::ActingKeys;
use crate::file::{CueTable, ShotFile};
use crate::resolver::Resolver;
use crate::shot::FURTHEST_FRAME;
use crate::values::{self, At, Choice, Drawn, Formula, Maybe, PathOrName, Point, Roam, Share, TrueOrName};

/// What a speed can be. Anything slower is most likely in metres, in a shot that is not. Metres a second.
const SPEEDS: std::ops::RangeInclusive<f64> = 0.05..=50.0;
/// How far people stray as they wander, and how far they flee, unless the cue says. Metres.
const WANDER_RADIUS: f32 = 10.0;
const FLEE_DISTANCE: f32 = 20.0;
/// How long they stand between strolls, and at the head of a queue. Seconds.
const PAUSE: (f64, f64) = (0.0, 3.0);
const SERVE: (f64, f64) = (2.0, 4.0);
const VERBS: &str =
    "`go_to`, `go_along`, `follow`, `wander`, `flock`, `queue`, `flee`, `idle`, `sit`, `play` and `remove`";

/// What a cue can name.
pub(crate) struct Scope<'a> {
    pub direction: &'a Direction,
    pub file: &'a ShotFile,
    /// The label of each of its group's cues.
    pub labels: Vec<Option<&'a str>>,
    pub facing: Option<Vec3>,
}

pub(crate) fn is_on(key: &Maybe<bool>) -> bool {
    key.as_ref().is_some_and(|key| key.value)
}

/// The key, unless it is `false`.
pub(crate) fn given(key: &Maybe<TrueOrName>) -> Option<&At<TrueOrName>> {
    key.as_ref().filter(|key| !matches!(key.value, TrueOrName::True(false)))
}

impl Resolver<'_> {
    pub fn cue(&mut self, table: &At<CueTable>, scope: &Scope) -> Cue {
        let pool = table.play.as_ref().and_then(|names| self.pool(table, names));
        let (whole, gesture) = match &table.joints {
            Some(joints) => {
                let parts = self.mentions(Some(joints));
                (None, pool.map(|pool| Gesture { pool, parts, mask: Vec::new() }))
            }
            None => (pool, None),
        };
        let action = self.action(table, whole, scope).unwrap_or(Action::Idle);
        self.check_keys(table);
        let order = match given(&table.formation).map(|typed| (typed, &typed.value)) {
            Some((typed, TrueOrName::Name(figure))) => {
                Order::Formation(self.ranks(&typed.with(figure.clone()), &table.columns))
            }
            Some(_) => Order::Formation(None),
            None if is_on(&table.flock) => Order::Flock,
            None => Order::Loose,
        };
        let jump = |resolver: &mut Self, typed: &At<Choice>| {
            let names = resolver.choice(typed)?.0.into_iter();
            names
                .map(|(label, weight)| Some((resolver.labelled(&typed.with(label), scope)?[0], weight)))
                .collect::<Option<_>>()
        };
        let facing = table.facing.as_ref().map(|point| self.point(point.value, &point.span));
        let gaze = table
            .look_at
            .as_ref()
            .and_then(|typed| self.gaze(scope.file, scope.direction.rate, typed, &table.look_delay));
        self.inputs.update(format!("{:?}", gaze.as_ref().map(|gaze| &gaze.target)).as_bytes());
        let acting = self.acting(
            scope.file,
            ActingKeys { face: &table.face, hands: &table.hands, stance: &table.stance, cycles: &table.cycles },
        );
        self.inputs.update(format!("{:?}", acting.faces).as_bytes());
        Cue {
            acting,
            ragdoll: self.ragdoll(&table.ragdoll, scope.direction.rate),
            throws: is_on(&table.throw),
            when: table.when.as_ref().map(|when| self.trigger(when, scope)),
            only: table.r#where.as_ref().and_then(|typed| self.expression(typed, &CUED_NAMES)),
            label: table
                .label
                .as_ref()
                .and_then(|label| scope.direction.labels.iter().position(|each| *each == label.value))
                .map(|at| at as u16),
            then: Odds(table.then.as_ref().and_then(|typed| jump(self, typed)).unwrap_or_default()),
            duration: self.frames_drawn(&table.duration, "duration"),
            speed: table
                .speed
                .as_ref()
                .and_then(|typed| self.amount(typed, "speed", SPEEDS, self.space.metres_per_unit)),
            arrive: self.drawn(&table.arrive, "arrive", -FURTHEST_FRAME..=FURTHEST_FRAME, 1.0),
            order,
            spacing: self.length(&table.spacing, "spacing", 0.3..=100.0),
            facing: facing.or(scope.facing.filter(|_| action == Action::Idle)),
            gesture,
            look_at: gaze,
            signal: table
                .signal
                .as_ref()
                .and_then(|name| scope.direction.signals.iter().position(|each| each.name == name.value)),
            place: self.sources.place(&table.span),
            action,
        }
    }

    fn frames_drawn(&mut self, typed: &Maybe<Drawn>, key: &str) -> Option<Spread> {
        self.drawn(typed, key, 0.0..=FURTHEST_FRAME, 1.0)
    }

    /// Whether a name is that of a region along a curve.
    fn is_curve(&self, name: &str) -> bool {
        self.regions.iter().any(|region| region.name == name && matches!(region.shape, Shape::Strip(..)))
    }

    /// Reports the keys that have no meaning beside the cue's others.
    fn check_keys(&mut self, table: &CueTable) {
        let is_path =
            table.follow.as_deref().is_some_and(|own| !matches!(own, PathOrName::Name(name) if !self.is_curve(name)));
        let plays = table.play.is_some();
        let (has_end, roams) = (table.go_to.is_some() || is_path, table.wander.is_some() || is_on(&table.flock));
        let goes = has_end || roams || table.go_along.is_some() || table.follow.is_some() || table.flee.is_some();
        let (is_named, sits) = (matches!(table.formation.as_deref(), Some(TrueOrName::Name(_))), table.sit.is_some());
        self.goes_with(
            &table.within,
            "`within` goes with `go_to` or `flee`",
            table.go_to.is_some() || table.flee.is_some(),
        );
        let is_loose = given(&table.formation).is_none();
        self.goes_with(&table.within, "a `formation` ends with its middle on the goal, and has no `within`", is_loose);
        self.goes_with(&table.speed, "`speed` goes with a cue that travels", goes || table.queue.is_some() || sits);
        self.goes_with(&table.width, "`width` goes with `follow`", table.follow.is_some());
        self.goes_with(&table.pause, "`pause` goes with `wander`", roams);
        self.goes_with(&table.serve, "`serve` goes with `queue`", table.queue.is_some());
        self.goes_with(&table.arrive, "`arrive` goes with `go_to` or a path to `follow`", has_end);
        self.goes_with(
            &table.facing,
            "`facing` goes with `idle`, `go_to` or a path to `follow`",
            is_on(&table.idle) || has_end,
        );
        self.goes_with(&table.columns, "`columns` goes with a named `formation`", is_named);
        let in_line = is_named || table.queue.is_some() || table.follow.is_some() && !is_path;
        self.goes_with(&table.spacing, "`spacing` goes with a named `formation`, a `queue` or a leader", in_line);
        let marches = is_loose || (has_end || table.go_along.is_some()) && !is_on(&table.flock);
        self.goes_with(
            &table.formation,
            "`formation` goes with `go_to`, `go_along` or a path to `follow`, and not with `flock`",
            marches,
        );
        self.goes_with(&table.look_delay, "`look_delay` goes with `look_at`", table.look_at.is_some());
        self.goes_with(&table.joints, "`joints` goes with `play`", plays);
        self.goes_with(&table.r#loop, "`loop` goes with `play`", plays);
        self.goes_with(&table.mirror, "`mirror` goes with `play`", plays);
        self.goes_with(&table.rate, "`rate` goes with `play`", plays);
        self.goes_with(&table.phase, "`phase` goes with `play`", plays);
    }

    fn action(&mut self, table: &At<CueTable>, pool: Option<Pool>, scope: &Scope) -> Option<Action> {
        let wander = table.wander.as_ref().filter(|typed| !matches!(typed.value, Roam::True(false)));
        let travels = [
            table.go_to.is_some(),
            table.go_along.is_some(),
            table.follow.is_some(),
            wander.is_some(),
            table.flee.is_some(),
        ];
        let plays = table.play.is_some() && table.joints.is_none();
        let others =
            [table.queue.is_some(), is_on(&table.idle), given(&table.sit).is_some(), plays, is_on(&table.remove)];
        let flocks = is_on(&table.flock) && !travels.contains(&true);
        let verbs = travels.into_iter().chain(others).chain([flocks]).filter(|&given| given).count();
        let acts = table.face.is_some() || table.hands.is_some() || table.stance.is_some() || !table.cycles.is_empty();
        let has_aside = acts
            || table.ragdoll.is_some()
            || table.throw.is_some()
            || table.play.is_some()
            || table.look_at.is_some()
            || table.signal.is_some()
            || table.then.is_some();
        if verbs > 1 || verbs == 0 && !has_aside {
            let fault = self.sources.fault(&table.span, format!("a cue has one of {VERBS}"));
            let hint =
                if plays { "to play over another action, name the `joints`" } else { "write a cue for each action" };
            self.diagnostics.push(if verbs > 1 { fault.hint(hint) } else { fault });
            return None;
        }
        let (within, width) =
            (self.length(&table.within, "within", 0.0..=10_000.0), self.length(&table.width, "width", 0.0..=10_000.0));
        let seconds = |(low, high): (f64, f64)| Spread {
            low: low * scope.direction.rate.fps(),
            high: high * scope.direction.rate.fps(),
        };
        Some(if let Some(goal) = &table.go_to {
            Action::GoTo { goal: self.point(goal.value, &goal.span), within: within.unwrap_or(0.0) }
        } else if let Some(At { value: Point::Plain(typed), span }) = &table.go_along {
            let direction = (self.space.upright() * Vec3::from(*typed)).with_y(0.0).try_normalize();
            self.require(direction.is_some(), span, "`go_along` needs a direction along the ground")?;
            Action::GoAlong(direction?)
        } else if let Some(typed) = &table.follow {
            match &typed.value {
                PathOrName::Path(points) => {
                    Action::Follow { path: self.path(&typed.with(points.clone()))?, width: width.unwrap_or(0.0) }
                }
                PathOrName::Name(name) if self.is_curve(name) => {
                    let Shape::Strip(path, own) = self.named_region(&typed.with(name.clone()))?.shape else {
                        return None;
                    };
                    Action::Follow { path, width: width.unwrap_or(own) }
                }
                PathOrName::Name(name) => Action::Trail {
                    leader: self.agents(&typed.with(name.clone()), scope, &[])?,
                    width: width.unwrap_or(0.0),
                },
            }
        } else if wander.is_some() || flocks {
            let (region, radius) = match wander.map(|typed| (typed, &typed.value)) {
                Some((typed, Roam::Region(name))) => (Some(self.named_region(&typed.with(name.clone()))?), 0.0),
                Some((typed, &Roam::Radius(radius))) => {
                    (None, self.length(&Some(typed.with(radius)), "wander", 1.0..=10_000.0)?)
                }
                _ => (None, WANDER_RADIUS * if is_on(&table.flock) { 4.0 } else { 1.0 }),
            };
            let usual = if is_on(&table.flock) { Spread::exactly(0.0) } else { seconds(PAUSE) };
            Action::Wander { region, radius, pause: self.frames_drawn(&table.pause, "pause").unwrap_or(usual) }
        } else if let Some(line) = &table.queue {
            Action::Queue {
                line: self.path(line)?,
                serve: self.frames_drawn(&table.serve, "serve").unwrap_or(seconds(SERVE)),
            }
        } else if let Some(from) = &table.flee {
            Action::Flee { from: self.cued_target(from, scope)?, distance: within.unwrap_or(FLEE_DISTANCE) }
        } else if let Some(typed) = given(&table.sit) {
            let TrueOrName::Name(objects) = &typed.value else { return Some(Action::Sit(None)) };
            Action::Sit(Some(Seats {
                objects: objects.clone(),
                place: self.sources.place(&typed.span),
                within: None,
                found: Vec::new(),
            }))
        } else if plays {
            Action::Play(pool?)
        } else {
            [(&table.idle, Action::Idle), (&table.remove, Action::Remove)]
                .into_iter()
                .find(|each| is_on(each.0))
                .map_or(Action::None, |each| each.1)
        })
    }

    pub fn choice(&mut self, typed: &At<Choice>) -> Option<Odds<String>> {
        let all = match &typed.value {
            Choice::Even(names) => typed.with(names.clone()).each().into_iter().map(|name| (name.value, 1.0)).collect(),
            Choice::Weighted(all) => all.iter().map(|(name, &weight)| (name.clone(), weight)).collect(),
        };
        self.odds(all, &typed.span)
    }

    fn pool(&mut self, table: &CueTable, names: &At<Choice>) -> Option<Pool> {
        let looped = is_on(&table.r#loop);
        Some(Pool {
            place: self.sources.place(&names.span),
            clips: Odds(Vec::new()),
            mirrored: self.share(&table.mirror, "mirror").unwrap_or(0.0),
            rate: self.drawn(&table.rate, "rate", 0.05..=20.0, 1.0).unwrap_or(Spread::exactly(1.0)),
            phase: self
                .drawn(&table.phase, "phase", 0.0..=1.0, 1.0)
                .unwrap_or(Spread { low: 0.0, high: f64::from(looped) }),
            looped,
            names: self.choice(names)?,
        })
    }

    pub fn share(&mut self, typed: &Maybe<Share>, key: &str) -> Option<f32> {
        let share = typed.as_ref().map(|typed| match typed.value {
            Share::All(all) => typed.with(f32::from(all)),
            Share::Some(share) => typed.with(share),
        });
        self.number(&share, key, 0.0..=1.0)
    }

    /// Keys may go down to 0, whatever `range` says.
    pub fn amount(
        &mut self,
        typed: &At<Formula>,
        key: &str,
        range: std::ops::RangeInclusive<f64>,
        unit: f64,
    ) -> Option<Amount> {
        match &typed.value {
            Formula::Drawn(drawn) => self.drawn(&Some(typed.with(*drawn)), key, range, unit).map(Amount::Drawn),
            Formula::Keyed(keys) => {
                for &(_, value) in &keys.keys {
                    self.drawn(&Some(typed.with(Drawn::Exactly(value.into()))), key, 0.0..=*range.end(), unit)?;
                }
                self.keyed(keys, &typed.span, |value| value * unit as f32).map(Amount::Keyed)
            }
            Formula::Expression(text) => {
                Some(Amount::Formula(self.expression(&typed.with(text.clone()), &CUED_NAMES)?, unit as f32))
            }
        }
    }

    /// The cues of the group that have a label.
    pub fn labelled(&mut self, label: &At<String>, scope: &Scope) -> Option<Vec<usize>> {
        self.one_of(
            label,
            "label of this group",
            &scope.labels.iter().flatten().map(|&each| each.to_owned()).collect::<Vec<_>>(),
        )?;
        Some((0..scope.labels.len()).filter(|&at| scope.labels[at] == Some(label)).collect())
    }

    pub fn cued_target(&mut self, typed: &At<values::Target>, scope: &Scope) -> Option<Target> {
        let name = match &typed.value {
            values::Target::Point(point) => {
                return Some(Target::Point(self.moving(&Some(typed.with(point.clone())), Vec3::ZERO)));
            }
            values::Target::Named(name) => typed.with(name.clone()),
        };
        let keys = match self.prop_paths.iter().find(|prop| prop.0 == name.value) {
            Some((_, path)) => path.position.clone(),
            None if name.value == "camera" => self.camera_as_target(&typed.span)?,
            None => {
                let props: Vec<_> = self.prop_paths.iter().map(|prop| prop.0.clone()).collect();
                return self.agents(
                    &name,
                    scope,
                    &props.iter().map(String::as_str).chain(["camera"]).collect::<Vec<_>>(),
                );
            }
        };
        self.inputs.update(format!("{keys:?}").as_bytes());
        Some(Target::Point(keys))
    }

    /// A group or an agent. `others` are the other names that would have done.
    fn agents(&mut self, name: &At<String>, scope: &Scope, others: &[&str]) -> Option<Target> {
        let groups = &scope.direction.groups;
        let group = |name: &str| groups.iter().position(|group| group.name == name);
        let agent = name.rsplit_once('_').and_then(|(name, index)| Some((group(name)?, index.parse::<u32>().ok()?)));
        match (group(name), agent) {
            (Some(group), _) => Some(Target::Group(group)),
            (None, Some((group, index))) => {
                let cause =
                    format!("{:?} has only {} agents, numbered from 0", groups[group].name, groups[group].count);
                self.require(index < groups[group].count, &name.span, cause).map(|()| Target::Agent(group, index))
            }
            (None, None) => {
                let names = groups.iter().map(|group| group.name.as_str()).chain(others.iter().copied());
                let kind = if others.is_empty() { "group or agent" } else { "prop, group or agent" };
                self.one_of(name, kind, &names.map(str::to_owned).collect::<Vec<_>>()).and(None)
            }
        }
    }
}
