// Keeping Rusticl from dropping a store to a struct that is then copied.
//
// Its search for dead stores overlooks copies, so of two stores to one place it may keep only the
// last, as in an unrolled loop that calls a function for a struct. That search ends at a branch, so
// each turn of every loop gets one, which goes once the compiler knows where `word` lies.
INLINE void clprims_branch(void) {
    uint word;
    if ((size_t)&word >> 30 == 1) mem_fence(CLK_LOCAL_MEM_FENCE);
}

#define for(...) for (__VA_ARGS__) if (clprims_branch(), 0) {} else
