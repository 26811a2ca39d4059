//! Lets out a loose garment where the body walks through it. A skirt is seldom weighted to the shins that kick it, so
//! it is tried on in a few poses, and wherever skin comes through it takes on that skin's weights and gives it room.

use glam::{Affine3A, Vec3};
use walla_anim::JointId;
use walla_base::math::ease_between;
use walla_geom::Triangles;

use super::binding::{Binding, overlap};
use super::cover::Shell;
use crate::{Part, Skin};

const ROUNDS: usize = 7;
/// Skin that shares this much of its weights with what lies over it cannot come through, and is not watched.
const SNUG: f32 = 0.9;
/// Skin is watched under a garment up to this far out, and should stay this far under it. Metres for an adult.
const FURTHEST: f32 = 0.15;
const ROOM: f32 = 0.006;
/// Nearer than this, what comes through is hidden anyway.
const LOOSE: f32 = 0.02;
/// A garment is loose if it is so over this share of the skin's vertices, of which up to this many are watched.
const LEAST_WATCHED: f32 = 0.004;
const MOST_WATCHED: usize = 800;
/// Skin that comes through by this much has its full say in the weights, of which it changes this share in a round.
/// At 0.8, two legs that want the same cloth tear it open between them.
const SAY: (f32, f32) = (0.03, 0.25);
/// The share of the depth that a round lets a garment out by, and the most that all rounds do.
const LETTING_OUT: (f32, f32) = (0.5, 0.1);
/// A change fades by one metre in this many along the garment, over this many edges at most.
const SPREAD: (f32, usize) = (0.15, 6);
/// Each round's change is averaged with its neighbours' this often.
const SMOOTHINGS: usize = 8;
/// Cloth that is nearer the skin than the first, such as a waistband, stays as it is. From the second it is free.
const FREE: (f32, f32) = (0.01, 0.035);
const MOST_INFLUENCES: usize = 6;

/// A garment on a body, at rest.
pub(super) struct Rehearsal<'a> {
    pub skin: &'a Part,
    pub points: &'a [Vec3],
    pub triangles: &'a [[u32; 3]],
    pub weights: &'a Skin,
    pub binding: &'a Binding<'a>,
    /// The size of the body over an adult's.
    pub size: f32,
}

/// The deepest that skin comes through at one vertex, and the weights of all that does, summed by depth.
#[derive(Clone)]
struct Strain {
    depth: f32,
    weights: Vec<f32>,
}

fn blend(weights: impl Iterator<Item = (JointId, f32)>, pose: &[Affine3A]) -> Affine3A {
    weights.fold(Affine3A::ZERO, |sum, (joint, weight)| Affine3A {
        matrix3: sum.matrix3 + pose[joint.index()].matrix3 * weight,
        translation: sum.translation + pose[joint.index()].translation * weight,
    })
}

fn listed(weights: &[f32]) -> impl Iterator<Item = (JointId, f32)> {
    weights.iter().zip(0..).filter(|own| *own.0 > 0.0).map(|(&weight, joint)| (JointId(joint), weight))
}

