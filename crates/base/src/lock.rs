//! Keeps runs that share a folder out of each other's way. The system lets go of a lock when its process dies.

use std::fs::{File, TryLockError};
use std::path::Path;

/// A lock, until it is dropped. Where the disk has no locks, or cannot be written, it holds nothing.
#[derive(Debug, Default)]
pub struct Lock {
    _file: Option<File>,
}

impl Lock {
    /// Takes the lock of a file that is only there for that. `waiting` is called if another run has to finish first.
    pub fn take(path: &Path, is_shared: bool, waiting: impl FnOnce()) -> Self {
        let file = crate::files::open_working(path).ok();
        let locked = |file: &File| match if is_shared { file.try_lock_shared() } else { file.try_lock() } {
            Err(TryLockError::WouldBlock) => {
                waiting();
                if is_shared { file.lock_shared() } else { file.lock() }.is_ok()
            }
            tried => tried.is_ok(),
        };
        Self { _file: file.filter(locked) }
    }
}
