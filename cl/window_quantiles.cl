// A quantile of each long window, from a wavelet matrix.
//
// The input is cut into blocks that overlap, so that each window lies in one. A sort gives each
// entry its rank in its block. Each level then marks one bit of the ranks, from the top, and moves
// the unmarked entries to the front. A window stays one run of entries on every level, so counting
// its marks says which bit the wanted rank has.
#include "lib/cohort.cl"
#include "lib/group_quantile.cl"

typedef struct {
    uint entries;    // in all blocks
    uint block_len;  // a multiple of 32
    uint windows;    // in one block
    uint len;        // of a window
} blocks_t;

// A bit for each entry, and the count of those set before each word. Both have one word to spare.
typedef struct {
    global const uint *words, *counts;
} level_t;

INLINE uint level_len(blocks_t blocks) { return blocks.entries / 32 + 1; }

INLINE level_t level_at(global const uint *words, global const uint *counts, blocks_t blocks,
                        uint number) {
    const ulong start = number * (ulong)level_len(blocks);
    level_t level = {words + start, counts + start};
    return level;
}

INLINE uint marks_before(level_t level, uint entry) {
    return level.counts[entry / 32] + popcount(level.words[entry / 32] & ((1u << entry % 32) - 1));
}

INLINE uint unmarked_in(level_t level, blocks_t blocks) {
    return blocks.entries - level.counts[blocks.entries / 32];
}

KERNEL void windows_to_keys(blocks_t blocks, INPUT_ARGS, ulong len, global key_t *keys,
                            global uint *places PARAM_ARGS) {
    FOR_EACH_INDEX(entry, blocks.entries) {
        const uint block = (uint)entry / blocks.block_len, place = (uint)entry % blocks.block_len;
        const ulong index = block * (ulong)blocks.windows + place;
        keys[entry] = index < len ? key_of(in[in_offset + index]) : LAST_KEY;
        places[entry] = place;
    }
}

// From where each sorted key was.
KERNEL void windows_to_ranks(blocks_t blocks, global const uint *places,
                             global uint *ranks PARAM_ARGS) {
    FOR_EACH_INDEX(entry, blocks.entries) {
        const uint rank = (uint)entry % blocks.block_len;
        ranks[entry - rank + places[entry]] = rank;
    }
}

// Marks bit `number` of the ranks or, given unsorted `keys`, the NaNs.
KERNEL void windows_mark(blocks_t blocks, global const uint4 *ranks, global const key_t *keys,
                         uint number, global uint *words PARAM_ARGS) {
    FOR_EACH_INDEX(word, level_len(blocks)) {
        uint marks = 0;
        if (word < blocks.entries / 32 && keys) {
            for (uint k = 0; k < 32; k++) marks |= (uint)(keys[32 * word + k] == LAST_KEY) << k;
        } else if (word < blocks.entries / 32) {
            UNROLL for (uint k = 0; k < 8; k++) {
                const uint4 bits = (ranks[8 * word + k] >> number & 1) << (uint4)(0, 1, 2, 3);
                marks |= (bits.x | bits.y | bits.z | bits.w) << 4 * k;
            }
        }
        words[number * (ulong)level_len(blocks) + word] = marks;
    }
}

#define LEVELS_ARGS blocks_t blocks, global const uint *words, global const uint *counts
#define LEVEL(number) level_at(words, counts, blocks, number)

KERNEL void windows_split(LEVELS_ARGS, uint number, global const uint *restrict ranks,
                          global uint *restrict moved PARAM_ARGS) {
    const level_t level = LEVEL(number);
    const uint unmarked = unmarked_in(level, blocks);
    FOR_EACH_INDEX(entry, blocks.entries) {
        const uint rank = ranks[entry], marks = marks_before(level, entry);
        moved[rank >> number & 1 ? unmarked + marks : entry - marks] = rank;
    }
}

// The rank in its block of the entry that has the rank `wanted` in `from..from + blocks.len`.
INLINE uint descend(LEVELS_ARGS, uint levels, uint from, uint wanted) {
    uint to = from + blocks.len, rank = 0;
    for (uint number = levels; number-- > 0;) {
        const level_t level = LEVEL(number);
        const uint before = marks_before(level, from), through = marks_before(level, to);
        const uint unmarked = (to - from) - (through - before);
        const bool is_marked = wanted >= unmarked;
        from = is_marked ? unmarked_in(level, blocks) + before : from - before;
        to = is_marked ? unmarked_in(level, blocks) + through : to - through;
        wanted -= is_marked ? unmarked : 0;
        rank = 2 * rank + is_marked;
    }
    return rank;
}

// For floats, the level after the ranks' marks the NaNs.
KERNEL void windows_look_up(LEVELS_ARGS, uint levels, global const key_t *sorted, query_t query,
                            ulong count, global out_t *out, ulong out_offset PARAM_ARGS) {
    FOR_EACH_INDEX(window, count) {
        const uint start = (uint)window / blocks.windows * blocks.block_len;
        const uint from = start + (uint)window % blocks.windows;
        const uint to = from + blocks.len;
        const level_t last = LEVEL(levels);
        const uint nans = IS_FLOAT(IN) ? marks_before(last, to) - marks_before(last, from) : 0;
        const ranks_t ranks = ranks_for(query, blocks.len, nans);
        uint low = descend(blocks, words, counts, levels, from, ranks.low), high = low;
        if (ranks.high > ranks.low) high = descend(blocks, words, counts, levels, from, ranks.high);
        out[out_offset + window] =
            quantile_between(sorted[start + low], sorted[start + high], ranks);
    }
}
