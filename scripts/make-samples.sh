#!/bin/sh
# Makes the files in tests/samples/$2 that clbake writes, with the clbake executable $1.
# Never run it on a folder that a release has shipped with.
set -eu
clbake=$(realpath "$1")
cd "$(dirname "$0")/../tests/samples/$2"
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

cc -DCL_TARGET_OPENCL_VERSION=300 ../../e2e/tests/bundler/host.c -lOpenCL -o "$work/app"
rm -rf recording
"$clbake" record -o recording -- "$work/app" build k.cl -DM=2 run header n.h n.h compile k.cl -DM=3 link '' run
"$clbake" build --device device.toml -o "$work/out"
cp "$work/out/libkernels.a" .
cp "$work/out/binaries/program-M=1.bin" program.bin
"$clbake" inspect --json libkernels.a >inspect.json
