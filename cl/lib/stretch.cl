// For kernels that need no tiles: each work-group takes a stretch of indices.
#pragma constant INDICES_EACH 4     // in a work-group of several
#pragma constant INDICES_ALONE 512  // and of one
#include "lib/shape.cl"

// The indices below `end` that fall to this work-item, in rising order.
#define STRETCH (GROUP > 1 ? GROUP * INDICES_EACH : INDICES_ALONE)
#define FOR_EACH_INDEX(index, end)                                                  \
    for (ulong index = get_group_id(0) * (ulong)STRETCH + LOCAL_ID,                 \
               stop = min((get_group_id(0) + 1) * (ulong)STRETCH, (ulong)(end));    \
         index < stop; index += GROUP)

// The same in batches, whose loads can wait for memory together. The stretches from `start` on go
// to the work-groups in turn.
#define FOR_EACH_BATCH(first, start, end)                                              \
    for (ulong stretch = (start) + get_group_id(0) * (ulong)STRETCH; stretch < (end);  \
         stretch += get_num_groups(0) * (ulong)STRETCH)                                \
        for (ulong turn = 0, first = stretch + LOCAL_ID;                               \
             turn < STRETCH && first < (end); turn += BATCH_SPAN, first += BATCH_SPAN)
#define BATCH_SPAN (GROUP * INDICES_EACH)
// How far past `first` each index of the batch is.
#define FOR_EACH_OF_BATCH(k, past, first, end)                                       \
    _Pragma("unroll") for (uint k = 0, past = 0; k < INDICES_EACH; k++, past += GROUP) \
        if (past < (uint)min((ulong)(end) - (first), (ulong)BATCH_SPAN))
