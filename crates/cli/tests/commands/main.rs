//! Runs the real binary.

mod baking;
mod capture;
mod farms;
mod interruptions;
mod layout;
#[cfg(target_os = "linux")]
mod limits;
mod packs;
mod painting;

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::process::{Command, Output};
use std::sync::LazyLock;

use serde_json::Value;

const SHOT: &str = r#"
frames = [1, 3]
[cast.town]
bodies = ["stock:people#ada"]
clips = ["stock:clips#walk", "stock:clips#idle", "stock:clips#st*"]
[[group]]
name = "east"
count = 30
cue = [{ go_to = [9, 0, 0], within = 3 }]
[render]
size = [64, 36]
samples = 1
"#;

fn command(folder: &Path, line: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_walla"));
    command.current_dir(folder).args(line.split(' '));
    command
}

fn walla(folder: &Path, line: &str) -> Output {
    command(folder, line).output().unwrap()
}

#[track_caller]
fn json(folder: &Path, line: &str) -> Value {
    let output = walla(folder, &format!("{line} --json"));
    assert!(output.status.success() && output.stderr.is_empty(), "{output:?}");
    serde_json::from_slice(&output.stdout).unwrap()
}

#[track_caller]
fn fails(folder: &Path, line: &str, code: i32, part: &str) {
    let output = walla(folder, line);
    assert!(output.status.code() == Some(code) && String::from_utf8_lossy(&output.stderr).contains(part), "{output:?}");
}

fn with_new_shot() -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("tiny.toml"), SHOT).unwrap();
    folder
}

/// The same, with its cast prepared, which is most of a first run.
fn with_shot() -> tempfile::TempDir {
    static PREPARED: LazyLock<BTreeMap<String, Vec<u8>>> = LazyLock::new(|| {
        let first = with_new_shot();
        json(first.path(), "sim tiny.toml --with group.east.count=1");
        contents(&first.path().join("out/.prepared"))
    });
    let folder = with_new_shot();
    let store = folder.path().join("out/.prepared");
    PREPARED.iter().for_each(|(name, bytes)| walla_base::files::write(&store.join(name), bytes).unwrap());
    folder
}

/// The name and the bytes of each file in a folder, with what killed runs left.
fn contents(folder: &Path) -> BTreeMap<String, Vec<u8>> {
    let files = fs::read_dir(folder).into_iter().flatten().flatten().filter(|entry| entry.path().is_file());
    files.map(|entry| (entry.file_name().to_string_lossy().into_owned(), fs::read(entry.path()).unwrap())).collect()
}

#[test]
fn each_command_makes_what_it_says() {
    let folder = with_new_shot();
    let here = folder.path();
    json(here, "run tiny.toml --with render.exr=true");
    json(here, "render tiny.toml -o some --frames 2 --draft");
    json(here, "sim tiny.toml -o kept.walla");
    json(here, "export kept.walla -o two.usda --agents east_3,east_7 --frames 1-2");
    json(here, "clips tiny.toml --clip walk --draft");
    let made = "out/tiny.walla out/tiny.usdc out/tiny.mp4 out/frames/tiny.0003.png out/frames/tiny.0003.exr \
                some/tiny.0002.png out/clips/town.walk.png";
    for file in made.split_whitespace() {
        assert!(fs::metadata(here.join(file)).is_ok_and(|found| found.len() > 200), "{file}");
    }
    assert_eq!(fs::read_dir(here.join("some")).unwrap().count(), 1);
    let layer = fs::read_to_string(here.join("two.usda")).unwrap();
    assert!(layer.contains("\"east_7\"") && !layer.contains("\"east_4\""));
    assert_eq!(json(here, "inspect kept.walla")["agents"], 30);
    let quality = json(here, "check tiny.toml --with frames=[1,48]");
    assert!(quality["skate"].as_f64().unwrap() < 5.0, "{quality}");
    assert!(quality["travel"].as_f64().unwrap() > 1.5 && quality["foot_slide"].as_f64().unwrap() < 1.0, "{quality}");
}

