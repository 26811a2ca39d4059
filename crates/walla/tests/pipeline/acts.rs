//! The stock's acted clips, once a cast is prepared from them.

use walla_anim::Clip;
use walla_crowd::{AgentId, Crowd};

use crate::stage;

const LOOPS: [&str; 8] = ["seated", "seated_2", "clap", "cheer_1", "cheer_2", "cheer_3", "cheer_4", "ride"];
const OTHERS: [&str; 7] = ["sit", "rise", "ola", "flinch", "dive", "fall", "get_up"];

fn clip<'a>(crowd: &'a Crowd, name: &str) -> &'a Clip {
    let motion = &crowd.cast(AgentId(0)).motion;
    &motion[motion.find(name).unwrap()]
}

#[test]
fn acts_keep_their_floors_their_travel_and_their_contacts() {
    let crowd = stage::simulate("acts", "frames = [1, 2]\n[[group]]");
    assert!(LOOPS.iter().all(|name| clip(&crowd, name).looped));
    let (standing, seated, prone) = (0.934, 0.54, 0.125);
    let ends = [
        ("sit", [standing, seated], -0.4),
        ("rise", [seated, standing], 0.4),
        ("ola", [seated, seated], 0.0),
        ("dive", [standing, prone], 2.5),
        ("fall", [standing, prone], 0.96),
        ("get_up", [prone, standing], -0.2),
    ];
    for (name, heights, travel) in ends {
        let clip = clip(&crowd, name);
        let [first, last] = [0.0, clip.duration()].map(|at| clip.pelvis(at) + glam::Vec3::Z * clip.root(at).position.y);
        assert!((first.y - heights[0]).abs() < 0.02 && (last.y - heights[1]).abs() < 0.02, "{name}: {first} {last}");
        assert!((last.z - first.z - travel).abs() < 0.04, "{name}: {first} {last}");
    }
    for name in ["sit", "rise", "seated", "seated_2", "ola", "clap", "cheer_1", "cheer_2", "cheer_4", "flinch"] {
        let clip = clip(&crowd, name);
        assert!(clip.contacts.iter().all(|leg| leg.len() == 1 && leg[0] == (0.0..clip.duration())), "{name}");
    }
}

#[test]
fn nobody_walks_or_idles_in_an_act() {
    let text = "frames = [1, 400]\n[[group]]\ncount = 40\ncue = [{ go_to = [9, 0, 0], within = 6, speed = [0.5, 3] }]";
    let crowd = stage::simulate("plain", text);
    for span in crowd.agents().flat_map(|agent| crowd.whole_recipe(agent).spans) {
        let name = crowd.cast(AgentId(0)).motion[span.clip].name.as_str();
        assert!(!LOOPS.contains(&name) && !OTHERS.contains(&name), "{name}");
    }
}
