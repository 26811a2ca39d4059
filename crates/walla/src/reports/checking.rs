//! The stage that measures a crowd as it is edited, and tells why an agent did what it did.

use glam::{Vec2, Vec3};
use serde_json::{Map, Value, json};
use walla_base::math::plan;
use walla_base::{Diagnostic, Diagnostics, FrameRange, Result, files};
use walla_check::{Fault, Report};
use walla_crowd::{AgentId, Beat, Clock, Crowd, Effect, Sight};
use walla_edit::Edit;
use walla_scene::{Prop, PropRole};
use walla_sim::{Journal, Lack};

use crate::Shot;
use crate::describe::{self, line_of, rounded};
use crate::staging::caches::Simulated;
use crate::staging::edits::Touched;

/// A crowd whose `skate` figure is over this is seen to slide. Centimetres a second.
const SKATING: f32 = 20.0;
/// A motion is missed if it is made up for in at least this percentage of steps.
const MISSED: f32 = 0.05;
/// So many faults of each kind are given beside the report, which has more.
const GIVEN: usize = 3;

impl Shot<'_> {
    pub(crate) fn journal(&self, cache: &Simulated) -> Option<Journal> {
        self.store.load(cache.journal).map(|(journal, _)| Journal::worded_as(journal, &self.plan.direction))
    }

    /// The crowd's figures. It also writes the report.
    pub(crate) fn quality(&self, diagnostics: &mut Diagnostics) -> Result<Value> {
        let cache = self.edited(diagnostics)?;
        let (journal, crowd, tally) = (self.journal(&cache), Crowd::open(&cache.path, None)?, cache.tally);
        let setbacks = journal.as_ref().map(Journal::setbacks).unwrap_or_default();
        let (quality, roster) = (walla_check::measure(&crowd, &setbacks, &self.watching), crowd.roster());
        if quality.skate > SKATING {
            let warning = Diagnostic::warning(format!("feet skate at {:.0} cm/s or more", quality.skate));
            diagnostics.push(warning.hint("`walla clips` shows which clips are used, and when their feet are planted"));
        }
        let percent = |steps: u64| 100.0 * steps as f32 / tally.steps.max(1) as f32;
        let lacks = Lack::ALL.iter().zip(tally.lacks).map(|(lack, steps)| (lack.name(), percent(steps)));
        let mut lacks: Vec<_> = lacks.filter(|lack| lack.1 >= MISSED).collect();
        lacks.sort_by(|a, b| b.1.total_cmp(&a.1));

        let (set, path) = (self.set_again()?, self.in_work("check.html"));
        let warnings: Vec<_> = diagnostics.iter().map(Diagnostic::to_string).collect();
        let (name, edits) = (self.plan.name.as_str(), self.plan.edits.len());
        let mut regions: Vec<_> =
            self.plan.zones.iter().map(|zone| (zone.region.name.clone(), zone.region.shape.corners())).collect();
        let props = self.props(&mut Diagnostics::default())?;
        regions.extend(
            props.iter().filter(|prop| prop.role != PropRole::Scenery).flat_map(|prop| outlines(prop, roster.frames)),
        );
        let report = Report { name, regions: &regions, set: set.as_ref(), edits, lacks: &lacks, warnings: &warnings };
        files::write(&path, report.html(&crowd, &quality).as_bytes())?;

        let kinds = quality.faults();
        let row = |kind: &str, unit: &str, fault: &Fault| {
            let agents: Vec<_> = [fault.agent].into_iter().chain(fault.other).map(|agent| roster.name(agent)).collect();
            json!({ "fault": kind, "agents": agents, "frame": fault.frame, "amount": rounded(fault.amount), "unit": unit })
        };
        let worst = kinds.iter().flat_map(|(kind, unit, all)| all.iter().take(GIVEN).map(|it| row(kind, unit, it)));
        let lacks = lacks.iter().map(|&(motion, share)| json!({ "motion": motion, "percent": rounded(share) }));
        let closest = (quality.closest.as_ref())
            .map(|(gap, a, b, frame)| json!({ "metres": rounded(*gap), "agents": [a, b], "frame": frame }));
        let stereo =
            self.plan.look.optics.stereo.as_ref().map(|own| self.chart_depth(&[self.depth_shot(own, &cache)?]));
        let stereo = stereo.transpose()?.unwrap_or_default();
        Ok(json!({
            "agents": walla_check::head_count(&crowd),
            "frames": roster.frames.count(),
            "speed": rounded(quality.speed),
            "travel": rounded(quality.travel),
            "foot_slide": rounded(quality.foot_slide),
            "foot_slide_p99": rounded(quality.foot_slide_p99),
            "skate": rounded(quality.skate),
            "jolt": rounded(quality.jolt),
            "worst_jolt": quality.worst_jolt.as_ref().map(|(agent, frame)| json!({ "agent": agent, "frame": frame })),
            "overlap": rounded(quality.overlap),
            "closest": closest,
            "stuck": rounded(quality.stuck),
            "twins": rounded(quality.twins),
            "forced": rounded(percent(tally.forced_steps)),
            "bytes_per_agent_frame": describe::bytes_per_agent_frame(&crowd),
            "lacks": lacks.collect::<Value>(),
            "worst": worst.collect::<Value>(),
            "depth": stereo["shots"],
        "depth_flags": stereo["flags"],
        "depth_report": stereo["report"],
            "report": path.to_string_lossy(),
        }))
    }

    /// One agent's story.
    pub(crate) fn story(&self, id: &str, diagnostics: &mut Diagnostics) -> Result<Value> {
        let (cache, touched) = self.edited_and_how(diagnostics)?;
        let (journal, crowd) = (self.journal(&cache), Crowd::open(&cache.path, None)?);
        Ok(story_of((&crowd, crowd.roster().agent(id)?), journal.as_ref(), (&self.plan.edits, &touched)))
    }
}

