// Scanning a tile of operands in registers.
#include "lib/op.cl"
#include "lib/block.cl"

#define HAS_TILE_SCAN

// One spare pack after every ROWS keeps the work-items' runs in different memory banks.
#define PADDED(position) ((position) + (position) / ROWS)

typedef struct {
    carry_t slots[GROUP];
#if !HAS_SHUFFLE
    acc_t packs[PADDED(GROUP * ROWS)];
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

INLINE void scan_pack(acc_t pack[PACK], acc_t before, bool inclusive, PARAMS) {
    FOR_EACH_IN_PACK(k) {
        acc_t through = op_combine(before, pack[k], params);
        pack[k] = inclusive ? through : before;
        before = through;
    }
}

#if HAS_SHUFFLE

DEFINE_SHUFFLES(acc, acc_t)

// Scans `items`, which then lack only the returned `before`.
INLINE prefix_t scan_tile(acc_t items[ROWS][PACK], bool inclusive, local shared_t *shared, PARAMS) {
    acc_t earlier_rows = op_identity();
    FOR_EACH_ROW(row) {
        acc_t through = pack_total(items[row], params);
        UNROLL for (uint step = 1; step < WARP; step *= 2) {
            acc_t earlier = acc_from_below(through, step);
            if (LANE_ID >= step) through = op_combine(earlier, through, params);
        }
        through = op_combine(earlier_rows, through, params);
        acc_t before = acc_from_below(through, 1);
        scan_pack(items[row], LANE_ID == 0 ? earlier_rows : before, inclusive, params);
        earlier_rows = acc_from_lane(through, WARP - 1);
    }
    return scan_warps(widen(earlier_rows), shared->slots, params);
}

#else

// The packs' totals go through local memory, where each work-item scans a run of ROWS of them.
// A warp's runs cover just its own packs.
INLINE prefix_t scan_tile(acc_t items[ROWS][PACK], bool inclusive, local shared_t *shared, PARAMS) {
    FOR_EACH_ROW(row) shared->packs[PADDED(pack_position(row))] = pack_total(items[row], params);
    SYNC_EACH_WARP();
    local acc_t *run = shared->packs + PADDED(LOCAL_ID * ROWS);
    acc_t running = run[0];
    UNROLL for (uint row = 1; row < ROWS; row++) running = op_combine(running, run[row], params);
    prefix_t prefix = block_scan(widen(running), shared->slots, params);
    running = narrow(prefix.before);
    FOR_EACH_ROW(row) {
        acc_t total = run[row];
        run[row] = running;
        running = op_combine(running, total, params);
    }
    SYNC_EACH_WARP();
    FOR_EACH_ROW(row) {
        scan_pack(items[row], shared->packs[PADDED(pack_position(row))], inclusive, params);
    }
    prefix.before = empty_carry();
    return prefix;
}

#endif
