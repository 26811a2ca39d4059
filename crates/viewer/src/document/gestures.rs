//! What each gesture writes: ordinary keys and edits.

use glam::Vec3;
use toml::Value;
use walla_base::{Diagnostic, Result, Space};

use super::writing::{Parsed, Step, key, length, list, number_of, point, point_of, quoted};
use super::{Handle, Splice};

/// A shape that was drawn on the set.
#[derive(Clone, Debug, PartialEq)]
pub enum Drawing {
    Box([Vec3; 2]),
    Disc(Vec3, f32),
    Polygon(Vec<Vec3>),
    Curve(Vec<Vec3>),
}

/// What is done to some agents.
#[derive(Clone, Debug)]
pub enum Note {
    Move(Vec3),
    /// Degrees to the left, about where each is at a frame.
    Turn(f32, i32),
    Remove,
    /// Frames.
    Delay(i32),
    /// A slot or `body`, and its option.
    Recast(String, String),
    /// From a frame on.
    Path(Vec<Vec3>, i32),
    /// The file that an animator has, from the shot's folder.
    Hero(String),
}

#[derive(Clone, Debug)]
pub enum Gesture {
    /// An edit of the agents with some IDs.
    Edit(Vec<String>, Note),
    /// A region with a name.
    Region(String, Drawing),
    /// A group with a name, in the region of that name. If that `is_curve`, they walk along it.
    Group { name: String, region: String, cast: String, count: u32, is_curve: bool },
    /// One of the shot's points, and where it goes.
    Drag(Handle, Vec3),
    /// The camera's take, or none.
    Take(Option<String>),
    /// A key at a frame for the camera's `position` and its `look_at`.
    Key(i32, [Vec3; 2]),
}

/// The width that a curve is given. Metres.
const CURVE_WIDTH: f32 = 2.0;

impl Drawing {
    fn entries(&self, space: Space) -> Vec<(&'static str, String)> {
        let points = |all: &[Vec3]| list(all.iter().map(|&own| point(own, space)));
        match self {
            Self::Box(corners) => vec![("box", points(corners))],
            Self::Disc(middle, radius) => vec![("disc", point(*middle, space)), ("radius", length(*radius, space))],
            Self::Polygon(corners) => vec![("polygon", points(corners))],
            Self::Curve(through) => vec![("curve", points(through)), ("width", length(CURVE_WIDTH, space))],
        }
    }
}

/// A move or a delay of the agents whom the last edit only moves or delays adds to that, so that nudges leave one edit.
fn edit(shot: &Parsed, ids: &[String], note: &Note, space: Space) -> Result<Splice> {
    let last = shot
        .get(&["edit".into()])
        .and_then(Value::as_array)
        .and_then(|all| Some((all.len().checked_sub(1)?, all.last()?.as_table()?)));
    let last = last.filter(|(_, own)| own.len() == 2 && own.get("agents") == Some(&Value::from(ids.to_vec())));
    let summed = last.and_then(|(at, own)| {
        let (key, sum) = match note {
            Note::Move(by) => ("move", point(point_of(own.get("move")?, space)? + by, space)),
            Note::Delay(by) => ("delay", (number_of(own.get("delay")?)? + f64::from(*by)).to_string()),
            _ => return None,
        };
        shot.replace(&["edit".into(), Step::Index(at), key.into()], &sum).ok()
    });
    let does = match note {
        Note::Move(by) => vec![("move", point(*by, space))],
        Note::Turn(degrees, at) => vec![("at", at.to_string()), ("turn", (degrees.round() + 0.0).to_string())],
        Note::Remove => vec![("remove", "true".into())],
        Note::Delay(frames) => vec![("delay", frames.to_string())],
        Note::Recast(slot, option) => vec![("recast", format!("{{ {} = {} }}", key(slot), quoted(option)))],
        Note::Path(through, at) => {
            vec![("at", at.to_string()), ("path", list(through.iter().map(|&own| point(own, space))))]
        }
        Note::Hero(file) => vec![("hero", quoted(file))],
    };
    summed.map_or_else(
        || shot.add("edit", None, &[vec![("agents", list(ids.iter().map(|id| quoted(id))))], does].concat()),
        Ok,
    )
}

/// The keys that one of the camera's points has, with one more.
fn keyed(shot: &Parsed, name: &str, (frame, at): (i32, Vec3), space: Space) -> Result<Splice> {
    let path = ["camera".into(), name.into(), "keys".into()];
    let (new, mut keys) = (format!("[{frame}, {}]", point(at, space)), Vec::new());
    for old in shot.get(&path).and_then(Value::as_array).into_iter().flatten() {
        keys.extend(
            old.get(0).and_then(number_of).filter(|&own| own != f64::from(frame)).map(|own| (own, old.to_string())),
        );
    }
    keys.insert(keys.partition_point(|own| own.0 < frame.into()), (frame.into(), new));
    let keys = list(keys.into_iter().map(|own| own.1));
    if shot.get(&path).is_some() {
        shot.replace(&path, &keys)
    } else {
        shot.set(["camera", name], &format!("{{ keys = {keys} }}"))
    }
}

impl Gesture {
    /// What it is called in messages.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Edit(_, Note::Move(_)) | Self::Drag(..) => "move",
            Self::Edit(_, Note::Turn(..)) => "turn",
            Self::Edit(_, Note::Remove) => "deletion",
            Self::Edit(_, Note::Delay(_)) => "delay",
            Self::Edit(_, Note::Recast(..)) => "recast",
            Self::Edit(_, Note::Path(..)) | Self::Region(_, Drawing::Curve(_)) => "path",
            Self::Edit(_, Note::Hero(_)) => "promotion",
            Self::Region(..) => "region",
            Self::Group { .. } => "group",
            Self::Take(_) => "choice of take",
            Self::Key(..) => "camera key",
        }
    }

    pub(super) fn splice(&self, text: &str, space: Space) -> Result<Splice> {
        let shot = Parsed::new(text)?;
        match self {
            Self::Edit(ids, note) => edit(&shot, ids, note, space),
            Self::Region(name, drawing) => shot.add("region", Some(name), &drawing.entries(space)),
            Self::Group { name, region, cast, count, is_curve } => {
                let cue = format!("[{{ {} = {} }}]", if *is_curve { "follow" } else { "wander" }, quoted(region));
                let place = format!("{{ region = {} }}", quoted(region));
                let entries = [
                    ("name", quoted(name)),
                    ("cast", quoted(cast)),
                    ("count", count.to_string()),
                    ("place", place),
                    ("cue", cue),
                ];
                shot.add("group", None, &entries)
            }
            Self::Drag(handle, to) => {
                if shot.get(&handle.path).and_then(|value| point_of(value, space)) != Some(handle.point) {
                    return Err(Diagnostic::error(
                        "this point has just been changed in an editor, so it is left as it is",
                    )
                    .into());
                }
                shot.replace(&handle.path, &point(*to, space))
            }
            Self::Take(Some(file)) => shot.set(["camera", "take"], &quoted(file)),
            Self::Take(None) => shot.remove(&["camera".into(), "take".into()]),
            Self::Key(frame, [position, look_at]) => {
                let half = keyed(&shot, "position", (*frame, *position), space)?.applied(text).0;
                Ok(Splice::between(
                    text,
                    &keyed(&Parsed::new(&half)?, "look_at", (*frame, *look_at), space)?.applied(&half).0,
                ))
            }
        }
    }
}
