use std::collections::BTreeSet;
use std::sync::Mutex;

use serde_json::Value;
use walla::{Options, Sheets, Shot};
use walla_base::Interval;
use walla_crowd::{AgentId, Crowd, Deformed, Pose};

use crate::stage::{folder, tracks, write};

/// Every shot here has the same slots and dials, and so shares one fitted wardrobe.
const CAST: &str = r#"
[cast.town]
bodies = ["stock:people#ben", "stock:people#ada", "stock:people#pip"]
clips = ["stock:clips"]
actions = { wave = "stock:clips#wave", clap = "stock:clips#clap" }
carry = [{ mesh = "stock:flag", name = "flag" }]
slots.held = ["flag", "none"]
dials.build = [-1, 1]
"#;

/// Keeps the names of the tasks that were begun, and the warnings.
#[derive(Default)]
struct Log(Mutex<String>);

impl walla::Watcher for Log {
    fn warn(&self, warning: &walla::Diagnostic) {
        *self.0.lock().unwrap() += &warning.to_string();
    }

    fn begin(&self, task: &str, _: u64) {
        *self.0.lock().unwrap() += task;
    }
}

/// The listing, the crowd and the log of a shot whose text goes on from the cast's table.
fn cast(name: &str, text: &str) -> walla::Result<(Value, Crowd, String)> {
    static FITTING: Mutex<()> = Mutex::new(());
    let (path, log) = (write(&format!("{name}.toml"), &format!("frames = [1, 60]{CAST}{text}")), Log::default());
    let (_turn, shot) = (FITTING.lock(), Shot::open(path, &Options::default(), &log)?);
    let (listing, crowd) = (shot.cast(&Sheets::default())?, Crowd::open(&shot.simulate()?, None).unwrap());
    Ok((listing, crowd, log.0.into_inner().unwrap()))
}

fn looks(listing: &Value) -> Vec<&Value> {
    listing["agents"].as_array().unwrap().iter().map(|agent| &agent["look"]).collect()
}

fn color(crowd: &Crowd, agent: usize, material: &str) -> glam::Vec3 {
    let (agent, mut all) = (AgentId(agent as u32), crowd.member(AgentId(agent as u32)).body.materials.iter());
    crowd.color(agent, all.position(|own| own.name == material).unwrap()).unwrap()
}

#[test]
fn groups_and_their_casting_ask_for_tags_and_rules_give_colours() {
    let text = r##"tags.bare = ["hat=none"]
        rule = [{ if = "flag", then = "pip" }, { if = ["ada", "hat"], colors = { top = "#f00" } }]
        [[group]]
        count = 60
        without = ["glasses", "coat_*"]
        odds = { ben = 0, "hat=none" = 8 }
        casting = [{ where = "index < 20", with = "hat" }, { where = "index >= 50", with = ["flag", "bare"] }]
        [[edit]]
        where = "index < 5"
        recast.body = "ada""##;
    let (listing, crowd, _) = cast("demands", text).unwrap();
    for (index, look) in looks(&listing).into_iter().enumerate() {
        assert!(look["glasses"] == "none" && look["coat"] == "none" && look["body"] != "ben", "{look}");
        assert!(index >= 20 || look["hat"] != "none", "{look}");
        assert!(index < 50 || [&look["body"], &look["held"], &look["hat"]] == ["pip", "flag", "none"], "{look}");
        assert_eq!(color(&crowd, index, "top") == glam::Vec3::X, look["body"] == "ada" && look["hat"] != "none");
        let own = crowd.look_of(AgentId(index as u32));
        assert_eq!(own.fit().arms[1].carries, look["held"] == "flag");
    }
}

#[test]
fn rules_that_contradict_each_other_are_reported_with_their_lines() {
    let rules = "[[cast.town.rule]]\nif = 'flag'\nthen = 'ada'\n[[cast.town.rule]]\nnever = ['ben', 'hat']\n";
    let fails = |text: &str, parts: &[&str]| {
        let error = cast("clash", &format!("{rules}{text}")).err().expect("it should fail").to_string();
        assert!(parts.iter().all(|part| error.contains(part)) && !error.contains("'ben', 'hat'"), "{error}");
    };
    fails(
        "[[cast.town.rule]]\nnever = ['ada', 'flag']\n[[group]]",
        &["contradict", "flag", "clash.toml:10", "clash.toml:15"],
    );
    fails(
        "[[group]]\nwith = 'flag'\nwithout = 'ada'",
        &["no look for the group", "then = 'ada'", "toml:10", "toml:15", "toml:16"],
    );
    fails("[[cast.town.rule]]\nnever = ['ada', 'flagg']\n[[group]]", &["\"flagg\"", "has \"flag\"", "clash.toml:15"]);
    fails("[[cast.town.rule]]\nif = 'ada'\n[[group]]", &["a rule has `if` with", "clash.toml:14"]);
}

