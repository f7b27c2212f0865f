// The look-back of lib/look_back.cl by one warp, on GPUs that let it wait without bound.
#pragma requires look_t, desk_t

// Fills `letters` up to the nearest prefix, and returns that prefix's place.
INLINE uint gather_mail(const look_t *look, local carry_t *letters) {
    for (uint nearest = 0;;) {
        uint distance = nearest + LOCAL_ID;
        // Block 0 always posts a prefix, so lanes that look past it are never used.
        uint slot = distance < look->block ? look->block - 1 - distance : 0;
        carry_t carry;
        uint kind = peek(look->mailbox, look->epoch, slot, &carry, true);
        uint prefixes = warp_vote(kind == MAIL_PREFIX);
        uint before_prefix = (prefixes & -prefixes) - 1;
        if (warp_vote(kind == MAIL_NONE) & before_prefix) continue;
        letters[distance] = carry;
        if (prefixes) return nearest + popcount(before_prefix);
        // A whole window of totals: start again, until one of them has become a prefix.
        nearest = (nearest + VOTERS) % WINDOW;
    }
}

INLINE bool look_back(look_t *look, carry_t total, local desk_t *desk, PARAMS) {
    if (LOCAL_ID == 0) post_total(look, total, desk, params);
    if (LOCAL_ID < VOTERS && look->block > 0) {
        const uint distance = gather_mail(look, desk->letters);
        warp_sync();
        const carry_t before = fold_mail(desk->letters, distance, params);
        if (LOCAL_ID == 0) {
            post_prefix(look, before, total, params);
            desk->before = before;
        }
    }
    SYNC_GROUP();
    return true;
}
