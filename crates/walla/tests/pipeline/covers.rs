//! Footprints and water, from the shot file.

use std::sync::Arc;

use glam::{Vec2, Vec3};
use walla::{Finish, Selection};
use walla_anim::Detail;
use walla_base::math::{plan, to_facing};
use walla_crowd::{Crowd, Deformed, Pose};
use walla_fx::prints::{Cover, Mark, Prints, Step, Stuff, steps};
use walla_geom::{Material, Region, Shape};
use walla_render::{Lattice, Relief};
use walla_scene::{Ground, Set};

use crate::stage::{folder, open, shot, simulate, write};

const WALKER: &str = r#"
frames = [1, 40]
group = [{ place = { box = [[1, 0, 2], [1, 0, 2]] }, cue = [{ go_along = [1, 0, 0] }] }]
prop = [{ mesh = "stock:truck", role = "scenery", position = { keys = [[1, [6, 0, -4]], [40, [6, 0, 4]]] } }]
render = { size = [64, 48], samples = 2, bounces = 1, denoiser = "walla" }
camera = { position = [2, 2, 4], look_at = [2, 0, 2] }
"#;
const AREA: &str = "area = { box = [[0.1, 0, 0.1], [7.9, 0, 7.9]] }";

pub fn snow(shape: Shape) -> Prints {
    snow_on(None, shape)
}

fn snow_on(set: Option<&Set>, shape: Shape) -> Prints {
    let region = Region { name: String::new(), shape, heights: [f32::MIN, f32::MAX] };
    let (material, trails) = (Material::plain("snow", Vec3::ONE), Vec::new());
    let cover = Cover {
        material,
        region,
        depth: 0.07,
        slump: 0.2,
        crumbs: 1.0,
        cracks: 0.4,
        drifts: 0.8,
        clods: 0.17,
        kicks: 1.0,
        stuff: Stuff::Soft,
        trails,
    };
    Prints::new(cover, Arc::new(Ground::new(set))).unwrap()
}

#[test]
fn snow_lies_on_the_floor_that_its_area_is_written_at() {
    let roofed = |height: f32| {
        let level = |half: f32, y: f32| {
            format!(
                "v -{half} {y} -{half}\nv -{half} {y} {half}\nv {half} {y} {half}\nv {half} {y} -{half}\nf -4 -3 -2 -1\n"
            )
        };
        let file = write(&format!("snowed_{height}.obj"), &(level(9.0, 0.0) + &level(4.0, height)));
        walla_formats::read_moving_set(&file, &mut Default::default()).unwrap().into_set()
    };
    for (upper, written, wanted) in [(3.0, 0.0, 0.0), (3.0, 3.0, 3.0), (0.15, 0.0, 0.15), (3.0, -20.0, 0.0)] {
        let prints = snow_on(Some(&roofed(upper)), Shape::Disc(Vec3::Y * written, 3.0));
        let lattice = Lattice { corner: Vec2::ZERO, cell: 0.25, side: 5 };
        let heights = prints.heights(prints.square_at(Vec2::splat(0.5)).unwrap(), &lattice, 1.0);
        assert!(heights.iter().all(|own| (0.0..0.14).contains(&(own - wanted))), "{upper} {written}: {heights:?}");
    }
}

/// The points of the map near a place that are sunk by over half.
fn sunk(prints: &Prints, near: Vec2, frame: f64) -> Vec<Vec2> {
    let lattice = Lattice { corner: near - 0.24, cell: 0.006, side: 81 };
    let map = prints.map(prints.square_at(near).unwrap(), &lattice, frame);
    lattice.points().zip(map).filter(|own| own.1.x > 0.5).map(|own| own.0).collect()
}

/// The middle of the box around some points, whose sides go along a way.
fn middle(points: &[Vec2], way: Vec2) -> Vec2 {
    let turned = || points.iter().map(|&point| to_facing(way, point));
    turned().fold(Vec2::INFINITY, Vec2::min).midpoint(turned().fold(Vec2::NEG_INFINITY, Vec2::max))
}

