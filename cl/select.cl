// Select, Partition, Unique and RunLength: writing out what is known of the marked items.
//
// A block is the tiles of one work-group. It learns how many marks precede it by look-back.
#pragma switch WRITES_POSITIONS  // indices or lengths may be wanted
#include "lib/index.cl"
#include "lib/marks.cl"
#include "lib/chain_look_back.cl"

// An output that is not wanted is null.
typedef struct {
    global in_t *values, *rest;
    global uint *indices, *run_lengths;
    uint index_words;         // 1 for outputs of uint, 2 for ulong
    ulong room, rest_room;    // the least length of the others, and the length of `rest`
    global ulong *count;
    global uint *fault_flag;  // null where the host checks the count
    uint fault_code;
} sink_t;

#define INPUT_ARGS global const in_t *in, ulong in_offset, ulong len, uint head
#define BIND_INPUT const input_t input = {in, in_offset, {len, head}}

#define SINK_ARGS                                                                               \
    global in_t *values, ulong values_offset, global in_t *rest, ulong rest_offset,             \
        global uint *indices, ulong indices_offset, global uint *run_lengths,                   \
        ulong run_lengths_offset, global ulong *count, ulong count_offset, uint index_words,    \
        ulong room, ulong rest_room, global uint *fault_flag, uint fault_code
#define BIND_SINK                                                                               \
    const sink_t sink = {values + values_offset, rest + rest_offset,                            \
                         indices + indices_offset * index_words,                                \
                         run_lengths + run_lengths_offset * index_words, index_words, room,     \
                         rest_room, count + count_offset, fault_flag, fault_code}

// How many of `count` results fit in `room`, from `first` on.
INLINE uint fitting(uint count, ulong first, ulong room) {
    return min((ulong)count, room - min(first, room));
}

// The work-group's loop over `count` results that go to an output from `first` on. It starts
// early, so that warps' stores begin at a cache line where the output does.
#define FOR_EACH_RESULT(j, count, first)                                        \
    for (int j = LOCAL_ID - (uint)(first) % WARP; j < (int)(count); j += GROUP) \
        if (j >= 0)

INLINE void copy_out(local const in_t *list, uint count, global in_t *to) {
    FOR_EACH_RESULT(j, count, (size_t)to / sizeof(in_t)) to[j] = list[j];
}

INLINE void write_index(global uint *output, ulong at, ulong value, sink_t sink) {
    store_index(output, sink.index_words != 1, at, value);
}

#if TRACK_LAST_MARK
// Ends at `end` the last run that `before` tells of.
INLINE void close_run(sink_t sink, carry_t before, ulong end) {
    if (sink.run_lengths && before.count - 1 < sink.room)
        write_index(sink.run_lengths, before.count - 1, end - before.last, sink);
}
#endif

INLINE void write_items(local const in_t *list, uint marked, carry_t before, tile_t tile,
                        sink_t sink) {
    copy_out(list, fitting(marked, before.count, sink.room), sink.values + before.count);
#if LIST_UNMARKED
    ulong first = tile.first + tile.from - before.count;
    uint count = fitting(tile.to - tile.from - marked, first, sink.rest_room);
    copy_out(list + marked + tile.from, count, sink.rest + first);
#endif
}

INLINE void write_positions(local const ushort *list, uint marked, carry_t before, tile_t tile,
                            sink_t sink, PARAMS) {
    uint count = fitting(marked, before.count, sink.room);
    if (sink.indices) {
        FOR_EACH_RESULT(j, count, before.count)
            write_index(sink.indices, before.count + j, FIRST_INDEX + tile.first + list[j], sink);
    }
#if TRACK_LAST_MARK
    if (marked == 0) return;
    if (LOCAL_ID == 0) close_run(sink, before, tile.first + list[0]);
    FOR_EACH_RESULT(j, min(count, marked - 1), before.count)
        write_index(sink.run_lengths, before.count + j, list[j + 1] - list[j], sink);
#endif
}

// The items are listed already. Their positions then take the same memory, so that tiles can be
// long: reading the items from the input again would miss the cache.
INLINE void write_tile(uint marked, carry_t before, tile_t tile, sink_t sink,
                       local shared_t *shared, PARAMS) {
    if (sink.values) write_items(shared->list.items, marked, before, tile, sink);
#if WRITES_POSITIONS
    SYNC_GROUP();
    if (sink.indices || sink.run_lengths) list_positions(marked, shared);
    SYNC_GROUP();
    write_positions(shared->list.positions, marked, before, tile, sink, params);
#endif
}

// The result is in work-item 0.
INLINE carry_t count_block(input_t input, tiles_t tiles, local marks_t *marks,
                           local carry_t *slots, PARAMS) {
    carry_t carry = empty_carry();
    FOR_EACH_TILE(index, tiles) {
        tile_t tile = tile_at(input.extent, index);
        in_t items[ROWS][PACK];
        load_and_mark(items, marks, input, tile, params);
        SYNC_GROUP();
        carry = join(carry, tally_run(marks, tile), params);
        SYNC_GROUP();
    }
    return block_reduce(carry, slots, params);
}

// Writes a block that follows `carry`.
INLINE void write_block(carry_t carry, input_t input, sink_t sink, tiles_t tiles,
                        local shared_t *shared, PARAMS) {
    FOR_EACH_TILE(index, tiles) {
        tile_t tile = tile_at(input.extent, index);
        in_t items[ROWS][PACK];
        load_and_mark(items, shared->marks, input, tile, params);
        carry_t own = rank_packs(tile, shared, params);
        if (sink.values) list_items(items, own.count, shared);
        SYNC_GROUP();
        write_tile(own.count, carry, tile, sink, shared, params);
        carry = join(carry, own, params);
    }
}

INLINE void report_count(input_t input, sink_t sink, carry_t through_block, uint block) {
    if (block < get_num_groups(0) - 1 || LOCAL_ID > 0) return;
    ulong count = through_block.count;
    *sink.count = count;
    if (sink.fault_flag && (count > sink.room || input.extent.len - count > sink.rest_room))
        clprims_raise_fault(sink.fault_flag, sink.fault_code);
#if TRACK_LAST_MARK
    close_run(sink, through_block, input.extent.len);
#endif
}

KERNEL void select_look_back(INPUT_ARGS, SINK_ARGS, global mailbox_t *mailbox,
                             uint epoch PARAM_ARGS) {
    BIND_PARAMS;
    BIND_INPUT;
    BIND_SINK;
    local shared_t shared;
    local desk_t desk;
    look_t look = start_look(mailbox, epoch, empty_carry(), &desk);
    carry_t own;
#if BLOCK_TILES == 1
    // The list waits in local memory.
    do {
        const tile_t tile = tile_at(input.extent, look.due);
        in_t items[ROWS][PACK];
        load_and_mark(items, shared.marks, input, tile, params);
        prefetch_ahead(in, in_offset, input.extent, tile);
        own = rank_packs(tile, &shared, params);
        if (sink.values) list_items(items, own.count, &shared);
    } while (!look_back(&look, own, &desk, params));
    write_tile(own.count, desk.before, tile_at(input.extent, look.block), sink, &shared, params);
#else
    // The block waits in the cache, and is marked twice.
    tiles_t tiles;
    do {
        tiles = block_of_tiles(input.extent, look.due, BLOCK_TILES);
        own = count_block(input, tiles, shared.marks, shared.slots, params);
    } while (!look_back(&look, own, &desk, params));
    write_block(desk.before, input, sink, tiles, &shared, params);
#endif
    report_count(input, sink, join(desk.before, own, params), look.block);
}
