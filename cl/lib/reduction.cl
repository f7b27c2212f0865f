// The kernels of every reduction.
#pragma requires result_t, finish       // what is written of a carry_t
#pragma requires shared_t, COMMUTATIVE  // as for lib/tile_reduce.cl
#pragma switch SINGLE_LAUNCH
#pragma switch MULTI_PASS
#include "lib/tile_reduce.cl"
#include "lib/mailbox.cl"

#define REDUCTION_ARGS global const in_t *in, ulong in_offset, ulong len, uint head, ulong share
#define REDUCE_OWN_TILES(shared) \
    reduce_share(in, in_offset, (extent_t){counted(len, params), head}, share, shared, params)

INLINE carry_t reduce_share(global const in_t *in, ulong offset, extent_t extent, ulong share,
                            local shared_t *shared, PARAMS) {
#if COMMUTATIVE && GROUP > 1
    tiles_t tiles = interleaved_tiles(extent);
#else
    tiles_t tiles = block_of_tiles(extent, get_group_id(0), share);
#endif
    return reduce_tiles(in, offset, extent, tiles, shared, params);
}

INLINE void conclude(carry_t carry, global result_t *out, PARAMS) {
#if STREAMED
    carry = join(CARRIED_IN(empty_carry()), carry, params);
    CARRY_OUT(carry);
#endif
    if (IS_LAST_CHUNK) *out = finish(carry, params);
}

#if SINGLE_LAUNCH

// The last group to finish folds the partial results, in index order so that bits repeat.
KERNEL void reduce_in_one_launch(REDUCTION_ARGS, global mailbox_t *mailbox, uint epoch,
                                 global result_t *out, ulong out_offset PARAM_ARGS) {
    BIND_PARAMS;
    local shared_t shared;
    local uint ticket;
    carry_t carry = REDUCE_OWN_TILES(&shared);
#if GROUP == 1 && PATIENCE
    // llvmpipe's idle lanes read the ticket as 0. If that is the last, they would wait for ever.
    if (get_num_groups(0) == 1) {
        conclude(join(empty_carry(), carry, params), out + out_offset, params);
        return;
    }
#endif
    if (LOCAL_ID == 0) post(mailbox, epoch, get_group_id(0), MAIL_TOTAL, carry);
    if (!finishes_last(mailbox, &ticket)) return;

    carry = empty_carry();
    FOR_EACH_IN_SHARE(group, (uint)get_num_groups(0)) {
        carry_t partial;
        while (peek(mailbox, epoch, group, &partial, true) == MAIL_NONE) {}
        carry = join(carry, partial, params);
    }
    carry = block_reduce(carry, shared.slots, params);
    if (LOCAL_ID == 0) conclude(carry, out + out_offset, params);
}

#elif MULTI_PASS

KERNEL void reduce_to_partials(REDUCTION_ARGS, global carry_t *partials PARAM_ARGS) {
    BIND_PARAMS;
    local shared_t shared;
    carry_t carry = REDUCE_OWN_TILES(&shared);
    if (LOCAL_ID == 0) partials[get_group_id(0)] = carry;
}

KERNEL void reduce_partials(global const carry_t *partials, uint count, global result_t *out,
                            ulong out_offset PARAM_ARGS) {
    BIND_PARAMS;
    local shared_t shared;
    carry_t carry = block_reduce_array(partials, count, shared.slots, params);
    if (LOCAL_ID == 0) conclude(carry, out + out_offset, params);
}

#endif
