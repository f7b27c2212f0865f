// VecAdd. The host defines ADD(a, b).
#include "lib/tile.cl"

INLINE void add_tile(global const in_t *a, ulong a_offset, global const in_t *b, ulong b_offset,
                     global in_t *out, ulong out_offset, tile_t tile) {
    in_t sums[ROWS][PACK], addends[ROWS][PACK];
    load_input(sums, a, a_offset, tile);
    load_input(addends, b, b_offset, tile);
    FOR_EACH_ITEM(row, k) sums[row][k] = ADD(sums[row][k], addends[row][k]);
    store_input(sums, out, out_offset, tile);
}

// `out` may be `a`: a work-item writes only what it has itself read.
KERNEL void vec_add(global const in_t *a, ulong a_offset, global const in_t *b, ulong b_offset,
                    global in_t *out, ulong out_offset, ulong len, uint head) {
    const extent_t extent = {len, head};
    tiles_t tiles = block_of_tiles(extent, get_group_id(0), BLOCK_TILES);
    FOR_EACH_TILE(index, tiles) {
        tile_t tile = tile_at(extent, index);
        SPECIALISE(tile, add_tile(a, a_offset, b, b_offset, out, out_offset, tile))
    }
}
