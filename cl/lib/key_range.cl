// The lowest and highest keys among a work-item's items.
#include "lib/tile.cl"

typedef KEY(IN) key_t;

typedef struct {
    key_t min, max;
} key_range_t;

INLINE key_range_t empty_range(void) {
    key_range_t range = {MAX_KEY(IN), 0};
    return range;
}

// A NaN among the items gives the widest range, whose ends are both NaNs.
INLINE key_range_t key_range(in_t items[ROWS][PACK], tile_t tile) {
    key_range_t range = empty_range();
    FOR_EACH_ITEM(row, k) {
        bool counts = item_counts(items[row][k], tile, row, k);
        range.min = min(range.min, (key_t)(counts ? TO_KEY(IN, items[row][k]) : MAX_KEY(IN)));
        range.max = max(range.max, (key_t)(counts ? TO_KEY(IN, items[row][k]) : 0));
    }
    // NaNs sort outside all numbers, so only the ends need a look.
    bool has_nan = IS_NAN(IN, FROM_KEY(IN, range.min)) || IS_NAN(IN, FROM_KEY(IN, range.max));
    if (has_nan && range.min <= range.max) {
        range.min = 0;
        range.max = MAX_KEY(IN);
    }
    return range;
}
