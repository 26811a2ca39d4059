//! What a shot says about looks, with its files found. Its names are looked up once those have been read.

use std::collections::BTreeMap;
use std::path::Path;

use toml::Spanned;
use toml::de::{DeTable, DeValue};
use walla_base::{Place, Result, Spread};
use walla_crowd::Palette;

use crate::Source;
use crate::assets::resolve;
use crate::file::{CastTable, CastingTable, GroupTable, Named, RuleTable};
use crate::merge::{merge, parse};
use crate::resolver::Resolver;
use crate::sources::Sources;
use crate::values::{At, Names};

/// What messages call the text of the stock people's defaults.
pub const STOCK_CASTING: &str = "stock:people";
/// A cast with any of these bodies has those defaults.
const STOCK_PEOPLE: [&str; 2] = ["stock:people", "stock:elf"];
/// The option that leaves a slot empty.
pub const NONE: &str = "none";
/// Keys of an edit's `recast` that no slot or dial can be called.
const RESERVED: [&str; 3] = ["height", "toward", "blend"];
/// A look holds an option in 16 bits, and a dial in 16 bits of this range.
const MOST_DIAL: f64 = 3.0;

/// A name or a pattern, and where it was written.
pub type Mention = (String, Place);

/// Where some options of a slot come from.
#[derive(Clone, Debug)]
pub enum Entry {
    /// The slot is left empty.
    None,
    /// Meshes and morphs of the bodies themselves, and what they carry.
    Own(Mention),
    /// Meshes and morphs of a file, or the whole of it.
    File(Source),
}

/// A rule as it was written.
#[derive(Clone, Debug)]
pub struct RulePlan {
    /// A look that has all of these is forbidden, unless it has one of the next.
    pub all_of: Vec<Mention>,
    /// Empty for `never`.
    pub one_of: Vec<Mention>,
    /// If there are any, the rule forbids no look: it keeps these clips for those that have one of `one_of`.
    pub clips: Vec<Mention>,
    /// The colours of the looks that have all of `all_of`.
    pub palettes: Vec<(Palette, Place)>,
    /// Whether it is a `never`.
    pub is_ban: bool,
    /// Its first line.
    pub place: Place,
    /// That of its `then`, if that is another.
    pub rest: Option<Place>,
}

/// What a cast says about its looks.
#[derive(Clone, Debug, Default)]
pub struct WardrobePlan {
    /// In the order that they were written.
    pub slots: Vec<(Mention, Vec<Entry>)>,
    /// Patterns of morphs, and the weights that agents draw for them.
    pub dials: Vec<(Mention, Spread)>,
    /// Patterns of parts, and of those that each presses in under it.
    pub covers: Vec<(Mention, Vec<Mention>)>,
    /// Whether joints are blended as dual quaternions, unless that is left to the bodies' files.
    pub is_dual: Option<bool>,
    /// Later ones win.
    pub odds: Vec<(Mention, f32)>,
    /// Names for sets of bodies and parts.
    pub tags: Vec<(Mention, Vec<Mention>)>,
    /// Its rules.
    pub rules: Vec<RulePlan>,
    /// Bodies that are blended toward one another, and how far.
    pub blends: Vec<(Vec<Mention>, Spread)>,
    /// All that it says about its parts and its dials, whatever its layout and comments.
    pub digest: String,
}

impl WardrobePlan {
    /// Whether it changes the rig.
    pub fn dresses(&self) -> bool {
        !self.slots.is_empty() || !self.dials.is_empty() || !self.covers.is_empty() || self.is_dual.is_some()
    }
}

/// What a group, or an entry of its casting, asks of looks.
#[derive(Clone, Debug, Default)]
pub struct Demands {
    /// Patterns of the bodies that it draws from.
    pub bodies: Vec<Mention>,
    /// Each look has each of these.
    pub with: Vec<Mention>,
    /// No look has any of these.
    pub without: Vec<Mention>,
    /// In place of the cast's.
    pub odds: Vec<(Mention, f32)>,
    /// Its own colours.
    pub palettes: Vec<(Palette, Place)>,
}

