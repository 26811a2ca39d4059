//! What a spill's surface lies on, and what it and its spray must not show through.

use glam::{Affine3A, Vec2, Vec3};
use walla_geom::{Aabb, Triangles};
use walla_scene::{Prop, PropPath, Set};

/// The set, the endless ground and the props, for short rays.
pub struct Bed {
    set: Option<Triangles>,
    props: Vec<(Triangles, PropPath)>,
    floor: f32,
}

/// The set and some props on one frame, each with what takes the world to its space unless it is the set.
pub(super) struct Walls<'a>(Vec<(&'a Triangles, Option<Affine3A>)>);

impl Walls<'_> {
    /// How far a ray goes before it meets one, if it does within some metres. The set's floors do not count.
    pub fn cast(&self, from: Vec3, way: Vec3, far: f32) -> Option<f32> {
        let met = self.0.iter().filter_map(|(triangles, own_from_world)| match own_from_world {
            Some(own) => triangles.cast(own.transform_point3(from), own.transform_vector3(way), far),
            None => triangles.cast(from, way, far).filter(|hit| way.y > 0.0 || upward(triangles, hit.0).y < LEVEL),
        });
        met.map(|hit| hit.1).reduce(f32::min)
    }
}

/// A floor's normal rises by more than this.
pub(super) const LEVEL: f32 = 0.7;

fn upward(triangles: &Triangles, at: usize) -> Vec3 {
    let [a, b, c] = triangles.corners(at);
    let normal = (b - a).cross(c - a).normalize_or(Vec3::Y);
    normal * normal.y.signum()
}

impl Bed {
    /// `floor` is the height of the endless ground.
    pub fn new(set: Option<&Set>, props: &[Prop], floor: f32) -> Self {
        let triangles = |set: &Set| set.triangles().next().map(|_| Triangles::new(set.triangles().collect()));
        let props = props.iter().filter_map(|own| Some((triangles(&own.set)?, own.path.clone()))).collect();
        Self { set: set.and_then(triangles), props, floor }
    }

    /// Those that reach into a box at a frame.
    pub(super) fn walls(&self, frame: f64, within: Aabb) -> Walls<'_> {
        let props = self.props.iter().filter_map(|(triangles, path)| {
            let world_from_prop = path.world_from_prop(frame);
            let bounds = triangles.bounds().transformed(&world_from_prop);
            bounds.meets(within).then(|| (triangles, Some(world_from_prop.inverse())))
        });
        Walls(self.set.iter().map(|set| (set, None)).chain(props).collect())
    }

    /// How many metres under a point there is something, if that is within some, and its upward normal.
    pub(super) fn under(&self, point: Vec3, most: f32) -> Option<(f32, Vec3)> {
        let on_set =
            self.set.as_ref().and_then(|set| set.cast(point, Vec3::NEG_Y, most).map(|hit| (hit.1, upward(set, hit.0))));
        on_set.or((point.y - self.floor < most).then_some((point.y - self.floor, Vec3::Y)))
    }

    /// Whether a floor goes on for some metres all round a point over it, with no wall and no drop.
    pub(super) fn is_open(&self, point: Vec3, (depth, slope): (f32, Vec2), far: f32) -> bool {
        let Some(set) = &self.set else { return true };
        [Vec2::X, Vec2::Y, Vec2::NEG_X, Vec2::NEG_Y].into_iter().all(|way| {
            let step = Vec3::new(way.x, way.dot(slope), way.y) * far;
            set.cast(point, step.normalize(), step.length()).is_none()
                && self.under(point + step, depth + 0.4 * far).is_some()
        })
    }
}
