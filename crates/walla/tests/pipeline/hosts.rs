//! Programs that steer a shot, or deform its near agents.

use std::collections::BTreeSet;
use std::sync::Mutex;

use glam::{Vec2, Vec3};
use walla::{Deformer, Finish, Steering, Step, Subject};
use walla_crowd::Crowd;

use crate::stage::{clearance, closest, end, folder, open, set, shot, simulate, tracks};

/// Gives one velocity to all but the first agent.
struct Herding(Vec3);

impl Steering for Herding {
    fn version(&self) -> String {
        self.0.to_string()
    }

    fn steer(&self, step: Step) -> Result<(), String> {
        step.wanted[1..].fill(self.0.into());
        if step.ids[2] == "a_2" { Ok(()) } else { Err("those are not the IDs".into()) }
    }
}

#[test]
fn steered_agents_go_where_they_are_sent_and_still_avoid() {
    let blocks = [[3.0, -0.4, 3.8, 0.4]];
    let text = "frames = [1, 160]\n[[group]]\nname = \"a\"\ncount = 6\nplace = { box = [[-2, 0, -2], [0, 0, 2]] }\n";
    let path = shot("steered", &format!("{text}{}", set("steered", &blocks)));
    let run = |steering: &Herding| open(&path, &[]).unwrap().steered_by(steering).simulate();
    for way in [Vec3::X, Vec3::NEG_Z] {
        let all = tracks(&Crowd::open(&run(&Herding(1.3 * way)).unwrap(), None).unwrap());
        assert!(end(&all[0]).distance(all[0][0]) < 0.6 && closest(&all) > 0.35);
        for track in &all[1..] {
            assert!((5.5..9.5).contains(&(end(track) - track[0]).dot(Vec2::new(way.x, way.z))), "{}", end(track));
            assert!(track.iter().all(|&point| clearance(point, &blocks) > 0.15));
        }
    }
    assert!(run(&Herding(Vec3::NAN)).unwrap_err().to_string().contains("gave a_1 the velocity"));
    let unsteered = tracks(&Crowd::open(&open(&path, &[]).unwrap().simulate().unwrap(), None).unwrap());
    assert!(unsteered.iter().all(|track| end(track).distance(track[0]) < 0.6));
}

#[test]
fn a_regions_curve_can_be_followed() {
    let region = "[region.lane]\ncurve = [[0, 0, 0], [4, 0, 0], [4, 0, 5]]\nwidth = 0.2\n";
    let group =
        "[[group]]\nplace = { box = [[0, 0, 0], [0, 0, 0]] }\ncue = [{ follow = \"lane\", facing = [0, 0, 0] }]";
    let track = tracks(&simulate("lane", &format!("frames = [1, 260]\n{region}{group}"))).remove(0);
    assert!(end(&track).distance(Vec2::new(4.0, 5.0)) < 0.8 && track.iter().any(|at| at.x > 2.5 && at.y < 1.0));
}

/// Raises whoever it is given, far out of their boxes, and notes who that was.
struct Lifting(f32, Mutex<BTreeSet<String>>);

impl Deformer for Lifting {
    fn version(&self) -> String {
        self.0.to_string()
    }

    fn deform(&self, mut subject: Subject) -> Result<(), String> {
        self.1.lock().unwrap().insert(format!("{} {}", subject.id, subject.frame));
        subject.meshes.iter_mut().flat_map(|mesh| &mut *mesh.points).for_each(|point| point[1] += self.0);
        Ok(())
    }
}

#[test]
fn a_deformer_gets_the_near_agents_and_its_points_are_rendered() {
    let group =
        |name: &str, z: i32| format!("[[group]]\nname = \"{name}\"\nplace = {{ box = [[0, 0, {z}], [0, 0, {z}]] }}\n");
    let look = "camera = { position = [0, 3, 9], look_at = [0, 3, 0] }\nrender = { size = [96, 96], samples = 2 }\n";
    let path = shot("lifted", &format!("frames = [1, 2]\n{look}{}{}", group("near", 0), group("far", -40)));
    let picture = |shot: walla::Shot| {
        let files = shot.render(folder().join("lifted"), Some(1..=1), Finish::Final)?;
        Ok::<_, walla::Error>(image::open(&files[0]).unwrap().into_luma8())
    };
    let [still, high, broken] = [0.0, 3.0, f32::NAN].map(|by| Lifting(by, Mutex::default()));
    let plain = picture(open(&path, &[]).unwrap()).unwrap();
    let same = picture(open(&path, &[]).unwrap().deformed_by(&still, 12.0)).unwrap();
    assert!(same.iter().zip(plain.iter()).all(|(own, plain)| own.abs_diff(*plain) < 20));
    let lifted = picture(open(&path, &[]).unwrap().deformed_by(&high, 12.0)).unwrap();
    assert_eq!(*high.1.lock().unwrap(), ["near_0 0.75".into(), "near_0 1.25".into()].into());
    let changed =
        |rows: std::ops::Range<u32>| rows.filter(|&y| lifted[(48, y)][0].abs_diff(plain[(48, y)][0]) > 20).count();
    assert!(changed(0..25) == 0 && changed(25..48) > 5, "{}", changed(25..48));
    let error = picture(open(&path, &[]).unwrap().deformed_by(&broken, 12.0)).unwrap_err().to_string();
    assert!(error.contains("failed on near_0 at frame 0.75: a point of"), "{error}");
}
