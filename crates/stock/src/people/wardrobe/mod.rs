//! Everything that the stock people wear, each modelled once on the first of them.

mod beards;
mod coats;
mod costumes;
mod cutting;
mod earrings;
mod extras;
mod glasses;
mod hair;
mod hats;
mod legs;
mod locks;
mod shoes;
mod tops;

use glam::Vec3;
use rayon::prelude::*;
use walla_base::math::ease_between;
use walla_rig::SkinnedMesh;

use super::figure::FIGURE;
use super::head::Role;
use super::roll::PEOPLE;
use super::template::featured;
use super::weights::Weights;
use crate::sculpt::field::{left, slope};
use crate::sculpt::surface::Surface;
use crate::skeleton::HEAD;

/// How a part moves, and the space that it is modelled in.
#[derive(Clone, Copy, PartialEq)]
enum Hang {
    /// With the skin beneath it.
    Close,
    /// The same, but clear of the legs from the hips down.
    Loose,
    /// With the trunk alone.
    Carried,
    /// In the head's space, and shaped to the first person's skull.
    Hair,
    /// In the head's space.
    Rigid,
}

/// A part's name, and what makes it.
type Pattern = (&'static str, Hang, fn() -> Surface);

pub fn parts() -> Vec<SkinnedMesh> {
    let all = [
        hair::ALL,
        beards::ALL,
        hats::ALL,
        glasses::ALL,
        earrings::ALL,
        tops::ALL,
        coats::ALL,
        legs::ALL,
        shoes::ALL,
        extras::ALL,
        costumes::ALL,
    ];
    all.concat().into_par_iter().map(part).collect()
}

fn part((name, hang, make): Pattern) -> SkinnedMesh {
    let (mut surface, is_on_head) = (make(), matches!(hang, Hang::Hair | Hang::Rigid));
    if is_on_head {
        surface = super::template::worn(surface);
    }
    if hang == Hang::Hair {
        let features = PEOPLE[0].features(&[]);
        surface
            .points
            .iter_mut()
            .for_each(|point| point.base = featured(point.base, Role::Skin, &features, Vec3::ZERO));
    }
    let weights: Vec<_> = surface.points.iter().map(|point| weigh(hang, point.base)).collect();
    for (point, weights) in surface.points.iter_mut().zip(&weights) {
        point.base = PEOPLE[0].build.shape(point.base, if is_on_head { [0.0, 0.0, 1.0] } else { weights.limbs() });
    }
    let (mut mesh, sources) = surface.into_mesh(name);
    mesh.positions.iter_mut().for_each(|point| point.y = point.y.max(0.0));
    SkinnedMesh { mesh, skin: Weights::skin(sources.iter().map(|&source| &weights[source])), morphs: Vec::new() }
}

fn weigh(hang: Hang, point: Vec3) -> Weights {
    // A slope that is measured widely fades in the armpit and the crotch, where the nearest skin would jump.
    let skin = |point| FIGURE.distance(point);
    let under = point - slope(&skin, point, 0.03) * skin(point);
    // Cloth slides over an armpit, so it goes from the ribs to the arm more gradually than the skin does.
    let aside = Vec3::X * 0.035 * ease_between(0.12, 0.04, left(point).distance(cutting::ARMPIT));
    let beneath =
        || Weights::body(under - aside).toward(&Weights::body(under + aside), 0.5).toward(&Weights::body(under), 0.3);
    match hang {
        Hang::Close => beneath(),
        Hang::Loose if point.x.abs() > 0.33 && point.y > 0.9 => beneath(),
        Hang::Loose => beneath().toward(&Weights::skirt(point), ease_between(1.0, 0.87, point.y)),
        Hang::Carried => Weights::trunk(point),
        Hang::Hair => Weights::headgear(point),
        Hang::Rigid => Weights::only(HEAD),
    }
}
