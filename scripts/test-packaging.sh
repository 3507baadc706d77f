#!/bin/sh
# Installs clbake from its packaged crates and uses it with those gone. Then runs the Rust examples.
set -eu
cd "$(dirname "$0")/.."
checkout=$PWD
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
expected="saxpy on x86-64: 1048576 of 1048576 right"
# One folder and one profile for all three builds, so that they share their dependencies.
export CARGO_TARGET_DIR="${CARGO_TARGET_DIR:-$checkout/target/packaging}" CARGO_PROFILE_DEV_DEBUG=false

expect() {
    printed=$("$@")
    echo "$printed"
    [ "$printed" = "$expected" ]
}

cargo package --workspace --locked --no-verify --allow-dirty --target-dir "$work/packaging"
mkdir "$work/crates" "$work/user"
cd "$work/crates"
echo '[patch.crates-io]' >patch.toml
for crate in "$work"/packaging/package/*.crate; do
    tar -xf "$crate"
    folder=$(basename "$crate" .crate)
    case ${folder%-*} in
    clbake) command=$folder ;;
    clbake-compiler | clbake-format | clbake-fpga-firmware | clbake-kernel-lib | clbake-runtime)
        echo "${folder%-*} = { path = \"$work/crates/$folder\" }" >>patch.toml
        ;;
    esac
done
cargo install --debug --config "$work/crates/patch.toml" --path "$command" --root "$work/installed"
rm -rf "$work/crates" "$work/packaging"

cd "$work/user"
cp "$checkout"/examples/saxpy.cl "$checkout"/examples/c/* .
export XDG_CACHE_HOME="$work/cache"
strace -f -o trace -e trace=file "$work/installed/bin/clbake" build saxpy.cl -o out
if grep -F "$checkout/" trace; then
    echo "the installed clbake looks into the checkout" >&2
    exit 1
fi
cc from_source.c out/libkernels.a
expect ./a.out

# The system's loader is installed, and must not be the one that answers.
for example in static dlopen; do
    cargo build --manifest-path "$checkout/examples/rust-$example/Cargo.toml"
    expect "$CARGO_TARGET_DIR/debug/saxpy-$example"
done
