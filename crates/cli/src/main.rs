//! The `walla` command.

/// The system's takes a sixth of a large crowd's frame.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    let program = std::env::current_exe().map_or("walla".to_owned(), |path| path.to_string_lossy().into_owned());
    walla_cli::main(std::env::args_os(), vec![program]).into()
}
