//! Lights, skin, hair and stereo, from the shot file.

use std::path::PathBuf;

use glam::Vec3;
use walla::Finish;

use crate::stage::{folder, open, shot, write};

const STILL: &str = r#"
frames = [1, 4]
group = [{ name = "lead", place = { box = [[0, 0, 0], [0, 0, 0]] }, facing = [0, 0, 9], cue = [{ idle = true }] }]
render = { size = [64, 48], samples = 4, bounces = 1, denoiser = "walla" }
camera = { position = [0, 1.6, 3], look_at = [0, 1.2, 0] }
"#;

fn render(name: &str, rest: &str, with: &[&str]) -> walla::Result<PathBuf> {
    let shot = open(&shot(name, &format!("{STILL}{rest}")), with)?;
    Ok(shot.render(folder().join(name), Some(2..=2), Finish::Final)?.remove(0))
}

fn pixels(name: &str, rest: &str, with: &[&str]) -> Vec<Vec3> {
    let image = image::open(render(name, rest, with).unwrap()).unwrap().into_rgb32f();
    image.pixels().map(|pixel| Vec3::from(pixel.0)).collect()
}

fn apart(a: &[Vec3], b: &[Vec3]) -> f32 {
    a.iter().zip(b).map(|(a, b)| a.distance(*b)).sum::<f32>() / a.len() as f32
}

#[test]
fn a_rig_turns_its_lights_and_the_sun_as_moving_them_would() {
    let lit = |position: &str, azimuth: u32, rig: &str| {
        let lights = format!(
            "sun = {{ azimuth = {azimuth}, {rig} }}\nlight = [{{ position = {position}, look_at = [0, 1, 0], cone = 40, strength = 60, {rig} }}]"
        );
        pixels("turned", &format!("{lights}\nlight_rig.key.angle = {{ keys = [[1, 0], [3, 180]] }}"), &[])
    };
    let (turned, moved, left) =
        (lit("[0, 2, 3]", 10, "rig = 'key'"), lit("[3, 2, 0]", 100, ""), lit("[0, 2, 3]", 10, ""));
    assert!(apart(&turned, &moved) < 0.02 * apart(&turned, &left));
}

#[test]
fn a_backlit_ear_glows_red() {
    let close = [
        "camera={position=[0,1.64,1.5],look_at=[0,1.64,0],focal_length=130}",
        "render.size=[160,120]",
        "group.0.cue=[{idle=true,look_at='camera'}]",
    ];
    let behind = "sun = { azimuth = 180, elevation = 2, strength = 2 }\nsky = { strength = 0 }\n";
    let [plain, skin] = [0, 1]
        .map(|share| pixels("ear", &format!("{behind}material = [{{ name = 'skin', subsurface = {share} }}]"), &close));
    let glowing: Vec<_> =
        skin.iter().zip(&plain).enumerate().filter(|(_, (skin, plain))| plain.x < 0.12 && skin.x > 0.2).collect();
    assert!(glowing.len() > 30, "{}", glowing.len());
    assert!(glowing.iter().all(|(at, (skin, _))| skin.x > 1.3 * skin.y && (at % 160).abs_diff(80) > 10));
}

#[test]
fn rain_soaks_only_a_groom_that_does_not_say_how_wet_it_is() {
    let close = ["camera={position=[0,1.7,-1.5],look_at=[0,1.7,0],focal_length=130}"];
    let [unsaid, soaked, dry] = ["", ", wet = 1", ", wet = 0"].map(|wet| {
        let rain = "rain = { wet = 1, density = 0.01, drops = 0 }";
        pixels(
            "soaked",
            &format!("{rain}\ngroom = [{{ material = 'skin', width = 0.002, hairs = 3000{wet} }}]"),
            &close,
        )
    });
    assert!(apart(&unsaid, &soaked) == 0.0 && apart(&unsaid, &dry) > 1e-3, "{}", apart(&unsaid, &dry));
}

