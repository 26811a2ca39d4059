use std::f32::consts::TAU;

use glam::{Affine3A, Quat, Vec2, Vec3, Vec3Swizzles};
use walla_anim::{Joint, JointId, Rigid, Skeleton};
use walla_geom::{Material, Mesh, MeshPiece};

use super::*;
use crate::{Guise, Joints, Part, Skin, SkinnedMesh};

/// A tube about the Y axis on four joints, with a vertex every 2 cm or so.
fn tube(name: &str, radius: f32, [bottom, top]: [f32; 2], sides: u32) -> SkinnedMesh {
    let rings = ((top - bottom) / 0.02) as u32;
    let point = |at: u32| {
        let up = bottom + (top - bottom) * (at / sides) as f32 / rings as f32;
        Quat::from_rotation_y(TAU * (at % sides) as f32 / sides as f32) * Vec3::new(radius, up, 0.0)
    };
    let beside = |at: u32| at - at % sides + (at + 1) % sides;
    let triangles: Vec<_> = (0..rings * sides)
        .flat_map(|at| [[at, beside(at), at + sides], [beside(at), beside(at) + sides, at + sides]])
        .collect();
    let (positions, pieces): (Vec<_>, _) = (
        (0..(rings + 1) * sides).map(point).collect(),
        vec![MeshPiece { triangles: 0..triangles.len() as u32, material: 0 }],
    );
    let joints = positions.iter().map(|point| JointId((point.y / 0.5) as u16)).collect();
    let skin = Skin { influences: 1, joints, weights: vec![1.0; positions.len()] };
    let mut mesh = Mesh { name: name.into(), positions, triangles, pieces, ..Mesh::default() };
    mesh.compute_normals();
    SkinnedMesh { mesh, skin, morphs: Vec::new() }
}

fn character(meshes: Vec<SkinnedMesh>) -> Character {
    let joint = |at: u16| Joint {
        name: format!("joint{at}"),
        parent: at.checked_sub(1).map(JointId),
        rest: Rigid::from_translation(Vec3::new(
            0.02 * f32::from(at % 2),
            if at == 0 { 0.0 } else { 0.5 },
            0.01 * f32::from(at),
        )),
        tip: None,
    };
    let (skeleton, materials) =
        (Skeleton::new((0..4).map(joint).collect()).unwrap(), vec![Material::plain("", Vec3::ONE)]);
    Character { skeleton, meshes, materials, ..Character::default() }
}

/// A body that the morph `swell` makes a third thicker.
fn body(radius: f32, scale: f32, sides: u32) -> Body {
    let mut skin = tube("skin", radius, [0.0, 1.75], sides);
    let offsets: Vec<_> = skin.mesh.positions.iter().map(|point| point.with_y(0.0) / 3.0).collect();
    skin.morphs.push(crate::Morph::sparse("swell", &offsets, 0.0));
    let mut character = character(vec![skin]);
    character.transform(scale, Rigid::IDENTITY);
    Body::build(character).unwrap()
}

struct Layered;

impl Costume for Layered {
    fn slot(&self, part: &str) -> Option<usize> {
        ["jumper", "belt"].iter().position(|&name| name == part)
    }

    fn presses(&self, outer: &str, inner: &str) -> bool {
        (outer, inner) == ("belt", "jumper")
    }

    fn range(&self, morph: &str) -> Option<[f32; 2]> {
        (morph == "swell").then_some([0.0, 1.0])
    }
}

/// The garments were modelled on the first body, and come in centimetres, Z up and off the origin.
fn dressed(bodies: &[Body]) -> Vec<Body> {
    let mut character = character(vec![tube("jumper", 0.12, [0.6, 1.4], 37), tube("belt", 0.112, [0.9, 1.1], 29)]);
    character.transform(100.0, Rigid { rotation: Quat::from_rotation_x(TAU / 4.0), translation: Vec3::X * 70.0 });
    let wearers: Vec<_> = bodies.iter().map(|body| Wearer { body, roles: &[], poses: &[] }).collect();
    let mut rack = Rack::new(character, Default::default());
    rack.garments = vec![0, 1];
    dress(&wearers, vec![rack], &Layered, &mut Diagnostics::default()).unwrap()
}

