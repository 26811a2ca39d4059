//! An approved crowd stays as it is.

use walla_crowd::{AgentId, Crowd};

use crate::messages::Heard;
use crate::stage::{closest, end, folder, open, pose, shot, tracks};

const FIRST: &str = "[[group]]\nname = 'east'\ncount = 30\nplace = { box = [[-12, 0, -4], [-2, 0, 4]] }
    cue = [{ go_along = [1, 0, 0], look_at = 'idle_1' }, NOTE]
    [[group]]\nname = 'idle'\ncount = 4\nplace = { box = [[0, 0, 8], [5, 0, 10]] }
    [[edit]]\nagents = ['idle_0']\nmove = [0.5, 0, 0]\n";

fn approve(name: &str, text: &str, with: &[&str]) -> Crowd {
    let to = folder().join(format!("{name}.walla"));
    open(&shot(name, &format!("frames = [1, 400]\n{text}")), with).unwrap().simulate_to(&to).unwrap();
    Crowd::open(&to, None).unwrap()
}

/// The IDs of those in both crowds whose poses differ in any bit.
fn changed(before: &Crowd, after: &Crowd) -> Vec<String> {
    let shown = |crowd: &Crowd, agent: AgentId, frame: f64| {
        let pose = pose(crowd, agent, frame);
        format!("{:?} {:?} {:?}", pose.world_from_agent, pose.joints, crowd.color(agent, 1))
    };
    let differs = |&agent: &AgentId| {
        let twin = after.roster().find(&before.roster().name(agent)).unwrap();
        (0..24)
            .map(|at| 1.0 + 17.25 * f64::from(at))
            .any(|frame| shown(before, agent, frame) != shown(after, twin, frame))
    };
    before.agents().filter(differs).map(|agent| before.roster().name(agent)).collect()
}

#[test]
fn three_rounds_of_notes_change_only_those_who_are_excepted() {
    let first = approve("round0", &FIRST.replace("NOTE", ""), &[]);

    // One turns back from a frame on, though the note is for all, and the seed is another.
    let noted = FIRST.replace("NOTE", "{ when = { frame = 120 }, go_to = [-12, 0, 0] }");
    let second = approve(
        "round1",
        &format!("seed = 9\nfreeze = {{ cache = 'round0.walla', except = ['east_3'], from = 100 }}\n{noted}"),
        &[],
    );
    assert_eq!(changed(&first, &second), ["east_3"]);
    let (old, new) = (&tracks(&first)[3], &tracks(&second)[3]);
    assert!(old[..98] == new[..98] && new.windows(2).all(|pair| pair[0].distance(pair[1]) < 0.09) && end(new).x < 0.0);

    // A new group comes first in the list and stands in the stream, and the cast has other bodies.
    let standing = "[[group]]\nname = 'new'\ncount = 6\nplace = { box = [[3, 0, -3], [8, 0, 3]] }\n";
    let text = format!("freeze.cache = 'round1.walla'\n{standing}{noted}");
    let third = approve("round2", &text, &["cast.town.bodies=['stock:people#ada']", "cast.town.colors.top='#123'"]);
    assert!(changed(&second, &third).is_empty() && third.casts().len() == 2);
    assert!(closest(&tracks(&third)) > 0.35, "{}", closest(&tracks(&third)));

    // Two groups are cut from the shot, and only the one that is excepted is simulated.
    let text = "freeze = { cache = 'round2.walla', except = ['new'] }\n[[group]]\nname = 'new'\ncount = 6\nplace = { disc = [0, 0, -20], radius = 3 }";
    let fourth = approve("round3", text, &[]);
    assert_eq!(changed(&third, &fourth), (0..6).map(|index| format!("new_{index}")).collect::<Vec<_>>());
    assert_eq!(changed(&first, &fourth), ["east_3"]);
}

#[test]
fn a_new_edit_spares_the_frozen_and_says_so() {
    let text = FIRST.replace("NOTE", "");
    let first = approve("spared0", &text, &[]);
    let path = shot(
        "spared1",
        &format!("frames = [1, 400]\nfreeze.cache = 'spared0.walla'\n{text}[[edit]]\nagents = ['east_1']\ndelay = 9"),
    );
    let heard = Heard::default();
    let cache = walla::Shot::open(&path, &walla::Options::default(), &heard).unwrap().simulate().unwrap();
    assert!(changed(&first, &Crowd::open(&cache, None).unwrap()).is_empty());
    let said = heard.0.into_inner().unwrap();
    assert!(
        said.matches("as approved").count() == 1 && said.contains("frozen east_1") && said.contains("spared1.toml:15"),
        "{said}"
    );

    for (with, cause) in [
        ("freeze.except=['eest']", "\"east\""),
        ("frames=[1,500]", "frames 1 to 400"),
        ("freeze.cache='out/spared1.walla'", "own cache"),
    ] {
        let error = open(&path, &[with]).unwrap().simulate().unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}
