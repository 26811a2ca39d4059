//! The `walla` command: reads the command line, calls the library, and prints.
//!
//! Internal to Walla: it is a library only so that the Python package can bring the command.

mod args;
mod baking;
mod capture;
mod farm;
mod report;
mod terminal;
mod values;
mod view;

use std::cell::Cell;
use std::ffi::OsString;
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use clap::CommandFactory;
use serde_json::{Value, json};
use walla::{Diagnostic, Finish, Options, Promoting, Server, Sheets, Shot, Watcher};

use crate::args::{Command, CommandLine, Pictures};
use crate::terminal::{Terminal, say};

/// Runs a command line, whose first word is the program's name, and gives its exit code. `program` is the words
/// that start it again, for a farm's tasks.
pub fn main(words: impl IntoIterator<Item = OsString>, program: Vec<String>) -> u8 {
    let line = CommandLine::read(words.into_iter().collect());
    if let Err(error) = rayon::ThreadPoolBuilder::new().num_threads(line.threads.unwrap_or(0).into()).build_global() {
        say(format_args!("error: cannot start threads: {error}"));
        return 1;
    }
    let (terminal, as_json, mut errors) = (Terminal::new(line.json), line.json, Vec::new());
    let mut server = None;
    let mut result = run((line, program), &terminal, &mut errors, &mut server).unwrap_or_else(|error| {
        errors.extend(error.diagnostics());
        json!({})
    });
    terminal.end_task();
    let text = if as_json {
        let listed = |all: &[Diagnostic]| all.iter().map(Diagnostic::to_json).collect::<Value>();
        if result.is_array() {
            result = json!({ "files": result });
        }
        (result["warnings"], result["errors"]) = (listed(&terminal.warnings()), listed(&errors));
        format!("{result:#}\n")
    } else if let Some(script) = result["script"].as_str() {
        script.to_owned()
    } else {
        terminal::printable(&report::layout(&result))
    };
    let written = std::io::stdout().write_all(text.as_bytes()).and_then(|()| std::io::stdout().flush());
    errors.iter().filter(|_| !as_json).for_each(|error| say(format_args!("{error}\n")));
    // A reader that has gone, such as `head`, has had all that it wanted.
    if let Some(error) = written.err().filter(|error| error.kind() != ErrorKind::BrokenPipe) {
        say(format_args!("error: cannot write the result: {error}"));
        return 1;
    }
    server.map_or(u8::from(!errors.is_empty()), |server| server.run())
}

fn finish(draft: bool) -> Finish {
    if draft { Finish::Draft } else { Finish::Final }
}

fn shown(path: &Path) -> Value {
    path.to_string_lossy().into()
}

