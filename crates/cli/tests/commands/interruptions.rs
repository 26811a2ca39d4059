//! Runs that are killed, that fill the disk, or that share a work folder.

use std::process::Stdio;
use std::time::Duration;

use super::*;

/// Queues, a formation, births, signals and triggers: all that a checkpoint has to hold.
const BUSY: &str = r#"
frames = [1, 700]
signal.bell = 300
[cast.town]
bodies = ["stock:people#ada"]
clips = ["stock:clips#walk", "stock:clips#idle", "stock:clips#st*"]
actions = { wave = "stock:clips#wave" }
[[group]]
name = "strollers"
count = 400
place = { box = [[-20, 0, -20], [20, 0, 20]] }
cue = [{ label = "about", wander = true }, { when = { signal = "bell", delay = [0, 99] }, play = "wave", then = "about" }]
[[group]]
name = "late"
count = 40
emit = [1, 600]
place = { box = [[-30, 0, -3], [-26, 0, 3]] }
cue = [{ go_to = [30, 0, 0], within = 4 }]
[[group]]
name = "waiting"
count = 10
place = { box = [[22, 0, 6], [28, 0, 12]] }
cue = [{ queue = [[30, 0, 14], [22, 0, 14]] }, { go_along = [1, 0, 0] }]
[[group]]
name = "guard"
count = 12
place = { box = [[-4, 0, 24], [4, 0, 28]] }
cue = [{ go_along = [0, 0, -1], formation = true }]
"#;

fn quietly(folder: &Path, line: &str) -> std::process::Child {
    command(folder, line).stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap()
}

fn has_checkpoint(folder: &Path) -> bool {
    let is_one = |entry: fs::DirEntry| entry.file_name() == "checkpoint" || has_checkpoint(&entry.path());
    fs::read_dir(folder).into_iter().flatten().flatten().any(is_one)
}

#[test]
fn a_killed_simulation_goes_on_from_its_checkpoint_to_the_same_bytes() {
    let folder = tempfile::tempdir().unwrap();
    let here = folder.path();
    fs::write(here.join("busy.toml"), BUSY).unwrap();
    json(here, "sim busy.toml -o whole.walla --threads 3");
    let mut resumed = 0;
    for delay in [0, 20, 60] {
        contents(&here.join("out")).keys().for_each(|name| fs::remove_file(here.join("out").join(name)).unwrap());
        let mut child = quietly(here, "sim busy.toml --checkpoint 0 --threads 1");
        while !has_checkpoint(&here.join("out")) && child.try_wait().unwrap().is_none() {
            std::thread::sleep(Duration::from_millis(1));
        }
        std::thread::sleep(Duration::from_millis(delay));
        child.kill().and_then(|()| child.wait()).unwrap();
        let again = walla(here, "sim busy.toml");
        resumed += usize::from(String::from_utf8_lossy(&again.stderr).contains("Resuming at frame"));
        assert!(fs::read(here.join("out/busy.walla")).unwrap() == fs::read(here.join("whole.walla")).unwrap());
        assert!(!has_checkpoint(&here.join("out")));
    }
    assert!(resumed > 0);
}

const RUN: &str = "run tiny.toml --with frames=[1,12] --with render.exr=true";

/// A finished run's outputs. They are then removed, and the prepared cast stays.
fn take_outputs(here: &Path) -> [BTreeMap<String, Vec<u8>>; 2] {
    json(here, RUN);
    ["out", "out/frames"].map(|folder| {
        let all = contents(&here.join(folder));
        all.keys().for_each(|name| fs::remove_file(here.join(folder).join(name)).unwrap());
        all
    })
}

#[track_caller]
fn assert_whole_or_absent(here: &Path, wanted: &[BTreeMap<String, Vec<u8>>; 2]) {
    for (folder, wanted) in ["out", "out/frames"].iter().zip(wanted) {
        for (name, bytes) in contents(&here.join(folder)) {
            assert!(name.starts_with(".partial-") || wanted[&name] == bytes, "{name}");
        }
    }
}

#[test]
fn a_run_that_is_killed_again_and_again_damages_nothing_and_the_next_finishes() {
    let folder = with_shot();
    let here = folder.path();
    let wanted = take_outputs(here);
    for turn in 1.. {
        let mut child = quietly(here, RUN);
        std::thread::sleep(Duration::from_secs_f64(0.02 * 1.3f64.powi(turn)));
        let status = child.kill().and_then(|()| child.wait()).unwrap();
        assert_whole_or_absent(here, &wanted);
        if status.success() {
            break;
        }
        assert_eq!(status.code().filter(|_| cfg!(unix)), None);
    }
    assert!(take_outputs(here) == wanted);
}

#[test]
#[cfg(unix)]
fn a_write_that_fails_at_any_size_is_an_error_that_leaves_nothing_half_written() {
    let folder = with_shot();
    let here = folder.path();
    let wanted = take_outputs(here);
    for blocks in [0, 1, 8, 64, 512] {
        let line = format!("trap '' XFSZ; ulimit -f {blocks}; exec \"$0\" \"$@\"");
        let mut shell = Command::new("sh");
        let output = shell.args(["-c", &line, env!("CARGO_BIN_EXE_walla")]).args(RUN.split(' ')).current_dir(here);
        let output = output.output().unwrap();
        let said = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.code() == Some(1) && said.contains("cannot write"), "{output:?}");
        assert_whole_or_absent(here, &wanted);
        assert!(contents(&here.join("out")).keys().all(|name| !name.starts_with('.')));
    }
    assert!(take_outputs(here) == wanted);
}

#[test]
fn runs_that_share_a_work_folder_each_get_their_own_pictures() {
    let folder = with_new_shot();
    let here = folder.path();
    let line = |run: usize, to: &str| format!("render tiny.toml -o {to}{run} --with group.east.count={}", 5 + run % 3);
    let children: Vec<_> = (0..6).map(|run| quietly(here, &line(run, "together"))).collect();
    for output in children.into_iter().map(|child| child.wait_with_output().unwrap()) {
        assert!(output.status.success(), "{output:?}");
    }
    for run in 0..6 {
        json(here, &line(run % 3, "alone"));
        let [alone, together] =
            [format!("alone{}", run % 3), format!("together{run}")].map(|to| contents(&here.join(to)));
        assert!(alone.len() == 3 && alone == together, "{run}");
    }
}
