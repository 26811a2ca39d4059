//! Looks up the names in a cast's odds, tags and rules, and in what its groups ask.

use walla_base::{Diagnostic, Diagnostics, Place, Result, Severity, matches, unknown_name};
use walla_crowd::Palette;
use walla_rig::casting::{Call, Candidate, Case, Choice, Diagram, Rule, Rules, Test};
use walla_shot::{CastPlan, Casting, Demands, Mention, NONE, RulePlan, STOCK_CASTING};

use super::wardrobe::Inventory;

fn is_stock(place: &Place) -> bool {
    place.file == STOCK_CASTING
}

/// A cast's names, and its rules in their terms.
pub(crate) struct Rulebook<'a> {
    plan: &'a CastPlan,
    pub inventory: Inventory,
    pub rules: Rules,
    /// The looks that some clips are kept for, and the patterns of those clips.
    pub limits: Vec<(Test, &'a [Mention])>,
    /// The colours that its rules give.
    pub palettes: Vec<Palette>,
}

impl<'a> Rulebook<'a> {
    pub fn new(plan: &'a CastPlan, inventory: Inventory, diagnostics: &mut Diagnostics) -> Result<Self> {
        let even = |names: &[String]| names.iter().map(|name| Candidate { name: name.clone(), odds: 1.0 }).collect();
        let slots = inventory.wardrobe.slots.iter().map(|(name, options)| (name.clone(), even(options)));
        let slots = std::iter::once(("body".to_owned(), even(&inventory.bodies))).chain(slots).collect();
        let mut book = Self {
            plan,
            inventory,
            rules: Rules { slots, rules: Vec::new() },
            limits: Vec::new(),
            palettes: Vec::new(),
        };
        book.check_tags(diagnostics);
        book.rules = book.with_odds(&plan.wardrobe.odds, diagnostics);
        let mut rules = Vec::new();
        for rule in &plan.wardrobe.rules {
            let one_of = book.any_of(&rule.one_of, diagnostics);
            if !rule.clips.is_empty() {
                book.limits.push((Test { any_of: one_of, has: true }, &rule.clips));
                continue;
            }
            let mut tests = book.conditions(rule, diagnostics);
            book.check_palettes(&rule.palettes, diagnostics);
            book.palettes
                .extend(rule.palettes.iter().map(|(palette, _)| Palette { tests: tests.clone(), ..palette.clone() }));
            tests.extend((!one_of.is_empty()).then_some(Test { any_of: one_of, has: false }));
            rules.extend((rule.is_ban || !rule.one_of.is_empty()).then(|| Rule {
                tests,
                place: rule.place.clone(),
                rest: rule.rest.clone(),
            }));
        }
        if let Some((_, clips)) = book.limits.get(Call::MOST_LIMITS) {
            let error = Diagnostic::error(format!("a cast has at most {} rules with `clips`", Call::MOST_LIMITS));
            diagnostics
                .push(error.at(clips[0].1.clone()).hint("list the clips that are for the same looks in one rule"));
        }
        diagnostics.stop_on_errors()?;
        book.check(&rules, diagnostics)?;
        book.rules.rules = book.misfits().into_iter().chain(rules).collect();
        diagnostics.stop_on_errors()?;
        match book.rules.clash(0)? {
            Some(clash) => {
                Err(book.rules.blame(format!("these rules leave the cast {:?} no look", plan.name), &clash).into())
            }
            None => Ok(book),
        }
    }

    fn check_tags(&self, diagnostics: &mut Diagnostics) {
        for ((name, place), members) in self.plan.wardrobe.tags.iter().filter(|tag| !is_stock(&tag.0.1)) {
            self.any_of(members, diagnostics);
            let is_taken = self.find(name, &mut vec![name]).is_some() && members.iter().all(|member| member.0 != *name);
            let error = Diagnostic::error(format!("the cast already has something called {name:?}")).at(place.clone());
            diagnostics
                .extend(is_taken.then(|| error.hint("give the tag another name, or list that among its members")));
        }
    }

