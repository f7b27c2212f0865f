// Segments as runs of equal keys.
#pragma requires result_t, shared_t
#include "lib/key_words.cl"

DEFINE_TILE_IO(keys, key_bits_t)

typedef struct {
    global const key_bits_t *keys;
    ulong offset;
    extent_t extent;
} segments_t;

#define SEGMENTS_ARGS global const key_bits_t *keys, ulong keys_offset
#define SEGMENTS(extent) ((segments_t){keys, keys_offset, extent})

// How many keys a work-item keeps in registers to write them out. Each has its own copy of the
// code that writes a result. Any more would leave an H100 one work-group fewer on each unit.
#define HELD_BYTES (GROUP > 1 && sizeof(result_t) <= 16 ? 112 : 0)
#define HELD (STRIP * sizeof(key_bits_t) <= HELD_BYTES ? STRIP : HELD_BYTES / sizeof(key_bits_t))

// A tile, and what a work-item knows of its segments.
typedef struct {
    tile_t tile;
#if COUNTS_ENDS
    key_bits_t held[HELD > 0 ? HELD : 1];
#endif
} window_t;

INLINE void open_window(window_t *window, segments_t segments, ulong index) {
    window->tile = tile_at(segments.extent, index);
}

INLINE tiles_t covered_tiles(segments_t segments, ulong block, ulong share) {
    return block_of_tiles(segments.extent, block, share);
}

INLINE void mark_ends(local shared_t *shared, segments_t segments, const window_t *window) {
    const tile_t tile = window->tile;
    global const key_bits_t *keys = segments.keys + segments.offset;
    const ulong len = segments.extent.len;
    if (sizeof(key_bits_t) > 8 || !tile.full || tile.first + TILE == len) {
        for (uint position = tile.from + LOCAL_ID; position < tile.to; position += GROUP) {
            ulong i = tile.first + position;
            mark(shared, position, i + 1 == len || keys_differ(keys[i], keys[i + 1]));
        }
        return;
    }
    key_bits_t own[ROWS][PACK], next[ROWS];
    load_keys(own, segments.keys, segments.offset, tile);
    FOR_EACH_ROW(row) next[row] = keys[item_index(tile, row, PACK)];
    FOR_EACH_ROW(row) {
        uint ends = (uint)keys_differ(own[row][PACK - 1], next[row]) << (PACK - 1);
        UNROLL for (uint k = 0; k + 1 < PACK; k++)
            ends |= (uint)keys_differ(own[row][k], own[row][k + 1]) << k;
        mark(shared, pack_position(row) * PACK, ends);
    }
}

#if COUNTS_ENDS

// The candidates for a tile's ends are those listed or, failing that, its positions.
INLINE uint candidate_count(tile_t tile, uint ends) {
    return ends <= MAX_LISTED ? ends : tile.to - tile.from;
}

INLINE uint position_of(uint candidate, local const shared_t *shared, tile_t tile, uint ends) {
    return ends <= MAX_LISTED ? shared->listed[candidate] : tile.from + candidate;
}

INLINE key_bits_t key_at(segments_t segments, tile_t tile, uint position) {
    return (segments.keys + (segments.offset + tile.first))[position];
}

// Lists the ends of a scanned tile, and loads the first candidates' keys: after a look-back, they
// might have left the cache.
INLINE void hold_keys(window_t *window, local shared_t *shared, segments_t segments,
                      prefix_t prefix) {
    const uint ends = prefix.total.ends, count = candidate_count(window->tile, ends);
    uint rank = prefix.before.ends;
    for (uint own = ends <= MAX_LISTED ? shared->ends[LOCAL_ID] : 0; own; own &= own - 1)
        shared->listed[rank++] = LOCAL_ID * STRIP + 31 - clz(own & -own);
    SYNC_GROUP();
    UNROLL for (uint round = 0; round < HELD; round++) {
        uint candidate = round * GROUP + LOCAL_ID;
        if (candidate >= count) break;
        uint position = position_of(candidate, shared, window->tile, ends);
        window->held[round] = key_at(segments, window->tile, position);
    }
}

#endif
