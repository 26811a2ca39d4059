//! Spills, from the shot file.

use std::path::{Path, PathBuf};

use walla::{Finish, Options, Shot};

use crate::edits::Tasks;
use crate::stage::{folder, open, shot};

const WADER: &str = r#"
frames = [1, 30]
group = [{ place = { box = [[-0.8, 0, 0], [-0.8, 0, 0]] }, cue = [{ go_along = [1, 0, 0] }] }]
render.size = [64, 48]
render.samples = 4
render.bounces = 1
render.denoiser = "walla"
camera = { position = [0, 1, 1.5], look_at = [0, 0, 0] }
"#;
const PUDDLE: &str = "[[spill]]\nbox = [[-0.6, 0, -0.6], [0.6, 0.04, 0.6]]\nsize = 0.04\n";

/// The PNG of the last of some frames, and whether a spill was simulated for them.
fn render(path: &Path, work: &Path, frames: [i32; 2]) -> (PathBuf, bool) {
    let (mut options, tasks) = (Options::default(), Tasks::default());
    options.work = Some(work.to_owned());
    let shot = Shot::open(path, &options, &tasks).unwrap();
    let png = shot.render(work.join("frames"), Some(frames[0]..=frames[1]), Finish::Final).unwrap().pop().unwrap();
    (png, tasks.0.lock().unwrap().iter().any(|task| task == "Simulating a spill"))
}

#[test]
fn a_frame_is_the_same_however_it_is_reached_and_a_look_simulates_nothing() {
    let picture = |keys: &str, work: &Path, frames| {
        let (png, is_simulated) = render(&shot("spilt", &format!("{WADER}{PUDDLE}{keys}")), work, frames);
        (image::open(png).unwrap().into_rgb8(), is_simulated)
    };
    let [direct, resumed] = [(); 2].map(|()| tempfile::tempdir().unwrap());
    let (plain, is_simulated) = picture("", direct.path(), [20, 20]);
    assert!(is_simulated && picture("", resumed.path(), [9, 9]).1);
    assert!(picture("", resumed.path(), [19, 20]).0 == plain);
    let (painted, is_simulated) =
        picture("color = '#ff0000'\nopacity = 1\nfoam = 0\nspray = 0", direct.path(), [20, 20]);
    let reds = |of: &image::RgbImage| of.pixels().filter(|own| own.0[0] / 2 > own.0[1]).count();
    assert!(!is_simulated && reds(&painted) > reds(&plain) + 500);
    assert!(picture("splash = 2", direct.path(), [20, 20]).1);
}

#[test]
fn the_ground_shows_through_clear_water_in_its_tint() {
    let pixel = |name: &str, spill: &str| {
        let text = format!("{}{spill}", WADER.replace("-0.8", "-9"));
        let pngs = open(&shot(name, &text), &[]).unwrap().render(folder().join(name), Some(1..=1), Finish::Final);
        image::open(&pngs.unwrap()[0]).unwrap().into_rgba8().get_pixel(32, 24).0.map(i32::from)
    };
    let (dry, clear) = (pixel("dry", ""), pixel("clear", &format!("{PUDDLE}color = '#ffffff'")));
    let green = pixel("tinted", &format!("{PUDDLE}color = '#40ff40'"));
    assert!((0..3).all(|channel| (dry[channel] - clear[channel]).abs() < 12), "{dry:?}, {clear:?}");
    assert!(green[0] < clear[0] - 30 && green[1] > green[0] + 30, "{green:?}");
    let caught =
        pixel("caught", &format!("render.holdouts = ['set']\nrender.shadow_catcher = true\n{PUDDLE}color = '#40ff40'"));
    // Over what is held out, its tint is a shadow, and so is in the alpha.
    assert!((60..230).contains(&caught[3]), "{caught:?}");
}

#[test]
fn mistakes_are_named_with_their_places() {
    for (keys, expected) in [
        ("flow = 3", "a `box` or a `position`"),
        ("box = [[0, 0, 0], [1, 0, 1]]", "flat"),
        ("box = [[0, 0, 0], [1, 1, 1]]\nflow = 3", "`flow` goes with `position`"),
        ("box = [[0, 0, 0], [9, 9, 9]]\nsize = 0.01", "over the limit"),
        ("box = [[0, 0, 0], [0.1, 0.1, 0.1]]\nsize = 1", "less than one particle"),
        ("position = [0, 1, 0]\nduring = [9, 2]", "`during` is a first frame"),
        ("position = [0, 1, 0]\nviscosity = nan", "viscosity"),
        ("position = [0, 1, 0]\non = 'barrel'", "no prop is called \"barrel\""),
        ("position = [0, 1, 0]\nguide = [{ speed = 1 }]", "needs its `curve`"),
    ] {
        let opened = open(&shot("bad_spill", &format!("{WADER}[[spill]]\n{keys}")), &[]);
        let rendered = opened.and_then(|shot| shot.render(folder().join("bad_spill"), Some(1..=1), Finish::Draft));
        let message = rendered.unwrap_err().to_string();
        assert!(message.contains(expected) && message.contains("bad_spill.toml:"), "{message}");
    }
}
