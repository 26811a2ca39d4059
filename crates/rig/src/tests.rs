use glam::{Affine3A, Quat, Vec2, Vec3, vec3};
use walla_anim::{Joint, JointId, Rigid, Skeleton};
use walla_base::{Random, simd};
use walla_geom::{Material, Mesh, MeshPiece, Texture};

use crate::{Body, Character, Dual, Guise, Joints, LEVELS, Morph, Skin, SkinnedMesh};

const JOINTS: usize = 12;

/// A lumpy tube of two materials, with a seam in its UVs, up to six joints a vertex, and a morph.
fn tube(rings: u32, sides: u32) -> SkinnedMesh {
    let uv = |vertex: u32| {
        Vec2::new((vertex % (sides + 1)) as f32 / sides as f32, (vertex / (sides + 1)) as f32 / rings as f32)
    };
    let uvs: Vec<Vec2> = (0..(rings + 1) * (sides + 1)).map(uv).collect();
    let point = |uv: &Vec2| {
        Quat::from_rotation_y(uv.x.fract() * std::f32::consts::TAU)
            * vec3(0.2 + 0.05 * (uv.y * 14.0).sin(), uv.y * 1.8, 0.0)
    };
    let quads = (0..rings * (sides + 1)).filter(|vertex| vertex % (sides + 1) < sides);
    let triangles: Vec<_> =
        quads.flat_map(|a| [[a, a + 1, a + sides + 1], [a + 1, a + sides + 2, a + sides + 1]]).collect();
    let (half, all) = (rings / 2 * sides * 2, triangles.len() as u32);
    let pieces = vec![MeshPiece { triangles: 0..half, material: 0 }, MeshPiece { triangles: half..all, material: 1 }];
    let mut skin = Skin { influences: 6, ..Skin::default() };
    for uv in &uvs {
        let along = uv.y * 6.0;
        let weights =
            [0, 1, 2, 3, 4, 5].map(|at| (1.0 + 3.0 * uv.y - (at as f32 - 2.0 - along.fract()).abs()).max(0.0));
        skin.joints.extend((0..6).map(|at| JointId(along as u16 + at)));
        skin.weights.extend(weights.map(|weight| weight / weights.iter().sum::<f32>()));
    }
    let vertices: Vec<u32> = (0..uvs.len() as u32).step_by(3).collect();
    let offsets = vec![vec3(0.03, -0.02, 0.01); vertices.len()];
    let morph = Morph { name: "swell".into(), vertices, position_offsets: offsets.clone(), normal_offsets: offsets };
    let mut mesh = Mesh {
        name: "tube".into(),
        positions: uvs.iter().map(point).collect(),
        uvs,
        triangles,
        pieces,
        ..Mesh::default()
    };
    mesh.compute_normals();
    SkinnedMesh { mesh, skin, morphs: vec![morph] }
}

fn character(meshes: Vec<SkinnedMesh>) -> Character {
    let joint = Joint { name: String::new(), parent: None, rest: Rigid::IDENTITY, tip: None };
    let texture = Texture::new("", Default::default(), Default::default());
    let material = Material { color_texture: Some(texture), ..Material::plain("", Vec3::ONE) };
    let (skeleton, materials) = (Skeleton::new(vec![joint; JOINTS]).unwrap(), vec![material; 2]);
    Character { skeleton, meshes, materials, ..Character::default() }
}

fn pose() -> Vec<Affine3A> {
    let vector = |random: Random| Vec3::from([0, 1, 2].map(|axis| random.with(axis).between(-0.5, 0.5)));
    let matrix = |random: Random| {
        Affine3A::from_rotation_translation(Quat::from_scaled_axis(vector(random)), vector(random.with(7)))
    };
    (0..JOINTS as u64).map(Random::new).map(matrix).collect()
}

/// The kernel's plain twin: one vertex of a source, as a point and a normal.
fn skinned_plainly(part: &SkinnedMesh, vertex: u32, pose: &[Affine3A], swell: f32) -> (Vec3, Vec3) {
    let (mut point, mut normal) = (part.mesh.positions[vertex as usize], part.mesh.normals[vertex as usize]);
    if let Ok(at) = part.morphs[0].vertices.binary_search(&vertex) {
        point += part.morphs[0].position_offsets[at] * swell;
        normal += part.morphs[0].normal_offsets[at] * swell;
    }
    let joints = || part.skin.of(vertex as usize).map(|(joint, weight)| (pose[joint.index()], weight));
    (
        joints().map(|(matrix, weight)| matrix.transform_point3(point) * weight).sum(),
        joints().map(|(matrix, weight)| matrix.transform_vector3(normal) * weight).sum::<Vec3>().normalize(),
    )
}

#[test]
fn every_simd_level_skins_every_level_of_detail_as_the_plain_twin_does() {
    let (sources, pose) = (vec![tube(41, 30), tube(2, 4), tube(20, 17)], pose());
    let body = Body::build(character(sources.clone())).unwrap();
    let (mut points, mut normals, mut alone) = (Vec::new(), Vec::new(), Vec::new());
    for (name, simd) in simd::levels() {
        for (level, swell) in (0..LEVELS).flat_map(|level| [(level, 0.0), (level, 0.7)]) {
            let guise = Guise { morphs: &[(0, swell)], ..Guise::default() };
            body.skin_with((simd, level), Joints::Linear(&pose), guise, &mut points, Some(&mut normals));
            body.skin_with((simd, level), Joints::Linear(&pose), guise, &mut alone, None);
            assert!(points == alone && points.len() == body.vertex_count(level) && normals.len() == points.len());
            let vertices = body.parts().iter().zip(&sources).flat_map(|(part, source)| {
                part.source_vertices(level).iter().map(|&vertex| skinned_plainly(source, vertex, &pose, swell))
            });
            for ((point, normal), wanted) in points.iter().zip(&normals).zip(vertices) {
                assert!(point.abs_diff_eq(wanted.0, 5e-5) && normal.abs_diff_eq(wanted.1, 1e-4), "{name} {level}");
            }
        }
    }
}

