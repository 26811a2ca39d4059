//! A node's mesh: its primitives joined, in the mesh's own space.

use std::sync::Arc;

use glam::{Vec2, Vec3};
use walla_anim::JointId;
use walla_base::{Diagnostics, Result, limits};
use walla_geom::{Mesh, MeshPiece, Polygons, UvSet};
use walla_rig::{Morph, Skin, SkinnedMesh};

use super::document::{Document, Item};
use super::json;
use super::materials::{Mapping, Materials};

/// Rounding to bytes leaves a sum of weights this far from 1.
const WEIGHT_SLACK: f32 = 0.02;

/// The mesh of a node that has one. Its weights index the node's skin; with no skin, all are on joint 0.
pub(super) fn read(
    file: &Document,
    node: usize,
    materials: &mut Materials,
    diagnostics: &mut Diagnostics,
) -> Result<SkinnedMesh> {
    let owner = &file.json.nodes[node];
    let at = ("mesh", owner.mesh.unwrap_or_default());
    let source = file.get(&file.json.meshes, at)?;
    let skin = owner.skin.map(|skin| file.get(&file.json.skins, ("skin", skin))).transpose()?;
    let sets_of = |primitive: &json::Primitive| {
        (0..).take_while(|set| primitive.attributes.contains_key(&format!("JOINTS_{set}"))).count()
    };
    let sets = source.primitives.iter().map(sets_of).max().filter(|_| skin.is_some()).unwrap_or(0);
    let name = owner.name.clone().or(source.name.clone()).unwrap_or_else(|| format!("mesh_{node}"));
    let targets = morph_targets(file, node)?;
    let mut joined = Joined {
        file,
        at,
        joints: skin.map_or(1, |skin| skin.joints.len()),
        part: SkinnedMesh::default(),
        further_uvs: Vec::new(),
    };
    joined.part.mesh.name = name;
    joined.part.skin.influences = (4 * sets).max(1);
    joined.part.morphs = targets.iter().map(|(name, _)| Morph { name: name.clone(), ..Morph::default() }).collect();
    let mut added: Vec<(&json::Primitive, Mapping, u32)> = Vec::new();
    for primitive in &source.primitives {
        let Some(&positions) = primitive.attributes.get("POSITION").filter(|_| primitive.mode.unwrap_or(4) >= 4) else {
            diagnostics.push(file.warning(at, "points and lines are left out"));
            continue;
        };
        let positions = file.vectors(positions)?;
        let mut triangles = triangles(file, at, primitive, positions.len())?;
        if triangles.is_empty() {
            continue;
        }
        let (material, mapping) = materials.find(file, primitive.material, diagnostics)?;
        let mut first = joined.part.mesh.positions.len() as u32;
        let twin = added.iter().find(|(old, old_mapping, _)| {
            old.attributes == primitive.attributes && old.targets == primitive.targets && *old_mapping == mapping
        });
        if let Some(twin) = twin {
            first = twin.2;
        } else if primitive.attributes.contains_key("NORMAL") {
            let order: Vec<u32> = (0..positions.len() as u32).collect();
            joined.add_vertices(primitive, &positions, &order, mapping, diagnostics)?;
            added.push((primitive, mapping, first));
        } else {
            // Flat shading needs three vertices of its own for each triangle.
            joined.add_vertices(primitive, &positions, triangles.as_flattened(), mapping, diagnostics)?;
            triangles.as_flattened_mut().iter_mut().zip(0..).for_each(|(vertex, index)| *vertex = index);
        }
        let mesh = &mut joined.part.mesh;
        let start = mesh.triangles.len() as u32;
        mesh.triangles.extend(triangles.iter().map(|triangle| triangle.map(|vertex| first + vertex)));
        mesh.pieces.push(MeshPiece { triangles: start..mesh.triangles.len() as u32, material });
    }
    let mut part = joined.part;
    finish(&mut part, targets.iter().map(|target| target.1));
    part.mesh.polygons =
        (!joined.further_uvs.is_empty()).then(|| Arc::new(with_uv_sets(&part.mesh, joined.further_uvs)));
    Ok(part)
}

/// A mesh's triangles as its polygons, which can hold more texture coordinates than its own.
fn with_uv_sets(mesh: &Mesh, further: Vec<Vec<Vec2>>) -> Polygons {
    let (corners, faces) = (mesh.triangles.as_flattened().to_vec(), mesh.triangles.len() as u32);
    let set = |(at, mut values): (usize, Vec<Vec2>)| {
        values.resize(mesh.positions.len(), Vec2::ZERO);
        UvSet { name: if at == 0 { "st".into() } else { format!("st{at}") }, values, indices: corners.clone() }
    };
    let uv_sets = std::iter::once(mesh.uvs.clone()).chain(further).enumerate().map(set).collect();
    let (counts, points) = (vec![3; faces as usize], mesh.positions.len() as u32);
    Polygons { counts, corners, points, faces: (0..faces).collect(), uv_sets, ..Polygons::default() }
}

