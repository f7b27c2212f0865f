// ExactSum: a float is an integer times a power of two, so integers can add floats exactly.
//
// in_t holds a float's bits. Each work-item owns a column of 64-bit bins in local memory, where
// bin b counts in units of 2^(b * DIGIT_BITS) smallest subnormals. No work-item touches another's
// bins, so on a GPU all data takes the same time. The host puts the bins together and rounds.
#pragma requires SIGNED  // the signed type of in_t's size
#pragma requires BINS, DIGIT_BITS
#include "lib/tile.cl"

#define WIDTH (8 * (uint)sizeof(in_t))
#define FRACTION_BITS (WIDTH == 32 ? 23 : 52)
#define SIGN ((in_t)1 << (WIDTH - 1))
#define INFINITE (SIGN - ((in_t)1 << FRACTION_BITS))
#define DIGIT_MASK ((1l << DIGIT_BITS) - 1)

// A shifted f32 goes into one bin, and an f64 into two. That leaves room for this many of them.
#define TERMS_BETWEEN_CARRIES (WIDTH == 32 ? 1 << 23 : 1 << 10)

// Two more rows after the bins tell of zeros, infinities and NaN: see `store_tallies`.
#define TOTALS (BINS + 2)

typedef local long (*column_t)[GROUP];
#define OWN(bin) bins[bin][LOCAL_ID]

// The power of two, from the smallest subnormal up, that a float's mantissa is multiplied by.
INLINE uint position_of(in_t item) { return max((uint)((item & ~SIGN) >> FRACTION_BITS), 1u) - 1; }

INLINE SIGNED mantissa_of(in_t item) {
    SIGNED magnitude = (item & ~SIGN) - ((in_t)position_of(item) << FRACTION_BITS);
    return item & SIGN ? -magnitude : magnitude;
}

// mantissa * 2^shift is low + high * 2^DIGIT_BITS.
INLINE long low_part(SIGNED mantissa, uint shift) {
    ulong shifted = (ulong)(long)mantissa << shift;
    return WIDTH == 32 ? shifted : shifted & DIGIT_MASK;
}

INLINE long high_part(SIGNED mantissa, uint shift) {
    return WIDTH == 32 ? 0 : mantissa >> (DIGIT_BITS - shift);
}

INLINE void add_term(column_t bins, SIGNED mantissa, uint position) {
    uint bin = position / DIGIT_BITS, shift = position % DIGIT_BITS;
    long low = OWN(bin) + low_part(mantissa, shift);
    if (WIDTH == 64) OWN(bin + 1) += high_part(mantissa, shift);
    OWN(bin) = low;
}

INLINE void pass_carries_up(column_t bins) {
    long sum = OWN(0);
    for (uint bin = 0; bin < BINS - 1; bin++) {
        OWN(bin) = sum & DIGIT_MASK;
        sum = OWN(bin + 1) + (sum >> DIGIT_BITS);
    }
    OWN(BINS - 1) = sum;
}

// The largest leading word among the items, read as signed and as unsigned. They show the largest
// positive and negative item, which is all that the special values need: after an infinity or a
// NaN, the bins do not matter.
typedef struct {
    int positive;
    uint negative;
} seen_t;

// The top 32 bits, made odd if any below them is set.
INLINE uint leading_word(in_t item) {
    return (uint)(item >> (WIDTH - 32)) | (WIDTH == 64 && (uint)item != 0);
}

// Each half of a row counts the work-items that saw one kind of value. NaN is both infinities.
INLINE void store_tallies(column_t bins, seen_t seen) {
    int infinite = leading_word(INFINITE);
    uint minus_infinite = leading_word(SIGN | INFINITE);
    bool nan = seen.positive > infinite || seen.negative > minus_infinite;
    long not_minus_zero = seen.positive != INT_MIN;
    long anything = not_minus_zero || seen.negative != 0;
    long above = nan || seen.positive == infinite;
    long below = nan || seen.negative == minus_infinite;
    OWN(BINS) = anything | not_minus_zero << 32;
    OWN(BINS + 1) = above | below << 32;
}

#define ITEMS (ROWS * PACK)
#define FOR_EACH(i) UNROLL for (uint i = 0; i < ITEMS; i++)

#if GROUP == 1 && ITEMS <= 128

// A CPU adds to bins one item at a time. But most tiles span few exponents, and those can be
// summed in vectors first: 128 mantissas, each shifted by up to WINDOW bits, fit a long.
#define WINDOW (WIDTH == 32 ? 31 : DIGIT_BITS - 1)

