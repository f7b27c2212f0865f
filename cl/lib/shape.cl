// The tile shape. The host defines GROUP, ROWS, PACK and BLOCK_TILES (see src/tuning/table.rs),
// COMPUTE_UNITS, ON_CPU, and PTX: the major compute capability, or 0 where inline PTX is not used.

#define TILE (GROUP * ROWS * PACK)

// A warp is the work-items that load one contiguous stretch together.
#define WARP (GROUP % 32 == 0 ? 32 : GROUP & -GROUP)
#define WARPS (GROUP / WARP)
#define HAS_SHUFFLE (PTX && GROUP % 32 == 0)

#define KERNEL kernel __attribute__((reqd_work_group_size(GROUP, 1, 1)))

// GPUs keep an array in registers only if its loops are unrolled. The shapes for CPUs are too long
// for that, and CPU compilers choose better alone.
#if ON_CPU || GROUP == 1
#define UNROLL
#else
#define UNROLL _Pragma("unroll")
#endif

#if GROUP > 1
#define LOCAL_ID ((uint)get_local_id(0))
#define SYNC_GROUP() barrier(CLK_LOCAL_MEM_FENCE)
#else
#define LOCAL_ID 0u
#define SYNC_GROUP()
#endif

#define LANE_ID (LOCAL_ID % WARP)
#define WARP_ID (LOCAL_ID / WARP)

// Hides where a value came from, so that the compiler works out what follows from it where that
// is needed, instead of keeping it in a register for each item.
INLINE uint afresh(uint value) {
#if PTX
    __asm__ volatile("" : "+r"(value));
#endif
    return value;
}
