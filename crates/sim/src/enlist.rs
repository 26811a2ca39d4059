//! Turns a group's starts into agents: their attributes, then their bodies and sizes, which those may choose.

use walla_crowd::{Agent, Attribute, Beat, Group, Palette, Roster};

use crate::attributes::{self, Subject};
use crate::body::Build;
use crate::placement::Start;
use crate::postures::Posture;
use crate::walker::{Presence, Walker};
use crate::{Direction, GroupDirection, Layout, Troupe, Variant};

/// Adds a group to the roster and its agents to `walkers`.
pub(crate) fn enlist(
    (direction, group): (&Direction, &GroupDirection),
    troupe: Troupe,
    starts: &[Start],
    (roster, walkers): (&mut Roster, &mut Vec<Walker>),
) {
    let (first, random_of) = (walkers.len() as u32, |index: u32| Roster::random(direction.seed, &group.name, index));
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
    let variants: Vec<_> = group.variants.iter().map(|variant| (variant, takers(variant))).collect();

    for (start, index) in starts.iter().zip(0..) {
        let (random, members) = (random_of(index), &troupe.cast.members);
        let own = || variants.iter().rev().filter(|(_, takers)| takers[index as usize]).map(|each| each.0);
        let member = match own().find(|variant| !variant.members.is_empty()) {
            Some(variant) => usize::from(variant.members[random.named("body").index(variant.members.len())]),
            None => random.named("body").index(members.len()),
        };
        let height = own().find_map(|variant| variant.height).or(group.height);
        let scale = height.map_or(1.0, |wanted| wanted.draw(random.named("height")) as f32 / members[member].height);
        let (fate, head) = (subjects[index as usize].0.random, index - u32::from(start.party.rank));
        let presence = match group.emit {
            _ if group.layout == Layout::Aloft => Presence::Aloft,
            None => Presence::Here,
            Some(frames) => {
                let share = (f64::from(head) + f64::from(fate.named("birth").unit())) / f64::from(group.count);
                Presence::Due(roster.clock.beat_of_frame(frames.low + (frames.high - frames.low) * share) as Beat)
            }
        };
        roster.agents.push(Agent {
            cast: troupe.cast_index as u16,
            member: member as u16,
            scale,
            birth: None,
            death: None,
        });
        let mut walker = Walker {
            agent: first + index,
            group: roster.groups.len() as u32,
            index_in_group: index,
            presence,
            random,
            fate,
            party: start.party,
            size: members[member].fit.scale * scale,
            scale,
            build: Build::of(&members[member], scale),
            spot: start.spot,
            lift: group.lift(),
            is_perched: start.is_perched,
            posture: if matches!(group.layout, Layout::Seats(_)) { Posture::Seated } else { Posture::Standing },
            ..Walker::default()
        };
        walker.heading = start.heading.unwrap_or_else(|| walker.standing_heading(group));
        walkers.push(walker);
    }
    let limited = variants.iter().flat_map(|(variant, takers)| {
        variant.palettes.iter().map(|palette| Palette { only: Some(takers.clone()), ..palette.clone() })
    });
    roll.palettes = group.palettes.iter().cloned().chain(limited).collect();
    roster.groups.push(roll);
}
