//! HTTP/1.1 on one connection, which has a thread to itself.
//!
//! `httparse` reads the requests. Replies are made as the socket takes them, by plain blocking writes, so a client that
//! reads slowly costs one buffer and holds up only its own thread.

use std::io::{self, Read, Write};
use std::net::{Shutdown, TcpStream};
use std::time::{Duration, Instant};

use serde_json::json;

pub(crate) const MOST_HEAD_BYTES: usize = 16 << 10;
pub(crate) const MOST_BODY_BYTES: usize = 1 << 20;
/// A connection is closed if it has no request for this long, or takes none of a reply.
const IDLE: Duration = Duration::from_secs(120);
/// A request has to be whole this long after its first byte.
const ARRIVAL: Duration = Duration::from_secs(20);
/// After a refusal, what is still coming is read for this long, or closing would reset the connection and lose the reply.
const LINGER: Duration = Duration::from_secs(2);
/// A reply is sent on in pieces of at least this size.
const PIECE_BYTES: usize = 128 << 10;

/// Why a request gets no answer.
#[derive(Debug)]
pub(crate) struct Refusal {
    pub status: u16,
    pub cause: String,
}

impl Refusal {
    pub fn new(status: u16, cause: impl Into<String>) -> Self {
        Self { status, cause: cause.into() }
    }
}

/// A request, up to its body.
pub(crate) struct Head {
    pub method: String,
    /// Without its query.
    pub path: String,
    /// With their names in lower case.
    headers: Vec<(String, String)>,
    is_old: bool,
}

impl Head {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.iter().find(|header| header.0 == name).map(|header| header.1.trim())
    }

    fn says(&self, name: &str, word: &str) -> bool {
        self.header(name).is_some_and(|value| value.eq_ignore_ascii_case(word))
    }

    /// Whether the connection ends with this request.
    pub fn is_last(&self) -> bool {
        self.is_old || self.says("connection", "close")
    }

    fn body_length(&self) -> Result<usize, Refusal> {
        if self.header("transfer-encoding").is_some() {
            return Err(Refusal::new(411, "a request's body needs a Content-Length, and cannot be chunked"));
        }
        let stated: Vec<_> = self.headers.iter().filter(|it| it.0 == "content-length").map(|it| it.1.trim()).collect();
        match stated[..] {
            [] => Ok(0),
            [digits] if !digits.is_empty() && digits.bytes().all(|digit| digit.is_ascii_digit()) => {
                let too_long = || Refusal::new(413, format!("a request's body is at most {MOST_BODY_BYTES} bytes"));
                digits.parse().ok().filter(|&length| length <= MOST_BODY_BYTES).ok_or_else(too_long)
            }
            _ => Err(Refusal::new(400, "Content-Length has to be one whole number")),
        }
    }
}

pub(crate) struct Connection {
    stream: TcpStream,
    /// What has come and is not yet used.
    unread: Vec<u8>,
    deadline: Instant,
    /// What is made of a reply and not yet sent.
    unsent: Vec<u8>,
}

impl Connection {
    pub fn new(stream: TcpStream) -> io::Result<Self> {
        stream.set_nodelay(true).and_then(|()| stream.set_write_timeout(Some(IDLE)))?;
        Ok(Self { stream, unread: Vec::new(), deadline: Instant::now(), unsent: Vec::new() })
    }

    /// Reads some more, before the deadline.
    fn receive(&mut self) -> Result<(), Refusal> {
        let (mut bytes, left) = ([0; 16 << 10], self.deadline.saturating_duration_since(Instant::now()));
        match self.stream.set_read_timeout(Some(left)).and_then(|()| self.stream.read(&mut bytes)) {
            Ok(0) => return Err(Refusal::new(400, "the request is cut short")),
            Ok(count) => self.unread.extend_from_slice(&bytes[..count]),
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Err(_) => return Err(Refusal::new(408, format!("a request has to arrive within {} s", ARRIVAL.as_secs()))),
        }
        Ok(())
    }

