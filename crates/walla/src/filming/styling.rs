//! Reads what a shot adds for the picture alone: images, hair and the stand-in for bounce light.

use walla_base::{Diagnostic, Diagnostics, Result, matches, unknown_name};
use walla_geom::Texture;
use walla_render::{Forest, Groom, Renderer, Styling, Surfacing};
use walla_scene::Set;
use walla_shot::Name;

use super::billing::Billing;
use crate::Shot;
use crate::preparing::assets::image;
use crate::store::Key;
use crate::world::traffic::Traffic;

/// What a [`Styling`] borrows.
pub(crate) struct Styles {
    pub images: Vec<Texture>,
    surfaces: Vec<Surfacing>,
    grooms: Vec<Groom>,
    forests: Vec<Forest>,
    stand_in: Option<(Set, f32)>,
}

impl Shot<'_> {
    /// `key`, with all that [`styles`](Self::styles) reads.
    pub(crate) fn with_styles(&self, key: Key) -> Result<Key> {
        let look = &self.plan.look;
        let sprinklings: Vec<_> = look.scatter.iter().map(|own| &own.sprinkling).collect();
        let weather = sprinklings.iter().any(|own| own.sway > 0.0).then_some(&self.plan.weather);
        let key = key.with_shown(&(&look.styling, sprinklings, weather, look.stand_in.as_ref().map(|own| own.1)));
        let mut meshes = look.scatter.iter().map(|own| &own.mesh).chain(look.stand_in.iter().map(|own| &own.0));
        look.images.iter().try_fold(meshes.try_fold(key, Key::with_mesh)?, Key::with_asset)
    }

    pub(crate) fn styles(&self, set: Option<&Set>, billing: &Billing, traffic: Traffic) -> Result<Styles> {
        let (look, space) = (&self.plan.look, self.plan.direction.space);
        let load = |plan| crate::preparing::sets::load(plan, space, &mut Diagnostics::default());
        let wet =
            self.plan.effects.soaking.as_ref().map(|own| &own.1).filter(|wet| wet.keys().iter().any(|key| key.1 > 0.0));
        let rained_on =
            wet.map(|wet| Surfacing { pattern: "*".into(), wet: Some(wet.clone()), ..Surfacing::default() });
        let groom = |own: &walla_shot::GroomPlan| {
            let mut groom = own.groom.clone();
            groom.wet = wet.filter(|_| !own.states_wet).unwrap_or(&groom.wet).clone();
            groom.pressed_by.0 = own.pressed_by.iter().map(|name| name.0.clone()).collect();
            groom.pressed_by.1.figures = own.pressed_by.iter().flat_map(|name| billing.props(&name.0)).collect();
            groom
        };
        Ok(Styles {
            images: look.images.iter().map(image).collect::<Result<_>>()?,
            surfaces: rained_on.into_iter().chain(look.styling.surfaces.iter().map(|own| own.0.clone())).collect(),
            grooms: look.styling.grooms.iter().map(groom).collect(),
            forests: self.forests(set, traffic)?,
            stand_in: look
                .stand_in
                .as_ref()
                .map(|(mesh, clearance)| load(mesh).map(|set| (set, *clearance)))
                .transpose()?,
        })
    }

    pub(crate) fn styling<'a>(&'a self, styles: &'a Styles) -> Styling<'a> {
        let (Styles { images, surfaces, grooms, forests, stand_in }, look) = (styles, &self.plan.look);
        let (paintings, stand_in) =
            (&look.styling.paintings, stand_in.as_ref().map(|(set, clearance)| (set, *clearance)));
        Styling { images, surfaces, grooms, paintings, sky: look.lighting.sky, forests, stand_in }
    }

    /// Fails on a pattern that fits nothing in the picture.
    pub(crate) fn check_styles(&self, renderer: &Renderer, billing: &Billing) -> Result<()> {
        let (styling, known) = (&self.plan.look.styling, || {
            renderer.materials().iter().map(String::as_str).filter(|name| !name.is_empty())
        });
        let mut patterns =
            styling.surfaces.iter().map(|own| &own.1).chain(styling.grooms.iter().map(|own| &own.material));
        if let Some(Name(name, place)) = patterns.find(|name| !known().any(|own| matches(&name.0, own))) {
            let error = unknown_name(format!("no material is called {name:?}"), name, "the shot", known());
            return Err(error.at(place.clone()).into());
        }
        if let Some(groom) = renderer.idle_groom() {
            let error = Diagnostic::error("this groom grows on no agent and no prop");
            let hint = "the set has no hair; `parts` have to have the material, and `guides` have to start on it, in the shot's units";
            return Err(error.at(styling.grooms[groom].material.1.clone()).hint(hint).into());
        }
        for (index, groom) in styling.grooms.iter().enumerate() {
            let beside = || renderer.materials_beside(index);
            let presses = |name: &str| billing.props(name).next().is_some() || beside().any(|own| matches(name, own));
            if let Some(Name(name, place)) = groom.pressed_by.iter().find(|name| !presses(&name.0)) {
                let cause = format!("no prop, and no material of this groom's wearer, is called {name:?}");
                return Err(unknown_name(cause, name, "the wearer", beside()).at(place.clone()).into());
            }
        }
        Ok(())
    }
}
