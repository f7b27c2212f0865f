// MinMax: an operator for lib/reduction.cl.
#include "lib/extremes.cl"

#define COMMUTATIVE 1

typedef extremes_t carry_t;
#define empty_carry no_extremes
#define join(a, b, params) join_extremes(a, b)
#define absorb absorb_extremes

typedef ulong4 result_t;

INLINE result_t finish(carry_t carry, PARAMS) {
    return (result_t)((ulong)carry.min, (ulong)carry.max, carry.argmin, carry.argmax);
}

typedef struct {
    carry_t slots[GROUP];
} shared_t;

#include "lib/reduction.cl"