    /// The tests of a rule's `if` or its `never`. A look has one thing in each slot, so those of an `if` are alternatives.
    fn conditions(&self, rule: &RulePlan, diagnostics: &mut Diagnostics) -> Vec<Test> {
        let mut tests: Vec<Test> = Vec::new();
        for any_of in rule.all_of.iter().map(|name| self.named(name, diagnostics)).collect::<Vec<_>>() {
            let is_rival = |known: &&mut Test| {
                let mut pairs = known.any_of.iter().flat_map(|own| any_of.iter().map(move |new| (own, new)));
                !any_of.is_empty()
                    && !known.any_of.is_empty()
                    && pairs.all(|(own, new)| own.0 == new.0 && own.1 != new.1)
            };
            match tests.iter_mut().find(is_rival) {
                Some(rival) if !rule.is_ban => rival.any_of.extend(any_of),
                rival => {
                    let warning = Diagnostic::warning("no look could have all of these anyway: two are in one slot");
                    let warning =
                        warning.at(rule.place.clone()).hint("to forbid each of them, give each a rule of its own");
                    diagnostics.extend((rival.is_some() && !is_stock(&rule.place)).then_some(warning));
                    tests.push(Test { any_of, has: true });
                }
            }
        }
        tests
    }

    /// Reports rules that rule a body or a part out between them, which is hardly what any of them was for.
    fn check(&self, rules: &[Rule], diagnostics: &mut Diagnostics) -> Result<()> {
        let all = self.rules.and(rules.iter().filter(|rule| rule.tests.len() > 1).cloned());
        let possible = Diagram::new(&all)?.possible();
        if possible[0].iter().all(|possible| !possible) || rules.iter().all(|rule| is_stock(&rule.place)) {
            return Ok(());
        }
        let mut told = Vec::new();
        for (slot, option) in self.choices().filter(|&(slot, option)| !possible[slot][option]) {
            let forced = std::iter::once(Rule::demand(vec![(slot, option)], Place::default()));
            let forced = Rules { rules: forced.chain(all.rules.iter().cloned()).collect(), slots: all.slots.clone() };
            let Some(clash) = forced.clash(1)?.filter(|clash| !told.contains(clash)) else { continue };
            let (own, name) = (
                clash.iter().filter(|&&at| !is_stock(&forced.rules[at].place)).count(),
                &all.slots[slot].1[option].name,
            );
            let name = if name == NONE { format!("{}={NONE}", all.slots[slot].0) } else { name.clone() };
            let (severity, cause) = match clash.len() {
                _ if own == 0 => continue,
                1 => (Severity::Warning, format!("with this rule, no look can have {name}")),
                _ if own < clash.len() => {
                    (Severity::Warning, format!("with this rule and the stock's, no look can have {name}"))
                }
                _ => (Severity::Error, format!("these rules contradict each other: no look can have {name}")),
            };
            diagnostics.push(Diagnostic { severity, ..forced.blame(cause, &clash) });
            told.push(clash);
        }
        Ok(())
    }

    /// A rule against each part on the bodies that it does not fit.
    fn misfits(&self) -> Vec<Rule> {
        let mut all = Vec::new();
        for (slot, (fits, plan)) in self.inventory.fits.iter().zip(&self.plan.wardrobe.slots).enumerate() {
            for body in 0..self.inventory.bodies.len() {
                let parts: Vec<_> =
                    (0..fits.len()).filter(|&option| !fits[option][body]).map(|option| (slot + 1, option)).collect();
                let tests = [vec![(0, body)], parts.clone()].map(|any_of| Test { any_of, has: true }).into();
                all.extend((!parts.is_empty()).then(|| Rule::new(tests, plan.0.1.clone())));
            }
        }
        all
    }

    fn choices(&self) -> impl Iterator<Item = Choice> {
        self.rules.slots.iter().enumerate().flat_map(|(slot, own)| (0..own.1.len()).map(move |option| (slot, option)))
    }

