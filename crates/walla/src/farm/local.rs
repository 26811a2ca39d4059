//! Runs a plan's tasks here, one after another, each in a process of its own.

use std::fs::File;
use std::path::Path;
use std::process::{Command, Stdio};

use walla_base::{Diagnostic, Progress, Result};

use super::Request;
use super::plan::{PLAN, Submission};
use crate::watcher::Watching;

/// Runs a program in a submission's folder with its output in a log there, and says whether it succeeded.
pub(super) fn logged(submission: &Submission, command: &mut Command, log: &str) -> Result<bool> {
    let log = submission.folder.join(format!("{log}.log"));
    let files = File::options().append(true).create(true).open(&log).and_then(|file| Ok((file.try_clone()?, file)));
    let (out, error) = files.map_err(|error| Diagnostic::io("write", &log, &error))?;
    let status = command.current_dir(&submission.folder).stdin(Stdio::null()).stdout(out).stderr(error).status();
    Ok(status.map_err(|error| Diagnostic::io("run", Path::new(command.get_program()), &error))?.success())
}

pub(super) fn run(submission: &Submission, request: &Request, (tasks, watching): (usize, Watching)) -> Result<()> {
    watching.begin("Running the tasks", tasks as u64);
    for (at, wedge) in submission.plan.wedges.iter().enumerate() {
        for &stage in &wedge.stages {
            let mut is_whole = true;
            for index in 0..wedge.tasks(stage) {
                let mut command = Command::new(&request.program[0]);
                command
                    .args(&request.program[1..])
                    .args(["farm-task", PLAN, stage.name()])
                    .args([at, index].map(|own| own.to_string()));
                let mut attempts = (0..=request.retries)
                    .map(|_| logged(submission, &mut command, &format!("{}-{at}.{index}", stage.name())));
                is_whole &= attempts.find(|attempt| attempt != &Ok(false)).unwrap_or(Ok(false))?;
                watching.advance(1);
            }
            if !is_whole {
                break;
            }
        }
    }
    Ok(())
}
