//! Finds who is near whom, in a grid that wraps round so that it serves a world of any size.

use glam::Vec2;

use crate::walker::Walker;

/// Agents look this far for each other. Metres.
const REACH: f32 = 3.2;
/// Agents that are further apart in height are on different floors. Metres.
const FLOOR_GAP: f32 = 1.6;
/// Nearer than this, someone matters even while moving away. Metres.
const CLOSE: f32 = 1.1;
/// No agent minds more than this many.
const MOST: usize = 12;

/// An agent as others see it.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Neighbour {
    pub position: Vec2,
    /// Between how it moves and how it is about to.
    pub velocity: Vec2,
    pub height: f32,
    pub girth: f32,
    pub agent: u32,
}

/// Everyone, as they were after the last step.
#[derive(Default)]
pub(crate) struct Neighbours {
    /// Cells along a side: a power of two.
    side: u32,
    cell: f32,
    /// Where each cell's agents begin in `all`, and then the end.
    starts: Vec<u32>,
    all: Vec<Neighbour>,
}

impl Neighbours {
    #[inline]
    fn cell_of(&self, point: Vec2) -> [u32; 2] {
        // Truncation after a large shift rounds down without a call into the C library.
        point.to_array().map(|metres| (f64::from(metres / self.cell) + 1e9) as u32)
    }

    #[inline]
    fn slot(&self, x: u32, z: u32) -> usize {
        ((z & (self.side - 1)) * self.side + (x & (self.side - 1))) as usize
    }

    pub fn rebuild(&mut self, walkers: &[Walker]) {
        self.side = (walkers.len() as u32).isqrt().next_power_of_two().clamp(4, 4096);
        self.cell = REACH * walkers.iter().map(|walker| walker.girth).fold(1.0, f32::max);
        let slots: Vec<_> =
            walkers.iter().map(|walker| self.cell_of(walker.position())).map(|[x, z]| self.slot(x, z)).collect();
        self.starts.clear();
        self.starts.resize((self.side * self.side) as usize + 1, 0);
        slots.iter().for_each(|&slot| self.starts[slot] += 1);
        (1..self.starts.len()).for_each(|slot| self.starts[slot] += self.starts[slot - 1]);
        self.all.resize(walkers.len(), Neighbour::default());
        for (agent, (walker, &slot)) in walkers.iter().zip(&slots).enumerate().rev() {
            self.starts[slot] -= 1;
            self.all[self.starts[slot] as usize] = Neighbour {
                position: walker.position(),
                velocity: walker.velocity.lerp(walker.wish, 0.4),
                height: walker.spot.position.y,
                girth: walker.girth,
                agent: agent as u32,
            };
        }
    }

    /// Sets `near` to those whom an agent has to mind, with their positions measured from it.
    pub fn around(&self, agent: u32, walker: &Walker, near: &mut Vec<Neighbour>) {
        let (here, [x, z]) = (walker.position(), self.cell_of(walker.position()));
        let close = CLOSE * walker.girth;
        near.clear();
        for slot in
            (0..9).map(|at| self.slot(x.wrapping_add(at % 3).wrapping_sub(1), z.wrapping_add(at / 3).wrapping_sub(1)))
        {
            for other in &self.all[self.starts[slot] as usize..self.starts[slot + 1] as usize] {
                let (offset, closing) = (other.position - here, walker.velocity - other.velocity);
                let squared = offset.length_squared();
                let may_meet = (squared < close * close) | (offset.dot(closing) > -0.15 * squared);
                let is_near =
                    (squared < self.cell * self.cell) & ((other.height - walker.spot.position.y).abs() < FLOOR_GAP);
                if is_near & may_meet & (other.agent != agent) {
                    near.push(Neighbour { position: offset, ..*other });
                }
            }
        }
        if near.len() > MOST {
            near.select_nth_unstable_by_key(MOST, |other| (other.position.length_squared().to_bits(), other.agent));
            near.truncate(MOST);
            near.sort_unstable_by_key(|other| other.agent);
        }
    }
}
