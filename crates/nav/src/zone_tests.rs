use glam::{Vec3, vec2, vec3};
use walla_base::math::plan;
use walla_geom::{Aabb, Region, Shape};

use crate::tests::{at, block, floor, follow, mesh_of};
use crate::{NavMesh, Zone};

fn zone(min: [f32; 2], max: [f32; 2]) -> Zone {
    let shape = Shape::Box([min, max].map(|[x, z]| vec3(x, 0.0, z)));
    let region = Region { name: String::new(), shape, heights: [f32::MIN, f32::MAX] };
    Zone { region, cost: None, opens: None, shuts: None }
}

fn zoned(mut mesh: NavMesh, zones: &[Zone]) -> NavMesh {
    mesh.zone(zones, Aabb { min: Vec3::splat(-99.0), max: Vec3::splat(99.0) });
    mesh
}

#[test]
fn a_way_over_costly_ground_bends_as_light_does() {
    let mesh = zoned(mesh_of([floor(20.0)]), &[Zone { cost: Some(2.0), ..zone([0.0, -20.0], [20.0, 20.0]) }]);
    let (from, to) = (vec2(-10.0, -12.0), vec2(10.0, 12.0));
    let cost_by = |z: f32| from.distance(vec2(0.0, z)) + 2.0 * to.distance(vec2(0.0, z));
    let least = (-120..120).map(|z| cost_by(z as f32 * 0.1)).fold(f32::MAX, f32::min);
    let path = follow(&mesh, &mesh.flow_to(at(&mesh, to.x, to.y), 0.1), at(&mesh, from.x, from.y));
    let paid: f32 = path.windows(2).map(|two| two[0].distance(two[1]) * if two[0].x < 0.0 { 1.0 } else { 2.0 }).sum();
    assert!(paid < 1.03 * least && cost_by(0.0) > 1.06 * least, "{paid} against {least}");
}

#[test]
fn a_road_is_crossed_at_its_crossing_and_through_a_narrow_gap() {
    let fence = |from, to| block([6.0, 0.0, from], [6.2, 2.0, to]);
    let mesh = mesh_of([floor(20.0), fence(-20.0, -3.4), fence(-2.55, 20.0)]);
    let road = Zone { cost: Some(20.0), ..zone([-3.0, -20.0], [3.0, 20.0]) };
    let mesh = zoned(mesh, &[Zone { cost: Some(1.0), ..zone([-3.0, 9.0], [3.0, 12.0]) }, road]);
    let (from, to) = (at(&mesh, -8.0, 0.0), at(&mesh, 12.0, 0.0));
    let path = follow(&mesh, &mesh.flow_to(to, 0.1), from);
    assert!(path.iter().all(|point| point.x.abs() > 3.0 || (9.0..12.0).contains(&point.z)));
    assert!(plan(path[path.len() - 1] - to.position).length() < 0.2 && path.len() < 900);
    assert!(!mesh.is_cheapest(from.position, Vec3::X * 5.0) && mesh.is_cheapest(from.position, vec3(-4.0, 0.0, 9.0)));
}

#[test]
fn a_gate_stops_a_move_only_while_it_is_shut() {
    let times = [(Some(10.0), None), (Some(10.0), Some(20.0)), (None, Some(20.0)), (Some(20.0), Some(10.0))];
    let shut = [[true, false, false], [true, false, true], [false, false, true], [false, true, false]];
    for ((opens, shuts), shut) in times.into_iter().zip(shut) {
        let mesh = zoned(mesh_of([floor(5.0)]), &[Zone { opens, shuts, ..zone([1.0, -2.0], [1.0, 2.0]) }]);
        let met = [5.0, 15.0, 25.0].map(|frame| mesh.gate_across(at(&mesh, 0.0, 0.0), vec2(4.0, 0.0), frame));
        assert_eq!(met, shut.map(|shut| shut.then_some(0.25)));
    }
}
