//! Edit decision lists and timelines.

use walla_base::{FrameRate, Result};
use walla_formats::Cut;

use crate::{read, saved_otherwise};

const EDL: &str = "TITLE: Scène 4
FCM: NON-DROP FRAME
001  A1  V  C      10:00:00:00 10:00:01:00 23:59:59:00 00:00:00:00
* FROM CLIP NAME: stroll
002  A1  V  C      10:00:01:00 10:00:01:00 00:00:00:00 00:00:00:00
002  B2  V  D 015  11:00:00:00 11:00:02:00 00:00:00:00 00:00:02:00
* FROM CLIP NAME: stroll
* TO CLIP NAME: run
003  C3  V  C      12:00:00:00 12:00:02:00 00:00:02:00 00:00:03:00
M2   C3       048.0      12:00:00:00
004  BL  V  C      00:00:00:00 00:00:00:12 00:00:03:00 00:00:03:12
005  A1  A  C      10:00:00:00 10:00:01:00 23:59:59:00 00:00:00:00
";

fn cut(name: &str, bytes: &[u8]) -> Result<Cut> {
    read(|path, warnings| Cut::read(path, None, warnings), &[(name, bytes)]).0
}

/// Each event of the first track: its name, its start and its length, its dissolve, and its source at both ends.
fn events(cut: &Cut) -> Vec<String> {
    let row = |own: &walla_formats::Event| {
        let [start, length, dissolve] =
            [own.record.start, own.record.end - own.record.start, own.dissolve[0] + own.dissolve[1]]
                .map(|time| cut.frames(time));
        format!(
            "{} {start}+{length} d{dissolve} {} {}",
            own.name,
            own.counting.at(own.source),
            own.counting.at(own.source_at(own.record.end))
        )
    };
    cut.tracks[0].events.iter().map(row).collect()
}

#[test]
fn an_odd_dissolve_and_a_change_of_speed_keep_the_length_across_midnight() {
    for bytes in saved_otherwise(EDL)
        .into_iter()
        .chain([EDL.replace(" V  C", " v  c").replace("FROM CLIP", "from clip").into_bytes()])
        .chain(
            [EDL.replace("048.0", "048,0").replace("003 ", "003A"), format!("2 reels; final\n{EDL}")]
                .map(String::into_bytes),
        )
        .chain([EDL.lines().map(|line| format!("\"{line}\";;\r\n")).collect::<String>().into_bytes()])
    {
        let cut = cut("reel.EDL", &bytes).unwrap();
        assert_eq!((cut.frames(cut.length), cut.tracks.len(), cut.tracks[1].is_sound), (108, 2, true));
        let wanted = [
            "stroll 0+24 d0 10:00:00:00 10:00:01:00",
            "run 24+48 d15 11:00:00:00 11:00:02:00",
            "C3 72+24 d0 12:00:00:00 12:00:02:00",
        ];
        assert_eq!(events(&cut), wanted);
    }
}

#[test]
fn a_list_that_drops_frames_is_at_29_97_and_a_minute_of_it_is_two_frames_short() {
    let cut = cut("tv.edl", b"FCM: DROP FRAME\n1 A V C 00:00:30:00 00:01:30:00 01:00:30:00 01:01:30:00").unwrap();
    assert_eq!((Some(cut.counting.rate), cut.frames(cut.length)), (FrameRate::new(29.97), 1798));
}

#[test]
fn a_bad_list_says_where_and_why() {
    for (old, new, words) in [
        ("10:00:01:00 23:59", "10:00:01:24 23:59", ["reel.edl:3:", "--fps"]),
        ("10:00:01:00 23:59", "10:00:01:99 23:59", ["reel.edl:3:", "--fps"]),
        ("D 015", "D", ["reel.edl:6:", "no length"]),
        ("00:00:02:00 00:00:03:00", "00:00:02:00 00:00:01:00", ["reel.edl:9:", "ends before"]),
        ("048.0", "fast", ["reel.edl:10:", "a number"]),
        ("003  C3  V  C      ", "003,C3,V,C,", ["reel.edl:9:", "spaces between"]),
        (EDL, "", ["reel.edl", "no events"]),
    ] {
        let error = cut("reel.edl", EDL.replacen(old, new, 1).as_bytes()).unwrap_err().to_string();
        assert!(words.iter().all(|word| error.contains(word)), "{error}");
    }
}

#[test]
fn a_nested_stack_shows_its_upper_layer_at_its_own_speed() {
    let range = |start: i32, frames: i32| {
        format!(
            r#""source_range": {{ "start_time": {{ "value": {start}, "rate": 25 }}, "duration": {{ "value": {frames}, "rate": 25 }} }}"#
        )
    };
    let clip =
        |name: &str, frames| format!(r#"{{ "OTIO_SCHEMA": "Clip.2", "name": "{name}", {} }}"#, range(100, frames));
    let fast = r#""effects": [{ "OTIO_SCHEMA": "LinearTimeWarp.1", "time_scalar": 2 }]"#;
    let stack = format!(
        r#"{{ "OTIO_SCHEMA": "Stack.1", {fast}, {}, "children": [{}, {}] }}"#,
        range(4, 15),
        clip("under", 50),
        clip("over", 10)
    );
    let text = format!(
        r#"{{ "OTIO_SCHEMA": "Timeline.1", "tracks": {{ "children": [{{ "OTIO_SCHEMA": "Track.1", "children": [{}, {stack}] }}] }} }}"#,
        clip("first", 5)
    );
    let wanted = [
        "first 0+5 d0 00:00:04:00 00:00:04:05",
        "over 5+3 d0 00:00:04:04 00:00:04:10",
        "under 8+12 d0 00:00:04:10 00:00:05:09",
    ];
    assert_eq!(events(&cut("nest.otio", text.as_bytes()).unwrap()), wanted);
    for (bad, words) in
        [(&text[..60], "nest.otio:1:"), (&text.replace("\"value\": 50", "\"value\": -1"), "tracks[0][1][0]")]
    {
        let error = cut("nest.otio", bad.as_bytes()).unwrap_err().to_string();
        assert!(error.contains(words), "{error}");
    }
}
