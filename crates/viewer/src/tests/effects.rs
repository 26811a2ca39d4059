//! Sprites, covers and scattered copies: against the renderer's pictures, and in the window.

use eframe::egui::Key;
use image::RgbImage;

use super::desk::{Desk, usual_shot};
use super::pictures::{apart, both};
use super::{BEN, beside, request};

/// A shot needs someone. This one is behind the camera.
const PLAIN: &str = "frames = [1, 4]\n[[group]]\nplace = { disc = [0, 0, 60], radius = 1 }\n\
    [render]\nsize = [320, 240]\nsamples = 16\nexposure = 0.3\n";

/// It looks up past a dark slab that runs away through the smoke, so that the two scenes are alike before any sprite is on them.
const SLAB: &str = r#"
    [set]
    mesh = "slab.obj"
    [camera]
    position = { keys = [[1, [-0.2, 2, 8]], [4, [0.1, 2, 8]]] }
    look_at = [0, 5.5, 0]
    focal_length = 36
    f_stop = 1.4
    focus = 8
    [sun]
    elevation = 30
    azimuth = 70
    [sky]
    color = '#405070'
    horizon = '#607080'
"#;

const SPRITES: [(&str, &str); 5] = [
    ("smoke", "[[particles]]\nrig = 'stock:smoke_stack'\nposition = [0, 3, 0]\nduring = [-60, 9]\nrate = 500\n"),
    (
        "confetti",
        "[[particles]]\nrig = 'stock:confetti'\nposition = [0, 7, 1]\nradius = 3\nduring = [-40, 9]\nsize = 0.16\nrate = 500\n",
    ),
    ("sparks", "[[particles]]\nrig = 'stock:sparks'\nposition = [-0.5, 4, 1]\nduring = [-30, 9]\n"),
    ("fire", "[[particles]]\nrig = 'stock:fireball'\nposition = [-2, 3, -4]\nduring = [-14, 9]\nrate = 30\n"),
    ("flakes", "[snow]\ndensity = 25\nsize = 0.025\nrange = 12\n"),
];

fn past_slab(name: &str, sprites: &str) -> [RgbImage; 2] {
    let request = request(name, &format!("{PLAIN}{BEN}{SLAB}{sprites}"));
    let slab = "mtllib slab.mtl\nusemtl soot\nv 0.2 0 1\nv 3 0 -2\nv 3 6.5 -2\nv -0.3 5.5 1\nf 1 2 3 4\n\
        v -5 0 55\nv -5 0 65\nv 5 0 65\nv 5 0 55\nf 5 6 7 8\n";
    std::fs::write(beside(&request, "slab.obj"), slab).unwrap();
    std::fs::write(beside(&request, "slab.mtl"), "newmtl soot\nKd 0.02 0.02 0.02\n").unwrap();
    both(&request)
}

#[test]
fn sprites_on_the_gpu_match_the_renderers() {
    let (bare, all) = (past_slab("bare", ""), SPRITES.map(|own| own.1).concat());
    println!("with no sprites, the mean difference is {:.2} levels of 255", apart(&bare)[0]);
    let mut figures = Vec::new();
    for (name, sprites) in SPRITES.into_iter().chain([("all", &*all)]) {
        let pictures = past_slab(name, sprites);
        let ([mean, far], [without, _]) = (apart(&pictures), apart(&[bare[0].clone(), pictures[1].clone()]));
        println!(
            "{name}: {mean:.2}, and {:.3}% of pixels are over 50; if the GPU drew none, {without:.2}",
            100.0 * far
        );
        figures.push([mean, far, without]);
    }
    assert!(figures.iter().all(|&[mean, far, without]| mean < 1.1 && far < 0.0005 && without > 2.0 * mean));
}

const FROM_ABOVE: &str = "[camera]\nposition = [0, 7, 9]\nlook_at = [0, 0, 0]\n[sun]\nelevation = 60\nazimuth = 90\n";

#[test]
fn smoke_shadows_the_ground_and_sinks_into_it_as_in_a_render() {
    let smoke = "[[particles]]\nrig = 'stock:smoke'\nposition = [1, 0.2, 0]\nduring = [-90, 9]\n";
    let [bare, smoky] = [("ground", ""), ("shade", smoke)]
        .map(|(name, more)| both(&request(name, &format!("{PLAIN}{BEN}{FROM_ABOVE}{more}"))));
    let darkened = |which: usize| {
        bare[which]
            .pixels()
            .zip(smoky[which].pixels())
            .filter(|(bare, smoky)| bare[1] > smoky[1].saturating_add(25))
            .count()
    };
    let ([drawn, traced], [[before, _], [after, _]]) = ([0, 1].map(darkened), [&bare, &smoky].map(apart));
    println!("{drawn} pixels are darkened for {traced}; the mean difference goes from {before:.2} to {after:.2}");
    assert!(traced > 1000 && drawn.abs_diff(traced) < traced / 10 && after < before + 1.0);
}

