//! USD's plain shapes, as polygons.

use std::f64::consts::{FRAC_PI_2, TAU};

use glam::{DVec2, DVec3};
use walla_base::Result;
use walla_geom::RawMesh;

use super::stage::Prim;

pub(super) const SOLIDS: [&str; 8] =
    ["Capsule", "Capsule_1", "Cone", "Cube", "Cylinder", "Cylinder_1", "Plane", "Sphere"];
/// Sides of what is round, which then strays by 0.5% of its radius.
const SIDES: u32 = 32;

/// The points and faces of a prim that is one of the solids.
pub(super) fn read(prim: Prim, time: f64) -> Result<RawMesh> {
    let size = |name: &str, usual: f64| prim.number(name, time).map(|number| number.unwrap_or(usual));
    let is_capsule = prim.kind().starts_with("Capsule");
    let usual = if is_capsule { 0.5 } else { 1.0 };
    let (radius, half) = (size("radius", usual)?, 0.5 * size("height", 2.0 * usual)?);
    let (bottom, top) = (size("radiusBottom", radius)?, size("radiusTop", radius)?);
    let quarter = |from: f64, radius: f64, height: f64| {
        let angles = (0..=SIDES / 4).map(move |step| from + TAU * f64::from(step) / f64::from(SIDES));
        angles.map(move |angle| DVec2::from_angle(angle) * radius + DVec2::Y * height)
    };
    let (points, faces): (Vec<DVec3>, Vec<Vec<u32>>) = match prim.kind() {
        "Cube" => {
            let half = 0.5 * size("size", 2.0)?;
            let corners =
                (0..8).map(|bits| DVec3::from([1, 2, 4].map(|bit| if bits & bit == 0 { -half } else { half })));
            let faces = [[0, 2, 3, 1], [4, 5, 7, 6], [0, 1, 5, 4], [2, 6, 7, 3], [0, 4, 6, 2], [1, 3, 7, 5]];
            (corners.collect(), faces.map(Vec::from).into())
        }
        "Plane" => {
            let (width, length) = (0.5 * size("width", 2.0)?, 0.5 * size("length", 2.0)?);
            let (x, y) =
                if prim.word("axis")?.is_none_or(|axis| axis == "Z") { (width, length) } else { (length, width) };
            ([(-x, -y), (x, -y), (x, y), (-x, y)].map(|(x, y)| DVec3::new(x, y, 0.0)).into(), vec![vec![0, 1, 2, 3]])
        }
        "Sphere" => turned(quarter(-FRAC_PI_2, radius, 0.0).chain(quarter(0.0, radius, 0.0).skip(1)).collect()),
        _ if is_capsule => turned(quarter(-FRAC_PI_2, bottom, -half).chain(quarter(0.0, top, half)).collect()),
        "Cone" => turned([(0.0, -half), (radius, -half), (0.0, half)].map(DVec2::from).into()),
        _ => turned([(0.0, -half), (bottom, -half), (top, half), (0.0, half)].map(DVec2::from).into()),
    };
    let axis = prim.word("axis")?;
    let along = |DVec3 { x, y, z }| match axis.as_deref() {
        Some("X") => DVec3::new(z, x, y),
        Some("Y") => DVec3::new(y, z, x),
        _ => DVec3::new(x, y, z),
    };
    let (points, counts) =
        (points.into_iter().map(|it| along(it).as_vec3()).collect(), faces.iter().map(|it| it.len() as u32));
    Ok(RawMesh { points, counts: counts.collect(), corners: faces.concat(), ..RawMesh::default() })
}

/// An outline of radii and heights, turned about Z. It starts and ends on the axis.
fn turned(outline: Vec<DVec2>) -> (Vec<DVec3>, Vec<Vec<u32>>) {
    let rings = outline.len() as u32 - 2;
    let mut points = vec![DVec3::Z * outline[0].y];
    for ring in &outline[1..=rings as usize] {
        points.extend(
            (0..SIDES)
                .map(|side| (DVec2::from_angle(TAU * f64::from(side) / f64::from(SIDES)) * ring.x).extend(ring.y)),
        );
    }
    points.push(DVec3::Z * outline[outline.len() - 1].y);
    let at = |ring: u32, side: u32| match ring {
        0 => 0,
        _ if ring > rings => rings * SIDES + 1,
        _ => 1 + (ring - 1) * SIDES + side % SIDES,
    };
    let face = |(ring, side): (u32, u32)| {
        let mut corners = vec![at(ring, side), at(ring, side + 1), at(ring + 1, side + 1), at(ring + 1, side)];
        corners.dedup();
        corners
    };
    (points, (0..=rings).flat_map(|ring| (0..SIDES).map(move |side| (ring, side))).map(face).collect())
}
