//! A file's objects over time, and the props that they make.

use glam::{Affine3A, DAffine3, DMat3, DQuat, DVec3, Quat, Vec3};
use walla_base::math::{heading_of, plan};
use walla_base::{Axis, Diagnostic, Keyed, Result, Space};
use walla_geom::{Aabb, Material, Mesh, Sequence};

use crate::prop::keyed_turns;
use crate::{Bending, Prop, PropPath, PropRole, Set};

/// What strays by less than this share of its size and its distance from the origin has kept its shape. Files round
/// their points to about a tenth of it.
const RIGID: f32 = 2e-6;
/// Two motions are one if their matrices are this near, in metres.
const SAME_MOTION: f64 = 1e-4;

/// A mesh over time. Each list has a sample for each frame, and holds its last.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct MovingObject {
    /// In its own space.
    pub mesh: Mesh,
    /// world_from_object. None stands for the identity.
    pub places: Vec<DAffine3>,
    /// Its [`Mesh::points`], or none if they never change.
    pub points: Vec<Vec<Vec3>>,
}

/// Objects that may move, in their file's units and axes.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct MovingSet {
    /// In the file's order.
    pub objects: Vec<MovingObject>,
    /// What the meshes' pieces index.
    pub materials: Vec<Material>,
    /// The file's unit, if it states one.
    pub metres_per_unit: Option<f64>,
    /// The same for its up axis.
    pub up: Option<Axis>,
    /// Samples a second.
    pub rate: f64,
    /// The first sample's time, in frames at that rate.
    pub first_frame: i32,
}

impl MovingObject {
    fn samples(&self) -> usize {
        self.places.len().max(self.points.len()).max(1)
    }

    fn place(&self, sample: usize) -> DAffine3 {
        self.places.get(sample).or(self.places.last()).copied().unwrap_or_default()
    }

    fn world_points(&self, sample: usize) -> impl Iterator<Item = Vec3> {
        let (own, place) = (self.points.get(sample).or(self.points.last()), self.place(sample));
        let own = own.map_or(self.mesh.points(), Vec::as_slice);
        own.iter().map(move |point| place.transform_point3(point.as_dvec3()).as_vec3())
    }

    /// It in world space at the first sample.
    fn into_first(mut self) -> Mesh {
        if let Some(points) = self.points.first().filter(|&points| points != self.mesh.points()) {
            (self.mesh.positions, self.mesh.normals) = crate::prop::bent(&self.mesh, points);
        }
        let place = self.place(0).as_affine3a();
        if place != Affine3A::IDENTITY {
            self.mesh.transform(&place);
        }
        self.mesh
    }

    /// Whether it neither moves nor changes its shape.
    pub fn is_still(&self) -> bool {
        self.rigid_motion().is_some_and(|motion| motion.len() == 1)
    }

    /// What takes it from the first sample to each, unless its shape changes. It has one entry if it stands still.
    pub fn rigid_motion(&self) -> Option<Vec<DAffine3>> {
        let mut motion: Vec<DAffine3> = match self.points.len() {
            _ if self.places.is_sorted_by(|a, b| a == b) && self.points.is_sorted_by(|a, b| a == b) => {
                vec![DAffine3::IDENTITY]
            }
            0 | 1 => self.places.iter().map(|&place| place * self.places[0].inverse()).collect(),
            _ => self.motion_of_points()?,
        };
        let is_turn = |turn: DMat3| (turn * turn.transpose()).abs_diff_eq(DMat3::IDENTITY, 1e-4);
        if !motion.iter().all(|step| is_turn(step.matrix3) && step.matrix3.determinant() > 0.0) {
            return None;
        }
        if motion.iter().all(|step| step.abs_diff_eq(DAffine3::IDENTITY, 1e-7)) {
            motion.truncate(1);
        }
        Some(motion)
    }

