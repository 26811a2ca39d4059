//! Steps a crowd with dodgy_2d: `dodgy-peer FILE STEPS FPS`. For each agent, the file has a position and the velocity
//! that it wants, as four little-endian floats. It prints how far they got.

use std::borrow::Cow;

use dodgy_2d::{Agent, AvoidanceOptions, Vec2};

/// As pyrvo is set: the nearest ten within three metres.
const REACH: f32 = 3.0;
const NEIGHBOURS: usize = 10;
const OPTIONS: AvoidanceOptions =
    AvoidanceOptions { obstacle_margin: 0.1, time_horizon: 2.0, obstacle_time_horizon: 2.0 };

/// Sorts the agents by cell, which keeps neighbours near in memory. Gives where each cell begins, and a point's cell.
fn sort(all: &mut Vec<(Agent, Vec2)>) -> (Vec<usize>, usize, impl Fn(Vec2) -> usize + use<>) {
    let low = all.iter().fold(Vec2::INFINITY, |low, own| low.min(own.0.position)) - 1.5 * REACH;
    let high = all.iter().fold(low, |high, own| high.max(own.0.position));
    let [across, down] = ((high - low) / REACH).to_array().map(|cells| cells as usize + 2);
    let cell = move |at: Vec2| ((at.y - low.y) / REACH) as usize * across + ((at.x - low.x) / REACH) as usize;
    let (mut starts, mut sorted) = (vec![0; across * down + 1], all.clone());
    all.iter().for_each(|own| starts[cell(own.0.position)] += 1);
    (1..starts.len()).for_each(|at| starts[at] += starts[at - 1]);
    for own in all.drain(..) {
        let start = &mut starts[cell(own.0.position)];
        *start -= 1;
        sorted[*start] = own;
    }
    *all = sorted;
    (starts, across, cell)
}

fn step(all: &mut Vec<(Agent, Vec2)>, seconds: f32) {
    let (starts, across, cell) = sort(all);
    let (mut near, mut neighbours) = (Vec::new(), Vec::new());
    let avoid = |(own, (agent, wanted)): (usize, &(Agent, Vec2))| {
        let rows = [0, 1, 2].map(|row| cell(agent.position) + row * across - across);
        let others = rows.into_iter().flat_map(|middle| starts[middle - 1]..starts[middle + 2]);
        let others = others.map(|other| (all[other].0.position.distance_squared(agent.position), other));
        near.clear();
        near.extend(others.filter(|&(square, other)| other != own && square < REACH * REACH));
        if near.len() > NEIGHBOURS {
            near.select_nth_unstable_by_key(NEIGHBOURS, |other: &(f32, usize)| other.0.to_bits());
        }
        neighbours.clear();
        neighbours.extend(near.iter().take(NEIGHBOURS).map(|other| Cow::Borrowed(&all[other.1].0)));
        agent.compute_avoiding_velocity(&neighbours, &[], *wanted, 1.8, seconds, &OPTIONS)
    };
    let velocities: Vec<_> = all.iter().enumerate().map(avoid).collect();
    for ((agent, _), velocity) in all.iter_mut().zip(velocities) {
        (agent.position, agent.velocity) = (agent.position + velocity * seconds, velocity);
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let [_, file, steps, fps] = &std::env::args().collect::<Vec<_>>()[..] else {
        return Err("usage: dodgy-peer FILE STEPS FPS".into());
    };
    let numbers: Vec<_> = std::fs::read(file)?.as_chunks().0.iter().map(|&bytes| f32::from_le_bytes(bytes)).collect();
    let agent = |&[x, y, along_x, along_y]: &[f32; 4]| {
        let velocity = Vec2::new(along_x, along_y);
        (Agent { position: Vec2::new(x, y), velocity, radius: 0.22, avoidance_responsibility: 1.0 }, velocity)
    };
    let mut all: Vec<_> = numbers.as_chunks().0.iter().map(agent).collect();
    let along =
        |all: &[(Agent, Vec2)]| all.iter().map(|own| f64::from(own.0.position.dot(own.1.normalize()))).sum::<f64>();
    let (before, seconds) = (along(&all), 1.0 / fps.parse::<f32>()?);
    (0..steps.parse()?).for_each(|_: u32| step(&mut all, seconds));
    println!("{:.1}", (along(&all) - before) / all.len() as f64);
    Ok(())
}
