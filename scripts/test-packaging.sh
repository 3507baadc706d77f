#!/bin/sh
# Installs clbake from its packaged crates and from a git URL, and uses each with its sources gone.
# Then uses it from build scripts: as a git dependency of a cross build, and in the Rust examples.
set -eu
cd "$(dirname "$0")/.."
checkout=$PWD
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
expected="saxpy on x86-64: 1048576 of 1048576 right"
# One folder and one profile for all builds, so that they share their dependencies.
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
cargo install --debug --config "$work/crates/patch.toml" --path "$command" --root "$work/from-crates"
rm -rf "$work/crates" "$work/packaging"

# A repository of the working tree, so that uncommitted changes are tested too.
mkdir "$work/repository"
git -C "$checkout" ls-files -z --cached --others --exclude-standard |
    tar -C "$checkout" --null --ignore-failed-read -T - -c | tar -C "$work/repository" -x
cd "$work/repository"
git init --quiet
git add .
git -c user.name=test -c user.email=test@example.invalid commit --quiet --message test
cd "$work/user"
cargo install --debug --locked --git "file://$work/repository" clbake --root "$work/from-git"

cp -r "$checkout/examples/rust-static" "$checkout/examples/saxpy.rs" "$checkout/examples/saxpy.cl" .
sed -i "s|^clbake = .*|clbake = { git = \"file://$work/repository\" }|" rust-static/Cargo.toml
cross=aarch64-unknown-linux-gnu
from_source=
[ -d "$(rustc --print sysroot)/lib/rustlib/$cross" ] || from_source=-Zbuild-std
env ${from_source:+RUSTC_BOOTSTRAP=1 "__CARGO_TESTS_ONLY_SRC_ROOT=$RUST_SRC_PATH"} \
    CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER=aarch64-linux-gnu-gcc \
    cargo build $from_source --target $cross --manifest-path rust-static/Cargo.toml
qemu-aarch64 -L /usr/aarch64-linux-gnu "$CARGO_TARGET_DIR/$cross/debug/saxpy-static" | grep '1048576 of 1048576'
rm -rf "$work/repository"

cp "$checkout"/examples/c/* .
export XDG_CACHE_HOME="$work/cache"
for installed in "$work/from-crates" "$work/from-git"; do
    strace -f -o trace -e trace=file "$installed/bin/clbake" build saxpy.cl -o out
    if grep -F -e "$checkout/" -e /git/checkouts/ trace; then
        echo "the installed clbake looks into its sources" >&2
        exit 1
    fi
    cc from_source.c out/libkernels.a
    expect ./a.out
done

# The system's loader is installed, and must not be the one that answers.
for example in static dlopen; do
    cargo build --manifest-path "$checkout/examples/rust-$example/Cargo.toml"
    expect "$CARGO_TARGET_DIR/debug/saxpy-$example"
done
