//! Reads what a shot names, whether it is a file or built in.

use walla_base::series::quantile;
use walla_base::{Diagnostic, Diagnostics, Error, Place, Result, Space, files, nearest_name};
use walla_rig::Character;
use walla_scene::Set;
use walla_shot::{Asset, SetPlan, Source};

use crate::describe::rounded;
use crate::store::Key;

/// What can follow `stock:`.
const STOCK: [&str; 3] = ["people", "clips", "square"];

impl Key {
    /// With an asset's name and content, but not its folder: a moved project stays up to date.
    pub fn with_asset(self, source: &Source) -> Result<Self> {
        let key = self.with(source.asset.label()).with_shown(&source.part);
        let Asset::File(path) = &source.asset else { return Ok(key) };
        walla_formats::dependencies(path).iter().try_fold(key, |key, file| Ok(key.with(files::read(file)?)))
    }
}

/// Where a fault in an asset is: its file, or for a built-in one the line that names it.
pub(crate) fn place_of(source: &Source) -> Place {
    match &source.asset {
        Asset::File(path) => Place::file(path),
        Asset::Stock(_) => source.place.clone(),
    }
}

/// The one character of a file, or those of the stock.
pub(crate) fn characters(source: &Source, diagnostics: &mut Diagnostics) -> Result<Vec<Character>> {
    match &source.asset {
        Asset::File(path) => Ok(vec![walla_formats::read_character(path, diagnostics)?]),
        Asset::Stock(name) if name == "people" => Ok(walla_stock::people()),
        Asset::Stock(name) if name == "clips" => Ok(vec![walla_stock::clips()]),
        Asset::Stock(name) => Err(no_stock(name, "bodies or clips", source)),
    }
}

/// A set in metres with Y up. What the shot does not state is taken from the file, or else from the shot's own space.
pub(crate) fn set(plan: &SetPlan, shot: Space, diagnostics: &mut Diagnostics) -> Result<Set> {
    let path = match &plan.source.asset {
        Asset::File(path) => path,
        Asset::Stock(name) if name == "square" => return Ok(walla_stock::square()),
        Asset::Stock(name) => return Err(no_stock(name, "a set", &plan.source)),
    };
    let mut set = walla_formats::read_set(path, diagnostics)?;
    let found = walla_formats::detect_set_space(path, &set);
    let metres_per_unit = plan.metres_per_unit.or(found.metres_per_unit).unwrap_or(shot.metres_per_unit);
    set.convert_from(Space { metres_per_unit, up: plan.up.or(found.up).unwrap_or(shot.up) });
    if plan.metres_per_unit.is_none() && has_unlikely_size(&set) {
        let [x, y, z] = set.bounds().size().to_array().map(rounded);
        let warning = Diagnostic::warning(format!("this set is {x} by {z} m, and {y} m high"));
        let hint = "give [set] its `units`, such as \"cm\"; \"m\" says that the size is meant";
        diagnostics.push(warning.at(plan.source.place.clone()).hint(hint));
    }
    Ok(set)
}

/// Whether a set has no room for people, or towers over them with nothing of their size on its walls. Wide ground and
/// coarse hills have no walls, and a real city has doors and steps.
fn has_unlikely_size(set: &Set) -> bool {
    let (size, is_wall) = (set.bounds().size(), |normal: glam::Vec3| normal.y.abs() < 0.1 * normal.length());
    let walls = set.triangles().filter(|&[a, b, c]| is_wall((b - a).cross(c - a)));
    let shortest_sides = walls.map(|[a, b, c]| a.distance(b).min(b.distance(c)).min(c.distance(a)));
    (0.0..1.5).contains(&size.max_element())
        || size.y > 100.0 && quantile(shortest_sides, 0.25).is_some_and(|side| side > 3.0)
}

fn no_stock(name: &str, wanted: &str, source: &Source) -> Error {
    let near = nearest_name(name, STOCK).filter(|near| *near != name);
    let hint = near.map_or(format!("the stock has stock:{}", STOCK.join(", stock:")), |near| {
        format!("did you mean stock:{near}?")
    });
    Diagnostic::error(format!("stock:{name} is not {wanted}")).at(source.place.clone()).hint(hint).into()
}

/// An error for a name that is not among `known`, which are what `holder` has.
pub(crate) fn unknown_name<'a>(
    cause: String,
    typed: &str,
    holder: &str,
    known: impl IntoIterator<Item = &'a str>,
) -> Diagnostic {
    const LISTED: usize = 24;
    let known: Vec<_> = known.into_iter().collect();
    let shown: Vec<_> = match nearest_name(typed, known.iter().copied()) {
        Some(near) => vec![format!("{near:?}")],
        None if known.is_empty() => vec!["none".to_owned()],
        None => known
            .iter()
            .take(LISTED)
            .map(|name| format!("{name:?}"))
            .chain((known.len() > LISTED).then(|| "...".into()))
            .collect(),
    };
    Diagnostic::error(cause).hint(format!("{holder} has {}", shown.join(", ")))
}
