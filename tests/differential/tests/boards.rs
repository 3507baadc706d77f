//! A quick batch of the differential test under QEMU, on Arm and RISC-V.

use std::path::Path;
use std::process::Command;

use clbake_e2e::{Run, shared_cache};
use clbake_harness::Board;

#[test]
fn generated_kernels_agree_with_width_1_on_other_processors() {
    // QEMU 7.2 aborts on a conversion that most generated kernels have on `riscv64-v`.
    for board in [Board::AARCH64, Board::ARMV7, Board::RISCV64] {
        let mut command = Command::new(env!("CARGO_BIN_EXE_clbake-differential"));
        // Half of these seeds have portable arithmetic, and half native.
        command.args(["--seed", "32", "--count", "16", "--device", board.name, "--build"]);
        command.arg(Path::new(env!("CARGO_TARGET_TMPDIR")).join(board.name));
        command.args(["--", "--cache-dir"]).arg(shared_cache()).succeeds();
    }
}
