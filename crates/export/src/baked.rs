//! Points on every frame, for programs that cannot skin: as USD, or as a point cache.

use std::io;
use std::path::Path;

use glam::Vec3;
use rayon::prelude::*;
use walla_base::files::{self, AtomicFile};
use walla_base::{Diagnostic, FrameRange, Place, Progress, Result, Space};
use walla_crowd::{Crowd, Deformed, Pose};
use walla_formats::point_cache::{Header, Object, Shown, Writer};
use walla_geom::Sequence;
use walla_host::names::identifiers;

use crate::agents::Performer;
use crate::framing::{Framing, frame};
use crate::materials::Bindings;
use crate::meshes::animated;
use crate::performance::{Performance, life, sampled_frames};
use crate::space::StageSpace;
use crate::textures::Textures;
use crate::usd::{self, Prim};
use crate::{ExportOptions, Tolerance, scenery};

/// How far a point cache's points may stray, unless the options say. Metres.
pub const POINT_TOLERANCE: f32 = 0.0005;

/// Deforms one agent, and gives each part's vertices in the order of its exported mesh.
struct Deformer<'a> {
    crowd: &'a Crowd,
    agent: Framing,
    pose: Pose,
    points: Vec<Vec3>,
    normals: Vec<Vec3>,
}

impl<'a> Deformer<'a> {
    fn new(crowd: &'a Crowd, agent: Framing) -> Self {
        Self { crowd, agent, pose: Pose::default(), points: Vec::new(), normals: Vec::new() }
    }

    fn go_to(&mut self, frame: f64, has_normals: bool) {
        let (time, Framing { id, level, .. }) = (self.crowd.roster().clock.rate.time(frame), self.agent);
        let into = Deformed { points: &mut self.points, normals: has_normals.then_some(&mut self.normals) };
        self.crowd.deform(id, time, level, &mut self.pose, into);
    }

    /// A part's share of `points` or `normals`.
    fn of_part(&self, part: usize, all: &[Vec3]) -> Vec<Vec3> {
        let (look, level) = (self.crowd.look_of(self.agent.id), self.agent.level);
        let vertices = |part: usize| look.member.body.parts()[part].source_vertices(level);
        let first: usize = look.parts().take_while(|&other| other != part).map(|other| vertices(other).len()).sum();
        let mut own = all[first..][..vertices(part).len()].to_vec();
        if level == 0 {
            vertices(part).iter().zip(&all[first..]).for_each(|(&vertex, &value)| own[vertex as usize] = value);
        }
        own
    }
}

impl Performer<'_> {
    /// An Xform that holds its parts, with their points on every frame.
    pub fn baked_prim(&self, own: &Performance) -> Prim {
        let (worn, mut deformer) =
            (self.rig.worn(self.crowd, self.framing.id, self.framing.level), Deformer::new(self.crowd, self.framing));
        let mut shapes: Vec<Vec<_>> = worn.iter().map(|_| Vec::new()).collect();
        for moment in &own.moments {
            deformer.go_to(moment.frame, true);
            for ((index, part, _), frames) in worn.iter().zip(&mut shapes) {
                let [points, normals] = [&deformer.points, &deformer.normals].map(|all| deformer.of_part(*index, all));
                frames.push((moment.frame, part.surface.shape(&points, &normals, self.rig.space)));
            }
        }
        let mut shapes = shapes.into_iter();
        self.dress(self.root("Xform", own), |mesh| mesh.with(animated(shapes.next().unwrap_or_default())))
    }
}

/// Writes a crowd's points, in the world and in the shot's units, to a point cache.
pub fn export_crowd(crowd: &Crowd, options: &ExportOptions, path: &Path, progress: &dyn Progress) -> Result<()> {
    let (frames, roster) = (options.frames_of(crowd)?, crowd.roster());
    let tolerance = Some(options.tolerance.unwrap_or(Tolerance::Metres(POINT_TOLERANCE)));
    let agents = frame(crowd, &ExportOptions { tolerance, ..*options }, frames)?;
    let mut writer = Writer::create(path, Header { space: Some(roster.space), rate: roster.clock.rate.fps() })?;
    progress.begin("Exporting", agents.len() as u64);
    for batch in agents.chunks(2 * rayon::current_num_threads()) {
        let objects: Vec<_> = batch.par_iter().map(|&agent| object(crowd, agent, frames)).collect();
        objects.into_iter().try_for_each(|object| writer.add(object?))?;
        progress.advance(batch.len() as u64);
    }
    writer.commit()
}

