// The k best of each group: by sorting for a large k, in one work-item's registers for a tiny
// group, and otherwise by counting.
#pragma switch BEST_BY_SORTING
#pragma switch BEST_OF_TINY
#include "lib/batch_keys.cl"
#include "lib/cohort.cl"

// The best element has the highest score. `flip` is all ones if that is the smallest.
#define ORDER(flip) ((order_t){true, flip, SKIP_NAN ? 0 : ~(flip)})
INLINE key_t score_of(in_t element, key_t flip) { return key_in(ORDER(flip), element); }

typedef struct {
    global const in_t *in;
    global const ulong *starts;  // of each group's results; null if each has k
    uint k;
    global in_t *values;
    global uint *places;
} results_t;

#define RESULTS_ARGS                                                              \
    global const ulong *starts, uint k, global in_t *values, ulong values_offset, \
        global uint *places, ulong places_offset
#define RESULTS \
    ((results_t){in + in_offset, starts, k, values + values_offset, places + places_offset})

INLINE ulong start_of(results_t results, group_t group) {
    return results.starts ? results.starts[group.number] : group.number * results.k;
}

INLINE void write_result(results_t results, group_t group, uint rank, uint place) {
    const ulong start = start_of(results, group);
    results.values[start + rank] = results.in[group.first + place];
    results.places[start + rank] = place;
}

#if BEST_BY_SORTING

// Moves `group` on to the one that holds `index`.
INLINE void find_group(group_t *group, cohort_t cohort, ulong index) {
    if (index - group->first < group->len) return;
    ulong low = cohort.offsets ? group->number : index / cohort.step;
    for (ulong high = cohort.offsets ? cohort.count - 1 : low; low < high;) {
        const ulong middle = (low + high) / 2;
        if (offset_of(cohort, middle + 1) <= index) low = middle + 1;
        else high = middle;
    }
    *group = member_of(cohort, low);
}

// The groups cover the `len` elements from `first` on. The best element gets the lowest key.
KERNEL void best_to_keys(INPUT_ARGS, COHORT_ARGS, ulong first, ulong len, ulong flip,
                         global key_t *keys, global uint *places, ulong places_offset PARAM_ARGS) {
    group_t group = {0, 0, 0, false};
    FOR_EACH_INDEX(at, len) {
        const ulong index = first + at;
        find_group(&group, COHORT, index);
        keys[index] = ~score_of(in[in_offset + index], flip);
        places[places_offset + index] = index - group.first;
    }
}

KERNEL void best_of_sorted(INPUT_ARGS, COHORT_ARGS, ulong first, ulong len,
                           global const uint *sorted, RESULTS_ARGS PARAM_ARGS) {
    group_t group = {0, 0, 0, false};
    FOR_EACH_INDEX(at, len) {
        const ulong index = first + at;
        find_group(&group, COHORT, index);
        const uint rank = index - group.first;
        if (rank < k) write_result(RESULTS, group, rank, sorted[index]);
    }
}

#elif BEST_OF_TINY

// Each result's rank is the number of elements that beat it. The results of groups with a stride
// have that stride too.
INLINE void rank_tiny(results_t results, group_t group, ulong stride, key_t flip, const uint size) {
    in_t elements[LONGEST_TINY_GROUP];
    key_t scores[LONGEST_TINY_GROUP];
    FOR_EACH_TINY(own, size) {
        elements[own] = results.in[group.first + min(own, group.len - 1) * stride];
        scores[own] = own < group.len ? score_of(elements[own], flip) : 0;
    }
    const ulong start = stride > 1 ? group.number : start_of(results, group);
    FOR_EACH_TINY(own, size) {
        uint rank = 0;
        FOR_EACH_TINY(other, size)
            rank += other < own ? scores[other] >= scores[own] : scores[other] > scores[own];
        if (own >= group.len || rank >= results.k) continue;
        results.values[start + rank * stride] = elements[own];
        results.places[start + rank * stride] = own;
    }
}

KERNEL void best_of_tiny(INPUT_ARGS, COHORT_ARGS, ulong flip, RESULTS_ARGS PARAM_ARGS) {
    WITH_TINY_SIZE(size, longest, FOR_EACH_INDEX(member, count) {
        const group_t group = member_of(COHORT, member);
        if (group.len > 0) rank_tiny(RESULTS, group, stride, flip, size);
    })
}

#else
#include "lib/best_by_counting.cl"
#endif
