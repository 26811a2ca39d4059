//! Gives a dressed cast the chains that its plans ask for.

use std::collections::BTreeMap;

use glam::{Quat, Vec3};
use walla_anim::JointId;
use walla_base::math::ease_between;
use walla_base::{Diagnostic, Diagnostics, Result, matches};
use walla_crowd::{Cast, Kind, Loose, LoosePlan, Member, Node};
use walla_geom::{Material, Mesh};
use walla_rig::{Body, Skin};

use crate::limbs::Limbs;
use crate::pattern::{Pattern, Piece};

/// Hair that hangs less far than this share of a body's height stays as it is.
const SHORTEST_HAIR: f32 = 0.028;
/// The most joints that move a vertex of what is loose.
const INFLUENCES: usize = 6;

/// The pieces of a mesh that a plan names: its materials of those names, or else all of it. A flame has a piece for
/// each material.
pub(crate) fn pieces<'a>(mesh: &'a Mesh, materials: &[Material], plan: &LoosePlan) -> Vec<Piece<'a>> {
    let is_named = |name: &str| plan.names.iter().any(|pattern| matches(pattern, name));
    let mut named: Vec<_> = mesh.pieces.iter().filter(|own| is_named(&materials[own.material as usize].name)).collect();
    named.extend(mesh.pieces.iter().take(if named.is_empty() && is_named(&mesh.name) { usize::MAX } else { 0 }));
    let piece = |runs: &[&walla_geom::MeshPiece]| {
        let triangles: Vec<_> =
            runs.iter().flat_map(|run| run.triangles.clone()).map(|at| mesh.triangles[at as usize]).collect();
        let mut is_of = vec![false; mesh.positions.len()];
        triangles.as_flattened().iter().for_each(|&at| is_of[at as usize] = true);
        Piece { points: &mesh.positions, triangles, is_of }
    };
    let all = named.chunk_by(|a, b| plan.kind != Kind::Flame || a.material == b.material).map(piece);
    all.filter(|piece| !piece.triangles.is_empty()).collect()
}

/// The chains of a flag or a flame, which need no body. `holder` is the rest of its mesh.
pub(crate) fn flying(piece: &Piece, plan: &LoosePlan, holder: &[[Vec3; 3]]) -> Option<Pattern> {
    if plan.kind == Kind::Flag {
        return piece.flat(plan.grid, plan.edge, holder);
    }
    let (middle, handle) = (piece.middle(), walla_geom::Aabb::around(holder.as_flattened().iter().copied()));
    let away = if handle.is_empty() { Vec3::Y } else { (middle - handle.centre()).normalize_or(Vec3::Y) };
    let axis = plan.edge.map_or(away, |edge| -edge);
    let [start, end] = piece.extent(axis);
    piece.round(plan.grid, middle + axis * start, axis, 0.06 * (end - start))
}

/// The triangles of a mesh that are in none of some pieces.
pub(crate) fn holder(mesh: &Mesh, pieces: &[Piece]) -> Vec<[Vec3; 3]> {
    let is_free = |corners: &&[u32; 3]| corners.iter().any(|&at| pieces.iter().all(|own| !own.is_of[at as usize]));
    mesh.triangles.iter().filter(is_free).map(|corners| corners.map(|at| mesh.positions[at as usize])).collect()
}

/// Chains that are tied to one joint and keep out of nothing.
pub(crate) fn bare((plan, kind): (usize, Kind), pattern: &Pattern, rests: &[Vec3], first_joint: usize) -> Loose {
    let node = |(at, &rest): (usize, &Vec3)| {
        let joint = Some(JointId((first_joint + at) as u16));
        Node { rest, ties: [(0, 1.0), (0, 0.0), (0, 0.0)], joint, unturn: Quat::IDENTITY }
    };
    let (nodes, (colliders, clearances, riders, baked)) =
        (rests.iter().enumerate().map(node).collect(), Default::default());
    let (part, tied, &Pattern { chains, is_closed, .. }) = (None, vec![JointId(0)], pattern);
    let mut loose =
        Loose { plan, kind, part, tied, chains, is_closed, nodes, colliders, clearances, riders, baked, reach: 0.0 };
    loose.settle();
    loose
}

/// The level down to which most of the garments that are worn over a part cover it. What swung there would show through them.
fn hems(body: &Body, part: usize) -> f32 {
    let (own, mesh) = (&body.parts()[part], body.parts()[part].source());
    let hem = |over: usize| {
        let covered = mesh.corners().zip(own.hidden(0, &[over])).filter(|own| own.1);
        covered.flat_map(|own| own.0).map(|point| point.y).reduce(f32::min)
    };
    let all = own.coverers(&(0..body.parts().len()).collect::<Vec<_>>()).into_iter().filter_map(hem);
    walla_base::series::quantile(all, 0.5).map_or(f32::MAX, |y| y - 0.01)
}

