//! C3D from each kind of machine, and TRC as each kind of editor saves it.

use std::path::Path;

use glam::Vec3;
use walla_base::{Diagnostics, Result};
use walla_formats::{MarkerFile, MarkerHeader};

use crate::{assert_near, read, saved_otherwise};

fn whole(path: &Path, diagnostics: &mut Diagnostics) -> Result<(MarkerHeader, Vec<Vec3>)> {
    let file = MarkerFile::open(path, diagnostics)?;
    file.read(0..file.header.frames).map(|points| (file.header, points))
}

fn markers(name: &str, bytes: &[u8]) -> Result<(MarkerHeader, Vec<Vec3>)> {
    read(whole, &[(name, bytes)]).0
}

fn point(frame: usize, at: usize) -> Vec3 {
    Vec3::new(at as f32 + 1.0, (frame % 1000) as f32 * 0.5, -2.5 * (frame / 1000) as f32)
}

/// A C3D file, laid out here from its specification.
struct C3d {
    processor: u8,
    is_whole: bool,
    labels: Vec<String>,
    frames: usize,
    parameters: Vec<u8>,
}

impl C3d {
    fn new(processor: u8, is_whole: bool, labels: Vec<String>, frames: usize) -> Self {
        let mut own = Self { processor, is_whole, labels, frames, parameters: vec![1, 0x50, 0, processor] };
        ["POINT", "TRIAL", "SUBJECTS", "TIMECODE"]
            .into_iter()
            .zip(1..)
            .for_each(|(name, id): (_, i8)| own.entry(-id, name, &[]));
        for (some, name) in own.labels.clone().chunks(255).zip(["LABELS", "LABELS2"]) {
            own.texts(1, name, some);
        }
        own.texts(1, "UNITS", &["cm"]);
        own
    }

    fn word(&self, value: i32) -> Vec<u8> {
        if self.processor == 86 { (value as u16).to_be_bytes() } else { (value as u16).to_le_bytes() }.into()
    }

    fn real(&self, value: f32) -> Vec<u8> {
        let vax = (4.0 * value).to_bits().rotate_left(16);
        [value.to_le_bytes(), vax.to_le_bytes(), value.to_be_bytes()][usize::from(self.processor - 84)].into()
    }

    fn entry(&mut self, group: i8, name: &str, body: &[u8]) {
        let link = self.word(body.len() as i32 + 3);
        self.parameters.extend([&[name.len() as u8, group as u8], name.as_bytes(), &link, body, &[0]].concat());
    }

    fn texts(&mut self, group: i8, name: &str, all: &[impl AsRef<str>]) {
        let padded = all.iter().flat_map(|own| format!("{:16}", own.as_ref()).into_bytes());
        self.entry(group, name, &[255, 2, 16, all.len() as u8].into_iter().chain(padded).collect::<Vec<_>>());
    }

    fn words(&mut self, group: i8, name: &str, all: &[i32]) {
        self.entry(
            group,
            name,
            &[2, 1, all.len() as u8].into_iter().chain(all.iter().flat_map(|&own| self.word(own))).collect::<Vec<_>>(),
        );
    }

    /// Three analog samples follow each frame's points, and the first point is not seen on the second frame.
    fn bytes(&self, last: i32) -> Vec<u8> {
        let (blocks, scale) = (self.parameters.len() / 512 + 1, if self.is_whole { 0.5 } else { -0.5 });
        let words = |all: &[i32]| all.iter().flat_map(|&own| self.word(own)).collect::<Vec<_>>();
        let mut all = [
            vec![2, 0x50],
            words(&[self.labels.len() as i32, 3, 1, last, 0]),
            self.real(scale),
            words(&[2 + blocks as i32, 1]),
            self.real(120.0),
        ]
        .concat();
        all.resize(512, 0);
        all.extend(&self.parameters);
        all.resize(512 * (1 + blocks), 0);
        for frame in 0..self.frames {
            let points = (0..self.labels.len())
                .flat_map(|at| point(frame, at).extend(if (frame, at) == (1, 0) { -1.0 } else { 2.0 }).to_array());
            all.extend(
                points
                    .chain([7.0; 3])
                    .flat_map(|own| if self.is_whole { self.word((own / scale) as i32) } else { self.real(own) }),
            );
        }
        all
    }
}

fn names(all: &str) -> Vec<String> {
    all.split(' ').map(str::to_owned).collect()
}

#[test]
fn c3d_is_alike_from_intel_dec_and_mips_in_floats_and_in_whole_numbers() {
    for (processor, is_whole) in [84, 85, 86].into_iter().flat_map(|own| [(own, false), (own, true)]) {
        let (header, points) = markers("take.C3D", &C3d::new(processor, is_whole, names("a b"), 3).bytes(3)).unwrap();
        assert_eq!((header.rate.fps(), header.metres_per_unit, header.analog_channels), (120.0, Some(0.01), 3));
        assert!(points[2].is_nan());
        assert_near(&[points[1], points[3], points[4]], &[point(0, 1), point(1, 1), point(2, 0)]);
    }
}