    /// All that a name stands for, unless it is unknown. A tag is known even if the cast has nothing that it names.
    /// The tags that are `opened` are not looked into again.
    fn find<'b>(&'b self, name: &'b str, opened: &mut Vec<&'b str>) -> Option<Vec<Choice>> {
        let stands_for = |&(slot, option): &Choice| {
            let (own, part) = (&self.rules.slots[slot].0, &self.rules.slots[slot].1[option].name);
            match name.split_once('=') {
                Some((in_slot, wanted)) if matches(in_slot.trim(), own) => matches(wanted.trim(), part),
                _ if slot > 0 && part == NONE => name == NONE,
                _ => matches(name, part) || slot > 0 && name == own,
            }
        };
        let mut all: Vec<_> = self.choices().filter(stands_for).collect();
        let tag = self.plan.wardrobe.tags.iter().find(|tag| tag.0.0 == name && !opened.contains(&name));
        opened.push(name);
        all.extend(tag.iter().flat_map(|tag| &tag.1).flat_map(|member| self.find(&member.0, opened)).flatten());
        all.sort_unstable();
        all.dedup();
        (tag.is_some() || !all.is_empty()).then_some(all)
    }

    /// What the stock names and a cast lacks is idle.
    fn named(&self, (name, place): &Mention, diagnostics: &mut Diagnostics) -> Vec<Choice> {
        let found = self.find(name, &mut Vec::new());
        if found.is_none() && !is_stock(place) {
            let parts = self.rules.slots.iter().flat_map(|slot| &slot.1).map(|option| option.name.as_str());
            let slots = self.rules.slots[1..].iter().map(|slot| slot.0.as_str());
            let known = parts.chain(slots).chain(self.plan.wardrobe.tags.iter().map(|tag| tag.0.0.as_str()));
            let known: std::collections::BTreeSet<_> = known.collect();
            let (cause, holder) =
                (format!("no body, part, slot or tag is called {name:?}"), format!("the cast {:?}", self.plan.name));
            diagnostics.push(unknown_name(cause, name, &holder, known).at(place.clone()));
        }
        found.unwrap_or_default()
    }

    fn any_of(&self, names: &[Mention], diagnostics: &mut Diagnostics) -> Vec<Choice> {
        names.iter().flat_map(|name| self.named(name, diagnostics)).collect()
    }

    /// The bodies that some patterns or tags name.
    pub fn bodies(&self, names: &[Mention], diagnostics: &mut Diagnostics) -> Vec<Choice> {
        let of = |(name, place): &Mention| {
            let own: Vec<_> =
                self.find(name, &mut Vec::new()).into_iter().flatten().filter(|choice| choice.0 == 0).collect();
            if own.is_empty() && !is_stock(place) {
                let (known, holder) =
                    (self.inventory.bodies.iter().map(String::as_str), format!("the cast {:?}", self.plan.name));
                diagnostics
                    .push(unknown_name(format!("no body is called {name:?}"), name, &holder, known).at(place.clone()));
            }
            own
        };
        names.iter().flat_map(of).collect()
    }

    fn with_odds(&self, odds: &[(Mention, f32)], diagnostics: &mut Diagnostics) -> Rules {
        let mut rules = self.rules.clone();
        for (name, odds) in odds {
            self.named(name, diagnostics)
                .into_iter()
                .for_each(|(slot, option)| rules.slots[slot].1[option].odds = *odds);
        }
        rules
    }

    fn demanded(&self, demands: &Demands, diagnostics: &mut Diagnostics) -> Vec<Rule> {
        let mut rule =
            |name: &Mention, has| Rule::new(vec![Test { any_of: self.named(name, diagnostics), has }], name.1.clone());
        let with = demands.with.iter().map(|name| (name, false));
        with.chain(demands.without.iter().map(|name| (name, true))).map(|(name, has)| rule(name, has)).collect()
    }

    /// What a group asks of this cast.
    pub fn call(&self, casting: &Casting, diagnostics: &mut Diagnostics) -> Call {
        let rules =
            self.with_odds(&casting.demands.odds, diagnostics).and(self.demanded(&casting.demands, diagnostics));
        let case = |own: &Demands| Case {
            bodies: own
                .bodies
                .first()
                .map(|first| Rule::demand(self.bodies(&own.bodies, diagnostics), first.1.clone())),
            rules: self.demanded(own, diagnostics),
        };
        let cases = casting.cases.iter().map(case).collect();
        Call { rules, cases, limits: self.limits.iter().map(|limit| limit.0.clone()).collect() }
    }

    /// Warns of colours for materials that the cast lacks. It is no error, so that `--with` can give it other bodies.
    pub fn check_palettes(&self, palettes: &[(Palette, Place)], diagnostics: &mut Diagnostics) {
        let (known, holder) = (&self.inventory.materials, format!("the cast {:?}", self.plan.name));
        for (own, place) in palettes.iter().filter(|(own, place)| !known.contains(&own.material) && !is_stock(place)) {
            let cause = format!("no body has a material called {:?}", own.material);
            let warning = unknown_name(cause, &own.material, &holder, known.iter().map(String::as_str));
            diagnostics.push(Diagnostic { severity: Severity::Warning, ..warning.at(place.clone()) });
        }
    }
}
