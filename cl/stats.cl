// Stats: an operator for lib/reduction.cl.
//
// A work-item takes the moments of its few items around their own mean, which loses no digits
// however far that is from zero. Such blocks then merge in wide_t.
#include "lib/moments.cl"

#define COMMUTATIVE 1

typedef struct {
    moments_t moments;
    wide_t sum;
} carry_t;

INLINE carry_t empty_carry(void) {
    carry_t carry = {empty_moments(), wide_from(0)};
    return carry;
}

INLINE carry_t join(carry_t a, carry_t b, PARAMS) {
    carry_t both = {merge_moments(a.moments, b.moments), wide_add(a.sum, b.sum)};
    return both;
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
    block.moments.count = count;
    block.moments.range = key_range(items, tile);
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
    block.moments.mean = wide_add(centre, wide_from(drift));
    block.moments.variance = wide_from(squares[0] * each - drift * drift);
    return join(carry, block, params);
}

typedef ulong8 result_t;

#define REAL_KEY(value) ((ulong)TO_KEY(REAL, value))

INLINE result_t finish(carry_t carry) {
    moments_t moments = carry.moments;
    return (result_t)(moments.count, (ulong)moments.range.min, (ulong)moments.range.max,
                      REAL_KEY(wide_high(carry.sum)), REAL_KEY(wide_low(carry.sum)),
                      REAL_KEY(wide_high(moments.variance)), 0ul, 0ul);
}

#include "lib/reduction.cl"
