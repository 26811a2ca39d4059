//! From a pose to the goals of a loose thing's nodes, and from its nodes back to joints.

use std::f32::consts::TAU;

use glam::{Affine3A, Mat3A, Quat, Vec3, Vec3A};
use walla_anim::Rigid;
use walla_scene::Lamp;

use super::{Capsule, Contacts, Kind, Loose, Style};

/// How often all nodes are pushed out of all colliders in the last pass.
const PUSHES: usize = 2;
/// That pass leaves this share of a clearance, so that it only takes up what the swinging has not.
const KEPT: f32 = 0.85;

/// One loose thing in one pose, in its wearer's space. Reuse one, and it allocates nothing.
#[derive(Clone, Debug, Default)]
pub struct Hanging {
    /// Each node at rest.
    pub rests: Vec<Vec3A>,
    /// Where skinning puts each.
    pub goals: Vec<Vec3A>,
    /// How far each strays from there, in the space that `turn` turns.
    pub strays: Vec<Vec3A>,
    /// Where each is, once it has been hung.
    pub points: Vec<Vec3A>,
    /// Its colliders.
    pub capsules: Vec<Capsule>,
    /// How its first tied joint has turned from rest.
    pub turn: Quat,
    moves: Vec<(Quat, Affine3A)>,
    turns: Vec<Quat>,
    contacts: Contacts,
}

/// The rotation whose -Y is along a cloth's chain, and whose X is as near as can be to its row.
fn lie(down: Vec3A, across: Vec3A) -> Quat {
    let up = -down.normalize_or(Vec3A::NEG_Y);
    let out = across.cross(up).try_normalize().unwrap_or_else(|| up.any_orthonormal_vector());
    Quat::from_mat3a(&Mat3A::from_cols(up.cross(out), up, out))
}

impl Loose {
    /// From a node's neighbour on one side to that on the other: along its chain, and along its row.
    #[inline]
    pub fn tangents(&self, points: &[Vec3A], row: usize, chain: usize) -> [Vec3A; 2] {
        let (at, chains) = (row * self.chains + chain, self.chains);
        let below = if at + chains < points.len() { at + chains } else { at };
        let before = if chain > 0 { at - 1 } else { at + (chains - 1) * usize::from(self.is_closed) };
        let after = self.beside(row, chain).unwrap_or(at);
        [points[below] - points[at - chains * usize::from(row > 0)], points[after] - points[before]]
    }

    /// Notes how its cloth lies at rest, once its nodes are in their places.
    pub fn settle(&mut self) {
        let rests: Vec<Vec3A> = self.nodes.iter().map(|node| node.rest.into()).collect();
        for at in 0..rests.len() {
            let [down, across] = self.tangents(&rests, at / self.chains, at % self.chains);
            self.nodes[at].unturn = lie(down, across).conjugate();
        }
    }

    /// Sets the goals and the capsules for a pose of agent_from_joint. Nothing strays yet.
    pub fn aim(&self, toward: Option<(&Self, f32)>, (joints, unbind): (&[Rigid], &[Rigid]), into: &mut Hanging) {
        let Hanging { rests, goals, strays, capsules, turn, moves, .. } = into;
        let moved = |joint: walla_anim::JointId| joints[joint.index()] * unbind[joint.index()];
        moves.clear();
        moves.extend(self.tied.iter().map(|&joint| moved(joint)).map(|own| (own.rotation, own.matrix())));
        *turn = moves[0].0;
        rests.clear();
        rests.extend(self.nodes.iter().map(|node| Vec3A::from(node.rest)));
        capsules.clear();
        capsules.extend(self.colliders.iter().map(|collider| collider.placed(moved(collider.joint))));
        if let Some((other, share)) = toward {
            rests.iter_mut().zip(&other.nodes).for_each(|(rest, node)| *rest = rest.lerp(node.rest.into(), share));
            for (capsule, collider) in capsules.iter_mut().zip(&other.colliders) {
                *capsule = capsule.toward(&collider.placed(moved(collider.joint)), share);
            }
        }
        goals.clear();
        goals.extend(self.nodes.iter().zip(&*rests).map(|(node, &rest)| {
            let [a, b, c] = node.ties.map(|(tied, weight)| moves[usize::from(tied)].1.transform_point3a(rest) * weight);
            a + b + c
        }));
        strays.clear();
        strays.resize(goals.len(), Vec3A::ZERO);
    }

