// One pass of a radix sort over one tile: order the keys by a digit in local memory, then write
// each digit's run to where it belongs. Values follow their keys by the same route.
#pragma requires in_t, IN, VALUE_BYTES
#pragma requires SWEEPS    // tiles look back for their places
#pragma switch KEEPS_TIES  // floats that tie keep their order
#include "lib/tile.cl"
#include "lib/digit_rank.cl"

typedef ulong carry_t;
INLINE carry_t empty_carry(void) { return 0; }
INLINE carry_t join(carry_t a, carry_t b, PARAMS) { return a + b; }

#include "lib/block.cl"
#include "lib/digit_look_back.cl"

typedef KEY(IN) key_t;

#if PACK != 1
#error "a stable ranking needs each row of keys to be contiguous"
#endif

#if VALUE_BYTES == 0
typedef uchar value_t;
#endif

// Work on the digits themselves is shared out in contiguous runs.
#define DIGITS_EACH ((DIGITS + GROUP - 1) / GROUP)
#if GROUP > 1 && DIGITS_EACH > 4
// So many copies of the look-back would take minutes to compile.
#define UNROLL_DIGITS _Pragma("nounroll")
#else
#define UNROLL_DIGITS UNROLL
#endif
#define FOR_EACH_OWN_DIGIT(k, digit)                                                              \
    UNROLL_DIGITS for (uint k = 0, digit = LOCAL_ID * DIGITS_EACH; k < DIGITS_EACH; k++, digit++) \
        if (digit < DIGITS)

typedef struct {
    uint shift, mask;
    key_t flip;  // all ones to sort in descending order
} digit_t;

// An item travels as its key. With KEEPS_TIES, several floats share one, and each travels as its
// own bits instead.
#if KEEPS_TIES
typedef union {
    in_t item;
    key_t bits;
} raw_t;

INLINE key_t key_of(in_t item, digit_t digit) { return TO_TIED_KEY(IN, item) ^ digit.flip; }
INLINE key_t to_travel(in_t item, digit_t digit) { return ((raw_t){.item = item}).bits; }
INLINE in_t from_travel(key_t bits, digit_t digit) { return ((raw_t){.bits = bits}).item; }
INLINE key_t key_in(key_t bits, digit_t digit) { return key_of(from_travel(bits, digit), digit); }
#else
INLINE key_t key_of(in_t item, digit_t digit) { return TO_UNTIED_KEY(IN, item) ^ digit.flip; }
INLINE key_t to_travel(in_t item, digit_t digit) { return key_of(item, digit); }
INLINE in_t from_travel(key_t key, digit_t digit) { return FROM_UNTIED_KEY(IN, key ^ digit.flip); }
INLINE key_t key_in(key_t key, digit_t digit) { return key; }
#endif

INLINE uint digit_of(key_t key, digit_t digit) { return (uint)(key >> digit.shift) & digit.mask; }

INLINE digit_t digit_at(uint shift, uint end_bit, uint descending) {
    digit_t digit = {shift, (1u << min(end_bit - shift, (uint)RADIX_BITS)) - 1, 0};
    if (descending) digit.flip = MAX_KEY(IN);
    return digit;
}

typedef struct {
    global const in_t *keys;
    global in_t *keys_out;         // null if only the values are wanted
    global const value_t *values;  // null if they are the keys' indices
    global value_t *values_out;
    extent_t extent;
    digit_t digit;
} pass_t;

#define DIGIT_ARGS ulong len, uint shift, uint end_bit, uint descending
#define PASS_ARGS                                                                             \
    global const in_t *keys, ulong keys_offset, global in_t *keys_out, ulong keys_out_offset, \
        global const value_t *values, ulong values_offset, global value_t *values_out,        \
        ulong values_out_offset, DIGIT_ARGS
#define BIND_PASS                                                                          \
    pass_t pass = {keys + keys_offset, keys_out + keys_out_offset, values + values_offset, \
                   values_out + values_out_offset, {len, 0}, digit_at(shift, end_bit, descending)}

