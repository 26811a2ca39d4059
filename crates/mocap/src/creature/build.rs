//! Works out how a file holds its animal: the way it faces, its unit, and which joints are which.

use glam::{Mat3, Quat, Vec3};
use walla_anim::{JointId, Rigid, Skeleton};
use walla_base::{Axis, Diagnostic, Result, Space};
use walla_geom::Aabb;
use walla_rig::Character;

use super::legs::{Chain, Stood};
use crate::names::Name;
use crate::{Reading, STANDARD_LEG};

/// A body that is taller than this in its file's units is in centimetres, or else in millimetres.
const TALLEST: f32 = 12.0;
/// A unit that makes an animal lower than this, in metres, is a mistake of its file's.
const SMALLEST: f32 = 0.03;

/// What was understood of a body that is no person.
#[derive(Clone, Debug)]
pub struct Build {
    /// The file's unit and up axis.
    pub space: Space,
    /// The way it faces, in the file's axes.
    pub facing: Axis,
    /// What its size is judged by, in metres: the height of the tops of its legs, or half its length if it has none.
    pub leg: f32,
    /// Stands it on the origin facing +Z, once it is in metres.
    pub(super) stood_from_file: Rigid,
    /// model_from_joint at rest, stood so.
    pub(super) rest: Vec<Rigid>,
    pub(super) names: Vec<Name>,
    /// Each joint with the one that carries it, carriers first.
    pub(super) order: Vec<(JointId, Option<JointId>)>,
    /// The joint that carries all the legs.
    pub(super) hips: JointId,
    pub(super) legs: Vec<Chain>,
    /// From back to front.
    pub(super) spine: Vec<JointId>,
    /// The neck's joints, then the head.
    pub(super) neck: Vec<JointId>,
    pub(super) tail: Vec<JointId>,
}

impl Build {
    /// Surveys a character that has a mesh. The caller adds the place to an error.
    pub fn new(character: &Character, reading: &Reading) -> Result<Self> {
        if character.bounds().is_empty() {
            return Err(Diagnostic::error("an animal is understood from its skin, and this file has none").into());
        }
        let skeleton = &character.skeleton;
        let names: Vec<_> = skeleton.joints().iter().map(|joint| Name::new(&joint.name)).collect();
        let tried = |up: Axis| {
            let facing = reading.facing.unwrap_or_else(|| facing(character, &names, up));
            let axes = Mat3::from_cols(up.vector().cross(facing.vector()), up.vector(), facing.vector());
            let rotation = Quat::from_mat3(&axes.transpose()).normalize();
            let (mut stood, origin) = stand(character, rotation);
            (stood.find_legs(), stood, (up, facing), Rigid { rotation, translation: -origin })
        };
        let is_open = |up: &Axis| reading.facing.is_none_or(|facing| facing.vector().dot(up.vector()) == 0.0);
        let ups = reading.up.map_or_else(|| [Vec3::Y, Vec3::Z].map(Axis::nearest).to_vec(), |up| vec![up]);
        let mut ups = ups.into_iter().filter(is_open);
        let first = ups.next().ok_or_else(|| Diagnostic::error("an animal cannot face along its up axis"))?;
        let mut found = tried(first);
        if found.0.len() < 4 {
            found = ups.map(tried).find(|other| other.0.len() >= 4).unwrap_or(found);
        }
        let (mut legs, stood, (up, facing), mut stood_from_file) = found;

        let stated = character.playback.space.map(|space| space.metres_per_unit);
        let stated = stated.filter(|&unit| stood.height * unit as f32 >= SMALLEST);
        let guess = stated.into_iter().chain([1.0, 0.01]).find(|unit| stood.height * *unit as f32 <= TALLEST);
        let metres_per_unit = reading.metres_per_unit.or(guess).unwrap_or(0.001);
        let (scale, bounds) = (metres_per_unit as f32, Aabb::around(stood.skin.iter().map(|each| each.0)));
        let mean =
            |of: fn(&Chain) -> JointId| legs.iter().map(|leg| stood.at(of(leg))).sum::<Vec3>() / legs.len() as f32;
        let (middle, leg) = if legs.is_empty() {
            (bounds.centre().z, 0.5 * bounds.size().max_element())
        } else {
            (mean(Chain::foot).z, mean(|leg| leg.joints[0]).y.max(0.2 * stood.height))
        };
        if !leg.is_normal() {
            return Err(Diagnostic::error("this body has no size").into());
        }
        stood_from_file.translation = (stood_from_file.translation - Vec3::Z * middle) * scale;
        for sole in legs.iter_mut().map(|leg| &mut leg.sole) {
            (sole.ankle_height, sole.heel, sole.ball) =
                (sole.ankle_height * scale, sole.heel * scale, sole.ball * scale);
        }
        let Trunk { hips, spine, neck, tail } = Trunk::new(&stood, &names, &legs);
        let placed = |joint: Rigid| stood_from_file * Rigid { translation: joint.translation * scale, ..joint };
        Ok(Self {
            space: Space { metres_per_unit, up },
            facing,
            leg: leg * scale,
            stood_from_file,
            rest: skeleton.rest_model().into_iter().map(placed).collect(),
            order: carrying_order(&stood, hips),
            names,
            hips,
            legs,
            spine,
            neck,
            tail,
        })
    }

