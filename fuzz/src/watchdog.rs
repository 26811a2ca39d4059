//! Calls an input a hang by the CPU time that it takes. libFuzzer's own limit is on the clock, so a busy machine trips it.

use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

/// Ten seconds, in the hundredths that Linux counts.
const MOST_TICKS: u64 = 1000;

static INPUTS: AtomicU64 = AtomicU64::new(0);

pub fn note_input() {
    INPUTS.fetch_add(1, Ordering::Relaxed);
}

/// The process's user and system time.
fn ticks() -> u64 {
    let stat = std::fs::read_to_string("/proc/self/stat").expect("the fuzzer runs on Linux");
    stat.split(' ').skip(13).take(2).map(|field| field.parse::<u64>().unwrap()).sum()
}

pub fn start() {
    std::thread::spawn(|| {
        let (mut input, mut since) = (0, 0);
        loop {
            std::thread::sleep(Duration::from_millis(500));
            match INPUTS.load(Ordering::Relaxed) {
                same if same == input => assert!(ticks() - since < MOST_TICKS, "this input hangs"),
                next => (input, since) = (next, ticks()),
            }
        }
    });
}
