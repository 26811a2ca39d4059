use glam::Vec2;

use crate::stage::{Block, clearance, closest, end, set, simulate, tracks};

fn group(name: &str, count: u32, [left, back, right, front]: Block, cues: &str) -> String {
    format!(
        "[[group]]\nname = \"{name}\"\ncount = {count}\nplace = {{ box = [[{left}, 0, {back}], [{right}, 0, {front}]] }}\ncue = [{cues}]\n"
    )
}

/// Runs groups among blocks, and checks that nobody is ever in one.
fn walk(name: &str, frames: u32, blocks: &[Block], groups: &[String]) -> Vec<Vec<Vec2>> {
    let tracks = tracks(&simulate(name, &format!("frames = [1, {frames}]\n{}{}", set(name, blocks), groups.concat())));
    let nearest = tracks.iter().flatten().map(|&point| clearance(point, blocks)).fold(f32::INFINITY, f32::min);
    assert!(nearest > 0.18, "someone is {nearest} m from a wall");
    tracks
}

#[test]
fn a_pillar_dead_ahead_is_walked_round_without_a_stop() {
    for (name, cue) in [("pillar_to", "go_to = [12, 0, 0]"), ("pillar_along", "go_along = [1, 0, 0]")] {
        let walker = group("one", 1, [-5.0, 0.0, -5.0, 0.0], &format!("{{ {cue}, speed = 1.3 }}"));
        let track = &walk(name, 216, &[[-0.5, -0.5, 0.5, 0.5]], &[walker])[0];
        let slowest = track.windows(2).map(|pair| pair[0].distance(pair[1]) * 24.0).fold(f32::INFINITY, f32::min);
        assert!(end(track).x > 5.5 && slowest > 0.8, "{name}: {} at {slowest}", end(track));
    }
}

#[test]
fn a_dodge_beside_a_wall_goes_the_other_way() {
    let east = group("east", 1, [-4.0, 0.35, -4.0, 0.35], "{ go_along = [1, 0, 0], speed = 1.3 }");
    let west = group("west", 1, [4.0, 0.35, 4.0, 0.35], "{ go_along = [-1, 0, 0], speed = 1.3 }");
    let tracks = walk("dodge", 200, &[[-20.0, -1.0, 20.0, 0.0]], &[east, west]);
    assert!(closest(&tracks) > 0.45, "{}", closest(&tracks));
    assert!(end(&tracks[0]).x > 3.0 && end(&tracks[1]).x < -3.0);
}

#[test]
fn a_stream_uses_the_whole_width_of_an_inner_corner() {
    let blocks = [[-25.0, -25.0, 0.0, 0.0], [-25.0, 4.0, 5.0, 5.0], [4.0, -25.0, 5.0, 5.0]];
    let stream = group("stream", 50, [-16.0, 0.4, -3.0, 3.6], "{ go_to = [2, 0, -28], within = 3, speed = 1.3 }");
    let tracks = walk("corner", 600, &blocks, &[stream]);
    let passing = |track: &Vec<Vec2>| track.iter().find(|point| point.y < -1.0).expect("everyone gets round").x;
    let mut lanes: Vec<_> = tracks.iter().map(passing).collect();
    lanes.sort_by(f32::total_cmp);
    assert!(lanes[4] < 1.0 && lanes[45] > 2.2, "{lanes:?}");
    assert!(closest(&tracks) > 0.33, "{}", closest(&tracks));
}

#[test]
fn someone_who_is_taken_off_their_route_finds_a_new_one() {
    // The second cue carries them past the far end of the wall, from where the way back is the long way.
    let cues = "{ go_to = [0, 0, -6] }, { when = { frame = 24 }, go_along = [1, 0, 0] }, { when = { frame = 170 }, go_to = [0, 0, -6] }";
    let track = &walk("swept", 480, &[[-2.0, -0.2, 5.0, 0.2]], &[group("one", 1, [0.0, 4.0, 0.0, 4.0], cues)])[0];
    assert!(track[20].x < -0.1, "it sets off round the near end");
    assert!(track.iter().find(|point| point.y < 0.0).unwrap().x > 5.0);
    assert!(end(track).distance(Vec2::new(0.0, -6.0)) < 0.4, "{}", end(track));
}

