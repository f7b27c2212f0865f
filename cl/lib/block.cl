// Reducing and scanning one carry_t for each work-item, in work-item order.
//
// The includer defines carry_t, empty_carry and join. Every work-item must call these, and
// `slots` is local memory for GROUP carries that is free again on return.
#include "lib/warp.cl"

DEFINE_SHUFFLES(carry, carry_t)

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
    carry_t before;  // everything that precedes this work-item's part
    carry_t total;
} prefix_t;

INLINE prefix_t block_scan(carry_t value, local carry_t *slots, PARAMS) {
    slots[LOCAL_ID] = value;
    SYNC_GROUP();
    for (uint step = 1; step < GROUP; step *= 2) {
        if (LOCAL_ID >= step) value = join(slots[LOCAL_ID - step], value, params);
        SYNC_GROUP();
        slots[LOCAL_ID] = value;
        SYNC_GROUP();
    }
    prefix_t prefix;
    prefix.before = empty_carry();
    if (LOCAL_ID > 0) prefix.before = slots[LOCAL_ID - 1];
    prefix.total = slots[GROUP - 1];
    SYNC_GROUP();
    return prefix;
}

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
