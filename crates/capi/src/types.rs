//! The structs that the library hands out. Each may gain fields at its end, and none may change.

use std::ffi::c_char;

use walla_geom::{Mesh, Subdivision};
use walla_host::names::identifiers;
use walla_host::{BodyNote, Description, LookNote, MaterialNote, Primvar, triangle_materials};

use crate::kept::Kept;

/// A crowd, without its agents.
#[repr(C)]
pub struct WallaInfo {
    /// There is a second of handles before this.
    pub first_frame: i32,
    /// And after this.
    pub last_frame: i32,
    /// Frames a second.
    pub fps: f64,
    /// Agents are numbered from 0, group by group.
    pub agent_count: u32,
    /// Level 0 is the source's own meshes.
    pub level_count: u32,
    /// From metres with Y up to the shot's units and axes.
    pub shot_from_world: [f64; 16],
    pub body_count: u32,
    pub bodies: *const *const WallaBody,
}

/// A skeleton, and the parts that its agents can have.
#[repr(C)]
pub struct WallaBody {
    pub name: *const c_char,
    /// The same as a USD identifier that no other body has.
    pub usd_name: *const c_char,
    pub joint_count: u32,
    pub joint_names: *const *const c_char,
    /// Each is before its children, and a root's is -1.
    pub joint_parents: *const i32,
    /// Its morphs: of the face, the muscles, the dials and the cycles.
    pub control_count: u32,
    pub control_names: *const *const c_char,
    /// For each level, how far it strays from the source, in metres.
    pub level_errors: *const f32,
    pub part_count: u32,
    pub parts: *const *const WallaPart,
    pub material_count: u32,
    pub materials: *const *const WallaMaterial,
}

/// One of a body's meshes.
#[repr(C)]
pub struct WallaPart {
    pub name: *const c_char,
    pub usd_name: *const c_char,
    /// The first body and part to have the same faces, so that a host need keep those only once.
    pub topology: [u32; 2],
}

/// A diffuse base under a glossy coat, or a metal. Colours are linear.
#[repr(C)]
pub struct WallaMaterial {
    pub name: *const c_char,
    pub usd_name: *const c_char,
    /// An agent's own replaces it. The colour texture and a mesh's colours multiply that.
    pub color: [f32; 3],
    pub roughness: f32,
    pub metallic: f32,
    pub emission: [f32; 3],
    /// Where the colour texture's alpha is under this, the surface is cut away. 0 for never.
    pub alpha_cutoff: f32,
    pub image_count: u32,
    pub images: *const *const WallaImage,
}

/// A texture, or one of its UDIM tiles.
#[repr(C)]
pub struct WallaImage {
    /// "color" or "emission", in sRGB; "roughness_metallic", in green and blue; "normal"; or "occlusion", "roughness",
    /// "metallic" or "opacity", in `channel`.
    pub input: *const c_char,
    pub channel: u32,
    /// From 1001, or 0 if it is not a UDIM set.
    pub tile: u32,
    /// Along u and v: "repeat", "mirror" or "clamp".
    pub wrap: [*const c_char; 2],
    /// A PNG or a JPEG.
    pub byte_count: usize,
    pub bytes: *const u8,
}

/// A part at a level of detail: as triangles, and as its file's polygons. Beyond level 0 those are the same.
#[repr(C)]
pub struct WallaTopology {
    /// They are in their source's order.
    pub vertex_count: u32,
    /// The first so many vertices are its file's points. The rest are copies, along seams.
    pub point_count: u32,
    /// Three for each vertex.
    pub rest_points: *const f32,
    /// Two for each vertex, or null. (0, 0) is an image's bottom left.
    pub uvs: *const f32,
    /// Three for each vertex, or null.
    pub colors: *const f32,
    /// For each vertex, the one of level 0 that it is.
    pub source_vertices: *const u32,
    pub triangle_count: u32,
    /// Three vertices for each, counter-clockwise.
    pub triangles: *const u32,
    pub triangle_materials: *const u32,
    pub triangle_faces: *const u32,
    pub face_count: u32,
    /// How many corners each face has.
    pub face_counts: *const u32,
    pub face_materials: *const u32,
    pub corner_count: u32,
    /// For each corner of each face.
    pub face_vertices: *const u32,
    /// The same, among the points.
    pub face_points: *const u32,
    /// Whether the faces run clockwise.
    pub is_clockwise: bool,
    pub uv_set_count: u32,
    pub uv_sets: *const *const WallaUvSet,
    /// Null for a mesh that is drawn as it is.
    pub subdivision: *const WallaSubdivision,
}

