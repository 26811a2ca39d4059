//! Chooses levels of detail from the camera alone, so that no pixel depends on what the cache holds.

/// A level fades in as the allowed error grows from its own to this many times its own.
const FADE: f32 = 1.25;

/// A level of this plus 1, 2 or 3 is the first with so many steps of subdivision, and the last stands for an agent's hair.
pub(crate) const FINER: u8 = 0x80;
pub(crate) const MOST_STEPS: u8 = 3;
pub(crate) const COAT: u8 = 0xF0;

/// A level of detail, or a fade between two.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Choice {
    pub fine: u8,
    pub coarse: u8,
    /// The share of paths that see the coarse level.
    pub coarse_share: f32,
}

/// What lighting says about an agent's level of detail.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Grade {
    /// Every ray sees this level, or the coarsest if it has fewer.
    Level(u8),
    /// Each step doubles the error that is allowed.
    Bias(f32),
}

/// What stands for each level in a picture of them: red, orange, yellow, green and blue.
pub fn color_of(level: u8) -> glam::Vec3 {
    [[0.8, 0.03, 0.03], [0.9, 0.3, 0.02], [0.8, 0.75, 0.05], [0.05, 0.55, 0.08], [0.04, 0.15, 0.8]]
        [usize::from(level.min(4))]
    .into()
}

impl Choice {
    pub fn only(level: u8) -> Self {
        Self { fine: level, coarse: level, coarse_share: 0.0 }
    }

    /// The coarsest level whose error is `allowed`, in the model's metres.
    pub fn new(level_errors: &[f32], allowed: f32) -> Self {
        let coarsest = |allowed: f32| level_errors.iter().take(256).rposition(|&error| error < allowed).unwrap_or(0);
        let (fine, coarse) = (coarsest(allowed / FADE), coarsest(allowed));
        let coarse_share = if fine == coarse { 0.0 } else { (allowed / level_errors[coarse] - 1.0) / (FADE - 1.0) };
        Self { fine: fine as u8, coarse: coarse as u8, coarse_share }
    }

    /// The first level with as few steps of subdivision as are needed, up to `most`. It strays by `error` with none.
    pub fn subdivided(error: f32, most: u8, allowed: f32) -> Self {
        let errors: Vec<_> = (0..=most).rev().map(|steps| error / (1 << (2 * steps)) as f32).collect();
        let (own, level) = (Self::new(&errors, allowed), |at: u8| if at == most { 0 } else { FINER + most - at });
        Self { fine: level(own.fine), coarse: level(own.coarse), ..own }
    }

    /// The level for a path whose number, from 0 to 1, is `fade`.
    #[inline(always)]
    pub fn level(self, fade: f32) -> u8 {
        if fade < self.coarse_share { self.coarse } else { self.fine }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_mean_level_rises_without_a_jump_and_keeps_within_the_error() {
        let errors = [0.0, 0.001, 0.004, 0.02];
        let mut last = 0.0;
        for allowed in (0..4000).map(|step| 0.0005 * 1.001f32.powi(step)) {
            let choice = Choice::new(&errors, allowed);
            let mean = f32::from(choice.fine) + choice.coarse_share * f32::from(choice.coarse - choice.fine);
            assert!((0.0..0.01).contains(&(mean - last)) && errors[usize::from(choice.coarse)] <= allowed);
            last = mean;
        }
        assert_eq!(last, 3.0);
        assert_eq!(Choice::new(&[0.0, 0.0], 0.0).level(0.0), 0);
    }
}
