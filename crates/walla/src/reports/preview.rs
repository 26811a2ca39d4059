//! `walla clips`: what was made of each clip, and a strip of it on a body with its contacts marked.

use std::f32::consts::{FRAC_PI_2, TAU};
use std::path::Path;

use glam::{Vec2, Vec3};
use serde_json::{Map, Value, json};
use walla_anim::{Clip, ClipId, Playhead, Root};
use walla_base::math::{direction_of, from_facing, raised};
use walla_base::{Diagnostics, FrameRange, FrameRate, Keyed, Progress, Result, Time, files, matches, unknown_name};
use walla_crowd::{Agent, CacheWriter, Clock, Crowd, Group, Member, Recipe, RootKey, Roster, Span, Stretch, plant};
use walla_geom::{Material, Mesh, MeshPiece};
use walla_mocap::{ClipFacts, leg_name};
use walla_render::{Picture, RenderSettings, Renderer};
use walla_scene::{Camera, Daylight, Ground, Set};

use crate::describe::rounded;
use crate::filming::figures::CrowdFigures;
use crate::preparing::casting::{self, Prepared};
use crate::preparing::transition_table;
use crate::{Finish, Shot};

/// Poses in a strip.
const POSES: usize = 10;
/// From one to the next, in heights of the body.
const PITCH: f32 = 0.62;
/// Left and right, in linear colour.
const FOOT_COLORS: [Vec3; 2] = [Vec3::new(0.02, 0.2, 0.9), Vec3::new(0.9, 0.12, 0.02)];
/// The way the body faces: to the right, and a little toward the camera.
const HEADING: f32 = FRAC_PI_2 - 0.5;

impl Shot<'_> {
    pub(crate) fn describe_clips(
        &self,
        pattern: &str,
        previews: Option<(&Path, Finish)>,
        diagnostics: &mut Diagnostics,
    ) -> Result<Value> {
        let (mut casts, mut names) = (Vec::new(), Vec::new());
        for plan in &self.plan.casts {
            let prepared = Prepared::new(plan, casting::key(plan)?, &self.store, &self.watching, diagnostics)?;
            let usual = prepared.catalogue.chosen(&[]);
            let moves = prepared.moves(&usual, &self.store, diagnostics)?;
            let all = prepared.catalogue.clips.iter().zip((0..).map(ClipId));
            let shown: Vec<_> = all.filter(|(facts, _)| matches(pattern, &facts.name)).collect();
            previews
                .inspect(|_| self.watching.begin(&format!("Previewing the cast {}", plan.name), shown.len() as u64));
            let (mut rows, from) = (Vec::new(), shown.iter().map(|&(_, clip)| clip).collect::<Vec<_>>());
            for (facts, clip) in shown {
                let mut row = described(facts, &prepared.cast.motion[clip]);
                row["used"] = usual[usize::from(clip.0)].into();
                if let Some((folder, finish)) = previews {
                    let path =
                        folder.join(format!("{}.{}.png", files::name_part(&plan.name), files::name_part(&facts.name)));
                    strip(&prepared, clip, finish, &self.store.0)?.write_png(&path)?;
                    row["preview"] = path.to_string_lossy().into();
                    self.watching.advance(1);
                }
                rows.push(row);
            }
            names.extend(prepared.catalogue.clips.iter().map(|facts| facts.name.clone()));
            let mut cast = json!({ "name": plan.name, "transitions": moves.transition_count(), "clips": rows });
            cast["table"] = transition_table::listed(&moves, &prepared.cast.motion, &prepared.catalogue, &from);
            if let Some((folder, _)) = previews.filter(|_| !from.is_empty()) {
                let path = folder.join(format!("{}.transitions.svg", files::name_part(&plan.name)));
                files::write(
                    &path,
                    transition_table::drawn(&plan.name, &moves, &prepared.catalogue, &from).as_bytes(),
                )?;
                cast["table_picture"] = path.to_string_lossy().into();
            }
            casts.push(cast);
        }
        if !names.iter().any(|name| matches(pattern, name)) {
            return Err(unknown_name(
                format!("no clip matches {pattern:?}"),
                pattern,
                "the shot",
                names.iter().map(String::as_str),
            )
            .into());
        }
        Ok(json!({ "casts": casts }))
    }
}

