//! A small crowd with everything that is hard to export: bad names, a joint that moves nothing, a morph, textures,
//! vertex colours, drawn colours, a birth and a death.

use std::io::Cursor;
use std::path::Path;
use std::sync::Arc;

use glam::{Quat, Vec2, Vec3, vec3};
use image::{ImageFormat, Rgba, RgbaImage};
use walla_anim::{Clip, Driver, Fit, Joint, JointId, Link, Motion, MotionPose, Playhead, Rigid, Root, Skeleton};
use walla_base::{FrameRange, FrameRate, Keyed, Space};
use walla_crowd::sealed::seal_value;
use walla_crowd::{
    Agent, Attribute, CacheWriter, Cast, Clock, Crowd, Group, Palette, Recipe, RootKey, Roster, Span, Stretch,
};
use walla_geom::{Material, Mesh, MeshPiece, Texture, Wrap};
use walla_rig::{Body, Character, Morph, Skin, SkinnedMesh};
use walla_scene::{Camera, Set};

const JOINTS: [(&str, Option<u16>); 6] = [
    ("rig:Hips", None),
    ("rig-Hips", Some(0)),
    ("2 頭 \"x\"\n", Some(1)),
    ("foot.L", Some(0)),
    ("foot.L", Some(0)),
    ("", None),
];

/// A square column, with a material for each of its storeys.
fn column(name: &str, x: f32, materials: &[u32]) -> Mesh {
    let storeys = materials.len() as u32;
    let ring = |vertex: u32| [Vec2::ZERO, Vec2::Y, Vec2::ONE, Vec2::X][vertex as usize % 4] * 0.4;
    let at = |vertex: u32| vec3(x + ring(vertex).x, (vertex / 4) as f32 * 1.8 / storeys as f32, ring(vertex).y);
    let side =
        |a: u32| [[a, a / 4 * 4 + (a + 1) % 4, a + 4], [a / 4 * 4 + (a + 1) % 4, a / 4 * 4 + (a + 1) % 4 + 4, a + 4]];
    let positions: Vec<Vec3> = (0..4 * (storeys + 1)).map(at).collect();
    let mut mesh = Mesh {
        name: name.into(),
        uvs: positions.iter().map(|point| Vec2::new(point.x + point.z, point.y)).collect(),
        positions,
        triangles: (0..4 * storeys).flat_map(side).collect(),
        pieces: (0..)
            .zip(materials)
            .map(|(at, &material)| MeshPiece { triangles: at * 8..at * 8 + 8, material })
            .collect(),
        ..Mesh::default()
    };
    mesh.compute_normals();
    mesh
}

fn checked(name: &str) -> Material {
    let mut png = Cursor::new(Vec::new());
    let image = RgbaImage::from_fn(32, 32, |x, y| Rgba([if (x / 8 + y / 8) % 2 == 0 { 255 } else { 128 }; 4]));
    image.write_to(&mut png, ImageFormat::Png).unwrap();
    let texture = Texture::new("../check @1", Arc::new(png.into_inner()), [Wrap::Repeat; 2]);
    Material { color_texture: Some(texture), ..Material::plain(name, Vec3::ONE) }
}

fn body() -> Body {
    let joint = |(at, (name, parent)): (usize, (&str, Option<u16>))| {
        let rest = Rigid { rotation: Quat::from_rotation_y(0.3 * at as f32 + 0.2), translation: vec3(0.02, 0.5, 0.0) };
        Joint { name: name.into(), parent: parent.map(JointId), rest, tip: None }
    };
    let skinned = |mesh: Mesh| {
        let shares = mesh.positions.iter().map(|point| point.y / 1.8);
        let weights = shares.flat_map(|up| [1.0 - up, up * (1.0 - up), up * up]).collect();
        let joints = mesh.positions.iter().flat_map(|_| [0, 1, 2].map(JointId)).collect();
        SkinnedMesh { mesh, skin: Skin { influences: 3, joints, weights }, morphs: Vec::new() }
    };
    let mut meshes = [("Skeleton", 0.0, &[0, 1, 2][..]), ("painted", -0.5, &[0, 2]), ("painted", 0.5, &[0])]
        .map(|(name, x, materials)| skinned(column(name, x, materials)));
    meshes[1].mesh.colors = meshes[1].mesh.positions.iter().map(|point| Vec3::splat(1.0 - point.y * 0.4)).collect();
    let position_offsets = vec![vec3(0.0, 0.1, 0.3); 2];
    meshes[0].morphs.push(Morph {
        name: "jaw open".into(),
        vertices: vec![13, 14],
        position_offsets,
        normal_offsets: vec![],
    });
    let character = Character {
        origin: None,
        playback: Default::default(),
        name: "Set".into(),
        skeleton: Skeleton::new(JOINTS.into_iter().enumerate().map(joint).collect()).unwrap(),
        meshes: meshes.into(),
        materials: vec![
            Material::plain("shirt", Vec3::ONE),
            checked("flag/1"),
            Material::plain("skin", vec3(0.8, 0.5, 0.3)),
        ],
        clips: Vec::new(),
    };
    Body::build(character).unwrap()
}