/// What an agent did and why, as docs/check.md lists.
pub(crate) fn story_of(
    (crowd, agent): (&Crowd, AgentId),
    journal: Option<&Journal>,
    (edits, touched): (&[Edit], &Touched),
) -> Value {
    let roster = crowd.roster();
    let (group, own, member) = (roster.group(agent), roster.agents[agent.index()], crowd.member(agent));
    let look = crowd.look_of(agent);
    let attributes = group.attributes.iter().filter_map(|attribute| {
        let value = match attribute.value((agent.0 - group.agents.start) as usize) {
            walla_base::Value::Number(number) => json!(rounded(Some(number).filter(|it| !it.is_nan())?)),
            walla_base::Value::Text(text) => json!(text),
        };
        Some((attribute.name.clone(), value))
    });
    let attributes: Map<_, _> = attributes.collect();
    let told = journal.and_then(|journal| journal.tell(&roster.name(agent))).unwrap_or_default();
    let told = told.into_iter().map(|(frame, event)| json!({ "frame": frame.round(), "event": event }));
    let edits = edits.iter().zip(touched).filter(|(_, agents)| agents.contains(&agent));
    let edits = edits.map(|(edit, _)| json!({ "edit": line_of(&edit.place), "does": edit.verbs() }));
    json!({
        "agent": roster.name(agent),
        "cast": crowd.casts()[usize::from(own.cast)].0,
        "body": member.body.name,
        "look": (!look.options().is_empty()).then(|| super::looks::named(look)),
        "height": rounded(look.measure(|body| body.height) * own.scale),
        "attributes": (!attributes.is_empty()).then_some(attributes),
        "appears": own.birth.map(|beat| frame_of(crowd, beat)),
        "leaves": own.death.map(|beat| frame_of(crowd, beat)),
        "simulated": told.collect::<Value>(),
        "edits": edits.collect::<Value>(),
        "performance": performance(crowd, agent),
    })
}

/// A prop from above at each quarter of the shot, or once where it rests.
fn outlines(prop: &Prop, frames: FrameRange) -> Vec<(String, Vec<Vec2>)> {
    let (low, high) = (prop.bounds.min, prop.bounds.max);
    let corners = [low, Vec3::new(high.x, low.y, low.z), high.with_y(low.y), Vec3::new(low.x, low.y, high.z)];
    let outline = |quarter: i32| {
        let frame = frames.first + (frames.last - frames.first) * quarter / 4;
        let world_from_prop = prop.world_from_prop(frame.into());
        (
            format!("{} at frame {frame}", prop.name),
            corners.map(|at| plan(world_from_prop.transform_point3(at))).to_vec(),
        )
    };
    let mut all: Vec<_> = (0..=4).map(outline).collect();
    all.dedup_by(|next, kept| next.1 == kept.1);
    all
}

/// The nearest of the shot's frames, or the one after them.
fn frame_of(crowd: &Crowd, beat: Beat) -> i32 {
    let frames = crowd.roster().frames;
    (frames.first + (beat + Clock::FRAME_BEATS / 2).div_euclid(Clock::FRAME_BEATS)).clamp(frames.first, frames.last + 1)
}

/// Each clip that an agent takes up during the shot, and each layer, by frame.
fn performance(crowd: &Crowd, agent: AgentId) -> Value {
    let (roster, recipe, motion) = (crowd.roster(), crowd.whole_recipe(agent), &crowd.cast(agent).motion);
    let named = |span: &walla_crowd::Span| {
        format!("{:?}{}", motion[span.clip].name, if span.mirrored { ", mirrored" } else { "" })
    };
    let mut spans = recipe.spans_during(0.0, roster.clock.beat_of_frame(roster.frames.last.into())).to_vec();
    spans.dedup_by_key(|span| (span.clip, span.mirrored));
    let played =
        |span: &walla_crowd::Span| (span.start, format!("plays {}, at {:.2} times its rate", named(span), span.pace()));
    let layers = recipe.layers.iter().filter(|layer| layer.end > 0).filter_map(|layer| {
        let does = match &layer.effect {
            Effect::Play { span, .. } => format!("plays {} on some joints", named(span)),
            Effect::LookAt { target: Sight::Agent(other) } => format!("looks at {}", roster.name(*other)),
            Effect::LookAt { target: Sight::Track(_) } => "looks at its target".to_owned(),
            Effect::Face(_) => "has its face set".to_owned(),
            Effect::Hands(_) => "has its hands shaped".to_owned(),
            Effect::Cycle(asked) => format!("has {:.2} of the cycle {:?}", asked.amount, asked.name),
            Effect::AllFours => "is on all fours".to_owned(),
            Effect::Lift(_) => "is fitted to the height of its seat".to_owned(),
            Effect::Keys(_) => "has keys of its own".to_owned(),
            Effect::Swing(_) => return None,
        };
        Some((layer.start, format!("{does}, until frame {}", frame_of(crowd, layer.end))))
    });
    let mut all: Vec<_> = spans.iter().map(played).chain(layers).collect();
    all.sort_by_key(|entry| entry.0);
    let entry = |(beat, does): (Beat, String)| {
        let frame = frame_of(crowd, beat);
        let at = roster.space.walla_to(crowd.root(agent, roster.clock.rate.time(frame.into())).as_vec3());
        json!({ "frame": frame, "at": at.to_array().map(rounded), "does": does })
    };
    all.into_iter().map(entry).collect()
}
