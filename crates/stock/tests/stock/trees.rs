use glam::Vec3;
use walla_geom::Aabb;

#[test]
fn a_tree_is_rooted_at_the_origin_and_keeps_to_its_height_and_its_budget() {
    for (tree, foliage, height) in [(walla_stock::pine(), "needles", 12.0), (walla_stock::oak(), "leaves", 9.0)] {
        assert_eq!([&tree.materials[0].name, &tree.materials[1].name], ["bark", foliage]);
        assert!((15_000..=40_000).contains(&tree.triangles().count()), "{foliage}: {}", tree.triangles().count());
        let points = || tree.meshes.iter().flat_map(|mesh| &mesh.positions).copied();
        let bounds = Aabb::around(points());
        assert!((bounds.min.y + 0.3).abs() < 0.01 && (bounds.max.y - height).abs() < 0.8, "{bounds:?}");
        assert!(points().filter(|at| at.y < 0.5).all(|at| at.with_y(0.0).length() < 0.8), "only the trunk is so low");
        for mesh in &tree.meshes {
            assert!(mesh.normals.iter().all(|normal| normal.is_normalized()), "{}", mesh.name);
            assert!(mesh.colors.iter().all(|color| color.cmpgt(Vec3::ZERO).all() && color.max_element() <= 1.0));
        }
    }
}
