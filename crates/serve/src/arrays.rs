//! The binary form of a reply: named arrays, one after another.

use bytemuck::Pod;

const _: () = assert!(cfg!(target_endian = "little"), "arrays are sent as they lie in memory");

const NAME_BYTES: usize = 24;
/// A name, a type and a length.
const HEAD_BYTES: usize = NAME_BYTES + 8;
const ALIGNMENT: usize = 8;

/// A number that arrays are made of.
pub(crate) trait Number: Pod {
    /// As NumPy spells it.
    const TYPE: [u8; 4];
}

impl Number for u8 {
    const TYPE: [u8; 4] = *b"<u1\0";
}

impl Number for u32 {
    const TYPE: [u8; 4] = *b"<u4\0";
}

impl Number for f32 {
    const TYPE: [u8; 4] = *b"<f4\0";
}

impl Number for f64 {
    const TYPE: [u8; 4] = *b"<f8\0";
}

/// Adds an array of things that are each made of some `N`s.
pub(crate) fn put<N: Number>(out: &mut Vec<u8>, name: &str, values: &[impl Pod]) {
    let (bytes, mut head): (&[u8], _) = (bytemuck::cast_slice(values), [0; NAME_BYTES]);
    head[..name.len()].copy_from_slice(name.as_bytes());
    for piece in [&head[..], &N::TYPE, &(bytes.len() as u32).to_le_bytes(), bytes] {
        out.extend_from_slice(piece);
    }
    out.resize(out.len() + bytes.len().next_multiple_of(ALIGNMENT) - bytes.len(), 0);
}

/// Reads a reply from its start to its end.
pub(crate) struct Arrays<'a>(pub &'a [u8]);

impl Arrays<'_> {
    /// The next array of a name, past any others, unless the reply is damaged or has no more.
    pub fn next<T: Pod>(&mut self, name: &str) -> Option<Vec<T>> {
        loop {
            let (head, rest) = self.0.split_first_chunk::<HEAD_BYTES>()?;
            let length = u32::from_le_bytes(*head.last_chunk()?) as usize;
            let (bytes, rest) = rest.split_at_checked(length.next_multiple_of(ALIGNMENT))?;
            self.0 = rest;
            if head[..NAME_BYTES].split(|&byte| byte == 0).next() == Some(name.as_bytes()) {
                return length.is_multiple_of(size_of::<T>()).then(|| bytemuck::pod_collect_to_vec(&bytes[..length]));
            }
        }
    }
}
