//! The characters that performances are put on, the set around them, and the files that come of that.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use glam::Vec3;
use rayon::prelude::*;
use serde_json::{Value, json};
use walla_anim::Playhead;
use walla_base::{
    Diagnostic, Diagnostics, FrameRange, FrameRate, Place, Progress, Result, Space, Timecode, files, matches,
    unknown_name,
};
use walla_crowd::{Agent, AgentId, Cast, Clock, Crowd, Group, Layer, Recipe, Roster};
use walla_export::ExportOptions;
use walla_formats::slate;
use walla_geom::Triangles;
use walla_mocap::stage::{Contact, Performance, Played, Player, PropTake, Scene, Size};
use walla_mocap::{BodySource, Reading};
use walla_rig::Character;
use walla_scene::{Prop, Set};
use walla_shot::{MeshPlan, Source};

use super::movie::prop_rods;
use super::named;
use crate::describe::{millimetres, rounded, shown};
use crate::preparing::assets::{self, place_of};

/// Who plays if nobody is named.
pub(super) const STOCK: &str = "stock:people";
/// A hand that is further than this from what it should touch is warned of. Metres.
const MISS: f32 = 0.02;
/// So are strides that a set makes longer or shorter than these shares of a body's own.
const STRIDES: std::ops::Range<f32> = 0.7..1.3;

/// What the user says about who plays, and where.
#[derive(Default)]
pub struct Staging {
    /// Characters, which the actors take in turn.
    pub characters: Vec<PathBuf>,
    /// Their heights in metres, in turn.
    pub heights: Vec<f32>,
    /// Patterns for meshes of theirs that are left out.
    pub without: Vec<String>,
    /// How they are read.
    pub reading: Reading,
    /// The set, at its own size.
    pub set: Option<PathBuf>,
    /// How many times that size the stage's copy was.
    pub set_scale: Option<f32>,
    /// Points of the set that are looked at.
    pub marks: Vec<Vec3>,
    /// Whether a movie is made too, and if so whether it is small.
    pub preview: Option<bool>,
}

/// The characters of a file, or those that its `#` names.
pub(super) fn characters(source: &Source, diagnostics: &mut Diagnostics) -> Result<Vec<Character>> {
    let all = assets::characters(source, diagnostics)?;
    let Some(part) = &source.part else { return Ok(all) };
    if !all.iter().any(|one| matches(part, &one.name)) {
        let error = unknown_name(
            format!("no body is called {part:?}"),
            part,
            &source.asset.label(),
            all.iter().map(|one| one.name.as_str()),
        );
        return Err(error.at(source.place.clone()).into());
    }
    Ok(all.into_iter().filter(|one| matches(part, &one.name)).collect())
}

pub(super) struct Company<'a> {
    pub staging: &'a Staging,
    casts: Arc<[(String, Cast)]>,
    players: Vec<Player>,
    pub set: Option<Set>,
    surface: Option<Triangles>,
}

/// One actor's part in a scene.
pub(super) struct Part {
    pub name: String,
    pub performance: Performance,
    /// The frames at which they come and go, unless they are always there.
    pub life: [Option<i64>; 2],
}

/// A scene on its players. Its frames count from 0.
pub(super) struct Staged {
    pub crowd: Crowd,
    pub props: Vec<Prop>,
    pub played: Played,
    /// Samples in a frame.
    pub samples: usize,
}

/// Fails unless a performance can be written to a file of this name.
pub(super) fn check_output(path: &Path) -> Result<()> {
    if walla_export::is_layer(path) || matches!(files::extension(path).as_str(), "glb" | "gltf" | "bvh" | "fbx") {
        return Ok(());
    }
    let error = Diagnostic::error("Walla cannot write a performance to this kind of file").at(Place::file(path));
    Err(error.hint("end its name with .glb, .gltf, .usdc, .usda, .fbx or .bvh").into())
}

/// The samples in a frame that make at least 60 a second.
pub(super) fn samples_in(rate: FrameRate) -> usize {
    (59.0 / rate.fps()).ceil() as usize
}

