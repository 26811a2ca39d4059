//! Cranes, mounts and takes.

use glam::{Quat, Vec3};
use walla::live::Scene;
use walla::{Finish, Selection};
use walla_anim::Detail;
use walla_crowd::{AgentId, Pose};
use walla_scene::{Camera, View};

use crate::stage::{folder, open, set, shot, write};

const WALKER: &str = r#"
frames = [1, 48]
render = { size = [48, 32], samples = 1 }
group = [{ name = "lead", place = { box = [[0, 0, 0], [0, 0, 0]] }, cue = [{ go_along = [1, 0, 0] }] }]
prop = [{ name = "truck", mesh = "stock:truck", position = { keys = [[1, [9, 0, 20]], [49, [9, 0, 8]]] } }]
"#;

fn scene(name: &str, rest: &str) -> walla::Result<Scene> {
    Scene::new(&open(&shot(name, &format!("{WALKER}{rest}")), &[])?, None)
}

#[track_caller]
fn assert_sees(view: View, position: Vec3, way: Vec3) {
    assert!(view.position.as_vec3().abs_diff_eq(position, 0.002), "{view:?}");
    assert!((view.rotation * Vec3::NEG_Z).abs_diff_eq(way.normalize(), 0.02), "{view:?}");
}

fn exported(name: &str) -> Camera {
    let path = folder().join(format!("{name}.usda"));
    open(&folder().join(format!("{name}.toml")), &[]).unwrap().export(&path, &Selection::default()).unwrap();
    let all = walla_formats::read_cameras(&path, &mut Default::default()).unwrap();
    all[0].build(Default::default(), |seconds| seconds * 24.0).unwrap()
}

#[test]
fn a_crane_swings_on_its_arc_and_goes_with_the_prop_that_it_is_on() {
    let camera = "[camera]\nmount = 'truck'\nposition = [0, 3, 0]\nlook_at = [0, 0, 0]\n\
        crane = { arm = 4, swing = { keys = [[1, 0], [49, 180]] }, boom = 30 }\n";
    // Half way, the truck is at z = 14 with its nose to -Z, and the arm is out to its left.
    let position = Vec3::new(9.0 - 12f32.sqrt(), 5.0, 14.0);
    assert_sees(scene("crane", camera).unwrap().camera().view(25.0), position, Vec3::new(9.0, 0.0, 14.0) - position);
}

#[test]
fn a_camera_rides_on_an_agent_or_its_head_in_renders_and_exports() {
    let own = scene("mounted", "camera = { mount = 'lead_0', position = [0, 2, -3], look_at = [0, 2, 0] }").unwrap();
    let time = own.plan.direction.rate.time(40.0);
    let (root, camera) = (own.crowd.root(AgentId(0), time).as_vec3(), exported("mounted"));
    assert!(root.x > 1.0 && (camera.view(40.0).position.as_vec3() - root).abs_diff_eq(Vec3::new(-3.0, 2.0, 0.0), 0.1));
    assert_sees(
        own.camera().view(40.0),
        camera.view(40.0).position.as_vec3(),
        camera.view(40.0).rotation * Vec3::NEG_Z,
    );

    let rendered = |name: &str, with: &[&str]| {
        let shot = open(&folder().join(format!("{name}.toml")), with).unwrap();
        image::open(&shot.render(folder().join("rides"), Some(40..=40), Finish::Final).unwrap()[0]).unwrap().into_rgb8()
    };
    shot("unmounted", &format!("{WALKER}camera.file = 'mounted.usda'"));
    let [mounted, fixed, other] = [("mounted", &[][..]), ("unmounted", &[]), ("mounted", &["camera.mount='truck'"])]
        .map(|own| rendered(own.0, own.1));
    let differing =
        |other: &image::RgbImage| mounted.iter().zip(other.iter()).filter(|(a, b)| a.abs_diff(**b) > 20).count();
    assert!(differing(&fixed) < 20 && differing(&other) > 200, "{} {}", differing(&fixed), differing(&other));

    let own = scene("helmet", "camera = { mount = 'lead_0', joint = 'head', position = [0, 0, 0] }").unwrap();
    let mut pose = Pose::default();
    own.crowd.pose(AgentId(0), time, Detail::Full, &mut pose);
    let head = pose.joints[own.crowd.member(AgentId(0)).joint("head").unwrap().index()].translation;
    assert!(own.camera().view(40.0).position.distance(pose.world_from_agent.transform_point3(head.as_dvec3())) < 0.002);
}

