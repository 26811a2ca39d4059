//! All that a stage draws, at each frame: meshes, instances and what skeletons deform.

use std::collections::{BTreeMap, HashMap, HashSet};

use glam::{DAffine3, DVec3, Vec3};
use walla_base::{Diagnostics, Result};
use walla_scene::{MovingObject, MovingSet};

use super::figure::Figure;
use super::layer::turn;
use super::materials::Materials;
use super::meshes;
use super::places::{Places, held};
use super::stage::{Prim, Stage};
use crate::cached::changing_topology;

const TOPOLOGY: [&str; 2] = ["faceVertexCounts", "faceVertexIndices"];
/// What places an instancer's instances.
const INSTANCES: [&str; 4] = ["positions", "orientations", "orientationsf", "scales"];
/// What else moves a prim, beside its transform.
const MOVING: [&str; 5] = ["points", "translations", "rotations", "blendShapeWeights", "protoIndices"];
/// Instancers nest no deeper than this, unless they are a cycle.
const DEEPEST_INSTANCER: usize = 16;

struct Reader<'a> {
    /// A time code for each frame.
    times: &'a [f64],
    materials: Materials,
    diagnostics: &'a mut Diagnostics,
}

/// Everything over all of its samples, or only over the stage's range if `is_trimmed`.
pub(super) fn read(stage: &Stage, is_trimmed: bool, diagnostics: &mut Diagnostics) -> Result<MovingSet> {
    let mut keyed = Vec::new();
    for prim in stage.prims().filter(|prim| prim.kind() != "Camera") {
        let own = MOVING
            .iter()
            .chain(&INSTANCES)
            .chain(&TOPOLOGY)
            .map(|name| prim.times(name))
            .chain([prim.move_times()])
            .flatten();
        keyed.extend(own.map(|time| [time; 2]).reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])]).into_iter().flatten());
    }
    let frames = stage.frames(&keyed, is_trimmed)?;
    let times: Vec<f64> = frames.all_seconds().iter().map(|seconds| seconds * stage.codes_per_second()).collect();
    let mut reader = Reader { times: &times, materials: Materials::default(), diagnostics };
    let objects = reader.under(stage.root(), 0)?;
    let (materials, metres_per_unit, up) = (reader.materials.list, stage.metres_per_unit(), Some(stage.up()));
    Ok(MovingSet { objects, materials, metres_per_unit, up, rate: frames.rate, first_frame: frames.first })
}

/// Those of some prims that a final render draws, with a warning for each kind that Walla leaves out.
pub(super) fn drawn<'a>(shown: &[Prim<'a>], diagnostics: &mut Diagnostics) -> Result<Vec<Prim<'a>>> {
    let mut all = Vec::new();
    for &prim in shown.iter().filter(|it| it.has_faces() || it.kind() == "PointInstancer" || it.unread_kind().is_some())
    {
        match prim.unread_kind() {
            _ if !prim.is_rendered()? => {}
            Some(what) => diagnostics.push(prim.warning(format!("Walla does not read {what}, so they are left out"))),
            None => all.push(prim),
        }
    }
    Ok(all)
}

/// Each skeleton that deforms some of these prims, with those, by its place on the stage.
pub(super) fn by_skeleton<'a>(drawn: &[Prim<'a>]) -> BTreeMap<usize, Vec<Prim<'a>>> {
    let mut all: BTreeMap<usize, Vec<Prim>> = BTreeMap::new();
    for (skeleton, mesh) in drawn.iter().filter(|it| it.has_faces()).filter_map(|&mesh| Some((mesh.skeleton()?, mesh)))
    {
        all.entry(skeleton.id).or_default().push(mesh);
    }
    all
}

