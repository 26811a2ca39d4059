//! Requests to a server of our own, on loopback.

use std::io::{Read, Write};
use std::net::{Shutdown, SocketAddr, TcpStream};
use std::path::Path;
use std::sync::LazyLock;

use walla_serve::Server;

use crate::files::split;

/// A request may fairly ask for gigabytes, so no more of a reply is taken.
const MOST_BYTES: u64 = 4 << 20;

static ADDRESS: LazyLock<SocketAddr> = LazyLock::new(|| {
    let cache = std::env::var("WALLA_FUZZ_CACHE").expect("set WALLA_FUZZ_CACHE to a small .walla file");
    let server = Server::bind(Path::new(&cache), Some("0"), None, 1).unwrap_or_else(|error| panic!("{error}"));
    let address = server.address();
    std::thread::spawn(|| server.run());
    address
});

/// What follows a divider is a body, and is given its right length.
pub fn request(bytes: &[u8]) {
    let (head, body) = split(bytes);
    let length = if body.is_empty() { String::new() } else { format!("\r\nContent-Length: {}\r\n\r\n", body.len()) };
    let (mut stream, mut reply) = (TcpStream::connect(*ADDRESS).unwrap(), Vec::new());
    // The server may have closed the connection by then.
    _ = stream.write_all(&[head, length.as_bytes(), body].concat()).and_then(|()| stream.shutdown(Shutdown::Write));
    let read = stream.take(MOST_BYTES).read_to_end(&mut reply);
    assert!(read.is_err() || head.is_empty() || reply.starts_with(b"HTTP/1.1 "), "this request has no reply");
}
