//! A block of a point cache: whole numbers in a few streams, each compressed alone, so that like sizes stand together.

use std::io::{self, Read};

const STREAMS: usize = 4;
/// A series goes in the first stream if its numbers need no more bits than this on average, and so on.
const STREAM_BITS: [usize; 2] = [2, 5];
/// Higher levels save under 1%: there is little for them to match.
const LEVEL: i32 = 3;

/// The first stream has single numbers, and the others have series.
#[derive(Default)]
pub(super) struct Numbers([Vec<i32>; STREAMS]);

impl Numbers {
    pub fn put(&mut self, number: usize) {
        self.0[0].push(number as i32);
    }

    /// Stores a series as it is, or as its first or second differences, whichever are smallest.
    pub fn put_series(&mut self, series: impl IntoIterator<Item = i32>) {
        let differences = |of: &Vec<i32>| {
            Some(of.iter().scan(0, |last, &next| Some(next.wrapping_sub(std::mem::replace(last, next)))).collect())
        };
        let bits =
            |all: &Vec<i32>| all.iter().map(|one| 32 - one.unsigned_abs().leading_zeros() as usize).sum::<usize>();
        let orders = std::iter::successors(Some(series.into_iter().collect()), differences).take(3).enumerate();
        let Some((order, best)) = orders.min_by_key(|(_, all)| bits(all)) else { return };
        let stream = 1 + STREAM_BITS.iter().filter(|&&most| bits(&best) > most * best.len()).count();
        self.put(order + 3 * stream);
        self.0[stream].extend(best);
    }

    /// The same after its length.
    pub fn put_list(&mut self, list: impl IntoIterator<Item = u32>) {
        let list: Vec<_> = list.into_iter().map(u32::cast_signed).collect();
        self.put(list.len());
        self.put_series(list);
    }

    pub fn sealed(&self) -> io::Result<Vec<u8>> {
        let streams = self.0.iter().map(|stream| seal(&postcard::to_stdvec(stream).map_err(io::Error::other)?));
        Ok(streams.collect::<io::Result<Vec<_>>>()?.concat())
    }
}

impl FromIterator<Self> for Numbers {
    fn from_iter<T: IntoIterator<Item = Self>>(all: T) -> Self {
        let mut joined = Self::default();
        all.into_iter().for_each(|more| joined.0.iter_mut().zip(more.0).for_each(|(own, more)| own.extend(more)));
        joined
    }
}

/// One Zstandard frame, with its checksum.
pub(super) fn seal(bytes: &[u8]) -> io::Result<Vec<u8>> {
    let mut compressor = zstd::bulk::Compressor::new(LEVEL)?;
    compressor.include_checksum(true)?;
    compressor.compress(bytes)
}

pub(super) fn unseal(block: &[u8]) -> Option<Vec<u8>> {
    let (mut bytes, most) = (Vec::new(), walla_base::limits::FILE_BYTES.most / 4);
    zstd::Decoder::with_buffer(block).ok()?.take(most).read_to_end(&mut bytes).ok().map(|_| bytes)
}

/// Gives the numbers back in the order that they were put, or nothing if the block is damaged.
pub(super) struct Taker([std::vec::IntoIter<i32>; STREAMS]);

impl Taker {
    pub fn new(block: &[u8]) -> Option<Self> {
        Some(Self(postcard::from_bytes::<[Vec<i32>; STREAMS]>(&unseal(block)?).ok()?.map(Vec::into_iter)))
    }

    pub fn one(&mut self) -> Option<usize> {
        self.0[0].next()?.try_into().ok()
    }

    pub fn series(&mut self, length: usize) -> Option<Vec<i32>> {
        let code = self.one()?;
        let mut series: Vec<_> = self.0.get_mut(code / 3).filter(|left| left.len() >= length)?.take(length).collect();
        for _ in 0..code % 3 {
            (1..length).for_each(|at| series[at] = series[at].wrapping_add(series[at - 1]));
        }
        Some(series)
    }

    pub fn list(&mut self) -> Option<Vec<u32>> {
        let length = self.one()?;
        Some(self.series(length)?.into_iter().map(i32::cast_unsigned).collect())
    }
}
