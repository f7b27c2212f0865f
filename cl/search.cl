// Search: binary searches. Each work-item runs several in step, so that their loads overlap.
//
// The elements that a search meets first lie far apart, each in a cache line of its own. Many
// searches read them from a guide instead. Its level n has every 2^(n * level_bits)-th element, so
// that `level_bits` steps in a row stay within one line.
#include "lib/index.cl"
#include "lib/order.cl"
#include "lib/stretch.cl"

#define SEARCHES (ROWS * PACK)
#define FOR_EACH_SEARCH(k) UNROLL for (uint k = 0; k < SEARCHES; k++)

#define TABLE_ARGS global const in_t *sorted, ulong sorted_offset, ulong sorted_len, \
                   global in_t *guide, uint levels, uint level_bits
#define SEARCH_ARGS TABLE_ARGS, global const in_t *values, ulong values_offset, ulong len, \
                    global uint *out, ulong out_offset, uint wide_out PARAM_ARGS

// Each level takes whole lines, and level 1 comes first.
INLINE index_t level_start(index_t sorted_len, uint level, uint level_bits) {
    index_t lines = 0;
    for (uint below = 1; below < level; below++)
        lines += (sorted_len >> below * level_bits >> level_bits) + 1;
    return lines << level_bits;
}

KERNEL void search_make_guide(TABLE_ARGS PARAM_ARGS) {
    FOR_EACH_INDEX(at, sorted_len >> level_bits) {
        ulong count = (at + 1) << level_bits;
        const in_t element = sorted[sorted_offset + count - 1];
        for (uint level = 1; level <= levels && !(count & ((1u << level_bits) - 1)); level++) {
            count >>= level_bits;
            guide[level_start(sorted_len, level, level_bits) + count - 1] = element;
        }
    }
}

INLINE bool is_before_bound(in_t element, in_t value, bool upper, PARAMS) {
    return upper ? !precedes(value, element, params) : precedes(element, value, params);
}

// Finds each bound among `elements`, given that it lies in low..=low + width. The number of steps
// depends on the lengths alone, so unsorted input does no harm.
INLINE void narrow_down(index_t low[SEARCHES], const in_t value[SEARCHES], index_t width,
                        global const in_t *elements, index_t len, bool upper, PARAMS) {
    // The last line may be a short one, so its searches start earlier.
    FOR_EACH_SEARCH(k) low[k] = min(low[k], len - width);
    for (; width > 0; width /= 2) {
        FOR_EACH_SEARCH(k) {
            const in_t middle = elements[low[k] + width / 2];
            low[k] += is_before_bound(middle, value[k], upper, params) ? width - width / 2 : 0;
        }
    }
}

INLINE void search(TABLE_ARGS, global const in_t *values, ulong len, global uint *out,
                   ulong out_offset, bool wide_out, bool upper, PARAMS) {
    const ulong first = get_group_id(0) * (ulong)TILE + LOCAL_ID;
    in_t value[SEARCHES];
    index_t low[SEARCHES];
    FOR_EACH_SEARCH(k) {
        value[k] = values[min(first + k * GROUP, len - 1)];
        low[k] = 0;
    }
    for (int level = levels; level >= 0; level--) {
        global const in_t *elements =
            level ? guide + level_start(sorted_len, level, level_bits) : sorted + sorted_offset;
        const index_t level_len = (index_t)sorted_len >> level * level_bits;
        const index_t width = level == levels ? level_len : (1u << level_bits) - 1;
        FOR_EACH_SEARCH(k) low[k] <<= level_bits;
        narrow_down(low, value, width, elements, level_len, upper, params);
    }
    FOR_EACH_SEARCH(k) {
        const ulong index = first + k * GROUP;
        if (index < len) store_index(out, wide_out, out_offset + index, low[k]);
    }
}

KERNEL void search_lower_bounds(SEARCH_ARGS) {
    BIND_PARAMS;
    search(sorted, sorted_offset, sorted_len, guide, levels, level_bits, values + values_offset,
           len, out, out_offset, wide_out, false, params);
}

KERNEL void search_upper_bounds(SEARCH_ARGS) {
    BIND_PARAMS;
    search(sorted, sorted_offset, sorted_len, guide, levels, level_bits, values + values_offset,
           len, out, out_offset, wide_out, true, params);
}
