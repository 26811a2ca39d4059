//! What needs the writers themselves. All that a test here reaches is compiled again, so the rest are in `tests/files`.

#[expect(dead_code, reason = "its scene is for the other tests")]
#[path = "../tests/awkward/mod.rs"]
mod awkward;

use glam::{Quat, Vec3};
use walla_anim::{Curve, Interpolation};
use walla_base::{Diagnostics, FrameRange, Silent, Space};
use walla_crowd::AgentId;

use crate::puppet::Puppet;
use crate::{ExportOptions, fbx, gltf};

fn read(path: &std::path::Path) -> walla_rig::Character {
    walla_formats::read_character(path, &mut Diagnostics::default()).unwrap()
}

#[test]
fn sparse_curves_keep_their_shape() {
    let folder = tempfile::tempdir().unwrap();
    let (crowd, frames) =
        (awkward::crowd(folder.path(), Space::default(), 5, 10), FrameRange { first: 101, last: 110 });
    let options = ExportOptions { agents: Some(&[AgentId(3)]), ..Default::default() };
    let times = vec![0.0, 0.15, 0.375];
    let slide = Curve {
        times: times.clone(),
        values: vec![Vec3::Y, Vec3::X, Vec3::Z],
        interpolation: Interpolation::Cubic(vec![[Vec3::X, 9.0 * Vec3::Z]; 3]),
    };
    let turns = vec![Quat::IDENTITY, Quat::from_scaled_axis(Vec3::ONE), Quat::from_rotation_x(2.0)];
    let turn = Curve { times: times.clone(), values: turns, interpolation: Interpolation::Linear };
    let weight = Curve { times, values: vec![0.2, 1.0, 0.5], interpolation: Interpolation::Step };
    let keyed = || {
        let mut puppet = Puppet::alone(&crowd, &options, "")?;
        (puppet.joints[1].translation, puppet.joints[1].rotation, puppet.morphs[0].1) =
            (slide.clone(), turn.clone(), weight.clone());
        Ok(Puppet { scale: 1.0, ..puppet })
    };
    let paths = ["a.glb", "a.fbx"].map(|name| folder.path().join(name));
    gltf::write((&crowd, &options), |_| keyed(), &paths[0], &Silent).unwrap();
    fbx::write(&crowd, (&keyed().unwrap(), None), frames, &paths[1]).unwrap();
    for back in paths.each_ref().map(|path| read(path)) {
        let curves = back.clips[0].joints.iter().find(|curves| back.skeleton[curves.joint].name == "rig-Hips").unwrap();
        for time in (0..10u8).map(|frame| f32::from(frame) / 24.0) {
            assert!(curves.translation.as_ref().unwrap().at(time).abs_diff_eq(slide.at(time), 1e-3), "{time}");
            assert!(curves.rotation.as_ref().unwrap().at(time).dot(turn.at(time)).abs() > 1.0 - 1e-6, "{time}");
        }
        let morph = &back.clips[0].morphs[0].weight;
        assert!((morph.at(4.0 / 24.0) - morph.at(3.0 / 24.0) - 0.8).abs() < 1e-3);
    }
    let kept = &read(&paths[0]).clips[0];
    assert!(kept.joints.iter().any(|curves| curves.translation.as_ref().is_some_and(|curve| curve.times.len() == 3)));
}