/// Times are given as the source's frames, which is what a clip's table takes.
fn described(facts: &ClipFacts, clip: &Clip) -> Value {
    let ([first, last], legs) = (facts.frames, clip.contacts.len());
    let frame = |seconds: f32| (first + (last - first) * seconds / clip.duration()).round() as i64;
    let contacts =
        |leg: usize| clip.contacts[leg].iter().map(|run| [frame(run.start), frame(run.end)]).collect::<Vec<_>>();
    json!({
        "name": facts.name,
        "range": [frame(0.0), frame(clip.duration())],
        "seconds": (f64::from(clip.duration()) * 100.0).round() / 100.0,
        "speed": (rounded(facts.speed) * 100.0).round() / 100.0,
        "turn": facts.turn.to_degrees().round() as i64,
        "loop": clip.looped,
        "cycle": facts.cycle.map(|cycle| cycle.map(frame)),
        "tags": facts.tags,
        "action": facts.is_action,
        "mirror": facts.mirror,
        "on_the_spot": facts.on_the_spot,
        "source": facts.source,
        "contacts": (0..legs).map(|leg| (leg_name(leg, legs), contacts(leg).into())).collect::<Map<_, _>>(),
    })
}

/// The clip at even steps through its time, side by side. It goes through a cache, as a shot's agents do.
fn strip(prepared: &Prepared, clip: ClipId, finish: Finish, scratch: &Path) -> Result<Picture> {
    let (clock, frames) = (Clock::new(FrameRate::FILM, 0), FrameRange { first: 0, last: 0 });
    let groups = vec![Group { agents: 0..POSES as u32, ..Group::default() }];
    let roster = Roster::plain(clock, frames, groups, vec![Agent::default(); POSES]);
    let recipes: Vec<_> = (0..POSES).map(|pose| recipe(prepared, clip, pose, &roster)).collect();
    let folder = tempfile::tempdir_in(scratch).map_err(|error| walla_base::Diagnostic::io("write", scratch, &error))?;
    let path = folder.path().join("strip.walla");
    CacheWriter::create(&path, &roster, &[("", &prepared.block)])?.finish(|pose| recipes[pose].clone())?;

    let (crowd, member) = (Crowd::open(&path, None)?, &prepared.cast.members[0]);
    let (width, height) = (POSES as f32 * pitch(member), member.height);
    let distance = 5.0 * width;
    let camera = Camera::level(
        Keyed::constant(Vec3::new(0.0, 0.2 * distance, distance)),
        Keyed::constant(Vec3::Y * (0.44 * height + altitude(member))),
        Keyed::constant(36.0 * 1.02 * distance / width),
    );
    let (size, samples) = if finish == Finish::Draft { ([1000, 220], 1) } else { ([1500, 330], 2) };
    let settings = RenderSettings { size, samples, bounces: 1, shutter: 0.0, ..RenderSettings::default() };
    let (set, figures) = (marked_floor(&recipes, height), CrowdFigures::new(&crowd));
    let mut picture =
        Renderer::new(Some(&set), &figures)?.frame(&camera, &Daylight::default(), 0.0, clock.rate, &settings)?;
    draw_timeline(&mut picture, &prepared.cast.motion[clip]);
    Ok(picture)
}

/// From one pose of a strip to the next.
fn pitch(member: &Member) -> f32 {
    let size = member.footprint.size();
    (PITCH * member.height).max(1.3 * size.z).max(if member.fit.legs.is_empty() { 0.7 * size.x } else { 0.0 })
}

/// What has no legs is shown in the air.
fn altitude(member: &Member) -> f32 {
    if member.fit.legs.is_empty() { 0.7 * pitch(member) } else { 0.0 }
}

