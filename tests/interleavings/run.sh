#!/bin/sh
# Builds scenarios.c against the scheduled runtime, and runs it. $1 is the clbake command.
set -eu
clbake=$(realpath "$1")
here=$(realpath "$(dirname "$0")")
built=$here/../../target/interleavings
cargo build --locked --manifest-path "$here/Cargo.toml" --target-dir "$built"
cd "$built"
cp "$here/../e2e/tests/runtime/kernels.cl" .
"$clbake" build kernels.cl --device x86-64-v1 -o out
ar x out/libkernels.a bundle.o
wraps=$(grep -o '__wrap_[a-z_]*' "$here/src/lib.rs" | sed 's/__wrap_/-Wl,--wrap=/')
# shellcheck disable=SC2086
cc -O1 -Wall -Werror -Wno-deprecated-declarations -DCL_TARGET_OPENCL_VERSION=300 -Iout/include -o scenarios \
    "$here/scenarios.c" bundle.o debug/libclbake_interleavings.a $wraps -Wl,--gc-sections -lm
./scenarios
