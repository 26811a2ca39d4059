//! A shot, and the stages that can be asked of it.

use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde_json::Value;
use walla_base::{Diagnostic, Place, files};

use crate::delivery::packing::Manifest;
use crate::filming::pictures::Supply;
use crate::outputs::{check_apart, copy, is_same_file};
use crate::store::Store;
use crate::watcher::Watching;
use crate::{Deformer, Finish, Result, Selection, Steering, Watcher};

/// A run writes USD by itself only for fewer agent-frames than this.
const USD_AGENT_FRAMES: u64 = 500_000;
const CHECKPOINT_INTERVAL: Duration = Duration::from_secs(30);

/// How a shot is opened.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// Where its cache and what it prepares are kept. The default is `out` beside the shot.
    pub work: Option<PathBuf>,
    /// Overrides, each `key=value` with the value in TOML.
    pub with: Vec<String>,
    /// What its outputs are called. The default is the name of its file.
    pub name: Option<String>,
    /// The least time between the checkpoints of a simulation. The default is 30 seconds.
    pub checkpoint_interval: Option<Duration>,
}

/// The pictures for approval that [`Shot::cast`] draws. Each is a `.png` file.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Sheets {
    /// A line-up of looks.
    pub looks: Option<PathBuf>,
    /// Every control of the face on every head.
    pub faces: Option<PathBuf>,
    /// The IDs or groups that are listed and drawn. The default is all, and a spread of them in the line-up.
    pub agents: Option<Vec<String>>,
    /// Whether they are smaller and quicker.
    pub is_draft: bool,
}

/// What a run made, or found up to date.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Outputs {
    /// The cache.
    pub cache: PathBuf,
    /// A PNG for each frame.
    pub frames: Vec<PathBuf>,
    /// The movie.
    pub movie: PathBuf,
    /// The USD file, unless the crowd was too large for one that nobody asked for.
    pub usd: Option<PathBuf>,
}

/// A shot file, read and checked. Each stage first brings the stages before it up to date.
pub struct Shot<'a> {
    pub(crate) plan: walla_shot::Shot,
    pub(crate) path: PathBuf,
    /// What its areas select, if it is from a pack and the work folder does not say.
    pub(crate) packed_selections: walla_edit::Selections,
    pub(crate) checkpoint_interval: Duration,
    pub(crate) work: PathBuf,
    pub(crate) store: Store,
    pub(crate) watching: Watching<'a>,
    pub(crate) steering: Option<&'a dyn Steering>,
    /// With the height in pixels above which agents are given to it.
    pub(crate) deformer: Option<(&'a dyn Deformer, f32)>,
    /// A URL and a token.
    pub(crate) server: Option<(String, Option<String>)>,
}

impl<'a> Shot<'a> {
    /// Reads a shot and its includes, or the shot in a pack's folder, and finds its files. Nothing is written yet.
    pub fn open(path: impl AsRef<Path>, options: &Options, watcher: &'a dyn Watcher) -> Result<Self> {
        let (path, watching) = (path.as_ref(), Watching(watcher));
        let pack = Manifest::find(path).map_err(crate::Error)?;
        let beside = pack.as_ref().map_or(path.to_owned(), |(folder, _)| folder.join("out"));
        let (path, with, packed_selections) = match pack {
            Some((folder, pack)) => {
                (&folder.join(pack.shot), [pack.with, options.with.clone()].concat(), pack.selections)
            }
            None => (&path.to_owned(), options.with.clone(), Default::default()),
        };
        let mut plan = watching.over(|diagnostics| {
            if files::extension(path) == "walla" {
                let error = Diagnostic::error("this is a cache, and a shot is needed").at(Place::file(path));
                return Err(error
                    .hint("name the .toml that it was made from; `export` and `inspect` take caches")
                    .into());
            }
            if path.is_dir() {
                let error = Diagnostic::error("this is a folder, and no pack").at(Place::file(path));
                return Err(error
                    .hint(format!("name a shot file, such as {}", path.join("shot.toml").display()))
                    .into());
            }
            walla_shot::Shot::open(path, &with, walla_stock::CASTING, diagnostics)
        })?;
        plan.name = options.name.clone().unwrap_or(plan.name);
        let work = options.work.clone().unwrap_or_else(|| {
            let (folder, beside) = (beside.with_file_name("."), beside.with_file_name("out"));
            if tempfile::tempfile_in(if beside.is_dir() { &beside } else { &folder }).is_ok() {
                return beside;
            }
            watcher.note(&format!("{} cannot be written, so Walla works in ./out", beside.display()));
            PathBuf::from("out")
        });
        Ok(Self {
            plan,
            path: path.clone(),
            packed_selections,
            checkpoint_interval: options.checkpoint_interval.unwrap_or(CHECKPOINT_INTERVAL),
            store: Store(work.join(".prepared")),
            work,
            watching,
            steering: None,
            deformer: None,
            server: None,
        })
    }

    /// Where it keeps its cache.
    pub fn work_folder(&self) -> &Path {
        &self.work
    }

    /// `NAME.ENDING` there.
    pub(crate) fn in_work(&self, ending: &str) -> PathBuf {
        self.work.join(format!("{}.{ending}", self.plan.name))
    }

    /// Brings its cache up to date, and gives the cache's path.
    pub fn simulate(&self) -> Result<PathBuf> {
        self.watching.over(|diagnostics| Ok(self.edited(diagnostics)?.path))
    }

