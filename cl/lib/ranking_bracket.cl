// Ranking in one read of a long input: part of lib/ranking.cl.
//
// Two ranks of a sample give a bracket of keys that almost surely holds a query's answer. The
// read counts the keys below each bracket and copies out those within it, the candidates, on which
// the rounds then run. If a bracket missed or held too many, they run on the input instead.
#pragma requires NOTE_FLOORS         // whether the read notes each block's lowest key
#pragma constant BRACKETS 4          // queries that share one read
#pragma constant FILTER_BLOCKS 16    // the most blocks that a work-group of the filter takes
#pragma constant SAMPLES_ALONE 1024  // the samples that a work-group of one takes
#pragma constant MAX_COPIED_TIES 8   // an end that the sample has more often is only counted
#pragma constant TALLY_BYTES 64

// Where a key stands to a bracket. Ends that many keys share are counted instead of copied, so
// that data of few values does not overflow. The last two are kept in the first tally alone.
enum { BELOW, AT_LOW, AT_HIGH, COPIED, COUNTED, SPOILERS, TALLY_COUNTS };

typedef struct {
    counter_t counts[TALLY_COUNTS];
    uint cursor, padding[3];
} tally_t;
CHECK_SIZE(tally_t, TALLY_BYTES);

// A work-item alone takes many, so that its cache misses overlap.
#define SAMPLES_EACH (GROUP == 1 ? SAMPLES_ALONE : 1)

#if RANKS_IN_BRACKETS

// Takes one element, at a scrambled place, from each of 2^sample_bits equal stretches, and
// clears the tallies.
KERNEL void rank_sample(global const in_t *in, ulong in_offset, ulong len, uint sample_bits,
                          global in_t *sample, uint bracket_count, global tally_t *tallies
                          PARAM_ARGS) {
    BIND_PARAMS;
    const uint first = get_global_id(0) * SAMPLES_EACH;
    for (uint b = 0; first == 0 && b < bracket_count; b++) tallies[b] = (tally_t){{{0}}};
    for (uint index = first; index < first + SAMPLES_EACH && !(index >> sample_bits); index++) {
        ulong noise = index + 1;
        UNROLL for (uint i = 0; i < 3; i++) noise = (noise ^ noise >> 29) * 0x9e3779b97f4a7c15ul;
        const ulong at = (index * len + mul_hi(noise, len)) >> sample_bits;
        sample[index] = INPUT_AT(at);
        if (FILTERED) SAMPLE_MARKS(sample, 1u << sample_bits)[index] = is_kept(at, params);
    }
}

#endif

typedef struct {
    key_t low, high;
    bool has_ties;
} bracket_t;

INLINE bracket_t bracket_of(global const job_t *ends, uint query) {
    global const job_t *low = ends + 2 * query, *high = low + 1;
    bracket_t bracket = {low->low, high->low, max(low->inside, high->inside) > MAX_COPIED_TIES};
    return bracket;
}

// The candidates that a work-group holds for each bracket before it writes them together.
#pragma constant READ_PER_STAGED 64
#define STAGE (FILTER_BLOCKS * BLOCK_TILES * TILE / READ_PER_STAGED + 1)

typedef struct {
    in_t stage[BRACKETS][STAGE];
    uint counts[BRACKETS][TALLY_COUNTS];
    uint first_slot[BRACKETS];
    uint floors[FILTER_BLOCKS];
} filter_memory_t;

// The leading 32 bits.
INLINE uint rough_key(key_t key) { return (ulong)key >> (sizeof(key_t) > 4 ? 32 : 0); }

#define FOR_EACH_BRACKET(b) UNROLL for (uint b = 0; b < BRACKETS; b++) if (b < bracket_count)

INLINE uint keys_above(key_t keys[ROWS][PACK], key_t limit) {
    COLLECT(above, keys[row][k] > limit);
    return above;
}

// NVIDIA's compiler packs the results of `>` into a set in fewer steps than `>=` or `==`.
INLINE uint keys_from(key_t keys[ROWS][PACK], key_t limit) {
    return keys_above(keys, limit - 1) | -(uint)(limit == 0);
}

// Counts a work-item's keys of the set `counted`, and returns the set of those to copy.
INLINE uint sift(key_t keys[ROWS][PACK], uint counted, bracket_t bracket, uint counts[COPIED]) {
    const uint from_low = keys_from(keys, bracket.low);
    counts[BELOW] += popcount(counted & ~from_low);
    const uint inside = counted & from_low & ~keys_above(keys, bracket.high);
    if (!bracket.has_ties) return inside;
    const uint past_low = keys_above(keys, bracket.low), from_high = keys_from(keys, bracket.high);
    counts[AT_LOW] += popcount(inside & ~past_low);
    counts[AT_HIGH] += popcount(inside & past_low & from_high);
    return inside & past_low & ~from_high;
}

#if RANKS_IN_BRACKETS

