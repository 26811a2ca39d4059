//! Caches that are wrong inside, and have good checksums.

use std::fs;
use std::panic::catch_unwind;

use walla::Crowd;
use walla_base::Random;
use walla_crowd::Index;
use walla_crowd::sealed::{seal, seal_value, unseal, unseal_value};

use crate::format_1::stored;
use crate::stage::folder;

/// The cache with a few bytes of one block changed, and that block sealed again.
fn forged(cache: &[u8], random: Random) -> Vec<u8> {
    let (body, start) = cache.split_last_chunk().unwrap();
    let mut index: Index = unseal_value(&body[u64::from_le_bytes(*start) as usize..]).unwrap();
    let casts = index.casts.iter_mut().map(|cast| &mut cast.1);
    let mut blocks: Vec<_> = casts.chain(index.chunks.iter_mut().flatten()).chain([&mut index.roster]).collect();
    let block = blocks.swap_remove(random.named("block").index(blocks.len()));
    let mut bytes = unseal(&cache[block.start as usize..block.end as usize]).unwrap();
    for change in (0..=random.named("changes").index(4) as u64).map(|change| random.with(change)) {
        let at = change.with(0).index(bytes.len());
        // These keep the length of a varint, so that most forgeries get past the decoder.
        let low = [0, 0x7F, bytes[at].wrapping_add(1), change.with(1).bits() as u8][change.with(2).index(4)];
        bytes[at] = bytes[at] & 0x80 | low & 0x7F;
    }
    let mut forged = [body, &seal([&bytes[..]])].concat();
    *block = body.len() as u64..forged.len() as u64;
    let start = (forged.len() as u64).to_le_bytes();
    forged.extend(seal_value(&index).into_iter().chain(start));
    forged
}

#[test]
fn a_cache_that_ends_before_its_clock_begins_is_refused() {
    let (whole, path) = (walla_crowd::Crowd::open(&stored("crowd.walla"), None).unwrap(), folder().join("late.walla"));
    let (mut roster, casts) = (whole.roster().clone(), walla_crowd::cast_blocks(&stored("crowd.walla")).unwrap());
    roster.clock.first_frame = 1000;
    let casts: Vec<_> = casts.iter().map(|(name, block)| (name.as_str(), &block[..])).collect();
    walla_crowd::CacheWriter::create(&path, &roster, &casts).unwrap().finish_from(&stored("crowd.walla")).unwrap();
    assert!(Crowd::open(&path, None).is_err_and(|error| error.to_string().contains("the roster")));
}

/// `WALLA_FORGERIES` asks for more of them.
#[test]
fn a_forged_cache_is_refused_or_plays_without_a_panic() {
    let count = std::env::var("WALLA_FORGERIES").map_or(150, |count| count.parse().unwrap());
    let (cache, path) = (fs::read(stored("crowd.walla")).unwrap(), folder().join("forged.walla"));
    let (mut refused, mut panics) = (0, Vec::new());
    fs::create_dir_all(folder()).unwrap();
    for seed in 0..count {
        fs::write(&path, forged(&cache, Random::new(seed))).unwrap();
        let played = catch_unwind(|| {
            let crowd = Crowd::open(&path, (seed % 2 == 0).then_some(9..=30))?;
            for (agent, frame) in crowd.agents().flat_map(|agent| [10.0, 29.5].map(|frame| (agent, frame))) {
                crowd.bounds(agent, frame, frame + 0.5);
                crowd.deform(agent, frame, seed as usize % Crowd::LEVELS);
            }
            walla::Result::Ok(())
        });
        match played {
            Ok(result) => refused += u64::from(result.is_err_and(|error| error.to_string().contains("damaged"))),
            Err(_) => panics.push(seed),
        }
    }
    assert!(panics.is_empty(), "these seeds panic: {panics:?}");
    // Most bytes are samples and points, which can be anything.
    assert!((count / 30..count / 2).contains(&refused), "{refused} of {count} are refused");
}
