//! The fit of a body that is a blend of two, or that wears shoes.

use glam::FloatExt;

use crate::{Fit, Pin};

impl Fit {
    /// Whether two fits have the same joints in the same parts, so that they can be blended.
    pub fn is_like(&self, other: &Self) -> bool {
        let chains = |fit: &Self| {
            let limbs = fit.creature.iter().flat_map(|creature| &creature.limbs);
            let links: Vec<_> = fit.links.iter().map(|link| (link.joint, link.anchor)).collect();
            (links, fit.legs.len(), limbs.map(|limb| limb.joints.clone()).collect::<Vec<_>>())
        };
        chains(self) == chains(other)
    }

    /// Puts a sole of some thickness under each foot.
    pub fn shoe(&mut self, thickness: f32) {
        self.lift += thickness;
        for leg in &mut self.legs {
            leg.sole.ankle_height += thickness;
            leg.sole.heel.y -= thickness;
        }
    }

    /// Takes its lengths part of the way to those of a fit that is like it.
    pub fn blend(&mut self, other: &Self, share: f32) {
        for (own, other) in self.links.iter_mut().zip(&other.links) {
            own.offset = own.offset.lerp(other.offset, share);
            own.reference = own.reference.lerp(other.reference, share);
        }
        for (own, other) in self.legs.iter_mut().zip(&other.legs) {
            own.socket = own.socket.lerp(other.socket, share);
            (own.upper, own.lower) = (own.upper.lerp(other.upper, share), own.lower.lerp(other.lower, share));
            own.sole.ankle_height = own.sole.ankle_height.lerp(other.sole.ankle_height, share);
            own.sole.heel = own.sole.heel.lerp(other.sole.heel, share);
            own.sole.ball = own.sole.ball.lerp(other.sole.ball, share);
        }
        self.scale = self.scale.lerp(other.scale, share);
        (self.lift, self.straddle) = (self.lift.lerp(other.lift, share), self.straddle.lerp(other.straddle, share));
        let Some((own, other)) = self.creature.as_mut().zip(other.creature.as_ref()) else { return };
        own.span = own.span.lerp(other.span, share);
        for (own, other) in own.limbs.iter_mut().zip(&other.limbs) {
            (own.home, own.shift) = (own.home.lerp(other.home, share), own.shift.lerp(other.shift, share));
        }
        if let Some((own, other)) = own.tack.as_mut().zip(other.tack) {
            let blend = |own: &mut Pin, other: Pin| own.offset = own.offset.lerp(other.offset, share);
            blend(&mut own.seat, other.seat);
            blend(&mut own.reins, other.reins);
            own.stirrups.iter_mut().zip(other.stirrups).for_each(|(own, other)| blend(own, other));
            own.girth = own.girth.lerp(other.girth, share);
        }
    }
}
