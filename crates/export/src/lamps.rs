//! The light of flames, as SphereLights.

use glam::{Quat, Vec3};
use walla_base::FrameRange;
use walla_scene::Lamp;

use crate::space::StageSpace;
use crate::transforms::{moved, samples};
use crate::usd::{Attribute, Kind, Prim, Value};

/// A light for each flame that `lamps` ever gives, with a number after the name. It is dark while there is none.
pub fn lights(name: &str, lamps: impl Fn(f64) -> Vec<Lamp>, frames: FrameRange, space: StageSpace) -> Vec<Prim> {
    let all: Vec<Vec<Lamp>> = samples(frames).map(lamps).collect();
    let light = |index: usize| {
        let usual = *all.iter().find_map(|lamps| lamps.get(index))?;
        let at = |frame: f64| {
            let own = all[(frame - f64::from(frames.first) + 1.0) as usize].get(index);
            own.copied().unwrap_or(Lamp { light: Vec3::ZERO, ..usual })
        };
        let mut lights = all.iter().filter_map(|lamps| lamps.get(index)).map(|lamp| lamp.light);
        let color = lights.find(|own| own.max_element() > 0.0).map_or(Vec3::ONE, |own| own / own.max_element());
        // A ball of radiance L gives pi L r² at a distance of 1. It is small enough to lie within its flame.
        let radius = 0.1 * usual.radius;
        let radiance =
            |frame: f64| (frame, (at(frame).light.max_element() / (std::f32::consts::PI * radius * radius)).into());
        let place = moved(frames, |frame| (space.far_point(at(frame).position.as_dvec3()), Quat::IDENTITY));
        Some(Prim::def("SphereLight", &format!("{name}_{index}")).with(place).with([
            Attribute::new("inputs:color", Value::tuple(Kind::COLOR, color.to_array())),
            Attribute::changing("inputs:intensity", samples(frames).map(radiance).collect()),
            Attribute::new("inputs:radius", space.point(Vec3::X * radius).length()),
        ]))
    };
    (0..).map_while(light).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_flame_that_begins_dark_has_the_colour_that_it_gets() {
        let lit = Vec3::new(4.0, 2.0, 1.0);
        let lamps = |frame: f64| vec![Lamp { position: Vec3::Y, radius: 0.1, light: lit * f32::from(frame > 2.0) }];
        let all = lights("torch", lamps, FrameRange { first: 1, last: 4 }, StageSpace::new(Default::default()));
        let color = all[0].attributes.iter().find(|own| own.name == "inputs:color").unwrap();
        assert_eq!(color.default, Some(Value::tuple(Kind::COLOR, [1.0, 0.5, 0.25])));
    }
}
