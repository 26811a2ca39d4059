//! A node's polygons and its skin.

use glam::{Vec2, Vec3};
use ufbx::{SubdivisionBoundary, SubdivisionDisplayMode};
use walla_anim::JointId;
use walla_base::{Diagnostics, Result, limits};
use walla_geom::{RawMesh, Smoothing, Subdivision, UvSet, linear_from_srgb};
use walla_rig::{Morph, Skin, SkinnedMesh};

use super::file::{File, matrix, vector};
use super::materials::Slot;
use super::nodes::index;
use crate::graph::Part;

/// OpenSubdiv's sharpness for a crease of 1 in FBX.
const SHARPEST: f64 = 10.0;

/// `morphs` come with the weights at which the mesh holds them.
pub(super) fn read(
    file: &File,
    (node, source): (&ufbx::Node, &ufbx::Mesh),
    slots: &[Slot],
    morphs: Vec<(Morph, f32)>,
    diagnostics: &mut Diagnostics,
) -> Result<Part> {
    let mut raw = polygons(node, source, slots);
    for (morph, weight) in morphs.iter().filter(|held| held.1 != 0.0) {
        morph
            .vertices
            .iter()
            .zip(&morph.position_offsets)
            .for_each(|(&at, &offset)| raw.points[at as usize] += offset * weight);
    }
    if source.num_point_faces + source.num_line_faces > 0 {
        diagnostics.push(file.warning(&node.element, "points and lines are left out"));
    }
    let mut part = Part { node: index(node), ..Part::default() };
    let (mut mesh, mut morphs): (_, Vec<_>) = (raw.build()?, morphs.into_iter().map(|held| held.0).collect());
    let node_from_mesh = matrix(&node.geometry_to_node);
    let mut skins = source.skin_deformers.iter().filter(|skin| skin.weights.iter().any(|it| it.weight > 0.0));
    let skin = match skins.next() {
        Some(skin) => weights((node, source), skin, &mut part)?,
        None => {
            let moved = node_from_mesh.as_affine3a();
            if node.has_geometry_transform {
                mesh.transform(&moved);
                morphs
                    .iter_mut()
                    .flat_map(|morph| &mut morph.position_offsets)
                    .for_each(|it| *it = moved.transform_vector3(*it));
            }
            Skin {
                influences: 1,
                joints: vec![JointId(0); source.num_vertices],
                weights: vec![1.0; source.num_vertices],
            }
        }
    };
    diagnostics.extend(skins.next().map(|_| file.warning(&node.element, "only the first of its skins is used")));
    Ok(Part { mesh: SkinnedMesh::from_points(mesh, skin, morphs), ..part })
}

fn corners(face: &ufbx::Face) -> std::ops::Range<usize> {
    face.index_begin as usize..(face.index_begin + face.num_indices) as usize
}

fn polygons(node: &ufbx::Node, source: &ufbx::Mesh, slots: &[Slot]) -> RawMesh {
    let all_corners = || source.faces.iter().flat_map(corners);
    let slot = |face: usize| source.face_material.get(face).map_or(0, |&at| at as usize).min(slots.len() - 1);
    let uv_set = |set: &ufbx::UvSet| {
        let values = set.vertex_uv.values.iter().map(|uv| Vec2::new(uv.x as f32, uv.y as f32));
        let mut values: Vec<_> = values.map(|uv| if uv.is_finite() { uv } else { Vec2::ZERO }).collect();
        // Corners that were never mapped have no index.
        let spare = values.len() as u32;
        let indices: Vec<_> = all_corners().map(|at| set.vertex_uv.indices[at].min(spare)).collect();
        values.extend(indices.contains(&spare).then_some(Vec2::ZERO));
        UvSet { name: set.name.to_string(), values, indices }
    };
    let mut uv_sets: Vec<_> = source.uv_sets.iter().filter(|set| set.vertex_uv.exists).map(uv_set).collect();
    let counts: Vec<u32> = source.faces.iter().map(|face| face.num_indices).collect();
    let mappings: Vec<_> =
        slots.iter().map(|own| own.mapping.as_ref().map(|it| (&it.set[..], it.image_from_uv))).collect();
    let by_corner =
        counts.iter().enumerate().flat_map(|(face, &count)| std::iter::repeat_n(slot(face), count as usize));
    crate::uvs::put_textured_first(&mut uv_sets, &mappings, &by_corner.collect::<Vec<_>>());

    let (normals, colors) = (&source.vertex_normal, &source.vertex_color);
    let normal =
        |at: usize| normals.values.get(normals.indices[at] as usize).map_or(Vec3::ZERO, |&it| vector(it).as_vec3());
    let color = |at: usize| {
        let given =
            colors.values.get(colors.indices[at] as usize).map(|it| Vec3::new(it.x as f32, it.y as f32, it.z as f32));
        given.filter(|it| it.is_finite()).map_or(Vec3::ONE, |it| it.clamp(Vec3::ZERO, Vec3::ONE).map(linear_from_srgb))
    };
    // No FBX material says whether it shows vertex colours. Beside a texture, or all black, they are masks for a game.
    let is_painted = colors.exists
        && slots.iter().all(|slot| slot.mapping.is_none())
        && all_corners().any(|at| color(at) != Vec3::ZERO);
    let smoothing = |&is_smooth: &bool| if is_smooth { Smoothing::Group(1) } else { Smoothing::Flat };
    RawMesh {
        name: node.element.name.to_string(),
        points: source.vertices.iter().map(|&point| vector(point).as_vec3()).collect(),
        corners: all_corners().map(|at| source.vertex_indices[at]).collect(),
        materials: (0..counts.len()).map(|face| slots[slot(face)].material).collect(),
        smoothing: source.face_smoothing.iter().map(smoothing).collect(),
        normals: all_corners().take_while(|_| normals.exists).map(normal).collect(),
        colors: all_corners().take_while(|_| is_painted).map(color).collect(),
        subdivision: subdivision(source),
        counts,
        uv_sets,
        ..RawMesh::default()
    }
}

