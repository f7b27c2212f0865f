// The lowest and highest keys among some items, and where each first occurs.
#include "lib/key_range.cl"

#define NOWHERE ULONG_MAX

typedef struct {
    ulong argmin, argmax;
    key_t min, max;
} extremes_t;

INLINE extremes_t no_extremes(void) {
    extremes_t carry = {NOWHERE, NOWHERE, MAX_KEY(IN), 0};
    return carry;
}

// The key of -0 lies just below that of +0, with which it ties.
INLINE bool is_minus_zero(key_t key) { return IS_FLOAT(IN) && key == MAX_KEY(IN) / 2; }
INLINE key_t tied(key_t key) { return key + is_minus_zero(key); }

INLINE extremes_t join_extremes(extremes_t a, extremes_t b) {
    if (tied(b.min) < tied(a.min) || (tied(b.min) == tied(a.min) && b.argmin < a.argmin)) {
        a.min = b.min;
        a.argmin = b.argmin;
    }
    if (tied(b.max) > tied(a.max) || (tied(b.max) == tied(a.max) && b.argmax < a.argmax)) {
        a.max = b.max;
        a.argmax = b.argmax;
    }
    return a;
}

// The index of this work-item's first item that ties with the extreme `key`, or that is NaN. If
// that is a zero, `key` takes its sign.
INLINE ulong locate(key_t *key, items_t items, tile_t tile, PARAMS) {
    const key_t wanted = tied(*key), is_zero = is_minus_zero(wanted - 1);
    // The keys that match are one stretch: those of NaN go round from the highest to the lowest.
    const bool is_nan = IS_NAN(IN, FROM_KEY(IN, *key));
    const key_t nans = PASTE(IN, _lowest_key)();
    const key_t last = is_nan ? nans - 1 : wanted, span = is_nan ? 2 * nans - 1 : is_zero;
    // Twice the position, and one more for -0.
    uint first = UINT_MAX;
    FOR_EACH_ROW(row) {
#if IN_VECTORS
        if (first != UINT_MAX) break;
        if (tile.full) {
            key_range_t range = range_of_rows(items, tile, row, row + 1);
            if (tied(range.min) != wanted && tied(range.max) != wanted && !holds_nan(range))
                continue;
        }
#endif
        FOR_EACH_IN_PACK(k) {
            in_t item = read_item(items, tile, row, k);
            key_t below = last - TO_KEY(IN, item);
            if (below <= span && item_counts(item, tile, row, k, params))
                first = min(first, 2 * (row * WARP * PACK + k) | ((uint)below & 1));
        }
    }
    if (first == UINT_MAX) return NOWHERE;
    *key = wanted - (first & is_zero);
    return FIRST_INDEX + item_index(tile, 0, 0) + first / 2;
}

// Finds the extreme keys first, and their indices only when they beat the carry's.
INLINE extremes_t absorb_extremes(extremes_t carry, items_t items, tile_t tile, PARAMS) {
    key_range_t range = key_range(items, tile, params);
    if (tied(range.min) < tied(carry.min) || carry.argmin == NOWHERE) {
        carry.argmin = locate(&range.min, items, tile, params);
        carry.min = range.min;
    }
    if (tied(range.max) > tied(carry.max) || carry.argmax == NOWHERE) {
        carry.argmax = locate(&range.max, items, tile, params);
        carry.max = range.max;
    }
    return carry;
}
