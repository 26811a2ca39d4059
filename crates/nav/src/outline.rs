//! Turns a layer's cells into convex polygons whose corners are corners of cells.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap, HashSet};

use glam::IVec2;
use spade::{ConstrainedDelaunayTriangulation, Point2, Triangulation};

use crate::blocks::{BLOCK, Blocks};
use crate::cells::{Cells, STEPS};
use crate::layers::Layers;
use crate::{NONE, OPEN};

/// Columns by which a wall may stray from its cells. Less than this leaves steps in slanted walls.
const STRAY: f64 = 1.3;
/// More corners make fewer polygons, but each is slower to test.
const MOST_CORNERS: usize = 8;
/// The corner of a cell at which each of its sides starts, going round to the left.
const SIDE_STARTS: [IVec2; 4] = [IVec2::X, IVec2::ONE, IVec2::Y, IVec2::ZERO];

type Triangles = ConstrainedDelaunayTriangulation<Point2<f64>>;

/// A layer as polygons.
pub struct Sheet {
    /// Each goes round to the left.
    pub polygons: Vec<Vec<IVec2>>,
    /// The layer beyond each edge that is a seam.
    pub seams: HashMap<[IVec2; 2], u32>,
}

/// A corner of a loop that has the layer on its left.
#[derive(Clone, Copy)]
struct Turn {
    at: IVec2,
    /// The layer beyond the stretch that starts here.
    beyond: u32,
    is_kept: bool,
}

/// A straight edge in place of a loop's turns from `from` to `to`, which may count past the loop's end.
#[derive(Clone, Copy)]
struct Chord {
    ring: usize,
    from: usize,
    to: usize,
}

impl Sheet {
    /// `traced` has a bit for each side of each cell.
    pub fn new(cells: &Cells, layers: &Layers, layer: usize, traced: &mut [u8]) -> Self {
        let mut rings = trace(cells, layers, layer, traced);
        rings.iter_mut().for_each(|ring| simplify(ring));
        let mut seams = HashMap::new();
        for ring in &rings {
            for (at, turn) in ring.iter().enumerate().filter(|(_, turn)| turn.beyond != NONE) {
                seams.insert([turn.at, ring[(at + 1) % ring.len()].at], turn.beyond);
            }
        }
        // Where chords cross, they get turns back. The loops as traced never cross.
        loop {
            let crossing = match triangulate(chords(&rings)) {
                Ok(triangles) => return Self { polygons: merge(triangles), seams },
                Err(crossing) => crossing,
            };
            let split = |chord: &&Chord| keep_farthest(&mut rings[chord.ring], chord.from, chord.to, 0.0).is_some();
            if crossing.iter().filter(split).count() == 0 {
                return Self { polygons: Vec::new(), seams };
            }
        }
    }

    /// The open ground, which is the layer after all the others. Their seams go round it, but for any gaps
    /// where a hole in the floor has worn their cells away.
    pub fn open(blocks: &Blocks, others: &[Self]) -> Self {
        let of_layer = |(layer, sheet): (u32, &Self)| -> Vec<_> {
            let shared = sheet.seams.iter().filter(|&(_, &beyond)| beyond as usize == others.len());
            shared.map(|(&[from, to], _)| ([to, from], layer)).collect()
        };
        let mut seams: Vec<_> = (0..).zip(others).flat_map(of_layer).collect();
        seams.sort_by_key(|(ends, _)| ends.map(|end| end.to_array()));
        let units =
            |from: IVec2, way: IVec2, count: i32| (0..count).map(move |at| [from + way * at, from + way * (at + 1)]);
        let along =
            |&([from, to], _): &([IVec2; 2], u32)| units(from, (to - from).signum(), (to - from).abs().max_element());
        let sewn: HashSet<_> = seams.iter().flat_map(along).collect();
        let sides = blocks.open().flat_map(|first| (0..4).map(move |side| (first, side)));
        let rim = sides.filter(|&(first, side)| !blocks.is_open(first + STEPS[side] * BLOCK));
        let gaps = rim.flat_map(|(first, side)| units(first + SIDE_STARTS[side] * BLOCK, STEPS[side].perp(), BLOCK));
        let chords =
            seams.iter().map(|seam| seam.0).chain(gaps.filter(|unit| !sewn.contains(unit))).map(|ends| ((), ends));
        Self { polygons: merge(triangulate(chords).unwrap_or_default()), seams: seams.into_iter().collect() }
    }
}

