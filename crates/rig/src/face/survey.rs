//! Measures a face. Its own units say where its features are: a smile moves the corners of the mouth most, a blink the
//! upper lid, and a glance the eyeball.

use std::ops::Range;

use glam::{DMat4, DVec4, Vec2, Vec3, Vec3Swizzles};
use walla_anim::Rigid;
use walla_geom::Aabb;

use super::Channel;
use super::controls::Feature;
use crate::Character;

/// Offsets of some of a character's vertices, which are numbered on through its meshes.
pub(crate) type Shape = Vec<(usize, Vec3)>;

/// Where across an eye its lids are made to meet, in radii of the eyeball from its middle.
const COLUMNS: [f32; 3] = [0.0, -0.3, 0.3];
/// The units that say where the corners of the mouth are. No two sculpts peak at quite the same place, so their mean
/// is taken, in which the smile counts twice.
const CORNERS: [Channel; 4] = [Channel::SMILE, Channel::SMILE, Channel::FROWN, Channel::DIMPLE];
/// Steps from the bottom of an eyeball to its top, in the search for its lids.
const SCAN_STEPS: usize = 256;

/// A character's meshes as one.
pub(crate) struct Surface {
    pub points: Vec<Vec3>,
    triangles: Vec<[usize; 3]>,
    /// The number of each mesh's first vertex.
    pub firsts: Vec<usize>,
}

impl Surface {
    pub fn new(character: &Character) -> Self {
        let mut all = Self { points: Vec::new(), triangles: Vec::new(), firsts: Vec::new() };
        for mesh in character.meshes.iter().map(|part| &part.mesh) {
            let first = all.points.len();
            all.firsts.push(first);
            all.points.extend(&mesh.positions);
            all.triangles.extend(mesh.triangles.iter().map(|corners| corners.map(|at| first + at as usize)));
        }
        all
    }

    /// What the morphs of a name do.
    pub fn morph(&self, character: &Character, name: &str) -> Shape {
        let each = character.meshes.iter().zip(&self.firsts).flat_map(|(part, &first)| {
            let named = part.morphs.iter().filter(move |morph| morph.name == name);
            named.flat_map(move |morph| {
                morph.vertices.iter().map(move |&at| first + at as usize).zip(morph.position_offsets.iter().copied())
            })
        });
        each.filter(|(_, offset)| *offset != Vec3::ZERO).collect()
    }

    /// What skinning does, where `moved` has posed_from_rest for the joints that move.
    pub fn skinned(&self, character: &Character, moved: &[Option<Rigid>]) -> Shape {
        let each = character.meshes.iter().zip(&self.firsts).flat_map(|(part, &first)| {
            part.mesh.positions.iter().enumerate().map(move |(at, &point)| {
                let own =
                    part.skin.of(at).filter_map(|(joint, w)| Some((moved[joint.index()]?.point(point) - point) * w));
                (first + at, own.sum::<Vec3>())
            })
        });
        each.filter(|(_, offset)| *offset != Vec3::ZERO).collect()
    }

    /// The vertices of the mesh that some shapes move most of, which is taken for the skin of the face.
    fn skin(&self, shapes: &[Shape]) -> Range<usize> {
        let ends = self.firsts.iter().skip(1).copied().chain([self.points.len()]);
        let moved = |mesh: &Range<usize>| shapes.iter().flatten().filter(|each| mesh.contains(&each.0)).count();
        self.firsts.iter().zip(ends).map(|(&first, end)| first..end).max_by_key(moved).unwrap_or(0..0)
    }

    /// An offset for every vertex.
    pub fn dense(&self, shape: &Shape) -> Vec<Vec3> {
        let mut all = vec![Vec3::ZERO; self.points.len()];
        shape.iter().for_each(|&(at, offset)| all[at] += offset);
        all
    }
}

fn peak(offsets: impl Iterator<Item = Vec3>) -> f32 {
    offsets.map(Vec3::length).fold(0.0, f32::max)
}

/// Lashes, brows and teeth go with the skin, and often further. They count only if it hardly moves, as for a tongue.
fn on_skin(shape: &Shape, skin: &Range<usize>) -> Shape {
    let own: Shape = shape.iter().copied().filter(|each| skin.contains(&each.0)).collect();
    let [part, whole] = [&own, shape].map(|shape| peak(shape.iter().map(|each| each.1)));
    if part > 0.5 * whole { own } else { shape.clone() }
}

