// The order of a plan that compares. The host defines is_less, and DESCENDING if it is reversed.
#include "lib/shape.cl"

// Whether `a` must come before `b`. It may be no order at all, and must see only real elements.
INLINE bool precedes(in_t a, in_t b, PARAMS) {
#if DESCENDING
    return is_less(b, a, params);
#else
    return is_less(a, b, params);
#endif
}
