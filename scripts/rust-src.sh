#!/bin/sh
# Gets the sources of Rust's standard library, from which clbake builds its runtime for other targets.
# They end up at $1/library, and the toolchain is changed only if there is no other way.
set -eu

folder=$1
version=$(rustc --version | cut -d ' ' -f 2)
own=$(rustc --print sysroot)/lib/rustlib/src/rust/library
fetched=$folder/$version/lib/rustlib/src/rust/library

if [ ! -d "$own/core" ] && [ ! -d "$fetched/core" ] && command -v micromamba >/dev/null; then
    echo "Installing rust-src $version from conda-forge in $folder"
    micromamba create --yes --quiet --channel conda-forge --no-deps --prefix "$folder/$version" "rust-src=$version" ||
        echo "conda-forge could not supply it"
fi
if [ ! -d "$own/core" ] && [ ! -d "$fetched/core" ]; then
    echo "Installing rust-src with rustup"
    rustup component add rust-src
fi

[ -d "$own/core" ] && found=$own || found=$fetched
mkdir -p "$folder"
ln -sfn "$found" "$folder/library"