    /// How many legs it stands on.
    pub fn leg_count(&self) -> usize {
        self.legs.len()
    }

    /// Every joint that has a part to play, with the part's name.
    pub fn roles(&self) -> Vec<(String, JointId)> {
        let numbered = |name: &str, joints: &[JointId]| {
            joints.iter().enumerate().map(|(at, &joint)| (format!("{name}_{}", at + 1), joint)).collect::<Vec<_>>()
        };
        let mut roles = vec![("hips".to_owned(), self.hips)];
        roles.extend(numbered("spine", &self.spine));
        roles.extend(numbered("neck", &self.neck[..self.neck.len().saturating_sub(1)]));
        roles.extend(self.neck.last().map(|&head| ("head".to_owned(), head)));
        roles.extend(numbered("tail", &self.tail));
        for (at, leg) in self.legs.iter().enumerate() {
            let name = leg_name(at, self.legs.len());
            roles.extend(numbered(&name, &leg.joints[..leg.joints.len() - 1]));
            roles.push((format!("{name}_foot"), leg.foot()));
        }
        roles
    }

    pub(super) fn at(&self, joint: JointId) -> Vec3 {
        self.rest[joint.index()].translation
    }

    /// What brings it to the standard size.
    pub(super) fn to_standard(&self) -> f32 {
        STANDARD_LEG / self.leg
    }

    /// The middle of the body at rest, at the height of its hips. It moves with them.
    pub(super) fn pelvis(&self) -> Vec3 {
        Vec3::Y * self.at(self.hips).y
    }

    /// For each joint, its twin on the other side, or itself: by name, or else by place.
    pub(super) fn twins(&self, skeleton: &Skeleton) -> Vec<JointId> {
        let depth = |joint: JointId| skeleton.lineage(joint).count();
        let twin = |joint: JointId| {
            let (name, image) = (&self.names[joint.index()], self.at(joint) * Vec3::new(-1.0, 1.0, 1.0));
            let named = skeleton.ids().find(|other| name.side.is_some() && self.names[other.index()] == name.twin());
            let apart = |other: JointId| self.at(other).distance(image);
            let alike =
                skeleton.ids().filter(|&other| apart(other) < 0.7 * image.x.abs() && depth(other) == depth(joint));
            named.or_else(|| alike.min_by(|&a, &b| apart(a).total_cmp(&apart(b)))).unwrap_or(joint)
        };
        skeleton.ids().map(twin).collect()
    }
}