fn object(crowd: &Crowd, agent: Framing, frames: FrameRange) -> Result<Object> {
    let (look, space, level) = (crowd.look_of(agent.id), StageSpace::new(crowd.roster().space), agent.level);
    let (parts, mut worn): (_, Vec<_>) = (look.member.body.parts(), look.parts().collect());
    worn.sort_unstable();
    let meshes: Vec<_> =
        worn.iter().map(|&at| if level == 0 { parts[at].source() } else { parts[at].mesh(level) }).collect();
    let shown = worn.iter().zip(&meshes).map(|(&at, mesh)| Shown { mesh, hidden: parts[at].hidden(level, &worn) });
    let (sampled, mut deformer) = (sampled_frames(crowd, agent.id, frames), Deformer::new(crowd, agent));
    let [birth, death] = life(crowd, agent.id).map(|frame| frame.map(f64::ceil));
    let first = birth.map_or(*sampled.start(), |birth| (birth as i64).clamp(*sampled.start(), *sampled.end()));
    let last = death.map_or(*sampled.end(), |death| (death as i64 - 1).clamp(first, *sampled.end()));
    let points = |frame: i32| {
        deformer.go_to(frame.into(), false);
        let own = |(&part, mesh): (&usize, &walla_geom::Mesh)| {
            deformer.of_part(part, &deformer.points).into_iter().take(mesh.points().len())
        };
        let stage_from_agent = space.matrix() * deformer.pose.world_from_agent;
        worn.iter()
            .zip(&meshes)
            .flat_map(own)
            .map(|point| stage_from_agent.transform_point3(point.as_dvec3()).as_vec3())
            .collect()
    };
    let (frames, bound) =
        (FrameRange { first: first as i32, last: last as i32 }, agent.tolerance * space.units_per_metre as f32);
    Object::encode(crowd.roster().name(agent.id), shown, (frames, bound), points)
}

/// Mesh sequences that share a space and a rate. Each is read only when its turn comes.
pub struct Sequences<'a> {
    /// Their space and their rate.
    pub header: Header,
    /// The frames that they span.
    pub frames: FrameRange,
    /// Each one's name.
    pub names: Vec<String>,
    /// Gives one by its index.
    pub read: &'a dyn Fn(usize) -> Result<Sequence>,
}

/// Writes mesh sequences as USD points, or to a point cache within `tolerance` metres, whole or not at all.
pub fn export_sequences(all: &Sequences, tolerance: Option<f32>, path: &Path) -> Result<()> {
    let space = all.header.space.unwrap_or_default();
    if usd::is_layer(path) {
        return sequences_as_usd(all, space, path);
    }
    if files::extension(path) != walla_formats::point_cache::EXTENSION {
        let error = Diagnostic::error("Walla cannot write moving points to this kind of file").at(Place::file(path));
        return Err(error.hint("end its name with .usdc, .usda or .wpc").into());
    }
    let (mut writer, bound) =
        (Writer::create(path, all.header)?, f64::from(tolerance.unwrap_or(POINT_TOLERANCE)) / space.metres_per_unit);
    for (at, name) in all.names.iter().enumerate() {
        let own = (all.read)(at)?;
        let shown = own.meshes.iter().map(|mesh| Shown { mesh, hidden: Vec::new() });
        let points = |frame: i32| own.samples[(frame - own.first_frame) as usize].clone();
        writer.add(Object::encode(name.clone(), shown, (own.frames(), bound as f32), points)?)?;
    }
    writer.commit()
}

fn sequences_as_usd(all: &Sequences, space: Space, path: &Path) -> Result<()> {
    let (mut file, mut textures) = (AtomicFile::create(path)?, Textures::beside(path));
    let failed = |error: io::Error| Diagnostic::io("write", path, &error);
    let mut layer = usd::layer(&mut file, path, (space, all.header.rate), all.frames).map_err(failed)?;
    layer.open(&Prim::def("Xform", "World")).map_err(failed)?;
    for (at, name) in identifiers(all.names.iter().map(String::as_str), &[]).iter().enumerate() {
        let own = (all.read)(at)?;
        let bindings = Bindings::new(&own.materials, format!("/World/{name}/Materials"), &own.meshes);
        let [birth, death] = [own.frames().first, own.frames().last + 1].map(f64::from);
        let life = [
            (own.first_frame > all.frames.first).then_some(birth),
            (own.frames().last < all.frames.last).then_some(death),
        ];
        let root = Prim::def("Xform", name).shown_as(&all.names[at]).with(crate::agents::visibility(life, all.frames));
        layer.open(&root.holding([bindings.scope(|_| None, &mut textures)])).map_err(failed)?;
        let samples: Vec<_> = (own.first_frame..).map(f64::from).zip(own.samples).collect();
        // They are in the file's own space, and stay there.
        let mut meshes = scenery::meshes(&own.meshes, &samples, &bindings, StageSpace::new(Space::default()));
        meshes.try_for_each(|mesh| layer.add(&[mesh])).map_err(failed)?;
        layer.close().map_err(failed)?;
    }
    layer.close().and_then(|()| layer.finish()).map_err(failed)?;
    drop(layer);
    textures.commit_with(file)
}