// From its output back to its input.
INLINE pass_t reversed(pass_t pass) {
    return (pass_t){pass.keys_out,   (global in_t *)pass.keys,
                    pass.values_out, (global value_t *)pass.values,
                    pass.extent,     pass.digit};
}

// All that counts of a key, given the lowest digit.
INLINE key_t bits_of(in_t item, digit_t digit, uint end_bit) {
    const key_t below_end = end_bit ? MAX_KEY(IN) >> (sizeof(key_t) * 8 - end_bit) : 0;
    return (key_t)(key_of(item, digit) & below_end) >> digit.shift;
}

// Where a tile learns the number of keys before its own, for each of a work-item's digits.
typedef struct {
    global const ulong *totals;  // of the whole input; null if the tile is the whole input
    ulong earlier[DIGITS_EACH];  // known beforehand; move_tile adds all through this tile
    count_board_t board;         // the tiles between those and this one, in a sweep
} placement_t;

// A tile of wide items goes through local memory in two parts, so that it can be as long as any:
// longer tiles write longer runs, which memory serves better.
#pragma constant WIDE_ITEM_BYTES 8
#define ROUNDS (sizeof(key_t) >= WIDE_ITEM_BYTES || sizeof(value_t) >= WIDE_ITEM_BYTES ? 2 : 1)
#define ROUND_ROWS ((ROWS + ROUNDS - 1) / ROUNDS)
#define ROUND_ITEMS (ROUND_ROWS * GROUP)

typedef struct {
    union {
        key_t keys[ROUND_ITEMS];
        value_t values[ROUND_ITEMS];
        carry_t slots[GROUP];
    } staged;
    digit_counters_t digits;
    ulong destinations[DIGITS];  // added to a place in the tile, gives the place in the output
    uint shift, ticket;
    uint after_silent;  // the tile after the latest that a look-back has given up on, or 0
} shared_t;

// What a work-item must remember to send values after their keys, packed to save registers.
typedef struct {
    uint places[(ROWS + 1) / 2];  // of the items that it loaded
    uint digits[(ROWS + 3) / 4];  // of the items that it stores
} route_t;

#define PUT_FIELD(words, bits, row, field) \
    words[(row) / (32 / bits)] |= (field) << (row) % (32 / bits) * bits
#define GET_FIELD(words, bits, row) \
    (words[(row) / (32 / bits)] >> (row) % (32 / bits) * bits & ((1 << bits) - 1))

// The rows of the ordered tile that a round stores.
#define FOR_EACH_ROW_OF_ROUND(row, round, tile)                                       \
    UNROLL for (uint row = round * ROUND_ROWS; row < (round + 1) * ROUND_ROWS; row++) \
        if (row < ROWS && (tile.full || row * GROUP + own < tile.to))

// Items that do not exist take the largest key, so that a stable ranking puts them last.
INLINE void load_keys(key_t keys[ROWS], pass_t pass, tile_t tile) {
    global const in_t *own = pass.keys + item_index(tile, 0, 0);
    SPECIALISE(tile, FOR_EACH_ROW(row) {
        keys[row] = MAX_KEY(IN);
        if (item_exists(tile, row, 0)) keys[row] = to_travel(own[row * WARP], pass.digit);
    })
}

// Tied keys cost too much to find twice, and no float has the largest in both directions.
#if KEEPS_TIES
#define FIND_DIGITS(keys, pass, tile)                                                   \
    uint digits[(ROWS + 3) / 4] = {0};                                                  \
    FOR_EACH_ROW(row) {                                                                 \
        const uint digit = digit_of(key_in(keys[row], pass.digit), pass.digit);         \
        PUT_FIELD(digits, 8, row, item_exists(tile, row, 0) ? digit : pass.digit.mask); \
    }                                                                                   \
    UNROLL for (uint w = 0; w < (ROWS + 3) / 4; w++) digits[w] = afresh(digits[w])
#define DIGIT_OF_ROW(row) GET_FIELD(digits, 8, row)
#else
#define FIND_DIGITS(keys, pass, tile)
#define DIGIT_OF_ROW(row) digit_of(keys[row], pass.digit)
#endif

