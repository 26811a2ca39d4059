//! A baked rig's drivers, as the JSON text that glTF and USD files carry. docs/rig-baking.md has the format.

use glam::Vec3;
use serde::{Deserialize, Serialize};
use walla_base::{Diagnostic, Diagnostics, Format, Place};
use walla_rig::{Character, Correctives, Drivers, FaceMove, FaceRow, FaceTable, JointGains, bare};

use crate::sound::LARGEST_NUMBER;

/// Among a node's `extras`.
pub const GLTF_KEY: &str = "walla_drivers";
/// An attribute of a Skeleton.
pub const USD_KEY: &str = "walla:drivers";
const FORMAT: Format = Format { name: "rig", version: 1 };

#[derive(Default, Deserialize, Serialize)]
#[serde(default)]
struct Stored {
    version: u32,
    correctives: Vec<String>,
    gains: Vec<Gains>,
    face: Vec<Row>,
}

#[derive(Deserialize, Serialize)]
struct Gains {
    joint: String,
    rows: Vec<[f32; Correctives::FEATURES]>,
}

#[derive(Deserialize, Serialize)]
struct Row {
    control: String,
    moves: Vec<Move>,
}

#[derive(Deserialize, Serialize)]
struct Move {
    joint: String,
    turn: Vec3,
    shift: Vec3,
}

/// None if there are no drivers. `names` are what the file calls the joints.
pub fn text(drivers: &Drivers, names: &[String]) -> Option<String> {
    let gains = |own: &JointGains| Gains { joint: names[own.joints[1].index()].clone(), rows: own.gains.clone() };
    let moved = |own: &FaceMove| Move { joint: names[own.joint.index()].clone(), turn: own.turn, shift: own.shift };
    let row = |row: &FaceRow| Row { control: row.control.clone(), moves: row.moves.iter().map(moved).collect() };
    let stored = Stored {
        version: FORMAT.version,
        correctives: drivers.correctives.names.clone(),
        gains: drivers.correctives.joints.iter().map(gains).collect(),
        face: drivers.face.rows.iter().map(row).collect(),
    };
    serde_json::to_string(&stored).ok().filter(|_| !drivers.is_empty())
}

/// Gives a character its drivers, or warns of why it has to go without.
pub(crate) fn read(text: &str, character: &mut Character, place: Place, diagnostics: &mut Diagnostics) {
    match parse(text, character) {
        Ok(drivers) => character.playback.drivers = drivers,
        Err(cause) => {
            let warning = Diagnostic::warning(format!("this rig's correctives and face bones are not driven: {cause}"));
            diagnostics.push(warning.at(place).hint("bake it again"));
        }
    }
}

fn parse(text: &str, Character { skeleton, .. }: &Character) -> Result<Drivers, String> {
    let stored: Stored = serde_json::from_str(text).map_err(|error| error.to_string())?;
    FORMAT.check(stored.version.into()).map_err(|fault| fault.cause)?;
    let moves = stored.face.iter().flat_map(|row| &row.moves).flat_map(|own| [own.turn, own.shift]);
    let gains = stored.gains.iter().flat_map(|own| own.rows.as_flattened()).copied();
    if moves.flat_map(|own| own.to_array()).chain(gains).any(|number| number.abs() > LARGEST_NUMBER) {
        return Err("a number is too large".into());
    }
    let find = |name: &str| {
        let jointed = || skeleton.ids().filter(|&joint| skeleton[joint].parent.is_some());
        let exact = jointed().find(|&joint| skeleton[joint].name == name);
        let found = exact.or_else(|| jointed().find(|&joint| bare(&skeleton[joint].name) == bare(name)));
        found.ok_or_else(|| format!("no joint with a parent is called {name:?}"))
    };
    let gains = |Gains { joint, rows }| {
        let own = JointGains::of(skeleton, find(&joint)?).filter(|_| rows.len() == stored.correctives.len());
        own.map(|own| JointGains { gains: rows, ..own }).ok_or(format!("{joint:?} lacks a row for each corrective"))
    };
    let moved = |Move { joint, turn, shift }| find(&joint).map(|joint| FaceMove { joint, turn, shift });
    let row = |Row { control, moves }| {
        Ok(FaceRow { control, moves: moves.into_iter().map(moved).collect::<Result<_, String>>()? })
    };
    let joints = stored.gains.into_iter().map(gains).collect::<Result<_, String>>()?;
    let rows = stored.face.into_iter().map(row).collect::<Result<_, String>>()?;
    Ok(Drivers { correctives: Correctives { names: stored.correctives, joints }, face: FaceTable { rows } })
}
