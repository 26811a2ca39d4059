//! `walla cast --sheet`: agents side by side whole and close up.

use std::collections::BTreeMap;
use std::path::Path;

use glam::{Quat, Vec2, Vec3};
use rayon::prelude::*;
use walla_base::{Diagnostic, Place, Progress, Result};
use walla_crowd::{AgentId, Crowd, Deformed, Pose};
use walla_geom::{Aabb, Material, Mesh};

use super::sheet::{Cell, Sheet, head_box};

/// The agents on a sheet that nobody chose them for, and on any.
const USUAL: usize = 24;
const MOST: usize = 240;
/// The least and the most that a cell's width is over its height, and the most that a row's is.
const ASPECTS: (f32, f32) = (0.42, 1.2);
const ROW_ASPECT: f32 = 7.0;
/// A close-up's height over the head's.
const HEAD_MARGIN: f32 = 1.25;
/// A cell's height over the tallest figure's, and how far each is turned from the front. Radians.
const MARGIN: f32 = 1.06;
const TURN: f32 = 0.3;

/// Agents of each body in turn, so that every body shows.
fn spread(crowd: &Crowd) -> Vec<AgentId> {
    let mut seen = BTreeMap::new();
    let turn = |agent: AgentId| {
        let own = &crowd.roster().agents[agent.index()];
        (*seen.entry((own.cast, own.member)).and_modify(|count| *count += 1).or_insert(0), own.cast, own.member, agent)
    };
    let mut all: Vec<_> = crowd.agents().filter(|&agent| crowd.is_ever_present(agent)).map(turn).collect();
    all.sort_unstable();
    all.into_iter().take(USUAL).map(|own| own.3).collect()
}

/// An agent on the first frame, in its own space but at its size.
fn posed(crowd: &Crowd, agent: AgentId) -> Vec<Mesh> {
    let (roster, look) = (crowd.roster(), crowd.look_of(agent));
    let (mut pose, mut points, mut normals) = (Pose::default(), Vec::new(), Vec::new());
    let into = Deformed { points: &mut points, normals: Some(&mut normals) };
    crowd.deform(agent, roster.clock.rate.time(roster.frames.first.into()), 0, &mut pose, into);
    let (worn, scale): (Vec<_>, _) = (look.parts().collect(), roster.agents[agent.index()].scale);
    let mut vertices = points.into_iter().zip(normals);
    let mesh = |&part: &usize| {
        let part = &look.member.body.parts()[part];
        let (mut mesh, hidden) = (part.mesh(0), part.hidden(0, &worn));
        (mesh.positions, mesh.normals) =
            vertices.by_ref().take(mesh.positions.len()).map(|(at, way)| (at * scale, way)).unzip();
        mesh.retain(|triangle, _| hidden.get(triangle) != Some(&true));
        mesh
    };
    worn.iter().map(mesh).collect()
}

/// Its ID, its body and its parts.
fn label(crowd: &Crowd, agent: AgentId) -> Vec<String> {
    let look = crowd.look_of(agent);
    let parts = look.wardrobe.slots.iter().zip(look.options()).map(|(slot, &option)| &slot.1[usize::from(option)]);
    let names = std::iter::once(&look.member.body.name).chain(parts.filter(|&part| part != walla_shot::NONE));
    std::iter::once(crowd.roster().name(agent)).chain(names.cloned()).collect()
}

/// `chosen` are the agents to show, unless they are to be a spread of all.
pub(crate) fn draw(
    crowd: &Crowd,
    chosen: Option<Vec<AgentId>>,
    (path, is_draft): (&Path, bool),
    progress: &dyn Progress,
) -> Result<()> {
    let agents = chosen.unwrap_or_else(|| spread(crowd));
    if !(1..=MOST).contains(&agents.len()) {
        let error =
            Diagnostic::error(format!("a line-up shows from 1 to {MOST} agents, and this has {}", agents.len()));
        return Err(error.at(Place::file(path)).hint("name some with --agents").into());
    }
    let is_person = |agent: &AgentId| crowd.member(*agent).fit.creature.is_none();
    let (are_people, turn) = (agents.iter().all(is_person), |agent| if is_person(&agent) { TURN } else { 3.0 * TURN });
    let size = |&agent: &AgentId| {
        let (meshes, turned) = (posed(crowd, agent), Quat::from_rotation_y(turn(agent)));
        let bounds = Aabb::around(meshes.iter().flat_map(|mesh| &mesh.positions).map(|&point| turned * point));
        Vec2::new(2.0 * bounds.max.x.max(-bounds.min.x), bounds.max.y - bounds.min.y.min(0.0))
    };
    let room = agents.par_iter().map(size).reduce(|| Vec2::splat(1e-3), Vec2::max);
    let (height, aspect) = (MARGIN * room.y.max(room.x / ASPECTS.1), (room.x / room.y).clamp(ASPECTS.0, ASPECTS.1));
    let (columns, tall) =
        (agents.len().min((ROW_ASPECT / aspect) as usize).min(USUAL / 2), if is_draft { 300 } else { 560 });
    let (wide, samples) = ((tall as f32 * aspect) as u32, if is_draft { 2 } else { 6 });
    let cell = |agent: AgentId, is_close: bool| {
        let (meshes, look) = (posed(crowd, agent), crowd.look_of(agent));
        let color = |(at, own): (usize, &Material)| Material { color: crowd.base_color(agent, at), ..own.clone() };
        let head = is_close.then(|| head_box(look.member, &look.parts().collect::<Vec<_>>(), &meshes));
        let whole = (Vec3::Y * 0.49 * height, height);
        let (middle, height) = head.map_or(whole, |head| (head.centre(), HEAD_MARGIN * head.size().max_element()));
        let materials = look.member.body.materials.iter().enumerate().map(color).collect();
        Cell { meshes, materials, middle, height, turn: turn(agent), label: label(crowd, agent).join("\n") }
    };
    let lines = agents.iter().map(|&agent| label(crowd, agent).len()).max();
    let rows: Vec<_> = agents.chunks(columns).collect();
    let strips = |cell_size: [u32; 2], under: u32, is_close: bool| {
        let sheet = Sheet { rows: rows.len(), columns, cell: cell_size, lines: [0, under], samples };
        sheet.draw(progress, |row| (String::new(), rows[row].par_iter().map(|&agent| cell(agent, is_close)).collect()))
    };
    let mut picture =
        strips([wide, tall], lines.unwrap_or(2) as u32, false).map_err(|error| error.or_at(&Place::file(path)))?;
    if are_people {
        let heads = strips([wide, wide], 0, true)?;
        let [over, under] = [&heads, &picture].map(|own| own.pixels.chunks(own.pixels.len() / rows.len()));
        picture.pixels = over.zip(under).flat_map(|(over, under)| [over, under]).flatten().copied().collect();
        picture.size[1] += heads.size[1];
    }
    picture.write_png(path)
}
