// The moments and the sum of some items.
//
// A work-item takes the moments of its few items around their own mean, which loses no digits
// however far that is from zero. Such blocks then merge in wide_t. Whatever overflows is done again
// on values that are multiplied by 2^SHRINK_EXPONENT, and stays so.
#pragma requires IN_IS_HALF, SHRINK_EXPONENT
#pragma requires COMPILES_SLOWLY  // see src/driver/quirks.rs
#define KEEPS_MEAN_FINITE 0
#include "lib/moments.cl"

// Where compiling is slow, programs that include this long code have no copy for full tiles.
#if COMPILES_SLOWLY
#undef SPECIALISE
#define SPECIALISE(tile, statement) { statement; }
#endif

// A lone real_t is so much wider than the items that it cannot overflow. Nor can integers of up to
// 32 bits overflow a pair.
#define MAY_SHRINK (WIDE_IS_PAIR && (IN_IS_FLOAT || IN_BYTES == 8))
#define SHRINK ldexp((real_t)1, SHRINK_EXPONENT)

typedef struct {
    moments_t moments;
    wide_t sum;
#if MAY_SHRINK
    ulong is_shrunk;
#endif
} spread_t;

INLINE spread_t no_spread(void) {
    spread_t spread = {empty_moments(), wide_from(0)};
    return spread;
}

#if MAY_SHRINK

#define IS_SHRUNK(spread) ((spread).is_shrunk)

INLINE wide_t shrunk(wide_t value) {
    return wide_add(wide_from(value.high * SHRINK), wide_from(value.low * SHRINK));
}

#else

#define IS_SHRUNK(spread) false
#define shrunk(value) (value)

#endif

INLINE wide_t value_of(in_t item, bool shrinks) {
    return shrinks ? shrunk(to_wide(item)) : to_wide(item);
}

// Long integers can fill a pair of floats, and leave no digits for a merge's correction. So their
// mean counts from their minimum.
#define MEAN_IS_RELATIVE (!IN_IS_FLOAT && sizeof(in_t) > sizeof(real_t))

INLINE wide_t above(key_t least, wide_t value, bool shrinks) {
    return wide_add(value, wide_negated(value_of(FROM_KEY(IN, least), shrinks)));
}

INLINE wide_t mean_above(key_t least, spread_t spread) {
    const wide_t own = value_of(FROM_KEY(IN, spread.moments.range.min), IS_SHRUNK(spread));
    return wide_add(spread.moments.mean, above(least, own, IS_SHRUNK(spread)));
}

INLINE spread_t merge_spreads(spread_t a, spread_t b) {
    if (MEAN_IS_RELATIVE) {
        const key_t least = min(a.moments.range.min, b.moments.range.min);
        a.moments.mean = mean_above(least, a);
        b.moments.mean = mean_above(least, b);
    }
    a.moments = merge_moments(a.moments, b.moments);
    a.sum = wide_add(a.sum, b.sum);
    return a;
}

#if MAY_SHRINK

INLINE bool has_overflowed(spread_t spread) {
    return !isfinite(spread.sum.high) || !isfinite(spread.moments.variance.high);
}

INLINE spread_t shrunk_spread(spread_t spread) {
    if (spread.is_shrunk) return spread;
    spread.moments.mean = shrunk(spread.moments.mean);
    spread.moments.variance = shrunk(shrunk(spread.moments.variance));
    spread.sum = shrunk(spread.sum);
    spread.is_shrunk = true;
    return spread;
}

INLINE spread_t join_spreads(spread_t a, spread_t b) {
    const spread_t both = merge_spreads(a, b);
    if (RARELY(a.is_shrunk || b.is_shrunk || has_overflowed(both)))
        return merge_spreads(shrunk_spread(a), shrunk_spread(b));
    return both;
}

#else
#define join_spreads merge_spreads
#endif

#define MOMENTS_IN_VECTORS (IN_VECTORS && !WIDE_IS_PAIR && !IN_IS_HALF)
#if MOMENTS_IN_VECTORS

DECLARE_VECTOR(values_t, in_t, 16);
DECLARE_VECTOR(reals_t, real_t, 16);

// A full tile in one pass, around its first item. However wild that is, it makes the deviation so
// large too that at most TILE times a double's rounding is lost.
INLINE spread_t moments_in_vectors(items_t items, tile_t tile) {
    const real_t centre = read_item(items, tile, 0, 0);
    reals_t offsets = 0, squares = 0;
    keys_t low = MAX_KEY(IN), high = 0;
    FOR_EACH_ROW(row) {
        global const values_t *values = ROW_OF(values_t, items, tile, row);
        FOR_EACH_VECTOR(v) {
            reals_t offset = CONVERT_VECTOR(values[v], reals_t) - centre;
            offsets += offset;
            squares += offset * offset;
            keys_t keys = to_keys(((global const keys_t *)values)[v]);
            low = LESSER(low, keys);
            high = GREATER(high, keys);
        }
    }
    FOLD_LANES(offsets, PLUS);
    FOLD_LANES(squares, PLUS);
    const real_t drift = offsets.s0 / TILE;
    spread_t block = {
        {TILE, centre + drift, squares.s0 / TILE - drift * drift, fold_range(low, high)},
        centre * TILE + offsets.s0};
    return block;
}

#endif

INLINE spread_t measure_spread(items_t items, tile_t tile, bool shrinks, PARAMS) {
    uint count = 0;
    wide_t sums[PACK];
    READ_EACH_ITEM(items, tile, row, k) {
        in_t item = read_item(items, tile, row, k);
        bool counts = item_counts(item, tile, row, k, params);
        wide_t value = value_of(counts ? item : (in_t)0, shrinks);
        sums[k] = row == 0 ? value : wide_add(sums[k], value);
        count += counts;
    }
    spread_t block = no_spread();
    if (count == 0) return block;

    block.moments.count = count;
    block.moments.range = key_range(items, tile, params);
    FOLD_PACK(to, from) sums[to] = wide_add(sums[to], sums[from]);
    block.sum = sums[0];

    real_t each = 1 / (real_t)count;
    wide_t centre = wide_share(block.sum, count, each);
    real_t offsets[PACK] = {0}, squares[PACK] = {0};
    FOR_EACH_ITEM(row, k) {
        in_t item = read_item(items, tile, row, k);
        real_t offset = wide_difference(value_of(item, shrinks), centre);
        offset = item_counts(item, tile, row, k, params) ? offset : 0;
        offsets[k] += offset;
        squares[k] += offset * offset;
    }
    FOLD_PACK(to, from) {
        offsets[to] += offsets[from];
        squares[to] += squares[from];
    }
    real_t drift = offsets[0] * each;
    if (MEAN_IS_RELATIVE) centre = above(block.moments.range.min, centre, shrinks);
    block.moments.mean = wide_add(centre, wide_from(drift));
    block.moments.variance = wide_from(squares[0] * each - drift * drift);
    return block;
}

INLINE spread_t absorb_spread(spread_t carry, items_t items, tile_t tile, PARAMS) {
#if MOMENTS_IN_VECTORS
    if (tile.full) {
        spread_t block = moments_in_vectors(items, tile);
        if (isfinite(block.sum)) return join_spreads(carry, block);
    }
#endif
    spread_t block = measure_spread(items, tile, false, params);
#if MAY_SHRINK
    if (RARELY(has_overflowed(block))) {
        block = measure_spread(items, tile, true, params);
        block.is_shrunk = true;
    }
#endif
    return join_spreads(carry, block);
}
