//! Agents on demand over HTTP, and the renderer's client for that. docs/server.md has the protocol.
//!
//! Internal to Walla: nothing here is stable. Use the crate `walla`.

mod answers;
mod arrays;
mod client;
mod http;
mod remote;
mod routes;
mod server;

pub use remote::Remote;
pub use server::Server;