/// A weighted mean of vertices, which follows the shape of a head.
struct Landmark(Vec<(usize, f32)>);

impl Landmark {
    /// Where a shape moves most.
    fn at_peak(shape: &Shape) -> Option<Self> {
        let most = peak(shape.iter().map(|each| each.1));
        let near = shape.iter().map(|&(at, offset)| (at, offset.length() / most - 0.85)).filter(|each| each.1 > 0.0);
        Some(Self(near.collect())).filter(|landmark| !landmark.0.is_empty())
    }

    fn of(&self, values: &[Vec3]) -> Vec3 {
        let sum: Vec3 = self.0.iter().map(|&(at, weight)| values[at] * weight).sum();
        sum / self.0.iter().map(|each| each.1).sum::<f32>()
    }
}

/// An eyeball and the lids around it.
pub(crate) struct Eye {
    /// For each vertex, whether it is of the eyeball.
    pub is_ball: Vec<bool>,
    ball: Vec<usize>,
    around: Vec<[usize; 3]>,
    pub blink: Vec<Vec3>,
}

impl Eye {
    /// The eyeball is what a glance aside moves and a blink does not.
    fn find(surface: &Surface, glance: &Shape, blink: &Shape, skin: &Range<usize>) -> Option<Self> {
        let (lid, most) = (peak(blink.iter().map(|each| each.1)), peak(glance.iter().map(|each| each.1)));
        let has_own_lids = on_skin(blink, skin).iter().all(|each| skin.contains(&each.0));
        let blink = surface.dense(blink);
        let turning =
            glance.iter().filter(|(at, offset)| offset.length() > 0.3 * most && blink[*at].length() <= 0.02 * lid);
        let ball: Vec<_> = turning.map(|each| each.0).collect();
        let mut is_ball = vec![false; blink.len()];
        ball.iter().for_each(|&at| is_ball[at] = true);
        let (centre, radius) = sphere(&surface.points, &ball)?;
        // It is the lids that have to meet, and lashes would hide where they are.
        let counts = |at: &usize| is_ball[*at] || !has_own_lids || skin.contains(at);
        let is_near = |at: &usize| counts(at) && surface.points[*at].distance(centre) < 2.5 * radius;
        let around = surface.triangles.iter().copied().filter(|corners| corners.iter().any(is_near)).collect();
        Some(Self { is_ball, ball, around, blink })
    }

    /// Its middle and its radius.
    pub fn sphere(&self, points: &[Vec3]) -> Option<(Vec3, f32)> {
        sphere(points, &self.ball)
    }

    /// How much of it shows from the front.
    pub fn showing(&self, points: &[Vec3]) -> f32 {
        COLUMNS.into_iter().filter_map(|column| Some(self.gap(points, self.sphere(points)?, column)?.0)).sum()
    }

    /// Seen from the front along an upright line: how much of the eyeball shows, and how much of that a blink covers.
    fn gap(&self, points: &[Vec3], (centre, radius): (Vec3, f32), column: f32) -> Option<(f32, f32)> {
        let x = centre.x + column * radius;
        // Each cut is a line with a height, a depth and a blink's rise at either end.
        let cut = |corners: &[usize; 3]| {
            let mut ends = (0..3).filter_map(|edge| {
                let (a, b) = (corners[edge], corners[(edge + 1) % 3]);
                let t = (x - points[a].x) / (points[b].x - points[a].x);
                let crosses = (points[a].x < x) != (points[b].x < x);
                crosses.then(|| points[a].lerp(points[b], t).yz().extend(self.blink[a].lerp(self.blink[b], t).y))
            });
            Some(([ends.next()?, ends.next()?], corners.iter().any(|&at| self.is_ball[at])))
        };
        let cuts: Vec<_> = self.around.iter().filter_map(cut).collect();
        let step = 2.0 * radius / SCAN_STEPS as f32;
        let seen = |at: usize| {
            let y = centre.y - radius + step * at as f32;
            let met = cuts.iter().filter(|([a, b], _)| (a.x < y) != (b.x < y));
            let met = met.map(|([a, b], is_ball)| (a.lerp(*b, (y - a.x) / (b.x - a.x)).yz(), *is_ball));
            met.max_by(|a, b| a.0.x.total_cmp(&b.0.x)).unwrap_or((Vec2::ZERO, false))
        };
        let seen: Vec<_> = (0..=SCAN_STEPS).map(seen).collect();
        let (low, high) = (seen.iter().position(|each| each.1)?, seen.iter().rposition(|each| each.1)?);
        let closing = seen[low.checked_sub(1)?].0.y - seen.get(high + 1)?.0.y;
        Some(((high - low + 1) as f32 * step, closing))
    }
}

