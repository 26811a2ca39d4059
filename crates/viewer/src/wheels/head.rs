//! A geared head: it follows its wheels as a weight on a damped spring does.

use glam::Vec4;
use walla_shot::Gearing;

/// It moves in steps of no more than this, so that it feels the same at any display rate. Seconds.
const STEP: f32 = 0.001;
/// Doublings of the lens for a turn of its wheel.
const ZOOM_RATIO: f32 = 0.5;
/// How far each axis goes either way.
const STOPS: Vec4 = Vec4::new(1e5, 90.0, 1e5, 4.0);

/// Each vector is pan, tilt and roll in degrees, then zoom in doublings.
#[derive(Clone, Copy, Default)]
pub struct Head {
    /// Where the wheels have put it.
    asked: Vec4,
    pub at: Vec4,
    speed: Vec4,
}

impl Head {
    /// The wheels go through some turns, evenly, in some seconds.
    pub fn advance(&mut self, turns: Vec4, seconds: f32, gearing: &Gearing) {
        let (from, ratios) = (self.asked, Vec4::splat(gearing.ratio).with_w(ZOOM_RATIO));
        self.asked = (from + turns * ratios).clamp(-STOPS, STOPS);
        if gearing.inertia < STEP {
            return (self.at, self.speed) = (self.asked, Vec4::ZERO);
        }
        // At a damping of 1, a steady pan then trails its wheel by the inertia.
        let (pulse, steps) = (2.0 / gearing.inertia, (seconds / STEP).ceil().clamp(1.0, 5000.0));
        let step = seconds / steps;
        for at in 1..=steps as u32 {
            // Implicit, so that no setting can make it blow up.
            let pull = (from.lerp(self.asked, at as f32 / steps) - self.at) * (pulse * pulse * step);
            self.speed = (self.speed + pull) / (1.0 + pulse * step * (2.0 * gearing.damping + pulse * step));
            self.at += self.speed * step;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The pan at each of some display frames after one sudden turn.
    fn after_a_turn(gearing: Gearing, rate: f32) -> Vec<f32> {
        let mut head = Head::default();
        head.advance(Vec4::X, 0.0, &gearing);
        let next = |_| {
            head.advance(Vec4::ZERO, 1.0 / rate, &gearing);
            head.at.x
        };
        (0..2 * rate as u32).map(next).collect()
    }

    #[test]
    fn it_settles_as_a_critically_damped_spring_does_at_any_display_rate() {
        for rate in [10.0, 60.0, 144.0] {
            for (pan, frame) in after_a_turn(Gearing { ratio: 20.0, inertia: 0.4, damping: 1.0, sway: 0.0 }, rate)
                .into_iter()
                .zip(1u16..)
            {
                let phase = 5.0 * f32::from(frame) / rate;
                assert!((pan - 20.0 * (1.0 - (1.0 + phase) * (-phase).exp())).abs() < 0.05, "{rate} {frame} {pan}");
            }
        }
    }

    #[test]
    fn with_less_damping_it_overshoots_by_the_closed_form_and_with_no_inertia_it_is_there_at_once() {
        let gearing = Gearing { ratio: 10.0, inertia: 0.4, damping: 0.3, sway: 0.0 };
        let peak = after_a_turn(gearing, 200.0).into_iter().fold(0.0, f32::max);
        assert!((peak - 10.0 * (1.0 + (-std::f32::consts::PI * 0.3 / 0.91f32.sqrt()).exp())).abs() < 0.05, "{peak}");
        assert_eq!(after_a_turn(Gearing { inertia: 0.0, ..gearing }, 60.0)[0], 10.0);
    }
}
