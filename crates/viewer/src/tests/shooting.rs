//! Takes from scripted wheels.

use std::net::UdpSocket;

use eframe::egui::{Key, vec2};
use glam::{EulerRot, Quat, Vec3};
use rosc::{OscMessage, OscPacket};
use walla_formats::CameraTake;
use walla_scene::View;

use super::desk::{Desk, usual_shot};
use super::{beside, request};
use crate::wheels::Osc;

/// Sends to a port that the viewer has opened for this test.
fn wired(desk: &mut Desk) -> impl Fn(&str, &[f32]) + use<> {
    let (osc, socket) = (Osc::bind("0").unwrap(), UdpSocket::bind("127.0.0.1:0").unwrap());
    socket.connect(osc.address().unwrap()).unwrap();
    desk.window.state_mut().listen(Some(osc));
    move |name, numbers| {
        let message =
            OscMessage { addr: format!("/walla/{name}"), args: numbers.iter().map(|&own| own.into()).collect() };
        socket.send(&rosc::encoder::encode(&OscPacket::Message(message)).unwrap()).unwrap();
    }
}

/// Goes through a recording that has begun, and gives each whole frame that was drawn with its view.
fn pass(desk: &mut Desk, mut act: impl FnMut(f32)) -> Vec<(f64, View)> {
    let mut seen = Vec::new();
    for step in 0u8.. {
        act(f32::from(step) / 10.0);
        desk.window.step();
        if !desk.app().shooting.operator.is_recording() {
            break;
        }
        let drawn = desk.app().viewport.drawn.as_ref().unwrap();
        seen.extend((drawn.frame >= 1.0).then_some((drawn.frame, drawn.eye.view)));
    }
    desk.settle();
    seen
}

fn take(desk: &Desk, number: u32) -> CameraTake {
    CameraTake::read(&desk.app().shooting.takes[&number]).unwrap()
}

fn apart(a: View, b: View) -> [f32; 3] {
    let turn = (a.rotation.conjugate() * b.rotation).xyz().length() * 2.0;
    [a.position.distance(b.position) as f32, turn.to_degrees(), (a.optics.focal_length - b.optics.focal_length).abs()]
}

#[test]
fn a_take_from_scripted_wheels_replays_to_the_same_camera_and_one_axis_is_done_again() {
    let travel = "position = [0, 3, 12]\ncrane = { arm = 3, swing = 180, boom = { keys = [[1, 0], [48, 40]] } }";
    // At 20 frames a second, each step of the window falls on a frame.
    let shot = format!(
        "fps = 20\nwheels = {{ ratio = 10, inertia = 0.2 }}\n{}",
        usual_shot().replace("position = [0, 5, 9]", travel)
    );
    let mut desk = Desk::open(request("wheels", &shot));
    let (send, crowd) = (wired(&mut desk), desk.stage().scene.crowd.clone());
    send("record", &[]);
    let live = pass(&mut desk, |seconds| {
        send("pan", &[0.5 * seconds]);
        send("tilt", &[0.3 * (2.0 * seconds).sin()]);
        send("zoom/rate", &[0.4]);
    });
    send("zoom/rate", &[0.0]);
    let (first, bytes) = (take(&desk, 1), std::fs::read(beside(&desk.request, "takes/wheels.001.take")).unwrap());
    assert!(live.len() > 20 && first.frames.len() == 48);
    // Five degrees a second since the count-in, and late by the inertia.
    assert!((first.operation(41).pan - 5.0 * (3.0 + 0.1 - 0.2)).abs() < 0.02, "{:?}", first.operation(41));

    desk.press("Take 1");
    desk.press("Use");
    assert_eq!(desk.text(), shot.replace("# locked off\n", "# locked off\ntake = \"takes/wheels.001.take\"\n"));
    assert!(std::sync::Arc::ptr_eq(&crowd, &desk.stage().scene.crowd));
    for (frame, view) in live {
        let apart = apart(view, desk.stage().eye(frame).view);
        assert!(apart.iter().all(|&own| own < 1e-3), "{frame}: {apart:?}");
    }

    desk.press("tilt");
    desk.press("Centre");
    desk.window.key_press(Key::Enter);
    pass(&mut desk, |seconds| ["pan", "tilt"].iter().for_each(|wheel| send(wheel, &[-seconds])));
    let second = take(&desk, 2);
    for (old, new) in first.frames.iter().zip(&second.frames) {
        assert_eq!(
            (old.operator.pan, old.focal_length, old.position),
            (new.operator.pan, new.focal_length, new.position)
        );
        assert!(new.operator.tilt < old.operator.tilt - 1.0);
    }
    assert_eq!((second.frames.len(), &*second.note), (48, "take 1 with a new tilt"));
    assert_eq!(std::fs::read(&desk.app().shooting.takes[&1]).unwrap(), bytes);

    desk.press("Export");
    let usd =
        walla_formats::read_cameras(&beside(&desk.request, "takes/wheels.001.usda"), &mut Default::default()).unwrap();
    let usd = usd[0].build(Default::default(), |seconds| seconds * 20.0).unwrap();
    assert!(apart(usd.view(30.0), first.camera().view(30.0)).iter().all(|&own| own < 1e-3));
    desk.press("Use no take");
    assert_eq!(desk.text(), shot);
}

#[test]
fn the_mouse_turns_wheels_a_tracked_pose_is_handheld_and_sway_adds_to_both() {
    let mut desk = Desk::open(request("handheld", &format!("wheels.inertia = 0\n{}", usual_shot())));
    let (send, middle, keyed) = (wired(&mut desk), desk.app().viewport.rect.center(), desk.stage().eye(1.0).view);
    let view = |desk: &Desk| desk.app().viewport.drawn.as_ref().unwrap().eye.view;
    desk.key(Key::O);
    desk.drag(middle, middle + vec2(150.0, 0.0));
    assert!((view(&desk).rotation.to_euler(EulerRot::YXZ).0.to_degrees() + 7.5).abs() < 0.01);
    desk.press("Centre");

    // The tracker's own front is the world's -X.
    let turned = |degrees: f32| Quat::from_rotation_y(degrees.to_radians()).to_array();
    send("pose", &[&[5.0, 1.5, 5.0][..], &turned(90.0)].concat());
    send("pose", &[&[4.0, 1.25, 5.0][..], &turned(120.0)].concat());
    desk.settle();
    let held = view(&desk);
    assert!((held.position - keyed.position).as_vec3().abs_diff_eq(Vec3::new(0.0, -0.25, -1.0), 1e-4));
    assert!((apart(held, keyed)[1] - 29.66).abs() < 0.01);

    desk.save(&format!("wheels.sway = 1\n{}", desk.text()));
    desk.press("Record");
    pass(&mut desk, |seconds| send("stop", &[f32::from(seconds > 1.0)]));
    let take = take(&desk, 1);
    let sways: Vec<_> = take.range().iter().map(|frame| apart(take.camera().view(frame.into()), held)[1]).collect();
    assert!(
        (10..48).contains(&sways.len())
            && sways.iter().all(|&own| own < 1.5)
            && sways.windows(2).all(|two| two[0] != two[1])
    );
    desk.press("Dailies");
    assert!(desk.app().notice.as_ref().is_ok_and(|said| said.ends_with("handheld.otio")), "{:?}", desk.app().notice);
}
