// The look-back of lib/look_back.cl, cut short: no value before the nearest end matters.
#include "lib/look_back.cl"

// Folds the mail from the prefix at `distance` on. The result is in work-item 0.
INLINE carry_t fold_mail(local const carry_t *seen, uint distance, PARAMS) {
    uint nearest_end = distance, ends_between = 0;
#if COUNTS_ENDS
    for (uint place = LOCAL_ID; place < distance; place += VOTERS) {
        ends_between += (uint)seen[place].ends;
        if (seen[place].ends) nearest_end = min(nearest_end, place);
    }
#if HAS_SHUFFLE
    UNROLL for (uint step = VOTERS / 2; step > 0; step /= 2) {
        ends_between += word_from_above(ends_between, step);
        nearest_end = min(nearest_end, word_from_above(nearest_end, step));
    }
#endif
#endif
    carry_t before = seen[distance];
    before.ends += ends_between;
    // Left to right, so that the bits are the same wherever the search ended.
    before.total = seen[nearest_end].total;
    while (nearest_end > 0)
        before.total = join_totals(before.total, seen[--nearest_end].total, params);
    return before;
}

// Posts this block's `total` and returns what precedes the block. Every work-item calls it once.
INLINE carry_t look_back_to_end(global mailbox_t *mailbox, uint epoch, uint block, carry_t total,
                                local carry_t *seen, PARAMS) {
    if (LOCAL_ID < VOTERS) {
        bool is_prefix = block == 0 || (!COUNTS_ENDS && total.ends);
        if (LOCAL_ID == 0) post(mailbox, epoch, block, is_prefix ? MAIL_PREFIX : MAIL_TOTAL, total);
        carry_t before = empty_carry();
        if (block > 0) {
            uint distance = gather_mail(mailbox, epoch, block, seen);
            warp_sync();
            before = fold_mail(seen, distance, params);
            warp_sync();
        }
        if (LOCAL_ID == 0) {
            if (!is_prefix && block % POST_PREFIX_EVERY == 0)
                post(mailbox, epoch, block, MAIL_PREFIX, join(before, total, params));
            seen[0] = before;
        }
    }
    SYNC_GROUP();
    return seen[0];
}