    /// A cache that was written in world space has rigid things as points. Three that are far apart show the motion.
    fn motion_of_points(&self) -> Option<Vec<DAffine3>> {
        let first: Vec<Vec3> = self.world_points(0).collect();
        let furthest =
            |by: &dyn Fn(Vec3) -> f32| (0..first.len()).max_by(|&a, &b| by(first[a]).total_cmp(&by(first[b])));
        let far = furthest(&|point| point.distance(first[0]))?;
        let wide = furthest(&|point| (point - first[0]).cross(first[far] - first[0]).length())?;
        let frame = |points: &[Vec3]| {
            let [origin, far, wide] = [0, far, wide].map(|at| points[at].as_dvec3());
            let (x, y) = ((far - origin).try_normalize()?, (far - origin).cross(wide - origin).try_normalize()?);
            Some(DAffine3::from_cols(x, y, x.cross(y), origin))
        };
        let (back, size) = (frame(&first)?.inverse(), first[far].distance(first[0]));
        let step = |sample: usize| {
            let now: Vec<Vec3> = self.world_points(sample).collect();
            let (step, room) = (frame(&now)? * back, RIGID * (10.0 * size + now[0].length() + first[0].length()));
            let fits =
                |(from, to): (&Vec3, &Vec3)| step.transform_point3(from.as_dvec3()).as_vec3().distance(*to) < room;
            first.iter().zip(&now).all(fits).then_some(step)
        };
        (0..self.samples()).map(step).collect()
    }
}

impl From<Set> for MovingSet {
    fn from(set: Set) -> Self {
        let objects = set.meshes.into_iter().map(|mesh| MovingObject { mesh, ..MovingObject::default() }).collect();
        Self { objects, materials: set.materials, rate: 24.0, ..Self::default() }
    }
}

impl MovingSet {
    /// How many samples its longest list has.
    pub fn samples(&self) -> usize {
        self.objects.iter().map(MovingObject::samples).max().unwrap_or(1)
    }

    /// It, in a space that its file states.
    #[must_use]
    pub fn in_space(self, space: Space) -> Self {
        Self { metres_per_unit: Some(space.metres_per_unit), up: Some(space.up), ..self }
    }

    /// It, standing as it is at the first sample.
    #[must_use]
    pub fn start(&self) -> Self {
        let start = |object: &MovingObject| MovingObject {
            mesh: object.mesh.clone(),
            places: vec![object.place(0)],
            points: object.points.first().cloned().into_iter().collect(),
        };
        Self { objects: self.objects.iter().map(start).collect(), materials: self.materials.clone(), ..*self }
    }

    /// Moves everything.
    pub fn transform(&mut self, new_from_old: DAffine3) {
        for object in &mut self.objects {
            object.places.resize(object.places.len().max(1), DAffine3::IDENTITY);
            object.places.iter_mut().for_each(|place| *place = new_from_old * *place);
        }
    }

    /// Everything as it is at the first sample.
    pub fn into_set(self) -> Set {
        Set::new(self.objects.into_iter().map(MovingObject::into_first).collect(), self.materials)
    }

    /// Every point at every sample.
    pub fn into_sequence(self) -> Sequence {
        let sample = |at: usize| self.objects.iter().flat_map(|object| object.world_points(at)).collect();
        let samples = (0..self.samples()).map(sample).collect();
        let space = self.up.map(|up| Space { up, metres_per_unit: self.metres_per_unit.unwrap_or(1.0) });
        let (rate, first_frame, Set { meshes, materials, .. }) = (self.rate, self.first_frame, self.into_set());
        Sequence { meshes, materials, space, rate, first_frame, samples }
    }

    /// Whether two objects' rigid motions are the same.
    pub fn move_alike(a: &[DAffine3], b: &[DAffine3]) -> bool {
        a.len() == b.len() && a.iter().zip(b).all(|(a, b)| a.abs_diff_eq(*b, SAME_MOTION))
    }

    /// Some objects, with the materials that they use.
    pub fn of(&self, mut objects: Vec<MovingObject>) -> Self {
        let mut used: Vec<u32> = Vec::new();
        for piece in objects.iter_mut().flat_map(|object| &mut object.mesh.pieces) {
            let at = used.iter().position(|&other| other == piece.material).unwrap_or(used.len());
            used.extend((at == used.len()).then_some(piece.material));
            piece.material = at as u32;
        }
        let materials = used.iter().map(|&at| self.materials[at as usize].clone()).collect();
        Self { objects, materials, ..*self }
    }

