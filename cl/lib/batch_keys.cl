// The keys of a batch of numbers, and the highest of them.
#define IN_IS_NUMBER 1
#include "lib/batch.cl"
#include "lib/key_range.cl"

typedef struct {
    uint ties_zeros;  // no bool: Rusticl misplaces the bytes that follow one
    key_t flip;       // all ones to reverse the order
    key_t of_nan;     // the key of every NaN, whatever the flip
} order_t;

INLINE key_t key_in(order_t order, in_t element) {
    const key_t key = order.ties_zeros ? TO_TIED_KEY(IN, element) : TO_KEY(IN, element);
    return IS_NAN(IN, element) ? order.of_nan : key ^ order.flip;
}

#if BATCHES_IN_VECTORS

// The same for the bits of 16 elements.
INLINE keys_t keys_in(order_t order, keys_t bits) {
    keys_t keys = to_keys(bits);
    if (!IS_FLOAT(IN)) return keys ^ order.flip;
    const key_t lowest = PASTE(IN, _lowest_key)(), minus_zero = MAX_KEY(IN) / 2;
    if (order.ties_zeros) keys = keys == minus_zero ? keys + (key_t)1 : keys;
    return keys - lowest > (key_t)(~lowest - lowest) ? (keys_t)order.of_nan : keys ^ order.flip;
}

#endif

INLINE void find_keys(key_t keys[ROWS][PACK], in_t elements[ROWS][PACK], batch_t batch,
                      order_t order) {
#if BATCHES_IN_VECTORS
    if (batch.full) {
        FOR_EACH_HELD_VECTOR(v) ((keys_t *)keys)[v] = keys_in(order, ((const keys_t *)elements)[v]);
        return;
    }
#endif
    FOR_EACH_HELD(batch, row, k) keys[row][k] = key_in(order, elements[row][k]);
}

INLINE key_t highest_key(key_t keys[ROWS][PACK], batch_t batch) {
#if BATCHES_IN_VECTORS
    if (batch.full) {
        keys_t each = 0;
        FOR_EACH_HELD_VECTOR(v) each = GREATER(each, ((const keys_t *)keys)[v]);
        FOLD_LANES(each, GREATER);
        return each.s0;
    }
#endif
    key_t highest = 0;
    FOR_EACH_HELD(batch, row, k) highest = GREATER(highest, keys[row][k]);
    return highest;
}

// The places from the batch's first item to the first that has `key`.
INLINE uint steps_to_key(key_t keys[ROWS][PACK], batch_t batch, key_t key) {
#if BATCHES_IN_VECTORS
    if (batch.full) {
        const uint16 lanes = (uint16)(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
        uint16 each = UINT_MAX;
        FOR_EACH_HELD_VECTOR(v) {
            const uint16 misses = CONVERT_VECTOR(((const keys_t *)keys)[v] != key, uint16);
            each = LESSER(each, misses | (lanes + 16 * v));
        }
        FOLD_LANES(each, LESSER);
        return each.s0;
    }
#endif
    uint first = UINT_MAX;
    FOR_EACH_HELD(batch, row, k) {
        const uint step = keys[row][k] == key ? step_to(batch, row, k) : UINT_MAX;
        first = LESSER(first, step);
    }
    return first;
}
