use glam::{Affine3A, Quat, Vec2, Vec3, vec2, vec3};
use walla_base::Random;
use walla_base::math::{direction_of, plan, raised};
use walla_geom::{Aabb, Mesh};
use walla_scene::Set;

use crate::{Flow, IslandId, NONE, NavMesh, NavSettings, Spot};

pub fn block(min: [f32; 3], max: [f32; 3]) -> Mesh {
    let corner =
        |bits: usize| Vec3::from([0, 1, 2].map(|axis| if bits >> axis & 1 == 0 { min[axis] } else { max[axis] }));
    let quads = [[0, 1, 5, 4], [2, 6, 7, 3], [0, 2, 3, 1], [4, 5, 7, 6], [0, 4, 6, 2], [1, 3, 7, 5]];
    let triangles = quads.into_iter().flat_map(|[a, b, c, d]| [[a, b, c], [a, c, d]]).collect();
    Mesh { positions: (0..8).map(corner).collect(), triangles, ..Mesh::default() }
}

pub fn floor(half: f32) -> Mesh {
    block([-half, -0.1, -half], [half, 0.0, half])
}

fn set_of(meshes: impl IntoIterator<Item = Mesh>) -> Set {
    Set::new(meshes.into_iter().collect(), Vec::new())
}

pub fn mesh_of(meshes: impl IntoIterator<Item = Mesh>) -> NavMesh {
    NavMesh::build(&set_of(meshes), &NavSettings::default()).unwrap()
}

pub fn at(mesh: &NavMesh, x: f32, z: f32) -> Spot {
    mesh.locate(vec3(x, 0.0, z)).unwrap()
}

/// A street with stairs up to a deck over it, turned and moved.
fn bridge(world_from_set: Affine3A) -> NavMesh {
    let stair = |n: u8| block([-8.0 + f32::from(n) * 0.3, 0.0, -1.0], [-3.2, f32::from(n + 1) * 0.17, 1.0]);
    let parts = (0..16).map(stair).chain([floor(12.0), block([-3.2, 2.5, -1.0], [6.0, 2.72, 1.0])]);
    mesh_of(parts.map(|mut part| {
        part.transform(&world_from_set);
        part
    }))
}

fn rubble(seed: u64) -> NavMesh {
    let piece = |n| {
        let draw = |purpose, low, high| Random::new(seed).with(n).with(purpose).between(low, high);
        let mut piece = block([0.0; 3], [draw(0, 0.1, 4.0), draw(1, 0.1, 2.5), draw(2, 0.1, 1.5)]);
        let place = vec3(draw(4, -10.0, 10.0), 0.0, draw(5, -10.0, 10.0));
        piece.transform(&Affine3A::from_rotation_translation(Quat::from_rotation_y(draw(3, 0.0, 6.3)), place));
        piece
    };
    mesh_of((0..45).map(piece).chain([floor(10.0)]))
}

pub fn follow(mesh: &NavMesh, flow: &Flow, mut spot: Spot) -> Vec<Vec3> {
    let mut path = vec![spot.position];
    while let Some(way) = flow.way(mesh, spot).filter(|way| way.distance > 0.0) {
        spot = mesh.slide(spot, way.direction * 0.05);
        path.push(spot.position);
        assert!(path.len() < 4000, "stuck at {} on the way from {}", spot.position, path[0]);
    }
    path
}

#[test]
fn a_pillar_dead_ahead_is_passed_with_room_to_spare() {
    let mesh = mesh_of([floor(10.0), block([-0.5, 0.0, -0.5], [0.5, 3.0, 0.5])]);
    let (start, goal) = (at(&mesh, -6.0, 0.0), at(&mesh, 6.0, 0.0));
    assert!((mesh.clear_way(start, vec2(6.0, 0.0)) * 12.0 - 5.25).abs() < 0.12);
    assert_eq!(mesh.clear_way(start, vec2(6.0, 4.0)), 1.0);
    let flow = mesh.flow_to(goal, 0.1);
    let taut = 2.0 * vec2(5.3, 0.75).length() + 1.4 - 0.1;
    assert!((flow.way(&mesh, start).unwrap().distance - taut).abs() < 0.05);
    let path = follow(&mesh, &flow, start);
    let gap = path.iter().map(|point| (plan(*point).abs() - 0.5).max(Vec2::ZERO).length()).fold(9.0, f32::min);
    assert!((0.5..0.8).contains(&gap), "{gap}");
    assert!(path.len() < 250);
}

