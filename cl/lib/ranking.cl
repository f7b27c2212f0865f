// Finding the key of a given rank: what all of ranking's kernels share.
//
// A job keeps a window of keys that holds its rank. Each round counts the window's keys in BINS
// equal parts, and narrows it to one of them, so ROUNDS rounds leave one key.
#pragma requires key_t, order_t, order_key  // an element's place in the order
#pragma requires is_skipped, spoils         // whether it does not count, or makes every answer NaN
#pragma requires DIGIT_BITS, ROUNDS
#pragma requires BRACKET_REACH              // each way, in deviations of a rank in the sample
#pragma switch RANKS_ALONE                  // each route has only its own kernels
#pragma switch RANKS_IN_ROUNDS
#pragma switch RANKS_IN_BRACKETS
#pragma constant MAX_QUERIES 32             // passed as arguments, since an upload would wait
#pragma constant JOB_BYTES 64
#pragma constant COUNTER_BYTES 8
#include "lib/tile.cl"
#include "lib/rank.cl"

typedef ulong carry_t;
INLINE carry_t empty_carry(void) { return 0; }
INLINE carry_t join(carry_t a, carry_t b, PARAMS) { return a + b; }
#include "lib/block.cl"

#define BINS (1u << DIGIT_BITS)
// One more bin counts the elements that spoil the answer.
#define HISTOGRAM (BINS + 1)
#define UNKNOWN ULONG_MAX

#define INPUT_ARGS global const in_t *in, ulong in_offset, ulong len, uint head, ulong order_bits
#define BIND_INPUT                         \
    const extent_t extent = {len, head};   \
    const order_t order = order_bits

// A work-item's items in a tile are handled as sets, with a bit for each.
#define ITEMS (ROWS * PACK)
#if ITEMS > 32
#error "a work-item's items must fit a 32-bit set"
#endif
#define COLLECT(set, condition) \
    uint set = 0;               \
    FOR_EACH_ITEM(row, k) set |= (uint)(condition) << (row * PACK + k)

INLINE uint existing_items(tile_t tile) {
    if (tile.full) return UINT_MAX >> (32 - ITEMS);
    COLLECT(existing, item_exists(tile, row, k));
    return existing;
}

// Those of a loaded tile of the input that no filter leaves out.
INLINE uint kept_items(tile_t tile, PARAMS) {
    if (!FILTERED) return existing_items(tile);
    COLLECT(kept, ITEM_IS_KEPT(tile, row, k));
    return kept;
}

// What a round counts: the input, which may be derived, or some of its elements in memory.
typedef struct {
    global const in_t *data;
    ulong offset;
    extent_t extent;
    bool is_input, is_sample;
} source_t;

// With a filter, a byte for each element of a sample tells whether it is kept.
#define SAMPLE_MARKS(sample, len) ((global uchar *)((sample) + (len)))

#if DERIVED
DEFINE_TILE_IO(copies, in_t)
#endif

// Returns the set of items that count.
INLINE uint load_source(in_t items[ROWS][PACK], source_t source, tile_t tile, PARAMS) {
#if DERIVED
    if (!source.is_input) {
        load_copies(items, source.data, source.offset, tile);
        if (!FILTERED || !source.is_sample) return existing_items(tile);
        global const uchar *marks = SAMPLE_MARKS(source.data, source.extent.len);
        COLLECT(marked, item_exists(tile, row, k) && marks[item_index(tile, row, k)]);
        return marked;
    }
#endif
    load_input(items, source.data, source.offset, tile);
    return kept_items(tile, params);
}

#if DERIVED
#define INPUT_AT(index) derive(index, params)
#else
#define INPUT_AT(index) in[in_offset + (index)]
#endif

// A block is BLOCK_TILES neighbouring tiles.
INLINE ulong block_count(extent_t extent) {
    return (tile_count(extent) + BLOCK_TILES - 1) / BLOCK_TILES;
}

// Returns the old value.
INLINE uint add_local(local uint *counter, uint amount) {
#if GROUP > 1
    return atomic_add(counter, amount);
#else
    return (*counter += amount) - amount;
#endif
}

// 64 bits that need only 32-bit atomics.
typedef struct {
    uint low, high;
} counter_t;
CHECK_SIZE(counter_t, COUNTER_BYTES);

INLINE ulong read_counter(counter_t counter) { return upsample(counter.high, counter.low); }

// Does not wait for the old value unless a count of `len` elements can carry.
INLINE void add_global(global counter_t *counter, uint amount, ulong len) {
    if (amount == 0) return;
    if (len <= UINT_MAX) GLOBAL_UPDATE(add, &counter->low, amount);
    else if (GLOBAL_UPDATE(add, &counter->low, amount) > ~amount)
        GLOBAL_UPDATE(add, &counter->high, 1);
}

