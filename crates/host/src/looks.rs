//! What a shader can know of an agent.

use glam::Vec3;
use serde::{Serialize, Serializer};
use walla_crowd::{AgentId, Crowd, Roster};

use crate::Host;
use crate::names::{identifier, identifiers};

/// Primvars that a group's attributes must not hide.
const KNOWN_PRIMVARS: [&str; 9] =
    ["displayColor", "displayOpacity", "st", "normals", "skel", "indices", "look", "agent", "color"];

/// One value for a whole agent.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(untagged)]
#[expect(missing_docs, reason = "they are their types")]
pub enum Primvar {
    Text(String),
    Number(f32),
    Color(Vec3),
}

/// What an agent keeps throughout the shot.
#[derive(Clone, Debug, Serialize)]
pub struct LookNote {
    /// Such as `east_12`.
    pub id: String,
    /// Its number in the crowd.
    pub agent: u32,
    /// Among the crowd's.
    pub body: usize,
    /// Its size over that body's.
    pub scale: f32,
    /// Among that body's, in the order that their vertices come in.
    pub parts: Vec<usize>,
    /// The base colour of each of that body's materials.
    pub colors: Vec<Vec3>,
    /// As its USD has them.
    #[serde(serialize_with = "as_object")]
    pub primvars: Vec<(String, Primvar)>,
}

fn as_object<S: Serializer>(pairs: &[(String, Primvar)], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_map(pairs.iter().map(|(name, value)| (name, value)))
}

/// The primvar that holds the colour which an agent drew for a material.
pub fn color_primvar(material: &str) -> String {
    format!("color:{}", identifier(material))
}

/// Who an agent is, what is in its slots, its group's attributes, and its colours for some materials.
pub fn primvars(crowd: &Crowd, agent: AgentId, materials: impl IntoIterator<Item = usize>) -> Vec<(String, Primvar)> {
    let (roster, look, text) = (crowd.roster(), crowd.look_of(agent), |text: &str| Primvar::Text(text.to_owned()));
    let group = roster.group(agent);
    let index = agent.0 - group.agents.start;
    let random = Roster::random(roster.seed, &group.name, index).named("primvar").unit();
    let mut all = vec![
        ("agent:id".to_owned(), text(&roster.name(agent))),
        ("agent:group".to_owned(), text(&group.name)),
        ("agent:random".to_owned(), Primvar::Number(random)),
        ("look:body".to_owned(), text(&look.member.body.name)),
    ];
    let slots = identifiers(look.wardrobe.slots.iter().map(|slot| slot.0.as_str()), &["body"]);
    for ((name, slot), &option) in slots.iter().zip(&look.wardrobe.slots).zip(look.options()) {
        all.push((format!("look:{name}"), text(&slot.1[usize::from(option)])));
    }
    let names = identifiers(group.attributes.iter().map(|attribute| attribute.name.as_str()), &KNOWN_PRIMVARS);
    for (attribute, name) in group.attributes.iter().zip(names) {
        match attribute.value(index as usize) {
            walla_base::Value::Number(own) => all.extend((!own.is_nan()).then_some((name, Primvar::Number(own)))),
            walla_base::Value::Text(own) => all.push((name, text(own))),
        }
    }
    for material in materials {
        let own = &look.member.body.materials[material];
        let name = color_primvar(&own.name);
        if all.iter().all(|known| known.0 != name) {
            all.push((name, Primvar::Color(crowd.base_color(agent, material))));
        }
    }
    all
}

impl Host {
    /// The base colour of each of the materials of an agent's body.
    pub fn colors(&self, agent: AgentId) -> Vec<Vec3> {
        (0..self.crowd().member(agent).body.materials.len()).map(|at| self.crowd().base_color(agent, at)).collect()
    }

    /// An agent's look.
    pub fn look(&self, agent: AgentId) -> LookNote {
        let (crowd, colors) = (self.crowd(), self.colors(agent));
        let drawn = (0..colors.len()).filter(|&material| crowd.color(agent, material).is_some());
        LookNote {
            id: crowd.roster().name(agent),
            agent: agent.0,
            body: self.body_of(agent),
            scale: crowd.roster().agents[agent.index()].scale,
            parts: self.parts_of(agent),
            primvars: primvars(crowd, agent, drawn),
            colors,
        }
    }
}