#[test]
fn a_frame_is_stale_when_its_images_change_and_not_when_lines_move() {
    let image =
        |grey: u8| image::RgbImage::from_pixel(4, 2, [grey; 3].into()).save(folder().join("stale_sky.png")).unwrap();
    let text = "sky = { image = 'stale_sky.png' }\nlight = [{ position = [1, 2, 1], only = ['lead'] }]";
    let made = |rest: &str| {
        let png = render("stale", rest, &[]).unwrap();
        [png, folder().join("out/stale.walla")].map(|file| file.metadata().unwrap().modified().unwrap())
    };
    shot("stale", "");
    image(100);
    let first = made(text);
    assert_eq!(made(&format!("# a note\n\n{text}")), first);
    image(200);
    let second = made(text);
    assert!(second[0] != first[0] && second[1] == first[1]);
}

#[test]
fn what_would_do_nothing_is_an_error_at_its_line() {
    write("far_guides.obj", "v 0 160 0\nv 0 170 0\nl 1 2\nf 1 2 9\n");
    write("bad_guides.obj", "v 0 1 0\nl 1 2\n");
    let cases = [
        ("material = [{ name = 'skn', wet = 1 }]", "no material is called \"skn\""),
        ("light = [{ position = [0, 1, 0], only = ['laed'] }]", "the shot has \"lead\""),
        ("light = [{ position = [0, 1, 0], rig = 'key' }]", "no light_rig is called"),
        ("light = [{ position = [0, 1, 0], group = 'a.b' }]", "names a layer"),
        ("light = [{ position = [0, 1, 0], size = [1, 1], cone = 9 }]", "is for a spot light"),
        ("groom = [{ material = 'hair', parts = 'wig' }]", "grows on no agent"),
        ("groom = [{ material = 'skin', guides = 'far_guides.obj' }]", "grows on no agent"),
        ("groom = [{ material = 'hair', length_map = 'stock:wolf' }]", "is not an image"),
        ("scatter = [{ mesh = 'stock:oak', area = { box = [[0, 0, 0], [2, 0, 2]] }, spacing = 5 }]", "room for only 1"),
        ("scatter = [{ mesh = 'stock:oak', positions = [[0, 0, 0]], spacing = 5 }]", "`spacing` goes with"),
        ("scatter = [{ mesh = 'stock:oak', positions = [[0, 0, 0]], units = 'cm' }]", "those of a file"),
        (
            "scatter = [{ mesh = 'stock:ivy', strokes = [[[0, 0, 0], [0, 1, 0]]], scale = 100 }]",
            "no room for this vine",
        ),
        ("set = { up = 'Z' }", "that of a file"),
        ("groom = [{ material = 'skin', pressed_by = 'ground' }]", "this groom's wearer"),
    ];
    for (text, cause) in cases {
        let error = render("idle", text, &[]).unwrap_err().to_string();
        assert!(error.contains(cause) && error.contains("idle.toml:6:"), "{error}");
    }
    let error =
        render("idle", "groom = [{ material = 'skin', guides = 'bad_guides.obj' }]", &[]).unwrap_err().to_string();
    assert!(error.contains("bad_guides.obj:2:") && error.contains("index 2 is out of range"), "{error}");
}

#[test]
fn an_automatic_interocular_closes_in_for_what_passes_and_check_flags_one_that_does_not() {
    let truck = "prop = [{ mesh = 'stock:truck', role = 'scenery', scale = 0.3, position = { keys = [[4, [-9, 1, 1.6]], [8, [9, 1, 1.6]]] } }]";
    let chart = |interocular: &str| {
        let with = ["frames=[1,40]", &format!("camera.stereo.interocular={interocular}")];
        open(&shot("deep", &format!("{STILL}{truck}")), &with).unwrap().check_depth(&[]).unwrap()
    };
    let (auto, fixed) = (chart("'auto'"), chart("0.08"));
    let [least, most] = [0, 1].map(|end| auto["shots"][0]["interocular"][end].as_f64().unwrap());
    assert!(auto["shots"][0]["nearest"].as_f64().unwrap() >= -1.01 && most > 1.5 * least, "{auto}");
    let is_over = |flag: &serde_json::Value| flag["fault"] == "budget" && flag["frame"] == 6;
    assert!(fixed["flags"].as_array().unwrap().iter().any(is_over), "{fixed}");
}