/// When a planted foot is at its flattest, and the skin of its shoe then, in plan.
fn shoe(crowd: &Crowd, step: &Step) -> (f64, Vec<Vec2>) {
    let (rate, legs, mut pose) = (crowd.roster().clock.rate, &crowd.member(step.agent).fit.legs, Pose::default());
    let (leg, [from, to]) = (&legs[step.leg], [step.print.frames[1], step.kick.frame.min(72.0)]);
    let mut ankle_height = |frame: f64| {
        crowd.pose(step.agent, rate.time(frame), Detail::Full, &mut pose);
        let joints = [leg.foot, leg.toe.unwrap()].map(|joint| pose.joints[joint.index()].translation.y);
        (frame, joints[0] + joints[1])
    };
    let moments = (0..8).map(|at| ankle_height(from + (to - from).max(0.0) * f64::from(at) / 8.0));
    let (frame, mut points) = (moments.min_by(|a, b| a.1.total_cmp(&b.1)).unwrap().0, Vec::new());
    crowd.deform(step.agent, rate.time(frame), 0, &mut pose, Deformed { points: &mut points, normals: None });
    let from_foot = |point: Vec3, leg: usize| {
        let [ankle, ball] = [legs[leg].foot, legs[leg].toe.unwrap()].map(|at| pose.joints[at.index()].translation);
        let along =
            (plan(point - ankle).dot(plan(ball - ankle)) / plan(ball - ankle).length_squared()).clamp(-0.4, 1.4);
        plan(point).distance(plan(ankle.lerp(ball, along)))
    };
    points.retain(|&point| point.y < 0.04 && from_foot(point, step.leg) < from_foot(point, 1 - step.leg).min(0.1));
    (
        frame,
        points.iter().map(|point| plan(pose.world_from_agent.transform_point3(point.as_dvec3()).as_vec3())).collect(),
    )
}

#[test]
fn every_footfall_of_a_thousand_leaves_a_print_under_the_skinned_shoe() {
    let group = "count = 1000\nplace = { disc = [0, 0, 0], radius = 34, spacing = 1.3 }";
    let cue = "cue = [{ go_to = [0, 0, 90], speed = [0.8, 1.7] }]";
    let crowd = simulate("thousand_prints", &format!("frames = [1, 72]\n[[group]]\n{group}\n{cue}"));
    let (all, mut field) = (steps(&crowd, 1.0..64.0), snow(Shape::Disc(Vec3::ZERO, 50.0)));
    all.iter().for_each(|step| field.tread(step));
    let recorded = crowd.agents().flat_map(|agent| crowd.whole_recipe(agent).footfalls.concat());
    let landed = recorded.filter(|fall| (1.0..64.0).contains(&crowd.roster().clock.frame_of_beat(fall.landing)));
    assert!(all.len() > 3000 && all.len() == landed.count() && all.len() == field.kicks().len());
    let mut errors = Vec::new();
    for step in &all {
        let (frame, skin) = shoe(&crowd, step);
        // Among all the others its outline could not be told apart, so that is measured in fresh snow.
        let (near, way) = (step.print.centre, step.print.facing);
        let mut alone = snow(Shape::Disc(Vec3::new(near.x, 0.0, near.y), 0.5));
        alone.add(step.print);
        assert!(sunk(&alone, near, step.print.frames[0]).is_empty());
        errors.push(middle(&sunk(&alone, near, frame), way).distance(middle(&skin, way)));
        let (under, trodden) = (skin.iter().sum::<Vec2>() / skin.len() as f32, sunk(&field, near, frame));
        assert!(trodden.iter().any(|point| point.distance(under) < 0.02), "{step:?}");
    }
    errors.sort_by(f32::total_cmp);
    let [median, most, worst] = [50, 99, 100].map(|share| errors[(errors.len() - 1) * share / 100]);
    println!("{} prints: median {median} m, 99% {most} m, worst {worst} m", errors.len());
    assert!(worst < 0.02);
}

