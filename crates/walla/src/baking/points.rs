//! Example poses from moving points, with their rest mesh and any skeleton.

use std::path::Path;

use glam::{Affine3A, Mat3, Vec3};
use rayon::prelude::*;
use walla_bake::{Examples, Known, out_of_order, spread_of};
use walla_base::{Diagnostic, Diagnostics, Error, Result, Space, files, limits};
use walla_formats::{RestMesh, format_of};
use walla_geom::{Mesh, Sequence};
use walla_rig::{Character, SkinnedMesh};
use walla_shot::{Asset, Source};

use super::Baking;
use super::rigs::RATE;
use super::skeleton::Given;

/// Moving points as their file has them.
pub(super) struct Moving {
    /// It has no meshes if the file has only points.
    pub sequence: Sequence,
    /// Whether its rate is the file's or the user's.
    pub has_rate: bool,
    /// Frames from one sample to the next.
    pub step: f64,
}

fn to_walla(sequence: &mut Sequence, space: Space) {
    if space != Space::default() {
        let matrix =
            Affine3A::from_mat3(space.upright() * Mat3::from_diagonal(Vec3::splat(space.metres_per_unit as f32)));
        sequence.meshes.iter_mut().for_each(|mesh| mesh.transform(&matrix));
        sequence.samples.par_iter_mut().flatten_iter().for_each(|point| *point = matrix.transform_point3(*point));
    }
}

fn read(path: &Path, part: Option<&str>, fps: Option<f64>, diagnostics: &mut Diagnostics) -> Result<Moving> {
    let (mut sequence, has_rate, step) = match format_of(path).as_str() {
        _ if path.is_dir() => (walla_formats::read_sequence(path, None, diagnostics)?, false, 1.0),
        "pc2" => {
            let own = walla_formats::read_pc2(path)?;
            let first_frame = (own.first / own.step).round() as i32;
            (
                Sequence { samples: own.samples, first_frame, rate: RATE / own.step, ..Sequence::default() },
                false,
                own.step,
            )
        }
        "abc" | "usd" | "fbx" | "glb" | "gltf" | "wpc" => {
            (walla_formats::read_sequence(path, part, diagnostics)?, true, 1.0)
        }
        _ if !path.exists() => {
            return Err(files::read(path).err().unwrap_or_else(|| Diagnostic::error("this file is missing").into()));
        }
        _ => {
            let error = Diagnostic::error("Walla cannot read poses from this kind of file");
            return Err(error
                .hint("give .usd, .abc, .pc2, .fbx, .glb or .wpc, a folder of .obj files, or a shot with --agent")
                .into());
        }
    };
    sequence.rate = fps.map_or(sequence.rate, |fps| fps / step);
    limits::POSED_POINTS.check(sequence.samples.len() as u64 * sequence.samples[0].len() as u64)?;
    Ok(Moving { sequence, has_rate: has_rate || fps.is_some(), step })
}

pub(super) fn miscounted(poses: usize, rest: usize, path: &Path) -> Error {
    let error = Diagnostic::error(format!("the poses have {poses} vertices, and {} has {rest}", path.display()));
    let hint = if format_of(path).starts_with("gl") {
        "glTF splits vertices along seams, so give the mesh as .obj, .usd or .fbx with --rest"
    } else {
        "export both from the same meshes, with the same modifiers"
    };
    error.hint(hint).into()
}

/// Takes each pose's points in another order.
pub(super) fn reorder(poses: &mut [Vec<Vec3>], order: &[u32]) {
    if !order.iter().map(|&at| at as usize).eq(0..poses[0].len()) {
        poses.par_iter_mut().for_each(|pose| *pose = order.iter().map(|&at| pose[at as usize]).collect());
    }
}

