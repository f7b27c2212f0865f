// Sorting the rows of a matrix of numbers, by a bitonic network.
//
// A row is padded, in thought only, to 2^levels places. Level n merges runs of 2^n: it first orders
// each place with its mirror image in the run, and then with the places 2^(n - 2) down to 1 away.
// A work-item holds the 32 keys whose places differ in five neighbouring bits, and so takes five
// such steps at once.
#pragma requires IN_BYTES
#pragma switch DESCENDING
#pragma constant NETWORK_BITS 5
#pragma constant NETWORKS_ALONE 16  // a work-item alone runs so many, in the lanes of a vector
#define IN_IS_NUMBER 1
#include "lib/batch.cl"

#define KEYS (1u << NETWORK_BITS)
#define WAYS (GROUP == 1 ? NETWORKS_ALONE : 1)
#define LOG2(n) \
    ((n > 1) + (n > 3) + (n > 7) + (n > 15) + (n > 31) + (n > 63) + (n > 127) + (n > 255))
// A tile has so many lanes, which a work-item alone plays in turn.
#define LANES (1u << LOG2((GROUP == 1 ? BLOCK_TILES : GROUP)))
#define TILE_BITS (LOG2(LANES) + NETWORK_BITS)

typedef KEY(IN) key_t;
#if GROUP > 1
typedef key_t keys_t;
#elif IN_BYTES == 1
typedef uchar16 keys_t;
#elif IN_BYTES == 2
typedef ushort16 keys_t;
#elif IN_BYTES == 4
typedef uint16 keys_t;
#else
typedef ulong16 keys_t;
#endif

#define PADDING MAX_KEY(IN)
#define FLIP (DESCENDING ? MAX_KEY(IN) : 0)
INLINE key_t key_of(in_t element) { return TO_UNTIED_KEY(IN, element) ^ FLIP; }
INLINE in_t element_of(key_t key) { return FROM_UNTIED_KEY(IN, (key_t)(key ^ FLIP)); }

#define FOR_EACH_KEY(j) _Pragma("unroll") for (uint j = 0; j < KEYS; j++)
#define FOR_EACH_WAY(way) for (uint way = 0; way < WAYS; way++)

// Orders each key with the one whose number differs in the bits of `apart`.
INLINE void order_keys(keys_t keys[KEYS], const uint apart) {
    FOR_EACH_KEY(j) if (j < (j ^ apart)) {
        const keys_t a = keys[j], b = keys[j ^ apart];
        keys[j] = LESSER(a, b);
        keys[j ^ apart] = GREATER(a, b);
    }
}

// The steps for the lowest `bits` bits, but for a mirror step.
INLINE void take_steps(keys_t keys[KEYS], uint bits) {
    if (bits > 4) order_keys(keys, 16);
    if (bits > 3) order_keys(keys, 8);
    if (bits > 2) order_keys(keys, 4);
    if (bits > 1) order_keys(keys, 2);
    if (bits > 0) order_keys(keys, 1);
}

INLINE void take_level(keys_t keys[KEYS], const uint level) {
    order_keys(keys, (1u << level) - 1);
    take_steps(keys, level - 1);
}

// The place of a lane's first key, when its keys lie 2^shift apart. For a mirror step, the later
// half of its keys count from the mirror image of that.
#define FIRST_PLACE(lane, shift) (lane >> shift << (shift + NETWORK_BITS) | LOW(lane, shift))
#define MIRROR_PLACE(lane, shift) (lane >> shift << (shift + NETWORK_BITS) | LOW(~lane, shift))
#define LOW(number, bits) ((number) ^ (number) >> bits << bits)

// A gap after every 32 keeps the lanes in different memory banks.
#define SLOT(place) ((place) + (place) / 32)
#define SLOTS SLOT(LANES * KEYS)

#if GROUP == 1
#define FOR_EACH_LANE(lane) for (uint lane = 0; lane < LANES; lane++)
#else
#define FOR_EACH_LANE(lane) const uint lane = afresh(LOCAL_ID); if (GROUP == LANES || lane < LANES)
#endif

