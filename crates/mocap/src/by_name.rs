//! Finds the parts of a person from their joints' names. Names give a limb's end, and the hierarchy gives the rest.

use walla_anim::JointId;

use crate::anatomy::{Bones, Limb};

pub(crate) const LEG_ROLES: [&str; 3] = ["thigh", "shin", "foot"];
pub(crate) const ARM_ROLES: [&str; 3] = ["upper_arm", "forearm", "hand"];
pub(crate) const FINGERS: [&[&str]; 5] = [&["thumb"], &["index"], &["middle", "mid"], &["ring"], &["little", "pinky"]];

const SHINS: &[&str] = &["shin", "calf", "knee", "lowerleg", "leglower", "lowleg", "loleg", "tibia"];
const FOREARMS: &[&str] = &["forearm", "lowerarm", "armlower", "lowarm", "loarm", "elbow", "radius"];

impl Bones<'_> {
    /// The joints with a side and one of some words, from the root down.
    fn named(&self, side: Option<usize>, words: &[&str]) -> impl Iterator<Item = JointId> {
        self.skeleton.ids().filter(move |&joint| {
            let name = self.name(joint);
            name.side == side && name.has(words) && !(name.is_helper() || name.is_twist() || name.is_end())
        })
    }

    /// The joint at the top of the bone that ends at `joint`. A bone may be cut into like-named segments.
    fn bone_above(&self, joint: JointId, join_segments: bool) -> Option<JointId> {
        let mut above = self.skeleton.lineage(joint).skip(1).filter(|&each| !self.name(each).is_twist());
        let nearest = above.find(|&each| self.distance(each, joint) > self.tiny)?;
        // One that begins on the trunk's own joint only leads to the limb, as LHipJoint does to LeftHip.
        let leads = |each: JointId| {
            let parent = self.skeleton[each].parent;
            parent.is_some_and(|parent| self.name(parent).side.is_none() && self.distance(each, parent) <= self.tiny)
        };
        let segment = |&each: &JointId| join_segments && self.name(each).key == self.name(nearest).key && !leads(each);
        Some(above.take_while(segment).last().unwrap_or(nearest))
    }

    fn limb(&self, side: usize, roles: [&str; 3], hinges: &[&str], ends: &[&str]) -> Option<Limb> {
        let [top, hinge, end] = roles.map(|role| self.mapped(side, role));
        let hinge = hinge.or_else(|| self.named(Some(side), hinges).next());
        let chained = self.named(Some(side), ends).find(|&end| hinge.is_some_and(|hinge| self.is_under(end, hinge)));
        let end = end.or(chained).or_else(|| self.named(Some(side), ends).next())?;
        [true, false].into_iter().find_map(|join_segments| {
            let hinge = hinge.or_else(|| self.bone_above(end, join_segments))?;
            let found = top.or_else(|| self.bone_above(hinge, join_segments))?;
            let ratio = self.distance(found, hinge) / self.distance(hinge, end);
            (top.is_some() || (0.4..2.5).contains(&ratio)).then_some([found, hinge, end])
        })
    }
}

pub(crate) fn legs(bones: &Bones) -> Option<[Limb; 2]> {
    let leg = |side| bones.limb(side, LEG_ROLES, SHINS, &["foot", "ankle"]);
    Some([leg(0)?, leg(1)?])
}

pub(crate) fn arms(bones: &Bones) -> Option<[Limb; 2]> {
    let arm = |side| bones.limb(side, ARM_ROLES, FOREARMS, &["hand", "wrist", "palm", "fist"]);
    Some([arm(0)?, arm(1)?])
}

pub(crate) fn head(bones: &Bones) -> Option<JointId> {
    bones.mapped(0, "head").or_else(|| bones.named(None, &["head"]).next())
}

/// The lowest joint of that name that carries `carried`.
pub(crate) fn hips(bones: &Bones, carried: JointId) -> Option<JointId> {
    let named = bones.named(None, &["hips", "hip", "pelvis"]);
    bones.mapped(0, "hips").or_else(|| named.filter(|&joint| joint == carried || bones.is_under(carried, joint)).last())
}

/// The joint at the ball of a foot: the one so named, or else the foot's only child.
pub(crate) fn toe(bones: &Bones, side: usize, foot: JointId) -> Option<JointId> {
    let real = |&joint: &JointId| bones.distance(joint, foot) > bones.tiny && !bones.name(joint).is_end();
    let named = bones.named(Some(side), &["toe", "toes", "toebase", "ball"]).find(|&toe| bones.is_under(toe, foot));
    let only_child = || bones.children(foot).next().filter(|_| bones.children(foot).count() == 1);
    bones.mapped(side, "toe").or(named.filter(real)).or_else(|| only_child().filter(real))
}

pub(crate) fn fingers(bones: &Bones, side: usize, hand: JointId) -> [Vec<JointId>; 5] {
    std::array::from_fn(|finger| {
        // 3ds Max numbers them: Finger0 is the thumb, and Finger01 its second joint.
        let numbered = bones.named(Some(side), &["finger"]).filter(|&joint| {
            let name = bones.name(joint);
            name.key == "finger" && name.numbers.last().is_some_and(|digits| digits.starts_with(&finger.to_string()))
        });
        let in_palm = |joint: JointId| bones.name(joint).has(&["metacarpal", "carpal", "palm", "meta", "in"]);
        let mut chain: Vec<JointId> = Vec::new();
        for joint in bones.named(Some(side), FINGERS[finger]).chain(numbered).filter(|&joint| !in_palm(joint)) {
            if chain.len() < 3 && bones.is_under(joint, chain.last().copied().unwrap_or(hand)) {
                chain.push(joint);
            }
        }
        chain
    })
}
