//! An FBX file in memory, its space, and what it has that Walla does not use.

use std::cell::Cell;
use std::path::Path;

use glam::{DAffine3, DMat3, DQuat, DVec3};
use ufbx::{CoordinateAxis, ElementType, ErrorType};
use walla_base::{Axis, Diagnostic, Diagnostics, FrameRate, Place, Result, Space, files, limits};

use crate::budget::Budget;

const BINARY: &[u8] = b"Kaydara FBX Binary";
/// Deflate packs at most about a thousand bytes into one, and single precision is read as double.
const MEMORY_PER_BYTE: usize = 2048;
const LEAST_MEMORY: usize = 64 << 20;
/// A fault's place is found to within this many bytes.
const PLACE_STEP: u64 = 8;
/// What follows a binary file's last record.
const FOOTER_BYTES: usize = 256;
/// A warning names this many things of one kind.
const NAMED: usize = 4;

/// How much of a file is needed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Content {
    All,
    Motion,
    Names,
}

pub(super) struct File<'a> {
    pub path: &'a Path,
    pub scene: ufbx::SceneRoot,
    pub budget: Budget,
    pub space: Space,
    /// Frames a second.
    pub rate: f64,
    /// The identity, unless the file is left-handed or has its front elsewhere than is usual for its up axis.
    pub space_from_file: DAffine3,
}

impl<'a> File<'a> {
    pub fn open(path: &'a Path, content: Content) -> Result<Self> {
        let mut bytes = files::read(path)?;
        if !bytes.starts_with(BINARY) {
            bytes = files::decode_text(bytes).into_bytes();
            let last = bytes
                .split(|&byte| byte == b'\n')
                .map(<[u8]>::trim_ascii)
                .rfind(|line| !line.is_empty() && line[0] != b';');
            // Objects are tied together last, so a text that stops early could read as a scene with parts missing.
            if has(&bytes, b"FBXVersion")
                && !(last.is_some_and(|line| line.ends_with(b"}")) && has(&bytes, b"Connections"))
            {
                return Err(Diagnostic::error("this file is cut short").into());
            }
        }
        let scene = ufbx::load_memory(&bytes, options(&bytes, content))
            .map_err(|error| fault(path, &bytes, content, &error))?;
        let settings = &scene.settings;
        let axes = [settings.axes.right, settings.axes.up, settings.axes.front].map(direction);
        let upright_from_file = Some(DMat3::from_cols(axes[0], axes[1], axes[2]).transpose());
        let upright_from_file = upright_from_file.filter(|axes| axes.determinant() != 0.0).unwrap_or_default();
        let unit = Some(settings.unit_meters).filter(|unit| (1e-9..1e9).contains(unit));
        let space =
            Space { metres_per_unit: unit.unwrap_or(0.01), up: Axis::nearest(upright_from_file.row(1).as_vec3()) };
        let space_from_file = DAffine3::from_mat3(space.upright().as_dmat3().transpose() * upright_from_file);
        let rate = FrameRate::new(settings.frames_per_second).unwrap_or(FrameRate::FILM).fps();
        let budget = Budget::default();
        budget.earn(bytes.len());
        Ok(Self { path, scene, budget, space, rate, space_from_file })
    }

    pub fn warning(&self, about: &ufbx::Element, cause: impl Into<String>) -> Diagnostic {
        Diagnostic::warning(cause).at(Place::within(self.path, label(about)))
    }

