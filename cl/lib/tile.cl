// Tiles, and moving them between global memory and registers.
//
// The first tile starts `head` elements before the data, so that packs are aligned in a view that
// starts anywhere. Each warp owns a contiguous stretch of a tile, in rows of one pack a lane.
#pragma requires in_t, IN
#pragma switch SKIP_NAN
#pragma switch MONOTONE
#include "lib/shape.cl"
#include "lib/chunk.cl"
#include "lib/derived.cl"
#include "lib/cpu.cl"
#include "lib/prefetch.cl"

// Whether a loaded tile remembers which of a work-item's items the filters keep.
#define SIFTS (FILTERED && GROUP > 1 && ROWS * PACK <= 64)

typedef struct {
    ulong len;
    uint head;
} extent_t;

typedef struct {
    ulong first;    // index of the element at position 0; it wraps below zero before the data
    uint from, to;  // the positions that hold data
    bool full;
    uint own;       // this work-item's first position, counted from `from`
    uint zero;      // see tile_at
#if SIFTS
    bool is_sifted;  // whether it has been loaded, and `kept` has a bit for each of its items
    ulong kept;
#endif
} tile_t;

// Where this work-item's pack of a row stands among the tile's packs.
INLINE uint pack_position(uint row) { return (WARP_ID * ROWS + row) * WARP + LANE_ID; }

// In local memory, one spare after every ROWS packs keeps work-items' runs of them in different
// banks. OWN_PACK is written so that the rows' places differ by constants where they can.
#define PADDED(pack) ((pack) + (pack) / ROWS)
#define OWN_PACK(row)                             \
    (WARP % ROWS ? PADDED(pack_position(row))     \
                 : (size_t)(WARP_ID * PADDED(WARP * ROWS) + PADDED(LANE_ID)) + (row) * PADDED(WARP))
#define OWN_RUN ((size_t)(LOCAL_ID * (ROWS + 1)))

INLINE uint own_position(tile_t tile) { return pack_position(0) * PACK ^ tile.zero; }

INLINE ulong tile_count(extent_t extent) { return (extent.head + extent.len + TILE - 1) / TILE; }

INLINE tile_t tile_at(extent_t extent, ulong index) {
    tile_t tile;
    tile.first = index * TILE - extent.head;
    tile.from = index == 0 ? extent.head : 0;
    tile.to = (uint)min(extent.len - tile.first, (ulong)TILE);
    tile.full = tile.from == 0 && tile.to == TILE;
    // Where `afresh` hides nothing, a loop over tiles would keep each item's position in a
    // register. This is zero for any tile with items, but no compiler sees that.
    tile.zero = !PTX && GROUP > 1 && tile.first == extent.len;
    tile.own = afresh(own_position(tile) - tile.from);
#if SIFTS
    tile.is_sifted = false;
    tile.kept = 0;
#endif
    return tile;
}

// The tiles of one work-group.
typedef struct {
    ulong first, end, step;
} tiles_t;

// Block `block`, when each has `count` neighbouring tiles.
INLINE tiles_t block_of_tiles(extent_t extent, ulong block, ulong count) {
    tiles_t tiles = {block * count, min((block + 1) * count, tile_count(extent)), 1};
    return tiles;
}

// The work-groups take tiles in turn, which GPUs' memory serves a little faster.
INLINE tiles_t interleaved_tiles(extent_t extent) {
    tiles_t tiles = {get_group_id(0), tile_count(extent), get_num_groups(0)};
    return tiles;
}

#define FOR_EACH_TILE(index, tiles) \
    for (ulong index = (tiles).first; index < (tiles).end; index += (tiles).step)

// Compiles `statement` twice, so that the copy for full tiles has no guards.
#define SPECIALISE(tile, statement) \
    if (tile.full) {                \
        tile.full = true;           \
        statement;                  \
    } else {                        \
        tile.full = false;          \
        statement;                  \
    }

#define FOR_EACH_ROW(row) UNROLL for (uint row = 0; row < ROWS; row++)
// A CPU's long pack stays a loop, which more compilers turn into vector code than an unrolled one.
#define LONG_PACKS (GROUP == 1 && PACK > 16)
#if LONG_PACKS
#define FOR_EACH_IN_PACK(k) _Pragma("nounroll") for (uint k = 0; k < PACK; k++)
#else
#define FOR_EACH_IN_PACK(k) UNROLL for (uint k = 0; k < PACK; k++)
#endif
// PoCL 5 turns a loop that derives items into vector code only if it is told to. That lets
// compilers reorder floats, so no such loop may add them across a pack.
#if LONG_PACKS && DERIVED && ON_CPU && HAS_BUILT_INS
#define READ_EACH_IN_PACK(k) \
    _Pragma("clang loop vectorize_width(16)") for (uint k = 0; k < PACK; k++)
