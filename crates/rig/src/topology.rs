//! What a part is on every body that wears it: its triangles at each level of detail, and its weights.

use std::sync::{Arc, OnceLock};

use glam::{Vec2, Vec3};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use walla_geom::{BoxTree, MeshPiece, Polygons};

use crate::skinning::{Blocks, kernel_order};
use crate::{LEVELS, Skin, SkinnedMesh};

/// Marks a source vertex that a level does not use.
pub(crate) const UNUSED: u32 = u32::MAX;

/// One level: triangles over the source's own vertices.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Faces {
    pub triangles: Vec<[u32; 3]>,
    pub pieces: Vec<MeshPiece>,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Topology {
    pub name: String,
    pub uvs: Vec<Vec2>,
    pub colors: Vec<Vec3>,
    pub polygons: Option<Arc<Polygons>>,
    pub skin: Skin,
    /// The source's first.
    pub levels: Vec<Faces>,
    /// For each triangle of each coarse level, the source's vertices nearest the middles of its edges.
    pub middles: Vec<Vec<[u32; 3]>>,
    #[serde(skip)]
    layouts: [OnceLock<Layout>; LEVELS],
}

/// A level in the order that the kernel skins it. It is made when first used.
#[derive(Debug)]
pub(crate) struct Layout {
    pub source_vertices: Vec<u32>,
    /// The other way round.
    pub kernel_vertices: Vec<u32>,
    pub blocks: Blocks,
}

impl PartialEq for Topology {
    fn eq(&self, other: &Self) -> bool {
        (&self.name, &self.levels, &self.skin, &self.uvs, &self.colors, &self.polygons)
            == (&other.name, &other.levels, &other.skin, &other.uvs, &other.colors, &other.polygons)
    }
}

impl Topology {
    pub fn new(SkinnedMesh { mesh, skin, .. }: &SkinnedMesh, coarse: impl Iterator<Item = Faces>) -> Self {
        let source = Faces { triangles: mesh.triangles.clone(), pieces: mesh.pieces.clone() };
        let (levels, points): (Vec<_>, _) = (std::iter::once(source).chain(coarse).collect(), &mesh.positions);
        let tree = BoxTree::of_points(points.iter().copied());
        let middles = |corners: &[u32; 3]| {
            let middle = |at: usize| points[corners[at] as usize].midpoint(points[corners[(at + 1) % 3] as usize]);
            [0, 1, 2].map(|at| tree.nearest(middle(at), |vertex| points[vertex]).0 as u32)
        };
        Self {
            middles: levels[1..].iter().map(|faces| faces.triangles.iter().map(middles).collect()).collect(),
            name: mesh.name.clone(),
            uvs: mesh.uvs.clone(),
            colors: mesh.colors.clone(),
            polygons: mesh.polygons.clone(),
            skin: skin.clone(),
            levels,
            layouts: Default::default(),
        }
    }

    /// The same with other weights.
    pub fn weighed(&self, skin: Skin) -> Self {
        let (name, uvs, colors) = (self.name.clone(), self.uvs.clone(), self.colors.clone());
        let (polygons, levels, middles) = (self.polygons.clone(), self.levels.clone(), self.middles.clone());
        Self { name, uvs, colors, polygons, skin, levels, middles, layouts: Default::default() }
    }

    pub fn vertex_count(&self) -> usize {
        self.skin.weights.len() / self.skin.influences.max(1)
    }

    /// For each vertex, the coarsest level that has it.
    pub fn last_levels(&self) -> Vec<u8> {
        let mut last = vec![0; self.vertex_count()];
        for (faces, level) in self.levels.iter().zip(0..) {
            faces.triangles.as_flattened().iter().for_each(|&vertex| last[vertex as usize] = level);
        }
        last
    }

    pub fn layout(&self, level: usize) -> &Layout {
        self.layouts[level].get_or_init(|| {
            let mut used = vec![level == 0; self.vertex_count()];
            self.levels[level].triangles.as_flattened().iter().for_each(|&vertex| used[vertex as usize] = true);
            let source_vertices = kernel_order(&self.skin, (0..used.len() as u32).filter(|&at| used[at as usize]));
            let mut kernel_vertices = vec![UNUSED; used.len()];
            source_vertices.iter().zip(0..).for_each(|(&vertex, at)| kernel_vertices[vertex as usize] = at);
            Layout { blocks: Blocks::new(&self.skin, &source_vertices), source_vertices, kernel_vertices }
        })
    }
}

/// A topology that is stored by the first body of a cast to have it. The others store only where that is.
#[derive(Clone, Debug)]
pub(crate) struct Shared {
    pub topology: Arc<Topology>,
    /// That body's index and its part's.
    pub lender: Option<(usize, usize)>,
}

impl Serialize for Shared {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        (self.lender, self.lender.is_none().then_some(&*self.topology)).serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Shared {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let (lender, topology): (_, Option<Topology>) = Deserialize::deserialize(deserializer)?;
        Ok(Self { topology: Arc::new(topology.unwrap_or_default()), lender })
    }
}
