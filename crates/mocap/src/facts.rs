//! What each clip of a cast is: its source, its pace, its tags and its cycle.

use glam::Vec3;
use serde::{Deserialize, Serialize};
use walla_anim::{ClipId, JointId, Motion, Playhead};

use crate::Ruling;
use crate::features::Features;
use crate::manner::Manner;

/// The strikes against travelling without steps, which is worse than all else together.
const NO_STEPS: u8 = 8;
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
    /// How many of the tags, from the first, the user gave it.
    pub(crate) stated_tags: usize,
    /// How many things about it are not plain standing or going.
    pub(crate) strikes: u8,
    /// Whether its root moves.
    pub(crate) travels: bool,
    /// The least speed of its feet, if they slide whenever it travels.
    pub(crate) skate: Option<f32>,
}

/// What is known of a cast's clips, beside the clips themselves.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Catalogue {
    /// Beside the motion's clips.
    pub clips: Vec<ClipFacts>,
    /// The bones of the upper body that poses are compared by: each upper arm and forearm, then the chest.
    pub(crate) levers: Vec<(JointId, Vec3)>,
    /// Whether the cast is of anything but people.
    pub is_animal: bool,
    /// What the user says about its transitions, in order.
    pub rulings: Vec<Ruling>,
}

impl Catalogue {
    /// Every tag, once.
    pub fn tags(&self) -> Vec<&str> {
        let mut tags: Vec<_> = self.clips.iter().flat_map(|clip| &clip.tags).map(String::as_str).collect();
        tags.sort_unstable();
        tags.dedup();
        tags
    }

    /// Which clips a group may choose among: for each of its tags, those that were given it and the plainest that were
    /// found to have it. With no tags it has the plainest of all. If that leaves it no way to stand, it has the cast's
    /// plainest idles too.
    pub fn chosen(&self, tags: &[String]) -> Vec<bool> {
        let usual = self.plainest(|clip| clip.is_idle() || !clip.has_tag("pose"));
        if tags.is_empty() {
            return usual;
        }
        let mut chosen = vec![false; self.clips.len()];
        for tag in tags {
            // Whoever asks for odd clips wants them all.
            let wants_all = ["special", "low", "jump", "gesture"].contains(&tag.as_str());
            let plainest = self.plainest(|clip| clip.has_tag(tag));
            for ((chosen, clip), is_plainest) in chosen.iter_mut().zip(&self.clips).zip(plainest) {
                let counted = if wants_all { &clip.tags[..] } else { &clip.tags[..clip.stated_tags] };
                *chosen |= is_plainest || !clip.is_action && counted.contains(tag);
            }
        }
        let has_idle = self.clips.iter().zip(&chosen).any(|(clip, &chosen)| chosen && clip.is_idle());
        self.clips.iter().enumerate().map(|(at, clip)| chosen[at] || !has_idle && clip.is_idle() && usual[at]).collect()
    }

    /// Of some clips, the idles with the fewest strikes, and the others that have no more than the best way to travel.
    fn plainest(&self, among: impl Fn(&ClipFacts) -> bool) -> Vec<bool> {
        let is_open = |clip: &ClipFacts| !clip.is_action && among(clip);
        let fewest = |kind: fn(&ClipFacts) -> bool| {
            self.clips.iter().filter(|clip| is_open(clip) && kind(clip)).map(|clip| clip.strikes).min()
        };
        let going = fewest(|clip| clip.travels && !clip.is_idle()).or(fewest(|clip| !clip.is_idle()));
        let standing = fewest(ClipFacts::is_idle);
        let is_plainest = |clip: &ClipFacts| Some(clip.strikes) <= if clip.is_idle() { standing } else { going };
        self.clips.iter().map(|clip| is_open(clip) && is_plainest(clip)).collect()
    }

    /// Measures a clip of the motion, and adds it. `facts` has the user's tags, and the strikes against its name.
    /// Nothing but a jump, a crouch or a gesture counts against a clip that the user `picked` by name.
    pub(crate) fn add(&mut self, motion: &Motion, mut facts: ClipFacts, picked: bool) {
        let id = ClipId(self.clips.len() as u16);
        let (clip, duration) = (&motion[id], motion[id].duration());
        let manner = Manner::new(clip, &self.levers);
        facts.speed = manner.mean_speed();
        facts.turn = clip.root(duration).heading - clip.root(0.0).heading;
        facts.cycle = if clip.looped { Some([0.0, duration]) } else { self.best_stride(motion, id) };
        (facts.travels, facts.stated_tags) = (manner.travels(), facts.tags.len());
        facts.skate = manner.skate().filter(|_| facts.travels);

        let (travels, turns, [starts, stops]) = (facts.travels, facts.turn.abs() > TURN_ANGLE, manner.stands_at_ends());
        let (steps, runs, is_pose) = (travels && manner.steps(), manner.runs(), !travels && !turns && manner.is_pose());
        let is_odd = if travels { !manner.strides_forward() } else { !manner.is_quiet() };
        let doubts = facts.strikes + u8::from(is_odd) + if travels && !steps { NO_STEPS } else { 0 };
        let doubts = if picked { 0 } else { doubts };
        let feats = [
            ("gesture", !travels && manner.raises_an_arm()),
            ("jump", manner.jumps()),
            ("low", manner.is_low() && !runs),
        ];
        let is_vouched_for = ["idle", "walk", "run", "turn"].iter().any(|tag| facts.has_tag(tag));
        facts.strikes = if is_vouched_for { 0 } else { doubts + u8::from(feats.iter().any(|feat| feat.1)) };
        let found = [
            ("idle", !travels && !turns && !is_pose),
            ("pose", is_pose),
            ("walk", steps && !runs),
            ("run", steps && runs),
            ("turn", turns),
            ("start", steps && starts),
            ("stop", steps && stops),
            ("special", doubts > 0 && !is_vouched_for && !is_pose),
        ];
        facts.add_tags(found.into_iter().chain(feats));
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

    /// Gives it those of some tags that hold, unless it has them.
    pub(crate) fn add_tags<'a>(&mut self, found: impl IntoIterator<Item = (&'a str, bool)>) {
        for (tag, holds) in found {
            if holds && !self.has_tag(tag) {
                self.tags.push(tag.to_owned());
            }
        }
    }
}