INLINE bool add_if_close(column_t bins, const in_t *items) {
    uint largest = 0, below_smallest = UINT_MAX;
    FOR_EACH(i) {
        uint magnitude = leading_word(items[i]) & INT_MAX;
        largest = max(largest, magnitude);
        // Zero wraps round, and so never counts as the smallest.
        below_smallest = min(below_smallest, magnitude - 1);
    }
    if (largest == 0) return true;
    uint base = sub_sat(position_of((in_t)largest << (WIDTH - 32)), (uint)WINDOW);
    if (position_of((in_t)(below_smallest + 1) << (WIDTH - 32)) < base) return false;

    long low = 0, high = 0;
    FOR_EACH(i) {
        uint shift = max(position_of(items[i]), base) - base;  // only zeros lie below the base
        low += low_part(mantissa_of(items[i]), shift);
        high += high_part(mantissa_of(items[i]), shift);
    }
    // In pieces no longer than a mantissa. For f64, FRACTION_BITS is also DIGIT_BITS.
    const long fraction_mask = (1l << FRACTION_BITS) - 1;
    add_term(bins, low & fraction_mask, base);
    high += low >> FRACTION_BITS;
    add_term(bins, high & fraction_mask, base + FRACTION_BITS);
    add_term(bins, high >> FRACTION_BITS, base + 2 * FRACTION_BITS);
    return true;
}

#else

INLINE bool add_if_close(column_t bins, const in_t *items) { return false; }

#endif

INLINE seen_t add_tile(column_t bins, seen_t seen, in_t *items, tile_t tile, PARAMS) {
    FOR_EACH(i) {
        bool counts = ITEM_IS_KEPT(tile, i / PACK, i % PACK);
#if SKIP_NAN
        counts &= (items[i] & ~SIGN) <= INFINITE;
#endif
        items[i] = counts ? items[i] : 0;
        seen.positive = max(seen.positive, counts ? as_int(leading_word(items[i])) : INT_MIN);
        seen.negative = max(seen.negative, leading_word(items[i]));
    }
    if (add_if_close(bins, items)) return seen;
    FOR_EACH(i) add_term(bins, mantissa_of(items[i]), position_of(items[i]));
    return seen;
}

// The sum of many bins, by halves so that it cannot overflow: x + y * 2^32.
typedef long2 carry_t;

INLINE carry_t empty_carry(void) { return 0; }
INLINE carry_t join(carry_t a, carry_t b, PARAMS) { return a + b; }

#include "lib/block.cl"

KERNEL void exact_sum_to_partials(global const in_t *in, ulong offset, ulong len, uint head,
                                  ulong share, global carry_t *partials PARAM_ARGS) {
    BIND_PARAMS;
    local long bins[TOTALS][GROUP];
    for (uint bin = 0; bin < BINS; bin++) OWN(bin) = 0;
    seen_t seen = {INT_MIN, 0};
    extent_t extent = {counted(len, params), head};
    tiles_t tiles =
        GROUP > 1 ? interleaved_tiles(extent) : block_of_tiles(extent, get_group_id(0), share);
    uint terms = 0;
    FOR_EACH_TILE(index, tiles) {
        tile_t tile = tile_at(extent, index);
        in_t items[ITEMS];
        SPECIALISE(tile, {
            load_input((private in_t(*)[PACK])items, in, offset, tile);
            seen = add_tile(bins, seen, items, tile, params);
        })
        terms += ITEMS;
        if (terms + ITEMS > TERMS_BETWEEN_CARRIES) {
            pass_carries_up(bins);
            terms = 0;
        }
    }
    store_tallies(bins, seen);
    SYNC_GROUP();

    for (uint row = LOCAL_ID; row < TOTALS; row += GROUP) {
        carry_t total = 0;
        for (uint step = 0; step < GROUP; step++) {
            // Each work-item starts in another memory bank.
            long bin = bins[row][(row + step) % GROUP];
            total += (carry_t)(bin & UINT_MAX, bin >> 32);
        }
        partials[row * get_num_groups(0) + get_group_id(0)] = total;
    }
}

// One work-group for each row.
KERNEL void exact_sum_partials(global const carry_t *partials, uint count, global carry_t *totals
                               PARAM_ARGS) {
    BIND_PARAMS;
    local carry_t slots[GROUP];
    carry_t total = block_reduce_array(partials + get_group_id(0) * count, count, slots, params);
    if (LOCAL_ID == 0) totals[get_group_id(0)] = total;
}