fn on_body(
    piece: &mut Piece,
    plan: &LoosePlan,
    (member, part, skin): (&Member, usize, &Skin),
    limbs: &Limbs,
) -> Option<Pattern> {
    let (fit, place) = (&member.fit, |joint: JointId| limbs.places[joint.index()]);
    let level = |usual: f32| plan.from.map_or(usual, |share| share * member.height);
    let sleeves: Vec<_> = fit.arms.iter().map(|arm| arm.joints[usize::from(plan.kind == Kind::Cape)]).collect();
    let in_arm = limbs.owners(&sleeves);
    piece.is_of.iter_mut().enumerate().for_each(|(at, own)| *own &= in_arm[skin.heaviest(at).index()].is_none());
    piece.triangles.retain(|corners| corners.iter().all(|&at| piece.is_of[at as usize]));
    let hips = fit.legs.iter().map(|leg| place(leg.thigh)).sum::<Vec3>() / fit.legs.len().max(1) as f32;
    let (top, neck) = (piece.middle().y + piece.extent(Vec3::Y)[1], fit.neck.first().map_or(hips, |&own| place(own)));
    let round = |y: f32| piece.round(plan.grid, hips.with_y(y.min(top)), Vec3::NEG_Y, 0.0);
    match plan.kind {
        Kind::Skirt => {
            round(level(hems(&member.body, part).max(hips.y - 0.02 * member.height).min(hips.y + 0.08 * member.height)))
        }
        Kind::Cape => round(level(neck.y - 0.05 * member.height)),
        _ => {
            let ears = fit.neck.last().filter(|_| fit.creature.is_none());
            let top = level(ears.map_or(f32::MAX, |&head| place(head).y + 0.01 * member.height));
            piece.strands(plan.grid, top, SHORTEST_HAIR * member.height)
        }
    }
}

/// Ties each node as the mesh near it is skinned.
fn tie(loose: &mut Loose, piece: &Piece, (skin, rests): (&Skin, &[Vec3])) {
    let (indices, tree) = piece.tree();
    let mut tied: Vec<JointId> = Vec::new();
    for (node, &rest) in loose.nodes.iter_mut().zip(rests) {
        let (mut pulls, place) = (BTreeMap::<JointId, f32>::new(), |at: usize| piece.points[indices[at]]);
        let reach = (1.5 * tree.nearest(rest, place).1 + 0.03).powi(2);
        tree.near(rest, reach, |at| {
            let pull = (1.0 - place(at).distance_squared(rest) / reach).max(0.0);
            skin.of(indices[at]).for_each(|(joint, weight)| *pulls.entry(joint).or_default() += pull * weight);
            reach
        });
        let mut pulls: Vec<_> = pulls.into_iter().collect();
        pulls.sort_by(|a, b| b.1.total_cmp(&a.1));
        let sum: f32 = pulls.iter().take(node.ties.len()).map(|own| own.1).sum();
        for (tie, (joint, pull)) in node.ties.iter_mut().zip(pulls) {
            tied.extend((!tied.contains(&joint) && tied.len() <= u8::MAX.into()).then_some(joint));
            *tie = (tied.iter().position(|&own| own == joint).unwrap_or(0) as u8, pull / sum);
        }
    }
    loose.tied = tied;
}

/// A node keeps only as far from a collider as it rests, so that nothing puffs out as it starts to swing. Only a skirt
/// takes its whole clearance, under the hips, where no top is worn over it.
fn keep_clear(loose: &mut Loose, (member, limbs): (&Member, &Limbs), clearance: f32, depths: &[f32]) {
    let hips = member.fit.legs.first().map_or(0.0, |leg| limbs.places[leg.thigh.index()].y);
    loose.colliders = limbs.colliders(loose.kind);
    for capsule in loose.colliders.iter().map(|collider| collider.placed(walla_anim::Rigid::IDENTITY)) {
        loose.clearances.extend(loose.nodes.iter().zip(depths).map(|(node, depth)| {
            let (wanted, under) = (clearance + depth.min(2.0 * clearance), (hips - node.rest.y) / member.height);
            let resting = wanted.min(capsule.distance(node.rest.into()));
            resting + (wanted - resting) * ease_between(0.02, 0.08, under) * f32::from(loose.kind == Kind::Skirt)
        }));
    }
}

