//! Walla's C library. `include/walla.h` is made from these types and their comments, by `tests/header.rs`.
#![expect(unsafe_code, reason = "a foreign interface")]

mod calls;
mod guard;
mod kept;
mod types;
