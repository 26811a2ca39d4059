//! The `walla` command.

fn main() -> std::process::ExitCode {
    walla_cli::main(std::env::args_os()).into()
}
