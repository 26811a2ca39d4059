//! An agent's look: its parts, less what they cover; its colours; and its primvars.

use walla_crowd::{AgentId, Crowd};
use walla_host::Primvar;

use crate::agents::Performer;
use crate::materials::tinted;
use crate::rigs::{OWN_MATERIALS, Rig};
use crate::usd::{Attribute, Kind, Prim, Value};

/// Who an agent is, its group's attributes, what is in its slots, and its colours for some materials, by name.
pub fn primvars(
    crowd: &Crowd,
    rig: &Rig,
    agent: AgentId,
    materials: impl IntoIterator<Item = usize>,
) -> Vec<(String, Value)> {
    let value = |own: Primvar| match own {
        Primvar::Text(text) => Value::word(Kind::STRING, &text),
        Primvar::Number(number) => number.into(),
        Primvar::Color(color) => Value::tuple(Kind::COLOR, color.to_array()),
    };
    let drawn = materials.into_iter().filter(|&material| rig.is_drawn[material]);
    walla_host::primvars(crowd, agent, drawn).into_iter().map(|(name, own)| (name, value(own))).collect()
}

impl Performer<'_> {
    /// The materials of its parts, each once.
    fn materials(&self) -> Vec<usize> {
        let worn = self.rig.worn(self.crowd, self.framing.id, self.framing.level);
        let pieces = worn.iter().flat_map(|own| &own.1.surface.mesh.pieces);
        pieces.map(|piece| piece.material as usize).collect::<std::collections::BTreeSet<_>>().into_iter().collect()
    }

    pub fn primvars(&self) -> impl Iterator<Item = Attribute> {
        let all = primvars(self.crowd, self.rig, self.framing.id, self.materials());
        all.into_iter().map(|(name, value)| Attribute::primvar(&format!("primvars:{name}"), "constant", value))
    }

    /// Puts its parts under its root. `finish` is given each one that is Walla's to write, in turn.
    pub fn dress(&self, mut root: Prim, mut finish: impl FnMut(Prim) -> Prim) -> Prim {
        let (rig, materials, id) = (self.rig, &self.rig.body.materials, self.framing.id);
        let mut drawn = vec![None; materials.len()];
        self.materials().into_iter().for_each(|material| drawn[material] = self.crowd.color(id, material));
        let (mut tints, worn) = (Prim::def("Scope", OWN_MATERIALS), rig.worn(self.crowd, id, self.framing.level));
        for (index, part, by) in &worn {
            if let Some(mesh) = rig.asset.as_ref().and_then(|asset| asset.prim_of(&part.surface.mesh)) {
                let hidden = rig.body.parts()[*index].hidden(0, by);
                if hidden.contains(&true) {
                    root.under(mesh).attributes.push(part.surface.holes(&hidden));
                }
                continue;
            }
            let (surface, cut) = (&part.surface, part.cuts[by].as_deref().unwrap_or_default());
            let mut mesh = Prim::copy_of(format!("{}/{cut}", part.path), &part.name).shown_as(&surface.mesh.name);
            if surface.swatches.materials().any(|material| drawn[material].is_some()) {
                mesh.attributes.push(surface.swatches.display_color(|at| drawn[at].unwrap_or(materials[at].color)));
            }
            let tint = |material: usize| drawn[material].filter(|_| materials[material].color_texture.is_some());
            for material in surface.mesh.pieces.iter().map(|piece| piece.material as usize) {
                let is_new = tints.children.iter().all(|known| known.name != rig.bindings.names[material]);
                tints
                    .children
                    .extend(tint(material).filter(|_| is_new).map(|color| tinted(rig.bindings.path(material), color)));
            }
            let own =
                |at: usize| tint(at).map(|_| format!("{}/{OWN_MATERIALS}/{}", self.path(), rig.bindings.names[at]));
            root.children.push(finish(surface.rebind(mesh, own)));
        }
        if let Some(asset) = &rig.asset {
            for mesh in
                asset.meshes().filter(|&mesh| worn.iter().all(|own| asset.prim_of(&own.1.surface.mesh) != Some(mesh)))
            {
                root.under(mesh).metadata.push(("active", false.into()));
            }
        }
        root.holding((!tints.children.is_empty()).then_some(tints))
    }
}
