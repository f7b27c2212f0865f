// The tile shape, and the form of a warp.
#pragma requires GROUP, ROWS, PACK, BLOCK_TILES  // see src/types/tuning/table.rs
#pragma requires COMPUTE_UNITS, ON_CPU
#pragma requires PTX                             // major compute capability, or 0 for no PTX
#pragma requires SUB_GROUP_WARP                  // a warp's size if it is made of a sub-group, or 0
#pragma requires SUB_GROUP_REQUIRED              // the sub-group size to ask for, or 0
#pragma requires MISALIGNS_COPIES, REPEATS_LOADS // see src/driver/quirks.rs
#pragma switch RANKS_DIGITS                      // by lib/digit_rank.cl, which limits a warp's size

#define TILE (GROUP * ROWS * PACK)

// A warp is the work-items that load one contiguous stretch together.
#define HAS_SHUFFLE (PTX && GROUP % 32 == 0)
#define WIDEST_WARP (RANKS_DIGITS && !HAS_SHUFFLE && !SUB_GROUP_BALLOTS ? 16 : 32)
#if SUB_GROUP_WARP
#define WARP (SUB_GROUP_WARP < WIDEST_WARP ? SUB_GROUP_WARP : WIDEST_WARP)
#else
#define WARP (GROUP % WIDEST_WARP == 0 ? WIDEST_WARP : GROUP & -GROUP)
#endif
#define WARPS (GROUP / WARP)

#if SUB_GROUP_REQUIRED
#define KERNEL                                                \
    kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) \
        __attribute__((intel_reqd_sub_group_size(SUB_GROUP_REQUIRED)))
#else
#define KERNEL kernel __attribute__((reqd_work_group_size(GROUP, 1, 1)))
#endif

// GPUs keep an array in registers only if its loops are unrolled. The shapes for CPUs are too long
// for that, so there only some short loops ask for it.
#if ON_CPU || GROUP == 1
#define UNROLL
#else
#define UNROLL _Pragma("unroll")
#endif

// The last member of a struct that may consist of a few bytes, and is copied whole.
#if MISALIGNS_COPIES
#define ALIGN_TO_WORD uint unused_word;
#else
#define ALIGN_TO_WORD
#endif

// A uint that the compiler must keep, with all that follows from it, and cannot work out again.
#if REPEATS_LOADS
INLINE uint clprims_opaque(volatile uint value) { return value; }
#define OPAQUE(value) clprims_opaque(value)
#else
#define OPAQUE(value) (value)
#endif

#if SUB_GROUP_WARP
#pragma OPENCL EXTENSION cl_khr_subgroups : enable
// OpenCL does not say which work-items share a sub-group, so they are numbered by sub-group. The
// host checks that WARP divides each kernel's sub-group size.
#define LOCAL_ID OPAQUE(get_sub_group_id() * get_max_sub_group_size() + get_sub_group_local_id())
#define get_global_id(dimension) (get_group_id(0) * GROUP + LOCAL_ID)
#elif GROUP > 1
#define LOCAL_ID OPAQUE((uint)get_local_id(0))
#else
#define LOCAL_ID 0u
#endif

#if GROUP > 1
#define SYNC_GROUP() barrier(CLK_LOCAL_MEM_FENCE)
#define SYNC_GROUP_AND_GLOBAL() barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)
#else
#define SYNC_GROUP()
#define SYNC_GROUP_AND_GLOBAL()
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
