//! A file's objects, the connections between them, and the sections around those.

use std::collections::BTreeMap;

use walla_base::{Axis, Space};

use super::records::{CREATION_TIME, FILE_ID, Record, VERSION, double, record, text, time, whole};

pub const TICKS_PER_SECOND: f64 = 46_186_158_000.0;
/// The rates that FBX numbers. Any other is mode 14.
const TIME_MODES: [(f64, i32); 12] = [
    (120.0, 1),
    (100.0, 2),
    (60.0, 3),
    (50.0, 4),
    (48.0, 5),
    (30.0, 6),
    (30_000.0 / 1001.0, 9),
    (25.0, 10),
    (24.0, 11),
    (24_000.0 / 1001.0, 13),
    (96.0, 15),
    (60_000.0 / 1001.0, 17),
];

/// An object's number.
pub type Id = i64;
/// What holds the topmost models.
pub const WORLD: Id = 0;

#[derive(Default)]
pub struct Scene {
    objects: Vec<Record>,
    connections: Vec<Record>,
}

impl Scene {
    /// Adds an object, given as a record with no values yet. Its class goes with its name.
    pub fn add(&mut self, object: Record, name: &str, [class, kind]: [&str; 2]) -> Id {
        let (id, name) = (1_000_000 + self.objects.len() as Id, name.replace(['\0', '\u{1}'], "_"));
        self.objects.push(Record {
            fields: vec![id.into(), format!("{name}\0\u{1}{class}").as_str().into(), kind.into()],
            ..object
        });
        id
    }

    pub fn connect(&mut self, child: Id, parent: Id) {
        self.connections.push(record!("C", "OO", child, parent));
    }

    pub fn drive(&mut self, source: Id, target: Id, property: &str) {
        self.connections.push(record!("C", "OP", source, target, property));
    }

    /// The file's records. `span` is the take's first and last times.
    pub fn finish(self, space: Space, fps: f64, (take, [start, stop]): (&str, [i64; 2])) -> Vec<Record> {
        let creator = concat!("Walla ", env!("CARGO_PKG_VERSION"));
        let stamp = [
            ("Version", 1000),
            ("Year", 1970),
            ("Month", 1),
            ("Day", 1),
            ("Hour", 10),
            ("Minute", 0),
            ("Second", 0),
            ("Millisecond", 0),
        ];
        let header = record!("FBXHeaderExtension").with([
            record!("FBXHeaderVersion", 1003),
            record!("FBXVersion", VERSION),
            record!("EncryptionType", 0),
            record!("CreationTimeStamp").with(stamp.map(|(name, value)| record!(name, value))),
            record!("Creator", creator),
        ]);
        let axes = ["CoordAxis", "UpAxis", "FrontAxis"].into_iter().enumerate().flat_map(|(row, name)| {
            let axis = Axis::nearest(space.upright().row(row)) as i32;
            [whole(name, "int", axis % 3), whole(&format!("{name}Sign"), "int", if axis < 3 { 1 } else { -1 })]
        });
        let mode = TIME_MODES.iter().find(|mode| (mode.0 / fps - 1.0).abs() < 1e-5).map_or(14, |mode| mode.1);
        let settings = record!("GlobalSettings").with([record!("Version", 1000)]).having(axes.chain([
            double("UnitScaleFactor", 100.0 * space.metres_per_unit),
            double("OriginalUnitScaleFactor", 100.0 * space.metres_per_unit),
            whole("TimeMode", "enum", mode),
            time("TimeSpanStart", start),
            time("TimeSpanStop", stop),
            double("CustomFrameRate", fps),
        ]));
        let document = record!("Document", 1 as Id, "Scene", "Scene")
            .having([text("ActiveAnimStackName", take)])
            .with([record!("RootNode", WORLD)]);
        let mut counts = BTreeMap::from([("GlobalSettings", 1)]);
        self.objects.iter().for_each(|object| *counts.entry(object.name).or_default() += 1);
        let kinds = counts.iter().map(|(&kind, &count)| record!("ObjectType", kind).with([record!("Count", count)]));
        let span = [
            record!("FileName", format!("{take}.tak").as_str()),
            record!("LocalTime", start, stop),
            record!("ReferenceTime", start, stop),
        ];
        vec![
            header,
            record!("FileId", &FILE_ID[..]),
            record!("CreationTime", CREATION_TIME),
            record!("Creator", creator),
            settings,
            record!("Documents").with([record!("Count", 1), document]),
            record!("References"),
            record!("Definitions")
                .with([record!("Version", 100), record!("Count", counts.values().sum::<i32>())])
                .with(kinds),
            record!("Objects").with(self.objects),
            record!("Connections").with(self.connections),
            record!("Takes").with([record!("Current", take), record!("Take", take).with(span)]),
        ]
    }
}
