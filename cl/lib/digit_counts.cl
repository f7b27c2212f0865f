// Counting keys by one of their bytes, in COPIES * DIGITS bins of local memory.
#include "lib/batch_keys.cl"

// Two counts.
typedef uint2 carry_t;
INLINE carry_t empty_carry(void) { return (carry_t)(0); }
INLINE carry_t join(carry_t a, carry_t b, PARAMS) { return a + b; }

#include "lib/block.cl"

#pragma constant DIGITS_IN_A_BYTE 256
#define DIGITS DIGITS_IN_A_BYTE
// A work-item alone has copies of its bins, so that equal digits do not wait for each other.
#pragma constant BIN_COPIES_ALONE 4
#define COPIES (GROUP == 1 ? BIN_COPIES_ALONE : 1)

INLINE void load_keys(key_t keys[ROWS][PACK], input_t input, batch_t batch, order_t order, PARAMS) {
    in_t elements[ROWS][PACK];
    load_batch(elements, input, batch, params);
    find_keys(keys, elements, batch, order);
}

// Counts a batch's digits at `shift`, among the keys with one prefix.
INLINE void count_digits(local uint *bins, key_t keys[ROWS][PACK], batch_t batch, key_t prefix,
                         uint shift) {
#if GROUP == 1
    uint matches = 0;
    FOR_EACH_HELD(batch, row, k) matches += (key_t)(keys[row][k] ^ prefix) >> shift < DIGITS;
    if (matches == 0) return;
    // With no branch to mispredict.
    FOR_EACH_HELD(batch, row, k) {
        const key_t digit = (key_t)(keys[row][k] ^ prefix) >> shift;
        bins[k % COPIES * DIGITS + digit % DIGITS] += digit < DIGITS;
    }
#else
    FOR_EACH_HELD(batch, row, k) {
        const key_t digit = (key_t)(keys[row][k] ^ prefix) >> shift;
        if (digit < DIGITS) atomic_inc(bins + digit);
    }
#endif
}

// Leaves each digit's whole count in its first bin.
INLINE void merge_copies(local uint *bins) {
    for (uint copy = DIGITS; copy < COPIES * DIGITS; copy += DIGITS)
        for (uint digit = 0; digit < DIGITS; digit++) bins[digit] += bins[copy + digit];
}

// A digit, and how many keys have a lower one, and how many that one.
typedef struct {
    uint digit, below, count;
} choice_t;

// Finds the digit of the key at `rank` by DIGITS counts, if there is one. A barrier must follow.
INLINE void choose_digit(local choice_t *choice, local const uint *bins, uint rank,
                         local carry_t *slots, PARAMS) {
    carry_t own = empty_carry();
    FOR_EACH_IN_SHARE(digit, DIGITS) own.x += bins[digit];
    uint below = block_scan(own, slots, params).before.x;
    FOR_EACH_IN_SHARE(digit, DIGITS) {
        if (rank - below < bins[digit]) *choice = (choice_t){digit, below, bins[digit]};
        below += bins[digit];
    }
}
