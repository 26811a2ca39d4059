//! Pins agents to an approved performance.

use crate::walker::{Step, Walker};

pub(crate) struct Pin;

impl Walker {
    pub fn is_pinned(&self, _: &Step) -> bool {
        self.pin.is_some()
    }
}
