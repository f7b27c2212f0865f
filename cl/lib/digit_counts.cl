// Counting keys by one of their bytes, in COPIES * DIGITS bins of local memory.
#include "lib/batch_keys.cl"

#pragma constant DIGITS_IN_A_BYTE 256
#define DIGITS DIGITS_IN_A_BYTE
// A work-item alone has copies of its bins, so that equal digits do not wait for each other.
#pragma constant BIN_COPIES_ALONE 4
#define COPIES (GROUP == 1 ? BIN_COPIES_ALONE : 1)
#define FOR_EACH_COPY(copy) for (uint copy = 0; copy < COPIES * DIGITS; copy += DIGITS)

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

INLINE uint count_of(local const uint *bins, uint digit) {
    uint counted = 0;
    FOR_EACH_COPY(copy) counted += bins[copy + digit];
    return counted;
}
