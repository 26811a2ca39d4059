//! Remembers what has been made, by a hash of all that it was made from.

use std::fs;
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use walla_base::{Diagnostics, Lock, Result, files};
use walla_crowd::sealed::{seal_value, unseal_value};

/// A hash of some inputs, and of the code that works on them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Key([u8; 32]);

impl Key {
    pub fn new(purpose: &str) -> Self {
        Self([0; 32]).with(env!("WALLA_CACHE_CODE")).with(purpose)
    }

    #[must_use]
    pub fn with(self, input: impl AsRef<[u8]>) -> Self {
        Self(*blake3::keyed_hash(&self.0, input.as_ref()).as_bytes())
    }

    /// For settings, which print all that they hold.
    #[must_use]
    pub fn with_shown(self, input: &impl std::fmt::Debug) -> Self {
        self.with(format!("{input:?}"))
    }

    pub fn name(self) -> String {
        self.0[..16].iter().map(|byte| format!("{byte:02x}")).collect()
    }
}

/// What an output was made from, how it was left, and what else was learnt in making it.
#[derive(Serialize, Deserialize)]
struct Stamp<T> {
    key: Key,
    state: files::Stamp,
    learnt: T,
}

/// A folder that can be deleted at any time, at the cost of some work.
pub(crate) struct Store(pub PathBuf);

impl Store {
    /// A value and the block that holds it, unless it is missing or damaged.
    pub fn load<T: DeserializeOwned>(&self, key: Key) -> Option<(T, Vec<u8>)> {
        let block = fs::read(self.0.join(key.name())).ok()?;
        Some((unseal_value(&block)?, block))
    }

    /// The block alone.
    pub fn block(&self, key: Key) -> Option<Vec<u8>> {
        fs::read(self.0.join(key.name())).ok().filter(|block| walla_crowd::sealed::verified(block).is_some())
    }

    pub fn save(&self, key: Key, value: &impl Serialize) -> Result<Vec<u8>> {
        let block = seal_value(value);
        files::write(&self.0.join(key.name()), &block).map(|()| block)
    }

    /// Makes a value unless it has been made before. Its warnings come again each time.
    pub fn remember<T: Serialize + DeserializeOwned>(
        &self,
        key: Key,
        diagnostics: &mut Diagnostics,
        make: impl FnOnce(&mut Diagnostics) -> Result<T>,
    ) -> Result<T> {
        let (value, warnings) = match self.load(key) {
            Some((known, _)) => known,
            None => {
                let made = with_warnings(diagnostics, make)?;
                self.save(key, &made).map(|_| made)?
            }
        };
        diagnostics.extend::<Diagnostics>(warnings);
        Ok(value)
    }

    /// What was learnt in making an output, if it was made from `key` and has not been touched since.
    pub fn fresh<T: DeserializeOwned>(&self, output: &Path, key: Key) -> Option<T> {
        let (stamp, _) = self.load::<Stamp<T>>(stamp_key(output))?;
        (stamp.key == key && Some(stamp.state) == files::stamp(output)).then_some(stamp.learnt)
    }

    /// Writes an output, and notes that it was made from `key` with what was learnt. No other run gets in between.
    pub fn make<T: Serialize>(&self, output: &Path, key: Key, write: impl FnOnce() -> Result<T>) -> Result<T> {
        let _alone = self.lock(stamp_key(output), false, || ());
        let learnt = write()?;
        self.stamp(output, key, &learnt).map(|()| learnt)
    }

    /// The same for one that has just been written, by a run that no other can get in the way of.
    pub fn stamp(&self, output: &Path, key: Key, learnt: &impl Serialize) -> Result<()> {
        files::stamp(output)
            .map_or(Ok(()), |state| self.save(stamp_key(output), &Stamp { key, state, learnt }).map(drop))
    }

    /// `waiting` is called if another run has it.
    pub fn lock(&self, key: Key, is_shared: bool, waiting: impl FnOnce()) -> Lock {
        Lock::take(&self.0.join("locks").join(key.name()), is_shared, waiting)
    }

    /// A folder for the work toward an output.
    pub fn scratch(&self, output: &Path) -> PathBuf {
        self.0.join(format!("toward-{}", stamp_key(output).name()))
    }
}

/// Does some work, and gives its warnings with its value. If it fails, they go to `diagnostics` instead.
pub(crate) fn with_warnings<T>(
    diagnostics: &mut Diagnostics,
    work: impl FnOnce(&mut Diagnostics) -> Result<T>,
) -> Result<(T, Diagnostics)> {
    let mut own = Diagnostics::default();
    match work(&mut own).and_then(|value| own.stop_on_errors().map(|()| value)) {
        Ok(value) => Ok((value, own)),
        Err(error) => {
            diagnostics.extend(own);
            Err(error)
        }
    }
}

/// The same from any folder, and through any link to the output's own.
pub(crate) fn stamp_key(output: &Path) -> Key {
    let whole = std::path::absolute(output).unwrap_or(output.to_owned());
    let real = |folder: &Path| Some(folder.canonicalize().ok()?.join(whole.strip_prefix(folder).ok()?));
    let real = whole.ancestors().skip(1).find_map(real).unwrap_or(whole.clone());
    Key([0; 32]).with(real.as_os_str().as_encoded_bytes())
}
