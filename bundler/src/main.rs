fn main() -> std::process::ExitCode {
    clbake::main()
}