/// The sphere that best fits some points, unless they are too few or too flat.
fn sphere(points: &[Vec3], some: &[usize]) -> Option<(Vec3, f32)> {
    let origin = some.iter().map(|&at| points[at]).sum::<Vec3>() / some.len() as f32;
    let (mut normal, mut sum) = (DMat4::ZERO, DVec4::ZERO);
    for point in some.iter().map(|&at| (points[at] - origin).as_dvec3()) {
        let row = (2.0 * point).extend(1.0);
        normal += DMat4::from_cols(row * row.x, row * row.y, row * row.z, row);
        sum += row * point.length_squared();
    }
    let found = (normal.inverse() * sum).as_vec4();
    let radius = (found.w + found.truncate().length_squared()).sqrt();
    let reach = peak(some.iter().map(|&at| points[at] - origin));
    (some.len() >= 6 && radius < 2.5 * reach).then_some((origin + found.truncate(), radius))
}

/// Where a face's features are, and how far its units travel.
pub(crate) struct Survey {
    pub eyes: [Option<Eye>; 2],
    lids: [Option<Landmark>; 2],
    /// Left and right, as each of the units that pull on them has them.
    corners: Vec<[Landmark; 2]>,
    chin: Option<usize>,
    /// The gain of closing the lips, over that of the jaw.
    seal: f32,
    /// For each unit.
    travels: Vec<f32>,
    /// Whether the shapes that turn the eyes also move the lids.
    pub lids_follow: bool,
}

impl Survey {
    /// `shapes` has one for each unit, which is empty if the face lacks it.
    pub fn new(surface: &Surface, shapes: &[Shape]) -> Self {
        // One side of a pair. If both have the same shape, each has half of it.
        let half = |unit: Channel, side: usize| -> Shape {
            let is_there = |each: &(usize, Vec3)| (surface.points[each.0].x > 0.0) == (side == 0);
            let shares = if shapes[unit.index()] == shapes[unit.on(1).index()] { 2.0 } else { 1.0 };
            let own = shapes[unit.on(side).index()].iter().copied().filter(is_there);
            own.map(|(at, offset)| (at, offset * shares)).collect()
        };
        let skin = surface.skin(shapes);
        let eyes =
            [0, 1].map(|side| Eye::find(surface, &half(Channel::LOOK_OUT, side), &half(Channel::BLINK, side), &skin));
        let landmark = |unit: Channel, side: usize| Landmark::at_peak(&on_skin(&half(unit, side), &skin));
        let lids = [0, 1].map(|side| landmark(Channel::BLINK, side));
        let corners = CORNERS.into_iter().filter_map(|unit| Some([landmark(unit, 0)?, landmark(unit, 1)?])).collect();
        let jaw = on_skin(&shapes[Channel::JAW_OPEN.index()], &skin);
        let most = peak(jaw.iter().map(|each| each.1));
        let jut = |at: &usize| surface.points[*at].dot(Vec3::new(0.0, -1.0, 0.5));
        let chin = jaw.iter().filter(|each| each.1.length() > 0.5 * most).map(|each| each.0);
        let travel = |unit: Channel| {
            let own = &shapes[unit.index()];
            let Some(side) = unit.side() else { return peak(surface.dense(&on_skin(own, &skin)).into_iter()) };
            if let Some(eye) = eyes[side].as_ref().filter(|_| unit.measure().0 == Feature::Eyeball) {
                let shares = shapes.iter().filter(|other| *other == own).count() as f32;
                return peak(own.iter().filter(|each| eye.is_ball[each.0]).map(|each| each.1 * shares));
            }
            // The two of a pair overlap in the middle, and are measured together.
            let both = surface.dense(&on_skin(&[&own[..], &shapes[unit.twin().index()]].concat(), &skin));
            peak(
                both.into_iter().zip(&surface.points).filter(|each| (each.1.x > 0.0) == (side == 0)).map(|each| each.0),
            )
        };
        let drop = |unit: Channel| lids[0].as_ref().map_or(0.0, |lid| -lid.of(&surface.dense(&shapes[unit.index()])).y);
        Self {
            lids_follow: drop(Channel::LOOK_DOWN) > 0.1 * drop(Channel::BLINK),
            travels: Channel::units().map(travel).collect(),
            chin: chin.max_by(|a, b| jut(a).total_cmp(&jut(b))),
            seal: seal(surface, [&jaw, &shapes[Channel::LIPS_CLOSE.index()]], &skin).unwrap_or(1.0),
            corners,
            eyes,
            lids,
        }
    }

