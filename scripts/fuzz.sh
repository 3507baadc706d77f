#!/bin/sh
# Runs each named fuzz target, or else all, for $1 seconds. What it learns stays in build/fuzz.
set -eu
cd "$(dirname "$0")/.."
seconds=$1
shift
kept=$PWD/build/fuzz
export PATH="$PATH:$kept/bin"
command -v cargo-fuzz >/dev/null || cargo install --debug --locked --root "$kept" cargo-fuzz@0.13.2
# shellcheck disable=SC2046
[ $# -gt 0 ] || set -- $(cargo fuzz list --fuzz-dir tests/fuzz/libfuzzer)

for target; do
    cargo run --quiet --locked -p clbake-fuzz --example seeds -- "$target" "$kept/corpus/$target"
    # The parsers have no unsafe code, and without a sanitizer stable Rust will do.
    cargo fuzz run --dev --sanitizer none --fuzz-dir tests/fuzz/libfuzzer --target-dir "$kept/target" "$target" \
        "$kept/corpus/$target" -- -max_total_time="$seconds" -timeout=10 -verbosity=0 -print_final_stats=1 \
        -artifact_prefix="$kept/$target-"
done
