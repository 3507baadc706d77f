#include "inc/get.h"
// Each is right for n = 0 and wrong for n = 1.
#define KERNEL(name) kernel void name(global int *wide, global int *narrow, local int *shared, int n)
#define ID get_global_id(0)
#define LOCAL_ID get_local_id(0)
constant int table[3] = {1, 2, 3};
typedef struct { int parts[8]; } Record;
KERNEL(past_the_end) { wide[ID + n] = 1; }
KERNEL(before_the_start) { wide[ID] = get(narrow, (int)(ID == 5) * -n); }
KERNEL(chosen) { (ID & 1 ? wide : narrow)[ID == 2 ? 31 + n : 0] = 1; }
KERNEL(walked) { for (global int *p = narrow; ID == 7 && p < narrow + 32 + n; p++) *p = 1; }
KERNEL(local_argument) { shared[LOCAL_ID + (ID == 31) * n] = 1; }
KERNEL(local_array) { local int tile[16]; tile[LOCAL_ID] = 1; barrier(CLK_LOCAL_MEM_FENCE); wide[ID] = tile[LOCAL_ID + (ID == 15) * n]; }
KERNEL(private_array) { int own[4] = {0}; own[ID & 3] = 1; wide[ID] = own[ID == 9 ? 3 + n : 0]; }
KERNEL(constant_table) { wide[ID] = table[ID == 1 ? 2 + n : 0]; }
KERNEL(vector_load) { wide[ID] = vload4(0, narrow + 28 + (ID == 3) * n).w; }
KERNEL(atomic) { atomic_inc(narrow + 31 + (ID == 4) * n); }
KERNEL(record) { if (ID == 6) ((global Record *)wide)[0] = ((global Record *)narrow)[3 + n]; }
KERNEL(early_return) { if (n && ID == 19) return; barrier(CLK_LOCAL_MEM_FENCE); wide[ID] = 1; }
KERNEL(uneven_loop) { for (int k = 0; k < 3 + (ID == 40) * n; k++) { wide[ID] += k; barrier(CLK_GLOBAL_MEM_FENCE); } }
KERNEL(two_barriers) { if (n && ID == 50) { wide[ID] = 1; barrier(CLK_LOCAL_MEM_FENCE); } else barrier(CLK_LOCAL_MEM_FENCE); }
typedef struct { global int *cells; int step; } View;
int cell(View view, int at) { return view.cells[at * view.step]; }
KERNEL(in_a_struct) { View view = {narrow, 2}; wide[ID] = cell(view, ID == 8 ? 15 + n : 0); }
KERNEL(null_pointer) { global int *p = n && ID == 10 ? 0 : wide; p[1] = 1; }