// Turns the warps' counts into their first places, and finds each own digit's count and the
// offset from its place in the tile to the start of its run in the output.
INLINE void scan_counters(uint counts[DIGITS_EACH], ulong offsets[DIGITS_EACH],
                          const placement_t *placement, local shared_t *shared,
                          PARAMS) {
    // One scan serves both sums: the tile's in the low bits, the whole input's above them.
    const uint tile_bits = 16;
    ulong both[DIGITS_EACH], sum = 0;
    FOR_EACH_OWN_DIGIT(k, digit) {
        counts[k] = 0;
        UNROLL for (uint warp = 0; warp < WARPS; warp++)
            counts[k] += shared->digits.counters[warp][digit];
        if (SWEEPS) post_count(placement->board, digit, counts[k]);
        both[k] =
            (placement->totals ? placement->totals[digit] : counts[k]) << tile_bits | counts[k];
        sum += both[k];
    }
    ulong before = block_scan(sum, shared->staged.slots, params).before;
    FOR_EACH_OWN_DIGIT(k, digit) {
        uint place = before & ((1 << tile_bits) - 1);
        offsets[k] = (before >> tile_bits) - place;
        UNROLL for (uint warp = 0; warp < WARPS; warp++) {
            uint count = shared->digits.counters[warp][digit];
            shared->digits.counters[warp][digit] = place;
            place += count;
        }
        before += both[k];
    }
}

// Adds the launch's earlier tiles to `earlier`. The work-group counts a silent tile's keys itself,
// in the first warp's counters: no pass writes what it reads.
INLINE void look_back(placement_t *placement, const uint counts[DIGITS_EACH], pass_t pass,
                      local shared_t *shared) {
    const count_board_t board = placement->board;
    digit_look_t looks[DIGITS_EACH];
    FOR_EACH_OWN_DIGIT(k, digit) looks[k] = (digit_look_t){0, (int)board.tile - 1, false};
    for (;;) {
        FOR_EACH_OWN_DIGIT(k, digit) {
            count_earlier(looks + k, board, digit, counts[k]);
            if (PATIENCE && !looks[k].is_done) atomic_max(&shared->after_silent, looks[k].next + 1);
        }
        if (!PATIENCE) break;
        SYNC_GROUP();
        const int silent = (int)shared->after_silent - 1;
        if (silent < 0) break;
        local uint *counters = shared->digits.counters[0];
        FOR_EACH_OWN_DIGIT(k, digit) counters[digit] = 0;
        SYNC_GROUP();
        if (LOCAL_ID == 0) shared->after_silent = 0;
        const ulong first = (board.first_tile + silent) * TILE;
        const uint len = min(sub_sat(pass.extent.len, first), (ulong)TILE);
        for (uint i = LOCAL_ID; i < len; i += GROUP)
            atomic_inc(counters + digit_of(key_of(pass.keys[first + i], pass.digit), pass.digit));
        SYNC_GROUP();
        FOR_EACH_OWN_DIGIT(k, digit) if (looks[k].next == silent) {
            looks[k].sum += counters[digit];
            looks[k].next--;
        }
    }
    FOR_EACH_OWN_DIGIT(k, digit) placement->earlier[k] += looks[k].sum;
}

INLINE void load_values(value_t values[ROWS], pass_t pass, tile_t tile) {
#if VALUE_BYTES == 4 || VALUE_BYTES == 8
    if (!pass.values) {
        ulong first = tile.first + afresh(tile.own);
        FOR_EACH_ROW(row) {
            union { ulong index; value_t value; } both = {first + row * WARP};
            values[row] = both.value;
        }
        return;
    }
#endif
    global const value_t *own = pass.values + item_index(tile, 0, 0);
    const value_t none = {0};
    SPECIALISE(tile, FOR_EACH_ROW(row) {
        values[row] = none;
        if (item_exists(tile, row, 0)) values[row] = own[row * WARP];
    })
}

