#!/bin/sh
# Installs those of the named Debian packages that are missing, and Rust if there is none.
set -eu

if ! command -v dpkg-query >/dev/null; then
    echo "This is not Debian, so nothing is installed for you. You need Rust and the equivalents of: $*"
    exit 0
fi

missing=
for package; do
    dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null | grep -qx installed || missing="$missing $package"
done
if [ -n "$missing" ]; then
    echo "Installing with apt-get:$missing"
    as_root=
    [ "$(id -u)" = 0 ] || as_root=sudo
    $as_root apt-get update -qq
    # shellcheck disable=SC2086
    $as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $missing
fi

if ! command -v cargo >/dev/null; then
    version=$(sed -n 's/^rust-version = "\(.*\)"/\1/p' "$(dirname "$0")/../Cargo.toml")
    echo "Installing Rust $version in ~/.cargo with rustup"
    installer=$(curl --proto =https -sSf https://sh.rustup.rs)
    echo "$installer" | sh -s -- -y --no-modify-path --default-toolchain "$version"
fi
