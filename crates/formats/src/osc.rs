//! Open Sound Control over UDP.

use std::net::{SocketAddr, UdpSocket};

use rosc::{OscMessage, OscPacket, OscType};
use walla_base::{Diagnostic, Result};

/// No datagram is longer.
pub const PACKET_BYTES: usize = 1 << 16;
/// The decoder recurses into bundles, so a packet with more is passed over.
const MOST_BUNDLES: usize = 128;
/// A number beyond this is no wheel's and no tracker's.
const LARGEST: f32 = 1e6;

/// The address that `PORT` or `HOST:PORT` stands for. With no host, it is this machine's loopback.
pub fn address(typed: &str) -> Result<SocketAddr> {
    let failed =
        |error| Diagnostic::error(format!("{typed:?} is no address for OSC: {error}")).hint("write PORT or HOST:PORT");
    Ok(walla_base::address(typed, None).map_err(failed)?)
}

/// Listens at an [`address`], and sets the socket up.
pub fn listen(typed: &str, set_up: impl FnOnce(&UdpSocket) -> std::io::Result<()>) -> Result<UdpSocket> {
    let bound = UdpSocket::bind(address(typed)?).and_then(|own| set_up(&own).map(|()| own));
    Ok(bound.map_err(|error| Diagnostic::error(format!("cannot listen for OSC on {typed:?}: {error}")))?)
}

/// A packet's messages, in order. One that is damaged has none.
pub fn messages(bytes: &[u8]) -> impl Iterator<Item = OscMessage> {
    let bundles = bytes.chunks_exact(4).filter(|word| word == b"#bun").count();
    let decoded = (bundles <= MOST_BUNDLES).then(|| rosc::decoder::decode_udp(bytes).ok()).flatten();
    let mut packets = Vec::from_iter(decoded.map(|own| own.1));
    std::iter::from_fn(move || {
        loop {
            match packets.pop()? {
                OscPacket::Message(message) => return Some(message),
                OscPacket::Bundle(bundle) => packets.extend(bundle.content.into_iter().rev()),
            }
        }
    })
}

/// An argument as a number, if it is a likely one.
pub fn number(argument: &OscType) -> Option<f32> {
    let own = match *argument {
        OscType::Float(number) => number,
        OscType::Double(number) => number as f32,
        OscType::Int(number) => number as f32,
        OscType::Bool(is_on) => is_on.into(),
        _ => return None,
    };
    (own.abs() <= LARGEST).then_some(own)
}