// A round on a tile: each lane loads its `keys`, which lie 2^shift apart, and runs `steps`.
#define TAKE_ROUND(tile, shift, mirrors, steps)                                            \
    do {                                                                                   \
        FOR_EACH_LANE(lane) {                                                              \
            local keys_t *early = tile + SLOT(FIRST_PLACE(lane, shift));                   \
            local keys_t *late = mirrors ? tile + SLOT(MIRROR_PLACE(lane, shift)) : early; \
            keys_t keys[KEYS];                                                             \
            FOR_EACH_KEY(j) keys[j] = (j < KEYS / 2 ? early : late)[SLOT(j << shift)];     \
            steps;                                                                         \
            FOR_EACH_KEY(j) (j < KEYS / 2 ? early : late)[SLOT(j << shift)] = keys[j];     \
        }                                                                                  \
        SYNC_GROUP();                                                                      \
    } while (0)

INLINE void take_first_levels(local keys_t *tile, uint levels) {
    TAKE_ROUND(tile, 0, false, {
        if (levels > 0) take_level(keys, 1);
        if (levels > 1) take_level(keys, 2);
        if (levels > 2) take_level(keys, 3);
        if (levels > 3) take_level(keys, 4);
        if (levels > 4) take_level(keys, 5);
    });
}

// The next round of a level, whose steps for the lowest `bits` bits of a place are left.
INLINE void continue_level(local keys_t *tile, uint bits) {
    const uint steps = LESSER(bits, (uint)NETWORK_BITS), shift = bits - steps;
    TAKE_ROUND(tile, shift, false, take_steps(keys, steps));
}

// A GPU needs every shift as a constant. For a CPU's compiler, loops are less work.
#if ON_CPU
#define FINISH_LEVEL(tile, bits) \
    for (int left = bits; left > 0; left -= NETWORK_BITS) continue_level(tile, left)
#define FOR_EACH_LEVEL(DO) \
    for (uint level = NETWORK_BITS + 1; level <= TILE_BITS; level++) DO(level)
#else
#define FINISH_LEVEL(tile, bits)                    \
    continue_level(tile, bits);                     \
    if (bits > 5) continue_level(tile, bits - 5);   \
    if (bits > 10) continue_level(tile, bits - 10)
#define FOR_EACH_LEVEL(DO) DO(6) DO(7) DO(8) DO(9) DO(10) DO(11) DO(12) DO(13)
#endif

typedef struct {
    ulong count, len;
    uint levels;
    uint pieces;  // of a row, for tiles or for work-groups
} rows_t;

// Some whole rows, or a piece of one.
typedef struct {
    ulong first;
    uint rows, len, levels;
    uint full;  // whether every place holds an element
} tile_rows_t;

INLINE tile_rows_t rows_of_tile(rows_t all, uint tile) {
    const uint levels = LESSER(all.levels, (uint)TILE_BITS), most = 1u << (TILE_BITS - levels);
    const ulong row = (ulong)(tile / all.pieces) * most;
    const ulong place = (ulong)(tile % all.pieces) << levels;
    const uint rows = row < all.count ? LESSER(all.count - row, (ulong)most) : 0;
    const uint len = LESSER(all.len - place, 1ul << levels);
    tile_rows_t own = {rows ? row * all.len + place : 0, rows, len, levels,
                       rows * len == LANES * KEYS};
    return own;
}

// A work-item's places in a tile. Unrolled further, their addresses would take all its registers.
// `% GROUP` tells compilers that the places differ by constants.
#define PLACES_EACH ((LANES * KEYS + GROUP - 1) / GROUP)
#define FOR_EACH_PLACE(place)                                                   \
    _Pragma("unroll 16") for (uint round = 0, place = afresh(LOCAL_ID) % GROUP; \
                              round < PLACES_EACH; round++, place += GROUP)     \
        if (place < LANES * KEYS)

// Whether a place holds an element, and which.
INLINE bool find_element(tile_rows_t own, uint place, uint *index) {
    const uint row = place >> own.levels, column = LOW(place, own.levels);
    *index = own.full ? place : row * own.len + column;
    return own.full | ((row < own.rows) & (column < own.len));
}

#define KEY_IN(tile, place, way) ((local key_t *)(tile))[SLOT(place) * WAYS + (way)]

// With no branch, so that the loads overlap: padding loads the first element.
INLINE void load_way(local keys_t *tile, uint way, global const in_t *first, tile_rows_t own) {
    FOR_EACH_PLACE(place) {
        uint index;
        const bool exists = find_element(own, place, &index);
        KEY_IN(tile, place, way) = key_of(first[exists ? index : 0]) | (exists ? 0 : PADDING);
    }
}

INLINE void store_way(local const keys_t *tile, uint way, global in_t *first, tile_rows_t own) {
    FOR_EACH_PLACE(place) {
        uint index;
        const bool exists = find_element(own, place, &index);
        const in_t element = element_of(KEY_IN(tile, place, way));
        if (exists) first[index] = element;
    }
}

