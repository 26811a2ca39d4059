//! A picture of where a bake is wrong.

use glam::{Quat, Vec2, Vec3, Vec3Swizzles};
use image::codecs::png::{CompressionType, FilterType, PngEncoder};
use image::{Rgb, RgbImage};
use rayon::prelude::*;
use walla_bake::Errors;
use walla_base::{Diagnostic, Result};
use walla_geom::Aabb;
use walla_rig::Character;

use crate::lettering::{LETTER, letter};

/// A view's width and height at most, and the strip below. Pixels.
const VIEW: usize = 560;
const STRIP: usize = 64;
const MARGIN: usize = 14;
/// Each pixel is the mean of this many squared.
const FINE: usize = 2;
const GROUND: Vec3 = Vec3::new(24.0, 26.0, 30.0);
/// From no error to the top of the scale. It rises in lightness, so it reads without colour too.
const RAMP: [Vec3; 5] = [
    Vec3::new(74.0, 84.0, 112.0),
    Vec3::new(140.0, 72.0, 150.0),
    Vec3::new(226.0, 80.0, 88.0),
    Vec3::new(250.0, 160.0, 50.0),
    Vec3::new(255.0, 250.0, 170.0),
];

fn ramp(share: f32) -> Vec3 {
    let place = share.clamp(0.0, 1.0) * (RAMP.len() - 1) as f32;
    let below = (place as usize).min(RAMP.len() - 2);
    RAMP[below].lerp(RAMP[below + 1], place - below as f32)
}

/// A corner of a triangle.
#[derive(Clone, Copy)]
struct Corner {
    place: Vec3,
    normal: Vec3,
    heat: f32,
}

/// What is in a box, seen along -Z once it has been turned, at so many pixels a metre.
fn view(triangles: &[[Corner; 3]], turn: Quat, (bounds, scale): (Aabb, f32), height: usize) -> RgbImage {
    let width = ((turn * bounds.size()).x.abs() * scale) as usize + 2 * MARGIN;
    let size = Vec2::new(width as f32, height as f32) * FINE as f32;
    let mut samples = vec![(f32::MIN, 0.0, 0.0); width * height * FINE * FINE];
    for corners in triangles {
        let [a, b, c] = corners.map(|own| {
            turn * (own.place - bounds.centre()) * Vec3::new(1.0, -1.0, 1.0) * scale * FINE as f32
                + (0.5 * size).extend(0.0)
        });
        let [lights, heats] =
            [corners.map(|own| 0.5 + 0.5 * (turn * own.normal).z.abs()), corners.map(|own| own.heat)].map(Vec3::from);
        let (area, low, high) =
            ((b - a).xy().perp_dot((c - a).xy()), a.min(b).min(c).xy().ceil(), a.max(b).max(c).xy().min(size - 1.0));
        for y in (low.y as usize..(high.y + 1.0) as usize).filter(|_| area != 0.0) {
            for x in low.x as usize..(high.x + 1.0) as usize {
                let [p, q, r] = [a, b, c].map(|own| own.xy() - Vec2::new(x as f32, y as f32));
                let shares = Vec3::new(q.perp_dot(r), r.perp_dot(p), p.perp_dot(q)) / area;
                let (depth, sample) = (shares.dot(Vec3::new(a.z, b.z, c.z)), &mut samples[y * width * FINE + x]);
                if shares.min_element() >= -1e-4 && depth > sample.0 {
                    *sample = (depth, shares.dot(lights), shares.dot(heats));
                }
            }
        }
    }
    RgbImage::from_fn(width as u32, height as u32, |x, y| {
        let own = (0..FINE * FINE)
            .map(|at| samples[(FINE * y as usize + at / FINE) * width * FINE + FINE * x as usize + at % FINE]);
        let sum: Vec3 =
            own.map(|(depth, light, heat)| if depth == f32::MIN { GROUND } else { ramp(heat) * light }).sum();
        Rgb((sum / (FINE * FINE) as f32).to_array().map(|channel| channel as u8))
    })
}

