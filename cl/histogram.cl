// Histogram: each work-group counts in COUNTER_WORDS of local memory, then adds that to `sums`.
//
// With VALUE_BYTES there are weights, and a counter has a second word for its high half.
#pragma requires COUNTER_WORDS, VALUE_BYTES
#pragma switch ALL_LOCAL  // every bin has a counter in local memory
#pragma switch SIGNED_WEIGHTS
#include "lib/tile.cl"
#include "lib/bins.cl"

#define WEIGHTED (VALUE_BYTES > 0)
#define COUNTER_SIZE (WEIGHTED ? 2 : 1)
#include "lib/counters.cl"

#if WEIGHTED

DEFINE_TILE_IO(weights, value_t)
#define LOAD_WEIGHTS(tile)           \
    value_t own_weights[ROWS][PACK]; \
    load_weights(own_weights, weights, weights_offset, tile)
#define WEIGHT(row, k) widen_weight(own_weights[row][k])

INLINE ulong widen_weight(value_t weight) {
#if VALUE_BYTES == 8
    return as_ulong(weight.words[0]);
#elif SIGNED_WEIGHTS
    const ulong sign = 1ul << (8 * VALUE_BYTES - 1);
    return (weight.words[0] ^ sign) - sign;
#else
    return weight.words[0];
#endif
}

#else

typedef uchar value_t;
#define LOAD_WEIGHTS(tile)
#define WEIGHT(row, k) 1ul

#endif

#define HISTOGRAM_ARGS                                                       \
    global const in_t *input, ulong offset, ulong len, uint head, BINS_ARGS, \
        global const value_t *weights, ulong weights_offset, global ulong *sums, ulong sums_offset

// Bytes are counted by value, and only those 256 counts look for their bins.
#define BY_BYTE (IN_BYTES == 1)

// Runs `statement` with the `bin` and `weight` of each of this work-item's items, which is number
// `k` of its pack. Before a search for bins, loads stay outside SPECIALISE, or NVIDIA's assembler
// puts each off until it is needed. All bins are found first, as no look-up may be moved past an
// atomic addition.
#define FOR_EACH_OWN_ITEM(statement)                                                   \
    BIND_PARAMS;                                                                       \
    const extent_t extent = {counted(len, params), head};                              \
    const tiles_t tiles = own_tiles(extent);                                           \
    FOR_EACH_TILE(index, tiles) {                                                      \
        tile_t tile = tile_at(extent, index);                                          \
        in_t items[ROWS][PACK];                                                        \
        uint found[ROWS][PACK];                                                        \
        if (!BY_BYTE) load_input(items, input, offset, tile);                          \
        LOAD_WEIGHTS(tile);                                                            \
        if (!BY_BYTE) FOR_EACH_ROW(row) find_bins(items[row], found[row], PACK, bins); \
        SPECIALISE(tile, {                                                             \
            if (BY_BYTE) load_input(items, input, offset, tile);                       \
            FOR_EACH_ITEM(row, k) if (ITEM_IS_KEPT(tile, row, k)) {                    \
                const uint bin = BY_BYTE ? (uchar)items[row][k] : found[row][k];       \
                const ulong weight = WEIGHT(row, k);                                   \
                statement;                                                             \
            }                                                                          \
        })                                                                             \
    }

INLINE tiles_t own_tiles(extent_t extent) {
    if (GROUP > 1) return interleaved_tiles(extent);
    const ulong share = (tile_count(extent) + get_num_groups(0) - 1) / get_num_groups(0);
    return block_of_tiles(extent, get_group_id(0), share);
}

#if ALL_LOCAL

// With room to spare, lanes count in different copies of a counter, and so in different memory
// banks. A lone work-item takes copies in turn, so that equal values do not wait for each other.
#define MOST_COPIES (GROUP > 1 ? WARP : 4)

// For bins that all fit in local memory. One more slot takes the items that have no bin.
KERNEL void histogram(HISTOGRAM_ARGS PARAM_ARGS) {
    local uint counters[COUNTER_WORDS + MOST_COPIES * COUNTER_SIZE];
    const bins_t bins = BINS;
    const uint slots = BY_BYTE ? 256 : bins.count;
    const uint room = min(COUNTER_WORDS / COUNTER_SIZE / slots, (uint)MOST_COPIES);
    const uint copies = 1u << (31 - clz(room)), high = (slots + 1) * copies;
    for (uint w = LOCAL_ID; w < high * COUNTER_SIZE; w += GROUP) counters[w] = 0;
    SYNC_GROUP();
    FOR_EACH_OWN_ITEM({
        const uint copy = (GROUP > 1 ? LOCAL_ID : k) & (copies - 1);
        add_to_counter(counters + copy + bin * copies, high, weight);
    })
    SYNC_GROUP();
    for (uint slot = LOCAL_ID; slot < slots; slot += GROUP) {
        ulong sum = 0;
        for (uint copy = 0; copy < copies; copy++)
            sum += read_counter(counters + slot * copies + ((slot + copy) & (copies - 1)), high);
        const in_t byte = slot;
        uint bin = slot;
        if (BY_BYTE) find_bins(&byte, &bin, 1, bins);
        if (sum != 0 && bin < bins.count) add_to_sum(sums + sums_offset + bin, sum);
    }
}

#else

#define CACHE_SLOTS (COUNTER_WORDS / 4)

// For more bins than that. The first bin to ask for a slot keeps it, and the others go straight to
// global memory. Common bins tend to ask first, so few additions meet at one address there.
KERNEL void histogram(HISTOGRAM_ARGS PARAM_ARGS) {
    local uint owners[CACHE_SLOTS], counters[CACHE_SLOTS * COUNTER_SIZE];
    const bins_t bins = BINS;
    for (uint slot = LOCAL_ID; slot < CACHE_SLOTS; slot += GROUP) owners[slot] = UNCLAIMED;
    for (uint w = LOCAL_ID; w < CACHE_SLOTS * COUNTER_SIZE; w += GROUP) counters[w] = 0;
    SYNC_GROUP();
    FOR_EACH_OWN_ITEM(if (bin < bins.count) {
        const uint slot = mul_hi(bin * 0x9e3779b9u, (uint)CACHE_SLOTS);
        if (claim(owners + slot, bin)) add_to_counter(counters + slot, CACHE_SLOTS, weight);
        else add_to_sum(sums + sums_offset + bin, weight);
    })
    SYNC_GROUP();
    for (uint slot = LOCAL_ID; slot < CACHE_SLOTS; slot += GROUP) {
        const ulong sum = read_counter(counters + slot, CACHE_SLOTS);
        if (sum != 0) add_to_sum(sums + sums_offset + owners[slot], sum);
    }
}

#endif
