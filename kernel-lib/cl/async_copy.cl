// Work-group copies. Each work-item copies its share at once, and waiting is a barrier.
// Types: char uchar short ushort int uint long ulong half float double
// Widths: all

#define COPIES(to, from, to_index, from_index)                                                       \
    BUILTIN event_t async_work_group_strided_copy(to T *destination, const from T *source, size_t count, \
                                                  size_t stride, event_t event) {                    \
        for (size_t i = get_local_linear_id(); i < count; i += __clbake_group_size())                         \
            destination[to_index] = source[from_index];                                              \
        return event;                                                                                \
    }                                                                                                \
    BUILTIN event_t async_work_group_copy(to T *destination, const from T *source, size_t count,     \
                                          event_t event) {                                           \
        return async_work_group_strided_copy(destination, source, count, 1, event);                  \
    }
COPIES(local, global, i, i * stride)
COPIES(global, local, i * stride, i)

// A hint, which a CPU's own prefetcher makes needless.
BUILTIN void prefetch(const global T *p, size_t count) {}
