// Segments as runs of keys with equal bits. The host defines KEY_WORD and KEY_WORDS.

typedef struct {
    KEY_WORD words[KEY_WORDS];
} key_bits_t;

DEFINE_TILE_IO(keys, key_bits_t)

typedef struct {
    global const key_bits_t *keys;
    ulong offset;
    extent_t extent;
} segments_t;

#define SEGMENTS_ARGS global const key_bits_t *keys, ulong keys_offset
#define SEGMENTS(extent) ((segments_t){keys, keys_offset, extent})

INLINE tile_t covered_tile(segments_t segments, ulong index) {
    return tile_at(segments.extent, index);
}

INLINE tiles_t covered_tiles(segments_t segments, ulong block, ulong share) {
    return block_of_tiles(segments.extent, block, share);
}

INLINE bool keys_differ(key_bits_t a, key_bits_t b) {
    bool differ = false;
    for (uint w = 0; w < KEY_WORDS; w++) differ |= a.words[w] != b.words[w];
    return differ;
}

INLINE void mark_ends(local shared_t *shared, segments_t segments, ulong index, tile_t tile) {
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

// The place of the set bit that has `rank` others below it.
INLINE uint nth_bit(uint bits, uint rank) {
    uint place = 0;
    UNROLL for (uint width = 16; width > 0; width /= 2) {
        uint below = popcount(bits >> place & ((1u << width) - 1));
        place += rank >= below ? width : 0;
        rank -= rank >= below ? below : 0;
    }
    return place;
}

// The position of the tile's end that has `rank` others before it.
INLINE uint nth_end(local const shared_t *shared, uint rank) {
    const uint before_tile = shared->before[0].ends;
    uint strip = 0;
    UNROLL for (uint step = 1u << (31 - clz((uint)GROUP)); step > 0; step /= 2) {
        uint later = strip + step;
        if (later < GROUP && (uint)shared->before[later].ends - before_tile <= rank) strip = later;
    }
    rank -= (uint)shared->before[strip].ends - before_tile;
    return strip * STRIP + nth_bit(shared->ends[strip], rank);
}
