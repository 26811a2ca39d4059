//! The set, the props and the camera.

use glam::{Vec2, Vec3};
use serde_json::json;
use walla_anim::{Curve, Rigid};
use walla_geom::Mesh;
use walla_rig::Morph;
use walla_scene::{Camera, Prop, Set, View};

use super::Writer;
use super::meshes::Run;
use crate::ExportOptions;
use crate::tracks::Track;
use crate::view::CLIPPING;

impl Writer<'_> {
    /// Gives the nodes that go in the scene.
    pub(super) fn scenery(&mut self, options: &ExportOptions) -> Vec<usize> {
        let set = options.set.map(|set| ("Set", self.objects(set, &[])));
        let props = options.props.iter().map(|prop| self.prop(prop)).collect();
        let groups = set.into_iter().chain([("Props", props)]).filter(|group| !group.1.is_empty());
        let mut roots: Vec<_> =
            groups.map(|(name, nodes)| self.file.add("nodes", json!({ "name": name, "children": nodes }))).collect();
        roots.extend(options.camera.map(|camera| self.camera(camera, options.size)));
        roots
    }

    fn frames(&self) -> impl Iterator<Item = f64> + Clone + use<> {
        self.frames.iter().map(f64::from)
    }

    fn times(&self) -> Vec<f32> {
        self.frames().map(|frame| self.timing.time(frame)).collect()
    }

    /// A node for each mesh. `bent` is empty, or has all their points on each frame, and each frame becomes a morph.
    fn objects(&mut self, set: &Set, bent: &[Vec<Vec3>]) -> Vec<usize> {
        let (mut nodes, mut start, times) = (Vec::new(), 0, self.times());
        for mesh in &set.meshes {
            let own = start..start + mesh.points().len();
            start = own.end;
            if mesh.triangles.is_empty() {
                continue;
            }
            let shapes = bent.iter().map(|points| toward(mesh, &points[own.clone()])).enumerate();
            let shapes: Vec<_> = shapes.filter(|(_, shape)| !shape.vertices.is_empty()).collect();
            let targets: Vec<_> = shapes.iter().map(|(_, shape)| self.target(mesh, shape)).collect();
            let peak = |at: usize| {
                Curve::through(&times, (0..times.len()).map(|other| f32::from(other == at)).collect(), |a, b| a == b)
            };
            let weights: Vec<_> = shapes.iter().map(|shape| peak(shape.0)).collect();
            let (attributes, runs) = (self.vertices(mesh, &set.materials, None), self.runs(mesh, &set.materials, &[]));
            let primitive = |run: Run| {
                let material = self.material(&set.materials[run.material], run.tile);
                json!({ "attributes": attributes, "indices": run.indices, "material": material, "targets": targets })
            };
            let (primitives, held): (Vec<_>, Vec<_>) =
                (runs.into_iter().map(primitive).collect(), weights.iter().map(|it| it.values[0]).collect());
            let written =
                self.file.add("meshes", json!({ "name": mesh.name, "primitives": primitives, "weights": held }));
            nodes.push(self.file.add("nodes", json!({ "name": mesh.name, "mesh": written })));
            self.weights(nodes[nodes.len() - 1], &weights.iter().map(|own| vec![own]).collect::<Vec<_>>());
        }
        nodes
    }

    fn prop(&mut self, prop: &Prop) -> usize {
        let bent: Vec<_> =
            prop.bending.iter().flat_map(|bending| self.frames().map(|frame| bending.at(frame))).collect();
        let place =
            |frame: f64| Rigid { rotation: prop.path.rotation(frame), translation: prop.path.position.at(frame) };
        let (track, children) =
            (Track::through(&self.times(), self.frames().map(place)), self.objects(&prop.set, &bent));
        self.moving_node(json!({ "name": prop.name, "children": children }), &[&track])
    }

    fn camera(&mut self, camera: &Camera, size: [u32; 2]) -> usize {
        let views = self.frames().map(|frame| camera.view(frame));
        let first = camera.view(self.frames.first.into());
        let window = |view: View| view.gate(size) / view.optics.focal_length;
        let yfov = |view: View| 2.0 * (0.5 * window(view).y).atan();
        if first.optics.offset != Vec2::ZERO {
            self.warn("glTF has no film offset, so the camera looks through the middle of its film".into());
        }
        let (aspect, [near, far]) = (window(first).x / window(first).y, CLIPPING);
        let lens = json!({ "yfov": yfov(first), "aspectRatio": aspect, "znear": near, "zfar": far });
        let camera = self.file.add("cameras", json!({ "name": "Camera", "type": "perspective", "perspective": lens }));
        if views.clone().any(|view| yfov(view) != yfov(first)) {
            let angles: Vec<_> = views.clone().map(|view| [yfov(view)]).collect();
            self.pointed_channel(&format!("/cameras/{camera}/perspective/yfov"), &self.times(), &angles);
            self.warn("the zoom is in KHR_animation_pointer, and programs that lack that keep the first lens".into());
        }
        let places = views.map(|view| Rigid { rotation: view.rotation, translation: view.position.as_vec3() });
        self.moving_node(json!({ "name": "Camera", "camera": camera }), &[&Track::through(&self.times(), places)])
    }
}

/// The morph that takes a mesh's points to others.
fn toward(mesh: &Mesh, points: &[Vec3]) -> Morph {
    let offsets = (0u32..).zip(mesh.vertices_at(points).into_iter().zip(&mesh.positions).map(|(to, &from)| to - from));
    let (vertices, position_offsets) = offsets.filter(|(_, offset)| *offset != Vec3::ZERO).unzip();
    Morph { vertices, position_offsets, ..Morph::default() }
}
