// Sorting and merging one tile in local memory.
//
// In a round, each work-item searches for where its ITEMS outputs begin in a pair of runs, and
// merges from there. Each must stop where the next began. If one does not, there was no order to
// keep: the stage is spoilt, and the tile is copied from its input instead.
#pragma requires BOTCHES_TYPE_PUNNING  // see src/driver/quirks.rs
#include "lib/merge_split.cl"
#include "lib/merge_stage.cl"

// Two runs on the stage. Their merge starts at `a`, which is a multiple of ITEMS.
typedef struct {
    uint a, a_len, b, b_len;
} pair_t;

// How many of the pair's first `rank` elements come from its first run.
INLINE uint taken_from_a(local const in_t *keys, pair_t pair, uint rank, PARAMS) {
    uint low = pair.a + rank - min(rank, pair.b_len), high = pair.a + min(rank, pair.a_len);
    const uint mirror = pair.a + pair.b + rank - 1;
    while (low < high) {
        const uint middle = (low + high) / 2;
        if (precedes(keys[mirror - middle], keys[middle], params)) high = middle;
        else low = middle + 1;
    }
    return low - pair.a;
}

INLINE in_t key_at(local const stage_t *stage, uint byte) {
#if BOTCHES_TYPE_PUNNING
    return stage->keys[byte / sizeof(in_t)];
#else
    return *(local const in_t *)((local const uchar *)stage->keys + byte);
#endif
}

// The value of `key_at(stage, byte)`.
INLINE value_t value_at(local const stage_t *stage, uint byte) {
#if BOTCHES_TYPE_PUNNING
    return stage->values[byte / sizeof(in_t)];
#else
    const uint key_size = sizeof(in_t), size = sizeof(value_t);
    byte = size % key_size == 0 ? byte * (size / key_size) : byte / key_size * size;
    return *(local const value_t *)((local const uchar *)stage->values + byte);
#endif
}

INLINE void put_back(local stage_t *stage, in_t keys[ITEMS], value_t values[ITEMS]) {
    FOR_EACH_KEY(k) {
        stage->keys[LOCAL_ID * ITEMS + k] = keys[k];
        if (VALUE_BYTES) stage->values[LOCAL_ID * ITEMS + k] = values[k];
    }
}

// One round. Every work-item takes part, with the pair that covers its keys.
INLINE void merge_pairs(local stage_t *stage, pair_t pair, PARAMS) {
    const uint len = pair.a_len + pair.b_len, rank = min(LOCAL_ID * ITEMS - pair.a, len);
    const uint from_a = taken_from_a(stage->keys, pair, rank, params);
    // Positions are in bytes here, which saves a GPU an instruction at every step.
    const uint size = sizeof(in_t), b_start = (pair.b + rank - from_a) * size;
    const uint a_end = (pair.a + pair.a_len) * size, b_end = (pair.b + pair.b_len) * size;
    uint a = (pair.a + from_a) * size, b = b_start;
    in_t a_key = key_at(stage, a), b_key = key_at(stage, b), keys[ITEMS];
    value_t values[ITEMS];
    FOR_EACH_KEY(k) {
        const bool take_b = b < b_end && (a >= a_end || precedes(b_key, a_key, params));
        const uint taken = take_b ? b : a;
        keys[k] = take_b ? b_key : a_key;
        if (VALUE_BYTES) values[k] = value_at(stage, taken);
        const in_t next = key_at(stage, taken + size);
        b = take_b ? taken + size : b;
        a = take_b ? a : taken + size;
        b_key = take_b ? next : b_key;
        a_key = take_b ? a_key : next;
    }
    stage->stops[LOCAL_ID] = b;
    SYNC_GROUP();
    if (rank > 0 && rank < len && stage->stops[LOCAL_ID - 1] != b_start)
        atomic_xchg(&stage->spoilt, 1u);
    put_back(stage, keys, values);
    SYNC_GROUP();
}