/// The least and the greatest distance of a part from the axis, between two heights.
fn radii(body: &Body, part: usize, morph: &str, heights: std::ops::Range<f32>) -> Vec2 {
    let morphs: Vec<_> =
        body.morph_names().iter().position(|name| name == morph).map(|id| (id, 1.0)).into_iter().collect();
    let (guise, mut points) = (Guise { parts: Some(&[part]), morphs: &morphs, toward: None }, Vec::new());
    body.skin(0, Joints::Linear(&[Affine3A::IDENTITY; 4]), guise, &mut points, None);
    let all = points.iter().filter(|point| heights.contains(&point.y)).map(|point| point.xz().length());
    all.fold(Vec2::new(f32::MAX, 0.0), |both, radius| Vec2::new(both.x.min(radius), both.y.max(radius)))
}

#[test]
fn a_garment_follows_its_body_s_girth_size_and_morphs() {
    let bodies = dressed(&[body(0.1, 1.0, 40), body(0.15, 1.0, 40), body(0.1, 0.6, 40)]);
    let is_about = |body: usize, morph, wanted: f32, slack| {
        radii(&bodies[body], 1, morph, 0.0..2.0).abs_diff_eq(Vec2::splat(wanted), slack)
    };
    assert!(is_about(0, "", 0.12, 1e-4) && is_about(2, "", 0.072, 1e-4));
    // Its gap grows, though by less than the girth does, as the body is no taller.
    assert!(is_about(1, "", 0.175, 0.004) && is_about(0, "swell", 0.157, 0.003) && is_about(2, "swell", 0.094, 0.002));
}

#[test]
fn skin_is_hidden_under_a_garment_but_not_near_its_hems_even_on_another_topology() {
    for body in dressed(&[body(0.1, 1.0, 40), body(0.13, 1.001, 33)]) {
        let (skin, hidden) = (body.parts()[0].source(), body.parts()[0].hidden(0, &[0, 1]));
        for (corners, hidden) in skin.corners().zip(hidden) {
            let from_middle = corners.iter().map(|corner| (corner.y - 1.0).abs()).fold(0.0, f32::max);
            assert!(if hidden { from_middle < 0.398 } else { from_middle > 0.3 }, "{from_middle}");
        }
        assert!(body.parts()[0].hidden(0, &[0]).is_empty());
        assert!(radii(&body, 1, "", 0.0..2.0).x > radii(&body, 0, "", 0.0..2.0).y + 0.002);
    }
}

#[test]
fn a_belt_presses_a_jumper_in_under_it() {
    let body = &dressed(&[body(0.1, 1.0, 40)])[0];
    let [under, beyond] = [0.91..1.09, 1.2..1.4].map(|heights| radii(body, 1, &pressed_by("belt"), heights));
    assert!(under.x > 0.101 && under.y < 0.111 && beyond.abs_diff_eq(Vec2::splat(0.12), 1e-4), "{under} {beyond}");
    assert!(body.parts()[1].hidden(0, &[1, 2]).contains(&true) && body.parts()[2].hidden(0, &[1, 2]).is_empty());
}

#[test]
fn kin_store_a_garment_s_topology_once() {
    let bodies = dressed(&[body(0.1, 1.0, 40), body(0.15, 1.0, 40)]);
    let size = |part: &Part| postcard::to_allocvec(part).unwrap().len();
    assert!(3 * size(&bodies[1].parts()[2]) < 2 * size(&bodies[0].parts()[2]));
    let mut stored: Vec<Body> = postcard::from_bytes(&postcard::to_allocvec(&bodies).unwrap()).unwrap();
    Body::link(&mut stored.iter_mut().collect::<Vec<_>>()).unwrap();
    assert!(stored == bodies && stored[1].parts()[1].mesh(2) == bodies[1].parts()[1].mesh(2));
}
