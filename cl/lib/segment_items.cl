// A tile of items in local memory, where each work-item has a strip of neighbouring ones.
//
// A strip has at most 32 items, so that one word marks the segments' ends in it, and a float sum
// along it stays within its bound.
#pragma requires item_t, to_item  // what is kept of an in_t
#include "lib/tile.cl"

#define STRIP (ROWS * PACK)

typedef union {
    uint4 words[(sizeof(item_t) * PACK + 15) / 16];
    item_t items[PACK];
} pack_t;

typedef struct {
    // An odd number keeps neighbouring strips in different memory banks.
    pack_t packs[ROWS | 1];
} strip_t;

#define COPY_PACK(from, to)                                       \
    if (sizeof(item_t) * PACK % 16 == 0) {                        \
        FOR_EACH_WORD(w, pack_t) (to).words[w] = (from).words[w]; \
    } else {                                                      \
        FOR_EACH_IN_PACK(k) (to).items[k] = (from).items[k];      \
    }

INLINE item_t item_at(local const strip_t *strip, uint place) {
    return strip->packs[place / PACK].items[place % PACK];
}

// This work-item's pack of a row, in the order of lib/tile.cl.
#define PACK_OF_ROW(strips, row) (strips)[strip_of_row(row)].packs[pack_in_strip(row)]

// Written so that the rows' addresses differ by constants where they can.
INLINE uint strip_of_row(uint row) {
    return WARP % ROWS ? pack_position(row) / ROWS : pack_position(0) / ROWS + row * (WARP / ROWS);
}

INLINE uint pack_in_strip(uint row) { return pack_position(WARP % ROWS ? row : 0) % ROWS; }

INLINE void stage_row(local strip_t *strips, in_t items[PACK], tile_t tile, uint row, PARAMS) {
    pack_t pack;
    FOR_EACH_IN_PACK(k) pack.items[k] = to_item(items[k], tile, row, k, params);
    COPY_PACK(pack, PACK_OF_ROW(strips, row))
}

INLINE void stage_items(local strip_t *strips, global const in_t *in, ulong offset, tile_t tile,
                        PARAMS) {
    if (tile.full) {
        in_t items[ROWS][PACK];
        load_input(items, in, offset, tile);
        FOR_EACH_ROW(row) stage_row(strips, items[row], tile, row, params);
        return;
    }
    // Unrolled in full, this rare case would double the kernel's registers.
    _Pragma("unroll 2") for (uint row = 0; row < ROWS; row++) {
        union { uchar bytes[sizeof(in_t) * PACK]; in_t items[PACK]; } pack = {{0}};
        FOR_EACH_IN_PACK(k) if (item_exists(tile, row, k)) {
#if DERIVED
            pack.items[k] = derive(item_index(tile, row, k), params);
#else
            pack.items[k] = in[offset + item_index(tile, row, k)];
#endif
        }
        stage_row(strips, pack.items, tile, row, params);
    }
}
