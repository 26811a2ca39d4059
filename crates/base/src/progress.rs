//! How long work reports on itself without printing.

/// Hears about one task at a time, from any thread.
pub trait Progress: Sync {
    /// A task of `steps` steps begins, and the one before it has ended.
    fn begin(&self, task: &str, steps: u64);
    /// So many more steps are done.
    fn advance(&self, steps: u64);
}

/// Ignores all progress.
pub struct Silent;

impl Progress for Silent {
    fn begin(&self, _task: &str, _steps: u64) {}
    fn advance(&self, _steps: u64) {}
}
