/* Measures the machine on all cores. Prints its single-precision operations a second, then for each
 * argument the bytes a second that it moves with a footprint of that many bytes. */
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#if defined(__AVX512F__)
typedef float vector __attribute__((vector_size(64)));
#elif defined(__AVX__)
typedef float vector __attribute__((vector_size(32)));
#else
typedef float vector __attribute__((vector_size(16)));
#endif

enum { CHAINS = 12, STEPS = 500000, HUGE_PAGE = 2 << 20 };

static volatile float half = 0.5f, sink;

/* Each does one thread's work on its own `count` vectors, and returns the operations or bytes. */
typedef double work(vector *data, size_t count);

static double multiply_add(vector *data, size_t count)
{
    vector sums[CHAINS], factor = (vector){0} + half;
    for (int i = 0; i < CHAINS; i++)
        sums[i] = data[i % count];
    for (int step = 0; step < STEPS; step++)
#pragma GCC unroll 12
        for (int i = 0; i < CHAINS; i++)
            sums[i] = sums[i] * factor + factor;
    for (int i = 0; i < CHAINS; i++)
        data[i % count] = sums[i];
    return 2.0 * STEPS * CHAINS * sizeof(vector) / sizeof(float);
}

static double read_all(vector *data, size_t count)
{
    vector sums[4] = {0};
    for (size_t i = 0; i < count / 4; i++)
        for (int stream = 0; stream < 4; stream++)
            sums[stream] += data[stream * (count / 4) + i];
    vector sum = sums[0] + sums[1] + sums[2] + sums[3];
    for (size_t lane = 0; lane < sizeof sum / sizeof(float); lane++)
        sink = sum[lane];
    return count * sizeof(vector);
}

static double copy_half(vector *data, size_t count)
{
    memcpy(data, data + count / 2, count / 2 * sizeof(vector));
    return count * sizeof(vector);
}

static double update_all(vector *data, size_t count)
{
    for (size_t i = 0; i < count; i++)
        data[i] = -data[i];
    return 2.0 * count * sizeof(vector);
}

static double best_rate(work *job, vector *data, size_t count)
{
    double best = 0;
    for (double end = omp_get_wtime() + 0.1; omp_get_wtime() < end;) {
        double start = omp_get_wtime(), done = 0;
#pragma omp parallel reduction(+ : done)
        done += job(data + omp_get_thread_num() * count, count);
        double rate = done / (omp_get_wtime() - start);
        best = rate > best ? rate : best;
    }
    return best;
}

static void print_best(work *jobs[], size_t bytes)
{
    size_t count = bytes / sizeof(vector) / omp_get_max_threads();
    size_t allocated = (bytes / HUGE_PAGE + 1) * HUGE_PAGE;
    vector *data = aligned_alloc(HUGE_PAGE, allocated);
    if (!data)
        abort();
    madvise(data, allocated, MADV_HUGEPAGE);
    memset(data, 0x3f, bytes);
    double best = 0;
    for (; *jobs; jobs++) {
        double rate = best_rate(*jobs, data, count);
        best = rate > best ? rate : best;
    }
    printf("%g\n", best);
    free(data);
}

int main(int argc, char **argv)
{
    print_best((work *[]){multiply_add, NULL}, CHAINS * sizeof(vector) * omp_get_max_threads());
    for (int i = 1; i < argc; i++)
        print_best((work *[]){read_all, copy_half, update_all, NULL}, strtod(argv[i], NULL));
    return 0;
}
