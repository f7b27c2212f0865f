// A quantile of each group, by one of three routes whose time does not depend on ties.
//
// A tiny group is sorted by one work-item. A team holds a longer one, and finds its key bit by bit.
// Work-groups share one that is longer still, and find its key byte by byte, until so few keys are
// left that a list of them ends the search.
#pragma switch TINY_GROUPS
#pragma switch HELD_GROUPS
#pragma constant SEARCH_BYTES 2088
#include "lib/cohort.cl"
#include "lib/group_quantile.cl"
#include "lib/warp.cl"

#define QUANTILE_ARGS INPUT_ARGS, COHORT_ARGS, query_t query, global out_t *out, ulong out_offset

#if TINY_GROUPS

// By Batcher's odd-even merges.
INLINE void sort_tiny(key_t keys[LONGEST_TINY_GROUP], const uint size) {
    _Pragma("unroll") for (uint run = 1; run < LONGEST_TINY_GROUP; run *= 2) {
        _Pragma("unroll") for (uint step = 1; step < LONGEST_TINY_GROUP; step *= 2) {
            const uint apart = run / step;
            FOR_EACH_TINY(k, size) {
                const uint other = (k + apart) % size;
                if (run >= size || other <= k || (k ^ other) >= 2 * run) continue;
                if (step > 1 && !(k & apart)) continue;
                const key_t a = keys[k], b = keys[other];
                keys[k] = LESSER(a, b);
                keys[other] = GREATER(a, b);
            }
        }
    }
}

// `usual` are the ranks in a group of `usual_len` with no NaN.
INLINE out_t quantile_in(global const in_t *elements, uint len, ulong stride, const uint size,
                         query_t query, ranks_t usual, uint usual_len) {
    key_t keys[LONGEST_TINY_GROUP], low = 0, high = 0;
    uint nans = 0;
    FOR_EACH_TINY(k, size) {
        keys[k] = k < len ? key_of(elements[k * stride]) : LAST_KEY;
        nans += IS_FLOAT(IN) && k < len && keys[k] == LAST_KEY;
    }
    sort_tiny(keys, size);
    ranks_t ranks = usual;
    if (nans > 0 || len != usual_len) ranks = ranks_for(query, len, nans);
    FOR_EACH_TINY(k, size) {
        low = k == ranks.low ? keys[k] : low;
        high = k == ranks.high ? keys[k] : high;
    }
    return quantile_between(low, high, ranks);
}

KERNEL void quantile_of_tiny(QUANTILE_ARGS PARAM_ARGS) {
    const ranks_t usual = ranks_for(query, longest, 0);
    WITH_TINY_SIZE(size, longest, FOR_EACH_INDEX(member, count) {
        const group_t group = member_of(COHORT, member);
        if (!group.exists) continue;
        out[out_offset + group.number] = quantile_in(in + (in_offset + group.first), group.len,
                                                     stride, size, query, usual, longest);
    })
}

#elif HELD_GROUPS
#include "lib/held_quantile.cl"
#else

#include "lib/digit_counts.cl"

#define IS_FIRST_PASS (shift == 8 * sizeof(key_t) - 8)

enum { COUNTING, LISTING, DONE };

// Ranking a list takes each work-item the square of its length over GROUP.
#define LONGEST_LIST LESSER((uint)(2 * DIGITS * 4 / sizeof(key_t)), LESSER(96u + 32 * GROUP, 512u))

typedef union {
    uint bins[2][DIGITS];  // while the prefixes are equal, only the first is counted
    key_t list[2 * DIGITS * 4 / sizeof(key_t)];
} findings_t;

// The search for a group's two ranks. It starts as zeros.
typedef struct {
    ulong prefixes[2];  // the digits found so far
    uint below[2];      // the keys below those
    uint nans, stage, listed, unused;
    findings_t findings;
} search_t;
CHECK_SIZE(search_t, SEARCH_BYTES);

// Lists the keys that have either prefix. No others lie between those.
INLINE void list_keys(global search_t *search, key_t keys[ROWS][PACK], batch_t batch,
                      ulong2 prefixes, uint shift) {
    const key_t low = prefixes.x, width = prefixes.y - low + ((ulong)DIGITS << shift) - 1;
    uint matches = 0;
    FOR_EACH_HELD(batch, row, k) matches += (key_t)(keys[row][k] - low) <= width;
    if (matches == 0) return;
    uint slot = GLOBAL_UPDATE(add, &search->listed, matches);
    FOR_EACH_HELD(batch, row, k) {
        // After a failed command, the counts may be anything.
        if ((key_t)(keys[row][k] - low) <= width && slot < LONGEST_LIST)
            search->findings.list[slot++] = keys[row][k];
    }
}

