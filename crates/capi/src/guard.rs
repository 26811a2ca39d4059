//! Keeps errors, panics and null pointers from crossing the interface.

use std::cell::RefCell;
use std::ffi::{CStr, CString, c_char};
use std::panic::{AssertUnwindSafe, catch_unwind};

use walla_base::{Diagnostic, Result};

use crate::kept::c_text;

/// What a call gives.
pub type WallaStatus = i32;
/// It worked.
pub const WALLA_OK: WallaStatus = 0;
/// An argument or the file is wrong. Nothing was written.
pub const WALLA_BAD_INPUT: WallaStatus = 1;
/// Walla itself went wrong. The crowd can still be used.
pub const WALLA_FAULT: WallaStatus = 2;

thread_local! {
    static ERROR: RefCell<CString> = RefCell::default();
}

/// Why this thread's last failed call failed. It lasts until its next one does.
#[unsafe(no_mangle)]
pub extern "C" fn walla_error() -> *const c_char {
    ERROR.try_with(|error| error.borrow().as_ptr()).unwrap_or(c"".as_ptr())
}

pub(crate) fn guarded(work: impl FnOnce() -> Result<()>) -> WallaStatus {
    let (status, text) = match catch_unwind(AssertUnwindSafe(work)) {
        Ok(Ok(())) => return WALLA_OK,
        Ok(Err(error)) => (WALLA_BAD_INPUT, error.to_string()),
        Err(panic) => {
            let said = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
            (WALLA_FAULT, format!("error: Walla went wrong: {}", said.unwrap_or("it gave no reason")))
        }
    };
    _ = ERROR.try_with(|error| error.replace(c_text(&text)));
    status
}

fn null(name: &str) -> walla_base::Error {
    Diagnostic::error(format!("`{name}` is null")).into()
}

/// What an argument points to. The caller vouches that it is null or valid.
pub(crate) unsafe fn given<'a, T>(pointer: *const T, name: &str) -> Result<&'a T> {
    // SAFETY: the caller's promise.
    unsafe { pointer.as_ref() }.ok_or_else(|| null(name))
}

/// The same for text.
pub(crate) unsafe fn given_text<'a>(pointer: *const c_char, name: &str) -> Result<&'a str> {
    // SAFETY: the caller's promise, and it is not null.
    let text = unsafe { CStr::from_ptr(given(pointer, name).map(|_| pointer)?) };
    text.to_str().map_err(|_| Diagnostic::error(format!("`{name}` is not UTF-8")).into())
}

/// Writes some values where an argument points. The caller vouches that it is null or has room for them.
pub(crate) unsafe fn hand<T: Copy>(values: &[T], to: *mut T, name: &str) -> Result<()> {
    if to.is_null() {
        return Err(null(name));
    }
    // SAFETY: the caller's promise, and the values are the library's own.
    unsafe { to.copy_from_nonoverlapping(values.as_ptr(), values.len()) };
    Ok(())
}

/// Fails unless there is room.
pub(crate) fn check_room(room: usize, needed: usize, of: &str) -> Result<()> {
    let error = || Diagnostic::error(format!("there is room for {room} {of}, and this has {needed}")).into();
    if room < needed { Err(error()) } else { Ok(()) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_becomes_a_status_with_its_reason() {
        assert_eq!(guarded(|| panic!("number {} is\0wrong", 7)), WALLA_FAULT);
        assert_eq!(ERROR.with_borrow(CString::clone), c"error: Walla went wrong: number 7 is wrong");
    }
}