/// Gives the result. Faults that did not stop the whole command go into `errors`. A `server` is run once the result,
/// which has its address, is printed.
fn run(
    (line, mut program): (CommandLine, Vec<String>),
    terminal: &Terminal,
    errors: &mut Vec<Diagnostic>,
    server: &mut Option<Server>,
) -> walla::Result<Value> {
    let mut options = Options::default();
    (options.work, options.with) = (line.work, line.with);
    if let Command::Sim { checkpoint, .. } = line.command {
        options.checkpoint_interval = checkpoint;
    }
    // `view` and `farm` open their shots themselves.
    let has_shot = Cell::new(matches!(line.command, Command::View(_) | Command::Farm(_)));
    let open = |path: &Path| {
        has_shot.set(true);
        Shot::open(path, &options, terminal)
    };
    let inspect = |path: &Path, rate: Option<_>| {
        let report = walla::inspect_with(path, (&options.with, rate), terminal)?;
        has_shot.set(has_shot.get() || report["kind"] == "shot");
        if rate.is_some() && report["kind"] != "cut" {
            let warning = walla_base::Diagnostic::warning("--fps does nothing here, since this is no cut");
            terminal.warn(&warning.at(walla_base::Place::file(path)).into());
        }
        let keys = report.as_object().cloned().unwrap_or_default();
        walla::Result::Ok(Value::Object(std::iter::once(("file".to_owned(), shown(path))).chain(keys).collect()))
    };
    let is_shot = |from: &Path| from.is_dir() || from.extension().is_some_and(|own| own.eq_ignore_ascii_case("toml"));
    let cache_of = |from: PathBuf| if is_shot(&from) { open(&from)?.simulate() } else { Ok(from) };
    let result = match line.command {
        Command::New { dir, example } => Ok(json!({ "shot": shown(&walla::new_shot(dir, example.as_deref())?) })),
        Command::Demo { output, pictures } => {
            let shot = walla::new_shot(output, None)?;
            let mut result = run_stages(&open(&shot)?, None, pictures, Some(false))?;
            result["shot"] = shown(&shot);
            Ok(result)
        }
        Command::Run { shot, output, pictures, usd, no_usd } => {
            run_stages(&open(&shot)?, output.as_deref(), pictures, (usd || no_usd).then_some(usd))
        }
        Command::Sim { shot, output: None, .. } => Ok(json!({ "cache": shown(&open(&shot)?.simulate()?) })),
        Command::Sim { shot, output: Some(to), .. } => {
            open(&shot)?.simulate_to(&to).map(|()| json!({ "cache": shown(&to) }))
        }
        Command::Render { shot, output, pictures, server, token } => {
            let shot = server.iter().fold(open(&shot)?, |shot, url| shot.served_by(url, token.given()));
            let folder = output.unwrap_or_else(|| shot.work_folder().join("frames"));
            let files = shot.render(&folder, pictures.frames, finish(pictures.draft))?;
            Ok(json!({ "frames": shown(&folder), "files": files.iter().map(|file| shown(file)).collect::<Value>() }))
        }
        Command::Export { from, output, choices } => {
            match from.extension().and_then(|extension| extension.to_str()).map(str::to_lowercase).as_deref() {
                Some("walla") => walla::export_cache(from, &output, &choices.into(), terminal)?,
                Some(kind) if kind != "toml" && !from.is_dir() => {
                    walla::export_points(from, &output, &choices.into(), terminal)?
                }
                _ => open(&from)?.export(&output, &choices.into())?,
            }
            Ok(json!({ "file": shown(&output) }))
        }
        Command::Promote { from, agent, output, frames, tolerance, reduce } => {
            let mut promoting = Promoting::default();
            (promoting.frames, promoting.tolerance, promoting.reduces_all) = (frames, tolerance, reduce);
            let cache = if is_shot(&from) { open(&from)?.simulate_for(&output)? } else { from };
            let mut result = walla::promote(cache, &agent, &output, &promoting, terminal)?;
            result["file"] = shown(&output);
            Ok(result)
        }
        Command::View(viewing) => view::run(viewing, &options, terminal),
        Command::Serve { from, listen, token } => {
            let cache = cache_of(from)?;
            let server = server.insert(Server::bind(&cache, listen.as_deref(), token.given())?);
            Ok(json!({ "cache": shown(&cache), "url": server.url() }))
        }
        Command::Farm(farming) => {
            program.extend(line.threads.map(|threads| format!("--threads={threads}")));
            farm::run(farming, (options.clone(), program), terminal)
        }
        Command::FarmTask { plan, stage, wedge, index } => {
            walla::farm::task(&plan, (&stage, wedge, index), terminal).map(|()| json!({}))
        }
        Command::Pack { from, output: Some(to), verify: false } => open(&from)?.pack(to),
        Command::Pack { from, .. } => Ok(json!({ "unchanged": walla::verify_pack(from, terminal)? })),
        Command::Capture(command) => capture::run(*command, terminal, errors),
        Command::Baking(command) => baking::run(command, cache_of, terminal),
        Command::Paint { frames, keys, output, no_vectors } => {
            walla::painting::paint(&frames, &keys, &output, !no_vectors, terminal)
        }
        Command::Inspect { files, fps } if files.len() == 1 => inspect(&files[0], fps),
        Command::Inspect { files, fps } => {
            let mut report =
                |file: &PathBuf| inspect(file, fps).map_err(|error| errors.extend(error.diagnostics())).ok();
            Ok(files.iter().filter_map(&mut report).collect())
        }
        Command::Clips { shot, output, clip, draft, list } => {
            let shot = open(&shot)?;
            let folder = output.unwrap_or_else(|| shot.work_folder().join("clips"));
            let mut result = shot.clips(clip.as_deref(), (!list).then_some((&folder, finish(draft))))?;
            if !list {
                result["previews"] = shown(&folder);
            }
            Ok(result)
        }
        Command::Cast { shot, sheet, faces, agents, draft } => {
            let mut sheets = Sheets::default();
            (sheets.looks, sheets.faces, sheets.agents, sheets.is_draft) = (sheet, faces, agents, draft);
            let mut result = open(&shot)?.cast(&sheets)?;
            if !line.json {
                result = report::tallies(&result);
            }
            for (key, path) in [("sheet", sheets.looks), ("faces", sheets.faces)] {
                path.into_iter().for_each(|path| result[key] = shown(&path));
            }
            Ok(result)
        }
        Command::Check { shot, following, .. } if !following.is_empty() => {
            open(&shot)?.check_depth(&following.iter().map(|shot| open(shot)).collect::<walla::Result<Vec<_>>>()?)
        }
        Command::Check { shot, agent: None, .. } => open(&shot)?.check(),
        Command::Check { shot, agent: Some(id), .. } => open(&shot)?.check_agent(&id),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut CommandLine::command(), "walla", &mut script);
            Ok(json!({ "script": String::from_utf8_lossy(&script) }))
        }
    }?;
    if !has_shot.get() && !options.with.is_empty() {
        terminal.warn(&walla_base::Diagnostic::warning("--with does nothing here, since no shot is read").into());
    }
    Ok(result)
}

fn run_stages(shot: &Shot, output: Option<&Path>, pictures: Pictures, usd: Option<bool>) -> walla::Result<Value> {
    let outputs = shot.run(output.unwrap_or(shot.work_folder()), pictures.frames, finish(pictures.draft), usd)?;
    Ok(json!({
        "cache": shown(&outputs.cache),
        "usd": outputs.usd.as_deref().map(shown),
        "frames": outputs.frames.first().and_then(|frame| frame.parent()).map(shown),
        "files": outputs.frames.iter().map(|file| shown(file)).collect::<Value>(),
        "movie": shown(&outputs.movie),
    }))
}