fn reweighed(skin: &Skin, pattern: &Pattern, first_joint: usize) -> Skin {
    let vertex = |(at, nodes): (usize, &Vec<(usize, f32)>)| {
        let left = 1.0 - nodes.iter().map(|own| own.1).sum::<f32>();
        let kept = skin.of(at).map(|(joint, weight)| (joint, weight * left)).filter(|own| own.1 > 1e-4);
        let mut all: Vec<_> =
            nodes.iter().map(|own| (JointId((first_joint + own.0) as u16), own.1)).chain(kept).collect();
        all.sort_by(|a, b| b.1.total_cmp(&a.1));
        all.truncate(INFLUENCES.max(skin.influences));
        let sum: f32 = all.iter().map(|own| own.1).sum();
        all.into_iter().map(|(joint, weight)| (joint, weight / sum)).collect()
    };
    Skin::of_lists(pattern.weights.iter().enumerate().map(vertex).collect())
}

/// The body's own joints from one on, with a node for the tip of its skin.
fn tail(member: &Member, (index, plan): (usize, &LoosePlan), first: JointId, limbs: &Limbs) -> Loose {
    let skeleton = &member.body.skeleton;
    let is_own = |joint: &JointId| joint.index() < member.own_joints();
    let next = |&joint: &JointId| skeleton.children(joint).find(is_own);
    let joints: Vec<_> = std::iter::successors(Some(first), next).take(usize::from(u8::MAX)).collect();
    let mut rests: Vec<_> = joints.iter().map(|joint| limbs.places[joint.index()]).collect();
    let (last, end) = (joints[joints.len() - 1], rests[rests.len() - 1]);
    let tip = limbs.skin_of(last, &[]).into_iter().max_by(|a, b| a.distance(end).total_cmp(&b.distance(end)));
    rests.push(tip.unwrap_or(end - Vec3::Y * 0.05 * member.height));
    let (depths, nodes, weights) = (vec![0.0; rests.len()], Vec::new(), Vec::new());
    let pattern = Pattern { chains: 1, is_closed: false, nodes, depths, weights };
    let mut loose = bare((index, Kind::Tail), &pattern, &rests, 0);
    for (at, node) in loose.nodes.iter_mut().enumerate() {
        (node.joint, node.ties[0].0) = (joints.get(at).copied(), at.min(joints.len() - 1) as u8);
    }
    let owners = limbs.owners(&joints);
    let others = skeleton.ids().filter(|joint| is_own(joint) && !joints.contains(joint));
    loose.riders = others.filter_map(|joint| Some((joint, owners[joint.index()]?))).collect();
    loose.tied = joints;
    keep_clear(&mut loose, (member, limbs), plan.clearance, &pattern.depths);
    loose
}

/// Rigs one part on the body that holds its topology, and on all that borrow it, which then have the same joints. Says whether it had anything loose.
fn rig_part(
    members: &mut [Member],
    (holder_at, part): (usize, usize),
    (index, plan): (usize, &LoosePlan),
) -> Result<bool> {
    let mesh = members[holder_at].body.parts()[part].source();
    let all = pieces(&mesh, &members[holder_at].body.materials, plan);
    let (rest_of_mesh, mut is_any) = (if all.is_empty() { Vec::new() } else { holder(&mesh, &all) }, false);
    let mut skin = members[holder_at].body.parts()[part].weights().clone();
    for mut piece in all {
        let head = &members[holder_at];
        let pattern = match plan.kind.flies() {
            true => flying(&piece, plan, &rest_of_mesh),
            false => on_body(&mut piece, plan, (head, part, &skin), &Limbs::new(head, |_| false)),
        };
        let Some(pattern) = pattern else { continue };
        let (first_joint, old) = (head.body.skeleton.len(), skin.clone());
        (skin, is_any) = (reweighed(&old, &pattern, first_joint), true);
        for (at, member) in members.iter_mut().enumerate() {
            let shares = |own: &usize| member.body.parts()[*own].lender().unwrap_or((at, *own)) == (holder_at, part);
            let Some(own) = (0..member.body.parts().len()).find(shares) else { continue };
            if member.body.skeleton.len() != first_joint {
                let error = Diagnostic::error(format!(
                    "{} shares {:?} with a body of other joints",
                    member.body.name, mesh.name
                ));
                return Err(error.hint("give those bodies casts of their own").into());
            }
            let rests = pattern.carried(&piece, member.body.parts()[own].positions());
            let mut loose = Loose { part: Some(own), ..bare((index, plan.kind), &pattern, &rests, first_joint) };
            tie(&mut loose, &piece, (&old, &pattern.nodes));
            let is_whole = rest_of_mesh.is_empty();
            let limbs = Limbs::new(member, |other| other != own || !is_whole);
            keep_clear(&mut loose, (member, &limbs), plan.clearance, &pattern.depths);
            let joint = |(at, node): (usize, &Node)| {
                let (chain, row, root) =
                    (at % loose.chains, at / loose.chains, loose.tied[usize::from(node.ties[0].0)]);
                let parent = at.checked_sub(loose.chains).and_then(|above| loose.nodes[above].joint).unwrap_or(root);
                (format!("loose{}_{}_{chain}_{row}", member.loose.len(), mesh.name), parent, node.rest)
            };
            member.add_loose_joints(loose.nodes.iter().enumerate().map(joint).collect())?;
            member.body.reweigh(own, &skin);
            let level = loose.middle(2).y.midpoint(loose.middle(3.min(loose.rows() - 1)).y);
            member.body.uncover(own, |point| point.y < level && !plan.kind.flies());
            member.loose.push(loose);
        }
    }
    Ok(is_any)
}

