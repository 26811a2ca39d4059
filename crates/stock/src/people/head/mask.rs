//! The mesh of the head: a grid that is cast onto its sculpt, with loops round each eye and the mouth.

use std::ops::RangeInclusive;

use glam::Vec3;
use walla_base::math::{direction_of, raised};

use super::form::{distance, flush};
use super::{Piece, Role, eyes, mouth, over_seam, placed};
use crate::sculpt::field::{blob, crossing, left, settled, slope};
use crate::sculpt::surface::Stuff;
use crate::spline::{along, shares};

/// Degrees from the nose to the back of the head.
const COLUMNS: [f32; 30] = [
    0., 1.6, 3.2, 4.8, 6.4, 8.1, 10., 12.2, 14.6, 17.2, 20., 23., 26., 29.5, 33., 37., 41., 45.5, 50.5, 56., 63., 71.,
    80., 91., 104., 118., 133., 148., 164., 180.,
];
/// The heights of the level rows.
const LEVELS: [f32; 28] = [
    -86., -81., -76., -71., -66., -61.5, -57., -53., -49., -46., -43.5, -41.5, -39.5, -37., -34., -31., -27.5, -24.,
    -20., -15., -10., -5., 0., 6., 12., 18., 24., 30.,
];
/// The rows under them, as shares of the way from the seam at the neck.
const THROAT: [f32; 10] = [0.0, 0.14, 0.27, 0.38, 0.49, 0.6, 0.7, 0.79, 0.87, 0.94];
/// The rows over them, in degrees.
const DOME: [f32; 9] = [4.0, 9.5, 17.0, 26.0, 36.0, 46.0, 57.0, 68.0, 79.0];
const ROWS: usize = THROAT.len() + LEVELS.len() + DOME.len();
const AROUND: i32 = 2 * (COLUMNS.len() as i32 - 1);

/// Cells that loops replace, by the columns and rows of their border.
struct Opening(RangeInclusive<i32>, RangeInclusive<usize>);

const EYE_ROWS: RangeInclusive<usize> = THROAT.len() + 18..=THROAT.len() + 26;
const OPENINGS: [Opening; 3] =
    [Opening(4..=17, EYE_ROWS), Opening(-17..=-4, EYE_ROWS), Opening(-12..=12, THROAT.len()..=THROAT.len() + 8)];

impl Opening {
    fn has_cell(&self, column: i32, row: usize) -> bool {
        [0, 1].into_iter().all(|step| self.0.contains(&(column + step)) && self.1.contains(&(row + step as usize)))
    }

    /// Counter-clockwise from the middle of its +X side.
    fn border(&self) -> Vec<(i32, usize)> {
        let ((first, last), (low, high)) = (self.0.clone().into_inner(), self.1.clone().into_inner());
        let mut all: Vec<_> = (low..high).map(|row| (last, row)).collect();
        all.extend((first + 1..=last).rev().map(|column| (column, high)));
        all.extend((low + 1..=high).rev().map(|row| (first, row)));
        all.extend((first..last).map(|column| (column, low)));
        all.rotate_left((high - low) / 2);
        all
    }
}

fn cast(from: Vec3, heading: f32, rise: f32) -> Vec3 {
    let way = raised(direction_of(heading) * libm::cosf(rise), libm::sinf(rise));
    crossing(distance, from, from + way * 130.0)
}

/// From the neck to the crown.
fn column(degrees: f32) -> Vec<Vec3> {
    let (heading, jaw) = (degrees.to_radians(), Vec3::Y * LEVELS[0]);
    let down = |angle: f32| {
        let way = raised(direction_of(heading) * libm::cosf(angle), -libm::sinf(angle));
        // The ray stops soon under the seam, or it would come out through the chest.
        crossing(|point| distance(point).max(-1e3 * (over_seam(placed(point)) + 0.01)), jaw, jaw + way * 130.0)
    };
    let seam = crossing(|angle| -over_seam(placed(down(angle.x))), Vec3::ZERO, Vec3::X * 1.4).x;
    let throat: Vec<_> = shares(32).map(|share| down(seam * (1.0 - share))).collect();
    let levels = LEVELS.map(|y| cast(Vec3::Y * y, heading, 0.0));
    let dome = DOME.map(|rise| cast(Vec3::Y * LEVELS[LEVELS.len() - 1], heading, rise.to_radians()));
    THROAT.iter().map(|&share| along(&throat, share)).chain(levels).chain(dome).collect()
}

/// Level rays graze the sides and the underside of the nose, so its points are drawn into the long gaps.
fn spread_over_nose(columns: &mut [Vec<Vec3>]) {
    for _ in 0..10 {
        for (column, row) in (0..9_usize).flat_map(|column| (9..18).map(move |level| (column, THROAT.len() + level))) {
            let (here, beside) = (columns[column][row], columns[column + 1][row]);
            let inner = if column == 0 { beside.with_x(-beside.x) } else { columns[column - 1][row] };
            let around = [inner, beside, columns[column][row - 1], columns[column][row + 1]];
            let pull: Vec3 = around.iter().map(|&other| (other - here) * other.distance(here)).sum();
            let pull = pull / around.iter().map(|other| other.distance(here)).sum::<f32>();
            let moved = here + pull * (1.5 * blob(here, [0.0, -36.0, 98.0], [36.0, 32.0, 50.0])).min(0.7);
            columns[column][row] = settled(&distance, settled(&distance, moved, 0.2), 0.2);
        }
    }
    columns[0].iter_mut().for_each(|point| point.x = 0.0);
}

pub fn mask() -> Piece {
    let mut columns: Vec<_> = COLUMNS.into_iter().map(column).collect();
    spread_over_nose(&mut columns);
    let (mut piece, mut made) = (Piece::default(), vec![None; ROWS * AROUND as usize]);
    let mut point = |piece: &mut Piece, (column, row): (i32, usize)| {
        *made[row * AROUND as usize + column.rem_euclid(AROUND) as usize].get_or_insert_with(|| {
            let place = columns[column.unsigned_abs() as usize][row];
            piece.push(if column < 0 { place.with_x(-place.x) } else { place }, Role::Skin, Vec3::ONE)
        })
    };
    let crown = piece.push(cast(Vec3::ZERO, 0.0, 90_f32.to_radians()), Role::Skin, Vec3::ONE);
    for (column, row) in (0..ROWS).flat_map(|row| (-AROUND / 2..AROUND / 2).map(move |column| (column, row))) {
        if !OPENINGS.iter().any(|opening| opening.has_cell(column, row)) {
            let corners = [(column, row), (column + 1, row), (column + 1, row + 1), (column, row + 1)];
            let corners = corners.map(|at| if at.1 == ROWS { crown } else { point(&mut piece, at) });
            piece.surface.quad(corners, Stuff::Skin);
        }
    }
    let [left_eye, right_eye, lips] =
        OPENINGS.map(|opening| opening.border().into_iter().map(|at| point(&mut piece, at)).collect::<Vec<_>>());
    let grid = piece.roles.len();
    eyes::lids(&mut piece, left_eye, 1.0);
    eyes::lids(&mut piece, right_eye, -1.0);
    mouth::lips(&mut piece, lips);
    piece.surface.smooth();
    // The sculpt's own normals are the smoother, and they match the body's at the neck.
    for point in &mut piece.surface.points[..grid] {
        point.normal = slope(&distance, point.base, 0.8).normalize();
    }
    piece.surface.shade(|point| flush(left(point)));
    piece
}