fn trace(cells: &Cells, layers: &Layers, layer: usize, traced: &mut [u8]) -> Vec<Vec<Turn>> {
    let beyond = |id: u32, side: usize| match cells.all[id as usize].links[side] {
        OPEN => layers.members.len() as u32,
        link => *layers.of_cell.get(link as usize).unwrap_or(&NONE),
    };
    let mut rings = Vec::new();
    for (first, first_side) in layers.members[layer].iter().flat_map(|&id| (0..4).map(move |side| (id, side))) {
        if beyond(first, first_side) == layer as u32 {
            continue;
        }
        let (mut id, mut side, mut steps) = (first, first_side, Vec::new());
        while traced[id as usize] & (1 << side) == 0 {
            let cell = &cells.all[id as usize];
            if beyond(id, side) == layer as u32 {
                (id, side) = (cell.links[side], (side + 3) % 4);
            } else {
                traced[id as usize] |= 1 << side;
                steps.push((cell.column() + SIDE_STARTS[side], side, beyond(id, side)));
                side = (side + 1) % 4;
            }
        }
        let turn = |index: usize| {
            let ((at, side, beyond), before) = (steps[index], steps[(index + steps.len() - 1) % steps.len()]);
            // Seams stay as they are, so that the layers on both sides agree.
            let is_kept = beyond != NONE || before.2 != NONE;
            ((side, beyond) != (before.1, before.2)).then_some(Turn { at, beyond, is_kept })
        };
        if !steps.is_empty() {
            rings.push((0..steps.len()).filter_map(turn).collect());
        }
    }
    rings
}

fn kept_stretches(ring: &[Turn]) -> Vec<(usize, usize)> {
    let kept: Vec<usize> = (0..ring.len()).filter(|&at| ring[at].is_kept).collect();
    kept.iter().enumerate().map(|(at, &from)| (from, *kept.get(at + 1).unwrap_or(&(kept[0] + ring.len())))).collect()
}

/// Douglas and Peucker's method.
fn simplify(ring: &mut [Turn]) {
    if !ring.iter().any(|turn| turn.is_kept) {
        ring.iter_mut().min_by_key(|turn| turn.at.element_sum()).into_iter().for_each(|turn| turn.is_kept = true);
    }
    let mut stretches = kept_stretches(ring);
    while let Some((from, to)) = stretches.pop() {
        if let Some(middle) = keep_farthest(ring, from, to, STRAY) {
            stretches.extend([(from, middle), (middle, to)]);
        }
    }
}

/// Keeps the turn between two that is farthest from their chord, if it is beyond `allowed`.
fn keep_farthest(ring: &mut [Turn], from: usize, to: usize, allowed: f64) -> Option<usize> {
    let point = |at: usize| ring[at % ring.len()].at.as_dvec2();
    let chord = point(to) - point(from);
    let stray = |at: usize| {
        let offset = point(at) - point(from);
        offset.distance(chord * (offset.dot(chord) / chord.length_squared().max(1.0)).clamp(0.0, 1.0))
    };
    let farthest = (from + 1..to).max_by(|&a, &b| stray(a).total_cmp(&stray(b))).filter(|&at| stray(at) >= allowed)?;
    ring[farthest % ring.len()].is_kept = true;
    Some(farthest)
}

/// Each chord of some loops, and its ends.
fn chords(rings: &[Vec<Turn>]) -> impl Iterator<Item = (Chord, [IVec2; 2])> {
    rings.iter().enumerate().flat_map(|(index, ring)| {
        let chord = move |(from, to)| (Chord { ring: index, from, to }, [from, to].map(|at| ring[at % ring.len()].at));
        kept_stretches(ring).into_iter().map(chord)
    })
}

