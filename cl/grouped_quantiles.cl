// A quantile of each group, by one of three routes whose time does not depend on ties.
//
// A tiny group is sorted by one work-item. A team holds a longer one, and finds its key bit by bit.
// Work-groups share one that is longer still, and find its key byte by byte.
#pragma switch TINY_GROUPS
#pragma switch HELD_GROUPS
#pragma constant LONGEST_TINY_GROUP 16
#pragma constant SEARCH_BYTES 2080
#include "lib/batch.cl"
#include "lib/cohort.cl"
#include "lib/warp.cl"
#include "lib/group_quantile.cl"

#define QUANTILE_ARGS INPUT_ARGS, COHORT_ARGS, query_t query, global out_t *out, ulong out_offset

#if TINY_GROUPS

#define FOR_EACH_TINY(k) _Pragma("unroll") for (uint k = 0; k < LONGEST_TINY_GROUP; k++)

// By Batcher's odd-even merges.
INLINE void sort_tiny(key_t keys[LONGEST_TINY_GROUP]) {
    _Pragma("unroll") for (uint run = 1; run < LONGEST_TINY_GROUP; run *= 2) {
        _Pragma("unroll") for (uint step = 1; step < LONGEST_TINY_GROUP; step *= 2) {
            const uint apart = run / step;
            FOR_EACH_TINY(k) {
                const uint other = (k + apart) % LONGEST_TINY_GROUP;
                if (other <= k || (k ^ other) >= 2 * run || (step > 1 && !(k & apart))) continue;
                const key_t a = keys[k], b = keys[other];
                keys[k] = LESSER(a, b);
                keys[other] = GREATER(a, b);
            }
        }
    }
}

KERNEL void quantile_of_tiny(QUANTILE_ARGS PARAM_ARGS) {
    FOR_EACH_INDEX(member, count) {
        const group_t group = member_of(COHORT, member);
        if (!group.exists) continue;
        key_t keys[LONGEST_TINY_GROUP], low = 0, high = 0;
        uint nans = 0;
        FOR_EACH_TINY(k) {
            keys[k] = k < group.len ? key_of(in[in_offset + group.first + k * stride]) : LAST_KEY;
            nans += IS_FLOAT(IN) && k < group.len && keys[k] == LAST_KEY;
        }
        sort_tiny(keys);
        const ranks_t ranks = ranks_for(query, group.len, nans);
        FOR_EACH_TINY(k) {
            low = k == ranks.low ? keys[k] : low;
            high = k == ranks.high ? keys[k] : high;
        }
        out[out_offset + group.number] = quantile_between(low, high, ranks);
    }
}

#elif HELD_GROUPS

// A team's sums. Two counters take turns and only ever grow, so that one barrier serves a sum.
typedef struct {
    local uint *counters;
    uint team, turn, previous, before_that;
} adder_t;

// Every work-item must call it.
INLINE uint sum_in_team(adder_t *adder, uint value) {
#if GROUP > 1
#if HAS_SHUFFLE
    UNROLL for (uint step = 1; step < WARP; step *= 2)
        if (step < adder->team) value += word_from_lane(value, LANE_ID ^ step);
    if (adder->team <= WARP) return value;
    if (LANE_ID > 0) value = 0;
#endif
    local uint *counter = adder->counters + adder->turn++ % 2;
    if (value) atomic_add(counter, value);
    SYNC_GROUP();
    const uint now = *counter;
    value = now - adder->before_that;
    adder->before_that = adder->previous;
    adder->previous = now;
#endif
    return value;
}

#if GROUP == 1
#define FOR_EACH_KEY(k, held) for (uint k = 0; k < (held); k++)
#else
#define FOR_EACH_KEY(k, held)                  \
    FOR_EACH_ROW(row) if (row * PACK < (held)) \
        UNROLL for (uint k = row * PACK; k < (row + 1) * PACK; k++)
#endif

INLINE uint count_below(const key_t keys[HELD], uint held, key_t bound) {
#if IN_VECTORS
    DECLARE_VECTOR(keys_t, key_t, 16);
    DECLARE_VECTOR(counts_t, int, 16);
    counts_t below = 0;
    for (uint v = 0; v < held / 16; v++)
        below -= CONVERT_VECTOR(((const keys_t *)keys)[v] < bound, counts_t);
    FOLD_LANES(below, PLUS);
    return below.s0;
#else
    uint below = 0;
    FOR_EACH_KEY(k, held) below += keys[k] < bound;
    return below;
#endif
}

