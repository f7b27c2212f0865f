// Merge: one launch cuts the output into tiles, and a second fills them. A few tiles take one.
#define WAYS 2
typedef ulong carry_t;
#include "lib/mailbox.cl"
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
INLINE void probe_for_cuts(merge_t merge, local uint passed[2], local ulong cuts[2][WAYS], PARAMS) {
    const ulong a_len = merge.runs[0].len, b_len = merge.runs[1].len;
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
}

#if !PATIENCE

// From the first tile whose cuts cross, all take their share of what is left, laid end to end.
KERNEL void merge_few(MERGE_ARGS, RUN_ARGS(out) PARAM_ARGS) {
    BIND_PARAMS;
    local stage_t stage;
    local uint ticket, passed[2], first_crossed;
    local ulong cuts[2][WAYS];
    if (LOCAL_ID == 0) first_crossed = UINT_MAX;
    const uint tile = take_ticket(mailbox, &ticket);
    merge_t merge = MERGE_OF_TILE((ulong)tile);
    const run_t out = part_of(RUN(out, a_len + b_len), merge.rank, MERGE_TILE);
    probe_for_cuts(merge, passed, cuts, params);
    const bool crosses = cuts[1][0] < cuts[0][0] || cuts[1][1] < cuts[0][1];
    if (LOCAL_ID == 0) post(mailbox, epoch, tile, crosses ? MAIL_PREFIX : MAIL_TOTAL, cuts[0][0]);
    ulong from_a;
    for (uint earlier = LOCAL_ID; earlier <= tile; earlier += GROUP) {
        uint kind;
        while ((kind = peek(mailbox, epoch, earlier, &from_a, true)) == MAIL_NONE) {}
        if (kind == MAIL_PREFIX) atomic_min(&first_crossed, earlier);
    }
    SYNC_GROUP();
    if (first_crossed == UINT_MAX) {
        FOR_EACH_WAY(way)
            narrow_run(merge.runs + way, (piece_t){cuts[0][way], cuts[1][way] - cuts[0][way]});
    } else {
        while (peek(mailbox, epoch, first_crossed, &from_a, true) == MAIL_NONE) {}
        const ulong done = (ulong)first_crossed * MERGE_TILE;
        merge.runs[0] = part_of(merge.runs[0], from_a, a_len);
        merge.runs[1] = part_of(merge.runs[1], done - from_a, b_len);
        merge.rank -= done;
        take_pieces(&merge, pieces, true);
    }
    merge_tile(&stage, merge.runs, out, params);
}

#endif

KERNEL void merge_cut_few(MERGE_ARGS PARAM_ARGS) {
    BIND_PARAMS;
    local uint passed[2];
    local ulong cuts[2][WAYS];
    const merge_t merge = MERGE_OF_TILE((ulong)get_group_id(0));
    probe_for_cuts(merge, passed, cuts, params);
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
