// Putting what precedes a part of a scan in front of the part's own running totals.
//
// A MONOTONE scan is a float sum that never falls on non-negative data, and that a zero never
// changes. Rounding would break both where two parts meet, since the last total of one and the
// start of the next are sums along different trees. So each level of the scan first fixes the
// boundaries between its parts, in a way that keeps both rules, and then holds each part to them.
#include "lib/op.cl"

typedef struct {
    acc_t before;
#if MONOTONE
    acc_t total;    // the part's own
    acc_t through;  // what precedes the next part
#endif
} span_t;

INLINE span_t span_of(acc_t before, acc_t total, acc_t through) {
#if MONOTONE
    span_t span = {before, total, through};
#else
    span_t span = {before};
#endif
    return span;
}

// For a part that no other follows.
INLINE span_t open_span(acc_t before) { return span_of(before, op_identity(), before); }

// Whether `sum` stands to `through` otherwise than `own` does to `total`. It works lane by lane.
#define STRAYS(own, sum, span) \
    (((own <= span.total) & (sum > span.through)) | ((own >= span.total) & (sum < span.through)))

// The result for a running total `own` within the part.
INLINE acc_t place(span_t span, acc_t own, PARAMS) {
    const acc_t sum = op_combine(span.before, own, params);
#if MONOTONE
    return STRAYS(own, sum, span) ? span.through : sum;
#else
    return sum;
#endif
}

// The span of a part that has `inner` within a part that has `outer`.
INLINE span_t nest(span_t outer, span_t inner, PARAMS) {
    inner.before = place(outer, inner.before, params);
#if MONOTONE
    inner.through = place(outer, inner.through, params);
#endif
    return inner;
}
