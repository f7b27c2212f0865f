// Stats: an operator for lib/reduction.cl.
//
// A work-item takes the moments of its few items around their own mean, which loses no digits
// however far that is from zero. Such blocks then merge by Chan's formula, in wide_t.
#include "lib/key_range.cl"
#include "lib/wide.cl"

#define COMMUTATIVE 1

typedef struct {
    ulong count;
    // The variance, because the sum of squares could overflow a float.
    wide_t sum, mean, variance;
    key_range_t range;
} carry_t;

INLINE carry_t empty_carry(void) {
    carry_t carry = {0, wide_from(0), wide_from(0), wide_from(0), empty_range()};
    return carry;
}

INLINE carry_t join(carry_t a, carry_t b, PARAMS) {
    // The smaller block corrects the larger, so that rounding touches only the correction.
    carry_t large = a.count >= b.count ? a : b;
    carry_t small = a.count >= b.count ? b : a;
    if (small.count == 0) return large;
    large.count += small.count;
    real_t weight = (real_t)small.count / (real_t)large.count;
    real_t gap = wide_difference(small.mean, large.mean);
    real_t within = weight * wide_difference(small.variance, large.variance);
    real_t between = (weight * gap) * ((1 - weight) * gap);
    large.sum = wide_add(large.sum, small.sum);
    large.mean = wide_add(large.mean, wide_from(weight * gap));
    large.variance = wide_add(large.variance, wide_from(within + between));
    large.range.min = min(a.range.min, b.range.min);
    large.range.max = max(a.range.max, b.range.max);
    return large;
}

INLINE wide_t to_wide(in_t item) {
#if WIDE_IS_PAIR && IN_IS_INTEGER
    // In pieces that each fit a float's 24 bits.
    long low = item & 0xffffffl, middle = item & 0xffffff000000l;
    wide_t rest = wide_add(wide_from((real_t)middle), wide_from((real_t)low));
    return wide_add(wide_from((real_t)(item & ~0xffffffffffffl)), rest);
#else
    return wide_from((real_t)FROM_IN(item));
#endif
}

INLINE carry_t absorb(carry_t carry, in_t items[ROWS][PACK], tile_t tile, PARAMS) {
    uint count = 0;
    wide_t sums[PACK];
    FOR_EACH_ITEM(row, k) {
        bool counts = item_counts(items[row][k], tile, row, k);
        wide_t value = to_wide(counts ? items[row][k] : (in_t)0);
        sums[k] = row == 0 ? value : wide_add(sums[k], value);
        count += counts;
    }
    if (count == 0) return carry;

    carry_t block;
    block.count = count;
    block.range = key_range(items, tile);
    block.sum = sums[0];
    UNROLL for (uint k = 1; k < PACK; k++) block.sum = wide_add(block.sum, sums[k]);

    real_t each = 1 / (real_t)count;
    wide_t centre = wide_from(wide_high(block.sum) * each);
    real_t offsets[PACK] = {0}, squares[PACK] = {0};
    FOR_EACH_ITEM(row, k) {
        real_t offset = wide_difference(to_wide(items[row][k]), centre);
        offset = item_counts(items[row][k], tile, row, k) ? offset : 0;
        offsets[k] += offset;
        squares[k] += offset * offset;
    }
    UNROLL for (uint k = 1; k < PACK; k++) {
        offsets[0] += offsets[k];
        squares[0] += squares[k];
    }
    real_t drift = offsets[0] * each;
    block.mean = wide_add(centre, wide_from(drift));
    block.variance = wide_from(squares[0] * each - drift * drift);
    return join(carry, block, params);
}

typedef ulong8 result_t;

#define REAL_KEY(value) ((ulong)TO_KEY(REAL, value))

INLINE result_t finish(carry_t carry) {
    return (result_t)(carry.count, (ulong)carry.range.min, (ulong)carry.range.max,
                      REAL_KEY(wide_high(carry.sum)), REAL_KEY(wide_low(carry.sum)),
                      REAL_KEY(wide_high(carry.variance)), 0ul, 0ul);
}

#include "lib/reduction.cl"
