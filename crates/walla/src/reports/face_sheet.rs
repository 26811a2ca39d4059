//! `walla cast --faces`: a row for each head, and a column for each control.

use std::path::Path;

use glam::Vec3;
use rayon::prelude::*;
use walla_anim::Rigid;
use walla_base::{Diagnostic, Diagnostics, Place, Progress, Result};
use walla_crowd::{AgentId, Crowd, Head};
use walla_geom::Aabb;
use walla_rig::{Channel, Controls, Guise, Joints};

use super::sheet::{Cell, Sheet, head_box};

/// A cell's height over the head's, and how far each head is turned so that what moves forward shows. Radians.
const MARGIN: f32 = 0.98;
const TURN: f32 = 0.22;

/// What else is on while a control is shown, since alone it does nothing that makes sense.
const COMPANIONS: [(&str, Channel, f32); 2] =
    [("lips_close", Channel::JAW_OPEN, 0.5), ("tongue_out", Channel::JAW_OPEN, 0.4)];

pub(crate) fn draw(
    crowd: &Crowd,
    chosen: Option<&[AgentId]>,
    (path, is_draft): (&Path, bool),
    progress: &dyn Progress,
    diagnostics: &mut Diagnostics,
) -> Result<()> {
    let is_drawn_by = |head: &Head, agent: AgentId| {
        let look = crowd.look_of(agent);
        let mut parts =
            look.wardrobe.slots.iter().zip(look.options()).map(|(slot, &option)| &slot.1[usize::from(option)]);
        std::ptr::eq(look.member, head.member) && head.name.is_none_or(|name| parts.any(|part| part == name))
    };
    let is_shown = |head: &Head| chosen.is_none_or(|all| all.iter().any(|&agent| is_drawn_by(head, agent)));
    let mut heads = Vec::new();
    for (name, cast) in crowd.casts() {
        heads.extend(cast.heads().filter(is_shown).map(|head| (name, head)));
        for member in
            cast.members.iter().filter(|member| member.rigging.face.is_blank() && member.fit.creature.is_none())
        {
            diagnostics.push(Diagnostic::warning(format!("the body {:?} has no face to show", member.body.name)));
        }
    }
    if heads.is_empty() {
        let error = Diagnostic::error("no body of this shot has a face that controls can move").at(Place::file(path));
        return Err(error
            .hint("a face needs morphs named as ARKit's, joints such as a jaw, or a table [cast.NAME.face]")
            .into());
    }
    let controls: Vec<_> = std::iter::once("neutral").chain(Channel::controls()).collect();
    let (cell, samples) = if is_draft || heads.len() > 76 { ([110, 120], 1) } else { ([160, 176], 2) };
    let sheet = Sheet { rows: heads.len(), columns: controls.len(), cell, lines: [1, 1], samples };
    let row = |row: usize| {
        let (cast, head) = &heads[row];
        let frame = head_box(head.member, &head.parts, &posed(head, "neutral", Aabb::EMPTY).meshes);
        let title = format!("{cast}: {}, {}", head.member.body.name, head.name.unwrap_or("as modelled"));
        (title, controls.par_iter().map(|control| posed(head, control, frame)).collect())
    };
    sheet.draw(progress, row).map_err(|error| error.or_at(&Place::file(path)))?.write_png(path)
}

fn posed(head: &Head, control: &str, frame: Aabb) -> Cell {
    let (body, rigging) = (&head.member.body, &head.member.rigging);
    let (units, mut controls) = (Channel::of_control(control).unwrap_or_default(), Controls::default());
    if !units.is_empty() && !units.iter().any(|&unit| rigging.face.has(unit)) {
        return Cell { label: format!("no {control}"), height: 1.0, ..Cell::default() };
    }
    units.into_iter().for_each(|unit| controls[unit] = 1.0);
    COMPANIONS.iter().filter(|each| each.0 == control).for_each(|&(_, unit, value)| controls[unit] = value);

    let (mut joints, mut morphs) = (head.rest.clone(), head.morphs.clone());
    let unbind: Vec<_> = joints.iter().map(|joint| joint.inverse()).collect();
    let face = rigging.pose_face(controls, &morphs, None, &unbind, &mut joints);
    rigging.finish(&face, &mut joints, &mut morphs);
    let matrices: Vec<_> = joints.iter().zip(unbind).map(|(&joint, unbind)| Rigid::matrix(joint * unbind)).collect();
    let mesh = |part: &usize| {
        let (mut mesh, guise) =
            (body.parts()[*part].mesh(0), Guise { parts: Some(&[*part]), morphs: &morphs, toward: None });
        body.skin(0, Joints::Linear(&matrices), guise, &mut mesh.positions, Some(&mut mesh.normals));
        mesh
    };
    let height = (MARGIN * frame.size().y).max(1.2 * frame.size().x.min(frame.size().y));
    Cell {
        meshes: head.parts.iter().map(mesh).collect(),
        materials: body.materials.clone(),
        middle: frame.centre() + Vec3::new(0.0, -0.1 * height, 0.05 * frame.size().z),
        height,
        turn: TURN,
        label: control.to_owned(),
    }
}
