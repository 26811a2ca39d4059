//! Finds, once for a library, the few moments that are worth blending to from each moment.

use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use walla_anim::Motion;

use crate::features::Features;
use crate::{Catalogue, Moment, Moves};

/// Transitions from each exit.
const CHOICES: usize = 32;
/// So many of them are simply the smoothest, which gives walkers a choice of styles. The rest go different ways.
const SMOOTHEST: usize = 8;
/// From a standing moment, up to so many lead to different idles.
const IDLES: usize = 12;
/// Moments are compared this far on, in the middle of the blend, where it shows most. Seconds.
const MID_BLEND: f32 = 0.15;
/// A target has to play for this long: its blend in, a moment, and its blend out. Seconds.
const SHORTEST_STAY: f32 = 0.8;
/// An idle is entered with this share of it to play, or people would repeat its last second for ever.
const IDLE_STAY: f32 = 0.6;
/// What a metre between two paths is worth against a transition's cost, in picking varied ones.
const PATH_WORTH: f32 = 5.0;
/// A clip has to be left this long before its end, so that it plays on through the blend. Seconds.
const RUN_OUT: f32 = 0.35;

/// A way on from an exit.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Transition {
    /// The moment that it leads to.
    pub to: u32,
    /// How unlike the two are: under 1 is hard to see, and over 3 wants a slow blend.
    pub cost: f32,
    /// How long its blend takes, if the user has said. Seconds.
    pub blend: Option<f32>,
}

/// Fills in the exits and the debts.
pub(crate) fn find(moves: &mut Moves, motion: &Motion, catalogue: &Catalogue) {
    let features = moves.moments.par_iter().enumerate().map(|(index, moment)| {
        let reel = &moves.reels[moment.reel as usize];
        Features::new(motion, &catalogue.levers, reel.playhead(reel.inside(reel.seconds(index as u32) + MID_BLEND)))
    });
    let features: Vec<_> = features.collect();
    let exits = (0..moves.moments.len() / 2).into_par_iter();
    let ways = |exit: usize| {
        let (from, reel_of) = (&moves.moments[exit * 2], |moment: &Moment| &moves.reels[moment.reel as usize]);
        let mut all = candidates(moves, &features, exit as u32 * 2);
        for ruling in catalogue.rulings.iter().filter(|ruling| ruling.forbids && ruling.from == reel_of(from).clip) {
            all.retain(|way| !ruling.covers(reel_of(from), reel_of(&moves.moments[way.to as usize])));
        }
        let mut ways = pick(moves, from, all);
        catalogue.rulings.iter().for_each(|ruling| ruling.amend(moves, exit as u32 * 2, &mut ways));
        ways
    };
    moves.exits = exits.map(ways).collect();

    for reel in moves.reels.iter().filter(|reel| !reel.looped) {
        let mut cheapest = f32::INFINITY;
        for index in (reel.first..=reel.first + reel.steps).rev() {
            let (left, goes) = (reel.left(reel.seconds(index)), moves.moments[index as usize].goes());
            let alike =
                moves.exits[index as usize / 2].iter().filter(|way| moves.moments[way.to as usize].goes() == goes);
            let best = alike.map(|way| way.cost).fold(8.0, f32::min);
            cheapest = if left < RUN_OUT { best } else { cheapest.min(best) };
            moves.moments[index as usize].debt = cheapest / (1.0 + left);
        }
    }
}

/// The moments of chosen reels that are nearer to `from` than their neighbours in time are.
fn candidates(moves: &Moves, features: &[Features], from: u32) -> Vec<Transition> {
    let (own, mut all, mut costs) = (&features[from as usize], Vec::new(), Vec::new());
    for reel in moves.reels.iter().filter(|reel| reel.chosen) {
        let stay = if reel.is_idle { IDLE_STAY * reel.duration } else { SHORTEST_STAY.min(0.75 * reel.duration) };
        let targets = (reel.first..reel.first + reel.steps).take_while(|&to| reel.left(reel.seconds(to)) >= stay);
        costs.clear();
        costs.extend(targets.map(|to| Transition { to, cost: own.distance(&features[to as usize]), blend: None }));
        for (at, way) in costs.iter().enumerate() {
            let near = &costs[at.saturating_sub(4)..costs.len().min(at + 5)];
            let is_itself =
                moves.moments[from as usize].reel == moves.moments[way.to as usize].reel && way.to.abs_diff(from) < 8;
            if !is_itself && near.iter().all(|other| (other.cost, other.to) >= (way.cost, way.to)) {
                all.push(*way);
            }
        }
    }
    all
}

fn path_distance(a: &Moment, b: &Moment) -> f32 {
    let apart = (0..3).map(|at| a.path[at].distance_squared(b.path[at]) + 0.1 * (a.turned[at] - b.turned[at]).powi(2));
    apart.sum::<f32>().sqrt()
}

/// The smoothest, the best way to stand, to stop and to go, then always the one that the others stand in for worst.
fn pick(moves: &Moves, from: &Moment, mut all: Vec<Transition>) -> Vec<Transition> {
    all.sort_by(|a, b| a.cost.total_cmp(&b.cost));
    let target = |way: &Transition| &moves.moments[way.to as usize];
    let kinds: [&dyn Fn(&Moment) -> bool; 4] = [
        &|moment| moves.reels[moment.reel as usize].is_idle,
        &|moment| moment.to_rest.is_some_and(|distance| distance < 0.4) && !moment.stands(),
        &|moment| moment.to_rest.is_some_and(|distance| distance >= 0.4),
        &|moment| moment.goes(),
    ];
    let needed = kinds.map(|kind| all.iter().position(|way| kind(target(way))));
    // Idles all go the same way, so nothing else would give someone who stands a choice of them.
    let is_new_idle = |&at: &usize| {
        let reel = target(&all[at]).reel;
        moves.reels[reel as usize].is_idle && all[..at].iter().all(|before| target(before).reel != reel)
    };
    let idles = (0..all.len()).filter(is_new_idle).take(if from.stands() { IDLES } else { 0 });
    let mut musts = needed.into_iter().flatten().chain(idles).chain(0..SMOOTHEST.min(all.len()));
    let (mut picked, mut regrets) = (Vec::new(), vec![f32::INFINITY; all.len()]);
    while picked.len() < CHOICES.min(all.len()) {
        let worst = || (0..all.len()).max_by(|&a, &b| regrets[a].total_cmp(&regrets[b]).then(b.cmp(&a)));
        let Some(next) = musts.find(|&at| regrets[at] != f32::NEG_INFINITY).or_else(worst) else { break };
        for (regret, other) in regrets.iter_mut().zip(&all) {
            let instead = all[next].cost + PATH_WORTH * path_distance(target(&all[next]), target(other));
            // A rough transition is worth having only if nothing smoother comes near it.
            *regret = regret.min(instead - 1.5 * other.cost);
        }
        regrets[next] = f32::NEG_INFINITY;
        picked.push(all[next]);
    }
    picked
}
