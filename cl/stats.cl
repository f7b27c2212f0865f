// Stats: an operator for lib/reduction.cl.
#include "lib/spread.cl"

#define COMMUTATIVE 1

typedef spread_t carry_t;
#define empty_carry no_spread
#define join(a, b, params) join_spreads(a, b)
#define absorb absorb_spread

typedef ulong8 result_t;

#define REAL_KEY(value) ((ulong)TO_KEY(REAL, value))

INLINE result_t finish(carry_t carry, PARAMS) {
    moments_t moments = carry.moments;
    return (result_t)(moments.count, (ulong)moments.range.min, (ulong)moments.range.max,
                      REAL_KEY(wide_high(carry.sum)), REAL_KEY(wide_low(carry.sum)),
                      REAL_KEY(wide_high(moments.variance)), (ulong)IS_SHRUNK(carry), 0ul);
}

typedef struct {
    carry_t slots[GROUP];
} shared_t;

#include "lib/reduction.cl"
