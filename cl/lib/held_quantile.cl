// A quantile of each group that a team can hold, found bit by bit.
#pragma requires QUANTILE_ARGS, IN_BYTES
#include "lib/cohort.cl"
#include "lib/group_quantile.cl"
#include "lib/warp.cl"

// A team's sums. Two counters take turns and only ever grow, so that one barrier serves a sum.
typedef struct {
    local uint *counters;
    uint team, turn, previous, before_that;
} adder_t;

// Every work-item must call it.
INLINE uint sum_in_team(adder_t *adder, uint value) {
#if GROUP > 1
#if HAS_SHUFFLE
    uint lanes = min(adder->team, (uint)WARP);
#if PTX >= 8
    if (lanes == WARP) {
        __asm__ volatile("redux.sync.add.u32 %0, %0, 0xffffffff;" : "+r"(value));
        lanes = 1;
    }
#endif
    _Pragma("nounroll") for (lanes /= 2; lanes > 0; lanes /= 2)
        value += word_from_lane(value, LANE_ID ^ lanes);
    if (adder->team <= WARP) return value;
    if (LANE_ID > 0) value = 0;
#endif
    local uint *counter = adder->counters + adder->turn++ % 2;
    if (value) atomic_add(counter, value);
    SYNC_GROUP();
    const uint now = *counter;
    value = now - adder->before_that;
    adder->before_that = adder->previous;
    adder->previous = now;
#endif
    return value;
}

// Keys are held by bits: a word of a plane has one bit of each of 32 keys.
#if BATCHES_IN_VECTORS
typedef uint16 word_t;
#define WORD_KEYS (32 * 16)
#define LANE_NUMBERS (word_t)(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15)
#else
typedef uint word_t;
#define WORD_KEYS 32
#define LANE_NUMBERS 0
#endif

// A work-item alone has many, in local memory, with a gap that keeps the planes apart in a cache.
#pragma constant PLANE_GAP_BYTES 64
#if GROUP == 1
#define WORDS \
    (((HELD + 31) / 32 * 32 * BLOCK_TILES - 1) / WORD_KEYS + 1 + PLANE_GAP_BYTES / sizeof(word_t))
#define PLANE_MEMORY local
#else
#define WORDS ((HELD + 31) / 32)
#define PLANE_MEMORY private
#endif
#define KEY_BITS (8 * IN_BYTES)
#define FOR_EACH_OF_32(k) _Pragma("unroll") for (uint k = 0; k < 32; k++)
#define FOR_EACH_OWN_WORD(w, words) UNROLL for (uint w = 0; w < (words); w++)

// Exchanges bit j of word k with bit k of word j.
INLINE void transpose_bits(word_t words[32]) {
    _Pragma("unroll") for (uint apart = 16; apart > 0; apart /= 2) {
        const uint low = UINT_MAX / ((1u << apart) + 1);
        FOR_EACH_OF_32(k) if (!(k & apart)) {
            const word_t a = words[k], b = words[k | apart];
            words[k] = (a & low) | (b << apart & ~low);
            words[k | apart] = (a >> apart & low) | (b & ~low);
        }
    }
}

INLINE uint sum_of_lanes(word_t word) {
#if BATCHES_IN_VECTORS
    FOLD_LANES(word, PLUS);
    return word.s0;
#else
    return word;
#endif
}

// Gives the halves of the keys from `place` on, and 1 for each that is a NaN's.
INLINE word_t load_keys(word_t *low, word_t *high, global const in_t *elements, uint place,
                        uint len, ulong stride) {
#if BATCHES_IN_VECTORS
    keys_t keys = LAST_KEY;
    word_t nans = 0;
    if (place + 16 <= len) {
        keys = keys_in(ORDER, *(global const keys_t *)(elements + place));
        if (IS_FLOAT(IN)) nans -= CONVERT_VECTOR(keys == LAST_KEY, word_t);
    } else if (place < len) {
        key_t each[16];
        for (uint k = 0; k < 16; k++) {
            each[k] = place + k < len ? key_of(elements[place + k]) : LAST_KEY;
            nans.s0 += IS_FLOAT(IN) & (place + k < len) & (each[k] == LAST_KEY);
        }
        keys = *(const keys_t *)each;
    }
    *low = CONVERT_VECTOR(keys, word_t);
    *high = CONVERT_VECTOR(CONVERT_VECTOR(keys, ulong16) >> 32, word_t);
    return nans;
#else
    const key_t key = place < len ? key_of(elements[place * stride]) : LAST_KEY;
    *low = key;
    *high = (ulong)key >> 32;
    return IS_FLOAT(IN) & (place < len) & (key == LAST_KEY);
#endif
}

