//! An archive's objects, with their instances in place, and their transforms.

use std::path::Path;

use glam::{DAffine3, DMat4, DVec3};
use walla_base::limits::{self, Limit};
use walla_base::{Axis, Diagnostic, Error, Place, Result};

use super::ogawa::{Archive, Object, Property};

const OBJECTS: Limit = Limit { most: 2_000_000, of: "objects in one file" };
/// An instance of an instance goes no further than this, unless it is a cycle.
const MOST_LINKS: usize = 64;

pub(super) struct Node<'a> {
    pub path: String,
    pub parent: Option<usize>,
    pub children: Vec<usize>,
    /// Such as `PolyMesh`.
    pub kind: String,
    /// What holds the properties of that kind.
    pub schema: Property<'a>,
    visible: Option<Property<'a>>,
    group: u64,
}

pub(super) struct Tree<'a> {
    file: &'a Path,
    pub archive: &'a Archive,
    /// Depth first.
    pub nodes: Vec<Node<'a>>,
}

impl Node<'_> {
    pub fn name(&self) -> &str {
        self.path.rsplit('/').next().unwrap_or_default()
    }
}

/// The object that one stands for, which is itself unless it is an instance.
fn source(archive: &Archive, mut object: Object) -> Result<Object> {
    for _ in 0..MOST_LINKS {
        let Some(source) = archive.properties(&object)?.child(".instanceSource")? else { return Ok(object) };
        let path = source.words()?.concat();
        object = path.split('/').filter(|name| !name.is_empty()).try_fold(archive.top(), |parent, name| {
            let found = archive.children(&parent)?.into_iter().find(|child| child.name == name);
            found.ok_or_else(|| {
                Error::from(Diagnostic::error(format!("this is an instance of {path}, which is missing")))
            })
        })?;
    }
    Err(Diagnostic::error("the instances have a cycle").into())
}

impl<'a> Tree<'a> {
    pub fn read(file: &'a Path, archive: &'a Archive) -> Result<Self> {
        let (mut tree, mut waiting) = (Self { file, archive, nodes: Vec::new() }, vec![(archive.top(), None::<usize>)]);
        while let Some((object, parent)) = waiting.pop() {
            let path = parent.map_or(String::new(), |parent| format!("{}/{}", tree.nodes[parent].path, object.name));
            let (id, place) = (tree.nodes.len(), Place::within(file, &path));
            let object = source(archive, object).map_err(|error| error.or_at(&place))?;
            let above = || parent.into_iter().flat_map(|parent| tree.lineage(parent));
            if above().any(|above| tree.nodes[above].group == object.group) {
                return Err(Diagnostic::error("the hierarchy has a cycle: this object holds itself").at(place).into());
            }
            limits::DEPTH
                .check(above().count() as u64)
                .and(OBJECTS.check(id as u64))
                .and(archive.budget.opinions(1))?;
            let (own, kind) = (archive.properties(&object)?, object.notes.get("schema"));
            let schema =
                own.children()?.into_iter().find(|child| child.is_compound() && child.notes.get("schema") == kind);
            let (kind, visible) = (kind.split('_').nth(1).unwrap_or(kind).to_owned(), own.child("visible")?);
            let schema = schema.unwrap_or(own);
            tree.nodes.push(Node { path, parent, children: Vec::new(), kind, schema, visible, group: object.group });
            parent.into_iter().for_each(|parent| tree.nodes[parent].children.push(id));
            waiting.extend(archive.children(&object)?.into_iter().rev().map(|child| (child, Some(id))));
        }
        Ok(tree)
    }