    /// For each unit, the weight that gives it the common travel on a head with these points. Where a feature cannot
    /// be found, it is taken to be `guess` times an adult's, or else the weight is 1.
    pub fn gains(&self, points: &[Vec3], guess: impl Fn(Channel) -> Option<f32>) -> Vec<f32> {
        let balls = [0, 1].map(|side| self.eyes[side].as_ref().and_then(|eye| eye.sphere(points)));
        let gap = |side: usize, column: f32| self.eyes[side].as_ref()?.gap(points, balls[side]?, column);
        let gaps = [0, 1].map(|side| COLUMNS.map(|column| gap(side, column)));
        let lids = [0, 1].map(|side| self.lids[side].as_ref().map(|lid| lid.of(points)));
        let eyes = [0, 1].map(|side| balls[side].map(|(centre, radius)| centre + Vec3::Z * radius).or(lids[side]));
        let widths = self.corners.iter().map(|[left, right]| left.of(points).distance(right.of(points)));
        let (eyes, mouth) = (eyes[0].zip(eyes[1]), widths.sum::<f32>() / self.corners.len() as f32);
        let gain = |unit: Channel| {
            let ((feature, wanted), side) = (unit.measure(), unit.side().unwrap_or(0));
            if unit.left() == Channel::BLINK {
                let closing = gaps[side].iter().flatten().filter(|(gap, closing)| *closing > 0.3 * gap);
                return closing.map(|(gap, closing)| gap / closing).reduce(f32::max);
            }
            let size = match feature {
                Feature::EyeSpan => eyes.map(|(left, right)| left.distance(right)),
                Feature::EyeOpening => gaps[side][0].map(|gap| gap.0),
                Feature::Eyeball => balls[side].map(|ball| ball.1),
                Feature::MouthWidth => Some(mouth).filter(|width| width.is_finite()),
                Feature::FaceHeight => {
                    eyes.zip(self.chin).map(|(eyes, chin)| eyes.0.midpoint(eyes.1).y - points[chin].y)
                }
            };
            Some(wanted * size.or_else(|| Some(guess(unit)? * feature.usual()))? / self.travels[unit.index()])
        };
        let settled = |unit: Channel| gain(unit).filter(|gain| gain.is_finite() && *gain > 0.0).unwrap_or(1.0);
        let of =
            |unit| if unit == Channel::LIPS_CLOSE { settled(Channel::JAW_OPEN) * self.seal } else { settled(unit) };
        Channel::units().map(of).collect()
    }
}

/// The weight at which closing the lips undoes what the jaw does to them at 1. They are the points in the middle of the
/// face that touch at rest and that the jaw parts.
fn seal(surface: &Surface, [jaw, close]: [&Shape; 2], skin: &Range<usize>) -> Option<f32> {
    let touching = 0.06 * peak(jaw.iter().map(|each| each.1));
    let reach = Aabb::around(close.iter().map(|each| surface.points[each.0])).grown(touching);
    let is_central = |point: Vec3| point.x.abs() < 2.0 * touching && (reach.min.y..reach.max.y).contains(&point.y);
    let central: Vec<_> = skin.clone().filter(|&at| is_central(surface.points[at])).take(4096).collect();
    let [jaw, close] = [jaw, close].map(|shape| surface.dense(shape));
    let pairs = central.iter().flat_map(|&upper| central.iter().map(move |&lower| (upper, lower)));
    let pairs = pairs.filter(|&(upper, lower)| surface.points[upper].distance(surface.points[lower]) < touching);
    let gaps: Vec<_> =
        pairs.map(|(upper, lower)| Vec2::new((jaw[upper] - jaw[lower]).y, (close[lower] - close[upper]).y)).collect();
    let widest = gaps.iter().map(|gap| gap.x).fold(0.0, f32::max);
    let sum: Vec2 = gaps.iter().filter(|gap| gap.x > 0.8 * widest).sum();
    Some(sum.x / sum.y).filter(|weight| (0.5..2.0).contains(weight))
}
