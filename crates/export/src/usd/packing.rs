//! How the crate format compresses its tables.

use std::io;

/// The most that LZ4 takes in one block.
const LARGEST_BLOCK: usize = 0x7E00_0000;

pub fn put_count(out: &mut Vec<u8>, count: usize) {
    out.extend((count as u64).to_le_bytes());
}

/// Appends a length, a zero that means "one block", and an LZ4 block.
pub fn put_packed(out: &mut Vec<u8>, bytes: &[u8]) -> io::Result<()> {
    if bytes.len() > LARGEST_BLOCK {
        return Err(io::Error::other("there are too many prims for one USD file"));
    }
    let block = lz4_flex::block::compress(bytes);
    put_count(out, block.len() + 1);
    out.push(0);
    out.extend(block);
    Ok(())
}

/// Appends integers as steps from one to the next: the commonest step, two bits for each step's size (the commonest,
/// or 1, 2 or 4 bytes), then those bytes, all packed. We always name 0 as the commonest, and leave the rest to LZ4.
pub fn put_integers(out: &mut Vec<u8>, values: impl ExactSizeIterator<Item = i32>) -> io::Result<()> {
    let mut bytes = vec![0; 4 + values.len().div_ceil(4)];
    let mut last = 0;
    for (at, value) in values.enumerate() {
        let step = value.wrapping_sub(std::mem::replace(&mut last, value));
        let (code, length) = match step {
            0 => (0, 0),
            -128..=127 => (1, 1),
            -32_768..=32_767 => (2, 2),
            _ => (3, 4),
        };
        bytes[4 + at / 4] |= code << (at % 4 * 2);
        bytes.extend(&step.to_le_bytes()[..length]);
    }
    put_packed(out, &bytes)
}