impl<'a> Company<'a> {
    /// `sizes` are the actors', if those are known. Stock people who stand in for them are given those.
    pub fn new(staging: &'a Staging, sizes: &[f32], diagnostics: &mut Diagnostics) -> Result<Self> {
        let typed = if staging.characters.is_empty() { &[STOCK.into()] } else { &staging.characters[..] };
        let mut all = Vec::new();
        for source in typed.iter().map(|own| Source::typed(own)) {
            all.extend(characters(&source, diagnostics)?.into_iter().map(|own| (own, place_of(&source))));
        }
        for pattern in &staging.without {
            let names: Vec<_> = all.iter().flat_map(|own| &own.0.meshes).map(|part| part.mesh.name.clone()).collect();
            if all
                .iter_mut()
                .map(|own| own.0.meshes.extract_if(.., |part| walla_shot::fits_mesh(pattern, &part.mesh)).count())
                .sum::<usize>()
                == 0
            {
                return Err(unknown_name(
                    format!("no mesh is called {pattern:?}"),
                    pattern,
                    "the character",
                    names.iter().map(String::as_str),
                )
                .into());
            }
        }
        let count = if sizes.is_empty() { all.len().max(staging.heights.len()) } else { sizes.len() };
        let prepared = |at: usize| {
            let ((character, place), mut own) = (all[at % all.len()].clone(), Diagnostics::default());
            let mut body = BodySource {
                character,
                reading: staging.reading.clone(),
                place: place.clone(),
                ..BodySource::default()
            };
            let height = staging.heights.iter().cycle().nth(at).copied().map(Size::Height);
            let size = height.or(sizes.get(at).copied().filter(|_| staging.characters.is_empty()).map(Size::Actor));
            let made = size
                .map_or(Ok(()), |size| size.give_to(&mut body))
                .and_then(|()| walla_mocap::prepare(vec![body], &[], &mut own));
            let made =
                made.and_then(|(cast, _)| Ok((Player::new(&cast.members[0])?, (format!("cast{}", at + 1), cast))));
            (own.keep(made), own.or_at(&place))
        };
        let (made, notes): (Vec<_>, Vec<_>) = (0..count).into_par_iter().map(prepared).unzip();
        diagnostics.extend(notes.into_iter().flatten());
        diagnostics.stop_on_errors()?;
        let (players, casts): (_, Vec<_>) = made.into_iter().flatten().unzip();
        let plan =
            staging.set.as_ref().map(|path| MeshPlan { source: Source::typed(path), metres_per_unit: None, up: None });
        let set = plan.map(|plan| crate::preparing::sets::load(&plan, Space::default(), diagnostics)).transpose()?;
        let surface = set.as_ref().map(|set| Triangles::new(set.triangles().collect()));
        Ok(Self { staging, casts: casts.into(), players, set, surface })
    }

    pub fn player(&self, actor: usize) -> &Player {
        &self.players[actor % self.players.len()]
    }

    /// The parts have [`samples_in`] each of so many frames.
    pub fn stage(&self, parts: &[Part], props: &[PropTake], (rate, count): (FrameRate, usize)) -> Staged {
        let scene =
            Scene { set: self.surface.as_ref(), set_scale: self.staging.set_scale, props, marks: &self.staging.marks };
        let played = scene
            .play(&parts.iter().enumerate().map(|(at, part)| (&part.performance, self.player(at))).collect::<Vec<_>>());
        let (clock, samples, frames) =
            (Clock::new(rate, 0), samples_in(rate), FrameRange { first: 0, last: count as i32 - 1 });
        let (mut groups, mut agents, mut recipes): (Vec<Group>, _, _) = (Vec::new(), Vec::new(), Vec::new());
        for (at, (part, acted)) in parts.iter().zip(&played.actors).enumerate() {
            let is_taken = groups.iter().any(|group| group.name == part.name);
            let name = if is_taken { format!("{}_{}", part.name, at + 1) } else { part.name.clone() };
            groups.push(Group { name, agents: at as u32..at as u32 + 1, ..Group::default() });
            let [birth, death] = part.life.map(|frame| frame.map(|frame| frame as i32 * Clock::FRAME_BEATS));
            agents.push(Agent { cast: (at % self.players.len()) as u16, birth, death, ..Agent::default() });
            let mut recipe = Recipe::default();
            recipe.stand(Playhead::default(), 0);
            let effects = acted
                .effects(self.player(at), ((rate.fps() * samples as f64).recip() as f32, (samples as f64).recip()));
            recipes.push(Recipe { layers: effects.into_iter().map(Layer::throughout).collect(), ..recipe });
        }
        let prop = |(take, places): (&PropTake, &Vec<walla_anim::Rigid>)| {
            prop_rods(take, played.scale, (&places[..], samples))
        };
        let props = props.iter().zip(&played.props).filter_map(prop).collect();
        Staged {
            crowd: Crowd::of(Roster::plain(clock, frames, groups, agents), self.casts.clone(), recipes),
            props,
            played,
            samples,
        }
    }
}