#else
#define READ_EACH_IN_PACK FOR_EACH_IN_PACK
#endif
#define FOR_EACH_ITEM(row, k) FOR_EACH_ROW(row) FOR_EACH_IN_PACK(k)
#define FOR_EACH_WORD(w, pack) UNROLL for (uint w = 0; w < sizeof(pack) / 16; w++)

INLINE ulong item_index(tile_t tile, uint row, uint k) {
    return tile.first + own_position(tile) + (row * WARP * PACK + k);
}

INLINE bool item_exists(tile_t tile, uint row, uint k) {
    return tile.full || tile.own + (row * WARP * PACK + k) < tile.to - tile.from;
}

#define PREFETCH_ROW(data, offset, tile, row)                                     \
    prefetch_on_cpu(data + (offset + item_index(tile, row, 0)), WALK_AHEAD_BYTES, \
                    LONG_PACKS ? PACK * sizeof(*data) : 0)

#define MOVES_AS_WORDS(type) (!LONG_PACKS && sizeof(type) * PACK % 16 == 0)
#define IS_ALIGNED(type, offset, tile) ((uint)((offset) + (tile).first) * sizeof(type) % 16 == 0)

// Defines load_NAME and store_NAME. A load fills items that do not exist with zero bytes.
//
// Packs move as uint4 where they can: compilers split a struct's move into its members'.
#define DEFINE_TILE_IO(name, type)                                                           \
    typedef union {                                                                          \
        uint4 words[(sizeof(type) * PACK + 15) / 16];                                        \
        type items[PACK];                                                                    \
    } name##_pack_t;                                                                         \
                                                                                             \
    INLINE void load_##name(type items[ROWS][PACK], global const type *data, ulong offset,   \
                            tile_t tile) {                                                   \
        if (MOVES_AS_WORDS(type) && tile.full && IS_ALIGNED(type, offset, tile)) {           \
            global const name##_pack_t *packs =                                              \
                (global const name##_pack_t *)(data + (offset + item_index(tile, 0, 0)));    \
            FOR_EACH_ROW(row) {                                                              \
                name##_pack_t pack;                                                          \
                FOR_EACH_WORD(w, pack) pack.words[w] = packs[row * WARP].words[w];           \
                FOR_EACH_IN_PACK(k) items[row][k] = pack.items[k];                           \
            }                                                                                \
        } else if (GROUP == 1 && tile.full) {                                                \
            FOR_EACH_ROW(row) {                                                              \
                PREFETCH_ROW(data, offset, tile, row);                                       \
                FOR_EACH_IN_PACK(k) items[row][k] = data[offset + item_index(tile, row, k)]; \
            }                                                                                \
        } else {                                                                             \
            union { uchar bytes[sizeof(type)]; type value; } zero = {{0}};                   \
            FOR_EACH_ITEM(row, k) {                                                          \
                items[row][k] = zero.value;                                                  \
                if (item_exists(tile, row, k))                                               \
                    items[row][k] = data[offset + item_index(tile, row, k)];                 \
            }                                                                                \
        }                                                                                    \
    }                                                                                        \
                                                                                             \
    /* The head aligns `offset`, but for a slice in place and in a MONOTONE scan. */         \
    INLINE void store_##name(type items[ROWS][PACK], global type *data, ulong offset,        \
                             tile_t tile) {                                                  \
        if (MOVES_AS_WORDS(type) && tile.full &&                                             \
            (!(USES_HOST_MEMORY || MONOTONE) || IS_ALIGNED(type, offset, tile))) {           \
            global name##_pack_t *packs =                                                    \
                (global name##_pack_t *)(data + (offset + item_index(tile, 0, 0)));          \
            FOR_EACH_ROW(row) {                                                              \
                name##_pack_t pack;                                                          \
                FOR_EACH_IN_PACK(k) pack.items[k] = items[row][k];                           \
                FOR_EACH_WORD(w, pack) packs[row * WARP].words[w] = pack.words[w];           \
            }                                                                                \
        } else {                                                                             \
            FOR_EACH_ITEM(row, k) {                                                          \
                if (item_exists(tile, row, k))                                               \
                    data[offset + item_index(tile, row, k)] = items[row][k];                 \
            }                                                                                \
        }                                                                                    \
    }

#define DEFINE_COLUMN_IO(n) DEFINE_TILE_IO(column##n, column##n##_t)
#define LOAD_COLUMN(n)                  \
    column##n##_t items##n[ROWS][PACK]; \
    load_column##n(items##n, params->column##n, params->column##n##_offset, tile);

#if DERIVED

EACH_SOURCE(DEFINE_COLUMN_IO)

// Work-items that cooperate load whole packs of each column first.
#if GROUP > 1
#define LOAD_SOURCES EACH_SOURCE(LOAD_COLUMN)
#define SOURCE_ITEM(n) items##n[row][k],
#else
#define LOAD_SOURCES
#define SOURCE_ITEM SOURCE_AT_INDEX
#endif

INLINE void prefetch_row_of_sources(tile_t tile, uint row, PARAMS) {
#define PREFETCH_SOURCE_ROW(n) \
    PREFETCH_ROW(params->column##n, params->column##n##_offset, tile, row);
    EACH_SOURCE(PREFETCH_SOURCE_ROW)
}

INLINE tile_t derive_tile(in_t items[ROWS][PACK], tile_t tile, PARAMS) {
    const union { uchar bytes[sizeof(in_t)]; in_t value; } zero = {{0}};
    LOAD_SOURCES
    FOR_EACH_ROW(row) prefetch_row_of_sources(tile, row, params);
    FOR_EACH_ROW(row) READ_EACH_IN_PACK(k) {
        items[row][k] = zero.value;
        if (!item_exists(tile, row, k)) continue;
        const ulong index = item_index(tile, row, k);
        const bool keeps = passes_filters(EACH_SOURCE(SOURCE_ITEM) index, params);
        items[row][k] = derive_if(keeps, EACH_SOURCE(SOURCE_ITEM) index, params);
#if SIFTS
        tile.kept |= (ulong)keeps << (row * PACK + k);
#endif
    }
#if SIFTS
    tile.is_sifted = true;
#endif
    return tile;
}

#if SIFTS
#define load_input(items, data, offset, tile) (tile = derive_tile(items, tile, params))
#else
#define load_input(items, data, offset, tile) derive_tile(items, tile, params)
#endif

#else

DEFINE_TILE_IO(input, in_t)

#endif

// Whether an item exists, and no filter leaves it out.
#define PASSES_AT(tile, row, k) \
    (item_exists(tile, row, k) && is_kept(item_index(tile, row, k), params))
#if SIFTS
#define ITEM_IS_KEPT(tile, row, k) \
    (tile.is_sifted ? tile.kept >> (row * PACK + k) & 1 : PASSES_AT(tile, row, k))
#elif FILTERED
#define ITEM_IS_KEPT PASSES_AT
#else
#define ITEM_IS_KEPT item_exists
#endif

INLINE bool item_counts(in_t item, tile_t tile, uint row, uint k, PARAMS) {
#if SKIP_NAN
    if (IS_NAN(IN, item)) return false;
#endif
    return ITEM_IS_KEPT(tile, row, k);
}

// Asks the L2 cache for a tile that a later work-group will load. Memory then stays busy while
// this one waits in a look-back.
#define PREFETCH_BYTES_PER_UNIT 65536
#define PREFETCH_DISTANCE(bytes) \
    ((COMPUTE_UNITS * PREFETCH_BYTES_PER_UNIT / (TILE * (bytes)) + 1) * TILE)

INLINE void prefetch_tile_at(global const void *first, uint element_bytes) {
    const uint tile_bytes = TILE * element_bytes;
    UNROLL for (uint round = 0; round < tile_bytes; round += GROUP * L2_LINE_BYTES) {
        uint byte = round + LOCAL_ID * L2_LINE_BYTES;
        if (byte < tile_bytes) prefetch_to_l2(first, byte);
    }
}

#if DERIVED
#define PLUS_SOURCE_BYTES(n) +sizeof(column##n##_t)
#define PREFETCH_SOURCE(n) prefetch_tile_at(&COLUMN_AT(n, ahead), sizeof(column##n##_t));
#define prefetch_ahead(data, offset, extent, tile) prefetch_sources(extent, tile, params)

INLINE void prefetch_sources(extent_t extent, tile_t tile, PARAMS) {
    const uint bytes = max((uint)(0 EACH_SOURCE(PLUS_SOURCE_BYTES)), 1u);
    const ulong ahead = tile.first + PREFETCH_DISTANCE(bytes);
    if (ahead + TILE > extent.len) return;
    EACH_SOURCE(PREFETCH_SOURCE)
}
#else
INLINE void prefetch_ahead(global const in_t *data, ulong offset, extent_t extent, tile_t tile) {
    const ulong ahead = tile.first + PREFETCH_DISTANCE((uint)sizeof(in_t));
    if (ahead + TILE <= extent.len) prefetch_tile_at(data + offset + ahead, sizeof(in_t));
}
#endif