    /// One warning for some things of a kind, unless there are none.
    pub fn left_out<'b>(&self, what: &str, things: impl Iterator<Item = &'b ufbx::Element>) -> Option<Diagnostic> {
        let name =
            |thing: &ufbx::Element| format!("{:?}", &*thing.instances.first().map_or(thing, |node| &node.element).name);
        let mut names: Vec<_> = things.map(name).collect();
        names.dedup();
        let more = if names.len() > NAMED { format!(" and {} more", names.len() - NAMED) } else { String::new() };
        names.truncate(NAMED);
        (!names.is_empty())
            .then(|| Diagnostic::warning(format!("{what}: {}{more}", names.join(", "))).at(Place::file(self.path)))
    }

    pub fn name_what_is_left_out(&self, diagnostics: &mut Diagnostics) {
        use ElementType::*;
        let kinds: [(&[ElementType], &str, &str); 6] = [
            (&[Light], "lights are left out", "light the shot in its own file"),
            (&[NurbsSurface, NurbsTrimSurface], "NURBS surfaces are left out", "convert them to polygons"),
            (&[NurbsCurve, LineCurve], "curves are left out", "convert any that should show to polygons"),
            (&[ProceduralGeometry], "procedural shapes are left out", "convert them to polygons"),
            (&[Constraint], "constraints are not solved", "bake the animation as you export"),
            (&[AudioClip], "sound is left out", "export without it"),
        ];
        for (kinds, what, hint) in kinds {
            let things = self.scene.elements.iter().map(|it| &**it).filter(|element| kinds.contains(&element.type_));
            diagnostics.extend(self.left_out(what, things).map(|warning| warning.hint(hint)));
        }
        let varies = |curve: &ufbx::Ref<ufbx::AnimCurve>| curve.min_value != curve.max_value;
        let moving = || {
            let all = self.scene.anim_layers.iter().flat_map(|layer| layer.anim_props.iter());
            all.filter(|prop| prop.anim_value.curves.iter().flatten().any(varies))
        };
        let blinking = moving().filter(|prop| prop.prop_name == "Visibility");
        diagnostics.extend(self.left_out("animated visibility is ignored", blinking.map(|prop| &*prop.element)));
        let looks = moving().map(|prop| &*prop.element).filter(|element| matches!(element.type_, Material | Texture));
        diagnostics.extend(self.left_out("the animation of materials is ignored", looks));
        // Exporters leave stray bytes in texts that nothing uses, and those in a name show there.
        for mended in self.scene.metadata.warnings.iter().filter(|it| it.type_ != ufbx::WarningType::BadUnicode) {
            let cause = format!("a fault in this file was passed over: {}", mended.description.to_lowercase());
            let about = self.scene.elements.get(mended.element_id as usize);
            diagnostics.push(
                Diagnostic::warning(cause)
                    .at(about.map_or(Place::file(self.path), |it| Place::within(self.path, label(it)))),
            );
        }
    }
}

/// What messages call something.
pub(super) fn label(element: &ufbx::Element) -> String {
    format!("{} {:?}", format!("{:?}", element.type_).to_lowercase(), &*element.name)
}

/// Nothing is converted, so that positions stay as the file has them, and no other file is opened.
fn options<'a>(bytes: &[u8], content: Content) -> ufbx::LoadOpts<'a> {
    let memory_limit = bytes.len().saturating_mul(MEMORY_PER_BYTE).max(LEAST_MEMORY);
    let allocator = || ufbx::AllocatorOpts { memory_limit, ..Default::default() };
    ufbx::LoadOpts {
        temp_allocator: allocator(),
        result_allocator: allocator(),
        file_format: ufbx::FileFormat::Fbx,
        node_depth_limit: limits::DEPTH.most as u32,
        index_error_handling: ufbx::IndexErrorHandling::NoIndex,
        geometry_transform_handling: ufbx::GeometryTransformHandling::Preserve,
        inherit_mode_handling: ufbx::InheritModeHandling::Preserve,
        pivot_handling: ufbx::PivotHandling::Retain,
        load_external_files: false,
        use_blender_pbr_material: true,
        skip_mesh_parts: true,
        ignore_geometry: content != Content::All,
        ignore_embedded: content != Content::All,
        ignore_animation: content == Content::Names,
        ..Default::default()
    }
}

