// Reducing and scanning one carry_t for each work-item, in work-item order.
//
// Every work-item must call these, and `slots` is local memory for GROUP carries that is free again
// on return. Scans follow Sklansky's tree, in which all of a later half get the same prefix. So
// with floats too, a zero adds nothing and a positive value never lowers the total (lib/span.cl).
#pragma requires carry_t, empty_carry, join  // an associative operator and its identity
#pragma switch MONOTONE
#include "lib/warp.cl"

DEFINE_SHUFFLES(carry, carry_t)

// From a `rank` in the later half of 2 * `step` down to the last of the earlier half.
#define TO_EARLIER_HALF(rank, step) (((rank) & ((step) - 1)) + 1)

#if HAS_SHUFFLE

// The result is in lane 0.
INLINE carry_t warp_reduce(carry_t value, uint lanes, PARAMS) {
    UNROLL for (uint step = 1; step < lanes; step *= 2) {
        carry_t later = carry_from_above(value, step);
        if (LANE_ID + step < lanes) value = join(value, later, params);
    }
    return value;
}

// The result is in work-item 0.
INLINE carry_t block_reduce(carry_t value, local carry_t *slots, PARAMS) {
    value = warp_reduce(value, WARP, params);
    if (LANE_ID == 0) slots[WARP_ID] = value;
    SYNC_GROUP();
    if (LOCAL_ID < WARPS) value = slots[LOCAL_ID];
    SYNC_GROUP();
    return WARP_ID == 0 ? warp_reduce(value, WARPS, params) : value;
}

#elif SUB_GROUP_WARP

// Leaves in each work-item's slot the scan of its warp up to and with its own value.
INLINE void scan_each_warp(carry_t value, local carry_t *slots, PARAMS) {
    UNROLL for (uint step = 1; step < WARP; step *= 2) {
        carry_t earlier = carry_from_below(value, TO_EARLIER_HALF(LANE_ID, step), slots);
        if (LANE_ID & step) value = join(earlier, value, params);
    }
    slots[LOCAL_ID] = value;
    SYNC_GROUP();
}

#define WARP_TOTAL(slots, warp) slots[(warp) * WARP + WARP - 1]

INLINE carry_t block_reduce(carry_t value, local carry_t *slots, PARAMS) {
    scan_each_warp(value, slots, params);
    if (LOCAL_ID == 0) {
        value = WARP_TOTAL(slots, 0);
        for (uint warp = 1; warp < WARPS; warp++)
            value = join(value, WARP_TOTAL(slots, warp), params);
    }
    SYNC_GROUP();
    return value;
}

#else

INLINE carry_t block_reduce(carry_t value, local carry_t *slots, PARAMS) {
    slots[LOCAL_ID] = value;
    SYNC_GROUP();
    for (uint step = 1; step < GROUP; step *= 2) {
        // The busy work-items are the first ones, so that whole warps fall idle.
        uint left = LOCAL_ID * 2 * step;
        if (left + step < GROUP) slots[left] = join(slots[left], slots[left + step], params);
        SYNC_GROUP();
    }
    value = slots[0];
    SYNC_GROUP();
    return value;
}

#endif

// Gives every work-item the value of work-item 0.
INLINE carry_t block_broadcast(carry_t value, local carry_t *slots) {
    if (LOCAL_ID == 0) slots[0] = value;
    SYNC_GROUP();
    value = slots[0];
    SYNC_GROUP();
    return value;
}

typedef struct {
    carry_t before;   // everything that precedes this work-item's part
    carry_t through;  // and the next part
    carry_t total;
    ALIGN_TO_WORD
} prefix_t;

INLINE prefix_t after_carry(carry_t carry, prefix_t prefix, PARAMS) {
    prefix.before = join(carry, prefix.before, params);
    prefix.through = join(carry, prefix.through, params);
    prefix.total = join(carry, prefix.total, params);
    return prefix;
}

#if HAS_SHUFFLE

