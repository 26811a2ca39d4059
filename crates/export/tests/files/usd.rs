//! What can be checked of an export without OpenUSD. tests/outside/test_usd.py has the rest.

use std::fs;
use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use walla_base::{FrameRange, Silent, Space};
use walla_crowd::AgentId;
use walla_export::{ExportOptions, Tolerance, export};

use crate::awkward;

fn exported(options: &ExportOptions) -> String {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.USDA");
    export(&awkward::crowd(folder.path(), Space::default(), 5, 10), options, &path, &Silent, &mut Default::default())
        .unwrap();
    fs::read_to_string(path).unwrap()
}

/// From the first `start` to the next `end`.
fn between<'a>(text: &'a str, start: &str, end: &str) -> &'a str {
    let rest = text.split_once(start).unwrap_or_else(|| panic!("no {start}")).1;
    rest.split_once(end).map_or(rest, |parts| parts.0)
}

fn agent<'a>(text: &'a str, name: &str) -> &'a str {
    between(text, &format!("def SkelRoot \"{name}\""), "def SkelRoot")
}

fn samples<'a>(prim: &'a str, attribute: &str) -> Vec<(&'a str, &'a str)> {
    let lines = between(prim, &format!(" {attribute}.timeSamples = {{"), "}").lines();
    lines.filter_map(|line| line.trim().split_once(": ")).collect()
}

fn bytes_under(folder: &Path) -> u64 {
    let size = |path: &Path| if path.is_dir() { bytes_under(path) } else { path.metadata().unwrap().len() };
    fs::read_dir(folder).unwrap().map(|entry| size(&entry.unwrap().path())).sum()
}