/// The name and the default weight of each morph target of a node's mesh.
pub(super) fn morph_targets(file: &Document, node: usize) -> Result<Vec<(String, f32)>> {
    let node = &file.json.nodes[node];
    let Some(index) = node.mesh else { return Ok(Vec::new()) };
    let mesh = file.get(&file.json.meshes, ("mesh", index))?;
    let count = mesh.primitives.iter().map(|primitive| primitive.targets.len()).max().unwrap_or(0);
    let target = |target: usize| {
        let name = mesh.extras["targetNames"][target].as_str();
        let weight = node.weights.as_ref().unwrap_or(&mesh.weights).get(target).map_or(0.0, |w| w.clamp(-1e3, 1e3));
        (name.map_or_else(|| format!("morph_{index}_{target}"), str::to_owned), weight)
    };
    Ok((0..count).map(target).collect())
}

fn triangles(file: &Document, at: Item, primitive: &json::Primitive, vertices: usize) -> Result<Vec<[u32; 3]>> {
    let indices: Vec<u32> = match primitive.indices {
        Some(accessor) => file.elements::<u32, 1>(accessor, |index| index as u32)?.into_flattened(),
        None => (0..vertices as u32).collect(),
    };
    if let Some(index) = indices.iter().find(|&&index| index as usize >= vertices) {
        return Err(file.error(at, format!("the index {index} is out of range: there are {vertices} vertices")));
    }
    let threes = indices.windows(3);
    Ok(match primitive.mode.unwrap_or(4) {
        4 => indices.as_chunks().0.to_vec(),
        5 => threes.enumerate().map(|(at, v)| [v[0], v[1 + at % 2], v[2 - at % 2]]).collect(),
        6 => threes.map(|v| [v[1], v[2], indices[0]]).collect(),
        mode => return Err(file.error(at, format!("{mode} is no primitive mode"))),
    })
}

/// The primitives so far.
struct Joined<'a> {
    file: &'a Document<'a>,
    at: Item<'a>,
    /// How many joints the weights may index.
    joints: usize,
    part: SkinnedMesh,
    /// The sets of texture coordinates after the mesh's own.
    further_uvs: Vec<Vec<Vec2>>,
}

