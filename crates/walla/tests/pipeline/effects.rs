//! Particles and weather, from the shot file.

use walla::{Finish, Options, Selection, Shot};

use crate::edits::Tasks;
use crate::stage::{folder, open, shot, write};

const WALKER: &str = r#"frames = [1, 40]
group = [{ name = "lead", place = { box = [[1, 0, 2], [1, 0, 2]] }, cue = [{ go_along = [1, 0, 0] }] }]
render = { size = [64, 48], samples = 2, bounces = 1, denoiser = "walla" }
camera = { position = [2, 1, 6], look_at = [2, 1, 2] }
"#;

/// Frame 30's PNG, and whether particles were simulated for it.
fn render(name: &str, rest: &str, with: &[&str]) -> (Vec<u8>, bool) {
    let (mut options, tasks) = (Options::default(), Tasks::default());
    options.with = with.iter().map(|&own| own.to_owned()).collect();
    let opened = Shot::open(shot(name, &format!("{WALKER}{rest}")), &options, &tasks).unwrap();
    let frames = opened.render(folder().join(name), Some(30..=30), Finish::Final).unwrap();
    (std::fs::read(&frames[0]).unwrap(), tasks.0.lock().unwrap().iter().any(|task| task.contains("particles")))
}

#[test]
fn a_change_of_look_shows_and_simulates_nothing() {
    // The work folder outlives a run of the tests, so each run has a speed of its own.
    let speed = 1.0 + f64::from(std::time::UNIX_EPOCH.elapsed().unwrap().subsec_micros()) * 1e-7;
    let smoke = format!("particles = [{{ position = [2, 0, 3], rate = 100, speed = {speed} }}]");
    let (plain, is_simulated) = render("restyled", &smoke, &[]);
    assert!(is_simulated);
    let looks = ["size='0.9 * life'", "color='#ff0000'", "opacity=1", "sprite='ring'", "shadow=0", "glow=3"];
    for look in looks {
        let (picture, is_simulated) = render("restyled", &smoke, &[&format!("particles.0.{look}")]);
        assert!(picture != plain && !is_simulated, "{look}");
    }
    assert!(!render("restyled", &smoke, &["sun.azimuth=9", "camera.focal_length=20"]).1);
    assert!(render("restyled", &smoke, &["particles.0.drag=4"]).1);
}

#[test]
fn a_saved_rig_is_the_effect_written_out() {
    write("rigs.toml", "[particle_rig.puffs]\nrig = 'stock:breath'\njoint = 'head'\nsize = 0.5\nopacity = 0.8");
    let saved =
        render("rigged", "include = ['rigs.toml']\nparticles = [{ rig = 'puffs', on = 'lead', pulse = [1, 1] }]", &[]);
    let typed = "particles = [{ rig = 'stock:breath', joint = 'head', size = 0.5, opacity = 0.8, on = 'lead', pulse = [1, 1] }]";
    assert!(saved.0 == render("rigged", typed, &[]).0 && saved.0 != render("rigged", typed, &["particles.0.rate=0"]).0);
}

#[test]
fn what_feet_kick_up_leaves_divots_ahead_of_them() {
    let pits = |kicks: u32| {
        let snow =
            format!("[[footprints]]\narea = {{ disc = [2, 0, 2], radius = 1.9 }}\nmaps = [40, 40]\nkicks = {kicks}");
        let (path, mut selection) = (shot("kicked", &format!("{WALKER}{snow}")), Selection::default());
        selection.frames = Some(40..=40);
        open(&path, &[]).unwrap().export(folder().join("kicked.usdc"), &selection).unwrap();
        image::open(folder().join("kicked.maps/snow.0_0.0040.exr")).unwrap().into_rgb32f()
    };
    let (clean, kicked) = (pits(0), pits(2));
    let deeper = kicked.enumerate_pixels().filter(|(x, z, own)| own.0[0] > clean.get_pixel(*x, *z).0[0] + 0.15);
    let places: Vec<_> = deeper.map(|(x, z, _)| [x, z].map(|texel| texel as f32 / 128.0)).collect();
    assert!(places.len() > 20 && places.iter().all(|[_, z]| (z - 2.0).abs() < 0.7), "{places:?}");
}

#[test]
fn mistakes_are_named_with_their_places() {
    for (text, cause) in [
        ("particles = [{ rig = 'stock:smok' }]", "stock:smoke"),
        ("particles = [{ size = '0.1 * aeg' }]", "aeg"),
        ("particles = [{ on = 'laed' }]", "\"lead\""),
        ("particles = [{ on = 'lead', joint = 'nose_tip' }]", "nose_tip"),
        ("particles = [{ footfalls = true }]", "goes with agents"),
        ("particles = [{ rate = 1e8, life = 60 }]", "particles of one effect"),
        ("particles = [{ direction = [0, 0, 0] }]", "no length"),
        ("snow = { splashes = 2 }", "only rain"),
    ] {
        let opened = open(&shot("bad_effect", &format!("{WALKER}{text}")), &[]);
        let rendered = opened.and_then(|shot| shot.render(folder().join("bad_effect"), Some(1..=1), Finish::Draft));
        let message = rendered.unwrap_err().to_string();
        assert!(message.contains(cause) && message.contains("bad_effect.toml:5:"), "{message}");
    }
}