/// Lays the stock's slots, rules and colours under each cast of stock people. `start` is where their text begins.
pub(crate) fn add_stock_casting<'a>(
    shot: &mut DeValue<'a>,
    (sources, start): (&'a Sources, usize),
    order: &mut SlotOrder,
) -> Result<()> {
    let DeValue::Table(shot) = shot else { return Ok(()) };
    let Some(DeValue::Table(casts)) = shot.get_mut("cast").map(Spanned::get_mut) else { return Ok(()) };
    for (name, cast) in casts.iter_mut() {
        let DeValue::Table(own) = cast.get_mut() else { continue };
        let listed = own
            .get("bodies")
            .map_or(&[][..], |all| all.get_ref().as_array().map_or(std::slice::from_ref(all), |all| all));
        let mut names = listed.iter().filter_map(|body| body.get_ref().as_str()?.split('#').next());
        if names.any(|name| STOCK_PEOPLE.contains(&name)) {
            let mut under: DeTable = parse(sources, sources.text(start), start)?;
            order.0.entry(name.get_ref().to_string()).or_default().splice(..0, SlotOrder::of(&under));
            merge(&mut under, std::mem::take(own));
            *own = under;
        }
    }
    Ok(())
}

/// A table's entries in the order that their files were merged in, and then as they were written.
fn as_written<'a, T>(table: &'a Named<T>, sources: &Sources) -> Vec<(&'a At<String>, &'a T)> {
    let mut all: Vec<_> = table.iter().collect();
    all.sort_by_key(|(name, _)| (sources.rank(&name.span), name.span.start));
    all
}

/// For each cast, its slots in the order that they were first written in.
#[derive(Default)]
pub(crate) struct SlotOrder(BTreeMap<String, Vec<String>>);

impl SlotOrder {
    fn of(cast: &DeTable) -> Vec<String> {
        let mut keys: Vec<_> = cast
            .get("slots")
            .and_then(|slots| slots.get_ref().as_table())
            .into_iter()
            .flat_map(DeTable::keys)
            .collect();
        keys.sort_by_key(|key| key.span().start);
        keys.into_iter().map(|key| key.get_ref().to_string()).collect()
    }

    /// Notes those of one file, before it is merged.
    pub fn note(&mut self, file: &DeTable) {
        for (name, cast) in file.get("cast").and_then(|casts| casts.get_ref().as_table()).into_iter().flatten() {
            self.0
                .entry(name.get_ref().to_string())
                .or_default()
                .extend(cast.get_ref().as_table().into_iter().flat_map(Self::of));
        }
    }
}

