use walla::Finish;
use walla_crowd::{AgentId, Crowd};

use crate::stage::{folder, open, write};

const DEER: &str = r#"
frames = [1, 150]
[[group]]
cue = [{ go_along = [1, 0, 0], speed = { keys = [[1, 1.3], [40, 1.3], [50, 3.2]] } }]
[cast.deer]
bodies = ["stock:deer#stag"]
clips = ["stock:deer#idle", "stock:deer#walk", "stock:deer#trot", "stock:deer#gallop"]
clip.idle.name = "<idle> & 'still'"
"#;

#[test]
fn a_forced_transition_is_the_one_that_is_taken_and_the_table_shows_it() {
    let rules = r#"transition = [
        { from = "*", to = "gallop", forbid = true },
        { from = "walk", to = "trot", forbid = true, frames = [20, 3], blend = 18 },
    ]"#;
    let shot = open(&write("ruled.toml", &format!("{DEER}{rules}")), &[]).unwrap();
    let crowd = Crowd::open(&shot.simulate().unwrap(), None).unwrap();
    let (spans, motion) = (crowd.whole_recipe(AgentId(0)).spans, &crowd.cast(AgentId(0)).motion);
    let at = spans.iter().position(|span| motion[span.clip].name == "trot").unwrap();
    let [walk, trot] =
        [at - 1, at].map(|span| spans[span].playhead(motion, &crowd.roster().clock, spans[at].start.into()));
    let late = [walk.seconds - 20.0 / 30.0, (trot.seconds - 0.1 + 0.3) % motion[trot.clip].duration() - 0.3];
    assert!(spans[at].blend == 18 * 8 && late[0].abs() < 0.25 && (late[0] - late[1]).abs() < 0.04, "{late:?}");

    let report = shot.clips(Some("[<w]*"), Some((&folder().join("ruled"), Finish::Draft))).unwrap();
    let table = report["casts"][0]["table"].as_array().unwrap();
    let ruled = table.iter().find(|row| row["from"] == "walk" && row["to"] == "trot").unwrap();
    assert!(ruled["by_hand"] == true && ruled["frames"] == serde_json::json!([20, 3]));
    assert!(table.iter().all(|row| row["to"] != "gallop") && table.iter().any(|row| row["by_hand"] == false));
    let svg = std::fs::read_to_string(report["casts"][0]["table_picture"].as_str().unwrap()).unwrap();
    assert!(svg.contains("&lt;idle&gt; &amp; &#39;still&#39;") && !svg.contains("<idle>"));
    assert_eq!(svg.matches(">no<").count(), 2);
}

#[test]
fn a_bad_ruling_is_an_error_with_its_line() {
    for (rule, wanted) in [
        ("from = \"wlak\", to = \"trot\", forbid = true", "no clip is called \"wlak\""),
        ("from = \"walk\", to = \"trot\", frames = [90, 3]", "\"walk\" has no frame 90"),
        ("from = \"walk\", to = \"trot\"", "needs `frames`"),
        ("from = \"walk\", forbid = true", "needs its `from` and its `to`"),
    ] {
        let path = write("misruled.toml", &format!("{DEER}transition = [{{ {rule} }}]"));
        let error = open(&path, &[]).and_then(|shot| shot.simulate()).unwrap_err().to_string();
        assert!(error.contains(wanted) && error.contains("misruled.toml:9"), "{error}");
    }
}
