//! The set or a prop on the GPU: its meshes, joined by their images.

use std::ops::Range;
use std::sync::Arc;

use bytemuck::{Pod, Zeroable};
use eframe::wgpu;
use glam::{Vec2, Vec3};
use walla_base::Result;
use walla_geom::Material;
use walla_scene::Set;

use super::Kit;
use super::pool::halves;
use super::textures::Film;

/// A run has no more triangles than this, which keeps its buffers within what any GPU allows.
const LONGEST_RUN: usize = 1 << 20;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Vertex {
    position: Vec3,
    normal: Vec3,
    uv: Vec2,
    color: Vec3,
    finish: [u32; 3],
}

/// Triangles with one image, as they are gathered.
#[derive(Default)]
struct Gathered {
    vertices: Vec<Vertex>,
    /// Beside those: which of all the meshes' vertices each is.
    sources: Vec<u32>,
    triangles: Vec<[u32; 3]>,
}

struct Run {
    film: Arc<Film>,
    vertices: wgpu::Buffer,
    indices: wgpu::Buffer,
    /// Kept only if it bends.
    gathered: Option<Gathered>,
}

pub struct Solid {
    /// What its points are kept about.
    pub origin: Vec3,
    runs: Vec<Run>,
}

impl Solid {
    pub fn new(kit: &Kit, set: &Set, origin: Vec3, bends: bool) -> Result<Self> {
        let grey = Material::plain("", Vec3::splat(0.5));
        let materials: Vec<_> = set.materials.iter().chain([&grey]).collect();
        let films = materials.iter().map(|material| kit.textures.of(material)).collect::<Result<Vec<_>>>()?;
        let (mut all, mut first): (Vec<(Arc<Film>, Gathered)>, _) = (Vec::new(), 0);
        for mesh in &set.meshes {
            // For each vertex: the last piece that had it, and its number there.
            let mut numbers = vec![(usize::MAX, 0); mesh.positions.len()];
            let pieces = mesh.pieces.iter().flat_map(|piece| {
                let triangles = &mesh.triangles[piece.triangles.start as usize..piece.triangles.end as usize];
                triangles.chunks(LONGEST_RUN).map(|some| (some, (piece.material as usize).min(films.len() - 1)))
            });
            for (piece, (triangles, material)) in pieces.enumerate() {
                let (film, Material { color, roughness, metallic, .. }) = (&films[material], materials[material]);
                let emission = materials[material].even_emission();
                let metallic = if materials[material].roughness_metallic_texture.is_some() { 0.0 } else { *metallic };
                let finish = [halves(emission.x, emission.y), halves(emission.z, 0.0), halves(*roughness, metallic)];
                let fits = |own: &(_, Gathered)| {
                    Arc::ptr_eq(&own.0, film) && own.1.triangles.len() + triangles.len() <= LONGEST_RUN
                };
                let at = all.iter().rposition(fits).unwrap_or(all.len());
                all.extend((at == all.len()).then(|| (film.clone(), Gathered::default())));
                let Gathered { vertices, sources, triangles: gathered } = &mut all[at].1;
                let mut number = |source: u32| {
                    let at = source as usize;
                    if numbers[at].0 != piece {
                        numbers[at] = (piece, vertices.len() as u32);
                        sources.push(first + source);
                        vertices.push(Vertex {
                            position: mesh.positions[at] - origin,
                            normal: mesh.normals.get(at).copied().unwrap_or_default(),
                            uv: mesh.uvs.get(at).copied().unwrap_or_default(),
                            color: color * mesh.colors.get(at).unwrap_or(&Vec3::ONE),
                            finish,
                        });
                    }
                    numbers[at].1
                };
                gathered.extend(triangles.iter().map(|corners| corners.map(&mut number)));
            }
            first += mesh.positions.len() as u32;
        }
        let run = |(film, own): (_, Gathered)| Run {
            film,
            vertices: kit.gpu.buffer_of(&own.vertices, wgpu::BufferUsages::VERTEX),
            indices: kit.gpu.buffer_of(&own.triangles, wgpu::BufferUsages::INDEX),
            gathered: bends.then_some(own),
        };
        Ok(Self { origin, runs: all.into_iter().map(run).collect() })
    }

    /// Gives one that bends a new position and normal for each vertex of each mesh in turn.
    pub fn bend(&self, kit: &Kit, positions: &[Vec3], normals: &[Vec3]) {
        for (buffer, own) in self.runs.iter().filter_map(|run| Some((&run.vertices, run.gathered.as_ref()?))) {
            let moved = |(vertex, &at): (&Vertex, &u32)| Vertex {
                position: positions[at as usize] - self.origin,
                normal: normals[at as usize],
                ..*vertex
            };
            let vertices: Vec<_> = own.vertices.iter().zip(&own.sources).map(moved).collect();
            kit.gpu.queue.write_buffer(buffer, 0, bytemuck::cast_slice(&vertices));
        }
    }

    /// Draws it as some instances, with one pipeline for runs that have no holes and another for those that do.
    pub fn draw(&self, pass: &mut wgpu::RenderPass, pipelines: [&wgpu::RenderPipeline; 2], instances: Range<u32>) {
        for Run { film, vertices, indices, .. } in &self.runs {
            pass.set_pipeline(pipelines[usize::from(film.has_holes)]);
            pass.set_bind_group(2, &film.group, &[]);
            pass.set_vertex_buffer(0, vertices.slice(..));
            pass.set_index_buffer(indices.slice(..), wgpu::IndexFormat::Uint32);
            pass.draw_indexed(0..indices.size() as u32 / 4, 0, instances.clone());
        }
    }
}
