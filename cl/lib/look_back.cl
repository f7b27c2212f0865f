// Decoupled look-back: a block learns what precedes it from the mail of earlier blocks.
//
// A work-group that runs out of PATIENCE with a silent block measures that block itself (Smith,
// Levien and Owens, "Decoupled Fallback", 2025). It uses the code and the memory that it has for
// its own block, so the total has the same bits, and it then measures its own block again:
//
//     look_t look = start_look(...);
//     do total = measure(look.due); while (!look_back(&look, total, desk, params));
#pragma requires carry_t, join
#pragma requires fold_mail         // what follows a prefix and the totals that are nearer
#pragma requires is_own_prefix     // whether nothing before a total can change it
#pragma requires LOOK_BACK_WINDOW  // the most letters that are held at once
#include "lib/mailbox.cl"
#include "lib/warp.cl"

#define WINDOW (HAS_SHUFFLE || GROUP > LOOK_BACK_WINDOW ? LOOK_BACK_WINDOW : GROUP)

// Work-item 0 keeps it.
typedef struct {
    carry_t letters[WINDOW + 1];  // nearest block first
    carry_t before;               // in the end, all that precedes the work-group's block
    uint ticket;
#if !HAS_SHUFFLE
    carry_t own;
    uint state;
    uint first;        // the window's earliest block
    uint is_anchored;  // whether `before` holds all that precedes that
    uint turns;        // the looks at this window so far
    uint nearest_prefix, nearest_silent;
    uchar kinds[WINDOW];
#endif
} desk_t;

typedef struct {
    global mailbox_t *mailbox;
    uint epoch;
    global const carry_t *totals;  // of all blocks, if an earlier launch has found them
    uint block, due;               // the work-group's own, and the one to measure next
} look_t;

// `start` precedes the first block.
INLINE look_t start_look(global mailbox_t *mailbox, uint epoch, carry_t start, local desk_t *desk) {
    if (LOCAL_ID == 0) {
        desk->before = start;
#if !HAS_SHUFFLE
        desk->is_anchored = desk->turns = 0;
        desk->nearest_prefix = desk->nearest_silent = WINDOW;
#endif
    }
    const uint block = take_ticket(mailbox, &desk->ticket);
    const look_t look = {mailbox, epoch, 0, block, block};
    return look;
}

INLINE bool is_prefix_at_once(uint block, carry_t total) {
    return block == 0 || is_own_prefix(total);
}

INLINE void post_total(const look_t *look, carry_t total, local const desk_t *desk, PARAMS) {
    const uint kind = is_prefix_at_once(look->block, total) ? MAIL_PREFIX : MAIL_TOTAL;
    if (look->block == 0) total = join(desk->before, total, params);
    post(look->mailbox, look->epoch, look->block, kind, total);
}

INLINE void post_prefix(const look_t *look, carry_t before, carry_t total, PARAMS) {
    if (!is_prefix_at_once(look->block, total) && look->block % POST_PREFIX_EVERY == 0)
        post(look->mailbox, look->epoch, look->block, MAIL_PREFIX, join(before, total, params));
}

// Each form defines `look_back`. It takes the total of block `due` from work-item 0, and returns
// whether that was the work-group's own and `desk->before` is complete. It is also a barrier.
#if HAS_SHUFFLE
#include "lib/look_back_by_votes.cl"
#else
#include "lib/look_back_by_barriers.cl"
#endif