#[test]
fn a_take_is_the_camera_of_pictures_and_not_the_one_that_the_crowd_heeds() {
    let frame = |x: f32| {
        let rotation = Quat::from_rotation_y(0.1 * x).to_array();
        let operator = r#"{"pan":0,"tilt":0,"roll":0,"zoom":0,"shift":[0,0,0]}"#;
        format!(r#"{{"position":[{x},2,9],"rotation":{rotation:?},"focal_length":50,"operator":{operator}}}"#)
    };
    let head = r#""format":1,"note":"","fps":24,"first_frame":1,"size":[48,32],"film":[36,24],"film_offset":[0,0]"#;
    let text =
        format!(r#"{{{head},"space":{{"metres_per_unit":1,"up":"Y"}},"frames":[{},{}]}}"#, frame(1.0), frame(2.0));
    let camera = "edit = [{ group = 'lead', look_at = 'camera' }]\n[camera]\nposition = [5, 2, -5]\n";
    write("good.take", &text);
    let [keyed, taken] = [("keyed", ""), ("taken", "take = 'good.take'")]
        .map(|own| scene(own.0, &format!("{camera}{}", own.1)).unwrap());
    assert_sees(exported("taken").view(2.0), Vec3::new(2.0, 2.0, 9.0), Quat::from_rotation_y(0.2) * Vec3::NEG_Z);
    assert_eq!(keyed.crowd.roster().tracks, taken.crowd.roster().tracks);

    let damaged = [
        (text[..200].to_owned(), "line 1 column"),
        (text.replace("\"format\":1", "\"format\":2"), "format 1"),
        (text.replace("\"fps\":24", "\"fps\":0"), "`fps`"),
        (text.replace(":50,", ":-1,"), "lens"),
        (text.replace("[1,2,9]", "[1e99,2,9]"), "place"),
        (text.replace(&format!("{},{}", frame(1.0), frame(2.0)), ""), "no frames"),
    ];
    for (text, cause) in damaged {
        write("bad.take", &text);
        let error = scene("bad_take", "camera.take = 'bad.take'").err().unwrap().to_string();
        assert!(error.contains(cause) && error.contains("bad.take"), "{error}");
    }
}

#[test]
fn a_mount_that_cannot_be_is_an_error_at_its_line() {
    let faults = [
        ("camera.mount = 'truk'", "\"truck\""),
        ("camera.mount = 'lead_4'", "has 1 agents"),
        ("camera = { mount = 'lead_0', joint = 'haed' }", "\"head\""),
        ("camera = { mount = 'truck', joint = 'head' }", "`joint` goes with"),
        ("edit = [{ group = 'lead', look_at = 'camera' }]\ncamera.mount = 'lead_0'", "name that agent"),
        ("sound.start = 3", "needs its `file`"),
    ];
    for (rest, cause) in faults {
        let error = scene("bad_mount", rest).err().unwrap().to_string();
        assert!(error.contains(cause) && error.contains("bad_mount.toml:6"), "{error}");
    }
}

#[test]
fn the_camera_of_a_shot_that_has_none_keeps_out_from_behind_a_wall() {
    let place = |name: &str, blocks| {
        let text = format!("frames = [1, 2]\n[[group]]\nplace.box = [[0, 0, 0], [0, 0, 0]]\n{}", set(name, blocks));
        shot(name, &text);
        exported(name).position.at(1.0)
    };
    // The second wall is 3 m high, and cuts off all that is beyond z = 2.
    let (open, walled) = (place("open_view", &[[20.0, 20.0, 21.0, 21.0]]), place("walled", &[[-30.0, 2.0, 30.0, 3.0]]));
    assert!(open.abs_diff_eq(Vec3::new(0.0, 1.6, 5.0), 0.01), "{open}");
    assert!(walled.z < 2.0 && (walled.length() - open.length()).abs() < 0.01, "{walled}");
}
