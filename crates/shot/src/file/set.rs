//! The set as it was typed.

use crate::values::{Maybe, Unit};

tables! {
    pub struct SetTable {
        /// An `.obj`, `.gltf` or `.glb` file, or `"stock:square"`.
        pub mesh: Maybe<String>,
        /// The file's unit. Default: what the file says, or else the shot's.
        pub units: Maybe<Unit>,
        /// The file's up axis. Default: what the file shows, or else the shot's.
        pub up: Maybe<String>,
    }
}
