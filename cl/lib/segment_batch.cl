// Sorting a batch of neighbouring short segments in local memory.
//
// A segment takes one work-item for each ITEMS of its keys, and starts on the stage at the first of
// them. So no merge crosses a segment's end, and the longest segment sets the number of rounds.
#include "lib/merge_tile.cl"

// Of some segments: the work-items that they take, and the most that one takes.
typedef uint2 carry_t;
INLINE carry_t empty_carry(void) { return (uint2)(0); }
INLINE carry_t join(carry_t a, carry_t b, PARAMS) { return (uint2)(a.x + b.x, max(a.y, b.y)); }

#include "lib/block.cl"

typedef struct {
    stage_t stage;
    carry_t needs[GROUP];  // of each segment and those before it
    uint ends[GROUP];      // of each segment, from the batch's first key
    uint pieces[GROUP];    // of each work-item: where its keys are from, then a byte for how many
} batch_t;

// The segment that a work-item helps with, or the number in the batch if it is given GROUP.
INLINE uint segment_of(local const batch_t *batch, uint work_item) {
    uint low = 0, high = GROUP;
    while (low < high) {
        const uint middle = (low + high) / 2;
        if (batch->needs[middle].x <= work_item) low = middle + 1;
        else high = middle;
    }
    return low;
}

// Whether a place on the stage holds an element, and which.
INLINE bool source_of(local const batch_t *batch, uint place, uint *index) {
    const uint piece = batch->pieces[place / ITEMS], k = place % ITEMS;
    *index = (piece >> 8) + k;
    return k < (piece & 0xff);
}

#if DESCENDING
#define FLIP MAX_KEY(IN)
#else
#define FLIP 0
#endif

// Gaps take the key that sorts last.
INLINE void stage_pieces(local batch_t *batch, run_t data) {
    const union { uchar bytes[sizeof(value_t)]; value_t value; } no_value = {{0}};
    in_t keys[ITEMS];
    value_t values[ITEMS];
    const uint own = afresh(LOCAL_ID);
    FOR_EACH_KEY(k) {
        uint index;
        keys[k] = FROM_KEY(IN, MAX_KEY(IN) ^ FLIP);
        values[k] = no_value.value;
        if (source_of(batch, own + k * GROUP, &index)) {
            keys[k] = data.keys[index];
            if (VALUE_BYTES) values[k] = data.values[index];
        }
    }
    FOR_EACH_KEY(k) {
        batch->stage.keys[own + k * GROUP] = keys[k];
        if (VALUE_BYTES) batch->stage.values[own + k * GROUP] = values[k];
    }
}

INLINE void unstage_pieces(local const batch_t *batch, run_t data) {
    const uint own = afresh(LOCAL_ID);
    FOR_EACH_KEY(k) {
        uint index;
        if (source_of(batch, own + k * GROUP, &index)) {
            data.keys[index] = batch->stage.keys[own + k * GROUP];
            if (VALUE_BYTES) data.values[index] = batch->stage.values[own + k * GROUP];
        }
    }
}

// Ties matter only if there are values: equal keys have equal bits.
INLINE void order_two(KEY(IN) keys[ITEMS], uint origins[ITEMS], uint a, uint b) {
    const KEY(IN) first = keys[a], second = keys[b];
    keys[a] = min(first, second);
    keys[b] = max(first, second);
    if (!VALUE_BYTES) return;
    const uint from_first = origins[a], from_second = origins[b];
    const bool swaps = sizeof(in_t) < 8
                           ? upsample((uint)second, from_second) < upsample((uint)first, from_first)
                           : second < first || (second == first && from_second < from_first);
    origins[a] = swaps ? from_second : from_first;
    origins[b] = swaps ? from_first : from_second;
}

// Each work-item sorts its own keys in registers, by Batcher's odd-even merges.
INLINE void sort_piece(local stage_t *stage) {
    const uint first = LOCAL_ID * ITEMS;
    KEY(IN) keys[ITEMS];
    uint origins[ITEMS];
    FOR_EACH_KEY(k) {
        keys[k] = TO_KEY(IN, stage->keys[first + k]) ^ FLIP;
        origins[k] = k;
    }
    const uint most_levels = 6;
    UNROLL for (uint level = 0; level < most_levels; level++) {
        UNROLL for (uint step = 0; step < most_levels; step++) {
            const uint run = 1u << level, apart = run >> step;
            if (run >= ITEMS || apart == 0) continue;
            FOR_EACH_KEY(k) {
                const bool in_one_merge = k + apart < ITEMS && (k ^ (k + apart)) < 2 * run;
                if (in_one_merge && (step == 0 || (k & apart)))
                    order_two(keys, origins, k, k + apart);
            }
        }
    }
    FOR_EACH_KEY(k) stage->keys[first + k] = FROM_KEY(IN, keys[k] ^ FLIP);
    if (!VALUE_BYTES) return;
    value_t values[ITEMS];
    FOR_EACH_KEY(k) values[k] = stage->values[first + origins[k]];
    FOR_EACH_KEY(k) stage->values[first + k] = values[k];
}

// Each work-item offers one segment of `data`, by its `end` and `len`. Sorts as many of the first
// as fit together, and returns their number.
INLINE uint sort_batch(local batch_t *batch, run_t data, ulong end, ulong len, PARAMS) {
    const carry_t need = (uint2)(((uint)min(len, GROUP * ITEMS + 1ul) + ITEMS - 1) / ITEMS);
    const carry_t before = block_scan(need, batch->needs, params).before;
    batch->needs[LOCAL_ID] = join(before, need, params);
    batch->ends[LOCAL_ID] = end;
    SYNC_GROUP();

    const uint count = segment_of(batch, GROUP), segment = segment_of(batch, LOCAL_ID);
    const uint most_owners = count > 0 ? batch->needs[count - 1].y : 0;
    uint first_owner = LOCAL_ID, own_first = 0, own_len = 0;
    if (segment < count) {
        first_owner = segment > 0 ? batch->needs[segment - 1].x : 0;
        own_first = segment > 0 ? batch->ends[segment - 1] : 0;
        own_len = batch->ends[segment] - own_first;
    }
    const uint owner = LOCAL_ID - first_owner, skipped = owner * ITEMS;
    batch->pieces[LOCAL_ID] = (own_first + skipped) << 8 | min(own_len - skipped, (uint)ITEMS);
    SYNC_GROUP();

    if (most_owners > 0) stage_pieces(batch, data);
    SYNC_GROUP();
    if (own_len > 1) sort_piece(&batch->stage);
    SYNC_GROUP();
    for (uint owners = 1; owners < most_owners; owners *= 2) {
        const uint width = owners * ITEMS, a = (owner & ~(2 * owners - 1)) * ITEMS;
        const uint a_len = min(own_len - a, width), b_len = min(own_len - a - a_len, width);
        const uint place = first_owner * ITEMS + a;
        merge_pairs(&batch->stage, (pair_t){place, a_len, place + a_len, b_len}, params);
    }
    if (most_owners > 0) unstage_pieces(batch, data);
    SYNC_GROUP();
    return count;
}