INLINE void store_keys(uint round, route_t *route, pass_t pass, tile_t tile,
                       local shared_t *shared) {
    const uint own = afresh(LOCAL_ID);
    FOR_EACH_ROW_OF_ROUND(row, round, tile) {
        key_t key = shared->staged.keys[row % ROUND_ROWS * GROUP + own];
        uint digit = digit_of(key_in(key, pass.digit), pass.digit);
        PUT_FIELD(route->digits, 8, row, digit);
        if (VALUE_BYTES && !pass.keys_out) continue;
        global in_t *run = pass.keys_out + own + shared->destinations[digit];
        run[row * GROUP] = from_travel(key, pass.digit);
    }
}

INLINE void store_values(uint round, route_t *route, pass_t pass, tile_t tile,
                         local shared_t *shared) {
    const uint own = afresh(LOCAL_ID);
    FOR_EACH_ROW_OF_ROUND(row, round, tile) {
        global value_t *run =
            pass.values_out + own + shared->destinations[GET_FIELD(route->digits, 8, row)];
        run[row * GROUP] = shared->staged.values[row % ROUND_ROWS * GROUP + own];
    }
}

#define STAGE(array, round, place, item)                            \
    if (ROUNDS == 1 || (place) - round * ROUND_ITEMS < ROUND_ITEMS) \
        shared->staged.array[(place) - round * ROUND_ITEMS] = item

// Its barriers order global memory too: a tile that is the whole input is sorted where it lies.
INLINE void move_tile(pass_t pass, tile_t tile, placement_t *placement, local shared_t *shared,
                      PARAMS) {
    key_t keys[ROWS];
    tile.own = afresh(tile.own);
    load_keys(keys, pass, tile);
    FIND_DIGITS(keys, pass, tile);
    clear_counters(&shared->digits);
    if (LOCAL_ID == 0) {
        shared->shift = pass.digit.shift;
        shared->after_silent = 0;
    }
    SYNC_GROUP();
    // Counting first lets later tiles look back while this one ranks.
    FOR_EACH_ROW(row) count_digit(&shared->digits, DIGIT_OF_ROW(row));
    SYNC_GROUP();
    uint counts[DIGITS_EACH];
    ulong offsets[DIGITS_EACH];
    scan_counters(counts, offsets, placement, shared, params);
    SYNC_GROUP();

    // Read back from memory, or the compiler would keep each key's digit from the count till now.
    pass.digit.shift = *(volatile local uint *)&shared->shift;
    route_t route = {{0}, {0}};
    FOR_EACH_ROW(row) {
        uint place = rank_digit(&shared->digits, DIGIT_OF_ROW(row));
        PUT_FIELD(route.places, 16, row, place);
        STAGE(keys, 0, place, keys[row]);
    }
    if (VALUE_BYTES && pass.values && tile.full)
        prefetch_tile_at(pass.values + tile.first, VALUE_BYTES);
    if (SWEEPS) look_back(placement, counts, pass, shared);
    FOR_EACH_OWN_DIGIT(k, digit) {
        shared->destinations[digit] = offsets[k] + placement->earlier[k];
        placement->earlier[k] += counts[k];
    }
    UNROLL for (uint round = 0; round < ROUNDS; round++) {
        if (round > 0)
            FOR_EACH_ROW(row) STAGE(keys, round, GET_FIELD(route.places, 16, row), keys[row]);
        SYNC_GROUP_AND_GLOBAL();
        SPECIALISE(tile, store_keys(round, &route, pass, tile, shared))
        SYNC_GROUP_AND_GLOBAL();
    }
    if (VALUE_BYTES == 0) return;

    // Loaded this late, the values take the registers that the keys had.
    value_t values[ROWS];
    load_values(values, pass, tile);
    UNROLL for (uint round = 0; round < ROUNDS; round++) {
        FOR_EACH_ROW(row) STAGE(values, round, GET_FIELD(route.places, 16, row), values[row]);
        SYNC_GROUP_AND_GLOBAL();
        SPECIALISE(tile, store_values(round, &route, pass, tile, shared))
        SYNC_GROUP_AND_GLOBAL();
    }
}
