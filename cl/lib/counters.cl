// Sums that a work-group keeps in local memory, and then adds to those in global memory.
#pragma requires COUNTER_SIZE  // the 32-bit words of a local counter: 1 or 2
#pragma switch HAS_WIDE_ATOMICS
#include "lib/shape.cl"

#if GROUP > 1
#define LOCAL_ADD(word, value) atomic_add(word, value)
#else
#define LOCAL_ADD(word, value) ((*(word) += (value)) - (value))
#endif

// `high` is the distance to the high half.
INLINE void add_to_counter(local uint *counter, uint high, ulong weight) {
    const uint low = weight, before = LOCAL_ADD(counter, low);
    const uint carried = (uint)(weight >> 32) + (before + low < low);
    if (COUNTER_SIZE == 2 && (GROUP == 1 || carried)) LOCAL_ADD(counter + high, carried);
}

INLINE ulong read_counter(local const uint *counter, uint high) {
    return COUNTER_SIZE == 2 ? upsample(counter[high], counter[0]) : counter[0];
}

INLINE void add_to_sum(global ulong *sum, ulong amount) {
#if HAS_WIDE_ATOMICS
    GLOBAL_UPDATE_OF(ulong, atom_add, atomic_fetch_add_explicit, sum, amount);
#else
    atomic_add_wide(sum, amount);
#endif
}

#define UNCLAIMED UINT_MAX

// Whether the slot is `bin`'s, by now.
INLINE bool claim(local uint *owner, uint bin) {
#if GROUP > 1
    const uint before = atomic_cmpxchg(owner, UNCLAIMED, bin);
    return before == UNCLAIMED || before == bin;
#else
    if (*owner == UNCLAIMED) *owner = bin;
    return *owner == bin;
#endif
}