    /// The same, for something that then writes `output`, which may be no file that the shot names.
    #[doc(hidden)]
    pub fn simulate_for(&self, output: &Path) -> Result<PathBuf> {
        self.watching.over(|_| self.plan.origins.files().iter().try_for_each(|input| check_apart(input, output)))?;
        self.simulate()
    }

    /// Brings its cache up to date, and puts a copy at `to`, which has to end in `.walla`.
    pub fn simulate_to(&self, to: impl AsRef<Path>) -> Result<()> {
        let to = to.as_ref();
        self.watching.over(|diagnostics| {
            if files::extension(to) != "walla" {
                let error = Diagnostic::error("a cache's name has to end in .walla").at(Place::file(to));
                return Err(error.hint(format!("name a file such as {}.walla", self.plan.name)).into());
            }
            copy(&self.edited(diagnostics)?.path, to)
        })
    }

    /// Renders some frames, or all, to `folder/NAME.FRAME.png`, and gives their paths. Drafts that would replace
    /// finished frames go to `NAME.draft.FRAME.png`.
    pub fn render(
        &self,
        folder: impl AsRef<Path>,
        frames: Option<RangeInclusive<i32>>,
        finish: Finish,
    ) -> Result<Vec<PathBuf>> {
        self.watching.over(|diagnostics| {
            let (folder, frames) = (folder.as_ref(), self.frames_or_all(frames)?);
            if let Some((url, token)) = &self.server {
                let (remote, key) = self.served(url, token.as_deref(), frames)?;
                return self.frames((Supply::Served(&remote), key), folder, (frames, finish));
            }
            let cache = self.edited(diagnostics)?;
            self.frames((Supply::Cache(&cache), cache.key), folder, (frames, finish))
        })
    }

    /// Writes its crowd, set, camera and light in the format that `to` ends in, as docs/export.md lists.
    pub fn export(&self, to: impl AsRef<Path>, selection: &Selection) -> Result<()> {
        self.watching
            .over(|diagnostics| self.usd(&self.edited(diagnostics)?, to.as_ref(), selection, diagnostics).map(drop))
    }

    /// Puts its cache, frames, movie and USD in `folder`. `frames` limits only the pictures. With no word on `usd`,
    /// that is written below 500,000 agent-frames.
    pub fn run(
        &self,
        folder: impl AsRef<Path>,
        frames: Option<RangeInclusive<i32>>,
        finish: Finish,
        usd: Option<bool>,
    ) -> Result<Outputs> {
        let (folder, direction) = (folder.as_ref(), &self.plan.direction);
        let named = |extension: &str| folder.join(format!("{}.{extension}", self.plan.name));
        let agents = direction.agent_count();
        let usd = usd.unwrap_or(agents * direction.frames.count() < USD_AGENT_FRAMES).then(|| named("usdc"));
        self.watching.over(|diagnostics| {
            self.check_movie_size(finish)?;
            let (cache, frames) = (self.edited(diagnostics)?, self.frames_or_all(frames)?);
            if self.store.fresh::<()>(&named("walla"), cache.key).is_none()
                && !is_same_file(&cache.path, &named("walla"))
            {
                self.store.make(&named("walla"), cache.key, || copy(&cache.path, &named("walla")))?;
            }
            usd.iter().try_for_each(|usd| self.refresh_usd(&cache, usd, diagnostics))?;
            let pictures = self.frames((Supply::Cache(&cache), cache.key), &folder.join("frames"), (frames, finish))?;
            let movie = self.movie(cache.key, &pictures, folder, (frames, finish))?;
            Ok(Outputs { cache: named("walla"), frames: pictures, movie, usd })
        })
    }

    /// Simulates it, and gives its crowd's quality figures as docs/check.md lists them. It also writes a report,
    /// `NAME.check.html`, in the work folder.
    pub fn check(&self) -> Result<Value> {
        self.watching.over(|diagnostics| self.quality(diagnostics))
    }

    /// Charts the stereo depth of this shot and of those that follow it in a cut, and flags what would strain the eyes, as
    /// docs/stereo.md lists. The chart is `NAME.depth.html` in this one's work folder.
    pub fn check_depth(&self, following: &[Self]) -> Result<Value> {
        let each = std::iter::once(self)
            .chain(following)
            .map(|shot| shot.watching.over(|diagnostics| shot.depth_alone(diagnostics)));
        let shots = each.collect::<Result<Vec<_>>>()?;
        self.watching.over(|_| self.chart_depth(&shots))
    }

    /// Tells what the agent with an ID did and why, as docs/check.md lists.
    pub fn check_agent(&self, id: &str) -> Result<Value> {
        self.watching.over(|diagnostics| self.story(id, diagnostics))
    }

    /// Brings its cache up to date, and lists each agent's look, as docs/casting.md describes. It also draws any sheets.
    pub fn cast(&self, sheets: &Sheets) -> Result<Value> {
        self.watching.over(|diagnostics| self.looks(sheets, diagnostics))
    }

    /// Prepares its casts and describes their clips, or those whose names match a pattern with `*`. With a folder, it
    /// also renders each clip on a body, with its contacts marked.
    pub fn clips(&self, pattern: Option<&str>, previews: Option<(&Path, Finish)>) -> Result<Value> {
        self.watching.over(|diagnostics| self.describe_clips(pattern.unwrap_or("*"), previews, diagnostics))
    }
}