#[test]
fn c3d_has_every_frame_past_65535_however_that_is_said() {
    for way in 0..5 {
        let mut file = C3d::new(84, true, names("a"), 70_000);
        match way {
            0 => [("ACTUAL_START_FIELD", [1, 0]), ("ACTUAL_END_FIELD", [4464, 1])]
                .iter()
                .for_each(|own| file.words(2, own.0, &own.1)),
            1 | 2 => file.entry(1, ["FRAMES", "LONG_FRAMES"][way - 1], &[vec![4, 0], file.real(70_000.0)].concat()),
            _ => {}
        }
        let (header, points) = markers("long.c3d", &file.bytes(if way == 4 { 70_000 } else { 65_535 })).unwrap();
        assert_eq!((header.frames, points[69_999]), (70_000, point(69_999, 0)), "{way}");
    }
}

#[test]
fn c3d_has_every_label_past_255_and_only_markers_as_markers() {
    let labels: Vec<_> =
        names("Ann:LKneeAngles Ann:Thrust").into_iter().chain((2..300).map(|at| format!("Ann:M{at}"))).collect();
    let mut file = C3d::new(84, false, labels.clone(), 1);
    file.texts(1, "FORCES", &["Thrust"]);
    file.texts(3, "LABEL_PREFIXES", &["Ann:"]);
    file.words(4, "TIMECODES", &[10, 1, 2, 3]);
    file.texts(4, "STANDARD", &["PAL"]);
    let (header, points) = markers("wide.c3d", &file.bytes(1)).unwrap();
    assert_eq!((&header.others[..], &header.labels[..]), labels.split_at(2));
    assert_eq!((header.prefixes, points[0], points[297]), (names("Ann:"), point(0, 2), point(0, 299)));
    assert_eq!(header.start.map(|own| (own.to_string(), own.counting.rate.fps())), Some(("10:01:02:03".into(), 25.0)));
}

#[test]
fn c3d_that_is_cut_short_or_damaged_anywhere_is_an_error_and_no_panic() {
    let bytes = C3d::new(84, false, names("a b"), 4).bytes(4);
    for length in (0..bytes.len()).step_by(37) {
        let error = markers("short.c3d", &bytes[..length]).unwrap_err().to_string();
        assert!(error.contains("short.c3d") && ["cut short", "empty"].iter().any(|own| error.contains(own)), "{error}");
    }
    for at in (0..24).chain(512..640) {
        let mut own = bytes.clone();
        own[at] ^= 0xff;
        markers("odd.c3d", &own)
            .into_iter()
            .for_each(|(header, points)| assert_eq!(points.len(), header.frames * header.labels.len()));
    }
}

const TRC: &str = "PathFileType\t4\t(X/Y/Z)\twalk.trc
DataRate\tCameraRate\tNumFrames\tNumMarkers\tUnits
59.94\t59.94\t3\t2\tmm
Frame#\tTime\tAnn:LHEE\t\t\tépaule\t\t
\t\tX1\tY1\tZ1\tX2\tY2\tZ2

7\t0.1\t1\t2\t3\t4\t5\t6e1
8\t0.2\t\t\t\t4\t5\t7
9\t0.3\t1\t2\t4
";

#[test]
fn trc_keeps_its_gaps_in_their_columns_however_it_is_saved() {
    let is_shifted = |bytes: &Vec<u8>| bytes.windows(3).any(|own| own == b"\n\t7");
    let spaced = TRC.replace("\t\t\t\t4", " NaN nan NaN 4").replace("2\t4\n", "2 4 0 0 0\n").replace('\t', " ");
    let quoted = TRC.lines().map(|line| format!("\"{}\"\n", line.replace('.', ",").replace('\t', "\",\""))).collect();
    let sheets = [
        spaced,
        quoted,
        TRC.replace('.', ",").replace('\t', ";").replace("\n\n", "\n;;;;\n"),
        format!("Take 4\t\t\n{TRC}").replace("\t\tX1\tY1\tZ1\tX2\tY2\tZ2", ""),
    ];
    for bytes in saved_otherwise(TRC).into_iter().filter(|own| !is_shifted(own)).chain(sheets.map(String::into_bytes)) {
        let (header, points) = markers("walk.trc", &bytes).unwrap();
        assert_eq!((header.labels, header.first_frame, header.rate.nominal()), (names("Ann:LHEE épaule"), 7, 60));
        assert_eq!(
            points.iter().map(|own| own.is_finite().then_some(own.z)).collect::<Vec<_>>(),
            [Some(3.0), Some(60.0), None, Some(7.0), Some(4.0), None]
        );
    }
    for (old, new, words) in [
        ("6e1", "six", "walk.trc:7:"),
        ("6e1", "1,234", "could be 1234 or 1.234"),
        ("\t5\t7", "\t5", "walk.trc:8:"),
        ("59.94\t59", "0\t59", "from 1 to 1000"),
    ] {
        let error = markers("walk.trc", TRC.replace(old, new).as_bytes()).unwrap_err().to_string();
        assert!(error.contains(words), "{error}");
    }
}

#[test]
fn trc_with_rows_left_out_or_an_unknown_unit_says_so() {
    for (old, new, words) in [("9\t0.3", "12\t0.6", "from 7 to 12"), ("\tmm", "\tyd", "this unit")] {
        let warnings = read(whole, &[("walk.trc", TRC.replace(old, new).as_bytes())]).1;
        assert!(warnings.contains(words), "{warnings}");
    }
}
