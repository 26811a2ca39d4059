//! The point cache keeps its bound whatever the motion, and says when it is damaged.

use std::path::Path;

use glam::{Quat, Vec2, Vec3};
use walla_base::{FrameRange, Random, Result};
use walla_formats::point_cache::{Header, Object, PointCache, Shown, Writer};
use walla_geom::{Mesh, RawMesh, Sequence, UvSet};

const SIDE: u32 = 24;
const BOUND: f32 = 5e-4;

/// A sheet of quads, each with texture coordinates of its own.
fn sheet() -> Mesh {
    let quads =
        (0..SIDE * (SIDE - 1)).filter(|at| at % SIDE + 1 < SIDE).map(|at| [at, at + 1, at + SIDE + 1, at + SIDE]);
    let corners: Vec<u32> = quads.flatten().collect();
    let values = vec![Vec2::ZERO, Vec2::X, Vec2::new(1.7, 0.3), Vec2::Y];
    RawMesh {
        name: "sheet".into(),
        points: (0..SIDE * SIDE).map(|at| Vec3::new((at % SIDE) as f32, (at / SIDE) as f32, 0.0) * 0.04).collect(),
        counts: vec![4; corners.len() / 4],
        uv_sets: vec![UvSet {
            name: "map1".into(),
            values,
            indices: (0..corners.len() as u32).map(|at| at % 4).collect(),
        }],
        corners,
        ..RawMesh::default()
    }
    .build()
    .unwrap()
}

fn flag(point: Vec3, frame: i32) -> Vec3 {
    let seconds = frame as f32 / 24.0;
    let waved = point.with_z(0.15 * point.x * (7.0 * point.x + 3.0 * point.y - 9.0 * seconds).sin());
    Quat::from_rotation_y(seconds) * waved + Vec3::new(40.0 + 1.3 * seconds, 2.0, -25.0)
}

fn noise(point: Vec3, frame: i32) -> Vec3 {
    let random = Random::new(frame as u64).with(point.x.to_bits().into()).with(point.y.to_bits().into());
    Vec3::from([0, 1, 2].map(|axis| random.with(axis).between(-1.0, 1.0)))
}

fn write(path: &Path, frames: FrameRange, hidden: Vec<bool>, motion: fn(Vec3, i32) -> Vec3) -> Result<()> {
    let (mesh, mut writer) = (sheet(), Writer::create(path, Header { space: None, rate: 24.0 })?);
    let points = |frame| mesh.points().iter().map(|&point| motion(point, frame)).collect();
    writer.add(Object::encode(
        "a \"flag\"".into(),
        [Shown { mesh: &mesh, hidden }].into_iter(),
        (frames, BOUND),
        points,
    )?)?;
    writer.commit()
}

fn read(path: &Path, frames: Option<FrameRange>) -> Result<Sequence> {
    PointCache::open(path).and_then(|cache| cache.read(cache.find(None)?, frames))
}

#[test]
fn any_motion_is_within_the_bound_and_smooth_motion_is_small() {
    let (folder, rest) = (tempfile::tempdir().unwrap(), sheet());
    let path = folder.path().join("a.wpc");
    let still = |point, _| point;
    for (motion, last, most) in [(flag as fn(_, _) -> _, 290, 0.05), (noise, 20, 0.8), (still, -3, 0.8)] {
        write(&path, FrameRange { first: -3, last }, Vec::new(), motion).unwrap();
        let whole = read(&path, None).unwrap();
        assert_eq!(whole.frames(), FrameRange { first: -3, last });
        for (sample, frame) in whole.samples.iter().zip(-3..) {
            assert!(sample.iter().zip(rest.points()).all(|(own, &point)| own.distance(motion(point, frame)) <= BOUND));
        }
        let share = path.metadata().unwrap().len() as f64 / (12 * whole.samples.len() * rest.points().len()) as f64;
        assert!(share < most, "{share}");
        let end = read(&path, Some(FrameRange { first: last, last: 999 })).unwrap();
        assert_eq!(end.samples, whole.samples[whole.samples.len() - 1..]);
    }
}

#[test]
fn faces_and_texture_coordinates_come_back_less_those_that_are_covered() {
    let (folder, rest) = (tempfile::tempdir().unwrap(), sheet());
    let (path, hidden) = (folder.path().join("a.wpc"), (0..rest.triangles.len()).map(|at| at < 3).collect());
    write(&path, FrameRange { first: 1, last: 2 }, hidden, flag).unwrap();
    let (own, theirs) = (read(&path, None).unwrap().meshes[0].outlines(), rest.outlines());
    let points = |of: &walla_geom::Polygons| of.corners.iter().map(|&vertex| of.point_of(vertex)).collect::<Vec<_>>();
    assert_eq!((&own.counts[..], &points(&own)[..]), (&theirs.counts[1..], &points(&theirs)[4..]));
    assert_eq!(own.uv_sets, [UvSet { indices: theirs.uv_sets[0].indices[4..].to_vec(), ..theirs.uv_sets[0].clone() }]);
}

#[test]
fn a_damaged_cache_is_refused_or_reads_the_same() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.wpc");
    write(&path, FrameRange { first: 1, last: 6 }, Vec::new(), flag).unwrap();
    let (bytes, whole) = (std::fs::read(&path).unwrap(), read(&path, None).unwrap());
    for at in (0..bytes.len()).step_by(37).chain(bytes.len() - 9..bytes.len()) {
        let mut flipped = bytes.clone();
        flipped[at] ^= 0x10;
        for damaged in [&flipped[..], &bytes[..at]] {
            std::fs::write(&path, damaged).unwrap();
            match read(&path, None) {
                Ok(same) => assert!(same == whole),
                Err(error) => assert!(error.to_string().contains("a.wpc"), "{error}"),
            }
        }
    }
}

#[test]
fn points_that_cannot_be_kept_are_refused_and_leave_no_file() {
    let folder = tempfile::tempdir().unwrap();
    let (lost, far) = (|_, _| Vec3::NAN, |point, _| point + 1e5);
    for (motion, cause) in [(lost as fn(_, _) -> _, "not a number"), (far, "so far from the origin")] {
        let error = write(&folder.path().join("a.wpc"), FrameRange { first: 1, last: 2 }, Vec::new(), motion);
        assert!(error.unwrap_err().to_string().contains(cause));
        assert_eq!(folder.path().read_dir().unwrap().count(), 0);
    }
}
