//! The ruts of props' wheels and runners, and what they do to ice.

use glam::{Vec2, Vec3};
use walla_base::math::plan;
use walla_base::{FrameRange, Random};
use walla_geom::Aabb;
use walla_scene::Prop;

use super::{Form, Mark, Prints};

/// A prop stands on what is this near to its lowest point. Metres.
const LOWEST: f32 = 0.03;
/// What it stands on is a runner if it is longer than this, and then each end leaves a track. Metres.
const RUNNER: f32 = 0.6;
/// A prop that moves further than this in a frame was cut to its new place. Metres.
const JUMP: f32 = 5.0;
/// Ice cracks about once in so many metres of a track, in pieces of about that length and width.
const CRACKS: (f32, f32, f32) = (1.2, 0.13, 0.001);

/// The boxes of what a prop stands on, in its own space.
fn feet_of(prop: &Prop) -> Vec<Aabb> {
    let (top, mut feet) = (prop.set.bounds().min.y + LOWEST, Vec::<Aabb>::new());
    for corners in prop.set.triangles() {
        let mut own = Aabb::around(corners.into_iter().filter(|corner| corner.y < top));
        if !own.is_empty() {
            while let Some(at) = feet.iter().position(|&other| own.grown(0.01).meets(other)) {
                own = own.union(feet.swap_remove(at));
            }
            feet.push(own);
        }
    }
    feet
}

impl Prints {
    /// Adds the tracks of whatever a prop stands on, wherever that is on the ground during some frames.
    pub fn roll(&mut self, prop: &Prop, frames: FrameRange) {
        for foot in feet_of(prop) {
            let (middle, size) = (foot.centre().with_y(foot.min.y), foot.size().max(Vec3::splat(0.03)));
            let at = |along: f32, frame: f64| prop.world_from_prop(frame).transform_point3(middle + Vec3::Z * along);
            let first = f64::from(frames.first);
            if self.touches(at(0.0, first)) {
                let ends = [-0.5, 0.5].map(|end| plan(at(end * size.z, first)));
                Mark::between(Form::Rut(0.0), [first - 1.0, first], ends, size.x)
                    .into_iter()
                    .for_each(|own| self.add(own));
            }
            for end in if size.z > RUNNER { &[-0.5, 0.5][..] } else { &[0.0] } {
                let mut travelled = 0.0;
                for frame in frames.iter().map(f64::from) {
                    let ends = [frame, frame + 1.0].map(|frame| at(end * size.z, frame));
                    let rut = Mark::between(Form::Rut(travelled), [frame, frame + 1.0], ends.map(plan), size.x);
                    let Some(rut) = rut.filter(|rut| rut.size.y < JUMP && self.touches(ends[1])) else { continue };
                    let axle = plan(prop.path.rotation(frame) * Vec3::X);
                    self.add(Mark { slide: (2.0 * axle * axle.dot(rut.facing)).clamp_length_max(1.0), ..rut });
                    travelled += rut.size.y;
                }
            }
        }
    }
}

/// What a piece of a rut is on ice: a scar, and now and then a crack that runs out from it and forks.
pub(super) fn on_ice(rut: Mark, start: f32) -> Vec<Mark> {
    let mut all = vec![Mark { form: Form::Scar(start), depth: 0.5, ..rut }];
    let key = Random::new(rut.centre.x.to_bits().into()).with(rut.centre.y.to_bits().into());
    let turned = |way: Vec2, key: Random, most: f32| Vec2::from_angle(key.between(-most, most)).rotate(way);
    let born = |at: u64| {
        let (key, side) = (key.with(at), if key.with(at).with(1).unit() < 0.5 { -1.0 } else { 1.0 });
        let from = rut.centre + rut.facing * rut.size.y * key.with(2).between(-0.5, 0.5);
        (from, turned(rut.facing.perp() * side, key.with(3), 0.9), rut.frames[1], 3 + key.with(4).index(9), key)
    };
    let mut tips: Vec<_> = (0..(rut.size.y / CRACKS.0 + key.unit()) as u64).map(born).collect();
    while let Some((from, way, frame, left, key)) = tips.pop() {
        let to = from + turned(way, key.with(5), 0.6) * CRACKS.1 * key.with(6).between(0.5, 1.5);
        let crack = Mark::between(Form::Crack, [frame, frame + 0.4], [from, to], CRACKS.2);
        all.extend(crack.map(|own| Mark { depth: (0.45 + 0.06 * left as f32).min(0.8), ..own }));
        tips.extend((left > 0).then(|| (to, way, frame + 0.4, left - 1, key.with(7))));
        let forks = left > 2 && key.with(8).unit() < 0.25;
        tips.extend(forks.then(|| (to, turned(way, key.with(9), 1.3), frame + 0.4, left / 2, key.with(10))));
    }
    all
}
