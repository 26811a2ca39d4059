//! Draws a group's looks slot by slot, and has agents trade options until neighbours differ. Trading leaves the odds
//! exactly as they were drawn, and no slot depends on a later one.

use glam::Vec3;
use rayon::prelude::*;
use walla_base::Random;
use walla_geom::BoxTree;

use super::Diagram;

/// An agent's neighbours are the nearest few within this many metres.
const NEIGHBOURS: usize = 6;
const BESIDE: f32 = 6.0;
/// Each who has a twin asks up to this many others for a trade, in each of a few rounds.
const OFFERS: u64 = 24;
const ROUNDS: u64 = 3;
/// Each asks only those before it, or among the first so many, so that more agents do not change whom it asks.
const FIRST_FEW: usize = 24;

/// An agent that is to be cast.
#[derive(Clone, Copy, Debug)]
pub struct Extra {
    /// Where it is placed.
    pub position: Vec3,
    /// The root of its draws.
    pub random: Random,
    /// Which diagram it draws from.
    pub diagram: usize,
}

/// For each agent, its neighbours either way round, with how much a twin there would show.
fn neighbours(extras: &[Extra]) -> Vec<Vec<(u32, f32)>> {
    let tree = BoxTree::of_points(extras.iter().map(|extra| extra.position));
    let nearest = |own: usize| {
        let mut best = [(BESIDE * BESIDE, own); NEIGHBOURS];
        tree.near(extras[own].position, BESIDE * BESIDE, |other| {
            let squared = extras[own].position.distance_squared(extras[other].position);
            if other != own && squared < best[NEIGHBOURS - 1].0 {
                best[NEIGHBOURS - 1] = (squared, other);
                best.sort_by(|a, b| a.0.total_cmp(&b.0));
            }
            // Those on one spot need look no further than each other.
            if best[NEIGHBOURS - 1].0 > 0.0 { best[NEIGHBOURS - 1].0 } else { -1.0 }
        });
        best.map(|(_, other)| other)
    };
    let mut all: Vec<_> = extras.iter().map(|_| Vec::with_capacity(2 * NEIGHBOURS + 2)).collect();
    for (own, best) in (0..extras.len()).into_par_iter().map(nearest).collect::<Vec<_>>().into_iter().enumerate() {
        for (rank, other) in best.into_iter().enumerate().filter(|&(_, other)| other != own) {
            let shows = 1.0 / ((rank + 1) * (rank + 1)) as f32;
            all[own].push((other as u32, shows));
            if all[other].len() < 4 * NEIGHBOURS {
                all[other].push((own as u32, shows));
            }
        }
    }
    all
}

/// Fills the first `slots` slots of each look. `looks` holds the options that each agent has already, as many for
/// all. If its diagram rules those out, an agent is left as it is, and its index is given.
pub fn draw_looks(extras: &[Extra], diagrams: &[Diagram], looks: &mut [Vec<u16>], slots: usize) -> Option<usize> {
    let (given, mut beside) = (looks.first().map_or(0, Vec::len), None);
    // Agents have the same history while they have the same look so far.
    let (mut nodes, mut histories) = (vec![0; extras.len()], vec![Random::default(); extras.len()]);
    for slot in 0..slots {
        if slot >= given {
            let draw = |(extra, &node): (&Extra, &u32)| diagrams[extra.diagram].draw(slot, node, extra.random);
            let mut options: Vec<_> =
                extras.par_iter().zip(&nodes).map(draw).map(|drawn| drawn.unwrap_or(0) as u16).collect();
            if options.iter().any(|&option| option != options[0]) {
                let terms = |(extra, &node): (&Extra, &u32)| {
                    diagrams[extra.diagram]
                        .odds(slot, node)
                        .fold(Random::default(), |all, odds| all.with(odds.to_bits().into()))
                };
                let terms: Vec<_> = extras.iter().zip(&nodes).map(terms).collect();
                let beside = beside.get_or_insert_with(|| neighbours(extras));
                // Only those who are alike so far can be twins.
                let each = beside.par_iter_mut().zip(&histories);
                each.for_each(|(others, own)| others.retain(|other| histories[other.0 as usize] == *own));
                trade(extras, beside, &terms, &mut options);
            }
            looks.iter_mut().zip(options).for_each(|(look, option)| look.push(option));
        }
        for (at, (extra, look)) in extras.iter().zip(&*looks).enumerate() {
            let Some(next) = diagrams[extra.diagram].next(slot, nodes[at], look[slot].into()) else { return Some(at) };
            (nodes[at], histories[at]) = (next, histories[at].with(look[slot].into()));
        }
    }
    None
}

/// Agents trade only if they drew on the same terms: from the same options, at the same odds.
fn trade(extras: &[Extra], beside: &[Vec<(u32, f32)>], terms: &[Random], options: &mut [u16]) {
    let offered = options.iter().try_fold(0, |all, &option| Some(all | 1u64.checked_shl(option.into())?));
    let twins = |own: usize, option: u16, options: &[u16]| {
        let shows = |&(other, shows): &(u32, f32)| if options[other as usize] == option { shows } else { 0.0 };
        beside[own].iter().map(shows).sum::<f32>()
    };
    for (round, own) in (0..ROUNDS).flat_map(|round| (0..extras.len()).map(move |own| (round, own))) {
        let (mut shown, random) = (twins(own, options[own], options), extras[own].random.named("trade").with(round));
        // A bit for each of the first options that would do it no good.
        let bit = |option: u16| 1u64.checked_shl(option.into()).unwrap_or(0);
        let mut useless = bit(options[own]);
        for offer in 0..OFFERS {
            if shown == 0.0 || Some(useless) == offered {
                break;
            }
            let other = random.with(offer).index(own.max(FIRST_FEW).min(extras.len()));
            if useless & bit(options[other]) != 0 {
                continue;
            }
            if twins(own, options[other], options) >= shown {
                useless |= bit(options[other]);
            } else if terms[other] == terms[own] {
                let before = shown + twins(other, options[other], options);
                options.swap(own, other);
                match twins(own, options[own], options) {
                    now if now + twins(other, options[other], options) < before => shown = now,
                    _ => options.swap(own, other),
                }
            }
        }
    }
}
