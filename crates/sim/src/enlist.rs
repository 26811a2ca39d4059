//! Turns a group's starts into agents: their attributes, then their bodies and sizes, which those may choose.

use rayon::prelude::*;
use walla_base::Result;
use walla_crowd::{Agent, AgentId, Attribute, Beat, Group, Roster};
use walla_rig::casting::{Extra, draw_looks};

use crate::attributes::{self, Subject};
use crate::body::Build;
use crate::placement::Start;
use crate::postures::Posture;
use crate::walker::{Presence, Walker};
use crate::walkers::Walkers;
use crate::{Direction, GroupDirection, Layout, Troupe, Variant};

/// Adds a group to the roster and its agents to `walkers`.
pub(crate) fn enlist(
    (direction, group): (&Direction, &GroupDirection),
    troupe: Troupe,
    starts: &[Start],
    (roster, walkers): (&mut Roster, &mut Walkers),
) -> Result<()> {
    let (first, random_of) =
        (walkers.all.len() as u32, |index: u32| Roster::random(direction.seed, &group.name, index));
    // Friends support one team.
    let subject = |(start, index): (&Start, u32)| {
        (
            Subject { index, position: start.spot.position, random: random_of(index - u32::from(start.party.rank)) },
            start.mark,
        )
    };
    let subjects: Vec<_> = starts.iter().zip(0..).map(subject).collect();
    let mut roll = Group { name: group.name.clone(), agents: first..first + group.count, ..Group::default() };
    for (axis, name) in
        ["row", "column"].into_iter().enumerate().filter(|_| matches!(group.layout, Layout::Formation { .. }))
    {
        let values = starts.iter().map(|start| start.slot.map_or(f32::NAN, |slot| slot[axis] as f32)).collect();
        roll.attributes.push(Attribute { name: name.to_owned(), values, texts: Vec::new() });
    }
    attributes::draw(&group.attributes, &subjects, direction.space, &mut roll);
    let takers = |Variant { condition, .. }: &Variant| -> Vec<bool> {
        subjects
            .iter()
            .map(|(subject, _)| condition.holds(&|name| subject.value(name, condition, &roll, direction.space)))
            .collect()
    };
    let cases: Vec<_> = group.variants.iter().map(takers).collect();
    let call = &group.roll_call.call;
    let (diagrams, own) = call.diagrams(&group.name, &cases, starts.len())?;
    let extra = |(start, index): (&Start, u32)| Extra {
        position: start.spot.position,
        random: random_of(index),
        diagram: own[index as usize],
    };
    let (extras, mut looks): (Vec<_>, _) =
        (starts.iter().zip(0..).map(extra).collect(), vec![Vec::new(); starts.len()]);
    draw_looks(&extras, &diagrams, &mut looks, call.early_slots().min(call.rules.slots.len()));

    let draw = |(look, index): (&Vec<u16>, u32)| {
        let (random, member) = (random_of(index), look.first().copied().unwrap_or(0));
        let blend = group.roll_call.blends.get(usize::from(member)).and_then(|(others, amount)| {
            let other = *others.get(random.named("toward").index(others.len()))?;
            Some((other, amount.draw(random.named("blend")) as f32))
        });
        let mut drawn = Agent { cast: troupe.cast_index as u16, member, blend, ..Agent::default() };
        let own = group.variants.iter().zip(&cases).rev().filter(|(_, takers)| takers[index as usize]);
        let (height, body) =
            (own.map(|own| own.0.height).find(Option::is_some).flatten(), troupe.cast.look(&drawn, &[]));
        if let Some(wanted) = height.or(group.height) {
            drawn.scale = wanted.draw(random.named("height")) as f32 / body.measure(|body| body.height);
        }
        drawn
    };
    let all: Vec<_> = looks.par_iter().zip(0..starts.len() as u32).map(draw).collect();
    let (clock, number) = (roster.clock, roster.groups.len() as u32);
    let walker = |(start, look, drawn, index): (&Start, &Vec<u16>, &Agent, u32)| {
        let (random, body) = (random_of(index), troupe.cast.look(drawn, &[]));
        let (fate, head) = (subjects[index as usize].0.random, index - u32::from(start.party.rank));
        let presence = match group.emit {
            _ if group.layout == Layout::Aloft => Presence::Aloft,
            None => Presence::Here,
            Some(frames) => {
                let share = (f64::from(head) + f64::from(fate.named("birth").unit())) / f64::from(group.count);
                Presence::Due(clock.beat_of_frame(frames.low + (frames.high - frames.low) * share) as Beat)
            }
        };
        let mut walker = Walker {
            agent: first + index,
            group: number,
            index_in_group: index,
            presence,
            random,
            fate,
            party: start.party,
            size: body.measure(|body| body.fit.scale) * drawn.scale,
            scale: drawn.scale,
            barred: call.barred(look),
            build: Build::of(body.member, drawn.scale * body.measure(|body| body.height) / body.member.height),
            spot: start.spot,
            lift: group.lift(),
            is_perched: start.is_perched,
            posture: if matches!(group.layout, Layout::Seats(_)) { Posture::Seated } else { Posture::Standing },
            ..Walker::default()
        };
        walker.heading = start.heading.unwrap_or_else(|| walker.standing_heading(group));
        walker
    };
    walkers.extend((starts, &looks, &all, 0..starts.len() as u32).into_par_iter().map(walker));
    for ((drawn, look), agent) in all.into_iter().zip(looks).zip(first..) {
        roster.agents.push(drawn);
        if look.len() > 1 {
            roster.set_look(AgentId(agent), &look[1..], []);
        }
    }
    roster.groups.push(Group { cases, ..roll });
    Ok(())
}
