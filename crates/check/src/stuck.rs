//! How long those who wanted to go somewhere got nowhere.

use std::collections::BTreeSet;

use rayon::prelude::*;
use walla_base::Interval;
use walla_crowd::{AgentId, Crowd};

use crate::{Fault, Quality, percent_of, worst_of};

/// Someone who stays within this of a place is getting nowhere. Metres.
const NOWHERE: f64 = 0.5;
/// They are stuck after this long. Seconds.
const STUCK: f32 = 5.0;

/// `setbacks` are the frames at which the simulation found agents held up.
pub(crate) fn measure(crowd: &Crowd, setbacks: &[(AgentId, i32)], quality: &mut Quality) {
    let (frames, rate) = (crowd.roster().frames, crowd.roster().clock.rate);
    let spell = |&(agent, frame): &(AgentId, i32)| {
        let frame = frame.clamp(frames.first, frames.last);
        let here = crowd.root(agent, rate.time(frame.into()));
        let stays = |frame: &i32| {
            let time = rate.time((*frame).into());
            crowd.is_present(agent, Interval::at(time)) && crowd.root(agent, time).distance(here) < NOWHERE
        };
        let last = (frame..=frames.last).take_while(stays).last().unwrap_or(frame);
        Fault { agent, other: None, frame, amount: (f64::from(last - frame) / rate.fps()) as f32 }
    };
    let spells: Vec<_> = setbacks.par_iter().map(spell).filter(|fault| fault.amount >= STUCK).collect();
    let stuck: BTreeSet<_> = spells.iter().map(|fault| fault.agent).collect();
    quality.stuck = percent_of(crowd, stuck.len());
    quality.worst_stuck = worst_of(spells, |fault| fault.amount);
}
