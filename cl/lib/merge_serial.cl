// Merging by a work-group of one, straight from and to global memory.
#include "lib/runs.cl"

// Works inwards from both ends: two chains of comparisons that a CPU overlaps, with no branches.
INLINE void merge_two(run_t a, run_t b, run_t out, PARAMS) {
    while (a.len > 0 && b.len > 0) {
        const ulong steps = min(a.len, b.len), last = a.len + b.len - 1;
        ulong a_first = 0, b_first = 0, a_end = a.len, b_end = b.len;
        for (ulong i = 0; i < steps; i++) {
            bool first_is_b = precedes(b.keys[b_first], a.keys[a_first], params);
            bool last_is_a = precedes(b.keys[b_end - 1], a.keys[a_end - 1], params);
            copy_element(first_is_b ? b : a, first_is_b ? b_first : a_first, out, i);
            copy_element(last_is_a ? a : b, (last_is_a ? a_end : b_end) - 1, out, last - i);
            a_first += !first_is_b;
            b_first += first_is_b;
            a_end -= last_is_a;
            b_end -= !last_is_a;
        }
        // Both ends took the same element, so there is no order to keep.
        if (a_first > a_end || b_first > b_end) break;
        a = part_of(a, a_first, a_end - a_first);
        b = part_of(b, b_first, b_end - b_first);
        out = part_of(out, steps, a.len + b.len);
    }
    copy_run(a, out, 0);
    copy_run(b, out, a.len);
}

// Sorts `data`, with `spare` as room, and leaves the result in either.
INLINE void sort_alone(run_t data, run_t spare, bool to_spare, PARAMS) {
    run_t from = data, to = spare;
    bool in_spare = false;
    for (ulong width = 1; width < data.len; width *= 2) {
        for (ulong first = 0; first < data.len; first += 2 * width) {
            merge_two(part_of(from, first, width), part_of(from, first + width, width),
                      part_of(to, first, 2 * width), params);
        }
        in_spare = !in_spare;
        from = in_spare ? spare : data;
        to = in_spare ? data : spare;
    }
    if (in_spare != to_spare) copy_run(from, to, 0);
}
