// Search: binary searches. Each work-item runs several in step, so that their loads overlap.
#include "lib/index.cl"
#include "lib/order.cl"

#define SEARCHES (ROWS * PACK)
#define FOR_EACH_SEARCH(k) UNROLL for (uint k = 0; k < SEARCHES; k++)

#define SEARCH_ARGS global const in_t *sorted, ulong sorted_offset, ulong sorted_len,          \
                    global const in_t *values, ulong values_offset, ulong len,                 \
                    global uint *out, ulong out_offset, uint wide_out PARAM_ARGS

INLINE bool is_before_bound(in_t element, in_t value, bool upper, PARAMS) {
    return upper ? !precedes(value, element, params) : precedes(element, value, params);
}

// The number of steps depends on the length alone, so unsorted input does no harm.
INLINE void search(global const in_t *sorted, ulong sorted_len, global const in_t *values,
                   ulong len, global uint *out, ulong out_offset, bool wide_out, bool upper,
                   PARAMS) {
    const ulong first = get_group_id(0) * (ulong)TILE + LOCAL_ID;
    in_t value[SEARCHES];
    ulong low[SEARCHES];
    FOR_EACH_SEARCH(k) {
        value[k] = values[min(first + k * GROUP, len - 1)];
        low[k] = 0;
    }
    // The bound lies in low..=low + width.
    for (ulong width = sorted_len; width > 0; width /= 2) {
        FOR_EACH_SEARCH(k) {
            const in_t middle = sorted[low[k] + width / 2];
            const bool before = is_before_bound(middle, value[k], upper, params);
            low[k] += before ? width - width / 2 : 0;
        }
    }
    FOR_EACH_SEARCH(k) {
        const ulong index = first + k * GROUP;
        if (index < len) store_index(out, wide_out, out_offset + index, low[k]);
    }
}

KERNEL void search_lower_bounds(SEARCH_ARGS) {
    BIND_PARAMS;
    search(sorted + sorted_offset, sorted_len, values + values_offset, len, out, out_offset,
           wide_out, false, params);
}

KERNEL void search_upper_bounds(SEARCH_ARGS) {
    BIND_PARAMS;
    search(sorted + sorted_offset, sorted_len, values + values_offset, len, out, out_offset,
           wide_out, true, params);
}
