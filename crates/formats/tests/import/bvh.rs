use glam::{Vec3, vec3};
use walla_rig::Character;

use crate::{assert_near, assert_refused, character, saved_otherwise};

pub const TAKE: &str = "HIERARCHY
ROOT rig:Hüfte
{
  OFFSET 0 0 0
  CHANNELS 6 Xposition Yposition Zposition Zrotation Xrotation Yrotation
  JOINT upper.L
  {
    OFFSET 1 0 0
    CHANNELS 3 Yrotation Xrotation Zrotation
    JOINT 手
    {
      OFFSET 0 2 0
      CHANNELS 6 Zrotation Xrotation Yrotation Xposition Yposition Zposition
      End Site
      {
        OFFSET 0 0 1
      }
    }
  }
}
MOTION
Frames: 2
Frame Time: 0.0333333
0 0 0 0 0 0 0 0 0 0 0 0 0 2 0
5 6 7 90 90 0 90 90 0 0 0 0 0 3 0
";

fn joints_at_the_end(take: &Character) -> Vec<Vec3> {
    take.clips[0].model_pose(&take.skeleton, 9.0).iter().map(|joint| joint.translation).collect()
}

#[test]
fn each_joint_has_its_own_order_and_channels() {
    let (take, warnings) = character("a.bvh", TAKE);
    // The root takes X to Y. The arm takes Y to Z and then to X, where the root's order would leave it on Z.
    assert_near(&joints_at_the_end(&take), &[vec3(5.0, 6.0, 7.0), vec3(5.0, 7.0, 7.0), vec3(5.0, 10.0, 7.0)]);
    assert_eq!((take.clips[0].rate, take.skeleton.joints()[2].tip, &*warnings), (Some(30.0), Some(Vec3::Z), ""));
}

#[test]
fn however_it_is_saved_it_reads_the_same() {
    let clean = character("a.bvh", TAKE);
    let keywords = ["HIERARCHY", "ROOT", "JOINT", "OFFSET", "CHANNELS", "MOTION", "End Site", "Frame", "Xrot"];
    let lower = keywords.iter().fold(TAKE.to_owned(), |text, word| text.replace(word, &word.to_lowercase()));
    let exponents = TAKE.replace("5 6 7 90", "5e0 +0.6E+1 700e-2 9.e1").replace("0.0333333", "3.33333e-2");
    let (commas, titled) =
        (TAKE.replace("0.0", "0,0").replace("5 6 7", "5,000 6,0 7"), format!("Take 4: a walk\n\n{TAKE}"));
    for bytes in saved_otherwise(TAKE).into_iter().chain([lower, exponents, commas, titled].map(String::into_bytes)) {
        assert_eq!(character("a.BVH", bytes), clean);
    }
}

#[test]
fn names_are_kept_whole() {
    let (take, _) = character("marche à pied.bvh", TAKE.replace("upper.L", "Bip01 L Upper Arm"));
    let names: Vec<_> = take.skeleton.joints().iter().map(|joint| joint.name.as_str()).collect();
    assert_eq!((names, &*take.clips[0].name), (vec!["rig:Hüfte", "Bip01 L Upper Arm", "手"], "marche à pied"));
}

#[test]
fn whole_rows_are_loaded_whatever_the_header_says() {
    let clean = character("a.bvh", TAKE).0;
    for (text, warning) in [
        (TAKE.replace("Frames: 2", "Frames: 1"), "says 1 frames, but the file has 2"),
        (TAKE.replace("Frames: 2", "Frames: 99999999999999"), "but the file has 2"),
        (format!("{TAKE}1 2 3 -"), "cut short"),
    ] {
        let (take, warnings) = character("a.bvh", text);
        assert!(take == clean && warnings.contains(warning), "{warnings}");
    }
}

#[test]
fn a_frame_time_is_taken_as_written_unless_it_cannot_be_one() {
    for (written, rate, warns) in
        [("0.008333", 120.0, false), ("0.03336667", 29.97, false), ("0", 30.0, true), ("60", 30.0, true)]
    {
        let (take, warnings) = character("a.bvh", TAKE.replace("0.0333333", written));
        assert!((take.clips[0].rate.unwrap() - rate).abs() < 1e-3 && warnings.is_empty() != warns, "{written}");
    }
}

#[test]
fn faults_are_refused_with_their_line() {
    assert_refused("a.bvh", "", &["empty"]);
    assert_refused("a.bvh", &TAKE[..TAKE.find("End").unwrap()], &["cut short", ":13"]);
    assert_refused("a.bvh", TAKE.replace("5 6 7", "5 NaN 7"), &["finite", ":25"]);
    assert_refused("a.bvh", TAKE.replace("5 6 7", "5 6 7 8"), &["16 values", ":25"]);
    assert_refused("a.bvh", TAKE.replace("CHANNELS 3", "CHANNELS 4000000000"), &["a channel", ":10"]);
    assert_refused("a.bvh", TAKE.replace("}\nMOTION", "MOTION"), &["closing brace"]);
    assert_refused("a.bvh", format!("HIERARCHY\n{}", "JOINT a {\n".repeat(2000)), &["limit", ":1026"]);
    assert_refused("a.max", TAKE, &["cannot read"]);
}

#[test]
fn a_short_row_in_the_middle_is_not_joined_to_the_next() {
    let halves = format!("{TAKE}1 2 3 4 5 6 7\n1 2 3 4 5 6 7 8 9 10 11 12 13 14 15\n");
    assert_refused("a.bvh", halves, &["7 values", ":26"]);
}
