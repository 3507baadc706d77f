#include "n.h"

kernel void k(global int *p) {
    p[get_global_id(0)] = get_global_id(0) * N * M;
}