#[test]
fn a_draft_or_a_part_never_replaces_finished_pictures() {
    let folder = with_shot();
    let here = folder.path();
    let run = |flags: &str| {
        let result =
            json(here, &format!("run tiny.toml --no-usd --with render.exr=true --with render.samples=3{flags}"));
        [&result["files"][0], &result["movie"]].map(|path| path.as_str().unwrap().replace('\\', "/"))
    };
    assert_eq!(run(" --draft"), ["out/frames/tiny.0001.png", "out/tiny.mp4"]);
    assert_eq!(run(" --draft --frames 2"), ["out/frames/tiny.0002.png", "out/tiny.draft.2-2.mp4"]);
    assert_eq!(run(""), ["out/frames/tiny.0001.png", "out/tiny.mp4"]);
    let finished = || {
        ["tiny.mp4", "frames/tiny.0001.png", "frames/tiny.0001.exr"]
            .map(|file| fs::read(here.join("out").join(file)).unwrap())
    };
    let before = finished();
    assert_eq!(run(" --draft"), ["out/frames/tiny.draft.0001.png", "out/tiny.draft.mp4"]);
    assert_eq!(run(" --frames 1-2"), ["out/frames/tiny.0001.png", "out/tiny.1-2.mp4"]);
    assert!(finished() == before);
}

#[test]
fn a_run_brings_back_the_textures_of_its_usd() {
    let folder = with_shot();
    let here = folder.path();
    json(here, "render tiny.toml -o . --frames 1");
    fs::write(here.join("floor.mtl"), "newmtl tiles\nmap_Kd tiny.0001.png").unwrap();
    let floor = "v -30 0 -30\nv -30 0 30\nv 30 0 30\nv 30 0 -30\nvt 0 0\nf 1/1 2/1 3/1 4/1";
    fs::write(here.join("floor.obj"), format!("mtllib floor.mtl\nusemtl tiles\n{floor}")).unwrap();
    for _ in 0..2 {
        json(here, "run tiny.toml --with set.mesh=\"floor.obj\"");
        fs::remove_dir_all(here.join("out/tiny_textures")).unwrap();
    }
}

#[test]
fn the_cache_is_the_same_at_every_simd_level() {
    let folder = with_new_shot();
    let cache = |level: &str| {
        let line = format!("sim tiny.toml --work {level} --with frames=[1,96]");
        assert!(command(folder.path(), &line).env("WALLA_SIMD", level).output().unwrap().status.success());
        fs::read(folder.path().join(level).join("tiny.walla")).unwrap()
    };
    let caches: Vec<_> = walla_base::simd::levels().iter().map(|level| cache(level.0)).collect();
    assert!(caches.iter().all(|cache| *cache == caches[0]));
}

#[test]
fn no_example_replaces_another_shot() {
    let folder = tempfile::tempdir().unwrap();
    fails(folder.path(), "new mine --example ?", 1, "the examples are square, ");
    assert!(!folder.path().join("mine").exists());
    json(folder.path(), "new mine");
    fails(folder.path(), "new mine --example herd", 1, "already a shot");
}

#[test]
fn bad_input_exits_with_1_and_bad_usage_with_2() {
    let folder = with_shot();
    let here = folder.path();
    fails(here, "sim gone.toml", 1, "gone.toml");
    fails(here, "sim tiny.toml --with render.sample=2", 1, "samples");
    fails(here, "sim .", 1, "name a shot file");
    fails(here, "sim tiny.toml --with frames=1-3", 1, "[1, 48]");
    fails(here, "sim tiny.toml --with group.count=3", 1, "comes here: east");
    fails(here, "render tiny.toml --frames 900", 1, "it has frames 1-3");
    fails(here, "export tiny.toml -o half.usdc --agents east_99", 1, "30 agents");
    fails(here, "export tiny.toml -o half.abc", 1, ".usdc");
    assert!(fs::read_dir(here).unwrap().all(|entry| !entry.unwrap().file_name().to_string_lossy().contains("half")));
    fails(here, "sim tiny.toml -o tiny.toml", 1, "end in .walla");
    assert_eq!(fs::read_to_string(here.join("tiny.toml")).unwrap(), SHOT);
    fails(here, "check out/tiny.walla", 1, "this is a cache");
    fails(here, "run tiny.toml --with render.size=[5000,16]", 1, "at most 3840");
    assert!(!here.join("out/frames").exists());
    fails(here, "render tiny.toml --frames 5-2", 2, "before the first");
    fails(here, "export tiny.toml", 2, "--output");

    let output = walla(here, "inspect tiny.toml gone.bvh gone.glb --json");
    let report: Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!((output.status.code(), report["errors"].as_array().unwrap().len()), (Some(1), 2));
    assert_eq!(report["files"][0]["kind"], "shot");
}

