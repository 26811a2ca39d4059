//! The files that a shot names.

use std::ops::Range;
use std::path::{Path, PathBuf};

use glob::{MatchOptions, Pattern};
use walla_base::{Place, Result, did_you_mean, files};

use crate::sources::{Sources, WINDOWS_PATH};
use crate::values::At;

/// What built-in assets are called by.
const STOCK: &str = "stock:";
/// The kinds of file whose parts `#` names.
const HAVE_PARTS: [&str; 10] = ["abc", "bvh", "c3d", "fbx", "glb", "gltf", "obj", "trc", "usd", "*"];

/// Where characters, clips or a set come from.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Asset {
    /// A file that exists, with any USD variants after its name.
    File(PathBuf),
    /// Something built in, by its name after `stock:`.
    Stock(String),
}

impl Asset {
    /// Its name, with no folder.
    pub fn label(&self) -> String {
        match self {
            Self::File(path) => path.file_name().unwrap_or_default().to_string_lossy().into_owned(),
            Self::Stock(name) => format!("{STOCK}{name}"),
        }
    }
}

/// An asset, or a part of one, as a shot names it.
#[derive(Clone, Debug)]
pub struct Source {
    /// The asset.
    pub asset: Asset,
    /// What follows `#`: a name, which may have `*`.
    pub part: Option<String>,
    /// Where it was written.
    pub place: Place,
}

/// What comes before the `#` of an asset's name, and what after.
fn split_part(typed: &str) -> (&str, Option<String>) {
    let is_asset = |path: &str| {
        path.starts_with(STOCK) || HAVE_PARTS.contains(&walla_formats::format_of(Path::new(path)).as_str())
    };
    let cut = typed.match_indices('#').map(|(at, _)| at).find(|&at| is_asset(&typed[..at]));
    cut.map_or((typed, None), |at| (&typed[..at], Some(typed[at + 1..].to_owned())))
}

impl Source {
    /// What `FILE`, `FILE#PART` or `stock:NAME` stands for on a command line. The file may not be there.
    pub fn typed(typed: &Path) -> Self {
        let (name, part) = typed.to_str().map(split_part).unzip();
        let file = || Asset::File(name.map_or(typed, Path::new).to_owned());
        let asset =
            name.and_then(|name| name.strip_prefix(STOCK)).map_or_else(file, |name| Asset::Stock(name.to_owned()));
        Self { asset, part: part.flatten(), place: Place::file(typed) }
    }
}

/// Everything that `FILE`, `FILE{SET=VARIANT}`, `FILE#PART` or `stock:NAME` stands for.
pub(crate) fn resolve(sources: &Sources, typed: &At<String>) -> Result<Vec<Source>> {
    let (path, part) = split_part(typed);
    let assets = match path.strip_prefix(STOCK) {
        Some(name) => vec![Asset::Stock(name.to_owned())],
        None => {
            let (path, variants) = walla_formats::split_variants(path);
            let chosen = |file: PathBuf| Asset::File([file.as_os_str(), variants.as_ref()].join("".as_ref()).into());
            expand(sources, path, &typed.span)?.into_iter().map(chosen).collect()
        }
    };
    Ok(assets
        .into_iter()
        .map(|asset| Source { asset, part: part.clone(), place: sources.place(&typed.span) })
        .collect())
}

/// The same, where only one will do.
pub(crate) fn resolve_one(sources: &Sources, typed: &At<String>) -> Result<Source> {
    let [one] = <[Source; 1]>::try_from(resolve(sources, typed)?)
        .map_err(|all| sources.fault(&typed.span, format!("this has to be one file, and it matches {}", all.len())))?;
    Ok(one)
}

/// The files that a path or a pattern stands for, in the order of their names. There is at least one.
pub(crate) fn expand(sources: &Sources, typed: &str, span: &Range<usize>) -> Result<Vec<PathBuf>> {
    let (folders, forward) = (sources.folders(span), typed.replace('\\', "/"));
    for folder in folders {
        if let Some(exact) = [typed, &forward].map(|path| folder.join(path)).into_iter().find(|path| path.is_file()) {
            return Ok(sources.found((span, typed), folder, vec![exact]));
        }
        let pattern = Path::new(&Pattern::escape(&folder.to_string_lossy())).join(&forward);
        // `*.bvh` finds `TAKE.BVH`, and skips the hidden `._take.bvh` that macOS leaves on other disks. The option for
        // that fails on names that are not Unicode, so they are filtered out below.
        let options = MatchOptions {
            case_sensitive: false,
            require_literal_separator: false,
            require_literal_leading_dot: false,
        };
        let found = glob::glob_with(&pattern.to_string_lossy(), options).into_iter().flatten().flatten();
        let mut found: Vec<_> = found.filter(|path| path.is_file() && !files::stem(path).starts_with('.')).collect();
        if !found.is_empty() {
            found.sort();
            return Ok(sources.found((span, typed), folder, found));
        }
    }
    let wanted = folders[0].join(&forward);
    if wanted.is_dir() {
        return Err(sources
            .fault(span, "this is a folder")
            .hint(format!("for the takes in it, write \"{typed}/*.bvh\""))
            .into());
    }
    let beside = wanted.parent().map(|folder| folder.join(".")).and_then(|folder| folder.read_dir().ok());
    let beside: Vec<_> =
        beside.into_iter().flatten().flatten().map(|entry| entry.file_name().to_string_lossy().into_owned()).collect();
    let near =
        did_you_mean(&wanted.file_name().unwrap_or_default().to_string_lossy(), beside.iter().map(String::as_str));
    // In double quotes, the \t of "mocap\take.bvh" is a tab.
    let escaped = typed.contains(char::is_control).then(|| WINDOWS_PATH.to_owned());
    let hint = escaped.or(near).unwrap_or_else(|| format!("Walla looked for {}", wanted.display()));
    let cause = if typed.contains(['*', '?']) {
        format!("no file matches {typed:?}")
    } else {
        format!("there is no file {typed:?}")
    };
    Err(sources.fault(span, cause).hint(hint).into())
}
