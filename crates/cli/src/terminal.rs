//! Shows progress, notes and warnings on standard error: bars on a terminal, and plain lines anywhere else.

use std::io::{IsTerminal, Write};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};
use walla::{Diagnostic, Watcher};

/// In a log, a long task reports this often.
const LOG_INTERVAL: Duration = Duration::from_secs(10);
const BAR: &str = "{msg:28} {bar:30} {pos}/{len}, {eta} left";

struct Task {
    name: String,
    bar: ProgressBar,
    logged: Instant,
}

#[derive(Default)]
struct State {
    task: Option<Task>,
    warnings: Vec<Diagnostic>,
}

/// The watcher of every command. With `quiet`, it only gathers warnings.
pub struct Terminal {
    quiet: bool,
    state: Mutex<State>,
}

/// A closed pipe is no reason to stop work.
pub fn say(text: impl std::fmt::Display) {
    let _ = writeln!(std::io::stderr(), "{}", printable(&text.to_string()));
}

/// Spells out the control codes in a file's names and lines, which a terminal would obey.
pub fn printable(text: &str) -> String {
    let is_code = |letter: char| letter.is_control() && !matches!(letter, '\n' | '\t');
    text.chars()
        .map(|letter| if is_code(letter) { letter.escape_default().to_string() } else { letter.into() })
        .collect()
}

impl Terminal {
    pub fn new(quiet: bool) -> Self {
        Self { quiet, state: Mutex::default() }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Ends the task in hand.
    pub fn end_task(&self) {
        if let Some(Task { name, bar, .. }) = self.state().task.take() {
            bar.finish_and_clear();
            say(format_args!("{name}: {:.1} s", bar.elapsed().as_secs_f64()));
        }
    }

    /// Every warning so far, once.
    pub fn warnings(&self) -> Vec<Diagnostic> {
        self.state().warnings.clone()
    }
}

impl Watcher for Terminal {
    fn begin(&self, task: &str, steps: u64) {
        self.end_task();
        if self.quiet {
            return;
        }
        let bar = if std::io::stderr().is_terminal() { ProgressBar::new(steps) } else { ProgressBar::hidden() };
        bar.set_style(ProgressStyle::with_template(BAR).unwrap_or_else(|_| ProgressStyle::default_bar()));
        bar.set_length(steps);
        bar.set_message(printable(task));
        self.state().task = Some(Task { name: task.to_owned(), bar, logged: Instant::now() });
    }

    fn advance(&self, steps: u64) {
        let mut state = self.state();
        let Some(Task { name, bar, logged }) = &mut state.task else { return };
        bar.inc(steps);
        if bar.is_hidden() && logged.elapsed() >= LOG_INTERVAL {
            *logged = Instant::now();
            say(format_args!("{name}: {} of {}", bar.position(), bar.length().unwrap_or_default()));
        }
    }

    fn warn(&self, warning: &Diagnostic) {
        self.end_task();
        let mut state = self.state();
        if !state.warnings.contains(warning) {
            state.warnings.push(warning.clone());
            (!self.quiet).then(|| say(format_args!("{warning}\n")));
        }
    }

    fn note(&self, text: &str) {
        self.end_task();
        (!self.quiet).then(|| say(text));
    }
}