#define FOR_EACH_BIN(side, digit)            \
    for (uint side = 0; side < 2; side++)    \
        for (uint digit = LOCAL_ID; digit < DIGITS; digit += GROUP)

KERNEL void quantile_count_digits(INPUT_ARGS, COHORT_ARGS, global search_t *searches, uint shift,
                                  uint parts, ulong part_len PARAM_ARGS) {
    BIND_PARAMS;
    local uint bins[2][COPIES * DIGITS];
    const uint member = (uint)get_group_id(0) / parts, part = (uint)get_group_id(0) % parts;
    const group_t group = member_of(COHORT, member);
    global search_t *search = searches + member;
    const ulong2 prefixes = (ulong2)(search->prefixes[0], search->prefixes[1]);
    const uint stage = search->stage;
    for (uint bin = LOCAL_ID; bin < COPIES * DIGITS; bin += GROUP) bins[0][bin] = bins[1][bin] = 0;
    SYNC_GROUP();
    const ulong end = stage == DONE ? 0 : min((part + 1) * part_len, (ulong)group.len);
    uint nans = 0;
    for (ulong place = part * part_len + LOCAL_ID * PACK; place < end; place += TILE) {
        batch_t batch = batch_at(group.first, 1, place, end, GROUP * PACK);
        key_t keys[ROWS][PACK];
        SPECIALISE(batch, {
            load_keys(keys, INPUT, batch, ORDER, params);
            if (IS_FLOAT(IN) && IS_FIRST_PASS && highest_key(keys, batch) == LAST_KEY)
                FOR_EACH_HELD(batch, row, k) nans += keys[row][k] == LAST_KEY;
            if (stage == LISTING) {
                list_keys(search, keys, batch, prefixes, shift);
            } else {
                count_digits(bins[0], keys, batch, prefixes.x, shift);
                if (prefixes.y != prefixes.x) count_digits(bins[1], keys, batch, prefixes.y, shift);
            }
        })
    }
    if (nans) GLOBAL_UPDATE(add, &search->nans, nans);
    SYNC_GROUP();
    for (uint side = 0; side < 2; side++) merge_copies(bins[side]);
    FOR_EACH_BIN(side, digit) {
        const uint counted = bins[side][digit];
        if (counted) GLOBAL_UPDATE(add, search->findings.bins[side] + digit, counted);
    }
}

// One work-group takes each group. After the last digit, or a list, it writes the result.
KERNEL void quantile_choose_digits(QUANTILE_ARGS, global search_t *searches,
                                   uint shift PARAM_ARGS) {
    BIND_PARAMS;
    local findings_t findings;
    local carry_t slots[GROUP];
    local choice_t choices[2];
    local key_t found[2];
    const group_t group = member_of(COHORT, get_group_id(0));
    global search_t *search = searches + get_group_id(0);
    const ranks_t ranks = ranks_for(query, group.len, search->nans);
    const uint stage = search->stage, below[2] = {search->below[0], search->below[1]};
    const uint listed = stage == LISTING ? LESSER(search->listed, LONGEST_LIST) : 0;
    const bool have_parted = search->prefixes[0] != search->prefixes[1];
    FOR_EACH_BIN(side, digit) {
        findings.bins[side][digit] = search->findings.bins[side][digit];
        search->findings.bins[side][digit] = 0;
    }
    for (uint side = LOCAL_ID; side < 2; side += GROUP) {
        choices[side] = (choice_t){0, 0, 0};
        found[side] = 0;
    }
    SYNC_GROUP_AND_GLOBAL();
    for (uint side = 0; side < (stage == COUNTING ? 2 : 0); side++) {
        const uint rank = side ? ranks.high - below[1] : ranks.low - below[0];
        choose_digit(choices + side, findings.bins[side && have_parted], rank, slots, params);
    }
    for (uint slot = LOCAL_ID; slot < listed; slot += GROUP) {
        const key_t key = findings.list[slot];
        uint rank = below[0];
        for (uint other = 0; other < listed; other++)
            rank += other < slot ? findings.list[other] <= key : findings.list[other] < key;
        if (rank == ranks.low) found[0] = key;
        if (rank == ranks.high) found[1] = key;
    }
    SYNC_GROUP();
    if (LOCAL_ID > 0 || !group.exists || stage == DONE) return;
    if (stage == COUNTING) {
        for (uint side = 0; side < 2; side++) {
            search->below[side] = below[side] + choices[side].below;
            found[side] = search->prefixes[side] |= (ulong)choices[side].digit << shift;
        }
        if (search->below[1] + choices[1].count - search->below[0] <= LONGEST_LIST)
            search->stage = LISTING;
        if (shift > 0) return;
    }
    search->stage = DONE;
    out[out_offset + group.number] = quantile_between(found[0], found[1], ranks);
}

#endif