INLINE void load_tiles(local keys_t *tile, global const in_t *in, rows_t rows) {
    FOR_EACH_WAY(way) {
        tile_rows_t own = rows_of_tile(rows, get_group_id(0) * WAYS + way);
        // An empty tile reads an element of this work-group's, as others' may be changing.
        if (way > 0 && !own.rows) own.first = rows_of_tile(rows, get_group_id(0) * WAYS).first;
        SPECIALISE(own, load_way(tile, way, in + own.first, own))
    }
    SYNC_GROUP_AND_GLOBAL();
}

INLINE void store_tiles(local const keys_t *tile, global in_t *out, rows_t rows) {
    FOR_EACH_WAY(way) {
        tile_rows_t own = rows_of_tile(rows, get_group_id(0) * WAYS + way);
        SPECIALISE(own, store_way(tile, way, out + own.first, own))
    }
}

#define ROWS_ARGS rows_t rows, global in_t *data, ulong data_offset

// Every level that lies within a tile.
KERNEL void rows_sort_tiles(ROWS_ARGS, INPUT_ARGS PARAM_ARGS) {
    local keys_t tile[SLOTS];
    load_tiles(tile, in + in_offset, rows);
    take_first_levels(tile, rows.levels);
#define TAKE_LEVEL(level)                                                                   \
    if (level <= TILE_BITS && level <= rows.levels) {                                       \
        TAKE_ROUND(tile, (level - NETWORK_BITS), true, take_level(keys, NETWORK_BITS));     \
        FINISH_LEVEL(tile, (level - NETWORK_BITS));                                         \
    }
    FOR_EACH_LEVEL(TAKE_LEVEL)
    store_tiles(tile, data + data_offset, rows);
}

// The steps within a tile that end a higher level.
KERNEL void rows_finish_level(ROWS_ARGS PARAM_ARGS) {
    local keys_t tile[SLOTS];
    load_tiles(tile, data + data_offset, rows);
    FINISH_LEVEL(tile, TILE_BITS);
    store_tiles(tile, data + data_offset, rows);
}

// The keys of a lane in a row of `len`, which lie 2^shift apart.
typedef struct {
    ulong early, late, len;
    uint shift, mirrors;
    uint full;  // whether the row has all of the run that they lie in
} reach_t;

INLINE ulong place_in(reach_t reach, uint j, uint way) {
    const ulong late = reach.mirrors ? reach.late - way : reach.late + way;
    return (j < KEYS / 2 ? reach.early + way : late) + ((ulong)j << reach.shift);
}

INLINE void take_steps_in_row(global in_t *row, reach_t reach) {
    union { keys_t all[KEYS]; key_t each[KEYS][WAYS]; } keys;
    UNROLL for (uint j = 0; j < KEYS; j++) FOR_EACH_WAY(way) {
        const ulong place = place_in(reach, j, way);
        const bool exists = reach.full | (place < reach.len);
        keys.each[j][way] = key_of(row[exists ? place : reach.early]) | (exists ? 0 : PADDING);
    }
    if (reach.mirrors) order_keys(keys.all, KEYS - 1);
    else order_keys(keys.all, KEYS / 2);
    take_steps(keys.all, NETWORK_BITS - 1);
    UNROLL for (uint j = 0; j < KEYS; j++) FOR_EACH_WAY(way) {
        const ulong place = place_in(reach, j, way);
        if (reach.full | (place < reach.len)) row[place] = element_of(keys.each[j][way]);
    }
}

// Five steps of a higher level, on keys 2^shift apart, which must be at least WAYS.
KERNEL void rows_take_steps(ROWS_ARGS, uint shift, uint mirrors, uint turns PARAM_ARGS) {
    const uint block = get_group_id(0);
    global in_t *row = data + (data_offset + block / rows.pieces * rows.len);
    FOR_EACH_TURN(turn, turns) {
        const ulong round = (ulong)(block % rows.pieces) * turns + turn;
        const ulong lane = (round * GROUP + LOCAL_ID) * WAYS;
        const ulong early = FIRST_PLACE(lane, shift);
        const ulong late = mirrors ? MIRROR_PLACE(lane, shift) : early;
        if (early >= rows.len) return;
        const ulong run_end = ((lane >> shift) + 1) * KEYS << shift;
        reach_t reach = {early, late, rows.len, shift, mirrors, run_end <= rows.len};
        SPECIALISE(reach, take_steps_in_row(row, reach))
    }
}
