fn main() {
    clbake::Build::new().manifest("../sensor-filter/clbake.toml").compile("kernels");
    println!("cargo::rustc-link-arg=-Tlink.x");
    println!("cargo::rerun-if-changed=memory.x");
}