typedef struct {
    ulong queries[MAX_QUERIES];
    ulong sampled_len;    // the length of the input if these jobs run on its sample, or else 0
    ulong wanted, sides;  // job `j` is side `j % sides` of query `j / sides`
} batch_t;

INLINE uint query_of(const batch_t *batch, uint job) { return job / (uint)batch->sides; }

// `Answer` in Rust.
typedef struct {
    ulong query;
    ulong total;      // elements that count, or UNKNOWN
    ulong low, high;  // the window, with both ends
    ulong rank;       // among the window's keys
    ulong inside;     // the number of those, after a round
    ulong copied;     // the number of candidates that stand in for the input, or UNKNOWN
    ulong padding;
} job_t;
CHECK_SIZE(job_t, JOB_BYTES);

INLINE job_t new_job(const batch_t *batch, uint index) {
    job_t job = {0, UNKNOWN, 0, MAX_KEY(IN), 0, 0, UNKNOWN};
    // Indexing by a variable would copy the whole argument to slow memory.
    UNROLL for (uint i = 0; i < MAX_QUERIES; i++)
        if (i == query_of(batch, index)) job.query = batch->queries[i];
    return job;
}

INLINE bool is_done(job_t job) { return job.low == job.high; }

INLINE job_t done_at(job_t job, ulong key) {
    job.low = job.high = key;
    return job;
}

// The rank, in a sample of `len` of which `total` count, of one end of a query's bracket.
INLINE long bracket_rank(const batch_t *batch, ulong query, uint side, ulong total, ulong len) {
    float middle = batch->wanted == WANT_RANK
                       ? min((float)query / batch->sampled_len * len, (float)total)
                       : wanted_rank(WANT_LOWER, query, 0, total);
    // The constant covers ranks near an end, whose spread is not normal.
    float reach = BRACKET_REACH * (sqrt(middle * (total - middle) / (total + 1)) + 2);
    return side == 0 ? middle - reach : middle + reach;
}

// Sets the rank, once the elements are counted. The answer to one that has no element is the
// highest key, which for floats is a NaN.
INLINE job_t aim(job_t job, const batch_t *batch, uint index, ulong total, ulong spoilers,
                 ulong len) {
    uint side = index % (uint)batch->sides;
    job.total = total + spoilers;
    if (batch->sampled_len > 0) {
        long rank = bracket_rank(batch, job.query, side, total, len);
        if (rank < 0) return done_at(job, 0);
        job.rank = rank;
    } else {
        job.rank = spoilers > 0 ? UNKNOWN : wanted_rank(batch->wanted, job.query, side, total);
    }
    return job.rank < total ? job : done_at(job, MAX_KEY(IN));
}

// A bin is 2^shift keys wide.
INLINE uint bin_shift(job_t job) { return max(64 - (int)clz(job.high - job.low) - DIGIT_BITS, 0); }

// PoCL takes many seconds to unroll the loops over bins.
#if ON_CPU
#define ROLLED _Pragma("nounroll")
#else
#define ROLLED
#endif

#define FOR_EACH_BIN(bin) ROLLED for (uint bin = LOCAL_ID; bin < HISTOGRAM; bin += GROUP)

INLINE void count_bins(local uint *bins, job_t job, source_t source, tiles_t tiles, order_t order,
                       PARAMS) {
    FOR_EACH_BIN(bin) bins[bin] = 0;
    SYNC_GROUP();
    const key_t low = job.low, span = job.high - job.low;
    const uint shift = bin_shift(job);
    FOR_EACH_TILE(index, tiles) {
        in_t items[ROWS][PACK];
        const uint existing = load_source(items, source, tile_at(source.extent, index), params);
        FOR_EACH_ITEM(row, k) {
            in_t item = items[row][k];
            key_t distance = order_key(item, order) - low;
            if (distance <= span && (existing >> (row * PACK + k) & 1) && !is_skipped(item, order))
                add_local(bins + (spoils(item) ? BINS : (uint)(distance >> shift)), 1);
        }
    }
    SYNC_GROUP();
}

typedef struct {
    uint bins[HISTOGRAM];
    carry_t slots[GROUP];
    job_t job;
} round_memory_t;

INLINE ulong bin_count(global const counter_t *histogram, local round_memory_t *memory, uint bin) {
    return histogram ? read_counter(histogram[bin]) : memory->bins[bin];
}

