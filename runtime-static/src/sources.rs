//! What the bundler needs to build the runtime for a target.

use crate::entry_points::with_entry_points;

/// This crate's files, as paths within it and their text.
pub const FILES: &[(&str, &str)] = {
    macro_rules! files {
        ($($path:literal)*) => { &[$(($path, include_str!(concat!("../", $path)))),*] };
    }
    files!(
        "include/clbake.h" "include/clbake_driver.h" "src/api/absent.rs" "src/api/board.rs"
        "src/api/buffer.rs" "src/api/context.rs" "src/api/control.rs" "src/api/device.rs" "src/api/event.rs"
        "src/api/icd.rs" "src/api/image.rs" "src/api/info.rs" "src/api/kernel.rs" "src/api/launch.rs"
        "src/api/mod.rs" "src/api/order.rs" "src/api/platform.rs" "src/api/pointer.rs" "src/api/program.rs"
        "src/api/queue.rs" "src/api/sampler.rs" "src/api/spirv.rs" "src/api/sub_groups.rs" "src/api/svm.rs"
        "src/api/transfer/buffer.rs" "src/api/transfer/image.rs" "src/api/transfer/mod.rs"
        "src/api/workers.rs" "src/cl.rs" "src/core/built_in.rs" "src/core/command.rs" "src/core/context.rs"
        "src/core/event.rs" "src/core/fork.rs" "src/core/graph.rs" "src/core/image.rs" "src/core/kernel.rs"
        "src/core/kernel/remote.rs" "src/core/lookup.rs" "src/core/memory.rs" "src/core/mod.rs"
        "src/core/object.rs" "src/core/offload/copies.rs" "src/core/offload/holders.rs"
        "src/core/offload/launch.rs" "src/core/offload/mod.rs" "src/core/offload/room.rs"
        "src/core/offload/station.rs" "src/core/platform.rs" "src/core/program.rs" "src/core/queue.rs"
        "src/core/rect.rs" "src/core/sampler.rs" "src/core/schedule.rs" "src/core/svm.rs"
        "src/core/variables.rs" "src/device/accelerator/heap.rs" "src/device/accelerator/launch.rs"
        "src/device/accelerator/memory.rs" "src/device/accelerator/mod.rs"
        "src/device/accelerator/services.rs" "src/device/cpu/arch/aarch64.rs" "src/device/cpu/arch/arm.rs"
        "src/device/cpu/arch/mod.rs" "src/device/cpu/arch/portable.rs" "src/device/cpu/arch/riscv64.rs"
        "src/device/cpu/arch/soft_float.rs" "src/device/cpu/arch/x86_64.rs" "src/device/cpu/bare/mod.rs"
        "src/device/cpu/bare/pool.rs" "src/device/cpu/bare/runner.rs" "src/device/cpu/bare/team.rs"
        "src/device/cpu/mod.rs" "src/device/cpu/pool.rs" "src/device/cpu/printf/float.rs"
        "src/device/cpu/printf/mod.rs" "src/device/cpu/printf/records.rs" "src/device/cpu/runner.rs"
        "src/device/cpu/team.rs" "src/device/cpu/tiling.rs" "src/device/cpu/transfer.rs" "src/device/mod.rs"
        "src/drivers/almaif/code.rs" "src/drivers/almaif/mod.rs" "src/drivers/board/exported.rs"
        "src/drivers/board/frames.rs" "src/drivers/board/loader.rs" "src/drivers/board/memory.rs"
        "src/drivers/board/mod.rs" "src/drivers/board/serial.rs" "src/drivers/board/uio.rs"
        "src/drivers/mod.rs" "src/drivers/registers.rs" "src/entry_points.rs" "src/error.rs" "src/fallible.rs"
        "src/lib.rs" "src/os/bare/board.rs" "src/os/bare/io.rs" "src/os/bare/memory.rs" "src/os/bare/mod.rs"
        "src/os/bare/sync.rs" "src/os/linux/errno.rs" "src/os/linux/files.rs" "src/os/linux/io.rs"
        "src/os/linux/libc.rs" "src/os/linux/library.rs" "src/os/linux/memory.rs" "src/os/linux/mod.rs"
        "src/os/linux/process.rs" "src/os/linux/registers.rs" "src/os/linux/sync.rs" "src/os/linux/thread.rs"
        "src/os/mod.rs" "src/record.rs" "src/sources.rs" "src/sync.rs" "staticlib/lib.rs"
    )
};

/// The symbols of `libOpenCL.so.1`, each with its version.
pub const ENTRY_POINTS: &[(&str, &str)] = {
    macro_rules! named {
        ($($version:literal: $($name:ident),+ $([$($gap:tt)+])?;)*) => {
            &[$($((stringify!($name), $version)),+),*]
        };
    }
    with_entry_points!(named)
};

#[cfg(test)]
mod tests {
    extern crate std;

    use std::path::Path;

    fn assert_listed(path: &Path) {
        if path.is_dir() {
            path.read_dir().unwrap().for_each(|entry| assert_listed(&entry.unwrap().path()));
        } else {
            assert!(super::FILES.iter().any(|file| Path::new(file.0) == path), "{path:?} is not in FILES");
        }
    }

    /// A file for another target or feature would otherwise be missed only when that is built.
    #[test]
    fn every_source_file_is_listed() {
        assert_listed(Path::new("src"));
    }
}
