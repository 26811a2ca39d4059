//! Takes connections, and decides who is answered.

use std::fs::File;
use std::io::Write;
use std::net::{IpAddr, SocketAddr, TcpListener, TcpStream};
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use walla_base::{Diagnostic, Result};
use walla_host::Host;

use crate::answers::Desk;
use crate::http::{Connection, Head, Refusal, refusal_bytes};
use crate::routes::{Job, Routes};

pub(crate) const MOST_CONNECTIONS: usize = 1000;
const USUAL_PORT: u16 = 7440;
/// How long accepting rests when the process has run out of files.
const RESPITE: Duration = Duration::from_millis(50);

struct Shared {
    routes: Routes,
    /// Hashes compare in constant time.
    token: Option<blake3::Hash>,
}

/// A cache that is loaded, and a port that is open.
pub struct Server {
    listener: TcpListener,
    address: SocketAddr,
    shared: Arc<Shared>,
}

fn resolve(typed: Option<&str>) -> Result<SocketAddr> {
    let typed = typed.map_or(USUAL_PORT.to_string(), str::to_owned);
    let failed = |error| {
        Diagnostic::error(format!("{typed:?} is not an address to listen on: {error}")).hint("write PORT or HOST:PORT")
    };
    Ok(walla_base::address(&typed, Some(USUAL_PORT)).map_err(failed)?)
}

/// Fails unless a token can stand in a header.
pub(crate) fn check_token(token: Option<&str>) -> Result<()> {
    if token.is_some_and(|token| token.is_empty() || !token.bytes().all(|byte| byte.is_ascii_graphic())) {
        return Err(Diagnostic::error("a token is one or more ASCII letters, digits or signs, with no spaces").into());
    }
    Ok(())
}

impl Server {
    /// `address` is `PORT` or `HOST:PORT`. Only so many `threads` deform at once.
    pub fn bind(cache: &Path, address: Option<&str>, token: Option<&str>, threads: usize) -> Result<Self> {
        let address = check_token(token).and_then(|()| resolve(address))?;
        if !address.ip().is_loopback() && token.is_none() {
            let error = Diagnostic::error(format!("other machines could reach {address}, so it needs a token"));
            return Err(error.hint("set WALLA_TOKEN, or pass --token, here and wherever it is rendered").into());
        }
        let (host, mut hasher) = (Host::open(cache, None)?, blake3::Hasher::new());
        let hashed = File::open(cache).and_then(|file| hasher.update_reader(file).map(|all| all.finalize()));
        let identity = format!("{:.32}", hashed.map_err(|error| Diagnostic::io("read", cache, &error))?.to_hex());
        let bound = TcpListener::bind(address).and_then(|listener| Ok((listener.local_addr()?, listener)));
        let failed = |error| {
            Diagnostic::error(format!("cannot listen on {address}: {error}")).hint("choose another with --listen")
        };
        let (address, listener) = bound.map_err(failed)?;
        let token = token.map(|token| blake3::hash(token.as_bytes()));
        Ok(Self { listener, address, shared: Arc::new(Shared { routes: Routes::new(host, identity, threads), token }) })
    }

    /// Where it listens.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// Answers until the process ends.
    pub fn run(self) -> ! {
        loop {
            let Ok((mut stream, _)) = self.listener.accept() else {
                std::thread::sleep(RESPITE);
                continue;
            };
            // Each connection's thread has one more reference than the server's own.
            if Arc::strong_count(&self.shared) > MOST_CONNECTIONS {
                let refusal = Refusal::new(503, format!("the server has its limit of {MOST_CONNECTIONS} connections"));
                _ = stream.set_nonblocking(true).and_then(|()| stream.write(&refusal_bytes(&refusal)));
                continue;
            }
            let shared = Arc::clone(&self.shared);
            // With no thread to be had, the connection is dropped.
            _ = std::thread::Builder::new().spawn(move || shared.attend(stream));
        }
    }
}

impl Shared {
    fn attend(&self, stream: TcpStream) {
        let (Ok(mut connection), mut desk) = (Connection::new(stream), Desk::default()) else { return };
        loop {
            match self.take(&mut connection) {
                Ok(Some((head, job))) => {
                    let reply = connection.reply(&head, job.content_type());
                    if self.routes.answer(&job, &mut desk, reply).is_err() || head.is_last() {
                        return;
                    }
                }
                Ok(None) => return,
                Err(refusal) => return connection.refuse(&refusal),
            }
        }
    }

    fn take(&self, connection: &mut Connection) -> std::result::Result<Option<(Head, Job)>, Refusal> {
        let Some(head) = connection.head()? else { return Ok(None) };
        self.admit(&head)?;
        let job = self.routes.job(&head, &connection.body(&head)?)?;
        Ok(Some((head, job)))
    }

    fn admit(&self, head: &Head) -> std::result::Result<(), Refusal> {
        let Some(token) = self.token else {
            // A web page can reach loopback under a name of its own, and must not be given a studio's assets.
            let is_own = |host: &str| {
                let name = host.rsplit_once(':').filter(|_| !host.ends_with(']')).map_or(host, |own| own.0);
                name.eq_ignore_ascii_case("localhost") || name.trim_matches(['[', ']']).parse::<IpAddr>().is_ok()
            };
            let refusal = || Refusal::new(403, "with no token, the server answers only to localhost or its address");
            return head.header("host").is_none_or(is_own).then_some(()).ok_or_else(refusal);
        };
        let given = head.header("authorization").and_then(|value| value.split_once(' '));
        match given.filter(|given| given.0.eq_ignore_ascii_case("bearer")) {
            Some((_, given)) if blake3::hash(given.trim().as_bytes()) == token => Ok(()),
            Some(_) => Err(Refusal::new(401, "this is not the server's token")),
            None => Err(Refusal::new(401, "the server needs its token, as `Authorization: Bearer TOKEN`")),
        }
    }
}
