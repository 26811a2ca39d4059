//! A part: its file's polygons, its skin and its blend shapes.

use std::collections::{BTreeMap, HashMap};

use glam::{DMat4, Vec3};
use walla_base::Result;
use walla_geom::{Mesh, Polygons, Subdivision, srgb_from_linear};
use walla_rig::{Skin, SkinnedMesh};

use super::Writer;
use super::records::{Field, Record, number, record};
use super::scene::{Id, WORLD};
use crate::space::matrix;

/// OpenSubdiv's sharpness for a crease of 1 in FBX.
const SHARPEST: f32 = 10.0;
/// How many times a subdivision surface is divided, which OpenSubdiv's terms leave to the renderer.
const DIVISIONS: i32 = 2;

fn flat(vectors: impl IntoIterator<Item = Vec3>) -> Vec<f64> {
    vectors.into_iter().flat_map(|vector| vector.as_dvec3().to_array()).collect()
}

/// One of a mesh's lists of values, with what it is given for. It has indices if it is not direct.
fn element((kind, index): (&'static str, i32), name: &str, mapping: &str, is_direct: bool) -> Record {
    record!(kind, index).with([
        record!("Version", 101),
        record!("Name", name),
        record!("MappingInformationType", mapping),
        record!("ReferenceInformationType", if is_direct { "Direct" } else { "IndexToDirect" }),
    ])
}

impl Writer<'_> {
    /// Gives its node, unless other parts cover all of it. A face is left out if they cover all of that.
    pub(super) fn part(&mut self, part: usize, name: &str, is_dual: bool) -> Result<Option<Id>> {
        let (source, hidden) = (self.costume.mesh(part), self.costume.hidden(part));
        let polygons = source.mesh.outlines();
        let shown = polygons.shown(&hidden);
        let runs = polygons.runs().enumerate().filter(|(face, run)| shown[*face] && run.len() >= 3);
        let outward =
            |run: std::ops::Range<usize>| if polygons.is_clockwise { run.rev().collect() } else { run.collect() };
        let (faces, corners): (Vec<usize>, Vec<Vec<usize>>) = runs.map(|(face, run)| (face, outward(run))).unzip();
        if faces.is_empty() {
            return Ok(None);
        }
        let model = self.model((name, "Mesh"), Vec::new(), WORLD);
        let (of_faces, mut used) = (source.mesh.face_materials(&polygons), Vec::new());
        let slot = |&face: &usize| {
            used.extend((!used.contains(&of_faces[face])).then_some(of_faces[face]));
            used.iter().position(|&material| material == of_faces[face]).unwrap_or(0) as i32
        };
        let slots: Vec<_> = faces.iter().map(slot).collect();
        for material in used {
            let material = self.material(material as usize, polygons.uv_sets.first().map_or("", |set| &set.name))?;
            self.scene.connect(material, model);
        }
        let geometry = self.geometry((&source.mesh, &polygons), (&faces, &corners), slots);
        let geometry = self.scene.add(geometry, name, ["Geometry", "Mesh"]);
        self.scene.connect(geometry, model);
        self.skin(geometry, &source.skin, polygons.points as usize, is_dual);
        self.shapes(geometry, (part, &source), polygons.points);
        Ok(Some(model))
    }

    /// `corners` index the polygons' own, for each of the faces that are written.
    fn geometry(
        &self,
        (mesh, polygons): (&Mesh, &Polygons),
        (faces, corners): (&[usize], &[Vec<usize>]),
        slots: Vec<i32>,
    ) -> Record {
        let vertices = || corners.iter().flatten().map(|&corner| polygons.corners[corner] as usize);
        let point = |corner: usize| polygons.point_of(polygons.corners[corner]);
        // A face's last index has its bits turned over.
        let ended = |own: &'_ Vec<usize>| {
            let indices = own
                .iter()
                .enumerate()
                .map(|(at, &corner)| if at + 1 == own.len() { !point(corner) } else { point(corner) } as i32);
            indices.collect::<Vec<_>>()
        };
        let mut elements: Vec<((&'static str, i32), Record)> = Vec::new();
        let mut add = |kind: (&'static str, i32), name: &str, mapping: &str, lists: Vec<(&'static str, Field)>| {
            let is_direct = lists.len() == 1 && kind.0 != "LayerElementMaterial";
            let lists = lists.into_iter().map(|(name, values)| record!(name, values));
            elements.push((kind, element(kind, name, mapping, is_direct).with(lists)));
        };
        let normals = flat(vertices().map(|vertex| self.space.direction(mesh.normals[vertex])));
        add(("LayerElementNormal", 0), "", "ByPolygonVertex", vec![("Normals", normals.into())]);
        add(("LayerElementMaterial", 0), "", "ByPolygon", vec![("Materials", slots.into())]);
        if !mesh.colors.is_empty() {
            let colors: Vec<_> =
                mesh.colors.iter().flat_map(|it| it.map(srgb_from_linear).extend(1.0).as_dvec4().to_array()).collect();
            let indices: Vec<_> = vertices().map(|vertex| vertex as i32).collect();
            add(
                ("LayerElementColor", 0),
                "color",
                "ByPolygonVertex",
                vec![("Colors", colors.into()), ("ColorIndex", indices.into())],
            );
        }
        for (set, at) in polygons.uv_sets.iter().zip(0..) {
            let values: Vec<_> = set.values.iter().flat_map(|uv| uv.as_dvec2().to_array()).collect();
            let indices: Vec<_> = corners.iter().flatten().map(|&corner| set.indices[corner] as i32).collect();
            add(
                ("LayerElementUV", at),
                &set.name,
                "ByPolygonVertex",
                vec![("UV", values.into()), ("UVIndex", indices.into())],
            );
        }
        let mut geometry = record!("Geometry").with([
            record!("Vertices", flat(mesh.points().iter().map(|&point| self.space.point(point)))),
            record!("PolygonVertexIndex", corners.iter().flat_map(ended).collect::<Vec<_>>()),
            record!("GeometryVersion", 124),
        ]);
        if let Some(subdivision) = &polygons.subdivision {
            let sides =
                corners.iter().flat_map(|own| (0..own.len()).map(|at| [own[at], own[(at + 1) % own.len()]].map(point)));
            let (edges, creases) = creased(sides, subdivision);
            add(("LayerElementEdgeCrease", 0), "", "ByEdge", vec![("EdgeCrease", creases.into())]);
            let mut sharp = vec![0.0; polygons.points as usize];
            subdivision.corners.iter().for_each(|&(point, sharpness)| sharp[point as usize] = crease(sharpness));
            add(("LayerElementVertexCrease", 0), "", "ByVertice", vec![("VertexCrease", sharp.into())]);
            if !subdivision.holes.is_empty() {
                let holes: Vec<_> =
                    faces.iter().map(|&face| i32::from(subdivision.holes.contains(&(face as u32)))).collect();
                add(("LayerElementHole", 0), "", "ByPolygon", vec![("Hole", holes.into())]);
            }
            let boundary = if subdivision.rules.iter().any(|rule| rule.1 == "edgeOnly") { 2 } else { 1 };
            let smooth = [
                ("Smoothness", 2),
                ("PreviewDivisionLevels", DIVISIONS),
                ("RenderDivisionLevels", DIVISIONS),
                ("BoundaryRule", boundary),
            ];
            geometry = geometry.with([record!("Edges", edges)]).with(smooth.map(|(name, value)| record!(name, value)));
        }
        let layer = |layer: i32| {
            let own = elements.iter().map(|element| element.0).filter(|kind| kind.1 == layer);
            let listed =
                own.map(|(kind, at)| record!("LayerElement").with([record!("Type", kind), record!("TypedIndex", at)]));
            record!("Layer", layer).with([record!("Version", 100)]).with(listed)
        };
        let layers: Vec<_> = (0..polygons.uv_sets.len().max(1) as i32).map(layer).collect();
        geometry.with(elements.into_iter().map(|element| element.1)).with(layers)
    }

    fn skin(&mut self, geometry: Id, skin: &Skin, points: usize, is_dual: bool) {
        let method = if is_dual { "DualQuaternion" } else { "Linear" };
        let deformer = record!("Deformer").with([
            record!("Version", 101),
            record!("Link_DeformAcuracy", 50.0),
            record!("SkinningType", method),
        ]);
        let deformer = self.scene.add(deformer, "", ["Deformer", "Skin"]);
        self.scene.connect(deformer, geometry);
        let mut clusters: Vec<(Vec<i32>, Vec<f64>)> = vec![Default::default(); self.joints.len()];
        for point in 0..points {
            skin.of(point)
                .for_each(|(joint, weight)| clusters[joint.index()].extend([(point as i32, f64::from(weight))]));
        }
        // Joints that move nothing have a cluster too, since that is where most readers look for the bind pose.
        for (joint, (indices, weights)) in clusters.into_iter().enumerate() {
            let (bind, lists) = (
                self.puppet.bind[joint],
                (!indices.is_empty()).then(|| [record!("Indexes", indices), record!("Weights", weights)]),
            );
            let cluster = record!("Deformer")
                .with([record!("Version", 100), record!("UserData", "", "")])
                .with(lists.into_iter().flatten())
                .with([
                    record!("Transform", matrix(bind).inverse()),
                    record!("TransformLink", matrix(bind)),
                    record!("TransformAssociateModel", DMat4::IDENTITY),
                ]);
            let cluster = self.scene.add(cluster, "", ["SubDeformer", "Cluster"]);
            self.scene.connect(cluster, deformer);
            self.scene.connect(self.joints[joint], cluster);
        }
    }

    fn shapes(&mut self, geometry: Id, part: (usize, &SkinnedMesh), points: u32) {
        let (puppet, costume, mut deformer) = (self.puppet, self.costume, None);
        for (shape, morph, weight) in
            puppet.morphs.iter().filter_map(|(morph, weight)| Some((costume.shape(part, *morph)?, *morph, weight)))
        {
            let deformer = *deformer.get_or_insert_with(|| {
                let deformer = self.scene.add(
                    record!("Deformer").with([record!("Version", 100)]),
                    "shapes",
                    ["Deformer", "BlendShape"],
                );
                self.scene.connect(deformer, geometry);
                deformer
            });
            let own = shape.vertices.iter().zip(&shape.position_offsets).filter(|(vertex, _)| **vertex < points);
            let offsets: BTreeMap<_, _> =
                own.map(|(&vertex, &offset)| (vertex as i32, self.space.point(offset))).collect();
            let target = record!("Geometry").with([
                record!("Version", 100),
                record!("Indexes", offsets.keys().copied().collect::<Vec<_>>()),
                record!("Vertices", flat(offsets.values().copied())),
                record!("Normals", vec![0.0f64; 3 * offsets.len()]),
            ]);
            let percent = 100.0 * f64::from(weight.values[0]);
            let channel = record!("Deformer").having([number("DeformPercent", percent)]);
            let channel = channel.with([
                record!("Version", 100),
                record!("DeformPercent", percent),
                record!("FullWeights", vec![100.0f64]),
            ]);
            let channel = self.scene.add(channel, &shape.name, ["SubDeformer", "BlendShapeChannel"]);
            let target = self.scene.add(target, &shape.name, ["Geometry", "Shape"]);
            self.scene.connect(channel, deformer);
            self.scene.connect(target, channel);
            self.weigh(channel, morph, weight);
        }
    }
}

fn crease(sharpness: f32) -> f64 {
    (sharpness / SHARPEST).min(1.0).into()
}

/// Each edge once, as the first of the faces' sides that runs along it, and how creased it is.
fn creased(sides: impl Iterator<Item = [u32; 2]>, subdivision: &Subdivision) -> (Vec<i32>, Vec<f64>) {
    let key = |[a, b]: [u32; 2]| [a.min(b), a.max(b)];
    let mut known: HashMap<_, _> =
        subdivision.creases.iter().map(|&(ends, sharpness)| (key(ends), Some(sharpness))).collect();
    let first = |(at, ends): (i32, [u32; 2])| Some((at, crease(known.entry(key(ends)).or_insert(Some(0.0)).take()?)));
    (0..).zip(sides).filter_map(first).unzip()
}
