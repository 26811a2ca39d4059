//! Town houses with shops. Each is built with its front on z = 0, facing +Z, and its middle on x = 0.

use std::f32::consts::{FRAC_PI_2, PI};

use glam::{Vec2, Vec3};
use walla_base::Random;

use crate::masonry::finishes::Finish;
use crate::masonry::mason::Mason;

pub const DEPTH: f32 = 9.0;
const SHOP_HEIGHT: f32 = 3.9;
const STOREY: f32 = 2.9;
/// A roof's rise over its run. It is too steep to be taken for a floor.
const PITCH: f32 = 1.05;

/// `half` either side of `middle`.
pub fn span(middle: f32, half: f32) -> [f32; 2] {
    [middle - half, middle + half]
}

/// The middles of `count` equal bays across a width.
pub fn bays(width: f32, count: usize) -> impl Iterator<Item = f32> {
    (0..count).map(move |bay| ((bay as f32 + 0.5) / count as f32 - 0.5) * width)
}

/// A framed window with its sill at `sill`, which is `size` wide and high.
pub fn window(mason: &mut Mason, x: f32, sill: f32, size: Vec2) {
    let (across, up) = (span(x, size.x / 2.0), [sill, sill + size.y]);
    mason.sheet(Finish::Trim, span(x, size.x / 2.0 + 0.11), up, 0.02);
    mason.sheet(Finish::Glass, across, up, 0.03);
    mason.sheet(Finish::Trim, span(x, 0.03), up, 0.04);
    mason.sheet(Finish::Trim, across, span(sill + 0.66 * size.y, 0.03), 0.045);
    mason.block(Finish::Trim, span(x, size.x / 2.0 + 0.18), [sill - 0.1, sill], [0.0, 0.15]);
    mason.block(Finish::Trim, span(x, size.x / 2.0 + 0.16), [up[1], up[1] + 0.17], [0.0, 0.12]);
}

/// A roof whose ridge runs along z, over a wall that ends at `eaves`, with the gables under it.
pub fn gabled(mason: &mut Mason, [wall, roof]: [Finish; 2], half: f32, eaves: f32, z: [f32; 2]) {
    let ridge = eaves + half * PITCH;
    mason.prism(wall, &[(-half, eaves), (half, eaves), (0.0, ridge)].map(Vec2::from), z);
    for side in [-1.0, 1.0] {
        let (foot, top) = (Vec2::new(side * (half + 0.3), eaves - 0.3 * PITCH), Vec2::new(0.0, ridge));
        let [left, right] = if side < 0.0 { [foot, top] } else { [top, foot] };
        let slab = |low: f32, high: f32| {
            [left + Vec2::Y * low, right + Vec2::Y * low, right + Vec2::Y * high, left + Vec2::Y * high]
        };
        mason.prism(Finish::Trim, &slab(0.0, 0.16), [z[0] - 0.16, z[1] + 0.16]);
        mason.prism(roof, &slab(0.16, 0.3), [z[0] - 0.28, z[1] + 0.28]);
    }
}

/// A striped awning that slopes out from the wall, well over people's heads.
fn awning(mason: &mut Mason, x: [f32; 2], cloth: Finish) {
    let stripes = ((x[1] - x[0]) / 0.4) as usize | 1;
    for stripe in 0..stripes {
        let [a, b] = [stripe, stripe + 1].map(|edge| x[0] + (x[1] - x[0]) * edge as f32 / stripes as f32);
        let finish = if stripe % 2 == 0 { cloth } else { Finish::CANVAS };
        mason.panel(finish, &[(a, 2.6, 1.6), (b, 2.6, 1.6), (b, 3.25, 0.15), (a, 3.25, 0.15)].map(Vec3::from));
        let scallop = [(a, 2.6), (a, 2.42), (a.midpoint(b), 2.34), (b, 2.42), (b, 2.6)];
        mason.panel(finish, &scallop.map(|(x, y)| Vec3::new(x, y, 1.6)));
    }
}

pub struct House {
    pub width: f32,
    /// Its place in the town, which chooses its colours so that neighbours differ.
    pub number: usize,
    /// Whether a street runs along its left side, and its right.
    pub corners: [bool; 2],
}

impl House {
    fn key(&self, purpose: &str) -> Random {
        Random::new(self.number as u64).named(purpose)
    }

    fn paint(&self) -> Finish {
        Finish::Paint(self.number * 2)
    }

    fn storeys(&self) -> usize {
        [2, 2, 1, 2, 3, 2, 1][self.number % 7]
    }

