use glam::Vec3;
use walla_geom::Mesh;

/// For each triangle, its middle and the way in which v falls over it, as long as twice its area.
fn combing(mesh: &Mesh) -> Vec<(Vec3, Vec3)> {
    let one = |corners: &[u32; 3]| {
        let [a, b, c] = corners.map(|at| mesh.positions[at as usize]);
        let [va, vb, vc] = corners.map(|at| mesh.uvs[at as usize].y);
        let normal = (b - a).cross(c - a);
        let rising = normal.cross((c - b) * va + (a - c) * vb + (b - a) * vc);
        ((a + b + c) / 3.0, -(rising * 1e9).normalize_or_zero() * normal.length())
    };
    mesh.triangles.iter().map(one).collect()
}

/// How well a mesh's combing agrees with a way, from -1 to 1.
fn agreement(mesh: &Mesh, way: impl Fn(Vec3) -> Vec3) -> f32 {
    let all = combing(mesh);
    all.iter().map(|&(at, own)| own.dot(way(at))).sum::<f32>() / all.iter().map(|each| each.1.length()).sum::<f32>()
}

#[test]
fn v_falls_the_way_that_hair_is_combed() {
    let (wardrobe, elf) = (walla_stock::wardrobe(), walla_stock::elf());
    let all = || wardrobe.meshes.iter().chain(&elf.meshes).map(|part| &part.mesh);
    for mesh in all() {
        let is_hair = ["hair_", "beard_", "brows"].iter().any(|start| mesh.name.starts_with(start));
        assert_eq!(mesh.uvs.len(), if is_hair { mesh.positions.len() } else { 0 }, "{}", mesh.name);
        assert!(mesh.uvs.iter().all(|uv| (0.0..=1.0).contains(&uv.y)), "{}", mesh.name);
    }
    let named = |name: &str| all().find(|mesh| mesh.name == name).unwrap();
    for name in ["hair_buzz", "hair_long", "hair_bob", "beard_full", "beard_moustache"] {
        assert!(agreement(named(name), |_| Vec3::NEG_Y) > 0.4, "{name}");
    }
    for name in ["brows", "beard_moustache"] {
        assert!(agreement(named(name), |at| Vec3::X * at.x.signum()) > 0.3, "{name}");
    }
}