impl Resolver<'_> {
    pub fn wardrobe(&mut self, cast: &str, table: &CastTable) -> WardrobePlan {
        let mut plan = WardrobePlan { odds: self.look_odds(&table.odds), ..WardrobePlan::default() };
        let (mut slots, order) = (as_written(&table.slots, self.sources), self.slot_order.0.get(cast));
        slots.sort_by_key(|(name, _)| {
            order.and_then(|all| all.iter().position(|own| *own == name.value)).unwrap_or(usize::MAX)
        });
        for (name, listed) in slots {
            self.require(!listed.0.is_empty(), &name.span, "a slot needs a part, or \"none\"");
            self.require(
                !RESERVED.contains(&name.as_str()) && !name.contains('='),
                &name.span,
                "a slot cannot be called this",
            );
            let entries = listed.0.iter().flat_map(|typed| self.entries(typed)).collect();
            plan.slots.push((self.mention(name), entries));
        }
        for (name, typed) in as_written(&table.dials, self.sources) {
            let is_free = !RESERVED.contains(&name.as_str()) && name.value != "body" && !table.slots.contains_key(name);
            self.require(is_free, &name.span, "a dial cannot be called this");
            let spread = self.drawn(&Some(typed.clone()), name, -MOST_DIAL..=MOST_DIAL, 1.0);
            plan.dials.extend(spread.map(|spread| (self.mention(name), spread)));
        }
        let lists = |own: &Self, table| {
            as_written(table, own.sources)
                .into_iter()
                .map(|(name, all)| (own.mention(name), own.mentions(Some(all))))
                .collect()
        };
        (plan.covers, plan.tags) = (lists(self, &table.covers), lists(self, &table.tags));
        plan.rules = table.rule.iter().filter_map(|rule| self.look_rule(rule)).collect();
        // A shot's own colours for a material replace all of the stock's.
        let is_own = |name: &At<String>| self.sources.place(&name.span).file != STOCK_CASTING;
        let is_recolored = |material: &String| table.colors.keys().any(|name| name.value == *material && is_own(name));
        for rule in plan.rules.iter_mut().filter(|rule| rule.place.file == STOCK_CASTING) {
            rule.palettes.retain(|(palette, _)| !is_recolored(&palette.material));
        }
        for blend in &table.blend {
            let amount = self.drawn(&blend.amount, "amount", 0.0..=1.0, 1.0).unwrap_or(Spread { low: 0.0, high: 0.5 });
            let all = blend.bodies.clone().unwrap_or_else(|| blend.with(Names::One("*".to_owned())));
            plan.blends.push((self.mentions(Some(&all)), amount));
        }
        if let Some(method) = &table.skinning {
            plan.is_dual = Some(method.value == "dual_quaternion");
            let cause = "`skinning` is \"linear\" or \"dual_quaternion\"";
            self.require(plan.is_dual == Some(true) || method.value == "linear", &method.span, cause);
        }
        let entry = |entry: &Entry| match entry {
            Entry::None => NONE.to_owned(),
            Entry::Own(own) => own.0.clone(),
            Entry::File(source) => source.asset.label(),
        };
        let slots: Vec<_> =
            plan.slots.iter().map(|(name, all)| (&name.0, all.iter().map(entry).collect::<Vec<_>>())).collect();
        let dials: Vec<_> = plan.dials.iter().map(|(name, spread)| (&name.0, spread.low, spread.high)).collect();
        plan.digest = serde_json::to_string(&(slots, dials, &table.covers, plan.is_dual)).unwrap_or_default();
        plan
    }

    fn entries(&mut self, typed: &At<String>) -> Vec<Entry> {
        let format = walla_formats::format_of(Path::new(&typed.value));
        let is_file = ["bvh", "fbx", "glb", "gltf", "obj", "usd"].contains(&format.as_str());
        match typed.as_str() {
            NONE => vec![Entry::None],
            name if !is_file && !name.contains(['#', '/', '\\']) && !name.starts_with("stock:") => {
                vec![Entry::Own(self.mention(typed))]
            }
            _ => self.diagnostics.keep(resolve(self.sources, typed)).into_iter().flatten().map(Entry::File).collect(),
        }
    }

    fn look_odds(&mut self, table: &Named<At<f32>>) -> Vec<(Mention, f32)> {
        let mut all = Vec::new();
        for (name, odds) in as_written(table, self.sources) {
            all.extend(self.number(&Some(odds.clone()), name, 0.0..=1e9).map(|odds| (self.mention(name), odds)));
        }
        // A plain name wins over a pattern, wherever it stands.
        all.sort_by_key(|((name, place), _)| (place.file != STOCK_CASTING, !name.contains(['*', '?'])));
        all
    }

    fn look_rule(&mut self, table: &At<RuleTable>) -> Option<RulePlan> {
        let RuleTable { r#if: condition, then, colors, never, clips, only } = &table.value;
        let is_whole = match [condition, then, never, clips, only].map(Option::is_some) {
            [true, has_then, false, false, false] => has_then || !colors.is_empty(),
            [false, false, true, false, false] | [false, false, false, true, true] => colors.is_empty(),
            _ => false,
        };
        self.require(
            is_whole,
            &table.span,
            "a rule has `if` with `then` or `colors`, or `never`, or `clips` with `only`",
        )?;
        for list in [condition, then, never, clips, only].into_iter().flatten() {
            self.require(!list.each().is_empty(), &list.span, "this list has no names")?;
        }
        let place = self.sources.place(&condition.as_ref().or(never.as_ref()).or(clips.as_ref())?.span);
        let line = |place: &Place| place.excerpt.as_ref().map(|excerpt| excerpt.line);
        Some(RulePlan {
            palettes: colors.iter().map(|(material, colors)| self.palette(material, colors)).collect(),
            is_ban: never.is_some(),
            rest: then.as_ref().map(|own| self.sources.place(&own.span)).filter(|own| line(own) != line(&place)),
            all_of: self.mentions(condition.as_ref().or(never.as_ref())),
            one_of: self.mentions(then.as_ref().or(only.as_ref())),
            clips: self.mentions(clips.as_ref()),
            place,
        })
    }

    /// What a group asks, then what each entry of its casting does.
    pub fn demands(&mut self, table: &GroupTable) -> (Demands, Vec<Demands>) {
        let (with, without) = (self.mentions(table.with.as_ref()), self.mentions(table.without.as_ref()));
        let own = Demands { with, without, odds: self.look_odds(&table.odds), ..Demands::default() };
        let case = |case: &At<CastingTable>| Demands {
            bodies: case.bodies.iter().map(|name| self.mention(name)).collect(),
            with: self.mentions(case.value.with.as_ref()),
            without: self.mentions(case.without.as_ref()),
            odds: Vec::new(),
            palettes: case.colors.iter().map(|(material, colors)| self.palette(material, colors)).collect(),
        };
        (own, table.casting.iter().map(case).collect())
    }
}

/// A group without what only dressing sees.
pub(crate) fn as_simulated(group: &At<GroupTable>) -> GroupTable {
    let mut own = GroupTable { with: None, without: None, odds: Named::new(), ..group.value.clone() };
    for case in &mut own.casting {
        (case.value.with, case.value.without, case.value.colors) = (None, None, Named::new());
    }
    own
}
