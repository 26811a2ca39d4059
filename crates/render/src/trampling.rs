//! How low copies lean away from whoever passes, and spring back.

use std::collections::HashMap;

use glam::{IVec2, Vec2, Vec3};
use walla_base::math::{ease_between, plan, raised};
use walla_scene::Tread;

use crate::Instance;

/// A plant gives way wholly up to this height, and not at all from that. Metres.
const LOW: [f32; 2] = [1.2, 2.0];
/// The furthest that it is pushed over. Radians.
const FLATTEST: f32 = 0.95;
/// How long it takes to rise. Seconds.
const RISING: f32 = 0.25;
/// It gives way, swings past upright, and swings back: so many seconds after grass gives way, by such a share of the push.
/// With no delay, flowers bowed well ahead of a walker.
const ECHOES: [(f32, f32); 3] = [(0.1, 1.0), (0.44, -0.4), (0.78, 0.16)];
/// Its leaves are touched so much sooner than a blade of grass would be, in its heights.
const SPREAD: f32 = 0.2;
/// Of a cell of the plan. Metres.
const CELL: f32 = 1.0;

/// The treads among the copies of one mesh.
#[derive(Clone, Debug, Default)]
pub struct Trampling {
    /// For each cell that has a low copy, those that reach it.
    cells: HashMap<IVec2, Vec<Tread>>,
    spread: f32,
}

fn cell(point: Vec2) -> IVec2 {
    (point / CELL).floor().as_ivec2()
}

impl Trampling {
    /// A plant is still again this long after it was left. Seconds.
    pub const RECOVERY: f32 = RISING + ECHOES[2].0;

    /// Room for the treads among some copies of a mesh of a height, unless none of them is low.
    pub fn among(copies: &[Instance], height: f32) -> Option<Self> {
        let low = || copies.iter().filter(|own| own.scale * height < LOW[1]);
        let spread = SPREAD * height * low().map(|own| own.scale).reduce(f32::max)?;
        Some(Self { cells: low().map(|own| (cell(plan(own.position)), Vec::new())).collect(), spread })
    }

    /// Keeps a tread if it reaches any. They come in the order of their frames.
    pub fn tread(&mut self, tread: Tread) {
        let tread = Tread { radius: tread.radius + self.spread, ..tread };
        let [low, high] = [-tread.radius, tread.radius].map(|by| cell(plan(tread.position) + by));
        for at in (low.x..=high.x).flat_map(|x| (low.y..=high.y).map(move |z| IVec2::new(x, z))) {
            self.cells.get_mut(&at).into_iter().for_each(|all| all.push(tread));
        }
    }

    /// Whether nobody passes.
    pub fn is_empty(&self) -> bool {
        self.cells.values().all(Vec::is_empty)
    }

    /// The way that a plant of a height is pushed over, in radians, and how firmly it is held there, from 0 to 1.
    pub(crate) fn lean(&self, (root, height): (Vec3, f32), frame: f64, fps: f64) -> (Vec3, f32) {
        let Some(all) = self.cells.get(&cell(plan(root))).filter(|all| !all.is_empty()) else {
            return (Vec3::ZERO, 0.0);
        };
        let [now, later, last] = ECHOES.map(|(ago, share)| {
            let since = |tread: &Tread| ((frame - tread.frame) / fps) as f32 - ago;
            let [end, start] = Tread::lasts(RISING).map(|limit| all.partition_point(|own| since(own) > limit));
            let pressing = all[start..end].iter().map(|own| (own, Tread::pressure(since(own), RISING)));
            let (way, pressed) = Tread::push(pressing, root, height);
            (way / (way.length() + 0.1) * pressed * share, pressed)
        });
        let lean = now.0 + (later.0 + last.0 * (1.0 - later.1)) * (1.0 - now.1);
        let gives = ease_between(LOW[1], LOW[0], height);
        (raised(lean, 0.0) * FLATTEST * gives, now.1 * gives)
    }
}
