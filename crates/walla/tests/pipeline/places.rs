//! Placement and attributes.

use glam::{Vec2, Vec3};
use walla_base::{Interval, Value};
use walla_crowd::{AgentId, Crowd};

use crate::stage::{closest, folder, heading, joint, simulate, tracks, write};

fn starts(crowd: &Crowd) -> Vec<Vec2> {
    tracks(crowd).iter().map(|track| track[0]).collect()
}

fn placed(name: &str, group: &str) -> Crowd {
    simulate(name, &format!("frames = [1, 2]\n[region.left]\nbox = [[-99, 0, -99], [0, 0, 99]]\n[[group]]\n{group}"))
}

#[test]
fn shapes_hold_their_agents_apart() {
    type Holds = fn(Vec2) -> bool;
    let inside: [(&str, Holds); 3] = [
        ("disc = [5, 0, 0], radius = 6", |at| at.distance(Vec2::X * 5.0) <= 6.01),
        ("polygon = [[0, 0, 0], [14, 0, 0], [0, 0, 14]]", |at| at.min_element() >= 0.0 && at.element_sum() <= 14.01),
        ("curve = [[0, 0, 0], [30, 0, 30]], width = 3", |at| (at.x - at.y).abs() <= 1.51 * 2f32.sqrt()),
    ];
    for (place, holds) in inside {
        let crowd = placed("shapes", &format!("count = 80\nplace = {{ {place} }}"));
        assert!(starts(&crowd).into_iter().all(holds) && closest(&tracks(&crowd)) > 0.54, "{place}");
    }
}

#[test]
fn rows_and_formations_are_even_and_face_one_way() {
    let rows = placed("rows", "place = { curve = [[0, 0, 0], [4, 0, 0]], rows = 3, spacing = 1 }\nfacing = [2, 0, 9]");
    let wanted = (0..15).map(|at| Vec2::new((at % 5) as f32, -0.85 * (at / 5) as f32));
    assert!(starts(&rows).len() == 15 && starts(&rows).iter().zip(wanted).all(|(a, b)| a.distance(b) < 0.01));
    assert!(heading(&rows, AgentId(14), 1.0).abs() < 0.01);
    assert_eq!(rows.roster().groups[0].value("row", 14), Value::Number(2.0));

    let wedge =
        placed("wedge", "count = 6\nfacing = [9, 0, 0]\nplace = { formation = 'wedge', spacing = 2, row_spacing = 3 }");
    let wanted = [[0.0, 0.0], [-3.0, -1.0], [-3.0, 1.0], [-6.0, -2.0], [-6.0, 0.0], [-6.0, 2.0]];
    assert!(starts(&wedge).iter().zip(wanted).all(|(a, b)| a.distance(b.into()) < 0.01), "{:?}", starts(&wedge));
}

#[test]
fn an_image_says_how_many_stand_where_and_what_they_carry() {
    write("grey.txt", "");
    image::GrayImage::from_raw(3, 1, vec![0, 80, 240]).unwrap().save(folder().join("grey.png")).unwrap();
    let group = "count = 400\nplace = { box = [[0, 0, 0], [120, 0, 40]], density = 'grey.png' }
        attributes = { zeal = { map = 'grey.png', range = [0, 255] } }";
    let crowd = placed("density", group);
    let thirds = [0.0, 1.0, 2.0].map(|third| starts(&crowd).iter().filter(|at| (at.x / 40.0).floor() == third).count());
    assert!(thirds[0] == 0 && (80..125).contains(&thirds[1]), "{thirds:?}");
    let zeal = &crowd.roster().groups[0].attributes[0].values;
    assert!(
        starts(&crowd).iter().zip(zeal).all(|(at, zeal)| (zeal - if at.x < 80.0 { 80.0 } else { 240.0 }).abs() < 0.1)
    );
}