    /// Walls and a roof, which is all that shows of a house behind another.
    pub fn shell(&self, mason: &mut Mason) {
        let (half, wall) = (self.width / 2.0, Finish::Plaster(self.number * 3));
        let eaves = SHOP_HEIGHT + STOREY * self.storeys() as f32 + self.key("eaves").between(0.2, 0.8);
        let finishes = [wall, Finish::Roof(self.key("roof").index(5))];
        mason.block(wall, span(0.0, half), [0.0, eaves], [-DEPTH, 0.0]);
        if self.width < 7.6 && self.key("gable").unit() < 0.6 {
            gabled(mason, finishes, half, eaves, [-DEPTH, 0.0]);
            return window(mason, 0.0, eaves + 0.3, Vec2::new(0.8, 1.2));
        }
        mason.at(Vec3::Z * -DEPTH / 2.0, FRAC_PI_2, |mason| {
            gabled(mason, finishes, DEPTH / 2.0, eaves, span(0.0, half - 0.01))
        });
        mason.block(Finish::Trim, span(0.0, half), [eaves - 0.5, eaves - 0.2], [0.0, 0.16]);
        for x in bays(self.width, 2) {
            mason.at(Vec3::new(x, eaves + 0.7, -0.55), 0.0, |mason| {
                mason.block(wall, span(0.0, 0.65), [0.0, 1.4], [-1.6, 0.0]);
                gabled(mason, finishes, 0.65, 1.4, [-2.2, 0.0]);
                window(mason, 0.0, 0.35, Vec2::new(0.7, 0.85));
            });
        }
        let (x, top) = (half - 1.0, eaves + DEPTH / 2.0 * PITCH + 1.0);
        mason.block(Finish::Plaster(7), span(x, 0.45), [eaves, top], span(-3.8, 0.35));
        mason.block(Finish::Trim, span(x, 0.53), [top, top + 0.14], span(-3.8, 0.43));
    }

    pub fn build(&self, mason: &mut Mason) {
        self.shell(mason);
        self.upstairs(mason, self.width);
        self.shop(mason, self.width);
        for (side, _) in [-1.0, 1.0].into_iter().zip(self.corners).filter(|(_, is_corner)| *is_corner) {
            mason.at(Vec3::new(side * self.width / 2.0, 0.0, -DEPTH / 2.0), side * FRAC_PI_2, |mason| {
                self.upstairs(mason, DEPTH);
                self.shop(mason, DEPTH);
            });
        }
    }

    fn upstairs(&self, mason: &mut Mason, width: f32) {
        mason.block(Finish::Trim, span(0.0, width / 2.0), [SHOP_HEIGHT - 0.1, SHOP_HEIGHT + 0.1], [0.0, 0.1]);
        for storey in 0..self.storeys() {
            let sill = SHOP_HEIGHT + 0.85 + STOREY * storey as f32;
            for (bay, x) in bays(width - 0.4, (width / 2.2) as usize).enumerate() {
                window(mason, x, sill, Vec2::new(0.9, 1.55));
                for side in [-0.76, 0.76].into_iter().filter(|_| self.key("shutters").unit() < 0.65) {
                    mason.block(self.paint(), span(x + side, 0.2), [sill, sill + 1.55], [0.0, 0.06]);
                }
                if self.key("flowers").with((storey * 8 + bay) as u64).unit() < 0.35 {
                    window_box(mason, Vec3::new(x, sill, 0.25));
                }
            }
        }
    }

    fn shop(&self, mason: &mut Mason, width: f32) {
        let (inner, count) = (width - 0.9, (width / 2.0) as usize);
        let (half, door) = (inner / count as f32 / 2.0, self.key("door").index(count));
        mason.block(Finish::Stone, span(0.0, width / 2.0), [0.0, 0.6], [0.0, 0.05]);
        mason.block(self.paint(), span(0.0, inner / 2.0 + 0.1), [0.0, 3.0], [0.0, 0.09]);
        mason.block(self.paint(), span(0.0, inner / 2.0 + 0.2), [3.0, 3.62], [0.0, 0.18]);
        for (bay, x) in bays(inner, count).enumerate() {
            if bay == door {
                mason.sheet(Finish::Wood, span(x, 0.55), [0.02, 2.3], 0.1);
                mason.sheet(Finish::Glass, span(x, 0.38), [1.05, 2.1], 0.11);
            } else {
                mason.sheet(Finish::Glass, span(x, half - 0.14), [0.75, 2.3], 0.1);
            }
            mason.sheet(Finish::Glass, span(x, half - 0.14), [2.42, 2.85], 0.1);
        }
        if self.key("awning").unit() < 0.7 {
            awning(mason, span(0.0, inner / 2.0), Finish::Cloth(self.number % 4));
        } else {
            mason.sheet(Finish::Gilt, span(0.0, inner / 4.0), span(3.31, 0.09), 0.19);
        }
    }
}

fn window_box(mason: &mut Mason, at: Vec3) {
    mason.at(at, 0.0, |mason| {
        mason.block(Finish::Wood, span(0.0, 0.5), [-0.2, 0.0], span(0.0, 0.11));
        for (tuft, x) in bays(1.0, 5).enumerate() {
            let finish = if tuft % 2 == 0 { Finish::Bloom } else { Finish::Leaves(1) };
            mason.at(Vec3::new(x, 0.0, 0.02), PI / 4.0, |mason| {
                mason.turned(finish, 4, &[(0.08, -0.04), (0.17, 0.1), (0.0, 0.24)])
            });
        }
    });
}
