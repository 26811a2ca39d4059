//! Skinning, a vertex to each SIMD lane.
//!
//! Vertices are sorted by their joints and cut into blocks. A block lists each joint that any of its vertices uses,
//! with a weight for every lane, so a matrix is only ever broadcast, never gathered, and a vertex may have any number
//! of influences.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch};
use glam::{Affine3A, Vec3};
use walla_anim::JointId;

use crate::{Dual, Skin, dual};

/// Vertices in a block: the widest vector's lanes.
pub(crate) const LANES: usize = 16;
const HALF: usize = LANES / 2;

/// One number for each vertex of a block.
#[derive(Clone, Copy, Debug, Default)]
#[repr(align(64))]
pub(crate) struct Lanes([f32; LANES]);

impl Lanes {
    #[inline(always)]
    pub fn load<S: Simd>(&self, simd: S, lane: usize) -> S::f32s {
        S::f32s::from_slice(simd, &self.0[lane..lane + S::f32s::LEN])
    }
}

/// agent_from_rest for each joint, in the form that says how joints are blended.
#[derive(Clone, Copy)]
pub enum Joints<'a> {
    /// As matrices.
    Linear(&'a [Affine3A]),
    /// As dual quaternions.
    Dual(&'a [Dual]),
}

/// A shape in blocks, which the kernel reads fastest.
#[derive(Clone, Debug, Default)]
pub(crate) struct Rest {
    positions: Vec<[Lanes; 3]>,
    normals: Vec<[Lanes; 3]>,
}

impl Rest {
    /// Both are in kernel order.
    pub fn new(positions: &[Vec3], normals: &[Vec3]) -> Self {
        let [positions, normals] = [positions, normals].map(|all| all.chunks(LANES).map(to_lanes).collect());
        Self { positions, normals }
    }

    pub fn copy_to(&self, output: &mut Output) {
        for (list, blocks) in
            [(Some(&mut *output.points), &self.positions), (output.normals.as_deref_mut(), &self.normals)]
        {
            for (vectors, [x, y, z]) in list.unwrap_or_default().as_chunks_mut::<LANES>().0.iter_mut().zip(blocks) {
                *vectors = std::array::from_fn(|lane| Vec3::new(x.0[lane], y.0[lane], z.0[lane]));
            }
        }
    }
}

/// Where results go. Each list has room for a whole last block.
pub(crate) struct Output<'a> {
    pub points: &'a mut [Vec3],
    pub normals: Option<&'a mut [Vec3]>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Blocks {
    /// Each block's run of `joints` and `weights` has those that only its first half uses, then those that both do,
    /// then the rest, so a narrower vector skips joints that it has no use for. These are where the three end.
    ends: Vec<[u32; 3]>,
    joints: Vec<JointId>,
    weights: Vec<Lanes>,
}

/// The vertices, with those that have the same joints side by side.
pub(crate) fn kernel_order(skin: &Skin, vertices: impl Iterator<Item = u32>) -> Vec<u32> {
    let key = |vertex: u32| {
        let mut least = [u16::MAX; 7];
        for (joint, _) in skin.of(vertex as usize) {
            least[6] = joint.0;
            least.sort_unstable();
        }
        least[..6].iter().fold(0, |key, &joint| key << 16 | u128::from(joint)) << 32 | u128::from(vertex)
    };
    let mut keys: Vec<u128> = vertices.map(key).collect();
    keys.sort_unstable();
    keys.into_iter().map(|key| key as u32).collect()
}

impl Blocks {
    /// `source_vertices` leads from kernel order to `skin`.
    pub fn new(skin: &Skin, source_vertices: &[u32]) -> Self {
        let mut blocks = Self::default();
        for vertices in source_vertices.chunks(LANES) {
            let mut run: Vec<(JointId, Lanes)> = Vec::new();
            for (lane, &vertex) in vertices.iter().enumerate() {
                for (joint, weight) in skin.of(vertex as usize) {
                    let at = run.iter().position(|known| known.0 == joint).unwrap_or(run.len());
                    if at == run.len() {
                        run.push((joint, Lanes::default()));
                    }
                    run[at].1.0[lane] = weight;
                }
            }
            let halves = |Lanes(all): &Lanes| [0, HALF].map(|first| all[first..][..HALF].iter().any(|&one| one != 0.0));
            blocks.ends.push([[true, false], [true, true], [false, true]].map(|wanted| {
                for &(joint, weights) in run.iter().filter(|(_, weights)| halves(weights) == wanted) {
                    blocks.joints.push(joint);
                    blocks.weights.push(weights);
                }
                blocks.joints.len() as u32
            }));
        }
        blocks
    }

    /// Skins `rest`, or with none, what `output` already holds.
    pub fn skin(&self, level: Level, joints: Joints, rest: Option<&Rest>, output: Output) {
        // A branch in the loop would cost a third of its speed, so each case has a loop of its own.
        match (joints, rest) {
            (Joints::Linear(matrices), Some(rest)) => {
                self.skin_as::<false, false>(level, (matrices, &[]), rest, output)
            }
            (Joints::Linear(matrices), None) => {
                self.skin_as::<false, true>(level, (matrices, &[]), &Rest::default(), output)
            }
            (Joints::Dual(duals), Some(rest)) => self.skin_as::<true, false>(level, (&[], duals), rest, output),
            (Joints::Dual(duals), None) => self.skin_as::<true, true>(level, (&[], duals), &Rest::default(), output),
        }
    }

