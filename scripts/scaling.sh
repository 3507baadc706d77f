#!/bin/sh
# Prints what ten times the input costs a cold bake, with the clbake executable $1, and fails past twelve times.
set -eu
clbake=$(realpath "$1")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

manifest() { printf "[[program]]\nsource = 'k.cl'\n%s\n" "${1:-}" >clbake.toml; }
programs() {
    echo 'kernel void k(global int *p) { p[get_global_id(0)] *= N; }' >k.cl
    manifest "defines.N = [$(seq -s , 2 "$(($1 + 1))")]"
}
kernels() {
    seq "$1" | sed 's/.*/kernel void k&(global float *p) { size_t i = get_global_id(0); p[i] = p[i] * & + p[i + 1]; }/' >k.cl
    manifest
}
statements() {
    {
        echo 'kernel void k(global uint *p) { uint x = p[get_global_id(0)], y = 1;'
        seq "$1" | sed 's/.*/x = x * 33 + (y >> 3) + &; y ^= x;/'
        echo 'p[get_global_id(0)] = x + y; }'
    } >k.cl
    manifest
}
table_entries() {
    echo "constant int t[] = {$(seq -s , "$1")}; kernel void k(global int *p) { *p = t[*p]; }" >k.cl
    manifest
}
cost() {
    "$1" "$2"
    rm -rf cache out
    /usr/bin/time -f '%U %S %M' -o cost "$clbake" build --device x86-64-v3 --jobs 1 --cache-dir cache -o out
    cat cost
}

status=0
for case in 'programs 20' 'kernels 20' 'statements 300' 'table_entries 100000'; do
    small=$(cost "${case% *}" "${case#* }")
    large=$(cost "${case% *}" "${case#* }0")
    echo "$case $small $large" | awk '{
        time = ($6 + $7) / ($3 + $4); memory = $8 / $5
        printf "%d -> %d %s: %.2f -> %.2f s of CPU (%.1fx), %d -> %d MiB (%.1fx)\n",
            $2, 10 * $2, $1, $3 + $4, $6 + $7, time, $5 / 1024, $8 / 1024, memory
        exit time > 12 || memory > 12 }' || status=1
done
exit $status
