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
# One kernel with the line $2 for each number up to $1, between $3 and $4.
repeated() {
    {
        echo 'kernel void k(global uint *p, global const uint *q, uint n) {'
        echo "size_t i = get_global_id(0), l = get_local_id(0); uint x = p[i], y = 1; local uint t[256]; ${3:-}"
        seq "$1" | sed "s/.*/$2/"
        echo "${4:-} p[i] = x + y; }"
    } >k.cl
    manifest
}
statements() { repeated "$1" 'x = x * 33 + (y >> 3) + &; y ^= x;'; }
branches() { repeated "$1" 'if (x > q[&]) x = x * q[i + &] + &; else p[i + n * &] = x;'; }
cases() { repeated "$1" 'case &: x = x * q[&] + &; break;' 'switch (x) {' '}'; }
loops() { repeated "$1" 'for (uint j = 0; j < n; j++) x = x * & + q[i + j * n + &];'; }
barriers() { repeated "$1" 't[l] = x; barrier(CLK_LOCAL_MEM_FENCE); x += t[(l + &) % 256]; barrier(CLK_LOCAL_MEM_FENCE);'; }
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
for case in 'programs 20' 'kernels 20' 'table_entries 100000' 'statements 300' 'branches 50' 'cases 50' \
    'loops 20' 'barriers 10'; do
    small=$(cost "${case% *}" "${case#* }")
    large=$(cost "${case% *}" "${case#* }0")
    echo "$case $small $large" | awk '{
        time = ($6 + $7) / ($3 + $4); memory = $8 / $5
        printf "%d -> %d %s: %.2f -> %.2f s of CPU (%.1fx), %d -> %d MiB (%.1fx)\n",
            $2, 10 * $2, $1, $3 + $4, $6 + $7, time, $5 / 1024, $8 / 1024, memory
        exit time > 12 || memory > 12 }' || status=1
done
exit $status