#[test]
fn a_spreadsheet_gives_places_headings_and_attributes() {
    write(
        "marks.csv",
        "\u{FEFF}team;P[x];P[y];P[z];heading;Row number\r\n\"a;b\";1,5;0;2;90;7\r\n\r\nhome;-3;0;4;;\r\n",
    );
    let crowd = placed("marks", "place = { points = 'marks.csv' }");
    assert_eq!(starts(&crowd), [Vec2::new(1.5, 2.0), Vec2::new(-3.0, 4.0)]);
    assert!((heading(&crowd, AgentId(0), 1.0).to_degrees() - 90.0).abs() < 0.1);
    let group = &crowd.roster().groups[0];
    assert_eq!([group.value("team", 0), group.value("Row_number", 0)], [Value::Text("a;b"), Value::Number(7.0)]);
}

#[test]
fn attributes_choose_sizes_colours_and_cues() {
    let group = "count = 300
        attributes.team = { odds = { home = 3, away = 1 } }
        attributes.side = { regions = { left = 1 }, else = 2 }
        attributes.twice = { formula = '2 * side' }
        casting = [{ where = \"team == 'away'\", height = 1.2, colors = { top = '#f00' } }]
        cue = [{ where = 'twice == 4', go_along = [0, 0, 1] }]";
    let crowd = placed("chosen", group);
    let (roll, mut away) = (&crowd.roster().groups[0], 0);
    for (agent, track) in crowd.agents().zip(tracks(&crowd)) {
        let (member, is_away) = (crowd.member(agent), roll.value("team", agent.index()) == Value::Text("away"));
        let top = member.body.materials.iter().position(|material| material.name == "top").unwrap();
        assert_eq!(crowd.color(agent, top) == Some(Vec3::X), is_away);
        assert_eq!((member.height * crowd.roster().agents[agent.index()].scale - 1.2).abs() < 1e-4, is_away);
        assert_eq!(track[0].distance(track[1]) > 0.01, track[0].x > 0.0);
        away += usize::from(is_away);
    }
    assert!((55..95).contains(&away), "{away}");
}

#[test]
fn seats_are_found_and_sat_on_whatever_the_sitters_size() {
    let text =
        "frames = [1, 2]\nset.mesh = 'stock:street'\n[[group]]\nheight = [1.5, 1.95]\nplace = { seats = 'bench*' }";
    let crowd = simulate("benches", text);
    assert_eq!(crowd.agents().len(), 30);
    for agent in crowd.agents() {
        let (hip, knee) = (joint(&crowd, agent, "LeftUpperLeg", 1.0), joint(&crowd, agent, "LeftLowerLeg", 1.0));
        // The benches stand 9.75 m from the middle of the street, and their slats are 0.57 m over it.
        assert!((0.63..0.71).contains(&hip.y) && (hip.z.abs() - 9.75).abs() < 0.12, "{hip}");
        assert!(knee.z.abs() < hip.z.abs() - 0.3, "{knee}");
    }
}

#[test]
fn a_source_emits_evenly_and_a_sink_removes() {
    let text = "frames = [1, 400]\n[[group]]\ncount = 20\nemit = [1, 200]\nplace = { disc = [0, 0, 0], radius = 3 }
        cue = [{ go_to = [9, 0, 0], within = 1 }, { remove = true }]";
    let crowd = simulate("source", text);
    for (agent, track) in crowd.agents().zip(tracks(&crowd)) {
        let is_there = |&frame: &usize| {
            let time = crowd.roster().clock.rate.time(frame as f64 + 1.0);
            crowd.is_present(agent, Interval { start: time, end: time })
        };
        let (first, last) = ((0..400).find(is_there).unwrap(), (0..400).rfind(is_there).unwrap());
        assert!((0..40).contains(&(first as i32 - 10 * agent.0 as i32 + 1)), "{agent:?} appears at {first}");
        assert!(track[first].distance(track[first + 1]) > 0.02 && track[last].distance(Vec2::X * 9.0) < 2.0);
    }
}