#[test]
fn a_frame_rendered_alone_is_that_frame_of_a_run() {
    let fall = "[[edit]]\ngroup = 'group'\nat = 8\nragdoll = true\n";
    let among_flowers = format!("{fall}[[scatter]]\nmesh = 'stock:tulip'\ncount = 600\n{AREA}\n");
    for (name, table, more) in [
        ("alone_in_snow", "footprints", ""),
        ("alone_in_water", "water", ""),
        ("alone_fallen", "footprints", &among_flowers),
    ] {
        let path = shot(name, &format!("{WALKER}{more}[[{table}]]\n{AREA}"));
        let last = |folder_name: &str, first: i32| {
            let to = folder().join(name).join(folder_name);
            let frames = open(&path, &[]).unwrap().render(to, Some(first..=30), Finish::Final).unwrap();
            std::fs::read(frames.last().unwrap()).unwrap()
        };
        assert!(last("alone", 30) == last("run", 26));
    }
}

#[test]
fn maps_have_ruts_where_wheels_went_and_ripples_where_legs_did() {
    let tables = ["footprints", "water"].map(|table| format!("[[{table}]]\n{AREA}\nmaps = [40, 40]\n")).concat();
    let (path, mut selection) = (shot("mapped", &format!("{WALKER}{tables}")), Selection::default());
    selection.frames = Some(39..=40);
    open(&path, &[]).unwrap().export(folder().join("mapped.usdc"), &selection).unwrap();
    let [snow, water] = ["snow", "water"]
        .map(|name| image::open(folder().join(format!("mapped.maps/{name}.0_0.0040.exr"))).unwrap().into_rgb32f());
    // The stock truck's outer wheels are 1.02 m from its middle, and its front axle ends up at z = 6.35.
    let trough = |[x, z]: [f32; 2]| snow.get_pixel((x * 128.0) as u32, (z * 128.0) as u32).0[0];
    assert_eq!(
        [[4.98, 1.0], [7.02, 6.0], [6.0, 3.0], [7.02, 7.0]].map(|at| trough(at) > 0.8),
        [true, true, false, false]
    );
    let ripple = |[x, z]: [u32; 2]| {
        (0..64 * 64).map(|at| water.get_pixel(x * 64 + at % 64, z * 64 + at / 64).0[2].abs()).fold(0.0, f32::max)
    };
    assert!(ripple([2, 2]) > 1e-3 && ripple([1, 6]) == 0.0);
}

#[test]
fn mistakes_are_named_with_their_places() {
    for (table, expected) in [
        (format!("[[footprints]]\nkind = 'snwo'\n{AREA}"), "\"snow\""),
        ("[[water]]".to_owned(), "a `region` or an `area`"),
        (format!("[[water]]\n{AREA}\nlevel = -3"), "under the ground"),
        ("[[footprints]]\narea = { disc = [0, 0, 0], radius = 5000 }".to_owned(), "larger than"),
    ] {
        let opened = open(&shot("bad_cover", &format!("{WALKER}{table}")), &[]);
        let rendered = opened.and_then(|shot| shot.render(folder().join("bad_cover"), Some(1..=1), Finish::Draft));
        let message = rendered.unwrap_err().to_string();
        assert!(message.contains(expected) && message.contains("bad_cover.toml:"), "{message}");
    }
}

#[test]
fn a_divot_that_is_added_late_shows_from_its_own_frame() {
    let mut field = snow(Shape::Disc(Vec3::ZERO, 3.0));
    let places = [Vec2::new(0.5, 0.5), Vec2::new(0.7, 0.5)];
    places.iter().zip([50.0, 10.0]).for_each(|(&place, frame)| field.add(Mark::divot(frame, place, 0.03, 1.0)));
    let has = |frame: f64| places.map(|place| sunk(&field, place, frame).iter().any(|own| own.distance(place) < 0.01));
    assert_eq!([10.0, 12.0, 52.0].map(has), [[false, false], [false, true], [true, true]]);
}
