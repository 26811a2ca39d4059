//! Holds what the library's structs point to.

use std::any::Any;
use std::ffi::{CString, c_char};

use bytemuck::Pod;

/// NUL would end it, so it becomes a space.
pub(crate) fn c_text(text: &str) -> CString {
    CString::new(text.replace('\0', " ")).unwrap_or_default()
}

/// Lists that stay where they are until it is dropped.
#[derive(Default)]
pub(crate) struct Kept(Vec<Box<dyn Any>>);

impl Kept {
    /// Null if it is empty.
    pub fn list<T: 'static>(&mut self, values: impl IntoIterator<Item = T>) -> *const T {
        let values: Vec<T> = values.into_iter().collect();
        let start = if values.is_empty() { std::ptr::null() } else { values.as_ptr() };
        self.0.push(Box::new(values));
        start
    }

    /// The numbers that some vectors are made of.
    pub fn numbers<N: Pod>(&mut self, values: &[impl Pod]) -> *const N {
        self.list(bytemuck::cast_slice(values).iter().copied())
    }

    pub fn text(&mut self, text: &str) -> *const c_char {
        self.list(c_text(text).into_bytes_with_nul()).cast()
    }

    pub fn texts<'a>(&mut self, texts: impl IntoIterator<Item = &'a String>) -> *const *const c_char {
        self.each(texts, |kept, text| kept.text(text))
    }

    /// Structs are listed by their addresses, so that they can grow.
    pub fn structs<A, T: 'static>(
        &mut self,
        all: impl IntoIterator<Item = A>,
        mut make: impl FnMut(&mut Self, A) -> T,
    ) -> *const *const T {
        self.each(all, |kept, one| {
            let made = make(kept, one);
            kept.list([made])
        })
    }

    fn each<A, T: 'static>(
        &mut self,
        all: impl IntoIterator<Item = A>,
        mut make: impl FnMut(&mut Self, A) -> T,
    ) -> *const T {
        let made: Vec<T> = all.into_iter().map(|one| make(self, one)).collect();
        self.list(made)
    }
}

/// A struct with all that it points to. Its address is the struct's.
#[repr(C)]
pub(crate) struct Owned<T> {
    pub value: T,
    kept: Kept,
}

// SAFETY: it holds only numbers and pointers into itself, and nothing changes once it is made.
unsafe impl<T> Send for Owned<T> {}
// SAFETY: the same.
unsafe impl<T> Sync for Owned<T> {}

impl<T> Owned<T> {
    pub fn new(make: impl FnOnce(&mut Kept) -> T) -> Self {
        let mut kept = Kept::default();
        Self { value: make(&mut kept), kept }
    }
}
