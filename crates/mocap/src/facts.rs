//! What each clip of a cast is: its source, its pace, its tags and its cycle.

use glam::Vec3;
use serde::{Deserialize, Serialize};
use walla_anim::{ClipId, JointId, Motion, Playhead};

use crate::STANDARD_LEG;
use crate::features::{Features, pace};
use crate::moves::STANDING_SPEED;

/// People break into a run at about this speed. Metres a second, for the standard leg.
pub const RUNNING_SPEED: f32 = 2.1;
/// Short legs walk faster than that for their length, but not faster than this.
const FASTEST_WALK: f32 = 3.0;
/// Both feet are this far up in a jump, and as much again for each metre a second. Metres.
const JUMP_HEIGHT: f32 = 0.06;
/// Someone whose pelvis is under this share of their leg's length is crouching, sitting or lying.
const LOW_PELVIS: f32 = 0.88;
/// A wrist that is this many forearms over its shoulder is making a gesture, unless it is in at the face.
const RAISED_ARM: f32 = 0.3;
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
    /// The bones of the upper body that poses are compared by: each upper arm and forearm, then the chest.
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

    /// Which clips a group may choose among: those with any of its tags. With no tags it has them all, but for jumps,
    /// gestures and low poses where there are plainer ways to stand or to go. If that leaves it no way to stand, it has the
    /// cast's idles too.
    pub fn chosen(&self, tags: &[String]) -> Vec<bool> {
        let usable = || self.clips.iter().filter(|clip| !clip.is_action);
        let is_plain = |clip: &ClipFacts| !["low", "jump", "gesture"].iter().any(|tag| clip.has_tag(tag));
        let has_plain = [false, true].map(|idle| usable().any(|clip| clip.is_idle() == idle && is_plain(clip)));
        let is_usual = |clip: &ClipFacts| is_plain(clip) || !has_plain[usize::from(clip.is_idle())];
        let tagged =
            |clip: &ClipFacts| if tags.is_empty() { is_usual(clip) } else { tags.iter().any(|tag| clip.has_tag(tag)) };
        let has_idle = usable().any(|clip| clip.is_idle() && tagged(clip));
        let stands_in = |clip: &ClipFacts| !has_idle && clip.is_idle() && is_usual(clip);
        self.clips.iter().map(|clip| !clip.is_action && (tagged(clip) || stands_in(clip))).collect()
    }

    /// Measures a clip of the motion, and adds it.
    pub(crate) fn add(&mut self, motion: &Motion, mut facts: ClipFacts) {
        let id = ClipId(self.clips.len() as u16);
        let (clip, duration) = (&motion[id], motion[id].duration());
        let glances = (duration * 15.0) as usize + 2;
        let seconds = |at: usize| duration * at as f32 / (glances - 1) as f32;
        let speed = |at: usize| pace(clip, false, seconds(at)).0.length();
        let speeds: Vec<_> = (0..glances).map(speed).collect();
        let fastest = speeds.iter().copied().fold(0.0, f32::max);
        facts.speed = speeds.iter().sum::<f32>() / glances as f32;
        facts.turn = clip.root(duration).heading - clip.root(0.0).heading;
        facts.cycle = if clip.looped { Some([0.0, duration]) } else { self.best_stride(motion, id) };

        let (travels, turns) = (
            fastest > 2.0 * STANDING_SPEED || clip.looped && facts.speed > STANDING_SPEED,
            facts.turn.abs() > TURN_ANGLE,
        );
        let clearance = |at: usize| clip.foot(0, seconds(at)).clearance.min(clip.foot(1, seconds(at)).clearance);
        let runs =
            (0..glances).any(|at| speeds[at] >= RUNNING_SPEED && (clearance(at) > 0.0 || speeds[at] > FASTEST_WALK));
        let jumps = (0..glances).any(|at| clearance(at) > JUMP_HEIGHT + JUMP_HEIGHT * speeds[at]);
        let is_low =
            (0..glances).filter(|&at| clip.pelvis(seconds(at)).y < LOW_PELVIS * STANDARD_LEG).count() > glances / 8;
        let raises_an_arm = |at: usize| {
            let turns = clip.turns(seconds(at));
            let pointing = |&(joint, bone): &(JointId, Vec3)| {
                turns(joint.index()) * bone.normalize() * Vec3::new(bone.x.signum(), 1.0, 1.0)
            };
            let mut wrists = self.levers.chunks_exact(2).map(|arm| pointing(&arm[0]) + pointing(&arm[1]));
            wrists.any(|wrist| wrist.y > RAISED_ARM && wrist.x > -0.1)
        };
        let found = [
            ("gesture", !travels && (0..glances).filter(|&at| raises_an_arm(at)).count() > glances / 8),
            ("idle", !travels && !turns),
            ("walk", travels && !runs),
            ("run", runs),
            ("jump", jumps),
            ("low", is_low && !runs),
            ("turn", turns),
            ("start", travels && speeds[0] < STANDING_SPEED),
            ("stop", travels && speeds[glances - 1] < STANDING_SPEED),
        ];
        for (tag, _) in found.into_iter().filter(|&(_, holds)| holds) {
            if !facts.has_tag(tag) {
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
        !self.is_action && self.has_tag("idle")
    }

    /// Whether it was given or found to have a tag.
    pub fn has_tag(&self, tag: &str) -> bool {
        self.tags.iter().any(|own| own == tag)
    }
}
