//! What a liquid meets, as a few planes about each particle.

use glam::{Affine3A, Vec3};
use walla_geom::{Aabb, BoxTree, nearest_on};
use walla_scene::{Prop, PropPath, Set};

/// A particle keeps so many planes, which is enough for a corner and a prop.
const MOST: usize = 4;
/// Triangles are looked for this many sizes further than a particle needs, so that they serve the next few too.
const SPARE: f32 = 6.0;

/// The set, the endless ground and the props.
pub struct Solids {
    bodies: Vec<Body>,
    floor: f32,
}

struct Body {
    corners: Vec<[Vec3; 3]>,
    tree: BoxTree,
    path: Option<PropPath>,
}

/// The nearest point of something, as a plane.
#[derive(Clone, Copy, Default)]
pub(super) struct Contact {
    /// Toward the particle.
    pub normal: Vec3,
    pub distance: f32,
    pub velocity: Vec3,
}

/// All that a particle can meet in a step, nearest first.
#[derive(Clone, Copy, Default)]
pub(super) struct Contacts {
    all: [Contact; MOST],
    count: usize,
    /// How far it may go before it might meet anything else.
    pub range: f32,
}

impl Contacts {
    pub fn all(&self) -> &[Contact] {
        &self.all[..self.count]
    }
}

/// A body over one step.
pub(super) struct Placed<'a> {
    body: &'a Body,
    /// At the step's start and at its end.
    world_from_body: [Affine3A; 2],
    body_from_world: Affine3A,
    /// The furthest that any of it goes.
    travel: f32,
}

impl Solids {
    /// `floor` is the height of the endless ground.
    pub fn new(set: Option<&Set>, props: &[Prop], floor: f32) -> Self {
        let body = |(set, path): (&Set, Option<&PropPath>)| {
            let corners: Vec<_> = set.triangles().collect();
            let tree = BoxTree::new(&corners.iter().map(|&all| Aabb::around(all)).collect::<Vec<_>>());
            (!corners.is_empty()).then(|| Body { corners, tree, path: path.cloned() })
        };
        let all = set.map(|set| (set, None)).into_iter().chain(props.iter().map(|own| (&own.set, Some(&own.path))));
        Self { bodies: all.filter_map(body).collect(), floor }
    }

    /// Those that come into a box between two frames.
    pub(super) fn placed(&self, frames: [f64; 2], within: Aabb) -> Vec<Placed<'_>> {
        let all = self.bodies.iter().filter_map(|body| {
            let ends @ [from, to] =
                frames.map(|frame| body.path.as_ref().map_or(Affine3A::IDENTITY, |path| path.world_from_prop(frame)));
            let [before, after] = ends.map(|own| body.tree.bounds().transformed(&own));
            let moved = Affine3A { matrix3: to.matrix3 - from.matrix3, translation: to.translation - from.translation };
            let (swept, moved) = (before.union(after), body.tree.bounds().transformed(&moved));
            let travel = moved.reach();
            swept.meets(within).then(|| Placed { body, world_from_body: ends, body_from_world: from.inverse(), travel })
        });
        all.collect()
    }
}

/// A body's triangles in the last ball that was looked in.
struct Nearby<'a> {
    placed: &'a Placed<'a>,
    ball: (Vec3, f32),
    triangles: Vec<[Vec3; 3]>,
}

/// One thread's means of finding contacts, for particles that follow each other closely.
pub(super) struct Feeler<'a> {
    bodies: Vec<Nearby<'a>>,
    found: Vec<Contact>,
    floor: f32,
    size: f32,
    seconds: f32,
}

impl<'a> Feeler<'a> {
    pub fn new(solids: &Solids, placed: &'a [Placed<'a>], size: f32, seconds: f32) -> Self {
        let bodies =
            placed.iter().map(|placed| Nearby { placed, ball: (Vec3::ZERO, 0.0), triangles: Vec::new() }).collect();
        Self { bodies, found: Vec::new(), floor: solids.floor, size, seconds }
    }

    pub fn contacts(&mut self, point: Vec3, range: f32) -> Contacts {
        let floor = Contact { normal: Vec3::Y, distance: point.y - self.floor, velocity: Vec3::ZERO };
        self.found.clear();
        self.found.extend((floor.distance < range).then_some(floor));
        for Nearby { placed, ball, triangles } in &mut self.bodies {
            let (own, reach, body) =
                (placed.body_from_world.transform_point3(point), range + placed.travel, placed.body);
            if own.distance(ball.0) + reach > ball.1 {
                *ball = (own, reach + SPARE * self.size);
                triangles.clear();
                body.tree.near(own, ball.1 * ball.1, |at| {
                    triangles.extend(Some(body.corners[at]).filter(|&all| nearest_on(all, own).distance(own) < ball.1));
                    ball.1 * ball.1
                });
            }
            for nearest in triangles.iter().map(|&corners| nearest_on(corners, own)) {
                if nearest.distance_squared(own) < reach * reach {
                    let [from, to] = placed.world_from_body.map(|world| world.transform_point3(nearest));
                    let (normal, distance) = ((point - from).normalize_or(Vec3::Y), point.distance(from));
                    self.found.push(Contact { normal, distance, velocity: (to - from) / self.seconds });
                }
            }
        }
        self.found.sort_by(|a, b| a.distance.total_cmp(&b.distance));
        let mut kept = Contacts { range, ..Contacts::default() };
        for own in &self.found {
            // The edge of a floor's next triangle would be a kerb.
            let hides = |nearer: &Contact| {
                let cosine = nearer.normal.dot(own.normal);
                cosine > 0.95 || own.distance * cosine > nearer.distance - 0.05 * self.size
            };
            if kept.all().iter().any(hides) {
                continue;
            }
            if kept.count == MOST {
                return Contacts { range: own.distance.min(range), ..kept };
            }
            (kept.all[kept.count], kept.count) = (*own, kept.count + 1);
        }
        kept
    }
}
