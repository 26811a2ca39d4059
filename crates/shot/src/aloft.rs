//! Groups that ride, are attached or fly.

use glam::Vec3;
use walla_base::Spread;
use walla_sim::{Aloft, Attachment, Flight, GroupDirection, Odds, Pool};

use crate::file::{AttachTable, FlyTable, GroupTable};
use crate::resolver::Resolver;
use crate::values::{At, Choice, Maybe};

impl Resolver<'_> {
    /// How a group is borne, if it says. `earlier` are the groups before it.
    pub fn aloft(&mut self, table: &At<GroupTable>, earlier: &[GroupDirection]) -> Option<Aloft> {
        let ways = [table.ride.is_some(), table.attach.is_some(), table.fly.is_some()];
        let count = ways.into_iter().filter(|&given| given).count();
        self.require(count <= 1, &table.span, "a group has only one of `ride`, `attach` and `fly`")?;
        let cause = |key: &str| format!("a group that rides, is attached or flies has no `{key}`");
        self.goes_with(&table.place, &cause("place"), count == 0);
        self.goes_with(&table.emit, &cause("emit"), count == 0);
        self.goes_with(&table.on, &cause("on"), count == 0);
        self.goes_with(&table.cue.first().cloned(), &cause("cue"), count == 0);
        self.require(count == 0 || table.facing.is_none(), &table.span, cause("facing"));
        // A rider who is thrown is on foot from then on.
        let walks = table.attach.is_none() && table.fly.is_none();
        let cause = |key: &str| format!("a group that is attached or flies has no `{key}`");
        self.goes_with(&table.turning_radius, &cause("turning_radius"), walks);
        self.require(walks || table.escape.is_none(), &table.span, cause("escape"));
        match (&table.ride, &table.attach, &table.fly) {
            (Some(mounts), ..) => Some(Aloft::Ride(self.carriers(mounts, earlier)?, self.sources.place(&mounts.span))),
            (_, Some(typed), _) => self.attachment(typed, earlier).map(Aloft::Attach),
            (.., Some(typed)) => self.flight(typed).map(Aloft::Fly),
            _ => None,
        }
    }

    fn carriers(&mut self, name: &At<String>, earlier: &[GroupDirection]) -> Option<usize> {
        self.one_of(name, "earlier group", &earlier.iter().map(|group| group.name.clone()).collect::<Vec<_>>())
    }

    fn cycles(&mut self, typed: &Maybe<Choice>, rate: Spread) -> Option<Pool> {
        let (place, names) = (self.sources.place(&typed.as_ref()?.span), self.choice(typed.as_ref()?)?);
        let phase = Spread { low: 0.0, high: 1.0 };
        Some(Pool { names, place, clips: Odds(Vec::new()), mirrored: 0.0, rate, phase, looped: true })
    }

    fn attachment(&mut self, table: &At<AttachTable>, earlier: &[GroupDirection]) -> Option<Attachment> {
        self.require(table.to.is_some(), &table.span, "`attach` needs the group that it is `to`")?;
        let on_foot = table.on_foot.as_ref().is_some_and(|typed| typed.value);
        self.goes_with(&table.clip, "someone `on_foot` chooses their own clips", !on_foot);
        let joint = table.joint.as_ref().map_or(("hips", &table.span), |joint| (joint.as_str(), &joint.span));
        Some(Attachment {
            joint: joint.0.to_owned(),
            place: self.sources.place(joint.1),
            offset: table.offset.as_ref().map_or(Vec3::ZERO, |typed| self.point(typed.value, &typed.span)),
            heading: self.drawn(&table.heading, "heading", -360.0..=360.0, 1.0).unwrap_or(Spread::exactly(0.0)),
            on_foot,
            clips: self.cycles(&table.clip, Spread { low: 0.9, high: 1.1 }),
            carriers: self.carriers(table.to.as_ref()?, earlier)?,
        })
    }

    fn flight(&mut self, table: &At<FlyTable>) -> Option<Flight> {
        self.require(table.path.is_some(), &table.span, "`fly` needs its `path`")?;
        let speed = self.drawn(&table.speed, "speed", 0.0..=500.0, self.space.metres_per_unit);
        let rate = self.drawn(&table.rate, "rate", 0.05..=20.0, 1.0).unwrap_or(Spread { low: 0.9, high: 1.1 });
        Some(Flight {
            width: self.length(&table.width, "width", 0.0..=5000.0),
            length: self.length(&table.length, "length", 0.0..=20_000.0),
            speed: speed.unwrap_or(Spread { low: 8.0, high: 9.0 }),
            clips: self.cycles(&table.clip, rate),
            rate,
            path: self.path(table.path.as_ref()?)?,
        })
    }
}
