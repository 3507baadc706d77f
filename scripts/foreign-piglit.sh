#!/bin/sh
# Unpacks Debian's piglit programs for another architecture into a folder. The system's packages stay as they are.
set -eu
architecture=$1
root=$(realpath -m "$2")
[ -d "$root" ] && exit 0

. /etc/os-release
release=$VERSION_CODENAME
# Debian 12 has no riscv64.
[ "$architecture-$release" = riscv64-bookworm ] && release=trixie
mirror=$(apt-get indextargets --format '$(REPO_URI)' "Codename: $VERSION_CODENAME" | head -n 1)
echo "Unpacking piglit for $architecture from Debian's $release in $root"

work=$root.part
rm -rf "$work"
mkdir -p "$work/lists/partial" "$work/root"
cd "$work"
echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror $release main" >sources.list
apt() {
    apt-get -qq -o Dir::Etc::SourceList="$work/sources.list" -o Dir::Etc::SourceParts=- -o Dir::State::Lists="$work/lists" \
        -o Dir::Cache="$work" -o Dir::State::Status=/dev/null -o APT::Sandbox::User="$(id -un)" \
        -o APT::Architecture="$architecture" -o APT::Architectures="$architecture" "$@"
}
apt update
apt download piglit libc6 libgcc-s1 libegl1 libglvnd0 ocl-icd-libopencl1
dpkg-deb --fsys-tarfile piglit_*.deb | tar -x -C root --wildcards '*/piglit/bin/cl-*' '*/piglit/lib/*'
for package in lib*.deb ocl*.deb; do
    dpkg-deb -x "$package" root
done
[ -e root/lib ] || ln -s usr/lib root/lib
mv root "$root"
rm -rf "$work"
