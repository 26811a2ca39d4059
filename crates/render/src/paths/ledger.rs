//! Keeps each light group's share of each sample apart, when passes ask for them.

use glam::Vec3;

#[derive(Default)]
pub(crate) struct Ledger {
    /// Zero if they are not kept.
    pub groups: usize,
    /// For each sample and group, its sharp and its soft light.
    light: Vec<[Vec3; 2]>,
}

impl Ledger {
    pub fn new(groups: usize) -> Self {
        Self { groups, light: Vec::new() }
    }

    pub fn clear(&mut self, samples: usize) {
        self.light.clear();
        self.light.resize(samples * self.groups, [Vec3::ZERO; 2]);
    }

    #[inline]
    pub fn add(&mut self, sample: usize, group: usize, is_soft: bool, light: Vec3) {
        if self.groups > 0 {
            self.light[sample * self.groups + group][usize::from(is_soft)] += light;
        }
    }

    pub fn of(&self, sample: usize) -> &[[Vec3; 2]] {
        &self.light[sample * self.groups..][..self.groups]
    }
}