/// The Delaunay triangles inside the loops that some chords form, or else the chords that cross.
fn triangulate<T: Copy>(given: impl Iterator<Item = (T, [IVec2; 2])>) -> Result<Vec<[IVec2; 3]>, Vec<T>> {
    let mut triangles = Triangles::new();
    let mut chords = Vec::new();
    for (chord, ends) in given {
        if let [Ok(a), Ok(b)] = ends.map(|end| triangles.insert(Point2::new(end.x.into(), end.y.into()))) {
            chords.push((chord, a, b));
        }
    }
    let mut on_edge: HashMap<_, Vec<T>> = HashMap::new();
    let mut crossing = Vec::new();
    for (chord, a, b) in chords.into_iter().filter(|(_, a, b)| a != b) {
        let edges = triangles.try_add_constraint(a, b);
        if edges.is_empty() {
            crossing.push(chord);
            for edge in triangles.get_conflicting_edges_between_vertices(a, b) {
                let ways = [edge, edge.rev()].map(|edge| edge.vertices().map(|vertex| vertex.fix()));
                crossing.extend(ways.iter().filter_map(|way| on_edge.get(way)).flatten());
            }
        }
        for edge in edges {
            on_edge.entry(triangles.directed_edge(edge).vertices().map(|end| end.fix())).or_default().push(chord);
        }
    }
    if !crossing.is_empty() {
        return Err(crossing);
    }

    // Winding numbers, flooded in from outside.
    let mut windings = vec![None; triangles.num_all_faces()];
    let mut stack: Vec<_> = triangles.convex_hull().map(|edge| (edge.rev(), 0)).collect();
    while let Some((edge, outside)) = stack.pop() {
        if edge.face().is_outer() || windings[edge.face().index()].is_some() {
            continue;
        }
        let count = |ends: [_; 2]| on_edge.get(&ends).map_or(0, |chords| chords.len() as i32);
        let (from, to) = (edge.from().fix(), edge.to().fix());
        let winding = outside + count([from, to]) - count([to, from]);
        windings[edge.face().index()] = Some(winding);
        stack.extend([(edge.next().rev(), winding), (edge.prev().rev(), winding)]);
    }
    let inside = triangles.inner_faces().filter(|face| windings[face.index()] > Some(0));
    Ok(inside.map(|face| face.positions().map(|point| IVec2::new(point.x as i32, point.y as i32))).collect())
}

/// Removes shared edges, longest first, wherever the polygon stays convex.
fn merge(triangles: Vec<[IVec2; 3]>) -> Vec<Vec<IVec2>> {
    let key = |a: IVec2, b: IVec2| (Reverse(a.distance_squared(b)), a.to_array(), b.to_array());
    let mut owners = BTreeMap::new();
    for (id, corners) in triangles.iter().enumerate() {
        owners.extend((0..3).map(|at| (key(corners[at], corners[(at + 1) % 3]), id)));
    }
    let mut polygons: Vec<Vec<IVec2>> = triangles.into_iter().map(Vec::from).collect();
    let edges: Vec<_> = owners.keys().filter(|(_, a, b)| a < b).map(|&(_, a, b)| (a.into(), b.into())).collect();
    for (a, b) in edges {
        let (Some(&left), Some(&right)) = (owners.get(&key(a, b)), owners.get(&key(b, a))) else { continue };
        let round_from = |id: usize, start: IVec2| {
            polygons[id].iter().copied().cycle().skip_while(move |&at| at != start).take(polygons[id].len() - 1)
        };
        let joined: Vec<IVec2> = round_from(left, b).chain(round_from(right, a)).collect();
        let corner = |at: usize| joined[at % joined.len()].as_dvec2();
        // Two polygons that share two edges in line would leave a spike, which leads from the polygon into itself.
        let is_convex = |at: usize| {
            let (into, out) = (corner(at + 1) - corner(at), corner(at + 2) - corner(at + 1));
            into.perp_dot(out) > 0.0 || into.perp_dot(out) == 0.0 && into.dot(out) > 0.0
        };
        if joined.len() <= MOST_CORNERS && (0..joined.len()).all(is_convex) {
            owners.extend((0..joined.len()).map(|at| (key(joined[at], joined[(at + 1) % joined.len()]), left)));
            (polygons[left], polygons[right]) = (joined, Vec::new());
        }
    }
    polygons.retain(|polygon| !polygon.is_empty());
    polygons
}