// `team` is a power of two.
KERNEL void quantile_of_held(QUANTILE_ARGS, uint team, uint turns PARAM_ARGS) {
    local uint counters[GROUP][2];
    local key_t successors[GROUP];
    if (GROUP == 1) team = 1;
    const uint teams = GROUP / team, own = LOCAL_ID / team, lane = LOCAL_ID % team;
    adder_t adder = {counters[own], team, 0, 0, 0};
    counters[LOCAL_ID][0] = counters[LOCAL_ID][1] = 0;
    SYNC_GROUP();
    FOR_EACH_TURN(turn, turns) {
        const ulong member = ((ulong)get_group_id(0) * turns + turn) * teams + own;
        const group_t group = member_of(COHORT, own < teams ? member : count);
        const uint most = GROUP == 1 ? group.len : (uint)longest;
        const uint held = (most + team * PACK - 1) / (team * PACK) * PACK;
        global const in_t *elements = in + (in_offset + group.first + lane * stride);
        const uint own_len = sub_sat(group.len, lane);
        key_t keys[HELD];
        uint nans = 0;
        FOR_EACH_KEY(k, held) {
            const bool exists = k * team < own_len;
            keys[k] = exists ? key_of(elements[k * team * stride]) : LAST_KEY;
            nans += IS_FLOAT(IN) & exists & (keys[k] == LAST_KEY);
        }
        const ranks_t ranks = ranks_for(query, group.len, sum_in_team(&adder, nans));

        // The highest key that has at most `ranks.low` below it.
        key_t low = 0;
        for (uint bit = 8 * sizeof(key_t); bit-- > 0;) {
            const key_t trial = low | (key_t)1 << bit;
            if (sum_in_team(&adder, count_below(keys, held, trial)) <= ranks.low) low = trial;
        }
        key_t successor = LAST_KEY;
        uint up_to_low = 0;
        FOR_EACH_KEY(k, held) {
            const key_t above = keys[k] > low ? keys[k] : LAST_KEY;
            successor = LESSER(successor, above);
            up_to_low += keys[k] <= low;
        }
        const bool is_tied = sum_in_team(&adder, up_to_low) > ranks.high;
        successors[LOCAL_ID] = successor;
        SYNC_GROUP();
        if (lane == 0 && group.exists) {
            for (uint other = 1; other < team; other++)
                successor = LESSER(successor, successors[LOCAL_ID + other]);
            out[out_offset + group.number] = quantile_between(low, is_tied ? low : successor, ranks);
        }
    }
}

#else

#define DIGITS 256

// The search for a group's two ranks. It starts as zeros.
typedef struct {
    ulong prefixes[2];  // the digits found so far
    uint below[2];      // the keys below those
    uint nans, unused;
    uint bins[2][DIGITS];  // while the prefixes are equal, only the first is counted
} search_t;
CHECK_SIZE(search_t, SEARCH_BYTES);

// Counts a batch's digits at `shift`, among the keys with one prefix.
INLINE void count_digits(local uint *bins, key_t keys[ROWS][PACK], batch_t batch, key_t prefix,
                         uint shift) {
#if GROUP == 1
    uint matches = 0;
    FOR_EACH_HELD(batch, row, k) matches += (key_t)(keys[row][k] ^ prefix) >> shift < DIGITS;
    if (matches == 0) return;
    // With no branch to mispredict.
    FOR_EACH_HELD(batch, row, k) {
        const key_t digit = (key_t)(keys[row][k] ^ prefix) >> shift;
        bins[digit % DIGITS] += digit < DIGITS;
    }
#else
    FOR_EACH_HELD(batch, row, k) {
        const key_t digit = (key_t)(keys[row][k] ^ prefix) >> shift;
        if (digit < DIGITS) atomic_inc(bins + digit);
    }
#endif
}

INLINE uint count_batch(local uint bins[2][DIGITS], input_t input, batch_t batch, ulong2 prefixes,
                        uint shift, PARAMS) {
    in_t elements[ROWS][PACK];
    key_t keys[ROWS][PACK];
    uint nans = 0;
    load_batch(elements, input, batch, params);
    FOR_EACH_HELD(batch, row, k) {
        keys[row][k] = key_of(elements[row][k]);
        nans += IS_NAN(IN, elements[row][k]);
    }
    count_digits(bins[0], keys, batch, prefixes.x, shift);
    if (prefixes.y != prefixes.x) count_digits(bins[1], keys, batch, prefixes.y, shift);
    return nans;
}

#define FOR_EACH_BIN(side, digit)            \
    for (uint side = 0; side < 2; side++)    \
        for (uint digit = LOCAL_ID; digit < DIGITS; digit += GROUP)
#define IS_FIRST_PASS (shift == 8 * sizeof(key_t) - 8)

KERNEL void quantile_count_digits(INPUT_ARGS, COHORT_ARGS, global search_t *searches, uint shift,
                                  uint parts, ulong part_len PARAM_ARGS) {
    BIND_PARAMS;
    local uint bins[2][DIGITS];
    const uint member = (uint)get_group_id(0) / parts, part = (uint)get_group_id(0) % parts;
    const group_t group = member_of(COHORT, member);
    global search_t *search = searches + member;
    const ulong2 prefixes = (ulong2)(search->prefixes[0], search->prefixes[1]);
    FOR_EACH_BIN(side, digit) bins[side][digit] = 0;
    SYNC_GROUP();
    const ulong end = min((part + 1) * part_len, (ulong)group.len);
    uint nans = 0;
    for (ulong place = part * part_len + LOCAL_ID * PACK; place < end; place += TILE) {
        batch_t batch = batch_at(group.first, 1, place, end, GROUP * PACK);
        SPECIALISE(batch, nans += count_batch(bins, INPUT, batch, prefixes, shift, params))
    }
    if (nans && IS_FIRST_PASS) atomic_add(&search->nans, nans);
    SYNC_GROUP();
    FOR_EACH_BIN(side, digit)
        if (bins[side][digit]) atomic_add(search->bins[side] + digit, bins[side][digit]);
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
