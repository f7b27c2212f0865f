// A quantile of each group, by one of three routes whose time does not depend on ties.
//
// A tiny group is sorted by one work-item. A team holds a longer one, and finds its key bit by bit.
// Work-groups share one that is longer still, and find its key byte by byte.
#pragma switch TINY_GROUPS
#pragma switch HELD_GROUPS
#pragma constant SEARCH_BYTES 2080
#include "lib/cohort.cl"
#include "lib/group_quantile.cl"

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

// The search for a group's two ranks. It starts as zeros.
typedef struct {
    ulong prefixes[2];  // the digits found so far
    uint below[2];      // the keys below those
    uint nans, unused;
    uint bins[2][DIGITS];  // while the prefixes are equal, only the first is counted
} search_t;
CHECK_SIZE(search_t, SEARCH_BYTES);

INLINE uint count_batch(local uint bins[2][COPIES * DIGITS], input_t input, batch_t batch,
                        ulong2 prefixes, uint shift, PARAMS) {
    in_t elements[ROWS][PACK];
    key_t keys[ROWS][PACK];
    uint nans = 0;
    load_batch(elements, input, batch, params);
    find_keys(keys, elements, batch, ORDER);
    if (IS_FLOAT(IN) && IS_FIRST_PASS && highest_key(keys, batch) == LAST_KEY)
        FOR_EACH_HELD(batch, row, k) nans += keys[row][k] == LAST_KEY;
    count_digits(bins[0], keys, batch, prefixes.x, shift);
    if (prefixes.y != prefixes.x) count_digits(bins[1], keys, batch, prefixes.y, shift);
    return nans;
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
    FOR_EACH_BIN(side, digit) FOR_EACH_COPY(copy) bins[side][copy + digit] = 0;
    SYNC_GROUP();
    const ulong end = min((part + 1) * part_len, (ulong)group.len);
    uint nans = 0;
    for (ulong place = part * part_len + LOCAL_ID * PACK; place < end; place += TILE) {
        batch_t batch = batch_at(group.first, 1, place, end, GROUP * PACK);
        SPECIALISE(batch, nans += count_batch(bins, INPUT, batch, prefixes, shift, params))
    }
    if (nans) GLOBAL_UPDATE(add, &search->nans, nans);
    SYNC_GROUP();
    FOR_EACH_BIN(side, digit) {
        const uint counted = count_of(bins[side], digit);
        if (counted) GLOBAL_UPDATE(add, search->bins[side] + digit, counted);
    }
}

// One work-group takes each group. After the last digit, it writes the result.
KERNEL void quantile_choose_digits(QUANTILE_ARGS, global search_t *searches,
                                   uint shift PARAM_ARGS) {
    local uint bins[2][DIGITS];
    const group_t group = member_of(COHORT, get_group_id(0));
    global search_t *search = searches + get_group_id(0);
    FOR_EACH_BIN(side, digit) {
        bins[side][digit] = search->bins[side][digit];
        search->bins[side][digit] = 0;
    }
    SYNC_GROUP();
    if (LOCAL_ID > 0 || !group.exists) return;
    const ranks_t ranks = ranks_for(query, group.len, search->nans);
    const bool have_parted = search->prefixes[0] != search->prefixes[1];
    for (uint side = 0; side < 2; side++) {
        const uint rank = side ? ranks.high : ranks.low;
        uint below = search->below[side], through = below, chosen = 0;
        _Pragma("unroll 16") for (uint digit = 0; digit < DIGITS; digit++) {
            through += bins[side && have_parted][digit];
            below = through <= rank ? through : below;
            chosen += through <= rank;
        }
        search->below[side] = below;
        search->prefixes[side] |= (ulong)(chosen % DIGITS) << shift;
    }
    if (shift == 0)
        out[out_offset + group.number] =
            quantile_between(search->prefixes[0], search->prefixes[1], ranks);
}

#endif
