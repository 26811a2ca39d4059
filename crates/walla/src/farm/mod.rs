//! Hands a shot to a scheduler: for each wedge the simulation, then the frames, then the movie. docs/farm.md has the
//! method.
//!
//! Internal to Walla: this is here for the command, and nothing in it is stable.

mod backlog;
mod local;
mod openjd;
mod plan;
mod slurm;

use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use walla_base::{Diagnostic, Lock, Place, Result};

use self::backlog::Backlog;
use self::plan::{Plan, Stage, Submission, Wedge};
use crate::watcher::Watching;
use crate::{Options, Shot, Watcher};

/// Slurm's usual limit on an array.
const MOST_TASKS: usize = 1000;
const MOST_WEDGES: usize = 1000;

/// Who runs the tasks.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Scheduler {
    /// Through `sbatch`.
    Slurm,
    /// Any manager that reads a template of Open Job Description.
    OpenJd,
    /// This process, one after another.
    Local,
}

/// What the command line says.
pub struct Request {
    /// The shot file or a pack.
    pub shot: PathBuf,
    /// Where the frames and the movies go.
    pub folder: PathBuf,
    /// The shot's.
    pub options: Options,
    /// Each is a key and its values.
    pub wedges: Vec<String>,
    /// Unless it is for all.
    pub frames: Option<RangeInclusive<i32>>,
    /// Whether the frames are drafts.
    pub is_draft: bool,
    /// Frames in a task.
    pub chunk: Option<usize>,
    /// How often a task that fails is run again.
    pub retries: u32,
    /// Whether to return only when all has ended.
    pub waits: bool,
    /// The words that start Walla.
    pub program: Vec<String>,
    /// More for the scheduler's own command.
    pub passed: Vec<String>,
}

impl Request {
    fn plan(&self) -> Result<Plan> {
        let mut withs = vec![self.options.with.clone()];
        for wedge in &self.wedges {
            let values = walla_shot::wedge(wedge)?;
            if withs.len() * values.len() > MOST_WEDGES {
                return Err(Diagnostic::error(format!("these wedges make over {MOST_WEDGES} shots")).into());
            }
            let longer = |with: &Vec<String>| {
                values.iter().map(|own| [&with[..], std::slice::from_ref(own)].concat()).collect::<Vec<_>>()
            };
            withs = withs.iter().flat_map(longer).collect();
        }
        let name = Shot::open(&self.shot, &self.options, &crate::Quiet).map_err(|error| error.0)?.plan.name;
        let digits = withs.len().to_string().len();
        let wedge = |(with, at): (Vec<String>, usize)| {
            let name = if self.wedges.is_empty() { name.clone() } else { format!("{name}.w{at:0digits$}") };
            Wedge { name, with, stages: Vec::new(), chunks: Vec::new() }
        };
        let whole = |path: &Path| std::path::absolute(path).map_err(|error| Diagnostic::io("find", path, &error));
        Ok(Plan {
            shot: whole(&self.shot)?,
            from: whole(Path::new("."))?,
            folder: whole(&self.folder)?,
            work: whole(self.options.work.as_ref().unwrap_or(&self.folder))?,
            frames: self.frames.clone(),
            is_draft: self.is_draft,
            wedges: withs.into_iter().zip(1..).map(wedge).collect(),
        })
    }

    fn submit(&self, scheduler: Scheduler, watching: Watching) -> Result<Value> {
        let mut plan = self.plan()?;
        let alone = Lock::take(&Submission::folder_in(&self.folder).join(".lock"), false, || ());
        if let Some(earlier) = Submission::latest(&self.folder)?.filter(|own| !own.jobs().is_empty())
            && slurm::queued(&earlier.jobs())? > 0
        {
            let error = Diagnostic::error("the last run's jobs are still in the queue").at(Place::file(&self.folder));
            let hint = format!("follow them with --status, or stop them: scancel {}", earlier.jobs().join(" "));
            return Err(error.hint(hint).into());
        }
        for at in 0..plan.wedges.len() {
            let Backlog { has_cache, missing, movie, .. } = plan.backlog(at, watching.0)?;
            let (wedge, chunk) =
                (&mut plan.wedges[at], self.chunk.unwrap_or(missing.len().div_ceil(MOST_TASKS)).max(1));
            wedge.chunks = missing
                .chunk_by(|a, b| a + 1 == *b)
                .flat_map(|run| run.chunks(chunk))
                .map(|own| [own[0], own[own.len() - 1]])
                .collect();
            let stages =
                [(Stage::Sim, has_cache), (Stage::Frames, missing.is_empty()), (Stage::Movie, movie.is_some())];
            wedge.stages = stages.into_iter().filter(|stage| !stage.1).map(|stage| stage.0).collect();
        }
        let tasks: usize =
            plan.wedges.iter().flat_map(|wedge| wedge.stages.iter().map(|&stage| wedge.tasks(stage))).sum();
        let submission = Submission::create(plan)?;
        match scheduler {
            Scheduler::Slurm if tasks > 0 => slurm::submit(&submission, self)?,
            Scheduler::OpenJd if tasks > 0 => openjd::write(&submission, &self.program)?,
            _ => {}
        }
        drop(alone);
        match scheduler {
            Scheduler::Local => local::run(&submission, self, (tasks, watching))?,
            Scheduler::OpenJd if self.waits && tasks > 0 => openjd::run(&submission, &self.passed, watching)?,
            _ => {}
        }
        let mut report = submission.report(self.waits || scheduler == Scheduler::Local, watching)?;
        report["tasks"] = tasks.into();
        Ok(report)
    }
}

