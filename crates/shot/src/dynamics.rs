//! What hangs loose, ragdolls, the wind and gravity.

use std::ops::RangeInclusive;

use glam::Vec3;
use walla_base::{FrameRange, FrameRate, Keyed};
use walla_crowd::{Dials, Kind, LoosePlan, Magnet, Ragdoll, Styling};
use walla_scene::{Weather, Wind};

use crate::file::{LooseTable, MagnetTable, RagdollTable, ShotFile, WindTable};
use crate::resolver::Resolver;
use crate::shot::FURTHEST_FRAME;
use crate::values::{At, KeyedNumber, KeyedPoint, Maybe, OrTrue};

const HANDS: [&str; 2] = ["left_hand", "right_hand"];
/// The most nodes of one thing.
const NODES: usize = 2048;

/// A keyed number, kept to its range between its keys by whoever reads it.
type Dial<'a> = (&'a Maybe<KeyedNumber>, &'a str, RangeInclusive<f32>);

impl Resolver<'_> {
    fn dial(&mut self, (typed, key, range): Dial, usual: Keyed<f32>) -> Keyed<f32> {
        if typed.is_some() { self.changing(typed, key, range, 0.0) } else { usual }
    }

    /// A keyed vector that is no longer than some metres.
    fn vector(&mut self, typed: &Maybe<KeyedPoint>, key: &str, most: f32, usual: Vec3) -> Keyed<Vec3> {
        let keyed = self.moving(typed, usual);
        let is_mild = keyed.keys().iter().all(|own| own.1.length() <= most);
        let cause = format!("`{key}` must be no longer than {}", most / self.space.metres_per_unit as f32);
        typed.iter().for_each(|typed| _ = self.require(is_mild, &typed.span, &cause));
        keyed
    }

    /// The frame that each frame shows.
    pub fn retiming(&mut self, typed: &Maybe<KeyedNumber>) -> Option<Keyed<f32>> {
        typed.is_some().then(|| self.changing(typed, "time", -FURTHEST_FRAME as f32..=FURTHEST_FRAME as f32, 0.0))
    }

    pub fn weather(&mut self, file: &ShotFile, rate: FrameRate, frames: FrameRange) -> Weather {
        let (usual, table) = (Weather::calm(rate, frames), file.dynamics.clone().unwrap_or_default());
        Weather {
            winds: file.wind.iter().map(|table| self.wind(table)).collect(),
            gravity: self.vector(&table.gravity, "gravity", 100.0, usual.gravity.at(0.0)),
            preroll: self.number(&table.preroll, "preroll", 0..=10_000).unwrap_or(usual.preroll),
            is_looped: table.r#loop.unwrap_or(false),
            ..usual
        }
    }

    fn wind(&mut self, table: &WindTable) -> Wind {
        let velocity = self.vector(&table.velocity, "velocity", 60.0, Vec3::ZERO);
        let turbulence = self.reaching(&table.turbulence, "turbulence", [0.0, 30.0], 0.0);
        self.goes_with(&table.radius, "`radius` goes with `position`", table.position.is_some());
        let within =
            (self.moving(&table.position, Vec3::ZERO), self.reaching(&table.radius, "radius", [0.01, 1e4], 5.0));
        Wind {
            gusts: self.changing(&table.gusts, "gusts", 0.0..=1.0, 0.4),
            turbulence: if table.turbulence.is_some() { turbulence } else { velocity.map(|own| 0.2 * own.length()) },
            size: self.length(&table.size, "size", 0.1..=1e4).unwrap_or(10.0),
            within: table.position.is_some().then_some(within),
            velocity,
        }
    }

    /// A cast's entries, or a prop's.
    pub fn loose_plans(&mut self, tables: &[At<LooseTable>], is_of_prop: bool) -> Vec<LoosePlan> {
        tables.iter().filter_map(|table| self.loose(table, is_of_prop)).collect()
    }

    fn loose(&mut self, table: &At<LooseTable>, is_of_prop: bool) -> Option<LoosePlan> {
        let kinds = [Kind::Skirt, Kind::Cape, Kind::Hair, Kind::Tail, Kind::Flag, Kind::Flame];
        let keys = [&table.skirt, &table.cape, &table.hair, &table.tail, &table.flag, &table.flame];
        let given: Vec<_> =
            kinds.into_iter().zip(keys).filter_map(|(kind, names)| Some((kind, names.as_ref()?))).collect();
        let cause = "what is loose has one of `skirt`, `cape`, `hair`, `tail`, `flag` and `flame`";
        let (kind, names) = self.require(given.len() == 1, &table.span, cause).map(|()| given[0])?;
        self.require(kind.flies() || !is_of_prop, &names.span, "a prop can have only a `flag` or a `flame`")?;
        let typed = names.each().into_iter().map(|name| name.value).collect();
        let usual = LoosePlan::new(kind, typed, self.sources.place(&names.span));
        let (is_flame, has_mesh) = (kind == Kind::Flame, kind != Kind::Tail);
        self.goes_with(&table.style, "`style` goes with `flag`", kind == Kind::Flag);
        self.goes_with(&table.edge, "`edge` goes with `flag` or `flame`", kind.flies());
        self.goes_with(&table.from, "`from` goes with `skirt`, `cape` or `hair`", has_mesh && !kind.flies());
        [&table.chains, &table.joints]
            .into_iter()
            .for_each(|own| self.goes_with(own, "a `tail` has the body's own joints", has_mesh));
        [&table.flicker, &table.light]
            .into_iter()
            .for_each(|own| self.goes_with(own, "this goes with `flame`", is_flame));
        self.goes_with(&table.spin, "this goes with `flame`", is_flame);
        self.goes_with(&table.color, "this goes with `flame`", is_flame);
        let chains = self.number(&table.chains, "chains", if kind == Kind::Hair { 1 } else { 3 }..=64);
        let grid =
            [chains.unwrap_or(usual.grid[0]), self.number(&table.joints, "joints", 3..=64).unwrap_or(usual.grid[1])];
        self.require(
            grid[0] * grid[1] <= NODES,
            &table.span,
            format!("`chains` times `joints` must be at most {NODES}"),
        );
        let Dials { stiffness, damping, air, weight, style, flicker, .. } = usual.dials.clone();
        let dials = Dials {
            stiffness: self.dial((&table.stiffness, "stiffness", 0.0..=1.0), stiffness),
            damping: self.dial((&table.damping, "damping", 0.0..=1.0), damping),
            air: self.dial((&table.air, "air", 0.0..=1.0), air),
            weight: self.dial((&table.weight, "weight", -5.0..=5.0), weight),
            style: self.dial((&table.style, "style", 0.0..=1.0), style),
            flicker: self.dial((&table.flicker, "flicker", 0.0..=1.0), flicker),
            magnets: table.magnet.iter().filter_map(|own| self.magnet(own)).collect(),
        };
        Some(LoosePlan {
            grid,
            from: self.number(&table.from, "from", 0.0..=2.0),
            edge: self.axis(&table.edge).map(|axis| self.space.upright() * axis.vector()),
            clearance: self.length(&table.clearance, "clearance", 0.0..=0.2).unwrap_or(usual.clearance),
            dials,
            styling: self.styling(table, is_flame),
            time: self.retiming(&table.time),
            ..usual
        })
    }

    fn styling(&mut self, table: &LooseTable, is_flame: bool) -> Styling {
        let color = self.tint(&table.color);
        let color = color.unwrap_or(Vec3::new(1.0, 0.434, 0.117)) * f32::from(is_flame);
        Styling {
            amount: self.changing(&table.amount, "amount", 0.0..=3.0, 1.0),
            lift: self.changing(&table.lift, "lift", -90.0..=180.0, 0.0).map(f32::to_radians),
            twist: self.changing(&table.twist, "twist", -360.0..=360.0, 0.0).map(f32::to_radians),
            scale: self.changing(&table.scale, "scale", 0.05..=5.0, 1.0),
            spin: self.number(&table.spin, "spin", -20.0..=20.0).unwrap_or(f32::from(is_flame)),
            light: self.changing(&table.light, "light", 0.0..=1e4, 2.0).map(|light| color * light),
        }
    }

    fn magnet(&mut self, table: &At<MagnetTable>) -> Option<Magnet> {
        let is_carried = table.offset.is_some();
        self.require(is_carried != table.position.is_some(), &table.span, "a magnet has a `position` or an `offset`")?;
        Some(Magnet {
            position: self.moving(if is_carried { &table.offset } else { &table.position }, Vec3::ZERO),
            is_carried,
            strength: self.changing(&table.strength, "strength", -20.0..=20.0, 2.0),
            radius: self.reaching(&table.radius, "radius", [0.01, 1e4], 2.0),
        })
    }

    pub fn ragdoll(&mut self, typed: &Maybe<OrTrue<RagdollTable>>, rate: FrameRate) -> Option<Ragdoll> {
        let (table, usual) = (typed.as_ref()?.0.as_ref()?, Ragdoll::limp(rate));
        self.goes_with(&table.at, "`at` goes with `push`", table.push.is_some());
        self.goes_with(&table.grip, "`grip` goes with `hold`", table.hold.is_some());
        self.goes_with(&table.lie, "`lie` is for those who get up", table.get_up != Some(false));
        let hands =
            table.hold.iter().flat_map(At::each).filter_map(|own| self.one_of(&own, "hand", &HANDS.map(str::to_owned)));
        let (hands, is_partial): (Vec<_>, _) = (hands.collect(), table.limp.is_some());
        let push = table.push.as_ref().map(|typed| typed.with(KeyedPoint::Constant(typed.value.numbers())));
        let strength = if is_partial || table.balance.is_some() { Keyed::constant(0.8) } else { usual.strength };
        let lie = self.drawn(&table.lie, "lie", 0.0..=FURTHEST_FRAME, 1.0).or(usual.lie);
        Some(Ragdoll {
            strength: self.dial((&table.strength, "strength", 0.0..=1.0), strength),
            balance: self.changing(&table.balance, "balance", 0.0..=1.0, f32::from(is_partial)),
            limp: self.mentions(table.limp.as_ref()),
            push: self.vector(&push, "push", 50.0, Vec3::ZERO).at(0.0),
            at: table.at.as_ref().map(|part| self.mention(part)),
            hold: [0, 1].map(|side| hands.contains(&side)),
            grip: self.dial((&table.grip, "grip", 0.0..=100.0), usual.grip),
            lie: lie.filter(|_| table.get_up != Some(false)),
        })
    }
}
