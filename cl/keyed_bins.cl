// Adding values to the bins of their keys.
//
// The work-group keeps the bins that ask first in local memory, and adds to the others in global
// memory.
#pragma requires PARTS  // the digits that one value reaches
#pragma requires SLOTS, IN, IN_BYTES, IN_IS_FLOAT, FROM_IN, REPORTS_RACES, BOTCHES_TYPE_PUNNING
#include "lib/codes.cl"
#include "lib/planes.cl"
#include "lib/tile.cl"
#define COUNTER_SIZE 2
#include "lib/counters.cl"

DEFINE_TILE_IO(words, word_t)

#define FOR_EACH_PART(part) _Pragma("unroll") for (uint part = 0; part < PARTS; part++)

// The magnitude of some values of one key and sign, as digits from `plane` up.
typedef struct {
    uint code, plane, rows;
    ulong parts[PARTS];
} term_t;

#if IN_IS_FLOAT && IN_BYTES == 8

INLINE bool is_special(in_t item) { return as_ulong(item) << 1 >= 0x7fful << 53; }

INLINE term_t digits_of(in_t item, uint code) {
    const ulong bits = as_ulong(item), one = 1ul << 52;
    const uint exponent = bits << 1 >> 53, position = max(exponent, 1u) - 1;
    const uint shift = position % DIGIT_BITS, plane = (bits >> 63) * DIGITS + position / DIGIT_BITS;
    const ulong mantissa = exponent ? bits % one | one : bits % one;
    const ulong lower = (uint)(mantissa << shift), upper = mantissa >> (32 - shift);
    return (term_t){code, FIRST_DIGIT + plane, 1, {lower, (uint)upper, upper >> 32}};
}

#elif IN_IS_FLOAT

INLINE bool is_special(in_t item) { return as_uint(FROM_IN(item)) << 1 >= 0xffu << 24; }

// The sign and the exponent's high bits choose the plane, and its low bits the shift. A subnormal's
// mantissa is doubled, in place of an exponent of 1.
INLINE term_t digits_of(in_t item, uint code) {
    const uint bits = as_uint(FROM_IN(item)), one = 1u << 23;
    const uint digit = LESSER(bits % one | one, bits << 1) << bits / one % DIGIT_BITS;
    return (term_t){code, FIRST_DIGIT + bits / one / DIGIT_BITS, 1, {digit}};
}

#else

INLINE bool is_special(in_t item) { return false; }

INLINE term_t digits_of(in_t item, uint code) {
    term_t term = {code, FIRST_DIGIT + (item < 0) * DIGITS, 1, {0}};
    FOR_EACH_PART(part) term.parts[part] = (uint)((ulong)abs(item) >> 32 * part);
    return term;
}

#endif

// Of a value that is not special.
INLINE term_t plain_term(in_t item, uint code) {
    term_t term = digits_of(item, code);
    uint any = 0;
    FOR_EACH_PART(part) any |= term.parts[part];
    term.plane = any ? term.plane : ZERO_COUNTS;
    term.parts[0] = any ? (uint)term.parts[0] : 1u;
    return term;
}

INLINE term_t term_of(in_t item, uint code) {
    const term_t term = plain_term(item, code);
    if (!is_special(item)) return term;
    const uint infinities = term.plane < FIRST_DIGIT + DIGITS ? INFINITIES_ABOVE : INFINITIES_BELOW;
    return (term_t){code, IS_NAN(IN, item) ? NAN_COUNTS : infinities, 1, {1}};
}

typedef struct {
    global ulong *bins;
    uint codes, counts_rows;
    uint slots, slots_between_planes;  // of those in local memory, a power of two is in use
} target_t;

INLINE uint bin_of(term_t term, target_t target) { return term.plane * target.codes + term.code; }

INLINE uint slot_of(term_t term, target_t target) {
    return (term.plane * target.slots_between_planes + term.code) & (target.slots - 1);
}

INLINE void add_globally(term_t term, target_t target) {
    global ulong *bin = target.bins + bin_of(term, target);
    FOR_EACH_PART(part)
        if (PARTS == 1 || term.parts[part]) add_to_sum(bin + part * target.codes, term.parts[part]);
    if (target.counts_rows) add_to_sum(target.bins + term.code, term.rows);
}

typedef struct {
    uint owners[SLOTS], rows[SLOTS], parts[PARTS][COUNTER_SIZE * SLOTS];
} cache_t;

// An owner never changes, so a stale load costs an update at worst.
#define OWNER(cache, slot) (REPORTS_RACES ? UNCLAIMED : (cache)->owners[slot])

INLINE void add_locally(term_t term, local cache_t *cache, uint slot) {
    FOR_EACH_PART(part) add_to_counter(cache->parts[part] + slot, SLOTS, term.parts[part]);
}