#[test]
fn smoke_over_a_plate_leaves_the_plate_as_it_was() {
    let camera = "[camera]\nposition = [0, 4, 9]\nlook_at = [0, 4.5, 0]\nplate = 'plate.##.png'\n";
    let request = request("veiled", &format!("{PLAIN}{BEN}{camera}{}", SPRITES[0].1));
    let plate = RgbImage::from_fn(320, 240, |x, y| [40 + (x / 2) as u8, 250, 255 - y as u8].into());
    plate.save(beside(&request, "plate.03.png")).unwrap();
    let pictures = both(&request);
    let ([mean, _], [without, _]) = (apart(&pictures), apart(&[plate, pictures[1].clone()]));
    assert!(mean < 1.0 && without > 4.0, "{mean} {without}");
}

#[test]
fn a_playblast_has_the_effects_of_each_frame() {
    let smoke = "[[particles]]\nrig = 'stock:smoke_stack'\nposition = [0, 0.5, 0]\nsize = 2\nduring = [2, 9]\n";
    let mut request = request("blasted", &format!("{PLAIN}{BEN}{FROM_ABOVE}{smoke}"));
    let mut movie = |hides_effects, last| {
        request.hides_effects = hides_effects;
        crate::playblast(&request, Some(1..=last), &beside(&request, "blast.mp4"), &walla::Quiet).unwrap();
        std::fs::read(beside(&request, "blast.mp4")).unwrap()
    };
    assert!(movie(false, 1) == movie(true, 1) && movie(false, 4) != movie(true, 4));
}

#[test]
fn copies_and_covers_are_where_a_render_has_them() {
    let more = "[[scatter]]\nmesh = 'stock:pine'\narea = { box = [[-4, 0, -4], [0, 0, 2]] }\ncount = 9\nscale = [0.15, 0.3]\n\
        [[footprints]]\nkind = 'snow'\narea = { box = [[1, 0, -3], [4, 0, 2]] }\n";
    let [bare, full] = [("barren", ""), ("planted", more)]
        .map(|(name, more)| both(&request(name, &format!("{PLAIN}{BEN}{FROM_ABOVE}{more}"))));
    let ([_, far], [_, without]) = (apart(&full), apart(&[bare[0].clone(), full[1].clone()]));
    assert!(without > 0.1 && far < 0.1 * without, "{far} {without}");
}

#[test]
fn the_window_follows_the_frame_the_camera_the_file_and_the_switch() {
    let smoke =
        "[[particles]]\nrig = 'stock:smoke'\non = 'walker'\nrate = 60\nsize = 1\nopacity = 1\ncolor = '#ff0000'\n";
    let mut desk = Desk::open(request("effects", &(usual_shot() + smoke)));
    let shown = |desk: &Desk| desk.app().viewport.drawn.as_ref().unwrap().effects.clone();
    let count = |desk: &mut Desk, channel: usize| {
        let is_strong = |own: &&image::Rgba<u8>| (0..3).all(|at| at == channel || own[channel] / 2 > own[at].max(30));
        desk.window.render().unwrap().pixels().filter(is_strong).count()
    };
    let early = count(&mut desk, 0);
    // It does not wait for them.
    desk.window.key_press(Key::End);
    desk.window.step();
    assert_eq!(desk.app().viewport.drawn.as_ref().unwrap().frame, 48.0);
    assert!(shown(&desk).is_some());
    desk.settle();
    let (late, through_shot) = (count(&mut desk, 0), shown(&desk).unwrap());
    assert!(through_shot.frame == 48 && late > early + 500, "{early} {late}");

    desk.key(Key::F);
    assert!(shown(&desk).unwrap() != through_shot && count(&mut desk, 0) > early + 300);
    desk.key(Key::C);
    let green = count(&mut desk, 1);
    desk.save(&(usual_shot() + &smoke.replace("ff0000", "00ff00")));
    desk.settle();
    assert!(count(&mut desk, 1) > green + 500 && count(&mut desk, 0) < late - 500);
    desk.press("Effects");
    assert!(shown(&desk).is_none() && count(&mut desk, 1) < green + 50);
    desk.key(Key::Num9);
    assert!(count(&mut desk, 1) > green + 500 && !desk.shows("left out"));

    desk.save(&(usual_shot() + "[snow]\ndensity = 2000\n"));
    desk.settle();
    assert!(desk.shows("left out"));
    desk.save(&(usual_shot() + &smoke.replace("walker", "wakler")));
    desk.settle();
    assert!(desk.shows("no group, agent or prop is called"));
}