// Merges `runs`, which have MERGE_TILE elements at most, into `out`.
INLINE void merge_tile(local stage_t *stage, run_t runs[WAYS], run_t out, PARAMS) {
    uint first[WAYS], len[WAYS], end = 0;
    FOR_EACH_WAY(way) {
        first[way] = way % 2 ? end : (end + ITEMS - 1) / ITEMS * ITEMS;
        clear_stage(stage, end, first[way]);
        len[way] = runs[way].len;
        end = first[way] + len[way];
        stage_run(stage, runs[way], first[way]);
    }
    finish_staging(stage, end);
    // Unrolled on CPUs too: as loops, these can crash the compilers of PoCL 5 and 7.
    _Pragma("unroll") for (uint apart = 1; apart < WAYS; apart *= 2) {
        pair_t pair;
        _Pragma("unroll") for (uint way = 0; way < WAYS; way += 2 * apart) {
            if (way == 0 || first[way] <= LOCAL_ID * ITEMS)
                pair = (pair_t){first[way], len[way], first[way + apart], len[way + apart]};
            len[way] += len[way + apart];
        }
        merge_pairs(stage, pair, params);
    }
    if (!stage->spoilt) {
        unstage(stage, out);
        return;
    }
    end = 0;
    FOR_EACH_WAY(way) {
        copy_run(runs[way], out, end);
        end += runs[way].len;
    }
}

#define SWAP(type, a, b) { const type swapped = a; a = b; b = swapped; }

// Only neighbours are exchanged, which keeps equal keys in order.
#define ORDER_NEIGHBOURS(keys, values, k)                             \
    if (precedes(keys[k], keys[k - 1], params)) {                     \
        SWAP(in_t, keys[k], keys[k - 1])                              \
        if (VALUE_BYTES) SWAP(value_t, values[k], values[k - 1])      \
    }

// Each work-item sorts its own keys: in registers, unless it has fewer than ITEMS.
INLINE void sort_own_keys(local stage_t *stage, uint len, PARAMS) {
    const uint first = LOCAL_ID * ITEMS;
    if (first + ITEMS > len) {
        for (uint end = first + 1; end < len; end++)
            for (uint k = end; k > first; k--) ORDER_NEIGHBOURS(stage->keys, stage->values, k)
        return;
    }
    in_t keys[ITEMS];
    value_t values[ITEMS];
    FOR_EACH_KEY(k) {
        keys[k] = stage->keys[first + k];
        if (VALUE_BYTES) values[k] = stage->values[first + k];
    }
    // ITEMS + 1 phases of the transposition sort. Unrolling them all would take seconds to compile.
    _Pragma("unroll 1") for (uint phase = 0; phase < ITEMS; phase += 2) {
        UNROLL for (uint k = 1; k < ITEMS; k += 2) ORDER_NEIGHBOURS(keys, values, k)
        UNROLL for (uint k = 2; k < ITEMS; k += 2) ORDER_NEIGHBOURS(keys, values, k)
    }
    put_back(stage, keys, values);
}

// Sorts at most MERGE_TILE elements into `out`, which may be `in`.
INLINE void sort_tile(local stage_t *stage, run_t in, run_t out, PARAMS) {
    const uint len = in.len;
    stage_run(stage, in, 0);
    finish_staging(stage, len);
    sort_own_keys(stage, len, params);
    SYNC_GROUP();
    for (uint owners = 1; owners * ITEMS < len; owners *= 2) {
        const uint width = owners * ITEMS, a = (LOCAL_ID & ~(2 * owners - 1)) * ITEMS;
        const uint a_len = min(len - min(a, len), width), b = a + a_len;
        merge_pairs(stage, (pair_t){a, a_len, b, min(len - min(b, len), width)}, params);
    }
    if (stage->spoilt) copy_run(in, out, 0);
    else unstage(stage, out);
}
