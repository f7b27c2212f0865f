// Scanning a tile of operands in registers.
#include "lib/span.cl"
#include "lib/block.cl"

typedef struct {
    carry_t slots[GROUP];
#if !HAS_SHUFFLE
    acc_t packs[PADDED(GROUP * ROWS)];  // a run's spare holds the boundary at its end
#endif
} shared_t;

INLINE void load_operands(acc_t operands[ROWS][PACK], global const in_t *in, ulong offset,
                          tile_t tile, PARAMS) {
    in_t items[ROWS][PACK];
    SPECIALISE(tile, {
        load_input(items, in, offset, tile);
        FOR_EACH_ITEM(row, k) operands[row][k] = operand(items[row][k], tile, row, k, params);
    })
}

INLINE acc_t pack_total(acc_t pack[PACK], PARAMS) {
    acc_t total = pack[0];
    UNROLL for (uint k = 1; k < PACK; k++) total = op_combine(total, pack[k], params);
    return total;
}

// Scans a pack that lies between two boundaries.
INLINE void scan_pack(acc_t pack[PACK], acc_t before, acc_t through, bool inclusive, PARAMS) {
#if MONOTONE
    const span_t span = span_of(before, pack_total(pack, params), through);
    acc_t own = pack[0];
    UNROLL for (uint k = 1; k < PACK; k++) {
        const acc_t result = place(span, own, params);
        own = op_combine(own, pack[k], params);
        pack[k - 1] = inclusive ? result : before;
        before = result;
    }
    pack[PACK - 1] = inclusive ? through : before;
#else
    FOR_EACH_IN_PACK(k) {
        through = op_combine(before, pack[k], params);
        pack[k] = inclusive ? through : before;
        before = through;
    }
#endif
}

// A tile is scanned in two steps. `measure_tile` sums up this work-item's part of it: its warp's
// packs, or without shuffles its run of them. `scan_tile` then needs that part's span.
typedef struct {
    prefix_t prefix;
    acc_t total;
#if HAS_SHUFFLE
    acc_t boundaries[ROWS];  // after this work-item's packs
#endif
} part_t;

#if HAS_SHUFFLE

DEFINE_SHUFFLES(acc, acc_t)

INLINE void measure_tile(part_t *part, acc_t items[ROWS][PACK], local shared_t *shared, PARAMS) {
    part->total = op_identity();
    FOR_EACH_ROW(row) {
        acc_t through = pack_total(items[row], params);
        UNROLL for (uint step = 1; step < WARP; step *= 2) {
            acc_t earlier = acc_from_below(through, TO_EARLIER_HALF(LANE_ID, step));
            if (LANE_ID & step) through = op_combine(earlier, through, params);
        }
        part->boundaries[row] = op_combine(part->total, through, params);
        part->total = acc_from_lane(part->boundaries[row], WARP - 1);
    }
    part->prefix = scan_warps(widen(part->total), shared->slots, params);
}

INLINE void scan_tile(const part_t *part, span_t span, acc_t items[ROWS][PACK], bool inclusive,
                      local shared_t *shared, PARAMS) {
    acc_t row_before = span.before;
    FOR_EACH_ROW(row) {
        const acc_t through = place(span, part->boundaries[row], params);
        // The last lane passes the end of the row before on to the first.
        const acc_t offered = LANE_ID == WARP - 1 ? row_before : through;
        const acc_t before = acc_from_lane(offered, (LANE_ID - 1) % WARP);
        scan_pack(items[row], before, through, inclusive, params);
        row_before = through;
    }
}

#else

// The packs' totals go through local memory, where each work-item scans a run of ROWS of them.
// A warp's runs cover just its own packs.
INLINE void measure_tile(part_t *part, acc_t items[ROWS][PACK], local shared_t *shared, PARAMS) {
    FOR_EACH_ROW(row) shared->packs[OWN_PACK(row)] = pack_total(items[row], params);
    SYNC_EACH_WARP();
    local acc_t *run = shared->packs + OWN_RUN;
    acc_t own = run[0];
    UNROLL for (uint row = 1; row < ROWS; row++) own = op_combine(own, run[row], params);
    part->total = own;
    part->prefix = block_scan(widen(own), shared->slots, params);
}

INLINE void scan_tile(const part_t *part, span_t span, acc_t items[ROWS][PACK], bool inclusive,
                      local shared_t *shared, PARAMS) {
    local acc_t *run = shared->packs + OWN_RUN;
    acc_t own = op_identity();
    UNROLL for (uint row = 0; row <= ROWS; row++) {
        const acc_t before = place(span, own, params);
        if (row < ROWS) own = op_combine(own, run[row], params);
        run[row] = before;
    }
    SYNC_EACH_WARP();
    FOR_EACH_ROW(row) {
        local const acc_t *boundaries = shared->packs + OWN_PACK(row);
        scan_pack(items[row], boundaries[0], boundaries[MONOTONE], inclusive, params);
    }
    // The next tile's totals overwrite the boundaries that a neighbour reads.
    if (MONOTONE) SYNC_EACH_WARP();
}

#endif

#if GROUP == 1

// A work-item alone takes its tile in runs, which are the longest chains in acc_t.
#define RUN (PACK < 16 ? PACK : 16)
#define FOR_EACH_IN_RUN(k) _Pragma("unroll") for (uint k = 0; k < RUN; k++)

// The running totals within the run from position `first` on.
INLINE void scan_run(acc_t totals[RUN], items_t items, tile_t tile, uint first, PARAMS) {
    FOR_EACH_IN_RUN(k) {
        const acc_t next = operand_at(items, tile, 0, first + k, params);
        totals[k] = k == 0 ? next : op_combine(totals[k - 1], next, params);
    }
}

#endif
