//! Work in the background, and its progress.

use std::sync::{Arc, Mutex};
use std::thread::JoinHandle;

use walla::Watcher;
use walla_base::{Diagnostic, Result};

use crate::locked;

/// What some work has told so far.
#[derive(Clone, Default)]
pub struct Told {
    pub task: String,
    /// Steps done, and in all.
    pub steps: [u64; 2],
    pub warnings: Vec<String>,
    pub note: Option<String>,
}

/// A watcher that the window reads.
#[derive(Default)]
pub struct Ticker(pub Mutex<Told>);

impl Watcher for Ticker {
    fn begin(&self, task: &str, steps: u64) {
        let told = &mut *locked(&self.0);
        (told.task, told.steps) = (task.to_owned(), [0, steps]);
    }

    fn advance(&self, steps: u64) {
        locked(&self.0).steps[0] += steps;
    }

    fn warn(&self, warning: &walla::Diagnostic) {
        let (all, text) = (&mut locked(&self.0).warnings, warning.to_string());
        all.extend((!all.contains(&text)).then_some(text));
    }

    fn note(&self, text: &str) {
        locked(&self.0).note = Some(text.to_owned());
    }
}

/// One piece of work on a thread of its own.
pub struct Job<T> {
    pub name: &'static str,
    pub ticker: Arc<Ticker>,
    thread: JoinHandle<Result<T>>,
}

impl<T: Send + 'static> Job<T> {
    pub fn start(name: &'static str, work: impl FnOnce(&Ticker) -> Result<T> + Send + 'static) -> Self {
        let ticker = Arc::<Ticker>::default();
        ticker.begin(name, 0);
        Self { name, ticker: ticker.clone(), thread: std::thread::spawn(move || work(&ticker)) }
    }

    pub fn is_done(&self) -> bool {
        self.thread.is_finished()
    }

    pub fn result(self) -> Result<T> {
        self.thread.join().unwrap_or_else(|_| Err(crashed()))
    }
}

/// The error for work that panicked.
pub fn crashed() -> walla_base::Error {
    Diagnostic::error("this work stopped on a fault in Walla itself").hint("the terminal has the details").into()
}
