// Writing an output for each place of each run, given where the runs end.
//
// The outputs and the ends are merged into one order, which tiles cut evenly. So a tile takes as
// long for part of one huge run as for many small or empty ones.
#pragma requires job_t, emit  // what writes the output at a place, which lies in a given run
#include "lib/shape.cl"

// Writes how many runs end before each tile, and before the end of the last.
KERNEL void expand_splits(global const ulong *ends, ulong len, global ulong *splits,
                          ulong tiles PARAM_ARGS) {
    const ulong tile = get_global_id(0);
    if (tile > tiles) return;
    ulong low = 0, high = len;
    while (low < high) {
        const ulong middle = low + (high - low) / 2;
        if (middle + ends[middle] < tile * TILE) low = middle + 1;
        else high = middle;
    }
    splits[tile] = low;
}

#if GROUP == 1

INLINE void expand_tile(job_t job, global const ulong *ends, ulong first_run, uint runs,
                        ulong first, uint outputs, local uint *near_ends) {
    uint at = 0;
    for (uint run = 0; at < outputs; run++) {
        const uint end = run < runs ? ends[first_run + run] - first : outputs;
        for (; at < end; at++) emit(job, first_run + run, first + at);
    }
}

#else

#define ITEMS (ROWS * PACK)

// Each output counts the ends that precede it. A work-item's searches go in step, to overlap.
INLINE void expand_tile(job_t job, global const ulong *ends, ulong first_run, uint runs,
                        ulong first, uint outputs, local uint *near_ends) {
    const uint reach = 1u << (32 - clz(runs));
    for (uint run = LOCAL_ID; run + 1 < reach; run += GROUP)
        near_ends[run] = run < runs ? ends[first_run + run] - first : UINT_MAX;
    SYNC_GROUP();
    uint found[ITEMS] = {0};
    for (uint step = reach / 2; step > 0; step /= 2) {
        UNROLL for (uint item = 0; item < ITEMS; item++)
            found[item] += near_ends[found[item] + step - 1] <= item * GROUP + LOCAL_ID ? step : 0;
    }
    UNROLL for (uint item = 0; item < ITEMS; item++) {
        const uint at = item * GROUP + LOCAL_ID;
        if (at < outputs) emit(job, first_run + found[item], first + at);
    }
}

#endif

#define EXPANSION_ARGS global const ulong *ends, global const ulong *splits, ulong total
#define EXPAND(job)                                                                       \
    local uint near_ends[GROUP == 1 ? 1 : 2 * TILE];                                      \
    const ulong tile = get_group_id(0), run = splits[tile], first = tile * TILE - run;    \
    const uint runs = splits[tile + 1] - run;                                             \
    expand_tile(job, ends, run, runs, first, min(total - first, (ulong)(TILE - runs)), near_ends)
