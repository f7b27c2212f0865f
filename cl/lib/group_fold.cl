// The kernels that fold every group of a layout, for any operator.
#pragma requires item_t, item_of  // what is kept of an element
#pragma requires total_t, empty_total, join_totals, total_of
#pragma requires absorb_batch     // a total, followed by a batch of items
#pragma requires result_of        // of a total, given the length of a group that is no segment
#pragma requires PLANES           // how many results a row or column has; others have the first
#pragma requires COMMUTATIVE
#pragma switch BY_SEGMENTS
#pragma switch BY_WINDOWS
#include "lib/batch.cl"

#if BY_SEGMENTS

INLINE item_t to_item(in_t element, tile_t tile, uint row, uint k, PARAMS) {
    return item_of(element, item_index(tile, row, k), params);
}

#include "lib/segment_items.cl"

INLINE total_t fold_piece_with(local const strip_t *strip, uint from, uint to, PARAMS) {
    batch_t batch = batch_at(0, 1, 0, sub_sat(to, from), PACK);
    item_t items[ROWS][PACK];
    if (batch.left == 0) return empty_total();
    FOR_EACH_HELD(batch, row, k) items[row][k] = item_at(strip, from + step_to(batch, row, k));
    return absorb_batch(empty_total(), items, batch, params);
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