#[test]
fn a_move_slides_along_a_wall_and_stops_in_an_inner_corner() {
    let mesh =
        mesh_of([floor(6.0), block([2.0, 0.0, -6.0], [2.2, 2.0, 6.0]), block([-6.0, 0.0, 3.0], [6.0, 2.0, 3.2])]);
    let along = mesh.slide(at(&mesh, 1.0, 0.0), vec2(2.0, 1.0));
    assert!(plan(along.position).abs_diff_eq(vec2(1.75, 1.0), 0.12), "{along:?}");
    let cornered = (0..50).fold(along, |spot, _| mesh.slide(spot, Vec2::ONE));
    assert!(plan(cornered.position).abs_diff_eq(vec2(1.75, 2.75), 0.12), "{cornered:?}");
    assert_eq!(mesh.slide(along, Vec2::NAN), along);
    let mut walls = Vec::new();
    for (spot, count) in [(along, 1), (cornered, 2), (at(&mesh, -2.0, -2.0), 0)] {
        mesh.walls_near(spot, 1.2, &mut walls);
        assert_eq!(walls.len(), count);
        assert!(walls.iter().all(|wall| (wall.b - wall.a).perp_dot(plan(spot.position) - wall.a) > 0.0));
    }
}

#[test]
fn the_inside_and_the_roof_of_a_building_are_islands() {
    let mesh = mesh_of([floor(10.0), block([0.0, 0.0, 0.0], [4.0, 5.0, 4.0])]);
    let (street, inside) = (at(&mesh, -5.0, 0.0), at(&mesh, 1.0, 2.0));
    let roof = mesh.locate(vec3(1.0, 4.0, 2.0)).unwrap();
    assert_eq!((mesh.islands().count(), mesh.island(street), roof.position.y), (3, IslandId(0), 5.0));
    assert!((mesh.island_area(mesh.island(inside)) - 3.5 * 3.5).abs() < 1.2);
    assert_eq!(mesh.flow_to(street, 0.0).way(&mesh, inside), None);
    assert!(mesh.nearest_on(IslandId(0), inside.position).unwrap().position.abs_diff_eq(vec3(-0.25, 0.0, 2.0), 0.12));
    assert!(mesh.nearest(vec3(-90.0, 0.0, 1.0)).unwrap().position.abs_diff_eq(vec3(-9.75, 0.0, 1.0), 0.12));
}

#[test]
fn a_deck_is_reached_by_its_stairs_however_the_set_is_turned() {
    for (angle, shift) in [(0.0, 0.0), (0.4, 0.0), (std::f32::consts::FRAC_PI_2, 0.0), (2.3, 5000.0)] {
        let world_from_set = Affine3A::from_rotation_translation(Quat::from_rotation_y(angle), vec3(shift, 0.0, shift));
        let mesh = bridge(world_from_set);
        let [street, deck] =
            [0.0, 2.72].map(|y| mesh.locate(world_from_set.transform_point3(vec3(2.0, y, 0.0))).unwrap());
        assert!(street.position.y.abs() < 1e-3 && (deck.position.y - 2.72).abs() < 1e-3);
        let (mut below, mut above) = (Vec::new(), Vec::new());
        mesh.walls_near(street, 2.5, &mut below);
        mesh.walls_near(deck, 2.5, &mut above);
        assert!(below.is_empty() && above.len() >= 2);
        let path = follow(&mesh, &mesh.flow_to(deck, 0.1), street);
        assert!(path[path.len() - 1].distance(deck.position) < 0.15 && path.len() > 400);
        assert!(path.windows(2).all(|pair| (pair[1].y - pair[0].y).abs() < 0.2));
    }
}

#[test]
fn a_narrow_door_stays_open_and_a_low_or_steep_way_does_not() {
    let wall = |from, to| block([0.0, 0.0, from], [0.2, 3.0, to]);
    let is_open = |more: Vec<Mesh>| {
        let mesh = mesh_of([floor(5.0), wall(-5.0, 0.0), wall(0.9, 5.0)].into_iter().chain(more));
        follow(&mesh, &mesh.flow_to(at(&mesh, 3.0, -4.0), 0.1), at(&mesh, -3.0, 4.0)).len() > 1
    };
    assert!(is_open(vec![]) && is_open(vec![block([-1.0, 0.0, -5.0], [1.0, 0.3, 5.0])]));
    assert!(!is_open(vec![block([0.0, 1.5, 0.0], [0.2, 3.0, 0.9])]));
    assert!(!is_open(vec![block([-1.0, 0.0, -5.0], [1.0, 0.5, 5.0])]));
}

