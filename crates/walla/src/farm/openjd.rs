//! A plan as a job template of Open Job Description, 2023-09.

use std::process::Command;

use serde_json::{Value, json};
use walla_base::{Progress, Result, files};

use super::local::logged;
use super::plan::{PLAN, Submission};
use crate::watcher::Watching;

pub(super) const TEMPLATE: &str = "template.json";

/// The words of the program are parameters, since `{{` in a parameter's value is only text.
pub(super) fn write(submission: &Submission, program: &[String]) -> Result<()> {
    let word = |(at, word)| json!({ "name": format!("Word{at}"), "type": "STRING", "default": word });
    let plan = json!({ "name": "Plan", "type": "PATH", "objectType": "FILE", "dataFlow": "IN", "default": PLAN });
    let parameters: Value = program.iter().enumerate().map(word).chain([plan]).collect();
    let mut steps = Vec::new();
    for (at, wedge) in submission.plan.wedges.iter().enumerate() {
        for (turn, &stage) in wedge.stages.iter().enumerate() {
            let own = ["farm-task", "{{Param.Plan}}", stage.name(), &at.to_string(), "{{Task.Param.Index}}"]
                .map(str::to_owned);
            let args: Value = (1..program.len()).map(|at| format!("{{{{Param.Word{at}}}}}")).chain(own).collect();
            let index = json!({ "name": "Index", "type": "INT", "range": format!("0-{}", wedge.tasks(stage) - 1) });
            let mut step = json!({
                "name": format!("{}-{at}", stage.name()),
                "parameterSpace": { "taskParameterDefinitions": [index] },
                "script": { "actions": { "onRun": { "command": "{{Param.Word0}}", "args": args } } },
            });
            if let Some(before) = wedge.stages[..turn].last() {
                step["dependencies"] = json!([{ "dependsOn": format!("{}-{at}", before.name()) }]);
            }
            steps.push(step);
        }
    }
    let template = json!({ "specificationVersion": "jobtemplate-2023-09", "name": "Walla", "parameterDefinitions": parameters, "steps": steps });
    files::write(&submission.folder.join(TEMPLATE), format!("{template:#}\n").as_bytes())
}

/// Runs the template here, with the specification's own command.
pub(super) fn run(submission: &Submission, passed: &[String], watching: Watching) -> Result<()> {
    watching.begin("Running the template", 1);
    logged(submission, Command::new("openjd").args(["run", TEMPLATE]).args(passed), "openjd")
        .map(|_| watching.advance(1))
}
