// The mean and the variance as an operator for lib/group_fold.cl.
#pragma requires wanted_ddof, IN_IS_HALF
#pragma switch GIVES_MEAN      // after the variance, if it gives that too
#pragma switch GIVES_VARIANCE
#pragma switch TAKES_ROOT      // of the variance
#define IN_IS_NUMBER 1
#define KEEPS_MEAN_FINITE 1
#include "lib/moments.cl"
#include "lib/batch.cl"

#define PLANES (GIVES_MEAN + GIVES_VARIANCE)
#define COMMUTATIVE 1

typedef in_t item_t;
INLINE item_t item_of(in_t element, ulong index, PARAMS) { return element; }
INLINE bool counts(item_t item) { return !(SKIP_NAN && IS_NAN(IN, item)); }

typedef moments_t total_t;
INLINE total_t empty_total(void) { return empty_moments(); }
INLINE total_t join_totals(total_t a, total_t b, PARAMS) { return merge_moments(a, b); }

INLINE total_t total_of(item_t item, uint place) {
    const moments_t one = {1, to_wide(item), wide_from(0), {TO_KEY(IN, item), TO_KEY(IN, item)}};
    return counts(item) ? one : empty_moments();
}

#define FOR_EACH_COUNTED(items, batch, row, k) \
    FOR_EACH_HELD(batch, row, k) if (counts(items[row][k]))

// Moves the mean, which must be near the items' own, to that, and finds their variance.
INLINE void centre_on_items(moments_t *moments, item_t items[ROWS][PACK], batch_t batch,
                            real_t count) {
    real_t offsets[PACK] = {0}, squares[PACK] = {0};
    FOR_EACH_COUNTED(items, batch, row, k) {
        const real_t offset = wide_difference(to_wide(items[row][k]), moments->mean);
        offsets[k] += offset;
        squares[k] += offset * offset;
    }
    FOLD_PACK(to, from) {
        offsets[to] += offsets[from];
        squares[to] += squares[from];
    }
    const real_t drift = offsets[0] / count;
    moments->mean = wide_add(moments->mean, wide_from(drift));
    moments->variance = wide_from(squares[0] / count - drift * drift);
}

#define MOMENTS_IN_VECTORS (BATCHES_IN_VECTORS && !WIDE_IS_PAIR && !IN_IS_HALF)
#if MOMENTS_IN_VECTORS

DECLARE_VECTOR(values_t, in_t, 16);
DECLARE_VECTOR(reals_t, real_t, 16);

// Of a full batch, around its first item, as if nothing were skipped.
INLINE moments_t moments_in_vectors(item_t items[ROWS][PACK]) {
    const real_t centre = items[0][0];
    reals_t offsets = 0, squares = 0;
    keys_t low = MAX_KEY(IN), high = 0;
    FOR_EACH_HELD_VECTOR(v) {
        const reals_t offset = CONVERT_VECTOR(((const values_t *)items)[v], reals_t) - centre;
        const keys_t keys = to_keys(((const keys_t *)items)[v]);
        offsets += offset;
        squares += offset * offset;
        low = LESSER(low, keys);
        high = GREATER(high, keys);
    }
    FOLD_LANES(offsets, PLUS);
    FOLD_LANES(squares, PLUS);
    const real_t drift = offsets.s0 / HELD;
    const moments_t moments = {HELD, centre + drift, squares.s0 / HELD - drift * drift,
                               fold_range(low, high)};
    return moments;
}

#endif

INLINE total_t absorb_batch(total_t total, item_t items[ROWS][PACK], batch_t batch, PARAMS) {
#if MOMENTS_IN_VECTORS
    if (batch.full) {
        const moments_t of_all = moments_in_vectors(items);
        if (!SKIP_NAN || !holds_nan(of_all.range)) return merge_moments(total, of_all);
    }
#endif
    moments_t moments = empty_moments();
    uint count = 0;
    FOR_EACH_COUNTED(items, batch, row, k) {
        const key_t key = TO_KEY(IN, items[row][k]);
        moments.range.min = LESSER(moments.range.min, key);
        moments.range.max = GREATER(moments.range.max, key);
        count++;
    }
    if (count == 0) return total;
    moments.count = count;
    moments.mean = to_wide(FROM_KEY(IN, moments.range.min));
    centre_on_items(&moments, items, batch, count);
    // A wild centre costs five bits, which a float cannot spare.
    if (!HAS_FP64) centre_on_items(&moments, items, batch, count);
    if (MEAN_CAN_OVERFLOW && !isfinite(wide_high(moments.mean))) {
        // Divides before it adds, so that nothing overflows.
        moments.mean = wide_from(0);
        FOR_EACH_COUNTED(items, batch, row, k) {
            const real_t share = wide_high(to_wide(items[row][k])) / count;
            moments.mean = wide_add(moments.mean, wide_from(share));
        }
    }
    return merge_moments(total, moments);
}

INLINE out_t result_of(total_t total, ulong len, uint plane, PARAMS) {
    // NaNs sort outside all numbers, and infinities next, so only the ends need a look.
    const real_t lowest = FROM_IN(FROM_KEY(IN, total.range.min));
    const real_t highest = FROM_IN(FROM_KEY(IN, total.range.max));
    const bool is_finite = isfinite(lowest) && isfinite(highest);
    const bool is_constant = total.range.min == total.range.max;
    if (plane == GIVES_VARIANCE) {
        const real_t mean =
            !is_finite ? lowest + highest : is_constant ? lowest : wide_high(total.mean);
        return TO_OUT((acc_t)(total.count == 0 ? NAN : mean));
    }
    const ulong ddof = wanted_ddof(params);
    // Squares that overflowed may have cancelled to NaN.
    real_t variance = is_constant ? 0 : fabs(wide_high(total.variance));
    variance = isnan(variance) ? INFINITY : variance;
    if (ddof > 0) variance *= (real_t)total.count / (real_t)(total.count - ddof);
    if (!is_finite || total.count <= ddof) variance = NAN;
    return TO_OUT((acc_t)(TAKES_ROOT ? sqrt(variance) : variance));
}

#include "lib/group_fold.cl"