/// One set of texture coordinates. The first is the one that materials use.
#[repr(C)]
pub struct WallaUvSet {
    pub usd_name: *const c_char,
    pub value_count: u32,
    /// Two for each.
    pub values: *const f32,
    /// For each corner of each face.
    pub indices: *const u32,
}

/// How a mesh is smoothed, in USD's terms.
#[repr(C)]
pub struct WallaSubdivision {
    pub scheme: *const c_char,
    /// Such as "interpolateBoundary".
    pub rule_count: u32,
    pub rule_names: *const *const c_char,
    pub rule_values: *const *const c_char,
    /// Sharp edges, of two points each.
    pub crease_count: u32,
    pub creases: *const u32,
    pub crease_sharpnesses: *const f32,
    /// Sharp points.
    pub corner_count: u32,
    pub corners: *const u32,
    pub corner_sharpnesses: *const f32,
}

/// What an agent keeps throughout the shot.
#[repr(C)]
pub struct WallaLook {
    /// Such as "east_12".
    pub id: *const c_char,
    pub body: u32,
    /// Its size over its body's. It is in world_from_agent too.
    pub scale: f32,
    /// Its vertices are those of each of these parts of its body in turn.
    pub part_count: u32,
    pub parts: *const u32,
    /// Three for each of its body's materials.
    pub colors: *const f32,
    pub primvar_count: u32,
    pub primvars: *const *const WallaPrimvar,
}

/// One value for a whole agent, named as in Walla's USD.
#[repr(C)]
pub struct WallaPrimvar {
    pub name: *const c_char,
    /// Null, unless it is text.
    pub text: *const c_char,
    /// 0 for text, 1 for a number and 3 for a colour.
    pub number_count: u32,
    pub numbers: [f32; 3],
}

impl WallaInfo {
    /// Its images stay in `all`.
    pub(crate) fn new(all: &Description, kept: &mut Kept) -> Self {
        Self {
            first_frame: all.frames[0],
            last_frame: all.frames[1],
            fps: all.fps,
            agent_count: all.agents as u32,
            level_count: all.levels as u32,
            shot_from_world: all.shot_from_world,
            body_count: all.bodies.len() as u32,
            bodies: kept.structs(&all.bodies, |kept, body| WallaBody::new(body, all, kept)),
        }
    }
}

impl WallaBody {
    fn new(body: &BodyNote, all: &Description, kept: &mut Kept) -> Self {
        Self {
            name: kept.text(&body.name),
            usd_name: kept.text(&body.usd_name),
            joint_count: body.joints.len() as u32,
            joint_names: kept.texts(&body.joints),
            joint_parents: kept.numbers(&body.parents),
            control_count: body.controls.len() as u32,
            control_names: kept.texts(&body.controls),
            level_errors: kept.numbers(&body.level_errors),
            part_count: body.parts.len() as u32,
            parts: kept.structs(&body.parts, |kept, part| WallaPart {
                name: kept.text(&part.name),
                usd_name: kept.text(&part.usd_name),
                topology: [part.topology.0 as u32, part.topology.1 as u32],
            }),
            material_count: body.materials.len() as u32,
            materials: kept.structs(&body.materials, |kept, material| WallaMaterial::new(material, all, kept)),
        }
    }
}

