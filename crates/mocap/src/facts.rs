//! What each clip of a cast is: its source, its pace, its tags and its cycle.

use glam::Vec3;
use serde::{Deserialize, Serialize};
use walla_anim::{ClipId, JointId, Motion, Playhead};

use crate::features::{Features, pace};
use crate::moves::STANDING_SPEED;

/// People break into a run at about this speed. Metres a second, for the standard leg.
pub const RUNNING_SPEED: f32 = 2.1;
/// A clip that turns more than this is a turn. Radians.
const TURN_ANGLE: f32 = 0.45;
/// A stride whose ends differ by more than this is no cycle.
const CYCLE_SEAM: f32 = 1.0;

/// One clip of a cast. Speeds are for a body with the standard leg.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct ClipFacts {
    /// What cues call it.
    pub name: String,
    /// The file that it came from, as `FILE` or `FILE#CLIP`; empty if Walla made it.
    pub source: String,
    /// The first and last frames of the source that it covers.
    pub frames: [f32; 2],
    /// Whether it plays only when a cue names it.
    pub is_action: bool,
    /// Whether its mirror image is used too.
    pub mirror: bool,
    /// Whether its travel came from its planted feet.
    pub on_the_spot: bool,
    /// What groups choose it by.
    pub tags: Vec<String>,
    /// Its mean speed, in metres a second.
    pub speed: f32,
    /// How far it turns to the left, in radians.
    pub turn: f32,
    /// The seconds from and to which it repeats best, if it does.
    pub cycle: Option<[f32; 2]>,
}

/// What is known of a cast's clips, beside the clips themselves.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Catalogue {
    /// Beside the motion's clips.
    pub clips: Vec<ClipFacts>,
    /// The bones of the upper body that poses are compared by.
    pub(crate) levers: Vec<(JointId, Vec3)>,
}

impl Catalogue {
    /// Every tag, once.
    pub fn tags(&self) -> Vec<&str> {
        let mut tags: Vec<_> = self.clips.iter().flat_map(|clip| &clip.tags).map(String::as_str).collect();
        tags.sort_unstable();
        tags.dedup();
        tags
    }

    /// Which clips a group may choose among: those with any of its tags, or all if it has none. If that leaves it no
    /// way to stand, it has the cast's idles too.
    pub fn chosen(&self, tags: &[String]) -> Vec<bool> {
        let tagged = |clip: &ClipFacts| tags.is_empty() || tags.iter().any(|tag| clip.tags.contains(tag));
        let has_idle = self.clips.iter().any(|clip| clip.is_idle() && tagged(clip));
        self.clips.iter().map(|clip| !clip.is_action && (tagged(clip) || !has_idle && clip.is_idle())).collect()
    }

    /// Measures a clip of the motion, and adds it.
    pub(crate) fn add(&mut self, motion: &Motion, mut facts: ClipFacts) {
        let id = ClipId(self.clips.len() as u16);
        let (clip, duration) = (&motion[id], motion[id].duration());
        let glances = (duration * 15.0) as usize + 2;
        let speed = |at: usize| pace(clip, false, duration * at as f32 / (glances - 1) as f32).0.length();
        let speeds: Vec<_> = (0..glances).map(speed).collect();
        let fastest = speeds.iter().copied().fold(0.0, f32::max);
        facts.speed = speeds.iter().sum::<f32>() / glances as f32;
        facts.turn = clip.root(duration).heading - clip.root(0.0).heading;
        facts.cycle = if clip.looped { Some([0.0, duration]) } else { self.best_stride(motion, id) };

        let (travels, turns) = (fastest > 2.0 * STANDING_SPEED, facts.turn.abs() > TURN_ANGLE);
        let found = [
            ("idle", !travels && !turns),
            ("walk", travels && fastest < RUNNING_SPEED),
            ("run", fastest >= RUNNING_SPEED),
            ("turn", turns),
            ("start", travels && speeds[0] < STANDING_SPEED),
            ("stop", travels && speeds[glances - 1] < STANDING_SPEED),
        ];
        for (tag, _) in found.into_iter().filter(|&(_, holds)| holds) {
            if !facts.tags.iter().any(|own| own == tag) {
                facts.tags.push(tag.to_owned());
            }
        }
        self.clips.push(facts);
    }

    /// The stride, from a landing to the same foot's next, whose ends are most alike.
    fn best_stride(&self, motion: &Motion, clip: ClipId) -> Option<[f32; 2]> {
        let at = |seconds: f32| Features::new(motion, &self.levers, Playhead { clip, mirrored: false, seconds });
        let strides = motion[clip].contacts.iter().flat_map(|all| all.windows(2)).filter(|pair| pair[0].start > 0.0);
        let seams =
            strides.map(|pair| ([pair[0].start, pair[1].start], at(pair[0].start).distance(&at(pair[1].start))));
        seams.filter(|(_, seam)| *seam < CYCLE_SEAM).min_by(|a, b| a.1.total_cmp(&b.1)).map(|(stride, _)| stride)
    }
}

impl ClipFacts {
    /// Whether someone can stand in it for as long as they like.
    pub fn is_idle(&self) -> bool {
        !self.is_action && self.tags.iter().any(|tag| tag == "idle")
    }
}
