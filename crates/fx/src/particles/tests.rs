use walla_base::{FrameRange, FrameRate};

use super::*;

fn plain() -> Emitter {
    let smoke = stock_rigs().remove(0).1.emitter;
    let still = Emitter { extent: Vec3::ZERO, cone: 0.0, turbulence: [0.0, 1.0], ..smoke };
    Emitter {
        rate: Keyed::constant(100.0),
        life: Spread::exactly(2.0),
        speed: Spread::exactly(5.0),
        weight: 1.0,
        drag: 0.0,
        ..still
    }
}

fn at(emitter: &Emitter, carrier: Carrier, solids: Option<&Triangles>, frame: f64) -> Vec<Particle> {
    let weather = &Weather::calm(FrameRate::FILM, FrameRange { first: 1, last: 100 });
    Simulation::new(emitter, &[carrier], Surroundings { weather, solids, floor: -1.0 }).at(frame).unwrap()
}

#[test]
fn they_are_born_at_their_rate_and_fly_as_closed_forms_say() {
    for drag in [0.0f32, 2.0] {
        let all = at(&Emitter { drag, ..plain() }, Carrier::default(), None, 30.5);
        assert!(all.len().abs_diff(200) <= 1);
        for Particle { position, age, .. } in all {
            let slowed = -9.81 / drag * age + (5.0 + 9.81 / drag) * (1.0 - (-drag * age).exp()) / drag;
            let wanted = if drag > 0.0 { slowed } else { 5.0 * age - 4.905 * age * age };
            assert!(position.abs_diff_eq(Vec3::Y * wanted, 1e-3), "{drag} {age}: {position}");
        }
    }
}

#[test]
fn they_leave_a_carrier_where_it_was_and_with_its_velocity() {
    let path = PropPath::along(Keyed::new(vec![(-239.0, Vec3::ZERO), (241.0, Vec3::X * 60.0)]).unwrap());
    for inherit in [0.0, 1.0] {
        for own in at(&Emitter { inherit, ..plain() }, Carrier { path: path.clone(), ..Carrier::default() }, None, 1.0)
        {
            assert!((own.position.x - (30.0 - 3.0 * own.age * (1.0 - inherit))).abs() < 0.01);
        }
    }
}

#[test]
fn they_settle_on_a_roof_or_the_ground_and_never_pass_through() {
    let roof =
        Triangles::new(vec![[Vec3::new(0.0, -0.5, -99.0), Vec3::new(0.0, -0.5, 99.0), Vec3::new(99.0, -0.5, 0.0)]]);
    let emitter = Emitter { bounce: Some(0.3), cone: 0.5, life: Spread::exactly(6.0), ..plain() };
    let all = at(&emitter, Carrier::default(), Some(&roof), 50.0);
    let floor = |own: &Particle| if own.position.x > 0.0 { -0.5 } else { -1.0 };
    assert!(all.iter().all(|own| own.position.y > floor(own) - 0.01));
    assert!(all.iter().filter(|own| own.age > 4.0).all(|own| own.rest.is_some() && own.position.y < floor(own) + 0.01));
}

#[test]
fn a_loop_comes_round_with_no_seam() {
    let emitter =
        Emitter { timing: Timing { period: Some(37.0), ..Timing::default() }, ..stock_rigs().remove(1).1.emitter };
    let [before, first, again] = [37.99, 1.0, 38.0].map(|frame| at(&emitter, Carrier::default(), None, frame));
    let near = |own: &Particle, all: &[Particle], reach: f32| {
        all.iter().any(|it| it.id == own.id && it.position.distance(own.position) < reach)
    };
    assert!(first.len() == again.len() && first.iter().step_by(9).all(|own| near(own, &again, 1e-3)));
    assert!(first.iter().step_by(9).filter(|own| own.age > 0.01).all(|own| near(own, &before, 0.01)));
}

#[test]
fn a_force_pulls_only_within_its_radius() {
    let force = |x: f32| Force {
        position: Keyed::constant(Vec3::X * x),
        radius: 20.0,
        pull: 0.5,
        swirl: 0.0,
        push: Vec3::ZERO,
    };
    for (x, pull) in [(9.0, 0.5), (21.0, 0.0)] {
        let emitter = Emitter { forces: vec![force(x)], weight: 0.0, speed: Spread::exactly(0.0), ..plain() };
        assert!(
            at(&emitter, Carrier::default(), None, 9.0)
                .iter()
                .all(|own| (own.position.x - 0.5 * pull * own.age * own.age).abs() < 1e-3)
        );
    }
}

#[test]
fn a_clock_can_be_slowed_and_held_on_twos() {
    let time = Keyed::new(vec![(1.0, 1.0), (101.0, 26.0)]);
    let (frame, pace) = Timing { time, ..Timing::default() }.at(41, 1);
    assert!((frame - 11.0).abs() < 1e-4 && (pace - 0.25).abs() < 1e-4);
    assert_eq!([1, 2, 3].map(|frame| Timing { hold: Some(2), ..Timing::default() }.at(frame, 1).0), [1.0, 1.0, 3.0]);
}

#[test]
fn a_frame_is_the_same_alone_as_after_others() {
    let weather = &Weather::calm(FrameRate::FILM, FrameRange { first: 1, last: 100 });
    for (name, Rig { emitter, .. }) in stock_rigs() {
        let (emitter, world) = (Emitter { rate: Keyed::constant(20.0), ..emitter }, [Carrier::default()]);
        let mut run = Simulation::new(&emitter, &world, Surroundings { weather, solids: None, floor: -1.0 });
        for frame in [1.0, 2.0, 3.5, 30.0, 7.0] {
            assert!(run.at(frame).unwrap() == at(&emitter, Carrier::default(), None, frame), "{name} {frame}");
        }
    }
}
