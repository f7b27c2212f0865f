// One pass of a radix sort over one tile: order the keys by a digit in local memory, then write
// each digit's run to where it belongs. Values follow their keys by the same route.
#include "lib/tile.cl"
#include "lib/digit_rank.cl"

typedef ulong carry_t;
INLINE carry_t empty_carry(void) { return 0; }
INLINE carry_t join(carry_t a, carry_t b, PARAMS) { return a + b; }

#include "lib/block.cl"
#include "lib/digit_look_back.cl"

typedef KEY(IN) key_t;

#if VALUE_BYTES == 0
typedef uchar value_t;
#endif

// Work on the digits themselves is shared out in contiguous runs.
#define DIGITS_EACH ((DIGITS + GROUP - 1) / GROUP)
#define FOR_EACH_OWN_DIGIT(k, digit)                                                       \
    UNROLL for (uint k = 0, digit = LOCAL_ID * DIGITS_EACH; k < DIGITS_EACH; k++, digit++) \
        if (digit < DIGITS)

typedef struct {
    uint shift, mask;
    key_t flip;  // all ones to sort in descending order
} digit_t;

INLINE key_t to_key(in_t item, digit_t digit) { return TO_KEY(IN, item) ^ digit.flip; }
INLINE uint digit_of(key_t key, digit_t digit) { return (uint)(key >> digit.shift) & digit.mask; }

INLINE digit_t digit_at(uint shift, uint end_bit, uint descending) {
    digit_t digit = {shift, (1u << min(end_bit - shift, (uint)DIGIT_BITS)) - 1, 0};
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
    // Whether keys that agree in all bits so far may swap: nobody could tell in the end.
    bool anonymous;
} pass_t;

// Where a tile learns the number of keys before its own, for each of a work-item's digits.
typedef struct {
    global const ulong *totals;  // of the whole input; null if the tile is the whole input
    ulong earlier[DIGITS_EACH];  // known beforehand; move_tile adds all through this tile
    count_board_t board;         // the tiles between those and this one, if it has words
} placement_t;

typedef struct {
    union {
        key_t keys[TILE];
        value_t values[TILE];
        carry_t slots[GROUP];
    } staged;
    ranking_t ranking;
    ulong destinations[DIGITS];  // added to a place in the tile, gives the place in the output
    uint shift, repeats, disorder, ticket;
} shared_t;

// Items that do not exist take the largest key, so that a stable ranking puts them last.
INLINE void load_keys(key_t keys[ROWS], pass_t pass, tile_t tile) {
    global const in_t *own = pass.keys + item_index(tile, 0, 0);
    SPECIALISE(tile, FOR_EACH_ROW(row) {
        keys[row] = MAX_KEY(IN);
        if (item_exists(tile, row, 0)) keys[row] = to_key(own[row * WARP], pass.digit);
    })
}

// Turns the warps' counts into their first places, and finds each own digit's count and the
// offset from its place in the tile to the start of its run in the output.
INLINE void scan_counters(uint counts[DIGITS_EACH], ulong offsets[DIGITS_EACH],
                          const placement_t *placement, bool announce, local shared_t *shared,
                          PARAMS) {
    // One scan serves both sums: the tile's in the low bits, the whole input's above them.
    const uint tile_bits = 18;
    ulong both[DIGITS_EACH], sum = 0;
    FOR_EACH_OWN_DIGIT(k, digit) {
        counts[k] = 0;
        UNROLL for (uint warp = 0; warp < WARPS; warp++)
            counts[k] += shared->ranking.counters[warp][digit];
        if (announce) post_count(placement->board, digit, counts[k]);
        both[k] = (placement->totals ? placement->totals[digit] : counts[k]) << tile_bits | counts[k];
        sum += both[k];
    }
    ulong before = block_scan(sum, shared->staged.slots, params).before;
    FOR_EACH_OWN_DIGIT(k, digit) {
        uint place = before & ((1 << tile_bits) - 1);
        offsets[k] = (before >> tile_bits) - place;
        UNROLL for (uint warp = 0; warp < WARPS; warp++) {
            uint count = shared->ranking.counters[warp][digit];
            shared->ranking.counters[warp][digit] = place;
            place += count;
        }
        before += both[k];
    }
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
    SPECIALISE(tile, FOR_EACH_ROW(row) if (item_exists(tile, row, 0)) values[row] = own[row * WARP])
}

// Writes the staged keys and notes their digits. Returns whether this work-item saw them in order
// by every bit so far, which is all that stability means for anonymous keys.
INLINE bool store_keys(uint digits[(ROWS + 3) / 4], pass_t pass, tile_t tile, bool check,
                       local shared_t *shared) {
    const key_t so_far = ((key_t)DIGITS << pass.digit.shift) - 1;
    const uint own = afresh(LOCAL_ID);
    bool in_order = true;
    FOR_EACH_ROW(row) {
        uint place = row * GROUP + own;
        if (row % 4 == 0) digits[row / 4] = 0;
        if (!tile.full && place >= tile.to) continue;
        key_t key = shared->staged.keys[place];
        uint digit = digit_of(key, pass.digit);
        digits[row / 4] |= digit << row % 4 * 8;
        if (VALUE_BYTES == 0 || pass.keys_out)
            (pass.keys_out + own + shared->destinations[digit])[row * GROUP] = FROM_KEY(IN, key ^ pass.digit.flip);
        uint previous = row == 0 ? max(place, 1u) - 1 : place - 1;
        if (check) in_order &= (shared->staged.keys[previous] & so_far) <= (key & so_far);
    }
    return in_order;
}

