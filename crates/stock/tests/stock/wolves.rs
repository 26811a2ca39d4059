use glam::{Vec2, Vec3};

use crate::joint;

#[test]
fn wolves_are_life_size_and_their_uvs_are_their_side_view() {
    for wolf in walla_stock::wolves() {
        let names: Vec<_> = wolf.materials.iter().map(|material| material.name.as_str()).collect();
        assert_eq!(names, ["fur", "amber", "pads", "nose", "pupils"]);
        let mesh = &wolf.meshes[0].mesh;
        let shoulder = wolf.skeleton.rest_model()[joint(&wolf.skeleton, "LeftScapula")].translation;
        let withers = mesh.positions.iter().filter(|at| (at.z - shoulder.z).abs() < 0.03).map(|at| at.y);
        assert!((0.74..0.86).contains(&withers.fold(0.0, f32::max)), "{}", wolf.name);

        let side = |vertex: usize| Vec2::new(mesh.positions[vertex].z, mesh.positions[vertex].y);
        let far = (0..mesh.uvs.len()).find(|&vertex| side(vertex).distance(side(0)) > 0.5).unwrap();
        let scale = mesh.uvs[far].distance(mesh.uvs[0]) / side(far).distance(side(0));
        for (vertex, uv) in mesh.uvs.iter().enumerate() {
            assert!(uv.distance(mesh.uvs[0] + (side(vertex) - side(0)) * scale) < 0.002);
            assert!(uv.min_element() > 0.0 && uv.max_element() < 1.0);
        }
    }
}

#[test]
fn the_maps_of_the_fur_line_up_with_the_body() {
    let wolf = walla_stock::wolves().remove(0);
    let mesh = &wolf.meshes[0].mesh;
    let maps = walla_stock::wolf_maps().map(|(_, map)| image::load_from_memory(&map.encoded).unwrap().to_rgb32f());
    // The length and the lie of the fur at the vertex that is furthest in a way.
    let fur = |way: Vec3| {
        let furthest = mesh.positions.iter().zip(&mesh.uvs).max_by(|a, b| a.0.dot(way).total_cmp(&b.0.dot(way)));
        let (uv, side) = (furthest.unwrap().1, maps[0].width() as f32);
        let [length, lie] = maps.each_ref().map(|map| map[((uv.x * side) as u32, ((1.0 - uv.y) * side) as u32)].0);
        (length[0], 2.0 * Vec2::new(lie[0], lie[1]) - 1.0)
    };
    let [nose, ear, tail, paw] = [Vec3::Z, Vec3::Y, Vec3::NEG_Z, Vec3::NEG_Y].map(fur);
    assert!(nose.0 < 0.1 && nose.1.x < -0.9, "{nose:?}");
    assert!((ear.0 - 0.15).abs() < 0.02 && ear.1.y > 0.9, "{ear:?}");
    assert!(tail.0 > 0.98 && tail.1.y < -0.9, "{tail:?}");
    assert!(paw.0 < 0.1 && paw.1.y < -0.5, "{paw:?}");
}