impl Rehearsal<'_> {
    /// The vertices of the skin that lie under it and can move against it.
    fn watched(&self, solid: &Triangles) -> Vec<usize> {
        let is_loose = |&at: &usize| {
            let (point, normal) = (self.skin.positions[at], self.skin.normals[at]);
            let hit = solid.bounds().contains(point).then(|| solid.cast(point, normal, FURTHEST * self.size)).flatten();
            hit.is_some_and(|(triangle, gap)| {
                let corners = self.triangles[triangle].map(|corner| corner as usize);
                let shared = corners.map(|corner| overlap((self.skin.weights(), at), (self.weights, corner)));
                let is_over = self.binding.footing(corners[0]).0.dot(normal) > 0.0;
                is_over && gap > LOOSE * self.size && (0.05..SNUG).contains(&(shared.iter().sum::<f32>() / 3.0))
            })
        };
        let all: Vec<_> = (0..self.skin.positions.len()).filter(is_loose).collect();
        let is_worth_it = all.len() as f32 > LEAST_WATCHED * self.skin.positions.len() as f32;
        all.iter().copied().step_by(all.len() / MOST_WATCHED + 1).filter(|_| is_worth_it).collect()
    }

    /// Its new weights and how far each vertex is let out, unless nothing comes through. Each pose has agent_from_rest
    /// for each joint.
    pub fn run(&self, poses: &[Vec<Affine3A>]) -> Option<(Skin, Vec<Vec3>)> {
        let corners = self.triangles.iter().map(|ids| ids.map(|id| self.points[id as usize]));
        let (joints, mut solid) = (poses.first()?.len(), Triangles::new(corners.collect()));
        let watched = Some(self.watched(&solid)).filter(|all| !all.is_empty())?;
        let shell = Shell::new(self.points, (self.triangles, self.weights), self.size);
        let ways: Vec<_> = (0..self.points.len()).map(|vertex| self.binding.footing(vertex).0).collect();
        // Between the legs the skin's way out swings about, and the cloth's own does not.
        let side = ways.iter().zip(&shell.normals).map(|(way, normal)| way.dot(*normal));
        let ways: Vec<_> = side.zip(&shell.normals).map(|(side, normal)| normal * side.signum()).collect();
        let dense = |vertex: usize| {
            let mut all = vec![0.0; joints];
            self.weights.of(vertex).for_each(|(joint, weight)| all[joint.index()] += weight);
            all
        };
        let freedom = |vertex: usize| ease_between(FREE.0, FREE.1, self.binding.distance(vertex) / self.size);
        let freedoms = shell.smoothed((0..ways.len()).map(freedom).collect(), SMOOTHINGS);
        let (mut weights, mut outs): (Vec<_>, _) = ((0..ways.len()).map(dense).collect(), vec![Vec3::ZERO; ways.len()]);
        for round in 0..ROUNDS {
            let mut strains = vec![Strain { depth: 0.0, weights: vec![0.0; joints] }; ways.len()];
            for pose in poses {
                let moved = |(&first, point): (&u32, &Vec3)| {
                    let (at, matrix) = (first as usize, blend(listed(&weights[first as usize]), pose));
                    (matrix.transform_point3(point + outs[at]), matrix.transform_vector3(ways[at]))
                };
                let posed: Vec<_> = shell.firsts.iter().zip(self.points).map(moved).collect();
                solid.move_to(self.triangles.iter().map(|ids| ids.map(|id| posed[id as usize].0)));
                self.strain((&solid, &posed), (&watched, pose), &shell.firsts, &mut strains);
            }
            if strains.iter().all(|strain| strain.depth <= ROOM * self.size) {
                (round > 0).then_some(())?;
                break;
            }
            let (mut changes, mut shifts) = (vec![vec![0.0; joints]; ways.len()], vec![Vec3::ZERO; ways.len()]);
            for (at, strain) in self.spread(strains, &shell).into_iter().enumerate().filter(|own| own.1.depth > 0.0) {
                let (say, whole) =
                    (SAY.1 * (strain.depth / (SAY.0 * self.size)).min(1.0), strain.weights.iter().sum::<f32>());
                changes[at] =
                    weights[at].iter().zip(strain.weights).map(|(own, new)| (new / whole - own) * say).collect();
                shifts[at] = ways[at] * LETTING_OUT.0 * strain.depth;
            }
            let shifts = shell.smoothed(shifts, SMOOTHINGS);
            for joint in (0..joints).filter(|&joint| changes.iter().any(|own| own[joint] != 0.0)) {
                let change = shell.smoothed(changes.iter().map(|own| own[joint]).collect(), SMOOTHINGS);
                for (at, own) in weights.iter_mut().enumerate() {
                    own[joint] = (own[joint] + change[at] * freedoms[at]).max(0.0);
                }
            }
            for (at, (own, out)) in weights.iter_mut().zip(&mut outs).enumerate() {
                let whole: f32 = own.iter().sum();
                own.iter_mut().for_each(|own| *own /= whole);
                *out = (*out + shifts[at] * freedoms[at]).clamp_length_max(LETTING_OUT.1 * self.size);
            }
        }
        let strongest = |&first: &u32| {
            let mut own: Vec<_> = listed(&weights[first as usize]).collect();
            own.sort_by(|a, b| b.1.total_cmp(&a.1));
            own.resize(MOST_INFLUENCES, (JointId(0), 0.0));
            own
        };
        let (joints, weights) = shell.firsts.iter().flat_map(strongest).unzip();
        let offsets = shell.firsts.iter().map(|&first| outs[first as usize]).collect();
        Some((Skin { influences: MOST_INFLUENCES, joints, weights }, offsets))
    }

    /// Adds what comes through in one pose. `posed` has each vertex of the garment and its way out.
    fn strain(
        &self,
        (solid, posed): (&Triangles, &[(Vec3, Vec3)]),
        (watched, pose): (&[usize], &[Affine3A]),
        firsts: &[u32],
        strains: &mut [Strain],
    ) {
        for &vertex in watched {
            let matrix = blend(self.skin.weights().of(vertex), pose);
            let normal = matrix.transform_vector3(self.skin.normals[vertex]).normalize_or_zero();
            let point = matrix.transform_point3(self.skin.positions[vertex]) + normal * ROOM * self.size;
            let Some((triangle, depth)) = solid.cast(point, -normal, FURTHEST * self.size) else { continue };
            let corners = self.triangles[triangle].map(|corner| firsts[corner as usize] as usize);
            if posed[corners[0]].1.dot(normal) > 0.3 && solid.cast(point, normal, 2.0 * FURTHEST * self.size).is_none()
            {
                for corner in corners {
                    strains[corner].depth = strains[corner].depth.max(depth);
                    let own = self.skin.weights().of(vertex);
                    own.for_each(|(joint, weight)| strains[corner].weights[joint.index()] += weight * (depth + 1e-6));
                }
            }
        }
    }

    /// Cloth does not dent: what pulls at one vertex pulls less at those around it, and with the mean of their weights.
    fn spread(&self, mut strains: Vec<Strain>, shell: &Shell) -> Vec<Strain> {
        for _ in 0..SPREAD.1 {
            let pulled = |at: usize| {
                let mut own = strains[at].clone();
                for (next, other) in shell.neighbours[at].iter().map(|&next| (next as usize, &strains[next as usize])) {
                    if other.depth > 0.0 {
                        own.depth = own.depth.max(other.depth - SPREAD.0 * self.points[at].distance(self.points[next]));
                        own.weights.iter_mut().zip(&other.weights).for_each(|(own, other)| *own += 0.3 * other);
                    }
                }
                own
            };
            strains = (0..strains.len()).map(pulled).collect();
        }
        strains
    }
}
