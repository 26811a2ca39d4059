//! What bodies leave in a cover, against their finest skin.

use glam::{Vec2, Vec3};
use walla_base::FrameRange;
use walla_base::math::plan;
use walla_crowd::{AgentId, Crowd, Deformed, Pose};
use walla_fx::prints::{Form, Prints, steps};
use walla_geom::Shape;
use walla_render::Lattice;

use crate::covers::snow;
use crate::stage::simulate;

const LAST: i32 = 70;

fn one(name: &str, rest: &str) -> Crowd {
    simulate(name, &format!("frames = [1, {LAST}]\n[[group]]\nplace = {{ box = [[0, 0, 0], [0, 0, 0]] }}\n{rest}"))
}

/// Snow that only bodies have pressed.
fn borne(crowd: &Crowd) -> Prints {
    let mut field = snow(Shape::Disc(Vec3::ZERO, 9.0));
    field.bear(crowd, FrameRange { first: 1, last: LAST });
    field
}

/// The points of the first agent that are under a height at a frame, in plan.
fn skin_under(crowd: &Crowd, height: f32, frame: f64) -> Vec<Vec2> {
    let (time, mut pose, mut points) = (crowd.roster().clock.rate.time(frame), Pose::default(), Vec::new());
    crowd.deform(AgentId(0), time, 0, &mut pose, Deformed { points: &mut points, normals: None });
    let placed = points.iter().map(|point| pose.world_from_agent.transform_point3(point.as_dvec3()).as_vec3());
    placed.filter(|point| point.y < height).map(plan).collect()
}

/// Points 2 cm apart, from -3 to 7 m each way, with their (trough, mound, ridge).
fn whole_map(field: &Prints, frame: i32) -> Vec<(Vec2, Vec3)> {
    let square = |at: i32| {
        let lattice = Lattice { corner: Vec2::new((at % 10) as f32, (at / 10) as f32) - 2.99, cell: 0.02, side: 50 };
        let map = field.square_at(lattice.corner).map(|own| field.map(own, &lattice, frame.into()));
        lattice.points().zip(map.unwrap_or_default())
    };
    (0..100).flat_map(square).collect()
}

#[test]
fn snow_is_gone_wherever_skin_has_been_and_nowhere_else() {
    let walk = "cue = [{ go_along = [1, 0, 0] }]\n[[edit]]\ngroup = 'group'\n";
    for (name, rest) in [
        ("thrown", "cue = [{ idle = true }, { when = { frame = 4 }, ragdoll = { push = [5, 0, 0], get_up = false } }]"),
        ("crawling", "cue = [{ go_along = [1, 0, 0], speed = 0.8, stance = 'quadruped' }]"),
        ("acted_fall", "cue = [{ play = 'fall' }]"),
        ("keyed_leg", &format!("{walk}add.left_thigh.turn = [0, 0, 9]")),
    ] {
        let crowd = one(name, rest);
        let mut field = borne(&crowd);
        let moments = (0..=4 * LAST).map(|quarter| f64::from(quarter) / 4.0);
        let swept: Vec<_> = moments.flat_map(|frame| skin_under(&crowd, 0.07, frame)).collect();
        let hollow: Vec<_> = whole_map(&field, LAST).into_iter().filter(|own| own.1.x > 0.5).collect();
        let from_skin = |point: Vec2| swept.iter().map(|own| own.distance_squared(point)).fold(9.0, f32::min).sqrt();
        let furthest = hollow.iter().step_by(7).map(|own| from_skin(own.0)).fold(0.0, f32::max);

        steps(&crowd, f64::MIN..LAST.into()).iter().for_each(|step| field.tread(step));
        let (mut buried, mut low) = (0, 0);
        for frame in (20..=LAST).step_by(10).map(f64::from) {
            for point in skin_under(&crowd, 0.02, frame).into_iter().step_by(5) {
                let lattice = Lattice { corner: point, cell: 0.008, side: 1 };
                buried += usize::from(field.map(field.square_at(point).unwrap(), &lattice, frame)[0].x < 0.4);
                low += 1;
            }
        }
        println!("{name}: hollows reach {furthest} m from skin; {buried} of {low} low points are buried");
        assert!(hollow.len() > 100 && furthest < 0.06 && low > 50 && buried * 50 <= low);
    }
}

#[test]
fn a_runner_who_falls_leaves_no_more_shoe_prints_and_pushes_a_mound_ahead() {
    let fall = "{ when = { frame = 14 }, ragdoll = { push = [3, 0, 0], get_up = false } }";
    let crowd = one("tripped", &format!("cue = [{{ go_along = [1, 0, 0], speed = 2.8 }}, {fall}]"));
    let landings: Vec<_> = steps(&crowd, 1.0..f64::MAX).iter().map(|step| step.print.frames[0]).collect();
    assert!(!landings.is_empty() && landings.iter().all(|&frame| frame < 22.0), "{landings:?}");
    let field = borne(&crowd);
    assert!(whole_map(&field, 13).iter().all(|own| own.1 == Vec3::ZERO));
    let map = whole_map(&field, LAST);
    let ends = [0, 1].map(|channel| {
        let along = || map.iter().filter(|own| own.1[channel] > 0.5).map(|own| own.0.x);
        [along().fold(f32::MAX, f32::min), along().fold(f32::MIN, f32::max)]
    });
    assert!(ends[1][0] > ends[0][0] && ends[1][1] > ends[0][1], "{ends:?}");
}

#[test]
fn a_walker_whose_arm_is_keyed_leaves_the_prints_of_any_walker() {
    let walk = "cue = [{ go_along = [1, 0, 0] }]\n";
    let keyed = format!("{walk}[[edit]]\ngroup = 'group'\nadd.left_upper_arm.turn = [0, 0, 40]");
    let [plain, keyed] = [one("plain_walker", walk), one("keyed_arm", &keyed)].map(|crowd| {
        assert!(whole_map(&borne(&crowd), LAST).iter().all(|own| own.1 == Vec3::ZERO));
        steps(&crowd, 1.0..60.0).iter().map(|step| (step.print, step.lifts)).collect::<Vec<_>>()
    });
    assert!(plain.len() > 3 && plain == keyed);
}

#[test]
fn wolves_leave_paws_and_deer_and_horses_hooves() {
    for (animal, form) in [("wolf", Form::Paw), ("deer", Form::Hoof), ("horse", Form::Hoof)] {
        let cast = format!("[cast.beast]\nbodies = ['stock:{animal}']\nclips = ['stock:{animal}']");
        let crowd =
            one(&format!("{animal}_prints"), &format!("cast = 'beast'\ncue = [{{ go_along = [1, 0, 0] }}]\n{cast}"));
        let all = steps(&crowd, 1.0..60.0);
        assert!(all.len() > 4 && all.iter().all(|step| step.print.form == form));
    }
}
