// Kernels that a vectoriser or a work-item loop easily gets wrong. tests/traps.rs has their right values.
#pragma OPENCL EXTENSION cl_khr_fp64 : enable

// Both variables are uniform inside the loop, and varying after it.
__kernel void divergent_exit(__global int *out, int step)
{
    int x = get_global_id(0), i = 0, sum = 0;
    for (; i < 20; i++) {
        sum += step;
        if (i == x % 7)
            break;
    }
    out[x] = 100 * i + sum;
}

// Inactive lanes would divide by zero, or INT_MIN by -1.
__kernel void inactive_divisors(__global int *out, __global const int *divisors, int zero)
{
    int x = get_global_id(0), d = divisors[x], n = d == -1 ? INT_MIN : 1000;
    if (d > 0)
        out[x] = n / d + n % d;
    if (d > 100)
        out[x] = 1 / zero;
}

// Inactive lanes would load from far outside the buffer, at varying and at uniform addresses.
__kernel void inactive_addresses(__global int *out, __global const int *in, long far)
{
    int x = get_global_id(0);
    long index = x % 3 ? x : far + x;
    if (index < 1000)
        out[x] = in[index];
    if (in[x] < 0)
        out[x] = in[far];
}

// The product overflows in inactive lanes, where the comparison is then poison.
__kernel void inactive_poison(__global int *out, __global const int *in)
{
    int x = get_global_id(0), v = in[x];
    if (v < 100) {
        int count = 0;
        while (v * 1000 + count * 10000 < 50000)
            count++;
        out[x] = count;
    }
}

// Each index wraps between two neighbouring work-items.
__kernel void wrapping_indices(__global int *out, __global const int *in, uint back)
{
    uint x = get_global_id(0) - get_global_offset(0);
    uint below = x - back;
    int id = (int)get_global_id(0);
    out[3 * x] = below < 100 ? in[below] : -1;
    out[3 * x + 1] = in[(uchar)(x + 200)];
    out[3 * x + 2] = id < 0 ? in[id - INT_MIN] : -1;
}

// The second load must not move above the barrier, nor take the value that this work-item stored.
__kernel void restrict_across_barrier(__global int *restrict cells, __global int *restrict out)
{
    int x = get_global_id(0), next = x - get_local_id(0) + (get_local_id(0) + 1) % get_local_size(0);
    int before = cells[next];
    barrier(CLK_GLOBAL_MEM_FENCE);
    cells[x] = x;
    barrier(CLK_GLOBAL_MEM_FENCE);
    out[x] = cells[next] + before;
}