/// One pose of the strip: the clip plays so that at frame 0 it is at that pose's time and in that pose's place.
fn recipe(prepared: &Prepared, id: ClipId, pose: usize, roster: &Roster) -> Recipe {
    let (motion, member, clock) = (&prepared.cast.motion, &prepared.cast.members[0], &roster.clock);
    let (clip, along) = (&motion[id], (pose as f32 + 0.5) / POSES as f32);
    let (seconds, (first_key, last_key)) = (along * clip.duration(), Roster::keys(clock, roster.frames));
    let heading = if member.fit.creature.is_some() { FRAC_PI_2 } else { HEADING };
    let here = Root { position: Vec2::X * (along - 0.5) * POSES as f32 * pitch(member), heading };
    let key = |key: i32| {
        let later = seconds + (f64::from(key * clock.key_beats) * clock.beat_seconds()) as f32;
        let step = clip.root(seconds).to(clip.root(if clip.looped { later } else { clip.inside(later.into()) }));
        let root = here.then(Root { position: step.position * member.fit.scale, ..step });
        RootKey::new(raised(root.position, altitude(member)), root.heading)
    };
    let mut recipe = Recipe {
        stretches: vec![Stretch { first_key, keys: (first_key..=last_key).map(key).collect(), ..Stretch::default() }],
        spans: vec![Span::new(clock.beat(Time(0)) as i32, 0, Playhead { clip: id, mirrored: false, seconds }, 1.0)],
        ..Recipe::default()
    };
    plant(&mut recipe, motion, (&member.fit, 1.0), clock, &Ground::new(None));
    recipe
}

/// A floor with a patch of colour under each planted foot.
fn marked_floor(recipes: &[Recipe], height: f32) -> Set {
    let patch = |centre: Vec3, heading: f32, half: Vec2, material: u32| {
        const CORNERS: u32 = 20;
        let rim = |at: u32| from_facing(direction_of(heading), direction_of(TAU * at as f32 / CORNERS as f32) * half);
        Mesh {
            positions: (0..CORNERS).map(|at| centre + raised(rim(at), 0.0)).collect(),
            normals: vec![Vec3::Y; CORNERS as usize],
            triangles: (2..CORNERS).map(|at| [0, at - 1, at]).collect(),
            pieces: vec![MeshPiece { triangles: 0..CORNERS - 2, material }],
            ..Mesh::default()
        }
    };
    let mut meshes = vec![patch(Vec3::NEG_Y * 0.002 * height, 0.0, Vec2::splat(40.0 * height), 2)];
    for (falls, leg) in recipes.iter().flat_map(|recipe| recipe.footfalls.iter().zip([0, 1].into_iter().cycle())) {
        for fall in falls.iter().filter(|fall| (fall.landing..=fall.lifting).contains(&0)) {
            let centre =
                fall.position + raised(direction_of(fall.heading) * 0.035, -0.0005 * (leg + 1) as f32) * height;
            meshes.push(patch(centre, fall.heading, Vec2::new(0.075, 0.13) * height, leg));
        }
    }
    let colors = [FOOT_COLORS[0], FOOT_COLORS[1], Vec3::splat(0.35)];
    Set::new(meshes, colors.map(|color| Material::plain("mark", color)).into())
}

/// Along the bottom, a bar for each foot that is lit while it is planted. Each pose stands over its own time.
fn draw_timeline(picture: &mut Picture, clip: &Clip) {
    let [width, height] = picture.size.map(|side| side as usize);
    let bar = height / 40;
    for (row, pixels) in picture.pixels.chunks_mut(width).skip(height - clip.contacts.len() * bar).enumerate() {
        for (column, pixel) in pixels.iter_mut().enumerate() {
            let (leg, seconds) = (row / bar, (column as f32 + 0.5) / width as f32 * clip.duration());
            *pixel = if clip.contacts[leg].iter().any(|run| run.contains(&seconds)) {
                FOOT_COLORS[leg % 2]
            } else {
                Vec3::splat(0.01)
            };
        }
    }
}
