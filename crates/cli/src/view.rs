//! `walla view`, which only a build with the feature `viewer` has.

use serde_json::Value;
use walla::Options;

use crate::args::Viewing;
use crate::terminal::Terminal;

#[cfg(feature = "viewer")]
pub fn run(own: Viewing, options: &Options, terminal: &Terminal) -> walla::Result<Value> {
    use serde_json::json;

    use crate::shown;

    let overlays = own.show.iter().filter_map(|name| walla_viewer::Overlay::named(name)).collect();
    let request = walla_viewer::Request {
        shot: own.shot,
        options: options.clone(),
        overlays,
        is_draft: own.draft,
        ..Default::default()
    };
    if let Some(movie) = own.playblast {
        walla_viewer::playblast(&request, own.frames, &movie, terminal)?;
        return Ok(json!({ "movie": shown(&movie) }));
    }
    if let Some(folder) = own.dailies {
        let (timeline, movies) = walla_viewer::dailies(&request, &folder, terminal)?;
        return Ok(
            json!({ "timeline": shown(&timeline), "files": movies.iter().map(|it| shown(it)).collect::<Value>() }),
        );
    }
    walla_viewer::open_window(request, own.osc.as_deref(), &own.live)?;
    Ok(json!({}))
}

#[cfg(not(feature = "viewer"))]
pub fn run(_: Viewing, _: &Options, _: &Terminal) -> walla::Result<Value> {
    let error = walla_base::Diagnostic::error("this Walla was built without the viewer");
    let hint = "in its source folder, run: cargo install --locked --path crates/cli --features viewer";
    Err(walla_base::Error::from(error.hint(hint)).into())
}
