//! The cornea stands proud of the eyeball, and lifts whichever part of a lid it passes under.

use glam::Vec3;
use walla_base::math::ease_between;

use super::joints::turned;
use super::survey::{Eye, Shape, Surface};
use super::{Channel, EYE_REACH};

/// Begins the name of each bulge.
pub(super) const NAME: &str = "cornea";
/// How far the cornea lifts a lid, in radii of the eyeball.
const HEIGHT: f32 = 0.07;
/// The cosine of the angle from the line of sight at which that has died away.
const RIM: f32 = 0.74;
/// Skin this many radii from the eyeball's middle rides on it, and from this many on it does not.
const DEPTH: (f32, f32) = (1.3, 1.7);

/// A lid's shape for one way of looking.
pub(crate) struct Bulge {
    pub name: String,
    pub shape: Shape,
    /// The unit that looks that way.
    pub look: Channel,
    /// Whether it is for the closed lid.
    pub is_shut: bool,
}

/// The shapes for one eye. `closing` is the weight at which its blink closes.
pub(crate) fn bulges(surface: &Surface, eye: &Eye, side: usize, closing: f32) -> Vec<Bulge> {
    let Some((centre, radius)) = eye.sphere(&surface.points) else { return Vec::new() };
    let out = Vec3::Y * EYE_REACH[0] * [1.0, -1.0][side];
    let ways = [
        ("Out", Channel::LOOK_OUT, out, false),
        ("In", Channel::LOOK_IN, -out, false),
        ("Up", Channel::LOOK_UP, Vec3::NEG_X * EYE_REACH[1], false),
        ("Down", Channel::LOOK_DOWN, Vec3::X * EYE_REACH[2], false),
        ("ShutOut", Channel::LOOK_OUT, out, true),
        ("ShutIn", Channel::LOOK_IN, -out, true),
    ];
    // The poles of an eyeball hardly move with a glance, and a blink may leave the lower lid alone. What is outside
    // the ball is lid in either case.
    let is_lid = |&at: &usize| {
        let distance = surface.points[at].distance(centre) / radius;
        !eye.is_ball[at] && distance < DEPTH.1 && (eye.blink[at] != Vec3::ZERO || distance > 1.04)
    };
    let lid: Vec<_> = (0..surface.points.len()).filter(is_lid).collect();
    let bulge = |(way, look, turn, is_shut): (&str, Channel, Vec3, bool)| {
        let sight = turned(turn) * Vec3::Z;
        let lifted = lid.iter().filter_map(|&at| {
            let from_centre = surface.points[at] + eye.blink[at] * closing * f32::from(is_shut) - centre;
            let outward = from_centre.normalize_or_zero();
            // The lid was modelled over a cornea that looks ahead, and never sinks below that.
            let lift = ease_between(RIM, 1.0, outward.dot(sight)) - ease_between(RIM, 1.0, outward.z);
            let lift = lift * ease_between(DEPTH.1, DEPTH.0, from_centre.length() / radius);
            (lift > 0.02).then_some((at, outward * lift * HEIGHT * radius))
        });
        let name = format!("{NAME}{way}{}", ["Left", "Right"][side]);
        Bulge { name, shape: lifted.collect(), look: look.on(side), is_shut }
    };
    ways.into_iter().map(bulge).filter(|bulge| !bulge.shape.is_empty()).collect()
}
