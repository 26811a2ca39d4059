//! Undoes the compression of a binary layer's tables and arrays.

use walla_base::Result;

use crate::bytes::{Cursor, signed};

/// LZ4 never makes more bytes than this from one.
const BEST_RATIO: u64 = 255;

/// LZ4 blocks with their length before them, which hold at most `most` bytes.
pub(super) fn blocks(from: &mut Cursor, most: u64) -> Result<Vec<u8>> {
    let length = from.number(8)?;
    let mut own = *from;
    from.take(length, 1)?;
    let (mut out, mut filled) = (vec![0; most.min(length * BEST_RATIO) as usize], 0);
    let count = own.number(1)?;
    for _ in 0..count.max(1) {
        let length = if count == 0 { length.saturating_sub(1) } else { own.number(4)? };
        let (start, block) = (own, own.take(length, 1)?);
        let made = lz4_flex::block::decompress_into(block, &mut out[filled..]);
        filled += made.map_err(|_| start.fault("this compressed block does not unpack"))?;
    }
    out.truncate(filled);
    Ok(out)
}

/// Integers of four or eight bytes, which are kept as steps from each to the next: the commonest step, two bits for the
/// size of each step, and then those that are not the commonest.
pub(super) fn integers(from: &mut Cursor, count: u64, size: usize) -> Result<Vec<i64>> {
    let start = *from;
    let bytes = blocks(from, count.saturating_mul(size as u64 + 1).saturating_add(size as u64))?;
    let unpack = || {
        let (commonest, rest) = bytes.split_at_checked(size)?;
        let (codes, mut steps) = rest.split_at_checked(count.div_ceil(4) as usize)?;
        let (commonest, mut last) = (signed(commonest), 0i64);
        let next = |at: usize| {
            let code = codes[at / 4] >> (at % 4 * 2) & 3;
            last = last.wrapping_add(if code == 0 { commonest } else { signed(steps.split_off(..size << code >> 3)?) });
            Some(if size == 4 { i64::from(last as i32) } else { last })
        };
        (0..count as usize).map(next).collect()
    };
    let all = if count == 0 { Some(Vec::new()) } else { unpack() };
    all.ok_or_else(|| start.fault(format!("a count of {count} goes beyond the end of this compressed list")))
}
