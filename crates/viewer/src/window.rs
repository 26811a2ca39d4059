//! Opens the window, or says what is missing.

use std::panic::{AssertUnwindSafe, catch_unwind};

use eframe::egui::ViewportBuilder;
use eframe::egui_wgpu::WgpuConfiguration;
use walla_base::{Diagnostic, Result};

use crate::app::Performer;
use crate::wheels::Osc;
use crate::{App, Gpu, Request};

const WITHOUT: &str = "`walla view SHOT --playblast X.mp4` needs no window";

/// Shows a shot until its window is closed. `osc` is where to listen for wheels, and `live` who streams perform.
pub fn open_window(request: Request, osc: Option<&str>, live: &[String]) -> Result<()> {
    // Any other fault of the shot is shown in the window, to be mended.
    std::fs::metadata(&request.shot).map_err(|error| Diagnostic::io("read", &request.shot, &error))?;
    let is_set = |name: &&str| std::env::var_os(name).is_some_and(|value| !value.is_empty());
    if cfg!(all(unix, not(target_os = "macos"))) && !["DISPLAY", "WAYLAND_DISPLAY", "WAYLAND_SOCKET"].iter().any(is_set)
    {
        let error =
            Diagnostic::error("there is no display to open a window on: neither DISPLAY nor WAYLAND_DISPLAY is set");
        return Err(error.hint(WITHOUT).into());
    }
    let (gpu, osc) = (Gpu::find()?, osc.map(Osc::bind).transpose()?);
    let title = format!("{} - Walla", request.shot.display());
    let options = eframe::NativeOptions {
        viewport: ViewportBuilder::default()
            .with_inner_size([1440.0, 860.0])
            .with_min_inner_size([960.0, 560.0])
            .with_app_id("walla"),
        wgpu_options: WgpuConfiguration { wgpu_setup: gpu.setup(), ..Default::default() },
        ..Default::default()
    };
    let mut app = App::new(request, &gpu)?;
    app.listen(osc);
    app.performers = live.iter().map(|typed| Performer::new(typed)).collect::<Result<_>>()?;
    // winit panics if a library that it loads is missing. Once the window is open, a panic is a fault of ours.
    let mut usual = Some(std::panic::take_hook());
    std::panic::set_hook(Box::new(|_| ()));
    let create = |_: &eframe::CreationContext| {
        usual.take().into_iter().for_each(std::panic::set_hook);
        Ok(Box::new(app) as _)
    };
    let ended = catch_unwind(AssertUnwindSafe(|| eframe::run_native(&title, options, Box::new(create))));
    let has_opened = usual.map(std::panic::set_hook).is_none();
    let why = match ended {
        Ok(Ok(())) => return Ok(()),
        Ok(Err(error)) => error.to_string(),
        Err(panic) if has_opened => std::panic::resume_unwind(panic),
        Err(panic) => panic.downcast_ref::<String>().map_or("a library is missing".into(), String::clone),
    };
    // Its messages begin with a place in its own source.
    let why = why.rsplit_once(".rs:").and_then(|(_, rest)| rest.split_once(": ")).map_or(&*why, |(_, rest)| rest);
    Err(Diagnostic::error(format!("cannot open a window: {why}")).hint(WITHOUT).into())
}