#[test]
fn late_arrivals_at_a_full_goal_leave_the_others_still() {
    let early = group("early", 20, [-6.0, -4.0, -3.0, 4.0], "{ go_to = [0, 0, 0], within = 1.5 }");
    let late = group("late", 20, [20.0, -4.0, 24.0, 4.0], "{ go_to = [0, 0, 0], within = 1.5 }");
    let tracks = walk("full", 1000, &[], &[early, late]);
    let strayed = |track: &[Vec2]| track.iter().map(|point| point.distance(track[0])).fold(0.0, f32::max);
    let early = tracks[..20].iter().map(|track| strayed(&track[380..])).fold(0.0, f32::max);
    let late = tracks[20..].iter().map(|track| strayed(&track[950..])).fold(0.0, f32::max);
    assert!(early < 0.15 && late < 0.15, "{early} {late}");
    assert!(tracks.iter().all(|track| end(track).length() < 4.0));
    assert!(closest(&tracks) > 0.35, "{}", closest(&tracks));
}

#[test]
fn a_crowd_gets_through_a_door() {
    let blocks = [[-0.2, -30.0, 0.2, -0.8], [-0.2, 0.8, 0.2, 30.0]];
    let tracks =
        walk("door", 900, &blocks, &[group("all", 40, [-8.0, -5.0, -2.0, 5.0], "{ go_to = [12, 0, 0], within = 5 }")]);
    assert_eq!(tracks.iter().filter(|track| end(track).x < 1.0).count(), 0);
    assert!(closest(&tracks) > 0.3, "{}", closest(&tracks));
}

#[test]
fn opposed_streams_pass_through_each_other() {
    let east = group("east", 40, [-9.0, -4.0, -1.0, 4.0], "{ go_along = [1, 0, 0], speed = [1.1, 1.5] }");
    let west = group("west", 40, [1.0, -4.0, 9.0, 4.0], "{ go_along = [-1, 0, 0], speed = [1.1, 1.5] }");
    let tracks = walk("opposed", 480, &[], &[east, west]);
    let mut gone: Vec<_> = tracks.iter().map(|track| (end(track).x - track[0].x).abs()).collect();
    gone.sort_by(f32::total_cmp);
    // Unhindered, the slowest would go 22 m. A few have to wait for a lane to pass.
    assert!(gone[0] > 9.0 && gone[8] > 19.0, "{gone:?}");
    assert!(closest(&tracks) > 0.33, "{}", closest(&tracks));
}

#[test]
fn two_crowds_take_turns_at_a_door() {
    let blocks = [[-0.3, -30.0, 0.3, -0.8], [-0.3, 0.8, 0.3, 30.0]];
    let east = group("east", 20, [-9.0, -4.0, -2.0, 4.0], "{ go_to = [14, 0, 0], within = 4 }");
    let west = group("west", 20, [2.0, -4.0, 9.0, 4.0], "{ go_to = [-14, 0, 0], within = 4 }");
    let tracks = walk("turns", 2400, &blocks, &[east, west]);
    assert_eq!(tracks.iter().filter(|track| end(track).x * track[0].x > 0.0).count(), 0);
}

#[test]
fn a_walker_goes_round_a_standing_crowd() {
    let standing = group("standing", 80, [-4.0, -4.0, 4.0, 4.0], "{ idle = true }");
    let tracks = walk("round", 900, &[], &[standing, group("one", 1, [-8.0, 0.0, -8.0, 0.0], "{ go_to = [8, 0, 0] }")]);
    assert!(end(&tracks[80]).distance(Vec2::new(8.0, 0.0)) < 0.5, "{}", end(&tracks[80]));
}

#[test]
fn nobody_is_placed_inside_a_building_and_exact_spots_come_first() {
    let crowd = group("crowd", 60, [-6.0, -6.0, 6.0, 6.0], "{ idle = true }");
    let tracks = walk("inside", 2, &[[-4.0, -7.0, 4.0, 7.0]], &[crowd, group("hero", 1, [5.0, 0.0, 5.0, 0.0], "")]);
    assert_eq!(tracks[60][0], Vec2::new(5.0, 0.0));
}

#[test]
fn a_vast_ground_plane_closes_no_door_and_opens_no_wall() {
    let blocks = [[-0.2, -200.0, 0.2, 4.0], [-0.2, 5.6, 0.2, 200.0], [5000.0, 5000.0, 5001.0, 5001.0]];
    let track = &walk("vast", 400, &blocks, &[group("one", 1, [-4.0, 0.0, -4.0, 0.0], "{ go_to = [4, 0, 0] }")])[0];
    assert!(end(track).distance(Vec2::new(4.0, 0.0)) < 0.5, "{}", end(track));
}
