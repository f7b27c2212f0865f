// TopK: ranking finds the k-th key. The keys before it, and the first of those that tie with
// it, are then written in the input's order, for a stable sort to finish.

typedef KEY(IN) key_t;
// All ones to put the largest first, and otherwise 0.
typedef key_t order_t;

INLINE key_t order_key(in_t item, order_t flip) {
#if SKIP_NAN
    if (IS_NAN(IN, item)) return MAX_KEY(IN);
#endif
    return TO_TIED_KEY(IN, item) ^ flip;
}

INLINE bool is_skipped(in_t item, order_t order) { return false; }
INLINE bool spoils(in_t item) { return false; }

#define NOTE_FLOORS 1
#include "lib/ranking.cl"
#include "lib/index.cl"

// Each work-group takes `share` neighbouring blocks. `floors` may be null.
#define TOP_K_ARGS INPUT_ARGS, global const job_t *answer, global const uint *floors, ulong share
#define FOR_EACH_OWN_BLOCK(block)                                                              \
    for (ulong block = get_group_id(0) * share, end = min(block + share, block_count(extent)); \
         block < end; block++)

// Moves `block` past those whose floors show that they have no key up to `last`, and returns its
// tiles. It stops at the final block: PoCL cannot compile a loop with barriers that ends in here.
INLINE tiles_t next_tiles(ulong *block, ulong end, extent_t extent, global const uint *floors,
                          key_t last) {
    while (floors && *block + 1 < end && floors[*block] > rough_key(last)) ++*block;
    return block_of_tiles(extent, *block, BLOCK_TILES);
}

// Numbers of keys before the k-th, and of those equal to it.
typedef struct {
    ulong better, ties;
} seen_t;

INLINE seen_t sum_seen(seen_t own, local carry_t *slots, PARAMS) {
    own.better = block_scan(own.better, slots, params).total;
    own.ties = block_scan(own.ties, slots, params).total;
    return own;
}

KERNEL void top_k_count(TOP_K_ARGS, global seen_t *counts PARAM_ARGS) {
    BIND_PARAMS;
    BIND_INPUT;
    local carry_t slots[GROUP];
    const key_t last = answer->low;
    seen_t own = {0, 0};
    FOR_EACH_OWN_BLOCK(block) {
        const tiles_t tiles = next_tiles(&block, end, extent, floors, last);
        FOR_EACH_TILE(index, tiles) {
            tile_t tile = tile_at(extent, index);
            in_t items[ROWS][PACK];
            load_input(items, in, in_offset, tile);
            COLLECT(better, order_key(items[row][k], order) < last);
            COLLECT(ties, order_key(items[row][k], order) == last);
            const uint existing = existing_items(tile);
            own.better += popcount(existing & better);
            own.ties += popcount(existing & ties);
        }
    }
    own = sum_seen(own, slots, params);
    if (LOCAL_ID == 0) counts[get_group_id(0)] = own;
}

// How many of the keys seen are among the first k.
INLINE ulong taken(seen_t seen, ulong wanted_ties) {
    return seen.better + min(seen.ties, wanted_ties);
}

// The last work-group needs no count of its own.
KERNEL void top_k_collect(TOP_K_ARGS, global const seen_t *counts, global key_t *keys,
                          ulong keys_offset, global uint *indices, ulong indices_offset,
                          uint wide PARAM_ARGS) {
    BIND_PARAMS;
    BIND_INPUT;
    local carry_t slots[GROUP];
    const key_t last = answer->low;
    const ulong wanted_ties = answer->rank + 1;
    const uint group = get_group_id(0);
    seen_t seen = {0, 0};
    for (uint earlier = LOCAL_ID; earlier < group; earlier += GROUP) {
        seen.better += counts[earlier].better;
        seen.ties += counts[earlier].ties;
    }
    seen = sum_seen(seen, slots, params);
    ulong stop = answer->query + 1;
    if (group < get_num_groups(0) - 1) {
        seen_t after = {seen.better + counts[group].better, seen.ties + counts[group].ties};
        stop = taken(after, wanted_ties);
    }

    FOR_EACH_OWN_BLOCK(block) {
        if (taken(seen, wanted_ties) == stop) break;
        const tiles_t tiles = next_tiles(&block, end, extent, floors, last);
        FOR_EACH_TILE(index, tiles) {
            // Here a work-item's items are neighbours, so that one scan keeps their order.
            const tile_t tile = tile_at(extent, index);
            uint better = 0, ties = 0;
            UNROLL for (uint i = 0; i < ITEMS; i++) {
                uint position = LOCAL_ID * ITEMS + i;
                if (position < tile.from || position >= tile.to) continue;
                key_t key = order_key(in[in_offset + tile.first + position], order);
                better |= (uint)(key < last) << i;
                ties |= (uint)(key == last) << i;
            }
            prefix_t prefix = block_scan(upsample(popcount(ties), popcount(better)), slots, params);
            seen_t own = {seen.better + (uint)prefix.before, seen.ties + (prefix.before >> 32)};
            for (uint rest = better | ties; rest; rest &= rest - 1) {
                const uint bit = rest & -rest;
                const ulong at = taken(own, wanted_ties);
                if (better & bit) own.better++;
                else if (own.ties++ >= wanted_ties) continue;
                const ulong source = tile.first + LOCAL_ID * ITEMS + (31 - clz(bit));
                keys[keys_offset + at] = order_key(in[in_offset + source], order);
                store_index(indices, wide, indices_offset + at, source);
            }
            seen.better += (uint)prefix.total;
            seen.ties += prefix.total >> 32;
        }
    }
}

// Replaces the sorted keys by their elements.
KERNEL void top_k_write(global const in_t *in, ulong in_offset, ulong k, global in_t *values,
                        ulong values_offset, global const uint *indices, ulong indices_offset,
                        uint wide PARAM_ARGS) {
    for (ulong at = get_global_id(0); at < k; at += get_global_size(0))
        values[values_offset + at] = in[in_offset + load_index(indices, wide, indices_offset + at)];
}
