//! The skinning shader against `deform`.

use std::collections::BTreeSet;

use eframe::wgpu;
use glam::{Vec3, Vec4};
use walla_crowd::{Deformed, Pose};

use super::kit::SKIN;
use super::{Framing, Seen, Troupe};
use crate::stage::Stage;
use crate::tests::{BEN, staged};

const PROBE: &str = "
@group(0) @binding(0) var<storage, read> asked: array<vec2<u32>>;
@group(0) @binding(1) var<storage, read_write> found: array<vec4<f32>>;
@compute @workgroup_size(64)
fn probe(@builtin(global_invocation_id) id: vec3<u32>) {
    if id.x < arrayLength(&asked) {
        let place = placements[pool[asked[id.x].x].x];
        let own = placed(deformed(asked[id.x].x, asked[id.x].y, place), place);
        found[2u * id.x] = vec4(own.position, 0.0);
        found[2u * id.x + 1u] = vec4(normalize(own.normal), 0.0);
    }
}";

/// Each vertex that is drawn of an agent, as its wear and its number, and its point and normal by `deform`.
fn expected(stage: &Stage, troupe: &Troupe, seen: &Seen, framing: &Framing) -> Vec<([u32; 2], [Vec3; 2])> {
    let (crowd, mut pose, mut points, mut normals) = (&stage.scene.crowd, Pose::default(), Vec::new(), Vec::new());
    let into = Deformed { points: &mut points, normals: Some(&mut normals) };
    crowd.deform(seen.agent, stage.rate().time(framing.frame), seen.level, &mut pose, into);
    let (worn, mut wears) = (
        crowd.look_of(seen.agent).parts().collect::<Vec<_>>(),
        troupe.wardrobe.outfit(seen.agent, seen.level).unwrap().iter(),
    );
    let (mut all, mut first) = (Vec::new(), 0);
    for part in worn.iter().map(|&part| &crowd.member(seen.agent).body.parts()[part]) {
        let (mesh, hidden) = (part.mesh(seen.level), part.hidden(seen.level, &worn));
        for piece in &mesh.pieces {
            let shown = piece.triangles.clone().filter(|&at| hidden.get(at as usize) != Some(&true));
            let vertices: BTreeSet<u32> = shown.flat_map(|at| mesh.triangles[at as usize]).collect();
            let Some(&[_, wear]) = vertices.first().and_then(|_| wears.next()) else { continue };
            all.extend(vertices.into_iter().map(|vertex| {
                let number = if seen.level == 0 { part.source_vertices(0)[vertex as usize] } else { vertex };
                let point = pose.world_from_agent.transform_point3(points[first + vertex as usize].as_dvec3())
                    - framing.eye.view.position;
                let normal =
                    pose.world_from_agent.transform_vector3(normals[first + vertex as usize].as_dvec3()).normalize();
                ([wear, number], [point.as_vec3(), normal.as_vec3()])
            }));
        }
        first += mesh.positions.len();
    }
    assert!(wears.next().is_none());
    all
}

/// How far each point and each normal of a frame is from its own, and the levels that were drawn.
fn misses(stage: &Stage, framing: &Framing) -> (Vec<[f32; 2]>, BTreeSet<usize>) {
    let (gpu, mut troupe) = (&stage.kit.gpu, stage.troupe());
    troupe.prepare(&stage.kit, framing, Vec3::Y).unwrap();
    let (asked, wanted): (Vec<_>, Vec<_>) =
        troupe.seen.iter().flat_map(|seen| expected(stage, &troupe, seen, framing)).unzip();
    let source = wgpu::ShaderSource::Wgsl([SKIN, PROBE].concat().into());
    let module = &gpu.device.create_shader_module(wgpu::ShaderModuleDescriptor { label: None, source });
    let (label, layout, entry_point, compilation_options, cache) = Default::default();
    let pipeline = gpu.device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
        label,
        layout,
        module,
        entry_point,
        compilation_options,
        cache,
    });
    let (bytes, usage) = (32 * asked.len(), wgpu::BufferUsages::STORAGE | wgpu::BufferUsages::COPY_SRC);
    let (questions, answers) = (gpu.buffer_of(&asked, usage), gpu.buffer(bytes, usage));
    let found = gpu.read(bytes, |encoder, buffer| {
        let mut pass = encoder.begin_compute_pass(&Default::default());
        pass.set_pipeline(&pipeline);
        for (buffers, at) in [[&questions, &answers], [&troupe.pool.buffer, &troupe.buffer]].into_iter().zip(0..) {
            pass.set_bind_group(
                at,
                &gpu.bind(&pipeline.get_bind_group_layout(at), buffers.map(wgpu::Buffer::as_entire_binding)),
                &[],
            );
        }
        pass.dispatch_workgroups(asked.len().div_ceil(64) as u32, 1, 1);
        drop(pass);
        encoder.copy_buffer_to_buffer(&answers, 0, buffer, 0, bytes as u64);
    });
    let found: Vec<[Vec4; 2]> = found.unwrap().chunks(32).map(bytemuck::pod_read_unaligned).collect();
    let apart = |(found, wanted): (&[Vec4; 2], [Vec3; 2])| [0, 1].map(|at| found[at].truncate().distance(wanted[at]));
    (found.iter().zip(wanted).map(apart).collect(), troupe.seen.iter().map(|seen| seen.level).collect())
}

