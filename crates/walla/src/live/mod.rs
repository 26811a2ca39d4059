//! What the viewer asks of a shot. It is internal to Walla, and nothing here is stable.

mod effects;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use glam::Vec3;
use serde_json::Value;
use walla_base::FrameRange;
use walla_base::files::{Stamp, stamp};
use walla_check::Quality;
use walla_crowd::{AgentId, Crowd};
use walla_render::Forest;
use walla_scene::{Camera, Prop, Set};
use walla_sim::Journal;

pub use crate::lettering::burn_in;
use crate::reports::checking::story_of;
use crate::staging::edits::Touched;
use crate::store::Key;
use crate::watcher::Watching;
use crate::world::traffic::Traffic;
use crate::{Finish, Result, Shot, Watcher};
pub use effects::{Glance, Spectacle};

/// A shot with every stage up to date, and all of it in memory. What is shared with the one before has not changed.
pub struct Scene {
    /// The shot's own file.
    pub path: PathBuf,
    /// Its work folder.
    pub work: PathBuf,
    /// Its cache.
    pub cache: PathBuf,
    /// What it says.
    pub plan: walla_shot::Shot,
    /// Its crowd, as it is edited.
    pub crowd: Arc<Crowd>,
    /// What stands still.
    pub set: Arc<Option<Set>>,
    /// What moves.
    pub props: Arc<Vec<Prop>>,
    /// What is scattered.
    pub forests: Arc<Vec<Forest>>,
    /// Whether a plate shows the set, and the props that it shows.
    pub holdouts: walla_render::Holdouts,
    /// Its camera on its mount, with no take.
    pub travel: Camera,
    /// Of the crowd, the set, the props and the forests.
    keys: [Key; 4],
    /// The folder of what has been prepared.
    store: PathBuf,
    /// How the cache was when the crowd was read from it.
    stamp: Option<Stamp>,
    journal: Option<Journal>,
    touched: Touched,
}

/// Every file that a shot reads, but for a plate's numbered images.
pub fn inputs(shot: &Shot) -> BTreeSet<PathBuf> {
    shot.plan.origins.files().into_iter().flat_map(|file| walla_formats::dependencies(&file)).collect()
}

impl Scene {
    /// Runs the stages that are out of date.
    pub fn new(shot: &Shot, last: Option<&Self>) -> Result<Self> {
        shot.watching.over(|diagnostics| {
            let (cache, touched) = shot.edited_and_how(diagnostics)?;
            let keys = [cache.key, shot.with_scenery(shot.set_key()?)?];
            let kept = |at: usize| last.filter(|last| last.keys[at] == keys[at]);
            let crowd =
                kept(0).map_or_else(|| Crowd::open(&cache.path, None).map(Arc::new), |it| Ok(it.crowd.clone()))?;
            let set = kept(1).map_or_else(|| shot.set_again().map(Arc::new), |it| Ok(it.set.clone()))?;
            let of_props = shot.with_props(keys[1])?.with_shown(&crowd.roster().held);
            let props = match last.filter(|last| last.keys[2] == of_props) {
                Some(last) => last.props.clone(),
                None => Arc::new(shot.shown_props(&crowd.roster().held)?),
            };
            let gives = shot.plan.look.scatter.iter().any(|own| own.sprinkling.sway > 0.0);
            let of_forests = shot.with_styles(keys[1])?.with_shown(&gives.then_some([keys[0], of_props]));
            let traffic = Traffic { props: &props, cache: Some(&cache.path), frames: shot.plan.direction.frames };
            let forests = match last.filter(|last| last.keys[3] == of_forests) {
                Some(last) => last.forests.clone(),
                None => Arc::new(shot.forests(set.as_ref().as_ref(), traffic)?),
            };
            Ok(Self {
                path: shot.path.clone(),
                work: shot.work.clone(),
                plan: shot.plan.clone(),
                holdouts: shot.holdouts(0, props.len()),
                travel: shot.travel(Some(&crowd))?,
                keys: [keys[0], keys[1], of_props, of_forests],
                store: shot.store.0.clone(),
                stamp: stamp(&cache.path),
                journal: shot.journal(&cache),
                cache: cache.path,
                crowd,
                set,
                props,
                forests,
                touched,
            })
        })
    }

    /// The camera that pictures have.
    pub fn camera(&self) -> &Camera {
        self.plan.look.take.as_ref().unwrap_or(&self.travel)
    }

    /// What an agent did and why, as `walla check --agent` tells it.
    pub fn story(&self, agent: AgentId) -> Value {
        story_of((&self.crowd, agent), self.journal.as_ref(), (&self.plan.edits, &self.touched))
    }

    /// What `walla check` finds.
    pub fn quality(&self, watcher: &dyn Watcher) -> Quality {
        let setbacks = self.journal.as_ref().map(Journal::setbacks).unwrap_or_default();
        walla_check::measure(&self.crowd, &setbacks, &Watching(watcher))
    }

    /// Where each agent is on the first frame and on the last.
    pub fn ends(&self) -> impl Iterator<Item = Vec3> {
        let (frames, rate) = (self.plan.direction.frames, self.plan.direction.rate);
        let times = [frames.first, frames.last].map(|frame| rate.time(frame.into()));
        self.crowd.agents().flat_map(move |agent| times.map(|time| self.crowd.root(agent, time).as_vec3()))
    }

    /// The polygons of each cast's navigation mesh, and whether the crowd can get to each. There are none on the endless plane.
    pub fn floors(&self, shot: &Shot) -> Result<Vec<(Vec<Vec3>, bool)>> {
        let index = |name: &String| shot.plan.casts.iter().position(|plan| plan.name == *name);
        let casts = self.crowd.casts().iter().filter_map(|(name, cast)| Some((index(name)?, cast)));
        shot.watching.over(|diagnostics| {
            let set = (self.set.as_ref().as_ref(), shot.set_key()?);
            let floors = shot.floors(set, casts, shot.plan.direction.area(), diagnostics)?;
            let polygons = floors.meshes().flat_map(|mesh| {
                let spots = self.ends().filter_map(|root| mesh.locate(root));
                let used: BTreeSet<_> = spots.map(|spot| mesh.island(spot).0).collect();
                mesh.polygons().map(move |(island, corners)| (corners, used.contains(&island.0)))
            });
            Ok(polygons.collect())
        })
    }
}

/// Path-traces one frame into a folder, through the shot's camera or another. One with a size of its own has no plate.
pub fn still(mut shot: Shot, frame: i32, other: Option<(Camera, Option<[u32; 2]>)>, folder: &Path) -> Result<PathBuf> {
    let look = &mut shot.plan.look;
    if let Some((camera, size)) = other {
        look.take = Some(camera);
        size.into_iter().for_each(|size| (look.render.size, look.plate) = (size, None));
    }
    shot.render(folder, Some(frame..=frame), Finish::Final).map(|mut files| files.swap_remove(0))
}

/// The frames that are asked for, unless the shot lacks some; or else all.
pub fn frames(shot: &Shot, wanted: Option<std::ops::RangeInclusive<i32>>) -> Result<FrameRange> {
    Ok(shot.frames_or_all(wanted)?)
}
