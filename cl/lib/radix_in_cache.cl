// Sorting keys that fit a CPU's cache, by a work-item alone.
#pragma requires HAS_BUILT_INS
#include "lib/radix_walk.cl"

#define WIDEST_DIGIT 9
#define WIDEST_CELL_DIGIT (TILE < DIGITS ? WIDEST_DIGIT : 14)

// A digit of the keys' distance from the lowest.
typedef struct {
    key_t low, mask;
    uint shift, end_bit;
} field_t;

INLINE uint bit_length(ulong number) { return 64 - clz(number); }

INLINE uint field_of(in_t item, digit_t digit, field_t field) {
    return (key_t)(bits_of(item, digit, field.end_bit) - field.low) >> field.shift & field.mask;
}

// A key that stands for a while in the place of its item.
typedef key_t __attribute__((may_alias)) stored_key_t;

typedef enum { COUNT, MOVE, MOVE_AS_KEYS } step_t;

INLINE void take_batch(pass_t pass, ulong first, uint count, field_t field, uint *places,
                       step_t step) {
    in_t items[BATCH];
    uint own[BATCH];
    FOR_EACH_IN_BATCH(k) items[k] = pass.keys[first + k];
    FOR_EACH_IN_BATCH(k) own[k] = field_of(items[k], pass.digit, field);
    FOR_EACH_IN_BATCH(k) own[k] = places[own[k]]++;
    // The other side may be cold, and will be written all over.
    if (step == COUNT) prefetch_on_cpu(pass.keys_out + first, 0, sizeof(items));
    if (step == MOVE_AS_KEYS) FOR_EACH_IN_BATCH(k)
        ((global stored_key_t *)pass.keys_out)[own[k]] = key_of(items[k], pass.digit);
    if (step == MOVE) FOR_EACH_IN_BATCH(k) {
        pass.keys_out[own[k]] = items[k];
        if (VALUE_BYTES) pass.values_out[own[k]] = pass.values[first + k];
    }
}

INLINE void take_all(pass_t pass, uint len, field_t field, uint *places, step_t step) {
    uint first = 0;
    for (; len - first >= BATCH; first += BATCH)
        take_batch(pass, first, BATCH, field, places, step);
    for (; first < len; first++) take_batch(pass, first, 1, field, places, step);
}

// Finds where each digit's keys start, and returns the most that one has.
INLINE uint find_places(pass_t pass, uint len, field_t field, uint *places) {
    for (uint digit = 0; digit <= field.mask; digit++) places[digit] = 0;
    take_all(pass, len, field, places, COUNT);
    uint most = 0;
    for (uint digit = 0, before = 0; digit <= field.mask; digit++) {
        const uint count = places[digit];
        places[digit] = before;
        before += count;
        most = GREATER(most, count);
    }
    return most;
}

// Orders the first two keys, the next two, and so on.
INLINE void order_pairs(global stored_key_t *keys, uint len) {
    uint at = 0;
#if HAS_BUILT_INS && TILE >= DIGITS
    DECLARE_VECTOR(keys_t, key_t, 16);
    for (; len - at >= 16; at += 16) {
        const keys_t own = *(global keys_t *)(keys + at), other = own.s1032547698badcfe;
        keys_t ordered = LESSER(own, other);
        ordered.odd = GREATER(own, other).odd;
        *(global keys_t *)(keys + at) = ordered;
    }
#endif
    for (; len - at >= 2; at += 2) {
        const key_t a = keys[at], b = keys[at + 1];
        keys[at] = LESSER(a, b);
        keys[at + 1] = GREATER(a, b);
    }
}

// A round of `order_pairs` costs a small part of a pass.
#define ROUNDS_PER_PASS (128 / (uint)sizeof(key_t))

// With `stay`, the keys end on the side where they began.
INLINE void sort_in_cache(pass_t pass, uint len, uint end_bit, bool stay) {
    key_t low = MAX_KEY(IN), high = 0;
    for (uint at = 0; at < len; at++) {
        const key_t key = bits_of(pass.keys[at], pass.digit, end_bit);
        low = LESSER(low, key);
        high = GREATER(high, key);
    }
    const uint bits = len ? bit_length((key_t)(high - low)) : 0;
    const uint passes = (bits + WIDEST_DIGIT - 1) / WIDEST_DIGIT;
    uint places[1 << WIDEST_CELL_DIGIT];

    // Whole keys alone have no ties to keep. If their top bits leave only a few in each cell, one
    // pass and a transposition sort of that many rounds finish them.
    const bool are_whole = end_bit - pass.digit.shift == 8 * sizeof(key_t);
    if (!VALUE_BYTES && !KEEPS_TIES && are_whole && passes > 2) {
        const uint width = clamp((int)bit_length(len) - 3, 1, WIDEST_CELL_DIGIT);
        const field_t top = {low, (1u << width) - 1, bits - width, end_bit};
        const uint rounds = find_places(pass, len, top, places);
        if (rounds <= (passes - 1) * ROUNDS_PER_PASS) {
            global stored_key_t *keys = (global stored_key_t *)pass.keys_out;
            global in_t *out = stay ? (global in_t *)pass.keys : pass.keys_out;
            take_all(pass, len, top, places, MOVE_AS_KEYS);
            for (uint round = 0; round < rounds; round++)
                order_pairs(keys + round % 2, len - round % 2);
            for (uint at = 0; at < len; at++) out[at] = from_travel(keys[at], pass.digit);
            return;
        }
    }
    for (uint done = 0; done < passes; done++, pass = reversed(pass)) {
        const uint width = (bits + passes - 1) / passes;
        const field_t field = {low, (1u << width) - 1, done * width, end_bit};
        find_places(pass, len, field, places);
        take_all(pass, len, field, places, MOVE);
    }
    for (uint at = 0; passes % 2 == stay && at < len; at++) {
        pass.keys_out[at] = pass.keys[at];
        if (VALUE_BYTES) pass.values_out[at] = pass.values[at];
    }
}
