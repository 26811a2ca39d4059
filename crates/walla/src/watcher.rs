//! How the library speaks without printing: errors, warnings and progress.

use std::fmt;

use walla_base::{Diagnostics, Progress};

/// The result of anything that reads a user's input.
pub type Result<T> = std::result::Result<T, Error>;

/// One thing that a user should know. It prints as a compiler's message does, with its place and a hint.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic(pub(crate) walla_base::Diagnostic);

impl Diagnostic {
    /// What is wrong.
    pub fn cause(&self) -> &str {
        &self.0.cause
    }

    /// As an object with `severity`, `cause`, `file`, `line`, `column`, `within`, `hint` and `count`.
    pub fn to_json(&self) -> serde_json::Value {
        let walla_base::Diagnostic { severity, cause, place, hint, count } = &self.0;
        let excerpt = place.as_ref().and_then(|place| place.excerpt.as_ref());
        serde_json::json!({
            "severity": severity,
            "cause": cause,
            "file": place.as_ref().map(|place| &place.file),
            "line": excerpt.map(|excerpt| excerpt.line),
            "column": excerpt.map(|excerpt| excerpt.column),
            "within": place.as_ref().and_then(|place| place.within.as_ref()),
            "hint": hint,
            "count": count,
        })
    }
}

#[doc(hidden)]
impl From<walla_base::Diagnostic> for Diagnostic {
    fn from(own: walla_base::Diagnostic) -> Self {
        Self(own)
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// Why work stopped: one fault or several.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error(pub(crate) walla_base::Error);

impl Error {
    /// Every fault.
    pub fn diagnostics(&self) -> Vec<Diagnostic> {
        self.0.diagnostics().iter().cloned().map(Diagnostic).collect()
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl std::error::Error for Error {}

#[doc(hidden)]
impl From<walla_base::Error> for Error {
    fn from(inner: walla_base::Error) -> Self {
        Self(inner)
    }
}

#[doc(hidden)]
impl From<Error> for walla_base::Error {
    fn from(Error(inner): Error) -> Self {
        inner
    }
}

/// Hears how work is going, from any thread.
#[expect(unused_variables, reason = "the defaults ignore everything")]
pub trait Watcher: Sync {
    /// A task of `steps` steps begins, and the one before it has ended.
    fn begin(&self, task: &str, steps: u64) {}
    /// So many more steps are done.
    fn advance(&self, steps: u64) {}
    /// Something was worked around.
    fn warn(&self, warning: &Diagnostic) {}
    /// Something is worth knowing, such as the size of an export that is about to be written.
    fn note(&self, text: &str) {}
}

/// Hears nothing.
pub struct Quiet;

impl Watcher for Quiet {}

/// A watcher as the inner crates know one.
#[derive(Clone, Copy)]
pub(crate) struct Watching<'a>(pub &'a dyn Watcher);

impl Progress for Watching<'_> {
    fn begin(&self, task: &str, steps: u64) {
        self.0.begin(task, steps);
    }

    fn advance(&self, steps: u64) {
        self.0.advance(steps);
    }
}

impl Watching<'_> {
    /// Does some work, and passes on its warnings whether or not it succeeds.
    pub fn over<T>(self, work: impl FnOnce(&mut Diagnostics) -> walla_base::Result<T>) -> Result<T> {
        let mut diagnostics = Diagnostics::default();
        let result = work(&mut diagnostics);
        let (value, errors) = (diagnostics.keep(result), diagnostics.stop_on_errors());
        diagnostics.into_iter().for_each(|warning| self.0.warn(&Diagnostic(warning)));
        errors.map_err(Error).map(|()| value.expect("work that fails gives an error"))
    }
}
