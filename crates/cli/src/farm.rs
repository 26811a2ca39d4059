//! `walla farm`.

use serde_json::Value;
use walla::farm::{self, Request};
use walla::{Options, Watcher};

use crate::args::{Farming, Pictures, Scheduler};

pub fn run(
    farming: Farming,
    (options, program): (Options, Vec<String>),
    watcher: &dyn Watcher,
) -> walla::Result<Value> {
    let Farming {
        output: folder,
        pictures: Pictures { frames, draft: is_draft },
        wedge: wedges,
        retries,
        wait: waits,
        passed,
        ..
    } = farming;
    let (Some(shot), Some(scheduler), false) = (farming.shot, farming.scheduler, farming.status) else {
        return farm::status(&folder, waits, watcher);
    };
    let scheduler = match scheduler {
        Scheduler::Slurm => farm::Scheduler::Slurm,
        Scheduler::Openjd => farm::Scheduler::OpenJd,
        Scheduler::Local => farm::Scheduler::Local,
    };
    let chunk = farming.chunk.map(|frames| frames as usize);
    let request = Request { shot, folder, options, wedges, frames, is_draft, chunk, retries, waits, program, passed };
    farm::submit(&request, scheduler, watcher)
}
