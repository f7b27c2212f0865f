// Reduce: any Op on the kernels of lib/reduction.cl, or integers through atomics.
#pragma switch ATOMIC  // with ATOMIC_COMBINE on an ATOMIC_CELL
#include "lib/op.cl"
#include "lib/tile_scan.cl"

typedef out_t result_t;
INLINE result_t finish(carry_t carry, PARAMS) { return TO_OUT(narrow(carry)); }

#include "lib/reduction.cl"

#if ATOMIC

// The cell is at least 32 bits wide; the result is its low bytes.
typedef ATOMIC_CELL cell_t;

INLINE void atomic_sum(global cell_t *cell, cell_t value) {
    if (sizeof(acc_t) == 8) atomic_add_wide((global ulong *)cell, (ulong)value);
    else GLOBAL_UPDATE(add, (global uint *)cell, value);
}

#define ATOMIC_EXTREME(old_name, name, cell, value) \
    GLOBAL_UPDATE_OF(ATOMIC_CELL, old_name, atomic_fetch_##name##_explicit, cell, value)

KERNEL void reduce_atomic_start(global cell_t *cell PARAM_ARGS) {
    if (LOCAL_ID == 0) *cell = op_identity();
}

KERNEL void reduce_atomic(REDUCTION_ARGS, global cell_t *cell PARAM_ARGS) {
    BIND_PARAMS;
    local shared_t shared;
    carry_t carry = REDUCE_OWN_TILES(&shared);
    if (LOCAL_ID == 0) ATOMIC_COMBINE(cell, (cell_t)carry);
}

#endif
