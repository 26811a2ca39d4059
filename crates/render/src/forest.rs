//! Many copies of a few meshes. Each is kept once, and rays are taken into its space.

use fearless_simd::prelude::*;
use glam::{DVec3, Mat3, Vec3};
use walla_base::Result;
use walla_geom::Aabb;
use walla_scene::Set;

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
}

/// One copy.
#[derive(Clone, Copy, Debug)]
pub struct Instance {
    /// In the world.
    pub position: Vec3,
    /// Radians about the vertical.
    pub heading: f32,
    /// Multiplies its size.
    pub scale: f32,
    /// Multiplies its colours.
    pub tint: Vec3,
}

pub(crate) struct Planted {
    position: Vec3,
    /// world_from_own, without the scale.
    pub turn: Mat3,
    pub scale: f32,
    pub tint: Vec3,
    pub forest: usize,
}

/// All the copies of all forests.
pub(crate) struct Woods {
    /// Each with its cards, and the pixels under which those are used.
    pub kinds: Vec<(Still, Option<(Cards, f32)>)>,
    pub copies: Vec<Planted>,
    tree: Tree,
    boxes: Vec<Boxes>,
}

/// Those as one camera sees them.
#[derive(Clone, Copy)]
pub(crate) struct SeenWoods<'a> {
    pub woods: &'a Woods,
    pub camera: DVec3,
    /// At one metre.
    pub pixel_width: f32,
}

impl Woods {
    pub fn new(finisher: &mut Finisher) -> Result<Option<Self>> {
        let (mut kinds, mut copies, mut bounds) = (Vec::new(), Vec::new(), Vec::new());
        for (index, Forest { set, copies: all, cards }) in finisher.styling.forests.iter().enumerate() {
            let (still, own) = (Still::new(set, finisher.all(&set.materials)?), set.bounds());
            // Whichever way it is turned.
            let reach =
                set.meshes.iter().flat_map(|mesh| &mesh.positions).map(|at| at.x.hypot(at.z)).fold(0.0, f32::max);
            let [low, high] = [Vec3::new(-reach, own.min.y, -reach), Vec3::new(reach, own.max.y, reach)];
            for &Instance { position, heading, scale, tint } in all {
                copies.push(Planted { position, turn: Mat3::from_rotation_y(heading), scale, tint, forest: index });
                bounds.push(Aabb { min: position + low * scale, max: position + high * scale }.grown(0.01));
            }
            let cards = (*cards > 0.0).then(|| (Cards::new(&still, own, *cards), *cards));
            kinds.push((still, cards));
        }
        let tree = Tree::over(&bounds);
        Ok((!copies.is_empty()).then(|| Self { kinds, copies, boxes: tree.fit(&bounds), tree }))
    }
}

impl SeenWoods<'_> {
    /// Where a copy stands about the camera.
    #[inline(always)]
    pub fn anchor(&self, copy: &Planted) -> Vec3 {
        (copy.position.as_dvec3() - self.camera).as_vec3()
    }

    /// The nearest crossing before `far`, or any, with its distance and its copy. The ray is an origin, a direction and one
    /// over that, and `fade` is its path's number.
    #[inline(always)]
    pub fn cross<S: Simd, const NEAREST: bool>(
        &self,
        simd: S,
        ([origin, direction, pace], fade): ([Vec3; 3], f32),
        mut far: f32,
        [outer, inner]: &mut [Stack; 2],
    ) -> Option<(f32, Crossing, usize)> {
        let (Woods { kinds, copies, tree, boxes }, mut found) = (self.woods, None);
        tree.walk::<S, NEAREST>(
            simd,
            boxes,
            (&Beam::ray(origin + self.camera.as_vec3(), pace), far),
            outer,
            |_| (),
            #[inline(always)]
            |leaf| {
                let (copy, anchor) = (&copies[leaf.index], self.anchor(&copies[leaf.index]));
                let (own_from_world, (still, cards)) = (copy.turn.transpose(), &kinds[copy.forest]);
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
