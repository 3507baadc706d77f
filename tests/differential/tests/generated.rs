//! A quick batch of the differential test: portable and native arithmetic and the optional features, on every ISA.

use std::process::Command;

#[test]
fn generated_kernels_agree_with_width_1() {
    let status = Command::new(env!("CARGO_BIN_EXE_clbake-differential"))
        .args(["--count", "120", "--build", env!("CARGO_TARGET_TMPDIR")])
        .status()
        .unwrap();
    assert!(status.success());
}
