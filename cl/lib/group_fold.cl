// The kernels that fold every group of a layout, for any operator.
#pragma requires item_t, item_of  // what a window keeps of an element
#pragma requires total_t, empty_total, join_totals
#pragma requires total_of         // one item, given its place if it is in a row or column
#pragma requires absorb_batch     // a total, followed by a batch of elements
#pragma requires result_of        // of a total, given the length of a group that is no segment
#pragma requires PLANES           // how many results a row or column has; others have the first
#pragma requires COMMUTATIVE
#pragma switch BY_SEGMENTS
#pragma switch BY_WINDOWS
#include "lib/batch.cl"

#if BY_SEGMENTS

// Strips hold elements as they are. No operator that comes here sees their index.
#define item_t in_t
#define to_item(element, tile, row, k, params) (element)
#include "lib/segment_items.cl"

// Up to this length, joining items one by one is quicker than a batch.
#define SHORT_PIECE 3

INLINE total_t fold_piece_with(local const strip_t *strip, uint from, uint to, PARAMS) {
    if (to <= from + SHORT_PIECE) {
        total_t total = empty_total();
        for (; from < to; from++) {
            const total_t next = total_of(item_of(item_at(strip, from), 0, params), 0);
            total = join_totals(total, next, params);
        }
        return total;
    }
    batch_t batch = batch_at(0, 1, 0, to - from, PACK);
    item_t items[ROWS][PACK];
    SPECIALISE(batch, {
        if (batch.full) from = 0;
        FOR_EACH_HELD(batch, row, k) items[row][k] = item_at(strip, from + step_to(batch, row, k));
        return absorb_batch(empty_total(), items, batch, params);
    })
}

#define fold_piece(strip, from, to) fold_piece_with(strip, from, to, params)
#define fold_strip(strip, ends, from, to, inclusive, params) fold_piece(strip, from, to)

typedef out_t result_t;
INLINE result_t finish(total_t total, PARAMS) { return result_of(total, 0, 0, params); }

#include "lib/segment_kernels.cl"

#else

#include "lib/matrix_fold.cl"
#if BY_WINDOWS
#include "lib/window_fold.cl"
#endif

#endif
