//! Stands a crowd still, for pictures of its looks.

use glam::Vec3;
use walla_anim::{ClipId, Playhead};

use crate::{Beat, Cast, Effect, Recipe, RootKey, Span, Stretch};

/// Clips are looked at this often. Seconds.
const GLANCE: f32 = 0.25;

impl Cast {
    /// The moment of any clip that is most like standing to be photographed: still, tall, hands down and feet together.
    pub(crate) fn quietest(&self) -> Playhead {
        let (motion, member, mut scratch) = (&self.motion, &self.members[0], Default::default());
        let mut fuss = |at: Playhead| {
            member.free_pose(motion, at, &mut scratch);
            let ((source, turns, joints), fit) = (&scratch, &member.fit);
            let [before, after] = [-GLANCE, GLANCE].map(|later| motion[at.clip].root(at.seconds + later).position);
            let hands: f32 = fit.arms.iter().map(|arm| joints[arm.joints[2].index()].translation.y).sum();
            let feet: f32 = source.feet.iter().map(|foot| foot.place.length() + 4.0 * foot.clearance.abs()).sum();
            let head = fit.neck.last().map_or(0.0, |head| {
                (turns[head.index()] * Vec3::Z).distance(Vec3::Z) - 4.0 * joints[head.index()].translation.y / fit.scale
            });
            4.0 * before.distance(after) + hands / fit.scale + feet + head
        };
        let moments = (0..motion.clips.len() as u16).map(ClipId).flat_map(|clip| {
            let steps = 0..=(motion[clip].duration() / GLANCE) as u32;
            steps.map(move |step| Playhead { clip, mirrored: false, seconds: step as f32 * GLANCE })
        });
        moments.map(|at| (fuss(at), at)).min_by(|a, b| a.0.total_cmp(&b.0)).map(|best| best.1).unwrap_or_default()
    }
}

impl Recipe {
    /// At the origin, and at a moment of a clip on a beat. Only its face, its hands and its seat are kept.
    pub fn stand(&mut self, at: Playhead, beat: Beat) {
        self.layers.retain(|layer| matches!(layer.effect, Effect::Face(_) | Effect::Hands(_) | Effect::Lift(_)));
        *self = Self {
            stretches: vec![Stretch { keys: vec![RootKey::new(Vec3::ZERO, 0.0)], ..Stretch::default() }],
            spans: vec![Span::new(beat, 0, at, 1.0)],
            layers: std::mem::take(&mut self.layers),
            ..Self::default()
        };
    }
}
