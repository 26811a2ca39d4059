//! Many copies of a few meshes. Each is kept once, and rays are taken into its space.

use fearless_simd::prelude::*;
use glam::{DVec3, Quat, Vec3};
use rayon::prelude::*;
use walla_base::Result;
use walla_geom::Aabb;
use walla_scene::Set;

use crate::Sway;
use crate::bvh::{Beam, Boxes, Crossing, Stack, Tree};
use crate::cards::Cards;
use crate::finish::Finisher;
use crate::still::Still;

/// One mesh, and where its copies stand.
#[derive(Clone, Debug)]
pub struct Forest {
    /// Its origin is what stands on the ground.
    pub set: Set,
    /// The copies.
    pub copies: Vec<Instance>,
    /// A copy that is fewer pixels across than this is drawn from cards.
    pub cards: f32,
    /// How they move in the wind, if they do.
    pub sway: Option<Sway>,
}

/// One copy.
#[derive(Clone, Copy, Debug)]
pub struct Instance {
    /// In the world.
    pub position: Vec3,
    /// world_from_own in still air, without the scale.
    pub turn: Quat,
    /// Multiplies its size.
    pub scale: f32,
    /// Multiplies its colours.
    pub tint: Vec3,
}

pub(crate) struct Planted {
    pub own: Instance,
    pub forest: usize,
}

/// All the copies of all forests.
pub(crate) struct Woods {
    /// Each with its cards, and the pixels under which those are used.
    pub kinds: Vec<(Still, Option<(Cards, f32)>)>,
    /// Beside those.
    habits: Vec<(Cylinder, Option<Sway>)>,
    pub copies: Vec<Planted>,
    tree: Tree,
    boxes: Vec<Boxes>,
}

/// Those in the wind of one frame.
pub(crate) struct Blown {
    /// Each copy's, as the shutter opens and as it closes.
    turns: Vec<[Quat; 2]>,
    boxes: Vec<Boxes>,
}

/// Those as one camera sees them.
#[derive(Clone, Copy)]
pub(crate) struct SeenWoods<'a> {
    pub woods: &'a Woods,
    /// Unless they stand still.
    pub blown: Option<&'a Blown>,
    pub camera: DVec3,
    /// At one metre.
    pub pixel_width: f32,
}

/// Around a mesh, on its own vertical.
struct Cylinder {
    heights: [f32; 2],
    radius: f32,
}

impl Cylinder {
    fn bounds(&self, copy: &Instance, turn: Quat) -> Aabb {
        let up = turn * Vec3::Y;
        let rim = (1.0 - up * up).max(Vec3::ZERO).map(f32::sqrt) * self.radius * copy.scale;
        let ends = Aabb::around(self.heights.map(|height| copy.position + up * height * copy.scale));
        Aabb { min: ends.min - rim, max: ends.max + rim }.grown(0.01)
    }
}

impl Woods {
    pub fn new(finisher: &mut Finisher) -> Result<Option<Self>> {
        let (mut kinds, mut habits, mut copies, mut bounds) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        for (forest, Forest { set, copies: all, cards, sway }) in finisher.styling.forests.iter().enumerate() {
            let (still, own) = (Still::new(set, finisher.all(&set.materials)?), set.bounds());
            let radius =
                set.meshes.iter().flat_map(|mesh| &mesh.positions).map(|at| at.x.hypot(at.z)).fold(0.0, f32::max);
            let around = Cylinder { heights: [own.min.y, own.max.y], radius };
            copies.extend(all.iter().map(|&own| Planted { own, forest }));
            bounds.extend(all.iter().map(|own| around.bounds(own, own.turn)));
            let cards = (*cards > 0.0).then(|| (Cards::new(&still, own, *cards), *cards));
            kinds.push((still, cards));
            habits.push((around, sway.clone()));
        }
        let tree = Tree::over(&bounds);
        Ok((!copies.is_empty()).then(|| Self { kinds, habits, copies, boxes: tree.fit(&bounds), tree }))
    }

    /// They over a shutter that is `open` for so many frames, if any sway.
    pub fn blown(&self, frame: f64, open: f32) -> Option<Blown> {
        self.habits.iter().any(|habit| habit.1.is_some()).then_some(())?;
        let ends = |sway| [-0.5, 0.5].map(|side| Sway::at(sway, frame + side * f64::from(open)));
        let swayings: Vec<_> = self.habits.iter().map(|habit| habit.1.as_ref().map(ends)).collect();
        let one = |Planted { own, forest }: &Planted| {
            let turns = swayings[*forest].as_ref().map_or([own.turn; 2], |ends| ends.each_ref().map(|it| it.turn(own)));
            let [first, last] = turns.map(|turn| self.habits[*forest].0.bounds(own, turn));
            (turns, first.union(last))
        };
        let (turns, bounds): (_, Vec<_>) = self.copies.par_iter().map(one).unzip();
        Some(Blown { turns, boxes: self.tree.fit(&bounds) })
    }
}

impl SeenWoods<'_> {
    /// A copy's world_from_own at a time of the shutter, without its scale.
    #[inline(always)]
    pub fn turn(&self, copy: usize, time: f32) -> Quat {
        match self.blown {
            Some(Blown { turns, .. }) => turns[copy][0].lerp(turns[copy][1], time),
            None => self.woods.copies[copy].own.turn,
        }
    }

    /// How far a point of a copy's mesh goes while the shutter is open.
    pub fn travel(&self, copy: usize, point: Vec3) -> Vec3 {
        (self.turn(copy, 1.0) * point - self.turn(copy, 0.0) * point) * self.woods.copies[copy].own.scale
    }

    /// Where a copy stands about the camera.
    #[inline(always)]
    pub fn anchor(&self, copy: &Instance) -> Vec3 {
        (copy.position.as_dvec3() - self.camera).as_vec3()
    }

    /// The nearest crossing before `far`, or any, with its distance and its copy. The ray is an origin, a direction and one
    /// over that, `fade` is its path's number, and `time` is of the shutter.
    #[inline(always)]
    pub fn cross<S: Simd, const NEAREST: bool>(
        &self,
        simd: S,
        ([origin, direction, pace], fade, time): ([Vec3; 3], f32, f32),
        mut far: f32,
        [outer, inner]: &mut [Stack; 2],
    ) -> Option<(f32, Crossing, usize)> {
        let (Woods { kinds, copies, tree, boxes, .. }, mut found) = (self.woods, None);
        tree.walk::<S, NEAREST>(
            simd,
            self.blown.map_or(boxes, |blown| &blown.boxes),
            (&Beam::ray(origin + self.camera.as_vec3(), pace), far),
            outer,
            |_| (),
            #[inline(always)]
            |leaf| {
                let Planted { own: copy, forest } = &copies[leaf.index];
                let (anchor, (still, cards)) = (self.anchor(copy), &kinds[*forest]);
                let own_from_world = self.turn(leaf.index, time).conjugate();
                let ray = [own_from_world * (origin - anchor) / copy.scale, own_from_world * direction];
                let pixel = anchor.length() * self.pixel_width * (0.85 + 0.3 * fade);
                let crossed = match cards {
                    Some((cards, most)) if cards.width() * copy.scale < most * pixel && cards.serve(ray[0]) => {
                        cards.cross(ray, fade, far / copy.scale)
                    }
                    _ => still.cross::<S, NEAREST>(simd, ray, far / copy.scale, inner),
                };
                if let Some((distance, crossing)) = crossed {
                    found = Some((distance * copy.scale, crossing, leaf.index));
                    far = if NEAREST { distance * copy.scale } else { -1.0 };
                }
                far
            },
        );
        found
    }
}