    /// All of it as one prop with a name and a role. It has to be in metres with Y up. With no `path` for its origin,
    /// the prop goes where its largest object does. `frame_of` gives the shot's frame for a time in seconds.
    pub fn into_prop(
        self,
        (name, role): (String, PropRole),
        path: Option<PropPath>,
        frame_of: impl Fn(f64) -> f64,
    ) -> Result<Prop> {
        let (motion, stance) =
            self.lead().filter(|_| path.is_none()).unwrap_or((vec![DAffine3::IDENTITY], DAffine3::IDENTITY));
        let places: Vec<DAffine3> = motion.iter().map(|&step| step * stance).collect();
        let frame = |sample: usize| frame_of((f64::from(self.first_frame) + sample as f64) / self.rate);
        let keys = || places.iter().enumerate().map(|(sample, place)| (frame(sample), place));
        let path = path.or_else(|| {
            let turns = keys().map(|(frame, place)| (frame, DQuat::from_mat3(&place.matrix3).normalize().as_quat()));
            let position = Keyed::new(keys().map(|(frame, place)| (frame, place.translation.as_vec3())).collect())?;
            Some(PropPath { turn: keyed_turns(turns)?, ..PropPath::along(position) })
        });

        let is_carried =
            |object: &MovingObject| object.rigid_motion().is_some_and(|own| Self::move_alike(&own, &motion));
        let bending = (!self.objects.iter().all(is_carried)).then(|| {
            let sample = |at: usize| {
                let prop_from_world = places[at.min(places.len() - 1)].inverse();
                let points = self.objects.iter().flat_map(|object| object.world_points(at));
                points.map(|point| prop_from_world.transform_point3(point.as_dvec3()).as_vec3()).collect()
            };
            Bending {
                first_frame: frame(0),
                step: frame(1) - frame(0),
                samples: (0..self.samples()).map(sample).collect(),
            }
        });
        let mut own = self;
        own.transform(stance.inverse());
        let set = own.into_set();
        let bounds = set.bounds().union(Aabb::around(bending.iter().flat_map(|it| &it.samples).flatten().copied()));
        match path.filter(|_| bounds.size().is_finite() && places.iter().all(DAffine3::is_finite)) {
            Some(path) => Ok(Prop { name, role, set, bounds, path, bending, glows: Vec::new() }),
            None => Err(Diagnostic::error(format!("{name:?} goes beyond the range of numbers")).into()),
        }
    }

    /// The motion of its largest object, or of that one's middle if it bends, and the space that starts out with it.
    fn lead(&self) -> Option<(Vec<DAffine3>, DAffine3)> {
        let size = |object: &MovingObject| Aabb::around(object.world_points(0)).size().length();
        let lead = self.objects.iter().max_by(|a, b| size(a).total_cmp(&size(b)))?;
        let motion = lead.rigid_motion().unwrap_or_else(|| {
            let middle = |sample: usize| Aabb::around(lead.world_points(sample)).centre().as_dvec3();
            let start = middle(0);
            (0..lead.samples()).map(|sample| DAffine3::from_translation(middle(sample) - start)).collect()
        });
        Some((motion, self.stance(lead.place(0).matrix3)))
    }

    /// An upright space under the middle of everything, along some axes, with +Z the long way: the crowd meets a prop
    /// as a rectangle in that space.
    fn stance(&self, axes: DMat3) -> DAffine3 {
        let level = [axes.x_axis, axes.z_axis, axes.y_axis].map(|axis| plan(axis.normalize_or_zero().as_vec3()));
        let side =
            level.into_iter().reduce(|best, axis| if axis.length() > best.length() + 1e-3 { axis } else { best });
        let turn = Quat::from_rotation_y(side.map_or(0.0, heading_of));
        let points = self.objects.iter().flat_map(|object| object.world_points(0));
        let bounds = Aabb::around(points.map(|point| turn.conjugate() * point));
        let foot: DVec3 = (turn * bounds.centre().with_y(bounds.min.y)).as_dvec3();
        let quarter = if bounds.size().x > bounds.size().z { std::f64::consts::FRAC_PI_2 } else { 0.0 };
        DAffine3::from_rotation_translation(turn.as_dquat().normalize() * DQuat::from_rotation_y(quarter), foot)
    }
}
