//! Which square blocks of columns have cells. On a large set, only those near walls, steps and drops do: the open
//! ground between them becomes polygons without any, so a kilometre of terrain keeps the cells of a small square.

use glam::IVec2;

use crate::{NONE, OPEN};

/// Columns along a block's side.
pub const BLOCK: i32 = 8;

/// What a whole block has in it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Lie {
    /// Nothing to stand on.
    Void,
    /// One smooth floor, with nothing on it or over it.
    Plain,
    /// Anything else.
    Broken,
}

pub struct Blocks {
    /// How many there are each way.
    size: IVec2,
    /// Each one's number among those that have cells, or `OPEN`, or `NONE` for a void.
    numbers: Vec<u32>,
    /// How many have cells.
    count: usize,
}

impl Blocks {
    /// With cells in all of so many columns.
    pub fn dense(columns: IVec2) -> Self {
        let size = (columns + BLOCK - 1) / BLOCK;
        Self { size, numbers: (0..(size.x * size.y) as u32).collect(), count: (size.x * size.y) as usize }
    }

    /// A block is open if all within `margin` blocks of it are plain.
    pub fn sparse(size: IVec2, lies: &[Lie], margin: i32) -> Self {
        let is_plain = |at: IVec2| {
            at.min_element() >= 0 && at.cmplt(size).all() && lies[(at.y * size.x + at.x) as usize] == Lie::Plain
        };
        let mut count = 0;
        let number = |(at, lie): (IVec2, &Lie)| {
            if *lie == Lie::Void {
                NONE
            } else if (-margin..=margin).all(|z| (-margin..=margin).all(|x| is_plain(at + IVec2::new(x, z)))) {
                OPEN
            } else {
                count += 1;
                count as u32 - 1
            }
        };
        let places = (0..size.y).flat_map(|z| (0..size.x).map(move |x| IVec2::new(x, z)));
        let numbers = places.zip(lies).map(number).collect();
        Self { size, numbers, count }
    }

    /// How many columns may have cells.
    pub fn slots(&self) -> usize {
        self.count * (BLOCK * BLOCK) as usize
    }

    #[inline]
    fn number(&self, column: IVec2) -> u32 {
        let block = column / BLOCK;
        let is_inside = column.min_element() >= 0 && block.cmplt(self.size).all();
        if is_inside { self.numbers[(block.y * self.size.x + block.x) as usize] } else { NONE }
    }

    /// A column's place among those that may have cells.
    #[inline]
    pub fn slot(&self, column: IVec2) -> Option<usize> {
        let (number, within) = (self.number(column), column % BLOCK);
        (number < OPEN).then(|| number as usize * (BLOCK * BLOCK) as usize + (within.y * BLOCK + within.x) as usize)
    }

    #[inline]
    pub fn is_open(&self, column: IVec2) -> bool {
        self.number(column) == OPEN
    }

    /// Those of a row's columns from one x to another that may have cells, with their slots.
    #[inline]
    pub fn row(&self, z: i32, [from, to]: [i32; 2]) -> impl Iterator<Item = (i32, usize)> {
        let firsts = (from / BLOCK..=to.div_euclid(BLOCK)).map(|block| block * BLOCK);
        firsts.filter_map(move |first| Some((first, self.slot(IVec2::new(first, z))?))).flat_map(
            move |(first, slot)| {
                (first.max(from)..=(first + BLOCK - 1).min(to)).map(move |x| (x, slot + (x - first) as usize))
            },
        )
    }

    /// The least column of each open block.
    pub fn open(&self) -> impl Iterator<Item = IVec2> {
        let numbered = (0..).zip(&self.numbers).filter(|&(_, &number)| number == OPEN);
        numbered.map(|(at, _): (i32, _)| IVec2::new(at % self.size.x, at / self.size.x) * BLOCK)
    }

    /// Whether any column between two corners may have cells.
    pub fn any_between(&self, low: IVec2, high: IVec2) -> bool {
        let (low, high) = (low.max(IVec2::ZERO) / BLOCK, (high / BLOCK).min(self.size - 1));
        (low.y..=high.y).any(|z| (low.x..=high.x).any(|x| self.numbers[(z * self.size.x + x) as usize] < OPEN))
    }
}
