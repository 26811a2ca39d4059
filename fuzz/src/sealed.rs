//! Changes what is inside one block of a checksummed file and seals it again, so that the fuzzer gets past the checksums.

use std::ops::Range;

use libfuzzer_sys::fuzzer_mutate;
use serde_json::{Value, json};
use walla_base::Random;
use walla_crowd::sealed::{seal, seal_value, unseal, unseal_value};

/// A file's magic and its version.
const HEAD_BYTES: usize = 12;
/// So many bytes of a block are open to one change.
const WINDOW: usize = 32;
/// One change in so many is to the file's own bytes.
const RAW_SHARE: u32 = 16;

/// None for a file of any other kind, or one that is too damaged to take apart.
pub fn mutated(file: &[u8], seed: u32) -> Option<Vec<u8>> {
    let (choice, is_raw) = ((seed / RAW_SHARE) as usize, seed.is_multiple_of(RAW_SHARE));
    match file.first_chunk().filter(|_| !is_raw)? {
        b"WALLAPTS" => point_cache(file, choice),
        b"\x89WALLA\r\n" => cache(file, choice),
        _ => None,
    }
}

/// Most changes keep the length, since lists are counted and one byte more would spoil all that follows.
fn changed(mut bytes: Vec<u8>, choice: usize) -> Vec<u8> {
    let random = Random::new(choice as u64);
    let start = random.index(bytes.len() + 1).saturating_sub(WINDOW / 2);
    let window = start..bytes.len().min(start + WINDOW);
    let mut new = [&bytes[window.clone()], &[0; WINDOW]].concat();
    let size = fuzzer_mutate(&mut new, window.len(), window.len() + WINDOW);
    new.truncate(if random.with(1).index(4) == 0 { size } else { window.len() });
    bytes.splice(window, new);
    bytes
}

/// The block that a file's last eight bytes point to.
fn index_of(file: &[u8]) -> Option<&[u8]> {
    let (rest, start) = file.split_last_chunk()?;
    rest.get(u64::from_le_bytes(*start) as usize..)
}

fn append(file: &mut Vec<u8>, block: &[u8]) -> Range<u64> {
    file.extend(block);
    (file.len() - block.len()) as u64..file.len() as u64
}

fn closed(mut file: Vec<u8>, index: &[u8]) -> Vec<u8> {
    let start = append(&mut file, index).start;
    file.extend(start.to_le_bytes());
    file
}

fn ranges(json: &mut Value) -> Vec<&mut Value> {
    if json.get("start").is_some() {
        return vec![json];
    }
    match json {
        Value::Array(all) => all.iter_mut().flat_map(ranges).collect(),
        Value::Object(all) => all.values_mut().flat_map(ranges).collect(),
        _ => Vec::new(),
    }
}

fn point_cache(file: &[u8], choice: usize) -> Option<Vec<u8>> {
    let resealed = |block: &[u8]| zstd::bulk::compress(&changed(zstd::decode_all(block).ok()?, choice), 1).ok();
    let mut index: Value = serde_json::from_slice(&zstd::decode_all(index_of(file)?).ok()?).ok()?;
    let (mut new, blocks) = (file.get(..HEAD_BYTES)?.to_vec(), ranges(&mut index));
    let (count, chosen) = (blocks.len(), choice % (blocks.len() + 1));
    for (at, range) in blocks.into_iter().enumerate() {
        let block = file.get(range["start"].as_u64()? as usize..range["end"].as_u64()? as usize)?;
        *range = json!(append(&mut new, &if at == chosen { resealed(block)? } else { block.to_vec() }));
    }
    let index = zstd::bulk::compress(index.to_string().as_bytes(), 1).ok()?;
    Some(closed(new, &if chosen == count { resealed(&index)? } else { index }))
}

/// Where a cache's roster, casts and chunks lie, as docs/cache.md has it.
type Index = (Range<u64>, Vec<(String, Range<u64>)>, Vec<Vec<Range<u64>>>);

fn cache(file: &[u8], choice: usize) -> Option<Vec<u8>> {
    let resealed = |block: &[u8]| Some(seal([&changed(unseal(block)?, choice)[..]]));
    let (mut index, mut new): (Index, _) = (unseal_value(index_of(file)?)?, file.get(..HEAD_BYTES)?.to_vec());
    let (roster, casts, chunks) = &mut index;
    let blocks: Vec<_> = [roster]
        .into_iter()
        .chain(casts.iter_mut().map(|cast| &mut cast.1))
        .chain(chunks.iter_mut().flatten())
        .collect();
    let (count, chosen) = (blocks.len(), choice % (blocks.len() + 1));
    for (at, range) in blocks.into_iter().enumerate() {
        let block = file.get(range.start as usize..range.end as usize)?;
        *range = append(&mut new, &if at == chosen { resealed(block)? } else { block.to_vec() });
    }
    let index = seal_value(&index);
    Some(closed(new, &if chosen == count { resealed(&index)? } else { index }))
}