#[test]
fn joints_with_hyphens_and_colons_get_legal_unique_paths() {
    let text = exported(&ExportOptions::default());
    let paths = r#""rig_Hips", "rig_Hips/rig_Hips_2", "rig_Hips/rig_Hips_2/_2____x__", "rig_Hips/foot_L", "rig_Hips/foot_L_2", "_""#;
    assert_eq!(between(&text, "token[] joints = [", "]"), paths);
    assert!(between(&text, "jointNames = [", "]").starts_with(r#""rig:Hips", "rig-Hips", "2 頭 \"x\"\012""#));
}

#[test]
fn a_joint_that_no_vertex_uses_keeps_its_rest_transform() {
    let text = exported(&ExportOptions::default());
    for attribute in ["restTransforms = [", "bindTransforms = ["] {
        assert_eq!(between(&text, attribute, "]").matches("((").count(), 6);
    }
    assert!(between(&text, "restTransforms = [", "]").ends_with("0.5, 0.0, 1.0))"));
}

#[test]
fn an_agent_on_the_spot_has_poses_to_blur_at_the_first_and_last_frames() {
    let text = exported(&ExportOptions { frames: Some(FrameRange { first: 103, last: 104 }), ..Default::default() });
    let on_the_spot = agent(&text, "east_side_2_0");
    assert!(on_the_spot.contains("xformOp:translate = (-4.0, 0.0, 0.0)"));
    let rotations = samples(on_the_spot, "rotations");
    assert_eq!(rotations.iter().map(|sample| sample.0).collect::<Vec<_>>(), ["102", "103", "104", "105"]);
    assert!(rotations.windows(2).all(|pair| pair[0].1 != pair[1].1));
}

#[test]
fn drawn_colours_reach_the_shader() {
    let text = exported(&ExportOptions::default());
    let shirt = between(&text, "def Material \"shirt\"", "def Material");
    assert!(between(shirt, "inputs:diffuseColor.connect = <", ">").ends_with("/shirt/Color.outputs:result"));
    assert!(shirt.contains("inputs:varname = \"displayColor\""));
    for attribute in ["primvars:displayColor = [", "inputs:scale = ("] {
        let [a, b] = ["east_side_2_0", "east_side_2_3"].map(|name| between(agent(&text, name), attribute, ")"));
        assert_ne!(a, b);
    }
    assert!(!agent(&text, "east_side_0").contains("displayColor"));
}

#[test]
fn only_chosen_agents_are_written_and_only_while_they_live() {
    let text = exported(&ExportOptions { agents: Some(&[AgentId(2), AgentId(1), AgentId(2)]), ..Default::default() });
    assert_eq!(text.matches("def SkelRoot \"east").count(), 2);
    let (born, dying) = (agent(&text, "east_side_2_1"), agent(&text, "east_side_2_2"));
    assert_eq!(samples(born, "visibility"), [("100", "\"invisible\","), ("104", "\"inherited\",")]);
    assert_eq!(samples(dying, "visibility"), [("100", "\"inherited\","), ("107", "\"invisible\",")]);
    assert_eq!((samples(born, "rotations")[0].0, samples(dying, "rotations").len()), ("103", 8));
}

#[test]
fn the_estimate_is_near_and_threads_change_nothing() {
    let (cache, (set, camera)) = (tempfile::tempdir().unwrap(), awkward::scene());
    let crowd = awkward::crowd(cache.path(), Space::default(), 60, 80);
    let told = AtomicU64::new(0);
    let sized = |bytes| told.store(bytes, Relaxed);
    let options = ExportOptions { set: Some(&set), camera: Some(&camera), sized: Some(&sized), ..Default::default() };
    for name in ["a.usda", "a.usdc"] {
        let [one, eight] = [1, 8].map(|threads| {
            let (folder, pool) = (tempfile::tempdir().unwrap(), rayon::ThreadPoolBuilder::new().num_threads(threads));
            let path = folder.path().join(name);
            pool.build()
                .unwrap()
                .install(|| export(&crowd, &options, &path, &Silent, &mut Default::default()))
                .unwrap();
            let ratio = told.load(Relaxed) as f64 / bytes_under(folder.path()) as f64;
            assert!((0.9..1.1).contains(&ratio), "{name}: {ratio}");
            fs::read(path).unwrap()
        });
        assert!(one == eight);
    }
}

#[test]
fn sharing_and_instancing_come_out_the_same_on_any_threads() {
    let (folder, (_, camera)) = (tempfile::tempdir().unwrap(), awkward::scene());
    let (crowd, path) = (awkward::crowd(folder.path(), Space::default(), 300, 40), folder.path().join("a.usda"));
    let (tolerance, instance_below) = (Some(Tolerance::Pixels(2.0)), Some(60.0));
    let options = ExportOptions { camera: Some(&camera), tolerance, instance_below, ..Default::default() };
    let [one, eight] = [1, 8].map(|threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| export(&crowd, &options, &path, &Silent, &mut Default::default())).unwrap();
        fs::read_to_string(&path).unwrap()
    });
    assert!(one == eight && one.contains("def PointInstancer") && one.contains("def SkelRoot \"east"));
}

#[test]
fn a_failed_export_says_why_and_leaves_nothing() {
    let (cache, out) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    let crowd = awkward::crowd(cache.path(), Space::default(), 5, 10);
    fs::create_dir(out.path().join("taken.usdc")).unwrap();
    let all = ExportOptions::default();
    for (name, options, cause) in [
        ("a.abc", all, "this kind of file"),
        ("a.usdc", ExportOptions { frames: Some(FrameRange { first: 1, last: 5 }), ..all }, "no frames 1-5"),
        ("a.usdc", ExportOptions { agents: Some(&[AgentId(5)]), ..all }, "no agent"),
        ("a.usdc", ExportOptions { cull: Some(1.0), ..all }, "need a camera"),
        ("taken.usdc", all, "taken.usdc"),
    ] {
        let error =
            export(&crowd, &options, &out.path().join(name), &Silent, &mut Default::default()).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
        assert_eq!(fs::read_dir(out.path()).unwrap().count(), 1);
    }
}