/// What a leg is called, among so many.
pub fn leg_name(leg: usize, count: usize) -> String {
    let side = ["left", "right"][leg % 2];
    match (count, leg / 2) {
        (2, _) => side.to_owned(),
        (4, pair) => format!("{side}_{}", ["fore", "hind"][pair]),
        (_, pair) => format!("{side}_{}", pair + 1),
    }
}

/// The character turned, and moved to stand over the origin, and where that origin was.
fn stand(character: &Character, rotation: Quat) -> (Stood<'_>, Vec3) {
    let vertices = character.meshes.iter().flat_map(|part| {
        part.mesh.positions.iter().enumerate().filter_map(move |(at, &point)| {
            Some((rotation * point, part.skin.of(at).max_by(|a, b| a.1.total_cmp(&b.1))?.0))
        })
    });
    let (mut skin, skeleton) = (vertices.collect::<Vec<_>>(), &character.skeleton);
    let (bounds, rest) = (Aabb::around(skin.iter().map(|each| each.0)), skeleton.rest_model());
    // A turned head or tail would put the middle of the whole box off the spine.
    let low = Aabb::around(skin.iter().map(|each| each.0).filter(|at| at.y <= bounds.centre().y));
    let origin = Vec3::new(low.centre().x, bounds.min.y, 0.0);
    skin.iter_mut().for_each(|each| each.0 -= origin);
    let tip = |joint: JointId| Some(rotation * rest[joint.index()].point(skeleton[joint].tip?) - origin);
    let stood = Stood {
        skeleton,
        points: rest.iter().map(|joint| rotation * joint.translation - origin).collect(),
        tips: skeleton.ids().map(tip).collect(),
        skin,
        height: bounds.size().y,
        anchors: skeleton.joints().iter().map(|joint| joint.parent).collect(),
    };
    (stood, origin)
}

/// The way a body faces: from the names of its sides, or of its head and tail, or else along the plane that mirrors its
/// joints, toward its taller end.
fn facing(character: &Character, names: &[Name], up: Axis) -> Axis {
    let points: Vec<_> = character.skeleton.rest_model().iter().map(|joint| joint.translation).collect();
    let (bounds, up) = (character.bounds(), up.vector());
    let mean = |has: &dyn Fn(&Name) -> bool| {
        let own: Vec<_> = points.iter().zip(names).filter(|(_, name)| has(name) && !name.is_helper()).collect();
        (!own.is_empty()).then(|| own.iter().map(|each| *each.0).sum::<Vec3>() / own.len() as f32)
    };
    let clear = |way: &Vec3| way.length() > 0.02 * bounds.size().length();
    let sides = mean(&|name| name.side == Some(0)).zip(mean(&|name| name.side == Some(1)));
    let from_sides = sides.map(|(left, right)| (left - right).cross(up)).filter(clear);
    let (head, tail) = (mean(&|name| name.has(&["head"])), mean(&|name| name.has(&["tail"])));
    let lengthwise = (head.unwrap_or(bounds.centre()) - tail.unwrap_or(bounds.centre())).reject_from_normalized(up);
    if let Some(way) = Some(lengthwise).filter(clear).or(from_sides) {
        return Axis::nearest(way);
    }
    let usual = Space { metres_per_unit: 1.0, up: Axis::nearest(up) }.walla_to(Vec3::Z);
    let lopsided = |forward: Vec3| {
        let across = up.cross(forward);
        let image = |point: Vec3| point - 2.0 * across * (point - bounds.centre()).dot(across);
        let miss = |&point: &Vec3| points.iter().map(|other| other.distance(image(point))).fold(f32::MAX, f32::min);
        points.iter().map(miss).sum::<f32>()
    };
    let along = if lopsided(up.cross(usual)) < 0.5 * lopsided(usual) { up.cross(usual) } else { usual };
    let skin = character.meshes.iter().flat_map(|part| &part.mesh.positions);
    let high = bounds.centre().dot(up) + 0.42 * bounds.size().dot(up.abs());
    let top = Aabb::around(skin.copied().filter(|point| point.dot(up) >= high)).centre();
    let is_behind = (top - bounds.centre()).dot(along) < -0.2 * bounds.size().dot(along.abs());
    Axis::nearest(if is_behind && points.len() > 8 { -along } else { along })
}

