// Any Op as an operator for lib/group_fold.cl.
#define IN_IS_NUMBER PLAIN_SUM
#define carry_t total_t
#define empty_carry empty_total
#define join join_totals
#include "lib/op.cl"
#undef carry_t
#undef empty_carry
#undef join
#include "lib/batch.cl"

#define PLANES 1

typedef acc_t item_t;
#define item_of operand_of
#include "lib/operand.cl"

INLINE total_t total_of(item_t item, uint place) { return widen(item); }

INLINE total_t absorb_batch(total_t total, in_t elements[ROWS][PACK], batch_t batch, PARAMS) {
#if BATCHES_IN_VECTORS && SUMS_IN_VECTORS
    if (batch.full) {
        sums_t sums = 0;
        FOR_EACH_HELD_VECTOR(v) sums += CONVERT_VECTOR(((const terms_t *)elements)[v], sums_t);
        FOLD_LANES(sums, PLUS);
        return join_totals(total, widen(sums.s0), params);
    }
#endif
    acc_t columns[PACK];
    FOR_EACH_IN_PACK(k) columns[k] = op_identity();
    FOR_EACH_HELD(batch, row, k) {
        const acc_t operand = operand_of(elements[row][k], index_in(batch, row, k), params);
        const uint column = COMMUTATIVE ? k : 0;
        const bool is_first = row == 0 && k == column;
        columns[column] = is_first ? operand : op_combine(columns[column], operand, params);
    }
    if (COMMUTATIVE)
        FOLD_PACK(to, from) columns[to] = op_combine(columns[to], columns[from], params);
    return join_totals(total, widen(columns[0]), params);
}

INLINE out_t result_of(total_t total, ulong len, uint plane, PARAMS) {
    return TO_OUT(narrow(total));
}

#include "lib/group_fold.cl"
