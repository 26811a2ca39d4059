//! Walla's half of `benches/capture.py`: `live_bench TAKE CHARACTER COUNT SECONDS` has COUNT characters each decode and
//! retarget a stream of the take, at 60 fps. The driver takes this process's CPU time at two lengths, so that loading cancels out.

use std::error::Error;
use std::hint::black_box;

use walla_base::{Diagnostics, Place};
use walla_formats::vmc::Frame;
use walla_mocap::stage::{Follower, Performance, Player};
use walla_mocap::{BodySource, TakeSource};

const STEP: f32 = 1.0 / 60.0;

fn main() -> Result<(), Box<dyn Error>> {
    let (arguments, notes): (Vec<String>, _) = (std::env::args().collect(), &mut Diagnostics::default());
    let [_, take, character, count, seconds] = &arguments[..] else {
        return Err("usage: live_bench TAKE CHARACTER COUNT SECONDS".into());
    };
    let (name, reading, settings, source) = Default::default();
    let (own, place) = (walla_formats::read_character(take.as_ref(), notes)?.into(), Place::file(take));
    let take = Performance::new(
        &TakeSource { name, character: own, clip: 0, reading, settings, is_action: true, source, place },
        notes,
    )?;
    let frames = take.resampled(0.0, STEP, (take.duration() / STEP) as usize).streamed()?;
    let packets: Vec<_> = frames.iter().map(Frame::packets).collect();
    let body =
        BodySource { character: walla_formats::read_character(character.as_ref(), notes)?, ..BodySource::default() };
    let player = Player::new(&walla_mocap::prepare(vec![body], &[], notes)?.0.members[0])?;
    let stream = |_| Ok((Frame::default(), Follower::new(&frames[0], &player)?));
    let mut streams = (0..count.parse::<usize>()?).map(stream).collect::<walla_base::Result<Vec<_>>>()?;
    for frame in 0..60 * seconds.parse::<usize>()? {
        for (at, (heard, follower)) in streams.iter_mut().enumerate() {
            for packet in &packets[(frame + 7 * at) % packets.len()] {
                heard.hear(packet, |whole| _ = black_box(follower.follow(whole, STEP, &player)));
            }
        }
    }
    println!("{} {}", frames[0].bones.iter().flatten().count(), streams[0].1.follow(&frames[0], STEP, &player).len());
    Ok(())
}
