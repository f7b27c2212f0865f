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
