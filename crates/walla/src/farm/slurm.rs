//! A plan as Slurm's job arrays. Its retries are submitted with it, and Slurm drops those that are not needed.

use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use walla_base::{Diagnostic, Progress, Result, files};

use super::Request;
use super::plan::{PLAN, Submission};
use crate::watcher::Watching;

const SCRIPT: &str = "task.sh";
/// The queue is looked at after a tenth of the time so far, within these limits.
const POLLS: (Duration, Duration) = (Duration::from_secs(1), Duration::from_secs(30));
/// A controller that does not answer so many times in a row is given up.
const PATIENCE: u32 = 10;

/// What a command of Slurm's prints.
fn ask(command: &mut Command) -> Result<String> {
    let program = command.get_program().to_owned();
    let output = command.stdin(Stdio::null()).output().map_err(|error| {
        Diagnostic::io("run", Path::new(&program), &error)
            .hint("use a machine that can submit to Slurm, or --scheduler local")
    })?;
    let [said, complaint] =
        [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).trim().to_owned());
    // Jobs that ended long ago are forgotten.
    if output.status.success() || program == "squeue" && complaint.contains("Invalid job id") {
        return Ok(said);
    }
    Err(Diagnostic::error(format!("{} failed: {complaint}", program.display())).into())
}

/// Slurm reads `%` in the folder's name too, unless there is a backslash, and then it reads none.
fn log_pattern(folder: &Path, job: &str) -> String {
    match folder.to_string_lossy() {
        folder if folder.contains('\\') => format!("{}/{job}.log", folder.replace('\\', "\\\\")),
        folder => format!("{}/{job}.%A_%a.log", folder.replace('%', "%%")),
    }
}

fn submit_into(jobs: &mut Vec<String>, submission: &Submission, request: &Request) -> Result<()> {
    for (at, wedge) in submission.plan.wedges.iter().enumerate() {
        let mut before = Vec::new();
        for &stage in &wedge.stages {
            let (first, name) = (jobs.len(), format!("walla-{}-{at}", stage.name()));
            for _ in 0..=request.retries {
                let (kind, on) =
                    if jobs.len() == first { ("afterany", &before[..]) } else { ("afternotok", &jobs[first..]) };
                let mut sbatch = Command::new("sbatch");
                sbatch.current_dir(&submission.folder).args(&request.passed);
                sbatch.args([
                    "--parsable",
                    "--kill-on-invalid-dep=yes",
                    "--open-mode=append",
                    &format!("--output={}", log_pattern(&submission.folder, &name)),
                    &format!("--job-name={name}"),
                ]);
                sbatch.arg(format!("--array=0-{}", wedge.tasks(stage) - 1));
                sbatch.args((!on.is_empty()).then(|| format!("--dependency={kind}:{}", on.join(":"))));
                let said = ask(sbatch.args([SCRIPT, stage.name(), &at.to_string()]))?;
                let job = said.lines().last().and_then(|line| line.split(';').next()?.parse::<u64>().ok());
                jobs.push(
                    job.ok_or_else(|| Diagnostic::error(format!("sbatch gave no job number: {said}")))?.to_string(),
                );
                submission.set_jobs(jobs)?;
            }
            before = jobs[first..].to_vec();
        }
    }
    Ok(())
}

/// All of it or, if Slurm refuses a job, none.
pub(super) fn submit(submission: &Submission, request: &Request) -> Result<()> {
    let program = shlex::try_join(request.program.iter().map(String::as_str)).unwrap_or_default();
    let script = format!("#!/bin/sh\nexec {program} farm-task {PLAN} \"$@\" \"$SLURM_ARRAY_TASK_ID\"\n");
    files::write(&submission.folder.join(SCRIPT), script.as_bytes())?;
    let mut jobs = Vec::new();
    submit_into(&mut jobs, submission, request).inspect_err(|_| {
        if !jobs.is_empty() {
            let _ = ask(Command::new("scancel").args(jobs.iter().rev()));
        }
    })
}

/// How many tasks of some jobs wait or run.
pub(super) fn queued(jobs: &[String]) -> Result<usize> {
    let listed = ask(Command::new("squeue").args(["--noheader", "--array", "--format=%i", "--jobs", &jobs.join(",")]))?;
    Ok(listed.lines().count())
}

/// Until no task of some jobs is left.
pub(super) fn wait(jobs: &[String], watching: Watching) -> Result<()> {
    let (began, mut failures, mut left) =
        (Instant::now(), 0, if jobs.is_empty() { return Ok(()) } else { queued(jobs)? });
    watching.begin("Waiting for Slurm", left as u64);
    while left > 0 {
        std::thread::sleep((began.elapsed() / 10).clamp(POLLS.0, POLLS.1));
        match queued(jobs) {
            Ok(now) => {
                watching.advance(left.saturating_sub(now) as u64);
                (left, failures) = (now, 0);
            }
            Err(_) if failures < PATIENCE => failures += 1,
            Err(error) => return Err(error),
        }
    }
    Ok(())
}