fn sorted(misses: &[[f32; 2]], which: usize) -> Vec<f32> {
    let mut all: Vec<_> = misses.iter().map(|miss| miss[which]).collect();
    all.sort_by(f32::total_cmp);
    all
}

#[test]
fn points_are_within_a_millimetre_of_deform_at_every_level() {
    let shot = r#"
        frames = [1, 40]
        camera = { position = [903, 6, 14], look_at = [902, 1, 0], focal_length = 24 }
        [cast.town]
        bodies = ["stock:people#ben", "stock:people#ada"]
        clips = ["stock:clips"]
        blend = [{ bodies = ["ben", "ada"], amount = [0.2, 0.6] }]
        [cast.dual]
        bodies = ["stock:people#ben"]
        clips = ["stock:clips"]
        skinning = "dual_quaternion"
        carry = [{ mesh = "stock:lance" }]
        [cast.horse]
        bodies = ["stock:saddled_horse"]
        clips = ["stock:horse"]
        [[group]]
        cast = "town"
        count = 5
        place = { disc = [900, 0, 0], radius = 2 }
        cue = [{ go_along = [1, 0, 0], face = "talk", look_at = "camera" }]
        [[group]]
        name = "horse"
        cast = "horse"
        place = { disc = [900, 0, -6], radius = 1 }
        cue = [{ go_along = [1, 0, 0] }]
        [[group]]
        cast = "dual"
        ride = "horse"
    "#;
    let (stage, mut levels, mut all) = (staged("skinning", shot), BTreeSet::new(), Vec::new());
    assert!(stage.scene.crowd.roster().agents.iter().any(|agent| agent.blend.is_some()));
    for (detail, frame) in [(0.0, 1.0), (0.04, 7.5), (0.1, 13.25), (0.3, 22.0), (1.0, 31.7), (50.0, 40.0)] {
        let (own, seen) = misses(&stage, &Framing { detail, ..Framing::plain(stage.eye(frame), frame) });
        assert_eq!(stage.troupe().seen.len(), 7);
        levels.extend(seen);
        all.extend(own);
    }
    let [points, normals] = [0, 1].map(|which| sorted(&all, which));
    println!("{} points, the furthest {} mm out", all.len(), 1e3 * points[all.len() - 1]);
    assert_eq!(levels.len(), 5);
    assert!(points[all.len() - 1] < 0.001 && normals[all.len() * 999 / 1000] < 0.03);
}

#[test]
fn shared_poses_are_near_those_that_they_stand_for() {
    let shot = "frames = [1, 90]\ncamera = { position = [0, 30, 60], look_at = [0, 0, 0] }\n[[group]]\ncount = 40\n";
    let stage = staged("sharing", &format!("{shot}cue = [{{ go_to = [2, 0, 0], within = 5 }}]\n{BEN}"));
    let framings = [5.0, 40.3, 85.0].map(|frame| Framing { exact: 0, ..Framing::plain(stage.eye(frame), frame) });
    let points = sorted(&framings.iter().flat_map(|framing| misses(&stage, framing).0).collect::<Vec<_>>(), 0);
    let [median, most] = [points[points.len() / 2], points[points.len() * 99 / 100]];
    println!("shared poses: the median is {} mm out, and the 99th percentile {}", 1e3 * median, 1e3 * most);
    assert!(median < 0.03 && most < 0.25);
}

#[test]
fn a_full_pool_starts_again_and_then_gives_up_detail() {
    let stage = staged("pool", &format!("frames = [1, 9]\n[[group]]\ncount = 6\n{BEN}"));
    let framing = |detail| Framing { detail, ..Framing::plain(stage.eye(1.0), 1.0) };
    let mut worst = 0f32;
    let mut levels = |detail| {
        let (own, levels) = misses(&stage, &framing(detail));
        worst = own.iter().fold(worst, |worst, miss| worst.max(miss[0]));
        levels
    };
    assert_eq!(levels(0.0), [0].into());
    let needed = stage.troupe().pool.end();
    stage.troupe().pool.room = needed + 2000;
    assert_eq!([levels(50.0), levels(0.0)], [[4].into(), [0].into()]);
    stage.troupe().pool.room = needed / 2;
    assert!(!levels(0.0).contains(&0) && worst < 0.001);
    stage.troupe().pool.room = 100;
    assert!(
        stage
            .troupe()
            .prepare(&stage.kit, &framing(0.0), Vec3::Y)
            .is_err_and(|error| error.to_string().contains("memory"))
    );
}

#[test]
fn a_rider_in_a_shared_pose_is_in_the_saddle() {
    let horse = "[cast.horse]\nbodies = ['stock:saddled_horse']\nclips = ['stock:horse']\n";
    let groups = "group = [{ name = 'horse', cast = 'horse' }, { cast = 'town', ride = 'horse' }]";
    let stage = staged("saddle", &format!("frames = [1, 9]\n{groups}\n{horse}{BEN}"));
    let points = sorted(&misses(&stage, &Framing { exact: 0, ..Framing::plain(stage.eye(5.0), 5.0) }).0, 0);
    assert!(
        points[points.len() * 4 / 5] < 0.1 && points[points.len() - 1] < 0.5,
        "{:?}",
        points.iter().step_by(200).collect::<Vec<_>>()
    );
}
