//! Quality figures of a crowd: what a viewer would notice, measured from the cache.
//!
//! Internal to Walla: nothing here is stable. Use the crate `walla`.

mod backdrop;
mod depth;
mod dress;
mod maps;
mod motion;
mod page;
mod plan;
mod spacing;
mod stuck;
mod twins;

use std::collections::BTreeSet;

use walla_base::{Progress, Time};
use walla_crowd::{AgentId, Crowd, RootSpace};

pub use depth::{DepthChart, DepthFlag, DepthReading, DepthShot};
pub use page::{Report, escaped};

/// So many faults of each kind are listed.
const LISTED: usize = 10;

/// Something that a viewer might notice.
#[derive(Clone, Copy, Debug)]
pub struct Fault {
    /// Whose it is.
    pub agent: AgentId,
    /// Who else is in it.
    pub other: Option<AgentId>,
    /// Where it is worst, or where it begins.
    pub frame: i32,
    /// How bad it is, in the unit of its kind.
    pub amount: f32,
}

impl Fault {
    /// All who are in it.
    pub fn agents(self) -> impl Iterator<Item = AgentId> {
        std::iter::once(self.agent).chain(self.other)
    }
}

/// How well a crowd moves. Lengths are an adult's: each agent's are divided by its size.
#[derive(Clone, Debug, Default)]
pub struct Quality {
    /// The speed of the stiller foot's pivot while a foot is planted, in cm/s: the median.
    pub foot_slide: f32,
    /// The same at the 99th percentile.
    pub foot_slide_p99: f32,
    /// The least speed of any foot, planted or not, in each third of a second, in cm/s, at the 90th percentile.
    pub skate: f32,
    /// The acceleration of hips and head below running speed, in m/s², at the 99.5th percentile.
    pub jolt: f32,
    /// The agent that has the largest, and its frame.
    pub worst_jolt: Option<(String, i32)>,
    /// The median speed, in metres a second.
    pub speed: f32,
    /// The median distance from the first frame to the last, in metres.
    pub travel: f32,
    /// The percentage of agent-frames with a neighbour's root nearer than 0.35 m.
    pub overlap: f32,
    /// The nearest that two roots come, if any come within a metre: the distance, who they are, and the frame.
    pub closest: Option<(f32, String, String, i32)>,
    /// The percentage of agents that are held up on one spot for five seconds or more.
    pub stuck: f32,
    /// The percentage of agents with a neighbour who looks like them, and is in step for a second and a half or more.
    pub twins: f32,
    /// The fastest that planted feet slip, in cm/s. Each list has the worst first.
    pub worst_slips: Vec<Fault>,
    /// The nearest that pairs come, in metres.
    pub worst_overlaps: Vec<Fault>,
    /// The longest that agents are stuck, in seconds.
    pub worst_stuck: Vec<Fault>,
    /// The longest that pairs are twins, in seconds.
    pub worst_twins: Vec<Fault>,
}

impl Quality {
    /// Each kind of fault, its unit, and the worst of it.
    pub fn faults(&self) -> [(&'static str, &'static str, &[Fault]); 4] {
        [
            ("foot_slip", "cm/s", &self.worst_slips),
            ("overlap", "m", &self.worst_overlaps),
            ("stuck", "s", &self.worst_stuck),
            ("twins", "s", &self.worst_twins),
        ]
    }
}

/// Measures all the frames of a crowd. Spacing covers every agent, and motion an even sample of them.
/// `setbacks` are the frames at which the simulation found agents held up.
pub fn measure(crowd: &Crowd, setbacks: &[(AgentId, i32)], progress: &dyn Progress) -> Quality {
    let mut quality = Quality::default();
    motion::measure(crowd, progress, &mut quality);
    spacing::measure(crowd, progress, &mut quality);
    stuck::measure(crowd, setbacks, &mut quality);
    twins::measure(crowd, progress, &mut quality);
    quality
}

/// How many agents the shot has. Those that an edit took out do not count.
pub fn head_count(crowd: &Crowd) -> usize {
    crowd.agents().filter(|&agent| crowd.is_ever_present(agent)).count()
}

/// Whether an agent rides on another.
fn is_carried(crowd: &Crowd, agent: AgentId, time: Time) -> bool {
    matches!(crowd.recipe(agent, time).stretches[0].space, RootSpace::Joint(..))
}

fn percent_of(crowd: &Crowd, some: usize) -> f32 {
    100.0 * some as f32 / head_count(crowd).max(1) as f32
}

/// The worst few, with each agent or pair once.
fn worst_of(faults: impl IntoIterator<Item = Fault>, badness: fn(&Fault) -> f32) -> Vec<Fault> {
    let (mut faults, mut listed) = (Vec::from_iter(faults), BTreeSet::new());
    faults.sort_by(|a, b| badness(b).total_cmp(&badness(a)));
    faults.into_iter().filter(|fault| listed.insert((fault.agent, fault.other))).take(LISTED).collect()
}