/// Gives each body of a cast its chains.
pub fn rig(cast: &mut Cast, plans: &[LoosePlan], diagnostics: &mut Diagnostics) -> Result<()> {
    let mut are_used = vec![false; plans.len()];
    let parts = |(at, member): (usize, &Member)| {
        let holder = move |(own, part): (usize, &walla_rig::Part)| part.lender().unwrap_or((at, own));
        member.body.parts().iter().enumerate().map(holder).collect::<Vec<_>>()
    };
    let mut sharers = BTreeMap::<(usize, usize), usize>::new();
    cast.members.iter().enumerate().flat_map(parts).for_each(|part| *sharers.entry(part).or_default() += 1);
    // A part's weights number its joints, so those that most bodies share get theirs first.
    let mut held: Vec<_> = sharers.keys().copied().collect();
    held.sort_by_key(|part| std::cmp::Reverse(sharers[part]));
    for part in held {
        for (index, plan) in plans.iter().enumerate().filter(|own| own.1.kind != Kind::Tail) {
            let is_rigged = rig_part(&mut cast.members, part, (index, plan));
            are_used[index] |= is_rigged.map_err(|error| error.or_at(&plan.place))?;
        }
    }
    for (index, plan) in plans.iter().enumerate().filter(|own| own.1.kind == Kind::Tail) {
        for member in &mut cast.members {
            let (limbs, firsts) = (Limbs::new(member, |_| true), plan.names.iter().filter_map(|it| member.joint(it)));
            let tails: Vec<_> = firsts.map(|first| tail(member, (index, plan), first, &limbs)).collect();
            are_used[index] |= !tails.is_empty();
            member.loose.extend(tails);
        }
    }
    let unused = plans.iter().zip(are_used).filter(|own| !own.1);
    diagnostics.extend(unused.map(|own| nothing_loose(own.0, cast.members.iter().map(|member| &member.body))));
    let linked = Body::link(&mut cast.members.iter_mut().map(|member| &mut member.body).collect::<Vec<_>>());
    linked.ok_or_else(|| Diagnostic::error("a part has no topology"))?;
    diagnostics.stop_on_errors()
}

fn nothing_loose<'a>(plan: &LoosePlan, mut bodies: impl Iterator<Item = &'a Body>) -> Diagnostic {
    let names = bodies.next().into_iter().flat_map(|body| match plan.kind {
        Kind::Tail => body.skeleton.joints().iter().map(|joint| joint.name.as_str()).collect::<Vec<_>>(),
        _ => body.parts().iter().map(|part| part.name()).chain(body.materials.iter().map(|own| &*own.name)).collect(),
    });
    unmatched(plan, names.collect())
}

/// The error for a plan that makes no chains of things with these names.
pub(crate) fn unmatched(plan: &LoosePlan, names: Vec<&str>) -> Diagnostic {
    let what = if plan.kind == Kind::Tail { "joint" } else { "mesh or material" };
    let near = plan.names.iter().find_map(|own| walla_base::nearest_name(own, names.iter().copied()));
    let hint = match near {
        Some(near) if plan.names.iter().any(|own| own == near) => {
            format!("too little of {near:?} hangs: see `from` and `edge`")
        }
        Some(near) => format!("did you mean {near:?}?"),
        None => "`walla inspect FILE` lists a file's names".to_owned(),
    };
    Diagnostic::error(format!("no {what} among {:?} can hang loose", plan.names)).at(plan.place.clone()).hint(hint)
}
