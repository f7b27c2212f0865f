// Compaction: listing, in order, the positions of a tile's marked items in local memory.
//
// Only positions are listed, so the cost in local memory is the same for elements of any size.
// The host keeps PACK within 16, and TILE below 2^16.
#include "lib/tile.cl"

// What a stretch of the input adds to the output.
typedef struct {
    ulong count;
#if TRACK_LAST_MARK
    ulong last;  // the index of its last marked item, or 0
#endif
} carry_t;

INLINE carry_t empty_carry(void) {
    carry_t none = {0};
    return none;
}

INLINE carry_t join(carry_t a, carry_t b, PARAMS) {
    a.count += b.count;
#if TRACK_LAST_MARK
    a.last = max(a.last, b.last);
#endif
    return a;
}

#include "lib/block.cl"

// Bit k stands for item k of a pack.
typedef uint marks_t;

// Sums up packs that lie `stride` packs apart, from the tile's pack `first` on.
INLINE carry_t tally(marks_t marks[ROWS], tile_t tile, uint first, uint stride) {
    uint count = 0, last_row = 0, last_marks = 0;
    FOR_EACH_ROW(row) {
        count += popcount(marks[row]);
        last_row = marks[row] ? row : last_row;
        last_marks = marks[row] ? marks[row] : last_marks;
    }
    carry_t carry = {count};
#if TRACK_LAST_MARK
    uint last = (first + last_row * stride) * PACK + 31 - clz(last_marks);
    if (count) carry.last = tile.first + last;
#endif
    return carry;
}

// One spare after every ROWS keeps the work-items' runs in different memory banks.
#define PADDED(position) ((position) + (position) / ROWS)

typedef struct {
    carry_t slots[HAS_SHUFFLE ? WARPS : GROUP];
    ushort packs[PADDED(GROUP * ROWS)];
    ushort positions[TILE + 1];
} shared_t;

// Leaves in `packs`, for each pack, how many marks precede it. Returns the tile's total.
INLINE carry_t rank_packs(marks_t marks[ROWS], tile_t tile, local shared_t *shared, PARAMS) {
    FOR_EACH_ROW(row) shared->packs[PADDED(pack_position(row))] = marks[row];
    SYNC_GROUP();
    local ushort *run = shared->packs + PADDED(LOCAL_ID * ROWS);
    marks_t in_run[ROWS];
    FOR_EACH_ROW(row) in_run[row] = run[row];
    prefix_t prefix = block_scan(tally(in_run, tile, LOCAL_ID * ROWS, 1), shared->slots, params);
    uint rank = prefix.before.count;
    FOR_EACH_ROW(row) {
        run[row] = rank;
        rank += popcount(in_run[row]);
    }
    SYNC_GROUP();
    return prefix.total;
}

// Fills `positions`, which may be read after a barrier, and returns the tile's total. With
// LIST_UNMARKED the other positions follow, also those that hold no data.
INLINE carry_t list_marked(marks_t marks[ROWS], tile_t tile, local shared_t *shared, PARAMS) {
    carry_t total = rank_packs(marks, tile, shared, params);
#if !LIST_UNMARKED
    if (total.count == 0) return total;
#endif
    FOR_EACH_ROW(row) {
        uint first = pack_position(row) * PACK, rank = shared->packs[PADDED(pack_position(row))];
        FOR_EACH_IN_PACK(k) {
            bool marked = marks[row] >> k & 1;
#if LIST_UNMARKED
            shared->positions[marked ? rank : (uint)total.count + first + k - rank] = first + k;
#else
            // Alone, a work-item needs no branch: it overwrites what was not marked.
            if (GROUP == 1 || marked) shared->positions[rank] = first + k;
#endif
            rank += marked;
        }
    }
    return total;
}
