//! A program written against the first release's Rust API. It names all of that, and has to compile as it is for good.

use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde_json::Value;
use walla::{
    Agent, Crowd, Deformed, Deformer, Detail, Diagnostic, Error, Finish, Options, Outputs, Pose, Promoting, Quiet,
    Result, Selection, Server, Sheets, Shot, Skinned, Steering, Step, Subject, Tolerance, Watcher,
};

type Frames = Option<RangeInclusive<i32>>;
type Points<'a> = &'a [[f32; 3]];
type Matrices = Vec<[[f32; 4]; 4]>;

struct Studio;

impl Watcher for Studio {
    fn begin(&self, _: &str, _: u64) {}
    fn advance(&self, _: u64) {}
    fn note(&self, _: &str) {}
    fn warn(&self, warning: &Diagnostic) {
        let _: (&str, Value, String) = (warning.cause(), warning.to_json(), warning.to_string());
    }
}

impl Steering for Studio {
    fn version(&self) -> String {
        "1".into()
    }

    fn steer(&self, step: Step) -> std::result::Result<(), String> {
        let _: (f64, f32, &[String], &[f32], &[bool]) =
            (step.frame, step.seconds, step.ids, step.headings, step.is_free);
        let _: (Points, Points, &mut [[f32; 3]]) = (step.positions, step.velocities, step.wanted);
        Ok(())
    }
}

impl Deformer for Studio {
    fn version(&self) -> String {
        "1".into()
    }

    fn deform(&self, own: Subject) -> std::result::Result<(), String> {
        let _: (String, f64, &str, Vec<(&str, &str)>) = (own.id, own.frame, own.body, own.slots);
        let _: (Vec<&str>, Pose, Matrices, Vec<(&str, f32)>) = (own.joint_names, own.pose, own.rest, own.controls);
        for Skinned { name, rest, points, .. } in own.meshes {
            let _: (&str, Points, &mut [[f32; 3]]) = (name, rest, points);
        }
        Ok(())
    }
}

fn read(cache: &Path) -> Result<()> {
    let crowd = Crowd::open(cache, Frames::None)?;
    let agent: Agent = crowd.agent("east_12")?;
    let _: (RangeInclusive<i32>, f64, usize) = (crowd.frames(), crowd.fps(), crowd.agents().len());
    let _: (String, Vec<&str>) = (crowd.id(agent), crowd.joint_names(agent));
    let _: Option<[[f32; 3]; 2]> = crowd.bounds(agent, 1.0f64, 1.5f64);
    let Pose { world_from_agent, agent_from_joint, .. } = crowd.pose(agent, 1.0f64);
    let _: ([[f64; 4]; 4], Matrices) = (world_from_agent, agent_from_joint);
    for Deformed { name, world_from_agent, points, normals, triangles, .. } in crowd.deform(agent, 1.0, Crowd::LEVELS) {
        let _: (String, [[f64; 4]; 4], Vec<[u32; 3]>) = (name, world_from_agent, triangles);
        let _: [Vec<[f32; 3]>; 2] = [points, normals];
    }
    Ok(())
}

fn hand_on(shot: &Shot, path: &Path) -> Result<()> {
    let mut selection = Selection::default();
    (selection.frames, selection.agents, selection.clip) =
        (Frames::None, Some(vec![String::new()]), Some(String::new()));
    (selection.instance_below, selection.cull) = (Some(20.0f32), Some(5.0f32));
    (selection.is_baked, selection.copies_bodies, selection.is_procedural) = (true, true, true);
    selection.detail = [Detail::Camera, Detail::Level(2)].first().copied();
    selection.tolerance = [Tolerance::Metres(0.005), Tolerance::Pixels(1.0)].first().copied();
    shot.export(path, &selection)?;
    walla::export_cache(path, path, &selection, &Quiet)?;
    walla::export_points(path, path, &selection, &Quiet)?;
    let mut promoting = Promoting::default();
    (promoting.frames, promoting.tolerance, promoting.reduces_all) = (Frames::None, Some(0.005f32), true);
    let _: [Value; 2] = [walla::promote(path, "east_12", path, &promoting, &Quiet)?, shot.pack(path)?];
    let _: (usize, PathBuf) = (walla::verify_pack(path, &Quiet)?, walla::new_shot(path, Some("street"))?);
    let server = Server::bind(path, Some("7440"), Some("token"))?;
    let _: String = server.url();
    server.run()
}

fn program(path: &Path) -> Result<()> {
    let (mut options, mut sheets) = (Options::default(), Sheets::default());
    (options.work, options.with, options.name) = (Some(path.into()), vec!["seed=1".into()], Some("v2".into()));
    options.checkpoint_interval = Some(Duration::from_secs(5));
    (sheets.looks, sheets.faces) = (Some(path.into()), Some(path.into()));
    (sheets.agents, sheets.is_draft) = (Some(vec![String::new()]), true);
    let shot = Shot::open(path, &options, &Studio)?.steered_by(&Studio).deformed_by(&Studio, 200.0f32);
    let _: (&Path, PathBuf, ()) = (shot.work_folder(), shot.simulate()?, shot.simulate_to(path)?);
    let Outputs { cache, frames, movie, usd, .. } = shot.run(path, Frames::None, Finish::Final, Some(true))?;
    let _: (Vec<PathBuf>, PathBuf, Option<PathBuf>) = (frames, movie, usd);
    let _: [Value; 3] = [shot.check()?, shot.check_depth(&[])?, shot.check_agent("east_12")?];
    let _: [Value; 2] = [shot.cast(&sheets)?, shot.clips(Some("*"), Some((path, Finish::Draft)))?];
    let _: Value = walla::inspect(path, &Quiet)?;
    read(&cache).and_then(|()| hand_on(&shot, path))?;
    shot.served_by("", Some("token")).render(path, Frames::None, Finish::Draft).map(|_: Vec<PathBuf>| ())
}

#[test]
fn a_program_of_the_first_release_compiles_and_gets_its_errors() {
    fn is_shared<T: Send + Sync>() {}
    let _ = [is_shared::<Crowd>, is_shared::<Agent>, is_shared::<Error>];
    let error: Error = program(Path::new("no such shot.toml")).unwrap_err();
    let faults: Vec<Diagnostic> = error.diagnostics();
    assert_eq!(faults[0].to_json()["file"], "no such shot.toml");
    assert!((&error as &dyn std::error::Error).to_string().contains(faults[0].cause()));
}
