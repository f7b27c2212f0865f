// Compaction: listing a tile's marked items, or their positions, in order in local memory.
//
// The host keeps PACK within 16, and TILE below 2^16.
#pragma requires in_t
#pragma switch TRACK_LAST_MARK  // a carry also tells where its last mark is
#pragma switch LIST_UNMARKED    // the other items are listed too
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
#if PACK <= 8
typedef uchar marks_t;
#else
typedef ushort marks_t;
#endif

// Unlike FOR_EACH_IN_PACK, also unrolled for a lone work-item, whose shifts then are constants.
#if GROUP == 1
#define FOR_EACH_BIT(k) _Pragma("unroll") for (uint k = 0; k < PACK; k++)
#else
#define FOR_EACH_BIT(k) FOR_EACH_IN_PACK(k)
#endif

// The marks are kept here because the items fill the registers.
typedef struct {
    carry_t slots[HAS_SHUFFLE ? WARPS : GROUP];
    marks_t marks[PADDED(GROUP * ROWS)];
    ushort ranks[PADDED(GROUP * ROWS)];  // for each pack, how many marks precede it
    union {
        in_t items[TILE];
        ushort positions[TILE];
    } list;
} shared_t;

// Sums up the marks of this work-item's run of ROWS neighbouring packs.
INLINE carry_t tally_run(local const marks_t *marks, tile_t tile) {
    local const marks_t *run = marks + OWN_RUN;
    uint count = 0, last_row = 0;
    FOR_EACH_ROW(row) {
        count += popcount((uint)run[row]);
        last_row = run[row] ? row : last_row;
    }
    carry_t carry = {count};
#if TRACK_LAST_MARK
    uint last = (LOCAL_ID * ROWS + last_row) * PACK + 31 - clz((uint)run[last_row]);
    if (count) carry.last = tile.first + last;
#endif
    return carry;
}

// Fills `ranks` from `marks`, and returns the tile's total. A warp's runs cover only its own packs.
INLINE carry_t rank_packs(tile_t tile, local shared_t *shared, PARAMS) {
    SYNC_EACH_WARP();
    prefix_t prefix = block_scan(tally_run(shared->marks, tile), shared->slots, params);
    uint rank = prefix.before.count;
    FOR_EACH_ROW(row) {
        shared->ranks[OWN_RUN + row] = rank;
        rank += popcount((uint)shared->marks[OWN_RUN + row]);
    }
    SYNC_EACH_WARP();
    return prefix.total;
}

// Where the item at `position` goes in the list, after `rank` of the tile's `count` marks. With
// LIST_UNMARKED the other items follow the marked, also those that do not exist.
#if LIST_UNMARKED
#define IS_LISTED(marked) true
#define PLACE(marked, position, rank, count) (marked ? rank : count + position - rank)
#else
// Alone, a work-item needs no branch: it overwrites what was not marked.
#define IS_LISTED(marked) (GROUP == 1 || marked)
#define PLACE(marked, position, rank, count) rank
#endif

// Fills a list after rank_packs. It may be read after a barrier.
#define FILL_LIST(list, entry)                                                          \
    FOR_EACH_ROW(row) {                                                                 \
        uint marks = shared->marks[OWN_PACK(row)], rank = shared->ranks[OWN_PACK(row)]; \
        FOR_EACH_BIT(k) {                                                               \
            uint position = pack_position(row) * PACK + k, marked = marks >> k & 1;     \
            if (IS_LISTED(marked)) list[PLACE(marked, position, rank, count)] = entry;  \
            rank += marked;                                                             \
        }                                                                               \
    }

INLINE void list_items(in_t items[ROWS][PACK], uint count, local shared_t *shared) {
#if !LIST_UNMARKED
    if (count == 0) return;
#endif
    FILL_LIST(shared->list.items, items[row][k])
}

INLINE void list_positions(uint count, local shared_t *shared) {
    if (count > 0) FILL_LIST(shared->list.positions, position)
}