/// Maya's smooth preview, and Blender's subdivision surface.
fn subdivision(source: &ufbx::Mesh) -> Option<Subdivision> {
    let is_shown = matches!(
        source.subdivision_display_mode,
        SubdivisionDisplayMode::HullAndSmooth | SubdivisionDisplayMode::Smooth
    );
    if !is_shown || source.subdivision_preview_levels.max(source.subdivision_render_levels) == 0 {
        return None;
    }
    let (point, sharpness) = (
        |corner: u32| source.vertex_indices.get(corner as usize).copied(),
        |crease: f64| (crease.min(1.0) * SHARPEST) as f32,
    );
    let edges = source.edges.iter().zip(source.edge_crease.iter()).filter(|(_, crease)| **crease > 0.0);
    let sharp = &source.vertex_crease;
    let corner = |(at, &first): (usize, &u32)| {
        let crease = *sharp.values.get(*sharp.indices.get(first as usize)? as usize)?;
        (crease > 0.0).then(|| (at as u32, sharpness(crease)))
    };
    let boundary =
        if source.subdivision_boundary == SubdivisionBoundary::SharpNone { "edgeOnly" } else { "edgeAndCorner" };
    Some(Subdivision {
        scheme: "catmullClark".into(),
        rules: vec![("interpolateBoundary".into(), boundary.into())],
        creases: edges
            .filter_map(|(edge, &crease)| Some(([point(edge.a)?, point(edge.b)?], sharpness(crease))))
            .collect(),
        corners: source.vertex_first_index.iter().enumerate().filter_map(corner).collect(),
        holes: (0..).zip(source.face_hole.iter()).filter_map(|(face, &is_hole)| is_hole.then_some(face)).collect(),
    })
}

/// A skin's weights for each point. Its joints and its way of skinning go into `part`. A point with no weight follows
/// the mesh's own node.
fn weights((node, mesh): (&ufbx::Node, &ufbx::Mesh), skin: &ufbx::SkinDeformer, part: &mut Part) -> Result<Skin> {
    limits::JOINTS.check(skin.clusters.len() as u64)?;
    let mut entries = vec![None; skin.clusters.len()];
    for (cluster, entry) in skin.clusters.iter().zip(&mut entries) {
        let Some(bone) = &cluster.bone_node else { continue };
        *entry = Some(JointId(part.joints.len() as u16));
        part.joints.push((index(bone), matrix(&cluster.geometry_to_bone)));
    }
    let spare = JointId(part.joints.len() as u16);
    let of_point = |point: usize| {
        let own = skin
            .vertices
            .get(point)
            .map_or(&[][..], |it| &skin.weights.as_ref()[it.weight_begin as usize..][..it.num_weights as usize]);
        let own = own.iter().filter(|it| it.weight > 0.0 && it.weight.is_finite());
        let own: Vec<_> = own.filter_map(|it| Some((entries[it.cluster_index as usize]?, it.weight))).collect();
        let sum: f64 = own.iter().map(|entry| entry.1).sum();
        if own.is_empty() {
            vec![(spare, 1.0)]
        } else {
            own.into_iter().map(|(joint, weight)| (joint, (weight / sum) as f32)).collect()
        }
    };
    let all: Vec<Vec<(JointId, f32)>> = (0..mesh.num_vertices).map(of_point).collect();
    if all.iter().any(|own| own[0].0 == spare) {
        part.joints.push((index(node), matrix(&node.geometry_to_node)));
    }
    if skin.vertices.iter().any(|point| point.dq_weight > 0.0) {
        let share = |point: usize| {
            skin.vertices
                .get(point)
                .map_or(0.0, |it| if it.dq_weight > 0.0 { it.dq_weight.min(1.0) as f32 } else { 0.0 })
        };
        part.dual = (0..mesh.num_vertices).map(share).collect();
    }
    let influences = all.iter().map(Vec::len).fold(2, usize::max);
    let padded = |own: Vec<_>| own.into_iter().chain(std::iter::repeat((JointId(0), 0.0f32))).take(influences);
    let (joints, weights) = all.into_iter().flat_map(padded).unzip();
    Ok(Skin { influences, joints, weights })
}