#[cfg(not(feature = "viewer"))]
#[test]
fn a_build_without_the_viewer_says_how_to_get_it() {
    fails(with_shot().path(), "view tiny.toml", 1, "--features viewer");
}

#[test]
fn no_override_is_lost_without_a_word() {
    let folder = with_shot();
    let seen = json(folder.path(), "--with frames=[1,7] inspect tiny.toml --with=group.east.count=4");
    assert!(seen["frames"][1] == 7 && seen["groups"][0]["agents"] == 4, "{seen}");
    assert!(json(folder.path(), "new fresh --with seed=3")["warnings"][0]["cause"].to_string().contains("--with"));
    fails(folder.path(), "pack tiny.toml -o other --verify", 2, "cannot be used with");
}

#[test]
#[cfg(target_os = "linux")]
fn a_result_that_cannot_be_written_is_a_failure() {
    let full = fs::File::options().write(true).open("/dev/full").unwrap();
    let output = command(with_shot().path(), "inspect tiny.toml --json").stdout(full).output().unwrap();
    assert!(
        output.status.code() == Some(1) && String::from_utf8_lossy(&output.stderr).contains("cannot write the result")
    );
}

#[test]
fn an_animators_file_is_not_written_over_and_the_removed_are_not_exported() {
    let folder = with_shot();
    let (at, edited) =
        (folder.path(), "--with edit=[{agents=['east_0'],hero='h.glb'},{agents=['east_1'],remove=true}]");
    json(at, "promote tiny.toml --agent east_0 -o h.glb");
    let saved = fs::read(at.join("h.glb")).unwrap();
    fails(at, &format!("promote tiny.toml --agent east_2 -o h.glb {edited}"), 1, "would replace");
    fails(at, &format!("export tiny.toml -o h.glb {edited}"), 1, "would replace");
    assert!(fs::read(at.join("h.glb")).unwrap() == saved);
    fails(at, &format!("export tiny.toml --agents east_1 -o gone.usda {edited}"), 1, "not there on any frame");
    json(at, &format!("export tiny.toml --agents east --detail 4 -o rest.usda {edited}"));
    let text = fs::read_to_string(at.join("rest.usda")).unwrap();
    assert!(text.contains("\"east_2\"") && !text.contains("\"east_1\""));
}

#[test]
fn inspect_names_its_file_and_says_which_options_do_nothing() {
    let folder = with_shot();
    fs::write(folder.path().join("floor.obj"), "v 0 0 0\nv 9 0 0\nv 0 0 9\nf 1 3 2\n").unwrap();
    let unused = |line: &str| {
        let warnings = json(folder.path(), line)["warnings"].to_string();
        ["--with", "--fps"].map(|option| warnings.contains(&format!("{option} does nothing")))
    };
    assert_eq!(unused("inspect floor.obj --with seed=2 --fps 30"), [true, true]);
    assert_eq!(unused("inspect tiny.toml floor.obj --with seed=2"), [false, false]);
    assert_eq!(json(folder.path(), "inspect floor.obj")["file"], "floor.obj");
    fails(folder.path(), "bake --smooth gone.glb -o out.glb", 1, "gone.glb");
}