/// The joints down the middle of a body.
struct Trunk {
    hips: JointId,
    spine: Vec<JointId>,
    neck: Vec<JointId>,
    tail: Vec<JointId>,
}

impl Trunk {
    fn new(stood: &Stood, names: &[Name], legs: &[Chain]) -> Self {
        let (skinned, tops) = (stood.skinned(), legs.iter().map(|leg| leg.joints[0]).collect::<Vec<_>>());
        let fleshed: Vec<_> = stood.skeleton.ids().filter(|joint| skinned[joint.index()]).collect();
        let hips = stood.fork(&tops).or_else(|| stood.fork(&fleshed)).or(fleshed.first().copied()).unwrap_or_default();
        let chest = stood.fork(&tops[..tops.len().min(2)]).unwrap_or(hips);
        let mut spine: Vec<_> = tops.chunks(2).filter_map(|pair| stood.fork(pair)).collect();
        spine = spine.iter().flat_map(|&end| stood.lineage(end).take_while(|&joint| joint != hips)).collect();
        spine.push(hips);
        spine.sort_by(|a, b| stood.at(*a).z.total_cmp(&stood.at(*b).z).then(a.cmp(b)));
        spine.dedup();

        let is_free = |joint: JointId| {
            stood.carries(hips, joint) && !spine.contains(&joint) && !tops.iter().any(|&top| stood.carries(top, joint))
        };
        let middle = || {
            let is_central = |joint: &JointId| names[joint.index()].side.is_none() && !names[joint.index()].is_helper();
            fleshed.iter().copied().filter(is_central).filter(|&joint| is_free(joint))
        };
        let forward = |joint: &JointId| (stood.at(*joint) - stood.at(chest)).dot(Vec3::new(0.0, 0.5, 1.0));
        let furthest =
            || middle().filter(|joint| forward(joint) > 0.0).max_by(|a, b| forward(a).total_cmp(&forward(b)));
        let head = middle().find(|joint| names[joint.index()].has(&["head"])).or_else(furthest);
        let mut neck: Vec<_> =
            head.iter().flat_map(|&head| stood.lineage(head).take_while(|&at| is_free(at))).collect();
        neck.reverse();

        let rump = tops.iter().chain(&spine).map(|&joint| stood.at(joint).z).fold(f32::INFINITY, f32::min);
        let is_tail = |joint: JointId| {
            let is_behind = stood.at(joint).z < rump - 0.02 * stood.height && names[joint.index()].side.is_none();
            is_free(joint) && (names[joint.index()].has(&["tail"]) || is_behind && !legs.is_empty())
        };
        let tail = stood.skeleton.ids().filter(|&joint| is_tail(joint)).collect();
        Self { hips, spine, neck, tail }
    }
}

/// What is not under the hips goes with them if it moves skin, and is left where it is if not.
fn carrying_order(stood: &Stood, hips: JointId) -> Vec<(JointId, Option<JointId>)> {
    let skinned = stood.skinned();
    let anchor = |joint: JointId| match joint {
        _ if joint == hips => None,
        _ if stood.carries(hips, joint) => stood.anchors[joint.index()],
        _ => skinned[joint.index()].then_some(hips),
    };
    let mut order: Vec<_> = stood.skeleton.ids().map(|joint| (joint, anchor(joint))).collect();
    order.sort_by_cached_key(|&(joint, anchor)| (anchor.is_some(), stood.lineage(joint).count()));
    order
}
