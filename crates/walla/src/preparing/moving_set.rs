//! Makes props of the objects of a set that move.

use glam::DAffine3;
use walla_base::{Diagnostic, Diagnostics, FrameRange, Result};
use walla_scene::{MovingObject, MovingSet, Prop, PropRole, SetRole};
use walla_shot::{MeshPlan, SetPlan, fits_mesh};

/// Objects that move as one.
struct Cluster {
    role: PropRole,
    /// None for an object that changes its shape, which is alone.
    motion: Option<Vec<DAffine3>>,
    objects: Vec<MovingObject>,
}

/// What is rigid is walked round, and what bends is only seen, unless the set's lists say otherwise.
fn role_of(object: &MovingObject, is_rigid: bool, plan: &SetPlan, diagnostics: &mut Diagnostics) -> PropRole {
    match plan.roles.iter().rfind(|(pattern, ..)| fits_mesh(pattern, &object.mesh)) {
        Some((pattern, SetRole::Obstacle, _)) if plan.hazards.contains(pattern) => PropRole::Hazard,
        Some((_, SetRole::Obstacle, _)) => PropRole::Obstacle,
        Some((_, SetRole::Ground, place)) => {
            let warning = Diagnostic::warning(format!("{:?} moves, so it is no ground but scenery", object.mesh.name));
            diagnostics
                .push(warning.at(place.clone()).hint("to ride on it, make it a [[prop]] with role = \"platform\""));
            PropRole::Scenery
        }
        None if is_rigid => PropRole::Obstacle,
        _ => PropRole::Scenery,
    }
}

/// Takes what moves out of a set in Walla's space. Each prop is called after its first object.
pub(crate) fn take_props(
    all: &mut MovingSet,
    plan: &SetPlan,
    shot: FrameRange,
    diagnostics: &mut Diagnostics,
) -> Result<Vec<Prop>> {
    let (mut clusters, samples) = (Vec::<Cluster>::new(), all.samples());
    for object in all.objects.extract_if(.., |object| !object.is_still()) {
        let motion = object.rigid_motion();
        let role = role_of(&object, motion.is_some(), plan, diagnostics);
        let is_alike = |other: &&mut Cluster| {
            other.role == role
                && other.motion.as_ref().zip(motion.as_ref()).is_some_and(|(a, b)| MovingSet::move_alike(a, b))
        };
        match clusters.iter_mut().find(is_alike) {
            Some(cluster) => cluster.objects.push(object),
            None => clusters.push(Cluster { role, motion, objects: vec![object] }),
        }
    }
    if !clusters.is_empty() {
        let span = [0, samples - 1].map(|at| plan.timing.frame((f64::from(all.first_frame) + at as f64) / all.rate));
        // glTF has times, but no frames.
        let is_gltf = |mesh: &MeshPlan| walla_formats::format_of(mesh.source.asset.label().as_ref()).starts_with("gl");
        let is_stated = !plan.mesh.iter().any(is_gltf);
        diagnostics
            .extend(plan.timing.doubts(is_stated.then_some(all.rate), span, shot).map(|it| it.at(plan.place.clone())));
    }
    let prop = |Cluster { role, objects, .. }| {
        let name = objects[0].mesh.name.clone();
        all.of(objects).into_prop((name, role), None, |seconds| plan.timing.frame(seconds))
    };
    clusters.into_iter().map(prop).collect::<Result<_>>().map_err(|error| error.or_at(&plan.place))
}
