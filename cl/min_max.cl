// MinMax: an operator for lib/reduction.cl.
#include "lib/key_range.cl"

#define COMMUTATIVE 1
#define NOWHERE ULONG_MAX

typedef struct {
    ulong argmin, argmax;
    key_t min, max;
} carry_t;

INLINE carry_t empty_carry(void) {
    carry_t carry = {NOWHERE, NOWHERE, MAX_KEY(IN), 0};
    return carry;
}

INLINE carry_t join(carry_t a, carry_t b, PARAMS) {
    if (b.min < a.min || (b.min == a.min && b.argmin < a.argmin)) {
        a.min = b.min;
        a.argmin = b.argmin;
    }
    if (b.max > a.max || (b.max == a.max && b.argmax < a.argmax)) {
        a.max = b.max;
        a.argmax = b.argmax;
    }
    return a;
}

// The index of this work-item's first item whose key is the extreme `key`, or that is NaN.
INLINE ulong locate(key_t key, items_t items, tile_t tile, PARAMS) {
    uint first = UINT_MAX;
    FOR_EACH_ROW(row) {
#if IN_VECTORS
        if (first != UINT_MAX) break;
        if (tile.full) {
            key_range_t range = range_of_rows(items, tile, row, row + 1);
            if (range.min != key && range.max != key && !holds_nan(range)) continue;
        }
#endif
        FOR_EACH_IN_PACK(k) {
            in_t item = read_item(items, tile, row, k);
            bool matches = TO_KEY(IN, item) == key || IS_NAN(IN, item);
            if (matches && item_counts(item, tile, row, k))
                first = min(first, row * WARP * PACK + k);
        }
    }
    return first == UINT_MAX ? NOWHERE : FIRST_INDEX + item_index(tile, 0, 0) + first;
}

// Finds the extreme keys first, and their indices only when they beat the carry's.
INLINE carry_t absorb(carry_t carry, items_t items, tile_t tile, PARAMS) {
    key_range_t range = key_range(items, tile);
    if (range.min < carry.min || carry.argmin == NOWHERE) {
        carry.min = range.min;
        carry.argmin = locate(range.min, items, tile, params);
    }
    if (range.max > carry.max || carry.argmax == NOWHERE) {
        carry.max = range.max;
        carry.argmax = locate(range.max, items, tile, params);
    }
    return carry;
}

typedef ulong4 result_t;

INLINE result_t finish(carry_t carry) {
    return (result_t)((ulong)carry.min, (ulong)carry.max, carry.argmin, carry.argmax);
}

#include "lib/reduction.cl"