fn cast() -> Cast {
    let body = body();
    let rest = body.skeleton.rest_model();
    let link = |joint: JointId| {
        let (anchor, own) = (body.skeleton[joint].parent, rest[joint.index()]);
        let offset = own.translation - anchor.map_or(Vec3::ZERO, |anchor| rest[anchor.index()].translation);
        Link { joint, anchor, offset, reference: own.rotation, driver: Driver::Copy(joint), coarse: None }
    };
    let links = body.skeleton.ids().map(link).collect();
    let fit = Fit {
        links,
        hips: JointId(0),
        neck: vec![],
        legs: vec![],
        arms: vec![],
        scale: 1.0,
        lift: 0.0,
        straddle: 0.0,
        creature: None,
    };
    let sample = |step: u8| {
        let sway = (f32::from(step) / 16.0 * std::f32::consts::TAU).sin();
        let turns = (0..JOINTS.len()).map(|joint| Quat::from_rotation_x(0.2 * sway * joint as f32)).collect();
        (Root::default(), MotionPose { turns, pelvis: Vec3::Y * 0.05 * sway, feet: vec![], morphs: vec![sway.abs()] })
    };
    let mut clip = Clip::new("sway".into(), 1.0, &(0..=16).map(sample).collect::<Vec<_>>());
    clip.looped = true;
    let motion = Motion {
        twins: body.skeleton.ids().collect(),
        morph_names: vec!["jaw open".into()],
        clips: vec![clip],
        ..Motion::default()
    };
    Cast::new(
        motion,
        vec![walla_crowd::Figure { body, fit, height: 2.0, roles: Vec::new(), rigging: Default::default() }],
    )
}

/// Frames 101 on. The first agent moves on the spot, the second is born at 104, and the third dies at 107.
pub fn crowd(folder: &Path, space: Space, agents: u32, frames: i32) -> Crowd {
    let (clock, frames) = (Clock::new(FrameRate::FILM, 101), FrameRange { first: 101, last: 100 + frames });
    let palette = |material: &str| Palette {
        only: None,
        material: material.into(),
        colors: vec![Vec3::X, Vec3::Y, Vec3::Z],
        continuous: true,
        tests: Vec::new(),
    };
    let dressed = Group {
        cases: Vec::new(),
        name: "east-side".into(),
        agents: 0..agents - 1,
        attributes: vec![Attribute {
            name: "st".into(),
            values: (1..agents).map(|at| at as f32).collect(),
            texts: Vec::new(),
        }],
        palettes: vec![palette("shirt"), palette("flag/1")],
    };
    let agent = |at: u32| Agent {
        blend: None,
        look: None,
        cast: 0,
        member: 0,
        scale: 0.9 + (at % 5) as f32 * 0.07,
        birth: (at == 1).then_some(24),
        death: (at == 2).then_some(48),
    };
    let groups = vec![dressed, Group { name: "east_side".into(), agents: agents - 1..agents, ..Group::default() }];
    let roster = Roster {
        looks: Vec::new(),
        clock,
        frames,
        space,
        seed: 1,
        groups,
        agents: (0..agents).map(agent).collect(),
        tracks: vec![],
        edits: vec![],
        assets: vec![],
        held: vec![],
    };
    let (first_key, last_key) = Roster::keys(&clock, frames);
    let recipe = |at: usize| {
        let (at, pace) = (at as f32, at.min(1) as f32);
        let key = |key: i32| RootKey::new(vec3(at * 2.0 - 4.0, 0.0, key as f32 * 0.1 * pace), key as f32 * 0.7 * pace);
        Recipe {
            stretches: vec![Stretch {
                first_key,
                keys: (first_key..=last_key).map(key).collect(),
                ..Stretch::default()
            }],
            spans: vec![Span::new(0, 0, Playhead { seconds: at * 0.13 % 1.0, ..Playhead::default() }, 1.0)],
            ..Recipe::default()
        }
    };
    let path = folder.join("crowd.walla");
    CacheWriter::create(&path, &roster, &[("cast", &seal_value(&cast()))]).unwrap().finish(recipe).unwrap();
    Crowd::open(&path, None).unwrap()
}

/// A column of two materials, and a camera that moves and zooms.
pub fn scene() -> (Set, Camera) {
    let finish = checked("").color_texture;
    let materials = vec![
        Material { roughness_metallic_texture: finish, alpha_cutoff: Some(0.3), ..checked("") },
        Material::plain("", Vec3::Y),
    ];
    let camera = Camera::level(
        Keyed::new(vec![(101.0, vec3(1.0, 2.0, 14.0)), (110.0, vec3(0.0, 3.0, 13.0))]).unwrap(),
        Keyed::constant(Vec3::Y),
        Keyed::new(vec![(101.0, 28.0), (110.0, 35.0)]).unwrap(),
    );
    (Set::new(vec![column("a post", 5.5, &[0, 1])], materials), camera)
}
