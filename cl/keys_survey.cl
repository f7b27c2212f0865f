// The range of some keys, and the bits in which they differ.
#include "lib/codes.cl"
#include "lib/items.cl"

typedef struct {
    code_t low, high, differences;
} carry_t;

INLINE carry_t empty_carry(void) { return (carry_t){~(code_t)0, 0, 0}; }

INLINE carry_t join(carry_t a, carry_t b, PARAMS) {
    return (carry_t){min(a.low, b.low), max(a.high, b.high), a.differences | b.differences};
}

#include "lib/block.cl"

// With a `share` of 0, each work-group takes one tile, from the first to the last.
INLINE tiles_t own_tiles(extent_t extent, ulong share) {
    const ulong group = get_group_id(0), gaps = max((ulong)get_num_groups(0) - 1, 1ul);
    if (share == 0) return block_of_tiles(extent, group * (tile_count(extent) - 1) / gaps, 1);
    return GROUP > 1 ? interleaved_tiles(extent) : block_of_tiles(extent, group, share);
}

INLINE carry_t add_tile(carry_t own, items_t items, tile_t tile, code_t first, scale_t scale) {
    READ_EACH_ITEM(items, tile, row, k) {
        const word_t word = read_item(items, tile, row, k);
        const code_t order = item_exists(tile, row, k) ? order_of(word, scale) : first;
        own.low = min(own.low, order);
        own.high = max(own.high, order);
        own.differences |= order ^ first;
    }
    return own;
}

// Writes three words for each work-group.
KERNEL void keys_survey(KEYS_ARGS(keys), ulong len, uint head, ulong share,
                        global ulong *partials PARAM_ARGS) {
    BIND_PARAMS;
    local carry_t slots[GROUP];
    const extent_t extent = {len, head};
    const tiles_t tiles = own_tiles(extent, share);
    const code_t first = ORDER_AT(keys, 0);
    carry_t own = empty_carry();
    FOR_EACH_TILE(index, tiles) {
        tile_t tile = tile_at(extent, index);
        SPECIALISE(tile, {
            OPEN_ITEMS(items, keys, keys_offset, tile);
            own = add_tile(own, items, tile, first, keys_scale);
        })
    }
    own = block_reduce(own, slots, params);
    if (LOCAL_ID == 0) {
        partials[3 * get_group_id(0)] = own.low;
        partials[3 * get_group_id(0) + 1] = own.high;
        partials[3 * get_group_id(0) + 2] = own.differences;
    }
}
