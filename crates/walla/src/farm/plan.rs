//! What a run on a farm is to do. Every name and override is data in this file, and none is in a script.

use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use walla_base::{Diagnostic, Place, Result, files};

use crate::{Finish, Options, Shot, Watcher};

/// In a submission's folder.
pub(super) const PLAN: &str = "plan.json";
const JOBS: &str = "jobs";

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(super) enum Stage {
    Sim,
    Frames,
    Movie,
}

impl Stage {
    pub const ALL: [Self; 3] = [Self::Sim, Self::Frames, Self::Movie];

    pub fn name(self) -> &'static str {
        ["sim", "frames", "movie"][self as usize]
    }
}

/// One version of the shot.
#[derive(Serialize, Deserialize)]
pub(super) struct Wedge {
    pub name: String,
    pub with: Vec<String>,
    /// Those that it needs, in order.
    pub stages: Vec<Stage>,
    /// The first and the last frame of each task.
    pub chunks: Vec<[i32; 2]>,
}

impl Wedge {
    pub fn tasks(&self, stage: Stage) -> usize {
        if stage == Stage::Frames { self.chunks.len() } else { 1 }
    }
}

/// Its paths are whole.
#[derive(Serialize, Deserialize)]
pub(super) struct Plan {
    pub shot: PathBuf,
    /// The current folder, where an override may find a file.
    pub from: PathBuf,
    pub folder: PathBuf,
    pub work: PathBuf,
    pub frames: Option<RangeInclusive<i32>>,
    pub is_draft: bool,
    pub wedges: Vec<Wedge>,
}

impl Plan {
    pub fn read(path: &Path) -> Result<Self> {
        let unread = |error| Diagnostic::error(format!("cannot read this plan: {error}")).at(Place::file(path)).into();
        serde_json::from_slice(&files::read(path)?).map_err(unread)
    }

    pub fn finish(&self) -> Finish {
        if self.is_draft { Finish::Draft } else { Finish::Final }
    }

    pub fn open<'a>(&self, wedge: usize, watcher: &'a dyn Watcher) -> crate::Result<Shot<'a>> {
        let Wedge { name, with, .. } = &self.wedges[wedge];
        let options = Options {
            work: Some(self.work.clone()),
            with: with.clone(),
            name: Some(name.clone()),
            ..Options::default()
        };
        Shot::open(&self.shot, &options, watcher)
    }
}

/// One run's folder, `farm/NUMBER`, which has its plan, its script and its logs.
pub(super) struct Submission {
    pub folder: PathBuf,
    pub plan: Plan,
}

impl Submission {
    pub fn folder_in(output: &Path) -> PathBuf {
        output.join("farm")
    }

    fn numbers(output: &Path) -> impl Iterator<Item = u32> {
        let entries = Self::folder_in(output).read_dir().into_iter().flatten().flatten();
        entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok())
    }

    pub fn latest(output: &Path) -> Result<Option<Self>> {
        let folder = |number: u32| Self::folder_in(output).join(number.to_string());
        let folder = Self::numbers(output).filter(|&number| folder(number).join(PLAN).exists()).max().map(folder);
        folder.map(|folder| Ok(Self { plan: Plan::read(&folder.join(PLAN))?, folder })).transpose()
    }

    /// Its folder is a new one, so that nothing in it is run or written to that Walla did not put there.
    pub fn create(plan: Plan) -> Result<Self> {
        let number = Self::numbers(&plan.folder).max().map_or(1, |last| u64::from(last) + 1);
        let folder = Self::folder_in(&plan.folder).join(number.to_string());
        let text = serde_json::to_vec_pretty(&plan)
            .map_err(|error| Diagnostic::error(format!("cannot write the plan: {error}")))?;
        files::write(&folder.join(PLAN), &text).map(|()| Self { folder, plan })
    }

    /// Slurm's numbers for its jobs.
    pub fn jobs(&self) -> Vec<String> {
        files::read_text(&self.folder.join(JOBS)).unwrap_or_default().lines().map(str::to_owned).collect()
    }

    pub fn set_jobs(&self, jobs: &[String]) -> Result<()> {
        files::write(&self.folder.join(JOBS), jobs.join("\n").as_bytes())
    }

    /// What the earliest stage that failed said.
    pub fn first_error(&self) -> Option<String> {
        let logs = self.folder.read_dir().ok()?.flatten().map(|entry| entry.path());
        let mut logs: Vec<_> = logs.filter(|path| files::extension(path) == "log").collect();
        logs.sort_by_key(|path| {
            (Stage::ALL.iter().position(|stage| files::stem(path).contains(stage.name())), path.clone())
        });
        logs.iter().find_map(|log| {
            let text = files::read_text(log).ok()?;
            let (_, said) = text.lines().find_map(|line| line.split_once("error: "))?;
            Some(format!("{} says: {said}", log.file_name()?.display()))
        })
    }
}
