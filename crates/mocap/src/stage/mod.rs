//! Whole performances on characters: retargeting that keeps contacts, joins between takes, and live streams.
//! docs/retargeting.md explains the methods.

mod blending;
mod eye_lines;
mod footing;
mod hands;
mod held;
mod joins;
mod live;
mod performance;
mod player;
mod scene;
mod skin;
mod spread;
mod stream;
mod support;
mod touches;

pub use joins::{Joining, Segment};
pub use live::Follower;
pub use performance::Performance;
pub use player::{Player, Size};
pub use scene::{Acted, Played, PropTake, Scene};
pub use stream::{Listener, Recording, send};
pub use touches::Contact;
