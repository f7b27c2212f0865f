// Merge: one launch cuts the output into tiles, and a second fills them.
#define WAYS 2
#include "lib/mailbox_header.cl"
#include "lib/merge_split.cl"
#if GROUP == 1
#include "lib/merge_serial.cl"
#else
#include "lib/merge_tile.cl"
#endif

#define MERGE_ARGS RUN_ARGS(a), ulong a_len, RUN_ARGS(b), ulong b_len, global piece_t *pieces, \
                   global mailbox_t *mailbox, uint epoch
#define MERGE_OF_TILE(tile) ((merge_t){{RUN(a, a_len), RUN(b, b_len)}, (tile) * MERGE_TILE})

KERNEL void merge_cut(MERGE_ARGS, ulong tiles, uint share PARAM_ARGS) {
    BIND_PARAMS;
    CUT_TILES(MERGE_OF_TILE, tiles, share, pieces, &mailbox->flagged_epoch, epoch)
}

#if GROUP > 1

#define PROBES (GROUP < 62 ? GROUP / 2 : 31)

// While tiles are few, the time is that of one search. So each tile has a work-group, whose two
// halves find its two cuts by many probes at once.
KERNEL void merge_cut_few(MERGE_ARGS PARAM_ARGS) {
    BIND_PARAMS;
    local uint passed[2];
    local ulong cuts[2][WAYS];
    const merge_t merge = MERGE_OF_TILE((ulong)get_group_id(0));
    const uint side = LOCAL_ID % 2, probe = LOCAL_ID / 2;
    const ulong rank = min(merge.rank + side * MERGE_TILE, a_len + b_len), most = min(rank, a_len);
    ulong from_a = sub_sat(rank, b_len);
    for (ulong width = min(a_len, b_len); width > 0; width /= PROBES + 1) {
        const ulong step = width / (PROBES + 1) + 1, at = from_a + (probe + 1) * step - 1;
        if (probe == 0) passed[side] = 0;
        SYNC_GROUP();
        if (probe < PROBES && at < most
            && !precedes(merge.runs[1].keys[rank - 1 - at], merge.runs[0].keys[at], params))
            atomic_inc(passed + side);
        SYNC_GROUP();
        from_a += passed[side] * step;
        SYNC_GROUP();
    }
    if (probe == 0) {
        cuts[side][0] = from_a;
        cuts[side][1] = rank - from_a;
    }
    SYNC_GROUP();
    if (LOCAL_ID == 0)
        write_pieces(merge, cuts[0], cuts[1], pieces + get_group_id(0) * WAYS,
                     &mailbox->flagged_epoch, epoch);
}

#endif

KERNEL void merge_tiles(MERGE_ARGS, RUN_ARGS(out) PARAM_ARGS) {
    BIND_PARAMS;
    const ulong tile = get_group_id(0);
    merge_t merge = MERGE_OF_TILE(tile);
    take_pieces(&merge, pieces + tile * WAYS, mailbox->flagged_epoch == epoch);
    const run_t out = part_of(RUN(out, a_len + b_len), merge.rank, MERGE_TILE);
#if GROUP == 1
    merge_two(merge.runs[0], merge.runs[1], out, params);
#else
    local stage_t stage;
    merge_tile(&stage, merge.runs, out, params);
#endif
}
