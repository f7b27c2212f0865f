// The k best of each group: in one work-item's registers for a tiny group, by counting for a small
// k, and otherwise by digits and a sort. `argsort` makes its keys here too.
#pragma switch FOR_EACH_RESULT  // the steps before and after a sort
#pragma switch BEST_OF_TINY
#pragma switch BEST_BY_DIGITS
#include "lib/batch_keys.cl"
#include "lib/cohort.cl"

// The best element has the highest score. `flip` is all ones if that is the smallest.
#define ORDER(flip) ((order_t){true, flip, SKIP_NAN ? 0 : ~(flip)})
INLINE key_t score_of(in_t element, key_t flip) { return key_in(ORDER(flip), element); }

typedef struct {
    global const in_t *in;
    global const ulong *starts;  // of each group's results, and their end; null if each has k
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

#if FOR_EACH_RESULT

// The best element has the lowest key.
INLINE key_t sort_key(in_t element, key_t flip) { return ~score_of(element, flip); }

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

// The groups cover the `len` elements from `first` on, and the outputs start there.
KERNEL void best_to_keys(INPUT_ARGS, COHORT_ARGS, ulong flip, ulong len, ulong first,
                         global key_t *keys, global uint *places, ulong places_offset PARAM_ARGS) {
    group_t group = {0, 0, 0, false};
    FOR_EACH_INDEX(at, len) {
        find_group(&group, COHORT, first + at);
        keys[at] = sort_key(in[in_offset + first + at], flip);
        places[places_offset + at] = first + at - group.first;
    }
}

// The index in the input of the result `at`. `own` moves on to its group's results.
INLINE ulong source_of(results_t results, cohort_t cohort, group_t *own, ulong at) {
    const uint k = results.k;
    find_group(own, (cohort_t){(global const uint *)results.starts, true, 0, cohort.count, k, k, 1},
               at);
    return member_of(cohort, own->number).first + results.places[at];
}

// Gives each of `len` results the element at its place, or that element's key.
KERNEL void best_at_places(INPUT_ARGS, COHORT_ARGS, ulong flip, ulong len, uint as_keys,
                           RESULTS_ARGS PARAM_ARGS) {
    group_t own = {0, 0, 0, false};
    FOR_EACH_INDEX(at, len) {
        const in_t element = in[in_offset + source_of(RESULTS, COHORT, &own, at)];
        if (as_keys) ((global key_t *)values)[values_offset + at] = sort_key(element, flip);
        else values[values_offset + at] = element;
    }
}

// Replaces each result's place by what `names` has for its element.
KERNEL void best_rename(INPUT_ARGS, COHORT_ARGS, ulong flip, ulong len, global const uint *names,
                        ulong names_offset, RESULTS_ARGS PARAM_ARGS) {
    group_t own = {0, 0, 0, false};
    FOR_EACH_INDEX(at, len)
        places[places_offset + at] = names[names_offset + source_of(RESULTS, COHORT, &own, at)];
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

#elif BEST_BY_DIGITS
#include "lib/best_by_digits.cl"
#else
#include "lib/best_by_counting.cl"
#endif
