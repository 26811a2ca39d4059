//! Puts an awkward number in place of one in a text, which changes of single bytes seldom do.

use walla_base::Random;

const AWKWARD: &str = "0 1 2 3 -1 0.0 -0.5 1e-44 1e-20 1e-7 0.001 255 65535 65536 999990 1e7 1999999999 -1999999999 \
    2147483647 -2147483648 4294967295 9e11 -9e11 9223372036854775807 18446744073709551615 3e38 1e300 nan inf";
/// One change in so many is of this kind.
const SHARE: usize = 3;

/// None if it is another kind's turn, or the input is no text with numbers.
pub fn mutated(text: &[u8], seed: u32) -> Option<Vec<u8>> {
    let random = Random::new(seed.into());
    if random.index(SHARE) > 0 || text.iter().take(64).any(|&byte| byte == 0) {
        return None;
    }
    let is_in = |byte: &u8| byte.is_ascii_digit() || b"-.".contains(byte);
    let from = random.with(0).index(text.len() + 1);
    let digit = from + text[from..].iter().position(u8::is_ascii_digit)?;
    let start = digit - text[..digit].iter().rev().take_while(|byte| is_in(byte)).count();
    let end = digit + text[digit..].iter().take_while(|byte| is_in(byte)).count();
    let all: Vec<_> = AWKWARD.split(' ').collect();
    Some([&text[..start], all[random.with(1).index(all.len())].as_bytes(), &text[end..]].concat())
}
