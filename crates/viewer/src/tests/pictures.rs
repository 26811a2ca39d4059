//! The viewport's pictures against the path tracer's.

use image::RgbImage;
use walla::{Finish, Quiet};

use super::{BEN, beside, request, stage_of};
use crate::Request;
use crate::draw::{Framing, Painter};
use crate::effects::Supply;
use crate::plates::Plate;

/// Frame 3, drawn and traced.
pub fn both(request: &Request) -> [RgbImage; 2] {
    let stage = stage_of(request);
    let (mut painter, plan) = (Painter::new(&stage.kit), stage.scene.plan.look.plate.as_ref());
    let plate = plan.map(|plan| Plate::read(&stage.kit.gpu, &plan.file(3)).unwrap());
    let effects = Supply::default().wait_for(&stage, stage.glance(&stage.eye(3.0), 3.0)).unwrap();
    painter.draw(&stage, &Framing { detail: 0.25, plate, effects, ..Framing::plain(stage.eye(3.0), 3.0) }).unwrap();
    let traced = request.open(&Quiet).unwrap().render(beside(request, "traced"), Some(3..=3), Finish::Final).unwrap();
    let drawn = painter.read().unwrap();
    drawn.save(beside(request, "drawn.png")).unwrap();
    [drawn, image::open(&traced[0]).unwrap().into_rgb8()]
}

/// The mean difference in levels of 255, and the share of pixels that are far apart.
pub fn apart([a, b]: &[RgbImage; 2]) -> [f32; 2] {
    let each: Vec<u8> =
        a.pixels().zip(b.pixels()).map(|(a, b)| (0..3).map(|at| a[at].abs_diff(b[at])).max().unwrap()).collect();
    let sums = [each.iter().map(|&own| f32::from(own)).sum(), each.iter().filter(|&&own| own > 50).count() as f32];
    sums.map(|sum| sum / each.len() as f32)
}

const PEOPLE: &str = "frames = [1, 4]\n[render]\nsize = [320, 240]\nshutter = 0\n[[group]]\ncount = 3\n\
    place = { curve = [[-0.8, 0, 0], [0.8, 0, 0]] }\nfacing = [0, 0, 9]\n";

#[test]
fn people_props_and_shadows_are_where_the_path_tracer_has_them() {
    let rest = "[camera]\nposition = [0.5, 2, 4]\nlook_at = [0, 0.9, 0]\nroll = 8\nfilm_offset = [3, -2]\n\
        [[prop]]\nmesh = \"stock:truck\"\nposition = { keys = [[1, [-3, 0, -6]], [4, [3, 0, -6]]] }\nrole = \"scenery\"\n";
    let [mean, far] = apart(&both(&request("traced", &format!("{PEOPLE}{BEN}{rest}"))));
    // Most of what is far apart is under the truck, where the viewport has no shadow from the sky.
    assert!(mean < 9.0 && far < 0.022, "{mean} {far}");
}

#[test]
fn a_plate_shows_through_its_set_and_takes_the_shadows_of_the_crowd() {
    let rest =
        "[set]\nmesh = \"wall.obj\"\n[camera]\nposition = [0, 3, 6]\nlook_at = [0, 0.5, 0]\nplate = \"plate.##.png\"\n";
    let request = request("plate", &format!("{PEOPLE}{BEN}{rest}"));
    let wall =
        "v -9 0 -9\nv -9 0 9\nv 9 0 9\nv 9 0 -9\nf 1 2 3 4\nv 0.5 0 2\nv 3 0 2\nv 3 1.4 2\nv 0.5 1.4 2\nf 5 6 7 8\n";
    std::fs::write(beside(&request, "wall.obj"), wall).unwrap();
    let plate = RgbImage::from_fn(160, 160, |x, y| [90 + x as u8, 200, 240 - y as u8].into());
    plate.save(beside(&request, "plate.03.png")).unwrap();
    let pictures = both(&request);
    let [mean, far] = apart(&pictures);
    assert!(mean < 3.0 && far < 0.01, "{mean} {far}");
    assert!(pictures[0].pixels().filter(|pixel| pixel[1] < 150).count() > 1500);
}