// Scans one value for each warp, which its last lane holds.
INLINE prefix_t scan_warps(carry_t value, local carry_t *slots, PARAMS) {
    if (LANE_ID == WARP - 1) slots[WARP_ID] = value;
    SYNC_GROUP();
    prefix_t prefix = {empty_carry(), slots[0], slots[0]};
    UNROLL for (uint warp = 1; warp < WARPS; warp++) {
        if (warp == WARP_ID) prefix.before = prefix.total;
        prefix.total = join(prefix.total, slots[warp], params);
        if (warp == WARP_ID) prefix.through = prefix.total;
    }
    SYNC_GROUP();
    return prefix;
}

INLINE prefix_t block_scan(carry_t value, local carry_t *slots, PARAMS) {
    UNROLL for (uint step = 1; step < WARP; step *= 2) {
        carry_t earlier = carry_from_below(value, TO_EARLIER_HALF(LANE_ID, step));
        if (LANE_ID & step) value = join(earlier, value, params);
    }
    prefix_t prefix = scan_warps(value, slots, params);
    carry_t in_warp = carry_from_below(value, 1);
    prefix.through = join(prefix.before, value, params);
    if (LANE_ID > 0) prefix.before = join(prefix.before, in_warp, params);
    return prefix;
}

#elif SUB_GROUP_WARP

INLINE prefix_t block_scan(carry_t value, local carry_t *slots, PARAMS) {
    scan_each_warp(value, slots, params);
    prefix_t prefix = {empty_carry(), slots[LOCAL_ID], WARP_TOTAL(slots, 0)};
    for (uint warp = 1; warp < WARPS; warp++) {
        if (warp == WARP_ID) prefix.before = prefix.total;
        prefix.total = join(prefix.total, WARP_TOTAL(slots, warp), params);
    }
    carry_t in_warp = SLOT_BELOW(slots, LANE_ID, 1);
    prefix.through = join(prefix.before, prefix.through, params);
    if (LANE_ID > 0) prefix.before = join(prefix.before, in_warp, params);
    SYNC_GROUP();
    return prefix;
}

#else

INLINE prefix_t block_scan(carry_t value, local carry_t *slots, PARAMS) {
    slots[LOCAL_ID] = value;
    SYNC_GROUP();
    // Unrolled, each step's address would keep a register through a loop over tiles.
    _Pragma("nounroll") for (uint step = 1; step < GROUP; step *= 2) {
        // Only later halves write, and they read only earlier ones.
        carry_t earlier = SLOT_BELOW(slots, LOCAL_ID & step, TO_EARLIER_HALF(LOCAL_ID, step));
        if (LOCAL_ID & step) slots[LOCAL_ID] = value = join(earlier, value, params);
        SYNC_GROUP();
    }
    prefix_t prefix = {SLOT_BELOW(slots, LOCAL_ID, 1), value, slots[GROUP - 1]};
    if (LOCAL_ID == 0) prefix.before = empty_carry();
    SYNC_GROUP();
    return prefix;
}

#endif

// This work-item's contiguous part of `count` things, so that block_reduce keeps their order.
#define FOR_EACH_IN_SHARE(index, count)                                      \
    for (uint each = ((count) + GROUP - 1) / GROUP, index = LOCAL_ID * each, \
              stop = min(index + each, (uint)(count));                       \
         index < stop; index++)

// Reduces `count` carries in order. The result is in work-item 0.
INLINE carry_t block_reduce_array(global const carry_t *carries, uint count, local carry_t *slots,
                                  PARAMS) {
    carry_t value = empty_carry();
    FOR_EACH_IN_SHARE(index, count) value = join(value, carries[index], params);
    return block_reduce(value, slots, params);
}

// Gives every work-item `start` joined with the first `count` totals of blocks.
INLINE carry_t fold_blocks(carry_t start, global const carry_t *totals, uint count,
                           local carry_t *slots, PARAMS) {
#if MONOTONE
    // One by one, so that each block starts just where the one before it ends.
    for (uint first = 0; first < count; first += GROUP) {
        slots[LOCAL_ID] = totals[min(first + LOCAL_ID, count - 1)];
        SYNC_GROUP();
        const uint staged = LOCAL_ID == 0 ? min(count - first, (uint)GROUP) : 0;
        for (uint slot = 0; slot < staged; slot++) start = join(start, slots[slot], params);
        SYNC_GROUP();
    }
#else
    start = join(start, block_reduce_array(totals, count, slots, params), params);
#endif
    return block_broadcast(start, slots);
}
