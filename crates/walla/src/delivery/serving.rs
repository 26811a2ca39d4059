//! Serves a crowd, and renders one that is served.

use std::path::Path;

use walla_base::{Diagnostic, FrameRange};
use walla_serve::Remote;

use crate::store::Key;
use crate::{Error, Result, Shot};

/// Gives any renderer a cache's agents on demand, as docs/server.md describes.
pub struct Server(walla_serve::Server);

impl Server {
    /// Loads a cache and opens a port. `address` is `PORT` or `HOST:PORT`, and `127.0.0.1:7440` by default. Any but a
    /// loopback one needs a token.
    pub fn bind(cache: impl AsRef<Path>, address: Option<&str>, token: Option<&str>) -> Result<Self> {
        walla_serve::Server::bind(cache.as_ref(), address, token, rayon::current_num_threads()).map(Self).map_err(Error)
    }

    /// Where it listens.
    pub fn url(&self) -> String {
        format!("http://{}", self.0.address())
    }

    /// Answers until the process ends.
    pub fn run(self) -> ! {
        self.0.run()
    }
}

impl Shot<'_> {
    /// The same shot, whose [`render`](Self::render) takes its crowd from a [`Server`] and simulates nothing.
    #[must_use]
    pub fn served_by(self, url: &str, token: Option<&str>) -> Self {
        Self { server: Some((url.to_owned(), token.map(str::to_owned))), ..self }
    }

    /// A server's crowd for some frames, and what stands for it and the set.
    pub(crate) fn served(
        &self,
        url: &str,
        token: Option<&str>,
        frames: FrameRange,
    ) -> walla_base::Result<(Remote, Key)> {
        if self.deformer.is_some() {
            return Err(Diagnostic::error("a deformer needs the crowd here, so it cannot go with a server").into());
        }
        let (remote, own) = (Remote::connect(url, token)?, self.plan.direction.rate.fps());
        let (all @ FrameRange { first, last }, rate) = remote.timing();
        if (rate.fps() - own).abs() > 1e-6 || !all.with_handles(rate).holds(frames) {
            let cause = format!("the server's crowd has frames {first}-{last} at {:.3} a second", rate.fps());
            let cause = format!("{cause}, and this render needs {}-{} at {own:.3}", frames.first, frames.last);
            return Err(Diagnostic::error(cause.replace(".000", "")).hint("serve this shot's own cache").into());
        }
        let key = self.with_scenery(self.with_props(self.set_key()?)?)?.with(remote.identity());
        Ok((remote, key))
    }
}
