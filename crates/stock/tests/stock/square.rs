use glam::Vec3;
use walla_geom::Aabb;

#[test]
fn the_paving_is_level_and_covers_the_square_and_its_streets_once() {
    let set = walla_stock::square();
    let paving = set.meshes.iter().find(|mesh| mesh.name == "paving").unwrap();
    assert!(paving.positions.iter().all(|point| point.y == 0.0));
    let areas: Vec<_> = paving.corners().map(|[a, b, c]| (b - a).cross(c - a).y / 2.0).collect();
    assert!(areas.iter().all(|&area| area > 0.0), "some of it faces down");
    let (streets, under_the_fountain) = (30.0 * (3.0 * 15.0 + 2.0 * 8.0), 4.0 * std::f32::consts::PI);
    assert!((areas.iter().sum::<f32>() - (64.0 * 64.0 + streets - under_the_fountain)).abs() < 0.5);
}

#[test]
fn every_object_is_sound_and_the_ways_are_clear() {
    let set = walla_stock::square();
    for mesh in &set.meshes {
        assert!(mesh.normals.iter().all(|normal| normal.is_normalized()), "{}", mesh.name);
        assert!(mesh.positions.iter().all(|point| point.is_finite()) && mesh.uvs.iter().all(|uv| uv.is_finite()));
        assert!(mesh.pieces.iter().all(|piece| (piece.material as usize) < set.materials.len()));
    }
    // From the fountain to the end of the east street, at the height of a body.
    let (low, high) = (Vec3::new(4.0, 0.1, -7.0), Vec3::new(61.0, 2.2, 7.0));
    let blocks = |bounds: &Aabb| bounds.min.cmplt(high).all() && bounds.max.cmpgt(low).all();
    assert_eq!(set.triangles().map(Aabb::around).find(blocks), None);
    for texture in set.materials.iter().filter_map(|material| material.color_texture.as_ref()) {
        assert_eq!(image::load_from_memory(&texture.encoded).unwrap().width(), 512);
    }
}
