// MergeSort: sorts each tile, then merges WAYS neighbouring runs at a time until one is left.
//
// Two rounds in local memory take little longer than a pass over global memory, so merging four
// runs at once nearly halves the time.
#define WAYS SORT_WAYS
#include "lib/merge_split.cl"
#if GROUP == 1
#include "lib/merge_serial.cl"
#else
#include "lib/merge_tile.cl"
#endif

KERNEL void merge_sort_tiles(RUN_ARGS(data), RUN_ARGS(spare), ulong len, uint to_spare,
                             global uint *overlap PARAM_ARGS) {
    BIND_PARAMS;
    if (get_global_id(0) == 0) *overlap = 0;
    const ulong first = get_group_id(0) * (ulong)MERGE_TILE;
    const run_t data = part_of(RUN(data, len), first, MERGE_TILE);
    const run_t spare = part_of(RUN(spare, len), first, MERGE_TILE);
#if GROUP == 1
    sort_alone(data, spare, to_spare, params);
#else
    local stage_t stage;
    sort_tile(&stage, data, to_spare ? spare : data, params);
#endif
}

#define PASS_ARGS RUN_ARGS(in), ulong len, ulong run_tiles, global piece_t *pieces, \
                  global uint *overlap
#define MERGE_OF_TILE(tile) merge_of_tile(RUN(in, len), run_tiles, tile)

KERNEL void merge_sort_cut(PASS_ARGS, ulong tiles, uint share PARAM_ARGS) {
    BIND_PARAMS;
    CUT_TILES(MERGE_OF_TILE, tiles, share, pieces, overlap, 1)
}

KERNEL void merge_sort_pass(PASS_ARGS, RUN_ARGS(out) PARAM_ARGS) {
    BIND_PARAMS;
    const ulong tile = get_group_id(0);
    merge_t merge = MERGE_OF_TILE(tile);
    take_pieces(&merge, pieces + tile * WAYS, *overlap);
    const run_t out = part_of(RUN(out, len), tile * MERGE_TILE, MERGE_TILE);
#if GROUP == 1
    merge_two(merge.runs[0], merge.runs[1], out, params);
#else
    local stage_t stage;
    merge_tile(&stage, merge.runs, out, params);
#endif
}