#[test]
fn no_change_of_wardrobe_simulates_again_and_the_camera_changes_nothing() {
    let group = "[[group]]\ncount = 30\ncue = [{ go_to = [0, 0, 20] }]\n";
    for stage in ["undressed", "unedited"] {
        let _ = std::fs::remove_file(folder().join(format!("out/notes.{stage}.walla")));
    }
    let (listing, before, _) = cast("notes", group).unwrap();
    let (seen, _, log) = cast("notes", &format!("{group}[camera]\nposition = [3, 2, 9]")).unwrap();
    assert!(seen == listing && log.is_empty(), "{log}");

    let notes = "odds.flag = 9\ncolors.top = '#f00'\nrule = [{ never = ['ada', 'hat'] }]\n";
    let edit =
        "[[edit]]\nagents = ['group_3']\nrecast = { body = 'pip', held = 'none', build = 0.5 }\ncolors.top = '#00f'";
    let (changed, after, log) = cast("notes", &format!("{notes}{group}without = 'glasses'\n{edit}")).unwrap();
    assert!(log.contains("Dressing") && !log.contains("Simulating") && !log.contains("Fitting"), "{log}");
    assert_eq!(tracks(&before), tracks(&after));
    let recast = &changed["agents"][3];
    assert!(recast["look"]["body"] == "pip" && recast["look"]["beard"] == "none" && recast["dials"]["build"] == 0.5);
    assert_eq!([color(&after, 2, "top"), color(&after, 3, "top")], [glam::Vec3::X, glam::Vec3::Z]);
}

#[test]
fn clips_are_kept_for_the_looks_that_a_rule_names() {
    let text = r#"rule = [{ clips = "wave", only = "flag" }, { clips = "*walk*", only = ["ben", "ada"] }]
        [[group]]
        count = 24
        cue = [{ play = ["wave", "clap"] }]
        [[group]]
        count = 12
        place = { box = [[20, 0, 0], [40, 0, 9]] }
        cue = [{ go_to = [30, 0, 90] }]"#;
    let (listing, crowd, _) = cast("limits", text).unwrap();
    let plays = |agent: usize, word: &str| {
        let (agent, motion) = (AgentId(agent as u32), &crowd.casts()[0].1.motion);
        crowd.whole_recipe(agent).spans.iter().any(|span| motion[span.clip].name.contains(word))
    };
    let all = looks(&listing);
    let wavers: BTreeSet<_> = (0..24).filter(|&at| plays(at, "wave")).map(|at| all[at]["held"].as_str()).collect();
    let walkers: BTreeSet<_> = (24..36).filter(|&at| plays(at, "walk")).map(|at| all[at]["body"].as_str()).collect();
    assert_eq!((wavers, walkers), ([Some("flag")].into(), [Some("ada"), Some("ben")].into()));
    assert!((0..24).all(|at| plays(at, "wave") || plays(at, "clap")));
}

#[test]
fn a_blend_takes_its_skeleton_along_and_stays_in_its_bounds() {
    let (listing, crowd, _) = cast("blends", "blend = [{ amount = [0.3, 0.7] }]\n[[group]]\ncount = 12").unwrap();
    let (time, mut pose, mut points) = (crowd.roster().clock.rate.time(20.0), Pose::default(), Vec::new());
    for agent in crowd.agents() {
        let look = crowd.look_of(agent);
        let (other, share) = look.toward.unwrap();
        let head = |rest: Vec<walla_anim::Rigid>| rest[look.member.fit.neck.last().unwrap().index()].translation.y;
        let [own, far] = [look.member, other].map(|member| head(member.body.skeleton.rest_model()));
        assert!((head(look.rest()) - own - share * (far - own)).abs() < 0.01);
        assert_eq!(listing["agents"][agent.index()]["toward"], other.body.name.as_str());

        crowd.deform(agent, time, 0, &mut pose, Deformed { points: &mut points, normals: None });
        let world: Vec<_> =
            points.iter().map(|point| pose.world_from_agent.transform_point3(point.as_dvec3()).as_vec3()).collect();
        assert!(world.iter().all(|&point| crowd.bounds(agent, Interval::at(time)).contains(point)));
        let shoes = points.iter().map(|point| point.y).fold(f32::MAX, f32::min);
        assert!(shoes.abs() < 0.015 && (head(pose.joints.clone()) - head(look.rest())).abs() < 0.08, "{shoes}");
    }
}