    /// Moves its joints to where its nodes are, once those have strayed, been styled, and been pushed out of the body.
    pub fn hang(&self, hanging: &mut Hanging, style: &Style, (joints, unbind): (&mut [Rigid], &[Rigid])) {
        let Hanging { goals, strays, points, turn, .. } = hanging;
        let turn = Mat3A::from_quat(*turn) * style.amount;
        points.clear();
        points.extend(goals.iter().zip(&*strays).map(|(&goal, &stray)| goal + turn * stray));
        self.restyle(hanging, style);
        (0..PUSHES).for_each(|_| self.push_out(&hanging.capsules, KEPT, &mut hanging.points, &mut hanging.contacts));
        if matches!(self.kind, Kind::Hair | Kind::Tail) {
            let Hanging { rests, points, .. } = hanging;
            for (above, at) in (self.chains..points.len()).enumerate() {
                let length = rests[at].distance(rests[above]) * style.scale;
                points[at] = points[above] + (points[at] - points[above]).normalize_or_zero() * length;
            }
        }
        self.find_turns(hanging);
        let (spin, Hanging { rests, points, turns, .. }) = (self.spin(style), hanging);
        let moved = |at: usize| {
            let translation = Vec3::from(points[at] - turns[at] * rests[at]);
            spin.into_iter().fold(Rigid { rotation: turns[at], translation }, |own, spin| own * spin)
        };
        for &(rider, at) in &self.riders {
            let Some(carrier) = self.nodes[at].joint.map(walla_anim::JointId::index) else { continue };
            joints[rider.index()] = moved(at) * (joints[carrier] * unbind[carrier]).inverse() * joints[rider.index()];
        }
        for (at, node) in self.nodes.iter().enumerate() {
            node.joint.into_iter().for_each(|own| joints[own.index()] = moved(at) * unbind[own.index()].inverse());
        }
    }

    /// What turns a flame about its own axis at rest. Each shell goes at a pace of its own.
    fn spin(&self, style: &Style) -> Option<Rigid> {
        (self.kind == Kind::Flame).then(|| {
            let (root, paces) = (self.middle(0), [1.0, -2.0, 3.0]);
            let pace = paces[self.nodes[0].joint.map_or(0, |joint| joint.index()) / self.nodes.len() % paces.len()];
            let axis = (self.middle(self.rows() - 1) - root).normalize_or(Vec3::Y);
            let rotation = Quat::from_axis_angle(axis, TAU * style.spun * pace);
            Rigid { rotation, translation: root - rotation * root }
        })
    }

    fn restyle(&self, Hanging { points, turn, .. }: &mut Hanging, style: &Style) {
        if style.lift == 0.0 && style.twist == 0.0 && style.scale == 1.0 {
            return;
        }
        let (rows, chains) = (self.rows(), self.chains);
        let axis = Vec3A::from(*turn * (self.middle(0) - self.middle(rows - 1)).normalize_or(Vec3::Y));
        let middle = points[..chains].iter().sum::<Vec3A>() / chains as f32;
        // What does not go round its wearer is lifted backward.
        let back = *turn * Vec3A::NEG_Z * if self.is_closed { 1e-3 } else { 0.3 };
        for chain in 0..chains {
            let hinge = Vec3::from((points[chain] - middle + back).cross(axis).normalize_or(Vec3A::X));
            let (mut old, mut new) = (points[chain], points[chain]);
            for row in 1..rows {
                let (point, along) = (&mut points[row * chains + chain], row as f32 / (rows - 1) as f32);
                let lift = Quat::from_axis_angle(hinge, style.lift * (row as f32 / 2.0).min(1.0));
                (new, old) = (new + lift * (*point - old) * style.scale, *point);
                *point = middle + Quat::from_axis_angle(axis.into(), style.twist * along) * (new - middle);
            }
        }
    }

    fn find_turns(&self, Hanging { goals, points, moves, turns, .. }: &mut Hanging) {
        let cells = (0..self.rows()).flat_map(|row| (0..self.chains).map(move |chain| (row, chain)));
        turns.clear();
        if self.kind.is_cloth() {
            return turns.extend(cells.zip(&self.nodes).map(|((row, chain), node)| {
                let [down, across] = self.tangents(points, row, chain);
                lie(down, across) * node.unturn
            }));
        }
        // A strand's bend is carried down it, so that it never flips, however far round it goes.
        for (at, (row, chain)) in cells.enumerate() {
            let span = |all: &[Vec3A]| match all.get(at + self.chains) {
                Some(&below) if self.kind == Kind::Tail => below - all[at],
                _ => self.tangents(all, row, chain)[0],
            };
            let so_far = at.checked_sub(self.chains).map_or(Quat::IDENTITY, |above| turns[above]);
            let [from, to] = [so_far * span(goals), span(points)].map(|way| Vec3::from(way).normalize_or(Vec3::Y));
            turns.push((Quat::from_rotation_arc(from, to) * so_far).normalize());
        }
        turns.iter_mut().zip(&self.nodes).for_each(|(turn, node)| *turn *= moves[usize::from(node.ties[0].0)].0);
    }

    /// The light of a flame that has been hung. It flickers as the flame's tip moves.
    pub fn lamp(&self, Hanging { points, strays, .. }: &Hanging, style: &Style) -> Option<Lamp> {
        (self.kind == Kind::Flame && style.light != Vec3::ZERO).then(|| {
            let (length, tip) = (self.middle(0).distance(self.middle(self.rows() - 1)), strays[strays.len() - 1]);
            let flicker = 1.0 + 0.2 * libm::sinf(5.0 * tip.element_sum() / length.max(1e-3));
            let position = (points.iter().sum::<Vec3A>() / points.len() as f32).into();
            Lamp { position, radius: 0.75 * length * style.scale, light: style.light * flicker }
        })
    }
}

/// Whether a flame's lamp is none of some others. A torch has one light, however many shells.
pub fn is_own_light(lamp: &Lamp, mut others: impl Iterator<Item = Lamp>) -> bool {
    others.all(|other| other.position.distance(lamp.position) > other.radius)
}
