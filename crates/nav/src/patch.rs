//! Cuts triangles along the sides of columns.

use glam::Vec3;

/// What is left of a triangle after cuts: the box around it, and its corners.
pub struct Patch {
    corners: [Vec3; 10],
    count: usize,
    pub min: Vec3,
    pub max: Vec3,
}

impl Patch {
    const EMPTY: Self = Self { corners: [Vec3::ZERO; 10], count: 0, min: Vec3::INFINITY, max: Vec3::NEG_INFINITY };

    pub fn new(corners: [Vec3; 3]) -> Self {
        let mut patch = Self::EMPTY;
        corners.into_iter().for_each(|corner| patch.push(corner));
        patch
    }

    fn push(&mut self, corner: Vec3) {
        (self.min, self.max) = (self.min.min(corner), self.max.max(corner));
        if self.count < self.corners.len() {
            self.corners[self.count] = corner;
            self.count += 1;
        }
    }

    /// The part from `low` to `low + 1` along an axis.
    pub fn within(&self, axis: usize, low: f32) -> Self {
        let mut part = Self::EMPTY;
        for (at, &a) in self.corners[..self.count].iter().enumerate() {
            let b = self.corners[(at + 1) % self.count];
            if (low..=low + 1.0).contains(&a[axis]) {
                part.push(a);
            }
            for cut in if a[axis] < b[axis] { [low, low + 1.0] } else { [low + 1.0, low] } {
                if a[axis].min(b[axis]) < cut && cut < a[axis].max(b[axis]) {
                    part.push(a + (b - a) * ((cut - a[axis]) / (b[axis] - a[axis])));
                }
            }
        }
        part
    }
}