impl Reader<'_> {
    /// What a prim draws, in its parent's space.
    fn under(&mut self, top: Prim, depth: usize) -> Result<Vec<MovingObject>> {
        let drawn = drawn(&top.shown(self.diagnostics)?, self.diagnostics)?;
        let space = top.lineage().nth(1).unwrap_or(top);
        let (mut places, mut deformed, mut all) = (Places::within(space, self.times), HashMap::new(), Vec::new());
        for (id, meshes) in by_skeleton(&drawn) {
            let figure = Figure::of(Prim { id, ..top }, meshes);
            let from_world = Places::within(top.stage.root(), self.times).of(space)?;
            let places: Vec<_> = from_world.iter().map(DAffine3::inverse).collect();
            let objects =
                self.deformed(&figure)?.into_iter().map(|object| MovingObject { places: places.clone(), ..object });
            deformed.extend(figure.meshes.iter().map(|mesh| mesh.id).zip(objects));
        }
        for prim in drawn {
            if prim.kind() == "PointInstancer" {
                all.extend(self.instances(prim, &places.of(prim)?, depth)?);
            } else if let Some(object) = deformed.remove(&prim.id) {
                all.push(object);
            } else {
                all.push(self.object(prim, places.of(prim)?)?);
            }
        }
        all.retain(|object| !object.mesh.triangles.is_empty());
        Ok(all)
    }

    fn spend(&self, prim: Prim, copies: usize, vertices: usize, lists: [usize; 2]) -> Result<()> {
        prim.stage.budget.meshes(copies, vertices, lists).map_err(|error| error.or_at(&prim.place()))
    }

    fn object(&mut self, prim: Prim, places: Vec<DAffine3>) -> Result<MovingObject> {
        let mesh = meshes::read(prim, self.times[0], &mut self.materials, self.diagnostics)?;
        let changes =
            |time: f64| changing_topology(time / prim.stage.codes_per_second() * prim.stage.rate()).at(prim.place());
        for name in TOPOLOGY {
            let first = prim.value(name, self.times[0])?;
            for time in prim
                .times(name)
                .into_iter()
                .filter(|time| (self.times[0]..=self.times[self.times.len() - 1]).contains(time))
            {
                if prim.value(name, time)?.numbers() != first.numbers() {
                    return Err(changes(time).into());
                }
            }
        }
        let times = if prim.times("points").is_empty() { &[] } else { self.times };
        self.spend(prim, 1, mesh.positions.len(), [places.len(), times.len()])?;
        let sample = |&time: &f64| match prim.vectors("points", time)? {
            points if points.len() != mesh.points().len() => Err(changes(time).into()),
            points if points.iter().all(|point| point.is_finite()) => Ok(points),
            _ => Err(prim.error(format!("a point is not a number at time {time}"))),
        };
        Ok(MovingObject { points: times.iter().map(sample).collect::<Result<_>>()?, mesh, places })
    }

    /// A figure's meshes, with their points in world space.
    fn deformed(&mut self, figure: &Figure) -> Result<Vec<MovingObject>> {
        let mut character = figure.read(&mut self.materials, false, self.diagnostics)?;
        let clip = character.clips.first().unwrap_or(&character.playback.pose);
        let times = if clip.duration > 0.0 { self.times } else { &self.times[..1] };
        let vertices = character.meshes.iter().map(|part| part.mesh.positions.len()).sum();
        self.spend(figure.meshes[0], 1, vertices, [0, times.len()])?;
        let mut points: Vec<Vec<Vec<Vec3>>> = vec![Vec::new(); character.meshes.len()];
        for time in times {
            let mut all =
                character.points_at(clip, (time / figure.stage.codes_per_second() - clip.start) as f32).into_iter();
            for (own, part) in points.iter_mut().zip(&character.meshes) {
                own.push(all.by_ref().take(part.mesh.points().len()).collect());
            }
        }
        let objects = character.meshes.drain(..).zip(points);
        Ok(objects.map(|(part, points)| MovingObject { mesh: part.mesh, places: Vec::new(), points }).collect())
    }

    fn instances(&mut self, prim: Prim, places: &[DAffine3], depth: usize) -> Result<Vec<MovingObject>> {
        if depth > DEEPEST_INSTANCER {
            return Err(prim.error("the instancers have a cycle: this one is among its own prototypes"));
        }
        let (start, mut prototypes) = (self.times[0], Vec::new());
        for path in prim.targets("prototypes").unwrap_or_default() {
            let found = prim.stage.prim(&path);
            self.diagnostics
                .extend(found.is_none().then(|| prim.warning(format!("the prototype {path} is not on the stage"))));
            prototypes.push(found.map(|found| self.under(found, depth + 1)).transpose()?.unwrap_or_default());
        }
        let kinds = prim.indices("protoIndices", start)?;
        let moves = INSTANCES.iter().any(|name| !prim.times(name).is_empty());
        let times = if moves { self.times } else { &self.times[..1] };
        self.spend(prim, kinds.len(), 0, [times.len(), 0])?;
        let samples: Vec<_> = times.iter().map(|&time| placed(prim, kinds.len(), time)).collect::<Result<_>>()?;
        for name in ["protoIndices", "invisibleIds"].into_iter().filter(|name| !prim.times(name).is_empty()) {
            self.diagnostics
                .push(prim.warning(format!("Walla does not read changes of `{name}`, so its first value holds")));
        }
        let (ids, invisible) = (prim.value("ids", start)?, prim.value("invisibleIds", start)?);
        let mut inactive = Vec::new();
        prim.metadata()
            .rev()
            .for_each(|fields| fields.edit("inactiveIds", &mut inactive, |item| item.text.parse().ok()));
        let hidden: HashSet<i64> =
            invisible.numbers().iter().map(|&id| id as i64).chain(inactive.into_iter().flatten()).collect();

        let mut all = Vec::new();
        for (instance, &kind) in kinds.iter().enumerate() {
            let error = || prim.error(format!("the prototype {kind} is out of range: there are {}", prototypes.len()));
            let is_shown = !hidden.contains(&ids.numbers().get(instance).map_or(instance as i64, |&id| id as i64));
            for object in prototypes.get(kind as usize).ok_or_else(error)?.iter().filter(|_| is_shown) {
                let count = places.len().max(samples.len()).max(object.places.len());
                self.spend(prim, 1, object.mesh.positions.len(), [count, object.points.len()])?;
                let place = |at: usize| {
                    held(places, at) * samples[at.min(samples.len() - 1)][instance] * held(&object.places, at)
                };
                all.push(MovingObject { places: (0..count).map(place).collect(), ..object.clone() });
            }
        }
        Ok(all)
    }
}

/// instancer_from_prototype for each of an instancer's instances.
fn placed(prim: Prim, count: usize, time: f64) -> Result<Vec<DAffine3>> {
    let turns = prim.tuples(if prim.has("orientationsf") { "orientationsf" } else { "orientations" }, time)?;
    let (positions, scales) = (prim.tuples::<3>("positions", time)?, prim.tuples::<3>("scales", time)?);
    if positions.len() != count || [turns.len(), scales.len()].iter().any(|&length| length != 0 && length != count) {
        return Err(prim.error(format!(
            "it does not have a position, turn and scale for each of {count} instances at time {time}"
        )));
    }
    let place = |at: usize| {
        let (scale, rotation) = (scales.get(at).map_or(DVec3::ONE, |&it| it.into()), turns.get(at).copied().map(turn));
        let place =
            DAffine3::from_scale_rotation_translation(scale, rotation.unwrap_or_default(), positions[at].into());
        if place.is_finite() {
            Ok(place)
        } else {
            Err(prim.error(format!("the place of instance {at} is not a number")))
        }
    };
    (0..count).map(place).collect()
}
