// The mean as an operator for lib/group_fold.cl, where a double has digits and range to spare.
#pragma requires IN_IS_HALF
#define IN_IS_NUMBER 1
#include "lib/batch.cl"

#define PLANES 1
#define COMMUTATIVE 1
// Otherwise the group's length is the count.
#define COUNTS (SKIP_NAN || BY_SEGMENTS)

typedef in_t item_t;
INLINE item_t item_of(in_t element, ulong index, PARAMS) { return element; }

#if COUNTS
typedef double2 total_t;

INLINE total_t total_of(item_t item, uint place) {
    return SKIP_NAN && IS_NAN(IN, item) ? (total_t)(0) : (total_t)(FROM_IN(item), 1);
}
#else
typedef double total_t;
INLINE total_t total_of(item_t item, uint place) { return FROM_IN(item); }
#endif

INLINE total_t empty_total(void) { return (total_t)(0); }
INLINE total_t join_totals(total_t a, total_t b, PARAMS) { return a + b; }

INLINE total_t absorb_batch(total_t total, item_t items[ROWS][PACK], batch_t batch, PARAMS) {
#if BATCHES_IN_VECTORS && !COUNTS && !IN_IS_HALF
    if (batch.full) {
        DECLARE_VECTOR(terms_t, in_t, 16);
        double16 sums = 0;
        FOR_EACH_HELD_VECTOR(v) sums += CONVERT_VECTOR(((const terms_t *)items)[v], double16);
        FOLD_LANES(sums, PLUS);
        return total + sums.s0;
    }
#endif
    total_t columns[PACK];
    FOR_EACH_IN_PACK(k) columns[k] = empty_total();
    FOR_EACH_HELD(batch, row, k) columns[k] += total_of(items[row][k], 0);
    FOLD_PACK(to, from) columns[to] += columns[from];
    return total + columns[0];
}

INLINE out_t result_of(total_t total, ulong len, uint plane, PARAMS) {
#if COUNTS
    const double mean = total.x / total.y;
#else
    // The reciprocal is found once, and its error is lost in the rounding to a float.
    const double mean = sizeof(out_t) < sizeof(double) ? total * (1.0 / len) : total / len;
#endif
    return TO_OUT((acc_t)mean);
}

#include "lib/group_fold.cl"
