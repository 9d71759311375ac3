fn main() -> std::process::ExitCode {
    headward::cli::main(std::env::args_os())
}
