// Any of the results of Reduce's sum, MinMax and Stats, in one read, as the types that users see.
#pragma requires MEAN, TO_MEAN  // the type of a mean as it is stored, and a real_t as one
#pragma switch FINDS_COUNT
#pragma switch FINDS_SUM
#pragma switch FINDS_RANGE
#pragma switch FINDS_PLACES
#pragma switch FINDS_SPREAD  // which has the count and the range too
#include "lib/spread.cl"
#include "lib/extremes.cl"

#define carry_t sum_t
#define empty_carry no_sum
#define join join_sums
#define absorb absorb_sum
#include "lib/op.cl"
#undef carry_t
#undef empty_carry
#undef join
#undef absorb

typedef struct {
#if FINDS_COUNT
    ulong count;
#endif
#if FINDS_SUM
    sum_t sum;
#endif
#if FINDS_RANGE
    key_range_t range;
#endif
#if FINDS_PLACES
    extremes_t places;
#endif
#if FINDS_SPREAD
    spread_t spread;
#endif
} carry_t;

INLINE carry_t empty_carry(void) {
    union { uchar bytes[sizeof(carry_t)]; carry_t value; } zero = {{0}};
    carry_t carry = zero.value;
#if FINDS_SUM
    carry.sum = no_sum();
#endif
#if FINDS_RANGE
    carry.range = empty_range();
#endif
#if FINDS_PLACES
    carry.places = no_extremes();
#endif
#if FINDS_SPREAD
    carry.spread = no_spread();
#endif
    return carry;
}

INLINE key_range_t join_ranges(key_range_t a, key_range_t b) {
    key_range_t both = {min(a.min, b.min), max(a.max, b.max)};
    return both;
}

INLINE carry_t join(carry_t a, carry_t b, PARAMS) {
#if FINDS_COUNT
    a.count += b.count;
#endif
#if FINDS_SUM
    a.sum = join_sums(a.sum, b.sum, params);
#endif
#if FINDS_RANGE
    a.range = join_ranges(a.range, b.range);
#endif
#if FINDS_PLACES
    a.places = join_extremes(a.places, b.places);
#endif
#if FINDS_SPREAD
    a.spread = join_spreads(a.spread, b.spread);
#endif
    return a;
}

INLINE carry_t absorb(carry_t carry, items_t items, tile_t tile, PARAMS) {
#if FINDS_SUM
    carry.sum = absorb_sum(carry.sum, items, tile, params);
#endif
#if FINDS_COUNT
    uint count = 0;
    FOR_EACH_ITEM(row, k)
        count += item_counts(read_item(items, tile, row, k), tile, row, k, params);
    carry.count += count;
#endif
#if FINDS_RANGE
    carry.range = join_ranges(carry.range, key_range(items, tile, params));
#endif
#if FINDS_PLACES
    carry.places = absorb_extremes(carry.places, items, tile, params);
#endif
#if FINDS_SPREAD
    carry.spread = absorb_spread(carry.spread, items, tile, params);
#endif
    return carry;
}

// Each figure is at the start of its word.
#pragma constant FIGURE_HAS_ELEMENTS 0  // set with the range and the places
#pragma constant FIGURE_COUNT 1
#pragma constant FIGURE_SUM 2
#pragma constant FIGURE_MIN 3
#pragma constant FIGURE_MAX 4
#pragma constant FIGURE_ARGMIN 5
#pragma constant FIGURE_ARGMAX 6
#pragma constant FIGURE_MEAN 7
#pragma constant FIGURE_VARIANCE 8    // of the population, and then of a sample
#pragma constant FIGURE_DEVIATION 10  // the same
#pragma constant FIGURES 12

typedef struct {
    ulong words[FIGURES];
} result_t;

#define SET_FIGURE(place, type, figure)                \
    {                                                  \
        union { ulong word; type value; } both = {0};  \
        both.value = (figure);                         \
        result.words[place] = both.word;               \
    }

// Rounding must neither move the mean out of the data's range nor spread constant data.
INLINE result_t with_moments(result_t result, spread_t spread) {
    const moments_t moments = spread.moments;
    const real_t low = FROM_IN(FROM_KEY(IN, moments.range.min));
    const real_t high = FROM_IN(FROM_KEY(IN, moments.range.max));
    const real_t count = moments.count, growth = IS_SHRUNK(spread) ? 1 / SHRINK : 1;
    const bool is_finite = moments.count > 0 && isfinite(low) && isfinite(high);
    const real_t mean = wide_high(spread.sum) / count * growth;
    // Infinities and NaN decide alone.
    const real_t otherwise = moments.count > 0 ? low + high : NAN;
    SET_FIGURE(FIGURE_MEAN, MEAN, TO_MEAN(is_finite ? clamp(mean, low, high) : otherwise))
    for (uint ddof = 0; ddof < 2; ddof++) {
        real_t variance = fabs(wide_high(moments.variance)) * (count / (count - ddof));
        if (moments.range.min == moments.range.max) variance = 0;
        if (!is_finite || moments.count <= ddof) variance = NAN;
        SET_FIGURE(FIGURE_VARIANCE + ddof, MEAN, TO_MEAN(variance * growth * growth))
        SET_FIGURE(FIGURE_DEVIATION + ddof, MEAN, TO_MEAN(sqrt(variance) * growth))
    }
    return result;
}

// The ends of an empty range are the keys of NaNs.
INLINE result_t with_range(result_t result, key_range_t range) {
    result.words[FIGURE_HAS_ELEMENTS] = range.min <= range.max;
    SET_FIGURE(FIGURE_MIN, in_t, FROM_KEY(IN, range.min))
    SET_FIGURE(FIGURE_MAX, in_t, FROM_KEY(IN, range.max))
    return result;
}

INLINE result_t finish(carry_t carry, PARAMS) {
    result_t result = {{0}};
#if FINDS_COUNT
    result.words[FIGURE_COUNT] = carry.count;
#endif
#if FINDS_SUM
    SET_FIGURE(FIGURE_SUM, out_t, TO_OUT(narrow(carry.sum)))
#endif
#if FINDS_RANGE
    result = with_range(result, carry.range);
#endif
#if FINDS_PLACES
    result.words[FIGURE_HAS_ELEMENTS] = carry.places.argmin != NOWHERE;
    SET_FIGURE(FIGURE_ARGMIN, uint, (uint)carry.places.argmin)
    SET_FIGURE(FIGURE_ARGMAX, uint, (uint)carry.places.argmax)
#endif
#if FINDS_SPREAD
    result.words[FIGURE_COUNT] = carry.spread.moments.count;
    result = with_moments(with_range(result, carry.spread.moments.range), carry.spread);
#endif
    return result;
}

typedef struct {
    carry_t slots[GROUP];
} shared_t;

#include "lib/reduction.cl"