// Narrows the window to the bin that holds the rank, by the counts in `histogram` or, if that is
// null, by the group's own. Every work-item gets the result.
INLINE job_t narrow(job_t job, const batch_t *batch, uint index, ulong len,
                    global const counter_t *histogram, local round_memory_t *memory, PARAMS) {
    ulong own = 0;
    ROLLED FOR_EACH_IN_SHARE(bin, BINS) own += bin_count(histogram, memory, bin);
    prefix_t prefix = block_scan(own, memory->slots, params);
    if (job.total == UNKNOWN)
        job = aim(job, batch, index, prefix.total, bin_count(histogram, memory, BINS), len);

    if (is_done(job)) {
        if (LOCAL_ID == 0) memory->job = job;
    } else if (job.rank - prefix.before < own) {
        uint bin = LOCAL_ID * ((BINS + GROUP - 1) / GROUP), shift = bin_shift(job);
        job.rank -= prefix.before;
        while ((job.inside = bin_count(histogram, memory, bin)) <= job.rank) {
            job.rank -= job.inside;
            bin++;
        }
        job.low += (ulong)bin << shift;
        job.high = job.low + min(job.high - job.low, (1ul << shift) - 1);
        memory->job = job;
    }
    SYNC_GROUP();
    job = memory->job;
    SYNC_GROUP();
    return job;
}

#include "lib/ranking_bracket.cl"

#if RANKS_ALONE

// For short inputs: each work-group does all the rounds of one job.
KERNEL void rank_alone(INPUT_ARGS, batch_t batch, global job_t *answers,
                         ulong answers_offset PARAM_ARGS) {
    BIND_PARAMS;
    BIND_INPUT;
    local round_memory_t memory;
    const uint index = get_group_id(0);
    job_t job = new_job(&batch, index);
    ROLLED for (uint round = 0; round < ROUNDS; round++) {
        tiles_t tiles = {0, tile_count(extent), 1};
        count_bins(memory.bins, job, (source_t){in, in_offset, extent, true}, tiles, order, params);
        job = narrow(job, &batch, index, len, 0, &memory, params);
    }
    if (LOCAL_ID == 0) answers[answers_offset + index] = job;
}

#elif RANKS_IN_ROUNDS || RANKS_IN_BRACKETS

// One round, in which `parts` work-groups share each job. All of them first narrow the window by
// the round before, which saves a launch. `jobs` and `histograms` have an entry for each job and
// round. With `tallies`, the jobs start from the brackets that rank_filter applied.
KERNEL void rank_round(INPUT_ARGS, batch_t batch, uint round, uint parts, global job_t *jobs,
                         global counter_t *histograms, global const job_t *ends,
                         global const tally_t *tallies, global const in_t *candidates,
                         uint capacity PARAM_ARGS) {
    BIND_PARAMS;
    BIND_INPUT;
    local round_memory_t memory;
    const uint job_count = get_num_groups(0) / parts;
    const uint index = get_group_id(0) % job_count, part = get_group_id(0) / job_count;
    const uint now = index * ROUNDS + round, query = query_of(&batch, index);
    job_t job;
    if (round > 0) {
        // Intel's CPU compiler loads this job in round 0 too, so its index must not wrap.
        const uint last = sub_sat(now, 1u);
        job = narrow(jobs[last], &batch, index, len, histograms + last * HISTOGRAM, &memory,
                     params);
    } else {
        job = new_job(&batch, index);
        if (RANKS_IN_BRACKETS && tallies)
            job = enter_bracket(job, &batch, index, ends, tallies, capacity);
    }
    if (part == 0 && LOCAL_ID == 0) jobs[now] = job;

    const bool copied = job.copied != UNKNOWN, is_sample = batch.sampled_len > 0;
    const source_t source = {copied ? candidates : in, copied ? (ulong)query * capacity : in_offset,
                             {copied ? job.copied : len, copied ? 0 : head},
                             !copied && !is_sample, is_sample};
    tiles_t tiles = {part, is_done(job) ? 0 : tile_count(source.extent), parts};
    if (GROUP == 1) tiles = block_of_tiles(source.extent, part, (tiles.end + parts - 1) / parts);
    count_bins(memory.bins, job, source, tiles, order, params);
    FOR_EACH_BIN(bin) add_global(histograms + now * HISTOGRAM + bin, memory.bins[bin], len);
}

// Narrows each job by its last round, and clears its histograms for the next.
KERNEL void rank_settle(ulong len, batch_t batch, global const job_t *jobs,
                          global counter_t *histograms, global job_t *answers,
                          ulong answers_offset PARAM_ARGS) {
    BIND_PARAMS;
    local round_memory_t memory;
    const uint index = get_group_id(0), last = index * ROUNDS + ROUNDS - 1;
    job_t job =
        narrow(jobs[last], &batch, index, len, histograms + last * HISTOGRAM, &memory, params);
    if (LOCAL_ID == 0) answers[answers_offset + index] = job;
    barrier(CLK_GLOBAL_MEM_FENCE);
    ROLLED for (uint i = LOCAL_ID; i < ROUNDS * HISTOGRAM; i += GROUP)
        histograms[index * ROUNDS * HISTOGRAM + i] = (counter_t){0, 0};
}

#endif
