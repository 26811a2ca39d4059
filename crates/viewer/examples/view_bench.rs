//! Walla's half of `benches/viewing.py`: `view_bench SHOT WORK FRAMES exact|usual [KEY=VALUE ...]` plays a shot in the
//! real window's code at 60 pictures a second. For each picture it prints the milliseconds from the input to the last
//! command sent to the GPU, the milliseconds that the GPU then takes, the agents drawn, and those posed exactly.

use std::error::Error;
use std::time::{Duration, Instant};

use egui_kittest::Harness;
use egui_kittest::kittest::Queryable;
use walla_viewer::{App, Gpu, Request};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = std::env::args().collect();
    let [_, shot, work, frames, poses, with @ ..] = &arguments[..] else {
        return Err("usage: view_bench SHOT WORK FRAMES exact|usual [KEY=VALUE ...]".into());
    };
    let mut request = Request { shot: shot.into(), ..Request::default() };
    (request.options.work, request.options.with) = (Some(work.into()), with.to_vec());
    let gpu = Gpu::find()?;
    let app = App::new(request, &gpu)?;
    let builder = Harness::builder().with_size([1440.0, 860.0]).with_step_dt(1.0 / 60.0).wgpu_setup(gpu.setup());
    let mut window = builder.build_eframe(|_| app);
    while window.state().is_busy() {
        std::thread::sleep(Duration::from_millis(50));
        window.step();
    }
    window.run_steps(3);
    for button in [(poses == "exact").then_some("Exact poses"), Some("Play")].into_iter().flatten() {
        window.query_by_label(button).ok_or("the shot does not run: try `walla sim`")?.click();
        window.step();
    }
    window.step();
    window.query_by_label("Pause").ok_or("it did not begin to play")?;
    gpu.wait()?;
    println!("{}", gpu.name());
    for _ in 0..frames.parse()? {
        let began = Instant::now();
        window.step();
        let sent = began.elapsed();
        gpu.wait()?;
        let ([cpu, rest], [seen, exact]) =
            ([sent, began.elapsed() - sent].map(|own| 1e3 * own.as_secs_f64()), window.state().drawn());
        println!("{cpu:.3} {rest:.1} {seen} {exact}");
    }
    Ok(())
}
