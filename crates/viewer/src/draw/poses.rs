//! Joints for the GPU: an agent's own, and those that distant agents share.
//!
//! Posing ten thousand agents takes longer than a frame. So all but the largest in the picture show the nearest of their
//! body's moments of their clips, each of which is posed once, when someone first needs it.

use rayon::prelude::*;
use walla_anim::{ClipId, Playhead};
use walla_crowd::{Crowd, Pose};
use walla_rig::Dual;

use super::pool::{Pool, Word};
use super::wardrobe::Player;

/// Moments in a second of a clip.
const RATE: f32 = 30.0;

/// Two words for each joint.
pub fn write_joints(pose: &Pose, is_dual: bool, words: &mut [Word]) {
    for (joint, words) in pose.agent_from_rest().zip(words.as_chunks_mut::<2>().0) {
        let plain = || bytemuck::cast([joint.rotation.to_array(), joint.translation.extend(0.0).to_array()]);
        *words = if is_dual { bytemuck::cast(Dual::from(joint).0) } else { plain() };
    }
}

pub struct SharedPoses {
    /// For each player, and each of its clips and then that one's mirror image: the number of its first moment.
    firsts: Vec<Vec<u32>>,
    /// For each moment, where it is in the pool, or 0.
    pub places: Vec<u32>,
}

impl SharedPoses {
    pub fn new(crowd: &Crowd, players: &[Player]) -> Self {
        let mut count = 0;
        let firsts = |player: &Player| {
            let images = crowd.casts()[player.cast].1.motion.clips.iter().flat_map(|clip| [clip.duration(); 2]);
            let next = |duration: f32| {
                let first = count;
                count += (duration * RATE) as u32 + 2;
                first
            };
            images.map(next).collect()
        };
        Self { firsts: players.iter().map(firsts).collect(), places: vec![0; count as usize] }
    }

    /// The number of a player's moment that is nearest to one of a clip.
    #[inline]
    pub fn moment(&self, player: usize, at: Playhead) -> u32 {
        self.firsts[player][2 * usize::from(at.clip.0) + usize::from(at.mirrored)] + (at.seconds * RATE + 0.5) as u32
    }

    /// Poses those of some moments that are not in the pool yet.
    pub fn add(&mut self, (crowd, players): (&Crowd, &[Player]), wanted: impl Iterator<Item = u32>, pool: &mut Pool) {
        let mut missing: Vec<u32> = wanted.filter(|&moment| self.places[moment as usize] == 0).collect();
        missing.sort_unstable();
        missing.dedup();
        let posed = |pose: &mut Pose, &moment: &u32| {
            let player = self.firsts.partition_point(|own| own[0] <= moment) - 1;
            let (firsts, cast) = (&self.firsts[player], &crowd.casts()[players[player].cast].1);
            let image = firsts.partition_point(|&first| first <= moment) - 1;
            let (clip, mirrored) = (ClipId((image / 2) as u16), image % 2 == 1);
            let seconds = ((moment - firsts[image]) as f32 / RATE).min(cast.motion[clip].duration());
            cast.plain_pose(players[player].member, Playhead { clip, mirrored, seconds }, pose);
            let mut words = vec![[0; 4]; 2 * pose.joints.len()];
            write_joints(pose, cast.wardrobe.is_dual, &mut words);
            words
        };
        let all: Vec<_> = missing.par_iter().with_min_len(16).map_init(Pose::default, posed).collect();
        missing.iter().zip(all).for_each(|(&moment, words)| self.places[moment as usize] = pool.push(&words));
    }
}