INLINE void add_term(term_t term, local cache_t *cache, target_t target) {
    if (term.code == NO_ROW) return;
    const uint bin = bin_of(term, target), slot = slot_of(term, target), owner = OWNER(cache, slot);
    if (owner == bin || (owner == UNCLAIMED && claim(cache->owners + slot, bin))) {
        add_locally(term, cache, slot);
        if (target.counts_rows) LOCAL_ADD(cache->rows + slot, term.rows);
    } else {
        add_globally(term, target);
    }
}

// With few keys, nearly every pack has plain values whose bins all have slots, and takes no branch.
// One of a single key is better joined first.
INLINE bool add_if_cached(const in_t items[PACK], const uint codes[PACK], local cache_t *cache,
                          target_t target) {
    term_t terms[PACK];
    uint slots[PACK], any_code = 0, differences = 0;
    bool is_cached = true;
    FOR_EACH_IN_PACK(k) {
        terms[k] = plain_term(items[k], codes[k]);
        slots[k] = slot_of(terms[k], target);
        is_cached &= (OWNER(cache, slots[k]) == bin_of(terms[k], target)) & !is_special(items[k]);
        any_code |= codes[k];
        differences |= codes[k] ^ codes[0];
    }
    if (!is_cached | (any_code == NO_ROW) | !differences) return false;
    FOR_EACH_IN_PACK(k) add_locally(terms[k], cache, slots[k]);
    if (target.counts_rows) FOR_EACH_IN_PACK(k) LOCAL_ADD(cache->rows + slots[k], 1);
    return true;
}

// Joins neighbours of one bin.
INLINE void add_pack(const in_t items[PACK], const uint codes[PACK], local cache_t *cache,
                     target_t target) {
    term_t held = term_of(items[0], codes[0]);
    FOR_EACH_IN_PACK(k) if (k > 0) {
        term_t next = term_of(items[k], codes[k]);
        if (next.code != held.code || next.plane != held.plane) {
            add_term(held, cache, target);
        } else {
            next.rows += held.rows;
            FOR_EACH_PART(part) next.parts[part] += held.parts[part];
        }
        held = next;
    }
    add_term(held, cache, target);
}

// Gives NO_ROW where there is no item or no code. Returns whether an item had none.
INLINE bool find_codes(uint codes[ROWS][PACK], global const word_t *keys, ulong offset,
                       scale_t scale, tile_t tile) {
    word_t words[ROWS][PACK];
    load_words(words, keys, offset, tile);
    bool has_missed = false;
    FOR_EACH_ITEM(row, k) {
        const code_t code = code_of(order_of(words[row][k], scale), scale);
        const bool exists = item_exists(tile, row, k), has_code = code <= (code_t)scale.last;
        codes[row][k] = exists && has_code ? code : NO_ROW;
        has_missed |= exists && !has_code;
    }
    return has_missed;
}

// The bins start as zeros.
KERNEL void keyed_add(global const in_t *in, ulong in_offset, ulong len, uint head, ulong share,
                      KEYS_ARGS(keys), global ulong *bins, uint counts_rows, uint slots,
                      uint slots_between_planes PARAM_ARGS) {
    BIND_PARAMS;
    local cache_t cache;
    const target_t target = {bins, keys_scale.last + 1, counts_rows, slots, slots_between_planes};
    for (uint slot = LOCAL_ID; slot < slots; slot += GROUP) {
        cache.owners[slot] = UNCLAIMED;
        cache.rows[slot] = 0;
        FOR_EACH_PART(part) cache.parts[part][slot] = cache.parts[part][SLOTS + slot] = 0;
    }
    SYNC_GROUP();

    const extent_t extent = {len, head};
    const tiles_t tiles =
        GROUP > 1 ? interleaved_tiles(extent) : block_of_tiles(extent, get_group_id(0), share);
    bool has_missed = false;
    FOR_EACH_TILE(index, tiles) {
        tile_t tile = tile_at(extent, index);
        in_t items[ROWS][PACK];
        uint codes[ROWS][PACK];
        load_input(items, in, in_offset, tile);
        // The usual case gets a copy without guards, or the order of floats.
        scale_t scale = keys_scale;
        if (tile.full && !scale.infinity) {
            tile.full = true;
            scale.infinity = 0;
            has_missed |= find_codes(codes, keys, keys_offset, scale, tile);
        } else {
            has_missed |= find_codes(codes, keys, keys_offset, scale, tile);
        }
        FOR_EACH_ROW(row) if (!add_if_cached(items[row], codes[row], &cache, target))
            add_pack(items[row], codes[row], &cache, target);
    }
    if (has_missed) GLOBAL_STORE((global uint *)(bins + PLANES * target.codes), 1);
    SYNC_GROUP();

    for (uint slot = LOCAL_ID; slot < slots; slot += GROUP) {
        const uint bin = cache.owners[slot];
        term_t term = {bin % target.codes, bin / target.codes, cache.rows[slot], {0}};
        FOR_EACH_PART(part) term.parts[part] = read_counter(cache.parts[part] + slot, SLOTS);
        if (bin != UNCLAIMED) add_globally(term, target);
    }
}
