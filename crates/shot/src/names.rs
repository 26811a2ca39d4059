//! Names and images that only the picture needs, which are looked up when it is rendered.

use walla_base::Place;
use walla_render::ImageId;

use crate::Source;
use crate::assets::resolve_one;
use crate::resolver::Resolver;
use crate::values::{At, Maybe};

/// A name, and where it was written. It prints as the name alone, so that moving it renders nothing again.
#[derive(Clone)]
pub struct Name(pub String, pub Place);

impl std::fmt::Debug for Name {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.0.fmt(out)
    }
}

impl Resolver<'_> {
    pub fn names<'b>(&self, typed: impl IntoIterator<Item = &'b At<String>>) -> Vec<Name> {
        typed.into_iter().map(|name| Name(name.value.clone(), self.sources.place(&name.span))).collect()
    }

    /// Adds an image, which may be of the stock, to those of the look.
    pub fn picture(&mut self, typed: &Maybe<String>) -> Option<ImageId> {
        let source: Source = self.diagnostics.keep(resolve_one(self.sources, typed.as_ref()?))?;
        self.images.push(source);
        Some(ImageId(self.images.len() - 1))
    }
}
