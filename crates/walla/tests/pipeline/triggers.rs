//! What sets cues off, and where they lead.

use walla_crowd::{AgentId, Crowd};

use crate::stage::{end, simulate, tracks};

/// The frames at which an agent begins a clip.
fn plays(crowd: &Crowd, agent: u32, name: &str) -> Vec<i32> {
    let (motion, spans) = (&crowd.cast(AgentId(agent)).motion, crowd.whole_recipe(AgentId(agent)).spans);
    spans.iter().filter(|span| motion[span.clip].name == name).map(|span| span.start / 8 + 1).collect()
}

#[test]
fn a_cheer_spreads_along_a_row_once_and_dies_down() {
    let text = "frames = [1, 400]\n[[group]]\ncount = 12\nplace = { curve = [[0, 0, 0], [11, 0, 0]] }\ncue = [
        { label = 'calm', idle = true },
        { where = 'index == 0', when = { frame = 11 }, then = 'up' },
        { label = 'up', when = { neighbour = 'up', within = 1.2, delay = 8 }, play = 'flinch', then = 'calm' }]";
    let crowd = simulate("spread", text);
    let starts: Vec<_> = (0..12).map(|agent| plays(&crowd, agent, "flinch")).collect();
    assert!(starts.iter().all(|own| own.len() == 1) && starts[0] == [11], "{starts:?}");
    assert!(starts.windows(2).all(|pair| (8..=12).contains(&(pair[1][0] - pair[0][0]))), "{starts:?}");
}

#[test]
fn signals_are_given_by_the_shot_and_by_agents_and_answered_by_a_share() {
    let text = "frames = [1, 300]\nsignal.bell = [21, 151]\nregion.line = { box = [[-9, 0, 60], [9, 0, 70]] }
        [[group]]\ncount = 200\ncue = [
            { label = 'calm', idle = true },
            { when = { signal = 'bell', chance = 0.25, delay = 'index % 2 * 10' }, play = 'flinch', then = 'calm' },
            { when = { signal = 'crossed', from = 'any' }, play = 'fall' }]
        [[group]]\nplace = { box = [[0, 0, 50], [0, 0, 50]] }
        cue = [{ go_along = [0, 0, 1], speed = 1 }, { when = { region = 'line' }, signal = 'crossed' }]";
    let crowd = simulate("signals", text);
    let answers = |frame: i32| {
        (0..200).filter(|&agent| plays(&crowd, agent, "flinch").contains(&(frame + agent as i32 % 2 * 10))).count()
    };
    assert!([21, 151].map(answers).iter().all(|count| (33..68).contains(count)), "{:?}", [21, 151].map(answers));
    let walker = &tracks(&crowd)[200];
    let crossed = walker.iter().position(|at| at.y > 60.0).unwrap() as i32 + 1;
    assert!(
        (0..200)
            .all(|agent| matches!(plays(&crowd, agent, "fall")[..], [frame] if (0..=6).contains(&(frame - crossed))))
    );
    assert!(end(walker).y > 61.5, "a cue with no action does not stop a walk");
}

#[test]
fn a_chance_is_by_the_second_at_any_frame_rate() {
    for fps in [24, 60] {
        let text = format!(
            "fps = {fps}\nframes = [1, {}]\n[[group]]\ncount = 400\ncue = [{{ when = {{ chance = 0.3 }}, play = 'flinch' }}]",
            2 * fps
        );
        let crowd = simulate("chance", &text);
        let count =
            (0..400).filter(|&agent| plays(&crowd, agent, "flinch").iter().any(|&frame| frame <= 2 * fps)).count();
        assert!((175..235).contains(&count), "{count} of 400, where 1 - 0.7² is wanted");
    }
}

#[test]
fn jumps_make_a_patrol_that_starts_each_bystander_it_passes() {
    let text = "frames = [1, 800]\n[[group]]\nname = 'guard'\nplace = { box = [[0, 0, 0], [0, 0, 0]] }
        cue = [{ label = 'out', go_to = [10, 0, 0] }, { go_to = [0, 0, 0], then = 'out' }]
        [[group]]\nplace = { box = [[5, 0, 2], [5, 0, 2]] }
        cue = [{ when = { near = 'guard', within = 3 }, play = 'flinch' }, { when = { near = [99, 0, 0] }, play = 'fall' }]";
    let crowd = simulate("patrol", text);
    let guard = &tracks(&crowd)[0];
    assert!(guard.windows(2).filter(|pair| (pair[0].x < 5.0) != (pair[1].x < 5.0)).count() >= 3);
    let near = guard.iter().position(|at| at.x > 5.0 - 5f32.sqrt()).unwrap() as i32 + 1;
    assert!(
        matches!(plays(&crowd, 1, "flinch")[..], [frame] if (frame - near).abs() < 5)
            && plays(&crowd, 1, "fall").is_empty()
    );
}

#[test]
fn a_group_waits_for_the_last_of_another() {
    let text = "frames = [1, 500]\n[[group]]\nname = 'guests'\ncount = 5\ncue = [
            { go_to = [9, 0, 0], within = 2, speed = [0.8, 1.6] },
            { when = { arrived = true, if = 'index == 2' }, play = 'wave' }]
        [[group]]\nplace = { box = [[0, 0, 9], [0, 0, 9]] }\ncue = [{ when = { arrived = 'guests' }, play = 'flinch' }]";
    let crowd = simulate("arrivals", text);
    let settles = |track: &Vec<glam::Vec2>| track.iter().position(|at| at.distance(end(track)) < 0.2).unwrap() as i32;
    let last = tracks(&crowd).iter().map(settles).max().unwrap();
    assert!(matches!(plays(&crowd, 5, "flinch")[..], [frame] if (0..40).contains(&(frame - last))), "{last}");
    assert_eq!((0..5).map(|agent| plays(&crowd, agent, "wave").len()).collect::<Vec<_>>(), [0, 0, 1, 0, 0]);
}
