// One quantile of a group, from the keys at its two ranks.
#pragma requires in_t, out_t, FROM_IN, TO_OUT
#include "lib/batch_keys.cl"
#include "lib/rank.cl"
#include "lib/interpolate.cl"

// NaNs, which are counted apart, and padding sort last.
#define LAST_KEY MAX_KEY(IN)
#define ORDER ((order_t){false, 0, LAST_KEY})
INLINE key_t key_of(in_t element) { return key_in(ORDER, element); }

typedef struct {
    ulong fraction;  // the bits of an f64
    uint wanted;     // see lib/rank.cl
    uint midpoint;
} query_t;

typedef struct {
    uint low, high;
    real_t weight;
    bool is_nan;
} ranks_t;

INLINE ranks_t ranks_for(query_t query, uint len, uint nans) {
    const uint count = len - nans;
    const position_t position = quantile_position(query.fraction, max(count, 1u) - 1);
    const uint above = position.whole + (position.rest != 0);
    ranks_t ranks;
    ranks.low = query.wanted == WANT_NEAREST  ? nearest_whole(position)
                : query.wanted == WANT_HIGHER ? above
                                              : position.whole;
    ranks.high = query.wanted == WANT_BOTH ? above : ranks.low;
    ranks.weight = query.midpoint ? 0.5f : ldexp((real_t)position.rest, -position.point);
    ranks.is_nan = count == 0 || (nans > 0 && !SKIP_NAN);
    return ranks;
}

INLINE out_t quantile_between(key_t low, key_t high, ranks_t ranks) {
    // Not by way of real_t, which would lose a subnormal on some devices.
    acc_t value = FROM_IN(FROM_KEY(IN, low));
    if (high != low)
        value = interpolate(FROM_IN(FROM_KEY(IN, low)), FROM_IN(FROM_KEY(IN, high)), ranks.weight);
    return TO_OUT(ranks.is_nan ? NAN : value);
}