#[test]
fn distances_match_a_search_of_the_visibility_graph() {
    for seed in 0..4 {
        let mesh = rubble(seed);
        let anywhere = |n: u64| {
            let point = Vec2::from([0, 1].map(|axis| Random::new(n).with(axis).between(-10.0, 10.0)));
            mesh.nearest_on(IslandId(0), raised(point, 0.0)).unwrap()
        };
        let corners = mesh.nearby.corners.iter().filter(|corner| corner.clearance > 0.0);
        let corners = corners.flat_map(|corner| mesh.floors_at(corner.at + corner.outward * 0.002));
        let nodes: Vec<Spot> = (0..60).map(anywhere).chain(corners.filter(|spot| mesh.island(*spot).0 == 0)).collect();
        let (mut best, mut open) = (vec![f32::INFINITY; nodes.len()], (0..nodes.len()).collect::<Vec<_>>());
        best[0] = 0.0;
        while let Some(from) = open.iter().copied().min_by(|&a, &b| best[a].total_cmp(&best[b])) {
            open.retain(|&node| node != from);
            for &to in open.iter().filter(|&&to| mesh.clear_way(nodes[from], plan(nodes[to].position)) == 1.0) {
                best[to] = best[to].min(best[from] + plan(nodes[from].position - nodes[to].position).length());
            }
        }
        let (exact, flow) = (mesh.flow_to(nodes[0], 0.0), mesh.flow_to(nodes[0], 0.1));
        for (&spot, &best) in nodes.iter().zip(&best) {
            assert!((exact.way(&mesh, spot).unwrap().distance - best).abs() < 0.03, "{seed} {spot:?} {best}");
            assert!(follow(&mesh, &flow, spot).len() as f32 * 0.05 < best * 1.3 + 1.0);
        }
    }
}

#[test]
fn shoves_never_leave_the_mesh_and_no_near_wall_is_missed() {
    let mesh = rubble(9);
    let (mut spot, mut walls) = (mesh.nearest_on(IslandId(0), Vec3::ZERO).unwrap(), Vec::new());
    for step in 0..20_000 {
        let offset = direction_of(Random::new(step / 20).between(0.0, 6.3)) * Random::new(step).unit().powi(3);
        let before = spot;
        spot = mesh.slide(before, offset);
        let here = plan(spot.position);
        assert!(here.distance(plan(before.position)) < offset.length() + 0.02, "{before:?} {spot:?}");
        assert!(mesh.island(spot).0 == 0 && mesh.edges_of(spot.poly.0).iter().all(|edge| edge.depth(here) > -1e-4));
        mesh.walls_near(spot, 2.5, &mut walls);
        let own = mesh.edges.iter().filter(|edge| edge.twin == NONE && mesh.polys[edge.poly as usize].island.0 == 0);
        let nearest =
            own.map(|edge| (edge.line.nearest(here).distance(here), edge.line)).min_by(|a, b| a.0.total_cmp(&b.0));
        assert!(nearest.is_some_and(|(gap, wall)| gap > 2.5 || walls.contains(&wall)));
    }
}

#[test]
fn a_mesh_is_built_and_stored_the_same_each_time() {
    let bytes = postcard::to_allocvec(&rubble(1)).unwrap();
    assert!(postcard::from_bytes::<NavMesh>(&bytes).unwrap() == rubble(1));
}

#[test]
fn a_door_in_the_middle_of_a_wide_plain_stays_open_and_a_bridge_keeps_its_two_floors() {
    let yard = [[[0.0, 0.0], [0.2, 4.0]], [[0.0, 4.9], [0.2, 9.0]], [[9.0, 0.0], [9.2, 9.0]]];
    let yard = yard.into_iter().chain([[[0.0, 0.0], [9.0, 0.2]], [[0.0, 9.0], [9.2, 9.2]]]);
    let walls = yard.map(|[[x, z], [to_x, to_z]]| block([x, 0.0, z], [to_x, 3.0, to_z]));
    let mesh = mesh_of(walls.chain([floor(200.0), block([-30.0, 3.0, -5.0], [-25.0, 3.2, 30.0])]));
    assert!(mesh.cell_size() < 0.09 && (mesh.island_area(IslandId(0)) / 399.5f32.powi(2) - 1.0).abs() < 0.001);
    let path = follow(&mesh, &mesh.flow_to(at(&mesh, 7.0, 7.0), 0.1), at(&mesh, -120.0, 20.0));
    assert!(path.len() > 2500 && path.iter().all(|point| point.y == 0.0));
    assert_eq!(mesh.floors_at(vec2(-27.0, 3.0)).count(), 2);
    let area = Some(Aabb::around([vec3(-9.0, 0.0, -9.0), vec3(9.0, 0.0, 9.0)]));
    let part = NavMesh::build(&set_of([floor(1500.0)]), &NavSettings { area, ..Default::default() }).unwrap();
    assert!(part.cell_size() < 0.1 && part.island_area(IslandId(0)) < 18.0 * 18.0);
}

#[test]
fn a_set_with_no_floor_is_an_error() {
    for set in [set_of([]), set_of([floor(0.2)]), set_of([block([0.0; 3], [9.0, 9.0, 0.0])])] {
        assert!(NavMesh::build(&set, &NavSettings::default()).unwrap_err().to_string().contains("no floor"));
    }
}
