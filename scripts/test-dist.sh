#!/bin/sh
# Unpacks the tarball and the .deb in $1, and bakes with each for every target, with no Cargo and no HOME.
set -eu
dist=$(realpath "$1")
checkout=$(realpath "$(dirname "$0")/..")
version=$(sed -n 's/^version = "\(.*\)"/\1/p' "$checkout/Cargo.toml")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
cp "$checkout"/examples/saxpy.cl "$checkout"/examples/c/* .
mkdir tarball
tar -xzf "$dist/clbake-$version"-*.tar.gz -C tarball --strip-components 1
dpkg-deb --extract "$dist/clbake_$version"_*.deb deb

bake() {
    env -i PATH=/usr/bin:/bin strace -f -o trace -e trace=file,network "$prefix/bin/clbake" build saxpy.cl -o out "$@"
    if grep -F -e "$checkout/" -e cargo -e rustc -e 'connect(' trace; then
        echo "the release reaches for the checkout, Rust or the network" >&2
        exit 1
    fi
    "$prefix/bin/clbake" verify out/libkernels.a
}

for prefix in "$work/tarball" "$work/deb/usr"; do
    bake --icd
    cc from_source.c out/libkernels.a
    ./a.out
    bake --device overlay
    for runtime in "$prefix"/lib/clbake/*.export; do
        bake --target "$(basename "$runtime" .export)"
    done
    bake --target aarch64-linux-gnu --icd
    aarch64-linux-gnu-gcc -Iout/include from_source.c out/libkernels.a
    qemu-aarch64 -L /usr/aarch64-linux-gnu ./a.out
    runtimes=$(env -i PATH=/usr/bin:/bin "$prefix/bin/clbake" doctor | sed -n '/^Runtimes/,/^$/p')
    if echo "$runtimes" | grep absent; then
        exit 1
    fi
done