#[test]
fn dual_quaternions_keep_a_wrung_tube_round_at_every_simd_level() {
    let mut source = tube(30, 16);
    let shares: Vec<f32> = source.mesh.uvs.iter().map(|uv| uv.y).collect();
    let joints = shares.iter().flat_map(|_| [JointId(0), JointId(1)]).collect();
    source.skin = Skin { influences: 2, joints, weights: shares.iter().flat_map(|&up| [1.0 - up, up]).collect() };
    let (body, half, mut points) = (Body::build(character(vec![source.clone()])).unwrap(), 1.3f32, Vec::new());
    let carried = Rigid { rotation: Quat::from_rotation_x(0.7), translation: vec3(0.3, -1.0, 2.0) };
    let wrung = carried * Rigid { rotation: -Quat::from_rotation_y(2.0 * half), translation: Vec3::ZERO };
    for (name, simd) in simd::levels() {
        body.skin_with((simd, 0), Joints::Dual(&[carried, wrung].map(Dual::from)), Guise::default(), &mut points, None);
        for (point, &vertex) in points.iter().zip(body.parts()[0].source_vertices(0)) {
            let up = shares[vertex as usize];
            let turn = Quat::from_rotation_y(2.0 * (up * half.sin()).atan2(1.0 - up + up * half.cos()));
            let wanted = carried.matrix().transform_point3(turn * source.mesh.positions[vertex as usize]);
            assert!(point.abs_diff_eq(wanted, 5e-5), "{name}");
        }
    }
}

#[test]
fn levels_get_coarser_and_keep_their_uvs_materials_and_shape() {
    let source = tube(80, 48);
    let body = Body::build(character(vec![source.clone()])).unwrap();
    let (part, area) =
        (&body.parts()[0], |mesh: &Mesh| mesh.corners().map(|[a, b, c]| (b - a).cross(c - a).length()).sum::<f32>());
    assert_eq!(part.source(), source.mesh);
    for level in 1..LEVELS {
        let mesh = part.mesh(level);
        assert!(mesh.triangles.len() * 3 < part.mesh(level - 1).triangles.len() * 2, "{level}");
        assert!(
            (body.level_error(level - 1)..0.03).contains(&body.level_error(level)) && body.level_error(level) > 0.0
        );
        assert!((area(&mesh) / area(&source.mesh) - 1.0).abs() < 0.05);
        for (at, &vertex) in part.source_vertices(level).iter().enumerate() {
            assert_eq!(
                (mesh.positions[at], mesh.uvs[at]),
                (source.mesh.positions[vertex as usize], source.mesh.uvs[vertex as usize])
            );
        }
        for piece in &mesh.pieces {
            for corners in &mesh.triangles[piece.triangles.start as usize..piece.triangles.end as usize] {
                let [a, b, c] = corners.map(|vertex| mesh.uvs[vertex as usize]);
                assert!((a.max(b).max(c) - a.min(b).min(c)).x < 0.5, "a triangle reaches across the seam");
                assert_eq!(u32::from(a.y + b.y + c.y > 1.5), piece.material);
            }
        }
    }
}

#[test]
fn the_joints_boxes_hold_the_posed_and_morphed_body() {
    let (body, pose, mut points) = (Body::build(character(vec![tube(20, 12)])).unwrap(), pose(), Vec::new());
    body.skin(0, Joints::Linear(&pose), Guise { morphs: &[(0, 1.0)], ..Guise::default() }, &mut points, None);
    let boxes = body.joint_bounds().iter().zip(&pose).map(|(bounds, matrix)| bounds.transformed(matrix));
    let all = boxes.reduce(|a, b| a.union(b)).unwrap().grown(1e-5);
    assert!(points.iter().all(|&point| all.contains(point)));
}

#[test]
fn a_stored_body_is_the_same_body() {
    let [a, b] = [0; 2].map(|_| Body::build(character(vec![tube(30, 20)])).unwrap());
    let stored: Body = postcard::from_bytes(&postcard::to_allocvec(&a).unwrap()).unwrap();
    assert!(stored == b && stored.parts()[0].mesh(2) == b.parts()[0].mesh(2));
}

#[test]
fn a_mesh_with_no_area_still_builds() {
    let mut flat = tube(30, 20);
    flat.mesh.positions.fill(Vec3::ONE);
    assert!(Body::build(character(vec![flat])).unwrap().level_error(LEVELS - 1).is_finite());
}

#[test]
fn a_bad_mesh_is_an_error_that_says_why() {
    let refused = |cause: &str, spoil: fn(&mut SkinnedMesh)| {
        let mut part = tube(4, 4);
        spoil(&mut part);
        let error = Body::build(character(vec![part])).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    };
    refused("no mesh", |part| part.mesh.triangles.clear());
    refused("not a number", |part| part.mesh.positions[3].y = f32::NAN);
    refused("different lengths", |part| part.mesh.uvs.truncate(2));
    refused("out of range", |part| part.mesh.triangles[0][0] = 999);
    refused("one material", |part| part.mesh.pieces[1].material = 2);
    refused("too few", |part| part.skin.weights.truncate(5));
    refused("no joint moves", |part| part.skin.weights[..6].fill(0.0));
    refused("not there", |part| part.skin.joints[2] = JointId(99));
    refused("a morph", |part| part.morphs[0].vertices[0] = 999);
}