// The work-groups take blocks in turn, at most FILTER_BLOCKS each. With NOTE_FLOORS, `floors`
// gets each block's lowest rough key.
KERNEL void rank_filter(INPUT_ARGS, uint bracket_count, global const job_t *ends,
                          global tally_t *tallies, global in_t *candidates, uint capacity,
                          global uint *floors PARAM_ARGS) {
    BIND_PARAMS;
    BIND_INPUT;
    local filter_memory_t memory;
    for (uint i = LOCAL_ID; i < BRACKETS * TALLY_COUNTS; i += GROUP)
        memory.counts[i / TALLY_COUNTS][i % TALLY_COUNTS] = 0;
    for (uint i = LOCAL_ID; i < FILTER_BLOCKS; i += GROUP) memory.floors[i] = UINT_MAX;
    SYNC_GROUP();

    bracket_t brackets[BRACKETS];
    FOR_EACH_BRACKET(b) brackets[b] = bracket_of(ends, b);
    uint counts[BRACKETS][COPIED] = {{0}}, total = 0, spoilers = 0;
    const ulong blocks = block_count(extent);
    uint turn = 0;
    for (ulong block = get_group_id(0); block < blocks; block += get_num_groups(0), turn++) {
        key_t lowest = MAX_KEY(IN);
        const tiles_t tiles = block_of_tiles(extent, block, BLOCK_TILES);
        FOR_EACH_TILE(index, tiles) {
            tile_t tile = tile_at(extent, index);
            in_t items[ROWS][PACK];
            load_input(items, in, in_offset, tile);
            key_t keys[ROWS][PACK];
            FOR_EACH_ITEM(row, k) keys[row][k] = order_key(items[row][k], order);
            FOR_EACH_ITEM(row, k) lowest = min(lowest, keys[row][k]);
            COLLECT(skipped, is_skipped(items[row][k], order));
            COLLECT(spoiling, spoils(items[row][k]));
            const uint kept = kept_items(tile, params) & ~skipped, counted = kept & ~spoiling;
            total += popcount(counted);
            spoilers += popcount(kept & spoiling);

            FOR_EACH_BRACKET(b) {
                uint rest = sift(keys, counted, brackets[b], counts[b]);
                while (rest) {
                    uint bit = 31 - clz(rest);
                    rest ^= 1u << bit;
                    // From the cache again, since registers cannot be indexed.
                    in_t item = INPUT_AT(item_index(tile, bit / PACK, bit % PACK));
                    uint slot = add_local(&memory.counts[b][COPIED], 1);
                    if (slot < STAGE) memory.stage[b][slot] = item;
                    else if ((slot = GLOBAL_UPDATE(add, &tallies[b].cursor, 1)) < capacity)
                        candidates[(ulong)b * capacity + slot] = item;
                }
            }
        }
        if (NOTE_FLOORS) atomic_min(&memory.floors[turn], rough_key(lowest));
    }

    FOR_EACH_BRACKET(b) {
        UNROLL for (uint c = 0; c < COPIED; c++)
            if (counts[b][c]) add_local(&memory.counts[b][c], counts[b][c]);
    }
    add_local(&memory.counts[0][COUNTED], total);
    if (spoilers) add_local(&memory.counts[0][SPOILERS], spoilers);
    SYNC_GROUP();
    for (uint i = LOCAL_ID; i < bracket_count * TALLY_COUNTS; i += GROUP) {
        uint b = i / TALLY_COUNTS, c = i % TALLY_COUNTS, count = memory.counts[b][c];
        add_global(&tallies[b].counts[c], count, len);
        if (c == COPIED)
            memory.first_slot[b] =
                GLOBAL_UPDATE(add, &tallies[b].cursor, min(count, (uint)STAGE));
    }
    SYNC_GROUP();
    for (uint b = 0; b < bracket_count; b++) {
        for (uint i = LOCAL_ID; i < min(memory.counts[b][COPIED], (uint)STAGE); i += GROUP) {
            uint slot = memory.first_slot[b] + i;
            if (slot < capacity) candidates[(ulong)b * capacity + slot] = memory.stage[b][i];
        }
    }
    for (uint i = LOCAL_ID; NOTE_FLOORS && i < turn; i += GROUP)
        floors[get_group_id(0) + i * get_num_groups(0)] = memory.floors[i];
}

#endif

// Starts a new job from what the filter found.
INLINE job_t enter_bracket(job_t job, const batch_t *batch, uint index, global const job_t *ends,
                           global const tally_t *tallies, uint capacity) {
    job = aim(job, batch, index, read_counter(tallies->counts[COUNTED]),
              read_counter(tallies->counts[SPOILERS]), 0);
    if (is_done(job)) return job;
    const bracket_t bracket = bracket_of(ends, query_of(batch, index));
    global const counter_t *counts = tallies[query_of(batch, index)].counts;
    const ulong at_low = read_counter(counts[AT_LOW]), copied = read_counter(counts[COPIED]);
    // A rank below the bracket wraps round, and so lies past it.
    const ulong rank = job.rank - read_counter(counts[BELOW]);
    if (rank < at_low) {
        job.rank = rank;
        return done_at(job, bracket.low);
    }
    if (rank - at_low < copied && copied <= capacity) {
        job.rank = rank - at_low;
        job.low = bracket.low;
        job.high = bracket.high;
        job.copied = copied;
    } else if (rank - at_low - copied < read_counter(counts[AT_HIGH])) {
        job.rank = rank - at_low - copied;
        return done_at(job, bracket.high);
    }
    return job;
}
