// An `Op` as the building blocks see it. The host defines op_identity, op_map and op_combine.
//
// Within a tile, operands are acc_t. Between tiles, where chains grow long, they are carry_t:
// wider for float sums, and otherwise the same.
#include "lib/tile.cl"
#include "lib/zipped.cl"

#ifdef REAL
#include "lib/wide.cl"

typedef wide_t carry_t;
INLINE carry_t widen(acc_t value) { return wide_from(PASTE(convert_, REAL)(value)); }
INLINE acc_t narrow(carry_t carry) { return PASTE(convert_, ACC)(wide_high(carry)); }
INLINE carry_t join(carry_t a, carry_t b, PARAMS) { return wide_add(a, b); }

#else

typedef acc_t carry_t;
INLINE carry_t widen(acc_t value) { return value; }
INLINE acc_t narrow(carry_t carry) { return carry; }
INLINE carry_t join(carry_t a, carry_t b, PARAMS) { return op_combine(a, b, params); }

#endif

INLINE carry_t empty_carry(void) { return widen(op_identity()); }

// Min and max give every NaN the sign that wins their comparison.
INLINE acc_t settle_nan(acc_t value) {
#ifdef NAN_KEY
    if (IS_NAN(ACC, value)) return FROM_KEY(ACC, NAN_KEY);
#endif
    return value;
}

INLINE acc_t operand(in_t item, tile_t tile, uint row, uint k, PARAMS) {
    if (!item_counts(item, tile, row, k)) return op_identity();
    ulong index = item_index(tile, row, k);
    return settle_nan(op_map(ZIP(item, SECOND_AT(index), THIRD_AT(index)), index, params));
}

// Folds a work-item's items into its carry, out of order: for commutative operators only.
INLINE carry_t absorb(carry_t carry, in_t items[ROWS][PACK], tile_t tile, PARAMS) {
    acc_t columns[PACK];
    FOR_EACH_ITEM(row, k) {
        acc_t value = operand(items[row][k], tile, row, k, params);
        columns[k] = row == 0 ? value : op_combine(columns[k], value, params);
    }
    acc_t total = columns[0];
    UNROLL for (uint k = 1; k < PACK; k++) total = op_combine(total, columns[k], params);
    return join(carry, widen(total), params);
}