/// Fails unless the poses have their points in the order of some meshes, which are called `whose`.
pub(super) fn check_order(meshes: &[&Mesh], poses: &Sequence, whose: &str) -> Result<()> {
    let Some([pose, point, count]) = out_of_order(meshes, &poses.samples) else { return Ok(()) };
    let frame = i64::from(poses.first_frame) + pose as i64;
    let others = if count > 1 { format!(" and {} others are", count - 1) } else { " is".to_owned() };
    let cause = format!(
        "frame {frame} has its vertices in another order than {whose}: vertex {point}{others} far from all neighbours"
    );
    Err(Diagnostic::error(cause).hint("export all from the same meshes, with the vertex order kept").into())
}

/// Gives the poses a rest mesh's faces and its order.
fn take_rest(poses: &mut Sequence, (rest, path): (RestMesh, &Path), is_ordered: bool) -> Result<()> {
    let (count, wanted) = (poses.samples[0].len(), if is_ordered { rest.order.len() } else { rest.count });
    if count != wanted {
        return Err(miscounted(count, wanted, path));
    } else if !is_ordered {
        reorder(&mut poses.samples, &rest.order);
    }
    (poses.meshes, poses.materials) = (rest.sequence.meshes, rest.sequence.materials);
    Ok(())
}

pub(super) fn examples(source: &Source, baking: &Baking, diagnostics: &mut Diagnostics) -> Result<Examples> {
    let Asset::File(path) = &source.asset else {
        return Err(Diagnostic::error("the stock has no moving points").into());
    };
    let mut moving = read(path, source.part.as_deref(), baking.fps, diagnostics)?;
    let rest = baking
        .rest
        .as_deref()
        .map(|path| walla_formats::read_rest(path, diagnostics).map(|own| (own, path)))
        .transpose()?;
    let mut given = baking.skeleton.as_deref().map(|path| Given::read(path, diagnostics)).transpose()?;
    let stated = rest.as_ref().and_then(|own| own.0.sequence.space).or(given.as_ref().and_then(Given::space));
    let mut known = Known::new(moving.sequence.space, stated.unwrap_or_default());
    (known.units, known.up) = (baking.units.or(known.units), baking.up.or(known.up));
    let space = match &mut given {
        Some(given) => given.meet(&mut moving, (known, path), diagnostics)?,
        None => known.space(),
    };
    let poses = &mut moving.sequence;
    to_walla(poses, space);
    let mut whose = "the first".to_owned();
    if let Some((mut rest, rest_path)) = rest {
        let (known, size) = (Known::new(rest.sequence.space, space), spread_of(&rest.sequence.samples[0]).1);
        let ratio = f64::from(size / spread_of(&poses.samples[0]).1);
        let misfit = |own: Space| (own.metres_per_unit * ratio).ln().abs() as f32 + 0.3;
        let space = Known { up: Some(known.space().up), ..known }.choose(misfit, rest_path, diagnostics);
        to_walla(&mut rest.sequence, space);
        take_rest(poses, (rest, rest_path), path.is_dir())?;
        given.iter().for_each(|given| given.seat(poses));
        whose = rest_path.display().to_string();
    }
    if !poses.meshes.is_empty() {
        check_order(&poses.meshes.iter().collect::<Vec<_>>(), poses, &whose)?;
    } else if given.as_ref().is_none_or(|given| !given.has_meshes()) {
        return Err(Diagnostic::error("a point cache has no faces")
            .hint("give its mesh at rest with --rest FILE")
            .into());
    }
    let meshes = |poses: &mut Sequence| Character {
        name: files::stem(path),
        meshes: std::mem::take(&mut poses.meshes)
            .into_iter()
            .map(|mesh| SkinnedMesh { mesh, ..SkinnedMesh::default() })
            .collect(),
        materials: std::mem::take(&mut poses.materials),
        ..Character::default()
    };
    let mut examples =
        Examples { character: meshes(poses), rate: poses.rate, first_frame: poses.first_frame, ..Examples::default() };
    if let Some(given) = given {
        given.join(&mut examples, (poses, baking.rest.is_some()), diagnostics)?;
    }
    Ok(Examples { poses: moving.sequence.samples, ..examples })
}