impl Staged {
    /// Writes it, with its timecode beside it. BVH and FBX hold one character, so several get a file each.
    pub fn write(
        &self,
        to: &Path,
        start: Option<Timecode>,
        progress: &dyn Progress,
        diagnostics: &mut Diagnostics,
    ) -> Result<Value> {
        let (extension, mut roster) = (files::extension(to), self.crowd.roster().clone());
        let holds_one = matches!(extension.as_str(), "bvh" | "fbx");
        // BVH states no unit, and other programs expect centimetres.
        roster.space.metres_per_unit = if holds_one { 0.01 } else { 1.0 };
        let (crowd, agents): (_, Vec<AgentId>) =
            (self.crowd.revised(&roster, &Default::default()), self.crowd.agents().collect());
        if holds_one && !self.props.is_empty() {
            diagnostics.push(Diagnostic::warning("props are written only to glTF and USD").at(Place::file(to)));
        }
        let written = |some: &[AgentId]| {
            let file = if some.len() == agents.len() {
                to.to_owned()
            } else {
                named(to, &roster.group(some[0]).name, &extension)
            };
            let options = ExportOptions {
                agents: Some(some),
                props: if holds_one { &[] } else { &self.props },
                ..ExportOptions::default()
            };
            let mut own = Diagnostics::default();
            walla_export::export(&crowd, &options, &file, progress, &mut own)?;
            // Every face blinks, so BVH's lack of morphs is worth a warning only if a take had one.
            let has_face = some.iter().any(|agent| !self.played.actors[agent.index()].face[0].is_empty());
            diagnostics.extend(own.into_iter().filter(|_| extension != "bvh" || has_face));
            slate::write(&file, start).map(|()| shown(&file))
        };
        let mut all =
            agents.chunks(if holds_one { 1 } else { agents.len() }).map(written).collect::<Result<Vec<_>>>()?;
        Ok(if all.len() == 1 { all.swap_remove(0) } else { all.into() })
    }

    /// What became of each actor, and each touch of a hand. What falls short is warned of.
    pub fn report(&self, place: &Place, diagnostics: &mut Diagnostics) -> [Value; 2] {
        let (name, mut actors, mut touches) =
            (|at: usize| &self.crowd.roster().groups[at].name, Vec::new(), Vec::new());
        for (at, (agent, acted)) in self.crowd.agents().zip(&self.played.actors).enumerate() {
            let (member, mut warn) = (self.crowd.member(agent), |cause: String, hint: String| {
                diagnostics.push(Diagnostic::warning(cause).at(place.clone()).hint(hint))
            });
            let spread: Vec<_> =
                ["spine", "clavicles"].into_iter().zip(acted.spread).filter(|own| own.1).map(|own| own.0).collect();
            actors.push(json!({ "actor": name(at), "character": member.body.name, "height": rounded(member.height), "spread": spread, "eye_line_seconds": acted.eye_line.round() }));
            if !STRIDES.contains(&acted.stride) {
                let cause = format!(
                    "on this set, {} takes strides of {:.0}% of its own",
                    member.body.name,
                    100.0 * acted.stride
                );
                warn(
                    cause,
                    format!(
                        "they would be its own on a stage built at --set-scale {:.0}%",
                        100.0 * acted.stride / self.played.scale
                    ),
                );
            }
            for Contact { side, what, actor, samples, miss } in &acted.contacts {
                let (hand, frames) =
                    (["left", "right"][*side], [samples.start, samples.end - 1].map(|own| own / self.samples));
                let what = actor.map_or(what.clone(), |whose| {
                    if whose == at { format!("own {what}") } else { format!("{what} of {}", name(whose)) }
                });
                if *miss > MISS {
                    warn(
                        format!("the {hand} hand of {} cannot keep to the {what}", name(at)),
                        "`touches` in the report has the frames, and how far it is".into(),
                    );
                }
                touches.push(json!({ "actor": name(at), "hand": hand, "touches": what, "frames": frames, "miss_mm": millimetres(*miss) }));
            }
        }
        [actors.into(), touches.into()]
    }
}