fn write(picture: &mut RgbImage, [left, top]: [usize; 2], text: &str) {
    letter(text.chars(), |[x, y], ink| {
        let pixel = picture.get_pixel_mut_checked((left + x) as u32, (top + y) as u32);
        pixel
            .into_iter()
            .flat_map(|pixel| &mut pixel.0)
            .for_each(|channel| *channel = (*channel).max((235.0 * ink) as u8));
    });
}

/// The meshes at rest from the front, the side and behind, coloured by each point's error on the poses that `title` names.
/// If it `is_close`, it shows only the part that has any.
pub(super) fn png(character: &Character, errors: &Errors, (title, is_close): (&str, bool)) -> Result<Vec<u8>> {
    let points = character.meshes.iter().flat_map(|part| part.mesh.points()).zip(&errors.by_point);
    let (seen, mut sorted): (Vec<Vec3>, Vec<f32>) =
        points.filter(|own| !is_close || *own.1 > 0.02 * errors.rms).unzip();
    sorted.sort_by(f32::total_cmp);
    // The scale ends at a round number above all but the worst few.
    let most = 1e3 * sorted.get(sorted.len() * 99 / 100).map_or(0.0, |&own| f64::from(own)).max(1e-5);
    let decade = 10f64.powi(most.log10().floor() as i32);
    let top =
        [1.0, 2.0, 3.0, 5.0].into_iter().map(|own| own * decade).find(|&own| own >= most).unwrap_or(10.0 * decade);
    let (mut triangles, mut by_point) = (Vec::new(), &errors.by_point[..]);
    for mesh in character.meshes.iter().map(|part| &part.mesh) {
        let mut heats = by_point.split_off(..mesh.points().len()).unwrap_or_default().to_vec();
        mesh.polygons.iter().for_each(|polygons| polygons.spread(&mut heats, 1));
        let corner = |at: usize| Corner {
            place: mesh.positions[at],
            normal: mesh.normals.get(at).map_or(Vec3::ONE, |own| *own),
            heat: heats[at] * 1e3 / top as f32,
        };
        triangles.extend(mesh.triangles.iter().map(|own| own.map(|at| corner(at as usize))));
    }
    let bounds = if seen.is_empty() { character.bounds() } else { Aabb::around(seen) };
    let scale = (VIEW - 2 * MARGIN) as f32 / bounds.size().max_element().max(1e-9);
    let height = (bounds.size().y * scale) as usize + 2 * MARGIN;
    let turns = [0.0, -90.0f32, 180.0].map(|degrees| Quat::from_rotation_y(degrees.to_radians()));
    let views: Vec<_> = turns.par_iter().map(|&turn| view(&triangles, turn, (bounds, scale), height)).collect();
    let caption = format!("RMS error on {title}: {:.3} mm, worst {:.2} mm", 1e3 * errors.rms, 1e3 * errors.worst);
    let used: u32 = views.iter().map(RgbImage::width).sum();
    let width = used.max((caption.len() * LETTER[0] + 2 * MARGIN) as u32);
    let mut picture = RgbImage::from_pixel(width, (height + STRIP) as u32, Rgb(GROUND.to_array().map(|own| own as u8)));
    views.iter().fold((width - used) / 2, |left, own| {
        image::imageops::replace(&mut picture, own, left.into(), 0);
        left + own.width()
    });
    let (bar, left) = (256, MARGIN + 2 * LETTER[0]);
    for (x, y) in (0..bar).flat_map(|x| (0..12).map(move |y| (x, y))) {
        let color = ramp(x as f32 / (bar - 1) as f32).to_array().map(|own| own as u8);
        picture.put_pixel((left + x) as u32, (height + 34 + y) as u32, Rgb(color));
    }
    write(&mut picture, [MARGIN, height + 6], &caption);
    write(&mut picture, [MARGIN, height + 32], "0");
    write(&mut picture, [left + bar + LETTER[0], height + 32], &format!("{} mm", top as f32));
    let mut bytes = Vec::new();
    let written =
        picture.write_with_encoder(PngEncoder::new_with_quality(&mut bytes, CompressionType::Fast, FilterType::Sub));
    written.map_err(|error| Diagnostic::error(format!("cannot make the heat map: {error}")))?;
    Ok(bytes)
}
