//! How what moves through the air drags flakes and particles with it. It is a displacement at each frame, and simulates nothing.

use foldhash::HashMap;
use glam::{IVec2, Vec3};
use rayon::prelude::*;
use walla_base::math::{ease_between, plan};
use walla_render::Sprite;

use crate::Particle;

/// The side of the cells by which movers are found. Metres.
const CELL: f32 = 3.0;
/// A particle feels wakes fully from this age, so that it leaves its emitter where that is. Seconds.
const GROWN: f32 = 0.8;

/// Something that leaves a wake.
#[derive(Clone, Copy, Debug)]
pub struct Mover {
    /// Its middle.
    pub position: Vec3,
    /// Metres a second.
    pub velocity: Vec3,
    /// Across its travel.
    pub radius: f32,
    /// The height of its lowest point. The air is still there, so that what lands does not jump to its place.
    pub foot: f32,
}

impl Mover {
    /// Of its wake.
    fn length(&self) -> f32 {
        self.radius + self.velocity.length()
    }

    /// Beyond this it moves nothing.
    pub(crate) fn reach(&self) -> f32 {
        self.length() + self.radius
    }

    /// How far it has moved the air at a point: along with it, round in a pair of rolls, and by some share out of its way.
    pub(crate) fn drag(&self, point: Vec3, seconds: f32, parting: f32) -> Vec3 {
        let (way, speed) = self.velocity.normalize_and_length();
        let (behind, aside) = ((self.position - point).dot(way), (point - self.position).reject_from_normalized(way));
        let share = ease_between(-1.5 * self.radius, 0.0, behind)
            * ease_between(self.length(), 0.0, behind)
            * ease_between(2.0 * self.radius, 0.5 * self.radius, aside.length())
            * ease_between(0.0, 0.5, point.y - self.foot);
        let roll = (point.dot(way) / self.radius * 2.0 + 5.0 * seconds).sin();
        let out = aside / (aside.length() + 0.1 * self.radius) * parting;
        (way + out + way.cross(aside) * (0.6 * roll / self.radius)) * share * self.radius * (0.35 * speed).min(1.5)
    }
}

/// Moves the sprites of those particles that are in the air, by some share of the wakes at a time.
pub fn stir(sprites: &mut [Sprite], particles: &[Particle], (movers, share): (&[Mover], f32), seconds: f32) {
    let (mut cells, cell) =
        (HashMap::<IVec2, Vec<&Mover>>::default(), |point: Vec3| (plan(point) / CELL).floor().as_ivec2());
    for own in movers.iter().filter(|_| share > 0.0) {
        let [low, high] = [-1.0, 1.0].map(|side| cell(own.position + side * own.reach().min(20.0 * CELL)));
        for at in (low.y..=high.y).flat_map(|z| (low.x..=high.x).map(move |x| IVec2::new(x, z))) {
            cells.entry(at).or_default().push(own);
        }
    }
    sprites.par_iter_mut().zip(particles).filter(|own| own.1.rest.is_none()).for_each(|(sprite, own)| {
        let near = cells.get(&cell(sprite.position)).into_iter().flatten();
        let moved: Vec3 = near.map(|mover| mover.drag(sprite.position, seconds, 1.0)).sum();

        sprite.position += moved * share * ease_between(0.0, GROWN, own.age);
    });
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn smoke_parts_behind_a_runner_and_not_ahead_or_where_it_has_settled() {
        let runner = Mover { position: Vec3::Y, velocity: Vec3::X * 3.0, radius: 0.4, foot: 0.0 };
        let moved = |x: f32, rest| {
            let position = Vec3::new(x, 1.0, 0.1);
            let own = Particle { position, velocity: Vec3::ZERO, age: 2.0, life: 3.0, id: 0, serial: 0, rest };
            let mut sprites = [Sprite { position, ..Sprite::default() }];
            stir(&mut sprites, &[own], (&[runner], 1.0), 0.0);
            sprites[0].position - position
        };
        assert!(moved(-0.5, None).z > 0.15 && moved(-0.5, None).x > 0.2);
        assert_eq!([moved(2.0, None), moved(-9.0, None), moved(-0.5, Some((1.0, Vec3::Y)))], [Vec3::ZERO; 3]);
    }
}