    pub fn lineage(&self, node: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(node), |&node| self.nodes[node].parent)
    }

    pub fn place(&self, node: usize) -> Place {
        Place::within(self.file, &self.nodes[node].path)
    }

    pub fn error(&self, node: usize, cause: impl Into<String>) -> Error {
        Diagnostic::error(cause).at(self.place(node)).into()
    }

    /// Frames a second, as the file states them or as its samples are spaced.
    pub fn rate(&self) -> Option<f64> {
        let stated = ["FramesPerTimeUnit", "_ai_DCC_FPS"].map(|key| self.archive.notes.get(key).parse().ok());
        let spaced = self.archive.clocks.iter().skip(1).map(|clock| 1.0 / clock.period);
        let rate = stated.into_iter().flatten().chain(spaced).find(|rate| (2.0..=1000.0).contains(rate))?;
        let usual = [rate.round(), rate.round() / 1.001].into_iter().find(|usual| (usual / rate - 1.0).abs() < 1e-5);
        usual.or(Some(rate))
    }

    /// Alembic states no up axis, but these programs always write Y.
    pub fn up(&self) -> Option<Axis> {
        ["Blender", "Houdini"]
            .iter()
            .any(|name| self.archive.notes.get("_ai_Application").contains(name))
            .then_some(Axis::Y)
    }

    /// Whether a node is ever shown, and whether it is ever hidden.
    pub fn visibility(&self, node: usize) -> Result<[bool; 2]> {
        let (mut is_shown, mut is_hidden) = (true, false);
        for visible in self.lineage(node).filter_map(|above| self.nodes[above].visible.as_ref()) {
            let states: Vec<_> = visible.changing().chain([0]).map(|at| visible.numbers(at)).collect::<Result<_>>()?;
            is_shown &= states.iter().any(|state| state != &[0.0]);
            is_hidden |= states.iter().any(|state| state == &[0.0]);
        }
        Ok([is_shown, is_hidden])
    }

    /// The numbers of a node's transform, if it has any.
    pub fn channels(&self, node: usize) -> Result<Option<Property<'a>>> {
        if self.nodes[node].kind == "Xform" { self.nodes[node].schema.child(".vals") } else { Ok(None) }
    }

    /// world_from_node at each of some times, or just once if nothing above it moves.
    pub fn places(&self, node: usize, seconds: &[f64]) -> Result<Vec<DAffine3>> {
        let mut places = vec![DAffine3::IDENTITY];
        for above in self.lineage(node) {
            let schema = &self.nodes[above].schema;
            if let Some((channels, operations)) = self.channels(above)?.zip(schema.child(".ops")?) {
                let times = if channels.changing().next().is_some() { seconds } else { &seconds[..1] };
                self.archive.budget.poses(1, times.len().max(places.len()))?;
                let own: Vec<_> = times
                    .iter()
                    .map(|&time| self.local(above, operations.bytes(0)?, &channels, time))
                    .collect::<Result<_>>()?;
                places.resize(places.len().max(own.len()), places[0]);
                places.iter_mut().zip(own.iter().cycle()).for_each(|(place, own)| *place = *own * *place);
            }
            if schema.child(".inherits")?.map(|it| it.numbers(0)).transpose()?.is_some_and(|it| it == [0.0]) {
                break;
            }
        }
        crate::sound::places(&places).map(|()| places).map_err(|cause| self.error(node, cause))
    }

    fn local(&self, node: usize, operations: &[u8], channels: &Property, seconds: f64) -> Result<DAffine3> {
        let at = |sample: u64| {
            composed(operations, &channels.numbers(sample)?)
                .ok_or_else(|| self.error(node, "its transform's operations and numbers do not agree"))
        };
        let (sample, share) = channels.sample_at(seconds);
        if share == 0.0 {
            return at(sample);
        }
        let [from, to] = [at(sample)?, at(sample + 1)?].map(|place| place.to_scale_rotation_translation());
        let between = DAffine3::from_scale_rotation_translation(
            from.0.lerp(to.0, share),
            from.1.slerp(to.1, share),
            from.2.lerp(to.2, share),
        );
        if between.is_finite() { Ok(between) } else { at(sample) }
    }
}

/// Each operation has its kind in its upper four bits, and takes its numbers in turn.
fn composed(operations: &[u8], mut numbers: &[f64]) -> Option<DAffine3> {
    operations.iter().try_fold(DAffine3::IDENTITY, |outer, operation| {
        let kind = usize::from(operation >> 4);
        let own = numbers.split_off(..*[3, 3, 4, 16, 1, 1, 1].get(kind)?)?;
        Some(
            outer
                * match kind {
                    0 => DAffine3::from_scale(DVec3::from_slice(own)),
                    1 => DAffine3::from_translation(DVec3::from_slice(own)),
                    2 => DAffine3::from_axis_angle(DVec3::from_slice(own).normalize_or(DVec3::Y), own[3].to_radians()),
                    3 => DAffine3::from_mat4(DMat4::from_cols_slice(own)),
                    _ => DAffine3::from_axis_angle(DVec3::AXES[kind - 4], own[0].to_radians()),
                },
        )
    })
}
