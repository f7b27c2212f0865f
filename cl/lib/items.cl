// A tile of input that is only read. An item that does not exist has zero bytes.
//
// A GPU loads it into registers. A work-item alone has a far longer tile, and leaves it in memory.
#pragma requires in_t
#include "lib/tile.cl"

#if GROUP == 1

typedef struct {
    global const in_t *data;
    ulong offset;
#if DERIVED
    PARAMS;
#endif
} items_t;

#if DERIVED
#define OPEN_ITEMS(items, data, offset, tile) const items_t items = {data, offset, params}
#define PREFETCH_ITEMS(items, tile, row) prefetch_row_of_sources(tile, row, items.params)
#else
#define OPEN_ITEMS(items, data, offset, tile) const items_t items = {data, offset}
#define PREFETCH_ITEMS(items, tile, row) PREFETCH_ROW(items.data, items.offset, tile, row)
#endif

INLINE in_t read_item(items_t items, tile_t tile, uint row, uint k) {
    union { uchar bytes[sizeof(in_t)]; in_t value; } zero = {{0}};
    if (!item_exists(tile, row, k)) return zero.value;
#if DERIVED
    return derive(tile.first + row * PACK + k, items.params);
#else
    return items.data[items.offset + tile.first + row * PACK + k];
#endif
}

// As FOR_EACH_ITEM, for the loop that reads the items first.
#define READ_EACH_ITEM(items, tile, row, k) \
    FOR_EACH_ROW(row) if (PREFETCH_ITEMS(items, tile, row), true) READ_EACH_IN_PACK(k)

// With IN_VECTORS: a row of a full tile, as `type`s of 16 items.
#define ROW_OF(type, items, tile, row)                  \
    (PREFETCH_ROW(items.data, items.offset, tile, row), \
     (global const type *)(items.data + (items.offset + tile.first + row * PACK)))
#define FOR_EACH_VECTOR(v) _Pragma("unroll") for (uint v = 0; v < PACK / 16; v++)

// The steps that fold PACK values into the first: by halves, to keep the chains short.
#define FOLD_PACK(to, from)                                        \
    _Pragma("unroll") for (uint gap = PACK / 2; gap > 0; gap /= 2) \
        for (uint to = 0, from = gap; to < gap; to++, from++)

#else

typedef in_t (*items_t)[PACK];

#define OPEN_ITEMS(items, data, offset, tile) \
    in_t items[ROWS][PACK];                   \
    load_input(items, data, offset, tile)

INLINE in_t read_item(items_t items, tile_t tile, uint row, uint k) { return items[row][k]; }

#define READ_EACH_ITEM(items, tile, row, k) FOR_EACH_ITEM(row, k)
#define FOLD_PACK(to, from) UNROLL for (uint to = 0, from = 1; from < PACK; from++)

#endif
