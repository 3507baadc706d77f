// vloadn and vstoren.
// Types: char uchar short ushort int uint long ulong half float double
// Widths: all

#if N > 1
#include "include/access.h"

#define LOAD(space)                                                                                  \
    BUILTIN T VECTOR(vload)(size_t offset, const space S *p) { return VECTOR(load)(p + offset * N); }
#define STORE(space)                                                                                 \
    BUILTIN void VECTOR(vstore)(T x, size_t offset, space S *p) { store(x, p + offset * N); }
EACH_READABLE_SPACE(LOAD)
EACH_WRITABLE_SPACE(STORE)
#endif
