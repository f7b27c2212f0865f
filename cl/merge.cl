// Merge: one launch cuts the output into tiles, and a second fills them.
#define WAYS 2
#include "lib/merge_split.cl"
#if GROUP == 1
#include "lib/merge_serial.cl"
#else
#include "lib/merge_tile.cl"
#endif

#define MERGE_ARGS RUN_ARGS(a), ulong a_len, RUN_ARGS(b), ulong b_len, global piece_t *pieces, \
                   global uint *overlap
#define MERGE_OF_TILE(tile) ((merge_t){{RUN(a, a_len), RUN(b, b_len)}, (tile) * MERGE_TILE})

KERNEL void merge_start(global uint *overlap PARAM_ARGS) {
    if (LOCAL_ID == 0) *overlap = 0;
}

KERNEL void merge_cut(MERGE_ARGS, ulong tiles, uint share PARAM_ARGS) {
    BIND_PARAMS;
    CUT_TILES(MERGE_OF_TILE, tiles, share, pieces, overlap)
}

KERNEL void merge_tiles(MERGE_ARGS, RUN_ARGS(out) PARAM_ARGS) {
    BIND_PARAMS;
    const ulong tile = get_group_id(0);
    merge_t merge = MERGE_OF_TILE(tile);
    take_pieces(&merge, pieces + tile * WAYS, *overlap);
    const run_t out = part_of(RUN(out, a_len + b_len), merge.rank, MERGE_TILE);
#if GROUP == 1
    merge_two(merge.runs[0], merge.runs[1], out, params);
#else
    local stage_t stage;
    merge_tile(&stage, merge.runs, out, params);
#endif
}
