//! Pictures and movies as files. tests/outside has ffmpeg and OpenEXR read them too.

use super::*;
use walla_render::{Delivery, Watch, write_movie};

fn ramp(size: [u32; 2]) -> Picture {
    let pixels = (0..size[0] * size[1]).map(|at| Vec3::new((at % size[0]) as f32, (at / size[0]) as f32, 3.0) / 20.0);
    Picture { size, pixels: pixels.collect(), ..Picture::default() }
}

#[test]
fn pictures_read_back() {
    let (folder, picture) = (tempfile::tempdir().unwrap(), ramp([37, 21]));
    let [png, exr] = ["new/a.png", "a.exr"].map(|name| folder.path().join(name));
    picture.write_png(&png).unwrap();
    assert_eq!(image::open(png).unwrap().into_rgb8().into_raw(), picture.to_display());
    let (watch, space, names) = (&Watch::default(), Default::default(), &|_| Default::default());
    Delivery { watch, space, is_aces: false, names, materials: &[] }
        .write(std::slice::from_ref(&picture), &exr)
        .unwrap();
    let store = |all: &mut Vec<Vec3>, at: exr::math::Vec2<usize>, (r, g, b, _): (f32, f32, f32, f32)| {
        all[at.y() * 37 + at.x()] = Vec3::new(r, g, b);
    };
    let read = exr::prelude::read_first_rgba_layer_from_file(exr, |size, _| vec![Vec3::ZERO; size.area()], store);
    assert_eq!(read.unwrap().layer_data.channel_data.pixels, picture.pixels);
}

#[test]
fn a_movie_is_whole_or_absent() {
    let folder = tempfile::tempdir().unwrap();
    let [odd, tiny, missing, movie] =
        ["odd.png", "tiny.png", "missing.png", "a.mp4"].map(|name| folder.path().join(name));
    ramp([37, 21]).write_png(&odd).unwrap();
    ramp([3, 1]).write_png(&tiny).unwrap();
    for (frames, cause) in [(&[&odd, &tiny][..], "3×1"), (&[&odd, &missing], "cannot read"), (&[], "at least one")] {
        let error = write_movie(frames, FrameRate::FILM, &movie, &|| Ok(())).unwrap_err();
        assert!(error.diagnostics()[0].cause.contains(cause), "{error:?}");
        assert_eq!(std::fs::read_dir(folder.path()).unwrap().count(), 2);
    }
    for (frame, fps) in [(&odd, 23.976), (&tiny, 120.0), (&odd, 1.0)] {
        write_movie(&[frame; 3], FrameRate::new(fps).unwrap(), &movie, &|| Ok(())).unwrap();
        let bytes = std::fs::read(&movie).unwrap();
        let index = 32 + u64::from_be_bytes(bytes[40..48].try_into().unwrap()) as usize;
        assert_eq!((&bytes[36..40], &bytes[index + 4..index + 8]), (&b"mdat"[..], &b"moov"[..]));
        assert_eq!(index + u32::from_be_bytes(bytes[index..index + 4].try_into().unwrap()) as usize, bytes.len());
    }
}
