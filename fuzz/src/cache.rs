//! A cache: whatever opens is described, bounded, posed and deformed.

use glam::Vec3;
use walla_host::{Host, Scratch};
use walla_rig::LEVELS;

use crate::files::{accepted, write};

const MOST_AGENTS: usize = 4;

pub fn crowd(bytes: &[u8]) {
    let path = &write(&["a.walla"], bytes);
    let Some(host) = accepted(|_| Host::open(path, None)) else { return };
    let (roster, mut scratch) = (host.crowd().roster(), Scratch::default());
    let [first, last] = [roster.frames.first, roster.frames.last].map(f64::from);
    let times = [first, 0.5 * (first + last) + 0.25, last].map(|frame| roster.clock.rate.time(frame));
    host.describe();
    for agent in host.crowd().agents().take(MOST_AGENTS) {
        host.look(agent);
        host.bounds(agent, [times[0], times[1]]);
        for (time, level) in times.into_iter().zip([0, 1, LEVELS - 1]) {
            host.controls(agent, host.pose(agent, time, &mut scratch));
            let [mut points, mut normals] = [(); 2].map(|()| vec![Vec3::ZERO; host.vertex_count(agent, level)]);
            host.deform((agent, time, level), &mut scratch, &mut points, Some(&mut normals));
            for part in host.parts_of(agent) {
                host.mesh(host.body_of(agent), part, level);
                host.hidden(agent, part, level);
            }
        }
    }
}