// Groups that run on different workers at once must not share the variable.
__kernel void local_variables(__global int *out, int rounds)
{
    __local volatile int owner;
    int sum = 0;
    for (int round = 0; round < rounds; round++) {
        if (get_local_id(0) == 0)
            owner = get_group_id(0);
        barrier(CLK_LOCAL_MEM_FENCE);
        sum += owner;
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    out[get_global_id(0)] = sum;
}

// 64 lanes of this array are larger than a thread's stack.
__kernel void large_private_array(__global int *out, int stride)
{
    int x = get_global_id(0), table[12000];
    for (int i = 0; i < 12000; i++)
        table[i] = i + x;
    out[x] = table[x * stride];
}

typedef struct {
    int first;
    float4 vector;
    int last;
} Padded;

// The structure takes 48 bytes, whatever the target's own alignment of vectors.
__kernel void struct_layout(__global int *out, __global const Padded *in)
{
    int x = get_global_id(0);
    Padded copy = in[x];
    out[x] = copy.first + as_int(copy.vector.y) + copy.last + sizeof(Padded);
}

__constant Padded padded_table[2] = {{1, (float4)(0, 0, 0, 2), 3}, {4, (float4)(0, 0, 0, 5), 6}};

int digits_of(Padded padded)
{
    return 100 * padded.first + 10 * (int)padded.vector.w + padded.last;
}

// So it does as a constant, behind a constant address, by value, and in private and local arrays.
__kernel void struct_layout_everywhere(__global int *out, Padded given)
{
    __local Padded shared[45];
    int x = get_global_id(0), seat = get_local_id(0);
    Padded own[3] = {given, padded_table[0], padded_table[1]};
    shared[seat] = given;
    shared[seat].last++;
    barrier(CLK_LOCAL_MEM_FENCE);
    out[x] = digits_of(padded_table[x % 2]) + digits_of(shared[44 - seat]) + digits_of(own[x % 3]) +
             padded_table[1].last + (int)padded_table[1].vector.w;
}

// Both buffers end with the last work-item's 12 bytes.
__kernel void three_lanes(__global float *out, __global const float *in)
{
    size_t x = get_global_id(0);
    vstore3(vload3(x, in).zyx, x, out);
}

__kernel void atomic_in_divergent_loop(__global int *counts)
{
    int x = get_global_id(0);
    for (int i = 0; i < x % 5; i++)
        atomic_add(&counts[i], x);
}

// The holder of the lock must be able to leave the loop while its neighbours wait.
__kernel void spin_lock(volatile __global int *state)
{
    while (atomic_cmpxchg(&state[0], 0, 1) != 0)
        ;
    state[1] += get_global_id(0);
    mem_fence(CLK_GLOBAL_MEM_FENCE);
    atomic_xchg(&state[0], 0);
}

// The buffers are aligned to 4 bytes only.
__kernel void unaligned_vectors(__global float8 *out, __global const float8 *in)
{
    size_t x = get_global_id(0);
    out[x] = 2 * in[x] + in[0].s1;
}

// The output is large enough to bypass the caches, and aligned to 4 bytes only.
__kernel void unaligned_stream(__global int *out)
{
    out[get_global_id(0)] = get_global_id(0);
}

__kernel void callee(__global int *out, int add)
{
    out[get_global_id(0)] += add;
}

__kernel void kernel_calls_kernel(__global int *out)
{
    callee(out, get_global_id(0));
    callee(out, 1000);
}

// Masked loads and stores of three widths, none aligned to a vector.
__kernel void masked_accesses(__global double *out, __global const short *narrow, __global const int *wide)
{
    int x = get_global_id(0);
    if (x % 3 != 0 && x > 1)
        out[x] = narrow[x - 2] + wide[x - 2];
}

// A CPU device keeps denormals, and rounds to nearest.
__kernel void float_mode(__global float *out, __global const float *in)
{
    int x = get_global_id(0);
    out[2 * x] = in[x] * 0x1p-140f;
    out[2 * x + 1] = in[x] / 3.0f;
}

__kernel void typed_printf(__global int *out)
{
    int x = get_global_id(0);
    out[x] = 1;
    if (x == 37 || x == 38)
        out[x] = printf("<%v4hhd %.1v2hlf %ld %.2f>\n", (char4)(x, -2, 3, 4), (float2)(0.5f, x), -1L << 40, x / 4.0f);
}

// A `double` holds too few digits for these quotients.
ulong long_edge(int k)
{
    ulong ends[] = {ULONG_MAX, 1ul << 63, 0x9e3779b97f4a7c15ul, 0x8000000000000401ul};
    return ends[k % 4] >> (k / 4 * 9 % 64);
}

__kernel void long_division(__global ulong8 *out, ulong same)
{
    int x = get_global_id(0);
    ulong a = long_edge(x / 48), b = long_edge(x % 48);
    long c = a, d = (long)b == -1 ? -3 : b;
    out[x] = (ulong8)(a / b, a % b, c / d, c % d, a / same, c % (long)same, a % 1000000007, c / -7);
}

// The barrier folds away, and each row must still have private memory of its own.
__attribute__((reqd_work_group_size(16, 16, 1)))
__kernel void folded_barrier(__global int *out, __global const int *in, int turns)
{
    int x = get_global_id(0), y = get_global_id(1), own[16], sum = 0;
    for (int j = 0; j < 16; j++)
        own[j] = 7 * y + j;
    if (get_local_size(2) > 1)
        barrier(CLK_LOCAL_MEM_FENCE);
    for (int j = 0; j < turns; j++)
        sum += in[32 * j + x] * y;
    out[32 * y + x] = sum + own[turns & 15];
}

// C promises nothing of either, but kernels written for GPUs do both.
int either(int first, int a, int b) { return first ? a : b; }

__kernel void loose_c(__global int *out, __global const int *in)
{
    int x = get_global_id(0), unset;
    uint words[4] = {0};
    if (in[x] & 1)
        unset = in[x], out[x] = 0;
    ((ushort *)words)[in[x] & 6] = 7;
    out[x] = either(in[x] & 1, unset, -1) + words[0] + 2 * words[1] + 3 * words[2] + 4 * words[3];
}

__kernel void strided(__global int *out, __global const int *in, int in_step, int out_step)
{
    int x = get_global_id(0);
    out[x * out_step] = in[x * in_step] + 1;
}

__kernel void packed_channels(__global int *out, __global const int *in)
{
    int i = 3 * get_global_id(0);
    out[i] = in[i + 2];
    out[i + 1] = in[i + 1];
    out[i + 2] = in[i];
}

__kernel void carried_triples(__global int *out, __global const int *in)
{
    int x = get_global_id(0);
    int3 sum = 0;
    for (int j = 0; j <= x % 4; j++)
        sum += vload3(min(x + j, 100), in);
    if (x % 5)
        vstore3(sum, x, out);
}

__kernel void gapped_fields(__global int4 *out)
{
    int x = get_global_id(0);
    if (x % 3)
        out[x].y = x, out[x].z = -x;
}

__kernel void short_id(__global int *out, __global const int *in, int bias)
{
    short x = get_global_id(0) + bias;
    out[get_global_id(0)] = in[x + 32768];
}

__kernel void long_chunks(__global int *out, __global int *doubled, __global const int *in, int each, int all)
{
    int x = get_global_id(0), sum = 0, most = 0;
    for (int i = x * each; i < (get_global_id(0) + 1) * each; i++)
        sum += in[i];
    for (int i = 0; i < all; i++)
        most = max(most, in[i]);
    for (int k = 0; k < each; k++) {
        int i = x * each + k;
        if (i >= all)
            break;
        if (in[i] & 1)
            doubled[i] = 2 * in[i];
    }
    out[x] = sum + most;
}

__kernel void swapped_rows(__global int *out, int n)
{
    int x = get_global_id(0), even[9], odd[9], *from = even, *to = odd;
    for (int *p = from; p <= from + n; p++)
        *p = x + (p - from);
    for (int round = 0; round < x % 4; round++) {
        for (int k = 0; k < n - round; k++)
            to[k] = from[k] + from[k + 1];
        int *last = from;
        from = to, to = last;
    }
    out[x] = from[1];
}

__kernel void halved_indices(__global int *out, __global const int *in, int shift)
{
    int x = get_global_id(0) + shift;
    __global const int *middle = in + 64;
    out[get_global_id(0)] = middle[x / 2] + 3 * middle[(x + 1) >> 1] + 5 * middle[x ^ 1] + 7 * middle[2 * (x & ~3) - x % 4];
}

// One work-item in seven walks far.
__kernel void stragglers(__global int *out, __global const int *next)
{
    int x = get_global_id(0), stack[8], depth = 0, sum = 0;
    for (stack[depth++] = x % 7 ? x % 3 : 40; depth;) {
        int at = stack[--depth];
        for (int link = at; link % 4; link = next[link])
            sum += link;
        if (at > 0)
            stack[depth++] = next[at];
    }
    out[x] = sum;
}
