//! What an agent's look lays over its rig: its parts, less what they cover; its colours; and its own skeleton.

use walla_crowd::Look;

use crate::agents::Performer;
use crate::materials::tint;
use crate::names::identifiers;
use crate::rigs::{OWN_MATERIALS, SKELETON, rest_transforms};
use crate::space::StageSpace;
use crate::usd::{Attribute, Kind, Prim, Value};

impl Performer<'_> {
    /// Its body and what is in each of its slots, for shaders and scripts to select by.
    pub fn look_primvars(&self) -> Vec<Attribute> {
        let look = self.crowd.look_of(self.id);
        let slots = look.wardrobe.slots.iter().zip(look.options());
        let names = identifiers(look.wardrobe.slots.iter().map(|slot| slot.0.as_str()), &["body"]);
        let slots = names.iter().map(String::as_str).zip(slots.map(|(slot, &option)| &slot.1[usize::from(option)]));
        let primvar = |(name, text): (&str, &String)| {
            Attribute::primvar(&format!("primvars:look:{name}"), "constant", Value::word(Kind::STRING, text))
        };
        std::iter::once(("body", &look.member.body.name)).chain(slots).map(primvar).collect()
    }

    pub fn look_prims(&self, space: StageSpace) -> Vec<Prim> {
        let (rig, materials, look) = (self.rig, &self.rig.body.materials, self.crowd.look_of(self.id));
        let drawn: Vec<_> = (0..materials.len()).map(|material| self.crowd.color(self.id, material)).collect();
        let worn: Vec<_> = look.parts().collect();
        let part = |&part: &usize| {
            let own = rig.parts.get(&part)?;
            let hidden = rig.body.parts()[part].hidden(0, &worn);
            let mut over = own.surface.without(&own.name, &hidden, materials);
            if own.surface.swatches.materials().any(|material| drawn[material].is_some()) {
                let color = |material: usize| drawn[material].unwrap_or(materials[material].color);
                over.attributes.push(own.surface.swatches.display_color(color));
            }
            over.metadata.extend(own.is_optional.then(|| ("active", true.into())));
            (own.is_optional || !over.attributes.is_empty()).then_some(over)
        };
        let mut overs: Vec<_> = worn.iter().filter_map(part).collect();
        let own = (0..materials.len()).filter(|&material| rig.owns(material));
        let tints =
            Prim::over(OWN_MATERIALS).holding(own.filter_map(|id| Some(tint(&rig.material_names[id], drawn[id]?))));
        overs.extend((!tints.children.is_empty()).then_some(tints));
        overs.extend(own_skeleton(look, space));
        overs
    }
}

fn own_skeleton(look: Look, space: StageSpace) -> Option<Prim> {
    let skeleton = &look.member.body.skeleton;
    look.is_tailored().then(|| Prim::over(SKELETON).with(rest_transforms(skeleton, look.rest(), space)))
}