INLINE void store_values(value_t values[ROWS], uint places[ROWS], uint digits[(ROWS + 3) / 4],
                         pass_t pass, tile_t tile, local shared_t *shared) {
    SYNC_GROUP();
    FOR_EACH_ROW(row) if (item_exists(tile, row, 0)) shared->staged.values[places[row]] = values[row];
    SYNC_GROUP();
    const uint own = afresh(LOCAL_ID);
    FOR_EACH_ROW(row) {
        uint place = row * GROUP + own, digit = digits[row / 4] >> row % 4 * 8 & 0xff;
        if (tile.full || place < tile.to)
            (pass.values_out + own + shared->destinations[digit])[row * GROUP] = shared->staged.values[place];
    }
}

#define MAY_HURRY (VALUE_BYTES == 0 && GROUP > 1)

// Moves the tile. The first attempt may rank by plain atomics, which is quicker but stable only if
// the hardware happens to serve lanes in order. If it did not, this returns false, and a second
// attempt writes the same places again from a stable ranking.
INLINE bool attempt_tile(pass_t pass, tile_t tile, placement_t *placement, bool first,
                         local shared_t *shared, PARAMS) {
    key_t keys[ROWS];
    tile.own = afresh(tile.own);
    load_keys(keys, pass, tile);
    clear_ranking(&shared->ranking);
    if (LOCAL_ID == 0) {
        shared->shift = pass.digit.shift;
        shared->repeats = shared->disorder = 0;
    }
    SYNC_GROUP();
    bool hurry = MAY_HURRY && first && pass.anonymous && tile.full;
    if (hurry) {
        // Atomics on one counter take turns, so sample how often neighbours share a digit.
        key_t neighbour = to_key(pass.keys[tile.first + (pack_position(0) + 1) % TILE], pass.digit);
        if (digit_of(neighbour, pass.digit) == digit_of(keys[0], pass.digit)) atomic_inc(&shared->repeats);
    }
    FOR_EACH_ROW(row) rank_in_any_order(&shared->ranking, digit_of(keys[row], pass.digit));
    SYNC_GROUP();
    hurry = hurry && shared->repeats <= GROUP / 8;
#ifdef X_VOTES
    hurry = false;
#endif

    const bool look_back = first && placement->board.words;
    uint counts[DIGITS_EACH], places[ROWS];
    ulong offsets[DIGITS_EACH];
    scan_counters(counts, offsets, placement, look_back, shared, params);
#ifndef X_NOPREFETCH
    if (look_back) {
        prefetch_elements(pass.keys, sizeof(in_t), pass.extent, tile);
        if (VALUE_BYTES && pass.values) prefetch_elements(pass.values, VALUE_BYTES, pass.extent, tile);
    }
#endif
    SYNC_GROUP();
    // Read back from memory, or the compiler would keep each key's digit from the count till now.
    pass.digit.shift = *(volatile local uint *)&shared->shift;
    if (hurry) {
        FOR_EACH_ROW(row) {
            uint place = rank_in_any_order(&shared->ranking, digit_of(keys[row], pass.digit));
            shared->staged.keys[place] = keys[row];
        }
    } else {
        FOR_EACH_ROW(row) {
            places[row] = rank_stably(&shared->ranking, digit_of(keys[row], pass.digit));
            shared->staged.keys[places[row]] = keys[row];
        }
    }
    value_t values[ROWS];
    if (VALUE_BYTES) load_values(values, pass, tile);
    if (first) FOR_EACH_OWN_DIGIT(k, digit) {
#ifndef X_NOLOOK
        if (look_back) placement->earlier[k] += count_earlier(placement->board, digit, counts[k]);
#endif
        shared->destinations[digit] = offsets[k] + placement->earlier[k];
        placement->earlier[k] += counts[k];
    }
    // Global too: a tile that is the whole input is sorted where it lies.
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);

    uint digits[(ROWS + 3) / 4];
    bool in_order;
    SPECIALISE(tile, {
        in_order = store_keys(digits, pass, tile, MAY_HURRY && tile.full, shared);
    })
    if (VALUE_BYTES) store_values(values, places, digits, pass, tile, shared);
    if (hurry && !in_order) atomic_or(&shared->disorder, 1u);
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    bool done = !MAY_HURRY || !shared->disorder;
    SYNC_GROUP();
    return done;
}

INLINE void move_tile(pass_t pass, tile_t tile, placement_t *placement, local shared_t *shared,
                      PARAMS) {
    for (bool first = true; !attempt_tile(pass, tile, placement, first, shared, params);) first = false;
}
