fn main() -> std::process::ExitCode {
    tremorlab::cli::main()
}
