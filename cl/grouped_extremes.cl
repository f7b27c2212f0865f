// The minimum or maximum, or its place, as an operator for lib/group_fold.cl.
#pragma switch FINDS_MINIMUM
#pragma switch FINDS_PLACE
#include "lib/batch_keys.cl"

#define PLANES 1
#define FLIP (FINDS_MINIMUM ? MAX_KEY(IN) : 0)
// The best element has the highest key. Among floats, 0 stands for none and decodes to a NaN.
#define ORDER ((order_t){FINDS_PLACE, FLIP, SKIP_NAN ? 0 : MAX_KEY(IN)})

typedef key_t item_t;
INLINE item_t item_of(in_t element, ulong index, PARAMS) { return key_in(ORDER, element); }

#if FINDS_PLACE

// In a row or column, a batch knows its place. Elsewhere, places count from the start of a total.
#define COMMUTATIVE (!BY_SEGMENTS && !BY_WINDOWS)
#define NOWHERE UINT_MAX

typedef struct {
    key_t key;
    uint place;
#if !COMMUTATIVE
    uint len;
#endif
} total_t;

INLINE total_t make_total(item_t key, uint place, uint len) {
    // With its padding, which Oclgrind would call uninitialised.
    union { uchar bytes[sizeof(total_t)]; total_t total; } made = {{0}};
    made.total.key = key;
    made.total.place = place;
#if !COMMUTATIVE
    made.total.len = len;
#endif
    return made.total;
}

INLINE total_t empty_total(void) { return make_total(0, NOWHERE, 0); }
INLINE total_t total_of(item_t item, uint place) {
    return make_total(item, COMMUTATIVE ? place : 0, 1);
}

INLINE total_t join_totals(total_t a, total_t b, PARAMS) {
#if !COMMUTATIVE
    b.place = add_sat(b.place, a.len);
    a.len += b.len;
#endif
    const bool takes_b = (b.key > a.key) | ((b.key == a.key) & (b.place < a.place));
    a.key = takes_b ? b.key : a.key;
    a.place = takes_b ? b.place : a.place;
    return a;
}

INLINE total_t absorb_batch(total_t total, in_t elements[ROWS][PACK], batch_t batch, PARAMS) {
    key_t keys[ROWS][PACK];
    find_keys(keys, elements, batch, ORDER);
    const key_t best = highest_key(keys, batch);
    if (COMMUTATIVE && best <= total.key && total.place != NOWHERE) return total;
    const uint first = steps_to_key(keys, batch, best);
    const uint place = COMMUTATIVE ? batch.place + first : first;
    return join_totals(total, make_total(best, place, batch.left), params);
}

INLINE out_t result_of(total_t total, ulong len, uint plane, PARAMS) {
    return IS_FLOAT(IN) && total.key == 0 ? NOWHERE : total.place;
}

#else

#define COMMUTATIVE 1

typedef item_t total_t;
INLINE total_t empty_total(void) { return 0; }
INLINE total_t total_of(item_t item, uint place) { return item; }
INLINE total_t join_totals(total_t a, total_t b, PARAMS) { return GREATER(a, b); }

INLINE total_t absorb_batch(total_t total, in_t elements[ROWS][PACK], batch_t batch, PARAMS) {
    key_t keys[ROWS][PACK];
    find_keys(keys, elements, batch, ORDER);
    return join_totals(total, highest_key(keys, batch), params);
}

INLINE out_t result_of(total_t total, ulong len, uint plane, PARAMS) {
    return FROM_KEY(IN, (item_t)(total ^ FLIP));
}

#endif

#include "lib/group_fold.cl"
