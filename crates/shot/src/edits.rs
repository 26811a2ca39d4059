//! A shot's edits, and the look-ats that they share with cues.

use glam::{Vec2, Vec3};
use serde_json::{Value, json};
use walla_base::{Diagnostic, FrameRange, FrameRate, Spread};
use walla_crowd::{Gaze, Target as Aimed};
use walla_edit::{Area, Edit, Recast, Selector, Setting, Swap};

use crate::acting::ActingKeys;
use crate::file::{EditTable, ShotFile};
use crate::resolver::Resolver;
use crate::values::{At, Drawn, Maybe, Scalar, Target};

/// The latest that an agent looks, unless the shot says. Seconds.
const LOOK_DELAY: f64 = 0.4;
/// The longest delay of an edit, or of a look. Frames.
const LONGEST_DELAY: f64 = 100_000.0;

impl Resolver<'_> {
    /// A look-at, from its target and its delay in frames.
    pub fn gaze(&mut self, file: &ShotFile, rate: FrameRate, typed: &At<Target>, delay: &Maybe<Drawn>) -> Option<Gaze> {
        let delay = self.drawn(delay, "look_delay", 0.0..=LONGEST_DELAY, 1.0);
        let target = match &typed.value {
            Target::Point(point) => {
                Aimed::Point(self.moving(&Some(At { value: point.clone(), span: typed.span.clone() }), Vec3::ZERO))
            }
            Target::Named(name) => match self.prop_paths.iter().position(|(own, _)| own == name) {
                Some(index) => Aimed::Prop(index, self.prop_paths[index].1.clone()),
                None if name == "camera" => {
                    let table = file
                        .camera
                        .as_ref()
                        .filter(|it| it.position.is_some() || it.file.is_some() || it.mount.is_some());
                    self.require(table.is_some(), &typed.span, "to be looked at, the camera needs its `position`")?;
                    Aimed::Point(self.camera_as_target(&typed.span)?)
                }
                None => Aimed::Agent(name.clone()),
            },
        };
        let delay = delay.unwrap_or(Spread { low: 0.0, high: LOOK_DELAY * rate.fps() });
        Some(Gaze { target, delay, place: self.sources.place(&typed.span) })
    }

    pub fn edits(&mut self, file: &ShotFile, rate: FrameRate, frames: FrameRange) -> Vec<Edit> {
        file.edit.iter().map(|table| self.edit(file, (rate, frames), table)).collect()
    }

    fn edit(&mut self, file: &ShotFile, (rate, shot): (FrameRate, FrameRange), table: &At<EditTable>) -> Edit {
        let reach = f64::from(shot.first) - LONGEST_DELAY..=f64::from(shot.last) + LONGEST_DELAY;
        let frames = table.frames.as_ref().map(|it| At { value: Drawn::Between(it.value), span: it.span.clone() });
        let point = |this: &mut Self, typed: &At<_>| this.point(typed.value, &typed.span);
        let edit = Edit {
            selector: self.selector(file, table),
            recast: self.recast(table),
            at: self.number(&table.at, "at", reach.clone()),
            frames: self.drawn(&frames, "frames", reach, 1.0).map(|both| [both.low, both.high]),
            duplicate: table.duplicate.as_ref().and_then(|name| {
                self.require(!name.trim().is_empty(), &name.span, "a group's name cannot be empty")?;
                Some(name.value.clone())
            }),
            remove: table.remove.unwrap_or(false),
            delay: self.drawn(&table.delay, "delay", -LONGEST_DELAY..=LONGEST_DELAY, 1.0),
            retime: self.drawn(&table.retime, "retime", 0.2..=5.0, 1.0),
            play: table.play.as_ref().map(|name| self.swap(name, table)),
            path: table.path.as_ref().and_then(|typed| {
                let is_joined = table.at.is_some() || table.frames.is_some();
                (is_joined && !typed.is_empty() || self.path(typed).is_some()).then_some(())?;
                Some(typed.iter().map(|&point| self.point(point, &typed.span)).collect())
            }),
            turn: self
                .drawn(&table.turn, "turn", -3600.0..=3600.0, 1.0)
                .map(|turn| Spread { low: turn.low.to_radians(), high: turn.high.to_radians() }),
            offset: table.r#move.as_ref().map(|typed| point(self, typed)),
            gaze: table.look_at.as_ref().and_then(|typed| self.gaze(file, rate, typed, &table.look_delay)),
            acting: self.acting(
                file,
                ActingKeys { face: &table.face, hands: &table.hands, stance: &None, cycles: &table.cycles },
            ),
            animating: self.animating(table),
            ragdoll: self.ragdoll(&table.ragdoll, rate),
            place: self.sources.place(&table.span),
        };
        self.check_edit(table, &edit, shot);
        self.check_timing(table, &edit);
        edit
    }

    fn check_edit(&mut self, table: &At<EditTable>, edit: &Edit, shot: FrameRange) {
        let has_joints = [&table.play, &table.hero, &table.hold].iter().any(|it| it.is_some())
            || table.pose.is_some()
            || table.add.is_some();
        let strays = [
            ("`mirror` goes with `play`", table.mirror.as_ref().map(|it| &it.span), table.play.is_some()),
            (
                "`joints` goes with `play`, `hero`, `pose`, `add` or `hold`",
                table.joints.as_ref().map(|it| &it.span),
                has_joints,
            ),
            ("`rate` goes with `play`", table.rate.as_ref().map(|it| &it.span), table.play.is_some()),
            ("`look_delay` goes with `look_at`", table.look_delay.as_ref().map(|it| &it.span), table.look_at.is_some()),
        ];
        for (cause, span, belongs) in strays {
            span.and_then(|span| self.require(belongs, span, cause));
        }
        // A key that was refused has had its own message.
        if self.is_sound() && edit.verbs().is_empty() && table.remove.is_none() {
            let hint = "give it `move`, `turn`, `remove`, `duplicate`, `delay`, `retime`, `path`, `play`, `recast`, \
                        `look_at`, `face`, `hands`, `cycles`, `hero`, `pose`, `add`, `sculpt`, `ragdoll` or `hold`";
            self.diagnostics.push(self.sources.fault(&table.span, "this edit does nothing").hint(hint));
        }
        let is_early = edit.frames.is_some_and(|[_, last]| last < f64::from(shot.first));
        if is_early || edit.start().is_some_and(|start| start > f64::from(shot.last)) {
            let warning = Diagnostic::warning("this edit is timed outside the shot").at(edit.place.clone());
            self.diagnostics.push(warning.hint(format!("the shot has frames {}-{}", shot.first, shot.last)));
        }
    }

    /// Doubts an `at` or `frames` that does less than it seems to.
    fn check_timing(&mut self, table: &EditTable, edit: &Edit) {
        let (verbs, selects_then) = (edit.verbs(), !edit.selector.areas.is_empty());
        let has_only = |some: &[&str]| !verbs.is_empty() && verbs.iter().all(|verb| some.contains(verb));
        let (span, cause, hint) = match (&table.at, &table.frames) {
            (_, Some(frames)) if edit.remove && has_only(&["duplicate", "remove"]) => {
                (&frames.span, "those who are removed do not come back after these frames", "write the first as `at`")
            }
            (at, frames) if !selects_then && has_only(&["recast"]) => {
                let Some(span) = at.as_ref().map(|at| &at.span).or(frames.as_ref().map(|all| &all.span)) else {
                    return;
                };
                (span, "a recast holds for the whole shot", "to change a look partway, `duplicate` and `remove`")
            }
            (_, Some(frames)) if has_only(&["duplicate", "delay"]) => (
                &frames.span,
                "this edit holds for the whole shot, whatever its `frames`",
                "`retime` holds someone back over some frames",
            ),
            (Some(at), None) if !selects_then && has_only(&["duplicate", "delay", "move"]) => (
                &at.span,
                "this edit holds for the whole shot, whatever its `at`",
                "`move` eases in over `frames`, and `retime` holds someone back over them",
            ),
            _ => return,
        };
        self.diagnostics.push(Diagnostic::warning(cause).at(self.sources.place(span)).hint(hint));
    }

    fn recast(&mut self, table: &EditTable) -> Option<Recast> {
        let palettes = table.colors.iter().map(|(material, colors)| self.palette(material, colors)).collect();
        let mut recast = Recast { palettes, ..Recast::default() };
        for (key, typed) in &table.recast {
            let place = self.sources.place(&typed.span);
            match (key.as_str(), &typed.value) {
                ("height", &Scalar::Number(height)) => {
                    let heights = *crate::casts::HEIGHTS.start() as f32..=*crate::casts::HEIGHTS.end() as f32;
                    recast.height = self.length(&Some(typed.with(height)), "height", heights);
                }
                ("blend", &Scalar::Number(share)) => {
                    recast.blend = self.number(&Some(typed.with(share)), "blend", 0.0..=1.0)
                }
                ("height" | "blend", _) => self.fault(&typed.span, "this has to be a number"),
                (_, Scalar::Text(name)) => {
                    recast.settings.push((key.value.clone(), Setting::Name(name.clone()), place))
                }
                (_, &Scalar::Number(value)) => recast.settings.push((key.value.clone(), Setting::Number(value), place)),
                (_, Scalar::Truth(_)) => self.fault(&typed.span, "this has to be a name or a number"),
            }
        }
        (!table.recast.is_empty() || !table.colors.is_empty()).then_some(recast)
    }

    fn swap(&mut self, name: &At<String>, table: &EditTable) -> Swap {
        Swap {
            clip: name.value.clone(),
            place: self.sources.place(&name.span),
            joints: self.mentions(table.joints.as_ref()),
            mirrored: self.share(&table.mirror, "mirror").unwrap_or(0.0),
            rate: self.drawn(&table.rate, "rate", 0.05..=20.0, 1.0),
        }
    }

    fn selector(&mut self, file: &ShotFile, table: &At<EditTable>) -> Selector {
        let EditTable { agents, group, r#where: condition, region, area, screen, .. } = &table.value;
        let has_area = region.is_some() || area.is_some() || screen.is_some();
        if !(has_area || agents.is_some() || group.is_some() || condition.is_some()) {
            let hint = "give it `agents`, `group`, `where`, `region`, `area` or `screen`";
            self.diagnostics.push(self.sources.fault(&table.span, "this edit names no agent").hint(hint));
        }
        let named = region.as_ref().and_then(|name| self.named_region(name));
        let written = area.as_ref().map(|it| self.area("area", it));
        let seen = screen.as_ref().and_then(|typed| {
            let cause = "`screen` is in shares of the picture, from [0, 0] at its top left to [1, 1]";
            self.require(typed.as_flattened().iter().all(|share| (-1.0..=2.0).contains(share)), &typed.span, cause)?;
            Some(Area::Screen(typed.map(Vec2::from)))
        });
        let shape = region.as_ref().and_then(|name| file.region.get(name));
        let at = table.at.as_ref().map(|at| at.value).or(table.frames.as_ref().map(|frames| frames[0]));
        let typed = serde_json::json!({
            "agents": agents, "group": group, "where": condition, "region": shape, "area": area, "screen": screen, "at": at,
        });

        Selector {
            agents: agents.as_ref().map(|all| all.iter().map(|id| self.mention(id)).collect()),
            group: group.as_ref().map(|name| self.mention(name)),
            condition: condition.as_ref().and_then(|typed| self.expression(typed, &["index"])),
            areas: named.into_iter().chain(written).map(Area::Region).chain(seen).collect(),
            wording: worded(&typed),
        }
    }
}

/// A table about as TOML has it, with its keys in order and none that was left out. Caches and packs store this, so a
/// key that a later Walla adds must leave it as it is.
pub(crate) fn worded(value: &Value) -> String {
    let is_left_out = |own: &Value| own.is_null() || *own == json!({}) || *own == json!([]);
    match value {
        Value::Object(table) => {
            let mut keys: Vec<_> = table.iter().filter(|(_, value)| !is_left_out(value)).collect();
            keys.sort_by_key(|(key, _)| *key);
            let each: Vec<_> = keys.iter().map(|(key, value)| format!("{key} = {}", worded(value))).collect();
            format!("{{ {} }}", each.join(", "))
        }
        Value::Array(all) => format!("[{}]", all.iter().map(worded).collect::<Vec<_>>().join(",")),
        plain => plain.to_string().replace('"', "'"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_key_that_is_not_used_leaves_an_edits_wording_as_it_was() {
        let newer = json!({ "sculpt": [{ "frame": 3, "soft": null }], "added": {}, "at": 1, "more": [] });
        assert_eq!(worded(&newer), "{ at = 1, sculpt = [{ frame = 3 }] }");
    }
}
