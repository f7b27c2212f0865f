// Reducing the segments between offsets.
//
// Offsets say where each result goes, so a block need not know what precedes it. Only its opening,
// the first segment that ends in it, must be mended afterwards.
#pragma requires JOB_ARGS, BIND_JOB, walk_block  // of lib/segment_kernels.cl

#define MEND_ARGS global mailbox_t *mailbox, uint epoch, uint blocks

// Each block posts two carries: its total, and then its opening.
INLINE carry_t posted(global mailbox_t *mailbox, uint epoch, uint slot) {
    carry_t carry;
    // In a launch of its own, a first look finds all that there is.
    while (peek(mailbox, epoch, slot, &carry, true) == MAIL_NONE && !PATIENCE) {}
    return carry;
}

// One work-group completes each block's opening segment.
INLINE void mend(global result_t *out, ulong segment_count, MEND_ARGS, local carry_t *slots,
                 PARAMS) {
    carry_t own = empty_carry();
    FOR_EACH_IN_SHARE(block, blocks) own = join(own, posted(mailbox, epoch, 2 * block), params);
    carry_t before = block_scan(own, slots, params).before;
    FOR_EACH_IN_SHARE(block, blocks) {
        const carry_t opening = posted(mailbox, epoch, 2 * block + 1);
        if (opening.ends < segment_count)
            out[opening.ends] = finish(join_totals(before.total, opening.total, params), params);
        before = join(before, posted(mailbox, epoch, 2 * block), params);
    }
}

// Where work-groups may wait, the last to finish mends.
KERNEL void segments_walk(JOB_ARGS, ulong share, MEND_ARGS, FAULT_ARGS PARAM_ARGS) {
    BIND_PARAMS;
    local shared_t shared;
    local carry_t opening;
    const uint block = get_group_id(0);
    // Neighbouring blocks both need up to two cuts, and each has copies of its own.
    cuts += 2 * block;
    BIND_JOB;
    const tiles_t tiles = covered_tiles(job.segments, block, share);
    const ulong last_cut = (tiles.end + BLOCK_TILES - 1) / BLOCK_TILES;
    for (ulong cut = tiles.first / BLOCK_TILES + LOCAL_ID; cut <= last_cut; cut += GROUP)
        find_cut(job.segments, cut);
    for (ulong first = (ulong)block * TILE; first <= segment_count; first += (ulong)blocks * TILE)
        check_offsets(job.segments, first, job.output.out, fault_flag, fault_code, params);
    if (LOCAL_ID == 0) {
        opening = empty_carry();
        opening.ends = ULONG_MAX;
    }
    shared.marks[LOCAL_ID] = 0;
    SYNC_GROUP_AND_GLOBAL();
    const carry_t own = walk_block(empty_carry(), job, share, &shared, params);
    if (LOCAL_ID == 0) {
        post(mailbox, epoch, 2 * block, MAIL_TOTAL, own);
        post(mailbox, epoch, 2 * block + 1, MAIL_TOTAL, opening);
    }
#if !PATIENCE
    local uint ticket;
    if (!finishes_last(mailbox, &ticket)) return;
    mend(job.output.out, segment_count, mailbox, epoch, blocks, shared.starts.before, params);
#endif
}

#if PATIENCE

KERNEL void segments_mend(OUTPUT_ARGS, ulong segment_count, MEND_ARGS PARAM_ARGS) {
    BIND_PARAMS;
    local carry_t slots[GROUP];
    mend(out + out_offset, segment_count, mailbox, epoch, blocks, slots, params);
}

#endif
