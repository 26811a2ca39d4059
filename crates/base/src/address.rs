//! Addresses on a network, as people type them.

use std::io;
use std::net::{SocketAddr, ToSocketAddrs};

/// What `PORT` or `HOST:PORT` stands for, or a bare `HOST` if there is a usual port. With no host, it is this machine's
/// loopback.
pub fn address(typed: &str, usual_port: Option<u16>) -> io::Result<SocketAddr> {
    // The system would take a number that is too large for a port as a host.
    let found = if typed.bytes().all(|byte| byte.is_ascii_digit()) {
        ("127.0.0.1", typed.parse().map_err(|_| io::Error::other("a port is from 0 to 65535"))?).to_socket_addrs()
    } else {
        typed
            .to_socket_addrs()
            .or_else(|error| (typed.trim_matches(['[', ']']), usual_port.ok_or(error)?).to_socket_addrs())
    };
    found?.min_by_key(SocketAddr::is_ipv6).ok_or(io::ErrorKind::NotFound.into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_number_is_always_a_port() {
        let shown = |typed| address(typed, Some(7440)).map(|own| own.to_string()).unwrap_or_default();
        assert_eq!(
            ["80", "70000", "[::1]", "127.0.0.1:9"].map(shown),
            ["127.0.0.1:80", "", "[::1]:7440", "127.0.0.1:9"]
        );
    }
}