impl Submission {
    /// What is done. If it `waits`, it fails unless that is all.
    fn report(&self, waits: bool, watching: Watching) -> Result<Value> {
        if waits {
            slurm::wait(&self.jobs(), watching)?;
        }
        let (mut wedges, mut faults) = (Vec::new(), Vec::new());
        for (at, Wedge { name, with, .. }) in self.plan.wedges.iter().enumerate() {
            let backlog = self.plan.backlog(at, &crate::Quiet)?;
            faults.extend(backlog.lack().map(|lack| format!("{name} lacks {lack}")));
            wedges.push(json!({
                "name": name,
                "with": with,
                "simulated": backlog.has_cache,
                "frames_done": backlog.count - backlog.missing.len(),
                "frames_missing": backlog.missing_in_words(),
                "movie": backlog.movie.as_deref().map(Path::to_string_lossy),
            }));
        }
        if waits && !faults.is_empty() {
            let said = self.first_error().map_or(String::new(), |said| format!("{said}; "));
            let hint = format!("{said}the logs are here, and the same command does only what is missing");
            return Err(Diagnostic::error(faults.join(", and ")).at(Place::file(&self.folder)).hint(hint).into());
        }
        let mut report = json!({ "done": faults.is_empty(), "wedges": wedges, "logs": self.folder.to_string_lossy() });
        if let jobs @ [_, ..] = &self.jobs()[..] {
            (report["jobs"], report["queued"]) = (jobs.into(), slurm::queued(jobs)?.into());
        }
        if let Some(template) = Some(self.folder.join(openjd::TEMPLATE)).filter(|file| file.exists()) {
            report["template"] = template.to_string_lossy().into();
        }
        Ok(report)
    }
}

/// Gives the scheduler whatever is missing.
pub fn submit(request: &Request, scheduler: Scheduler, watcher: &dyn Watcher) -> crate::Result<Value> {
    request.submit(scheduler, Watching(watcher)).map_err(crate::Error)
}

/// How far the last run into a folder has got.
pub fn status(folder: &Path, waits: bool, watcher: &dyn Watcher) -> crate::Result<Value> {
    let none = || Diagnostic::error("nothing has been sent to a farm from here").at(Place::file(folder)).into();
    let latest = Submission::latest(folder).and_then(|latest| latest.ok_or_else(none));
    latest.and_then(|latest| latest.report(waits, Watching(watcher))).map_err(crate::Error)
}

/// Does one task of a plan, in the folder that it was submitted from.
pub fn task(plan: &Path, (stage, wedge, index): (&str, usize, usize), watcher: &dyn Watcher) -> crate::Result<()> {
    let plan = Plan::read(plan).map_err(crate::Error)?;
    let _ = std::env::set_current_dir(&plan.from);
    let stage = Stage::ALL.into_iter().find(|own| own.name() == stage);
    let stage = stage.filter(|&stage| plan.wedges.get(wedge).is_some_and(|own| index < own.tasks(stage)));
    let stage = stage.ok_or_else(|| crate::Error(Diagnostic::error("the plan has no such task").into()))?;
    let (shot, refuse) = (plan.open(wedge, watcher)?, |cause: String| crate::Error(Diagnostic::error(cause).into()));
    match stage {
        Stage::Sim => shot.simulate().map(drop),
        Stage::Frames => {
            let [first, last] = plan.wedges[wedge].chunks[index];
            shot.render_simulated(&plan.folder.join("frames"), plan.frames.clone(), (first..=last, plan.finish()))
        }
        Stage::Movie => match plan.backlog(wedge, watcher).map_err(crate::Error)? {
            backlog if backlog.missing.is_empty() => {
                shot.run(&plan.folder, plan.frames.clone(), plan.finish(), Some(false)).map(drop)
            }
            backlog => Err(refuse(format!("the movie needs frames {}", backlog.missing_in_words()))),
        },
    }
}
