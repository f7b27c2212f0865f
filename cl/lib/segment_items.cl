// A tile of items in local memory, where each work-item has a strip of neighbouring ones.
//
// The includer defines item_t and to_item. A strip has at most 32 items, so that one word marks
// the segments' ends in it, and a float sum along it stays within its bound.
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

INLINE void stage_items(local strip_t *strips, global const in_t *in, ulong offset, tile_t tile,
                        PARAMS) {
    in_t items[ROWS][PACK];
    load_input(items, in, offset, tile);
    FOR_EACH_ROW(row) {
        pack_t pack;
        FOR_EACH_IN_PACK(k) pack.items[k] = to_item(items[row][k], tile, row, k, params);
        uint position = pack_position(row);
        COPY_PACK(pack, strips[position / ROWS].packs[position % ROWS])
    }
}
