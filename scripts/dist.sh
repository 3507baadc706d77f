#!/bin/sh
# Makes a tarball and a .deb in $2 from the clbake executable $1. RUNTIMES may name fewer than all.
set -eu
executable=$1
mkdir -p "$2"
out=$(realpath "$2")
checkout=$(realpath "$(dirname "$0")/..")
version=$("$executable" --version | cut -d ' ' -f 2)
name=clbake-$version-$(uname -m)-linux
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
umask 022

prefix=$work/$name
install -D -s "$executable" "$prefix/bin/clbake"
"$prefix/bin/clbake" install-files --runtimes "${RUNTIMES:-all}" --cache-dir "${CLBAKE_RUNTIME_CACHE:-$out/cache}"
install -d "$prefix/share/doc/clbake"
(cd "$checkout" && cp -r README.md CHANGELOG.md LICENSE-* docs "$prefix/share/doc/clbake")

SOURCE_DATE_EPOCH=${SOURCE_DATE_EPOCH:-$(git -C "$checkout" log -1 --format=%ct 2>/dev/null || date +%s)}
export SOURCE_DATE_EPOCH
tar -C "$work" --sort=name --owner=0 --group=0 --numeric-owner --mtime="@$SOURCE_DATE_EPOCH" \
    -czf "$out/$name.tar.gz" "$name"

mkdir -p "$work/deb/DEBIAN"
mv "$prefix" "$work/deb/usr"
gzip -9n "$work"/deb/usr/share/man/man1/*
cat "$checkout"/LICENSE-* >"$work/deb/usr/share/doc/clbake/copyright"
glibc=$(getconf GNU_LIBC_VERSION | cut -d ' ' -f 2)
cat >"$work/deb/DEBIAN/control" <<CONTROL
Package: clbake
Version: $version
Architecture: $(dpkg --print-architecture)
Maintainer: ${DEB_MAINTAINER:-The clbake project}
Section: devel
Priority: optional
Installed-Size: $(du -sk --apparent-size "$work/deb/usr" | cut -f 1)
Depends: libc6 (>= $glibc), libgcc-s1, libllvm22, clang-22, lld-22, llvm-22, opencl-c-headers
Recommends: gcc, libc6-dev, llvm-spirv-15
Suggests: cmake, verilator
Description: OpenCL for machines that cannot carry a compiler
 Compiles OpenCL kernels at build time into one static archive, which an
 unchanged OpenCL program links in place of a driver.
CONTROL
dpkg-deb --root-owner-group -Zgzip --build "$work/deb" "$out" >/dev/null
ls "$out"/clbake[-_]"$version"*
