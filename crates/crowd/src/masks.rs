//! The joints that a gesture plays on.

use walla_anim::{Driver, JointId, Motion};

use crate::{Cast, Member};

/// What can be named beside a joint.
pub const BODY_PARTS: [&str; 6] = ["upper_body", "arms", "left_arm", "right_arm", "head", "face"];

/// What keys can be put on as well. Gestures cannot, since the legs go by their footfalls.
pub const LEG_PARTS: [&str; 3] = ["legs", "left_leg", "right_leg"];

/// The joints of a body that make up a part of it, or a joint and all that the fit hangs from it.
pub fn body_mask(member: &Member, part: &str) -> Vec<JointId> {
    let mut all = roots(member, part);
    for link in &member.fit.links {
        all.extend(link.anchor.filter(|on| all.contains(on) && !all.contains(&link.joint)).map(|_| link.joint));
    }
    all
}

/// The joints of a cast's motion skeleton that turn a part of its bodies, or a joint and all that hangs from it.
/// Empty if no body has that.
pub fn joint_mask(cast: &Cast, part: &str) -> Vec<JointId> {
    let driving = |member: &Member| -> Vec<JointId> {
        let (roots, skeleton) = (roots(member, part), &member.body.skeleton);
        let links =
            member.fit.links.iter().filter(|link| skeleton.lineage(link.joint).any(|above| roots.contains(&above)));
        links.filter_map(|link| if let Driver::Copy(source) = link.driver { Some(source) } else { None }).collect()
    };
    let mut mask: Vec<_> = cast.members.iter().flat_map(driving).collect();
    let has_head = |member: &Member| {
        let (head, roots) = (member.fit.neck.last(), roots(member, part));
        head.is_some_and(|&head| member.body.skeleton.lineage(head).any(|above| roots.contains(&above)))
    };
    let has_face = !cast.motion.morph_names.is_empty() && (part == "face" || cast.members.iter().any(has_head));
    mask.extend(has_face.then_some(Motion::FACE));
    mask.sort_by_key(|joint| joint.index());
    mask.dedup();
    mask
}

fn roots(member: &Member, part: &str) -> Vec<JointId> {
    let (skeleton, fit) = (&member.body.skeleton, &member.fit);
    let is_under = |joint: JointId, above: JointId| skeleton.lineage(joint).any(|each| each == above);
    let parent = |joint: JointId| skeleton.lineage(joint).nth(1);
    // From the chest down to where the legs or the hips branch off.
    let below_neck = fit.neck.first().into_iter().flat_map(|&neck| skeleton.lineage(neck).skip(1));
    let spine: Vec<_> = below_neck.take_while(|&joint| !is_under(fit.hips, joint)).collect();
    let rest = skeleton.rest_model();
    let side = |root: JointId| {
        let across =
            skeleton.ids().filter(|&joint| is_under(joint, root)).map(|joint| rest[joint.index()].translation.x);
        across.max_by(|a, b| a.abs().total_cmp(&b.abs())).unwrap_or(0.0) / member.height
    };
    let branches = skeleton.ids().filter(|&joint| {
        !spine.contains(&joint)
            && !fit.neck.contains(&joint)
            && parent(joint).is_some_and(|on| spine.contains(&on) || fit.neck.first() == Some(&on))
    });
    match part {
        "upper_body" => spine.last().copied().into_iter().collect(),
        "arms" => branches.filter(|&root| side(root).abs() > 0.08).collect(),
        "left_arm" => branches.filter(|&root| side(root) > 0.08).collect(),
        "right_arm" => branches.filter(|&root| side(root) < -0.08).collect(),
        "head" => fit.neck.first().copied().into_iter().collect(),
        "legs" => fit.legs.iter().map(|leg| leg.thigh).collect(),
        "left_leg" => fit.legs.iter().step_by(2).map(|leg| leg.thigh).collect(),
        "right_leg" => fit.legs.iter().skip(1).step_by(2).map(|leg| leg.thigh).collect(),
        name => member.joint(name).into_iter().collect(),
    }
}

impl Member {
    /// The joint with a name, or else with that part to play.
    pub fn joint(&self, name: &str) -> Option<JointId> {
        let skeleton = &self.body.skeleton;
        let role = || self.roles.iter().find(|role| role.0 == name).map(|role| role.1);
        skeleton.ids().find(|&joint| skeleton[joint].name == name).or_else(role)
    }
}
