use glam::Vec3;
use walla_formats::read_moving_set;

use crate::packed::{CORNERS, alembic};
use crate::{assert_near, assert_refused, read};

#[test]
fn a_cache_has_its_frames_and_shows_whether_it_bends() {
    let (raised, mut bent) = (CORNERS.map(|number| number + 1.0), CORNERS);
    bent[4] = 1.0;
    let [rigid, bending] = [raised, bent]
        .map(|later| read(read_moving_set, &[("a.abc", &alembic(&[&CORNERS, &later], false))]).0.unwrap());
    assert_near(&[rigid.objects[0].rigid_motion().unwrap()[1].translation.as_vec3()], &[Vec3::ONE]);
    assert!(bending.objects[0].rigid_motion().is_none());
    let sequence = bending.into_sequence();
    assert_eq!((sequence.rate, sequence.first_frame, sequence.samples[1][1]), (25.0, 10, Vec3::new(2.0, 1.0, 0.0)));
    assert_near(&sequence.meshes[0].normals, &[Vec3::Y; 3]);
}

#[test]
fn each_kind_of_damage_is_named() {
    let whole = alembic(&[&CORNERS], false);
    assert_refused("a.abc", b"\x89HDF\r\n\x1A\n", &["HDF5", "abcconvert"]);
    assert_refused("a.abc", b"", &["not an Alembic file"]);
    assert_refused("a.abc", &whole[..whole.len() / 2], &["cut short"]);
    assert_refused("a.abc", [&whole[..5], &[0], &whole[6..]].concat(), &["never finished"]);
    assert_refused("a.abc", [&whole[..16], &[0x7F; 4], &whole[20..]].concat(), &["goes beyond the end", "byte 24"]);
    assert_refused("a.abc", alembic(&[&CORNERS], true), &["cycle", "/tri"]);
    assert_refused("a.abc", alembic(&[&CORNERS[..6]], false), &["out of range", "/tri"]);
    assert_refused("a.abc", alembic(&[&CORNERS, &[0.0; 12]], false), &["other points or faces at frame 11", "/tri"]);
    assert_refused("a.abc", alembic(&[&CORNERS, &[f32::NAN; 9]], false), &["not a number at frame 11"]);
}