impl Joined<'_> {
    /// Appends the primitive's vertices that `order` lists.
    fn add_vertices(
        &mut self,
        primitive: &json::Primitive,
        positions: &[Vec3],
        order: &[u32],
        mapping: Mapping,
        diagnostics: &mut Diagnostics,
    ) -> Result<()> {
        let (file, first) = (self.file, self.part.mesh.positions.len());
        limits::VERTICES.check((first + order.len()) as u64).map_err(|error| error.or_at(&file.place(self.at)))?;
        let picker = Picker { file, count: positions.len(), order };
        let attribute = |name: &str| primitive.attributes.get(name).copied();
        let mesh = &mut self.part.mesh;
        mesh.positions.extend(order.iter().map(|&vertex| positions[vertex as usize]));
        if let Some(normals) = attribute("NORMAL") {
            // Normals that are no direction become zero here, and are made anew in `finish`.
            let normals = picker.pick(normals, file.elements(normals, |number| number as f32)?)?;
            mesh.normals.extend(normals.map(|normal| Vec3::from(normal).normalize_or_zero()));
        }
        mesh.normals.resize(mesh.positions.len(), Vec3::ZERO);
        let sets: Vec<_> = (0..).map_while(|set| attribute(&format!("TEXCOORD_{set}"))).collect();
        let own = if mapping.set < sets.len() { mapping.set } else { 0 };
        for (set, accessor) in sets.into_iter().enumerate() {
            let place = if set == own { mapping } else { Mapping::of(None) }.walla_from_file;
            let uvs = picker.pick(accessor, file.elements(accessor, |number| number as f32)?)?;
            self.further_uvs.resize(self.further_uvs.len().max(set.max(own)), Vec::new());
            let list = if set == own { &mut mesh.uvs } else { &mut self.further_uvs[set - usize::from(set > own)] };
            list.resize(first, Vec2::ZERO);
            list.extend(
                uvs.map(|uv| place.transform_point2(uv.into())).map(|uv| if uv.is_finite() { uv } else { Vec2::ZERO }),
            );
        }
        if let Some(colors) = attribute("COLOR_0") {
            let values = match file.get(&file.json.accessors, ("accessor", colors))?.r#type.as_str() {
                "VEC4" => file.floats::<4>(colors)?.iter().map(|color| Vec3::from_slice(color)).collect(),
                _ => file.vectors(colors)?,
            };
            mesh.colors.resize(first, Vec3::ONE);
            mesh.colors.extend(picker.pick(colors, values)?.map(|color| color.clamp(Vec3::ZERO, Vec3::ONE)));
        }
        for (morph, target) in self.part.morphs.iter_mut().zip(&primitive.targets) {
            let offsets = |name: &str| -> Result<Vec<Vec3>> {
                let Some(&accessor) = target.get(name) else { return Ok(vec![Vec3::ZERO; order.len()]) };
                Ok(picker.pick(accessor, file.vectors(accessor)?)?.collect())
            };
            for ((position, normal), vertex) in offsets("POSITION")?.into_iter().zip(offsets("NORMAL")?).zip(first..) {
                if position != Vec3::ZERO || normal != Vec3::ZERO {
                    morph.vertices.push(vertex as u32);
                    morph.position_offsets.push(position);
                    morph.normal_offsets.push(normal);
                }
            }
        }
        self.add_weights(primitive, &picker, diagnostics)
    }

    fn add_weights(
        &mut self,
        primitive: &json::Primitive,
        picker: &Picker,
        diagnostics: &mut Diagnostics,
    ) -> Result<()> {
        let (file, Skin { influences, joints, weights }) = (self.file, &mut self.part.skin);
        let (first, end) = (weights.len(), self.part.mesh.positions.len() * *influences);
        joints.resize(end, JointId(0));
        weights.resize(end, if *influences == 1 { 1.0 } else { 0.0 });
        for set in 0..*influences / 4 {
            let attribute = |name: &str| primitive.attributes.get(&format!("{name}_{set}")).copied();
            let (Some(which), Some(how_much)) = (attribute("JOINTS"), attribute("WEIGHTS")) else { continue };
            let indices = picker.pick(which, file.elements::<usize, 4>(which, |joint| joint as usize)?)?;
            let shares = picker.pick(how_much, file.floats::<4>(how_much)?)?;
            for (start, (indices, shares)) in (first + 4 * set..).step_by(*influences).zip(indices.zip(shares)) {
                for lane in (0..4).filter(|&lane| shares[lane] > 0.0) {
                    if indices[lane] >= self.joints {
                        let cause = format!("joint {} is out of range: the skin has {}", indices[lane], self.joints);
                        return Err(file.error(("accessor", which), cause));
                    }
                    (joints[start + lane], weights[start + lane]) = (JointId(indices[lane] as u16), shares[lane]);
                }
            }
        }
        let (mut unweighted, mut uneven) = (false, false);
        for shares in weights[first..].chunks_exact_mut(*influences) {
            let sum: f32 = shares.iter().sum();
            if sum > 0.0 {
                uneven |= (sum - 1.0).abs() > WEIGHT_SLACK;
                shares.iter_mut().for_each(|share| *share /= sum);
            } else {
                (unweighted, shares[0]) = (true, 1.0);
            }
        }
        diagnostics.extend(uneven.then(|| file.warning(self.at, "weights that do not sum to 1 are scaled to do so")));
        diagnostics
            .extend(unweighted.then(|| file.warning(self.at, "vertices with no weights follow the first joint")));
        Ok(())
    }
}

/// Takes some vertices' values from an attribute.
struct Picker<'a> {
    file: &'a Document<'a>,
    count: usize,
    order: &'a [u32],
}

impl Picker<'_> {
    fn pick<T: Copy>(&self, accessor: usize, values: Vec<T>) -> Result<impl Iterator<Item = T>> {
        if values.len() < self.count {
            let cause = format!("it has {} elements for {} vertices", values.len(), self.count);
            return Err(self.file.error(("accessor", accessor), cause));
        }
        Ok(self.order.iter().map(move |&vertex| values[vertex as usize]))
    }
}

/// Fills the lists that only some primitives had, and puts the morphs' default weights into the mesh.
fn finish(part: &mut SkinnedMesh, default_weights: impl Iterator<Item = f32>) {
    let mesh = &mut part.mesh;
    mesh.uvs.resize(if mesh.uvs.is_empty() { 0 } else { mesh.positions.len() }, Vec2::ZERO);
    mesh.colors.resize(if mesh.colors.is_empty() { 0 } else { mesh.positions.len() }, Vec3::ONE);
    if mesh.normals.contains(&Vec3::ZERO) {
        let given = std::mem::take(&mut mesh.normals);
        mesh.compute_normals();
        mesh.normals.iter_mut().zip(given).filter(|pair| pair.1 != Vec3::ZERO).for_each(|(made, given)| *made = given);
    }
    for (morph, weight) in part.morphs.iter_mut().zip(default_weights) {
        for (at, &vertex) in morph.vertices.iter().enumerate().filter(|_| weight != 0.0) {
            mesh.positions[vertex as usize] += morph.position_offsets[at] * weight;
            mesh.normals[vertex as usize] += morph.normal_offsets[at] * weight;
        }
        if morph.normal_offsets.iter().all(|&offset| offset == Vec3::ZERO) {
            morph.normal_offsets.clear();
        }
    }
}
