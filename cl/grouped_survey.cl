// Checking offsets, and dividing their segments: into classes by length, or into pieces.
#pragma constant LENGTH_CLASSES 16
// The most elements in class 0. Each next class has four times as many.
#pragma constant SHORTEST_CLASS 16
#include "lib/cohort.cl"

// All start as 0, and only rise. Lengths stop at UINT_MAX.
typedef struct {
    uint not_first_bad, not_shortest, longest;
    uint classes[LENGTH_CLASSES];
} tally_t;

#define TALLY_WORDS (sizeof(tally_t) / sizeof(uint))
#define MAXIMA_WORDS (TALLY_WORDS - LENGTH_CLASSES)

typedef struct {
    ulong first, end;
    tally_t tally;
} survey_t;

INLINE uint class_of(uint len) {
    return (33 - clz((max(len, 1u) - 1) / SHORTEST_CLASS)) / 2;
}

INLINE uint length_of(cohort_t cohort, ulong segment) {
    return min(offset_of(cohort, segment + 1) - offset_of(cohort, segment), (ulong)UINT_MAX);
}

#if GROUP > 1
#define ADD_LOCAL atomic_add
#define MAX_LOCAL atomic_max
#else
#define ADD_LOCAL(cell, value) (*(cell) += (value))
#define MAX_LOCAL(cell, value) (*(cell) = max(*(cell), value))
#endif

// No offset may be above `limit`.
KERNEL void segments_survey(COHORT_ARGS, ulong limit, global survey_t *survey PARAM_ARGS) {
    const cohort_t cohort = COHORT;
    local union { uint words[TALLY_WORDS]; tally_t tally; } shared;
    for (uint word = LOCAL_ID; word < TALLY_WORDS; word += GROUP) shared.words[word] = 0;
    SYNC_GROUP();
    uint not_first_bad = 0, not_shortest = 0, longest_own = 0;
    FOR_EACH_INDEX(at, count + 1) {
        const ulong offset = offset_of(cohort, at), before = offset_of(cohort, max(at, 1ul) - 1);
        if (offset > limit || offset < before) not_first_bad = max(not_first_bad, ~(uint)at);
        if (at == 0) survey->first = offset;
        if (at == count) survey->end = offset;
        if (at == 0) continue;
        const uint len = length_of(cohort, at - 1);
        not_shortest = max(not_shortest, ~len);
        longest_own = max(longest_own, len);
        if (len > SHORTEST_CLASS) ADD_LOCAL(shared.tally.classes + class_of(len), 1u);
    }
    if (not_first_bad) MAX_LOCAL(&shared.tally.not_first_bad, not_first_bad);
    MAX_LOCAL(&shared.tally.not_shortest, not_shortest);
    MAX_LOCAL(&shared.tally.longest, longest_own);
    SYNC_GROUP();
    for (uint word = LOCAL_ID; word < TALLY_WORDS; word += GROUP) {
        global uint *cell = (global uint *)((global uchar *)survey + 2 * sizeof(ulong)) + word;
        if (shared.words[word] == 0) continue;
        if (word < MAXIMA_WORDS) GLOBAL_UPDATE(max, cell, shared.words[word]);
        else GLOBAL_UPDATE(add, cell, shared.words[word]);
    }
}

// Lists the segments that are longer than `longest`, by class and otherwise in any order. `next`
// starts as where each class does.
KERNEL void segments_list(COHORT_ARGS, global uint *next, global uint *listed PARAM_ARGS) {
    const cohort_t cohort = COHORT;
    FOR_EACH_INDEX(segment, count) {
        const uint len = length_of(cohort, segment);
        if (len > longest) listed[GLOBAL_UPDATE(add, next + class_of(len), 1)] = segment;
    }
}

// Writes the segment and the offset at which each of `room` pieces ends. A piece takes segments
// while it has at most `longest` elements, but at least one. The last pieces may be empty.
KERNEL void segments_cut(COHORT_ARGS, ulong room, global ulong2 *ends PARAM_ARGS) {
    const cohort_t cohort = COHORT;
    ulong end = 0;
    for (ulong piece = 0; piece < (LOCAL_ID == 0 ? room : 0); piece++) {
        const ulong limit = offset_of(cohort, end) + longest;
        end = min(end + 1, count);
        for (ulong high = count; end < high;) {
            const ulong middle = (end + high + 1) / 2;
            if (offset_of(cohort, middle) <= limit) end = middle;
            else high = middle - 1;
        }
        ends[piece] = (ulong2)(end, offset_of(cohort, end));
    }
}
