//! Lists of points, as spreadsheets save them.

use glam::vec3;
use walla_base::Result;
use walla_formats::{PointList, read_points};

use crate::{assert_near, read, saved_otherwise};

const MARKS: &str = "name,x,y,z,heading,zeal\nAnn,1234.5,0,-2.125,90,0.5\nZoë,3,0,4,180,1\n";

fn points(text: impl AsRef<[u8]>) -> Result<PointList> {
    warned(text).0
}

fn warned(text: impl AsRef<[u8]>) -> (Result<PointList>, String) {
    read(|path, warnings| read_points(path, 1.0, warnings), &[("marks.csv", text.as_ref())])
}

#[test]
fn one_text_in_two_spellings_is_warned_of() {
    assert!(warned("x,z,team\n0,0,home\n1,1,Home.").1.contains("both \"Home.\" and \"home\""));
    assert_eq!(warned(MARKS).1, "");
}

#[test]
fn however_it_is_saved_it_reads_the_same() {
    let clean = points(MARKS).unwrap();
    assert_near(&clean.points, &[vec3(1234.5, 0.0, -2.125), vec3(3.0, 0.0, 4.0)]);
    assert_eq!(clean.headings, Some(vec![std::f32::consts::FRAC_PI_2, std::f32::consts::PI]));
    assert_eq!((&clean.columns[0].texts[1][..], &clean.columns[1].values[..]), ("Zoë", &[0.5, 1.0][..]));
    let german = MARKS.replace(',', ";").replace('.', ",");
    let sheets = [
        format!("sep=;\n{}", german.replace("1234", "1.234")),
        format!("Marks, in x and y; v2;;\n;;\n{german};;\n"),
        german.replace(';', "\t").replace("1234", "1\u{A0}234").replace('-', "−"),
        MARKS.replace("1234.5", "\"1,234.5\"").replace("x,y,z,heading", "Pos X (m),P[y],Z [m],Heading (°)"),
        MARKS.replace(',', " | ").replace("90", "90°"),
        MARKS.replace(',', "  "),
    ];
    for bytes in saved_otherwise(MARKS).into_iter().chain(sheets.map(String::into_bytes)) {
        assert_eq!(points(&bytes).as_ref(), Ok(&clean), "{}", String::from_utf8_lossy(&bytes));
    }
}

#[test]
fn headings_give_their_units_and_may_be_left_out() {
    let list = points("xp,x (cm),z [ft],heading (rad),note\n7,150,10,2,\"two\nlines\"\n#N/A,0,0,,").unwrap();
    assert_near(&list.points[..1], &[vec3(1.5, 0.0, 3.048)]);
    assert_eq!((list.headings.unwrap()[0], list.columns[0].values[0]), (2.0, 7.0));
    assert!(list.columns[0].values[1].is_nan() && list.columns[1].texts == ["two\nlines"]);
    assert_near(&points("Marks\n1,5 0,0 2,0\n").unwrap().points, &[vec3(1.5, 0.0, 2.0)]);
}

#[test]
fn what_could_be_read_two_ways_is_refused_with_its_line() {
    for (text, words) in [
        ("x;z\n1.234;5\n", [":2:", "could be 1234 or 1.234"]),
        ("x,z\n0.5,1\n\"1,234\",5\n", [":3:", "write 1234 or 1,2340"]),
        ("x,z,team\n1,2,\"home\n3,4,away\n", [":2:", "never closed"]),
        ("x,z,team\n1,2,\"home\n3,4,\"away\n5,6,home", [":2:", "never closed"]),
        ("name,x,z\nAnn,1,2\nTotal,1,2\n", [":3:", "a total"]),
        ("x,z,X\n1,2,3\n", [":1:", "two columns"]),
        ("x (yd),z\n1,2\n", [":1:", "the unit"]),
        ("north,east,up\n1,2,3\n", [":1:", "no columns"]),
        ("#N/A,0,1\n1,2,3\n", [":1:", "three numbers"]),
        ("x,y,z\n1,5,0,2\n", [":2:", "4 cells"]),
    ] {
        let error = points(text).unwrap_err().to_string();
        assert!(words.iter().all(|word| error.contains(word)), "{text}: {error}");
    }
}
