use super::*;

fn snow() -> Fall {
    Fall {
        density: Keyed::constant(40.0),
        size: 0.008,
        speed: 1.0,
        wind: Vec3::new(0.7, 0.0, 0.2),
        turbulence: 0.3,
        range: 6.0,
        follow: 0.0,
        color: Vec3::ONE,
        opacity: 1.0,
        voids: Vec::new(),
        wakes: 1.0,
        splashes: 0.0,
        random: Random::new(3),
    }
}

fn open() -> Roofs {
    Roofs::new(std::iter::empty(), (Vec3::ZERO, 1.0), -100.0)
}

/// The flakes within two metres of a point, for a camera that started at the origin.
fn about(fall: &Fall, (roofs, movers): (&Roofs, &[Mover]), [camera, point]: [Vec3; 2], frame: f64) -> Vec<Vec3> {
    let falling = fall.at((frame, FrameRate::FILM), (camera.as_dvec3(), Vec3::ZERO), (roofs, movers), 0);
    falling
        .flakes(camera.as_dvec3(), None)
        .iter()
        .map(|own| own.position)
        .filter(|at| at.distance(point) < 2.0)
        .collect()
}

/// The furthest that one of some flakes, well inside that, is from any of some others.
fn furthest(some: &[Vec3], others: &[Vec3], point: Vec3) -> f32 {
    let inner = some.iter().filter(|own| own.distance(point) < 1.8);
    inner.map(|own| others.iter().map(|other| other.distance(*own)).fold(f32::MAX, f32::min)).fold(0.0, f32::max)
}

#[test]
fn the_block_loops_with_no_seam() {
    let (fall, frames) = (snow(), LOOP * 24.0);
    assert_eq!(fall.seeds(40.0, 1.5), fall.seeds(40.0, 1.5 + LOOP));
    let [before, after] = [-0.05, 0.05].map(|step| about(&fall, (&open(), &[]), [Vec3::ZERO; 2], frames + step));
    assert!(before.len().abs_diff(1340) < 130 && furthest(&before, &after, Vec3::ZERO) < 0.01);
}

#[test]
fn a_flake_stays_put_as_the_camera_travels_ten_kilometres_unless_it_follows() {
    for point in [0.0, 137.0, 10_000.0].map(|x| Vec3::X * x) {
        let seen = |follow| {
            [-1.3, 1.9]
                .map(|step| about(&Fall { follow, ..snow() }, (&open(), &[]), [point + Vec3::X * step, point], 40.0))
        };
        let ([near, far], [carried, on]) = (seen(0.0), seen(0.5));
        assert!(near.len() > 1000 && furthest(&near, &far, point) < 0.002 && furthest(&carried, &on, point) > 0.1);
    }
}

#[test]
fn none_falls_under_a_roof_or_in_a_void() {
    let corners = [Vec3::new(-1.0, 1.0, -1.2), Vec3::new(1.3, 1.6, -0.4), Vec3::new(-0.2, 1.2, 1.4)];
    let (roofs, roof) =
        (Roofs::new([corners].into_iter(), (Vec3::ZERO, 8.0), -100.0), walla_geom::Triangles::new(vec![corners]));
    let void = Void { position: Keyed::constant(Vec3::X), radii: Vec3::new(0.5, 1.0, 0.7) };
    let fall = Fall { voids: vec![void.clone()], ..snow() };
    for frame in [1.0, 17.0, 333.0] {
        let [all, left] = [(&snow(), &open()), (&fall, &roofs)]
            .map(|(fall, roofs)| about(fall, (roofs, &[]), [Vec3::ZERO; 2], frame));
        let is_kept_off =
            |own: &&Vec3| roof.cast(**own, Vec3::Y, 9.0).is_some() || ((*own - Vec3::X) / void.radii).length() < 1.0;
        let gone = all.iter().filter(is_kept_off).count();
        assert!(gone > 200 && !left.iter().any(|own| is_kept_off(&own)) && left.len() > all.len() - gone * 5 / 4);
    }
}

#[test]
fn a_moving_thing_drags_the_flakes_behind_it_and_not_those_ahead() {
    let movers = [Mover { position: Vec3::ZERO, velocity: Vec3::X * 4.0, radius: 0.8, foot: f32::MIN }];
    let moved = |point: Vec3| {
        let [still, dragged] = [&[][..], &movers].map(|movers| about(&snow(), (&open(), movers), [point; 2], 5.0));
        furthest(&still, &dragged, point)
    };
    assert!(moved(Vec3::X * -1.5) > 0.1 && moved(Vec3::X * 3.5) == 0.0);
}