/// ufbx does not say where it stopped, so the file is read again, strictly, while its progress is watched.
fn fault(path: &Path, bytes: &[u8], content: Content, error: &ufbx::Error) -> Diagnostic {
    let (is_binary, reached) = (bytes.starts_with(BINARY), Cell::new(0));
    let watch = |progress: &ufbx::Progress| {
        reached.set(progress.bytes_read as usize);
        ufbx::ProgressResult::Continue
    };
    let watched = ufbx::LoadOpts {
        progress_cb: ufbx::ProgressCb::Ref(&watch),
        progress_interval_hint: PLACE_STEP,
        index_error_handling: ufbx::IndexErrorHandling::AbortLoading,
        ..options(bytes, content)
    };
    let kind = ufbx::load_memory(bytes, watched).err().map_or(error.type_, |again| again.type_);
    let at = reached.get().min(bytes.len());
    let was_all_read = bytes.len() - at <= if is_binary { FOOTER_BYTES } else { 2 * PLACE_STEP as usize };
    let cause = match kind {
        ErrorType::EmptyFile => return Diagnostic::error("this file is empty"),
        _ if !is_binary && !has(bytes, b"FBXVersion") => return Diagnostic::error("this is not an FBX file"),
        ErrorType::NodeDepthLimit => {
            return Diagnostic::error(format!(
                "its hierarchy is over {} levels deep, or has a cycle",
                limits::DEPTH.most
            ));
        }
        ErrorType::TruncatedFile => "this file is cut short",
        ErrorType::MemoryLimit | ErrorType::OutOfMemory => "a count in this file is far beyond its size",
        ErrorType::BadIndex => "an index in the mesh that ends here is out of range",
        ErrorType::UnsupportedVersion => "this version of FBX is not read",
        // ufbx has no name for a face that names a point which is not there.
        _ if content == Content::All && ufbx::load_memory(bytes, options(bytes, Content::Motion)).is_ok() => {
            if was_all_read {
                return Diagnostic::error("a mesh has an index that is out of range, or is damaged");
            }
            "the mesh that ends here has an index that is out of range, or is damaged"
        }
        _ if was_all_read => return Diagnostic::error("this file's hierarchy has a cycle, or its end is damaged"),
        _ => "this is not valid FBX: it is damaged here, or just before",
    };
    let place = match std::str::from_utf8(bytes) {
        Ok(text) if !is_binary => {
            Place::in_text(path, text, text.floor_char_boundary(at)..text.floor_char_boundary(at))
        }
        _ => Place::within(path, format!("byte {at}")),
    };
    Diagnostic::error(cause).at(place)
}

fn has(bytes: &[u8], word: &[u8]) -> bool {
    bytes.windows(word.len()).any(|own| own == word)
}

fn direction(axis: CoordinateAxis) -> DVec3 {
    let all = [DVec3::X, DVec3::NEG_X, DVec3::Y, DVec3::NEG_Y, DVec3::Z, DVec3::NEG_Z];
    all.get(axis as usize).copied().unwrap_or_default()
}

pub(super) fn vector(ufbx::Vec3 { x, y, z }: ufbx::Vec3) -> DVec3 {
    DVec3::new(x, y, z)
}

pub(super) fn rotation(ufbx::Quat { x, y, z, w }: ufbx::Quat) -> DQuat {
    DQuat::from_xyzw(x, y, z, w)
}

pub(super) fn matrix(m: &ufbx::Matrix) -> DAffine3 {
    DAffine3::from_cols_array(&[m.m00, m.m10, m.m20, m.m01, m.m11, m.m21, m.m02, m.m12, m.m22, m.m03, m.m13, m.m23])
}

/// A node's pre-rotation and its post-rotation.
pub(super) fn fixed_turns(node: &ufbx::Node) -> [glam::DQuat; 2] {
    ["PreRotation", "PostRotation"].map(|name| {
        let ufbx::Vec4 { x, y, z, .. } =
            node.element.props.find_prop(name).map(|prop| prop.value_vec4).unwrap_or_default();
        rotation(ufbx::euler_to_quat(ufbx::Vec3 { x, y, z }, ufbx::RotationOrder::Xyz))
    })
}
