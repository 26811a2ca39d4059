//! The crowd from above: its paths, and how dense and how fast it is in each square of the ground.

use glam::{IVec2, Vec2, Vec3};
use rayon::prelude::*;
use walla_base::Interval;
use walla_base::math::plan;
use walla_crowd::{AgentId, Crowd};
use walla_geom::Aabb;

use crate::is_carried;

/// So many agents' paths are drawn at most, and the crowd is looked at so many times at most.
const MOST_PATHS: usize = 600;
const MOST_LOOKS: u64 = 120;
/// The maps have at most this many squares along a side, each at least this many metres wide.
const MOST_SQUARES: f32 = 100.0;
const FINEST_SQUARE: f32 = 0.5;
/// Density is counted over a block of squares that is about this wide. Metres.
const NEIGHBOURHOOD: f32 = 1.5;

pub(crate) struct Plan {
    /// Around all that the crowd walks on, with a margin in plan.
    pub bounds: Aabb,
    pub paths: Vec<(AgentId, Vec<Vec2>)>,
    /// A square's side in metres, and how many there are each way.
    pub side: f32,
    pub size: IVec2,
    /// For each square that anyone comes to: the most agents a square metre, and their mean speed in metres a second.
    pub density: Vec<Option<f32>>,
    pub speed: Vec<Option<f32>>,
}

impl Plan {
    pub fn new(crowd: &Crowd) -> Self {
        let (frames, clock) = (crowd.roster().frames, crowd.roster().clock);
        let mut looks: Vec<_> = frames.iter().step_by(frames.count().div_ceil(MOST_LOOKS) as usize).collect();
        looks.extend((looks.last() != Some(&frames.last)).then_some(frames.last));
        let place = |agent: AgentId, frame: f64| {
            let time = clock.rate.time(frame);
            (!is_carried(crowd, agent, time) && crowd.is_present(agent, Interval::at(time)))
                .then(|| crowd.root(agent, time).as_vec3())
        };
        let around = |&frame: &i32| Aabb::around(crowd.agents().filter_map(|agent| place(agent, frame.into())));
        let trodden = looks.par_iter().map(around).reduce(|| Aabb::EMPTY, Aabb::union);
        let trodden = if trodden.is_empty() { Aabb::around([Vec3::ZERO]) } else { trodden };
        let longest = plan(trodden.size()).max_element();
        // No map is more than twice as long as it is wide.
        let half = (0.5 * plan(trodden.size())).max(Vec2::splat(0.25 * longest)) + 2.0 + 0.05 * longest;
        let half = Vec3::new(half.x, 0.5 * trodden.size().y, half.y);
        let bounds = Aabb { min: trodden.centre() - half, max: trodden.centre() + half };
        let side = (plan(bounds.size()).max_element() / MOST_SQUARES).max(FINEST_SQUARE);
        let size = (plan(bounds.size()) / side).as_ivec2() + 1;

        let (count, reach) = ((size.x * size.y) as usize, (0.5 * NEIGHBOURHOOD / side) as i32);
        let look = |&frame: &i32| {
            // In each square: the density, the sum of the speeds, and how many there are.
            let mut squares = vec![Vec3::ZERO; count];
            for agent in crowd.agents() {
                let Some(here) = place(agent, frame.into()) else { continue };
                let next = crowd.root(agent, clock.rate.time(f64::from(frame) + 1.0)).as_vec3();
                let at = (plan(here - bounds.min) / side).as_ivec2().min(size - 1);
                squares[(at.y * size.x + at.x) as usize] +=
                    Vec3::new(0.0, next.distance(here) * clock.rate.fps() as f32, 1.0);
                let block = (-reach..=reach).flat_map(|z| (-reach..=reach).map(move |x| at + IVec2::new(x, z)));
                for at in block.filter(|at| at.min_element() >= 0 && at.cmplt(size).all()) {
                    squares[(at.y * size.x + at.x) as usize].x += ((2 * reach + 1) as f32 * side).powi(-2);
                }
            }
            squares
        };
        let mut all = vec![Vec3::ZERO; count];
        for squares in looks.par_iter().map(look).collect::<Vec<_>>() {
            all.iter_mut().zip(squares).for_each(|(all, own)| *all = (*all + own).with_x(all.x.max(own.x)));
        }
        let path = |agent| (agent, looks.iter().filter_map(|&frame| place(agent, frame.into())).map(plan).collect());
        Self {
            bounds,
            paths: crowd.agents().step_by(crowd.agents().len().div_ceil(MOST_PATHS).max(1)).map(path).collect(),
            side,
            size,
            density: all.iter().map(|square| (square.z > 0.0).then_some(square.x)).collect(),
            speed: all.iter().map(|square| (square.z > 0.0).then(|| square.y / square.z)).collect(),
        }
    }
}
