//! The versions of the files that Walla stores. docs/stability.md says what they promise.

use crate::Diagnostic;

/// One of Walla's own kinds of file.
#[derive(Clone, Copy, Debug)]
pub struct Format {
    /// What messages call such a file.
    pub name: &'static str,
    /// The one that this build writes. It reads every one from 1 to this.
    pub version: u32,
}

impl Format {
    /// Fails unless a file of the version `found` can be read. Ask before reading the rest, whose layout a newer Walla
    /// may have changed. The caller adds the place.
    pub fn check(self, found: i64) -> Result<(), Diagnostic> {
        let Self { name, version } = self;
        if found > version.into() {
            let own = env!("CARGO_PKG_VERSION");
            let cause = format!("this {name} is from a newer Walla: its format is {found}");
            return Err(Diagnostic::error(cause).hint(format!("upgrade Walla: {own} reads up to format {version}")));
        }
        if found < 1 {
            return Err(Diagnostic::error(format!("no {name} has the format {found}: formats count from 1")));
        }
        Ok(())
    }

    /// The same for a JSON object with a `format`. What is wrong with any other text is left to its reader.
    pub fn check_json(self, text: &str) -> Result<(), Diagnostic> {
        #[derive(serde::Deserialize)]
        struct Opening {
            format: i64,
        }
        serde_json::from_str(text).map_or(Ok(()), |Opening { format }| self.check(format))
    }
}