    /// The next request, unless the client has done.
    pub fn head(&mut self) -> Result<Option<Head>, Refusal> {
        self.deadline = Instant::now() + IDLE;
        if self.unread.is_empty() && self.receive().is_err() {
            return Ok(None);
        }
        self.deadline = Instant::now() + ARRIVAL;
        let too_long =
            || Refusal::new(431, format!("a request's head is at most {MOST_HEAD_BYTES} bytes, in 64 lines"));
        loop {
            let mut headers = [httparse::EMPTY_HEADER; 64];
            let mut request = httparse::Request::new(&mut headers);
            match request.parse(&self.unread[..self.unread.len().min(MOST_HEAD_BYTES)]) {
                Ok(httparse::Status::Complete(length)) => {
                    let text =
                        |own: &httparse::Header| (own.name.to_lowercase(), String::from_utf8_lossy(own.value).into());
                    let head = Head {
                        method: request.method.unwrap_or_default().to_owned(),
                        path: request.path.and_then(|path| path.split('?').next()).unwrap_or_default().to_owned(),
                        headers: request.headers.iter().map(text).collect(),
                        is_old: request.version == Some(0),
                    };
                    self.unread.drain(..length);
                    return Ok(Some(head));
                }
                Ok(httparse::Status::Partial) if self.unread.len() < MOST_HEAD_BYTES => self.receive()?,
                Ok(httparse::Status::Partial) | Err(httparse::Error::TooManyHeaders) => return Err(too_long()),
                Err(error) => return Err(Refusal::new(400, format!("this is not an HTTP/1.1 request: {error}"))),
            }
        }
    }

    pub fn body(&mut self, head: &Head) -> Result<Vec<u8>, Refusal> {
        let length = head.body_length()?;
        if head.says("expect", "100-continue") {
            // If this fails, so does the reading.
            _ = self.stream.write_all(b"HTTP/1.1 100 Continue\r\n\r\n");
        }
        while self.unread.len() < length {
            self.receive()?;
        }
        Ok(self.unread.drain(..length).collect())
    }

    /// Begins the answer to a request.
    pub fn reply(&mut self, head: &Head, kind: &'static str) -> Reply<'_> {
        self.unsent.clear();
        Reply { stream: &mut self.stream, bytes: &mut self.unsent, kind, has_begun: false, is_chunked: !head.is_old }
    }

    /// Refuses a request, and ends the connection.
    pub fn refuse(mut self, refusal: &Refusal) {
        if self.stream.write_all(&refusal_bytes(refusal)).and_then(|()| self.stream.shutdown(Shutdown::Write)).is_ok() {
            self.deadline = Instant::now() + LINGER;
            while self.receive().is_ok() {
                self.unread.clear();
            }
        }
    }
}

/// A whole reply.
pub(crate) fn refusal_bytes(Refusal { status, cause }: &Refusal) -> Vec<u8> {
    let (body, reason) =
        (json!({ "error": cause }).to_string(), ureq::http::StatusCode::from_u16(*status).unwrap_or_default());
    let (challenge, length) = (if *status == 401 { "WWW-Authenticate: Bearer\r\n" } else { "" }, body.len());
    let headers = format!("{challenge}Content-Type: application/json\r\nContent-Length: {length}\r\nConnection: close");
    format!("HTTP/1.1 {reason}\r\n{headers}\r\n\r\n{body}").into_bytes()
}

/// An answer. A short one has a length, and a long one goes in chunks as it is made.
pub(crate) struct Reply<'a> {
    stream: &'a mut TcpStream,
    /// Where the answer is put.
    pub bytes: &'a mut Vec<u8>,
    kind: &'static str,
    has_begun: bool,
    /// If not, closing the connection ends it.
    is_chunked: bool,
}

impl Reply<'_> {
    /// Sends what there is, if that is enough. It waits for the client to take it.
    pub fn pass_on(&mut self) -> io::Result<()> {
        if self.bytes.len() < PIECE_BYTES { Ok(()) } else { self.send(false) }
    }

    pub fn finish(mut self) -> io::Result<()> {
        self.send(true)
    }

    fn send(&mut self, is_last: bool) -> io::Result<()> {
        let (mut opening, length) = (String::new(), self.bytes.len());
        if !std::mem::replace(&mut self.has_begun, true) {
            self.is_chunked &= !is_last;
            let framing = match (is_last, self.is_chunked) {
                (true, _) => format!("Content-Length: {length}"),
                (_, true) => "Transfer-Encoding: chunked".into(),
                _ => "Connection: close".into(),
            };
            opening = format!("HTTP/1.1 200 OK\r\nContent-Type: {}\r\n{framing}\r\n\r\n", self.kind);
        }
        if self.is_chunked && length > 0 {
            opening += &format!("{length:x}\r\n");
            self.bytes.extend_from_slice(b"\r\n");
        }
        if self.is_chunked && is_last {
            self.bytes.extend_from_slice(b"0\r\n\r\n");
        }
        let mut pieces = [io::IoSlice::new(opening.as_bytes()), io::IoSlice::new(self.bytes)];
        let mut left = &mut pieces[..];
        io::IoSlice::advance_slices(&mut left, 0);
        while !left.is_empty() {
            match self.stream.write_vectored(left) {
                Ok(0) => return Err(io::ErrorKind::WriteZero.into()),
                Ok(sent) => io::IoSlice::advance_slices(&mut left, sent),
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => return Err(error),
            }
        }
        self.bytes.clear();
        Ok(())
    }
}
