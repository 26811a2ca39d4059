//! Makes joints of placed bones: each hangs from the bone that it is most nearly hinged to, at that hinge.

use std::collections::BTreeSet;

use glam::{DMat3, DVec3, Vec3};
use walla_anim::{Joint, JointId, Rigid, Skeleton};
use walla_base::Result;

use crate::Surface;
use crate::solver::Solution;

/// How hard a hinge is drawn to where two bones' skins meet, against how far it comes apart. It settles where a joint
/// lies along its axis.
const TETHER: f64 = 0.003;
/// Hinges are found from at most this many poses.
const GLANCES: usize = 200;

/// The sum of each bone's squared weights, and the mean of its points by those.
pub(crate) fn centres(surface: &Surface, solution: &Solution) -> Vec<(f64, Vec3)> {
    let mut sums = vec![(0.0, DVec3::ZERO); solution.moves[0].len()];
    for (point, blend) in surface.rest.iter().zip(&solution.weights) {
        for (bone, square) in blend.iter().map(|(bone, weight)| (bone, f64::from(weight * weight))) {
            sums[bone] = (sums[bone].0 + square, sums[bone].1 + point.as_dvec3() * square);
        }
    }
    sums.into_iter().map(|(mass, sum)| (mass, (sum / mass.max(1e-30)).as_vec3())).collect()
}

/// The point that two bones keep nearest together, and the mean square of how far it parts.
fn hinge(solution: &Solution, [one, other]: [usize; 2], near: DVec3) -> (f64, Vec3) {
    let poses = solution.moves.iter().step_by(solution.moves.len().div_ceil(GLANCES));
    let (mut square, mut pull, mut apart, share) = (DMat3::ZERO, DVec3::ZERO, 0.0, 1.0 / poses.len() as f64);
    for moves in poses {
        let [a, b] = [one, other].map(|bone| moves[bone].matrix().as_daffine3());
        let (axes, gap) = (a.matrix3 - b.matrix3, a.transform_point3(near) - b.transform_point3(near));
        square += axes.transpose() * axes * share;
        (pull, apart) = (pull + axes.transpose() * gap * share, apart + gap.length_squared() * share);
    }
    let tether = TETHER * (square.x_axis.x + square.y_axis.y + square.z_axis.z) + 1e-5;
    let step = -((square + DMat3::IDENTITY * tether).inverse() * pull);
    (apart + step.dot(pull), (near + step).as_vec3())
}

/// Adds the placed bones that have any weight to a skeleton, parents first, and renumbers the solution to suit. `parent`
/// says what they all hang from, at their own centres, if that is not to be found.
pub(crate) fn add_joints(
    skeleton: &Skeleton,
    (surface, solution): (&Surface, &mut Solution),
    (word, parent): (&str, Option<JointId>),
) -> Result<Skeleton> {
    let (centres, mut rest) = (centres(surface, solution), skeleton.rest_model());
    let (mut joints, mut order) = (skeleton.joints().to_vec(), Vec::from_iter(0..skeleton.len()));
    let mut left: Vec<_> = (skeleton.len()..centres.len()).filter(|&bone| centres[bone].0 > 0.0).collect();
    let mut touching = BTreeSet::new();
    for &[a, b] in surface.edges.iter().filter(|_| !left.is_empty() && parent.is_none()) {
        let [a, b] = [a, b].map(|point| &solution.weights[point as usize]);
        touching.extend(
            [(a, b), (b, a)].into_iter().flat_map(|(own, other)| other.iter().map(|it| [own.heaviest(), it.0])),
        );
    }
    let link = |bone: usize, above: usize| {
        let middle = centres[bone].1.midpoint(if centres[above].0 > 0.0 { centres[above].1 } else { centres[bone].1 });
        let apart = f64::from(centres[bone].1.distance_squared(centres[above].1));
        if touching.contains(&[bone, above]) || touching.contains(&[above, bone]) {
            let (parting, pivot) = hinge(solution, [bone, above], middle.as_dvec3());
            return (parting + 0.01 * apart, pivot);
        }
        (1e3 * (f64::from(surface.size).powi(2) + apart) / f64::from(centres[above].0 > 0.0), centres[bone].1)
    };
    // Prim's spanning tree. Each bone has its cheapest link so far: the cost, the pivot and the parent.
    let away =
        |bone: usize| f64::from(centres[bone].1.distance(surface.centre) / surface.size + 0.2) / centres[bone].0.sqrt();
    let mut links: Vec<_> = (0..centres.len()).map(|bone| (1e30 * away(bone), centres[bone].1, parent)).collect();
    let (mut offered, mut numbers) = (0, 1..);
    while !left.is_empty() {
        for above in (offered..order.len()).filter(|_| parent.is_none()) {
            for &bone in &left {
                let (cost, pivot) = link(bone, order[above]);
                if cost < links[bone].0 || links[bone].2.is_none() {
                    links[bone] = (cost, pivot, Some(JointId(above as u16)));
                }
            }
        }
        offered = order.len();
        let next = (0..left.len()).min_by(|&a, &b| links[left[a]].0.total_cmp(&links[left[b]].0)).unwrap_or(0);
        let (_, pivot, parent) = links[left[next]];
        let above = parent.map_or(Rigid::IDENTITY, |parent| rest[parent.index()]);
        let mut names = numbers.by_ref().map(|number| format!("{word}_{number:02}"));
        let name = names.find(|name| joints.iter().all(|joint| joint.name != *name)).unwrap_or_default();
        rest.push(Rigid::from_translation(pivot));
        joints.push(Joint { name, parent, rest: above.inverse() * Rigid::from_translation(pivot), tip: None });
        order.push(left.remove(next));
    }
    let mut places = vec![0; centres.len()];
    order.iter().enumerate().for_each(|(place, &bone)| places[bone] = place);
    solution.weights.iter_mut().for_each(|blend| *blend = blend.iter().map(|own| (places[own.0], own.1)).collect());
    solution.moves.iter_mut().for_each(|moves| *moves = order.iter().map(|&bone| moves[bone]).collect());
    Skeleton::new(joints)
}
