use glam::Vec3;
use walla_base::{Place, Random};

use super::*;

fn slots(sizes: &[usize]) -> Rules {
    let options = |size: usize| (0..size).map(|at| Candidate { name: format!("o{at}"), odds: 1.0 }).collect();
    Rules {
        slots: sizes.iter().enumerate().map(|(at, &size)| (format!("s{at}"), options(size))).collect(),
        rules: vec![],
    }
}

fn rule(tests: &[(&[Choice], bool)]) -> Rule {
    Rule {
        tests: tests.iter().map(|&(any_of, has)| Test { any_of: any_of.into(), has }).collect(),
        place: Place::default(),
        rest: None,
    }
}

/// Looks for a block of agents a metre apart.
fn drawn(rules: &Rules, side: u64) -> Vec<Vec<u16>> {
    let extra = |at: u64| Extra {
        position: Vec3::new((at % side) as f32, 0.0, (at / side) as f32),
        random: Random::new(3).with(at),
        diagram: 0,
    };
    let (extras, mut looks): (Vec<_>, _) =
        ((0..side * side).map(extra).collect(), vec![vec![]; (side * side) as usize]);
    assert_eq!(draw_looks(&extras, &[Diagram::new(rules).unwrap()], &mut looks, rules.slots.len()), None);
    looks
}

#[test]
fn looks_are_counted_and_drawn_as_listing_them_all_allows() {
    let sizes = [3, 4, 2, 5, 3];
    let all = sizes.iter().fold(vec![vec![]], |all: Vec<Vec<u16>>, &size| {
        all.iter().flat_map(|look| (0..size as u16).map(|option| [&look[..], &[option]].concat())).collect()
    });
    for random in (0..60).map(Random::new) {
        let choice =
            |random: Random| Some(random.index(5)).map(|slot| (slot, random.with(9).index(sizes[slot]))).unwrap();
        let test = |random: Random| Test {
            any_of: (0..=random.index(3) as u64).map(|at| choice(random.with(at))).collect(),
            has: random.with(7).unit() < 0.7,
        };
        let one = |at: u64| Rule {
            tests: (0..2 + at % 2).map(|own| test(random.with(at).with(own))).collect(),
            place: Place::default(),
            rest: None,
        };
        let rules = slots(&sizes).and((0..7).map(one));
        let is_allowed =
            |look: &&Vec<u16>| !rules.rules.iter().any(|rule| rule.tests.iter().all(|test| test.passes(look)));
        let (allowed, diagram): (Vec<_>, _) = (all.iter().filter(is_allowed).collect(), Diagram::new(&rules).unwrap());
        assert_eq!(diagram.combinations(), allowed.len() as u128);
        for (slot, options) in diagram.possible().into_iter().enumerate() {
            let has = |option| allowed.iter().any(|look| usize::from(look[slot]) == option);
            assert_eq!(options, (0..sizes[slot]).map(has).collect::<Vec<_>>());
        }
        assert!(allowed.is_empty() || drawn(&rules, 8).iter().all(|look| is_allowed(&look)));
    }
}

#[test]
fn odds_hold_while_neighbours_differ() {
    let mut rules = slots(&[3, 2, 3]).and([rule(&[(&[(1, 1)], true), (&[(0, 0)], false)])]);
    (rules.slots[2].1[0].odds, rules.slots[2].1[2].odds) = (3.0, 0.0);
    let looks = drawn(&rules, 100);
    for (choice, share) in [((0, 0), 1.0 / 3.0), ((1, 1), 1.0 / 6.0), ((2, 0), 0.75), ((2, 2), 0.0f64)] {
        let count = looks.iter().filter(|look| look[choice.0] == choice.1).count() as f64;
        assert!((count - 1e4 * share).abs() <= 3.0 * (1e4 * share * (1.0 - share)).sqrt(), "{choice:?} {count}");
    }
    // By chance, a fifth of the pairs would be twins.
    let twins = (100..10_000).filter(|&at| looks[at] == looks[at - 100] || at % 100 > 0 && looks[at] == looks[at - 1]);
    assert!(twins.count() < 100);
}

#[test]
fn a_new_slot_changes_no_other_and_a_new_part_few_agents() {
    let before = drawn(&slots(&[5, 6, 8]), 30);
    assert!(drawn(&slots(&[5, 6, 8, 4]), 30).iter().zip(&before).all(|(new, old)| new[..3] == *old));
    let more = drawn(&slots(&[5, 6, 9]), 30);
    assert!(more.iter().zip(&before).all(|(new, old)| new[..2] == old[..2]));
    assert!(more.iter().zip(&before).filter(|(new, old)| new[2] != old[2] && new[2] != 8).count() < 10);
}

#[test]
fn a_clash_names_only_the_rules_that_it_needs() {
    let (skirt, woman, hat): (&[Choice], &[Choice], &[Choice]) = (&[(1, 0)], &[(0, 1)], &[(2, 0)]);
    let rules = slots(&[2, 2, 2]).and([
        rule(&[(skirt, false)]),
        rule(&[(skirt, true), (woman, false)]),
        rule(&[(hat, true), (woman, true)]),
        rule(&[(skirt, true), (woman, true)]),
    ]);
    assert_eq!(rules.clash(1).unwrap(), Some(vec![1, 3]));
    assert_eq!(Rules { rules: rules.rules[1..].into(), ..rules }.clash(0).unwrap(), None);
}
