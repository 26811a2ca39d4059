//! Compressed, checksummed blocks of bytes: what the cache and the prepared casts are made of.

use std::io::Read;

use serde::Serialize;
use serde::de::DeserializeOwned;
use walla_base::limits;

const CHECKSUM_BYTES: usize = 16;
/// Zstandard's higher levels save under 3% on recipes, at several times the cost.
const LEVEL: i32 = 1;

fn checksum(bytes: &[u8]) -> [u8; CHECKSUM_BYTES] {
    let hash = blake3::hash(bytes);
    std::array::from_fn(|index| hash.as_bytes()[index])
}

/// Compresses each run of bytes on its own, so that unlike data do not share statistics, and adds a checksum.
pub fn seal<'a>(runs: impl IntoIterator<Item = &'a [u8]>) -> Vec<u8> {
    let mut compressor = zstd::bulk::Compressor::new(LEVEL).expect("the level is valid");
    let mut block = Vec::new();
    for run in runs {
        block.extend(compressor.compress(run).expect("the output is given room for the worst case"));
    }
    summed(block)
}

/// Bytes as they are, with a checksum.
pub fn summed(mut bytes: Vec<u8>) -> Vec<u8> {
    bytes.extend(checksum(&bytes));
    bytes
}

/// The bytes of a block before its checksum, unless it is damaged.
pub fn verified(block: &[u8]) -> Option<&[u8]> {
    block.split_last_chunk().filter(|(body, sum)| checksum(body) == **sum).map(|(body, _)| body)
}

/// The runs of a block, joined, unless it is damaged.
pub fn unseal(block: &[u8]) -> Option<Vec<u8>> {
    let (decoder, mut runs) = (zstd::Decoder::with_buffer(verified(block)?).ok()?, Vec::new());
    let length = decoder.take(limits::FILE_BYTES.most + 1).read_to_end(&mut runs).ok()?;
    limits::FILE_BYTES.check(length as u64).ok().map(|()| runs)
}

/// A value as a block.
pub fn seal_value(value: &impl Serialize) -> Vec<u8> {
    seal([&postcard::to_stdvec(value).expect("Walla's types have sequences of known length only")[..]])
}

/// The value in a block, unless it is damaged or of another type.
pub fn unseal_value<T: DeserializeOwned>(block: &[u8]) -> Option<T> {
    postcard::from_bytes(&unseal(block)?).ok()
}