// Takes the elements at every `team`-th place below `len`, and returns how many are NaN.
INLINE uint load_planes(PLANE_MEMORY word_t planes[KEY_BITS][WORDS], uint words,
                        global const in_t *elements, uint len, uint team, ulong stride) {
    word_t nans = 0;
    FOR_EACH_OWN_WORD(w, words) {
        word_t halves[2][32];
        UNROLL for (uint k = 0; k < 32; k++) {
            const uint place = (32 * w + k) * team * (WORD_KEYS / 32);
            nans += load_keys(halves[0] + k, halves[1] + k, elements, place, len, stride);
        }
        transpose_bits(halves[0]);
        if (KEY_BITS > 32) transpose_bits(halves[1]);
        _Pragma("unroll") for (uint bit = 0; bit < KEY_BITS; bit++)
            planes[bit][w] = halves[bit / 32][bit % 32];
    }
    return sum_of_lanes(nans);
}

INLINE uint zeros_in(PLANE_MEMORY const word_t *plane, PLANE_MEMORY const word_t *among,
                     uint words) {
    word_t zeros = 0;
    FOR_EACH_OWN_WORD(w, words) zeros += popcount(among[w] & ~plane[w]);
    return sum_of_lanes(zeros);
}

// The search for one rank.
typedef struct {
    uint rank, left;  // among, and of, the keys that agree with those bits that have been found
    key_t key;
} hunt_t;

// Given how many of those keys have a 0 next, returns the mask that turns the plane into the keys
// that still agree.
INLINE uint choose_bit(hunt_t *hunt, uint zeros) {
    const bool is_set = hunt->rank >= zeros;
    hunt->rank -= is_set ? zeros : 0;
    hunt->left = is_set ? hunt->left - zeros : zeros;
    hunt->key = 2 * hunt->key + is_set;
    return is_set ? 0 : UINT_MAX;
}

// For a work-item alone: the one key that still agrees.
INLINE key_t only_key(PLANE_MEMORY const word_t *agree, uint words, global const in_t *elements,
                      uint len) {
    word_t places = 0;
    FOR_EACH_OWN_WORD(w, words) {
        const word_t place = (32 * w + popcount(agree[w] - 1)) * (WORD_KEYS / 32) + LANE_NUMBERS;
        places += agree[w] != 0 ? place : 0;
    }
    const uint place = sum_of_lanes(places);
    return place < len ? key_of(elements[place]) : LAST_KEY;
}

// `team` is a power of two. Several work-items hold fewer than 2^16 keys, and one takes no stride.
KERNEL void quantile_of_held(QUANTILE_ARGS, uint team, uint turns PARAM_ARGS) {
    local uint counters[GROUP][2];
    PLANE_MEMORY word_t planes[KEY_BITS][WORDS], low_agree[WORDS], high_agree[WORDS];
    if (GROUP == 1) team = stride = 1;
    const uint teams = GROUP / team, own = LOCAL_ID / team, lane = LOCAL_ID % team;
    adder_t adder = {counters[own], team, 0, 0, 0};
    counters[LOCAL_ID][0] = counters[LOCAL_ID][1] = 0;
    SYNC_GROUP();
    FOR_EACH_TURN(turn, turns) {
        const ulong member = ((ulong)get_group_id(0) * turns + turn) * teams + own;
        const group_t group = member_of(COHORT, own < teams ? member : count);
        const uint words = GROUP == 1 ? (group.len + WORD_KEYS - 1) / WORD_KEYS : WORDS;
        global const in_t *elements = in + (in_offset + group.first + lane * stride);
        const uint nans =
            load_planes(planes, words, elements, sub_sat(group.len, lane), team, stride);
        const ranks_t ranks = ranks_for(query, group.len, sum_in_team(&adder, nans));
        hunt_t low = {ranks.low, words * WORD_KEYS, 0}, high = {ranks.high, words * WORD_KEYS, 0};
        FOR_EACH_OWN_WORD(w, words) low_agree[w] = high_agree[w] = UINT_MAX;
        UNROLL for (uint step = 0; step < KEY_BITS; step++) {
            if (GROUP == 1 && low.left == 1 && high.left == 1) {
                low.key = only_key(low_agree, words, elements, group.len);
                high.key = only_key(high_agree, words, elements, group.len);
                break;
            }
            const uint bit = KEY_BITS - 1 - step;
            // The two searches are one until their keys part, which a work-item alone makes use of.
            const bool is_one = GROUP == 1 && low.key == high.key;
            uint low_zeros = zeros_in(planes[bit], low_agree, words);
            uint high_zeros = is_one ? low_zeros : zeros_in(planes[bit], high_agree, words);
            if (GROUP > 1) {
                const uint both = sum_in_team(&adder, low_zeros | high_zeros << 16);
                low_zeros = both & 0xffff;
                high_zeros = both >> 16;
            }
            const uint low_flip = choose_bit(&low, low_zeros);
            const uint high_flip = choose_bit(&high, high_zeros);
            FOR_EACH_OWN_WORD(w, words) {
                low_agree[w] &= planes[bit][w] ^ low_flip;
                high_agree[w] &= planes[bit][w] ^ high_flip;
            }
        }
        if (lane == 0 && group.exists)
            out[out_offset + group.number] = quantile_between(low.key, high.key, ranks);
    }
}