impl WallaMaterial {
    fn new(material: &MaterialNote, all: &Description, kept: &mut Kept) -> Self {
        let images =
            || material.textures.iter().flat_map(|texture| texture.images.iter().map(move |own| (texture, own)));
        Self {
            name: kept.text(&material.name),
            usd_name: kept.text(&material.usd_name),
            color: material.color.into(),
            roughness: material.roughness,
            metallic: material.metallic,
            emission: material.emission.into(),
            alpha_cutoff: material.alpha_cutoff.unwrap_or(0.0),
            image_count: images().count() as u32,
            images: kept.structs(images(), |kept, (texture, own)| WallaImage {
                input: kept.text(&texture.input),
                channel: texture.channel.into(),
                tile: own.tile.unwrap_or(0).into(),
                wrap: texture.wrap.each_ref().map(|wrap| kept.text(wrap)),
                byte_count: all.images[own.image].len(),
                bytes: all.images[own.image].as_ptr(),
            }),
        }
    }
}

impl WallaTopology {
    pub(crate) fn new(mesh: &Mesh, source_vertices: Vec<u32>, kept: &mut Kept) -> Self {
        let faces = mesh.outlines();
        let names =
            identifiers(faces.uv_sets.iter().map(|set| set.name.as_str()), &["displayColor", "normals", "points"]);
        let subdivision = faces.subdivision.as_ref().map(|own| WallaSubdivision::new(own, kept));
        Self {
            vertex_count: mesh.positions.len() as u32,
            point_count: faces.points,
            rest_points: kept.numbers(&mesh.positions),
            uvs: kept.numbers(&mesh.uvs),
            colors: kept.numbers(&mesh.colors),
            source_vertices: kept.list(source_vertices),
            triangle_count: mesh.triangles.len() as u32,
            triangles: kept.numbers(&mesh.triangles),
            triangle_materials: kept.list(triangle_materials(mesh)),
            triangle_faces: kept.numbers(&faces.faces),
            face_count: faces.counts.len() as u32,
            face_counts: kept.numbers(&faces.counts),
            face_materials: kept.list(mesh.face_materials(&faces)),
            corner_count: faces.corners.len() as u32,
            face_vertices: kept.numbers(&faces.corners),
            face_points: kept.list(faces.corners.iter().map(|&vertex| faces.point_of(vertex))),
            is_clockwise: faces.is_clockwise,
            uv_set_count: faces.uv_sets.len() as u32,
            uv_sets: kept.structs(faces.uv_sets.iter().zip(&names), |kept, (set, name)| WallaUvSet {
                usd_name: kept.text(name),
                value_count: set.values.len() as u32,
                values: kept.numbers(&set.values),
                indices: kept.numbers(&set.indices),
            }),
            subdivision: kept.list(subdivision),
        }
    }
}

impl WallaSubdivision {
    fn new(Subdivision { scheme, rules, creases, corners, .. }: &Subdivision, kept: &mut Kept) -> Self {
        Self {
            scheme: kept.text(scheme),
            rule_count: rules.len() as u32,
            rule_names: kept.texts(rules.iter().map(|rule| &rule.0)),
            rule_values: kept.texts(rules.iter().map(|rule| &rule.1)),
            crease_count: creases.len() as u32,
            creases: kept.list(creases.iter().flat_map(|crease| crease.0)),
            crease_sharpnesses: kept.list(creases.iter().map(|crease| crease.1)),
            corner_count: corners.len() as u32,
            corners: kept.list(corners.iter().map(|corner| corner.0)),
            corner_sharpnesses: kept.list(corners.iter().map(|corner| corner.1)),
        }
    }
}

impl WallaLook {
    pub(crate) fn new(look: &LookNote, kept: &mut Kept) -> Self {
        Self {
            id: kept.text(&look.id),
            body: look.body as u32,
            scale: look.scale,
            part_count: look.parts.len() as u32,
            parts: kept.list(look.parts.iter().map(|&part| part as u32)),
            colors: kept.numbers(&look.colors),
            primvar_count: look.primvars.len() as u32,
            primvars: kept.structs(&look.primvars, |kept, (name, value)| {
                let (text, number_count, numbers) = match value {
                    Primvar::Text(text) => (kept.text(text), 0, [0.0; 3]),
                    Primvar::Number(number) => (std::ptr::null(), 1, [*number, 0.0, 0.0]),
                    Primvar::Color(color) => (std::ptr::null(), 3, color.to_array()),
                };
                WallaPrimvar { name: kept.text(name), text, number_count, numbers }
            }),
        }
    }
}