    fn skin_as<const DUAL: bool, const IN_PLACE: bool>(
        &self,
        level: Level,
        pose: (&[Affine3A], &[Dual]),
        rest: &Rest,
        output: Output,
    ) {
        let Output { points, normals } = output;
        match normals {
            Some(normals) => {
                dispatch!(level, simd => self.run::<_, true, DUAL, IN_PLACE>(simd, pose, rest, points, normals))
            }
            None => dispatch!(level, simd => self.run::<_, false, DUAL, IN_PLACE>(simd, pose, rest, points, &mut [])),
        }
    }

    #[inline(always)]
    fn run<S: Simd, const NORMALS: bool, const DUAL: bool, const IN_PLACE: bool>(
        &self,
        simd: S,
        (matrices, duals): (&[Affine3A], &[Dual]),
        rest: &Rest,
        points: &mut [Vec3],
        normals: &mut [Vec3],
    ) {
        let width = S::f32s::LEN;
        let mut start = 0;
        for (block, ends) in self.ends.iter().enumerate() {
            let [first_only, both, end] = ends.map(|end| end as usize);
            for lane in (0..LANES / width).map(|part| part * width) {
                let used = if lane < HALF { start } else { first_only }..if lane + width > HALF { end } else { both };
                let (joints, weights) = (&self.joints[used.clone()], &self.weights[used]);
                let matrix = if DUAL {
                    dual::blend(simd, duals, joints, weights, lane)
                } else {
                    blend(simd, matrices, joints, weights, lane)
                };
                let first = block * LANES + lane;
                let output = &mut points[first..first + width];
                let point = if IN_PLACE { gather(simd, output) } else { load(simd, &rest.positions[block], lane) };
                scatter::<S>(apply::<S>(&matrix, point, matrix[3]), output);
                if NORMALS {
                    let output = &mut normals[first..first + width];
                    let normal = if IN_PLACE { gather(simd, output) } else { load(simd, &rest.normals[block], lane) };
                    let [x, y, z] = apply::<S>(&matrix, normal, [S::f32s::splat(simd, 0.0); 3]);
                    // The floor keeps a normal that has collapsed to nothing from becoming NaN.
                    let squared = x.mul_add(x, y.mul_add(y, z.mul_add(z, 1e-30)));
                    let scale = S::f32s::splat(simd, 1.0) / squared.sqrt();
                    scatter::<S>([x * scale, y * scale, z * scale], output);
                }
            }
            start = end;
        }
    }
}

pub(crate) type Vectors<S> = [<S as Simd>::f32s; 3];

fn to_lanes(vectors: &[Vec3]) -> [Lanes; 3] {
    [0, 1, 2].map(|axis| Lanes(std::array::from_fn(|lane| vectors.get(lane).map_or(0.0, |vector| vector[axis]))))
}

/// The columns of each lane's weighted sum of matrices.
#[inline(always)]
fn blend<S: Simd>(
    simd: S,
    matrices: &[Affine3A],
    joints: &[JointId],
    weights: &[Lanes],
    lane: usize,
) -> [Vectors<S>; 4] {
    let mut sum = [[S::f32s::splat(simd, 0.0); 3]; 4];
    for (joint, weights) in joints.iter().zip(weights) {
        let weight = weights.load(simd, lane);
        let Affine3A { matrix3, translation } = &matrices[joint.index()];
        for (sum, column) in sum.iter_mut().zip([&matrix3.x_axis, &matrix3.y_axis, &matrix3.z_axis, translation]) {
            for (sum, &entry) in sum.iter_mut().zip(AsRef::<[f32; 3]>::as_ref(column)) {
                *sum = weight.mul_add(entry, *sum);
            }
        }
    }
    sum
}

#[inline(always)]
fn apply<S: Simd>(matrix: &[Vectors<S>; 4], vector: Vectors<S>, mut sum: Vectors<S>) -> Vectors<S> {
    for (column, along) in matrix.iter().zip(vector) {
        for (sum, &entry) in sum.iter_mut().zip(column) {
            *sum = along.mul_add(entry, *sum);
        }
    }
    sum
}

#[inline(always)]
fn load<S: Simd>(simd: S, [x, y, z]: &[Lanes; 3], lane: usize) -> Vectors<S> {
    [x.load(simd, lane), y.load(simd, lane), z.load(simd, lane)]
}

#[inline(always)]
fn gather<S: Simd>(simd: S, vectors: &[Vec3]) -> Vectors<S> {
    let mut axes = [S::f32s::splat(simd, 0.0); 3];
    for (lane, vector) in vectors.iter().enumerate() {
        (axes[0][lane], axes[1][lane], axes[2][lane]) = (vector.x, vector.y, vector.z);
    }
    axes
}

#[inline(always)]
fn scatter<S: Simd>([x, y, z]: Vectors<S>, output: &mut [Vec3]) {
    for (lane, vector) in output.iter_mut().enumerate() {
        *vector = Vec3::new(x[lane], y[lane], z[lane]);
    }
}
