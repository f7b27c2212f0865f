// The look-back of lib/look_back.cl in plain OpenCL C. In each turn, the work-group reads a window
// of letters, and work-item 0 acts on them. Windows go back until one has a prefix, then forward.
#pragma requires look_t, desk_t

// Zero must end every loop: llvmpipe's idle lanes read that from local memory, and loop along.
#define KNOWS_ALL 0
#define LOOKING 1
#define STALLED 2  // block `first` is silent

// A prefix soon comes within reach, and going back costs two more turns.
#define TURNS_FOR_A_PREFIX 4

INLINE uint window_len(const look_t *look, uint first) {
    return min(look->block - first, (uint)WINDOW);
}

INLINE void read_window(const look_t *look, uint first, local desk_t *desk) {
    const uint len = window_len(look, first), place = LOCAL_ID;
    if (place >= len) return;
    const uint block = first + len - 1 - place;
    carry_t letter;
    uint kind = peek(look->mailbox, look->epoch, block, &letter, IS_INSISTENT(desk->turns));
    if (IS_WITHHELD(block, kind == MAIL_PREFIX)) kind = MAIL_NONE;
    if (PATIENCE && kind == MAIL_NONE && look->totals) {
        letter = look->totals[block];
        kind = MAIL_TOTAL;
    }
    desk->letters[place] = letter;
    desk->kinds[place] = kind;
    // With a branch for each kind, PoCL 5's compiler crashes.
    local uint *nearest = kind == MAIL_PREFIX ? &desk->nearest_prefix : &desk->nearest_silent;
    if (kind != MAIL_TOTAL) atomic_min(nearest, place);
}

// Moves the window on, and returns the new state.
INLINE uint act_on_window(const look_t *look, uint first, local desk_t *desk, PARAMS) {
    const uint len = window_len(look, first), distance = min(desk->nearest_prefix, len);
    const bool is_blocked = desk->nearest_silent < distance;
    const bool is_adrift = distance == len && first > 0 && !desk->is_anchored;
    desk->nearest_prefix = desk->nearest_silent = WINDOW;
    const uint turns = ++desk->turns;
    const bool is_nearest = first + len == look->block;
    if (is_blocked ? IS_PATIENT(turns) : is_adrift && is_nearest && turns < TURNS_FOR_A_PREFIX)
        return LOOKING;
    desk->turns = 0;
    if (is_adrift) {
        desk->first = sub_sat(first, (uint)WINDOW);
        return LOOKING;
    }

    // The letters from `near` on are of use.
    uint near = 0;
    if (PATIENCE && is_blocked)
        for (near = distance; desk->kinds[near - 1] != MAIL_NONE;) near--;
    if (distance == len) desk->letters[len] = desk->before;
    const carry_t before = fold_mail(desk->letters + near, distance - near, params);
    const bool is_complete = near == 0 && is_nearest;
    if (is_complete) post_prefix(look, before, desk->own, params);
    desk->before = before;
    desk->is_anchored = true;
    desk->first = first + len - near;
    return is_complete ? KNOWS_ALL : near > 0 ? STALLED : LOOKING;
}

INLINE bool look_back(look_t *look, carry_t total, local desk_t *desk, PARAMS) {
    const bool is_own = look->due == look->block;
    if (LOCAL_ID == 0 && !is_own) {
        desk->before = join(desk->before, total, params);
        desk->first++;
        desk->state = LOOKING;
    } else if (LOCAL_ID == 0 && !desk->is_anchored) {
        post_total(look, total, desk, params);
        desk->own = total;
        desk->first = sub_sat(look->block, (uint)WINDOW);
        desk->state = LOOKING;
    }
    SYNC_GROUP();
    uint state = desk->state;
    while (state == LOOKING) {
        const uint first = desk->first;
        read_window(look, first, desk);
        SYNC_GROUP();
        if (LOCAL_ID == 0) desk->state = act_on_window(look, first, desk, params);
        SYNC_GROUP();
        state = desk->state;
    }
    if (!PATIENCE) return true;
    // Without a branch, which crashes PoCL 3.1's compiler.
    look->due = min(desk->first | -(uint)(state != STALLED), look->block);
    SYNC_GROUP();
    return is_own && state != STALLED;
}
